"""The component that runs effects on turns, rounds and the game clock: damage, healing, saves and expiry."""

from collections.abc import Iterator
from typing import override

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent
from bot.rules.core.durations import ROUND, get_next_boundary
from bot.rules.core.effect import Effect, EffectPhase, ExpiryCondition
from bot.rules.core.tick_batch import TickBatch
from bot.rules.core.value_types import RestKind, ScheduledEvent
from bot.rules.mechanics import affliction_batches, affliction_summaries, afflictions, effects
from bot.rules.mechanics.effect_durations import format_interval
from bot.rules.mechanics.steady_state import can_change_per_round, is_steady_state
from bot.rules.mechanics.tick_resolution import (
    apply_all_ticks,
    apply_tick,
    decrement_value,
    iterate_ticking_effects,
    roll_effect_save,
)


class EffectTicker(RuleComponent):
    @override
    def start_turn(self, update: CharacterUpdate) -> None:
        for effect in iterate_ticking_effects(update):
            if effect.next_phase is EffectPhase.TICK:
                effect = update.update_effect(effect, next_phase=EffectPhase.SAVE)
                if not effect.ticks_at_turn_end and has_ticks_left(effect, update.now + 1):
                    apply_tick(update, effect, update.dice.roll_random, update.dice.roll_random)

    @override
    def end_turn(self, update: CharacterUpdate) -> None:
        for effect in iterate_ticking_effects(update):
            if effect.next_phase is EffectPhase.SAVE:
                _run_end_of_turn(update, update.update_effect(effect, next_phase=EffectPhase.DONE), update.now + 1)

    @override
    def end_round(self, update: CharacterUpdate) -> None:
        for effect in iterate_ticking_effects(update):
            phase = effect.next_phase
            if phase is not EffectPhase.TICK:
                effect = update.update_effect(effect, next_phase=EffectPhase.TICK)
            elif not effect.ticks_at_turn_end and has_ticks_left(effect, update.now):
                apply_tick(update, effect, update.dice.roll_random, update.dice.roll_random)
            if phase is not EffectPhase.DONE:
                _run_end_of_turn(update, effect, update.now)

    @override
    def needs_rounds(self, update: CharacterUpdate) -> bool:
        active_effects = [effect for effect in update.character.effects if effect.has_tick]
        if not (active_effects and update.is_in_time_advance):
            return bool(active_effects)
        return any(map(can_change_per_round, active_effects)) or not is_steady_state(update, active_effects)

    @override
    def apply_elapsed_time(self, update: CharacterUpdate, start_time: int) -> None:
        """If steady-state rounds were skipped since `start_time`, apply one round and discard its events."""
        if get_next_boundary(0, ROUND, start_time) < update.now and any(
            effect.has_tick for effect in update.character.effects
        ):
            event_count = len(update.events)
            apply_all_ticks(update, damage_die=update.dice.roll_random, healing_die=update.dice.roll_random)
            del update.events[event_count:]

    @override
    def get_scheduled_events(self, update: CharacterUpdate) -> Iterator[ScheduledEvent]:
        for effect in update.character.effects:
            if (timestamp := _get_latest_expiry(effect)) is not None:
                yield ScheduledEvent(timestamp, f"{effect.name} ends")
        for effect in afflictions.get_afflictions(update.character):
            yield ScheduledEvent(effect.next_tick_at, f"{effect.name} ticks")

    @override
    def get_forecast_events(self, update: CharacterUpdate) -> tuple[ScheduledEvent, ...]:
        return ()  # each effect displays its own remaining duration

    @override
    def run_due_events(self, update: CharacterUpdate) -> None:
        if not update.character.effects:
            return
        afflictions.run_due_ticks(update)

        def is_expired(effect: Effect) -> bool:
            expires_at = _get_latest_expiry(effect)
            return expires_at is not None and expires_at <= update.now

        effects.end_effects(update, is_expired)

    @override
    def plan_tick_batch(self, update: CharacterUpdate, end_time: int) -> TickBatch | None:
        return affliction_batches.plan_batch(update, end_time)

    @override
    def finish_time_advance(self, update: CharacterUpdate) -> None:
        if update.affliction_totals:
            affliction_summaries.add_summary_events(update)

    @override
    def end_fight(self, update: CharacterUpdate) -> None:
        """Convert turn-based expiries to game time and reset each effect's phase, preserving its tick count."""
        for effect in effects.get_named_effects(update.character):
            expiry, ends_at = effect.until, effect.ends_at
            if expiry is ExpiryCondition.TIME and ends_at is not None:
                if effect.starts_late:
                    ends_at += ROUND
                if not is_tick_pending(effect):
                    ends_at -= ROUND
            elif effect.turn:
                expiry, ends_at = ExpiryCondition.TIME, update.now + ROUND
            update.update_effect(
                effect, until=expiry, ends_at=ends_at, turn=None, starts_late=False, next_phase=EffectPhase.TICK
            )
        effects.end_effects(update, lambda effect: effect.until is ExpiryCondition.FIGHT_ENDS)
        self.run_due_events(update)

    @override
    def end_rest(self, update: CharacterUpdate, rest: RestKind) -> None:
        expiry_conditions = (
            (ExpiryCondition.SHORT_REST, ExpiryCondition.LONG_REST)
            if rest is RestKind.LONG
            else (ExpiryCondition.SHORT_REST,)
        )
        effects.end_effects(update, lambda effect: effect.until in expiry_conditions)

    @override
    def on_death(self, update: CharacterUpdate) -> None:
        update.update_fields(hp=min(update.character.hp, update.character.max_hp), concentration_checks=())

    @override
    def on_concentration_lost(self, update: CharacterUpdate, source_id: int) -> None:
        effects.end_effects(update, lambda effect: effect.concentration and effect.source_id == source_id)

    @override
    def list_risks(self, update: CharacterUpdate) -> Iterator[str]:
        for effect in update.character.effects:
            harms = []
            if effect.damage:
                harms.append(f"deals {effect.damage}")
            if effect.max_hp_per_tick < 0:
                harms.append(f"lowers max HP by {-effect.max_hp_per_tick:,}")
            if effect.levels_per_tick:
                harms.append("adds a level")
            if harms:
                frequency = format_interval(effect.interval_seconds) if effect.interval_seconds else "each round"
                yield f"{effect.name} {' and '.join(harms)} {frequency}."

    @override
    def list_reminders(self, character: Character) -> Iterator[str]:
        return (f"{effect.name}: {effect.note}" for effect in character.effects if effect.note)


