"""Property tests over seeded random command sequences."""

from random import Random

import pytest

from bot.rules import RULESETS
from tests.support.command_templates import GM_COMMANDS, PROBES, SECRET_COMMANDS, UNOBSERVABLE_INJURIES
from tests.support.exports import export_state
from tests.support.scenario_runner import ScenarioRunner
from tests.support.scenario_scripts import PARTY_SCRIPT

NPCS = "gm /character add name:Goblin hp:6 count:2\ngm /character add name:Ogre hp:30\n"
BUTTONS = ("Reroll", "Reveal", "Confirm", "Lethal", "Stabilize")


def generate_command(rng):
    target = rng.choice(["Brann", "Brann", "Ilse", "Ogre", '"Goblin 1"'])
    return "gm " + rng.choice(GM_COMMANDS).format(who=target, n=rng.randint(1, 30))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("rules", RULESETS)
async def test_undo_and_redo_round_trip_random_commands(empty_table, rules, seed):
    rng = Random(f"{rules}{seed}")
    await empty_table.run_script(PARTY_SCRIPT.format(rules=rules) + NPCS)
    (campaign,) = empty_table.server.client.dispatcher.campaign_service.cache.get_loaded_campaigns()
    initial_state = await export_state(empty_table)
    initial_version = campaign.version
    for _ in range(40):
        await empty_table.run_script(generate_command(rng))
        if (label := rng.choice(BUTTONS)) in empty_table.response_text.splitlines():
            await empty_table.click_button("gm", label)
    final_state = await export_state(empty_table)
    step_count = campaign.version - initial_version
    assert step_count > 10
    await empty_table.run_script("restart" + "\ngm /undo" * step_count)
    assert await export_state(empty_table) == initial_state
    await empty_table.run_script("\ngm /redo" * step_count)
    assert await export_state(empty_table) == final_state


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("rules", RULESETS)
async def test_secret_commands_do_not_change_player_view(server, rules, seed):
    views = []
    for has_secrets in (False, True):
        rng = Random(f"{rules}{seed}")
        table = ScenarioRunner(server)
        suggestions = []
        await table.run_script(
            PARTY_SCRIPT.format(rules=rules) + NPCS + "gm /character edit target:Ilse max_hp:90 hp:90\ngm /board"
        )
        if has_secrets:
            await table.run_script("gm /character add name:Lurker hp:500 hidden:true")
        for step in range(30):
            secret = rng.choice(SECRET_COMMANDS).format(
                n=rng.randint(1, 9), quiet=UNOBSERVABLE_INJURIES.get(rules, "none")
            )
            if has_secrets:
                await table.run_script(secret)
            server.rng.seed(step)
            await table.run_script(rng.choice(PROBES).format(quiet=UNOBSERVABLE_INJURIES.get(rules, "none")))
            if step % 4:  # autocomplete requests are slow
                continue
            suggestions.append(await table.fetch_suggestions("sam", "hit", "target", rng.choice(["", "l", "sp"])))
            suggestions.append(await table.fetch_suggestions("sam", "effect add", "name", "h"))
            suggestions.append(await table.fetch_suggestions("sam", "effect remove", "name", target="Brann"))
        views.append((table.get_normalized_view("sam"), suggestions))
    assert views[0] == views[1]


async def test_onboarding_hints_ignore_hidden_npc(server):
    views = []
    for secret in ("", "gm /character add name:Lurker hp:30 hidden:true\n"):
        table = ScenarioRunner(server)
        await table.run_script(f"gm /campaign start\n{secret}sam /character add name:Brann hp:23")
        await table.run_script("ada /character add name:Ilse hp:10")
        views.append(table.get_normalized_view("sam"))
    assert views[0] == views[1]
