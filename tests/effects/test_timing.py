"""Tick and expiry timing of effects under changes to the turn order."""

from contextlib import suppress
from random import Random

import pytest

from bot.campaign.history import patches
from bot.errors import UserError
from tests.support.game_driver import ALL_RULES, NAMES, GameDriver


def create_game_at_bob_turn():
    return GameDriver().set_initiatives(Ann=20, Bob=10, Cy=5).advance_turn(2)


def test_damage_applies_at_turn_start_and_save_at_turn_end():
    driver = create_game_at_bob_turn().add_effect("Cy", "Burning", damage="3", save=15, bonus=2).advance_turn()
    assert (driver["Cy"].hp, driver.get_effect_names("Cy")) == (97, ["Burning"])
    assert driver.advance_turn(rolls=[12]).get_effect_names("Cy") == ["Burning"]
    assert driver.advance_turn(2).advance_turn(rolls=[13]).get_effect_names("Cy") == []
    assert driver["Cy"].hp == 94


def test_early_round_end_applies_tick_and_save_of_skipped_turn():
    driver = create_game_at_bob_turn().add_effect("Cy", "Burning", damage="3", save=15).advance_round(rolls=[15])
    assert (driver["Cy"].hp, driver.get_effect_names("Cy")) == (97, [])


def test_bleeding_applies_at_round_end():
    driver = create_game_at_bob_turn().add_effect("Cy", "bleeding", damage="3")
    assert [driver.advance_turn()["Cy"].hp for _ in range(2)] == [100, 97]


def test_round_without_turns_orders_death_save_effects_then_bleeding():
    driver = (
        GameDriver()
        .apply_hit("Ann", "100")
        .advance_round()
        .add_effect("Ann", "First", save=10)
        .add_effect("Ann", "Second", save=10)
    )
    driver.add_effect("Ann", "Mending", healing="5").add_effect("Ann", "bleeding", damage="3").advance_round(
        rolls=[20, 9, 10]
    )
    assert (driver["Ann"].hp, driver.get_effect_names("Ann")) == (1 + 5 - 3, ["First", "Mending", ""])


def test_death_save_precedes_effect_saves_at_turn_end():
    driver = (
        create_game_at_bob_turn()
        .apply_hit("Cy", "100")
        .add_effect("Cy", "Held", save=10)
        .advance_turn()
        .advance_turn(rolls=[20, 2])
    )
    assert (driver["Cy"].hp, driver.get_effect_names("Cy")) == (1, ["Held"])


@pytest.mark.parametrize("target", NAMES)
def test_round_duration_expires_at_start_of_originating_turn(target):
    driver = create_game_at_bob_turn().add_effect(target, "Acid", damage="1", duration="2 rounds")
    assert driver.advance_turn(5).get_effect_names(target) == ["Acid"]
    assert (driver.advance_turn().get_effect_names(target), driver[target].hp) == ([], 98)


@pytest.mark.parametrize("rules", ALL_RULES)
def test_round_duration_without_turns_expires_at_round_end(rules):
    driver = GameDriver(rules).add_effect("Ann", "Acid", damage="1", duration="2 rounds")
    assert driver.advance_round().get_effect_names("Ann") == ["Acid"]
    assert (driver.advance_round().get_effect_names("Ann"), driver["Ann"].hp) == ([], 98)


def test_effect_added_before_first_turn_expires_at_round_end():
    driver = GameDriver().set_initiatives(Ann=20, Bob=10).add_effect("Bob", "Acid", damage="1", duration="1 round")
    assert driver.advance_turn(2).get_effect_names("Bob") == ["Acid"]
    assert (driver.advance_turn().get_effect_names("Bob"), driver["Bob"].hp) == ([], 99)


def test_effect_added_during_turn_first_ticks_next_round():
    driver = create_game_at_bob_turn().add_effect("Bob", "Acid", damage="1")
    assert [driver.advance_turn()["Bob"].hp for _ in range(3)] == [100, 100, 99]


@pytest.mark.parametrize(
    ("duration", "source", "turn_count"),
    [
        ("start of turn", None, 1),
        ("end of turn", None, 2),
        ("start of turn", "Ann", 2),
        ("start of turn", "Bob", 3),
        ("end of turn", "Bob", 4),
        ("start of turn", "Dee", 2),
        ("end of turn", "Dee", 2),
    ],
)
def test_turn_duration_uses_next_turn_of_source_or_target(duration, source, turn_count):
    driver = create_game_at_bob_turn().add_effect("Cy", "Dazed", duration=duration, source=source)
    assert driver.advance_turn(turn_count - 1).get_effect_names("Cy") == ["Dazed"]
    assert driver.advance_turn().get_effect_names("Cy") == []


@pytest.mark.parametrize("duration", ["1 round", "start of turn", "end of turn"])
@pytest.mark.parametrize("remove_source", [GameDriver.kill_character, GameDriver.remove_from_order])
def test_effect_of_removed_source_expires_at_source_initiative(duration, remove_source):
    driver = remove_source(
        create_game_at_bob_turn().add_effect("Dee", "Blessed", duration=duration, source="Bob"), "Bob"
    )
    assert driver.advance_turn(2).get_effect_names("Dee") == ["Blessed"]
    assert driver.advance_turn().get_effect_names("Dee") == []


