"""Reads the journal entries that a member may see."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.campaign.history.journal import decode_report
from bot.campaign.model.reports import Report
from bot.campaign.model.viewer import Viewer
from bot.campaign.reporting.secret_report import extract_secret_report
from bot.campaign.runtime.campaign import Campaign
from bot.errors import UserError
from bot.storage.database import Database, Rows

_MAX_PAGE_TEXT_LENGTH = 750_000  # abbreviated characters; an entry can cover hundreds of characters
_NOT_FOUND_MESSAGE = "That is no longer in this campaign’s history. /history shows what is."


class HistoryEntry(NamedTuple):
    actor_id: int | None
    report: Report
    game_time: int | None  # None in an entry of format 2


class JournalPage(NamedTuple):
    """Journal rows, newest first. The cursor is an action ID, because version gaps would reveal secret entries."""

    rows: Rows
    next_cursor: int | None


async def fetch_history_page(
    database: Database,
    campaign: Campaign,
    viewer: Viewer,
    cursor: int,
    page_size: int,
    *,
    character_id: int | None = None,
) -> JournalPage:
    """Return up to `page_size` entries older than the action ID `cursor`; 0 starts at the newest.

    `character_id` selects the entries that have a section for that character.
    """
    cursor_entry = await database.fetch_entry_by_interaction(campaign.id, cursor) if cursor else None
    if cursor and cursor_entry is None:
        raise UserError(_NOT_FOUND_MESSAGE)
    version = cursor_entry.version if cursor_entry else campaign.version + 1
    rows, has_more = await database.fetch_history(
        campaign.id, version, page_size, _MAX_PAGE_TEXT_LENGTH, include_private=viewer.is_gm, character_id=character_id
    )
    return JournalPage(rows, rows[-1].interaction_id if has_more else None)


def decode_history_entries(rows: Rows) -> Iterator[HistoryEntry]:
    """Decode each report as it was posted, even if an NPC in it has since been hidden."""
    return (HistoryEntry(row.actor_id, decode_report(row.report), row.game_time) for row in rows)


async def fetch_secret_report(database: Database, campaign: Campaign, action_id: int) -> Report:
    """Return the part of the GM's report of `action_id` that its public report lacks. For a GM's button only."""
    entry = await database.fetch_entry_by_interaction(campaign.id, action_id)
    if entry is None:
        raise UserError(_NOT_FOUND_MESSAGE)
    public_report = decode_report(entry.public) if entry.public else None
    return extract_secret_report(decode_report(entry.private or entry.public), public_report)


async def fetch_report(database: Database, campaign: Campaign, action_id: int, *, private: bool) -> Report:
    """Return the report of `action_id`. `private` selects the GM's report, so only a GM's button may set it."""
    entry = await database.fetch_entry_by_interaction(campaign.id, action_id)
    if entry and private:
        return decode_report(entry.private or entry.public)
    if entry and entry.public:
        return decode_report(entry.public)
    raise UserError(_NOT_FOUND_MESSAGE)
