"""Rests, hit dice and exhaustion in fifth edition."""

from collections.abc import Iterator
from typing import override

from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.events import EventKind
from bot.rules.core.interfaces import RecoveryComponent
from bot.rules.core.settings import Setting
from bot.rules.core.value_types import Feature, HealingSource, Penalty, RestKind, format_bonus
from bot.rules.core.variables import CON, LEVEL, Audience, Stat, Value, Variable, get_ability_modifier
from bot.rules.mechanics import effects, healing
from bot.rules.mechanics.effects import EXHAUSTION

FATAL_EXHAUSTION = 6
PENALTY_PER_LEVEL = -2
HIT_DICE_RECOVERY = Setting("hit_dice_back", "all", ("all", "half"), "How many hit dice a long rest gives back")
HIT_DIE = Stat(
    "hit_die", 8, Audience.TABLE, "hit die", "5e: the sides of their hit die", 4, 20,
    column_aliases=("hitdie", "hitdiesize"), owner_may_edit=True,
)  # fmt: skip
HIT_DICE_SPENT = Variable("hit_dice_spent", 0, Audience.TABLE)
# True while hit dice may be spent after a short rest
HAS_RESTED = Variable("has_rested", default=False, audience=Audience.TABLE)


def count_hit_dice(character: Character) -> int:
    level: int = LEVEL.get_value(character)
    return max(0, level - HIT_DICE_SPENT.get_value(character))


def _format_hit_dice(count: int) -> str:
    return "1 Hit Die" if count == 1 else f"{count} Hit Dice"


def get_exhaustion_penalty(character: Character) -> int:
    return PENALTY_PER_LEVEL * effects.get_level(character, EXHAUSTION)


def format_exhaustion(level: int) -> str:
    return f"−{-PENALTY_PER_LEVEL * level} to d20 rolls. Dies at {FATAL_EXHAUSTION}"


class Dnd5eRecovery(RecoveryComponent):
    features = (Feature.HIT_DICE,)
    settings = (HIT_DICE_RECOVERY,)
    stats = (HIT_DIE,)
    read_stats = (CON, LEVEL)
    variables = (HIT_DICE_SPENT, HAS_RESTED)
    leveled_effects = (EXHAUSTION,)
    rests_heal = True

    @override
    def can_benefit_from_rest(self, character: Character, character_at_start: Character) -> bool:
        return character_at_start.hp >= 1 and character.is_awake

    @override
    def apply_rest(self, update: CharacterUpdate, apply_rest: RestKind, character_at_start: Character) -> None:
        if not self.can_benefit_from_rest(update.character, character_at_start):
            update.add_event("No benefit from resting at 0 HP: /heal first")
        elif apply_rest is RestKind.LONG:
            _apply_long_rest(update)
        else:
            update.set_variable(HAS_RESTED, value=True)
            update.add_event("", _format_short_rest_result(update.character))

    @override
    def can_spend_hit_dice(self, character: Character) -> bool:
        is_hurt = character.hp < character.max_hp
        return HAS_RESTED.get_value(character) and is_hurt and character.is_awake and count_hit_dice(character) > 0

    @override
    def spend_hit_dice(self, update: CharacterUpdate, count: int) -> None:
        character = update.character
        available_count = count_hit_dice(character)
        if not (HAS_RESTED.get_value(character) and character.is_awake):
            raise UserError(f"{character.name} can spend Hit Dice only while awake, right after the GM’s /rest short.")
        if count > available_count:
            raise UserError(
                f"{character.name} has {_format_hit_dice(available_count)} left. A long rest gives them back."
            )
        if character.hp >= character.max_hp:
            raise UserError(f"{character.name} is at full HP, so a Hit Die would be wasted.")
        rolls = [update.roll_die(HIT_DIE.get_value(character)) for _ in range(count)]
        bonus = get_ability_modifier(CON.get_value(character))
        total = sum(max(1, face + bonus) for face, _ in rolls)
        breakdown = ", ".join(f"{die_breakdown} {format_bonus(bonus)}" for _, die_breakdown in rolls)
        assumed_suffix = " (d8 assumed)" if HIT_DIE.is_assumed(character) else ""
        update.set_variable(HIT_DICE_SPENT, HIT_DICE_SPENT.get_value(character) + count)
        update.add_event(
            "",
            f"Heals {total}: {breakdown}{assumed_suffix}. {_format_hit_dice(available_count - count)} left",
            EventKind.ROLL,
        )
        healing.restore_hp(update, total, HealingSource.MUNDANE)

    @override
    def begin_fight(self, update: CharacterUpdate) -> None:
        update.set_variable(HAS_RESTED, value=False)

    @override
    def apply_elapsed_time(self, update: CharacterUpdate, start_time: int) -> None:
        update.set_variable(HAS_RESTED, value=False)

    @override
    def get_new_effect_level(self, character: Character, key: str, value: int | None) -> int:
        return effects.get_level(character, key) + (value or 1)

    @override
    def after_effects_change(self, update: CharacterUpdate, before: Character) -> None:
        if effects.get_level(update.character, EXHAUSTION) >= FATAL_EXHAUSTION:
            update.apply_death(text="Dies of exhaustion", beyond_healing=True)

    @override
    def get_save_bonus(self, character: Character) -> int:
        return get_exhaustion_penalty(character)

    @override
    def list_penalties(self, character: Character) -> Iterator[Penalty]:
        if penalty := self.get_save_bonus(character):
            yield Penalty("d20 rolls", penalty, EXHAUSTION)

    @override
    def list_facts(self, character: Character) -> Iterator[str]:
        if not character.mook:
            die = f"d{HIT_DIE.get_value(character)}{' assumed' if HIT_DIE.is_assumed(character) else ''}"
            yield f"Hit Dice {count_hit_dice(character)}/{LEVEL.get_value(character)} ({die})"

    @override
    def get_export_values(self, character: Character) -> dict[str, Value]:
        return {"hit_dice": count_hit_dice(character), EXHAUSTION: effects.get_level(character, EXHAUSTION)}


def _format_short_rest_result(character: Character) -> str:
    if character.hp >= character.max_hp:
        return "Already at full HP"
    if not count_hit_dice(character):
        return "No Hit Dice left until a long rest"
    return f"May spend up to {_format_hit_dice(count_hit_dice(character))}"


def _apply_long_rest(update: CharacterUpdate) -> None:
    effects.end_effects(update, lambda effect: effects.is_cumulative(effect) and not effect.interval_seconds)
    effects.set_level(update, EXHAUSTION, effects.get_level(update.character, EXHAUSTION) - 1)
    character = update.character
    level = LEVEL.get_value(character)
    spent_count = min(HIT_DICE_SPENT.get_value(character), level)
    regained_count = (
        spent_count
        if HIT_DICE_RECOVERY.get_value(update.context.settings) == "all"
        else min(spent_count, max(1, level // 2))
    )
    update.set_variable(HIT_DICE_SPENT, spent_count - regained_count)
    update.update_fields(temp_hp=0)
    missing_hp = character.max_hp - character.hp
    gains = [f"{missing_hp:,} HP" if missing_hp else "", _format_hit_dice(regained_count) if regained_count else ""]
    update.add_event("", f"Regains {' and '.join(filter(None, gains))}" if any(gains) else "Fully rested")
    if character.temp_hp:
        update.add_event("", f"Loses {character.temp_hp:,} temp HP")
    if missing_hp:
        healing.restore_hp(update, missing_hp, HealingSource.MUNDANE)
