"""Parses roll tables from tabular data."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from bot.errors import UserError
from bot.parsers import row_effects
from bot.parsers.cells import is_blank, is_date, normalize_heading, normalize_text
from bot.parsers.markup import TITLE_END
from bot.parsers.ranges import RollRange, find_heading_dice, parse_range
from bot.parsers.table_rows import RawTable, RawTableRow, append_default_unit, validate_row_count
from bot.parsers.tabular_data import Sheet, SheetRow
from bot.text_formatting import quote_input

_ROLL_HEADINGS = frozenset(
    {"roll", "rolls", "range", "die", "dice", "dieroll", "diceroll", "rollrange", "number", "margin"}
)
_LOW_HEADINGS = frozenset({"min", "low", "from", "rollmin", "minroll"})
_HIGH_HEADINGS = frozenset({"max", "high", "to", "rollmax", "maxroll"})
_NAME_HEADINGS = ("name", "injury", "injuryname", "lingeringinjury", "wound", "title", "result", "outcome")
_DESCRIPTION_HEADINGS = frozenset({"description", "desc", "details", "detail", "text", "notes", "note"})
_BLEED_HEADINGS = frozenset({"bleed", "bleeds", "bleeding", "bleedrate", "bleedperround", "bleedhp", "bleedround"})
_DURATION_HEADINGS = frozenset({"duration", "lasts", "lastsfor", "healsin", "healsafter"})
_PROBABILITY_HEADINGS = frozenset(
    {"%", "odds", "chance", "% chance", "chance (%)", "probability", "likelihood", "percent"}
)
_MISSING_ROLL_MESSAGE = "it has no roll. Give it one, like 7 or 1-5, or delete the row."
_TABLE_SEARCH_ROWS = 500  # allows for text rows above the table


class TableLayout(NamedTuple):
    sheet: Sheet
    header: SheetRow | None
    body: list[SheetRow]
    roll_column: int
    entry_count: int  # the number of rows with a range and at least one other cell
    preceding_rows: list[SheetRow]


def find_layouts(sheet: Sheet, header_lines: Collection[int] = ()) -> list[TableLayout]:
    """Return the layout of each table in `sheet`.

    Each header starts a table, unless it repeats the previous header and its ranges continue that table's.
    """
    row_numbers = [row.number for row in sheet.rows]
    start_indexes = {bisect_left(row_numbers, line) for line in header_lines}  # a Markdown header may be empty
    start_indexes |= {index for index, row in enumerate(sheet.rows) if _is_header(row)}
    layouts: list[TableLayout] = []
    for start, end in pairwise(sorted({0, *start_indexes, len(sheet.rows)})):
        layout = _find_layout(
            _remove_probability_column(sheet._replace(rows=_transpose_horizontal_table(sheet.rows[start:end])))
        )
        if layout and layouts and _is_continuation(layouts[-1], layout):
            layouts[-1] = layouts[-1]._replace(
                body=layouts[-1].body + layout.body, entry_count=layouts[-1].entry_count + layout.entry_count
            )
        elif layout:
            layouts.append(
                layout._replace(preceding_rows=sheet.rows[max(start - 3, 0) : start] + layout.preceding_rows)
            )
    return layouts


def _is_header(row: SheetRow) -> bool:
    return (
        _count_nonempty_cells(row) > 1
        and _is_roll_heading(row.get_cell(_find_first_nonempty_column(row)))
        and not any(map(parse_range, row.cells))
    )


def _is_continuation(previous_layout: TableLayout, next_layout: TableLayout) -> bool:
    if not (previous_layout.header and next_layout.header and previous_layout.header.cells == next_layout.header.cells):
        return False
    last_range = next(_iterate_ranges(previous_layout.body[::-1], previous_layout.roll_column), None)
    first_range = next(_iterate_ranges(next_layout.body, next_layout.roll_column), None)
    return bool(
        last_range
        and first_range
        and last_range.high is not None
        and first_range.low is not None
        and first_range.low > last_range.high
    )


def _iterate_ranges(rows: list[SheetRow], column: int) -> Iterator[RollRange]:
    return (roll_range for row in rows if (roll_range := parse_range(row.get_cell(column))))


def _transpose_horizontal_table(rows: list[SheetRow]) -> list[SheetRow]:
    """Transpose `rows` if they are one row of ranges and one row of results; otherwise return them unchanged."""
    if len(rows) != 2 or _count_nonempty_cells(rows[0]) < 3 or any(map(parse_range, rows[1].cells[:1])):
        return rows
    if not all(parse_range(cell) for cell in rows[0].cells[1:] if cell):
        return rows
    return [
        SheetRow(rows[0].number, [cell, rows[1].get_cell(column)]) for column, cell in enumerate(rows[0].cells) if cell
    ]


def _remove_probability_column(sheet: Sheet) -> Sheet:
    """Return `sheet` without its probability column, which contains neither ranges nor effects."""
    for row_index, header in enumerate(sheet.rows[:10]):
        for column, cell in enumerate(header.cells[:50]):
            if normalize_text(cell) in _PROBABILITY_HEADINGS and _is_probability_column(
                body := sheet.rows[row_index + 1 :], column
            ):
                rows = [SheetRow(row.number, row.cells[:column] + row.cells[column + 1 :]) for row in (header, *body)]
                return sheet._replace(rows=sheet.rows[:row_index] + [row for row in rows if any(row.cells)])
    return sheet


def _is_probability_column(body: list[SheetRow], column: int) -> bool:
    has_other_roll = any(
        parse_range(cell) for row in body[:5] for index, cell in enumerate(row.cells) if index != column
    )
    ranges = list(_iterate_ranges(body, column))
    is_consecutive = len(ranges) > 1 and all(
        next_range.low == (previous_range.high or 0) + 1 for previous_range, next_range in pairwise(ranges)
    )
    return has_other_roll and not is_consecutive and all(low == high for low, high in ranges)


def _find_layout(sheet: Sheet) -> TableLayout | None:
    """Locate the table below a heading such as `Roll` or `d100`, or else at the first row that starts with a range."""
    rows = sheet.rows[:_TABLE_SEARCH_ROWS]
    for row_index, row in enumerate(rows):
        if _count_nonempty_cells(row) > 1:
            column = next((column for column, cell in enumerate(row.cells[:50]) if _is_roll_heading(cell)), None)
            following_rows = sheet.rows[row_index + 1 : row_index + 6]
            if (
                column is not None
                and not _is_entry(row, _find_first_nonempty_column(row))
                and _has_roll(following_rows, column)
            ):
                return _build_layout(sheet, row, row_index + 1, column)
    for row_index, row in enumerate(rows):
        column = _find_first_nonempty_column(row)
        if _is_entry(row, column):
            previous_row = rows[row_index - 1] if row_index else None
            is_header = (
                previous_row is not None and len(previous_row.cells) > 1 and any(previous_row.cells[column + 1 :])
            )
            if is_header and previous_row is not None and re.match("[0-9]", previous_row.get_cell(column)):
                return _build_layout(sheet, None, row_index - 1, column)  # the first row has an invalid range
            return _build_layout(sheet, previous_row if is_header else None, row_index, column)
    return None


def _build_layout(sheet: Sheet, header: SheetRow | None, start_index: int, column: int) -> TableLayout:
    body = sheet.rows[start_index:]
    preceding_rows = sheet.rows[: start_index - 1 if header else start_index]
    return TableLayout(sheet, header, body, column, sum(_is_entry(row, column) for row in body), preceding_rows)


def _count_nonempty_cells(row: SheetRow) -> int:
    return len(row.cells) - row.cells.count("")


def _find_first_nonempty_column(row: SheetRow) -> int:
    return next(column for column, cell in enumerate(row.cells) if cell)


def _is_entry(row: SheetRow, column: int) -> bool:
    return _count_nonempty_cells(row) > 1 and parse_range(row.get_cell(column)) is not None


def _has_roll(rows: list[SheetRow], column: int) -> bool:
    return any(_is_entry(row, column) or is_date(row.get_cell(column)) for row in rows)


def _is_roll_heading(cell: str) -> bool:
    return 0 < len(cell) < 30 and (
        normalize_heading(cell) in _ROLL_HEADINGS | _LOW_HEADINGS or bool(find_heading_dice(cell))
    )


def has_roll_heading(layout: TableLayout) -> bool:
    return layout.header is not None and _is_roll_heading(layout.header.get_cell(layout.roll_column))


class _ColumnMapping(NamedTuple):
    roll: int
    roll_end: int | None  # the upper bound's column, if the bounds have separate columns
    name: int | None
    effects: dict[int, str]  # label prefix by column index
    bleed: int | None
    duration: int | None
    mechanical_columns: dict[str, int]


def parse_layout(layout: TableLayout) -> RawTable:
    validate_row_count(layout.entry_count)
    header = layout.header or SheetRow(0, [""] * max(len(row.cells) for row in layout.body))
    heading = header.get_cell(layout.roll_column)
    # A repeated roll heading means that the table is printed as side-by-side blocks.
    roll_columns = [column for column, cell in enumerate(header.cells) if heading and cell == heading]
    if len(roll_columns) < 2:
        roll_columns = _find_continuation_columns(layout)
    block_boundaries = [0, *roll_columns[1:10], len(header.cells)]
    raw_rows = []
    for roll_column, (start, end) in zip(roll_columns, pairwise(block_boundaries), strict=False):
        raw_rows += _parse_raw_rows(
            layout.body, header, _assign_columns(header, roll_column, range(start, end), layout.body)
        )
    validate_row_count(len(raw_rows))
    if not raw_rows:
        raise UserError(f"There are no rows with a range below row {header.number}. Add some, like: 1-2, Winded.")
    return RawTable(raw_rows, find_heading_dice(heading))


def _find_continuation_columns(layout: TableLayout) -> list[int]:
    """Return the roll column, and each later non-adjacent column whose ranges continue the previous roll column's."""
    roll_columns = [layout.roll_column]
    first_row = layout.body[0]
    for column in range(layout.roll_column + 2, min(len(first_row.cells) - 1, 50)):
        first_range = parse_range(first_row.get_cell(column))
        last_range = next(_iterate_ranges(layout.body[::-1], roll_columns[-1]), None)
        is_unnamed = layout.header is None or not layout.header.get_cell(column)
        if (
            is_unnamed
            and column > roll_columns[-1] + 1
            and first_range
            and last_range
            and last_range.high
            and first_range.low == last_range.high + 1
        ):
            roll_columns.append(column)
    return roll_columns


