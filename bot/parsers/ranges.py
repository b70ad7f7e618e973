"""Parsing of a table row's roll range, and inference of a table's dice formula."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from bot.errors import UserError
from bot.parsers.cells import normalize_text
from bot.rules.dice import notation, table_dice
from bot.text_formatting import quote_input

_STANDARD_DIE_SIDES = (2, 3, 4, 6, 8, 10, 12, 20, 30, 100, 1_000)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NUMBER = r"([-+]?[0-9]{1,7})(?:[.,]0{1,2}|\.|%)?"
_CLOSED_RANGE = re.compile(rf"{_NUMBER}(?: ?(?:-+|to|through|~|\.\.\.?) ?{_NUMBER})?")
_NEGATIVE_RANGE = re.compile(r"(-[0-9]{1,7}) ?-(-[0-9]{1,7})")  # `_CLOSED_RANGE` would read `--` as one dash
_NUMBER_LIST = re.compile(r"[0-9]{1,7}(?:(?:, ?| or | & )[0-9]{1,7})+")
_AT_LEAST = re.compile(rf"{_NUMBER} ?(?:\+|(?:or|and) (?:more|higher|above|over|up|greater))|(?:>=|≥) ?{_NUMBER}")
_AT_MOST = re.compile(rf"{_NUMBER} (?:or|and) (?:less|lower|below|under|fewer)|(?:<=|≤|up to) ?{_NUMBER}")
_STRICT_INEQUALITY = re.compile(rf"([<>]) ?{_NUMBER}")
_DAY_AND_MONTH = re.compile(r"([0-9]{1,2})[-. ]+([a-z]{3})|([a-z]{3})[-. ]+([0-9]{1,2})")
_ISO_DATE = re.compile(r"[0-9]{2}([0-9]{2})-([0-9]{2})-([0-9]{2})(?: 00:00:00)?")
_HEADING_DICE = re.compile(
    r"(?<![a-z0-9])[0-9]{0,3}d ?(?:[0-9]{1,4}|%)(?:k[hl]?[0-9]{0,3}|[a-z]{1,2}[<>]?[0-9]{1,4})?(?![a-z0-9])"
)
_DICE_WITH_BONUS = re.compile(r"\b([0-9]{0,3}d[0-9]{1,4})[*_` ]{0,4}(?:\+|plus |minus )[*_ (]{0,4}(?!d[0-9])[a-z]")
_TRAILING_TERMS = re.compile(
    r"(?: ?[-+] ?(?:[0-9]{0,3}d)?[0-9]{1,4}\b){0,5}"
    # captured so that validation rejects it
    r"(?:!| ?[*×x/] ?[0-9]{1,4}\b| (?:with )?(?:dis|(?:dis)?adv(?:antage)?)\b)?"
)


class RollRange(NamedTuple):
    """An inclusive range of roll totals. An open bound is None."""

    low: int | None
    high: int | None


def parse_range(cell: str, previous_high: int | None = None) -> RollRange | None:
    """Return the range in `cell`, or None if it has none. `previous_high` is the previous row's upper bound."""
    if len(cell) > 40:
        return None
    text = normalize_text(cell).removeprefix("=").strip("'\"():")
    if match := _NEGATIVE_RANGE.fullmatch(text) or _CLOSED_RANGE.fullmatch(text):
        return _parse_closed_range(match[1], match[2], previous_high)
    if match := _AT_LEAST.fullmatch(text):
        return RollRange(int(match[1] or match[2]), None)
    if match := _AT_MOST.fullmatch(text):
        return RollRange(None, int(match[1] or match[2]))
    if match := _STRICT_INEQUALITY.fullmatch(text):
        return RollRange(None, int(match[2]) - 1) if match[1] == "<" else RollRange(int(match[2]) + 1, None)
    if _NUMBER_LIST.fullmatch(text):
        numbers = [int(number) for number in re.findall("[0-9]+", text)]
        is_consecutive = all(number == numbers[0] + offset for offset, number in enumerate(numbers))
        return RollRange(numbers[0], numbers[-1]) if is_consecutive else None
    return _recover_range_from_date(text, previous_high)


def _parse_closed_range(low_text: str, high_text: str | None, previous_high: int | None) -> RollRange:
    """Parse a range's bounds. Zeros denote a die's highest face, and spreadsheets shorten a single `00` to `0`."""
    low = int(low_text)
    if high_text is not None and int(high_text) < low <= 0:  # negative ranges often count down, as in `-1 to -3`
        return RollRange(int(high_text), low)
    if high_text is not None:
        is_highest_face = low > 0 and not high_text.strip("0")
        return RollRange(low, 10 ** max(len(high_text), len(str(low))) if is_highest_face else int(high_text))
    if low_text in {"00", "000"}:
        low = 10 ** len(low_text)
    elif low == 0 and previous_high in {9, 99, 999}:
        low = previous_high + 1
    return RollRange(low, low)


