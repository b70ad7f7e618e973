"""Campaign settings. Each is declared in the module of the rule that reads it."""

from collections.abc import Mapping
from typing import NamedTuple

BOOLEAN_CHOICES = ("true", "false")


class Setting(NamedTuple):
    key: str
    default: str
    choices: tuple[str, ...]  # if empty, any text is accepted
    description: str
    allows_multiple: bool = False  # accepts a comma-separated list of `choices`
    initial: str = ""  # stored in a new campaign, if set. Campaigns that predate the setting keep `default`

    @property
    def initial_value(self) -> str:
        return self.initial or self.default

    def get_value(self, settings: Mapping[str, str]) -> str:
        return settings.get(self.key, self.default)

    def is_enabled(self, settings: Mapping[str, str]) -> bool:
        return settings.get(self.key, self.default) == "true"
