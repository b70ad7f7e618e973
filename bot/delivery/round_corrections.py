"""Corrects a round's ticks in the fight's thread after a reroll."""

from contextlib import suppress
from itertools import zip_longest

import discord

from bot.campaign.model.reports import Report
from bot.campaign.model.viewer import Viewer
from bot.campaign.reporting.fight_messages import build_tick_report
from bot.campaign.reporting.outbox_messages import OutboxMessage
from bot.campaign.runtime import outbox
from bot.campaign.runtime.campaign import Campaign
from bot.delivery import channels, discord_errors
from bot.rules.core.character import Status
from bot.rules.core.value_types import Feature
from bot.storage.database import Database
from bot.views import cards
from bot.views.messages import build_edit_kwargs, build_send_kwargs


async def correct_round_messages(
    client: discord.Client, database: Database, campaign: Campaign, outbox_message: OutboxMessage
) -> None:
    """Edit the posted ticks that `outbox_message.report` corrects, if any. An archived thread is archived again."""
    assert outbox_message.report
    if outbox_message.report.id not in campaign.discord_state.round_messages:
        return
    try:
        await _edit_pages(client, database, campaign, outbox_message, outbox_message.report)
    except discord.HTTPException as error:
        if error.code != discord_errors.THREAD_ARCHIVED:
            raise
        thread_id, _ = campaign.discord_state.round_messages[outbox_message.report.id]
        await channels.set_thread_archived(client, thread_id, archived=False)
        try:
            await _edit_pages(client, database, campaign, outbox_message, outbox_message.report)
        finally:
            with suppress(*discord_errors.REQUEST_ERRORS):  # Discord archives idle threads automatically
                await channels.set_thread_archived(client, thread_id, archived=True)


async def _edit_pages(
    client: discord.Client, database: Database, campaign: Campaign, outbox_message: OutboxMessage, round_report: Report
) -> None:
    """Edit the posted messages, and send or delete messages if the page count has changed."""
    channel_id, posted_ids = campaign.discord_state.round_messages[round_report.id]
    channel, viewer = client.get_partial_messageable(channel_id), campaign.get_message_viewer(outbox_message)
    tick_report = build_tick_report(viewer, round_report, _find_due_ids(viewer, round_report))
    message_ids = []
    for index, (page, message_id) in enumerate(
        zip_longest(cards.build_public_card(viewer, tick_report).build_all_pages(), posted_ids)
    ):
        if message_id is None:
            sent_message = await channel.send(
                **build_send_kwargs(page),
                nonce=f"{outbox_message.action_id:x}.{outbox_message.sequence_number}.t{index:x}",
            )
            message_ids.append(sent_message.id)
        elif page is None:
            with suppress(discord.NotFound):
                await channel.get_partial_message(message_id).delete()
        else:
            with suppress(discord.NotFound):  # a moderator has deleted it
                await channel.get_partial_message(message_id).edit(**build_edit_kwargs(page))
            message_ids.append(message_id)
    if tuple(message_ids) != posted_ids:
        await outbox.record_round_messages(database, campaign, tick_report, channel_id, message_ids)


def _find_due_ids(viewer: Viewer, round_report: Report) -> set[int]:
    """Return the IDs of the player characters dying in `round_report`, except those that save on their own turn."""
    if viewer.fight is None or not viewer.rules.has_feature(Feature.DEATH_SAVES):
        return set()
    dying_summaries = (
        section.summary
        for section in round_report.sections
        if section.summary.status is Status.DYING and not section.summary.is_npc
    )
    return {summary.id for summary in dying_summaries if not viewer.fight.has_turn(summary.id)}
