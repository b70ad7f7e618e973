"""Saving throws in `5e`: exhaustion, automatic failures and Magic Resistance."""

from typing import override

from bot.rules.core.character import Character
from bot.rules.core.save_rules import AutomaticFailure
from bot.rules.dice.amounts import MAGIC
from bot.rules.games.dnd5e.rests import get_exhaustion_penalty
from bot.rules.mechanics.ability_saves import AbilitySaves, get_constitution_save_bonus
from bot.rules.mechanics.save_traits import MAGIC_RESISTANCE

_AUTOMATICALLY_FAILED_SAVES = ("str", "dex")
_AUTOMATIC_FAILURE_CONDITIONS = frozenset({"paralyzed", "paralysed", "petrified", "stunned", "unconscious"})


class Dnd5eSaves(AbilitySaves):
    @override
    def get_base_bonus(self, character: Character, name: str) -> int:
        return get_constitution_save_bonus(character) if name == "con" else super().get_base_bonus(character, name)

    @override
    def get_modifier(self, character: Character, name: str) -> int:
        return get_exhaustion_penalty(character)

    @override
    def has_advantage(self, character: Character, damage_tags: frozenset[str]) -> bool:
        return MAGIC in damage_tags and MAGIC_RESISTANCE.name in character.traits

    @override
    def find_automatic_failure(self, character: Character, name: str) -> AutomaticFailure | None:
        if name not in _AUTOMATICALLY_FAILED_SAVES:
            return None
        if character.hp <= 0:
            return AutomaticFailure("at 0 HP")
        failures = [
            AutomaticFailure(effect.key, effect.secret)
            for effect in character.effects
            if effect.key in _AUTOMATIC_FAILURE_CONDITIONS
        ]
        return min(failures, key=lambda failure: failure.is_secret, default=None)
