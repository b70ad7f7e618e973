"""The `lingering` ruleset: dropping to 0 HP, first aid, and injury progression."""

import pytest

from bot.errors import UserError
from tests.support.character_driver import DAY, HOUR, YEAR, CharacterDriver


def create_lingering_character(max_hp=20, **fields):
    """Return a character at 1,001 seconds, to verify that checks are timed from the start of a condition."""
    return CharacterDriver("lingering", max_hp, **fields).advance_time(1_001)


def has_exact_injury_duration(driver, seconds):
    return bool(driver.advance_time(seconds - 1).injuries) and not driver.advance_time(1).injuries


def test_each_drop_rolls_one_injury():
    driver = create_lingering_character().apply_hit(19)
    assert (driver.state, driver.penalties) == ((1, "able"), [])
    assert driver.apply_hit(500, rolls=[31]).apply_hit(500).state == (0, "dying")
    assert driver.penalties[0].startswith("Unconscious and prone")
    assert driver.apply_healing(3).state == (3, "able")
    assert driver.apply_hit(3, rolls=[31]).injury_keys == ["limp", "limp"]


@pytest.mark.parametrize(
    ("face", "check", "status"),
    [
        (14, {}, "dying"),
        (15, {}, "stable"),
        (13, {"bonus": 2}, "stable"),
        (14, {"medic": True}, "dying"),
        (19, {"dc": 20}, "dying"),
        (5, {"dc": 5}, "stable"),
    ],
)
def test_first_aid_stabilizes_at_dc(face, check, status):
    assert create_lingering_character().apply_hit(20, rolls=[90]).give_first_aid(rolls=[face], **check).state == (
        0,
        status,
    )


def test_time_alone_heals_nothing():
    assert create_lingering_character().apply_hit(5).advance_time(YEAR).hp == 15
    assert create_lingering_character().apply_hit(20, rolls=[90]).give_first_aid(rolls=[15]).advance_time(
        YEAR
    ).state == (0, "stable")
    assert create_lingering_character().add_injury("limp").add_injury("lost_arm").add_injury(
        "lost_finger"
    ).advance_time(YEAR).injury_keys == ["limp", "lost_arm", "lost_finger"]


def test_dead_character_rejects_healing_and_ignores_damage():
    driver = create_lingering_character().kill_character()
    with pytest.raises(UserError, match="/revive"):
        driver.apply_healing(20, "spell")
    assert driver.apply_hit(30).state == (20, "dead")


def test_injury_roll_works_above_zero_hp():
    driver = create_lingering_character().roll_injury(rolls=[31])
    assert (driver.state, driver.injury_keys) == ((20, "able"), ["limp"])


# Durations


@pytest.mark.parametrize("days", range(1, 7))
def test_ringing_ears_last_rolled_days(days):
    assert has_exact_injury_duration(create_lingering_character().add_injury("ringing_ears", rolls=[days]), days * DAY)


@pytest.mark.parametrize("key", ["lost_eye", "lost_ear"])
def test_penalties_expire_after_sixty_days_and_injury_remains(key):
    driver = create_lingering_character().add_injury(key)
    assert "penalties fade" in driver.injury_ending_text
    assert "in 60 days" in driver.injury_ending_text
    assert driver.advance_time(60 * DAY - 1).penalties
    assert (driver.advance_time(1).penalties, driver.injury_keys, driver.scheduled_delays) == ([], [key], [])
    assert "faded" in driver.injury_effect_text


@pytest.mark.parametrize(
    ("key", "encounters", "expected_keys"), [("lost_eye", 5, ["lost_eye"]), ("blurred_vision", 2, [])]
)
def test_encounter_count_excludes_current_fight(key, encounters, expected_keys):
    driver = create_lingering_character().add_injury(key)
    assert f"after {encounters} more encounters" in driver.injury_ending_text
    for _ in range(encounters):
        assert driver.end_fight().penalties
    assert (driver.end_fight().penalties, driver.injury_keys) == ([], expected_keys)
    assert driver.end_fight().injury_keys == expected_keys


@pytest.mark.parametrize(("key", "dc", "days"), [("broken_arm", 15, 30), ("broken_finger", 10, 10)])
def test_fracture_heals_from_time_of_setting(key, dc, days):
    driver = (
        create_lingering_character().add_injury(key).treat_injuries(rolls=[dc - 1]).apply_strain().advance_time(YEAR)
    )
    assert f"{days} days after it is set" in driver.injury_ending_text
    driver.treat_injuries(rolls=[dc])
    with pytest.raises(UserError, match="nothing for /treat"):
        driver.treat_injuries(rolls=[20])
    assert has_exact_injury_duration(driver, days * DAY)


