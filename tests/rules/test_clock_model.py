"""Time advances compared with hour-by-hour reference models of the rules."""

from random import Random

import pytest

from bot.rules.core.character import Status
from bot.rules.dice.roller import DiceRoller
from tests.support.character_driver import HOUR, CharacterDriver


def simulate_fortitude_hourly(rng, hours, hp, status, level, fort, tended):
    """Return `(hp, status)` after `hours` for a character with 20 maximum HP."""
    disabled_hour = 0
    healing_start_hour = 0 if status == "able" or tended else None
    for hour in range(1, hours + 1):
        if healing_start_hour is not None and (hour - healing_start_hour) % 24 == 0 and hp < 20:
            is_doubled = tended and rng.randint(1, 20) >= 15
            hp = min(20, hp + level * (2 if is_doubled else 1))
            status = "able" if hp > 0 else status
        if status == "dead":
            hp -= 600
        elif status == "unconscious":
            if rng.randint(1, 100) <= 10:
                status = "disabled"
                disabled_hour = hour
            elif not tended:
                hp -= 1
                status = "dead" if hp < -20 else status
        elif healing_start_hour is None and (hour - disabled_hour) % 24 == 0:
            if rng.randint(1, 100) <= 10:
                healing_start_hour = hour
            else:
                hp -= 1
                if hp < -20:
                    status = "dead"
                elif rng.randint(1, 20) + fort < 10 - hp:
                    status = "unconscious"
    return hp, status


@pytest.mark.parametrize("seed", range(150))
def test_fortitude_advance_matches_hourly_model(seed):
    rng = Random(-seed)
    hp = rng.randint(-18, 5)
    level = rng.randint(1, 3)
    fort = rng.randint(0, 20)
    tended = rng.random() < 0.5
    status = "able" if hp > 0 else rng.choice(["disabled", "unconscious"])
    hours = rng.randint(1, 900)
    driver = CharacterDriver("fortitude", 20, fort=fort, level=level, owner_id=None).set_care(tended=tended)
    driver.edit_fields(hp=hp, status=Status(status)).advance_time(hours * HOUR, dice=DiceRoller(Random(seed)))
    assert driver.state == simulate_fortitude_hourly(Random(seed), hours, hp, status, level, fort, tended)


def simulate_lingering_hourly(rng, hours, max_hp, bonus, resting):
    """Return `(hp, max_hp, injury keys)` after `hours`.

    The character is tended, and starts with a festering wound, an open wound, a broken leg and broken ribs.
    """
    hp = max_hp
    max_hp_loss = 0
    successes = {"festering_wound": 0, "open_wound": 0}
    keys = ["festering_wound", "open_wound", "broken_leg", "internal_injury"]
    for hour in range(1, hours + 1):
        for key, period in (("festering_wound", 24), ("open_wound", 1)):
            if key in keys and hour % period == 0:
                successes[key] += rng.randint(1, 20) + bonus >= 15
                if successes[key] == 10:
                    keys.remove(key)
                    max_hp_loss = 0 if period == 24 else max_hp_loss
                elif period == 24:
                    max_hp_loss += 2
                    hp = min(hp, max_hp - max_hp_loss)
                else:
                    hp -= 1
        if hour == 30 * 24:
            keys.remove("broken_leg")
        if hour == 10 * 24 and resting:
            keys.remove("internal_injury")
    return hp, max_hp - max_hp_loss, keys


@pytest.mark.parametrize("seed", range(60))
def test_lingering_advance_matches_hourly_model(seed):
    rng = Random(-seed)
    hours = rng.randint(1, rng.choice([50, 900]))
    bonus = rng.randint(-2, 8)
    resting = rng.random() < 0.5
    driver = (
        CharacterDriver("lingering", 200)
        .add_injury("festering_wound")
        .add_injury("open_wound")
        .add_injury("broken_leg")
        .add_injury("internal_injury")
    )
    driver.reveal_results().set_care(tended=True, resting=resting, bonus=bonus).advance_time(
        hours * HOUR, dice=DiceRoller(Random(seed))
    )
    assert (driver.hp, driver.max_hp, driver.injury_keys) == simulate_lingering_hourly(
        Random(seed), hours, 200, bonus, resting
    )
