"""Parsing the text that accompanies a roll: a bracketed annotation, a comment or a field name."""

import re
from enum import StrEnum
from typing import NamedTuple

from bot.rules.dice.amounts import CRITICAL, MAGIC, NEGATIONS, NONLETHAL, QUALITIES, SILVER, WORD_ALIASES
from bot.rules.dice.categories import DAMAGE_CATEGORIES

type DamageTypes = tuple[str, ...]

# `half` is excluded, because a stated total is final.
HIT_KEYWORDS = QUALITIES | {NONLETHAL, CRITICAL}
# Alignments are excluded, because "good" in a comment is rarely a rule.
_COMMENT_KEYWORDS = frozenset({MAGIC, SILVER, "adamantine", "cold iron", NONLETHAL, CRITICAL})
_HEALING_WORDS = frozenset({"heal", "heals", "healed", "healing"})
_TEMPORARY_WORDS = frozenset({"temporary", "temp", "tmp", "thp", "temphp"})
_DAMAGE_WORDS = frozenset({"damage", "dmg"})
_IGNORED_WORDS = _DAMAGE_WORDS | {"nonmagical", "half", "untyped"}
_WORD = re.compile(r"cold[ -]iron|ghost[ -]touch|non[ -](?:lethal|magic(?:al)?)\b|[^\W\d_]+")
_TARGET_CLAUSE = re.compile(r"\b(?:vs|versus|against|at|on)\b.*", re.DOTALL)  # "against the fire giant" is no type


class RollKind(StrEnum):
    """The effect of a roll. The values are stored in the options of posted menus."""

    DAMAGE = "hit"
    HEALING = "heal"  # of an unknown source
    POTION = "potion"
    TEMPORARY_HP = "temp"


class RollLabel(NamedTuple):
    kind: RollKind = RollKind.DAMAGE
    damage_type: str = ""  # empty if the text names none, or several
    keywords: tuple[str, ...] = ()


def parse_comment(text: str, damage_types: DamageTypes) -> RollLabel:
    """Parse the free-form comment `text`, ignoring unknown words."""
    words = _split_words(_TARGET_CLAUSE.sub("", text.lower()), damage_types)
    named_types = [word for word in words if word in damage_types and word not in DAMAGE_CATEGORIES]  # "acid splash"
    keywords = tuple(word for word in words if word in _COMMENT_KEYWORDS and word not in damage_types)
    return RollLabel(_get_kind(words), named_types[0] if len(named_types) == 1 else "", keywords)


def parse_annotation(text: str, damage_types: DamageTypes) -> RollLabel:
    """Parse the type annotation `text`. If it names none of `damage_types`, its unknown words form a custom type."""
    words = _split_words(text.lower(), damage_types)
    if (kind := _get_kind(words)) is not RollKind.DAMAGE:
        return RollLabel(kind)
    named_types = [word for word in words if word in damage_types]
    keywords = tuple(word for word in words if word in HIT_KEYWORDS and word not in damage_types)
    if named_types:
        is_ambiguous = sum(word not in DAMAGE_CATEGORIES for word in named_types) > 1  # "fire splash" is one type
        return RollLabel(kind, "" if is_ambiguous else " ".join(named_types), keywords)
    return RollLabel(kind, " ".join(word for word in words if word not in HIT_KEYWORDS | _IGNORED_WORDS), keywords)


def _split_words(text: str, damage_types: DamageTypes) -> list[str]:
    """Return the distinct words of `text` in their canonical spelling, except those that follow a negation."""
    words: list[str] = []
    previous_word = ""
    for spelling in _WORD.findall(text):
        word = WORD_ALIASES.get(spelling, spelling)
        if (compound := f"{previous_word} {word}") in damage_types:  # such as "persistent fire"
            words[-1:] = [compound]
        elif word not in NEGATIONS and previous_word not in NEGATIONS:
            words.append(word)
        previous_word = word
    return list(dict.fromkeys(words))


def _get_kind(words: list[str]) -> RollKind:
    if _DAMAGE_WORDS.intersection(words):
        return RollKind.DAMAGE
    if _TEMPORARY_WORDS.intersection(words):
        return RollKind.TEMPORARY_HP
    if _HEALING_WORDS.intersection(words):
        return RollKind.POTION if "potion" in words else RollKind.HEALING
    return RollKind.DAMAGE
