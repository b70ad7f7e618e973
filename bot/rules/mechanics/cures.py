"""The /treat check that cures an injury from a custom table."""

from bot.errors import UserError
from bot.rules.core.character import Injury
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import HOUR, format_relative_time
from bot.rules.core.value_types import SkillCheck
from bot.rules.core.variables import Audience, Variable

# Game time of a player's most recent check to cure the injury.
LAST_CURE_ATTEMPT_AT = Variable[int | None]("tried_at", None, Audience.GM, is_timestamp=True)


def attempt_cure(update: CharacterUpdate, injuries: list[Injury], check: SkillCheck) -> None:
    """Roll `check` to cure the first of `injuries`, which must share one key and come from a row with a cure DC."""
    if len(keys := sorted({injury.key for injury in injuries})) > 1:
        raise UserError(f"Say which injury of {update.character.name}’s to treat: {', '.join(keys)}.")
    injury = injuries[0]
    if check.medic:
        raise UserError(f"Medicine adds nothing to the check for {injury.name}. Leave medic out, or put it in bonus.")
    if check.by_player:
        if check.dc is not None:
            raise UserError(f"{injury.name} has a DC of its own, which only the GM can change. Leave dc out.")
        if (attempted_at := LAST_CURE_ATTEMPT_AT.get_value(injury)) is not None and update.now < attempted_at + HOUR:
            raise UserError(
                f"{injury.name} was just treated. Try again {format_relative_time(attempted_at + HOUR - update.now)}."
            )
        injury = update.set_injury_variable(injury, LAST_CURE_ATTEMPT_AT, update.now)
    dc = check.dc
    if dc is None:
        dc = get_cure_dc(injury) or 0
    if update.roll_check("Treatment", check, dc, secret=not injury.revealed) >= dc:
        update.end_injury(injury, "is cured")


def get_cure_dc(injury: Injury) -> int | None:
    return injury.row.cure_dc if injury.row else None
