"""Time advances: event order, halts, and independence from how an advance is split."""

from random import Random

import pytest
from msgspec.structs import replace

from bot.rules.core import clock
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import BLEEDING, NAMED, Effect
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics.bleeding import Bleeding
from tests.support.character_driver import DAY, HOUR, YEAR, CharacterDriver, ScriptedDice
from tests.support.party_factories import create_party


def advance_time(drivers, end, dice, now=0):
    updates = [
        CharacterUpdate(driver.character, replace(driver.context, now=now, action_id=10**6), dice) for driver in drivers
    ]
    result = clock.advance_time(updates, end)
    for driver, update in zip(drivers, updates, strict=True):
        driver.character = update.character
    return result


def create_dying_character(**fields):
    return CharacterDriver("lingering", 9, **fields).apply_hit(9, rolls=[90])


def test_characters_act_in_order_each_round():
    first = create_dying_character()
    second = create_dying_character()
    advance_time([first, second], 12, ScriptedDice([1, 10, 1, 20], []))
    assert (first.failures, second.status) == (2, "able")


def test_player_death_halts_advance_after_all_events_at_that_time():
    first = create_dying_character().roll_death_save(rolls=[1]).roll_death_save(rolls=[1])
    second = create_dying_character()
    result = advance_time([first, second], DAY, ScriptedDice([1, 1], []))
    assert (result.end_time, [update.character for update in result.stopped_by]) == (6, [first.character])
    assert (second.failures, result.reached_step_limit) == (1, False)


def test_npc_death_does_not_halt_advance():
    assert advance_time([create_dying_character(owner_id=None)], DAY, ScriptedDice([1, 1, 1], [])) == (DAY, [], False)


def test_round_advances_six_seconds_despite_death():
    driver = (
        create_dying_character()
        .roll_death_save(rolls=[1])
        .roll_death_save(rolls=[1])
        .advance_time(2)
        .advance_round(rolls=[1])
    )
    assert (driver.status, driver.now, driver.result) == ("dead", 8, 8)


def test_round_triggers_due_hourly_checks():
    assert (
        CharacterDriver("fortitude", 9).apply_hit(9, rolls=[1, 20]).advance_time(HOUR - 6).advance_round(rolls=[11]).hp
        == -1
    )


def test_advance_stops_at_max_steps(monkeypatch):
    monkeypatch.setattr(clock, "MAX_STEPS", 10)
    driver = CharacterDriver("fortitude", 1_000).add_injury("lost_limb", rolls=[1]).advance_time(YEAR)
    assert (driver.result, driver.hp) == ((60, [], True), 970)


@pytest.mark.parametrize("rules", ["fortitude", "mixed", "lingering", "5e", "pf2e", "archive", "osr"])
def test_century_advance_stays_within_step_limit(rules, monkeypatch):
    monkeypatch.setattr(clock, "MAX_STEPS", 2_000)
    drivers = create_party(rules, 1, owners=[None] * 10)
    assert advance_time(drivers, 101 * YEAR, DiceRoller(Random(1)), DAY) == (101 * YEAR, [], False)


@pytest.mark.parametrize("settings", [{}, {"secret_saves": "true", "clear_failures": "false", "bleeding": "worst"}])
@pytest.mark.parametrize("rules", ["fortitude", "mixed", "lingering", "5e", "pf2e", "osr"])
@pytest.mark.parametrize("seed", range(25))
def test_single_advance_equals_split_advances(rules, seed, settings):
    def run_advances(end_times):
        drivers = create_party(rules, seed, settings)
        rng = Random(seed)
        now = DAY
        for end in end_times:
            while now < end:  # resume after each halt
                now = advance_time(drivers, end, DiceRoller(rng), now).end_time
        return [driver.character.close_rerolls() for driver in drivers], rng.random()

    rng = Random(-seed)
    end = 70 * DAY
    split_times = [
        DAY + rng.randrange(max_offset) for max_offset in (20, 200, HOUR, DAY, 9 * DAY, 60 * DAY) for _ in range(4)
    ]
    assert run_advances([end]) == run_advances([*sorted([*split_times, DAY + 6, DAY + HOUR, 2 * DAY]), end])


def test_fully_resisted_bleeding_does_not_exhaust_steps():
    driver = CharacterDriver("fortitude", 20, resist=("bleed 3",)).add_injury("lost_limb", rolls=[1]).advance_time(YEAR)
    assert (driver.result, driver.hp, driver.bleed_rates) == ((YEAR, [], False), 20, [3])


def test_bleeding_resumes_when_resistance_expires():
    ward = Effect(NAMED, "Ward", id=1, resist=("bleed 3",), ends_at=HOUR)
    driver = (
        CharacterDriver("fortitude", 20, effects=(ward,)).add_injury("lost_limb", rolls=[1]).advance_time(HOUR + 12)
    )
    assert driver.hp == 14


@pytest.mark.parametrize("rules", ["fortitude", "mixed", "lingering", "5e", "pf2e", "osr"])
@pytest.mark.parametrize("seed", range(20))
def test_batched_rounds_equal_individual_rounds(rules, seed, monkeypatch):
    def run_advance():
        rng = Random(seed)
        updates = []
        dice = DiceRoller(rng)
        now = DAY
        if seed % 2:  # make a day of natural healing end during the rounds
            now = create_party(rules, seed)[0].now + DAY - 60
        for character_id, driver in enumerate(create_party(rules, seed, owners=(None, None, None, None, 7)), 1):
            extra_hp = rng.choice([0, 0, 150])
            wound = Effect(BLEEDING, value=rng.randint(3, 5))
            character = replace(driver.character, id=character_id, base_max_hp=driver.base_max_hp + extra_hp)
            if not driver.is_dead:
                character = replace(
                    character, hp=driver.hp + extra_hp * (driver.hp > 0), effects=(*driver.effects, wound)
                )
            updates.append(CharacterUpdate(character, replace(driver.context, now=now, action_id=10**6), dice))
            updates[-1].event_time_origin = now
        result = clock.advance_time(updates, now + rng.choice([45, 120, HOUR, 3 * DAY]))
        return result.end_time, [(update.character, update.events) for update in updates], rng.random()

    batched = run_advance()
    monkeypatch.setattr(Bleeding, "count_deterministic_rounds", lambda self, update: 0)
    assert batched == run_advance()
