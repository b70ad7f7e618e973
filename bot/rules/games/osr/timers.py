"""The timers of the `dies in` and `out for` columns.

A character holds the effective value of each timer. Each injury also holds the value that its own row set, so that
removing one injury can restore the timers of the others.
"""

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import ROUND, format_count, format_duration
from bot.rules.core.variables import Audience, Variable

DIES_AT = Variable[int | None]("dies_at", None, Audience.GM, is_timestamp=True)
UNCONSCIOUS_UNTIL = Variable[int | None]("unconscious_until", None, Audience.GM, is_timestamp=True)
_MAX_FORMATTED_ROUNDS = 9  # a longer duration is formatted in minutes


def list_injury_timers(character: Character, timer: Variable[int | None]) -> list[int]:
    """Return the values of `timer` on the injuries of `character`."""
    return [timestamp for injury in character.injuries if (timestamp := timer.get_value(injury)) is not None]


def clear_timer(update: CharacterUpdate, timer: Variable[int | None]) -> None:
    """Clear `timer` on the character and on each injury."""
    update.set_variable(timer, None)
    for injury in update.character.injuries:
        if timer.get_value(injury) is not None:
            update.set_injury_variable(injury, timer, None)


def format_timer(seconds: int) -> str:
    """Format `seconds` as a number of rounds if it is less than a minute, and as a duration otherwise."""
    round_count, remainder = divmod(seconds, ROUND)
    if remainder or round_count > _MAX_FORMATTED_ROUNDS:
        return format_duration(seconds)
    return format_count(round_count, "round")
