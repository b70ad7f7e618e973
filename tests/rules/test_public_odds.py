"""Player odds condition on public information and average over secret information."""

from random import Random

import pytest
from msgspec.structs import replace

from bot.rules.core.effect import NAMED, Effect, ExpiryCondition
from bot.rules.core.roll_tables import RollTable, RollTableRow
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import effects
from bot.rules.mechanics.inference import infer_hypotheses
from bot.rules.mechanics.knockouts import WAKES_AT
from bot.rules.mechanics.odds import OddsCalculator
from bot.views.odds import format_probability
from tests.support.character_driver import DAY, HOUR, CharacterDriver
from tests.support.party_factories import create_injured_character

SECRET_SAVES = {"secret_saves": "true"}


def get_gm_odds(driver):
    return OddsCalculator(driver.context, driver.character).baseline_forecast


def get_player_odds(driver):
    return OddsCalculator(driver.context, driver.public_character, is_public_view=True).baseline_forecast


def add_effect(driver, **fields):
    return driver.run_action(lambda update: effects.add_effect(update, Effect(NAMED, "Rage", **fields), []))


@pytest.mark.parametrize("rules", ["fortitude", "mixed", "lingering", "5e", "pf2e"])
@pytest.mark.parametrize("seed", range(8))
def test_player_odds_equal_gm_odds_when_nothing_is_secret(rules, seed):
    rng = Random(seed)
    driver = create_injured_character(rules, rng, {}, 7)
    if rules == "lingering":
        driver.add_injury(rng.choice(["festering_wound", "open_wound"]))
    if driver.fatal_rolls:
        driver.confirm_fatal_roll()
    driver.edit_fields(injuries=tuple(replace(injury, revealed=True) for injury in driver.injuries))
    driver.advance_time(rng.choice([6, 3 * HOUR, 3 * DAY]), dice=DiceRoller(rng))
    driver.edit_fields(injuries=tuple(injury for injury in driver.injuries if injury.revealed))
    if WAKES_AT.get_value(driver.character) is not None:
        driver.apply_healing(1)
    expected = get_gm_odds(driver)
    actual = get_player_odds(driver)
    assert actual.death_probability == pytest.approx(
        expected.death_probability, abs=1e-4 + expected.margin_of_error + actual.margin_of_error
    )


def create_stable_bleeder(waking_face):
    table = RollTable("Cuts", "1d1", (RollTableRow(1, 1, "Cut", bleed="3"),))
    return (
        CharacterDriver("5e", 9, table=table)
        .apply_hit(9, rolls=[1])
        .give_first_aid(rolls=[20], random_rolls=[waking_face])
        .add_injury("cut")
        .reveal_results()
    )


def test_player_odds_average_over_waking_times_that_have_not_passed():
    drivers = [create_stable_bleeder(face).advance_time(2 * HOUR) for face in (3, 4)]
    first, second = map(get_player_odds, drivers)
    assert first == second
    assert first.death_probability == pytest.approx(1, abs=1e-4)
    hypotheses = infer_hypotheses(drivers[0].context, drivers[0].public_character)
    assert {WAKES_AT.get_value(hypothesis.character): hypothesis.weight for hypothesis in hypotheses} == {
        3 * HOUR: 0.5,
        4 * HOUR: 0.5,
    }


def test_player_odds_average_over_secret_death_saves():
    # Of the 19 faces that leave them dying, 9 are a failure.
    odds = [
        get_player_odds(
            CharacterDriver("lingering", 9, settings=SECRET_SAVES)
            .apply_hit(9, rolls=[90])
            .roll_death_save(rolls=[face])
        )
        for face in (1, 15)
    ]
    assert odds[0] == odds[1]
    assert odds[0].death_probability == pytest.approx((9 * 0.81 + 10 * 0.729) / 19, abs=1e-5)


def test_player_odds_keep_public_failures_when_saves_are_secret():
    driver = CharacterDriver("5e", 20, settings=SECRET_SAVES).apply_hit(20).apply_hit(1, critical=True)
    assert get_player_odds(driver).death_probability == pytest.approx(get_gm_odds(driver).death_probability)
    driver = CharacterDriver("pf2e", 20, settings=SECRET_SAVES).apply_hit(20, critical=True)
    assert get_player_odds(driver).death_probability == pytest.approx(get_gm_odds(driver).death_probability)


def test_player_odds_do_not_reveal_secret_stability():
    stable, dying = (
        CharacterDriver("5e", 9, settings=SECRET_SAVES)
        .apply_hit(9)
        .roll_death_save(rolls=[15])
        .roll_death_save(rolls=[15])
        .roll_death_save(rolls=[face])
        for face in (15, 5)
    )
    stable.advance_time(6)
    dying.advance_time(6, rolls=[5])
    assert (stable.status, dying.status) == ("stable", "dying")
    assert get_player_odds(stable) == get_player_odds(dying)


def test_player_odds_average_over_tending_before_the_reveal():
    odds = []
    for faces in ((20, 20), (1, 1)):
        driver = CharacterDriver("lingering", 26).add_injury("festering_wound").set_care(tended=True, bonus=4)
        driver.advance_time(DAY, rolls=[faces[0]]).advance_time(DAY, rolls=[faces[1]]).reveal_results().advance_time(
            DAY, rolls=[20]
        )
        odds.append(get_player_odds(driver))
    assert odds[0] == odds[1]
    hypotheses = infer_hypotheses(driver.context, driver.public_character)
    weights = {
        hypothesis.character.injuries[0].ruleset_values["successes"]: hypothesis.weight for hypothesis in hypotheses
    }
    assert weights == pytest.approx({1: 0.25, 2: 0.5, 3: 0.25})


def test_player_odds_average_over_the_duration_of_a_maximum_hp_loss():
    table = RollTable("Burns", "1d1", (RollTableRow(1, 1, "Burn", duration="1d4", unit="days", max_hp="2"),))
    driver = CharacterDriver("5e", 9, table=table).add_injury("burn", rolls=[4]).reveal_results().advance_time(2 * DAY)
    hypotheses = infer_hypotheses(driver.context, driver.public_character)
    assert {hypothesis.character.injuries[0].ends_at: hypothesis.weight for hypothesis in hypotheses} == {
        3 * DAY: 0.5,
        4 * DAY: 0.5,
    }


def test_odds_include_expiry_of_max_hp_increase_at_fight_end():
    driver = add_effect(CharacterDriver("fortitude", 8), max_hp=20, until=ExpiryCondition.FIGHT_ENDS).apply_hit(25)
    assert get_gm_odds(driver).death_probability == get_player_odds(driver).death_probability == 1
    assert get_gm_odds(driver.apply_healing(25)).death_probability == 0


@pytest.mark.parametrize(
    ("probability", "run_count", "expected"),
    [
        (0.729, 0, "72.9%"),
        (0.43, 100, "≈45%"),
        (0.4312, 10_000, "≈43%"),
        (0, 100, "≈0–3%"),
        (1, 100, "≈97–100%"),
    ],
)
def test_simulated_probability_is_rounded_to_its_precision(probability, run_count, expected):
    assert format_probability(probability, run_count) == expected
