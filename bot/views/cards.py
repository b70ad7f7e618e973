"""Rendering of an action's report as a public card, a GM card or a sealed notice for the GM screen."""

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from bot.campaign.model.game import ThreadSupport
from bot.campaign.model.report_options import UndoDirection
from bot.campaign.model.reports import Report, ReportSection
from bot.campaign.model.viewer import Viewer
from bot.campaign.reporting.report_builder import build_save_due_event
from bot.campaign.reporting.routing import MAX_SEALED_NAMES
from bot.rules.core.events import Event, EventKind
from bot.views import buttons, card_rows, character_summary, pagination, routes
from bot.views.deduplication import remove_duplicate_facts
from bot.views.markdown import Markdown, render_markdown
from bot.views.npc_groups import merge_identical_sections
from bot.views.pagination import Block, ComponentRow, Document, Page

_MAX_DETAILED_SECTIONS = 4  # a report with more sections has no HP bars
_CLOSED_ROLL_NOTICE = Markdown("*This roll is settled, or was replaced. /pending shows what is open.*")
_GM_ONLY_FOOTER = "For GMs only"
_TITLE_PREFIXES = frozendict({UndoDirection.NONE: "", UndoDirection.UNDO: "Undone: ", UndoDirection.REDO: "Redone: "})


def format_title(report: Report) -> str:
    suffix = " (adjusted)" if any(section.adjustment for section in report.sections) else ""
    return _TITLE_PREFIXES[report.undo_direction] + report.title + suffix


def get_member_name(viewer: Viewer, member_id: int | None) -> str:
    member_record = viewer.members.get(member_id or 0)
    return member_record.nickname if member_record else "a former member"


def format_note_lines(viewer: Viewer, report: Report) -> list[Markdown]:
    notes = list(report.notes)
    if report.member_role:
        notes.insert(0, f"{report.member_role}: {get_member_name(viewer, report.member_id)}")
    return [render_markdown(t"{note}") for note in notes]


def build_public_card(viewer: Viewer, report: Report, thread_id: int = 0) -> Document:
    """Return the public card of `report`; `viewer` must be the public viewer.

    If `thread_id` is set, the card links to that fight thread, and a round is only summarized.
    """
    viewer = viewer.get_scene_viewer(report.scene_id)
    summaries = [section.summary for section in report.sections]
    blocks = _build_public_blocks(
        viewer, report, brief=report.is_brief and _has_separate_tick_messages(viewer, thread_id)
    )
    link = f"Round by round: <#{thread_id}>" if thread_id else ""
    return Document(
        format_title(report),
        blocks,
        routes.ShowCard(report.id),
        character_summary.get_status_color(summaries),
        button_rows=card_rows.build_public_rows(viewer, report),
        message_content=link,
    )


def _build_public_blocks(viewer: Viewer, report: Report, *, brief: bool) -> Iterator[Block]:
    adjusted_id = report.adjustment.character_id if report.adjustment and report.member_role else 0
    # An adjustment names its member on the target's line instead.
    note_lines = format_note_lines(viewer, replace(report, member_role="") if adjusted_id else report)
    yield Block(note_lines)
    sections = report.sections if adjusted_id else merge_identical_sections(report.sections)
    for section in sections:
        if section.summary.id == adjusted_id and not section.is_turn:  # the hit's edited card has the events
            summary_line = character_summary.format_summary_line(section.summary)
            line = render_markdown(t"{summary_line} · by {get_member_name(viewer, report.member_id)}")
            yield Block([line], spaced=section is not report.sections[0])
        else:
            yield _build_section_block(sections, section, brief=brief)


def _has_separate_tick_messages(viewer: Viewer, thread_id: int) -> bool:
    """Return whether ticks are posted separately: in the fight's thread, or after the card in a channel without
    threads.
    """
    fight = viewer.announced_fight
    return bool(
        thread_id or (fight and viewer.game.get_channel_or_first(fight.channel_id).thread_support is ThreadSupport.NONE)
    )


def format_appended_lines(viewer: Viewer, report: Report) -> list[Markdown]:
    """Return the lines to append to the clicked card, instead of posting a card that only announces a turn."""
    sections = merge_identical_sections(report.sections)
    turn_lines = [line for section in sections for line in _build_section_block(sections, section, brief=False).lines]
    return [*format_note_lines(viewer, report), *turn_lines]


def format_save_reminder(viewer: Viewer) -> str:
    return f"Your {viewer.rules.dying.save_name.lower()} is due."


def format_ping_reason(viewer: Viewer, report: Report, pinged_user_ids: tuple[int, ...]) -> str:
    turn_section = next((section for section in report.sections if section.is_turn), None)
    character = viewer.game.characters.get(turn_section.summary.id) if turn_section else None
    if turn_section is None or character is None or character.owner_id not in pinged_user_ids:
        return format_save_reminder(viewer)
    if len(pinged_user_ids) > 1:
        return f"Your turn has come, or your {viewer.rules.dying.save_name.lower()} is due."
    return (
        f"Your turn. {format_save_reminder(viewer)}"
        if build_save_due_event(viewer) in turn_section.events
        else "Your turn."
    )


