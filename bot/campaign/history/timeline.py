"""A scene's recent actions that have not been undone, and the hits among them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec

from bot.campaign.history.journal import UNDO_DEPTH, decode_record
from bot.campaign.history.undo_stacks import EMPTY_STACKS, StackHeads
from bot.campaign.model.operations import (
    ActionRecord,
    CharacterOperation,
    Hit,
    HitAdjustment,
    Operation,
    Ruling,
    TargetHit,
    TurnEndOperation,
    TurnStartOperation,
)
from bot.rules.core.value_types import DamageScale
from bot.rules.dice.recording import DieResult
from bot.storage.database import AnyRow, Database

ADJUSTMENT_DEPTH = 100  # in actions of one scene
_LINK_FIELD_PATTERN = re.compile(rb'"source":')  # a prefilter, which avoids decoding most deltas
_decode_raw_deltas = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_dice = msgspec.json.Decoder(list[DieResult]).decode


class PastAction:
    def __init__(self, row: AnyRow) -> None:
        self._record = decode_record(row.record) if row.record else ActionRecord()
        self.id: int = self._record.action_id or row.interaction_id
        self.actor_id: int = self._record.actor_id or row.actor_id
        self.operations = self._record.operations
        self.patch: str = row.patch

    @cached_property
    def raw_deltas(self) -> dict[str, msgspec.Raw]:
        """The undo patch, with each entity's delta still encoded."""
        return _decode_raw_deltas(self.patch)

    @cached_property
    def adjustment(self) -> HitAdjustment | None:
        return next((operation for operation in self.operations if isinstance(operation, HitAdjustment)), None)

    def find_ended_concentration_links(self) -> set[tuple[int, int]]:
        """Return the caster ID and bearer ID of each concentration effect that this action may have ended."""
        if not _LINK_FIELD_PATTERN.search(self.patch.encode()):
            return set()
        return {
            (source_id, int(key.removeprefix("characters:")))
            for key, raw_delta in self.raw_deltas.items()
            if key.startswith("characters:") and _LINK_FIELD_PATTERN.search(raw_delta)
            for source_id in _iterate_caster_ids(msgspec.json.decode(raw_delta))
        }

    def get_dice(self, character_id: int) -> list[DieResult]:
        raw_dice = self._record.dice.get(character_id)
        return _decode_dice(raw_dice) if raw_dice else []

    def iterate_character_operations(self, character_id: int) -> Iterator[Operation]:
        for operation in self.operations:
            if isinstance(operation, CharacterOperation) and character_id in operation.character_ids:
                yield operation


def _iterate_caster_ids(delta: object) -> Iterator[int]:
    if isinstance(delta, dict):
        source = delta.get("source")
        if isinstance(source, list):  # the delta of a replaced effect, which omits `concentration` if that is equal
            yield from source
        elif source and delta.get("concentration"):
            yield source
        delta = list(delta.values())
    if isinstance(delta, list):
        for item in delta:
            yield from _iterate_caster_ids(item)


class StoredHit(NamedTuple):
    """One target's part of a past hit."""

    action_id: int
    actor_id: int  # the member who entered the hit
    character_id: int
    hit: TargetHit  # after all adjustments
    original_hit: TargetHit
    is_player_adjusted: bool
    has_later_action: bool  # a later action has changed or targeted the character
    has_gm_ruling: bool  # a GM has acted on a private roll that the character has had since


