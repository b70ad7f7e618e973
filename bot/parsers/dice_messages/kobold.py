"""Parsing Kobold, whose fields hold an expression, its dice, and ``total = `9 slashing` ``.

Its totals precede the target's defences, which it reports in a separate sentence.
"""

import re
from collections.abc import Sequence

from bot.parsers.dice_messages.amount_text import parse_amount
from bot.parsers.dice_messages.labels import DamageTypes, RollKind, RollLabel, parse_annotation, parse_comment
from bot.parsers.dice_messages.rolls import (
    D20_PATTERN,
    TOTAL_PATTERN,
    MessageSection,
    ParsedRoll,
    RollTerm,
    merge_terms,
)
from bot.rules.dice.amounts import CRITICAL

_TOTAL = re.compile(rf"^ ?total = `{TOTAL_PATTERN} ?(?P<type>[^`\n]*)`", re.MULTILINE)
_ACTOR = re.compile(r"^.*? (?:used|rolled) ")  # in a title; the actor's name is not a comment
_EFFECT_NAME = re.compile(r"damage|heal", re.IGNORECASE)
_OUTCOME = re.compile(r"(?:critical )?(?:success|failure)\b|", re.IGNORECASE)
_CRITICAL_HIT = re.compile(r"\bcritical (?:hit|success)(?!.*immune)", re.IGNORECASE)
_SAVE = re.compile(r"\b(?:save|check)\b", re.IGNORECASE)
_MULTIPLIER = re.compile(r"\) \* (2|0\.5)$", re.MULTILINE)
_ABBREVIATIONS = frozendict({"b": "bludgeoning", "p": "piercing", "s": "slashing"})


def parse_rolls(sections: Sequence[MessageSection], damage_types: DamageTypes) -> list[ParsedRoll]:
    """Parse the damage fields after an attack roll as one hit. Without a target, Kobold rolls damage per outcome."""
    terms_by_hit: dict[tuple[int, str], list[RollTerm]] = {}
    check_index = 0
    check_name = ""
    for index, (heading, text) in enumerate(sections):
        name = _ACTOR.sub("", heading)
        for match in _TOTAL.finditer(text):
            if D20_PATTERN.search(text) and not match["type"] and not _EFFECT_NAME.search(name):
                check_index, check_name = index, name
                continue
            outcome = prefix[0] if (prefix := _OUTCOME.match(name)) else ""
            label = _parse_label(name.removeprefix(outcome), match["type"], damage_types)
            if _CRITICAL_HIT.search(outcome or check_name) and not _SAVE.search(check_name):
                label = label._replace(keywords=(*label.keywords, CRITICAL))
            term = RollTerm(max(0, int(match["total"])), label, _get_persistent_dice(text, label, damage_types))
            terms_by_hit.setdefault((check_index, outcome), []).append(term)
    return [
        roll._replace(heading=outcome, is_alternative=bool(outcome))
        for (_, outcome), terms in terms_by_hit.items()
        for roll in merge_terms(terms)
    ]


def _get_persistent_dice(text: str, label: RollLabel, damage_types: DamageTypes) -> str:
    """Return the expression in `text` if it is persistent damage, which is rolled anew for each tick."""
    expression = text.partition("\n")[0]
    amount = parse_amount(expression, damage_types) if label.damage_type.startswith("persistent ") else None
    if not (amount and amount.has_dice):
        return ""
    if CRITICAL in label.keywords or not (multiplier := _MULTIPLIER.search(text)):  # /hit doubles a critical hit's dice
        return expression
    return f"({expression})*2" if multiplier[1] == "2" else f"({expression})/2"


def _parse_label(field_name: str, type_text: str, damage_types: DamageTypes) -> RollLabel:
    comment = parse_comment(field_name, damage_types)
    if not type_text or comment.kind is not RollKind.DAMAGE:
        return comment if comment.kind is RollKind.DAMAGE else RollLabel(comment.kind)
    return parse_annotation(_ABBREVIATIONS.get(type_text.lower(), type_text), damage_types)
