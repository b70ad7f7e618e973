"""Death odds compared with exact arithmetic and with seeded runs of the clock."""

from math import sqrt
from random import Random

import pytest

from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.core import clock
from bot.rules.core.character import Care
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.effect import NAMED, Effect
from bot.rules.core.value_types import Feature, SkillCheck
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import odds
from bot.rules.mechanics.inference import Hypothesis
from bot.rules.mechanics.markov_chain import FaceDistribution, MarkovChain
from bot.rules.mechanics.odds import OddsCalculator
from tests.support.character_driver import DAY, HOUR, YEAR, CharacterDriver
from tests.support.party_factories import INJURY_TABLE


def compute_forecast(driver, *, save_first=True):
    return OddsCalculator(driver.context, driver.character, save_first=save_first).baseline_forecast


def compute_forecast_after_aid(driver, **check):
    return OddsCalculator(driver.context, driver.character).forecast_after(
        lambda update: driver.rules.health.apply_first_aid(update, SkillCheck(**check))
    )


def assert_exact_probability(result, probability):
    assert (result.death_probability, result.run_count) == (pytest.approx(probability, abs=1e-5), 0)


def create_dying_character(**fields):
    return CharacterDriver("lingering", 20, **fields).apply_hit(20, rolls=[90])


@pytest.mark.parametrize(("failures", "probability"), [(0, 0.729), (1, 0.81), (2, 0.9)])
@pytest.mark.parametrize("secret", ["true", "false"])
@pytest.mark.parametrize("owner", [7, None])
def test_lingering_death_probability_is_nine_tenths_per_remaining_failure(failures, probability, secret, owner):
    assert_exact_probability(
        compute_forecast(
            create_dying_character(owner_id=owner, settings={"secret_saves": secret}).edit_fields(failures=failures)
        ),
        probability,
    )


@pytest.mark.parametrize(("save_first", "seconds"), [(True, 18), (False, 24)])
def test_earliest_death_is_three_consecutive_failures(save_first, seconds):
    assert min(compute_forecast(create_dying_character(), save_first=save_first).death_probabilities.items()) == (
        seconds,
        pytest.approx(0.45**3),
    )


def test_5e_death_probability_matches_known_value():
    assert_exact_probability(compute_forecast(CharacterDriver("5e", 9).apply_hit(9)), 0.404875)


def test_unhurt_character_has_zero_death_probability():
    assert_exact_probability(compute_forecast(CharacterDriver("mixed", 9)), 0)


def test_untended_festering_wound_kills_when_max_hp_reaches_zero():
    assert compute_forecast(CharacterDriver("lingering", 20).add_injury("festering_wound")) == ({10 * DAY: 1}, 0)


def test_open_wound_causes_dying_after_each_waking():
    result = compute_forecast(CharacterDriver("lingering", 5).add_injury("open_wound"))
    assert result.death_probability == pytest.approx(1, abs=1e-4)
    assert min(result.death_probabilities) == 5 * HOUR + 18


def test_permanent_bleeding_kills_despite_waking():
    assert compute_forecast(
        CharacterDriver("5e", 5, table=INJURY_TABLE).add_injury("cut", rolls=[3])
    ).death_probability == pytest.approx(1, abs=1e-4)


def test_untended_recovery_roll_succeeds_one_in_ten():
    # At -4 HP with a threshold of -10, seven failed rolls kill.
    driver = CharacterDriver("fortitude", 10, fort=40).apply_hit(14, rolls=[1, 1])
    assert compute_forecast(driver).death_probability == pytest.approx(0.9**7, abs=0.03)


def test_recovering_character_has_zero_death_probability():
    assert_exact_probability(
        compute_forecast(CharacterDriver("fortitude", 999_999).apply_hit(999_000).set_care(tended=True)), 0
    )


def test_unconfirmed_fatal_roll_is_excluded():
    assert_exact_probability(
        compute_forecast(
            create_dying_character(settings={"secret_saves": "true"})
            .roll_death_save(rolls=[1])
            .roll_death_save(rolls=[1])
            .roll_death_save(rolls=[1])
        ),
        0.9,
    )
    assert_exact_probability(compute_forecast(CharacterDriver("mixed", 9).add_injury("lethal_injury")), 0)


def test_forecast_after_first_aid():
    assert_exact_probability(compute_forecast_after_aid(create_dying_character()), 0.7 * 0.729)
    assert_exact_probability(compute_forecast_after_aid(create_dying_character(), bonus=14), 0)
    assert_exact_probability(
        compute_forecast_after_aid(CharacterDriver("fortitude", 9, fort=40).add_injury("mortally_wounded"), bonus=6),
        0.9,
    )


