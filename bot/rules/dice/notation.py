"""Parse dice notation, such as `2d6+3`, `(4d6kh3+1)*2`, `2d6ro<3`, `d%` and `1d8 (5) + 3`."""

import re
from collections import deque
from collections.abc import Sequence
from functools import lru_cache

from bot.errors import UserError
from bot.rules.dice.expression import (
    MAX_EXTRA_DICE,
    BinaryOperation,
    Constant,
    DiceGroup,
    DiceModifier,
    Expression,
    Negation,
    Parenthesized,
)
from bot.rules.dice.tokens import Token, TokenKind, build_syntax_error, normalize_input, tokenize_text
from bot.text_formatting import quote_input

MAX_DICE = 100
MAX_SIDES = 1_000
MAX_TERMS = 20
MAX_DEPTH = 10
MAX_NUMBER = 1_000_000
MAX_TOTAL = 100_000_000

_DICE_REGEX = re.compile(r"([0-9]*) ?d ?([0-9]+|%)([^ (]*) ?(.*)")
_MODIFIER_REGEX = re.compile(r"([a-z]{1,2}|!)([<>]?)([0-9]*)")
_KEEP_MODIFIERS = frozendict({"k": "kh", "kh": "kh", "kl": "kl"})
_DROP_MODIFIERS = frozendict(
    {"dl": "kh", "pl": "kh", "dh": "kl", "ph": "kl"}
)  # dropping the lowest is keeping the highest


@lru_cache(maxsize=1024)
def parse_notation(text: str) -> Expression:
    """Parse `text` that contains only dice, numbers and operators, such as a table cell."""
    return parse_tokens(tokenize_text(normalize_input(text)), text)


def parse_tokens(tokens: Sequence[Token], input_text: str) -> Expression:
    if sum(token.kind in (TokenKind.DICE, TokenKind.NUMBER) for token in tokens) > MAX_TERMS:
        raise UserError(f"Use at most {MAX_TERMS} terms in one roll.")
    parser = _ExpressionParser(tokens, input_text)
    expression = parser.parse_sum(0)
    if parser.remaining_tokens:
        raise build_syntax_error(parser.remaining_tokens[0].remaining_text)
    return expression


class _ExpressionParser:
    def __init__(self, tokens: Sequence[Token], input_text: str) -> None:
        self.remaining_tokens = deque(tokens)
        self.input_text = input_text

    def _is_next_sign(self, *signs: str) -> bool:
        return (
            bool(self.remaining_tokens)
            and self.remaining_tokens[0].kind is TokenKind.SIGN
            and self.remaining_tokens[0].text in signs
        )

    def parse_sum(self, depth: int) -> Expression:
        is_negative = False
        if self._is_next_sign("+", "−"):
            is_negative = self.remaining_tokens.popleft().text == "−"
        total = Negation(self._parse_product(depth)) if is_negative else self._parse_product(depth)
        while self._is_next_sign("+", "−"):
            total = _build_operation(total, self.remaining_tokens.popleft(), self._parse_product(depth))
        return total

    def _parse_product(self, depth: int) -> Expression:
        product = self._parse_factor(depth)
        while self._is_next_sign("×", "/"):
            product = _build_operation(product, self.remaining_tokens.popleft(), self._parse_factor(depth))
        return product

    def _parse_factor(self, depth: int) -> Expression:
        if not self.remaining_tokens:
            raise build_syntax_error(self.input_text)
        token = self.remaining_tokens.popleft()
        if token.kind is TokenKind.NUMBER:
            return Constant(parse_number(token.text))
        if token.kind is TokenKind.DICE:
            return _parse_dice(token.text)
        if (
            token.text == "−" and self.remaining_tokens and self.remaining_tokens[0].kind is TokenKind.NUMBER
        ):  # as in 1d8 + -1
            return Constant(-parse_number(self.remaining_tokens.popleft().text))
        if token.kind is not TokenKind.OPEN:
            raise build_syntax_error(token.remaining_text)
        if depth >= MAX_DEPTH:
            raise UserError(f"Brackets go at most {MAX_DEPTH} deep, and {quote_input(token.remaining_text)} is deeper.")
        operand = self.parse_sum(depth + 1)
        if not self.remaining_tokens or self.remaining_tokens.popleft().kind is not TokenKind.CLOSE:
            raise build_syntax_error(token.remaining_text)
        return Parenthesized(operand)


