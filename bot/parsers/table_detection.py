"""Detects the tables in a text document or workbook, with the title and preceding lines of each."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from bot.parsers.cells import clean_cell
from bot.parsers.markup import TITLE_END, mark_titles, strip_markdown
from bot.parsers.numbered_lists import find_numbered_lists
from bot.parsers.ranges import find_heading_dice
from bot.parsers.table_rows import RawTable
from bot.parsers.table_sheet import TableLayout, find_layouts, has_roll_heading, parse_layout
from bot.parsers.tabular_data import Sheet, build_candidate_sheets, is_within_line_limit, split_lines

_HEADER_SEPARATOR = re.compile(r"(?=.*\|)[>\s|:]*+-[-\s|:]*+")
_HEADING = re.compile(r"[>\s]*(?:#{1,6} .*|\*\*[^*]+\*\*:?\s*)")
_MAX_PRECEDING_LINES = 6
_MAX_TITLE_LENGTH = 80


class TableCandidate(NamedTuple):
    title: str
    parse_table: Callable[[], RawTable]  # may raise `UserError`
    preceding_lines: Sequence[str] = ()  # nearest first
    has_roll_heading: bool = True
    is_list: bool = False
    is_title_name: bool = False  # `title` is the table's declared name, so it takes precedence over the filename


class _LocatedTable(NamedTuple):
    first_line: int
    last_line: int
    candidate: TableCandidate


def find_workbook_tables(sheets: list[Sheet]) -> list[TableCandidate]:
    candidates = []
    for sheet in sheets:
        layouts = find_layouts(sheet)
        for layout in layouts:
            preceding_lines = [
                " ".join(row.cells).strip() for row in layout.preceding_rows[::-1] if sum(map(bool, row.cells)) == 1
            ]
            title = (
                sheet.name
                if len(layouts) == 1
                else _extract_title(preceding_lines) or _get_result_heading(layout) or sheet.name
            )
            candidates.append(
                TableCandidate(
                    title,
                    partial(parse_layout, layout),
                    preceding_lines[:_MAX_PRECEDING_LINES],
                    has_roll_heading(layout),
                )
            )
    return candidates


def find_text_tables(text: str) -> list[TableCandidate]:
    lines = split_lines(mark_titles("\n".join(split_lines(text))))
    header_lines = {line_index for line_index, line in enumerate(lines) if _HEADER_SEPARATOR.fullmatch(line[:1_000])}
    layouts = max(
        (find_layouts(sheet, header_lines) for sheet in build_candidate_sheets("\n".join(lines))),
        key=_score_layouts,
        default=[],
    )
    has_columns = any(layout.entry_count > 1 or has_roll_heading(layout) for layout in layouts)
    located_tables = []
    if (header_lines or not has_columns) and is_within_line_limit(lines):
        for first_line, last_line, rows in find_numbered_lists(lines):
            located_tables.append(
                _LocatedTable(
                    first_line,
                    last_line,
                    TableCandidate("", partial(RawTable, rows), has_roll_heading=False, is_list=True),
                )
            )
    if has_columns or not located_tables:
        located_tables += map(_locate_table, layouts)
    candidates = []
    start_index = 0
    for first_line, last_line, candidate in sorted(located_tables, key=lambda located_table: located_table.first_line):
        preceding_lines = _collect_preceding_lines(lines[start_index : first_line - 1])
        title = _extract_title(preceding_lines) or candidate.title
        has_dice = candidate.has_roll_heading or bool(find_heading_dice(title))
        candidates.append(
            candidate._replace(
                title=title, preceding_lines=preceding_lines[:_MAX_PRECEDING_LINES], has_roll_heading=has_dice
            )
        )
        start_index = last_line
    return candidates


def _locate_table(layout: TableLayout) -> _LocatedTable:
    first_line = (layout.header or layout.body[0]).number
    last_line = max((row.number for row in layout.body if sum(map(bool, row.cells)) > 1), default=first_line)
    candidate = TableCandidate(
        _get_result_heading(layout), partial(parse_layout, layout), has_roll_heading=has_roll_heading(layout)
    )
    return _LocatedTable(first_line, last_line, candidate)


def _get_result_heading(layout: TableLayout) -> str:
    """Return the heading of the column after the roll column, which is the fallback title of the table."""
    cell = layout.header.get_cell(layout.roll_column + 1) if layout.header else ""
    return cell.replace(TITLE_END, "")[:_MAX_TITLE_LENGTH].strip()


def _score_layouts(layouts: list[TableLayout]) -> tuple[bool, int]:
    return any(map(has_roll_heading, layouts)), sum(layout.entry_count for layout in layouts)


def _collect_preceding_lines(lines: list[str]) -> list[str]:
    preceding_lines = []
    for line in reversed(lines):
        if re.search(r"\w", line):
            preceding_lines.append(line[:1_000])
            if _HEADING.fullmatch(preceding_lines[-1]):
                break
    return preceding_lines


def _extract_title(preceding_lines: list[str]) -> str:
    """Return the Markdown heading in `preceding_lines`, or else the nearest line if it is short and not a sentence."""
    if not preceding_lines:
        return ""
    is_heading = bool(_HEADING.fullmatch(preceding_lines[-1]))
    title = clean_cell(strip_markdown(preceding_lines[-1 if is_heading else 0]).replace(TITLE_END, "")).strip(
        '>#:,;"| '
    )
    title = re.sub(r"^Table ?[-–—:] ", "", title)
    if not is_heading and (len(title) > _MAX_TITLE_LENGTH or title.endswith(".")):
        return ""
    return title[:_MAX_TITLE_LENGTH].strip()
