"""Hourly and daily recovery in `fortitude`."""

import pytest

from tests.support.character_driver import DAY, HOUR, YEAR, CharacterDriver


def create_fortitude_character(**fields):
    """Return a character at 1,001 seconds, to verify that checks are timed from the start of a condition."""
    return CharacterDriver("fortitude", 23, con=14, fort=4, **fields).advance_time(1_001)


def create_unconscious_character(**fields):
    return create_fortitude_character(**fields).apply_hit(26, rolls=[1, 20])


def create_disabled_character(**fields):
    return create_fortitude_character(**fields).apply_hit(26, rolls=[20, 20])


def test_unconscious_character_rolls_hourly():
    driver = create_unconscious_character()
    assert driver.scheduled_delays == [HOUR]
    assert driver.advance_time(HOUR - 1).hp == -3
    assert (driver.advance_time(1, rolls=[11]).state, driver.dice.sides) == ((-4, "unconscious"), [100])
    assert driver.advance_time(HOUR, rolls=[10]).state == (-4, "disabled")
    assert "Wakes" in driver.public_text
    assert driver.scheduled_delays == [DAY]


def test_tended_character_heals_without_daily_roll():
    assert create_unconscious_character().set_care(tended=True).advance_time(DAY, rolls=[11] * 24).state == (
        -2,
        "unconscious",
    )


def test_untended_unconscious_death_halts_time_advance():
    driver = create_unconscious_character().advance_time(YEAR, rolls=[100] * 21)
    assert (driver.state, driver.now, driver.update.halt_reason) == ((-24, "dead"), 1_001 + 21 * HOUR, "died")


def test_damage_does_not_reschedule_hourly_or_daily_roll():
    assert create_unconscious_character().advance_time(600).apply_hit(1).scheduled_delays == [HOUR - 600]
    assert create_unconscious_character().treat_injuries(rolls=[1]).advance_time(600).apply_hit(1).scheduled_delays == [
        HOUR - 600
    ]
    assert create_disabled_character().advance_time(600).apply_hit(1, rolls=[20]).scheduled_delays == [DAY - 600]


@pytest.mark.parametrize(("save", "status"), [(10, "disabled"), (9, "unconscious")])
def test_failed_daily_roll_deals_damage_and_triggers_save(save, status):
    assert create_disabled_character().advance_time(DAY - 1).advance_time(1, rolls=[11, save]).state == (-4, status)


def test_temporary_hp_absorb_hourly_and_daily_damage():
    assert create_unconscious_character().apply_healing(1, "temporary").advance_time(HOUR, rolls=[11]).hp == -3
    assert create_disabled_character().apply_healing(1, "temporary").advance_time(DAY, rolls=[11]).hp == -3


def test_natural_healing_applies_one_day_after_start():
    driver = create_disabled_character(level=2).advance_time(DAY, rolls=[10])
    assert driver.advance_time(DAY - 1).hp == -3
    assert driver.scheduled_delays == [1]
    assert driver.advance_time(1).state == (-1, "disabled")
    assert driver.advance_time(DAY).state == (1, "able")
    assert (driver.advance_time(YEAR).hp, driver.scheduled_delays) == (23, [])
    assert "22 HP" in driver.public_text


@pytest.mark.parametrize(("check", "hp"), [({}, -1), ({"bonus": 1}, 1), ({"dc": 14}, 1)])
def test_care_starts_healing_and_success_doubles_it(check, hp):
    assert create_disabled_character().treat_injuries(rolls=[14], **check).advance_time(2 * DAY).hp == hp


def test_failed_care_or_damage_ends_doubled_healing():
    assert (
        create_fortitude_character()
        .apply_hit(10)
        .treat_injuries(rolls=[15])
        .treat_injuries(rolls=[14])
        .advance_time(DAY)
        .hp
        == 14
    )
    assert create_fortitude_character().apply_hit(10).treat_injuries(rolls=[15]).apply_hit(1).advance_time(DAY).hp == 13
    assert (
        create_disabled_character()
        .treat_injuries(rolls=[15])
        .apply_hit(1, rolls=[20])
        .apply_healing(5)
        .advance_time(DAY)
        .hp
        == 2
    )


def test_repeated_care_does_not_reset_healing_timer():
    assert (
        create_disabled_character()
        .treat_injuries(rolls=[1])
        .advance_time(DAY - 1)
        .treat_injuries(rolls=[15])
        .advance_time(1)
        .hp
        == -1
    )


def test_damage_ends_recovery():
    driver = create_disabled_character().treat_injuries(rolls=[15]).advance_time(HOUR).apply_hit(1, rolls=[20])
    assert driver.advance_time(DAY - 1).advance_time(1, rolls=[11, 20]).hp == -5


def test_dropping_from_able_resets_recovery():
    assert (
        create_fortitude_character().apply_hit(10).apply_hit(13, rolls=[20, 20]).advance_time(DAY, rolls=[11, 20]).hp
        == -1
    )
    assert create_fortitude_character().apply_hit(10).edit_fields(hp=0).advance_time(DAY, rolls=[11, 20]).hp == -1


def test_healing_timer_starts_at_first_damage():
    driver = create_fortitude_character(level=3).apply_hit(22).advance_time(DAY - 1)
    assert driver.hp == 1
    assert driver.advance_time(1).hp == 4
    assert create_fortitude_character().apply_hit(5).advance_time(HOUR).apply_hit(17).advance_time(DAY - HOUR).hp == 2


def test_full_hp_resets_healing_timer():
    assert create_fortitude_character().apply_hit(1).advance_time(HOUR).apply_healing(1).apply_hit(
        5
    ).scheduled_delays == [DAY]
    assert create_fortitude_character().treat_injuries(rolls=[1]).advance_time(HOUR).apply_hit(5).scheduled_delays == [
        DAY
    ]


def test_natural_healing_ends_concussion_but_not_bleeding():
    assert (
        create_fortitude_character().apply_hit(2).add_injury("seriously_concussed").advance_time(2 * DAY).injury_keys
        == []
    )
    assert create_fortitude_character().apply_hit(2).advance_time(DAY - 1).add_injury(
        "lost_limb", rolls=[1]
    ).advance_time(1).bleed_rates == [3]


def test_natural_healing_can_be_disabled():
    settings = {"natural_healing": "false"}
    assert create_fortitude_character(settings=settings).apply_hit(10).advance_time(YEAR).hp == 13
    assert create_disabled_character(settings=settings).treat_injuries(rolls=[20]).advance_time(YEAR).hp == -3


def test_care_order_ignores_resting():
    care = create_fortitude_character().set_care(tended=True, resting=True, bonus=3).care
    assert (care.tended, care.resting, care.bonus) == (True, False, 3)


def test_damage_to_exactly_zero_hp_ends_recovery():
    assert (
        create_disabled_character()
        .treat_injuries(rolls=[1])
        .apply_healing(3)
        .apply_healing(1)
        .apply_hit(1, rolls=[20])
        .advance_time(DAY, rolls=[11, 20])
        .hp
        == -1
    )
