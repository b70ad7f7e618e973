"""Unknown words in damage input are rejected; custom types and stored damage text are accepted."""

import pytest

from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.dice import labeled_roll
from bot.rules.mechanics import damage_parser, defence_parser

DND5E = RULESETS["5e"]


@pytest.mark.parametrize(
    ("text", "type_text", "expected"),
    [
        ("8 nonlethl", None, "nonlethal"),
        ("nonlethl 8", None, "nonlethal"),
        ("8 fier + 2 cold", None, "fire"),
        ("8 slashing (silverd)", None, "silver"),
        ("8 hlaf", None, "half"),
        ("8 nec", None, "necrotic"),
        ("8", "fier", "fire"),
        ("8", "pierce", "piercing"),
        ("8", "fire nonlethl", "nonlethal"),
        ("8 fire", "critcal", "critical"),
    ],
)
def test_misspelling_is_rejected_with_suggestion(text, type_text, expected):
    with pytest.raises(UserError, match=rf"Did you mean {expected}\?.*square brackets"):
        damage_parser.parse_typed_damage(DND5E, text, type_text)


@pytest.mark.parametrize("text", ["1d6 per day", "8 starlight", "8 slashing jade", "8 fire to everyone"])
def test_unknown_word_is_rejected(text):
    with pytest.raises(UserError, match="not a known word in damage"):
        damage_parser.parse_typed_damage(DND5E, text)


@pytest.mark.parametrize(("text", "type_text"), [("8 healing", None), ("8 thp", None), ("8", "healing")])
def test_healing_word_in_damage_is_rejected(text, type_text):
    with pytest.raises(UserError, match="Use /heal"):
        damage_parser.parse_typed_damage(DND5E, text, type_text)


@pytest.mark.parametrize("type_text", ["void, jade", "[void], [jade]", "fire, cold", "[void] fire"])
def test_type_option_rejects_multiple_types(type_text):
    with pytest.raises(UserError, match="one type"):
        damage_parser.parse_typed_damage(DND5E, "8", type_text)


@pytest.mark.parametrize(
    ("text", "type_text", "expected"),
    [
        ("8 [starlight]", None, [("starlight", ())]),
        ("8 [fier] # per day", None, [("fier", ())]),
        ("8", "[fier]", [("fier", ())]),
        ("8", "void", [("void", ())]),
        ("8 points of lethal holy fire damage", None, [("fire", ())]),
        ("8 slashing [moonlight] + 4 fire", None, [("slashing", ("moonlight",)), ("fire", ())]),
        ("8 + 1 [void] [jade]", None, [("void", ("jade",))]),
        ("4 fire + 8", "slashing [moonlight]", [("fire", ()), ("slashing", ("moonlight",))]),
        ("1d8 (5) slashing [moonlight] = 9", None, [("slashing", ("moonlight",))]),
    ],
)
def test_custom_types_and_qualifiers_count_and_round_trip(text, type_text, expected):
    amount = damage_parser.parse_typed_damage(DND5E, text, type_text)
    for parsed in (amount, damage_parser.parse_damage(DND5E, damage_parser.format_damage(DND5E, amount))):
        assert [(term.type, term.qualifiers) for term in parsed.terms] == expected


def test_stored_damage_accepts_unknown_word():
    rolled = damage_parser.roll_damage(DND5E, damage_parser.parse_damage(DND5E, "2d6 void"), lambda sides: 2)
    assert (rolled.total, rolled.damage.tags) == (4, {"void"})


def test_defence_accepts_bracketed_type():
    assert defence_parser.parse_defences("[fier] 5, cold; DR 5/[wood]", "resist") == ("fier 5", "cold", "DR 5/wood")


@pytest.mark.parametrize(("label", "expected"), [("advantge", "advantage"), ("with disadvantge", "disadvantage")])
def test_roll_rejects_misspelt_advantage(label, expected):
    with pytest.raises(UserError, match=f"Did you mean {expected}"):
        labeled_roll.roll_labeled_amount(f"1d20+5 {label}", DND5E.damage_types, lambda sides: 2)


@pytest.mark.parametrize("label", ["advance", "adventure", "vantage point"])
def test_roll_accepts_label_resembling_advantage(label):
    assert labeled_roll.roll_labeled_amount(f"1d20 {label}", DND5E.damage_types, lambda sides: 2).label == label


def test_misspelt_persistent_type_suggests_known_type():
    with pytest.raises(UserError, match="Did you mean persistent fire"):
        damage_parser.parse_typed_damage(RULESETS["pf2e"], "1d6 persistent fier")


@pytest.mark.parametrize("type_text", ["physical", "all", "untyped", "none"])
def test_type_group_is_rejected_as_custom_type(type_text):
    with pytest.raises(UserError, match="not a damage type"):
        damage_parser.parse_typed_damage(DND5E, "8", type_text)


@pytest.mark.parametrize("text", ["3 lethal + 5 nonlethal", "8 magical fire + 3 non-magical slashing"])
def test_contradictory_tags_are_rejected(text):
    with pytest.raises(UserError, match="cannot be both"):
        damage_parser.parse_typed_damage(DND5E, text)


def test_default_tags_do_not_change_damage():
    parsed = damage_parser.parse_typed_damage(DND5E, "8 lethal nonmagical slashing")
    assert parsed == damage_parser.parse_typed_damage(DND5E, "8 slashing")
