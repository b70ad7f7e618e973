"""Property tests over seeded random command sequences in several scenes."""

import re
from random import Random

import pytest

from bot.rules import RULESETS
from tests.support.command_templates import GM_COMMANDS, PROBES, SECRET_COMMANDS, UNOBSERVABLE_INJURIES
from tests.support.exports import export_state
from tests.support.scenario_runner import ScenarioRunner
from tests.support.scenario_scripts import PARTY_SCRIPT
from tests.support.scenes import start_scene

CHARACTERS_BY_SCENE = {"Crypt": ("Brann", "Ghoul"), "Tower": ("Ilse", "Ogre")}
NPCS = "gm /character add name:Ghoul hp:20\ngm /character add name:Ogre hp:30"
SCENE_LOCAL_COMMANDS = [line for line in GM_COMMANDS if not re.search("Ogre|campaign set", line)]
COMMANDS = [*SCENE_LOCAL_COMMANDS, "/hit target:party damage:2d8", *["/undo"] * 6, *["/redo"] * 2]


async def run_scene_steps(server, rules, steps):
    """Run `steps` and return, by scene name, the GM's responses followed by the final sheets."""
    table = ScenarioRunner(server)
    scenes = {}
    responses = {name: [] for name in CHARACTERS_BY_SCENE}
    await table.run_script(PARTY_SCRIPT.format(rules=rules) + NPCS)
    for name, character_names in CHARACTERS_BY_SCENE.items():
        scenes[name] = await start_scene(table, name=name, targets=",".join(character_names))
        await scenes[name].run_script("gm /fight start\n" + f"gm /hit target:{character_names[1]} damage:1\n" * 2)
    for seed, name, command in steps:
        server.rng.seed(seed)
        responses[name].append(await scenes[name].run_script(f"gm {command}"))
    for name, character_names in CHARACTERS_BY_SCENE.items():
        for command in "status", *(f"status target:{target}" for target in character_names):
            responses[name].append(await scenes[name].run_script(f"gm /{command}"))
    return {name: [re.sub(r"\d{10,}", "#", text) for text in texts] for name, texts in responses.items()}


@pytest.mark.parametrize("rules", RULESETS)
async def test_interleaved_scenes_match_isolated_scenes(server, rules):
    rng = Random(rules)
    steps = []
    for seed in range(50):
        name = rng.choice(list(CHARACTERS_BY_SCENE))
        command = rng.choice(COMMANDS).format(who=rng.choice(CHARACTERS_BY_SCENE[name]), n=rng.randint(1, 30))
        steps.append((seed, name, command))
    interleaved = await run_scene_steps(server, rules, steps)
    for name in CHARACTERS_BY_SCENE:
        isolated = await run_scene_steps(server, rules, [step for step in steps if step[1] == name])
        assert interleaved[name] == isolated[name]


@pytest.mark.parametrize("rules", ["5e", "mixed"])
async def test_secrets_in_other_scene_do_not_change_player_view(server, rules):
    views = []
    injury_key = UNOBSERVABLE_INJURIES.get(rules, "none")
    for has_secrets in (False, True):
        rng = Random(rules)
        table = ScenarioRunner(server)
        await table.run_script(PARTY_SCRIPT.format(rules=rules) + NPCS + "\ngm /board")
        crypt = await start_scene(table, targets="Ilse,Ogre")
        await crypt.run_script("gm /character edit target:Ilse max_hp:90 hp:90\ngm /board")
        if has_secrets:
            await crypt.run_script("gm /character add name:Lurker hp:500 hidden:true")
        for step in range(25):
            secret = rng.choice([line for line in SECRET_COMMANDS if "Brann" not in line]).format(n=rng.randint(1, 9))
            if has_secrets:
                await crypt.run_script(secret)
            server.rng.seed(step)
            probe = rng.choice([*PROBES, "sam /scene list"]).format(quiet=injury_key)
            await rng.choice([table, crypt]).run_script(probe)
        await crypt.run_script("gm /scene end")
        views.append(table.get_normalized_view("sam"))
    assert views[0] == views[1]


TURN_COMMANDS = [
    "/turn add target:{who}",
    "/turn add target:{who} initiative:{n}",
    "/turn next",
    "/turn remove target:{who}",
]
TIMED_EFFECT_COMMAND = "/effect add target:{who} name:Slowed duration:{n}rounds"


@pytest.mark.parametrize("location", ["main table", "scene"])
@pytest.mark.parametrize("rules", RULESETS)
async def test_undo_and_redo_round_trip_with_open_scene(server, rules, location):
    rng = Random(rules + location)
    table = ScenarioRunner(server)
    await table.run_script(PARTY_SCRIPT.format(rules=rules) + NPCS)
    crypt = await start_scene(table, targets="Brann,Ghoul")
    runner, character_names = (
        (crypt, CHARACTERS_BY_SCENE["Crypt"]) if location == "scene" else (table, CHARACTERS_BY_SCENE["Tower"])
    )
    initial_state = await export_state(table)
    initial_version = table.campaign.version
    for _ in range(30):
        command = rng.choice([*SCENE_LOCAL_COMMANDS, *TURN_COMMANDS * 4, TIMED_EFFECT_COMMAND, TIMED_EFFECT_COMMAND])
        await runner.run_script("gm " + command.format(who=rng.choice(character_names), n=rng.randint(1, 30)))
    final_state = await export_state(table)
    step_count = table.campaign.version - initial_version
    assert step_count > 5
    await runner.run_script("restart" + "\ngm /undo" * step_count)
    assert await export_state(table) == initial_state
    await runner.run_script("\ngm /redo" * step_count)
    assert await export_state(table) == final_state
