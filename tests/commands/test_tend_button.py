"""The Tend button, which starts care for an untended character."""

import pytest

from tests.support.scenario_scripts import PARTY_SCRIPT


@pytest.fixture
async def festering_table(empty_table):
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules="lingering") + "gm /injury add target:Brann injury:festering_wound"
    )
    return empty_table


def get_button_labels(table):
    rows = table.get_responses()[0].components
    return [component.get("label") for row in rows for component in row["components"]]


async def test_unrevealed_injury_gives_players_no_tend_button(festering_table):
    await festering_table.run_script("ada /status target:Brann")
    assert "Tend" not in get_button_labels(festering_table)
    await festering_table.run_script("gm /status target:Brann")
    assert "Tend" in get_button_labels(festering_table)


async def test_tend_button_starts_care_once(festering_table):
    await festering_table.run_script("gm /injury reveal target:Brann\nada /status target:Brann")
    button = festering_table.find_button("ada", "Tend")
    assert "Tended" in await festering_table.click_button("ada", button)
    assert "already tended" in await festering_table.click_button("ada", button)
    await festering_table.run_script("ada /status target:Brann\nsays Tended")
    assert "Tend" not in get_button_labels(festering_table)


@pytest.fixture
async def unconscious_table(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="fortitude") + "gm /hit target:Brann damage:23 dice:5,6")
    return empty_table


async def test_unconscious_character_cannot_tend_themselves(unconscious_table):
    await unconscious_table.run_script("sam /status target:Brann\nsays Untended")
    assert "Tend" not in get_button_labels(unconscious_table)
    await unconscious_table.run_script("gm /fight end\nrefused sam [Tend]\nsays is down")


async def test_card_with_untended_warning_has_tend_button(unconscious_table):
    await unconscious_table.run_script("gm /fight end\nsays Untended\nada [Tend]\nsees sam Tended")
    await unconscious_table.run_script("gm /status target:Brann\nunsaid Untended")


async def test_tend_button_opens_menu_for_several_characters(unconscious_table):
    await unconscious_table.run_script("""
        gm /character add name:Ode hp:23 fort:4 player:@sam
        gm /hit target:Ode damage:23 dice:5,6
        gm /fight end
        ada [Tend]
    """)
    options = unconscious_table.get_responses()[0].components[0]["components"][0]["options"]
    assert [option["label"] for option in options] == ["Brann", "Ode"]
    await unconscious_table.select_option("ada", options[1]["value"])
    await unconscious_table.run_script("gm /status target:Ode\nunsaid Untended\ngm /status target:Brann\nsays Untended")
