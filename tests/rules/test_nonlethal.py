"""Nonlethal damage, in every ruleset."""

import pytest

from bot.rules.core.character import Status
from bot.rules.mechanics import bleeding, damage, damage_parser
from tests.support.character_driver import HOUR, CharacterDriver

KNOCKOUT_STATUSES = {"mixed": "unconscious", "fortitude": "unconscious", "lingering": "stable", "5e": "stable"}
parametrize_rulesets = pytest.mark.parametrize("rules", KNOCKOUT_STATUSES)
parametrize_negative_hp_rulesets = pytest.mark.parametrize("rules", ["mixed", "fortitude"])
MOOK = {"owner_id": None, "mook": True}


def apply_damage(driver, text, *, rolls=(), hours=3):
    rolled_damage = damage_parser.roll_damage(driver.rules, damage_parser.parse_damage(driver.rules, text), None).damage
    return driver.run_action(lambda update: damage.apply_hit(update, rolled_damage), rolls=rolls, random_rolls=[hours])


@parametrize_rulesets
def test_nonlethal_hit_above_zero_only_reduces_hp(rules):
    driver = apply_damage(CharacterDriver(rules, 10, temp_hp=3), "12 nonlethal")
    assert (driver.state, driver.temp_hp) == ((1, "able"), 0)


@parametrize_rulesets
@pytest.mark.parametrize("fields", [{}, MOOK])
@pytest.mark.parametrize("text", ["10 nonlethal", "25 nonlethal", "999 slashing crit nonlethal"])
def test_knockout_lasts_1d4_hours_without_saves(rules, fields, text):
    driver = apply_damage(CharacterDriver(rules, 10, **fields), text)
    assert (driver.state, driver.injury_keys, driver.bleed_rates) == ((0, KNOCKOUT_STATUSES[rules]), [], [])
    assert driver.dice.random_sides == [4]
    assert driver.advance_round().end_fight().advance_time(3 * HOUR - 7).state == (0, KNOCKOUT_STATUSES[rules])
    assert driver.advance_time(1).state == (1, "able")


@parametrize_rulesets
@pytest.mark.parametrize("fields", [{}, MOOK])
def test_nonlethal_hit_does_not_affect_knocked_out_character(rules, fields):
    driver = apply_damage(CharacterDriver(rules, 10, **fields), "25 nonlethal").apply_healing(4, "temporary")
    before = driver.character
    assert apply_damage(driver, "25 nonlethal", hours=1).character == before


@pytest.mark.parametrize("rules", ["mixed", "lingering", "5e"])
def test_nonlethal_hit_adds_no_death_save_failure(rules):
    driver = CharacterDriver(rules, 10, hp=0, status=Status.DYING, failures=2, settings={"damage_fails_save": "true"})
    before = driver.character
    assert apply_damage(driver, "25 crit nonlethal").character == before


@parametrize_negative_hp_rulesets
@pytest.mark.parametrize("hp", [0, -3])
def test_disabled_character_falls_unconscious_and_rolls_hourly(rules, hp):
    driver = apply_damage(CharacterDriver(rules, 10, hp=hp, status=Status.DISABLED), "25 nonlethal")
    assert (driver.state, driver.dice.random_sides) == ((hp, "unconscious"), [])
    assert driver.advance_time(HOUR, rolls=[100]).state == (hp - 1, "unconscious")


@parametrize_rulesets
@pytest.mark.parametrize("fields", [{}, MOOK])
def test_edit_ends_knockout_only_if_it_restores_hp(rules, fields):
    driver = apply_damage(CharacterDriver(rules, 10, **fields), "25 nonlethal")
    assert driver.edit_fields(base_max_hp=12).state == (0, KNOCKOUT_STATUSES[rules])
    assert driver.edit_fields(hp=5).state == (5, "able")
    assert driver.advance_time(4 * HOUR).state == (5, "able")


@parametrize_rulesets
def test_healing_ends_knockout(rules):
    driver = apply_damage(CharacterDriver(rules, 10), "25 nonlethal").apply_healing(6)
    assert driver.advance_time(4 * HOUR).state == (6, "able")


@pytest.mark.parametrize(
    ("rules", "state"),
    [("mixed", (-2, "dying")), ("fortitude", (-2, "unconscious")), ("lingering", (0, "dying")), ("5e", (0, "dying"))],
)
def test_lethal_hit_ends_knockout(rules, state):
    driver = apply_damage(CharacterDriver(rules, 10), "25 nonlethal").apply_hit(2)
    assert (driver.state, driver.wakes_at, driver.knocked_out) == (state, None, False)


@parametrize_rulesets
def test_lethal_hit_kills_knocked_out_mook(rules):
    assert apply_damage(CharacterDriver(rules, 10, **MOOK), "25 nonlethal").apply_hit(1).status == "dead"


@parametrize_negative_hp_rulesets
def test_edit_below_zero_hp_ends_knockout(rules):
    driver = apply_damage(CharacterDriver(rules, 10), "25 nonlethal").edit_fields(hp=-4)
    assert driver.advance_time(HOUR, rolls=[100]).state == (-5, "unconscious")


def test_archive_nonlethal_hit_downs_normally():
    assert apply_damage(CharacterDriver("archive", 3), "3 nonlethal").state == (0, "able")
    assert apply_damage(CharacterDriver("archive", 3, **MOOK), "9 nonlethal").state == (0, "downed")


@pytest.mark.parametrize(
    ("rules", "hp", "is_knocked_out"), [("mixed", -3, False), ("fortitude", -3, False), ("5e", 0, True)]
)
def test_bleeding_ends_knockout_in_negative_hp_rulesets(rules, hp, is_knocked_out):
    driver = CharacterDriver(rules, 10).run_action(lambda update: bleeding.add_wound(update, 3))
    assert apply_damage(driver, "25 nonlethal").bleed_rates == [3]
    assert (driver.advance_round().state, driver.knocked_out) == ((hp, KNOCKOUT_STATUSES[rules]), is_knocked_out)
