"""Edits the public card of an adjusted hit, for the adjustment and for its undo and redo."""

from msgspec.structs import replace

from bot.campaign.history.journal import decode_report
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.reports import Report, ReportSection
from bot.campaign.runtime.campaign import Campaign
from bot.storage.database import Database


async def fetch_hit_card(database: Database, campaign: Campaign, action_id: int) -> Report | None:
    """Return the public report of `action_id`, or None if it has none."""
    entry = await database.fetch_entry_by_interaction(campaign.id, action_id) if action_id else None
    return decode_report(entry.public) if entry and entry.public else None


def find_target_section(card: Report | None, character_id: int) -> ReportSection | None:
    sections = card.sections if card else ()
    return next((section for section in sections if section.summary.id == character_id and not section.is_turn), None)


def replace_card_section(
    context: CommandContext, card: Report | None, new_section: ReportSection | None
) -> ReportSection | None:
    """Schedule an edit that puts `new_section` in `card`. Return the replaced section, or None if there is none."""
    old_section = find_target_section(card, new_section.summary.id) if new_section else None
    if card and new_section and old_section:
        sections = tuple(
            new_section if section is old_section else _update_turn_section(section, new_section)
            for section in card.sections
        )
        context.unit_of_work.corrected_reports.append(replace(card, sections=sections))
    return old_section


def _update_turn_section(section: ReportSection, target_section: ReportSection) -> ReportSection:
    """Return `section` with the summary of `target_section` if it announces that target's turn.

    A change of status drops its events, such as a due death save.
    """
    summary = target_section.summary
    if section.summary.id != summary.id:
        return section
    return replace(section, summary=summary, events=section.events if section.summary.status is summary.status else ())
