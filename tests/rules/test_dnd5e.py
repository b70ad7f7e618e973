"""The `5e` ruleset."""

import pytest

from bot.errors import UserError
from tests.support.character_driver import HOUR, YEAR, CharacterDriver, expand_ranges

SECRET_SAVES = {"secret_saves": "true"}


def create_5e_character(**fields):
    return CharacterDriver("5e", 12, **fields)


@pytest.mark.parametrize(
    ("damage", "state"), [(11, (1, "able")), (12, (0, "dying")), (23, (0, "dying")), (24, (0, "dead"))]
)
def test_excess_damage_equal_to_max_hp_kills(damage, state):
    driver = create_5e_character().apply_hit(damage)
    assert (driver.state, driver.failures, driver.rolls, driver.update.has_view_button) == (state, 0, (), False)


def test_excess_damage_accounts_for_current_and_temporary_hp():
    assert create_5e_character().apply_hit(10).apply_hit(14).status == "dead"
    assert create_5e_character().apply_healing(1, "temporary").apply_hit(24).status == "dying"


def test_hit_on_dead_character_keeps_time_of_death():
    assert create_5e_character().kill_character().advance_time(HOUR).apply_hit(99).status_started_at == 0


@pytest.mark.parametrize(
    ("face", "expected_counts", "expected_text"),
    expand_ranges([(1, 1, (2, 0), "two failures"), (2, 9, (1, 0), ": failure"), (10, 19, (0, 1), "success")]),
)
def test_death_save_result_for_faces_below_twenty(face, expected_counts, expected_text):
    driver = create_5e_character().apply_hit(12).roll_death_save(rolls=[face])
    assert (driver.failures, driver.successes) == expected_counts
    assert expected_text in driver.public_text


@pytest.mark.parametrize(
    ("faces", "state"),
    [((2, 10, 20), (1, "able")), ((10, 2, 19, 2, 10), (0, "stable"))],
)
def test_waking_or_stabilizing_clears_save_counts(faces, state):
    driver = create_5e_character().apply_hit(12)
    for face in faces:
        driver.roll_death_save(rolls=[face])
    assert (driver.state, driver.failures, driver.successes) == (state, 0, 0)


def test_three_failures_kill():
    driver = (
        create_5e_character()
        .apply_hit(12)
        .roll_death_save(rolls=[10])
        .roll_death_save(rolls=[9])
        .roll_death_save(rolls=[9])
        .roll_death_save(rolls=[1])
    )
    assert (driver.status, driver.failures) == ("dead", 3)
    assert (driver.revive_character().state, driver.failures, driver.successes) == ((1, "able"), 0, 0)


@pytest.mark.parametrize(
    ("damage", "critical", "status", "failures"),
    [(11, False, "dying", 1), (1, True, "dying", 2), (12, False, "dead", 0)],
)
def test_damage_at_zero_hp_adds_failures_or_kills(damage, critical, status, failures):
    driver = create_5e_character().apply_hit(12).give_first_aid(rolls=[10]).apply_hit(damage, critical=critical)
    assert (driver.status, driver.failures, driver.scheduled_delays) == (status, failures, [])


def test_first_aid_is_dc_ten_and_healing_clears_save_counts():
    assert create_5e_character().apply_hit(12).give_first_aid(rolls=[9]).status == "dying"
    driver = create_5e_character().apply_hit(12).roll_death_save(rolls=[2]).roll_death_save(rolls=[10]).apply_healing(3)
    assert (driver.state, driver.failures, driver.successes) == ((3, "able"), 0, 0)


@pytest.mark.parametrize("hours", [1, 2, 3, 4])
def test_stable_character_wakes_after_1d4_hours(hours):
    driver = create_5e_character().advance_time(77).apply_hit(12).give_first_aid(rolls=[10], random_rolls=[hours])
    assert driver.dice.random_sides == [4]
    assert driver.advance_time(hours * HOUR - 1).state == (0, "stable")
    assert driver.advance_time(1).state == (1, "able")
    assert driver.advance_time(YEAR).hp == 1


def test_overdue_waking_does_not_rewind_clock():
    driver = create_5e_character().apply_hit(12).give_first_aid(rolls=[10])
    driver.now = YEAR
    assert (driver.advance_time(HOUR).status, driver.result.end_time, driver.result.reached_step_limit) == (
        "able",
        YEAR + HOUR,
        False,
    )


def test_secret_stabilization_is_not_public():
    stable = (
        create_5e_character(settings=SECRET_SAVES)
        .apply_hit(12)
        .advance_round(rolls=[10])
        .advance_round(rolls=[10])
        .advance_round(rolls=[10])
    )
    dying = (
        create_5e_character(settings=SECRET_SAVES)
        .apply_hit(12)
        .advance_round(rolls=[10])
        .advance_round(rolls=[10])
        .advance_round(rolls=[2])
    )
    assert (stable.status, dying.status) == ("stable", "dying")
    assert (stable.public_character, stable.public_text) == (dying.public_character, dying.public_text)
    assert stable.advance_round().public_text == dying.advance_round(rolls=[2]).public_text
    assert stable.scheduled_delays == [HOUR - 6]


@pytest.mark.parametrize(
    "next_action",
    [
        lambda driver: driver.apply_hit(1),
        lambda driver: driver.give_first_aid(rolls=[10]),
        lambda driver: driver.apply_healing(1),
    ],
)
def test_later_actions_do_not_reveal_secret_stabilization(next_action):
    stable = next_action(
        create_5e_character(settings=SECRET_SAVES)
        .apply_hit(12)
        .roll_death_save(rolls=[10])
        .roll_death_save(rolls=[10])
        .roll_death_save(rolls=[10])
    )
    dying = next_action(
        create_5e_character(settings=SECRET_SAVES)
        .apply_hit(12)
        .roll_death_save(rolls=[10])
        .roll_death_save(rolls=[10])
        .roll_death_save(rolls=[2])
    )
    assert (stable.public_character, stable.public_text) == (dying.public_character, dying.public_text)


def test_unconfirmed_save_does_not_count_toward_death_by_damage():
    driver = (
        create_5e_character(settings=SECRET_SAVES)
        .apply_hit(12)
        .roll_death_save(rolls=[2])
        .roll_death_save(rolls=[1])
        .apply_hit(1)
    )
    assert driver.status == "dying"
    assert (driver.reroll_result(rolls=[10]).failures, driver.successes, driver.fatal_rolls) == (2, 1, [])
    assert (
        create_5e_character(settings=SECRET_SAVES)
        .apply_hit(12)
        .roll_death_save(rolls=[2])
        .roll_death_save(rolls=[1])
        .apply_hit(1)
        .apply_hit(1)
        .status
        == "dead"
    )


def test_injuries_require_imported_table():
    driver = create_5e_character()
    assert driver.rules.injuries.get_injury_names(driver.context) == {}
    with pytest.raises(UserError, match="/table import"):
        driver.roll_injury()


def test_dying_help_topic_states_dc():
    assert any("DC 10" in line for line in create_5e_character().rules.help_topics["dying"].printed_rules)
