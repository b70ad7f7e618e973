"""Records the dice that the rules roll for each character, and supplies the same dice to a replay."""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple, override

from bot.rules.dice.roller import DiceRoller


class DieResult(NamedTuple):
    purpose: str  # `DiceRoller.purpose` at the time of the roll
    sides: int
    face: int
    is_typed: bool


class CharacterDice(DiceRoller):
    """One character's dice in one command. Each die that `source` rolls is appended to `new_dice`.

    A die of `recorded_dice` with the same purpose and sides is used first. Matching by purpose keeps each roll's
    die when a replay no longer makes an earlier roll.
    """

    def __init__(self, source: DiceRoller, recorded_dice: Iterable[DieResult] = ()) -> None:
        self.last_was_typed = False
        self.new_dice: list[DieResult] = []
        self._source = source
        self._recorded_dice: defaultdict[tuple[str, int], deque[DieResult]] = defaultdict(deque)
        for die in recorded_dice:
            self._recorded_dice[die.purpose, die.sides].append(die)

    @override
    def roll_die(self, sides: int, *, secret: bool = False, thresholds: tuple[int, ...] = ()) -> int:
        die = self._take_recorded_die(sides)
        if die is None:
            face = self._source.roll_die(sides, secret=secret, thresholds=thresholds)
            die = DieResult(self.purpose, sides, face, self._source.last_was_typed)
            self.new_dice.append(die)
        self.last_was_typed = die.is_typed
        return die.face

    @override
    def roll_random(self, sides: int, thresholds: tuple[int, ...] = ()) -> int:
        die = self._take_recorded_die(sides)
        if die is None:
            die = DieResult(self.purpose, sides, self._source.roll_random(sides, thresholds), is_typed=False)
            self.new_dice.append(die)
        return die.face

    @override
    def roll_sum(self, sides: int, count: int) -> int:
        """Roll without recording. Only a time advance uses this, and it is never replayed."""
        return self._source.roll_sum(sides, count)

    @override
    def roll_face_counts(self, sides: int, count: int) -> list[int]:
        """Roll without recording, as `roll_sum` does."""
        return self._source.roll_face_counts(sides, count)

    @property
    @override
    def has_typed_faces(self) -> bool:
        return self._source.has_typed_faces

    @override
    def check_all_faces_used(self) -> None:
        self._source.check_all_faces_used()

    def get_unused_dice(self) -> list[DieResult]:
        return [die for queue in self._recorded_dice.values() for die in queue]

    def _take_recorded_die(self, sides: int) -> DieResult | None:
        queue = self._recorded_dice.get((self.purpose, sides))
        return queue.popleft() if queue else None
