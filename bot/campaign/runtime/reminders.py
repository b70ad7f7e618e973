"""Turn reminders. Each is a row that is committed with the action that starts the turn, and enqueued when due."""

import time
from collections.abc import Iterable

from bot.campaign.history.patches import EntityDifference, encode_json
from bot.campaign.model import turn_reminder
from bot.campaign.model.command_outcome import CommandOutcome
from bot.campaign.model.game import MAIN_TABLE, TURN_REMINDER, Scene
from bot.campaign.model.turn_reminder import AwaitedTurn, get_awaited_turn
from bot.campaign.reporting.outbox_messages import Destination, OutboxMessage
from bot.campaign.runtime.campaign import Campaign
from bot.rules.core.character import Character
from bot.storage import writes
from bot.storage.database import Database
from bot.storage.engine import WriteConflictError
from bot.storage.writes import DatabaseWrite

_REMINDER_SEQUENCE_NUMBER = -2  # distinct from those of the action's own messages and its fallback report


def build_reminder_changes(
    campaign_id: int, outcome: CommandOutcome, entity_differences: Iterable[EntityDifference]
) -> list[DatabaseWrite]:
    if not turn_reminder.is_reminder_enabled(outcome.viewer.game):
        return (
            [writes.DeleteAllReminders(campaign_id)] if turn_reminder.is_reminder_enabled(outcome.original_game) else []
        )
    reminder_changes: list[DatabaseWrite] = []
    for scene_id in _get_affected_scene_ids(entity_differences):
        before, after = (
            get_awaited_turn(outcome.original_game, scene_id),
            get_awaited_turn(outcome.viewer.game, scene_id),
        )
        if before == after:
            continue
        if after and _is_new_turn(before, after):
            due_at = int(time.time()) + turn_reminder.parse_delay_seconds(
                TURN_REMINDER.get_value(outcome.viewer.game.config.settings)
            )
            reminder_changes.append(writes.UpsertReminder(campaign_id, scene_id, outcome.caller.id, due_at))
        else:
            reminder_changes.append(writes.DeleteSceneReminder(campaign_id, scene_id))
    return reminder_changes


def _is_new_turn(before: AwaitedTurn | None, after: AwaitedTurn) -> bool:
    """Return whether `after` is a different turn from `before`, ignoring a change of the character's owner."""
    return before is None or before._replace(player_id=after.player_id) != after


def _get_affected_scene_ids(entity_differences: Iterable[EntityDifference]) -> set[int]:
    scene_ids = {MAIN_TABLE}
    for _, old, new in entity_differences:
        for entity in (old, new):
            if isinstance(entity, Character):
                scene_ids.add(entity.scene_id)
            elif isinstance(entity, Scene):
                scene_ids.add(entity.channel_id)
    return scene_ids


async def enqueue_reminder(database: Database, campaign: Campaign, scene_id: int, action_id: int) -> None:
    """Move the reminder of `action_id` to the outbox, or delete it if no player's turn is awaited.

    The caller must hold `campaign.lock`. If several processes try, only one commit succeeds.
    """
    turn, public_viewer = get_awaited_turn(campaign.game, scene_id), campaign.get_viewer(None, scene_id)
    if turn is None or public_viewer.fight is None:
        await database.commit([writes.DeleteActionReminder(campaign.id, scene_id, action_id)])
        return
    channel_id = (
        public_viewer.scene.channel_id
        if public_viewer.scene
        else campaign.game.get_channel_or_first(public_viewer.fight.channel_id).id
    )
    message = OutboxMessage(
        Destination.REMINDER,
        action_id,
        _REMINDER_SEQUENCE_NUMBER,
        channel_id,
        scene_id,
        mention_ids=(turn.player_id,),
        fight_id=turn.fight_id,
    )
    try:
        await database.commit(
            [
                writes.EnqueueReminder(
                    campaign.id, scene_id, action_id, message.sequence_number, campaign.version, encode_json(message)
                ),
                writes.DeleteActionReminder(campaign.id, scene_id, action_id),
            ]
        )
    except WriteConflictError:  # already enqueued, or its turn has ended
        return
    campaign.outbox_messages.append(message)
