"""Parsing Dice Maiden: ``🎲 **Name** Request: `2d6+2` Roll: `[6, 3]` = **11** Reason: `fire` ``."""

import re
from collections.abc import Sequence

from bot.parsers.dice_messages.labels import DamageTypes, parse_comment
from bot.parsers.dice_messages.rolls import TOTAL_PATTERN, MessageSection, ParsedRoll, build_roll

_SIGNATURE = re.compile(r"(?:Request|Roll): `")
# Releases before the Rust rewrite print `Result: 11`. A count of successes is not an amount.
_TOTAL = re.compile(rf"(?:= \*\*|\bResult: [`*]{{0,2}}){TOTAL_PATTERN}(?!\*\* (?:success|total))")
_LABEL = re.compile(r"\*\*([^*]{1,300})\*\*: ")
_REASON = re.compile(r"Reason: (.*)")
_SET_REASON = re.compile(r"^\*\*Total: -?[0-9]+\*\* Reason: (.*)", re.MULTILINE)  # applies to each roll of a set


def parse_rolls(sections: Sequence[MessageSection], damage_types: DamageTypes) -> list[ParsedRoll]:
    rolls: list[ParsedRoll] = []
    for _, text in sections:
        if not _SIGNATURE.search(text):
            continue
        set_reasons = _SET_REASON.findall(text)
        for line in text.splitlines():
            outcome = _REASON.sub("", line)
            if totals := _TOTAL.findall(outcome):
                comment = " ".join([*_LABEL.findall(outcome), *(_REASON.findall(line) or set_reasons)])
                label = parse_comment(comment, damage_types)
                rolls += (build_roll(int(total), comment=label) for total in totals)
    return rolls
