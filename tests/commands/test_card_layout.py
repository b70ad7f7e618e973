"""A card states each fact once, and the GM's copy has only what the public card lacks."""

import pytest

from bot.campaign.actions.arrival_titles import format_arrival_title
from bot.rules.core.events import Event, EventKind
from bot.views.character_summary import format_events
from bot.views.npc_groups import format_name_ranges

SETUP_SCRIPT = """
    gm /campaign start rules:{rules}
    gm /character add name:Ode hp:40 player:@sam
    gm /character add name:Goblin hp:10 count:5
"""


@pytest.fixture
async def runner(empty_table):
    await empty_table.run_script(SETUP_SCRIPT.format(rules="5e"))
    return empty_table


def get_embeds(runner):
    return [message.embeds[0] for message in runner.get_responses()]


def get_last_public_embed(runner):
    return runner.get_visible_messages("ada")[-1].embeds[0]


async def test_new_group_has_one_line(runner):
    embed = get_last_public_embed(runner)
    assert (embed["title"], embed["description"]) == ("5 goblins appear", "**Goblin 1–5** · unhurt")


async def test_ordinary_hit_has_one_line_and_no_gm_copy(runner):
    await runner.run_script("gm /hit target:Ode damage:8")
    [embed] = get_embeds(runner)
    assert embed["description"] == "**Ode** `████████░░` **32**/40 HP"


async def test_gm_copy_of_npc_hit_has_only_hp(runner):
    await runner.run_script('gm /hit target:"Goblin 2" damage:5')
    public_embed, private_embed = get_embeds(runner)
    assert public_embed["description"] == "**Goblin 2** · Bloodied"
    assert private_embed["description"] == "**Goblin 2** `█████░░░░░` **5**/10 HP"
    assert not private_embed.get("title")


async def test_secret_option_gets_title_only_response(runner):
    await runner.run_script('gm /hit target:Ode damage:8 "save:dex 15" dice:1')
    [response] = runner.get_responses()
    assert response.is_ephemeral
    assert response.embeds[0].keys() & {"title", "description", "footer"} == {"title"}
    assert not response.components
    assert "**32**/40 HP" in get_last_public_embed(runner)["description"]


async def test_bloodied_is_specific_to_5e(empty_table):
    await empty_table.run_script(SETUP_SCRIPT.format(rules="pf2e"))
    await empty_table.run_script('gm /hit target:"Goblin 2" damage:5\nsays badly hurt\nunsaid Bloodied')


async def test_death_is_stated_once(runner):
    await runner.run_script("gm /hit target:Goblin1-3 damage:10")
    assert get_embeds(runner)[0]["description"] == "**Goblin 1–3** · 💀 Dead"


@pytest.mark.parametrize("target", ["Ode", "Goblin1"])
async def test_new_effect_is_stated_once(runner, target):
    await runner.run_script(f"gm /effect add target:{target} name:Glowing duration:1m")
    assert get_last_public_embed(runner)["description"].count("Glowing") == 1


async def test_turn_line_does_not_repeat_summary(runner):
    await runner.run_script("""
        gm /effect add target:Ode name:Burning damage:3
        gm /turn add target:Ode initiative:20
        gm /turn next
    """)
    description = get_last_public_embed(runner)["description"]
    assert (description.count("/40 HP"), description.count("Burning")) == (1, 1)
    assert description.endswith("▶️ Turn: **Ode**")


async def test_hit_that_ends_turn_lists_target_before_next_tick(runner):
    await runner.run_script("""
        gm /effect add target:Ode name:Burning damage:3
        gm /turn add target:Goblin1 initiative:20
        gm /turn add target:Ode initiative:10
        gm /turn next
        gm [Hit]
        gm submit "Targets=Goblin 2" Damage=4
    """)
    description = get_last_public_embed(runner)["description"]
    assert description.index("**Goblin 2**") < description.index("Turn: **Ode**") < description.index("Burning")


async def test_status_groups_only_by_values_that_the_viewer_sees(runner):
    await runner.run_script("gm /hit target:Goblin2 damage:1\ngm /hit target:Goblin3 damage:2")
    assert "**Goblin 1, 4–5** · unhurt\n**Goblin 2–3** · hurt" in await runner.run_script("sam /status")
    assert "**Goblin 2** · **9**/10 HP\n**Goblin 3** · **8**/10 HP" in await runner.run_script("gm /status")


def test_name_ranges_keep_other_names():
    names = ["Ode", "Orc 2", "Orc 1", "Orc 4", "Orc", "Agent 007", "Agent 8"]
    assert format_name_ranges(names) == ["Ode", "Orc 1–2, 4", "Orc", "Agent 007", "Agent 8"]


@pytest.mark.parametrize(
    ("names", "expected_title"),
    [
        (["Ogre"], "Ogre appears"),
        (["Wolf 3"], "Wolf 3 appears"),
        (["Wolf 1", "Wolf 2", "Ogre"], "2 wolves and Ogre appear"),
        (["Swarm of Rats 1", "Swarm of Rats 2"], "2 swarms of rats appear"),
        (["Harpy 1", "Harpy 2"], "2 harpies appear"),
        (["Ogre", "Orc", "Imp", "Rat"], "4 creatures appear"),
    ],
)
def test_arrival_title(names, expected_title):
    assert format_arrival_title(names) == expected_title


def test_time_offset_is_shown_once_and_not_for_rounds():
    events = [
        Event("Bleeds", offset_seconds=54),
        Event("Is stable", kind=EventKind.STATUS, offset_seconds=54),
        Event("Wakes", offset_seconds=7_200),
        Event("Stands", offset_seconds=7_200),
    ]
    expected_lines = ["• Bleeds", "❗ After 54 seconds: **Is stable**", "• After 2 hours: Wakes", "• Stands"]
    assert list(format_events(events)) == expected_lines
