"""Inference of a character's secret state from the public view. A player's odds are averaged over the hypotheses."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, override

from msgspec import msgpack

from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.character_update import RuleContext
from bot.rules.core.component import RuleComponent
from bot.rules.dice.roller import DiceRoller

MAX_BRANCH_COUNT = 5_000


class Hypothesis(NamedTuple):
    character: Character
    weight: float


class HasSecretState(RuleComponent, ABC):
    """A component with state whose existence is public but whose value is secret."""

    @abstractmethod
    def infer_secret_state(self, context: RuleContext, public_view: Character) -> Iterable[Hypothesis]:
        """Return `public_view` completed with each secret value consistent with it, weighted by probability."""


def infer_hypotheses(context: RuleContext, public_view: Character) -> list[Hypothesis]:
    """Return hypotheses whose weights sum to 1. They derive from `public_view` alone, so they cannot leak a secret."""
    hypotheses = [Hypothesis(public_view, 1.0)]
    for component in context.rules.components:
        if isinstance(component, HasSecretState):
            hypotheses = expand_hypotheses(hypotheses, partial(component.infer_secret_state, context))
    return hypotheses


def expand_hypotheses(
    hypotheses: list[Hypothesis], expand: Callable[[Character], Iterable[Hypothesis]]
) -> list[Hypothesis]:
    """Apply `expand` to each of `hypotheses`, merge equal results and normalize the weights.

    Return `hypotheses` if there is no result.
    """
    characters: dict[bytes, Character] = {}
    weights: dict[bytes, float] = defaultdict(float)
    for prior in hypotheses:
        for character, weight in expand(prior.character):
            key = msgpack.encode(character, order="deterministic")
            characters[key] = character
            weights[key] += prior.weight * weight
        _check_branch_count(len(weights))
    total = sum(weights.values())
    return [Hypothesis(characters[key], weight / total) for key, weight in weights.items()] or hypotheses


def get_face_ranges(sides: int, cuts: tuple[int, ...]) -> list[range]:
    """Return the ranges of faces that have the same result. If `cuts` is empty, each face is its own range."""
    starts = sorted({1, *(cut for cut in cuts or range(sides + 1) if 1 < cut <= sides)})
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], sides + 1], strict=True)]


class _EnumeratingDice(DiceRoller):
    """Dice that return `faces`, then each further roll's first range, queuing the others in `pending_branches`."""

    def __init__(
        self, faces: tuple[int, ...], probability: float, pending_branches: list[tuple[tuple[int, ...], float]]
    ) -> None:
        self.last_was_typed = False
        self.faces = faces
        self.probability = probability
        self.pending_branches = pending_branches
        self.roll_count = 0

    @override
    def roll_die(self, sides: int, *, secret: bool = False, thresholds: tuple[int, ...] = ()) -> int:
        if self.roll_count == len(self.faces):
            ranges = get_face_ranges(sides, thresholds)
            branches = [
                ((*self.faces, face_range.start), self.probability * len(face_range) / sides) for face_range in ranges
            ]
            self.faces, self.probability = branches[0]
            self.pending_branches += branches[1:]
        self.roll_count += 1
        return self.faces[self.roll_count - 1]

    @override
    def roll_random(self, sides: int, thresholds: tuple[int, ...] = ()) -> int:
        return self.roll_die(sides, thresholds=thresholds)


def enumerate_rolls[T](roll_function: Callable[[DiceRoller], T]) -> Iterator[tuple[T, float]]:
    """Yield the result of `roll_function` for each combination of dice results, with its probability."""
    pending_branches: list[tuple[tuple[int, ...], float]] = [((), 1.0)]
    branch_count = 0
    while pending_branches:
        branch_count += 1
        _check_branch_count(branch_count)
        dice = _EnumeratingDice(*pending_branches.pop(), pending_branches)
        result = roll_function(dice)
        yield result, dice.probability


def _check_branch_count(branch_count: int) -> None:
    if branch_count > MAX_BRANCH_COUNT:
        raise UserError(
            f"These odds depend on secret rolls with over {MAX_BRANCH_COUNT:,} results. Ask the GM for them."
        )
