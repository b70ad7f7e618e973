"""Paired games that differ in a secret affliction or countdown look the same to players until it acts."""

from random import Random

import pytest

from tests.support.scenario_runner import ScenarioRunner

SETUP_SCRIPT = """gm /campaign start rules:{rules}
gm /character add name:Ode hp:20 player:@sam
gm /character add name:Pim hp:20 player:@ada
gm /board
"""
QUERIES = (
    "sam /odds target:Ode",
    "sam /status",
    "sam /status target:Ode",
    "sam /history",
    "sam /history target:Ode",
)
AFFLICTION_ACTIONS = (
    "gm /time span:5h",
    "gm /round",
    "gm /hit target:Ode damage:2",
    "gm /rest short",
    "gm /rest long",
    "ada /heal target:Ode amount:1",
)
SECRET_AFFLICTIONS = ("damage:2d6 save:12 successes:3", "max_hp:-3", "healing:1d4")


async def play_player_view(server, rules, secret_command, commands):
    table = ScenarioRunner(server)
    await table.run_script(SETUP_SCRIPT.format(rules=rules) + secret_command)
    for step, command in enumerate(commands):
        server.rng.seed(step)
        await table.run_script(command)
    return table.get_normalized_view("sam")


@pytest.mark.parametrize("rules", ["5e", "pf2e", "mixed", "osr"])
async def test_secret_affliction_does_not_change_player_view(server, rules):
    rng = Random(rules)
    commands = [*rng.choices(AFFLICTION_ACTIONS, k=8), *QUERIES]
    affliction = f"gm /effect add target:Ode name:Rot every:1w secret:true {rng.choice(SECRET_AFFLICTIONS)}"
    views = [await play_player_view(server, rules, secret_command, commands) for secret_command in ("", affliction)]
    assert any("chance of dying" in text for text in views[0])
    assert views[0] == views[1]


@pytest.mark.parametrize(
    "options", ["every:1d save:20 successes:9", "every:36h save:25", "every:1d save:25", "duration:4d"]
)
async def test_secret_effect_does_not_split_natural_healing(server, options):
    commands = [
        "gm /hit target:Ode damage:15",
        "gm /time span:10d",
        "gm /con deatheffect target:Ode saved:false dice:2,1,1,1",
        "gm /time span:30d",
        *QUERIES,
    ]
    effect = f"gm /effect add target:Ode name:Curse secret:true {options}"
    views = [await play_player_view(server, "mixed", secret_command, commands) for secret_command in ("", effect)]
    assert any("Heals naturally" in text and "10 HP" in text for text in views[0])
    assert any("Regains Constitution" in text for text in views[0])
    assert views[0] == views[1]


@pytest.mark.parametrize("seed", range(2))
async def test_countdown_length_does_not_change_player_view(server, seed):
    rng = Random(seed)
    commands = [*QUERIES, "gm /round", "ada /heal target:Ode amount:1", "gm /time span:6s", *QUERIES]
    rng.shuffle(commands)
    # Overkill 8. A 9 is a mortal wound with two duration dice, and a 5 is a severed limb.
    dice_options = (f"9,1,1,{rng.randint(3, 4)}", f"5,{rng.randint(3, 6)}")
    views = [
        await play_player_view(server, "osr", f"gm /hit target:Ode damage:28 dice:{dice}", commands)
        for dice in dice_options
    ]
    assert any("The countdown is secret" in text for text in views[0])
    assert views[0] == views[1]