def _assign_columns(header: SheetRow, roll_column: int, block_columns: range, body: list[SheetRow]) -> _ColumnMapping:
    populated_columns = {column for row in body for column, cell in enumerate(row.cells) if cell}
    heading_keys = {
        column: normalize_heading(header.get_cell(column).partition("(")[0])
        for column in block_columns
        if column != roll_column and column in populated_columns
    }

    def pop_column(headings: frozenset[str]) -> int | None:
        columns = [column for column, key in heading_keys.items() if key in headings]
        if len(columns) > 1:
            duplicate_headings = " and ".join(quote_input(header.get_cell(column)) for column in columns[:2])
            raise UserError(
                f"Row {header.number}: the columns {duplicate_headings} mean the same. Rename or delete one."
            )
        if not columns:
            return None
        del heading_keys[columns[0]]
        return columns[0]

    roll_end = pop_column(_HIGH_HEADINGS) if normalize_heading(header.get_cell(roll_column)) in _LOW_HEADINGS else None
    bleed = pop_column(_BLEED_HEADINGS)
    duration = pop_column(_DURATION_HEADINGS)
    mechanical_columns = {
        name: column
        for name, headings in row_effects.HEADINGS_BY_COLUMN.items()
        if (column := pop_column(headings)) is not None
    }
    if header.number:  # a column with no heading before `roll_column` contains row numbers
        heading_keys = {column: key for column, key in heading_keys.items() if key or column > roll_column}
    name_column = min(heading_keys, key=lambda column: _rank_name_heading(heading_keys[column]), default=None)
    effect_columns = [column for column in heading_keys if column != name_column]
    unlabelled_headings = _DESCRIPTION_HEADINGS | {"", "effect", "effects"}
    effects = {
        column: ""
        if len(effect_columns) == 1 or heading_keys[column] in unlabelled_headings
        else f"{header.get_cell(column)[:50]}: "
        for column in effect_columns
    }
    return _ColumnMapping(roll_column, roll_end, name_column, effects, bleed, duration, mechanical_columns)


