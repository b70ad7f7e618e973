"""Regeneration, maximum HP changes, exhaustion, hit dice and rests."""

import pytest

from bot.errors import UserError
from tests.support.game_driver import ALL_RULES, GameDriver

STATUS_AT_ZERO_HP = dict.fromkeys(("5e", "lingering", "pf2e", "osr"), "stable")
STATUS_AT_ZERO_HP |= dict.fromkeys(("fortitude", "mixed", "archive"), "unconscious")
parametrize_rulesets = pytest.mark.parametrize("rules", ALL_RULES)
parametrize_mook = pytest.mark.parametrize("mook", [True, False])


def create_troll_game(rules, *, mook=False):
    return GameDriver(rules, 30, owner_id=None, mook=mook).add_effect(
        "Ann", "Regeneration", healing="10", stopped_by="fire, acid"
    )


@parametrize_rulesets
@parametrize_mook
def test_other_damage_types_cannot_kill_regenerating_character(rules, mook):
    driver = create_troll_game(rules, mook=mook).apply_hit("Ann", "500 slashing").apply_hit("Ann", "500 slashing")
    assert (*driver.get_hp_and_status("Ann"), driver["Ann"].injuries, driver["Ann"].rolls) == (
        0,
        STATUS_AT_ZERO_HP[rules],
        (),
        (),
    )
    assert driver.advance_round().get_hp_and_status("Ann") == (10, "able")


@parametrize_rulesets
def test_fire_suppresses_one_regeneration_tick(rules):
    driver = create_troll_game(rules).apply_hit("Ann", "15 fire")
    assert [driver.advance_round()["Ann"].hp for _ in range(3)] == [15, 25, 30]


@parametrize_rulesets
@parametrize_mook
def test_suppressed_regeneration_kills_at_zero_hp(rules, mook):
    driver = create_troll_game(rules, mook=mook).apply_hit("Ann", "500 slashing + 1 acid")
    assert driver.get_hp_and_status("Ann") == (0, STATUS_AT_ZERO_HP[rules])
    assert driver.advance_round()["Ann"].is_dead


@pytest.mark.parametrize("rules", ALL_RULES[:4])
@parametrize_mook
def test_bleeding_cannot_kill_regenerating_character(rules, mook):
    driver = create_troll_game(rules, mook=mook).add_effect("Ann", "bleeding", damage="99")
    assert [driver.advance_round().get_hp_and_status("Ann") for _ in range(3)] == [(0, STATUS_AT_ZERO_HP[rules])] * 3


def test_immune_damage_does_not_suppress_regeneration():
    assert (
        create_troll_game("5e")
        .edit_character("Ann", hp=5, immune=("fire",))
        .apply_hit("Ann", "9 fire")
        .advance_round()["Ann"]
        .hp
        == 15
    )


def test_losing_regeneration_at_zero_hp_acts_as_knockout():
    driver = create_troll_game("5e").apply_hit("Ann", "99").add_effect("Ann", "Regeneration", note="Suppressed")
    assert driver.advance_time("4h").get_hp_and_status("Ann") == (1, "able")


@pytest.mark.parametrize(("rules", "hp"), [("5e", 15), ("lingering", 15), ("fortitude", 5), ("mixed", 5)])
def test_hp_after_max_hp_increase_expires(rules, hp):
    driver = GameDriver(rules, 20).add_effect("Ann", "Aid", max_hp="+10", duration="1 round")
    assert (driver["Ann"].hp, driver["Ann"].max_hp) == (30, 30)
    assert (driver.apply_hit("Ann", "15").advance_round()["Ann"].hp, driver["Ann"].max_hp) == (hp, 20)


@parametrize_rulesets
def test_max_hp_reduction_caps_hp_without_restoring_on_expiry(rules):
    driver = GameDriver(rules, 20).add_effect("Ann", "Drain", max_hp="-5", duration="1 round")
    assert (driver["Ann"].hp, driver["Ann"].max_hp) == (15, 15)
    assert (driver.advance_round()["Ann"].hp, driver["Ann"].max_hp) == (15, 20)


