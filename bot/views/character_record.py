"""Rendering of a character's record as a page or as a Markdown attachment."""

from bot.campaign.model.viewer import Viewer
from bot.campaign.queries.character_record import RecordPage, RecordSummary, select_character_entries
from bot.campaign.queries.history import JournalPage
from bot.campaign.queries.sheets import SheetLine
from bot.rules.core.character import Character
from bot.views import history, routes
from bot.views.character_summary import LOCK_ICON
from bot.views.markdown import Markdown, get_utf16_length, join_markdown, render_markdown
from bot.views.pagination import Page

ENTRIES_PER_PAGE = history.ENTRIES_PER_PAGE - 2  # the summary takes the length of two entries
_MAX_LIST_LENGTH = 380  # of the injuries, and of the scars


def build_record_page(
    viewer: Viewer, character: Character, summary: RecordSummary | None, record_page: RecordPage
) -> Page:
    page = history.build_entry_page(
        viewer,
        f"{character.name}’s record, newest first",
        record_page.entries,
        routes.ShowRecord(character.id, record_page.next_cursor) if record_page.next_cursor else None,
        routes.DownloadRecord(character.id, 0),
        show_game_dates=True,
    )
    if summary is None:
        return page
    return page._replace(text="\n".join([*_format_summary(summary), "", page.text]))


def build_record_download(
    viewer: Viewer, character: Character, summary: RecordSummary, history_page: JournalPage
) -> Page:
    return history.build_entry_file(
        viewer,
        join_markdown("\n\n", [render_markdown(t"# {character.name}"), *_format_summary(summary)]),
        select_character_entries(history_page.rows, character.id),
        routes.DownloadRecord(character.id, history_page.next_cursor) if history_page.next_cursor else None,
    )


def _format_summary(summary: RecordSummary) -> list[Markdown]:
    return [
        render_markdown(t"**Hits taken:** {summary.hit_count:,} · **Times dropped:** {summary.drop_count:,}"),
        render_markdown(t"**Injuries:** {_format_list(summary.injuries)}"),
        render_markdown(t"**Scars:** {_format_list(summary.scars)}"),
    ]


def _format_list(lines: list[SheetLine]) -> Markdown:
    """Join as many of `lines` as fit in `_MAX_LIST_LENGTH`, followed by the number of the others."""
    items: list[Markdown] = []
    length = 0
    for line in lines:
        item = render_markdown(t"{LOCK_ICON} {line.text}") if line.secret else render_markdown(t"{line.text}")
        length += get_utf16_length(item) + 2
        if length > _MAX_LIST_LENGTH:
            items.append(render_markdown(t"{len(lines) - len(items):,} more in /status"))
            break
        items.append(item)
    return join_markdown(", ", items) if items else Markdown("none")
