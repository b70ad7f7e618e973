"""Parsing and formatting of game-time durations."""

from random import Random

import pytest

from bot.errors import UserError
from bot.rules.core.durations import format_duration, parse_duration
from tests.support.character_driver import DAY, HOUR, YEAR


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1s", 1),
        ("10 rounds", 60),
        ("90m", 5_400),
        ("1.5h", 5_400),
        ("1,5 h", 5_400),
        (".5d", 12 * HOUR),
        ("2 Days", 2 * DAY),
        ("1d 6h", 30 * HOUR),
        ("1d6h", 30 * HOUR),
        (" 1 day, and 6 hours ", 30 * HOUR),
        ("2w", 14 * DAY),
        ("2 months", 60 * DAY),
        ("101y", 101 * 365 * DAY),
        ("10000 years", 10_000 * YEAR),
    ],
)
def test_duration_formats_are_parsed(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["8", "1.5"], "needs a unit"),
        (["", "-3h", "soon", "1d6", "3 fortnights", "1h 2x", "1,000y", "9" * 5_000 + "h"], "not a duration"),
        (["0h", "0.1s", "10000y 1s"], "more than zero and at most 10,000 years"),
    ],
)
def test_parse_errors_state_cause_and_examples(texts, cause):
    for text in texts:
        with pytest.raises(UserError, match=f"{cause}.*90m"):
            parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(0, "no time"), (61, "1 minute 1 second"), (30 * HOUR, "1 day 6 hours"), (1_000 * YEAR, "1,000 years")],
)
def test_duration_is_formatted(seconds, expected):
    assert format_duration(seconds) == expected


def test_fuzzed_text_is_rejected_or_round_trips():
    rng = Random(1)
    parsed_count = 0
    fragments = [*"0123456789" * 2, *"dhmswr" * 3, *"  .,-+²٣ſ\n\0", "mo", " days", " and "]
    for _ in range(5_000):
        try:
            seconds = parse_duration("".join(rng.choices(fragments, k=rng.randint(1, 5))))
        except UserError:
            continue
        assert parse_duration(format_duration(seconds).replace(",", "")) == seconds
        parsed_count += 1
    assert parsed_count > 200