@pytest.mark.parametrize(
    ("face", "check", "is_set"),
    [
        (10, {"medic": True}, True),
        (9, {"medic": True}, False),
        (8, {"medic": True, "bonus": 2}, True),
        (3, {"dc": 3}, True),
    ],
)
def test_medicine_adds_five_to_check(face, check, is_set):
    assert (
        create_lingering_character().add_injury("broken_arm").treat_injuries(rolls=[face], **check).scheduled_delays
        == [30 * DAY]
    ) == is_set


def test_broken_leg_heals_without_setting_and_strain_resets_timer():
    assert has_exact_injury_duration(create_lingering_character().add_injury("broken_leg"), 30 * DAY)
    assert has_exact_injury_duration(
        create_lingering_character().add_injury("broken_leg").advance_time(29 * DAY).apply_strain(), 30 * DAY
    )
    assert has_exact_injury_duration(
        create_lingering_character().add_injury("ringing_ears", rolls=[2]).advance_time(DAY).apply_strain(), DAY
    )


def test_treatment_rejects_ambiguous_injury():
    driver = create_lingering_character().add_injury("limp").add_injury("broken_arm").add_injury("open_wound")
    with pytest.raises(UserError, match="broken_arm, open_wound"):
        driver.treat_injuries(rolls=[20])
    assert driver.treat_injuries(rolls=[20], key="open_wound").last_injury.ruleset_values.get("successes", 0) == 1


@pytest.mark.parametrize(("key", "days"), [("skull_fracture", 30), ("internal_injury", 10)])
def test_only_rest_days_count_toward_recovery(key, days):
    driver = (
        create_lingering_character().add_injury(key).advance_time(YEAR).set_care(resting=True).advance_time(3 * DAY)
    )
    assert driver.scheduled_delays == [(days - 3) * DAY]
    assert driver.set_care().advance_time(YEAR).scheduled_delays == []
    assert f"{days - 3} days more rest" in driver.injury_ending_text
    assert has_exact_injury_duration(driver.set_care(resting=True), (days - 3) * DAY)


@pytest.mark.parametrize(("face", "bonus", "loses_action"), [(9, None, True), (10, None, False), (8, 2, False)])
def test_strain_rolls_one_stamina_save_for_all_injuries(face, bonus, loses_action):
    driver = (
        create_lingering_character()
        .add_injury("skull_fracture")
        .add_injury("internal_injury")
        .reveal_results()
        .apply_strain(rolls=[face], bonus=bonus)
    )
    assert ("Loses the action" in driver.public_text) == loses_action
    assert ("assumed" in driver.public_text) == (bonus is None)


def test_injury_timers_pause_while_dead():
    driver = (
        create_lingering_character()
        .add_injury("ringing_ears", rolls=[2])
        .add_injury("blurred_vision")
        .add_injury("internal_injury")
        .add_injury("festering_wound")
        .reveal_results()
    )
    driver.set_care(resting=True).advance_time(HOUR).kill_character().advance_time(
        YEAR + 5
    ).end_fight().end_fight().end_fight()
    assert (len(driver.injuries), driver.max_hp, driver.scheduled_delays) == (4, 20, [])
    assert sorted(driver.revive_character().scheduled_delays) == [DAY - HOUR, 2 * DAY - HOUR, 10 * DAY - HOUR]


def test_injury_added_while_dead_is_timed_from_revival():
    driver = (
        create_lingering_character()
        .kill_character()
        .advance_time(YEAR)
        .add_injury("ringing_ears", rolls=[2])
        .advance_time(YEAR)
    )
    assert "in 2 days" in driver.injury_ending_text
    assert has_exact_injury_duration(driver.revive_character(), 2 * DAY)


# Wounds with periodic HP or maximum HP loss


def test_festering_wound_drains_two_max_hp_daily_and_kills_at_zero():
    driver = create_lingering_character(5).add_injury("festering_wound").reveal_results()
    assert driver.advance_time(DAY - 1).max_hp == 5
    assert (driver.advance_time(1).max_hp, driver.hp) == (3, 3)
    assert (driver.advance_time(YEAR).max_hp, driver.status, driver.now) == (0, "dead", 1_001 + 3 * DAY)
    assert (driver.revive_character().max_hp, driver.state) == (1, (1, "able"))
    assert driver.remove_last_injury().max_hp == 5


def test_festering_wound_drains_at_zero_hp():
    assert (
        create_lingering_character().apply_hit(20, rolls=[55]).give_first_aid(rolls=[15]).advance_time(DAY).max_hp == 18
    )


def test_cure_restores_max_hp_before_healing():
    driver = (
        create_lingering_character()
        .add_injury("festering_wound")
        .reveal_results()
        .advance_time(5 * DAY)
        .apply_healing(11, "spell")
    )
    assert (driver.hp, driver.max_hp) == (20, 20)


