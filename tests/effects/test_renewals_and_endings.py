"""Renewal of maximum HP effects, and expiry of concentration, Rage and fight-long effects."""

import pytest

from bot.campaign.actions import effects
from tests.support.game_driver import ALL_RULES, GameDriver

INCAPACITATING_NAMES = ("Incapacitated", "Paralyzed", "Petrified", "Stunned", "Unconscious")


@pytest.mark.parametrize(
    ("rules", "renewal", "expected_hp"),
    [("5e", 10, 20), ("5e", 15, 25), ("5e", 4, 20), ("fortitude", 10, 20), ("fortitude", 15, 25), ("fortitude", 4, 14)],
)
def test_renewing_max_hp_increase_changes_hp_by_difference(rules, renewal, expected_hp):
    driver = GameDriver(rules, hp=40).add_effect("Ann", "Aid", max_hp="+10").edit_character("Ann", hp=20)
    driver.add_effect("Ann", "Aid", max_hp=f"+{renewal}")
    assert (driver["Ann"].hp, driver["Ann"].max_hp) == (expected_hp, 40 + renewal)


@pytest.mark.parametrize("rules", ALL_RULES)
def test_reductions_without_duration_stack(rules):
    driver = GameDriver(rules, hp=40).add_effect("Ann", "Drain", max_hp="-10").add_effect("Ann", "Drain", max_hp="-4")
    assert (driver["Ann"].hp, driver["Ann"].max_hp, driver.get_effect_names("Ann")) == (26, 26, ["Drain"])
    assert driver.add_effect("Ann", "Drain")["Ann"].max_hp == 22


def test_reduction_with_duration_replaces_previous():
    driver = (
        GameDriver(hp=40)
        .add_effect("Ann", "Curse", max_hp="-10", duration="1h")
        .add_effect("Ann", "Curse", max_hp="-4", duration="1h")
    )
    assert (driver["Ann"].hp, driver["Ann"].max_hp) == (30, 36)


def test_revealed_reduction_merges_with_public_reduction():
    driver = (
        GameDriver(hp=40).add_effect("Ann", "Drain", max_hp="-4").add_effect("Ann", "Drain", max_hp="-10", secret=True)
    )
    driver.run_command(effects.reveal_effect, driver["Ann"].id, driver["Ann"].effects[-1].id)
    assert (driver["Ann"].hp, driver["Ann"].max_hp, driver.get_effect_names("Ann")) == (26, 26, ["Drain"])


@pytest.mark.parametrize("rules", ALL_RULES)
def test_time_advance_and_rest_end_fight_long_effect(rules):
    driver = GameDriver(rules)
    assert driver.add_effect("Ann", "Stoneskin", duration="fight").advance_time("1m").get_effect_names("Ann") == []
    assert driver.add_effect("Ann", "Stoneskin", duration="fight").take_rest("short").get_effect_names("Ann") == []


@pytest.mark.parametrize("condition", INCAPACITATING_NAMES)
@pytest.mark.parametrize(("rules", "expected_names"), [("5e", []), ("lingering", ["Rage"])])
def test_incapacitating_condition_ends_concentration_and_rage(rules, expected_names, condition):
    driver = GameDriver(rules).add_effect("Bob", "Bless", source="Ann", concentration=True).add_effect("Ann", "Rage")
    driver.add_effect("Ann", condition)
    assert (driver.get_effect_names("Bob"), driver.get_effect_names("Ann")) == ([], [*expected_names, condition])


def test_other_conditions_keep_concentration_and_rage():
    driver = (
        GameDriver()
        .add_effect("Bob", "Bless", source="Ann", concentration=True)
        .add_effect("Ann", "Rage")
        .add_effect("Ann", "Prone")
    )
    assert (driver.get_effect_names("Bob"), driver.get_effect_names("Ann")) == (["Bless"], ["Rage", "Prone"])


def test_paralyzing_caster_ends_concentration_effect_on_target():
    driver = GameDriver().add_effect("Bob", "Paralyzed", source="Ann", concentration=True)
    driver.add_effect("Ann", "Paralyzed", source="Cy", concentration=True)
    assert (driver.get_effect_names("Bob"), driver.get_effect_names("Ann")) == ([], ["Paralyzed"])


def test_drop_ends_rage_after_resistance_applies():
    driver = GameDriver(hp=40).add_effect("Ann", "Rage", resist="physical").apply_hit("Ann", "80 slashing")
    assert (driver.get_hp_and_status("Ann"), driver.get_effect_names("Ann")) == ((0, "dying"), [])


def test_drop_from_tick_ends_rage():
    driver = GameDriver(hp=4).add_effect("Ann", "Burning", damage="4").add_effect("Ann", "Rage").advance_round()
    assert driver.get_effect_names("Ann") == ["Burning"]
