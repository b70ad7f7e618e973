"""Pairs of games that differ only in actions on a hidden NPC that is the source of public effects."""

from random import Random

import pytest

from tests.support.scenario_runner import ScenarioRunner, get_message_text
from tests.support.scenario_scripts import PARTY_SCRIPT

ADD_HIDDEN_NPC = "gm /character add name:Spy hp:40 hidden:true mook:true\n"
ADD_CONCENTRATION_EFFECT = "gm /effect add target:{target} name:Held source:Spy concentration:true\n"
# Each script ends the Spy's concentration.
CONCENTRATION_BREAKERS = (
    'gm /hit target:Spy "damage:41 fire"',
    'gm /hit target:Spy "damage:40+3d6 cold" critical:true',
    "gm /kill target:Spy",
    "gm /down target:Spy",
    "gm /effect add target:Spy name:Blur concentration:true",
    "gm /effect add target:Ilse name:Hex source:Spy secret:true concentration:true",
    "gm /character edit target:Spy hp:0",
    "gm /character edit target:Spy fort:-20\ngm /hit target:Spy damage:1\ngm [Concentration]",
)
# Commands that change no public state.
SILENT_ACTIONS = (
    "",
    "gm /hit target:Spy damage:1d4",
    "gm /heal target:Spy amount:2d4 source:spell",
    "gm /effect add target:Spy name:Prone source:Brann",
    "gm /care target:Spy tended:true",
)
PROBES = ("sam /history", "sam /status", "sam /status target:Brann", "gm /hit target:Ilse damage:1", "gm /round")


async def collect_player_views(server, rules, scripts):
    views = []
    for script in scripts:
        table = ScenarioRunner(server)
        await table.run_script(PARTY_SCRIPT.format(rules=rules) + script)
        views.append(table.get_normalized_view("sam"))
    return views


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rules", ["5e", "lingering"])
async def test_the_cause_that_ends_a_hidden_casters_effect_is_not_observable(server, rules, seed):
    random = Random(f"{rules}{seed}")
    setup = ADD_HIDDEN_NPC + ADD_CONCENTRATION_EFFECT.format(target=random.choice(["Brann", "Brann,Ilse"]))
    probes = "\n".join(random.sample(PROBES, 2))
    endings = Random(rules).sample(CONCENTRATION_BREAKERS, len(CONCENTRATION_BREAKERS))[2 * seed : 2 * seed + 2]
    scripts = [
        f"{setup}{random.choice(SILENT_ACTIONS)}\n{ending}\nsees sam Held ends\ngm /undo\ngm /redo\n{probes}"
        for ending in (CONCENTRATION_BREAKERS[0], *endings)
    ]
    expected, *others = await collect_player_views(server, rules, scripts)
    assert others == [expected, expected]


async def test_a_hidden_casters_death_shows_only_the_effect_that_ends(empty_table):
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules="5e") + ADD_HIDDEN_NPC + ADD_CONCENTRATION_EFFECT.format(target="Brann")
    )
    await empty_table.run_script(
        'gm /hit target:Spy "damage:40+1d6 fire"\nsees sam Held ends\ngm /undo\ngm /redo\nsam /history'
    )
    await empty_table.run_script("hidden sam Hit for\nhidden sam fire\nhidden sam 1d6\nhidden sam Spy")


async def test_a_hidden_target_does_not_change_a_shared_title(server):
    setup = ADD_HIDDEN_NPC + "gm /character edit target:Brann traits:synthetic\ngm /hit target:Brann damage:2\n"
    scripts = [f"{setup}gm /heal target:{targets} amount:1 source:spell" for targets in ("Brann", "Brann,Spy")]
    view_without_spy, view_with_spy = await collect_player_views(server, "archive", scripts)
    assert view_without_spy == view_with_spy


async def test_hidden_npc_rest_posts_no_report(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e") + ADD_HIDDEN_NPC)
    post_count = len(empty_table.get_posts())
    await empty_table.run_script("gm /rest long target:Spy")
    assert len(empty_table.get_posts()) == post_count


async def test_secret_concentration_reports_the_open_effect_that_it_ends(empty_table):
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules="5e") + "gm /effect add target:Ilse name:Bless source:Brann concentration:true"
    )
    post_count = len(empty_table.get_posts())
    await empty_table.run_script("gm /effect add target:Brann name:Hex secret:true concentration:true\nhidden sam Hex")
    (card,) = empty_table.get_posts()[post_count:]
    assert "Bless ends" in get_message_text(card)


async def test_history_keeps_an_npc_that_is_hidden_retired_or_removed(server):
    setup = "gm /character add name:Ogre hp:30\ngm /hit target:Ogre damage:3\n"
    commands = ("edit target:Ogre hidden:true", "edit target:Ogre retired:true", "remove target:Ogre")
    scripts = [f"{setup}gm /character {command}\nsam /history\nsays Hit for 3\nsays Ogre" for command in commands]
    hidden, retired, removed = await collect_player_views(server, "mixed", scripts)
    assert hidden == retired == removed


@pytest.mark.parametrize("target", ["Brann", "Ilse"])
async def test_secret_concentration_posts_no_report(empty_table, target):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e"))
    post_count = len(empty_table.get_posts())
    await empty_table.run_script(f"gm /effect add target:{target} name:Hex source:Brann secret:true concentration:true")
    await empty_table.run_script(
        "gm /effect add target:Brann name:Mark secret:true concentration:true\ngm /undo\ngm /redo"
    )
    assert len(empty_table.get_posts()) == post_count
