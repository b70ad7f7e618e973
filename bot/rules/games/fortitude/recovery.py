"""Hourly and daily rules of `fortitude`: recovery rolls, care, natural healing and HP loss after death."""

from collections.abc import Iterator
from math import ceil
from typing import override

from bot.rules.core.character import Care, Character, Injury, Status
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.durations import DAY, HOUR, ROUND, count_boundaries, get_next_boundary, is_boundary
from bot.rules.core.events import EventKind
from bot.rules.core.interfaces import RecoveryComponent
from bot.rules.core.settings import BOOLEAN_CHOICES, Setting
from bot.rules.core.value_types import Feature, HealingSource, ScheduledEvent, SkillCheck, format_bonus
from bot.rules.core.variables import LEVEL
from bot.rules.games.fortitude.derived_stats import (
    HEALING_DOUBLED,
    HEALING_SINCE,
    can_heal_automatically,
    get_constitution,
    get_restorable_con,
    is_hurt,
)
from bot.rules.mechanics import healing
from bot.rules.mechanics.knockouts import is_knocked_out

RECOVERY_PERCENT = 10
LONG_TERM_CARE_DC = 15
NATURAL_HEALING = Setting(
    "natural_healing", "true", BOOLEAN_CHOICES, "Whether characters regain their level in HP each day"
)


class NaturalRecovery(RecoveryComponent):
    features = (Feature.TREATMENT, Feature.CARE, Feature.STRAIN)
    settings = (NATURAL_HEALING,)
    treats_hp = True
    options = ("tended", "bonus")

    @override
    def format_hp_sources(self, context: RuleContext) -> str:
        if NATURAL_HEALING.is_enabled(context.settings):
            return "a full day, or /heal"
        return super().format_hp_sources(context)

    @override
    def apply_strain(self, update: CharacterUpdate, bonus: int | None) -> None:
        if update.character.status is Status.DISABLED:
            update.add_event("Strenuous action: loses 1 HP")
            _lose_one_hp(update)
        else:
            update.add_event("Strenuous action: no cost above 0 HP")

    @override
    def apply_treatment(self, update: CharacterUpdate, injuries: list[Injury], check: SkillCheck) -> None:
        dc = LONG_TERM_CARE_DC if check.dc is None else check.dc
        passed = update.roll_check("Long-term care", check, dc) >= dc
        if HEALING_SINCE.get_value(update.character) is None and is_hurt(update.character):
            update.set_variable(HEALING_SINCE, update.now)
        update.set_variable(HEALING_DOUBLED, passed)
        for line in _format_prognosis(update):
            update.add_event("", line)

    @override
    def set_care(self, update: CharacterUpdate, care: Care) -> None:
        update.update_fields(care=Care(tended=care.tended, bonus=care.bonus))
        if HEALING_SINCE.get_value(update.character) is None and can_heal_automatically(update.character):
            update.set_variable(HEALING_SINCE, update.now)

    @override
    def get_scheduled_events(self, update: CharacterUpdate) -> Iterator[ScheduledEvent]:
        if period := _get_recovery_interval(update.character):
            description = "Rolls to wake" if period == HOUR else "Rolls to start healing"
            yield ScheduledEvent(get_next_boundary(update.character.status_started_at, period, update.now), description)
        # Daily healing is not scheduled while an effect heals every round, because it is negligible by comparison.
        healing_time = _get_next_healing_time(update) if update.character.care.tended else None
        if healing_time and not any(effect.heals_each_round for effect in update.character.effects):
            yield ScheduledEvent(healing_time, "Heals, with a check for long-term care")

    @override
    def apply_elapsed_time(self, update: CharacterUpdate, start_time: int) -> None:
        character = update.character
        if character.is_dead:
            update.update_fields(hp=character.hp - count_boundaries(0, ROUND, start_time, update.now))
        elif not character.care.tended:  # run_due_events heals tended characters, with a daily check
            _heal_elapsed_days(update, start_time)

    @override
    def run_due_events(self, update: CharacterUpdate) -> None:
        if update.character.care.tended and _count_healing_days(update, update.now - 1):
            passed = _roll_care_check(update)
            if not passed:
                update.set_variable(HEALING_DOUBLED, value=False)
            _apply_natural_healing(update, 1, is_doubled=passed)
        period = _get_recovery_interval(update.character)
        if period and is_boundary(update.character.status_started_at, period, update.now):
            _apply_recovery_roll(update)

    @override
    def get_forecast_events(self, update: CharacterUpdate) -> Iterator[ScheduledEvent]:
        yield from self.get_scheduled_events(update)
        character = update.character
        if not character.care.tended and (healing_time := _get_next_healing_time(update)):
            rate = 2 if HEALING_DOUBLED.get_value(character) else 1
            if character.hp < character.max_hp:
                yield ScheduledEvent(healing_time, f"Heals {rate * LEVEL.get_value(character)} HP")
            if get_restorable_con(character):
                yield ScheduledEvent(healing_time, f"Regains {rate} Constitution")

    @override
    def benefits_from_tending(self, character: Character) -> bool:
        return _get_recovery_interval(character) is not None

    @override
    def list_risks(self, update: CharacterUpdate) -> Iterator[str]:
        character = update.character
        if _get_recovery_interval(character) == HOUR and not character.care.tended:
            yield "Untended: may lose 1 HP an hour."
        elif _get_recovery_interval(character) == DAY:
            yield "Untended: may lose 1 HP a day."


