"""Reads a character's record: the journal entries about them that a member may see, and a summary of those."""

from typing import NamedTuple

from msgspec.structs import replace

from bot.campaign.history.tallies import decode_tallies
from bot.campaign.model.tally import Tally
from bot.campaign.model.viewer import Viewer
from bot.campaign.queries import history, sheets
from bot.campaign.queries.history import HistoryEntry
from bot.campaign.queries.sheets import SheetLine
from bot.campaign.runtime import workers
from bot.campaign.runtime.campaign import Campaign
from bot.rules.core.character import Character
from bot.storage.database import Database, Rows

_BATCH_ROW_COUNT = 50


class RecordSummary(NamedTuple):
    hit_count: int
    drop_count: int
    injuries: list[SheetLine]
    scars: list[SheetLine]


class RecordPage(NamedTuple):
    """Entries, newest first, whose reports have only one character's sections."""

    entries: list[HistoryEntry]
    next_cursor: int | None


async def fetch_record_summary(
    database: Database, campaign: Campaign, viewer: Viewer, character: Character
) -> RecordSummary:
    implied_hit_count, tally_rows = await database.fetch_character_tallies(
        campaign.id, character.id, include_private=viewer.is_gm
    )
    total = await workers.run_in_thread(campaign, lambda: _sum_tallies(tally_rows, character.id))
    hit_count = implied_hit_count + (total.hit_count if viewer.is_gm else total.public_hit_count)
    drop_count = total.drop_count if viewer.is_gm else total.public_drop_count
    visible_character = viewer.get_visible_state(character)
    injuries = [
        SheetLine(viewer.rules.injuries.format_title(injury), not injury.revealed)
        for injury in visible_character.injuries
    ]
    # A player's total is negative if an NPC's drop while hidden was adjusted away after its reveal.
    return RecordSummary(hit_count, max(0, drop_count), injuries, sheets.build_scar_lines(visible_character))


def _sum_tallies(tally_rows: Rows, character_id: int) -> Tally:
    total = Tally()
    for tally_json, row_count in tally_rows:
        total = total.add_counts(decode_tallies(tally_json)[character_id], factor=row_count)
    return total


async def fetch_record_page(
    database: Database, campaign: Campaign, viewer: Viewer, character_id: int, cursor: int, page_size: int
) -> RecordPage:
    """Return up to `page_size` entries about `character_id` before the action ID `cursor`, or the newest for 0."""
    entries: list[HistoryEntry] = []
    while len(entries) <= page_size:
        batch = await history.fetch_history_page(
            database, campaign, viewer, cursor, _BATCH_ROW_COUNT, character_id=character_id
        )
        entries += select_character_entries(batch.rows, character_id)
        if batch.next_cursor is None:
            break
        cursor = batch.next_cursor
    return RecordPage(entries[:page_size], entries[page_size - 1].report.id if len(entries) > page_size else None)


def select_character_entries(rows: Rows, character_id: int) -> list[HistoryEntry]:
    """Decode `rows` with only the sections of `character_id`, omitting those that only announce their turn.

    Notes are kept only if the report has no other character, because they may describe any of them.
    """
    entries = []
    for entry in history.decode_history_entries(rows):
        report = entry.report
        sections = tuple(
            section for section in report.sections if section.summary.id == character_id and not section.is_turn
        )
        if sections:
            notes = report.notes if len(sections) == len(report.sections) else ()
            entries.append(entry._replace(report=replace(report, sections=sections, notes=notes)))
    return entries