def test_zero_max_hp_kills_and_death_ends_effects():
    driver = GameDriver(hp=20).add_effect("Ann", "Drain", max_hp="-20")
    assert (driver["Ann"].status, driver.get_effect_names("Ann")) == ("dead", [])


def test_exhaustion_stacks_and_kills_at_level_six():
    driver = GameDriver().add_effect("Ann", "exhaustion").add_effect("Ann", "exhaustion", value=4)
    assert (driver.get_recovery_values("Ann")["exhaustion"], driver["Ann"].status) == (5, "able")
    assert driver.add_effect("Ann", "exhaustion")["Ann"].is_dead


@pytest.mark.parametrize(("face", "counter_key"), [(13, "failures"), (14, "successes")])
def test_exhaustion_subtracts_two_per_level_from_death_save(face, counter_key):
    driver = (
        GameDriver()
        .add_effect("Ann", "exhaustion", value=2)
        .apply_hit("Ann", "100")
        .advance_round()
        .advance_round(rolls=[face])
    )
    assert driver["Ann"].ruleset_values == {counter_key: 1}


def test_hit_die_heals_roll_plus_con_with_minimum_one():
    driver = (
        GameDriver(ruleset_values={"level": 3, "con": 6})
        .apply_hit("Ann", "50")
        .take_rest("short")
        .spend_hit_dice("Ann", rolls=[1, 8])
    )
    assert (driver["Ann"].hp, driver.get_recovery_values("Ann")["hit_dice"], driver.game.clock.now) == (57, 1, 3_600)
    with pytest.raises(UserError, match="1 Hit Die left"):
        driver.spend_hit_dice("Ann", rolls=[1, 1])


@pytest.mark.parametrize("advance", [GameDriver.advance_round, lambda driver: driver.advance_time("1m")])
def test_hit_dice_are_rejected_after_time_advance_or_round(advance):
    with pytest.raises(UserError, match="right after"):
        advance(GameDriver().apply_hit("Ann", "50").take_rest("short")).spend_hit_dice("Ann", rolls=[1])


@pytest.mark.parametrize(
    ("hit_dice_back", "level", "expected_hit_dice"), [("all", 5, 5), ("half", 5, 2), ("half", 1, 1)]
)
def test_long_rest_restores_hp_and_hit_dice_and_reduces_exhaustion(hit_dice_back, level, expected_hit_dice):
    driver = (
        GameDriver(ruleset_values={"level": level}, settings={"hit_dice_back": hit_dice_back})
        .apply_hit("Ann", "50")
        .take_rest("short")
    )
    driver.spend_hit_dice("Ann", rolls=[1] * level).add_effect("Ann", "exhaustion", value=2).add_effect(
        "Ann", "Drain", max_hp="-10"
    )
    driver.add_effect("Ann", "Curse", max_hp="-5", duration="2 days").edit_character("Ann", temp_hp=4).take_rest("long")
    assert (driver["Ann"].hp, driver["Ann"].temp_hp, driver.get_recovery_values("Ann")) == (
        95,
        0,
        {"hit_dice": expected_hit_dice, "exhaustion": 1},
    )


def test_rest_started_at_zero_hp_has_no_benefit():
    assert GameDriver().apply_hit("Ann", "100 nonlethal").take_rest("long")["Ann"].hp == 1


@parametrize_rulesets
def test_long_rest_ends_short_rest_effects(rules):
    driver = (
        GameDriver(rules)
        .add_effect("Ann", "Short", duration="short rest")
        .add_effect("Ann", "Long", duration="long rest")
    )
    assert driver.advance_time("1d").get_effect_names("Ann") == ["Short", "Long"]
    assert driver.take_rest("short").get_effect_names("Ann") == ["Long"]
    assert driver.add_effect("Ann", "Short").take_rest("long").get_effect_names("Ann") == []
