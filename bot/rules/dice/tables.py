"""Range tables, validated so that each roll matches exactly one row."""

from collections.abc import Iterable

from bot.errors import UserError


def format_range(low: int, high: int) -> str:
    if low == high:
        return str(low)
    return f"{low} to {high}" if min(low, high) < 0 else f"{low}–{high}"


def check_ranges(ranges: Iterable[tuple[int, int]], minimum: int, maximum: int) -> None:
    """Raise UserError unless every number from `minimum` to `maximum` is in exactly one of `ranges`."""
    errors = []
    covered_through = minimum - 1
    for low, high in sorted(ranges):
        if low > high or low < minimum or high > maximum:
            errors.append(f"{format_range(low, high)} is not a range within {format_range(minimum, maximum)}")
            continue
        if low > covered_through + 1:
            errors.append(f"a gap at {format_range(covered_through + 1, low - 1)}")
        elif low <= covered_through:
            errors.append(f"an overlap at {format_range(low, min(high, covered_through))}")
        covered_through = max(covered_through, high)
    if covered_through < maximum:
        errors.append(f"a gap at {format_range(covered_through + 1, maximum)}")
    if errors:
        overflow_text = f"; and {len(errors) - 10} more" if len(errors) > 10 else ""
        raise UserError(
            f"Each roll must land on one row: {'; '.join(errors[:10])}{overflow_text}. Fix the table and try again."
        )


class RangeTable[Entry]:
    """A built-in table for the numbers 1 to `maximum`. Any other number maps to the nearest row."""

    def __init__(self, maximum: int, *rows: tuple[int, int, Entry]) -> None:
        check_ranges(((low, high) for low, high, _ in rows), 1, maximum)
        self.maximum = maximum
        self.rows = rows

    def __getitem__(self, number: int) -> Entry:
        return next(entry for low, high, entry in self.rows if low <= max(1, min(number, self.maximum)) <= high)
