"""Conversion of system random bytes to die faces."""

from collections import Counter
from itertools import cycle, islice
from random import SystemRandom

import pytest

from bot.rules.dice.roller import DiceRoller


@pytest.mark.parametrize("sides", [1, 6, 20, 100])
def test_uniform_bytes_give_uniform_faces_across_buffer_refills(sides, monkeypatch):
    stream = cycle(range(256))
    monkeypatch.setattr(SystemRandom, "randbytes", lambda _, size: bytes(islice(stream, size)))
    dice = DiceRoller(SystemRandom())
    assert Counter(dice.roll_random(sides) for _ in range(sides * 1_024)) == dict.fromkeys(range(1, sides + 1), 1_024)
