"""Parse and roll typed amounts, such as `1d8+3 silvered slashing + 1d6 fire half # from the trap`.

Every number either contributes to the total or causes a UserError. The caller interprets the tags.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.dice.categories import DAMAGE_CATEGORIES
from bot.rules.dice.expression import Constant, DiceGroup, DiceModifier, Expression, Negation, RollFunction
from bot.rules.dice.notation import MAX_TERMS, parse_number, parse_tokens
from bot.rules.dice.tokens import Token, TokenKind, build_syntax_error, normalize_input, tokenize_text
from bot.text_formatting import quote_input

HALF = "half"
CRITICAL = "critical"
NONLETHAL = "nonlethal"
MAGIC = "magic"
SILVER = "silver"
TEMPORARY = "temporary"
_ADVANTAGE = "advantage"
_DISADVANTAGE = "disadvantage"
# Qualities that bypass a defence in the published games. Any other word in brackets after a type can too.
QUALITIES = frozenset({
    MAGIC, SILVER, "adamantine", "cold iron", "good", "evil", "lawful", "chaotic", "holy", "unholy", "epic",
    "ghost touch", "orichalcum",
})  # fmt: skip
WORD_ALIASES = frozendict({
    "halved": HALF, "crit": CRITICAL, "non-lethal": NONLETHAL, "subdual": NONLETHAL, "magical": MAGIC,
    "silvered": SILVER, "cold-iron": "cold iron", "adv": _ADVANTAGE, "dis": _DISADVANTAGE, "disadv": _DISADVANTAGE,
    "bleeding": "bleed", "persistent bleeding": "persistent bleed", "ghost-touch": "ghost touch",
    "halve": HALF, "crits": CRITICAL, "non lethal": NONLETHAL,
    "non magic": "nonmagical", "non magical": "nonmagical", "non-magic": "nonmagical", "non-magical": "nonmagical",
    "nonmagic": "nonmagical",
    **dict.fromkeys(("temp", "temps", "tmp", "thp", "thps", "temphp", "tmphp", "temp-hp", "temporary-hp"), TEMPORARY),
})  # fmt: skip
D20_TAGS = frozenset({_ADVANTAGE, _DISADVANTAGE})
KNOWN_TAGS = QUALITIES | D20_TAGS | {HALF, CRITICAL, NONLETHAL}
DEFAULT_QUALITIES = frozenset({"nonmagical", "lethal"})  # implied unless the hit specifies otherwise
FILLER_WORDS = DEFAULT_QUALITIES | {"damage", "dmg", "point", "points", "of", "hp", "hit", "hits", "with"}
# Words that imply arithmetic which the parser does not implement.
ARITHMETIC_WORDS = frozenset({
    "double", "doubled", "twice", "triple", "tripled", "thrice", "quarter", "quartered", "max", "maximum", "maximized",
    "maximised", "min", "minimum", "average", "avg", "reroll", "rerolled", "drop", "keep", "explode", "exploding",
    "ro", "rr", "mi", "kh", "kl", "dl", "dh",
})  # fmt: skip
NEGATIONS = frozenset({"no", "not", "non", "without"})  # unsupported: the negated tag would still apply
UNSUPPORTED_WORDS = ARITHMETIC_WORDS | NEGATIONS | {
    "resist", "resisted", "resistant", "resistance", "vulnerable", "vulnerability", "immune", "one", "two", "three",
    "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen",
    "sixteen", "seventeen", "eighteen", "nineteen", "twenty", "thirty", "forty", "fifty", "hundred", "thousand",
}  # fmt: skip
_VALUE_KINDS = (TokenKind.DICE, TokenKind.NUMBER)


class AmountTerm(NamedTuple):
    expression: Expression
    type: str = ""
    is_trailing: bool = False  # follows the last type; joins the previous term unless it is given a type elsewhere
    qualifiers: tuple[str, ...] = ()  # bracketed words directly after the type, as in 8 slashing [moonlight]


class Amount(NamedTuple):
    terms: tuple[AmountTerm, ...]
    tags: tuple[str, ...] = ()  # recognized keywords, such as half and critical
    unknown_words: tuple[str, ...] = ()  # unknown words after the last number, which stored effects may hold
    comment: str = ""  # the text after #

    @property
    def has_dice(self) -> bool:
        return any(term.expression.dice_groups for term in self.terms)

    @property
    def has_extra_dice(self) -> bool:
        """Whether a die can reroll or explode, so that the number of dice depends on their faces."""
        groups = (group for term in self.terms for group in term.expression.dice_groups)
        return any(modifier.name in ("ro", "rr", "e") for group in groups for modifier in group.modifiers)

    @property
    def qualifiers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(word for term in self.terms for word in term.qualifiers))


class AmountTotal(NamedTuple):
    total: int
    breakdown: str  # empty for a constant


@lru_cache(maxsize=1024)
def parse_amount(text: str, types: Collection[str] = (), known_tags: frozenset[str] = KNOWN_TAGS) -> Amount:
    input_text, _, comment = normalize_input(text).partition("#")
    tokens, tags = classify_tokens(tokenize_text(input_text), types, known_tags)
    if sum(token.kind in _VALUE_KINDS for token in tokens) > MAX_TERMS:
        raise UserError(f"Use at most {MAX_TERMS} terms in one roll.")
    tokens, unknown_words = _extract_unknown_words(tokens)
    total_tokens = [token for token in tokens if token.kind is TokenKind.TOTAL]
    terms = list(_parse_terms([token for token in tokens if token.kind is not TokenKind.TOTAL], text, types))
    if total_tokens:
        terms = _apply_pasted_total(terms, total_tokens, tokens)
    if D20_TAGS & set(tags):
        terms = _apply_advantage(terms, tags)
    remaining_tags = tuple(word for word in tags if word not in D20_TAGS)
    return Amount(tuple(terms), remaining_tags, unknown_words, comment.strip())


def classify_tokens(
    tokens: list[Token], types: Collection[str], known_tags: Collection[str]
) -> tuple[list[Token], tuple[str, ...]]:
    """Return `tokens` with each of `types` marked as TYPE, and separately the tags, whose position is irrelevant."""
    remaining_tokens = []
    tags = []
    for token in tokens:
        if token.kind not in (TokenKind.WORD, TokenKind.TYPE):
            remaining_tokens.append(token)
            continue
        inner_tokens = [token] if token.kind is TokenKind.WORD else tokenize_text(token.text[1:-1].strip())
        names = []
        for inner_token in inner_tokens:
            word = WORD_ALIASES.get(inner_token.text, inner_token.text)
            if inner_token.kind is not TokenKind.WORD or word in UNSUPPORTED_WORDS:
                raise build_uncounted_error(token.remaining_text)
            if word.startswith("persistent") and word not in types:
                raise UserError(
                    f"{quote_input(token.remaining_text)} is not a type here. In pf2e, "
                    "type it like 1d6 persistent fire. "
                    "In other rules, use /effect add."
                )
            if word in known_tags:
                tags.append(word)
            elif word not in FILLER_WORDS:
                names.append(word)
        known_types = [name for name in names if name in types]
        if known_types:
            remaining_tokens += [Token(TokenKind.TYPE, name, token.remaining_text) for name in known_types]
            tags += [name for name in names if name not in types]
        elif names:
            remaining_tokens.append(token._replace(text=" ".join(names)))
    return remaining_tokens, tuple(dict.fromkeys(tags))


def build_uncounted_error(remaining_text: str) -> UserError:
    return UserError(
        f"{quote_input(remaining_text)} would not be counted. Join numbers with a sign or a type, "
        "like 7 slashing + 4 fire, "
        "and put any remark after #."
    )


def _extract_unknown_words(tokens: list[Token]) -> tuple[list[Token], tuple[str, ...]]:
    last_value_index = max(
        (index for index, token in enumerate(tokens) if token.kind in _VALUE_KINDS), default=len(tokens)
    )
    for index, token in enumerate(tokens[:last_value_index]):
        if token.kind is TokenKind.WORD:
            is_between_numbers = any(earlier_token.kind in _VALUE_KINDS for earlier_token in tokens[:index])
            raise (
                build_uncounted_error(token.remaining_text)
                if is_between_numbers
                else build_syntax_error(token.remaining_text)
            )
    remaining_tokens = [token for token in tokens if token.kind is not TokenKind.WORD]
    while remaining_tokens and remaining_tokens[-1].kind is TokenKind.SEPARATOR:
        remaining_tokens.pop()
    return remaining_tokens, tuple(dict.fromkeys(token.text for token in tokens if token.kind is TokenKind.WORD))


def _parse_terms(tokens: list[Token], input_text: str, types: Collection[str]) -> Iterator[AmountTerm]:
    """Split `tokens` into terms. A type ends a term, unless a parenthesis is open or × or / follows."""
    term_tokens: list[Token] = []
    damage_type = ""
    depth = 0
    is_first = True
    qualifiers: list[str] = []
    for index, token in enumerate(tokens):
        follows_type = token.kind is TokenKind.TYPE and index > 0 and tokens[index - 1].kind is TokenKind.TYPE
        if follows_type and (token.text not in types or token.text in DAMAGE_CATEGORIES):
            if token.text != damage_type:
                qualifiers.append(token.text)
            continue
        if follows_type and damage_type in DAMAGE_CATEGORIES:  # `1 splash fire` equals `1 fire splash`
            qualifiers.append(damage_type)
            damage_type = ""
        if token.kind is TokenKind.TYPE:
            _validate_type_token(token, term_tokens, damage_type)
            damage_type = token.text
            continue
        if damage_type and not depth and term_tokens[-1].kind is not TokenKind.SIGN and token.text not in ("×", "/"):
            yield _build_term(term_tokens, input_text, damage_type, qualifiers, is_first=is_first)
            term_tokens = []
            damage_type = ""
            is_first = False
            qualifiers = []
        if token.kind is TokenKind.SEPARATOR:
            if not term_tokens or term_tokens[-1].kind is TokenKind.SIGN:
                continue
            token = token._replace(kind=TokenKind.SIGN, text="+")
        elif token.kind in _VALUE_KINDS and term_tokens and term_tokens[-1].kind in (*_VALUE_KINDS, TokenKind.CLOSE):
            raise build_uncounted_error(token.remaining_text)
        if token.kind is TokenKind.OPEN:
            depth += 1
        elif token.kind is TokenKind.CLOSE:
            depth -= 1
        term_tokens.append(token)
    yield _build_term(term_tokens, input_text, damage_type, qualifiers, is_first=is_first)


def _validate_type_token(token: Token, term_tokens: list[Token], damage_type: str) -> None:
    if not term_tokens:
        raise UserError(
            f"Put each type after its number, like 8 fire. I cannot read {quote_input(token.remaining_text)}."
        )
    if damage_type and damage_type != token.text:
        raise UserError(
            f"{quote_input(token.remaining_text)} is a second type for one part. Give each type its own number, "
            "outside any "
            "brackets, like (1d8+3)*2 slashing + 4 fire."
        )


def _build_term(
    term_tokens: list[Token], input_text: str, damage_type: str, qualifiers: list[str], *, is_first: bool
) -> AmountTerm:
    if damage_type and not is_first and term_tokens[0].text == "−":
        raise UserError(
            f"{quote_input(term_tokens[0].remaining_text)} takes one type away from another. "
            "Put it beside its own type."
        )
    return AmountTerm(
        parse_tokens(term_tokens, input_text), damage_type, not damage_type and not is_first, tuple(qualifiers)
    )


def _apply_pasted_total(terms: list[AmountTerm], total_tokens: list[Token], tokens: list[Token]) -> list[AmountTerm]:
    """Return constant terms for a pasted roll.

    If `terms` do not sum to the stated total, the total takes precedence.
    """
    total_token = total_tokens[0]
    if len(total_tokens) > 1 or any(token.kind in _VALUE_KINDS for token in tokens[tokens.index(total_token) :]):
        raise build_uncounted_error(total_token.remaining_text)
    if "-" in total_token.text:
        raise _build_negative_error()
    stated_total = parse_number(re.sub("[^0-9]", "", total_token.text))
    is_rolled = not any(term.expression.dice_groups for term in terms)
    if is_rolled and sum(term.expression.bounds[0] for term in terms) == stated_total:
        return terms
    if not any(token.kind is TokenKind.DICE for token in tokens):
        raise UserError(
            f"The numbers before {quote_input(total_token.remaining_text)} do not come to that. "
            "Type the sum or the total alone."
        )
    types = {term.type for term in terms if term.type}
    if len(types) > 1:
        raise UserError(
            f"I cannot tell how {stated_total:,} is shared among its types. Type it like 7 slashing + 4 fire."
        )
    return [AmountTerm(Constant(stated_total), "".join(types), qualifiers=Amount(tuple(terms)).qualifiers)]


def _apply_advantage(terms: list[AmountTerm], tags: tuple[str, ...]) -> list[AmountTerm]:
    d20 = DiceGroup(1, 20)
    if _ADVANTAGE in tags and _DISADVANTAGE in tags:
        raise UserError("Advantage and disadvantage cancel out. Leave both out, or name one.")
    if [group for term in terms for group in term.expression.dice_groups].count(d20) != 1:
        raise UserError("Advantage and disadvantage need one plain d20 to roll twice, like 1d20+5 adv.")
    two_d20s = replace(d20, count=2, modifiers=(DiceModifier("kh" if _ADVANTAGE in tags else "kl", 1),))
    return [
        term._replace(expression=term.expression.map_dice_groups(lambda group: two_d20s if group == d20 else group))
        for term in terms
    ]


def check_not_negative(amount: Amount) -> None:
    """Raise UserError if `amount` has an explicitly negative value.

    Dice that total below 0 are allowed and count as 0.
    """
    first_expression = amount.terms[0].expression
    if (
        len(amount.terms) == 1
        and isinstance(first_expression, Negation)
        and isinstance(first_expression.operand, Constant)
    ):
        raise _build_negative_error()
    if len(amount.terms) > 1 and any(term.type and term.expression.bounds[1] < 0 for term in amount.terms):
        raise UserError("One type cannot take away from another. Put what is subtracted beside its own type.")


def _build_negative_error() -> UserError:
    return UserError("The amount cannot be negative. Use /hit to hurt, /heal to heal, or /undo for a mistake.")


def roll_terms(amount: Amount, roll_die: RollFunction) -> tuple[list[int], str]:
    """Return the total of each term of `amount`, and the combined breakdown, which is empty for constants."""
    rolls = [term.expression.evaluate_expression(roll_die) for term in amount.terms]
    totals = [result.total for result in rolls]
    is_constant = all(result.breakdown == str(result.total) for result in rolls)
    if is_constant and not amount.terms[-1].is_trailing:
        return totals, ""
    has_multiple_terms = len(rolls) > 1
    term_breakdowns = [
        f"{result.breakdown} {term.type}" if has_multiple_terms and term.type else result.breakdown
        for result, term in zip(rolls, amount.terms, strict=True)
    ]
    return totals, f"{' + '.join(term_breakdowns).replace('+ − ', '− ')} = {sum(totals)}"


def roll_total(amount: Amount, roll_die: RollFunction, *, may_be_negative: bool = False) -> AmountTotal:
    """Roll `amount` and return the sum of its terms, ignoring damage types."""
    totals, breakdown = roll_terms(amount, roll_die)
    total = sum(totals)
    if HALF in amount.tags:
        breakdown = f"{breakdown or total}, halved to {total // 2}"
        total //= 2
    if total >= 0 or may_be_negative:
        return AmountTotal(total, breakdown)
    check_not_negative(amount)
    return AmountTotal(0, f"{breakdown}, counted as 0")
