"""The `osr` table's boundaries, and the rulings on an expired countdown."""

import pytest

from bot.rules.core.value_types import RestKind
from bot.rules.games.osr.timers import DIES_AT
from bot.rules.mechanics import private_rolls
from tests.support.character_driver import CharacterDriver


@pytest.mark.parametrize(
    ("totals", "expected_keys", "expected_status"),
    [
        ((1, 4), [], "able"),
        ((5, 8), ["knocked_out"], "stable"),
        ((9, 12), ["broken_bone"], "stable"),
        ((13, 16), ["severed_limb"], "dying"),
        ((17, 20), ["mortal_wound"], "dying"),
        ((21, 500), ["killed"], "able"),
    ],
)
def test_total_selects_row(totals, expected_keys, expected_status):
    for total in totals:
        driver = CharacterDriver("osr", 5).apply_hit(5 + total - 1, rolls=[1, *[1] * count_row_dice(expected_keys)])
        assert ([injury.key for injury in driver.injuries], driver.status) == (expected_keys, expected_status)


def count_row_dice(keys):
    dice_counts = {"knocked_out": 1, "broken_bone": 2, "severed_limb": 1, "mortal_wound": 3, "killed": 0}
    return sum(dice_counts[key] for key in keys)


def test_limb_is_never_severed_twice():
    driver = CharacterDriver("osr", 5)
    for _ in range(5):
        driver.add_injury("severed_limb", rolls=[1])
    severed_parts = sorted(injury.body_part for injury in driver.injuries if injury.severed)
    assert severed_parts == ["left arm", "left leg", "right arm", "right leg"]


def test_earliest_countdown_applies():
    driver = CharacterDriver("osr", 5).add_injury("severed_limb", rolls=[2]).add_injury("severed_limb", rolls=[6])
    assert DIES_AT.get_value(driver.character) == 4 * 6
    assert DIES_AT.get_value(driver.add_injury("mortal_wound", rolls=[1, 1, 1]).character) == 6
    assert DIES_AT.get_value(driver.public_character) is None


def create_expired_driver():
    driver = CharacterDriver("osr", 5).add_injury("mortal_wound", rolls=[1, 1, 2]).advance_time(60)
    assert (driver.now, driver.status, len(driver.fatal_rolls)) == (12, "dying", 1)
    return driver


def replace_last_roll(driver, chosen_key, rolls=()):
    roll = driver.rolls[-1]
    driver.run_action(lambda update: private_rolls.replace_roll(update, roll, chosen_key), rolls=rolls)


def test_reroll_restarts_expired_countdown():
    driver = create_expired_driver()
    for face in (1, 3):
        replace_last_roll(driver, None, [face])
        assert (driver.status, driver.fatal_rolls) == ("dying", [])
        assert DIES_AT.get_value(driver.character) == 12 + face * 6


def test_choose_stabilizes_expired_countdown_and_can_be_reverted():
    driver = create_expired_driver()
    replace_last_roll(driver, "stable")
    assert (driver.status, driver.fatal_rolls) == ("stable", [])
    replace_last_roll(driver, "dies")
    assert (driver.status, len(driver.fatal_rolls)) == ("dying", 1)


def test_choose_replaces_status_and_timers():
    driver = CharacterDriver("osr", 5).apply_hit(6, rolls=[12, 1])
    replace_last_roll(driver, "glancing_blow")
    assert (driver.state, driver.injuries, list(driver.scheduled_delays)) == ((0, "able"), (), [])


@pytest.mark.parametrize("face", [1, 2, 3])
def test_long_rest_heals_1d3(face):
    driver = CharacterDriver("osr", 9).apply_hit(8)
    driver.run_action(
        lambda update: update.rules.recovery.apply_rest(update, RestKind.LONG, update.character), rolls=[face]
    )
    assert driver.hp == 1 + face
