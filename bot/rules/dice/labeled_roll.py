"""Parse and roll the input of /roll: an amount followed by a label, as in `1d20+6 dex save vs DC 15`."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from bot.errors import UserError
from bot.rules.dice import amounts
from bot.rules.dice.expression import RollFunction
from bot.rules.dice.tokens import normalize_input
from bot.text_formatting import quote_input

_ARITHMETIC_REGEX = re.compile(r"\b\d*d[\d%]|[-+*/×÷] ?\d|\b(?:x|plus|minus) ?\d|^\W*k[hl]?\d|^\W*\d", re.IGNORECASE)
_TAG_PATTERN = r"(?<![\w-])(?:adv|advantage|dis|disadv|disadvantage|half|halved?|crit|critical)(?![\w-])"
_TAG_REGEX = re.compile(_TAG_PATTERN, re.IGNORECASE)
# Matches roll instructions that a label would ignore, such as `4d6 dl1`, `2d6 doubled` and `1d20 no advantage`.
_INSTRUCTION_REGEX = re.compile(
    r"\b(?:k[hl]|[dp][hl]|r[or]?|mi|e)[<>]?\d"
    rf"|^\W*(?:{'|'.join(sorted(amounts.ARITHMETIC_WORDS))})(?![\w'’-])"
    rf"|\b(?:{'|'.join(sorted(amounts.NEGATIONS))}) {_TAG_PATTERN}|\bfor half\b",
    re.IGNORECASE,
)
_MISSPELLING_SIMILARITY = 0.88  # high enough not to match "advance" or "vantage"
_LABEL_START_REGEX = re.compile(r"(?<= )(?=[^\W\d]|\((?![0-9]))|(?=\[)")


class LabeledRoll(NamedTuple):
    total: int
    breakdown: str
    label: str


def roll_labeled_amount(text: str, types: tuple[str, ...], roll_die: RollFunction) -> LabeledRoll:
    input_text, _, comment = normalize_input(text).partition("#")
    amount, label = _split_amount_and_label(input_text.strip(), types)
    if match := _INSTRUCTION_REGEX.search(label):
        raise amounts.build_uncounted_error(label[match.start() :])
    _check_label_spelling(label)
    if amounts.CRITICAL in amount.tags:
        raise UserError("/roll does not double a critical hit. Use /hit for that, or put the word after #.")
    total, breakdown = amounts.roll_total(amount, roll_die, may_be_negative=True)
    damage_types = [term.type for term in amount.terms if term.type]
    tags = [*(word for word in amount.tags if word != amounts.HALF), *(damage_types if len(amount.terms) == 1 else ())]
    qualifiers = [f"[{word}]" for word in amount.qualifiers]
    return LabeledRoll(total, breakdown, " ".join(filter(None, [*tags, *qualifiers, label, comment.strip()])))


def _check_label_spelling(label: str) -> None:
    """Raise UserError if `label` misspells advantage or disadvantage, which would silently roll a single d20."""
    for word in re.findall(r"[^\W\d_]+", label.lower()):
        matches = get_close_matches(word, amounts.D20_TAGS, 1, _MISSPELLING_SIMILARITY)
        if matches and word != matches[0]:
            raise UserError(f"{quote_input(word)} changes no roll. Did you mean {matches[0]}? A remark goes after #.")


def _split_amount_and_label(input_text: str, types: tuple[str, ...]) -> tuple[amounts.Amount, str]:
    """Return the longest prefix of `input_text` that parses as an amount without unknown words, and the remainder."""
    split_indexes = [len(input_text), *reversed([match.start() for match in _LABEL_START_REGEX.finditer(input_text)])]
    errors = []
    for split_index in split_indexes:
        label = input_text[split_index:]
        if _ARITHMETIC_REGEX.search(label):
            break
        try:
            amount = amounts.parse_amount(
                " ".join([input_text[:split_index], *_TAG_REGEX.findall(label)]).strip(), types
            )
        except UserError as error:
            errors.append(error)
            continue
        if not amount.unknown_words:
            return amount, label
    if errors:
        raise errors[0] if _ARITHMETIC_REGEX.search(label) else errors[-1]
    raise UserError(f"I cannot read {quote_input(input_text)}. Put all dice and numbers first, and a label last.")
