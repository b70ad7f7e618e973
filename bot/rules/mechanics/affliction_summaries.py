"""Replaces the events of an affliction's ticks in a time advance with one summary event."""

from bot.rules.core.affliction_totals import AfflictionTotals
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import format_count
from bot.rules.core.effect import Effect
from bot.rules.core.events import Event, EventKind


def record_ticks(update: CharacterUpdate, effect: Effect, timestamps: range, event_index: int) -> AfflictionTotals:
    """Count the ticks at `timestamps`, and return the totals. A new summary is placed at `event_index`."""
    totals = update.affliction_totals.get(effect.id)
    if totals is None:
        totals = update.affliction_totals[effect.id] = AfflictionTotals(effect, event_index, timestamps[0])
    totals.last_tick_at = timestamps[-1]
    totals.tick_count += len(timestamps)
    return totals


def record_tick(update: CharacterUpdate, effect: Effect, before: Character, event_index: int) -> None:
    """Count the tick at `update.now`, which changed `before` and added the events from `event_index` on."""
    totals = record_ticks(update, effect, range(update.now, update.now + 1), event_index)
    record_changes(update, totals, before, event_index)


def record_changes(update: CharacterUpdate, totals: AfflictionTotals, before: Character, event_index: int) -> None:
    """Add the changes since `before` to `totals`, and discard the tick events from `event_index` on.

    Events that report a consequence, such as a drop or an injury roll, are kept.
    """
    after, effect = update.character, totals.effect
    totals.hp_change += after.hp - before.hp
    totals.temp_hp_change += after.temp_hp - before.temp_hp
    if effect.max_hp_per_tick:  # death ends every effect, which restores the maximum
        totals.max_hp_change += 0 if after.is_dead else after.max_hp - before.max_hp
    update.events[event_index:] = [
        event for event in update.events[event_index:] if event.text and event.kind is not EventKind.EFFECT
    ]


def record_save(update: CharacterUpdate, effect: Effect, event_index: int, *, is_success: bool) -> None:
    """Count a save against `effect`, and discard its event at `event_index`."""
    update.affliction_totals[effect.id].save_count += 1
    update.affliction_totals[effect.id].success_count += is_success
    del update.events[event_index]


def add_summary_events(update: CharacterUpdate) -> None:
    """Insert one event for each entry of `update.affliction_totals` at its first tick, and clear them."""
    origin = update.context.now if update.event_time_origin is None else update.event_time_origin
    for totals in reversed(update.affliction_totals.values()):  # insertion order is ascending `event_index`
        text, numeric_detail = totals.effect.name, _format_totals(totals)
        if update.character.is_npc:  # the tick count would reveal the interval
            text, numeric_detail = "", f"{text}: {numeric_detail}"
        offsets = totals.first_tick_at - origin, totals.last_tick_at - origin
        event = Event(text, numeric_detail, EventKind.EFFECT, totals.effect.secret, *offsets)
        update.events.insert(totals.event_index, event)
    update.affliction_totals.clear()


def _format_totals(totals: AfflictionTotals) -> str:
    changes = {
        "HP": totals.hp_change if totals.is_hp_change_known else 0,
        "temp HP": totals.temp_hp_change,
        "max HP": totals.max_hp_change,
        "level": totals.tick_count * totals.effect.levels_per_tick,
    }
    parts = [format_count(totals.tick_count, "tick")]
    parts += [f"{label} {change:+,}" for label, change in changes.items() if change]
    if totals.save_count:
        parts.append(f"made {totals.success_count} of {format_count(totals.save_count, 'save')}")
    return ", ".join(parts)
