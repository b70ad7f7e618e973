"""Parse a roll table's formula.

Only sums of plain dice and numbers are allowed, so every total in range is possible.
"""

import re
from itertools import product

from bot.rules.dice import amounts, notation
from bot.rules.dice.expression import Expression
from bot.rules.dice.tokens import build_syntax_error, normalize_input

_TERM_PATTERN = r"(?:[0-9]* ?d ?(?:[0-9]+|%)(?:k[hl]?[0-9]*)?|[0-9]+)"
_SUM_REGEX = re.compile(rf"[-+]? ?{_TERM_PATTERN}(?: ?[-+] ?{_TERM_PATTERN})*", re.IGNORECASE)

# Dice whose faces are concatenated as digits. The suffix distinguishes d66 from one die with 66 sides.
DIGIT_DICE = frozendict(
    {f"d{str(sides) * count} (a d{sides} for each digit)": (count, sides) for count in (2, 3) for sides in (4, 6, 8)}
)


def list_digit_totals(formula: str) -> list[int]:
    """Return all totals of a digit-dice `formula` such as d66, in ascending order, or [] for any other formula."""
    if formula not in DIGIT_DICE:
        return []
    count, sides = DIGIT_DICE[formula]
    return [int("".join(digits)) for digits in product("12345678"[:sides], repeat=count)]


def parse_stored_formula(formula: str) -> Expression:
    """Parse the leading sum of `formula`.

    Trailing text is a label, because the rows were validated against that sum.
    """
    if formula in DIGIT_DICE:
        count, sides = DIGIT_DICE[formula]
        return notation.parse_notation("+".join([f"1d{sides}*100", f"1d{sides}*10", f"1d{sides}"][-count:]))
    if not (match := _SUM_REGEX.match(normalize_input(formula))):
        raise build_syntax_error(formula)
    return notation.parse_notation(match[0])


def parse_imported_formula(formula: str) -> Expression:
    """Parse `formula`. Raise UserError if text after the sum would change the roll, as in `1d6!` or `1d20 adv`."""
    if formula in DIGIT_DICE:
        return parse_stored_formula(formula)
    expression = parse_stored_formula(formula)
    amount = amounts.parse_amount(formula)
    if amount.tags or amount.unknown_words or [term.expression for term in amount.terms] != [expression]:
        raise build_syntax_error(formula)
    return expression
