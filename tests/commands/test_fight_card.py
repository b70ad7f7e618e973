"""The fight's card, which lists the turn order, and the creation of the fight's thread."""

import pytest

from tests.support.scenario_runner import get_message_text


@pytest.fixture
async def party(empty_table):
    await empty_table.run_script("""
        gm /campaign start rules:5e
        gm /character add name:Ode hp:90 player:@sam
        gm /character add name:Pim hp:90 player:@ada
    """)
    return empty_table


async def open_fight(table):
    """Open a prepared fight, and return the number of earlier public messages, which is the card's index."""
    card_index = len(table.get_posts())
    await table.run_script('gm /fight start "monsters:5 goblin warriors as Goblin, ogre"')
    return card_index


def get_card_text(table, card_index):
    return get_message_text(table.get_posts()[card_index])


def get_card_lines(table, card_index):
    return get_card_text(table, card_index).splitlines()


async def test_opening_and_joining_post_one_message(party):
    card_index = await open_fight(party)
    assert "Join" in get_card_lines(party, card_index)
    await party.run_script("sam [Join]\nprivate initiative\nada /turn add target:Pim initiative:40.5")
    assert len(party.get_posts()) == card_index + 1
    assert not party.get_threads()
    lines = get_card_lines(party, card_index)
    assert "1. **Pim** · 40.5" in lines
    assert any("**Ode** · " in line for line in lines)
    assert sum(line.endswith(("**Goblin 1–5**", "**Ogre**")) for line in lines) == 2
    assert "Join" not in lines


async def test_card_starts_the_first_turn(party):
    card_index = await open_fight(party)
    await party.run_script("sam /turn add target:Ode initiative:40")
    button = party.find_button("ada", "Next turn")
    assert button[0].id == party.get_posts()[card_index].id
    await party.click_button("gm", button)
    assert len(party.get_pings("sam")) == 1


async def test_turn_add_that_announces_a_fight_posts_its_card(party):
    card_index = len(party.get_posts())
    await party.run_script("gm /turn add target:Ode initiative:7\ngm /turn add target:Pim initiative:9")
    assert len(party.get_posts()) == card_index + 1
    assert "1. **Pim** · 9\n2. **Ode** · 7" in get_card_text(party, card_index)


async def test_hidden_npc_causes_no_edit(party):
    await party.run_script("gm /character add name:Lurker hp:9 hidden:true")
    card_index = await open_fight(party)
    await party.run_script("gm /turn add target:Lurker initiative:50")
    assert party.get_posts()[card_index].edited_timestamp is None
    await party.run_script("sam /turn add target:Ode initiative:40\nhidden sam Lurker")
    assert "1. **Ode** · 40" in get_card_lines(party, card_index)


async def test_card_is_edited_after_a_restart(party):
    card_index = await open_fight(party)
    await party.run_script("restart\nsam [Join]")
    assert len(party.get_posts()) == card_index + 1
    assert "**Ode** · " in get_card_text(party, card_index)


async def test_deleted_card_is_replaced_once(party):
    card_index = await open_fight(party)
    party.env.backend.delete_message(party.channel.id, party.get_posts()[card_index].id)
    await party.run_script("sam /turn add target:Ode initiative:40\nada [Join]")
    assert len(party.get_posts()) == card_index + 1
    assert all(name in get_card_text(party, card_index) for name in ("Ode", "Pim", "Goblin 1–5"))


async def test_undo_redo_and_removal_edit_the_card(party):
    card_index = await open_fight(party)
    await party.run_script("gm /turn add target:Ode initiative:40")
    await party.click_button("gm", party.find_button("ada", "Undo"))
    assert "Ode" not in get_card_text(party, card_index)
    await party.run_script("gm /redo")
    assert "1. **Ode** · 40" in get_card_lines(party, card_index)
    await party.run_script("gm /turn remove target:Ode")
    assert "Ode" not in get_card_text(party, card_index)


async def test_hiding_and_revealing_edit_the_card(party):
    card_index = await open_fight(party)
    await party.run_script("gm /character edit target:Ogre hidden:true")
    assert "Ogre" not in get_card_text(party, card_index)
    await party.run_script("gm /character edit target:Ogre hidden:false")
    assert "Ogre" in get_card_text(party, card_index)


async def test_next_fight_has_its_own_card(party):
    first_index = await open_fight(party)
    await party.run_script("gm /fight end\ngm /fight start\nsam [Join]")
    assert "Ode" not in get_card_text(party, first_index)
    assert "**Ode** · " in get_card_text(party, -1)


async def test_moved_turn_does_not_show_an_npc_initiative(empty_table):
    await empty_table.run_script("""
        gm /campaign start rules:pf2e
        gm /character add name:Val hp:20 player:@sam
        gm /character add name:Pim hp:20 player:@ada
        gm /character add name:Ogre hp:50
        gm /turn add target:Ogre initiative:7777
        gm /turn add target:Val initiative:5
        gm /turn next
        gm /hit target:Val damage:20
        ada [Join]
        sees sam 1. **Val**
        hidden sam 7777
        hidden sam 7,777
    """)


async def test_fight_without_ticks_has_no_thread(party):
    await party.run_script("""
        gm /fight start
        gm /hit target:Ode damage:5
        gm /round
        gm /undo
        gm /round
        gm /fight end
        gm /undo
    """)
    assert not party.get_threads()


async def test_first_death_save_creates_a_thread_without_adding_members(party):
    await party.run_script("gm /fight start\ngm /hit target:Ode damage:90")
    assert not party.get_threads()
    await party.run_script("gm /round\nposted public Ode\npinged sam")
    (thread,) = party.get_threads()
    assert party.get_thread_member_names(thread) <= {"sam"}  # a mention adds its member without a system message
    assert f"<#{thread.id}>" in get_card_text(party, -1)
