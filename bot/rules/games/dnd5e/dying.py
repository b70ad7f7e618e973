"""Fifth-edition rules for dropping to 0 HP."""

from typing import override

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.settings import BOOLEAN_CHOICES, Setting
from bot.rules.core.value_types import AppliedDamage, CriticalRule
from bot.rules.core.variables import Audience, Variable
from bot.rules.games.dnd5e.rests import FATAL_EXHAUSTION
from bot.rules.mechanics import effects
from bot.rules.mechanics.clamped_health import ClampedHealth
from bot.rules.mechanics.death_saves import (
    CLEAR_FAILURES,
    FAILURES,
    MISSED_SAVES,
    REVIVAL_FACE,
    SECRET_SAVES,
    SUCCESS_THRESHOLD,
    DeathSaves,
)
from bot.rules.mechanics.effects import EXHAUSTION
from bot.rules.mechanics.save_log import SAVE_LOG

FIRST_AID_DC = 10
SUCCESSES_TO_STABILIZE = 3
DROP_EXHAUSTION = Setting(
    "drop_exhaustion", "false", BOOLEAN_CHOICES, "Whether each drop to 0 HP adds a level of exhaustion"
)
SUCCESSES = Variable("successes", 0, Audience.GM, is_exported=True)


class Dnd5eHealth(ClampedHealth):
    critical = CriticalRule.DICE_TWICE
    defaults_to_spell_healing = True
    uses_bloodied = True

    @override
    def is_massive_damage(self, character: Character, amount: int) -> bool:
        return amount - character.hp >= character.max_hp

    @override
    def apply_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        character = update.character
        excess_damage = applied_damage.amount - character.hp
        if self.is_massive_damage(character, applied_damage.amount) and not character.is_dead:
            update.update_fields(hp=0)
            update.apply_death(
                f"{excess_damage:,} over, max HP {character.max_hp:,}", text="Massive damage: instant death"
            )
        else:
            super().apply_hit(update, applied_damage)

    @override
    def apply_nonlethal_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        super().apply_nonlethal_hit(update, applied_damage)
        # Nonlethal damage never kills, so it does not add the fatal level of exhaustion.
        if not update.character.is_awake and effects.get_level(update.character, EXHAUSTION) < FATAL_EXHAUSTION - 1:
            _add_drop_exhaustion(update)


def _add_drop_exhaustion(update: CharacterUpdate) -> None:
    if DROP_EXHAUSTION.is_enabled(update.context.settings):
        effects.set_level(update, EXHAUSTION, effects.get_level(update.character, EXHAUSTION) + 1)


class Dnd5eDeathSaves(DeathSaves):
    settings = (MISSED_SAVES, SECRET_SAVES, CLEAR_FAILURES, DROP_EXHAUSTION)
    options = ("advantage",)
    variables = (FAILURES, SUCCESSES, SAVE_LOG)
    counter_variables = (FAILURES, SUCCESSES)
    wakes_automatically = True
    results_by_min_face = {
        1: "Two failures",
        2: "Failure",
        SUCCESS_THRESHOLD: "Success",
        REVIVAL_FACE: "Natural 20",
    }

    @override
    def drop_character(self, update: CharacterUpdate, applied_damage: AppliedDamage | None) -> None:
        super().drop_character(update, applied_damage)
        _add_drop_exhaustion(update)

    @override
    def count_damage_failures(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> int:
        return 2 if applied_damage.critical else 1

    @override
    def apply_save(self, update: CharacterUpdate, face: int) -> None:
        super().apply_save(update, face)
        if face == 1:
            self.add_failures(update, 1)
        elif SUCCESS_THRESHOLD <= face < REVIVAL_FACE:
            update.set_variable(SUCCESSES, SUCCESSES.get_value(update.character) + 1)
            if SUCCESSES.get_value(update.character) >= SUCCESSES_TO_STABILIZE:
                self.stabilize_by_saves(update)