def _build_operation(left: Expression, sign: Token, right: Expression) -> Expression:
    """Return the operation `left sign right`.

    Raise UserError if any possible roll could divide by zero or exceed MAX_TOTAL.
    """
    low, high = right.bounds
    if sign.text == "/" and low <= 0 <= high:
        raise UserError(f"{quote_input(sign.remaining_text)} could divide by zero.")
    operation = BinaryOperation(left, sign.text, right)
    if max(map(abs, operation.bounds)) > MAX_TOTAL:
        raise UserError(f"{quote_input(sign.remaining_text)} could take the total past {MAX_TOTAL:,}.")
    return operation


def parse_number(text: str) -> int:
    if (number := int(text.replace(",", ""))) > MAX_NUMBER:
        raise UserError(f"Numbers go up to {MAX_NUMBER:,}.")
    return number


def _parse_dice(text: str) -> Expression:
    count_text, sides_text, modifier_text, faces = _DICE_REGEX.findall(text)[0]
    count = int(count_text or 1)
    sides = 100 if sides_text == "%" else int(sides_text)
    if not (1 <= count <= MAX_DICE and 1 <= sides <= MAX_SIDES):
        raise UserError(f"{quote_input(text)} is out of range: roll 1 to {MAX_DICE} dice of 1 to {MAX_SIDES:,} faces.")
    group = DiceGroup(count, sides)
    for name, comparison, number in _MODIFIER_REGEX.findall(modifier_text):
        modifier = _parse_modifier(text, group, name, comparison, int(number) if number else None)
        group = DiceGroup(count, sides, (*group.modifiers, modifier))
    return _replay_pasted_roll(text, group, faces) if faces else group


def _parse_modifier(text: str, group: DiceGroup, name: str, comparison: str, number: int | None) -> DiceModifier:
    if name == "r":
        raise UserError(f"{quote_input(text)} is ambiguous. Type ro1 to reroll a 1 once, or rr1 to reroll every 1.")
    if name in ("ro", "rr", "e", "!") and (number is not None or not comparison):
        face = group.sides if number is None else number
        return _validate_reroll(text, group, DiceModifier("e" if name == "!" else name, face, comparison))
    if comparison or name not in (*_KEEP_MODIFIERS, *_DROP_MODIFIERS, "mi"):
        raise UserError(f"I cannot read {quote_input(text)}. After dice I know kh, kl, dl, dh, ro, rr, mi, e and !.")
    number = 1 if number is None else number
    if name == "mi":
        if not 1 <= number <= group.sides:
            raise UserError(f"The minimum in {quote_input(text)} must be from 1 to {group.sides}.")
        return DiceModifier(name, number)
    if name in _DROP_MODIFIERS and any(modifier.name == "e" for modifier in group.modifiers):
        raise UserError(f"{quote_input(text)} drops dice that explode. Say how many to keep instead, with kh or kl.")
    available_count = min(
        [group.count, *(modifier.number for modifier in group.modifiers if modifier.name in _KEEP_MODIFIERS)]
    )
    keep_count = number if name in _KEEP_MODIFIERS else available_count - number
    if not 1 <= keep_count <= available_count:
        raise UserError(f"{quote_input(text)} must keep between 1 and {available_count} dice.")
    return DiceModifier(_KEEP_MODIFIERS.get(name) or _DROP_MODIFIERS[name], keep_count)


def _validate_reroll(text: str, group: DiceGroup, modifier: DiceModifier) -> DiceModifier:
    matching_face_count = sum(map(modifier.matches_face, range(1, group.sides + 1)))
    if not matching_face_count:
        raise UserError(f"{quote_input(text)} names no face that a d{group.sides} has.")
    # The factor 4 keeps the expected number of extra dice far enough below the limit that a roll almost never hits it.
    if modifier.name != "ro" and 4 * group.count * matching_face_count > MAX_EXTRA_DICE * (
        group.sides - matching_face_count
    ):
        raise UserError(
            f"{quote_input(text)} could reroll forever, or past {MAX_EXTRA_DICE} extra dice. Name fewer faces."
        )
    return modifier


def _replay_pasted_roll(text: str, group: DiceGroup, faces_text: str) -> Expression:
    """Evaluate `group` with the pasted faces in `faces_text`. In `1 -> 2`, a minimum raised the face 1."""
    faces = deque(int(face) for face in re.findall("[0-9]+", re.sub("-> ?[*]*[0-9]+", "", faces_text)))
    mismatch_error = UserError(f"The faces in {quote_input(text)} do not fit those dice. Type the total alone.")

    def pop_face(sides: int) -> int:
        if not faces or not 1 <= faces[0] <= sides:
            raise mismatch_error
        return faces.popleft()

    total, breakdown = group.evaluate_expression(pop_face)
    if faces or re.search("-(?!>)", faces_text):
        raise mismatch_error
    return Constant(total, breakdown)
