"""Skill checks with the four degrees of success."""

from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.saving_throw import SuccessDegree, get_degree, get_thresholds
from bot.rules.core.value_types import SkillCheck


def roll_check(
    update: CharacterUpdate, title: str, check: SkillCheck, dc: int, *, is_dc_secret: bool = False
) -> SuccessDegree:
    """Roll and report `check` against `dc`, and return its degree of success."""
    total, breakdown = update.roll_d20(check.bonus, dc, thresholds=get_thresholds(check.bonus, dc))
    degree = get_degree(total - check.bonus, check.bonus, dc)
    update.add_check_event(f"{title}: {degree.label}", breakdown, check, None if is_dc_secret else dc)
    if is_dc_secret:
        update.add_event(f"DC {dc}", secret=True)
    return degree
