"""Updates to a campaign's outbox and Discord state. Storage errors are ignored, so that delivery continues."""

from contextlib import suppress

from bot.campaign.history.patches import encode_json
from bot.campaign.model.game import MAIN_TABLE, Game
from bot.campaign.model.reports import Report
from bot.campaign.reporting.outbox_messages import Destination, OutboxMessage
from bot.campaign.runtime.campaign import Campaign
from bot.campaign.runtime.commits import build_outbox_change
from bot.rules.mechanics.private_rolls import can_reroll
from bot.storage import writes
from bot.storage.database import Database
from bot.storage.engine import StorageError
from bot.storage.writes import DatabaseWrite

_MAX_CORRECTABLE_REPORTS = 100
_FALLBACK_SEQUENCE_NUMBER = -1  # sorts before the action's own messages


async def _try_commit(database: Database, *changes: DatabaseWrite) -> None:
    with suppress(StorageError):
        await database.commit(list(changes))


async def enqueue_public_report(
    database: Database, campaign: Campaign, channel_id: int, report: Report, mention_ids: tuple[int, ...] = ()
) -> None:
    """Enqueue the public `report` of an action whose response was not delivered publicly."""
    message = OutboxMessage(
        Destination.TABLE, report.id, _FALLBACK_SEQUENCE_NUMBER, channel_id, report.scene_id, report, mention_ids
    )
    await _try_commit(
        database,
        build_outbox_change(campaign, campaign.version, message),
        writes.ClearResponseToken(report.id),
    )
    if message not in campaign.outbox_messages:
        campaign.outbox_messages.append(message)


async def remove_message(database: Database, campaign: Campaign, message: OutboxMessage) -> None:
    await _try_commit(
        database,
        writes.DeleteOutboxMessage(campaign.id, message.action_id, message.sequence_number),
    )
    with suppress(ValueError):  # the campaign was reloaded meanwhile
        campaign.outbox_messages.remove(message)
    unsent_action_ids = {unsent_message.action_id for unsent_message in campaign.outbox_messages}
    campaign.game_snapshots = {
        action_id: game for action_id, game in campaign.game_snapshots.items() if action_id in unsent_action_ids
    }


async def save_discord_state(database: Database, campaign: Campaign) -> None:
    await _try_commit(
        database,
        writes.SetDiscordState(campaign.id, encode_json(campaign.discord_state)),
    )


async def add_gm_warning(database: Database, campaign: Campaign, warning: str) -> None:
    """Store `warning`, unless it is already stored, to be sent to a GM."""
    if warning not in campaign.discord_state.gm_warnings:
        campaign.discord_state.gm_warnings = [*campaign.discord_state.gm_warnings, warning]
        await save_discord_state(database, campaign)


def is_correctable(game: Game, report: Report) -> bool:
    """Return whether `report` includes a character with a private roll that can still be rerolled."""
    for section in report.sections:
        character = game.characters.get(section.summary.id)
        if character and any(map(can_reroll, character.rolls)):
            return True
    return False


async def record_report_message(
    database: Database, campaign: Campaign, report: Report, channel_id: int, message_id: int
) -> None:
    """Store the `channel_id` and `message_id` of a posted `report`, so that a reroll can edit it."""
    if message_id and is_correctable(campaign.game, report):
        recent_entries = list(campaign.discord_state.report_messages.items())[-_MAX_CORRECTABLE_REPORTS:]
        campaign.discord_state.report_messages = dict([*recent_entries, (report.id, (channel_id, message_id))])
        await save_discord_state(database, campaign)


async def record_fight_card(
    database: Database, campaign: Campaign, scene_id: int, fight_id: int, channel_id: int, message_id: int
) -> None:
    """Store the `channel_id` and `message_id` of the card of `fight_id`, and discard those of ended scenes."""
    if message_id:
        state, scene_ids = campaign.discord_state, {MAIN_TABLE, *campaign.game.scenes}
        state.fight_cards = {key: card for key, card in state.fight_cards.items() if key in scene_ids}
        state.fight_cards[scene_id] = (fight_id, channel_id, message_id)
        await save_discord_state(database, campaign)


async def record_round_messages(
    database: Database, campaign: Campaign, tick_report: Report, channel_id: int, message_ids: list[int]
) -> None:
    """Store the `channel_id` and `message_ids` of a posted `tick_report`, so that a reroll can edit it."""
    state = campaign.discord_state
    if (
        tick_report.is_round_report
        and all(message_ids)
        and (tick_report.id in state.round_messages or is_correctable(campaign.game, tick_report))
    ):
        recent_entries = list(state.round_messages.items())[-_MAX_CORRECTABLE_REPORTS:]
        state.round_messages = dict([*recent_entries, (tick_report.id, (channel_id, tuple(message_ids)))])
        await save_discord_state(database, campaign)
