"""Campaign deletion: one small commit marks it deleted, then its rows are removed in batches without decoding."""

from bot.storage import writes
from bot.storage.database import Database
from bot.storage.engine import StorageError
from bot.storage.schema import entities, journal, members, outbox, pending_operations
from bot.storage.writes import DatabaseWrite


async def mark_deleted(database: Database, campaign_id: int) -> None:
    """Mark the campaign deleted, so that it can no longer be loaded, and release its channels and reminders."""
    await database.commit(
        [
            writes.MarkCampaignDeleted(campaign_id),
            writes.DeleteAllChannels(campaign_id),
            writes.DeleteAllReminders(campaign_id),
        ]
    )


async def delete_campaign_rows(database: Database, campaign_id: int) -> None:
    async def commit_batch(deletions: list[DatabaseWrite]) -> None:
        if (await database.fetch_generation_and_version(campaign_id))[1] is not None:
            raise StorageError("a restore has brought the campaign back")
        await database.commit(deletions)

    async for batch in database.iterate_key_batches(outbox, campaign_id):
        await commit_batch([writes.DeleteOutboxMessage(campaign_id, row.action_id, row.number) for row in batch])
    async for batch in database.iterate_key_batches(pending_operations, campaign_id):
        await commit_batch([writes.DeletePendingOperation(row.id) for row in batch])
    async for batch in database.iterate_key_batches(members, campaign_id):
        await commit_batch([writes.DeleteMember(campaign_id, row.user_id) for row in batch])
    async for batch in database.iterate_key_batches(entities, campaign_id):
        await commit_batch([writes.DeleteEntity(campaign_id, row.key) for row in batch])
    async for batch in database.iterate_key_batches(journal, campaign_id):
        await commit_batch([writes.DeleteJournalEntries(campaign_id, last_version=batch[-1].version)])
    await commit_batch([writes.DeleteCampaign(campaign_id)])
    await database.truncate_wal()


async def resume_deletions(database: Database) -> None:
    """Complete the deletions that a crash or an error interrupted."""
    for campaign_id in await database.fetch_deleted_campaign_ids():
        await delete_campaign_rows(database, campaign_id)
    await database.truncate_wal()
