"""Roll dice, using faces typed by a member first and then the random number generator."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from random import Random, SystemRandom
from typing import override

from bot.errors import UserError
from bot.text_formatting import quote_input

MAX_TYPED_FACES = 1_000
_MAX_INDIVIDUAL_DICE = 8  # up to this count, `roll_sum` is faster without a binomial sample
_BUFFER_SIZE_BYTES = 8_192


class _BufferedSystemRandom(SystemRandom):
    """A SystemRandom that reads random bytes in blocks.

    Each read releases and reacquires the GIL, and a thread that does so for every die starves the other threads.
    """

    def __init__(self) -> None:
        super().__init__()
        self._buffer = bytearray()

    @override
    def random(self) -> float:
        return self.getrandbits(53) / 2**53

    @override
    def getrandbits(self, k: int) -> int:
        byte_count = k // 8 + 1
        if len(self._buffer) < byte_count:
            self._buffer += self.randbytes(byte_count + _BUFFER_SIZE_BYTES)
        random_bytes = self._buffer[:byte_count]
        del self._buffer[:byte_count]
        return int.from_bytes(random_bytes) >> (8 * byte_count - k)


class DiceRoller:
    purpose = ""  # identifies the rule that is rolling; it is stored with each die, so a value must not change

    def __init__(self, rng: Random, faces: Iterable[int] = (), *, by_gm: bool = True) -> None:
        self._rng = _BufferedSystemRandom() if isinstance(rng, SystemRandom) else rng
        self._typed_faces = deque(faces)
        self._by_gm = by_gm
        self.last_was_typed = False

    @contextmanager
    def use_purpose(self, purpose: str) -> Iterator[None]:
        """Set `purpose` for the dice that are rolled in this context."""
        previous_purpose, self.purpose = self.purpose, purpose
        try:
            yield
        finally:
            self.purpose = previous_purpose

    def roll_die(self, sides: int, *, secret: bool = False, thresholds: tuple[int, ...] = ()) -> int:
        """Roll a die that a rule specifies, using the next typed face if any. If `secret`, only a GM's typed faces are
        used.

        `thresholds` are the faces at which the outcome changes, so the odds calculation tries one face for each
        interval.
        """
        self.last_was_typed = bool(self._typed_faces) and (self._by_gm or not secret)
        if not self.last_was_typed:
            return self.roll_random(sides)
        face = self._typed_faces.popleft()
        if not 1 <= face <= sides:
            raise UserError(f"A d{sides} is next, and it cannot show {face}. Type a face from 1 to {sides}.")
        return face

    def roll_random(self, sides: int, thresholds: tuple[int, ...] = ()) -> int:
        """Roll a die from the random number generator, ignoring typed faces.

        Used for damage and for the injured side.
        """
        return self._rng.randrange(sides) + 1

    def roll_sum(self, sides: int, count: int) -> int:
        """Return the total of `count` random dice, in time that does not grow with `count`."""
        if sides == 1:
            return count
        if count <= _MAX_INDIVIDUAL_DICE:
            return sum(self.roll_random(sides) for _ in range(count))
        lower_sides = sides // 2
        upper_count = self._rng.binomialvariate(count, 1 - lower_sides / sides)
        lower_total = self.roll_sum(lower_sides, count - upper_count)
        upper_total = self.roll_sum(sides - lower_sides, upper_count)
        return lower_total + upper_total + upper_count * lower_sides

    def roll_face_counts(self, sides: int, count: int) -> list[int]:
        """Return how many of `count` random dice show each face, in time that does not grow with `count`."""
        face_counts = []
        for remaining_sides in range(sides, 0, -1):
            face_counts.append(self._rng.binomialvariate(count, 1 / remaining_sides))
            count -= face_counts[-1]
        return face_counts

    @property
    def has_typed_faces(self) -> bool:
        return bool(self._typed_faces)

    def check_all_faces_used(self) -> None:
        if self._typed_faces:
            unused_faces = quote_input(", ".join(map(str, self._typed_faces)))
            player_hint = "" if self._by_gm else " You can type only your own open rolls."
            raise UserError(
                f"These dice were left over: {unused_faces}. Type fewer faces, or leave dice out.{player_hint}"
            )


def parse_faces(text: str) -> list[int]:
    """Parse a list of faces such as `13, 2, 5`. `00` is 100, as on percentile dice."""
    tokens = text.replace(",", " ").replace(";", " ").split()
    if not tokens or not all(re.fullmatch(r"[0-9]{1,4}", token) for token in tokens):
        raise UserError(
            f"I cannot read {quote_input(text)} as dice. Type the faces you rolled with commas, like 13,2,5."
        )
    if len(tokens) > MAX_TYPED_FACES:
        raise UserError(f"Type at most {MAX_TYPED_FACES:,} faces at once.")
    return [100 if token == "00" else int(token) for token in tokens]