def has_ticks_left(effect: Effect, timestamp: int) -> bool:
    """Return whether `effect` ticks in the round that is in progress just before `timestamp`."""
    if effect.until is not ExpiryCondition.TIME or effect.ends_at is None:
        return True
    return timestamp <= effect.ends_at + (ROUND if effect.starts_late else 0)


def is_tick_pending(effect: Effect) -> bool:
    """Return whether `effect` has yet to tick in the current round."""
    return effect.next_phase is EffectPhase.TICK or (effect.ticks_at_turn_end and effect.next_phase is EffectPhase.SAVE)


def _get_latest_expiry(effect: Effect) -> int | None:
    """Return the latest time at which `effect` expires. An expiry tied to a turn occurs by the end of that round."""
    return effect.ends_at + ROUND if effect.ends_at is not None and effect.turn else effect.ends_at


def _run_end_of_turn(update: CharacterUpdate, effect: Effect, timestamp: int) -> None:
    """Run the end-of-turn steps of `effect`: its late tick, its save and its value decrement."""
    if not has_ticks_left(effect, timestamp):
        return
    if effect.ticks_at_turn_end:
        apply_tick(update, effect, update.dice.roll_random, update.dice.roll_random)
    if (current_effect := update.find_effect(effect.id)) is None:
        return
    if current_effect.save_dc is not None:
        roll_effect_save(update, current_effect, current_effect.save_dc)
    if current_effect.fades and (current_effect := update.find_effect(effect.id)):
        decrement_value(update, current_effect, 1)
