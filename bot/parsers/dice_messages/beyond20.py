"""Parsing Beyond20, whose field names hold totals in emoji: `**Slashing Damage :** :eight:`."""

import re
from collections.abc import Sequence

from bot.parsers.dice_messages.labels import DamageTypes, RollKind, RollLabel, parse_annotation, parse_comment
from bot.parsers.dice_messages.rolls import D20_PATTERN, MessageSection, ParsedRoll, RollTerm, build_roll, merge_terms
from bot.rules.dice.amounts import CRITICAL

_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "keycap_ten")
_CHARACTERS_BY_EMOJI = frozendict(
    {f":{name}:": str(number) for number, name in enumerate(_DIGIT_NAMES)} | {":no_entry:": "-"}
)
_EMOJI = re.compile("|".join(_CHARACTERS_BY_EMOJI))
_FIELD_NAME = re.compile(r"(?:\*\*(?P<name>.*) :\*\* )?(?P<total>-?[0-9]{1,9})(?: :(?:green|red)_circle:)*")
_ONE_HANDED = "One-handed"
_TWO_HANDED = "Two-handed"
_GRIPS = frozendict(
    {
        _ONE_HANDED: re.compile(r"\b(?:1|one)-hand(?:ed)?\b", re.IGNORECASE),
        _TWO_HANDED: re.compile(r"\b(?:2|two)-hand(?:ed)?\b", re.IGNORECASE),
    }
)
# Beyond20 names these parts for a feature instead of a type. The first kind has the weapon's type.
_WEAPON_FEATURE = re.compile(
    r"sneak attack|rage|brutal|savage attacks|sharpshooter|great weapon master|colossus slayer|hunter s mark|"
)
_FEATURE_LABELS = frozendict(
    {
        "divine smite": RollLabel(damage_type="radiant"),
        "hex": RollLabel(damage_type="necrotic"),
        "disciple of life": RollLabel(RollKind.HEALING),
    }
)


def parse_rolls(sections: Sequence[MessageSection], damage_types: DamageTypes) -> list[ParsedRoll]:
    """Parse the named fields in `sections` as the terms of one hit. Critical damage fields have only the extra dice."""
    totals: list[tuple[str, int]] = []
    plain_rolls = []
    title = next((section.heading for section in sections if section.heading), "")
    for heading, text in sections:
        decoded_heading, digit_count = _EMOJI.subn(lambda emoji: _CHARACTERS_BY_EMOJI[emoji[0]], heading)
        if not digit_count or not (field := _FIELD_NAME.fullmatch(decoded_heading)):
            continue
        if field["name"]:
            totals.append((field["name"], int(field["total"])))
        elif ":arrow_right:" in text and not D20_PATTERN.search(text):
            label = RollLabel(RollKind.HEALING) if title.startswith("Hit Dice") else parse_comment(title, damage_types)
            plain_rolls.append(build_roll(int(field["total"]), comment=label))
    return _merge_parts(totals, damage_types) or plain_rolls


def _merge_parts(totals: list[tuple[str, int]], damage_types: DamageTypes) -> list[ParsedRoll]:
    parts = [(name, total) for name, total in totals if not name.startswith("Total ")]
    if not parts:
        return []
    weapon_type = _parse_label(parts[0][0], "", damage_types).damage_type
    terms = [RollTerm(total, _parse_label(name, weapon_type, damage_types)) for name, total in parts]
    grips = [next((grip for grip, pattern in _GRIPS.items() if pattern.search(name)), "") for name, _ in parts]
    if _TWO_HANDED not in grips[1:]:
        return merge_terms(_reconcile_terms(terms, dict(totals).get("Total Damage")))
    for index in range(1, len(grips)):  # a versatile weapon's one-handed part is the one before, marked or not
        if grips[index] == _TWO_HANDED and not grips[index - 1]:
            grips[index - 1] = _ONE_HANDED
    return [
        roll._replace(heading=grip, is_alternative=True)
        for grip in _GRIPS
        for roll in merge_terms([term for term, term_grip in zip(terms, grips, strict=True) if term_grip in ("", grip)])
    ]


def _reconcile_terms(terms: list[RollTerm], stated_total: int | None) -> list[RollTerm]:
    """Replace the non-critical damage in `terms` by `stated_total`, if it does not add up to that."""
    base_terms = [term for term in terms if term.label.kind is RollKind.DAMAGE and CRITICAL not in term.label.keywords]
    if stated_total is None or stated_total == sum(term.value for term in base_terms):
        return terms
    (damage_type,) = build_roll(stated_total, base_terms).subtotals
    return [
        RollTerm(stated_total, RollLabel(damage_type=damage_type)),
        *(term for term in terms if term not in base_terms),
    ]


def _parse_label(name: str, weapon_type: str, damage_types: DamageTypes) -> RollLabel:
    for pattern in _GRIPS.values():
        name = pattern.sub("", name)
    label = parse_annotation(name, damage_types)
    if label.kind is RollKind.DAMAGE and _WEAPON_FEATURE.fullmatch(label.damage_type):
        return label._replace(damage_type=weapon_type)
    return _FEATURE_LABELS.get(label.damage_type, label)._replace(keywords=label.keywords)
