"""Decodes every stored campaign, to detect corruption that the database's own checks cannot."""

import msgspec
from sqlalchemy import URL

from bot.campaign.history.journal import decode_record, decode_report
from bot.campaign.history.patches import decode_patch
from bot.campaign.runtime.campaign import Campaign
from bot.storage.database import Database
from bot.storage.engine import StorageError, open_temporary_engine
from bot.storage.migrate import fetch_revisions
from bot.storage.schema import journal
from bot.text_formatting import quote_input

_MAX_REPORTED_CAMPAIGNS = 10


async def check_campaign_integrity(url: URL) -> None:
    """Raise `StorageError` naming any corrupt campaigns.

    An older schema is skipped, because the queries require the current columns.
    """
    async with open_temporary_engine(url, "The database cannot be read") as engine, engine.connect() as connection:
        current_revision, head_revision = await connection.run_sync(fetch_revisions)
    if current_revision != head_revision:
        return
    database = Database(url)
    try:
        corruptions = [
            corruption
            for row in await database.fetch_campaign_guilds()
            if (corruption := await _find_corruption(database, row.id))
        ]
    finally:
        await database.close()
    if corruptions:
        overflow_text = (
            f"; and {len(corruptions) - _MAX_REPORTED_CAMPAIGNS:,} more"
            if len(corruptions) > _MAX_REPORTED_CAMPAIGNS
            else ""
        )
        raise StorageError(
            f"Damaged: {'; '.join(corruptions[:_MAX_REPORTED_CAMPAIGNS])}{overflow_text}. Restore an earlier backup."
        )


async def _find_corruption(database: Database, campaign_id: int) -> str | None:
    if (stored_campaign := await database.fetch_campaign(campaign_id)) is None:
        return None
    campaign = Campaign.from_stored(campaign_id, stored_campaign)
    campaign_label = f"campaign {quote_input(campaign.game.config.name)} (ID {campaign_id}, server {campaign.guild_id})"
    if campaign.is_corrupt:
        return f"the game of {campaign_label}"
    return None if await _is_journal_valid(database, campaign_id) else f"the history of {campaign_label}"


async def _is_journal_valid(database: Database, campaign_id: int) -> bool:
    try:
        async for batch in database.iterate_key_batches(journal, campaign_id):
            for entry in await database.fetch_journal_range(campaign_id, batch[0].version, batch[-1].version):
                for text, decode in (
                    (entry.public, decode_report),
                    (entry.private, decode_report),
                    (entry.patch, decode_patch),
                    (entry.record, decode_record),
                ):
                    if text is not None:
                        decode(text)
    except msgspec.DecodeError:
        return False
    return True
