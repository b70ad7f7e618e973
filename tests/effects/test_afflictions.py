"""Afflictions on the game clock: tick order, batching, and independence from how a time advance is split."""

from random import Random
from statistics import fmean, pvariance

import pytest
from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core import clock, tick_budget
from bot.rules.core.character import Care
from bot.rules.core.durations import DAY, HOUR, YEAR
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import affliction_batches
from tests.support.game_driver import ALL_RULES, NAMES, GameDriver

INTERVALS = ("100s", "1h", "8h", "1 day", "36h", "1w")
CONSTANT_OPTIONS = (
    {"damage": "1"},
    {"damage": "3 fire"},
    {"damage": "5 fire", "resist": "fire"},
    {"damage": "2 fire", "immune": "fire"},
    {"healing": "2"},
    {"healing": "3 temporary"},
    {"damage": "2", "healing": "2"},
    {"max_hp": "-1"},
    {"max_hp": "+2"},
    {"max_hp": "-2", "damage": "1", "duration": "20 days"},
    {"damage": "1", "save": 19, "successes": 3},
)


def create_afflicted_party(seed):
    rng = Random(seed)
    driver = GameDriver(rng.choice(ALL_RULES), rng.choice([12, 90, 600]), seed=seed)
    driver.advance_time(f"{rng.randint(1, DAY)}s")
    for target in NAMES[:2]:
        driver.apply_hit(target, str(rng.randint(0, 5)))
        for number in range(rng.randint(1, 2)):
            options = rng.choice(CONSTANT_OPTIONS)
            driver.add_effect(target, f"Affliction {number}", every=rng.choice(INTERVALS), **options)
    if rng.random() < 0.3:
        driver.add_effect(NAMES[0], "Ward", resist="fire", duration=f"{rng.randint(1, 200)}h")
    return driver


def list_effects_without_ids(character):
    """IDs derive from the action that added an effect, which differs between the runs."""
    return [replace(effect, id=0, injury_id=0) for effect in character.effects]


def get_comparable_state(driver):
    return driver.game.clock.now, [
        (character.hp, character.max_hp, character.temp_hp, character.status, list_effects_without_ids(character))
        for character in driver.game.characters.values()
    ]


@pytest.mark.parametrize("seed", range(60))
def test_long_advance_equals_its_parts_and_unbatched_ticks(seed, monkeypatch):
    single, split, unbatched = (create_afflicted_party(seed) for _ in range(3))
    rng = Random(seed)
    seconds = rng.randint(HOUR, 2 * DAY if any(
        effect.interval_seconds == 100 for name in NAMES for effect in single[name].effects
    ) else 40 * DAY)  # fmt: skip
    start_time = single.game.clock.now
    end_time = single.advance_time(f"{seconds}s").game.clock.now
    for timestamp in sorted({end_time, *(rng.randint(start_time + 1, end_time) for _ in range(4))}):
        split.advance_time(f"{timestamp - split.game.clock.now}s")
    monkeypatch.setattr(affliction_batches, "plan_batch", lambda update, end_time: None)
    unbatched.advance_time(f"{seconds}s")
    assert get_comparable_state(split) == get_comparable_state(single)
    assert get_comparable_state(unbatched) == get_comparable_state(single)


@pytest.mark.parametrize("rules", ALL_RULES)
@pytest.mark.parametrize(
    ("options", "expected_hp"),
    [
        ({"healing": "1d4"}, 100_000),
        ({"damage": "2d6 fire", "immune": "fire"}, 100_000),
        ({"damage": "1d4", "healing": "5"}, 100_000),
        ({"save": 25, "bonus": 4}, 100_000),
        ({"max_hp": "-1"}, 100_000 - 36_500),
        ({"max_hp": "+1"}, 100_000 + 36_500),
    ],
)
def test_century_stays_within_step_limit(rules, options, expected_hp, monkeypatch):
    monkeypatch.setattr(tick_budget, "MAX_TICKS", 20)
    driver = GameDriver(rules, 100_000).add_effect("Ann", "Curse", every="1 day", **options).advance_time("100y")
    assert (driver.game.clock.now, driver["Ann"].hp) == (100 * YEAR, expected_hp)


@pytest.mark.parametrize(
    ("rules", "damage", "expected_hp"), [("5e", "2", 27_000), ("mixed", "1", 99_999), ("mixed", "3", 26_999)]
)
def test_century_of_damage_is_offset_by_natural_healing(rules, damage, expected_hp, monkeypatch):
    monkeypatch.setattr(tick_budget, "MAX_TICKS", 20)
    driver = GameDriver(rules, 100_000).add_effect("Ann", "Fever", every="1 day", damage=damage).advance_time("100y")
    assert (driver.game.clock.now, driver["Ann"].hp) == (100 * YEAR, expected_hp)


def test_batched_dice_total_is_near_expected_value(monkeypatch):
    monkeypatch.setattr(tick_budget, "MAX_TICKS", 20)
    driver = GameDriver("5e", 200_000).add_effect("Ann", "Fever", every="1 day", damage="1d4").advance_time("100y")
    assert 200_000 - driver["Ann"].hp == pytest.approx(2.5 * 36_500, abs=1_000)  # the standard deviation is 214


