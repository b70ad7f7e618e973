"""Reactions: changes that a target applies to a hit after it has been announced."""

from enum import StrEnum


class Reaction(StrEnum):
    STAY_AT_1_HP = "1 hp"
    SHIELD_BLOCK = "shield block"

    @property
    def label(self) -> str:
        return "Stay at 1 HP" if self is Reaction.STAY_AT_1_HP else "Shield Block"
