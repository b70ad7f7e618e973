"""Converts the HTML tables of a Markdown document to pipe tables."""

import html
import re
from html.parser import HTMLParser
from typing import NamedTuple, override

from bot.errors import UserError
from bot.parsers.limits import MAX_BYTES, MAX_CELLS
from bot.parsers.markup import strip_html

# A table that starts a line, optionally inside wrapper elements. An unclosed table extends to the end of the text.
_TABLE_BLOCK = re.compile(
    r"^[ \t>]*+(?:<(?!table\b)[^<>\n]{1,500}+>[ \t]*+){0,9}(<table\b.*?(?:</table\s*>|\Z))",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_MAX_SPAN = 1_000
_TOO_LARGE_MESSAGE = "That file’s HTML tables are too large. Copy the rows that you need into a new file."


class _Cell(NamedTuple):
    fragments: list[str]
    column_span: int
    row_span: int


class _Row(NamedTuple):
    line_index: int  # relative to the `<table>` tag
    cells: list[_Cell]


class _TableParser(HTMLParser):
    """Collects the caption and rows of one table. Cells keep their inline tags, because bold text marks a title."""

    def __init__(self, markup: str) -> None:
        super().__init__()
        self.caption_fragments: list[str] = []
        self.rows: list[_Row] = []
        self._open_fragments: list[str] = []
        self.feed(markup)
        self.close()

    @override
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "caption":
            self._open_fragments = self.caption_fragments
        elif tag == "tr":
            self.rows.append(_Row(self.getpos()[0] - 1, []))
            self._open_fragments = []
        elif tag in {"td", "th"}:
            if not self.rows:
                self.handle_starttag("tr", [])
            attributes = dict(attrs)
            cell = _Cell([], _parse_span(attributes.get("colspan")), _parse_span(attributes.get("rowspan")))
            self.rows[-1].cells.append(cell)
            self._open_fragments = cell.fragments
        else:
            self._open_fragments.append(f"<{tag}>")

    @override
    def handle_endtag(self, tag: str) -> None:
        if tag in {"caption", "td", "th", "tr", "thead", "tbody", "table"}:
            self._open_fragments = []
        else:
            self._open_fragments.append(f"</{tag}>")

    @override
    def handle_data(self, data: str) -> None:
        self._open_fragments.append(html.escape(data, quote=False).replace("|", r"\|"))


def _parse_span(value: str | None) -> int:
    match = re.match(r"\s*([1-9][0-9]{0,8})", value or "")
    return min(int(match[1]), _MAX_SPAN) if match else 1


class _TableConverter:
    """Converts the tables of one document, and limits their total size after the expansion of spans."""

    def __init__(self) -> None:
        self._cell_count = 0
        self._character_count = 0

    def convert_table(self, match: re.Match[str]) -> str:
        """Return the pipe table for `match`. Rows keep their line numbers where possible, for error messages."""
        table = _TableParser(match[1])
        caption = " ".join(strip_html("".join(table.caption_fragments)).split())
        lines = [f"# {caption}"] if caption else []
        spanning_cells: dict[int, tuple[str, int]] = {}
        for row_index, row in enumerate(table.rows):
            lines += [""] * (row.line_index - len(lines))
            lines.append(f"| {' | '.join(self._expand_row(row, row_index, spanning_cells))} |")
            if row_index == 0:
                lines.append("|-|")
        lines += [""] * (match[0].count("\n") + 1 - len(lines))
        return "\n".join(lines)

    def _expand_row(self, row: _Row, row_index: int, spanning_cells: dict[int, tuple[str, int]]) -> list[str]:
        """Return one text for each column. `spanning_cells` maps a column index to its text and last row index."""
        texts = {column: text for column, (text, last_index) in spanning_cells.items() if last_index >= row_index}
        column = 0
        for cell in row.cells:
            while column in texts:
                column += 1
            text = " ".join("".join(cell.fragments).split())
            for _ in range(cell.column_span):
                texts[column] = text
                if cell.row_span > 1:
                    # The first column is not repeated, so that a spanning roll cell yields continuation rows.
                    spanning_cells[column] = (text if column else "", row_index + cell.row_span - 1)
                text = ""
                column += 1
            if column > MAX_CELLS:
                raise UserError(_TOO_LARGE_MESSAGE)
        column_count = max(texts, default=-1) + 1
        self._cell_count += max(column_count, len(spanning_cells))
        self._character_count += sum(map(len, texts.values()))
        if self._cell_count > MAX_CELLS or self._character_count > MAX_BYTES:
            raise UserError(_TOO_LARGE_MESSAGE)
        return [texts.get(column, "") for column in range(column_count)]


def convert_html_tables(text: str) -> str:
    """Return `text` with each HTML table replaced by a pipe table."""
    if not re.search(r"<table\b", text, re.IGNORECASE):
        return text
    if text.count("<") > MAX_CELLS:
        raise UserError(_TOO_LARGE_MESSAGE)
    return _TABLE_BLOCK.sub(_TableConverter().convert_table, re.sub(r"\r\n?", "\n", text))