def _rank_name_heading(key: str) -> int:
    return _NAME_HEADINGS.index(key) if key in _NAME_HEADINGS else len(_NAME_HEADINGS) + (key in _DESCRIPTION_HEADINGS)


def _parse_raw_rows(body: list[SheetRow], header: SheetRow, columns: _ColumnMapping) -> list[RawTableRow]:
    raw_rows: list[RawTableRow] = []
    for row in body:
        cell = row.get_cell(columns.roll)
        if cell and not is_blank(high := row.get_cell(columns.roll_end)) and high != cell:
            cell = f"{cell} to {high}"
        roll_range = parse_range(cell, raw_rows[-1].range.high if raw_rows else None)
        name, effect = _extract_name_and_effect(row, header, columns)
        if roll_range and (name or effect or len(row.cells) > 1):
            unmarked_row = SheetRow(row.number, [cell_text.replace(TITLE_END, "") for cell_text in row.cells])
            bleed = unmarked_row.get_cell(columns.bleed)
            duration = append_default_unit(
                unmarked_row.get_cell(columns.duration), _get_heading_unit(header, columns.duration)
            )
            mechanical_cells = {
                column_name: append_default_unit(unmarked_row.get_cell(column), _get_heading_unit(header, column))
                for column_name, column in columns.mechanical_columns.items()
            }
            raw_rows.append(
                RawTableRow(f"Row {row.number}", roll_range, name, effect, bleed, duration, mechanical_cells)
            )
        elif _is_roll_heading(row.get_cell(columns.roll)):
            continue
        elif not cell and raw_rows and _has_mechanical_cell(row, columns):
            raw_rows.append(
                RawTableRow(f"Row {row.number}", RollRange(None, None), name, effect, range_error=_MISSING_ROLL_MESSAGE)
            )
        elif not cell and not name and effect and raw_rows and len(raw_rows[-1].effect) < 10_000:
            raw_rows[-1] = raw_rows[-1]._replace(effect=f"{raw_rows[-1].effect} {effect}")  # a continuation row
        elif (name or effect) and (range_error := _get_range_error(cell, has_name_and_effect=bool(name and effect))):
            raw_rows.append(
                RawTableRow(f"Row {row.number}", RollRange(None, None), name, effect, range_error=range_error)
            )
    return raw_rows


