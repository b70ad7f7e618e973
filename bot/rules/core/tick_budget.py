"""Limits the affliction ticks that one time advance runs individually."""

from collections.abc import Iterable

from bot.errors import UserError
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import Effect

MAX_TICKS = 100_000
_FORECAST_INTERVAL_TICKS = 4_000
_MIN_FORECAST_SAMPLE_SIZE = 8  # ticks of one affliction


def check_tick_budget(tick_count: int, unbatched_updates: Iterable[CharacterUpdate], end_time: int) -> None:
    """Raise `UserError` if `tick_count` exceeds `MAX_TICKS`, or is forecast to exceed it by `end_time`."""
    if tick_count % _FORECAST_INTERVAL_TICKS == 0:
        tick_count += sum(
            _estimate_remaining_ticks(update, effect, end_time)
            for update in unbatched_updates
            for effect in update.character.effects
        )
    if tick_count > MAX_TICKS:
        raise UserError(
            f"Afflictions would need more than {MAX_TICKS:,} separate ticks in that time, so no time has passed. "
            "Skip a shorter span, or end some with /effect remove."
        )


def _estimate_remaining_ticks(update: CharacterUpdate, effect: Effect, end_time: int) -> int:
    """Estimate the ticks of `effect` until `end_time`, its expiry, or 0 HP at the current rate of HP loss.

    Return 0 if a save or a level can end it at any tick, or if it has ticked too few times for an estimate.
    """
    totals = update.affliction_totals.get(effect.id)
    if not totals or totals.tick_count < _MIN_FORECAST_SAMPLE_SIZE or effect.can_save_succeed or effect.levels_per_tick:
        return 0
    seconds = min(end_time, effect.ends_at or end_time) - update.now
    character = update.character
    if (missing_hp := character.max_hp - character.hp) > 0:
        seconds = min(seconds, max(0, character.hp) * (update.now - update.context.now) // missing_hp)
    return seconds // effect.interval_seconds