def test_failed_first_aid_does_not_change_forecast():
    driver = (
        CharacterDriver("fortitude", 200)
        .apply_hit(210, rolls=[1, 20])
        .add_injury("shaken")
        .add_injury("ragged_scar", rolls=[1])
    )
    calculator = OddsCalculator(driver.context, driver.character)

    def order_tending(update):
        driver.rules.recovery.set_care(update, Care(tended=True))

    def fail_first_aid(update):
        driver.rules.health.apply_first_aid(update, SkillCheck(bonus=-99))

    assert calculator.forecast_after(fail_first_aid) == calculator.baseline_forecast
    assert calculator.forecast_after(order_tending) == calculator.forecast_after(fail_first_aid, order_tending)


def create_burning_osr_character():
    fire = Effect(kind=NAMED, name="Burning", id=9, damage="1d6", save_dc=9)
    return CharacterDriver("osr", 3, effects=(fire,))


CASES = {
    "disabled": lambda: CharacterDriver("fortitude", 12, fort=3).apply_hit(16, rolls=[20, 20]),
    "unconscious": lambda: CharacterDriver("fortitude", 20).apply_hit(24, rolls=[1, 20]),
    "bleeding": lambda: (
        CharacterDriver("fortitude", 12, fort=3).apply_hit(9).add_injury("shaken").add_injury("ragged_scar", rolls=[1])
    ),
    "bleeding in bed": lambda: (
        CharacterDriver("fortitude", 10).apply_hit(9).add_injury("ragged_scar", rolls=[1]).set_care(tended=True)
    ),
    "mixed, disabled": lambda: CharacterDriver("mixed", 14, fort=3).apply_hit(18, rolls=[20, 20]),
    "mixed": lambda: (
        CharacterDriver("mixed", 14, fort=3)
        .apply_hit(10)
        .add_injury("shaken")
        .add_injury("shaken")
        .apply_healing(3, "temporary")
    ),
    "worst": lambda: (
        CharacterDriver("mixed", 14, settings={"bleeding": "worst"})
        .apply_hit(14, rolls=[1, 6])
        .add_injury("ragged_scar", rolls=[1])
    ),
    "kept failures": lambda: CharacterDriver(
        "lingering", 4, table=INJURY_TABLE, settings={"clear_failures": "false"}
    ).add_injury("cut", rolls=[2]),
    "festering in bed": lambda: (
        CharacterDriver("lingering", 36).add_injury("festering_wound").set_care(tended=True, bonus=5)
    ),
    "open wound in bed": lambda: (
        CharacterDriver("lingering", 14).add_injury("open_wound").set_care(tended=True, bonus=5)
    ),
    "osr": create_burning_osr_character,
    "pf2e": lambda: CharacterDriver("pf2e", 5, table=INJURY_TABLE).add_injury("cut", rolls=[2]),
    "5e": lambda: CharacterDriver("5e", 5, table=INJURY_TABLE).add_injury("cut", rolls=[2]),
}


def test_cases_cover_every_ruleset_with_odds():
    keys_with_odds = {key for key, rules in RULESETS.items() if rules.has_feature(Feature.ODDS)}
    assert {case().rules.key for case in CASES.values()} == keys_with_odds


@pytest.mark.parametrize("case", CASES)
def test_forecast_matches_clock_simulation(case):
    driver = CASES[case]()
    dice = DiceRoller(Random(2))
    run_count = 1_000
    death_count = 0
    for _ in range(run_count):
        update = CharacterUpdate(
            driver.character, RuleContext(driver.rules, driver.settings, allows_new_injuries=False), dice
        )
        while update.now < YEAR and not (update.character.is_dead or update.character.fatal_rolls):
            update.halt_reason = ""
            clock.advance_time([update], YEAR)
        death_count += update.character.is_dead or bool(update.character.fatal_rolls)
    result = compute_forecast(driver)
    assert 0.05 < result.death_probability < 0.95
    variance = (
        result.death_probability
        * (1 - result.death_probability)
        * (1 / run_count + (1 / result.run_count if result.run_count else 0))
    )
    assert result.death_probability == pytest.approx(death_count / run_count, abs=3 * sqrt(variance))


def test_equivalent_states_from_different_paths_are_merged():
    # At -4 HP with a threshold of -10, the seventh failed roll kills. Hourly rolls give many paths to the same state.
    result = compute_forecast(CharacterDriver("fortitude", 10, fort=40).apply_hit(14, rolls=[1, 1]))
    assert min(result.death_probabilities.items()) == (7 * DAY, pytest.approx(0.9**7))
    assert compute_forecast(CharacterDriver("fortitude", 12).apply_hit(15, rolls=[1, 20])).run_count == 0


