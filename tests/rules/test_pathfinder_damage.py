"""The damage rules of pf2e: minimum damage, weaknesses, precision, splash and critical hits. Every die rolls 5."""

import pytest

from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.mechanics import defence_parser
from tests.support.damage import get_damage_taken

GHOST_RESISTANCE = "all damage 5 (except force, ghost touch, or spirit; double resistance vs. non-magical)"


@pytest.mark.parametrize(
    ("hit", "defences", "expected"),
    [
        ("1d6-9 slashing", {}, 1),
        ("0", {}, 0),
        ("1 fire half", {}, 1),
        ("1 fire + 1 cold half", {}, 1),
        ("1 fire", {"resist": "fire"}, 1),
        ("1d6-9 fire", {"vulnerable": "fire 5"}, 6),
        ("1d6-9 fire", {"resist": "fire 1"}, 0),
        ("10 slashing cold iron + 4 fire", {"vulnerable": "cold iron 5, fire 5, slashing 5"}, 29),
        ("10 slashing + 4 piercing", {"vulnerable": "physical 3, slashing 2"}, 19),
        ("10 fire", {"vulnerable": "fire 5, fire 10"}, 20),
        ("4 slashing silver + 10 fire", {"vulnerable": "silver 5", "resist": "fire 20"}, 9),
        ("4 piercing + 5 precision", {"resist": "piercing 10"}, 0),
        ("4 fire + 4 piercing + 5 precision", {"immune": "piercing"}, 4),
        ("5 precision + 4 piercing", {"immune": "piercing"}, 0),
        ("4 piercing + 5 precision", {"immune": "precision"}, 4),
        ("4 piercing + 5 precision piercing", {"immune": "precision"}, 4),
        ("1d6 piercing + 1d6 precision crit", {}, 20),
        ("8 bleed", {"resist": "physical 5"}, 3),
        ("1d8 acid + 1 splash crit", {}, 11),
        ("1d8 fire + 2 fire splash crit", {}, 12),
        ("1d8 fire + 2 splash fire + 1 crit", {}, 13),
        ("10 fire + 1d6 splash crit", {}, 15),
        ("4 acid + 1 splash", {"immune": "acid"}, 0),
        ("4 acid + 1 splash", {"vulnerable": "splash 5, acid 2"}, 12),
        ("4 acid + 1 splash", {"resist": "splash 5"}, 4),
        ("2d6+1 bludgeoning crit", {"immune": "critical hits"}, 11),
        ("22 bludgeoning crit", {"immune": "critical hits"}, 11),
        ("22 bludgeoning", {"immune": "critical hits"}, 22),
        ("2d6 acid + 3 splash crit half", {"immune": "critical-hits"}, 6),
        ("2d6 piercing + 1d6 precision crit", {"immune": "critical hits, precision"}, 10),
        ("12 slashing", {"resist": GHOST_RESISTANCE}, 2),
        ("12 magic slashing", {"resist": GHOST_RESISTANCE}, 7),
        ("12 ghost touch slashing", {"resist": GHOST_RESISTANCE}, 12),
        ("12 slashing + 3 spirit", {"resist": GHOST_RESISTANCE}, 5),
    ],
)
def test_damage_after_defences(hit, defences, expected):
    assert get_damage_taken(hit, rules="pf2e", **defences) == expected


@pytest.mark.parametrize("rules", sorted(RULESETS))
@pytest.mark.parametrize(
    ("hit", "defences", "expected"),
    [
        ("12 slashing + 1 force", {"resist": "all 5 except force"}, 8),
        ("3 slashing + 12 force", {"resist": "all 5 except force"}, 12),
        ("12 slashing + 4 force", {"resist": "all except force"}, 10),
        ("12 slashing + 4 force", {"immune": "all except force"}, 4),
        ("12 silver slashing + 4 fire", {"resist": "all 5 except silver"}, 16),
        ("8 slashing [moonlight] + 4 fire", {"vulnerable": "moonlight"}, 20),
    ],
)
def test_exception_or_qualifier_applies_only_to_its_term(rules, hit, defences, expected):
    assert get_damage_taken(hit, rules=rules, **defences) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("all 5 doubled against nonmagical", ("all 5 doubled against nonmagical",)),
        ("fire 2, 5 cold (doubled against non-magical)", ("fire 2", "cold 5 doubled against nonmagical")),
        ("all 5 except force, doubled against nonmagical", ("all 5 doubled against nonmagical except force",)),
        (GHOST_RESISTANCE, ("all 5 doubled against nonmagical except force or ghost touch or spirit",)),
    ],
)
def test_doubled_resistance_round_trips(text, expected):
    assert defence_parser.parse_defences(text, "resist") == expected
    assert defence_parser.parse_defences(defence_parser.format_defences(expected), "resist") == expected


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("fire doubled against nonmagical", "resist"),
        ("fire 5, cold doubled against nonmagical", "resist"),
        ("DR 5/silver doubled against nonmagical", "resist"),
        ("fire 5 doubled against nonmagical", "vulnerable"),
        ("critical hits", "resist"),
    ],
)
def test_inapplicable_defence_is_rejected(text, kind):
    with pytest.raises(UserError):
        defence_parser.parse_defences(text, kind)
