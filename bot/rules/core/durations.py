"""Parse and format durations of game time, in seconds."""

import re
from fractions import Fraction

from bot.errors import UserError
from bot.text_formatting import quote_input

ROUND = 6
MINUTE = 60
HOUR = 3_600
DAY = 86_400
WEEK = 7 * DAY
MONTH = 30 * DAY
YEAR = 365 * DAY
MAX_YEARS = 10_000

SECONDS_BY_UNIT = frozendict(
    {
        spelling: seconds
        for seconds, spellings in {
            1: "s sec secs second seconds",
            ROUND: "r rd rds round rounds",
            MINUTE: "m min mins minute minutes",
            HOUR: "h hr hrs hour hours",
            DAY: "d day days",
            WEEK: "w wk wks week weeks",
            MONTH: "mo mos month months",
            YEAR: "y yr yrs year years",
        }.items()
        for spelling in spellings.split()
    }
)
_TERM_PATTERN = r"([0-9]{1,12}(?:[.,][0-9]{1,2})?|\.[0-9]{1,2}) ?([a-z]+)"
_USAGE_HINT = "Type a duration like 90m, 1.5h, 2 days, 1d 6h or 3w."


def parse_duration(text: str) -> int:
    normalized_text = " ".join(re.sub(r",(?![0-9])|\band\b", " ", text.casefold()).split())
    terms = re.findall(_TERM_PATTERN, normalized_text)
    if not re.fullmatch(rf"(?:{_TERM_PATTERN} ?)+", normalized_text) or any(
        unit not in SECONDS_BY_UNIT for _, unit in terms
    ):
        cause = "needs a unit" if normalized_text.replace(".", "").isdigit() else "is not a duration"
        raise UserError(f"{quote_input(text)} {cause}. {_USAGE_HINT}")
    seconds = round(sum(Fraction(number.replace(",", ".")) * SECONDS_BY_UNIT[unit] for number, unit in terms))
    if not 0 < seconds <= MAX_YEARS * YEAR:
        raise UserError(f"A skip is more than zero and at most {MAX_YEARS:,} years. {_USAGE_HINT}")
    return seconds


def format_duration(seconds: int) -> str:
    terms = []
    seconds = max(0, seconds)
    for unit, unit_seconds in (("year", YEAR), ("day", DAY), ("hour", HOUR), ("minute", MINUTE), ("second", 1)):
        number, seconds = divmod(seconds, unit_seconds)
        if number:
            terms.append(format_count(number, unit))
    return " ".join(terms) or "no time"


def format_rounded_duration(seconds: int) -> str:
    """Format `seconds` rounded up to its two largest units, so that advancing by the result covers the duration."""
    return format_duration(seconds + -seconds % _get_rounding_unit(seconds))


def format_elapsed_time(seconds: int) -> str:
    """Format `seconds` rounded down to its two largest units."""
    return format_duration(seconds - seconds % _get_rounding_unit(seconds))


def format_relative_time(seconds: int) -> str:
    """Format a time `seconds` in the future, such as `in 3 days`."""
    return f"in {format_rounded_duration(seconds)}" if seconds > 0 else "as soon as time passes"


def _get_rounding_unit(seconds: int) -> int:
    unit_pairs = ((YEAR, DAY), (DAY, HOUR), (HOUR, MINUTE))
    return next((smaller_unit for unit, smaller_unit in unit_pairs if seconds >= unit), 1)


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def get_next_boundary(origin: int, period: int, now: int) -> int:
    """Return the first timestamp after `now` that is a multiple of `period` after `origin`."""
    return now + period - (now - origin) % period


def is_boundary(origin: int, period: int, now: int) -> bool:
    return now > origin and (now - origin) % period == 0


def count_boundaries(origin: int, period: int, start: int, end: int) -> int:
    return (end - origin) // period - (start - origin) // period
