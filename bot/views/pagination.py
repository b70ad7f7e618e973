"""Lossless pagination of a document into messages within Discord's limits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from discord import ButtonStyle

from bot.views.markdown import Markdown, escape_text, get_utf16_length, render_markdown
from bot.views.routes import PagedRoute, Route

MAX_PAGE_LENGTH = 3_900
MAX_BLOCK_ROWS = 3  # Discord allows five rows; `Document.buttons` and the paging buttons take one each
MAX_MENU_OPTIONS = 25
MAX_ROW_BUTTONS = 5
MAX_UNWRAPPED_BUTTONS = 4  # a row with more buttons wraps on a screen that is 390 px wide
_MAX_MESSAGE_ROWS = 5

NEUTRAL_COLOR = 0x7A8699
WARNING_COLOR = 0xE8A33D
DANGER_COLOR = 0xD83C3E
DARK_COLOR = 0x2B2D31
SECRET_COLOR = 0x8E6BD6


class Button(NamedTuple):
    label: str
    route: Route
    style: ButtonStyle = ButtonStyle.secondary
    disabled: bool = False


class SelectMenu(NamedTuple):
    placeholder: str
    route: Route
    options: dict[str, str] | None  # labels by value, or None for a user select


ComponentRow = Sequence[Button] | SelectMenu


class Block(NamedTuple):
    """Text lines and component rows that are kept on one page if they fit."""

    lines: Sequence[Markdown]
    rows: Sequence[ComponentRow] = ()
    spaced: bool = False


class Attachment(NamedTuple):
    name: str
    content: bytes
    alt_text: str | None = None  # set only for an image
    is_thumbnail: bool = False


class Page(NamedTuple):
    title: str
    text: str
    color: int = NEUTRAL_COLOR
    rows: Sequence[ComponentRow] = ()
    footer: str = ""
    file: Attachment | None = None
    pinged_user_ids: Sequence[int] = ()
    message_content: str = ""  # text above the embed, after any mentions

    def add_pings(self, user_ids: Sequence[int], reason: str) -> Page:
        if not user_ids:
            return self
        return self._replace(pinged_user_ids=user_ids, message_content=f"{reason} {self.message_content}".strip())


class Document(NamedTuple):
    title: str  # unescaped text
    blocks: Iterable[Block]
    route: PagedRoute | None = None  # route of the paging buttons
    color: int = NEUTRAL_COLOR
    buttons: Sequence[Button] = ()
    footer: str = ""
    message_content: str = ""
    button_rows: Sequence[Sequence[Button]] = ()  # on every page, in place of `buttons`

    def build_all_pages(self) -> list[Page]:
        """Return every page, without paging buttons."""
        page_contents = list(self._iterate_page_contents())
        return [self._assemble_page(page_contents, page_index, ()) for page_index in range(len(page_contents))]

    def build_page(self, page_index: int = 0) -> Page:
        """Return page `page_index` with paging buttons. Blocks beyond the next page are never evaluated."""
        page_contents = list(islice(self._iterate_page_contents(), page_index + 2))
        page_index = min(page_index, len(page_contents) - 1)
        paging_buttons = []
        if self.route and page_index > 0:
            paging_buttons.append(Button("Previous", replace(self.route, page=page_index - 1, is_back=True)))
        if self.route and page_index + 1 < len(page_contents):
            paging_buttons.append(Button("More", replace(self.route, page=page_index + 1, is_back=False)))
        return self._assemble_page(page_contents, page_index, paging_buttons)

    def _iterate_page_contents(self) -> Iterator[tuple[str, list[ComponentRow]]]:
        free_row_count = _MAX_MESSAGE_ROWS - len(self.button_rows) - 1  # the paging buttons may need a row
        return _paginate_blocks(self.blocks, min(MAX_BLOCK_ROWS, free_row_count))

    def _assemble_page(
        self, page_contents: list[tuple[str, list[ComponentRow]]], page_index: int, paging_buttons: Sequence[Button]
    ) -> Page:
        text, rows = page_contents[page_index]
        footer = [self.footer] if self.footer else []
        if len(page_contents) > 1:
            footer.append(f"Page {page_index + 1}")
        button_rows = [*(self.button_rows or [self.buttons]), paging_buttons]
        if len(self.button_rows) > 1 and len(button_rows[-2]) + len(paging_buttons) <= MAX_ROW_BUTTONS:
            button_rows[-2:] = [[*button_rows[-2], *paging_buttons]]
        rows = [row for row in (*rows, *button_rows) if row]
        return Page(
            escape_text(self.title), text, self.color, rows, " · ".join(footer), message_content=self.message_content
        )


def build_paragraphs(lines: Iterable[str]) -> list[Block]:
    return [Block([render_markdown(t"{line}")]) for line in lines if line]


def build_notice(title: str, *lines: str, color: int = NEUTRAL_COLOR, buttons: Sequence[Button] = ()) -> Page:
    """Return a single page with each of `lines` escaped as a paragraph."""
    return Document(title, build_paragraphs(lines), color=color, buttons=buttons).build_all_pages()[0]


def _paginate_blocks(blocks: Iterable[Block], max_rows: int) -> Iterator[tuple[str, list[ComponentRow]]]:
    lines: list[str] = []
    rows: list[ComponentRow] = []
    used_length = 0
    for text, block_rows, spaced in _split_oversized_blocks(blocks, max_rows):
        length = get_utf16_length(text) + 2
        if (lines or rows) and (used_length + length > MAX_PAGE_LENGTH or len(rows) + len(block_rows) > max_rows):
            yield "\n".join(lines), rows
            lines = []
            rows = []
            used_length = 0
        if text:
            lines.append(f"\n{text}" if spaced and lines else text)
        rows += block_rows
        used_length += length
    yield "\n".join(lines), rows


def _split_oversized_blocks(
    blocks: Iterable[Block], max_rows: int
) -> Iterator[tuple[str, Sequence[ComponentRow], bool]]:
    """Yield `(text, rows, spaced)` for each of `blocks`, splitting any block that may not fit on one page."""
    half_page_length = MAX_PAGE_LENGTH // 2 - 1
    for block in blocks:
        text = "\n".join(block.lines)
        if len(text) <= half_page_length and len(block.rows) <= max_rows:
            yield text, block.rows, block.spaced
            continue
        for line_index, line in enumerate(block.lines):
            chunk_length = len(line) if get_utf16_length(line) < MAX_PAGE_LENGTH - 2 else half_page_length
            for start in range(0, len(line), chunk_length or 1):
                yield line[start : start + chunk_length], (), block.spaced and line_index == start == 0
        yield from (("", [row], False) for row in block.rows)
