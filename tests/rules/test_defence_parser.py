"""Parsing and formatting of defences."""

from random import Random

import pytest

from bot.errors import UserError
from bot.rules.mechanics.defence_parser import (
    DEFENCE_KINDS,
    format_defences,
    parse_defences,
    parse_stored_defence,
    parse_supported_defences,
)


@pytest.mark.parametrize(
    "text",
    ["fire, cold", "Fire and cold.", "fire; cold", "fire/cold", "fire damage, and cold damage", "fire,cold,fire"],
)
def test_separators_and_filler_words_are_accepted(text):
    assert parse_defences(text, "resist") == ("fire", "cold")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("none", ""),
        ("slashing from nonmagical attacks", "slashing except magic"),
        ("slashing from non-magical weapons", "slashing except magic"),
        ("slashing from mundane blades", "slashing except magic"),
        ("slashing from nonmagical attacks that aren't silvered", "slashing except magic or silver"),
        ("slashing from nonmagical attacks not made with silvered weapons", "slashing except magic or silver"),
        ("slashing from nonmagical attacks that aren’t adamantine", "slashing except magic or adamantine"),
        ("slashing from nonmagical attacks not made with adamantine weapons", "slashing except magic or adamantine"),
        ("cold, piercing and slashing from nonmagical attacks", "cold; piercing except magic; slashing except magic"),
        ("piercing; slashing from nonmagical attacks, fire", "piercing; slashing except magic; fire"),
        ("cold, nonmagical slashing", "cold; slashing except magic"),
        ("cold, nonmagical weapons", "cold; physical except magic"),
        ("acid; cold, fire 5 except magic", "acid; cold except magic; fire 5 except magic"),
        ("fire 5, physical 5 (except silver), cold 5", "fire 5; physical 5 except silver; cold 5"),
        ("dr 10/magic and good, fire 5", "fire 5; DR 10/magic and good"),
        ("DR 5/-", "DR 5/—"),
    ],
)
def test_conditions_are_normalized(text, expected):
    assert "; ".join(parse_defences(text, "resist")) == expected


@pytest.mark.parametrize(
    ("kind", "clause"),
    [
        ("resist", "fire while in dim light"),
        ("resist", "cold, and fire while in dim light"),
        ("resist", "one of: acid, cold, or fire"),
        ("resist", "slashing from nonmagical attacks underwater"),
        ("resist", "slashing from magic weapons"),
        ("resist", "fire (except )"),
        ("resist", "fire 0"),
        ("resist", "fire 2.5"),
        ("resist", "5 x-dr"),
        ("resist", "12"),
        ("resist", "damage5"),
        ("resist", "mundane5"),
        ("immune", "fire 10"),
        ("vulnerable", "DR 5/silver"),
    ],
)
def test_unsupported_clause_is_rejected_or_omitted(kind, clause):
    assert parse_supported_defences(f"acid; {clause}", kind) == (("acid",), (clause,))
    with pytest.raises(UserError) as error_info:
        parse_defences(f"acid; {clause}", kind)
    assert f"“{clause}” in {kind}" in str(error_info.value)


def test_none_is_not_a_damage_type():
    assert parse_supported_defences("fire, none", "resist") == (("fire",), ("none",))


@pytest.mark.parametrize(
    "text",
    [
        "a" * 2_001,
        ", ".join(f"fire {amount}" for amount in range(1, 52)),
        ", ".join(f"fire {amount}" for amount in range(1, 51)) + " except " + "x" * 40,
    ],
)
def test_input_over_limits_is_rejected(text):
    with pytest.raises(UserError, match="at most"):
        parse_defences(text, "resist")


FRAGMENTS = (
    "fire", "Cold", "slashing", "physical", "all", "cold iron", "silvered", "magic", "ghost touch", "none", "İ", "é",
    "5", "10", "0", "DR", "DR 5/", "DR 5/magic and good", "except", "except", "for", "or", "and", ",", ",", ";", "/",
    "(", ")", "-", "—", ".", "damage", "reduction", "from nonmagical attacks", "mundane", "non",
    "that aren't", "weapons", "from",
)  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
def test_fuzzed_defences_are_valid_and_round_trip(seed):
    rng = Random(seed)
    parsed_count = 0
    for _ in range(4_000):
        text = "".join(
            fragment + rng.choice(("", " ", " ")) for fragment in rng.choices(FRAGMENTS, k=rng.randint(1, 7))
        )
        kind = rng.choice(DEFENCE_KINDS)
        stored = parse_supported_defences(text, kind).defences
        assert tuple(parse_stored_defence(defence).text for defence in stored) == stored, text
        assert parse_defences(format_defences(stored), kind) == stored, text
        parsed_count += bool(stored)
    assert parsed_count > 400
