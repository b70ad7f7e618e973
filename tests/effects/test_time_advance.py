"""Effects during long time advances and in odds calculations."""

from math import sqrt
from random import Random

import pytest

from bot.rules.core import clock
from bot.rules.core.character import Care
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics.odds import OddsCalculator
from tests.support.game_driver import ALL_RULES, NAMES, GameDriver

DAY = 86_400
YEAR = 365 * 86_400
REGENERATION = {"healing": "10", "stopped_by": "fire"}
STEADY_STATE_CASES = {  # name -> (effect options, possible final HP out of 30)
    "regeneration at full HP": ([REGENERATION], [30]),
    "immune": ([{"damage": "2d6 fire", "immune": "fire"}], [30]),
    "damage, then more healing": ([{"damage": "1d6"}, {"healing": "1d4+6"}], [30]),
    "healing, then less damage": ([{"healing": "1d4+6"}, {"damage": "1d6"}], range(24, 30)),
    "an impossible save": ([{"save": 25, "bonus": 4}], [30]),
    "a troll kept down": ([REGENERATION, {"damage": "1d6+40"}], [0]),
    "a troll that keeps rising": ([{"damage": "1d6+40"}, REGENERATION], [10]),
}


def add_effects(driver, effect_options, target="Ann"):
    for number, options in enumerate(effect_options):
        driver.add_effect(target, **{"name": f"Effect {number}"} | options)
    return driver


@pytest.fixture
def low_step_limit(monkeypatch):
    monkeypatch.setattr(clock, "MAX_STEPS", 20)


@pytest.mark.parametrize("rules", ALL_RULES)
@pytest.mark.parametrize("case", STEADY_STATE_CASES)
def test_steady_state_century_stays_within_step_limit(rules, case, low_step_limit):
    effect_options, hp = STEADY_STATE_CASES[case]
    driver = add_effects(GameDriver(rules, 30), effect_options).advance_time("100 years")
    assert (driver.game.clock.now, len(driver.get_effect_names("Ann"))) == (100 * YEAR, len(effect_options))
    assert driver["Ann"].hp in hp


@pytest.mark.parametrize("rules", ALL_RULES[:4])
@pytest.mark.parametrize(("bleeding", "hp"), [("3", 27), ("99", 0)])
def test_bleeding_with_regeneration_stays_within_step_limit(rules, bleeding, hp, low_step_limit):
    driver = add_effects(GameDriver(rules, 30), [REGENERATION, {"name": "bleeding", "damage": bleeding}]).advance_time(
        "100 years"
    )
    assert (driver.game.clock.now, driver["Ann"].hp) == (100 * YEAR, hp)


def test_player_drop_halts_advance_despite_later_healing():
    driver = add_effects(GameDriver(hp=5), [{"damage": "5"}, {"healing": "5"}])
    assert driver.advance_time("1h").game.clock.now == 6


def test_natural_healing_does_not_offset_steady_damage():
    assert (
        add_effects(GameDriver("fortitude", 30), [{"healing": "5"}, {"damage": "3"}]).advance_time("10d")["Ann"].hp
        == 27
    )


def test_damage_resumes_when_concentrating_source_drops():
    driver = GameDriver(owner_id=None).add_effect("Bob", "Ward", immune="fire", source="Ann", concentration=True)
    driver.add_effect("Bob", "Burning", damage="1 fire").add_effect(
        "Ann", "Acid", damage="50", duration="2 rounds"
    ).advance_time("1m")
    assert driver["Bob"].hp == 100 - 8


@pytest.mark.parametrize("seed", range(60))
def test_single_advance_equals_split_advances_and_rounds(seed):
    def create_game():
        rng = Random(seed)
        driver = GameDriver(ALL_RULES[seed % 5], 2_000)
        kinds = [{"damage": "3 cold"}, {"damage": "4 fire"}, {"healing": "3"}, REGENERATION, {"immune": "fire, cold"}]
        for name in NAMES:
            durations = [None, "7 rounds", "2 minutes"]
            add_effects(
                driver, [options | {"duration": rng.choice(durations)} for options in rng.sample(kinds, 3)], name
            )
        return driver

    single_advance = create_game().advance_time("240s")
    split_advance = create_game()
    round_by_round = create_game()
    split_seconds = Random(seed).randrange(1, 240)
    split_advance.advance_time(f"{split_seconds}s").advance_time(f"{240 - split_seconds}s")
    for _ in range(40):
        round_by_round.advance_round()
    results = [
        [(driver.get_hp_and_status(name), driver.get_effect_names(name)) for name in NAMES]
        for driver in (single_advance, split_advance, round_by_round)
    ]
    assert results[0] == results[1] == results[2]


ODDS_CASES = {
    "burning": ("5e", [{"damage": "1d6 fire", "save": 15}]),
    "timed poison": ("lingering", [{"damage": "1d4", "duration": "4 rounds"}]),
    "a burning troll": ("5e", [REGENERATION, {"damage": "1d4 fire", "save": 16}]),
    "healing too weak": ("mixed", [{"damage": "1d4+3", "save": 17}, {"healing": "1", "duration": "2 rounds"}]),
    "below zero": ("fortitude", [{"damage": "2d4", "save": 16}]),
}


@pytest.mark.parametrize("case", ODDS_CASES)
def test_forecast_matches_clock_simulation(case):
    rules, effect_options = ODDS_CASES[case]
    driver = add_effects(GameDriver(rules, 10), effect_options)
    dice = DiceRoller(Random(2))
    run_count = 500
    death_count = 0
    context = RuleContext(driver.game.rules, {}, allows_new_injuries=False)
    for _ in range(run_count):
        update = CharacterUpdate(driver["Ann"], context, dice)
        while update.now < YEAR and not update.character.is_dead:
            update.halt_reason = ""
            clock.advance_time([update], YEAR)
        death_count += update.character.is_dead
    result = OddsCalculator(context, driver["Ann"]).baseline_forecast
    assert 0.05 < result.death_probability < 0.95
    variance = (
        result.death_probability
        * (1 - result.death_probability)
        * (1 / run_count + (1 / result.run_count if result.run_count else 0))
    )
    assert result.death_probability == pytest.approx(death_count / run_count, abs=3 * sqrt(variance))


def test_odds_include_damage_after_immunity_expires():
    driver = GameDriver("fortitude", 30, care=Care(tended=True)).apply_hit("Ann", "20")
    add_effects(driver, [{"immune": "fire", "duration": "3 days"}, {"damage": "99 fire"}])
    assert OddsCalculator(driver.game.build_rule_context(), driver["Ann"]).baseline_forecast.death_probabilities == {
        3 * DAY + 6: pytest.approx(1)
    }
