"""Changes a past hit: replays it with what followed, and writes the corrected characters into the game."""

from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from bot.campaign.actions import fights
from bot.campaign.actions.hit_application import apply_target_hit
from bot.campaign.actions.replay.scope import ReplayScope, build_scope, require_no_barrier
from bot.campaign.actions.replay.timeline_replay import DiceByAction, GroupState, TimelineReplay, collect_added_dice
from bot.campaign.history.past_states import InexactReplayError
from bot.campaign.history.timeline import StoredHit, Timeline
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.operations import MISS, HitAdjustment, TargetHit
from bot.rules.core.character import Character
from bot.rules.core.events import Event
from bot.rules.dice.recording import DieResult
from bot.rules.mechanics import hit_saves
from bot.rules.mechanics.private_rolls import is_injury_roll_purpose

__all__ = ["InexactReplayError", "ReplayResult", "replay_hit"]


class ReplayResult(NamedTuple):
    """The corrected hit on its target, at the time of the original action."""

    before: Character
    after: Character
    events: tuple[Event, ...]
    has_view_button: bool
    later_events: tuple[Event, ...]  # the death saves that have become due in the rounds since
    drop_changes: dict[int, int]  # by character ID, the change to the number of drops
    hp_after_hit: int  # differs from `after.hp` if the action also ended a turn with a tick


def replay_hit(
    context: CommandContext,
    timeline: Timeline,
    stored_hit: StoredHit,
    new_hit: TargetHit,
    *,
    move_to: Character | None = None,
) -> ReplayResult:
    """Replace `stored_hit` by `new_hit`. With `move_to`, its target is missed and `move_to` takes `new_hit` now.

    Raise `InexactReplayError` if the result could differ from a game in which the hit was entered that way.
    """
    game, key = context.viewer.game, (stored_hit.action_id, stored_hit.character_id)
    require_no_barrier(game, timeline, stored_hit)
    scope = build_scope(game, timeline, stored_hit)
    target_hits = {
        (action.adjustment.hit_action_id, action.adjustment.character_ids[0]): action.adjustment.target_hit
        for action in timeline.actions
        if action.adjustment
    }
    target_hits[key] = MISS if move_to else new_hit
    added_dice = collect_added_dice(timeline)
    replay = TimelineReplay(context, timeline, scope, target_hits, added_dice)
    state = replay.run_actions()
    if moved_dice := _match_moved_rolls(replay):
        replay = TimelineReplay(context, timeline, scope, target_hits, _concatenate_dice(added_dice, moved_dice))
        state = replay.run_actions()
    _write_state(context, scope, replay, state)
    dice_by_action_id: dict[int, dict[int, list[DieResult]]] = defaultdict(dict)
    for (action_id, character_id), dice in _concatenate_dice(moved_dice, replay.new_dice).items():
        if dice:
            dice_by_action_id[action_id][character_id] = dice
    drop_changes = {character_id: change for character_id, change in replay.drop_changes.items() if change}
    context.unit_of_work.record_operation(
        HitAdjustment(
            (stored_hit.character_id,),
            stored_hit.action_id,
            target_hits[key],
            by_player=not context.viewer.is_gm,
            added_dice=dict(dice_by_action_id),
            save_scales=replay.save_scales,
            drop_changes=drop_changes,
        )
    )
    if move_to:
        _hit_new_target(context, move_to, new_hit)
    before, update = replay.hit_results[key]
    later_events = tuple(replay.new_save_events[stored_hit.character_id])
    return ReplayResult(
        before,
        update.character,
        tuple(update.events),
        update.has_view_button,
        later_events,
        drop_changes,
        replay.hp_after_hits[stored_hit.action_id][stored_hit.character_id],
    )


def _concatenate_dice(first: DiceByAction, second: DiceByAction) -> DiceByAction:
    return {key: [*first.get(key, ()), *second.get(key, ())] for key in first | second}


def _match_moved_rolls(replay: TimelineReplay) -> DiceByAction:
    """Return the dice of each injury roll that `replay` no longer made, for the action that now makes that roll.

    Otherwise, moving a drop from one hit to the next would roll its injury again.
    """
    spare_rolls: dict[tuple[int, str], list[list[DieResult]]] = defaultdict(list)
    for (_, character_id), dice in replay.unused_dice.items():
        for purpose in {die.purpose for die in dice if is_injury_roll_purpose(die.purpose)}:
            spare_rolls[character_id, purpose].append([die for die in dice if die.purpose == purpose])
    moved_dice: DiceByAction = {}
    for key, dice in replay.new_dice.items():
        for purpose in dict.fromkeys(die.purpose for die in dice):
            if rolls := spare_rolls.get((key[1], purpose)):
                moved_dice.setdefault(key, []).extend(rolls.pop(0))
    return moved_dice


def _write_state(context: CommandContext, scope: ReplayScope, replay: TimelineReplay, state: GroupState) -> None:
    unit_of_work = context.unit_of_work
    for character_id, character in state.characters.items():
        current_character = context.viewer.game.characters[character_id]
        if character != current_character:
            unit_of_work.get_character_update(current_character).character = character
    if fight := context.viewer.fight:
        fight = state.marks.apply_to_fight(fight, scope.character_ids)
        if replay.turns:
            turns = [
                corrected_turn
                if (corrected_turn := replay.turns.get(turn.character_id))
                and (turn.moved_before or corrected_turn.moved_before)
                else turn
                for turn in fight.order
            ]
            fight = replace(fight, order=tuple(sorted(turns, key=lambda turn: turn.sort_key)))
        unit_of_work.set_fight(fight)


def _hit_new_target(context: CommandContext, character: Character, target_hit: TargetHit) -> None:
    """Apply `target_hit` to `character`, who makes the hit's saving throw, if any, with their own bonus."""
    fights.ensure_fight_open(context, [character])
    update = context.unit_of_work.get_character_update(character, always_report=True)
    if target_hit.save and target_hit.halved_effects:
        raise InexactReplayError("A hit with both a save and lasting damage cannot be moved. Make it a miss, and /hit.")
    if target_hit.save and target_hit.damage:
        scale = hit_saves.resolve_hit_save(
            update, target_hit.save, target_hit.damage.tags, has_succeeded=False, by_gm=context.viewer.is_gm
        )
        target_hit = replace(target_hit, damage=target_hit.damage._replace(save_scale=scale))
    apply_target_hit(context, update, target_hit)
