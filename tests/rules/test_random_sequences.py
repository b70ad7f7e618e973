"""Invariants checked after each action of a seeded random sequence."""

from random import Random

import msgspec
import pytest

from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.core import clock
from bot.rules.core.character import Care, Character
from bot.rules.core.events import EventKind
from bot.rules.core.value_types import Damage, DamagePortion, HealingSource, SkillCheck
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import damage, healing, private_rolls
from tests.support.character_driver import DAY, HOUR, CharacterDriver, build_hook_action
from tests.support.party_factories import INJURY_TABLE

STATUSES = {
    "fortitude": "able disabled unconscious dead",
    "mixed": "able disabled unconscious dying dead",
    "lingering": "able dying stable dead",
    "5e": "able dying stable dead",
    "pf2e": "able dying stable dead",
    "osr": "able dying stable dead",
    "archive": "able downed dying dead",
}
PRIVATE_ACTIONS = {"add", "roll", "medical", "remake"}


def get_allowed_actions(driver, rng):
    """Return the actions that the commands allow in the current state of `driver`, by name."""
    rules = driver.rules
    choose = rng.choice
    check = SkillCheck(rng.randint(0, 8), by_player=rng.random() < 0.3)
    allowed = {
        "hit": lambda update: damage.apply_hit(
            update,
            Damage(
                (DamagePortion(choose([1, 3, driver.max_hp, abs(driver.hp) + 1]), "slashing"),),
                frozenset(choose([(), (), ["critical"], ["nonlethal"]])),
            ),
        ),
        "heal": lambda update: healing.apply_healing(update, choose([1, 5, 30]), choose(list(HealingSource))),
        "con": lambda update: rules.health.change_constitution(update, choose([-5, -1, 1, 5])),
        "fight": build_hook_action("end_fight", "count_encounter"),
        "session": build_hook_action("end_session"),
        "save": rules.dying.make_death_save,
        "medical": rules.recovery.apply_formal_aid,
        "reveal": lambda update: private_rolls.reveal_rolls(update, choose([None, *driver.rolls])),
    }
    if names := list(rules.injuries.get_injury_names(driver.context)):
        allowed["add"] = lambda update: private_rolls.add_injury(update, choose(names))
    if driver.is_dead:
        allowed["revive"] = lambda update: healing.revive_character(update, None)
    else:
        allowed["roll"] = lambda update: rules.injuries.roll_injury(update, lethal=choose([True, False]))
        allowed["treat"] = lambda update: rules.recovery.apply_treatment(update, list(driver.injuries), check)
        allowed["care"] = lambda update: rules.recovery.set_care(
            update, Care(choose([True, False]), choose([True, False]))
        )
    if driver.is_awake:
        allowed["strain"] = lambda update: rules.recovery.apply_strain(update, None)
    if rules.health.needs_aid(driver.character):
        allowed["aid"] = lambda update: rules.health.apply_first_aid(update, check)
    if driver.injuries:
        allowed["remove"] = lambda update: (
            update.remove_roll(choose(driver.injuries).id),
            rules.health.update_status(update),
        )
    if driver.rolls:
        roll = choose(driver.rolls)
        chosen = choose(
            [None, *rules.get_roll_component(roll).get_result_choices(driver.context, driver.character, roll)]
        )
        allowed["remake"] = lambda update: private_rolls.replace_roll(update, roll, chosen)
        allowed["confirm"] = lambda update: private_rolls.confirm_roll(update, roll)
    if not driver.fatal_rolls:
        allowed["skip"] = lambda update: clock.advance_time([update], driver.now + choose([6, 60, HOUR, 3 * DAY]))
    return allowed


def assert_consistent(driver):
    assert driver.status in STATUSES.get(driver.rules.key, driver.status).split()
    assert driver.hp <= driver.max_hp
    assert 0 <= driver.failures <= 3
    assert not (driver.is_dead and driver.wounds)
    assert len({injury.id for injury in driver.injuries}) == len(driver.injuries)
    if not driver.is_dead and not driver.fatal_rolls:
        assert driver.hp >= driver.rules.health.get_minimum_hp(driver.character)
        assert (driver.con > 0, driver.max_hp > 0, driver.failures < 3) == (True, True, True)
        assert driver.rules.key in ("archive", "osr") or (driver.status == "able") == (driver.hp > 0)
        for event in driver.scheduled_events:
            # A mending wound is due at once if HP became full without healing, as at a revival with 1 maximum HP.
            earliest_time = driver.now if event.description.endswith(" closes") else driver.now + 1
            assert event.timestamp >= earliest_time
    assert msgspec.json.decode(msgspec.json.encode(driver.public_character), type=Character) == driver.public_character


@pytest.mark.parametrize("rules", RULESETS)
@pytest.mark.parametrize("seed", range(20))
def test_random_action_sequence_preserves_invariants(rules, seed):
    rng = Random(seed)
    settings = {setting.key: rng.choice(setting.choices) for setting in RULESETS[rules].settings if setting.choices}
    table = INJURY_TABLE if rules in ("lingering", "5e", "osr") and seed % 2 else None
    driver = CharacterDriver(rules, rng.randint(1, 30), con=rng.randint(1, 14), settings=settings, table=table)
    for _ in range(120):
        name, action = rng.choice(list(get_allowed_actions(driver, rng).items()))
        was_dead = driver.is_dead
        try:
            driver.run_action(action, dice=DiceRoller(rng))
        except UserError:
            continue
        assert_consistent(driver)
        if name in PRIVATE_ACTIONS:
            assert was_dead or not driver.is_dead
            assert not any(event.kind is EventKind.ROLL and not event.secret for event in driver.update.events)
        hidden_names = {injury.name for injury in driver.injuries if not injury.revealed}
        if name in ("hit", "add", "roll", "remake"):
            assert not any(injury_name in driver.public_text for injury_name in hidden_names)