def _recover_range_from_date(text: str, previous_high: int | None) -> RollRange | None:
    """Return the range that a spreadsheet converted to the date `text`, or None if `text` is not a date.

    `3-4` becomes 4 March or 3 April, and `1-40` becomes January 1940. The smaller number is the lower bound.
    """
    if (match := _DAY_AND_MONTH.fullmatch(text)) and (month_name := match[2] or match[3]) in _MONTHS:
        return RollRange(*sorted((_MONTHS.index(month_name) + 1, int(match[1] or match[4]) or 100)))
    if match := _ISO_DATE.fullmatch(text):
        year, month, day = map(int, match.groups())
        if day == 1 and month == (previous_high or 0) + 1:
            return RollRange(month, year or 100)
        return RollRange(*sorted((month, day)))
    return None


def find_heading_dice(heading: str) -> str:
    if normalize_text(heading[:100]) in {"%", "percentile"}:
        return "1d100"
    return next(find_dice_formulas(heading[:100]), "")


def find_dice_formulas(source_text: str) -> Iterator[str]:
    text = normalize_text(source_text)
    for match in _HEADING_DICE.finditer(text):
        trailing_terms = _TRAILING_TERMS.match(text, match.end())
        dice = (match[0] + (trailing_terms[0] if trailing_terms else "")).replace(" ", "").replace("%", "100")
        yield f"1{dice}" if dice.startswith("d") else dice


def find_dice_with_bonus(source_text: str) -> str:
    """Return the dice of a phrase such as `Roll 1d12 + excess damage` in `source_text`, or "" if it has none."""
    match = _DICE_WITH_BONUS.search(normalize_text(source_text))
    return next(find_dice_formulas(match[1]), "") if match else ""


def resolve_digit_dice(dice: str, ranges: Sequence[RollRange]) -> str:
    """Return the digit-dice formula that `dice` denotes, or else `dice`.

    `d66` denotes one d6 per digit, unless `ranges` has a bound that only a 66-sided die can produce.
    """
    normalized = normalize_text(dice).replace(" ", "")
    for formula, (digit_count, sides) in table_dice.DIGIT_DICE.items():
        die = formula.partition(" ")[0]
        if digit_count == 2 and normalized in {f"1d{sides}*10+1d{sides}", f"(1d{sides}*10)+1d{sides}"}:
            return formula
        if normalized in {die, f"1{die}"} and all(
            bound is None or bound >= 10 ** (digit_count - 1) for bound in chain(*ranges)
        ):
            return formula
    return dice


def is_matching_formula(dice: str, ranges: Sequence[RollRange]) -> bool:
    """Return whether the outer bounds of `ranges` match the minimum and maximum totals of `dice`."""
    try:
        lowest, highest = get_formula_bounds(dice)
    except UserError:
        return False
    numbers = [bound for bound in chain(*ranges) if bound is not None]
    is_low_matched = min(numbers) >= lowest if any(low is None for low, _ in ranges) else min(numbers) == lowest
    is_high_matched = max(numbers) <= highest if any(high is None for _, high in ranges) else max(numbers) == highest
    return is_low_matched and is_high_matched


def infer_dice_formula(ranges: Sequence[RollRange]) -> str:
    """Infer a formula from `ranges`. The fallback is the next standard die, so a missing row is reported as a gap."""
    numbers = [number for roll_range in ranges for number in roll_range if number is not None]
    lowest = 1 if any(low is None for low, _ in ranges) else min(numbers)
    highest = max(numbers)
    has_open_high = any(high is None for _, high in ranges)
    for formula, (digit_count, sides) in table_dice.DIGIT_DICE.items():
        if (lowest, highest) == (int("1" * digit_count), int(str(sides) * digit_count)):
            return formula
    if 2 <= lowest <= 4 and not has_open_high and highest in [lowest * sides for sides in (4, 6, 8, 10, 12)]:
        return f"{lowest}d{highest // lowest}"
    if all(low == high for low, high in ranges):
        return f"1d{max(highest, 1)}"
    if 100 < highest < 1_000 and (has_open_high or 100 in numbers):  # totals above 100 require a bonus
        return "1d100"
    return f"1d{next((sides for sides in _STANDARD_DIE_SIDES if sides >= highest), highest)}"


def get_formula_bounds(formula: str) -> tuple[int, int]:
    try:
        expression = table_dice.parse_imported_formula(formula)
    except UserError:
        expression = None
    if expression is None or not expression.dice_groups:
        raise UserError(
            f"I cannot roll {quote_input(formula)} for this table. "
            f"Use plain dice of up to {notation.MAX_SIDES:,} faces, like 1d100 or 2d6."
        )
    return expression.bounds
