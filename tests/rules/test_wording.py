"""The wording of reminders, facts and events that include a rule's numbers."""

import pytest

from bot.rules.mechanics import effects
from tests.support.character_driver import CharacterDriver


@pytest.mark.parametrize(
    ("rules", "key", "value", "expected_reminder"),
    [
        ("pf2e", "frightened", 2, "Frightened 2: −2 to checks and DCs"),
        ("pf2e", "slowed", 1, "Slowed 1: Loses 1 action each turn"),
        ("pf2e", "wounded", 1, "Wounded 1: +1 dying at the next drop to 0 HP"),
        ("5e", "exhaustion", 2, "Exhaustion 2: −4 to d20 rolls. Dies at 6"),
    ],
)
def test_condition_reminder_uses_current_value(rules, key, value, expected_reminder):
    driver = CharacterDriver(rules, 30).run_action(lambda update: effects.set_level(update, key, value))
    assert driver.rules.list_reminders(driver.character) == [expected_reminder]


def test_hit_while_dying_reports_dying_change():
    assert "Dying 1 → 2" in CharacterDriver("pf2e", 30).apply_hit(30).apply_hit(1).public_text


def test_hit_while_dying_omits_dying_change_with_secret_saves():
    driver = CharacterDriver("pf2e", 30, settings={"secret_saves": "true"}).apply_hit(30).apply_hit(1)
    assert "→" not in driver.public_text


@pytest.mark.parametrize(
    ("face", "expected_text"),
    [(1, "critical failure. Dying 1 → 3"), (10, "failure. Dying 1 → 2"), (20, "critical success. Dying 1 → 0")],
)
def test_recovery_check_reports_dying_change(face, expected_text):
    driver = CharacterDriver("pf2e", 30).apply_hit(30)
    driver.run_action(driver.rules.dying.make_death_save, rolls=[face])
    assert f"Recovery check: {expected_text}" in driver.public_text


def test_massive_damage_reports_excess_and_maximum():
    assert "Massive damage: instant death 41 over, max HP 37" in CharacterDriver("5e", 37).apply_hit(78).public_text


def test_hit_dice_fact_has_remaining_count_and_die():
    driver = CharacterDriver("5e", 37, level=5, hit_die=12)
    assert "Hit Dice 5/5 (d12)" in driver.rules.list_facts(driver.character)
