"""Computes the phase in which a new effect starts and the turn at which it expires."""

from msgspec.structs import asdict, replace

from bot.campaign.model.viewer import Viewer
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import ROUND
from bot.rules.core.effect import Effect, EffectPhase, ExpiryCondition, TurnReference
from bot.rules.mechanics import effect_turns, effects
from bot.rules.mechanics.effect_durations import EffectDuration


def attach_effect(
    viewer: Viewer, update: CharacterUpdate, effect: Effect, replaced: list[Effect], duration: EffectDuration
) -> None:
    """Add `effect`, already normalized by the ruleset, at the current turn, in place of the effects in `replaced`."""
    components = viewer.rules.components
    stronger_effects = [
        existing
        for existing in replaced
        if any(component.should_keep_existing_effect(update, existing, effect) for component in components)
    ]
    if any(existing.secret == effect.secret for existing in stronger_effects):
        update.add_event("", f"Keeps the stronger {effect.name} that they had", secret=effect.secret)
        return
    # a stronger secret effect coexists with the public one
    replaced = [existing for existing in replaced if existing not in stronger_effects]
    effect = _schedule_effect(viewer, update.character, effect, duration)
    if effects.is_cumulative(effect):  # a public total must exclude secret reductions, so they are not replaced
        replaced = [
            existing for existing in replaced if existing.secret == effect.secret or not effects.is_cumulative(existing)
        ]
        effect = effects.accumulate_reductions(effect, replaced)
    effects.check_effect_limit(update.character, effect, replaced)
    effects.add_effect_event(update, effect)
    effects.add_effect(update, effect, replaced)


def add_hit_effect(viewer: Viewer, update: CharacterUpdate, effect: Effect) -> None:
    if not update.character.is_dead:
        effect = effects.apply_ruleset_adjustments(update, effect)
        replaced = [
            existing
            for existing in effects.get_named_effects(update.character)
            if existing.key == effect.key and not existing.secret
        ]
        attach_effect(viewer, update, effect, replaced, EffectDuration(ExpiryCondition.REMOVED))


def detach_from_hidden_turn(viewer: Viewer, update: CharacterUpdate, effect: Effect) -> Effect:
    """If `effect` expires on a hidden NPC's turn, reschedule it to the round's end. Call before revealing it."""
    turn_character = viewer.game.characters.get(effect.turn.character_id) if effect.turn else None
    if turn_character is None or not turn_character.hidden or effect.until is ExpiryCondition.TIME:
        return effect
    with update.keep_rolls_open():
        return update.update_effect(effect, **asdict(_set_expiry_to_round_end(effect, viewer.now)))


def _set_expiry_to_round_end(effect: Effect, now: int) -> Effect:
    return replace(effect, until=ExpiryCondition.TIME, ends_at=now + ROUND, turn=None, starts_late=False)


def _schedule_effect(viewer: Viewer, bearer: Character, effect: Effect, duration: EffectDuration) -> Effect:
    fight = viewer.fight if viewer.fight and viewer.fight.can_admit(bearer) else None
    now = viewer.now
    effect = replace(effect, until=duration.expiry)
    if effect.interval_seconds:
        effect = replace(effect, next_tick_at=now + effect.interval_seconds)
    if fight and bearer.id in fight.started_turn_ids and effect.has_tick:
        has_pending_phase = (effect.ticks_at_turn_end or effect.fades) and bearer.id in fight.acting_character_ids
        effect = replace(
            effect,
            next_phase=EffectPhase.SAVE if has_pending_phase else EffectPhase.DONE,
            starts_late=not has_pending_phase,
        )
    if duration.expiry is ExpiryCondition.TIME:
        turn = None
        if fight:
            turn = fight.turn if bearer.hidden else fight.public_turn
        turn_mark = TurnReference(turn.character_id, turn.initiative) if turn else None
        return replace(effect, ends_at=now + duration.seconds, turn=turn_mark)
    if duration.expiry not in (ExpiryCondition.TURN_STARTS, ExpiryCondition.NEXT_TURN_ENDS):
        return effect
    is_hidden_turn = viewer.game.characters[effect.source_id or bearer.id].hidden
    source_turn = fight.get_turn(effect.source_id or bearer.id) if fight else None
    if not fight or source_turn is None or (is_hidden_turn and effect_turns.is_public(bearer, effect)):
        return _set_expiry_to_round_end(effect, now)
    is_turn_pending = fight.is_turn_upcoming(source_turn, hidden=is_hidden_turn)
    return replace(
        effect,
        ends_at=now if is_turn_pending else now + ROUND,
        turn=TurnReference(source_turn.character_id, source_turn.initiative),
    )