def test_initiative_tie_does_not_expire_effect_early():
    driver = (
        GameDriver().set_initiatives(Ann=10, Bob=10).advance_turn(2).add_effect("Cy", "Blessed", duration="1 round")
    )
    assert [driver.advance_turn().get_effect_names("Cy") for _ in range(2)] == [["Blessed"], []]


def test_expiry_follows_source_moved_to_earlier_initiative():
    driver = (
        create_game_at_bob_turn()
        .add_effect("Dee", "Dazed", duration="start of turn", source="Cy")
        .set_initiatives(Cy=15)
    )
    assert [driver.advance_turn().get_effect_names("Dee") for _ in range(2)] == [["Dazed"], []]


def test_replaced_and_restored_effect_loses_no_tick():
    driver = (
        create_game_at_bob_turn()
        .add_effect("Bob", "Hex", damage="1")
        .add_effect("Bob", "Hex", note="Dormant")
        .advance_turn(2)
    )
    assert driver.add_effect("Bob", "Hex", damage="1").advance_turn()["Bob"].hp == 99


def test_fight_duration_uses_current_or_next_fight():
    driver = GameDriver().add_effect("Ann", "Rage", duration="fight").advance_round()
    assert driver.get_effect_names("Ann") == ["Rage"]
    assert driver.end_fight().get_effect_names("Ann") == []


def apply_random_turn_action(driver, rng, *, ends_fights):
    """Apply one random change to the turn order, or advance it. Never kill Ann."""
    name = rng.choice(NAMES)
    steps = (
        [driver.advance_turn] * 6
        + [lambda: driver.set_initiatives(**{name: rng.randint(1, 3)})] * 4
        + [driver.advance_round, lambda: driver.remove_from_order(name)]
    )
    if rng.random() < 0.03:
        steps = [lambda: driver.kill_character(rng.choice(NAMES[1:]))]
    elif ends_fights and rng.random() < 0.08:
        steps = [driver.end_fight, lambda: driver.advance_time("6s")]
    with suppress(UserError):
        rng.choice(steps)()


def create_random_fight(seed):
    rng = Random(seed)
    driver = GameDriver(rng.choice(ALL_RULES[:4]), 1_000)
    for _ in range(rng.randrange(15)):
        apply_random_turn_action(driver, rng, ends_fights=False)
    return driver, rng


@pytest.mark.parametrize("seed", range(100))
def test_effect_ticks_once_per_round(seed):
    driver, rng = create_random_fight(seed)
    start = driver.game.clock.now
    fight = driver.game.fight
    is_late = bool(fight and driver["Ann"].id in fight.started_turn_ids)
    driver.add_effect("Ann", "Acid", damage="1")
    for _ in range(50):
        apply_random_turn_action(driver, rng, ends_fights=False)
        has_begun = bool(driver.game.fight and driver["Ann"].id in driver.game.fight.started_turn_ids)
        assert 1_000 - driver["Ann"].hp == (driver.game.clock.now - start) // 6 + has_begun - is_late


@pytest.mark.parametrize("seed", range(200))
def test_n_round_effect_ticks_n_times_and_expires_on_time(seed):
    driver, rng = create_random_fight(seed)
    rounds = rng.randint(1, 4)
    start = driver.game.clock.now
    ends_fights = seed % 2
    driver.add_effect("Ann", "Acid", damage="1", duration=f"{rounds} rounds").add_effect(
        "Ann", "Blessed", duration=f"{rounds} rounds"
    )
    while driver.get_effect_names("Ann"):
        assert driver.game.clock.now <= start + 6 * rounds
        apply_random_turn_action(driver, rng, ends_fights=ends_fights)
        if driver.game.clock.now < start + 6 * rounds:
            assert "Blessed" in driver.get_effect_names("Ann")
            assert ends_fights or "Acid" in driver.get_effect_names("Ann")
    assert driver["Ann"].hp == 1_000 - rounds


@pytest.mark.parametrize("seed", range(20))
def test_undo_patches_revert_random_action_sequence(seed):
    driver, rng = create_random_fight(seed)
    kinds = [
        {"damage": "1d6", "save": 15},
        {"healing": "2", "stopped_by": "fire"},
        {"max_hp": "+5"},
        {"immune": "fire"},
    ]
    games = [driver.game]
    for _ in range(40):
        if rng.random() < 0.3:
            duration = rng.choice(["2 rounds", "end of turn", "fight", None])
            driver.add_effect("Ann", rng.choice("ABC"), duration=duration, **rng.choice(kinds))
        else:
            apply_random_turn_action(driver, rng, ends_fights=True)
        games.append(driver.game)
    game = games.pop()
    for earlier in reversed(games):
        stored = patches.encode_json(patches.build_undo_patch(patches.diff_games(earlier, game)))
        game = patches.apply_patch(game, patches.decode_patch(stored))
        assert game == earlier