def _lose_one_hp(update: CharacterUpdate) -> None:
    update.rules.health.lose_hp(update, update.absorb_damage(1))


def _get_recovery_interval(character: Character) -> int | None:
    """Return the seconds between the recovery rolls of `character`, or None if they make none."""
    if character.status is Status.UNCONSCIOUS:
        return None if is_knocked_out(character) else HOUR
    return DAY if character.status is Status.DISABLED and _get_healing_start(character) is None else None


def _apply_recovery_roll(update: CharacterUpdate) -> None:
    character = update.character
    if character.status is Status.DISABLED:
        if _roll_recovery(update, "Starts to heal", "Not healing yet: loses 1 HP"):
            update.set_variable(HEALING_SINCE, update.now)
        else:
            _lose_one_hp(update)
    elif _roll_recovery(
        update, "Wakes", "Stays unconscious" if character.care.tended else "Stays unconscious: loses 1 HP"
    ):
        update.set_status(Status.DISABLED, "")
    elif not character.care.tended:
        _lose_one_hp(update)


def _roll_recovery(update: CharacterUpdate, success_text: str, failure_text: str) -> bool:
    face, breakdown = update.roll_die(100, thresholds=(RECOVERY_PERCENT + 1,))
    passed = face <= RECOVERY_PERCENT
    update.add_event(
        success_text if passed else failure_text, f"{breakdown}, needs {RECOVERY_PERCENT} or less", EventKind.ROLL
    )
    return passed


def _get_healing_start(character: Character) -> int | None:
    """Return the time from which days of natural healing count, or None if `character` is not healing."""
    healing_start = HEALING_SINCE.get_value(character)
    return character.status_started_at if healing_start is None and can_heal_automatically(character) else healing_start


def _get_next_healing_time(update: CharacterUpdate) -> int | None:
    """Return the time at which the next day of natural healing completes, or None if it would heal nothing."""
    healing_start = _get_healing_start(update.character)
    if (
        healing_start is None
        or not is_hurt(update.character)
        or not NATURAL_HEALING.is_enabled(update.context.settings)
    ):
        return None
    return get_next_boundary(healing_start, DAY, update.now)


def _count_healing_days(update: CharacterUpdate, start_time: int) -> int:
    """Return the number of days of natural healing completed after `start_time`, up to `update.now`."""
    healing_start = _get_healing_start(update.character)
    day_count = (
        0 if healing_start is None else count_boundaries(healing_start, DAY, max(start_time, healing_start), update.now)
    )
    return day_count if day_count and _get_next_healing_time(update) is not None else 0


