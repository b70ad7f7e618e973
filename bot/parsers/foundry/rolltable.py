"""Parses a Foundry RollTable."""

import re
from functools import partial
from itertools import pairwise

from bot.errors import UserError
from bot.parsers.cells import clean_cell
from bot.parsers.foundry.json_accessor import JsonAccessor, detect_document_type, format_unknown_document_error
from bot.parsers.limits import MAX_EFFECT_LENGTH, MAX_RESULTS_PER_ROLL
from bot.parsers.markup import strip_foundry_markup
from bot.parsers.ranges import RollRange, get_formula_bounds, resolve_digit_dice
from bot.parsers.table_detection import TableCandidate
from bot.parsers.table_rows import RawTable, RawTableRow, split_name_and_effect, validate_row_count
from bot.text_formatting import quote_input

_MISSING_RANGE_MESSAGE = "it has no range. Give it one in Foundry, or press Normalize there, and export again."


def find_rolltables(value: object, dice: str) -> list[TableCandidate]:
    tables = [JsonAccessor(document) for document in (value[:1_000] if isinstance(value, list) and value else [value])]
    if detect_document_type(tables[0]) == "actor":
        raise UserError("That is a Foundry actor, not a table to roll on. Use /character import for it.")
    if detect_document_type(tables[0]) != "table":
        raise UserError(format_unknown_document_error(tables[0], "RollTable"))
    return [
        TableCandidate(clean_cell(table["name"].text[:80]), partial(_parse_table, table, dice), is_title_name=True)
        for table in tables
    ]


def _parse_table(table: JsonAccessor, requested_dice: str) -> RawTable:
    results = table["results"].children
    validate_row_count(len(results))
    if not results:
        raise UserError("That RollTable has no results. Add some in Foundry and export it again.")
    rows = [_parse_result(result, f"Result {result_number}") for result_number, result in enumerate(results, 1)]
    formula = requested_dice or clean_cell(table["formula"].text) or f"1d{max(row.range.high or 1 for row in rows)}"
    if any(row.range_error for row in rows):
        return RawTable(rows, formula)
    formula = resolve_digit_dice(formula, [row.range for row in rows])
    min_total, max_total = get_formula_bounds(formula)
    rows = _clamp_outer_ranges(
        sorted(_merge_overlapping_results(rows), key=lambda row: row.range), min_total, max_total
    )
    if not requested_dice and re.fullmatch("1?d[0-9]+", formula, re.IGNORECASE):
        return _remove_range_gaps(rows, formula, max_total)
    return RawTable(rows, formula)


def _parse_result(result: JsonAccessor, location: str) -> RawTableRow:
    # Foundry 13 replaced `text` with `name` and `description`.
    name, description = (
        strip_foundry_markup(node.text).strip() for node in (result["name"], result["description"] or result["text"])
    )
    effect = "" if description == name else description
    bounds = [bound.number for bound in result["range"].children]
    if len(bounds) != 2 or None in bounds:
        return RawTableRow(location, RollRange(None, None), name, effect, range_error=_MISSING_RANGE_MESSAGE)
    return RawTableRow(location, RollRange(*bounds), name, effect)


def _get_bounds(row: RawTableRow) -> tuple[int, int]:
    return row.range.low or 0, row.range.high or 0


def _merge_overlapping_results(rows: list[RawTableRow]) -> list[RawTableRow]:
    """Return `rows` with disjoint ranges. Foundry draws every result whose range contains the total."""
    bounds = [_get_bounds(row) for row in rows]
    if any(low > high for low, high in bounds):
        return rows  # `build_table` reports the reversed range
    merged_rows = []
    for start, end in pairwise(sorted({boundary for low, high in bounds for boundary in (low, high + 1)})):
        results = [row for row, (low, high) in zip(rows, bounds, strict=True) if low <= start <= high]
        if len(results) > MAX_RESULTS_PER_ROLL:
            raise UserError(
                f"A roll of {start} draws {len(results):,} results, and the limit is {MAX_RESULTS_PER_ROLL}. "
                "Press Normalize in Foundry, or give them separate ranges, and export again."
            )
        if results:
            merged_rows.append(_combine_results(results)._replace(range=RollRange(start, end - 1)))
    return merged_rows


def _combine_results(results: list[RawTableRow]) -> RawTableRow:
    """Return one row with the names and effects of all `results`, in file order."""
    if len(results) == 1:
        return results[0]
    if sum(len(row.name) + len(row.effect) for row in results) > MAX_EFFECT_LENGTH:
        raise UserError(
            f"{results[0].location} and the other results of its roll have more than {MAX_EFFECT_LENGTH:,} "
            "characters together. Shorten them."
        )
    entries = [split_name_and_effect(row.name, row.effect) for row in results]
    effects = [f"{name}: {effect}{'.' if effect[-1].isalnum() else ''}" for name, effect in entries if effect]
    combined_name = " + ".join(name for name, _ in entries if name)
    return results[0]._replace(name=combined_name, effect=" ".join(effects))


def _clamp_outer_ranges(rows: list[RawTableRow], min_total: int, max_total: int) -> list[RawTableRow]:
    """Clamp the first and last of `rows` to `min_total` and `max_total`.

    Foundry has no open ranges, so `81+` is commonly entered as 81 to 999.
    """
    low, high = _get_bounds(rows[0])
    if low < min_total <= high:
        rows[0] = rows[0]._replace(range=RollRange(min_total, high))
    low, high = _get_bounds(rows[-1])
    if low <= max_total < high:
        rows[-1] = rows[-1]._replace(range=RollRange(low, max_total))
    return rows


def _remove_range_gaps(rows: list[RawTableRow], formula: str, sides: int) -> RawTable:
    """Renumber `rows` without gaps and reduce the die, which gives the same odds as Foundry's reroll of a gap."""
    renumbered_rows = []
    gap_size = 0
    highest_covered = 0
    is_renumbered = False
    for row in rows:
        low, high = _get_bounds(row)
        gap_size += max(0, min(low - 1, sides) - highest_covered)
        highest_covered = max(highest_covered, high)
        is_renumbered |= gap_size > 0
        renumbered_rows.append(row._replace(range=RollRange(low - gap_size, high - gap_size)))
    gap_size += max(0, sides - highest_covered)
    if gap_size in (0, sides):
        return RawTable(rows, formula)
    dice = f"1d{sides - gap_size}"
    note = f"Its formula, {quote_input(formula)}, can land on no result, so I roll {dice}, which gives the same odds."
    return RawTable(renumbered_rows, dice, notes=(f"{note} The rows are numbered anew." if is_renumbered else note,))
