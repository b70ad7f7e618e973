"""Deletes expired data: pending operations, and the campaigns of servers that removed the bot."""

from collections.abc import Callable

from bot.campaign.runtime.service import CampaignService
from bot.rules.core.durations import DAY
from bot.storage import deletion, writes
from bot.storage.writes import DatabaseWrite

RETENTION_DAYS = 30


async def record_guild_removal(campaign_service: CampaignService, guild_id: int, removed_at: int | None) -> None:
    await campaign_service.database.commit([writes.SetRemovedAt(guild_id, removed_at)])


async def delete_expired_data(
    campaign_service: CampaignService, now: int, is_bot_in_guild: Callable[[int], bool | None], oldest_operation_id: int
) -> None:
    """Update each guild's `removed_at`, and delete expired campaigns and pending operations.

    `is_bot_in_guild` returns None for a guild that another process serves.
    """
    changes: list[DatabaseWrite] = [writes.DeleteExpiredPendingOperations(oldest_operation_id)]
    removal_cutoff = now - RETENTION_DAYS * DAY
    for campaign_id, guild_id, removed_at in await campaign_service.database.fetch_campaign_guilds():
        is_present = is_bot_in_guild(guild_id)
        if is_present and removed_at is not None:
            changes.append(writes.SetRemovedAt(guild_id, None))
        elif is_present is False and removed_at is None:
            changes.append(writes.SetRemovedAt(guild_id, now))
        elif (
            is_present is False
            and removed_at <= removal_cutoff
            and (campaign := await campaign_service.cache.fetch_campaign(campaign_id))
        ):
            await campaign_service.delete_campaign(campaign)
    await campaign_service.database.commit(changes)
    await deletion.resume_deletions(campaign_service.database)
