"""Sheet and row types, and the splitting of delimited text and Markdown tables into them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from bot.errors import UserError
from bot.parsers.cells import clean_cell
from bot.parsers.limits import MAX_CELLS, MAX_LINE_BREAKS, MAX_LINES
from bot.parsers.markup import strip_markdown

_PIPE = re.compile(r"(?<!\\)\|")
_MARKDOWN_RULE = re.compile(r"[-–—:|+=\s]*")
_COPY_ROWS_HINT = "Copy the rows that you need into a new file."
_Records = Iterable[tuple[int, list[str]]]


class SheetRow(NamedTuple):
    number: int  # 1-based, as an editor or spreadsheet displays it
    cells: list[str]
    source_cells: Sequence[str] = ()  # `cells` before whitespace normalization, with their line breaks

    def get_cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Sheet(NamedTuple):
    rows: list[SheetRow]  # excludes empty rows
    name: str = ""  # the worksheet name; empty for text files


@contextmanager
def prefix_error_location(location: str) -> Iterator[None]:
    """Prefix `location` to the message of a `UserError` raised in the block."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{location}: {error}") from None


def build_nonempty_rows(records: _Records) -> list[SheetRow]:
    rows = (SheetRow(row_number, [cell and clean_cell(cell) for cell in cells], cells) for row_number, cells in records)
    return [row for row in rows if any(row.cells)]


def split_lines(text: str) -> list[str]:
    """Return the physical lines of `text`. `build_candidate_sheets` enforces `MAX_LINES` on its records."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n", MAX_LINE_BREAKS + 1)
    if len(lines) > MAX_LINE_BREAKS + 1:
        raise UserError(f"That file has more than {MAX_LINE_BREAKS:,} line breaks. {_COPY_ROWS_HINT}")
    return lines


def is_within_line_limit(records: Sized) -> bool:
    return len(records) <= MAX_LINES + 1  # a trailing newline adds an empty record


def build_candidate_sheets(text: str) -> list[Sheet]:
    """Return one sheet for each delimiter that splits `text` into at most `MAX_LINES` records.

    The caller selects the one that parses best.
    """
    lines = split_lines(text)
    delimiter_counts = {delimiter: text.count(delimiter) for delimiter in "\t|;,"}
    if sum(delimiter_counts.values()) > MAX_CELLS:
        raise UserError(f"That file has more than {MAX_CELLS:,} cells. Copy the ones that you need into a new file.")
    sheets = [
        Sheet(build_nonempty_rows(records))
        for delimiter, count in delimiter_counts.items()
        if count and (records := _parse_records(lines, delimiter)) is not None
    ]
    if not sheets and not is_within_line_limit(lines):
        raise UserError(f"That file has more than {MAX_LINES:,} lines. {_COPY_ROWS_HINT}")
    return sheets


def _parse_records(lines: list[str], delimiter: str) -> _Records | None:
    """Return the numbered records of `lines`, or None if there are more than `MAX_LINES`."""
    if delimiter == "|":
        return _parse_markdown_rows(lines) if is_within_line_limit(lines) else None
    try:
        records = list(islice(_create_strict_reader((line + "\n" for line in lines), delimiter), MAX_LINES + 2))
    except csv.Error:
        # Parse each line separately, so that an unbalanced quotation mark does not consume the following rows.
        records = [_parse_lenient_line(line, delimiter) for line in lines[: MAX_LINES + 2]]
    return enumerate(records, 1) if is_within_line_limit(records) else None


def _parse_markdown_rows(lines: list[str]) -> _Records:
    for row_number, line in enumerate(lines, 1):
        if "|" in line and not _MARKDOWN_RULE.fullmatch(line):
            cells = _PIPE.split(line.strip().removeprefix(">").lstrip().removeprefix("|"))
            yield row_number, [strip_markdown(_unquote_cell(cell.strip())) for cell in cells]


def _unquote_cell(cell: str) -> str:
    match = re.fullmatch(r'"((?:[^"]|"")*+)"', cell)
    return match[1].replace('""', '"') if match else cell


def _parse_lenient_line(line: str, delimiter: str) -> list[str]:
    try:
        return next(_create_strict_reader([re.sub(rf'" +(?={delimiter}|$)', '"', line)], delimiter), [])
    except csv.Error:
        return [_unquote_cell(cell.strip()) for cell in line.split(delimiter)]


def _create_strict_reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
