"""Character traits, each declared once by the component that implements it."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from bot.errors import UserError
from bot.rules.core.character import MAX_HP, Character
from bot.rules.core.value_types import HelpTopic
from bot.rules.core.variables import Audience, Stat, Variable
from bot.text_formatting import quote_input

_ENTRY_PATTERN = re.compile(r"(.*?) ?([0-9]{1,9}(?:/[0-9]{1,9})*)?", re.DOTALL)


@dataclass(frozen=True)
class Trait:
    """A named ability. Its entry in `Character.traits` is `name` and any arguments, such as "shield 5/20"."""

    name: str  # lowercase
    audience: Audience
    description: str  # shown by /rules
    owner_may_edit: bool = False
    parameters: tuple[str, ...] = ()  # labels of the positive integers that follow `name`
    example_arguments: str = ""
    flag: Stat[bool] | None = None  # if set, the trait is stored in this stat instead of in `Character.traits`
    resets: tuple[Variable[int], ...] = ()  # restored to their defaults by an edit that lists the trait

    @property
    def example(self) -> str:
        return f"{self.name} {self.example_arguments}".strip()

    def find_entry(self, character: Character) -> str | None:
        """Return the entry of this trait on `character`, or None. `Ruleset.has_trait` also checks the ruleset."""
        if self.flag:
            return self.name if self.flag.get_value(character) else None
        return next((entry for entry in character.traits if get_trait_name(entry) == self.name), None)

    def get_arguments(self, character: Character) -> tuple[int, ...]:
        """Return the arguments of this trait on `character`, or () if the character lacks it."""
        return split_trait_entry(self.find_entry(character) or "")[1]

    def validate_entry(self, entry: str) -> None:
        """Raise `UserError` unless `entry` has one argument from 1 to `MAX_HP` for each of `parameters`."""
        _, arguments = split_trait_entry(entry)
        if len(arguments) == len(self.parameters) and all(1 <= argument <= MAX_HP for argument in arguments):
            return
        if not self.parameters:
            raise UserError(f"The trait {self.name} takes no number, so {quote_input(entry)} is not valid.")
        raise UserError(
            f"The trait {self.name} takes {' and '.join(self.parameters)} from 1 to {MAX_HP:,}, "
            f"like {self.example}, not {quote_input(entry)}."
        )


def split_trait_entry(entry: str) -> tuple[str, tuple[int, ...]]:
    """Split `entry` into its name and arguments: "shield 5/20" gives ("shield", (5, 20))."""
    match = _ENTRY_PATTERN.fullmatch(entry)
    assert match
    return match[1], tuple(int(number) for number in match[2].split("/")) if match[2] else ()


def get_trait_name(entry: str) -> str:
    return split_trait_entry(entry)[0]


def build_flag_trait(flag: Stat[bool]) -> Trait:
    """Return the trait that is stored in `flag`. The stat keeps its roster column, but has no command option."""
    return Trait(flag.key, flag.audience, flag.description, flag.owner_may_edit, flag=flag)


def build_traits_topic(traits: Collection[Trait]) -> HelpTopic:
    usage = "The option traits of /character add and /character edit takes the whole list, or none to clear it."
    lines = [f"**{trait.example}**: {trait.description}." for trait in traits]
    return HelpTopic("Traits", rulings=(usage, *lines), keywords=tuple(trait.name for trait in traits))


ALLY = Trait("ally", Audience.TABLE, "An NPC who counts in party, unless hidden, and not in foes")
COMMON_TRAITS = (ALLY,)
