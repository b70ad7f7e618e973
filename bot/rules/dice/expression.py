"""The syntax tree of a dice expression. A tree can be rolled any number of times."""

import operator
from collections.abc import Callable
from functools import lru_cache, partial
from random import Random
from statistics import fmean
from typing import Any, NamedTuple, override

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import UserError

MAX_EXTRA_DICE = 100  # limit on rerolled and exploded dice in one dice group
_SAMPLE_DICE_COUNT = 1_000
RollFunction = Callable[[int], int]  # returns a face, given the number of sides

_OPERATIONS: frozendict[str, Callable[[Any, Any], Any]] = frozendict(
    {
        "+": operator.add,
        "−": operator.sub,
        "×": operator.mul,
        "/": operator.floordiv,
    }
)


class ExpressionResult(NamedTuple):
    total: int
    breakdown: str


class Expression(Struct, frozen=True):
    def evaluate_expression(self, roll_die: RollFunction) -> ExpressionResult:
        raise NotImplementedError

    @property
    def bounds(self) -> tuple[int, int]:
        """The inclusive lower and upper bounds of the total."""
        raise NotImplementedError

    @property
    def average(self) -> float:
        """The mean total, ignoring the rounding of division.

        For dice with modifiers, it is estimated from a seeded sample.
        """
        raise NotImplementedError

    @property
    def notation(self) -> str:
        """Dice notation that parses to an equal expression."""
        return (
            self.map_dice_groups(lambda group: Constant(0, group.text))
            .evaluate_expression(lambda sides: sides)
            .breakdown
        )

    @property
    def dice_groups(self) -> list[DiceGroup]:
        """The unrolled dice groups in the expression."""
        return []

    def map_dice_groups(self, transform: Callable[[DiceGroup], Expression]) -> Expression:
        """Return a copy with each dice group replaced by `transform(group)`."""
        return self


class Constant(Expression, frozen=True):
    value: int
    breakdown: str = ""  # the faces of a pasted roll

    @override
    def evaluate_expression(self, roll_die: RollFunction) -> ExpressionResult:
        return ExpressionResult(self.value, self.breakdown or str(self.value))

    @property
    @override
    def bounds(self) -> tuple[int, int]:
        return self.value, self.value

    @property
    @override
    def average(self) -> float:
        return self.value


class DiceModifier(NamedTuple):
    """A dice modifier. `name` is one of kh, kl, ro, rr, e and mi."""

    name: str
    number: int
    comparison: str = ""  # "<" or ">", for modifiers that match faces

    def matches_face(self, face: int) -> bool:
        if self.comparison:
            return face < self.number if self.comparison == "<" else face > self.number
        return face == self.number


class DiceGroup(Expression, frozen=True):
    count: int
    sides: int
    modifiers: tuple[DiceModifier, ...] = ()

    @property
    def text(self) -> str:
        modifiers = "".join(f"{modifier.name}{modifier.comparison}{modifier.number}" for modifier in self.modifiers)
        return f"{self.count}d{self.sides}{modifiers}"

    @override
    def evaluate_expression(self, roll_die: RollFunction) -> ExpressionResult:
        """Roll the group. The breakdown lists every face in roll order, so pasting it reproduces the total."""
        rolled_faces = [roll_die(self.sides) for _ in range(self.count)]

        def roll_extra_die() -> int:
            if len(rolled_faces) >= self.count + MAX_EXTRA_DICE:
                raise UserError(f"{self.text} needed more than {MAX_EXTRA_DICE} extra dice. Reroll fewer faces.")
            rolled_faces.append(roll_die(self.sides))
            return rolled_faces[-1]

        faces = list(rolled_faces)
        for modifier in self.modifiers:
            faces = _apply_modifier(faces, modifier, roll_extra_die)
        return ExpressionResult(sum(faces), f"{self.text} ({', '.join(map(str, rolled_faces))})")

    @property
    @override
    def bounds(self) -> tuple[int, int]:
        min_count = self.count
        max_count = self.count
        min_face = 1
        for name, number, _ in self.modifiers:
            if name == "e":
                max_count += MAX_EXTRA_DICE
            elif name in ("kh", "kl"):
                min_count = min(min_count, number)
                max_count = min(max_count, number)
            else:
                min_face = number if name == "mi" else 1
        return min_count * min_face, max_count * self.sides

    @property
    @override
    def average(self) -> float:
        return _estimate_average(self) if self.modifiers else self.count * (self.sides + 1) / 2

    @property
    @override
    def dice_groups(self) -> list[DiceGroup]:
        return [self]

    @override
    def map_dice_groups(self, transform: Callable[[DiceGroup], Expression]) -> Expression:
        return transform(self)

    def double_dice(self) -> Expression:
        return (
            Parenthesized(BinaryOperation(self, "+", self)) if self.modifiers else replace(self, count=2 * self.count)
        )


