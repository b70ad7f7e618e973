"""Finds a hit's posted card. /hit does not store its message ID, which would cost a second commit for each hit."""

from contextlib import suppress

import discord

from bot.campaign.model.game import MAIN_TABLE
from bot.campaign.reporting.outbox_messages import OutboxMessage
from bot.campaign.runtime.campaign import Campaign
from bot.views import routes

_MAX_SEARCHED_MESSAGES = 100  # one request


async def find_hit_card(
    client: discord.Client, campaign: Campaign, outbox_message: OutboxMessage
) -> tuple[int, int] | None:
    """Return the channel and message IDs of the card of `outbox_message.report`, or None if it is not found."""
    assert outbox_message.report
    action_id = outbox_message.report.id
    custom_id = routes.OpenAdjustment(action_id).custom_id
    for channel_id in _list_candidate_channel_ids(campaign, outbox_message):
        channel = client.get_partial_messageable(channel_id)
        with suppress(discord.Forbidden, discord.NotFound):
            async for message in channel.history(limit=_MAX_SEARCHED_MESSAGES, after=discord.Object(action_id - 1)):
                if message.author == client.user and not message.flags.ephemeral and _has_button(message, custom_id):
                    return channel_id, message.id
    return None


def _list_candidate_channel_ids(campaign: Campaign, outbox_message: OutboxMessage) -> list[int]:
    """Return the channel of `outbox_message`, then the other channels of its scene and the fight's thread."""
    channel_ids = [outbox_message.channel_id]
    if outbox_message.scene_id == MAIN_TABLE:
        channel_ids += [channel.id for channel in campaign.game.main_channels]
    else:
        channel_ids.append(outbox_message.scene_id)
    fight = campaign.get_viewer(None, outbox_message.scene_id).announced_fight
    if fight and (thread_id := campaign.discord_state.fight_thread_ids.get(fight.id)):
        channel_ids.append(thread_id)
    return list(dict.fromkeys(channel_ids))


def _has_button(message: discord.Message, custom_id: str) -> bool:
    rows = (component for component in message.components if isinstance(component, discord.ActionRow))
    return any(child.custom_id == custom_id for row in rows for child in row.children)
