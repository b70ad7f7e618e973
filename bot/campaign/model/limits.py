"""Size limits of one campaign, which bound the duration of its largest action."""

from collections.abc import Iterable

from bot.errors import UserError
from bot.rules.core.character import Character

MAX_CHARACTERS_PER_PLAYER = 50  # includes retired characters
MAX_INJURIES_AND_SCARS = 5_000


def count_injuries_and_scars(characters: Iterable[Character]) -> int:
    return sum([len(character.injuries) + len(character.scars) for character in characters])


def check_injury_limit(before: Iterable[Character], after: Iterable[Character]) -> None:
    """Raise `UserError` if `after` exceeds `MAX_INJURIES_AND_SCARS` and has more of them than `before`."""
    count = count_injuries_and_scars(after)
    if count > MAX_INJURIES_AND_SCARS and count > count_injuries_and_scars(before):
        raise UserError(
            f"A campaign holds at most {MAX_INJURIES_AND_SCARS:,} injuries and scars. "
            "The GM can /injury remove or /character remove some."
        )
