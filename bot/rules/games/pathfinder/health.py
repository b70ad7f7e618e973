"""Massive damage and first aid."""

from typing import override

from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.saving_throw import SuccessDegree
from bot.rules.core.value_types import AppliedDamage, CriticalRule, SkillCheck
from bot.rules.core.variables import CON, LEVEL
from bot.rules.games.pathfinder import degrees
from bot.rules.games.pathfinder.conditions import PERSISTENT_BLEED
from bot.rules.games.pathfinder.dying import DYING
from bot.rules.mechanics import bleeding, save_log, tick_resolution
from bot.rules.mechanics.clamped_health import ClampedHealth
from bot.rules.mechanics.tick_resolution import roll_effect_save

ASSISTED_FLAT_CHECK_DC = 10  # for ending persistent bleed after first aid


class PathfinderHealth(ClampedHealth):
    stats = (CON, LEVEL)
    critical = CriticalRule.DOUBLED
    applies_weakness_first = True
    weaknesses_stack = True
    bleed_is_physical = True
    defaults_to_spell_healing = True
    minimum_damage = 1

    @override
    def is_massive_damage(self, character: Character, amount: int) -> bool:
        return amount >= 2 * character.max_hp

    @override
    def apply_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        character = update.character
        if self.is_massive_damage(character, applied_damage.amount) and not character.is_dead:
            update.update_fields(hp=0)
            update.apply_death(
                f"{applied_damage.amount:,} damage, max HP {character.max_hp:,}", text="Massive damage: instant death"
            )
        else:
            super().apply_hit(update, applied_damage)

    @override
    def needs_aid(self, character: Character) -> bool:
        has_persistent_bleed = any(effect.key == PERSISTENT_BLEED and not effect.secret for effect in character.effects)
        return has_persistent_bleed or character.is_bleeding_or_dying

    @override
    def apply_first_aid(self, update: CharacterUpdate, check: SkillCheck) -> None:
        character = update.character
        dying = update.rules.dying
        dc = self.first_aid_dc + DYING.get_value(character) if check.dc is None else check.dc
        is_dc_secret = character.is_publicly_dying and dying.should_hide_saves(update.context)
        degree = degrees.roll_check(update, "First aid", check, dc, is_dc_secret=is_dc_secret)
        if degree >= SuccessDegree.SUCCESS and character.is_publicly_dying:
            dying.stabilize_character(update)
        elif degree >= SuccessDegree.SUCCESS:
            bleeding.stop_bleeding(update, ordinary=True, mortal=True)
            for effect in character.effects:
                if effect.key == PERSISTENT_BLEED:
                    roll_effect_save(update, effect, ASSISTED_FLAT_CHECK_DC)
        elif degree is SuccessDegree.CRITICAL_FAILURE and character.is_publicly_dying:
            save_log.append_entries(update, save_log.SaveLogEntry.FAILED_AID)
            if character.status is Status.DYING:
                dying.apply_hit_while_down(update, AppliedDamage(0))  # increases dying like a non-critical hit
        elif degree is SuccessDegree.CRITICAL_FAILURE and not character.is_publicly_dying:
            _deal_bleed_damage(update)


def _deal_bleed_damage(update: CharacterUpdate) -> None:
    """Deal one extra tick of persistent bleed and of open wounds, with no flat check."""
    for effect in tick_resolution.iterate_ticking_effects(update):
        if effect.key == PERSISTENT_BLEED:
            tick_resolution.apply_tick(update, effect, update.dice.roll_random, update.dice.roll_random)
    bleeding.apply_bleeding(update)
