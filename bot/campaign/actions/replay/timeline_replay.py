"""Replays a timeline for the characters of a `ReplayScope`.

Each action runs twice: from the states that it really began with, and from the corrected states. Whatever the first
run does not reproduce was changed by something other than an operation, and is merged into the second run's result.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from bot.campaign.actions.replay.merging import merge_character
from bot.campaign.actions.replay.operation_handlers import replay_operation
from bot.campaign.actions.replay.saves import replay_hit_save
from bot.campaign.actions.replay.scope import ReplayScope
from bot.campaign.finalization import fight_membership, finalizer
from bot.campaign.history.timeline import PastAction, Timeline
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.game import Fight, Game, Turn
from bot.campaign.model.operations import (
    Barrier,
    BarrierCause,
    CharacterOperation,
    EffectAddition,
    Hit,
    HitAdjustment,
    Operation,
    StepEnd,
    TargetHit,
    TurnEndOperation,
    TurnStartOperation,
)
from bot.campaign.model.unit_of_work import UnitOfWork
from bot.campaign.model.viewer import build_viewer
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.events import Event, EventKind
from bot.rules.core.value_types import DamageScale
from bot.rules.dice.recording import CharacterDice, DieResult

ActionAndCharacterId = tuple[int, int]
DiceByAction = dict[ActionAndCharacterId, list[DieResult]]


class FightMarks(NamedTuple):
    """The replayed characters that each of the fight's ID lists contains."""

    pending_save_ids: frozenset[int] = frozenset()
    saved_character_ids: frozenset[int] = frozenset()
    damaged_character_ids: frozenset[int] = frozenset()

    def apply_to_fight(self, fight: Fight, character_ids: frozenset[int]) -> Fight:
        """Return `fight` with its lists changed to match these marks for `character_ids`."""
        changes = {}
        for name, marked_ids in self._asdict().items():
            listed_ids = getattr(fight, name)
            if character_ids.intersection(listed_ids) != marked_ids:
                kept_ids = [key for key in listed_ids if key in marked_ids or key not in character_ids]
                changes[name] = (*kept_ids, *sorted(marked_ids.difference(listed_ids)))
        return replace(fight, **changes)


class GroupState(NamedTuple):
    characters: dict[int, Character]  # omits those that do not exist at that time
    marks: FightMarks


