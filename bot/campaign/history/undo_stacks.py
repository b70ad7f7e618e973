"""Each scene's undo and redo stacks: two linked lists of journal entries.

The main table's heads are stored in every journal entry. A scene's heads are stored as an entity beside the game's.
"""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from bot.campaign.model.command_outcome import CommandOutcome
from bot.campaign.model.command_result import UndoMode
from bot.campaign.model.game import MAIN_TABLE, MAX_SCENES
from bot.storage import writes
from bot.storage.writes import DatabaseWrite

_KEY_PREFIX = "stacks:"
_MAX_STORED_STACKS = 2 * MAX_SCENES  # beyond this, the stacks of the oldest ended scene are discarded


class StackHeads(NamedTuple):
    """The journal versions that /undo and /redo apply next."""

    undo_version: int | None = None
    redo_version: int | None = None


EMPTY_STACKS = StackHeads()


def exclude_stack_entities(entities: Mapping[str, str]) -> dict[str, str]:
    return {key: text for key, text in entities.items() if not key.startswith(_KEY_PREFIX)}


def decode_stacks(entities: Mapping[str, str]) -> dict[int, StackHeads]:
    json_by_scene_id = {
        key.removeprefix(_KEY_PREFIX): text for key, text in entities.items() if key.startswith(_KEY_PREFIX)
    }
    return {int(scene_id): msgspec.json.decode(text, type=StackHeads) for scene_id, text in json_by_scene_id.items()}


def resolve_undo_scene_id(stacks: Mapping[int, StackHeads], channel_id: int, scene_id: int) -> int:
    """Return `channel_id` if it has stack entries, so that /undo can revert a scene's end; otherwise `scene_id`."""
    return channel_id if stacks.get(channel_id, EMPTY_STACKS) != EMPTY_STACKS else scene_id


def advance_stacks(
    stacks: Mapping[int, StackHeads], outcome: CommandOutcome, version: int
) -> tuple[dict[int, StackHeads], int | None]:
    """Return all stack heads after the command is stored as `version`, and the version below it on its stack."""
    scene_id, channel_id = outcome.viewer.scene_id, outcome.caller.channel_id
    undo_head, redo_head = stacks.get(scene_id, EMPTY_STACKS)
    match outcome.result.undo_mode:
        case UndoMode.CHANGE:
            new_heads, next_stack_version = StackHeads(version, None), undo_head
        case UndoMode.UNDO:
            new_heads, next_stack_version = StackHeads(outcome.result.next_stack_version, version), redo_head
        case UndoMode.REDO:
            new_heads, next_stack_version = StackHeads(version, outcome.result.next_stack_version), undo_head
        case UndoMode.NONE:
            return dict(stacks), None
        case UndoMode.BARRIER:
            return dict.fromkeys(stacks, EMPTY_STACKS), None
    updated_stacks = {**stacks, scene_id: new_heads}
    if channel_id in stacks and channel_id != scene_id and channel_id not in outcome.viewer.game.scenes:
        updated_stacks[channel_id] = EMPTY_STACKS  # a newer action ran in this channel after its scene ended
    if len(updated_stacks) > _MAX_STORED_STACKS:
        del updated_stacks[min(updated_stacks.keys() - outcome.viewer.game.scenes.keys() - {MAIN_TABLE, scene_id})]
    return updated_stacks, next_stack_version


def build_stack_changes(
    campaign_id: int, old_stacks: Mapping[int, StackHeads], new_stacks: Mapping[int, StackHeads]
) -> list[DatabaseWrite]:
    put_changes: list[DatabaseWrite] = [
        writes.UpsertEntity(campaign_id, f"{_KEY_PREFIX}{scene_id}", msgspec.json.encode(heads).decode())
        for scene_id, heads in new_stacks.items()
        if scene_id != MAIN_TABLE and heads != old_stacks.get(scene_id)
    ]
    return put_changes + [
        writes.DeleteEntity(campaign_id, f"{_KEY_PREFIX}{scene_id}")
        for scene_id in old_stacks.keys() - new_stacks.keys()
    ]