def build_gm_card(viewer: Viewer, report: Report, route: routes.PagedRoute, *, is_standalone: bool) -> Document:
    """Return the GM's card of `report`.

    If `is_standalone`, it replaces the public card and has its turn and undo buttons.
    """
    rows = card_rows.build_gm_rows(viewer, report, is_standalone=is_standalone)
    blocks = chain([Block(format_note_lines(viewer, report))], _build_gm_blocks(viewer, report))
    footer = _GM_ONLY_FOOTER if is_standalone else ""
    return Document(format_title(report), blocks, route, pagination.SECRET_COLOR, footer=footer, button_rows=rows)


def build_sealed_notice(report: Report) -> Page:
    """Return a notice with only the characters' names and a View button, because admins can read the private thread."""
    names = list(dict.fromkeys(section.summary.name for section in report.sections if not section.summary.hidden))
    suffix = " and others" if len(names) > MAX_SEALED_NAMES else ""
    name_list = ", ".join(names[:MAX_SEALED_NAMES]) + suffix
    return pagination.build_notice(
        f"{character_summary.LOCK_ICON} For the GM",
        name_list,
        color=pagination.SECRET_COLOR,
        buttons=[buttons.build_view_button(report)],
    )


def _build_gm_blocks(viewer: Viewer, report: Report) -> Iterator[Block]:
    show_name = sum(len(section.roll_ids) for section in report.sections) > 1
    roll_numbers = _assign_roll_numbers(report)
    sections = merge_identical_sections(report.sections)
    for section in sections:
        block = _build_section_block(sections, section, brief=False)
        character = viewer.game.characters.get(section.summary.id)
        if character and section.summary.secret_effects and not section.is_turn:
            block = block._replace(
                rows=buttons.split_into_rows(buttons.build_reveal_effect_buttons(character, report.id))[:1]
            )
        if section.roll_ids:
            numbers_by_roll_id = roll_numbers.get(section.summary.id, {})
            rows: list[ComponentRow] = []
            if character:
                rows = [
                    buttons.build_roll_buttons(
                        viewer, character, roll, show_name=show_name, roll_number=numbers_by_roll_id.get(roll.id, 0)
                    )
                    for roll in character.rolls
                    if roll.id in section.roll_ids
                ]
            heading, *body_lines = block.lines
            if numbers_by_roll_id:
                roll_labels = ", ".join(f"roll {numbers_by_roll_id[roll_id]}" for roll_id in section.roll_ids)
                heading = render_markdown(t"{heading} · {roll_labels}")
            closed_notice = [] if rows else [_CLOSED_ROLL_NOTICE]
            block = block._replace(lines=[heading, *body_lines, *closed_notice], rows=rows)
        yield block


def _assign_roll_numbers(report: Report) -> dict[int, dict[int, int]]:
    """Return 1-based roll numbers by character ID and roll ID, for characters with several rolls in `report`."""
    roll_numbers: dict[int, dict[int, int]] = {}
    for section in report.sections:
        for roll_id in section.roll_ids:
            numbers_by_roll_id = roll_numbers.setdefault(section.summary.id, {})
            numbers_by_roll_id[roll_id] = len(numbers_by_roll_id) + 1
    return {
        character_id: numbers_by_roll_id
        for character_id, numbers_by_roll_id in roll_numbers.items()
        if len(numbers_by_roll_id) > 1
    }


def _build_section_block(sections: Sequence[ReportSection], section: ReportSection, *, brief: bool) -> Block:
    """Return the lines of `section`, which is one of the card's `sections`."""
    events: Sequence[Event] = section.events
    if section.adjustment:
        events = (Event(f"Adjusted: {section.adjustment}"), *events)
    if section.is_turn:
        is_first_turn = section is next(candidate for candidate in sections if candidate.is_turn)
        is_already_shown = any(not other.is_turn and other.summary == section.summary for other in sections)
        summary_line = (
            render_markdown(t"**{section.summary.name}**")
            if is_already_shown
            else character_summary.format_summary_line(section.summary)
        )
        line = render_markdown(t"▶️ {'Turn:' if is_first_turn else 'and'} {summary_line}")
        return Block([line, *character_summary.format_events(events)])
    if brief:
        events = [event for event in events if event.is_status_change or event.kind is EventKind.EFFECT_END]
    summary, events = remove_duplicate_facts(section.summary, events)
    if brief or len(sections) > _MAX_DETAILED_SECTIONS:
        return Block([character_summary.format_summary_line(summary), *character_summary.format_events(events)])
    lines = [*character_summary.format_full_summary(summary), *character_summary.format_events(events, multiline=True)]
    return Block(lines, spaced=len(lines) > 1 and section is not sections[0])
