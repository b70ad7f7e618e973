"""The component that defines a ruleset's named saving throws, and what they do to a hit."""

from collections.abc import Iterator
from typing import NamedTuple, override

from bot.rules.core.character import Character
from bot.rules.core.component import RuleComponent
from bot.rules.core.save_names import FORT_STAT_SAVES
from bot.rules.core.saving_throw import SavingThrow
from bot.rules.core.value_types import DamageScale
from bot.rules.core.variables import FORT


class HitSave(NamedTuple):
    """The save that a hit allows each target."""

    name: str  # a key of `SaveRules.names`
    dc: int
    negates: bool = False  # a success prevents the damage instead of halving it

    @property
    def label(self) -> str:
        return f"{self.name.capitalize()} save"


class AutomaticFailure(NamedTuple):
    reason: str
    is_secret: bool = False


class SaveRules(RuleComponent):
    """The base implementation has no named saves."""

    names: frozendict[str, str] = frozendict()  # full name by short name
    evasion_save = ""  # the save to which the evasion trait applies
    has_critical_degrees = False

    def get_entered_bonus(self, character: Character, name: str) -> int | None:
        """Return the bonus entered or imported for the save `name`, or None if there is none."""
        if name in FORT_STAT_SAVES:
            return None if FORT.is_assumed(character) else FORT.get_value(character)
        return character.saves.get(name)

    def get_base_bonus(self, character: Character, name: str) -> int:
        """Return the entered or assumed bonus of the save `name`."""
        return self.get_entered_bonus(character, name) or 0

    def get_modifier(self, character: Character, name: str) -> int:
        """Return the total modifier to the save `name` from conditions and injuries."""
        return 0

    def has_advantage(self, character: Character, damage_tags: frozenset[str]) -> bool:
        return False

    def find_automatic_failure(self, character: Character, name: str) -> AutomaticFailure | None:
        """Return the cause for which `character` fails the save `name` without a roll. A public cause has priority."""
        return None

    def build_saving_throw(
        self, character: Character, name: str, dc: int, damage_tags: frozenset[str] = frozenset()
    ) -> SavingThrow:
        return SavingThrow(
            dc,
            self.get_base_bonus(character, name) + self.get_modifier(character, name),
            is_bonus_assumed=self.get_entered_bonus(character, name) is None,
            has_advantage=self.has_advantage(character, damage_tags),
            has_critical_degrees=self.has_critical_degrees,
        )

    def apply_evasion(self, character: Character, scale: DamageScale) -> DamageScale:
        """Return what the `scale` of a save for half damage becomes for a `character` with evasion."""
        return DamageScale.NONE if scale is DamageScale.HALF else scale

    def list_sheet_saves(self) -> tuple[str, ...]:
        """Return the short names of the saves that `list_facts` shows."""
        return tuple(self.names)

    @override
    def list_facts(self, character: Character) -> Iterator[str]:
        for name in self.list_sheet_saves():
            if (bonus := self.get_entered_bonus(character, name)) is not None:
                yield f"{name.capitalize()} save {bonus:+}"

    def list_assumed_facts(self, character: Character) -> Iterator[str]:
        """Yield the saves that `list_facts` omits: each one derived from a stat, then one entry for those at +0."""
        bonuses = {
            name: self.get_base_bonus(character, name)
            for name in self.list_sheet_saves()
            if self.get_entered_bonus(character, name) is None
        }
        yield from (f"{name.capitalize()} save {bonus:+}" for name, bonus in bonuses.items() if bonus)
        if zero_count := list(bonuses.values()).count(0):
            yield f"{'saves' if zero_count == len(self.names) else 'other saves'} +0 (assumed)"