def _get_heading_unit(header: SheetRow, column: int | None) -> str:
    """Return the parenthesized text of a heading such as `Dies in (rounds)`."""
    return header.get_cell(column).partition("(")[2].rstrip(")")


def _has_mechanical_cell(row: SheetRow, columns: _ColumnMapping) -> bool:
    """Return whether `row` has a value in a mechanical column, such as bleed or duration."""
    return not all(
        is_blank(row.get_cell(column))
        for column in (columns.bleed, columns.duration, *columns.mechanical_columns.values())
    )


def _extract_name_and_effect(row: SheetRow, header: SheetRow, columns: _ColumnMapping) -> tuple[str, str]:
    name = row.get_cell(columns.name)
    effect_fragments = list(_iterate_effect_fragments(row, columns))
    effect = " ".join(
        [f"{fragment}." if fragment[-1].isalnum() else fragment for fragment in effect_fragments[:-1]]
        + effect_fragments[-1:]
    )
    # Cells beyond the header's width result from unquoted commas.
    if overflow_text := ", ".join(cell for cell in row.cells[len(header.cells) :] if cell):
        return (name, f"{effect}, {overflow_text}") if effect else (f"{name}, {overflow_text}", "")
    return name, effect


def _iterate_effect_fragments(row: SheetRow, columns: _ColumnMapping) -> Iterator[str]:
    """Yield the labelled effect cells. If the row has no name, the first supplies it, and so has no label."""
    has_name = bool(row.get_cell(columns.name)) or not row.get_cell(columns.roll)
    for column, cell in enumerate(row.cells):
        if column in columns.effects and normalize_text(cell).strip("-"):
            yield columns.effects[column] + cell if has_name else cell
            has_name = True


def _get_range_error(cell: str, *, has_name_and_effect: bool) -> str:
    """Return the error message for the invalid roll `cell`, or an empty string if its row is a subheading or note."""
    if is_date(cell) and not cell[0].isalpha():
        return (
            f"the roll {quote_input(cell)} looks like a date, which is what spreadsheets make of 3-4. "
            "Format the column as text and type the range again."
        )
    if re.match(r"\W{0,2}[0-9]|#[A-Z]", cell) and len(cell) < 20:
        return f"I cannot read the roll {quote_input(cell)}. Type it like 7, 1-5 or 81+."
    if not cell and has_name_and_effect:
        return _MISSING_ROLL_MESSAGE
    return ""
