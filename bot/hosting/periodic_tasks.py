"""Periodic background tasks of a running bot."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta

import discord

from bot.campaign.runtime import reminders, retention
from bot.client import Bleedout
from bot.delivery import discord_errors
from bot.hosting.config import Config
from bot.rules.core.durations import DAY, HOUR, MINUTE
from bot.storage import deletion, snapshots
from bot.storage.engine import StorageError, format_database_error, get_sqlite_path

log = logging.getLogger(__name__)

DAILY_BACKUP_LABEL = "daily"
_PENDING_OPERATION_TTL = timedelta(days=1)


def start_periodic_tasks(client: Bleedout, config: Config) -> list[asyncio.Task[None]]:
    return [
        asyncio.create_task(_run_periodically(1, 1, lambda: detect_restore(client))),
        asyncio.create_task(_run_periodically(1, 1, client.dispatcher.database.flush_deferred_work)),
        asyncio.create_task(_run_periodically(1, HOUR, lambda: deletion.resume_deletions(client.dispatcher.database))),
        asyncio.create_task(_run_periodically(MINUTE, MINUTE, lambda: evict_idle_and_retry_outboxes(client))),
        asyncio.create_task(_run_periodically(10, MINUTE, lambda: send_due_reminders(client, int(time.time())))),
        asyncio.create_task(_run_periodically(5 * MINUTE, 6 * HOUR, lambda: apply_retention(client))),
        asyncio.create_task(_run_periodically(5, HOUR, lambda: asyncio.to_thread(create_daily_backup, config))),
    ]


async def _run_periodically(
    initial_delay_seconds: float, interval_seconds: float, task: Callable[[], Awaitable[None]]
) -> None:
    await asyncio.sleep(initial_delay_seconds)
    while True:
        try:
            await task()
        except StorageError as error:
            log.debug("A periodic task failed with a storage error and will be retried: %s", error)
        except Exception as error:
            discord_errors.log_unexpected_error(error)
        await asyncio.sleep(interval_seconds)


async def detect_restore(client: Bleedout) -> None:
    """Mark cached campaigns stale after `bleedout restore`.

    The database rejects stale writes; this prevents stale reads.
    """
    generation = await client.dispatcher.database.fetch_generation()
    for campaign in client.dispatcher.campaign_service.cache.get_loaded_campaigns():
        campaign.is_stale |= campaign.generation != generation


async def evict_idle_and_retry_outboxes(client: Bleedout) -> None:
    cache = client.dispatcher.campaign_service.cache
    cache.evict_idle_campaigns()
    for campaign in cache.get_loaded_campaigns():
        if campaign.outbox_messages:
            client.dispatcher.sender.start_delivery(campaign)


async def send_due_reminders(client: Bleedout, now: int) -> None:
    """Move the reminders due at `now` to their outboxes. If none is due, this costs one index lookup."""
    campaign_service = client.dispatcher.campaign_service
    for reminder in await campaign_service.database.fetch_due_reminders(now):
        if client.dispatcher.is_closing or not client.is_ready():
            return
        if client.is_guild_served(reminder.guild_id) and (
            campaign := await campaign_service.cache.fetch_campaign(reminder.campaign_id)
        ):
            await campaign_service.sync_campaign(campaign)
            async with campaign.lock:
                await reminders.enqueue_reminder(
                    campaign_service.database, campaign, reminder.scene_id, reminder.action_id
                )
            client.dispatcher.sender.start_delivery(campaign)


async def apply_retention(client: Bleedout) -> None:
    def is_member(guild_id: int) -> bool | None:
        if not (client.is_ready() and client.is_guild_served(guild_id)):
            return None
        return client.get_guild(guild_id) is not None

    oldest_operation_id = discord.utils.time_snowflake(discord.utils.utcnow() - _PENDING_OPERATION_TTL)
    await retention.delete_expired_data(
        client.dispatcher.campaign_service, int(time.time()), is_member, oldest_operation_id
    )


def create_daily_backup(config: Config) -> None:
    database_path, backup_directory = get_sqlite_path(config.url), config.backup_directory
    if database_path is None or not config.backups_kept:
        return
    try:
        if all(
            time.time() - path.stat().st_mtime >= DAY for path in backup_directory.glob(f"{DAILY_BACKUP_LABEL}-*.db")
        ):
            snapshots.create_snapshot(
                database_path, snapshots.build_snapshot_path(backup_directory, DAILY_BACKUP_LABEL)
            )
        snapshots.prune_snapshots(backup_directory, DAILY_BACKUP_LABEL, config.backups_kept)
    except (OSError, sqlite3.Error) as error:
        log.error("The daily backup failed, and will be tried again in an hour: %s", format_database_error(error))
