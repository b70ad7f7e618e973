"""The six ability saves of the fifth-edition rulesets."""

from typing import override

from bot.rules.core.character import Character
from bot.rules.core.save_names import ABILITY_SAVES
from bot.rules.core.save_rules import SaveRules
from bot.rules.core.value_types import DamageScale
from bot.rules.core.variables import CON, FORT, get_ability_modifier
from bot.rules.mechanics.conditions import is_incapacitating


class AbilitySaves(SaveRules):
    names = ABILITY_SAVES
    evasion_save = "dex"

    @override
    def apply_evasion(self, character: Character, scale: DamageScale) -> DamageScale:
        if not character.is_awake or any(map(is_incapacitating, character.effects)):
            return scale
        return DamageScale.NONE if scale is DamageScale.HALF else DamageScale.HALF


def get_constitution_save_bonus(character: Character) -> int:
    """Return the stat `FORT` if it was entered, or else the Constitution modifier."""
    return get_ability_modifier(CON.get_value(character)) if FORT.is_assumed(character) else FORT.get_value(character)
