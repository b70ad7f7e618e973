"""Parser of an adjustment's `change`: a keyword, a reduction or a new amount."""

import re
from enum import StrEnum
from typing import NamedTuple

from bot.errors import UserError
from bot.rules.core.ruleset import Ruleset
from bot.rules.dice import amounts
from bot.rules.dice.amounts import Amount
from bot.rules.dice.tokens import normalize_input
from bot.rules.mechanics import damage_parser
from bot.text_formatting import quote_input


class ChangeKind(StrEnum):
    HALF = "half"
    MISS = "miss"
    STAY_AT_1_HP = "1 hp"
    DOUBLE = "double"
    SHIELD_BLOCK = "shield block"  # only from its button
    REDUCTION = "reduction"
    AMOUNT = "amount"


class HitChange(NamedTuple):
    kind: ChangeKind
    amount: Amount | None = None  # set for `REDUCTION`, where its total is negative, and for `AMOUNT`


CHANGE_LABELS: frozendict[str, str] = frozendict(
    {
        ChangeKind.HALF.value: "Half",
        ChangeKind.MISS.value: "Miss",
        ChangeKind.STAY_AT_1_HP.value: "Stay at 1 HP",
        ChangeKind.DOUBLE.value: "Double",
    }
)
_KINDS_BY_KEYWORD = frozendict(
    {keyword: ChangeKind(keyword) for keyword in CHANGE_LABELS}
    | {"halve": ChangeKind.HALF, "1hp": ChangeKind.STAY_AT_1_HP, "stay at 1 hp": ChangeKind.STAY_AT_1_HP}
)
_USAGE = "A change is half, miss, double, 1 hp, a reduction like -5 or -1d10, or a new amount like 9 fire."
_PARENTHESIZED_PATTERN = re.compile(r"\(.*\)")


def parse_change(rules: Ruleset, text: str) -> HitChange:
    keyword = " ".join(normalize_input(text).casefold().split())
    if kind := _KINDS_BY_KEYWORD.get(keyword):
        return HitChange(kind)
    if keyword.startswith("+") or not any(character.isdecimal() for character in keyword):
        raise UserError(f"I cannot read {quote_input(text)}. {_USAGE}")
    if re.fullmatch(r"[0-9]+ ?hp", keyword):  # would otherwise parse as an amount of damage
        raise UserError(f"Only 1 hp sets the HP that a hit leaves, not {quote_input(text)}. {_USAGE}")
    if keyword.startswith("-"):
        return HitChange(ChangeKind.REDUCTION, _parse_reduction(rules, keyword))
    return HitChange(ChangeKind.AMOUNT, damage_parser.parse_typed_damage(rules, text))


def _parse_reduction(rules: Ruleset, text: str) -> Amount:
    amount = amounts.parse_amount(text, rules.damage_types)
    if amount.tags or amount.unknown_words or any(term.type for term in amount.terms):
        raise UserError(f"A reduction takes only numbers and dice, like -5 or -1d10, not {quote_input(text)}.")
    if "+" in _PARENTHESIZED_PATTERN.sub("", text.partition("#")[0]):
        raise UserError(f"{quote_input(text)} both subtracts and adds. To subtract a sum, type it like -(1d10+3).")
    return amount


def combine_modal_fields(selected_change: str, amount_text: str) -> str | None:
    """Return the `change` text for the modal's Change and Amount fields, or None if both are empty."""
    amount_text = amount_text.strip()
    if selected_change == ChangeKind.AMOUNT and not amount_text:
        raise UserError("Change is Amount, but the Amount field is empty. Type an amount, like -5 or 9 fire.")
    if selected_change in CHANGE_LABELS and amount_text:
        raise UserError(
            f"Change is {CHANGE_LABELS[selected_change]}, so {quote_input(amount_text)} would not count. "
            "Clear one of the two fields."
        )
    return amount_text or selected_change or None
