"""Expiry of effects at a character's turn. The expiry follows that character when the turn order changes."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import ROUND
from bot.rules.core.effect import Effect, ExpiryCondition, TurnReference
from bot.rules.mechanics import effects
from bot.rules.mechanics.effect_ticks import has_ticks_left, is_tick_pending


class TurnStart(NamedTuple):
    acting_ids: Collection[int]
    started_turn_ids: Collection[int]  # IDs whose turn has started in this round, including `acting_ids`
    # True if the mark's character no longer takes turns and the order has passed the mark's position.
    is_turn_skipped: Callable[[TurnReference], bool]


def is_public(bearer: Character, effect: Effect) -> bool:
    """Return whether players see `effect`. A hidden NPC's turn must not affect such an effect."""
    return not (effect.secret or bearer.hidden)


def expire_at_turn_start(update: CharacterUpdate, turn_start: TurnStart, public_turn_start: TurnStart) -> None:
    """Expire the effects that end at `turn_start`. `public_turn_start` omits hidden NPCs.

    Call it for every character, after the acting characters' effects have ticked.
    """

    def get_turn_start(effect: Effect) -> TurnStart:
        return public_turn_start if is_public(update.character, effect) else turn_start

    for effect in update.character.effects:
        if (
            effect.turn
            and effect.until is ExpiryCondition.NEXT_TURN_ENDS
            and effect.turn.character_id in get_turn_start(effect).acting_ids
        ):
            update.update_effect(effect, until=ExpiryCondition.THIS_TURN_ENDS, ends_at=update.now)
    effects.end_effects(update, lambda effect: _is_expired_at_turn_start(effect, get_turn_start(effect), update.now))


def expire_at_turn_end(
    update: CharacterUpdate, acting_ids: Collection[int], visible_acting_ids: Collection[int]
) -> None:
    def is_expired(effect: Effect) -> bool:
        character_ids = visible_acting_ids if is_public(update.character, effect) else acting_ids
        return (
            effect.until is ExpiryCondition.THIS_TURN_ENDS
            and effect.turn is not None
            and effect.turn.character_id in character_ids
        )

    effects.end_effects(update, is_expired)


def defer_expiry_to_next_round(update: CharacterUpdate, character_id: int) -> None:
    """Delay to the next round the expiries tied to `character_id`, who has moved to a position that the order has
    passed.
    """
    for effect in update.character.effects:
        expires_at_turn = effect.until in (ExpiryCondition.TURN_STARTS, ExpiryCondition.NEXT_TURN_ENDS)
        if expires_at_turn and effect.turn and effect.turn.character_id == character_id:
            update.update_effect(effect, ends_at=update.now + ROUND)


def _is_expired_at_turn_start(effect: Effect, turn_start: TurnStart, now: int) -> bool:
    if effect.turn is None or effect.ends_at is None or not turn_start.acting_ids:
        return False
    if effect.until is ExpiryCondition.TURN_STARTS and effect.turn.character_id in turn_start.acting_ids:
        return True
    if now < effect.ends_at:
        return False
    if effect.until is not ExpiryCondition.TIME:
        return turn_start.is_turn_skipped(effect.turn)
    has_pending_tick = effect.has_tick and is_tick_pending(effect) and has_ticks_left(effect, now + 1)
    return not has_pending_tick and (
        effect.turn.character_id in turn_start.started_turn_ids or turn_start.is_turn_skipped(effect.turn)
    )
