"""Damage after resistances, immunities and vulnerabilities parsed from text."""

import pytest

from bot.rules.mechanics import bleeding
from bot.rules.mechanics.defences import apply_bleed_defences, apply_defences
from tests.support.damage import apply_damage, create_character_with_defences, get_damage_taken, roll_damage

NOT_SILVERED = "bludgeoning, piercing, and slashing from nonmagical attacks that aren't silvered"


@pytest.mark.parametrize(
    ("resist", "hit", "expected"),
    [
        ("fire", "15 fire", 7),
        ("fire", "15 cold", 15),
        ("piercing", "8 piercing + 4 fire", 8),
        ("fire 10", "15 fire", 5),
        ("fire 10", "4 fire + 6 cold", 6),
        ("fire 10", "8 fire + 8 fire", 6),
        ("all", "9 fire + 9 slashing", 8),
        ("all", "9", 4),
        ("physical", "8 bludgeoning + 8 piercing + 8 slashing + 8 fire", 20),
        ("all 5", "7 fire + 3 cold", 5),
        ("all 5", "4 fire + 3 cold", 3),
        ("physical 5", "20 fire + 4 piercing + 3 slashing", 23),
        (NOT_SILVERED, "10 piercing", 5),
        (NOT_SILVERED, "10 magical piercing", 10),
        (NOT_SILVERED, "10 slashing silvered", 10),
        (NOT_SILVERED, "10 adamantine slashing", 5),
        ("physical 5 except silver", "12 slashing", 7),
        ("physical 5 except silver", "12 silver slashing", 12),
        ("physical 5 except jade", "12 slashing jade", 12),
        ("DR 5/silver", "4 slashing + 4 piercing + 4 fire", 7),
        ("DR 5/silver", "12", 7),
        ("DR 5/silver", "2 slashing + 9 fire", 9),
        ("DR 5/silver", "12 silver", 12),
        ("DR 10/magic and good", "12 magic slashing", 2),
        ("DR 10/magic and good", "12 good magic slashing", 12),
        ("DR 5/slashing or piercing", "12 piercing", 12),
        ("DR 5/slashing or piercing", "12 bludgeoning", 7),
        ("DR 5/—", "12 magic adamantine slashing", 7),
        ("void", "12 void", 6),
        ("fire 5, fire 10, all 3", "15 fire", 5),
        ("DR 5/—, DR 10/magic", "15 slashing", 5),
        ("DR 5/—, DR 10/magic", "15 magic slashing", 10),
        ("slashing, physical, all", "16 slashing", 8),
        ("fire, physical, physical 5", "12", 12),
        ("fire 4", "20 fire half", 6),
        ("fire 4", "2d6 fire crit half", 6),
    ],
)
def test_resistance_reduces_damage(resist, hit, expected):
    assert get_damage_taken(hit, resist=resist) == expected


@pytest.mark.parametrize(
    ("defences", "hit", "expected"),
    [
        ({"immune": "fire"}, "9 fire + 2 cold", 2),
        ({"vulnerable": "fire"}, "9 fire + 2 cold", 20),
        ({"vulnerable": "fire 10"}, "9 fire", 19),
        ({"vulnerable": "fire 10, all 3"}, "9 fire", 19),
        ({"vulnerable": "cold iron 7"}, "5 slashing + 2 fire cold iron", 14),
        ({"vulnerable": "cold iron 7"}, "5 slashing + 2 cold", 7),
        ({"resist": "silver 3"}, "5 silver slashing + 4 fire", 6),
        ({"immune": "fire", "vulnerable": "fire 10"}, "9 fire", 0),
        ({"resist": "all 5, all", "vulnerable": "fire"}, "28 fire", 22),
        ({"resist": "fire", "vulnerable": "fire 10"}, "10 fire", 10),
    ],
)
def test_immunity_weakness_and_resistance_apply_in_order(defences, hit, expected):
    assert get_damage_taken(hit, **defences) == expected


@pytest.mark.parametrize(("weakness_first", "expected"), [(False, 5), (True, 0)])
def test_ruleset_can_apply_weakness_before_resistance(monkeypatch, weakness_first, expected):
    driver = create_character_with_defences(resist="fire 10", vulnerable="fire 5")
    monkeypatch.setattr(type(driver.rules.health), "applies_weakness_first", weakness_first)
    assert driver.run_action(lambda update: apply_defences(update, roll_damage(driver, "3 fire"))).result == {
        "fire": expected
    }


def test_temporary_hp_apply_after_defences():
    driver = apply_damage(create_character_with_defences(resist="fire").apply_healing(4, "temporary"), "20 fire")
    assert (driver.hp, driver.temp_hp) == (194, 0)


def test_bleed_immunity_prevents_wounds():
    def get_wounds_after_bleed(**defences):
        driver = create_character_with_defences("fortitude", **defences)
        return driver.run_action(lambda update: bleeding.add_wound(update, 2)).wounds

    assert get_wounds_after_bleed()
    assert not get_wounds_after_bleed(immune="bleed")


@pytest.mark.parametrize(("resist", "expected"), [("all", 6), ("DR 5/—", 6), ("bleed", 3), ("bleed 2", 4)])
def test_only_bleed_defences_reduce_bleeding(resist, expected):
    assert apply_bleed_defences(create_character_with_defences(resist=resist).character, 6) == expected
