"""The commands that /help suggests, and the row format of /rules."""

import pytest

from bot.rules import RULESETS
from tests.support.help_pages import fetch_topic_commands, parse_commands
from tests.support.scenario_scripts import KNOCKOUT_COMMAND, PARTY_SCRIPT


async def fetch_suggested_commands(table, member_name):
    response_text = await table.run_script(f"{member_name} /help\nprivate 'For you now'")
    commands = parse_commands(response_text)
    assert 3 <= len(commands) <= 5
    assert len(response_text) < 600
    return commands


async def test_help_suggests_setup_commands_in_order(empty_table):
    assert (await fetch_suggested_commands(empty_table, "gm"))[0] == "campaign start"
    await empty_table.run_script("gm /campaign start")
    assert (await fetch_suggested_commands(empty_table, "gm"))[:3] == ["character add", "character import", "rules"]
    assert (await fetch_suggested_commands(empty_table, "sam"))[:3] == ["character add", "character import", "status"]
    await empty_table.run_script("sam /character add name:Brann hp:23")
    assert await fetch_suggested_commands(empty_table, "gm") == [
        "fight start",
        "hit",
        "character add",
        "time",
        "status",
    ]
    assert await fetch_suggested_commands(empty_table, "sam") == ["hit", "heal", "status", "effect add", "roll"]


async def test_help_suggests_fight_commands(table):
    await table.run_script("gm /fight start")
    assert await fetch_suggested_commands(table, "gm") == ["hit", "round", "heal", "fight end", "undo"]
    assert (await fetch_suggested_commands(table, "sam"))[0] == "turn add"
    await table.run_script("sam /turn add target:Brann initiative:12\ngm /turn next")
    assert (await fetch_suggested_commands(table, "gm"))[:2] == ["hit", "turn next"]
    assert (await fetch_suggested_commands(table, "sam"))[:2] == ["turn next", "hit"]


async def test_help_depends_on_character_status(table):
    await table.run_script(KNOCKOUT_COMMAND)
    assert await fetch_suggested_commands(table, "sam") == ["deathsave", "odds", "status", "rules", "history"]
    assert (await fetch_suggested_commands(table, "ada"))[0] == "stabilize"
    await table.run_script("gm /kill target:Brann")
    assert (await fetch_suggested_commands(table, "sam"))[0] == "character add"


async def test_help_suggests_pending_when_ruling_is_open(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="archive") + "gm /down target:Brann")
    assert (await fetch_suggested_commands(empty_table, "gm"))[0] == "pending"


async def test_help_suggests_scene_commands_in_empty_scene(table):
    scene = table.create_channel_runner()
    await scene.run_script("gm /scene start")
    assert (await fetch_suggested_commands(scene, "gm"))[0] == "scene add"
    assert (await fetch_suggested_commands(scene, "sam"))[0] == "scene list"


@pytest.mark.parametrize("rules", RULESETS)
async def test_help_suggests_deathsave_only_if_ruleset_has_it(empty_table, rules):
    dice = {"mixed": "dice:1,20", "fortitude": "dice:1,20", "lingering": "dice:99", "osr": "dice:5,1"}.get(rules, "")
    await empty_table.run_script(PARTY_SCRIPT.format(rules=rules) + f"gm /down target:Brann {dice}")
    commands = await fetch_suggested_commands(empty_table, "sam")
    assert ("deathsave" in commands) == (rules not in ("fortitude", "archive", "osr"))
    assert "heal" not in commands


@pytest.mark.parametrize(
    "secret",
    [
        "gm /character add name:Lurker hp:9 hidden:true\ngm /hit target:Lurker damage:9",
        "gm /character add name:Lurker hp:9 hidden:true\ngm /turn add target:Lurker\ngm /turn next",
        "gm /injury add target:Brann injury:lethal_injury",
        "gm /effect add target:Brann name:Poison damage:1 secret:true",
    ],
)
async def test_secret_state_does_not_change_player_help(table, secret):
    before = await table.run_script("sam /help")
    await table.run_script(secret)
    assert await table.run_script("sam /help") == before


@pytest.mark.parametrize(
    ("rules", "row"),
    [("mixed", "10–11 **Broken Limb**:"), ("lingering", "1–2 **Lose an eye**:"), ("archive", "• **Major**,")],
)
async def test_injury_rows_have_bold_names(empty_table, rules, row):
    await empty_table.run_script(f"gm /campaign start rules:{rules}\nsam /rules topic:injuries")
    assert row in await empty_table.read_all_pages("sam")


async def test_help_depends_on_role_and_ruleset(table):
    assert "round" in await fetch_topic_commands(table, "gm", "Rounds and turns")
    assert "round" not in await fetch_topic_commands(table, "sam", "Rounds and turns")
    assert "deathsave" in await fetch_topic_commands(table, "sam", "In a fight")
    assert "medical" not in await fetch_topic_commands(table, "gm", "Between fights")
    assert "campaign start" not in await fetch_topic_commands(table, "gm", "The campaign")
    assert "/campaign start" in await table.create_channel_runner().run_script("sam /help")


async def test_help_menu_opens_rules_and_returns_to_suggestions(table):
    expected_commands = await fetch_suggested_commands(table, "sam")
    await table.select_option("sam", "Buttons and menus")
    assert "Apply roll" in table.response_text
    await table.select_option("sam", "For you now")
    assert parse_commands(table.response_text) == expected_commands
    await table.select_option("sam", "Rules and settings")
    assert "The mixed rules" in table.response_text


async def test_help_omits_character_add_in_closed_campaign(empty_table):
    await empty_table.run_script("gm /campaign start\ngm /campaign set setting:open value:false")
    assert await fetch_suggested_commands(empty_table, "sam") == ["status", "rules", "roll"]


async def test_help_omits_actions_already_taken_this_round(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e") + "gm /down target:Brann")
    await empty_table.run_script("sam /deathsave dice:5\nada /stabilize dice:1")
    assert "deathsave" not in await fetch_suggested_commands(empty_table, "sam")
    assert "stabilize" not in await fetch_suggested_commands(empty_table, "ada")


async def test_help_suggests_long_rest_only_with_player_characters(empty_table):
    await empty_table.run_script("gm /campaign start rules:5e\ngm /character add name:Wolf hp:9")
    assert "rest long" not in await fetch_suggested_commands(empty_table, "gm")
    await empty_table.run_script("sam /character add name:Brann hp:23")
    assert "rest long" in await fetch_suggested_commands(empty_table, "gm")
