"""The `mixed` ruleset: `fortitude` combined with death saves."""

import pytest

from bot.errors import UserError
from bot.rules import DEFAULT_RULESET_KEY
from tests.support.character_driver import DAY, HOUR, CharacterDriver


def create_mixed_character(**fields):
    return CharacterDriver("mixed", 23, con=14, fort=4, **fields)


def create_dying_character(**fields):
    return create_mixed_character(**fields).apply_hit(29, rolls=[5, 20])


def test_mixed_is_default_ruleset():
    assert DEFAULT_RULESET_KEY == "mixed"


def test_failed_consciousness_save_causes_dying():
    assert create_dying_character().state == (-6, "dying")
    assert create_mixed_character().apply_hit(29, rolls=[12, 20]).status == "disabled"
    assert "No Reflex saves (unconscious)" in create_dying_character().penalties


def test_disabled_character_cannot_roll_death_save():
    with pytest.raises(UserError, match="not dying"):
        create_mixed_character().apply_hit(29, rolls=[20, 20]).roll_death_save()


def test_only_hits_make_unconscious_character_dying():
    driver = create_dying_character().give_first_aid(rolls=[15])
    assert driver.advance_time(HOUR, rolls=[11]).state == (-7, "unconscious")
    assert driver.add_injury("shaken").advance_round(rolls=[21]).state == (-8, "unconscious")
    assert (driver.apply_hit(1).state, driver.failures) == ((-9, "dying"), 0)


def test_natural_twenty_wakes_without_stopping_bleeding():
    driver = create_dying_character().add_injury("shaken").roll_death_save(rolls=[1]).roll_death_save(rolls=[20])
    assert (driver.state, driver.failures, driver.bleed_rates) == ((1, "able"), 0, [1])
    assert driver.give_first_aid(rolls=[15]).advance_time(DAY).hp == 2


def test_first_aid_of_fifteen_stabilizes_without_closing_mortal_wound():
    driver = create_dying_character().add_injury("mortally_wounded").roll_death_save(rolls=[1])
    assert driver.give_first_aid(rolls=[14]).status == "dying"
    assert (driver.give_first_aid(rolls=[15]).status, driver.failures, driver.bleed_rates) == ("unconscious", 0, [5])


@pytest.mark.parametrize(
    ("amount", "source", "status", "failures"),
    [
        (1, "mundane", "unconscious", 0),
        (6, "spell", "unconscious", 0),
        (7, "potion", "able", 0),
        (0, "mundane", "dying", 1),
        (9, "temporary", "dying", 1),
    ],
)
def test_healing_stabilizes(amount, source, status, failures):
    driver = create_dying_character().roll_death_save(rolls=[1]).apply_healing(amount, source)
    assert (driver.status, driver.failures) == (status, failures)


def test_first_aid_keeps_disabled_status():
    assert (
        create_mixed_character().apply_hit(29, rolls=[20, 20]).add_injury("shaken").give_first_aid(rolls=[15]).status
        == "disabled"
    )


def test_missed_save_is_rolled_before_bleeding():
    driver = create_dying_character().add_injury("shaken").advance_round(rolls=[3, 99])
    assert (driver.dice.sides, driver.hp, driver.failures) == ([20, 100], -7, 1)


def test_death_by_three_failures_requires_revive():
    driver = create_dying_character().roll_death_save(rolls=[1]).roll_death_save(rolls=[9]).roll_death_save(rolls=[5])
    assert driver.state == (-6, "dead")
    with pytest.raises(UserError, match="/revive"):
        driver.apply_healing(50, "spell")
    assert (driver.revive_character().state, driver.failures) == ((1, "able"), 0)


def test_spell_reverses_death_by_threshold():
    driver = create_dying_character().roll_death_save(rolls=[1]).apply_hit(18).apply_healing(1, "spell")
    assert (driver.state, driver.failures) == ((-23, "unconscious"), 0)


def test_dropping_hit_adds_no_failure():
    driver = create_dying_character(settings={"damage_fails_save": "true"})
    assert driver.failures == 0
    assert driver.apply_hit(1).apply_hit(1).failures == 2
    assert driver.apply_hit(3).status == "dead"


def test_daily_damage_causes_dying_and_halts_time_advance():
    driver = create_mixed_character().apply_hit(26, rolls=[20, 20]).advance_time(5 * DAY, rolls=[11, 1])
    assert (driver.status, driver.now, driver.update.halt_reason) == ("dying", DAY, "is dying")
