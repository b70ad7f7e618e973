"""Text events that describe changes to a character."""

from enum import StrEnum

from msgspec import field

from bot.rules.core.persistent_struct import PersistentStruct


class EventKind(StrEnum):
    NOTE = "note"
    ROLL = "roll"
    BLOOD = "blood"
    EFFECT = "effect"
    EFFECT_END = "ending"
    STATUS = "status"
    DEATH = "death"  # adds no information beyond the character's status
    WARNING = "warning"
    RULING = "ruling"  # the game waits for the GM


class Event(PersistentStruct, frozen=True):
    """A plain-text event without the character's name. `numeric_detail` is public only for a player character."""

    text: str
    numeric_detail: str = field(default="", name="numbers")
    kind: EventKind = EventKind.NOTE
    secret: bool = False
    offset_seconds: int = field(default=0, name="at")  # since the start of the time advance
    last_offset_seconds: int = field(default=0, name="until")  # offset of the last occurrence of a repeated event

    @property
    def is_status_change(self) -> bool:
        return self.kind is EventKind.STATUS or self.kind is EventKind.DEATH