@pytest.mark.parametrize("sides", [1, 3, 4, 20])
def test_roll_sum_has_mean_and_variance_of_individual_dice(sides):
    dice = DiceRoller(Random(0))
    totals = [dice.roll_sum(sides, 10) for _ in range(2_000)]
    assert fmean(totals) == pytest.approx(5 * (sides + 1), rel=0.02)
    assert pvariance(totals) == pytest.approx(10 * (sides**2 - 1) / 12, rel=0.1)


@pytest.mark.parametrize("every", [None, "1 minute"])
@pytest.mark.parametrize("damage", ["1d6!", "1d6ro3", "1d6rr1"])
def test_rerolled_and_exploding_dice_do_not_fail_a_time_advance(damage, every):
    driver = GameDriver("5e", 1_000).add_effect("Ann", "Fever", every=every, damage=damage, healing="1")
    driver.advance_time("10m")
    assert driver.game.clock.now == 600
    assert driver["Ann"].hp < 1_000


def test_batched_dice_drop_a_character_after_expected_tick_count():
    drivers = [
        GameDriver("5e", 250, seed=seed).add_effect("Ann", "Fever", every="1 day", damage="1d4").advance_time("1y")
        for seed in range(50)
    ]
    assert {driver.get_hp_and_status("Ann") for driver in drivers} == {(0, "dying")}
    assert fmean(driver.game.clock.now / DAY for driver in drivers) == pytest.approx(250 / 2.5, abs=2.5)


@pytest.mark.parametrize("name", ["persistent fire", "frightened"])
def test_pathfinder_round_based_condition_rejects_every(name):
    with pytest.raises(UserError, match="Leave every out"):
        GameDriver("pf2e").add_effect("Ann", name, every="1 day", damage="1d6")


def test_halt_by_another_character_applies_only_elapsed_ticks():
    driver = GameDriver("5e", 1_000).add_effect(NAMES[0], "Fever", every="1 day", damage="1")
    driver.add_effect(NAMES[1], "Plague", every="1 day", damage="20").advance_time("1y")
    assert (driver.game.clock.now, driver[NAMES[0]].hp, driver[NAMES[1]].hp) == (50 * DAY, 950, 0)


@pytest.mark.parametrize(
    ("rules", "options", "expected_daily_loss"),
    [
        ("5e", {"damage": "1d4 fire", "resist": "fire"}, (0 + 1 + 1 + 2) / 4),
        ("5e", {"damage": "2d6 fire", "resist": "fire"}, 3.25),  # half of 7, less 0.5 for each odd total
        ("5e", {"damage": "1d4 fire", "vulnerable": "fire"}, 5),
        ("pf2e", {"damage": "1d6 fire", "resist": "fire 3"}, (1 + 2 + 3) / 6),
    ],
)
def test_rolled_damage_with_a_defence_is_batched(rules, options, expected_daily_loss, monkeypatch):
    monkeypatch.setattr(tick_budget, "MAX_TICKS", 20)
    driver = GameDriver(rules, 400_000).add_effect("Ann", "Fever", every="1 day", **options).advance_time("100y")
    assert 400_000 - driver["Ann"].hp == pytest.approx(expected_daily_loss * 36_500, rel=0.02)


def test_roll_face_counts_is_uniform_and_sums_to_count():
    face_counts = DiceRoller(Random(0)).roll_face_counts(6, 60_000)
    assert sum(face_counts) == 60_000
    assert face_counts == pytest.approx([10_000] * 6, rel=0.04)


@pytest.mark.parametrize(
    ("rules", "fields", "regeneration"),
    [("mixed", {"ruleset_values": {"level": 3}}, None), ("mixed", {"care": Care(tended=True)}, None), ("5e", {}, "5")],
)
def test_unbatched_daily_ticks_do_not_reach_step_limit(rules, fields, regeneration, monkeypatch):
    monkeypatch.setattr(clock, "MAX_STEPS", 20)
    driver = GameDriver(rules, 2_000, **fields).add_effect("Ann", "Fever", every="1 day", damage="1d4")
    if regeneration:
        driver.add_effect("Ann", "Regeneration", healing=regeneration)
    assert driver.advance_time("1y").game.clock.now == YEAR


def test_advance_over_tick_budget_is_refused_at_first_forecast(monkeypatch):
    monkeypatch.setattr(tick_budget, "_FORECAST_INTERVAL_TICKS", 50)
    driver = GameDriver("5e", 100).add_effect("Ann", "Fever", every="1 minute", damage="1d4!", healing="50")
    with pytest.raises(UserError, match="more than 100,000 separate ticks"):
        driver.advance_time("1y")


def test_tick_forecast_accounts_for_falling_hp(monkeypatch):
    monkeypatch.setattr(tick_budget, "_FORECAST_INTERVAL_TICKS", 50)
    driver = GameDriver("5e", 500).add_effect("Ann", "Fever", every="1 minute", damage="1d4!").advance_time("1y")
    assert driver.get_hp_and_status("Ann") == (0, "dying")


def test_healing_limited_by_maximum_hp_is_not_extrapolated():
    """The mean healing of 4.5 exceeds the damage, so HP stay near the maximum."""
    driver = GameDriver("5e", 5_000).add_effect("Ann", "Fever", every="1 day", damage="3", healing="1d8")
    assert driver.advance_time("3y")["Ann"].hp > 4_970
