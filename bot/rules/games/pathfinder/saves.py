"""Basic saving throws in `pf2e`."""

from typing import override

from bot.rules.core.character import Character
from bot.rules.core.save_names import CATEGORY_SAVES
from bot.rules.core.save_rules import SaveRules
from bot.rules.games.pathfinder.conditions import FRIGHTENED

_STATUS_PENALTY_CONDITIONS = (FRIGHTENED, "sickened")


class BasicSaves(SaveRules):
    names = CATEGORY_SAVES
    evasion_save = "ref"
    has_critical_degrees = True

    @override
    def get_modifier(self, character: Character, name: str) -> int:
        """Return the worst status penalty, because they do not stack. A condition without a value counts as 1."""
        values = [effect.value or 1 for effect in character.effects if effect.key in _STATUS_PENALTY_CONDITIONS]
        return -max(values, default=0)