class TimelineReplay:
    """One pass over the timeline, in which `target_hits` replace the recorded hits and `added_dice` are available."""

    def __init__(
        self,
        context: CommandContext,
        timeline: Timeline,
        scope: ReplayScope,
        target_hits: Mapping[ActionAndCharacterId, TargetHit],
        added_dice: DiceByAction,
    ) -> None:
        self._context = context
        self._timeline = timeline
        self._states, self._character_ids = scope
        self._target_hits = target_hits
        self._adjusted_action_ids = {action_id for action_id, _ in target_hits}
        self._added_dice = added_dice
        self.new_dice: DiceByAction = {}
        self.unused_dice: DiceByAction = {}
        self.save_scales: dict[int, dict[int, DamageScale]] = {}  # by action ID and character ID
        # For each of `target_hits`, the target before the hit and its update.
        self.hit_results: dict[ActionAndCharacterId, tuple[Character, CharacterUpdate]] = {}
        # By action ID and character ID, the HP before any end of the turn in the same action.
        self.hp_after_hits: dict[int, dict[int, int]] = {}
        # By character ID, the death saves that were not due before the adjustment.
        self.new_save_events: dict[int, list[Event]] = defaultdict(list)
        # For each character whose position in the order a drop may have changed, its corrected turn.
        self.turns: dict[int, Turn] = {}
        # By character ID, the number of corrected drops minus the number that the journal has counted.
        self.drop_changes: Counter[int] = Counter()

    def run_actions(self) -> GroupState:
        """Return the corrected current state."""
        recorded_before = state = self._get_recorded_state(self._states.first_index)
        for index in range(self._states.first_index, len(self._timeline.actions)):
            recorded_after = self._get_recorded_state(index + 1)
            state = self._replay_action(index, state, recorded_before, recorded_after)
            recorded_before = recorded_after
        return state

    def _get_fight(self, game: Game) -> Fight | None:
        return game.scenes.get(self._timeline.scene_id, game).fight

    def _get_marks(self, fight: Fight | None) -> FightMarks:
        if fight is None:
            return FightMarks()
        return FightMarks(*(self._character_ids.intersection(getattr(fight, name)) for name in FightMarks._fields))

    def _get_characters(self, character_ids: Iterable[int], index: int) -> dict[int, Character]:
        states = (self._states.get_character(character_id, index) for character_id in sorted(character_ids))
        return {character.id: character for character in states if character}

    def _get_recorded_state(self, index: int) -> GroupState:
        fight = self._get_fight(self._states.get_game(index))
        return GroupState(self._get_characters(self._character_ids, index), self._get_marks(fight))

    def _replay_action(self, index: int, state: GroupState, before: GroupState, after: GroupState) -> GroupState:
        """Return `state` after the action `index`, which really changed `before` into `after`."""
        action = self._timeline.actions[index]
        operations = [operation for operation in action.operations if self._is_relevant(operation, state, before)]
        # The outcome of an earlier adjustment is already part of `state`. Only the hit that it moved is new.
        if action.adjustment and self._is_scope_adjustment(action):
            self._remember_turns(index, action.adjustment.character_ids)
            for character_id in self._character_ids:
                self.drop_changes[character_id] -= action.adjustment.drop_changes.get(character_id, 0)
            return self._run_operations(index, operations, state, is_corrected=True)
        if state == before and action.id not in self._adjusted_action_ids:
            self._restore_save_scales(action.id, operations)
            return after
        if self._get_fight(self._states.get_game(index + 1)) is None:
            self.turns.clear()
        base = self._run_operations(index, operations, before, is_corrected=False) if operations else before
        replayed = self._run_operations(index, operations, state, is_corrected=True) if operations else state
        characters = {
            character_id: merge_character(base.characters[character_id], recorded, replayed.characters[character_id])
            if character_id in base.characters
            else recorded
            for character_id, recorded in after.characters.items()
        }
        pending_ids, saved_ids, damaged_ids = (
            (replayed_ids | (recorded_ids - base_ids)) - (base_ids - recorded_ids)
            for base_ids, recorded_ids, replayed_ids in zip(base.marks, after.marks, replayed.marks, strict=True)
        )
        return GroupState(characters, FightMarks(_select_dying_ids(pending_ids, characters), saved_ids, damaged_ids))

    def _is_scope_adjustment(self, action: PastAction) -> bool:
        return action.adjustment is not None and not self._character_ids.isdisjoint(action.adjustment.character_ids)

    def _restore_save_scales(self, action_id: int, operations: list[Operation]) -> None:
        """Record the original result of each save in `operations`, which an earlier adjustment may have changed."""
        for operation in operations:
            if isinstance(operation, Hit) and operation.target_hit.save and (damage := operation.target_hit.damage):
                for character_id in self._character_ids.intersection(operation.character_ids):
                    self.save_scales.setdefault(action_id, {})[character_id] = damage.save_scale

    def _is_relevant(self, operation: Operation, state: GroupState, before: GroupState) -> bool:
        if isinstance(operation, HitAdjustment):
            return False
        if not isinstance(operation, CharacterOperation) or not self._character_ids.isdisjoint(operation.character_ids):
            return True
        characters = (*state.characters.values(), *before.characters.values())
        return isinstance(operation, TurnStartOperation | TurnEndOperation) and any(
            effect.turn for character in characters for effect in character.effects
        )

    def _run_operations(
        self, index: int, operations: list[Operation], state: GroupState, *, is_corrected: bool
    ) -> GroupState:
        action = self._timeline.actions[index]
        context = self._create_context(index, operations, state)
        unit_of_work = context.unit_of_work
        for character_id in state.characters:
            dice = action.get_dice(character_id)
            if is_corrected:
                dice += self._added_dice.get((action.id, character_id), ())
            unit_of_work.character_dice[character_id] = CharacterDice(unit_of_work.dice, dice)
        step_operations = self._correct_hits(unit_of_work, action, operations) if is_corrected else operations
        damaged_player_ids: set[int] = set()
        for step_index, step in enumerate(_split_steps(step_operations)):
            if step_index:
                finalizer.end_step(unit_of_work)
            for operation in step:
                replay_operation(context, operation, self._character_ids)
            finalizer.resolve_linked_effects(unit_of_work)
            unit_of_work.flush_updates()
            self._track_turns(index, unit_of_work, step, is_corrected=is_corrected)
            damaged_player_ids.update(fight_membership.get_damaged_player_ids(unit_of_work))
            if is_corrected and not step_index:
                self.hp_after_hits[action.id] = {
                    key: context.viewer.game.characters[key].hp for key in state.characters
                }
        characters = {character_id: context.viewer.game.characters[character_id] for character_id in state.characters}
        if not self._is_scope_adjustment(action):  # such an action has only a corrected run
            for character_id in self._character_ids.intersection(unit_of_work.updates):
                drop_count = unit_of_work.updates[character_id].drop_count
                self.drop_changes[character_id] += drop_count if is_corrected else -drop_count
        if is_corrected:
            for character_id, character in state.characters.items():
                key, character_dice = (action.id, character_id), unit_of_work.character_dice[character_id]
                self.new_dice[key], self.unused_dice[key] = character_dice.new_dice, character_dice.get_unused_dice()
                if any(not die.purpose for die in character_dice.new_dice) and _has_death_save(
                    unit_of_work, character_id
                ):
                    events = unit_of_work.updates[character_id].events
                    self.new_save_events[character_id] += [event for event in events if event.kind is EventKind.ROLL]
                if key in self._target_hits:
                    self.hit_results[key] = character, unit_of_work.get_character_update(character)
        pending_ids, saved_ids, damaged_ids = self._get_marks(context.viewer.fight)
        if context.viewer.fight:
            damaged_ids |= self._character_ids.intersection(damaged_player_ids)
        return GroupState(characters, FightMarks(_select_dying_ids(pending_ids, characters), saved_ids, damaged_ids))

    def _correct_hits(
        self, unit_of_work: UnitOfWork, action: PastAction, operations: list[Operation]
    ) -> list[Operation]:
        corrected_operations: list[Operation] = []
        for operation in operations:
            if isinstance(operation, Hit):
                corrected_operations += [
                    Hit((character_id,), self._correct_hit(unit_of_work, action, character_id, operation.target_hit))
                    for character_id in operation.character_ids
                    if character_id in self._character_ids
                ]
            else:
                corrected_operations.append(operation)
        return corrected_operations

    def _correct_hit(
        self, unit_of_work: UnitOfWork, action: PastAction, character_id: int, recorded_hit: TargetHit
    ) -> TargetHit:
        """Return `recorded_hit` after its adjustments, with its save resolved for the corrected character."""
        hit = self._target_hits.get((action.id, character_id), recorded_hit)
        scale = replay_hit_save(unit_of_work, action, character_id, recorded_hit, hit)
        if scale is None:
            return hit
        self.save_scales.setdefault(action.id, {})[character_id] = scale
        return hit.replace_save_scale(scale)

    def _create_context(self, index: int, operations: list[Operation], state: GroupState) -> CommandContext:
        """Return a context for the action `index`, whose game has only the characters that `operations` read."""
        action, scene_id = self._timeline.actions[index], self._timeline.scene_id
        observed_ids = _find_observed_ids(operations, state) - self._character_ids
        characters = dict(sorted((self._get_characters(observed_ids, index) | state.characters).items()))
        game = replace(self._states.get_game(index), characters=characters)
        viewer = build_viewer(game, {}, action.actor_id, scene_id=scene_id, action_id=action.id)
        unit_of_work = UnitOfWork(viewer, self._context.unit_of_work.dice)
        if viewer.fight and self._get_marks(viewer.fight) != state.marks:
            unit_of_work.set_fight(state.marks.apply_to_fight(viewer.fight, self._character_ids))
        return CommandContext(self._context.caller._replace(id=action.id), unit_of_work)

    def _remember_turns(self, index: int, character_ids: Iterable[int]) -> None:
        fight = self._get_fight(self._states.get_game(index))
        for character_id in character_ids:
            if fight and (turn := fight.get_turn(character_id)):
                self.turns.setdefault(character_id, turn)

    def _track_turns(
        self, index: int, unit_of_work: UnitOfWork, operations: list[Operation], *, is_corrected: bool
    ) -> None:
        """Update `turns`. Once a character has begun a turn, its position in the order stands."""
        moved_ids = [key for key, update in unit_of_work.updates.items() if update.moves_before_current_turn]
        self._remember_turns(index, self._character_ids.intersection(moved_ids))
        if not is_corrected:
            return
        if moved_ids and (fight := unit_of_work.viewer.fight):
            moved_fight = fight_membership.apply_turn_moves(unit_of_work, fight)
            for character_id in self.turns.keys() & moved_ids:
                self.turns[character_id] = moved_fight.get_turn(character_id) or self.turns[character_id]
        for operation in operations:
            if isinstance(operation, TurnStartOperation):
                for character_id in self.turns.keys() & operation.character_ids:
                    del self.turns[character_id]


