"""Resolves a later hit's saving throw again, because an adjustment can change the target's conditions and penalties."""

from bot.campaign.history.past_states import InexactReplayError
from bot.campaign.history.timeline import PastAction
from bot.campaign.model.operations import TargetHit
from bot.campaign.model.unit_of_work import UnitOfWork
from bot.rules.core.value_types import DamageScale
from bot.rules.mechanics import hit_saves


def replay_hit_save(
    unit_of_work: UnitOfWork, action: PastAction, character_id: int, recorded_hit: TargetHit, hit: TargetHit
) -> DamageScale | None:
    """Return the result of the save against `hit` for the corrected character, or None if there is no save.

    `hit` is `recorded_hit` after its adjustments. A recorded d20 is used again.
    """
    character = unit_of_work.get_current_character(character_id)
    if not (hit.save and hit.damage and recorded_hit.damage and character):
        return None
    update = unit_of_work.get_character_update(character)
    recorded_scale = recorded_hit.damage.save_scale
    was_rolled = any(die.purpose == update.dice.purpose for die in action.get_dice(character_id))
    # A save with no die either failed automatically, for full damage, or succeeded with the target's own dice.
    has_succeeded = not was_rolled and recorded_scale is not DamageScale.FULL
    scale = hit_saves.resolve_hit_save(
        update, hit.save, recorded_hit.damage.tags, has_succeeded=has_succeeded, by_gm=True
    )
    if scale is not recorded_scale and hit.halved_effects:
        raise InexactReplayError(f"{character.name}’s later save against lasting damage would have another result.")
    if hit is not recorded_hit:  # the report of an adjustment does not repeat the save
        update.events.clear()
    return scale