@lru_cache(maxsize=256)
def _estimate_average(group: DiceGroup) -> float:
    roll_die = partial(Random(0).randint, 1)
    return fmean(group.evaluate_expression(roll_die).total for _ in range(_SAMPLE_DICE_COUNT // group.count))


def _apply_modifier(faces: list[int], modifier: DiceModifier, roll_extra_die: Callable[[], int]) -> list[int]:
    if modifier.name in ("kh", "kl"):
        return sorted(faces, reverse=modifier.name == "kh")[: modifier.number]
    if modifier.name == "mi":
        return [max(face, modifier.number) for face in faces]
    if modifier.name == "ro":
        return [roll_extra_die() if modifier.matches_face(face) else face for face in faces]
    kept_faces = []
    for face in faces:
        while modifier.matches_face(face):
            if modifier.name == "e":
                kept_faces.append(face)
            face = roll_extra_die()
        kept_faces.append(face)
    return kept_faces


class BinaryOperation(Expression, frozen=True):
    left: Expression
    sign: str
    right: Expression

    @override
    def evaluate_expression(self, roll_die: RollFunction) -> ExpressionResult:
        left = self.left.evaluate_expression(roll_die)
        right = self.right.evaluate_expression(roll_die)
        return ExpressionResult(
            _OPERATIONS[self.sign](left.total, right.total), f"{left.breakdown} {self.sign} {right.breakdown}"
        )

    @property
    @override
    def bounds(self) -> tuple[int, int]:
        right_bounds = self.right.bounds
        extremes = [
            _OPERATIONS[self.sign](left_bound, right_bound)
            for left_bound in self.left.bounds
            for right_bound in right_bounds
        ]
        return min(extremes), max(extremes)

    @property
    @override
    def average(self) -> float:
        operation = operator.truediv if self.sign == "/" else _OPERATIONS[self.sign]
        return float(operation(self.left.average, self.right.average))

    @property
    @override
    def dice_groups(self) -> list[DiceGroup]:
        return [*self.left.dice_groups, *self.right.dice_groups]

    @override
    def map_dice_groups(self, transform: Callable[[DiceGroup], Expression]) -> Expression:
        return BinaryOperation(self.left.map_dice_groups(transform), self.sign, self.right.map_dice_groups(transform))


class Parenthesized(Expression, frozen=True):
    operand: Expression

    @override
    def evaluate_expression(self, roll_die: RollFunction) -> ExpressionResult:
        total, breakdown = self.operand.evaluate_expression(roll_die)
        return ExpressionResult(total, f"({breakdown})")

    @property
    @override
    def bounds(self) -> tuple[int, int]:
        return self.operand.bounds

    @property
    @override
    def average(self) -> float:
        return self.operand.average

    @property
    @override
    def dice_groups(self) -> list[DiceGroup]:
        return self.operand.dice_groups

    @override
    def map_dice_groups(self, transform: Callable[[DiceGroup], Expression]) -> Expression:
        return replace(self, operand=self.operand.map_dice_groups(transform))


class Negation(Parenthesized, frozen=True):
    @override
    def evaluate_expression(self, roll_die: RollFunction) -> ExpressionResult:
        total, breakdown = self.operand.evaluate_expression(roll_die)
        return ExpressionResult(-total, f"− {breakdown}")

    @property
    @override
    def bounds(self) -> tuple[int, int]:
        low, high = self.operand.bounds
        return -high, -low

    @property
    @override
    def average(self) -> float:
        return -self.operand.average