def test_outcomes_for_identical_wounds_are_merged():
    driver = (
        CharacterDriver("fortitude", 4, con=1, fort=-99)
        .add_injury("shaken")
        .add_injury("shaken")
        .add_injury("shaken")
        .set_care(tended=True)
    )
    chain = MarkovChain(driver.context, [Hypothesis(driver.character, 1)], save_first=True)
    # 0 to 3 of the three wounds stay open, and at least 1 HP remains.
    assert len({outcome for outcome, _ in chain.iterate_transitions(chain.initial_node)}) == 4


def test_long_bleeding_forecast_is_exact():
    # 2,000 rounds of 3 damage reach the threshold. The single hourly roll removes 1 HP with probability 0.9.
    result = compute_forecast(CharacterDriver("fortitude", 3_000, fort=-99).add_injury("lost_limb", rolls=[1]))
    assert result == ({2_000 * 6: pytest.approx(0.9), 2_001 * 6: pytest.approx(0.1)}, 0)


def test_large_state_space_is_simulated_deterministically():
    driver = (
        CharacterDriver("fortitude", 200)
        .apply_hit(210, rolls=[1, 20])
        .add_injury("shaken")
        .add_injury("ragged_scar", rolls=[1])
    )
    result = compute_forecast(driver)
    assert result.run_count >= 100
    assert result == compute_forecast(driver)


def test_simulation_approximates_exact_probability(monkeypatch):
    monkeypatch.setattr(odds, "COST_BUDGET", 1_500)
    monkeypatch.setattr(odds, "_compute_exact_forecast", lambda *_: None)
    result = compute_forecast(create_dying_character())
    assert result.run_count >= 100
    assert result.death_probability == pytest.approx(0.729, abs=0.02)


def test_forecast_over_work_limit_is_rejected():
    with pytest.raises(UserError, match="too long"):
        compute_forecast(CharacterDriver("fortitude", 999_999).add_injury("lost_limb", rolls=[1]))


@pytest.mark.parametrize("work_limit", [8_000, 9_000, 10_000, 11_000])
def test_long_simulation_stays_within_margin_of_error(monkeypatch, work_limit):
    driver = CASES["open wound in bed"]()
    monkeypatch.setattr(odds, "COST_BUDGET", 200_000)
    expected = compute_forecast(driver)
    monkeypatch.setattr(odds, "COST_BUDGET", work_limit)
    simulated = compute_forecast(driver)
    assert not expected.run_count
    assert simulated.run_count
    assert simulated.death_probability == pytest.approx(expected.death_probability, abs=1.5 * simulated.margin_of_error)


@pytest.mark.parametrize(("run_count", "expected_counts"), [(4, [0.2, 1.8, 2]), (100, [5, 45, 50])])
def test_split_runs_is_unbiased_over_offsets(run_count, expected_counts):
    distribution = FaceDistribution.from_probabilities((1, 2, 11), (0.05, 0.45, 0.5))
    mean_counts = [0, 0, 0]
    for offset_index in range(10):
        counts = dict(distribution.split_runs(run_count, (offset_index + 0.5) / 10))
        assert sum(counts.values()) == run_count
        for branch_index, count in counts.items():
            mean_counts[branch_index] += count / 10
    assert mean_counts == pytest.approx(expected_counts)


def test_combined_forecast_has_effective_sample_size():
    result = odds.combine_forecasts([(odds.Forecast({6: 1.0}), 0.75), (odds.Forecast({6: 0.2}, 100), 0.25)])
    assert result == ({6: pytest.approx(0.8)}, 400)


@pytest.mark.parametrize("case", ["bleeding", "mixed", "open wound in bed", "pf2e", "5e"])
def test_baseline_margin_of_error_is_within_two_points(case):
    assert compute_forecast(CASES[case]()).margin_of_error <= 0.02


def test_batched_simulation_matches_exact_time_distribution(monkeypatch):
    expected = compute_forecast(create_dying_character())
    monkeypatch.setattr(odds, "_compute_exact_forecast", lambda *_: None)
    simulated = compute_forecast(create_dying_character())
    assert simulated.run_count == 2_500
    assert simulated.death_probabilities.keys() <= expected.death_probabilities.keys()
    for seconds, probability in expected.death_probabilities.items():
        assert simulated.death_probabilities.get(seconds, 0) == pytest.approx(probability, abs=0.02)
