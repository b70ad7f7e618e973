"""Evaluating a rolled expression as Avrae prints it, such as `(2d6 (5, 5) + 1 [fire]) / 2`, type by type."""

import math
import re
from collections import deque
from fractions import Fraction
from typing import NamedTuple

_MAX_DEPTH = 30
_MAX_TOKENS = 200
_DICE = re.compile(r"\b[0-9]{0,4}d(?:[0-9]{1,4}|%)(?:[a-z!][a-z0-9<>!]{0,40})? \(([0-9*~!, >-]*)\)")
_DISCARDED_FACE = re.compile(r"~~[^~]*~~|\b[0-9]+\** ?->")  # a dropped die, or a face before its minimum
_ANNOTATION = re.compile(r"\[([^\[\]]*)\]")
_NUMBER = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,9})?")
_TOKEN = re.compile(rf"{_ANNOTATION.pattern}|{_NUMBER.pattern}|//|\S")
# Resistance, immunity and absorption. Vulnerability is `* 2`, which is also how a critical hit may be printed.
_DEFENCE_OPERATIONS = (("/", Fraction(2)), ("*", Fraction(0)), ("*", Fraction(-1)))


class Summand(NamedTuple):
    value: Fraction
    annotation: str = ""


class ExpressionEvaluation(NamedTuple):
    terms: list[tuple[int, str]]  # the value and annotation of each
    has_defence: bool = False  # a part of one type was halved, cancelled or negated
    doubling_count: int = 0  # the most times that a part of one type was doubled


def evaluate_expression(expression: str) -> ExpressionEvaluation:
    """Return the terms of `expression`. If it is unsupported or too long, return its annotations with the value 0."""
    parser = _ExpressionParser(_DICE.sub(_sum_kept_faces, expression))
    try:
        summands = parser.parse_sum(depth=0) if len(parser.tokens) <= _MAX_TOKENS else []
    except ValueError, ZeroDivisionError:
        summands = []
    if parser.tokens or not summands:
        return ExpressionEvaluation([(0, annotation) for annotation in _ANNOTATION.findall(expression)])
    return ExpressionEvaluation(
        _round_summands(summands), parser.has_defence, max(parser.doubling_counts.values(), default=0)
    )


def _sum_kept_faces(dice: re.Match[str]) -> str:
    return str(sum(map(int, re.findall("[0-9]{1,4}", _DISCARDED_FACE.sub("", dice[1])))))


def _round_summands(summands: list[Summand]) -> list[tuple[int, str]]:
    """Avrae rounds only the total, so the fractions of several types may add up to whole points."""
    values: dict[str, Fraction] = {}
    for value, annotation in summands:
        values[annotation] = values.get(annotation, Fraction()) + value
    remainder = math.floor(sum(value % 1 for value in values.values()))
    rounded_up = [annotation for annotation, value in values.items() if value % 1][:remainder]
    return [(math.floor(value) + (annotation in rounded_up), annotation) for annotation, value in values.items()]


def _inherit_annotations(summands: list[Summand]) -> list[Summand]:
    """Give each of `summands` that has no annotation the next annotation, or the last one if none follows."""
    annotation = next((summand.annotation for summand in reversed(summands) if summand.annotation), "")
    annotated = []
    for summand in reversed(summands):
        annotation = summand.annotation or annotation
        annotated.append(Summand(summand.value, annotation))
    return annotated[::-1]


def _scale_summands(summands: list[Summand], factor: Fraction, default_annotation: str = "") -> list[Summand]:
    return [Summand(value * factor, annotation or default_annotation) for value, annotation in summands]


class _ExpressionParser:
    """A recursive descent parser. Its methods raise `ValueError` on unsupported syntax."""

    def __init__(self, expression: str) -> None:
        self.tokens = deque(match[0] for match in _TOKEN.finditer(expression))
        self.has_defence = False
        self.doubling_counts: dict[str, int] = {}

    def parse_sum(self, depth: int) -> list[Summand]:
        summands = self._parse_product(depth)
        while operator := self._accept_token("+", "-"):
            summands += _scale_summands(self._parse_product(depth), Fraction(1 if operator == "+" else -1))
        return _inherit_annotations(summands)

    def _parse_product(self, depth: int) -> list[Summand]:
        left = self._parse_operand(depth)
        while operator := self._accept_token("*", "/", "//"):
            right = self._parse_operand(depth)
            if operator == "*" and len(right) > 1 and not left[0].annotation:  # `2 * (…)`
                left = _scale_summands(right, sum((summand.value for summand in left), Fraction()))
                continue
            operand = sum((summand.value for summand in right), Fraction())
            self._record_defence(left, operator, operand)
            left = _scale_summands(left, operand if operator == "*" else 1 / operand, right[0].annotation)
            if operator == "//":
                left = [Summand(Fraction(value), annotation) for value, annotation in _round_summands(left)]
        return left

    def _parse_operand(self, depth: int) -> list[Summand]:
        if depth > _MAX_DEPTH:
            raise ValueError(f"expression is nested deeper than {_MAX_DEPTH} levels")
        if sign := self._accept_token("+", "-"):
            return _scale_summands(self._parse_operand(depth + 1), Fraction(1 if sign == "+" else -1))
        if self._accept_token("("):
            summands = self.parse_sum(depth + 1)
            if not self._accept_token(")"):
                raise ValueError("expected a closing parenthesis")
        elif self.tokens and _NUMBER.fullmatch(self.tokens[0]):
            summands = [Summand(Fraction(self.tokens.popleft()))]
        else:
            raise ValueError("expected a number or an opening parenthesis")
        annotations = []
        while self.tokens and (match := _ANNOTATION.fullmatch(self.tokens[0])):
            annotations.append(match[1])
            self.tokens.popleft()
        return _scale_summands(summands, Fraction(1), " ".join(annotations))

    def _record_defence(self, summands: list[Summand], operator: str, operand: Fraction) -> None:
        """Record `operator` and `operand` as a defence or doubling if all `summands` have the same annotation.

        Avrae applies a defence to one annotated term. A save's halving is `(28) / 2 [fire]`, or covers several types.
        """
        annotation, *other_annotations = {summand.annotation for summand in summands}
        if not annotation or other_annotations:
            return
        if (operator, operand) in _DEFENCE_OPERATIONS:
            self.has_defence = True
        elif (operator, operand) == ("*", Fraction(2)):
            self.doubling_counts[annotation] = self.doubling_counts.get(annotation, 0) + 1

    def _accept_token(self, *expected: str) -> str:
        """Consume and return the next token if it is one of `expected`; otherwise return an empty string."""
        return self.tokens.popleft() if self.tokens and self.tokens[0] in expected else ""
