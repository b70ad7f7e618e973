"""Parses the cells of a roll table's `dies in`, `out for` and `heals` columns."""

import re

from bot.errors import UserError
from bot.parsers.cells import normalize_text
from bot.rules.core.character import MAX_HP
from bot.rules.core.durations import MAX_YEARS, SECONDS_BY_UNIT, YEAR
from bot.rules.core.roll_tables import DiceDuration
from bot.rules.dice import notation

_UNITS_BY_SECONDS = frozendict(
    {
        SECONDS_BY_UNIT[unit]: unit
        for unit in ("seconds", "rounds", "minutes", "hours", "days", "weeks", "months", "years")
    }
)
_TERM = r"(?:[0-9]*d[0-9]+|[0-9]+)"
_SUM = rf"{_TERM}(?: ?[-+] ?{_TERM})*"
# A multiplied sum needs parentheses, because `1d6+2 x 10` is ambiguous.
_AMOUNT = rf"((?:{_TERM}|\({_SUM}\)) ?[x×*] ?[0-9]+|\({_SUM}\)|{_SUM})(?:[.,]0{{1,2}})?"
_DURATION = re.compile(rf"(?:(?:in|for|after) )?{_AMOUNT} ?([a-z]*)")
_HEALING = re.compile(rf"\+? ?{_AMOUNT}(?: ?(?:hp|hit ?points?))?")
_DURATION_HINT = "Type it like 3 rounds, 1d6+2 rounds, 1 hour or 1d6 x 10 minutes."


def parse_dice_duration(cell: str) -> DiceDuration:
    text = re.sub(r"\b(?:an?|one) (?=[a-z])", "1 ", normalize_text(cell)).replace("(s)", "s")
    match = _DURATION.fullmatch(text)
    if match and match[2] in ("turn", "turns"):
        raise UserError("A turn is a round in some games and 10 minutes in others. " + _DURATION_HINT)
    if match and not match[2]:
        raise UserError(f"It needs a unit. {_DURATION_HINT}")
    if not match or match[2] not in SECONDS_BY_UNIT:
        raise UserError(_DURATION_HINT)
    duration = DiceDuration(_normalize_amount(match[1]), _UNITS_BY_SECONDS[SECONDS_BY_UNIT[match[2]]])
    validate_dice_duration(duration)
    return duration


def validate_dice_duration(duration: DiceDuration) -> None:
    if duration.unit not in _UNITS_BY_SECONDS.values():
        raise UserError(_DURATION_HINT)
    max_seconds = notation.parse_notation(duration.count).bounds[1] * SECONDS_BY_UNIT[duration.unit]
    if not 0 < max_seconds <= MAX_YEARS * YEAR:
        raise UserError(f"Keep it above zero and within {MAX_YEARS:,} years.")


def parse_healing(cell: str) -> str:
    """Return the amount in `cell`, in dice notation."""
    if not (match := _HEALING.fullmatch(normalize_text(cell))):
        raise UserError("Type the HP regained, like 3 or 1d4. The time that an injury takes to heal is its duration.")
    amount = _normalize_amount(match[1])
    validate_healing(amount)
    return amount


def validate_healing(amount: str) -> None:
    if not 0 < notation.parse_notation(amount).bounds[1] <= MAX_HP:
        raise UserError(f"Keep it between 1 and {MAX_HP:,} HP.")


def _normalize_amount(text: str) -> str:
    return re.sub("[x×]", "*", text.replace(" ", ""))
