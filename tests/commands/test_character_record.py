"""The record of one character: /history with a target."""

import re

import pytest

from tests.support.scenario_scripts import KNOCKOUT_COMMAND

SETUP_SCRIPT = """gm /campaign start rules:5e
gm /character add name:Ode hp:30 player:@sam
gm /character add name:Pim hp:30 player:@ada
gm /character add name:Ogre hp:60 hidden:true
"""


@pytest.fixture
async def party(empty_table):
    await empty_table.run_script(SETUP_SCRIPT)
    return empty_table


async def fetch_counts(party, user_name, target):
    text = await party.run_script(f"{user_name} /history target:{target}")
    return tuple(map(int, re.search(r"Hits taken:\*\* (-?\d+) · \*\*Times dropped:\*\* (-?\d+)", text).groups()))


async def test_record_lists_only_target_with_game_dates(party):
    await party.run_script(
        'gm /hit target:Ode,Pim "damage:7 fire"\ngm /time "span:2 days 3 hours"\n'
        'gm /hit target:Pim "damage:9 cold"\ngm /hit target:Ode "damage:1 acid"'
    )
    text = await party.run_script("sam /history target:Ode")
    assert "**Hit for 7 fire** · gm · Day 1, 00:00" in text
    assert "**Hit for 1 acid** · gm · Day 3, 03:00" in text
    assert "cold" not in text
    assert "Pim" not in text


async def test_counts_follow_undo_redo_and_adjustments(party):
    steps = [
        ("/hit target:Ode damage:20", (1, 0)),
        ("/hit target:Ode,Pim damage:12", (2, 1)),
        ("/undo", (1, 0)),
        ("/redo", (2, 1)),
        ("/heal target:Ode amount:5", (2, 1)),
        ("/adjust target:Ode change:half", (2, 0)),
        ("/adjust target:Ode change:13", (2, 1)),
        ("/adjust target:Ode change:miss", (1, 0)),
        ("/undo", (2, 1)),
        ("/redo", (1, 0)),
        ("/adjust target:Ode change:14", (2, 1)),
        ("/down target:Ode", (3, 2)),
        ("/hit target:Ode damage:1", (4, 2)),
        ('/hit target:Ode "damage:1 crit"', (5, 2)),
    ]
    for command, expected_counts in steps:
        await party.run_script(f"gm {command}")
        for user_name in ("gm", "ada"):
            assert await fetch_counts(party, user_name, "Ode") == expected_counts, command
    assert await fetch_counts(party, "gm", "Pim") == (1, 0)


async def test_moved_hit_counts_for_destination(party):
    await party.run_script("gm /hit target:Ode damage:35\ngm /adjust target:Ode to:Pim")
    assert await fetch_counts(party, "sam", "Ode") == (0, 0)
    assert await fetch_counts(party, "sam", "Pim") == (1, 1)


async def test_player_record_omits_hidden_period(party):
    await party.run_script(
        'gm /hit target:Ogre "damage:7 fire"\nrefused sam /history target:Ogre\n'
        "gm /character edit target:Ogre hidden:false\ngm /hit target:Ogre damage:3"
    )
    assert await fetch_counts(party, "gm", "Ogre") == (2, 0)
    assert await fetch_counts(party, "sam", "Ogre") == (1, 0)
    assert "fire" not in party.response_text
    assert "/60" not in party.response_text


async def test_summary_hides_unrevealed_injury(table):
    await table.run_script(KNOCKOUT_COMMAND)
    assert re.search(r"Injuries:\*\* 🔒 Broken Limb", await table.run_script("gm /history target:Brann"))
    assert "Broken Limb" not in await table.run_script("sam /history target:Brann")
    await table.run_script("gm /injury reveal target:Brann")
    assert "Injuries:** Broken Limb" in await table.run_script("sam /history target:Brann")


async def test_record_paginates_and_downloads(party):
    await party.run_script(
        "".join(f"gm /heal target:Ode amount:{amount}\ngm /hit target:Pim damage:1\n" for amount in range(1, 10))
    )
    text = await party.run_script("sam /history target:Ode") + await party.click_button("sam", "Older")
    assert re.findall(r"Healed for (\d+)", text) == list("987654321")
    await party.run_script("gm /history target:Ode download:true")
    file_text = party.get_attachment().decode()
    assert re.findall(r"Healed for (\d+)", file_text) == list("123456789")
    assert "Pim" not in file_text


async def test_reroll_replaces_drop(empty_table):
    # With no overkill, a 5 on the d12 knocks out and a 1 is a glancing blow.
    await empty_table.run_script(
        "gm /campaign start rules:osr\ngm /character add name:Ode hp:4 player:@sam\n"
        "gm /hit target:Ode damage:4 dice:5,2"
    )
    assert await fetch_counts(empty_table, "sam", "Ode") == (1, 1)
    empty_table.server.rng.seed(2)  # the next d12 is a 1
    await empty_table.run_script("gm /pending\ngm [Reroll]\n? Ode status=able")
    assert await fetch_counts(empty_table, "sam", "Ode") == (1, 0)
    await empty_table.run_script("gm /undo")
    assert await fetch_counts(empty_table, "sam", "Ode") == (1, 1)
