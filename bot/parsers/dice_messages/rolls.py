"""The parsers' input and output, and the arithmetic that they share."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bot.errors import UserError
from bot.parsers.dice_messages.labels import RollKind, RollLabel
from bot.rules.dice.amounts import CRITICAL

TOTAL_PATTERN = r"(?P<total>-?[0-9]{1,9})(?![0-9]|[.,][0-9])"
D20_PATTERN = re.compile(r"d20(?![0-9])", re.IGNORECASE)


class MessageSection(NamedTuple):
    """A message's content, an embed's title and description, or a field's name and value."""

    heading: str
    text: str


class RollTerm(NamedTuple):
    value: int
    label: RollLabel
    persistent_dice: str = ""  # for persistent damage, the dice of each tick, which replace `value`


class ParsedRoll(NamedTuple):
    subtotals: dict[str, int]  # by damage type; the key of untyped damage and of healing is ""
    kind: RollKind = RollKind.DAMAGE
    keywords: tuple[str, ...] = ()
    heading: str = ""  # the target's name, for an attack
    skip_defences: bool = False  # the other bot has applied the target's defences
    is_alternative: bool = False  # it excludes the message's other rolls, so it is part of no sum
    persistent_parts: tuple[str, ...] = ()  # such as "1d6 persistent fire"; not counted in `total`

    @property
    def total(self) -> int:
        return sum(self.subtotals.values())


def build_roll(total: int, terms: Sequence[RollTerm] = (), comment: RollLabel | None = None) -> ParsedRoll:
    """Return a roll of `total`, divided among the types of `terms` if they add up to it.

    `comment` supplies the kind and the type when no term has one.
    """
    comment = comment or RollLabel()
    subtotals: Counter[str] = Counter()
    for term in terms:
        subtotals[term.label.damage_type] += term.value
    is_typed = any(subtotals.keys())
    if healing_kinds := [term.label.kind for term in terms if term.label.kind is not RollKind.DAMAGE]:
        if is_typed or len(set(healing_kinds)) > 1:
            raise UserError(
                "That roll mixes damage, healing or temporary HP in one total. Use /hit and /heal for each."
            )
        return ParsedRoll({"": total}, healing_kinds[0] if comment.kind is RollKind.DAMAGE else comment.kind)
    if not is_typed and comment.kind is not RollKind.DAMAGE:
        return ParsedRoll({"": total}, comment.kind)
    keywords = tuple(
        dict.fromkeys([*(keyword for term in terms for keyword in term.label.keywords), *comment.keywords])
    )
    if len(subtotals) <= 1:
        return ParsedRoll({next(iter(subtotals), "") or comment.damage_type: total}, keywords=keywords)
    if subtotals.total() != total or min(subtotals.values()) < 0:
        return ParsedRoll({"": total}, keywords=keywords)
    return ParsedRoll(dict(subtotals), keywords=keywords)


def merge_terms(terms: Sequence[RollTerm]) -> list[ParsedRoll]:
    """Return one roll for each kind in `terms`, which are the parts of one attack or spell."""
    terms_by_kind: dict[RollKind, list[RollTerm]] = {}
    for term in terms:
        terms_by_kind.setdefault(term.label.kind, []).append(term)
    rolls = []
    for group in terms_by_kind.values():
        immediate_terms = [term for term in group if not term.persistent_dice]
        parts = tuple(f"{term.persistent_dice} {term.label.damage_type}" for term in group if term.persistent_dice)
        keywords = tuple(keyword for term in group for keyword in term.label.keywords)
        roll = build_roll(sum(term.value for term in immediate_terms), immediate_terms, RollLabel(keywords=keywords))
        rolls.append(roll._replace(persistent_parts=parts))
    return rolls


def sum_rolls(rolls: Sequence[ParsedRoll]) -> ParsedRoll:
    """Add `rolls`, which are of one kind. The sum is critical if any is, and has another keyword only if all do."""
    subtotals: Counter[str] = Counter()
    for roll in rolls:
        subtotals.update(roll.subtotals)
    keywords = [
        keyword
        for keyword in rolls[0].keywords
        if keyword != CRITICAL and all(keyword in roll.keywords for roll in rolls)
    ]
    if any(CRITICAL in roll.keywords for roll in rolls):
        keywords.append(CRITICAL)
    return ParsedRoll(
        dict(subtotals),
        rolls[0].kind,
        tuple(keywords),
        skip_defences=any(roll.skip_defences for roll in rolls),
        persistent_parts=tuple(dict.fromkeys(part for roll in rolls for part in roll.persistent_parts)),
    )