def _heal_elapsed_days(update: CharacterUpdate, start_time: int) -> None:
    """Apply natural healing since `start_time` in batches of days.

    A batch ends on the day on which HP exceed 0, or HP or Constitution become full, so that events have correct times.
    """
    end_time = update.now
    while day_count := _count_healing_days(update, start_time):
        character = update.character
        healing_start = _get_healing_start(character)
        if healing_start is None:
            break
        is_doubled = HEALING_DOUBLED.get_value(character)
        rate = 2 if is_doubled else 1
        level = LEVEL.get_value(character)
        deficits = (1 - character.hp) / level, (character.max_hp - character.hp) / level, get_restorable_con(character)
        day_count = min([day_count, *(ceil(deficit / rate) for deficit in deficits if deficit > 0)])
        start_time = get_next_boundary(healing_start, DAY, max(start_time, healing_start)) + (day_count - 1) * DAY
        update.now = start_time
        _apply_natural_healing(update, day_count, is_doubled=is_doubled)
        update.now = end_time


def _apply_natural_healing(update: CharacterUpdate, day_count: int, *, is_doubled: bool) -> None:
    character = update.character
    effective_days = day_count * (2 if is_doubled else 1)
    first_time = update.now - (day_count - 1) * DAY
    if healed_hp := min(effective_days * LEVEL.get_value(character), character.max_hp - character.hp):
        healing.report_natural_healing(update, healed_hp, first_time, update.now)
        healing.restore_hp(update, healed_hp, HealingSource.MUNDANE)
    if get_restorable_con(character):
        _restore_constitution(update, effective_days, first_time)


def _restore_constitution(update: CharacterUpdate, points: int, first_time: int) -> None:
    """Restore up to `points` of Constitution, and replace the event of that change with a cumulative one."""
    previous_con, event_index = get_constitution(update.character), len(update.events)
    update.rules.health.change_constitution(update, points)
    con = get_constitution(update.character)
    event, *later_events = update.events[event_index:]
    del update.events[event_index:]
    update.add_cumulative_event(
        event.text, con - previous_con, lambda total: f"{con - total} → {con}", first_time, update.now
    )
    update.events += later_events


def _roll_care_check(update: CharacterUpdate) -> bool:
    """Roll and report the daily standing care check, and return whether it succeeded. Typed faces are not used."""
    bonus = update.character.care.bonus
    face = update.dice.roll_random(20, thresholds=(LONG_TERM_CARE_DC - bonus,))
    passed = face + bonus >= LONG_TERM_CARE_DC
    breakdown = f"d20 ({face}) {format_bonus(bonus)} = {face + bonus} vs DC {LONG_TERM_CARE_DC}"
    update.add_event(f"Long-term care {'succeeds' if passed else 'fails'}", breakdown, EventKind.ROLL)
    return passed


def _format_prognosis(update: CharacterUpdate) -> list[str]:
    """Return lines that describe the effect of the treatment and what would cancel it."""
    character = update.character
    if not is_hurt(character):
        return ["Already at full HP"]
    if not NATURAL_HEALING.is_enabled(update.context.settings):
        prefix = "Stops losing HP each day, but no" if character.status is Status.DISABLED else "No"
        lines = [f"{prefix} daily healing: natural_healing is off"]
    elif HEALING_DOUBLED.get_value(character):
        lines = ["Heals twice as fast, until hurt again or care fails"]
    else:
        lines = ["Heals at the usual rate"]
    if character.wounds and (HEALING_DOUBLED.get_value(character) or character.hp <= 0):
        lines.append("Bleeding will undo this care: /stabilize first")
    if not character.is_awake and not character.care.tended:
        lines.append("Untended: may lose 1 HP an hour, which undoes this care. Use /care tended:True")
    return lines
