"""The cooldown of Battle Medicine: one day for each pair of helper and patient."""

import re

from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import DAY, format_relative_time
from bot.rules.core.variables import Audience, Variable

LAST_USED_AT = Variable[int | None]("battle_medicine_at", None, Audience.GM, is_timestamp=True)
# Space-separated `helper_id:seconds` pairs. The seconds count back from LAST_USED_AT, so they shift with it.
HELPER_OFFSETS = Variable("battle_medicine_helpers", "", Audience.GM)
VARIABLES = (LAST_USED_AT, HELPER_OFFSETS)


def start_cooldown(update: CharacterUpdate, helper_ids: list[int]) -> None:
    """Record a use by the first of `helper_ids` who has no cooldown on this patient. Refuse if all have one."""
    use_times = {
        previous_id: use_time
        for previous_id, use_time in _get_use_times(update.character).items()
        if update.now < use_time + DAY
    }
    helper_id = next((candidate_id for candidate_id in helper_ids if candidate_id not in use_times), None)
    if helper_id is None:
        wait_text = format_relative_time(min(use_times[candidate_id] for candidate_id in helper_ids) + DAY - update.now)
        raise UserError(
            f"In a fight, /treat is Battle Medicine: once a day for each helper and patient. "
            f"You can use it on {update.character.name} again {wait_text}."
        )
    use_times[helper_id] = update.now
    update.set_variable(LAST_USED_AT, update.now)
    offsets = (f"{previous_id}:{update.now - use_time}" for previous_id, use_time in use_times.items())
    update.set_variable(HELPER_OFFSETS, " ".join(offsets))


def _get_use_times(patient: Character) -> dict[int, int]:
    """Return the game time of each helper's last use on `patient`, by helper ID."""
    last_used_at = LAST_USED_AT.get_value(patient) or 0
    pairs = re.findall(r"([0-9]{1,20}):([0-9]{1,20})", HELPER_OFFSETS.get_value(patient))
    return {int(helper_id): last_used_at - int(offset) for helper_id, offset in pairs}