def _split_steps(operations: list[Operation]) -> list[list[Operation]]:
    """Split `operations` at each `StepEnd`."""
    steps: list[list[Operation]] = [[]]
    for operation in operations:
        if isinstance(operation, StepEnd):
            steps.append([])
        else:
            steps[-1].append(operation)
    return steps


def _has_death_save(unit_of_work: UnitOfWork, character_id: int) -> bool:
    return Barrier((character_id,), BarrierCause.DEATH_SAVE) in unit_of_work.operations


def _select_dying_ids(character_ids: frozenset[int], characters: Mapping[int, Character]) -> frozenset[int]:
    return frozenset(key for key in character_ids if key in characters and characters[key].is_publicly_dying)


def _find_observed_ids(operations: list[Operation], state: GroupState) -> set[int]:
    """Return the IDs of the characters that `operations` read for `state`: effects' sources, and whose turn it is."""
    observed_ids = set()
    for operation in operations:
        if isinstance(operation, EffectAddition):
            observed_ids.add(operation.effect.source_id)
        elif isinstance(operation, TurnStartOperation | TurnEndOperation):
            effects = (effect for character in state.characters.values() for effect in character.effects)
            if turn_owner_ids := {effect.turn.character_id for effect in effects if effect.turn}:
                observed_ids |= {*turn_owner_ids, operation.character_ids[0]}
    return observed_ids


def collect_added_dice(timeline: Timeline) -> DiceByAction:
    """Return the dice that the timeline's adjustments have added to its actions."""
    added_dice: DiceByAction = defaultdict(list)
    for action in timeline.actions:
        if action.adjustment:
            for action_id, dice_by_character_id in action.adjustment.added_dice.items():
                for character_id, dice in dice_by_character_id.items():
                    added_dice[action_id, character_id] += dice
    return added_dice
