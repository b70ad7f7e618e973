"""The countdowns of an injury: their initial values, and their replacement by /injury edit."""

from bot.rules.core.character import Injury, InjuryDetails
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.roll_tables import PERMANENT_UNIT, RollTableRow
from bot.rules.mechanics.table_rolls import RolledRowValues, roll_row_values


def build_countdowns(rolled_values: RolledRowValues, start_time: int) -> InjuryDetails:
    return InjuryDetails(
        ends_at=start_time + rolled_values.seconds if rolled_values.seconds else None,
        fights_left=rolled_values.encounters,
        sessions_left=rolled_values.sessions,
        rests_left=rolled_values.rests,
    )


def get_countdown_time(update: CharacterUpdate, injury: Injury) -> int:
    """Return the current time for the timers of `injury`, which are paused while its bearer is dead or retired."""
    character = update.character
    if character.is_dead:
        return max(character.status_started_at, injury.started_at)
    return update.now if character.retired_at is None else character.retired_at


def replace_duration(update: CharacterUpdate, injury: Injury, duration_row: RollTableRow) -> Injury:
    """Replace the countdowns of `injury` with the duration of `duration_row`, from now. No duration is permanent."""
    countdowns = build_countdowns(roll_row_values(duration_row, update.dice), get_countdown_time(update, injury))
    injury = update.update_injury(injury, **countdowns)
    return update.update_injury(
        injury, edited_unit=duration_row.unit or PERMANENT_UNIT, fight_id=update.context.fight_id
    )


def get_duration_unit(injury: Injury) -> str:
    """Return the unit of the duration from /injury edit or from a custom row, or "" if the ruleset decides it."""
    return injury.edited_unit or (injury.row.unit if injury.row else "")
