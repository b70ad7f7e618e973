"""Evaluates the arithmetic in Foundry's bonus fields, such as `max(3, @attributes.hd.total)`."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping

_MAX_LENGTH = 200
_MAX_MAGNITUDE = 10**6
_FUNCTIONS: frozendict[str, Callable[..., float]] = frozendict(
    {
        "floor": math.floor,
        "ceil": math.ceil,
        "min": min,
        "max": max,
        "abs": abs,
    }
)
_OPERATORS: frozendict[type[ast.AST], Callable[..., float]] = frozendict(
    {
        ast.Add: operator.add,
        ast.Sub: operator.sub,
        ast.Mult: operator.mul,
        ast.Div: operator.truediv,
        ast.UAdd: operator.pos,
        ast.USub: operator.neg,
    }
)
_ARITHMETIC = re.compile(rf"(?:[-+*/(),. 0-9]|\b(?:{'|'.join(_FUNCTIONS)})\()*")


def evaluate_formula(formula: str, variables: Mapping[str, int]) -> int | None:
    """Return the floor of `formula`, or None if it is invalid, too large, or uses dice or a name not in `variables`."""
    if len(formula) > _MAX_LENGTH:
        return None
    text = re.sub(r"\[[^\[\]]*\]", "", formula)  # remove bracketed flavour text
    text = re.sub(r"@([\w.]+(?:-[a-z][\w.]*)*)", lambda match: f"({variables.get(match[1], '?')})", text).strip()
    if not _ARITHMETIC.fullmatch(text):
        return None
    try:
        value = math.floor(_evaluate_node(ast.parse(text or "0", mode="eval").body))
    except SyntaxError, ArithmeticError, KeyError, TypeError, ValueError:
        return None
    return value if abs(value) < _MAX_MAGNITUDE else None


def _evaluate_node(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](_evaluate_node(operand))
        case ast.BinOp(left=left, op=operation, right=right):
            return _OPERATORS[type(operation)](_evaluate_node(left), _evaluate_node(right))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return _FUNCTIONS[name](*map(_evaluate_node, arguments))
    raise ValueError(node)
