"""Decides whether a hit can be replayed, and which characters and actions its replay must cover."""

from typing import NamedTuple

from bot.campaign.history.past_states import InexactReplayError, PastStates
from bot.campaign.history.timeline import StoredHit, Timeline
from bot.campaign.model.game import Game
from bot.campaign.model.operations import Barrier, BarrierCause, EffectAddition, StepEnd, TimeSkip

_BARRIER_TEXTS = frozendict(
    {
        BarrierCause.DEATH_SAVE: "made a death save",
        BarrierCause.FAILED_CONCENTRATION: "failed a concentration save",
        BarrierCause.FIRST_AID: "had first aid",
        BarrierCause.HP_EDIT: "had their HP edited",
        BarrierCause.KILL: "been killed by command",
        BarrierCause.REVIVAL: "been revived",
    }
)


class ReplayScope(NamedTuple):
    states: PastStates
    character_ids: frozenset[int]  # the target, and every character linked to it by concentration


def require_no_barrier(game: Game, timeline: Timeline, stored_hit: StoredHit) -> None:
    character = game.characters.get(stored_hit.character_id)
    if character is None or character.retired:
        raise InexactReplayError(f"{character.name if character else 'Its target'} has since been removed.")
    if character.scene_id != timeline.scene_id:
        raise InexactReplayError(f"{character.name} has since moved to {game.get_scene_name(character.scene_id)}.")
    for action in timeline.actions[timeline.index_by_action_id[stored_hit.action_id] :]:
        if action.id == stored_hit.action_id and StepEnd() not in action.operations:
            continue  # only a hit that ended a turn has later operations in its own action
        if TimeSkip() in action.operations:
            raise InexactReplayError("Game time has passed since that hit.")
        for operation in action.iterate_character_operations(character.id):
            if isinstance(operation, Barrier):
                raise InexactReplayError(f"{character.name} has since {_BARRIER_TEXTS[operation.cause]}.")


def build_scope(game: Game, timeline: Timeline, stored_hit: StoredHit) -> ReplayScope:
    """Return the smallest scope that also contains the hit of each adjustment within it."""
    first_index = timeline.index_by_action_id[stored_hit.action_id]
    while True:
        states = PastStates(game, timeline, first_index)
        character_ids = _find_linked_ids(game, timeline, states, stored_hit.character_id)
        adjusted_indexes = [
            timeline.index_by_action_id.get(action.adjustment.hit_action_id, -1)
            for action in timeline.actions[first_index:]
            if action.adjustment and not character_ids.isdisjoint(action.adjustment.character_ids)
        ]
        earliest_index = min(adjusted_indexes, default=first_index)
        if earliest_index < 0:
            raise InexactReplayError("That hit depends on the adjustment of one that is now too old.")
        if earliest_index >= first_index:
            break
        first_index = earliest_index
    indexes = range(first_index, len(timeline.actions))
    target_states = states.get_distinct_states(stored_hit.character_id)
    if any(state.scene_id != timeline.scene_id or state.retired for state in target_states):
        raise InexactReplayError(f"{target_states[0].name} has since been retired or in another scene.")
    if any(TimeSkip() in timeline.actions[index].operations for index in indexes):
        raise InexactReplayError("Game time has passed since a hit that this one depends on.")
    return ReplayScope(states, character_ids)


def _find_linked_ids(game: Game, timeline: Timeline, states: PastStates, target_id: int) -> frozenset[int]:
    """Return `target_id` and all casters and bearers that concentration has linked to it, directly or not."""
    links = {
        (effect.source_id, bearer.id)
        for bearer in game.characters.values()
        for effect in bearer.effects
        if effect.concentration
    }
    for action in timeline.actions[states.first_index :]:
        for operation in action.operations:
            if isinstance(operation, EffectAddition) and (
                operation.effect.concentration or '"concentration":' in action.patch  # it may have replaced one
            ):
                links |= {(operation.effect.source_id or bearer_id, bearer_id) for bearer_id in operation.character_ids}
        links |= action.find_ended_concentration_links()
    linked_ids = {target_id}
    while new_ids := {member for link in links if not linked_ids.isdisjoint(link) for member in link} - linked_ids:
        linked_ids |= new_ids
    return frozenset(linked_ids)
