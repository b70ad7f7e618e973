"""Parsing of effect durations, and formatting of the remaining duration."""

import re
from typing import NamedTuple

from bot.errors import UserError
from bot.rules.core.durations import (
    MAX_YEARS,
    MINUTE,
    ROUND,
    SECONDS_BY_UNIT,
    YEAR,
    format_count,
    format_duration,
    format_rounded_duration,
    parse_duration,
)
from bot.rules.core.effect import Effect, ExpiryCondition
from bot.rules.dice import notation
from bot.rules.dice.expression import RollFunction
from bot.text_formatting import quote_input

MIN_INTERVAL_SECONDS = MINUTE
MAX_INTERVAL_SECONDS = YEAR
MAX_REQUIRED_SUCCESSES = 99
_EXPIRY_BY_PHRASE = frozendict(
    {
        "start of turn": ExpiryCondition.TURN_STARTS,
        "end of turn": ExpiryCondition.NEXT_TURN_ENDS,
        "fight": ExpiryCondition.FIGHT_ENDS,
        "end of fight": ExpiryCondition.FIGHT_ENDS,
        "encounter": ExpiryCondition.FIGHT_ENDS,
        "short rest": ExpiryCondition.SHORT_REST,
        "long rest": ExpiryCondition.LONG_REST,
        "removed": ExpiryCondition.REMOVED,
    }
)
# Each label completes the phrase “until …”.
EXPIRY_LABELS = frozendict(
    {
        ExpiryCondition.REMOVED: "it is removed",
        ExpiryCondition.TIME: "its time is up",
        ExpiryCondition.TURN_STARTS: "the next turn starts",
        ExpiryCondition.NEXT_TURN_ENDS: "the next turn ends",
        ExpiryCondition.THIS_TURN_ENDS: "this turn ends",
        ExpiryCondition.FIGHT_ENDS: "the fight ends",
        ExpiryCondition.SHORT_REST: "a short rest",
        ExpiryCondition.LONG_REST: "a long rest",
    }
)
SUGGESTED_DURATIONS = (
    "1 round",
    "1 minute",
    "start of turn",
    "end of turn",
    "fight",
    "1 hour",
    "short rest",
    "long rest",
)
_FILLER_WORDS = re.compile(r"\b(?:until|till|for|the|an?|next|my|its|their)\b")
_DICE_DURATION = re.compile(r"(.*d[0-9%][^a-z]*?)( ?)([a-z]+)")
_EXAMPLES = "Type 3 rounds, 1d4 rounds, 1 minute, 8h, start of turn, end of turn, fight, short rest or long rest."
_AMBIGUOUS_INTERVAL = re.compile(r"d[0-9%]")  # `parse_duration` would read `1d6 hours` as 30 hours
_INTERVAL_EXAMPLES = "Type an interval from 1 minute to 1 year, like 10 minutes, 8h, 1 day, 1d 6h or 1w."


class EffectDuration(NamedTuple):
    expiry: ExpiryCondition
    seconds: int = 0  # a multiple of `ROUND`
    breakdown: str = ""


def roll_duration(text: str, die: RollFunction) -> EffectDuration:
    phrase = " ".join(_FILLER_WORDS.sub(" ", text.casefold()).split())
    if phrase in _EXPIRY_BY_PHRASE:
        return EffectDuration(_EXPIRY_BY_PHRASE[phrase])
    if (match := _DICE_DURATION.fullmatch(phrase)) and match[3] in SECONDS_BY_UNIT:
        if not match[2]:
            raise UserError(f"{quote_input(text)} could be dice or days. Put a space in it: 1d6 hours, or 1d 6h.")
        expression, unit = notation.parse_notation(match[1]), SECONDS_BY_UNIT[match[3]]
        if expression.bounds[0] < 1 or expression.bounds[1] * unit > MAX_YEARS * YEAR:
            raise UserError(f"{quote_input(text)} could come to no time, or to over {MAX_YEARS:,} years. {_EXAMPLES}")
        total, breakdown = expression.evaluate_expression(die)
        return EffectDuration(
            ExpiryCondition.TIME, _round_up_to_rounds(total * unit), f"{breakdown} = {total} {match[3]}"
        )
    try:
        return EffectDuration(
            ExpiryCondition.TIME,
            _round_up_to_rounds(parse_duration(f"1 {phrase}" if phrase in SECONDS_BY_UNIT else phrase)),
        )
    except UserError:
        raise UserError(f"An effect cannot last {quote_input(text)}. {_EXAMPLES}") from None


def parse_interval(text: str) -> int:
    """Return the seconds between an affliction's ticks, from the `every` option."""
    phrase = " ".join(re.sub(r"\b(?:every|each|per|an?)\b", " ", text.casefold()).split())
    if _AMBIGUOUS_INTERVAL.search(phrase):
        raise UserError(f"every takes a fixed interval, and {quote_input(text)} looks like dice. {_INTERVAL_EXAMPLES}")
    try:
        seconds = parse_duration(f"1 {phrase}" if phrase in SECONDS_BY_UNIT else phrase)
    except UserError:
        raise UserError(f"every cannot be {quote_input(text)}. {_INTERVAL_EXAMPLES}") from None
    if not MIN_INTERVAL_SECONDS <= seconds <= MAX_INTERVAL_SECONDS:
        raise UserError(
            f"every is from 1 minute to 1 year, not {quote_input(text)}. Without every, an effect ticks each round."
        )
    return seconds


def format_interval(seconds: int) -> str:
    """Format `seconds` as a frequency, such as `every day` or `every 8 hours`."""
    return f"every {re.sub(r'^1 (?=[a-z]+$)', '', format_duration(seconds))}"


def _round_up_to_rounds(seconds: int) -> int:
    return seconds + -seconds % ROUND


def format_remaining_duration(effect: Effect, now: int) -> str:
    """Return the remaining duration of `effect` at `now`, or "" if it lasts until removed."""
    if effect.until is not ExpiryCondition.TIME or effect.ends_at is None:
        return "" if effect.until is ExpiryCondition.REMOVED else f"until {EXPIRY_LABELS[effect.until]}"
    seconds = _round_up_to_rounds(effect.ends_at - now)
    if seconds <= 0:
        return "ends this round"
    return (
        format_count(seconds // ROUND, "round")
        if seconds <= 2 * MINUTE
        else format_rounded_duration(seconds + -seconds % MINUTE)
    )