class Timeline:
    """`actions` is oldest first. Before the last `ADJUSTMENT_DEPTH`, it reaches back to each hit that they adjust."""

    def __init__(self, scene_id: int, actions: Sequence[PastAction], *, has_other_stacks: bool) -> None:
        self.has_other_stacks = has_other_stacks  # if so, an entity may have changed between two of `actions`
        self.scene_id = scene_id
        self.actions = actions
        self.index_by_action_id = {action.id: index for index, action in enumerate(actions)}
        self._first_adjustable_index = max(0, len(actions) - ADJUSTMENT_DEPTH)

    def find_hits(self, action_id: int) -> list[StoredHit]:
        """Return one hit for each target of the action `action_id`, or [] if it is not an adjustable hit."""
        index = self.index_by_action_id.get(action_id, -1)
        if index < self._first_adjustable_index:
            return []
        return [
            self._build_stored_hit(index, character_id, operation.target_hit)
            for operation in self.actions[index].operations
            if isinstance(operation, Hit)
            for character_id in operation.character_ids
        ]

    def find_latest_hit(self, character_id: int) -> StoredHit | None:
        for index in reversed(range(self._first_adjustable_index, len(self.actions))):
            for operation in self.actions[index].iterate_character_operations(character_id):
                if isinstance(operation, Hit):
                    return self._build_stored_hit(index, character_id, operation.target_hit)
        return None

    @cached_property
    def _operations_by_character_id(self) -> dict[int, list[tuple[int, Operation]]]:
        """Each character's operations with the indexes of their actions, excluding the starts and ends of turns."""
        operations: dict[int, list[tuple[int, Operation]]] = {}
        for index, action in enumerate(self.actions):
            for operation in action.operations:
                if isinstance(operation, CharacterOperation) and not isinstance(
                    operation, TurnStartOperation | TurnEndOperation
                ):
                    for character_id in operation.character_ids:
                        operations.setdefault(character_id, []).append((index, operation))
        return operations

    def _find_replayed_save_scale(self, hit_index: int, character_id: int) -> DamageScale | None:
        """Return the result of the hit's save in the latest adjustment that replayed it, if any."""
        action_id = self.actions[hit_index].id
        for action in reversed(self.actions[hit_index + 1 :]):
            if action.adjustment and (scale := action.adjustment.save_scales.get(action_id, {}).get(character_id)):
                return scale
        return None

    def _build_stored_hit(self, hit_index: int, character_id: int, original_hit: TargetHit) -> StoredHit:
        action = self.actions[hit_index]
        later_operations = [
            operation for index, operation in self._operations_by_character_id[character_id] if index > hit_index
        ]
        adjustments = [
            operation
            for operation in later_operations
            if isinstance(operation, HitAdjustment) and operation.hit_action_id == action.id
        ]
        hit = adjustments[-1].target_hit if adjustments else original_hit
        if original_hit.save and (scale := self._find_replayed_save_scale(hit_index, character_id)):
            hit, original_hit = hit.replace_save_scale(scale), original_hit.replace_save_scale(scale)
        entity_key = f"characters:{character_id}"
        return StoredHit(
            action.id,
            action.actor_id,
            character_id,
            hit=hit,
            original_hit=original_hit,
            is_player_adjusted=any(adjustment.by_player for adjustment in adjustments),
            has_later_action=bool(later_operations)
            or any(entity_key in later_action.raw_deltas for later_action in self.actions[hit_index + 1 :]),
            has_gm_ruling=any(
                isinstance(operation, Ruling) and (operation.roll_id is None or operation.roll_id >= action.id)
                for operation in later_operations
            ),
        )


async def fetch_timeline(
    database: Database, campaign_id: int, undo_stacks: Mapping[int, StackHeads], scene_id: int
) -> Timeline:
    """Return the timeline of the scene `scene_id`, by following its undo stack."""
    actions: list[PastAction] = []  # newest first
    version = undo_stacks.get(scene_id, EMPTY_STACKS).undo_version
    while version and len(actions) < UNDO_DEPTH:
        rows = await database.fetch_stack_entries(campaign_id, version, ADJUSTMENT_DEPTH)
        actions += map(PastAction, rows)
        adjusted_ids = {action.adjustment.hit_action_id for action in actions if action.adjustment}
        if len(rows) < ADJUSTMENT_DEPTH or adjusted_ids <= {action.id for action in actions}:
            break
        version = rows[-1].next_stack_version
    return Timeline(scene_id, actions[::-1], has_other_stacks=len(undo_stacks) > 1)
