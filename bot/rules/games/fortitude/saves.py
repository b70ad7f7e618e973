"""Saving throws against hits in `fortitude` and `mixed`."""

import re
from typing import override

from bot.rules.core.character import Character
from bot.rules.core.save_names import CATEGORY_SAVES
from bot.rules.core.save_rules import AutomaticFailure, SaveRules
from bot.rules.games.fortitude.derived_stats import UNCONSCIOUS_WILL_PENALTY, get_fortitude_bonus

# The keys of `Injury.losses` that reduce a save: its own, and its ability's.
_LOSS_KEYS = frozendict(ref=("reflex", "dex"), will=("will", "wis"))
_SAVE_PENALTY_PATTERN = re.compile(r"(?:all )?(?P<names>.*?) ?(?:saves?|saving throws?)?")


class FortitudeSaves(SaveRules):
    names = CATEGORY_SAVES
    evasion_save = "ref"

    @override
    def get_base_bonus(self, character: Character, name: str) -> int:
        return get_fortitude_bonus(character) if name == "fort" else super().get_base_bonus(character, name)

    @override
    def get_modifier(self, character: Character, name: str) -> int:
        modifier = self._sum_custom_injury_penalties(character, name)
        if name in _LOSS_KEYS:
            save_key, ability_key = _LOSS_KEYS[name]
            modifier -= character.get_stat_reduction(save_key) + character.get_stat_reduction(ability_key) // 2
        if name == "will" and not character.is_awake:
            modifier += UNCONSCIOUS_WILL_PENALTY
        return modifier

    def _sum_custom_injury_penalties(self, character: Character, name: str) -> int:
        """Return the total penalty to the save `name` from imported table rows. Duplicate injuries do not stack."""
        rows = {injury.key: injury.row for injury in character.active_injuries if injury.row}
        return sum(
            amount for row in rows.values() for target, amount in row.penalties if self._names_save(target, name)
        )

    def _names_save(self, penalty_target: str, name: str) -> bool:
        """Return whether `penalty_target`, such as `saves` or `Reflex and Will saves`, covers the save `name`."""
        match = _SAVE_PENALTY_PATTERN.fullmatch(penalty_target.casefold())
        if not match:
            return False
        listed_names = re.split(r",? and |, ", match["names"])
        return listed_names == [""] or name in listed_names or self.names[name].casefold() in listed_names

    @override
    def find_automatic_failure(self, character: Character, name: str) -> AutomaticFailure | None:
        if name == "ref" and not character.is_awake:
            return AutomaticFailure("dead" if character.is_dead else "unconscious")
        return None

    @override
    def list_sheet_saves(self) -> tuple[str, ...]:
        return "ref", "will"  # the health component lists Fortitude
