"""Rendering of campaign history as a page or as a Markdown attachment."""

from collections.abc import Iterable, Iterator

from discord.utils import format_dt, snowflake_time

from bot.campaign.model.game import MAIN_TABLE
from bot.campaign.model.viewer import Viewer
from bot.campaign.queries import history
from bot.campaign.queries.history import HistoryEntry, JournalPage
from bot.rules.core.durations import DAY, HOUR, MINUTE
from bot.views import cards, character_summary, pagination, routes
from bot.views.deduplication import remove_duplicate_facts
from bot.views.markdown import Markdown, escape_text, get_utf16_length, join_markdown, render_markdown, truncate_text
from bot.views.npc_groups import merge_identical_sections
from bot.views.pagination import Attachment, Button, ComponentRow, Page, SelectMenu

ENTRIES_PER_PAGE = 8
ENTRIES_PER_FILE = 2_000
_MAX_ENTRY_LENGTH = pagination.MAX_PAGE_LENGTH // ENTRIES_PER_PAGE


def build_history_page(viewer: Viewer, history_page: JournalPage) -> Page:
    older_route = routes.ShowHistory(history_page.next_cursor) if history_page.next_cursor else None
    entries = history.decode_history_entries(history_page.rows)
    return build_entry_page(viewer, "History, newest first", entries, older_route, routes.DownloadHistory(0))


def build_entry_page(
    viewer: Viewer,
    page_title: str,
    entries: Iterable[HistoryEntry],
    older_route: routes.Route | None,
    download_route: routes.Route,
    *,
    show_game_dates: bool = False,
) -> Page:
    entry_texts = []
    truncated_titles = {}
    for entry in entries:
        timestamp = Markdown(format_dt(snowflake_time(abs(entry.report.id)), "R"))
        if show_game_dates and entry.game_time is not None:
            timestamp = Markdown(_format_game_date(entry.game_time))
        title = Markdown(truncate_text(escape_text(cards.format_title(entry.report)), 150))
        heading = render_markdown(t"**{title}** · {cards.get_member_name(viewer, entry.actor_id)} · {timestamp}")
        if entry.report.scene_id != MAIN_TABLE:
            heading = render_markdown(t"{heading} · <#{entry.report.scene_id}>")
        lines = [heading]
        remaining_length = _MAX_ENTRY_LENGTH - get_utf16_length(heading) - 40
        for line in _iterate_entry_lines(viewer, entry):
            remaining_length -= get_utf16_length(line) + 1
            if remaining_length < 0:
                lines.append(Markdown("*…the rest is in the menu below*"))
                truncated_titles[str(entry.report.id)] = cards.format_title(entry.report)
                break
            lines.append(line)
        entry_texts.append(join_markdown("\n", lines))
    controls = []
    if older_route:
        controls.append(Button("Older", older_route))
    if viewer.is_gm:
        controls.append(Button("Download", download_route))
    rows: list[ComponentRow] = []
    if truncated_titles:
        rows.append(SelectMenu("Read one in full", routes.OpenHistoryEntry(), truncated_titles))
    if controls:
        rows.append(controls)
    color = pagination.SECRET_COLOR if viewer.is_gm else pagination.NEUTRAL_COLOR
    return Page(escape_text(page_title), "\n\n".join(entry_texts) or "Nothing to show here.", color, rows)


def build_download_page(viewer: Viewer, history_page: JournalPage) -> Page:
    older_route = routes.DownloadHistory(history_page.next_cursor) if history_page.next_cursor else None
    header = render_markdown(t"# {viewer.game.config.name}")
    return build_entry_file(viewer, header, history.decode_history_entries(history_page.rows), older_route)


def build_entry_file(
    viewer: Viewer, header: Markdown, entries: Iterable[HistoryEntry], older_route: routes.Route | None
) -> Page:
    entry_texts = []
    for entry in entries:
        timestamp = f"{snowflake_time(abs(entry.report.id)):%Y-%m-%d %H:%M} UTC"
        if entry.game_time is not None:
            timestamp += f" · {_format_game_date(entry.game_time)}"
        lines = [
            render_markdown(t"## {cards.format_title(entry.report)}"),
            "",
            render_markdown(t"{cards.get_member_name(viewer, entry.actor_id)}, {timestamp}"),
            "",
            *(render_markdown(t"- {line}") for line in _iterate_entry_lines(viewer, entry)),
        ]
        entry_texts.append(join_markdown("\n", lines).rstrip().encode())
    content = b"\n\n".join([header.encode(), *reversed(entry_texts)]) + b"\n"
    older_buttons = [Button("Download older", older_route)] if older_route else []
    note = f"Entries: {len(entry_texts):,}, oldest first. The file holds the GM’s secrets."
    return pagination.build_notice("History", note, color=pagination.SECRET_COLOR, buttons=older_buttons)._replace(
        file=Attachment("history.md", content)
    )


def _format_game_date(game_time: int) -> str:
    """Format `game_time`, in seconds since the campaign began, such as `Day 3, 14:05`."""
    day_index, seconds = divmod(game_time, DAY)
    return f"Day {day_index + 1:,}, {seconds // HOUR:02}:{seconds % HOUR // MINUTE:02}"


def _iterate_entry_lines(viewer: Viewer, entry: HistoryEntry) -> Iterator[Markdown]:
    yield from cards.format_note_lines(viewer, entry.report)
    for section in merge_identical_sections(entry.report.sections):
        summary, events = remove_duplicate_facts(section.summary, section.events)
        line = character_summary.format_summary_line(summary)
        yield render_markdown(t"Turn: {line}") if section.is_turn else line
        yield from character_summary.format_events(events)
