"""Parsing Rollem: ``'fire', ` 10 ` ⟵ [4, 3] 2d6 + 3``, where the quoted comment is optional."""

import re
from collections.abc import Sequence

from bot.parsers.dice_messages.labels import DamageTypes, parse_comment
from bot.parsers.dice_messages.rolls import MessageSection, ParsedRoll, build_roll

# Rollem does not round a division, so the fraction is dropped here.
_RESULT = re.compile(r"` ?(?P<total>-?[0-9]{1,9})(?:\.[0-9]+)? ?` ⟵ ")


def parse_rolls(sections: Sequence[MessageSection], damage_types: DamageTypes) -> list[ParsedRoll]:
    return [
        build_roll(int(match["total"]), comment=parse_comment(line[: match.start()], damage_types))
        for section in sections
        for line in section.text.splitlines()
        if (match := _RESULT.search(line))
    ]
