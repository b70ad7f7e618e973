"""Interface for rounds that a time advance can apply in a batch."""

from abc import ABC, abstractmethod

from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent


class DeterministicRoundsComponent(RuleComponent, ABC):
    """A component with deterministic rounds: they roll no dice and change neither the status nor any timer."""

    @abstractmethod
    def count_deterministic_rounds(self, update: CharacterUpdate) -> int:
        """Return how many upcoming rounds are deterministic, assuming no other component needs rounds and no event is
        due.
        """

    @abstractmethod
    def apply_deterministic_rounds(self, update: CharacterUpdate, timestamps: range) -> None:
        """Apply the result of `end_round` at each of `timestamps`, the last of which is `update.now`."""
