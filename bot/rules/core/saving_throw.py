"""A d20 saving throw and its result, shared by hits, concentration and effects."""

from enum import IntEnum
from typing import NamedTuple

from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.value_types import format_bonus

CRITICAL_MARGIN = 10


class SuccessDegree(IntEnum):
    CRITICAL_FAILURE = 0
    FAILURE = 1
    SUCCESS = 2
    CRITICAL_SUCCESS = 3

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def is_success(self) -> bool:
        return self >= SuccessDegree.SUCCESS


class SaveResult(NamedTuple):
    degree: SuccessDegree
    breakdown: str  # the roll and its DC, or the reason that no die was rolled
    face: int = 0  # 0 if no die was rolled

    @property
    def is_success(self) -> bool:
        return self.degree.is_success


class SavingThrow(NamedTuple):
    """One character's roll of d20 + `bonus` against `dc`."""

    dc: int
    bonus: int = 0
    is_bonus_assumed: bool = False
    has_advantage: bool = False
    has_critical_degrees: bool = False  # if False, the degree is SUCCESS or FAILURE

    def roll_result(self, update: CharacterUpdate, *, secret: bool = False) -> SaveResult:
        """Roll the save without adding an event. If `secret`, a player's typed faces are not used."""
        totals = get_thresholds(self.bonus, self.dc) if self.has_critical_degrees else (self.dc,)
        face, die_breakdown = update.roll_d20_face(
            tuple(total - self.bonus for total in totals), advantage=self.has_advantage, secret=secret
        )
        total = face + self.bonus
        if self.has_critical_degrees:
            degree = get_degree(face, self.bonus, self.dc)
        else:
            degree = SuccessDegree.SUCCESS if total >= self.dc else SuccessDegree.FAILURE
        if not (self.bonus or self.is_bonus_assumed):
            return SaveResult(degree, f"{die_breakdown} vs DC {self.dc}", face)
        assumed_suffix = " (bonus assumed)" if self.is_bonus_assumed else ""
        return SaveResult(
            degree, f"{die_breakdown} {format_bonus(self.bonus)} = {total}{assumed_suffix} vs DC {self.dc}", face
        )


def get_degree(face: int, bonus: int, dc: int) -> SuccessDegree:
    margin = face + bonus - dc
    if margin >= 0:
        degree = SuccessDegree.CRITICAL_SUCCESS if margin >= CRITICAL_MARGIN else SuccessDegree.SUCCESS
    else:
        degree = SuccessDegree.CRITICAL_FAILURE if margin <= -CRITICAL_MARGIN else SuccessDegree.FAILURE
    if face == 20:
        return SuccessDegree(min(degree + 1, SuccessDegree.CRITICAL_SUCCESS))
    return SuccessDegree(max(degree - 1, SuccessDegree.CRITICAL_FAILURE)) if face == 1 else degree


def get_thresholds(bonus: int, dc: int) -> tuple[int, ...]:
    """Return the totals at which the degree of success can change."""
    return 2 + bonus, dc - CRITICAL_MARGIN + 1, dc, dc + CRITICAL_MARGIN, 20 + bonus
