"""Joining the turn order, shared turns, pings and the message count per round."""

import re

import discord
import pytest

from fake_discord import iterate_objects
from tests.support.scenario_runner import get_message_text
from tests.support.scenario_scripts import PARTY_SCRIPT

FIGHT_SCRIPT = """
gm /campaign start rules:5e
gm /character add name:Ode hp:40 initiative:100 player:@sam
gm /character add name:Pim hp:40 player:@ada
gm /character add name:Goblin hp:30 count:3
gm /fight start
"""
TURN_ORDER_SCRIPT = """
gm /turn add target:Ode initiative:20
gm /turn add "target:Goblin 1-3" initiative:15
gm /turn add target:Pim initiative:10
gm /turn next
"""


@pytest.fixture
async def fight_table(empty_table):
    await empty_table.run_script(FIGHT_SCRIPT)
    return empty_table


def count_public_posts(table):
    return sum(len(table.get_posts(channel)) for channel in (table.channel, *table.get_threads()))


def get_button_labels(message):
    return [node["label"] for node in iterate_objects(message.components) if "label" in node]


async def test_join_rolls_a_d20_and_the_bonus_once(fight_table):
    await fight_table.run_script("restart\nsam [Join]\nrefused sam [Join]\nrefused gm [Join]")
    (turn,) = fight_table.campaign.game.fight.order
    assert 101 <= turn.initiative <= 120
    await fight_table.run_script("gm /turn remove target:Ode\nrefused sam /turn add target:Ode initiative:30")
    await fight_table.run_script(
        "gm /fight end\ngm /fight start\nrefused sam [^Join]\nsam [Join]\nsays Joins the turn order"
    )


async def test_player_turn_add_requires_ownership_and_announced_fight(fight_table):
    await fight_table.run_script("""
        refused sam /turn add target:Pim
        refused sam /turn add "target:Goblin 1"
        refused sam /turn add target:Ode initiative:10.5.1
        sam /turn add target:Ode initiative:10
        ada /turn add target:Pim initiative:10.5
        gm /turn next
        says Turn: **Pim**
        gm /fight end
        gm /hit target:Ode damage:1
        refused sam /turn add target:Ode
    """)


@pytest.mark.parametrize(("setting", "expected_pings"), [("true", ["Your turn."]), ("false", [])])
async def test_a_turn_pings_its_player_once(fight_table, setting, expected_pings):
    await fight_table.run_script(
        f"gm /campaign set setting:turn_ping value:{setting}\n{TURN_ORDER_SCRIPT}gm /hit target:Ode damage:1"
    )
    assert [message.content.partition(" ")[2] for message in fight_table.get_pings("sam")] == expected_pings
    await fight_table.run_script("gm /hit target:Pim damage:40\nsam [Next turn]\ngm [Next turn]")
    assert [message.content.partition(" ")[2] for message in fight_table.get_pings("ada")] == [
        "Your turn. Your death save is due."
    ]


async def test_mooks_roll_once_only_if_added_together(fight_table):
    await fight_table.run_script(
        'gm /character add name:Goblin hp:30 count:2\ngm /turn add "target:Goblin 1-5" initiative:1d1000'
    )
    rolls = [turn.initiative for turn in fight_table.campaign.game.fight.order]
    assert sorted(rolls.count(initiative) for initiative in set(rolls)) == [2, 3]


@pytest.mark.parametrize("removal_command", ["/kill", "/turn remove", "/character remove"])
@pytest.mark.parametrize("is_during_turn", [True, False])
async def test_group_keeps_one_turn_after_member_removal(fight_table, removal_command, is_during_turn):
    steps = ["sam [Next turn]", f'gm {removal_command} "target:Goblin 1"']
    await fight_table.run_script(
        TURN_ORDER_SCRIPT + 'gm /effect add "target:Goblin 2-3" name:Acid damage:2 "duration:5 rounds"'
    )
    await fight_table.run_script("\n".join(steps if is_during_turn else reversed(steps)))
    await fight_table.run_script("""
        sam /status
        says Turn: **Goblin 2–3**
        says Order: Ode → Goblin 2–3 → Pim
        gm [Next turn]
        says Turn: **Pim**
        ada [Next turn]
        ? "Goblin 2" hp=28
        ? "Goblin 3" hp=28
    """)


async def test_npc_turn_edits_clicked_message(fight_table):
    await fight_table.run_script(TURN_ORDER_SCRIPT + 'gm /character edit "target:Goblin 1" hidden:true')
    post_count = count_public_posts(fight_table)
    card = fight_table.find_button("sam", "Next turn")
    await fight_table.click_button("sam", card)
    assert count_public_posts(fight_table) == post_count
    (edited,) = [get_message_text(message) for message in fight_table.get_posts() if message.id == card[0].id]
    assert re.findall(r"▶️ \S+ \*\*(.*?)\*\*", edited) == ["Ode", "Goblin 2–3"]
    await fight_table.run_script("refused sam [Next turn]\nrestart")
    assert "Turn: **Pim**" in await fight_table.click_button("gm", fight_table.find_button("sam", "Next turn"))


