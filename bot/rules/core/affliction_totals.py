"""The running totals of one affliction during a time advance."""

from msgspec import Struct

from bot.rules.core.effect import Effect


class AfflictionTotals(Struct):
    effect: Effect
    event_index: int  # index in `CharacterUpdate.events` at the first tick
    first_tick_at: int
    last_tick_at: int = 0
    tick_count: int = 0
    hp_change: int = 0
    is_hp_change_known: bool = True  # False if a batch skipped ticks without rolling their dice
    temp_hp_change: int = 0
    max_hp_change: int = 0
    save_count: int = 0
    success_count: int = 0
