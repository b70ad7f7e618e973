"""Parsing the embed of this bot's /roll command."""

import re
from collections.abc import Sequence

from bot.parsers.dice_messages.amount_text import parse_amount
from bot.parsers.dice_messages.labels import HIT_KEYWORDS, DamageTypes, parse_annotation, parse_comment
from bot.parsers.dice_messages.rolls import TOTAL_PATTERN, MessageSection, ParsedRoll, RollTerm, build_roll
from bot.rules.dice.amounts import Amount
from bot.rules.dice.tokens import MAX_LENGTH

_TITLE = re.compile(rf"🎲 {TOTAL_PATTERN}(?P<comment> .*)?", re.DOTALL)


def parse_rolls(sections: Sequence[MessageSection], damage_types: DamageTypes) -> list[ParsedRoll]:
    """Parse the one roll in `sections`.

    The title has the total, keywords and a single type; the text has several types.
    """
    for heading, text in sections:
        if not (title := _TITLE.fullmatch(heading)):
            continue
        title_amount = _parse_leading_amount(heading.removeprefix("🎲 "), damage_types)
        terms = _parse_breakdown(text, damage_types)
        if not any(term.label.damage_type for term in terms):
            terms = _get_terms(title_amount, damage_types) or terms
        comment = parse_comment(title["comment"] or "", damage_types)
        keywords = [keyword for keyword in title_amount.tags if keyword in HIT_KEYWORDS] if title_amount else []
        return [build_roll(int(title["total"]), terms, comment._replace(keywords=(*keywords, *comment.keywords)))]
    return []


def _parse_breakdown(text: str, damage_types: DamageTypes) -> list[RollTerm]:
    breakdown, is_halved, _ = text.replace("\\", "").partition(", halved to ")
    breakdown, has_total, _ = breakdown.partition(" = ")
    amount = parse_amount(breakdown, damage_types) if has_total else _parse_leading_amount(breakdown, damage_types)
    terms = _get_terms(amount, damage_types)
    return [term._replace(value=term.value // 2) for term in terms] if is_halved else terms


def _parse_leading_amount(text: str, damage_types: DamageTypes) -> Amount | None:
    """Parse the longest prefix of `text` that is an amount, and ignore the label after it."""
    words = text[:MAX_LENGTH].split()
    prefixes = (" ".join(words[:end]) for end in range(len(words), 0, -1))
    return next(filter(None, (parse_amount(prefix, damage_types) for prefix in prefixes)), None)


def _get_terms(amount: Amount | None, damage_types: DamageTypes) -> list[RollTerm]:
    """Return one term for each type in `amount`, or none if it has unrolled dice."""
    if amount is None or amount.has_dice:
        return []
    subtotals: dict[str, int] = {}
    damage_type = ""
    for part in amount.terms:
        damage_type = damage_type if part.is_trailing else part.type
        subtotals[damage_type] = subtotals.get(damage_type, 0) + part.expression.bounds[0]
    return [RollTerm(value, parse_annotation(name, damage_types)) for name, value in subtotals.items()]
