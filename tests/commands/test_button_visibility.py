"""An ephemeral page shows only the buttons that its viewer can use, and numbers one character's rolls."""

import pytest

from fake_discord import iterate_objects
from tests.support.scenario_scripts import KNOCKOUT_COMMAND, PARTY_SCRIPT


async def fetch_button_labels(table, line):
    await table.run_script(line)
    return [node["label"] for node in iterate_objects(table.get_responses()[0].components) if "label" in node]


@pytest.mark.parametrize(
    ("member_name", "expected"),
    [("gm", ["Death save", "Stabilize"]), ("sam", ["Death save"]), ("ada", ["Stabilize"]), ("guest", [])],
)
async def test_sheet_shows_only_buttons_usable_by_viewer(table, member_name, expected):
    table.add_member("guest")
    await table.run_script(KNOCKOUT_COMMAND)
    assert await fetch_button_labels(table, f"{member_name} /status target:Brann") == expected
    for label in expected:
        await table.click_button(member_name, label)
        assert not table.was_refused


async def test_stabilize_button_requires_conscious_owned_character(table):
    await table.run_script(KNOCKOUT_COMMAND)
    assert await fetch_button_labels(table, "sam /status") == ["Death save"]
    await table.run_script("sam /character add name:Squire hp:8")
    assert await fetch_button_labels(table, "sam /status") == ["Death save", "Stabilize"]


async def test_first_aid_is_offered_once_a_round(table):
    await table.run_script(f"{KNOCKOUT_COMMAND}\nada /stabilize dice:1")
    assert await fetch_button_labels(table, "ada /status target:Brann") == []
    await table.run_script("gm /round")
    assert await fetch_button_labels(table, "ada /status target:Brann") == ["Stabilize"]


async def test_heroic_recovery_button_is_owner_only(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="pf2e") + "gm /down target:Brann")
    assert await fetch_button_labels(empty_table, "sam /status target:Brann") == ["Recovery check", "Heroic recovery"]
    assert await fetch_button_labels(empty_table, "ada /status target:Brann") == ["Stabilize"]


async def test_public_report_shows_all_buttons(table):
    assert (await fetch_button_labels(table, "sam /hit target:me damage:29 dice:5"))[:2] == ["Death save", "Stabilize"]


async def test_pending_numbers_the_rolls_of_one_character(table):
    await table.run_script("""
        gm /injury add target:Brann injury:shaken
        gm /injury add target:Brann injury:lost_eye
        gm /injury add target:Ilse injury:shaken
    """)
    tags = [label for label in await fetch_button_labels(table, "gm /pending") if label.startswith(("Brann", "Ilse"))]
    assert tags == ["Brann, roll 1", "Brann, roll 2", "Ilse"]
    first, second, _ = table.get_responses()[0].embeds[0]["description"].strip().split("\n\n")
    assert ("roll 1" in first, "Shaken" in first, "roll 2" in second, "Eye" in second) == (True,) * 4
    await table.run_script("gm [Reveal]\n? Brann revealed=shaken")
