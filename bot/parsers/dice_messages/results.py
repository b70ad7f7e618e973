"""The results that Apply roll offers for a message: each roll, and their sums."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.parsers.dice_messages import avrae, beyond20, bleedout_roll, dice_maiden, kobold, rollem
from bot.parsers.dice_messages.amount_text import format_amount, parse_amount
from bot.parsers.dice_messages.labels import DamageTypes, RollKind, parse_comment
from bot.parsers.dice_messages.rolls import MessageSection, ParsedRoll, sum_rolls
from bot.rules.dice.notation import MAX_NUMBER
from bot.rules.dice.tokens import MAX_LENGTH, normalize_input

MAX_RESULTS = 25
_MAX_SUMS = 10
# Both exceed Discord's limits for a message.
_MAX_SECTIONS = 300
_MAX_TEXT_LENGTH = 4_096
_PARSERS = (bleedout_roll, avrae, dice_maiden, kobold, beyond20, rollem)
_HEALING_SUFFIX = re.compile(r" ?\[?\b(?:heal(?:ing)?|te?mp(?:orary)?(?: hp)?|thp)\]?$", re.IGNORECASE)


class MessageRollResult(NamedTuple):
    amount: str
    kind: RollKind = RollKind.DAMAGE
    heading: str = ""  # the target's name, or the label of a sum
    skip_defences: bool = False


def parse_message_results(sections: Sequence[MessageSection], damage_types: DamageTypes) -> list[MessageRollResult]:
    """Return the message's rolls in order and then their sums, at most `MAX_RESULTS` in all.

    Raises `Refusal` if a roll mixes damage and healing.
    """
    sections = [
        MessageSection(heading[:_MAX_TEXT_LENGTH], text[:_MAX_TEXT_LENGTH])
        for heading, text in sections[:_MAX_SECTIONS]
    ]
    rolls: list[ParsedRoll] = next(
        filter(None, (parser.parse_rolls(sections, damage_types) for parser in _PARSERS)), []
    )
    if not rolls:
        texts = [section.text for section in sections if section.text]
        return _parse_typed_amount(texts[0], damage_types) if len(texts) == 1 else []
    rolls = list(filter(_is_in_range, rolls))
    sums = list(filter(_is_in_range, _generate_sums(rolls)))[-_MAX_SUMS:]
    return [
        MessageRollResult(format_amount(roll, damage_types), roll.kind, roll.heading, roll.skip_defences)
        for roll in [*rolls[: MAX_RESULTS - len(sums)], *sums]
    ]


def _is_in_range(roll: ParsedRoll) -> bool:
    return 0 <= roll.total <= MAX_NUMBER


def _generate_sums(rolls: list[ParsedRoll]) -> Iterator[ParsedRoll]:
    """For each kind, yield the sum for each target with several rolls, and then the sum of all."""
    for kind in RollKind:
        summands = [roll for roll in rolls if roll.kind is kind and not roll.is_alternative]
        for heading in dict.fromkeys(roll.heading for roll in summands):
            target_rolls = [roll for roll in summands if roll.heading == heading]
            if heading and 1 < len(target_rolls) < len(summands):
                yield sum_rolls(target_rolls)._replace(heading=f"Sum for {heading}")
        if len(summands) > 1:
            yield sum_rolls(summands)._replace(heading=f"Sum of all {len(summands)}")


def _parse_typed_amount(text: str, damage_types: DamageTypes) -> list[MessageRollResult]:
    """Parse a message that is just an amount, which may have unrolled dice."""
    if len(text) > MAX_LENGTH:
        return []
    amount_text, _, comment = normalize_input(text).partition("#")
    amount_text = amount_text.strip()
    if suffix := _HEALING_SUFFIX.search(amount_text):
        amount_text, comment = amount_text[: suffix.start()], suffix[0]
    if not (amount := parse_amount(amount_text, damage_types)):
        return []
    if any(part.type for part in amount.terms):
        return [] if suffix else [MessageRollResult(normalize_input(text))]
    label = parse_comment(comment, damage_types)
    if label.kind is not RollKind.DAMAGE:
        return [MessageRollResult(amount_text, label.kind)]
    return [MessageRollResult(f"{amount_text} {label.damage_type}" if label.damage_type else normalize_input(text))]
