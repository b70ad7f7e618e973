"""Interface for affliction ticks that a time advance defers and applies in a batch."""

from abc import ABC, abstractmethod

from bot.rules.core.character_update import CharacterUpdate


class TickBatch(ABC):
    """The ticks of one character up to `end_time`. They cannot change the status or end an effect.

    The character has no other scheduled event until after `end_time`.
    """

    end_time: int

    @abstractmethod
    def apply_ticks(self, update: CharacterUpdate, timestamp: int) -> None:
        """Apply the ticks up to and including `timestamp`, which is at most `end_time`, and the time between them."""

    @abstractmethod
    def extend_end_time(self, update: CharacterUpdate) -> bool:
        """Move `end_time` later if the dice so far allow it, and return whether it moved.

        Called after the ticks up to `end_time` have been applied.
        """

    @abstractmethod
    def is_near_zero_hp(self, update: CharacterUpdate) -> bool:
        """Return whether the worst dice would reduce the character to 0 HP too soon for another batch."""