def test_open_wound_drains_one_hp_hourly_until_zero():
    driver = create_lingering_character(3).add_injury("open_wound").reveal_results()
    assert driver.advance_time(HOUR - 1).hp == 3
    assert driver.advance_time(1).hp == 2
    assert (driver.advance_time(DAY, rolls=[31]).state, driver.now, driver.injury_keys) == (
        (0, "dying"),
        1_001 + 3 * HOUR,
        ["open_wound", "limp"],
    )
    assert (driver.give_first_aid(rolls=[15]).advance_time(YEAR).status, driver.scheduled_delays) == ("stable", [])


def test_temporary_hp_absorb_open_wound_damage():
    assert (
        create_lingering_character().add_injury("open_wound").apply_healing(1, "temporary").advance_time(HOUR).hp == 20
    )


@pytest.mark.parametrize(("key", "period"), [("festering_wound", DAY), ("open_wound", HOUR)])
class TestTending:
    def test_unrevealed_wound_halts_time_advance_once(self, key, period):
        driver = create_lingering_character().add_injury(key).advance_time(5 * period)
        assert driver.now == 1_001 + period
        assert "Loses" in driver.public_text
        assert "Wound" not in driver.public_text
        assert driver.last_injury.name in driver.private_text
        assert driver.advance_time(5 * period).now == 1_001 + 6 * period

    def test_npc_wound_does_not_halt_time_advance(self, key, period):
        assert (
            create_lingering_character(owner_id=None).add_injury(key).advance_time(5 * period).now == 1_001 + 5 * period
        )

    def test_checks_are_limited_to_one_per_period(self, key, period):
        driver = create_lingering_character().add_injury(key).treat_injuries(rolls=[1]).advance_time(period - 1)
        with pytest.raises(UserError, match="1 second"):
            driver.treat_injuries(rolls=[15])
        assert "1 of 10" in driver.advance_time(1).treat_injuries(rolls=[15]).injury_ending_text

    def test_duplicate_wounds_have_separate_checks(self, key, period):
        driver = (
            create_lingering_character()
            .add_injury(key)
            .add_injury(key)
            .treat_injuries(rolls=[15])
            .treat_injuries(rolls=[15])
        )
        assert [injury.ruleset_values.get("successes", 0) for injury in driver.injuries] == [1, 1]

    def test_ten_successes_cure_and_care_precedes_drain(self, key, period):
        driver = (
            create_lingering_character(40).add_injury(key).reveal_results().set_care(tended=True, bonus=1, medic=True)
        )
        assert driver.advance_time(10 * period, rolls=[*[9] * 5, 8, *[9] * 4]).injury_keys == [key]
        hp = driver.hp
        assert (driver.advance_time(period, rolls=[9]).injury_keys, driver.hp, driver.max_hp) == ([], hp, 40)

    def test_standing_care_skips_period_already_checked(self, key, period):
        driver = (
            create_lingering_character()
            .add_injury(key)
            .reveal_results()
            .set_care(tended=True)
            .advance_time(1)
            .treat_injuries(rolls=[15])
        )
        assert (
            driver.advance_time(period).advance_time(period, rolls=[15]).last_injury.ruleset_values.get("successes", 0)
            == 2
        )

    def test_impossible_care_check_is_not_rolled(self, key, period):
        assert (
            create_lingering_character()
            .add_injury(key)
            .set_care(tended=True, bonus=-11, medic=True)
            .advance_time(period)
            .last_injury.ruleset_values.get("successes", 0)
            == 0
        )
        assert (
            create_lingering_character()
            .add_injury(key)
            .set_care(tended=True, bonus=-10, medic=True)
            .advance_time(period, rolls=[20])
            .last_injury.ruleset_values.get("successes", 0)
            == 1
        )


def test_open_wound_is_tended_at_zero_hp():
    driver = (
        create_lingering_character()
        .apply_hit(20, rolls=[61])
        .give_first_aid(rolls=[15])
        .set_care(tended=True)
        .advance_time(YEAR, rolls=[15] * 10)
    )
    assert (driver.injury_keys, driver.state, driver.public_text) == ([], (0, "stable"), "")


def test_ending_text_shows_remaining_time():
    assert (
        "ends in 1 day;"
        in create_lingering_character().add_injury("ringing_ears", rolls=[2]).advance_time(DAY).injury_ending_text
    )


def test_ending_text_omits_expired_penalties():
    assert "fade" not in create_lingering_character().add_injury("lost_eye").advance_time(60 * DAY).injury_ending_text


def test_revive_restores_one_max_hp_with_multiple_wounds():
    driver = (
        create_lingering_character(5)
        .add_injury("festering_wound")
        .add_injury("festering_wound")
        .reveal_results()
        .advance_time(YEAR)
    )
    assert (driver.status, driver.revive_character().max_hp) == ("dead", 1)