async def test_turn_with_events_posts_new_report(fight_table):
    await fight_table.run_script(
        TURN_ORDER_SCRIPT + 'gm /effect add "target:Goblin 2" name:Acid damage:2 "duration:5 rounds"'
    )
    post_count = count_public_posts(fight_table)
    await fight_table.run_script("sam [Next turn]\nsays Acid")
    assert count_public_posts(fight_table) == post_count + 1


async def test_failed_edit_falls_back_to_new_message(fight_table, monkeypatch):
    async def raise_timeout(*_, **__):
        raise TimeoutError

    await fight_table.run_script(TURN_ORDER_SCRIPT)
    monkeypatch.setattr(discord.InteractionResponse, "edit_message", raise_timeout)
    await fight_table.run_script("sam [Next turn]")
    assert "Turn: **Goblin 1–3**" in get_message_text(fight_table.get_posts()[-1])
    await fight_table.run_script("gm [Next turn]\nsays Turn: **Pim**")


@pytest.mark.parametrize("ogre_is_first", [True, False])
async def test_an_ordinary_round_is_at_most_twelve_messages(fight_table, ogre_is_first):
    fight_table.add_member("kit")
    fight_table.add_member("lee")
    await fight_table.run_script(f"""
        gm /character add name:Quin hp:40 player:@kit
        gm /character add name:Rue hp:40 player:@lee
        gm /character add name:Ogre hp:59
        gm /turn add target:Ogre initiative:{25 if ogre_is_first else 12}
        gm /turn add target:Quin initiative:8
        gm /turn add target:Rue initiative:6
        {TURN_ORDER_SCRIPT}
    """)
    post_count = count_public_posts(fight_table)
    ode, pim, quin, rue = (f"{member_name} /hit target:Ogre damage:3" for member_name in ("sam", "ada", "kit", "lee"))
    goblins = "gm /hit target:Pim damage:4\n" * 3
    ogre = "gm /hit target:Ode damage:9"
    for turn in (ogre, ode, goblins, pim, quin, rue) if ogre_is_first else (ode, goblins, ogre, pim, quin, rue):
        await fight_table.run_script(f"{turn}\n{turn.split()[0]} [Next turn]")
    assert fight_table.campaign.game.fight.round == 2
    assert count_public_posts(fight_table) - post_count <= 12


async def test_knockout_report_lists_player_buttons_first(fight_table):
    await fight_table.run_script(TURN_ORDER_SCRIPT + "gm /hit target:Pim damage:35\ngm /hit target:Ode,Pim damage:5")
    assert [label for label in get_button_labels(fight_table.get_posts()[-1]) if label != "View"] == [
        "Death save",
        "Stabilize",
        "Hit",
        "Next turn",
        "Adjust",
        "Undo",
    ]
    await fight_table.run_script("sees gm Once everyone has joined\nhidden sam Once everyone has joined")


async def test_board_shows_uninjured_character_on_one_line(fight_table):
    await fight_table.run_script("gm /hit target:Pim damage:4\ngm /board")
    lines = get_message_text(fight_table.get_posts()[-1]).splitlines()
    assert [line for line in lines if "**Ode**" in line and "**40**/40" in line]
    assert sum("█" in line for line in lines) == 1


async def test_deathsave_bonus_for_implicit_npc_target_is_ephemeral(empty_table):
    await empty_table.run_script("""
        gm /campaign start rules:5e
        gm /character add name:Ogre hp:30 mook:false
        gm /hit target:Ogre damage:30
        gm /deathsave bonus:3
    """)
    assert empty_table.get_responses()[0].is_ephemeral
    assert not empty_table.was_refused


async def test_hidden_npc_has_one_turn_per_round_unless_added_again(table):
    await table.run_script("""
        gm /character add name:Lurker hp:9 hidden:true
        gm /turn add target:Brann initiative:20
        gm /turn add target:Lurker initiative:5
        gm /turn next
        gm /turn next
        ada /turn add target:me initiative:10
        gm /turn next
        says Ilse
        gm /turn next
        says Round 1 ends
        gm /turn next
        gm /turn next
        says Lurker
        gm /turn add target:Lurker initiative:1
        gm /turn next
        says Lurker
        unsaid Round 2 ends
    """)


async def test_fight_id_does_not_leak_time_of_hidden_hit(table):
    await table.run_script("""
        gm /character add name:Lurker hp:30 hidden:true
        gm /hit target:Lurker damage:1
        gm /injury add target:Lurker injury:shaken
    """)
    hidden_fight_id = table.campaign.game.fight.id
    await table.run_script("gm /fight start")
    game = table.campaign.game
    (injury,) = [injury for character in game.characters.values() for injury in character.injuries]
    assert hidden_fight_id < game.fight.id == injury.fight_id


async def test_delayed_turn_is_announced_when_consecutive(table):
    await table.run_script("""
        gm /turn add target:Brann initiative:20
        gm /turn next
        gm /turn add target:Brann initiative:2
        gm /turn next
        says Turn: **Brann**
    """)


async def test_pf2e_knockout_before_first_visible_turn_keeps_initiative(empty_table):
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules="pf2e")
        + """
        gm /character add name:Lurker hp:9 hidden:true
        gm /turn add target:Lurker initiative:20
        gm /turn add target:Brann initiative:15
        gm /turn add target:Ilse initiative:10
        gm /turn next
        gm /down target:Brann
        gm /turn next
        says Turn: **Brann**
        gm /turn next
        says Turn: **Ilse**
        """
    )
