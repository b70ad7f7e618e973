"""Games that differ only in hidden NPCs' turns must produce identical public reports."""

from random import Random

import pytest
from msgspec.structs import replace

from bot.campaign.actions import effects
from bot.campaign.reporting.report_builder import build_public_report
from bot.rules.core.character import Character
from tests.support.game_driver import GameDriver

VISIBLE_NAMES = ("Ann", "Bob", "Cy")
HIDDEN_NAMES = ("Dee", "Spy")
DURATIONS = ("1 round", "2 rounds", "start of turn", "end of turn", None)


def create_game(rules="5e"):
    driver = GameDriver(rules, hp=60).edit_character("Dee", owner_id=None, hidden=True)
    spy = Character(5, "Spy", 60, 60, hidden=True)
    driver.game = replace(driver.game, characters=driver.game.characters | {spy.id: spy})
    return driver


def advance_to_visible_turn(driver):
    for _ in range(len(HIDDEN_NAMES) + 1):
        if build_public_report(driver.advance_turn().outcome):
            return
    pytest.fail("/turn next never reached a visible turn")


def advance_if_next_turn_is_hidden(driver):
    game = driver.game
    report = build_public_report(driver.advance_turn().outcome)
    if report:
        driver.game = game
    return report is None


def run_public_step(driver, rng):
    name = rng.choice(VISIBLE_NAMES)
    initiative = rng.randint(1, 6)
    match rng.choice(["next"] * 5 + ["effect"] * 4 + ["round", "reorder", "leave", "drop"]):
        case "effect" if not driver[name].is_dead:
            options = rng.choice([{}, {"damage": "1"}, {"save": 15}, {"healing": "2", "save": 18}])
            source = rng.choice([None, *VISIBLE_NAMES, *HIDDEN_NAMES])
            driver.add_effect(name, f"Effect {initiative}", duration=rng.choice(DURATIONS), source=source, **options)
        case "round":
            driver.advance_round()
        case "reorder":
            driver.set_initiatives(**{name: initiative})
        case "leave" if name != "Ann" and driver.game.fight.has_turn(driver[name].id):
            driver.remove_from_order(name)
        case "drop" if name != "Ann" and driver[name].hp > 0:
            driver.apply_hit(name, str(driver[name].hp))
        case _:
            advance_to_visible_turn(driver)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("rules", ["5e", "pf2e"])
def test_hidden_turns_do_not_change_public_reports(rules, seed):
    histories = []
    hidden_turn_count = 0
    for has_hidden_turns in (False, True):
        public_rng = Random(seed)
        secret_rng = Random(-seed - 1)
        history = []
        driver = create_game(rules).edit_character("Ann", hp=900, base_max_hp=900).set_initiatives(Ann=5, Bob=3, Cy=2)
        for step in range(70):
            if has_hidden_turns:
                if step % 7 == 0:
                    driver.set_initiatives(**{secret_rng.choice(HIDDEN_NAMES): secret_rng.randint(0, 7)})
                    assert build_public_report(driver.outcome) is None
                if secret_rng.random() < 0.6:
                    hidden_turn_count += advance_if_next_turn_is_hidden(driver)
            driver.rng.seed(step)
            driver.action_id = (step + 1) * 100_000
            run_public_step(driver, public_rng)
            report = build_public_report(driver.outcome)
            order = [turn.character_id for turn in driver.game.fight.order if turn.character_id <= len(VISIBLE_NAMES)]
            history.append((step, order, report and (report.title, report.notes, report.sections)))
        histories.append(history)
    assert hidden_turn_count
    assert histories[0] == histories[1]


def test_secret_effect_expires_on_hidden_source_turn():
    driver = create_game().set_initiatives(Ann=20, Dee=10, Bob=5).advance_turn()
    driver.add_effect("Bob", "Marked", duration="start of turn", source="Dee", secret=True)
    driver.add_effect("Bob", "Dazed", duration="start of turn", source="Dee")
    assert driver.advance_turn().get_effect_names("Bob") == ["Dazed"]
    assert driver.advance_turn().get_effect_names("Bob") == ["Dazed"]
    assert driver.advance_turn().get_effect_names("Bob") == []


def test_revealed_effect_does_not_expire_on_hidden_turn():
    driver = create_game().set_initiatives(Ann=20, Dee=10, Bob=5).advance_turn()
    driver.add_effect("Bob", "Marked", duration="start of turn", source="Dee", secret=True)
    driver.run_command(effects.reveal_effect, driver["Bob"].id, driver["Bob"].effects[0].id)
    assert driver.advance_turn(2).get_effect_names("Bob") == ["Marked"]
    assert driver.advance_turn().get_effect_names("Bob") == []


def test_hidden_npc_effects_tick_and_expire_on_its_turn():
    driver = create_game().set_initiatives(Ann=20, Dee=10, Bob=5).advance_turn()
    driver.add_effect("Dee", "Burning", damage="3", duration="end of turn").advance_turn()
    assert (driver["Dee"].hp, driver.get_effect_names("Dee")) == (57, ["Burning"])
    assert driver.advance_turn().get_effect_names("Dee") == []


def test_turn_ends_once_when_npc_is_unhidden_during_its_turn():
    driver = create_game().set_initiatives(Ann=20, Dee=10, Bob=5).add_effect("Ann", "Held", save=10).advance_turn(2)
    driver.edit_character("Dee", hidden=False).apply_hit("Bob", "1").advance_turn(rolls=(10,))
    assert (driver.get_effect_names("Ann"), driver.game.fight.acting_character_ids) == ([], (driver["Bob"].id,))
