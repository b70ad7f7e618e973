"""Builds and validates a roll table from raw rows, independently of the file format."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from bot.errors import UserError
from bot.parsers.cells import clean_cell, is_blank, normalize_text
from bot.parsers.limits import MAX_EFFECT_LENGTH, MAX_ROW_NAME_LENGTH, MAX_TABLE_ROWS
from bot.parsers.markup import TITLE_END
from bot.parsers.ranges import (
    RollRange,
    find_dice_formulas,
    find_dice_with_bonus,
    get_formula_bounds,
    infer_dice_formula,
    is_matching_formula,
    resolve_digit_dice,
)
from bot.parsers.row_effects import apply_mechanical_cells
from bot.rules.core import durations
from bot.rules.core.character import MAX_HP
from bot.rules.core.roll_tables import LONG_RESTS, SESSIONS, SHORT_RESTS, ImportedTable, RollTable, RollTableRow
from bot.rules.dice import notation, table_dice, tokens
from bot.rules.dice.tables import check_ranges, format_range
from bot.rules.mechanics.table_rolls import format_row_range
from bot.text_formatting import quote_input

_DURATION_UNITS = frozendict(
    {
        **{spelling: spelling for spelling in durations.SECONDS_BY_UNIT},
        **dict.fromkeys(("turn", "turns"), "rounds"),
        **dict.fromkeys(
            ("fight", "fights", "encounter", "encounters", "combat", "combats", "battle", "battles"), "fights"
        ),
        **{
            spelling: unit
            for unit in (SESSIONS, SHORT_RESTS, LONG_RESTS)
            for spelling in (unit, unit.removesuffix("s"))
        },
    }
)
_TERM = r"(?:[0-9]*d[0-9]+|[0-9]+)"
_AMOUNT = rf"({_TERM}(?: ?[-+] ?{_TERM})*)(?:[.,]0{{1,2}})?"
_BLEED = re.compile(
    rf"(?:bleeds? )?{_AMOUNT}(?: ?(?:hp|bleed|damage))?(?: ?(?:/|per|a|each|every) ?(?:round|rd|r|turn))?"
)
_DURATION = re.compile(rf"(?:for )?{_AMOUNT} ?((?:short |long )?[a-z]*)")
_UNTIMED = re.compile(
    r"permanent(?:ly)?|perm|forever|for life|never|indefinite(?:ly)?|until (?:healed|cured|treated|removed)"
)
_ABBREVIATIONS = ("vs", "st", "mr", "mrs", "ms", "dr", "mt", "ft", "lb", "lbs", "lt", "sgt", "capt", "prof", "approx")
_FULL_STOP = "".join(rf"(?<!\b(?i:{abbreviation}))" for abbreviation in _ABBREVIATIONS) + r"(?<!\b\w)\. (?![a-z])"
_TITLE_END = re.compile(rf"\n|{_FULL_STOP}|(?<=[!?]) (?![a-z])|: | [-–—] (?![0-9])")
_MAX_REPORTED_ERRORS = 20


class RawTableRow(NamedTuple):
    """A table row whose cells are not yet parsed or validated, except for `range`."""

    location: str
    range: RollRange
    name: str
    effect: str = ""
    bleed: str = ""
    duration: str = ""
    mechanical_cells: Mapping[str, str] = {}  # cell text by mechanical column name
    range_error: str = ""  # the error message if the roll cell is invalid


class RawTable(NamedTuple):
    """An unvalidated table: the intermediate representation of every file format."""

    rows: Sequence[RawTableRow]
    dice: str = ""  # from the roll column's heading or the Foundry formula
    preceding_lines: Sequence[str] = ()  # nearest first
    notes: tuple[str, ...] = ()


def validate_row_count(row_count: int) -> None:
    if row_count > MAX_TABLE_ROWS:
        raise UserError(f"A table holds at most {MAX_TABLE_ROWS:,} rows. Split it into smaller tables.")


def build_table(name: str, raw_table: RawTable, requested_dice: str = "") -> ImportedTable:
    raw_table = raw_table._replace(rows=_close_thresholds(raw_table.rows))
    ranges = [row.range for row in raw_table.rows if not row.range_error]
    if not ranges:
        raise UserError(_format_errors([f"{_format_row_location(row)}: {row.range_error}" for row in raw_table.rows]))
    dice, dice_notes = _select_dice(raw_table, requested_dice, ranges)
    min_total, max_total = get_formula_bounds(dice)
    rows = []
    errors = []
    for row in raw_table.rows:
        try:
            rows.append(_build_row(row, min_total, max_total))
        except UserError as error:
            errors.append(f"{_format_row_location(row)}: {error}")
    if not any(row.range_error for row in raw_table.rows):
        try:
            _validate_coverage([_close_range(roll_range, min_total, max_total) for roll_range in ranges], dice)
        except UserError as error:
            errors.append(" ".join([str(error), *dice_notes]))
    if errors:
        raise UserError(_format_errors(errors))
    rows.sort(key=lambda row: row.low)
    notes = (*dice_notes, *raw_table.notes, *_format_unreachable_rows(rows, min_total, max_total))
    return ImportedTable(RollTable(name, dice, tuple(rows)), notes)


def _close_thresholds(rows: Sequence[RawTableRow]) -> list[RawTableRow]:
    """Return `rows` with thresholds such as `1+`, `11+` and `16+` each ending before the next one."""
    thresholds = sorted({row.range.low for row in rows if row.range.low is not None and row.range.high is None})
    closed_ranges = {RollRange(low, None): RollRange(low, next_low - 1) for low, next_low in pairwise(thresholds)}
    return [row._replace(range=closed_ranges.get(row.range, row.range)) for row in rows]


def _select_dice(raw_table: RawTable, requested_dice: str, ranges: Sequence[RollRange]) -> tuple[str, list[str]]:
    """Return the dice formula, and a note if neither `requested_dice` nor `raw_table` specifies it."""
    explicit_dice = requested_dice or raw_table.dice
    if explicit_dice:
        return resolve_digit_dice(explicit_dice, ranges), []
    for dice in dict.fromkeys(dice for line in raw_table.preceding_lines for dice in find_dice_formulas(line[:500])):
        if is_matching_formula(resolved_dice := resolve_digit_dice(dice, ranges), ranges):
            return resolved_dice, [_format_dice_note(dice)]
    if any(None in roll_range for roll_range in ranges):  # a bonus can reach rows that the dice alone cannot
        for line in raw_table.preceding_lines:
            if dice := find_dice_with_bonus(line[:500]):
                return dice, [_format_dice_note(dice)]
    dice = infer_dice_formula(ranges)
    return dice, [f"I took the dice to be {dice}, which is a guess from the ranges. The dice option sets others."]


def _format_dice_note(dice: str) -> str:
    return f"I took {dice} from the words above the table. The dice option sets others."


def _close_range(roll_range: RollRange, min_total: int, max_total: int) -> tuple[int, int]:
    low, high = roll_range
    if low is None:
        high = max_total if high is None else high
        return min(min_total, high), high
    if high is None:
        return low, max(low, max_total)
    return low, high


def _validate_coverage(ranges: list[tuple[int, int]], dice: str) -> None:
    min_total, max_total = get_formula_bounds(dice)
    if totals := table_dice.list_digit_totals(dice):
        ranges = [_extend_to_next_total(low, high, totals) for low, high in ranges]
    if all(high < min_total or low > max_total for low, high in ranges):
        raise UserError(f"The dice, {dice}, never reach a row. Change them with the dice option.")
    check_ranges(ranges, min(min_total, *(low for low, _ in ranges)), max(max_total, *(high for _, high in ranges)))


def _extend_to_next_total(low: int, high: int, totals: list[int]) -> tuple[int, int]:
    """Align `low` and `high` with the possible `totals`, so that on a d66 there is no gap between 16 and 21."""
    if not totals[0] <= low <= high < totals[-1]:
        return low, high
    return totals[bisect_left(totals, low)], totals[bisect_right(totals, high)] - 1


def _format_unreachable_rows(rows: Sequence[RollTableRow], min_total: int, max_total: int) -> Iterator[str]:
    for unreachable_rows in (
        [row for row in rows if row.high < min_total],
        [row for row in rows if row.low > max_total],
    ):
        if unreachable_rows:
            last_row = unreachable_rows[-1]
            merged_row = replace(unreachable_rows[0], high=last_row.high, has_open_high=last_row.has_open_high)
            yield (
                f"The dice give {format_range(min_total, max_total)}, so only a bonus reaches "
                f"{format_row_range(merged_row)}: injury_bonus, or bonus on /table roll. The dice option sets others."
            )


def _format_row_location(raw_row: RawTableRow) -> str:
    title = _split_title((raw_row.name or raw_row.effect).strip())[0].replace(TITLE_END, "")
    return f"{raw_row.location} {quote_input(title, 30)}" if title else raw_row.location


def _format_errors(errors: list[str]) -> str:
    overflow_lines = [f"And {len(errors) - _MAX_REPORTED_ERRORS:,} more."] if len(errors) > _MAX_REPORTED_ERRORS else []
    return "\n".join([*errors[:_MAX_REPORTED_ERRORS], *overflow_lines])


def _build_row(raw_row: RawTableRow, min_total: int, max_total: int) -> RollTableRow:
    if raw_row.range_error:
        raise UserError(raw_row.range_error)
    low, high = _close_range(raw_row.range, min_total, max_total)
    name, effect = split_name_and_effect(raw_row.name.strip(), raw_row.effect.strip())
    duration, unit = parse_duration(raw_row.duration)
    if _is_untimed(raw_row.duration):
        full_stop = "." if effect[-1:].isalnum() else ""
        effect = f"{effect}{full_stop} Duration: {raw_row.duration.rstrip('.')}.".strip()
    if not name:
        raise UserError("it has a roll but no words. Say what happens, even if that is Nothing.")
    if len(effect) > MAX_EFFECT_LENGTH:
        raise UserError(f"its effect has {len(effect):,} characters. Shorten it to {MAX_EFFECT_LENGTH:,}.")
    row = RollTableRow(
        low,
        high,
        name,
        effect,
        parse_bleed(raw_row.bleed),
        duration,
        unit,
        has_open_low=raw_row.range.low is None,
        has_open_high=raw_row.range.high is None,
    )
    return apply_mechanical_cells(row, raw_row.mechanical_cells)


def split_name_and_effect(name: str, effect: str) -> tuple[str, str]:
    if not name:
        name, effect = effect, ""
    if not effect or len(name) > MAX_ROW_NAME_LENGTH:
        name, remainder = _split_title(name)
        effect = f"{remainder}\n{effect}"
    name = clean_cell(name.replace(TITLE_END, ""))
    if not name.endswith(".."):
        name = name.rstrip(".: ")
    return name, clean_cell(effect.replace(TITLE_END, ""))


def _split_title(text: str) -> tuple[str, str]:
    if 0 < text.find(TITLE_END) <= MAX_ROW_NAME_LENGTH:
        title, _, remainder = text.partition(TITLE_END)
        return title, re.sub(r"^\s*[-–—:] ", "", remainder)
    if (
        terminator := _TITLE_END.search(text, 1, MAX_ROW_NAME_LENGTH + 2)
    ) and terminator.start() <= MAX_ROW_NAME_LENGTH:
        return text[: terminator.start()], text[terminator.end() :]
    if len(text) <= MAX_ROW_NAME_LENGTH:
        return text, ""
    # Do not split next to a sign, which would separate dice from their modifier.
    space_indexes = [space.start() for space in re.finditer(r"(?<![-+−]) (?![-+−])", text[:MAX_ROW_NAME_LENGTH])]
    split_index = space_indexes[-1] if space_indexes else MAX_ROW_NAME_LENGTH - 1
    return f"{text[:split_index]}…", text[split_index:]


def parse_bleed(cell: str) -> str:
    text = normalize_text(cell).removesuffix(".")
    if is_blank(cell) or text in {"no", "false"}:
        return ""
    if len(text) > tokens.MAX_LENGTH or not (match := _BLEED.fullmatch(text)):
        raise UserError(f"bleeding {quote_input(cell)} is not HP a round. Type a number or dice, like 2 or 1d4.")
    return _validate_amount(match[1], MAX_HP, f"bleeding {quote_input(cell)}")


def append_default_unit(duration: str, unit: str) -> str:
    """Append `unit`, taken from a heading such as `Duration (days)`, to `duration` if it is an amount with no unit."""
    unit = normalize_text(unit[:20]).removeprefix("in ")
    is_unitless = (
        unit in _DURATION_UNITS
        and duration != "0"
        and re.fullmatch(_AMOUNT, normalize_text(duration[: tokens.MAX_LENGTH]))
    )
    return f"{duration} {unit}" if is_unitless else duration


def _is_untimed(cell: str) -> bool:
    return _UNTIMED.fullmatch(normalize_text(cell).removesuffix(".")) is not None


def parse_duration(cell: str) -> tuple[str, str]:
    """Return the amount and unit in `cell`. Both are empty if `cell` is blank, zero or a word such as `permanent`."""
    if is_blank(cell) or cell == "0" or _is_untimed(cell):
        return "", ""
    text = re.sub(r"^(?:an?|one) ", "1 ", normalize_text(cell).removesuffix(".")).replace("(s)", "s")
    text = re.sub(r"^(?:until )?(?:(?:a|the|your) )?(?:next )?(?=(?:short|long) rest$)", "1 ", text)
    match = _DURATION.fullmatch(text) if len(text) <= tokens.MAX_LENGTH else None
    if not match or (match[2] and match[2] not in _DURATION_UNITS):
        raise UserError(
            f"I cannot read {quote_input(cell)} in the duration column. Type it like 3 rounds, 1d4 days, 2 encounters, "
            "long rest or permanent, or move those words to the effect."
        )
    if not match[2]:
        raise UserError(f"the duration {quote_input(cell)} needs a unit. Type it like 1d4 days or 2 encounters.")
    unit = _DURATION_UNITS[match[2]]
    maximum = (
        durations.MAX_YEARS * durations.YEAR // durations.SECONDS_BY_UNIT[unit]
        if unit in durations.SECONDS_BY_UNIT
        else notation.MAX_NUMBER
    )
    amount = _validate_amount(match[1], maximum, f"the duration {quote_input(cell)}")
    return amount, unit if amount else ""


def _validate_amount(text: str, maximum: int, field_label: str) -> str:
    dice = text.replace(" ", "")
    max_total = notation.parse_notation(dice).bounds[1]
    if not 0 <= max_total <= maximum:
        raise UserError(f"{field_label} is out of range. Keep it between 0 and {maximum:,}.")
    return dice if max_total else ""
