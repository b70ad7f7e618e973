"""Parsing Avrae's `!r`, `!rr`, attacks and spells."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bot.parsers.dice_messages.avrae_expression import evaluate_expression
from bot.parsers.dice_messages.labels import DamageTypes, RollKind, parse_annotation, parse_comment
from bot.parsers.dice_messages.rolls import TOTAL_PATTERN, MessageSection, ParsedRoll, RollTerm, build_roll
from bot.rules.dice.amounts import CRITICAL

_LABELLED_LINE = re.compile(r"\*\*(?P<label>.{1,300}?)(?:\*\*:|:\*\*) ?(?P<value>.*)")
_TOTAL_LINE = re.compile(rf"\*\*Total(?:\*\*:|:\*\*) ?`?{TOTAL_PATTERN}`?")
_EQUATION = re.compile(rf"(?P<expression>.*)= `?{TOTAL_PATTERN}`?")
_EFFECT_LABEL = re.compile(r"(?!Total )(?:\w+ )?(?:Damage|Healing|Heal|THP)(?: \(CRIT!\))?")
_ITERATIONS_HEADER = re.compile(r"(?:(?P<comment>.*): )?Rolling [0-9]+ iterations(?:, DC -?[0-9]+)?\.\.\.")
_ITERATIONS_FOOTER = re.compile(rf"(?:[0-9]+ successes, )?{TOTAL_PATTERN} total\.")
_SHARED_FIELD = "Meta"  # holds a spell's one roll, which each target's field repeats
_CONTINUATION_FIELD = "** **"


def parse_rolls(sections: Sequence[MessageSection], damage_types: DamageTypes) -> list[ParsedRoll]:
    rolls: list[ParsedRoll] = []
    heading = ""
    for section in sections:
        if section.heading != _CONTINUATION_FIELD:
            heading = section.heading
        lines = [line.strip() for line in section.text.splitlines()]
        rolls += _parse_plain_rolls(lines, damage_types)
        rolls += _parse_iterations(lines, damage_types)
        rolls += (roll._replace(heading=heading) for roll in _parse_effects(lines, damage_types))
    target_kinds = {roll.kind for roll in rolls if roll.heading != _SHARED_FIELD}
    return [
        roll._replace(heading="") if roll.heading == _SHARED_FIELD else roll
        for roll in rolls
        if roll.heading != _SHARED_FIELD or roll.kind not in target_kinds
    ]


def _parse_plain_rolls(lines: list[str], damage_types: DamageTypes) -> Iterator[ParsedRoll]:
    """Parse the output of `!r`: a `**Result**: …` line, where a comment replaces `Result`, then `**Total**: …`."""
    for previous_line, line in pairwise(["", *lines]):
        if total := _TOTAL_LINE.fullmatch(line):
            labelled = _LABELLED_LINE.fullmatch(previous_line)
            comment, expression = labelled.groups() if labelled else ("", "")
            yield _parse_roll(expression, int(total["total"]), comment, damage_types)


def _parse_iterations(lines: list[str], damage_types: DamageTypes) -> list[ParsedRoll]:
    """Parse the output of `!rr`: a header, one line per roll, and their sum. A long message has only the first roll."""
    header = next(filter(None, map(_ITERATIONS_HEADER.fullmatch, lines)), None)
    if header is None:
        return []
    comment = header["comment"] or ""
    equations = list(filter(None, map(_EQUATION.fullmatch, lines)))
    rolls = [_parse_roll(match["expression"], int(match["total"]), comment, damage_types) for match in equations]
    footer = _ITERATIONS_FOOTER.fullmatch(lines[-1])
    if footer and sum(int(match["total"]) for match in equations) != int(footer["total"]):
        stated_sum = _parse_roll(
            equations[0]["expression"] if rolls else "", int(footer["total"]), comment, damage_types
        )
        rolls.append(stated_sum._replace(heading="Sum of all", is_alternative=True))
    return rolls


def _parse_effects(lines: list[str], damage_types: DamageTypes) -> Iterator[ParsedRoll]:
    """Parse the lines of an attack or spell, such as ``**Damage**: … = `10` ``."""
    for labelled in filter(None, map(_LABELLED_LINE.fullmatch, lines)):
        if not (_EFFECT_LABEL.fullmatch(labelled["label"]) and (equation := _EQUATION.fullmatch(labelled["value"]))):
            continue
        expression, total = equation["expression"], int(equation["total"])
        roll = _parse_roll(expression, total, labelled["label"], damage_types)
        if parse_comment(labelled["label"], damage_types).kind is RollKind.HEALING:
            roll = ParsedRoll({"": abs(total)}, RollKind.HEALING)
        elif roll.total < 0 and (roll.skip_defences or expression.startswith("-")):  # absorbed or negated damage
            roll = ParsedRoll({"": -total}, RollKind.HEALING)
        elif roll.total < 0:  # a penalty that exceeds the dice
            roll = roll._replace(subtotals={"": 0})
        yield roll


def _parse_roll(expression: str, total: int, comment: str, damage_types: DamageTypes) -> ParsedRoll:
    evaluation = evaluate_expression(expression)
    terms = [RollTerm(value, parse_annotation(annotation, damage_types)) for value, annotation in evaluation.terms]
    roll = build_roll(total, terms, parse_comment(comment, damage_types))
    if roll.kind is not RollKind.DAMAGE:
        return roll._replace(subtotals={"": abs(total)}) if expression.startswith("-") else roll
    critical_doubling_count = 1 if CRITICAL in roll.keywords else 0
    return roll._replace(skip_defences=evaluation.has_defence or evaluation.doubling_count > critical_doubling_count)
