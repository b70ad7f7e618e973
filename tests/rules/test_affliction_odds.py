"""The odds of afflictions and of the `osr` countdown, compared with exact arithmetic and seeded runs of the clock."""

from math import sqrt
from random import Random

import pytest
from msgspec.structs import replace

from bot.rules.core import clock
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import NAMED, Effect, ExpiryCondition
from bot.rules.core.roll_tables import DiceDuration, RollTable, RollTableRow
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics.odds import OddsCalculator
from tests.support.character_driver import DAY, HOUR, YEAR, CharacterDriver

RULESET_KEYS = ("5e", "pf2e", "lingering", "fortitude", "mixed", "osr")
RUN_COUNT = 200


def create_afflicted_character(rules, max_hp, *, interval_seconds=DAY, name="Fever", **effect_fields):
    effect = Effect(
        kind=NAMED, name=name, id=9, interval_seconds=interval_seconds, next_tick_at=interval_seconds, **effect_fields
    )
    return CharacterDriver(rules, max_hp, effects=(effect,))


def compute_forecast(driver, *, is_public_view=False):
    character = driver.public_character if is_public_view else driver.character
    return OddsCalculator(driver.context, character, is_public_view=is_public_view).baseline_forecast


def simulate_death_time(driver, dice):
    """Return the seconds until death or a fatal roll in one run of the clock, or None after a year without either."""
    update = CharacterUpdate(
        driver.character, replace(driver.context, allows_new_injuries=driver.rules.key == "osr"), dice
    )
    while update.now < YEAR:
        update.halt_reason = ""
        clock.advance_time([update], YEAR)
        if update.character.is_dead or update.character.fatal_rolls:
            return update.now - driver.now
    return None


def assert_matches_frequency(probability, death_count, forecast):
    """Assert that `probability` is within 4 standard errors of `death_count` / `RUN_COUNT`."""
    inverse_run_count = 1 / RUN_COUNT + (1 / forecast.run_count if forecast.run_count else 0)
    variance = max(probability * (1 - probability), 0.01) * inverse_run_count
    assert probability == pytest.approx(death_count / RUN_COUNT, abs=4 * sqrt(variance))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("rules", RULESET_KEYS)
def test_random_affliction_matches_clock_simulation(rules, seed):
    rng = Random(f"{rules}{seed}")
    driver = create_afflicted_character(
        rules,
        rng.randint(4, 9),
        interval_seconds=rng.choice([HOUR, 8 * HOUR, DAY]),
        damage=rng.choice(["1d4", "3", "1d6"]),
        max_hp_per_tick=rng.choice([0, -1]),
        save_dc=rng.randint(8, 12),
        required_successes=rng.randint(2, 3),
    )
    dice = DiceRoller(rng)
    death_count = sum(simulate_death_time(driver, dice) is not None for _ in range(RUN_COUNT))
    forecast = compute_forecast(driver)
    assert_matches_frequency(forecast.death_probability, death_count, forecast)


def test_exhaustion_kills_after_five_failed_saves():
    driver = create_afflicted_character("5e", 20, name="Exhaustion", levels_per_tick=1, save_dc=11)
    assert compute_forecast(driver) == ({6 * DAY: pytest.approx(0.5**5)}, 0)


def test_max_hp_loss_is_forecast_despite_healing():
    driver = create_afflicted_character("5e", 30, healing="1", max_hp_per_tick=-3).apply_hit(25)
    assert compute_forecast(driver) == ({10 * DAY: 1}, 0)


@pytest.mark.parametrize("rules", RULESET_KEYS)
@pytest.mark.parametrize(
    "effect_fields",
    [
        {"healing": "1d4", "interval_seconds": 60},
        {"healing": "1", "interval_seconds": 60, "until": ExpiryCondition.TIME, "ends_at": YEAR},
        {"save_dc": 40},
        {"max_hp_per_tick": 1},
        {"damage": "1d4 fire", "immune": ("fire",)},
        {"damage": "1d2", "healing": "2"},
    ],
    ids=str,
)
def test_endless_affliction_that_cannot_kill_has_zero_probability(rules, effect_fields):
    assert compute_forecast(create_afflicted_character(rules, 20, **effect_fields).apply_hit(3)) == ({}, 0)


def test_osr_tick_at_zero_hp_rolls_table():
    # Overkill 8: totals of 13 or more kill without aid, which is 8 of the d12's faces.
    driver = create_afflicted_character("osr", 4, damage="12", until=ExpiryCondition.TIME, ends_at=DAY)
    assert compute_forecast(driver).death_probability == pytest.approx(8 / 12, abs=0.02)


def create_dying_osr_character(face):
    """Return a character whose mortal wound kills in `face` rounds: overkill 8 and a 9 on the d12."""
    return CharacterDriver("osr", 4).apply_hit(12, rolls=[9, 1, 1, face])


@pytest.mark.parametrize("face", range(1, 5))
def test_gm_forecast_has_exact_countdown(face):
    assert compute_forecast(create_dying_osr_character(face)) == ({6 * face: 1}, 0)


def test_public_forecast_averages_over_revealed_row():
    driver = create_dying_osr_character(4).reveal_results().advance_time(6)
    assert compute_forecast(driver, is_public_view=True) == (pytest.approx({6: 1 / 3, 12: 1 / 3, 18: 1 / 3}), 0)


def test_expired_countdown_is_forecast_as_restarted():
    driver = create_dying_osr_character(1).advance_time(6)
    assert driver.fatal_rolls
    assert compute_forecast(driver).death_probability == pytest.approx(1)


def test_public_countdown_forecast_matches_clock_simulation():
    dice = DiceRoller(Random(3))
    forecasts, death_times = [], []
    while len(death_times) < RUN_COUNT:
        driver = CharacterDriver("osr", 4).apply_hit(12, dice=dice)
        if driver.status == "dying":
            death_times.append(simulate_death_time(driver, dice))
            if len(forecasts) < 20:
                forecasts.append(compute_forecast(driver, is_public_view=True))
    assert all(forecast == forecasts[0] for forecast in forecasts)
    for limit in range(6, 54, 6):
        probability = sum(value for seconds, value in forecasts[0].death_probabilities.items() if seconds <= limit)
        assert_matches_frequency(probability, sum(seconds <= limit for seconds in death_times), forecasts[0])


@pytest.mark.parametrize(("count", "unit", "seconds"), [("1d20*10", "minutes", 1_200), ("1d3", "weeks", 14 * DAY)])
def test_long_imported_countdown_is_forecast(count, unit, seconds):
    table = RollTable("Wounds", "1d2", (RollTableRow(1, 2, "Gut wound", dies_in=DiceDuration(count, unit)),))
    driver = CharacterDriver("osr", 4, table=table).apply_hit(4, rolls=[1, 2]).reveal_results()
    assert compute_forecast(driver) == ({seconds: 1}, 0)
    public_forecast = compute_forecast(driver, is_public_view=True)
    assert public_forecast.death_probability == pytest.approx(1)
    assert seconds in public_forecast.death_probabilities
