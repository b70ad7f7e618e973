"""Death saves and their settings in `lingering` and `mixed`."""

import pytest

from bot.errors import UserError
from tests.support.character_driver import HOUR, CharacterDriver


@pytest.fixture(params=["lingering", "mixed"])
def dying_character_factory(request):
    def create_dying_character(owner_id=7, **settings):
        faces = (100,) if request.param == "lingering" else (1, 20)
        return CharacterDriver(request.param, 20, settings=settings, owner_id=owner_id).apply_hit(20, rolls=faces)

    return create_dying_character


@pytest.mark.parametrize("face", range(1, 21))
def test_death_save_result_by_face(dying_character_factory, face):
    driver = dying_character_factory().roll_death_save(rolls=[face])
    assert (driver.state, driver.failures) == ((1, "able") if face == 20 else (0, "dying"), int(face < 10))
    if face < 10:
        assert "failure" in driver.public_text
    elif face < 20:
        assert "no change" in driver.public_text
    else:
        assert "prone" in driver.public_text
    assert (driver.dice.sides, driver.private_text) == ([20], "")


def test_three_nonconsecutive_failures_kill(dying_character_factory):
    driver = (
        dying_character_factory()
        .roll_death_save(rolls=[9])
        .roll_death_save(rolls=[10])
        .roll_death_save(rolls=[19])
        .roll_death_save(rolls=[15])
        .roll_death_save(rolls=[1])
    )
    assert driver.status == "dying"
    assert driver.roll_death_save(rolls=[9]).status == "dead"


@pytest.mark.parametrize(("setting", "failures"), [({}, 0), ({"clear_failures": "false"}, 2)])
@pytest.mark.parametrize(
    "apply_aid",
    [
        lambda driver: driver.give_first_aid(rolls=[15]),
        lambda driver: driver.apply_healing(1),
        lambda driver: driver.roll_death_save(rolls=[20]),
    ],
)
def test_clear_failures_setting_controls_reset(dying_character_factory, setting, failures, apply_aid):
    assert (
        apply_aid(dying_character_factory(**setting).roll_death_save(rolls=[1]).roll_death_save(rolls=[1])).failures
        == failures
    )


@pytest.mark.parametrize(("setting", "failures"), [({}, 0), ({"damage_fails_save": "true"}, 1)])
def test_damage_fails_save_setting_adds_failure(dying_character_factory, setting, failures):
    driver = dying_character_factory(**setting).give_first_aid(rolls=[15]).apply_hit(1, critical=True)
    assert (driver.status, driver.failures) == ("dying", failures)
    assert "dying again" in driver.public_text


def test_stable_character_cannot_roll_death_save(dying_character_factory):
    with pytest.raises(UserError, match="not dying"):
        dying_character_factory().give_first_aid(rolls=[15]).roll_death_save()


def test_npc_death_save_is_private(dying_character_factory):
    driver = dying_character_factory(owner_id=None).roll_death_save(rolls=[3])
    assert (driver.public_text, driver.failures) == ("", 1)


def test_secret_save_is_public_only_on_waking(dying_character_factory):
    failed = dying_character_factory(secret_saves="true").roll_death_save(rolls=[3])
    unchanged = dying_character_factory(secret_saves="true").roll_death_save(rolls=[13])
    assert (failed.failures, unchanged.failures) == (1, 0)
    assert (failed.public_text, failed.public_character) == (unchanged.public_text, unchanged.public_character)
    assert failed.update.has_view_button
    assert "Wakes" in failed.roll_death_save(rolls=[20]).public_text


def create_pending_death(dying_character_factory, **settings):
    return (
        dying_character_factory(secret_saves="true", **settings)
        .roll_death_save(rolls=[1])
        .roll_death_save(rolls=[1])
        .roll_death_save(rolls=[1])
    )


def test_third_secret_failure_requires_confirmation(dying_character_factory):
    driver = create_pending_death(dying_character_factory)
    assert (driver.status, driver.last_roll.state) == ("dying", "fatal")
    assert (
        driver.roll_death_save().public_text
        == dying_character_factory(secret_saves="true").roll_death_save(rolls=[10]).public_text
    )
    assert (driver.confirm_fatal_roll().status, driver.beyond_healing) == ("dead", True)
    assert "Dies" in driver.public_text


def test_third_secret_failure_kills_npc_without_confirmation(dying_character_factory):
    assert create_pending_death(dying_character_factory, owner_id=None).status == "dead"


def test_secret_save_can_be_rerolled_or_chosen(dying_character_factory):
    driver = create_pending_death(dying_character_factory).reroll_result(rolls=[10])
    assert (driver.failures, driver.fatal_rolls, list(driver.roll_choices)) == (2, [], ["1", "10", "20"])
    assert driver.reroll_result(chosen="20").state == (1, "able")


def test_pending_save_can_be_rerolled_after_later_changes(dying_character_factory):
    driver = create_pending_death(dying_character_factory).apply_healing(4, "temporary").reroll_result(rolls=[10])
    assert (driver.failures, driver.temp_hp, driver.fatal_rolls) == (2, 4, [])
    driver = create_pending_death(dying_character_factory).apply_healing(4).reroll_result()
    assert (driver.state, driver.failures, driver.fatal_rolls) == ((4, "able"), 0, [])


def test_disabling_secret_saves_does_not_bypass_pending_save(dying_character_factory):
    driver = create_pending_death(dying_character_factory)
    driver.settings = {}
    assert driver.roll_death_save().status == "dying"


def test_public_damage_kills_while_save_is_pending(dying_character_factory):
    assert create_pending_death(dying_character_factory, damage_fails_save="true").apply_hit(1).status == "dead"


def test_time_advance_rolls_saves_and_halts_on_secret_death(dying_character_factory):
    driver = dying_character_factory().advance_time(HOUR, rolls=[1, 10, 1, 1])
    assert (driver.status, driver.now) == ("dead", 24)
    driver = dying_character_factory(secret_saves="true").advance_time(HOUR, rolls=[1, 1, 1])
    assert (driver.status, driver.now, driver.public_text) == ("dying", 18, "")
