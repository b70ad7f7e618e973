"""Effects that end because a private roll incapacitates a caster. A reroll with another result restores them."""

from msgspec.structs import replace

from bot.campaign.model.unit_of_work import UnitOfWork
from bot.rules.core.character import Character, EndedEffect, PrivateRoll
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import NAMED
from bot.rules.core.events import EventKind


def record_ended_effects(unit_of_work: UnitOfWork, inherited_effects: tuple[EndedEffect, ...] = ()) -> None:
    """Store `inherited_effects` and the effects that each new roll ended on that roll.

    Call this after `resolve_concentration`.
    """
    for update in unit_of_work.updates.values():
        if update.character.rolls and (roll := _find_incapacitating_roll(unit_of_work, update)):
            ended_effects = (*inherited_effects, *_find_ended_effects(unit_of_work, update.character))
            if ended_effects and not roll.ended_effects:
                rolls = (
                    replace(stored_roll, ended_effects=ended_effects) if stored_roll is roll else stored_roll
                    for stored_roll in update.character.rolls
                )
                update.character = replace(update.character, rolls=tuple(rolls))


def restore_effects(unit_of_work: UnitOfWork, ended_effects: tuple[EndedEffect, ...]) -> None:
    """Restore `ended_effects`, except where the bearer is dead, is removed or has a newer effect of that name."""
    for ended_effect in ended_effects:
        bearer, effect = unit_of_work.get_current_character(ended_effect.bearer_id), ended_effect.effect
        if bearer is None or bearer.is_dead:
            continue
        if all(
            (active_effect.key, active_effect.secret) != (effect.key, effect.secret) for active_effect in bearer.effects
        ):
            update = unit_of_work.get_character_update(bearer)
            update.update_fields(effects=(*bearer.effects, effect))
            if ended_effect.lost_hp and bearer.hp > 0:
                update.update_fields(hp=bearer.hp + ended_effect.lost_hp)
            update.rules.health.update_status(update)


def _find_incapacitating_roll(unit_of_work: UnitOfWork, update: CharacterUpdate) -> PrivateRoll | None:
    """Return the rerollable roll of the command that left the character of `update` unable to concentrate, or None."""
    if update.keeps_concentration:
        return None
    new_rolls = (roll for roll in update.character.rolls if roll.id >= unit_of_work.action_id)
    return next((roll for roll in new_rolls if roll.rollback_snapshot and roll.rollback_snapshot.can_concentrate), None)


def _find_ended_effects(unit_of_work: UnitOfWork, caster: Character) -> list[EndedEffect]:
    ended_effects = []
    for character_id, update in unit_of_work.updates.items():
        before, after = unit_of_work.original_game.characters.get(character_id), update.character
        if before is None or (after.is_dead and character_id != caster.id):
            continue
        for effect in before.effects:
            depends_on_caster = effect.source_id == caster.id if effect.concentration else character_id == caster.id
            has_expired = effect.ends_at is not None and effect.ends_at <= update.now and not effect.turn
            ending_events = (
                event
                for event in update.events
                if event.kind is EventKind.EFFECT_END and event.text.startswith(effect.name)
            )
            is_removed = effect.kind == NAMED and not update.find_effect(effect.id)
            if depends_on_caster and is_removed and not has_expired and (event := next(ending_events, None)):
                lost_hp = 0 if character_id == caster.id else max(0, min(effect.max_hp, before.hp - after.hp))
                ended_effects.append(EndedEffect(character_id, effect, event, lost_hp))
    return ended_effects
