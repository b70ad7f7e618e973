"""Recovery after a restart: sends unsent outbox messages, and public reports whose response was lost."""

from collections.abc import Callable
from datetime import timedelta

import discord

from bot.campaign.history.journal import decode_report
from bot.campaign.history.response_tokens import decode_response_token
from bot.campaign.runtime import outbox
from bot.campaign.runtime.service import CampaignService
from bot.delivery import discord_errors, private_api
from bot.delivery.outbox_sender import OutboxSender

_TOKEN_LIFETIME = timedelta(minutes=14)
# An action's response is sent, or its report is enqueued, well within this time of a later action's arrival.
_MAX_RESPONSE_DELAY = timedelta(seconds=15)
_MAX_ENTRY_COUNT = 1_000


async def resume_outboxes(
    campaign_service: CampaignService, sender: OutboxSender, is_guild_served: Callable[[int], bool]
) -> None:
    for campaign_id, guild_id in await campaign_service.database.fetch_campaigns_with_unsent_messages():
        if is_guild_served(guild_id) and (campaign := await campaign_service.cache.fetch_campaign(campaign_id)):
            sender.start_delivery(campaign)


async def enqueue_undelivered_reports(
    client: discord.Client,
    campaign_service: CampaignService,
    sender: OutboxSender,
    is_guild_served: Callable[[int], bool],
    is_in_flight: Callable[[int], bool],
) -> None:
    """Enqueue the public report of each recent action that has no public response.

    `is_in_flight` returns whether this process received an interaction ID, and so responds to it itself.
    """
    database = campaign_service.database
    oldest_valid_id = discord.utils.time_snowflake(discord.utils.utcnow() - _TOKEN_LIFETIME)
    for campaign_id, guild_id in await database.fetch_campaigns_active_since(oldest_valid_id):
        if not is_guild_served(guild_id):
            continue
        rows = [
            row
            for row in await database.fetch_recent_receipts(campaign_id, _MAX_ENTRY_COUNT)
            if not is_in_flight(row.interaction_id)
        ]
        if (
            not rows
            or (campaign := await campaign_service.cache.fetch_campaign(campaign_id)) is None
            or campaign.is_corrupt
        ):
            continue
        newest_created_at = discord.utils.snowflake_time(max(row.interaction_id for row in rows))
        first_unconfirmed_id = max(
            oldest_valid_id, discord.utils.time_snowflake(newest_created_at - _MAX_RESPONSE_DELAY)
        )
        for row in rows:
            channel_id, token = decode_response_token(row.interaction_id, row.response_token)
            if row.interaction_id < first_unconfirmed_id or await _was_delivered(client, token):
                continue
            async with campaign.lock:
                entry = await database.fetch_entry_by_interaction(campaign_id, row.interaction_id)
                if entry and entry.response_token and not (campaign.is_deleted or is_in_flight(row.interaction_id)):
                    await outbox.enqueue_public_report(database, campaign, channel_id, decode_report(entry.public))
        sender.start_delivery(campaign)  # its boards may also be outdated


async def _was_delivered(client: discord.Client, token: str) -> bool:
    """Return whether the response for `token` is public.

    If the request fails for another reason than a missing response, return True, because /history has the report either
    way.
    """
    try:
        return await private_api.is_response_public(client, token)
    except discord_errors.REQUEST_ERRORS as error:
        return discord_errors.get_error_code(error) != discord_errors.UNKNOWN_WEBHOOK
