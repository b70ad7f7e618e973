"""The Hit and Heal buttons, their modals, and a hit that ends the turn."""

import pytest

from fake_discord import iterate_objects
from tests.support.scenario_runner import get_message_text

FIGHT_SCRIPT = """
gm /campaign start rules:{rules}
gm /character add name:Ode hp:40 player:@sam
gm /character add name:Pim hp:40 player:@ada
gm /character add name:Wolf hp:30
gm /fight start
gm /turn add target:Ode initiative:30
gm /turn add target:Wolf initiative:20
gm /turn add target:Pim initiative:10
gm /turn next
"""


@pytest.fixture
async def fight(empty_table):
    await empty_table.run_script(FIGHT_SCRIPT.format(rules="5e"))
    return empty_table


def get_row_labels(message):
    return [[button["label"] for button in row["components"]] for row in message.components]


def get_option_labels(table, field_label):
    return [option["label"] for option in table.get_modal_fields()[field_label]["options"]]


def get_acting_names(table):
    return [character.name for character in table.campaign.get_viewer(None).get_acting_characters()]


def is_end_turn_ticked(table):
    return bool(table.get_modal_fields()["End turn"].get("default"))


async def select_by_label(table, member_name, label):
    options = [node for node in iterate_objects(table.get_responses()[0].components) if "value" in node]
    await table.select_option(member_name, next(option["value"] for option in options if option["label"] == label))


async def test_hit_that_ends_the_turn_is_one_message_and_one_undo(fight):
    await fight.run_script("sam [Next turn]\ngm [Hit]")
    post_count = len(fight.get_posts())
    await fight.run_script("gm submit Targets=Pim Damage=7\n? Pim hp=33")
    (card,) = fight.get_posts()[post_count:]
    assert f"<@{fight.members['ada'].id}>" in card.content
    assert get_row_labels(card) == [["Hit", "Heal", "Next turn"], ["Adjust", "Undo"]]
    assert get_acting_names(fight) == ["Pim"]
    await fight.run_script("gm [Undo]\n? Pim hp=40")
    assert get_acting_names(fight) == ["Wolf"]


async def test_hit_that_ends_the_round_can_be_adjusted(fight):
    await fight.run_script("""
        gm /turn next
        gm /turn next
        ada [Hit]
        ada submit Targets=Wolf Damage=10
        says Round 1 ends
        gm /adjust target:Wolf change:half
        ? Wolf hp=25
    """)
    assert get_acting_names(fight) == ["Ode"]
    assert fight.campaign.game.fight.round == 2


async def test_hit_and_tick_in_one_action_each_request_a_concentration_save(fight):
    await fight.run_script("""
        gm /effect add target:Wolf name:Bless source:Wolf concentration:true
        gm /effect add target:Wolf name:Burning damage:2
        sam [Hit]
        sam submit Targets=Wolf Damage=4
        gm /adjust target:Wolf change:half
        ? Wolf hp=26
    """)
    wolf = next(character for character in fight.campaign.game.characters.values() if character.name == "Wolf")
    assert len({(check.action_id, check.sequence_number) for check in wolf.concentration_checks}) == 2


async def test_killed_npc_loses_the_next_turn(fight):
    await fight.run_script("sam [Hit]\nsam submit Targets=Wolf Damage=99")
    assert get_acting_names(fight) == ["Pim"]


async def test_pf2e_drop_moves_initiative_before_the_ended_turn(empty_table):
    await empty_table.run_script(FIGHT_SCRIPT.format(rules="pf2e"))
    await empty_table.run_script("gm /turn next\ngm [Hit]\ngm submit Targets=Pim Damage=40\nsays Round 1 ends")
    game = empty_table.campaign.game
    assert [game.characters[turn.character_id].name for turn in game.fight.order] == ["Ode", "Pim", "Wolf"]
    await empty_table.run_script("gm /adjust target:Pim change:half\n? Pim hp=20")
    game = empty_table.campaign.game
    assert [game.characters[turn.character_id].name for turn in game.fight.order] == ["Ode", "Wolf", "Pim"]


@pytest.mark.parametrize(("member_name", "is_ticked"), [("sam", True), ("ada", False), ("gm", False)])
async def test_end_turn_is_ticked_only_for_the_turn_owner(fight, member_name, is_ticked):
    await fight.click_button(member_name, "Hit")
    assert is_end_turn_ticked(fight) is is_ticked


async def test_player_cannot_end_another_turn(fight):
    await fight.run_script('ada [Hit]\nrefused ada submit Targets=Wolf Damage=3 "End turn=true"')


async def test_stale_hit_button_leaves_end_turn_unticked(fight):
    stale_button = fight.find_button("gm", "Hit")
    await fight.run_script("gm /turn next")
    await fight.click_button("gm", stale_button)
    assert not is_end_turn_ticked(fight)


async def test_stale_modal_is_refused_and_reopens_without_end_turn(fight):
    await fight.run_script("gm /turn next\ngm [Hit]")
    modal_result = fight.last_result
    await fight.run_script("gm /turn next")
    fight.last_result = modal_result
    await fight.run_script("refused gm submit Targets=Ode Damage=5\ngm [Try again]\ngm submit\n? Ode hp=35")
    assert get_acting_names(fight) == ["Pim"]


async def test_try_again_restores_the_fields_after_a_restart(fight):
    await fight.run_script("sam [Hit]\nrefused sam submit Targets=Wolf,Ode Damage=2d\nrestart\nsam [Try again]")
    assert fight.get_modal_fields()["Damage"]["value"] == "2d"
    await fight.run_script("sam submit Damage=2\n? Wolf hp=28\n? Ode hp=38")
    assert get_acting_names(fight) == ["Wolf"]


async def test_player_form_lists_permitted_targets_and_recent_amounts(fight):
    await fight.run_script('gm /character add name:Lurker hp:9 hidden:true\nsam /hit target:Wolf "damage:3 fire"')
    await fight.click_button("sam", "Hit")
    wolf_label, own_label = get_option_labels(fight, "Targets")
    assert wolf_label.startswith("Wolf")
    assert not any(map(str.isdigit, wolf_label))
    assert own_label == "Ode · 40/40 HP"
    await fight.run_script('sam submit Targets=Wolf "Attack=3 fire"\n? Wolf hp=24')


async def test_gm_form_lists_the_acting_monsters_attacks(empty_table):
    await empty_table.run_script("""
        gm /campaign start rules:5e
        gm /character add name:Ode hp:40 player:@sam
        gm /fight start monsters:ogre
        gm /turn next
        gm [Hit]
    """)
    assert get_option_labels(empty_table, "Targets") == ["Ode · 40/40 HP", "Ogre · 68/68 HP · AC 11"]
    assert get_option_labels(empty_table, "Attack")[0] == "Greatclub · 2d8+4 bludgeoning"
    await empty_table.run_script("""
        refused gm submit Targets=Ode
        gm [Try again]
        gm submit Attack=Greatclub Damage=3
        ? Ode hp=37
    """)


async def test_targets_is_a_text_input_past_25_characters(fight):
    await fight.run_script("gm /character add name:Rat hp:5 count:30\nsam [Hit]")
    assert "options" not in fight.get_modal_fields()["Targets"]
    await fight.run_script('sam submit "Targets=Rat 1-2" Damage=1\n? "Rat 2" hp=4')


async def test_hit_on_a_hidden_npc_is_publicly_only_the_next_turn(fight):
    await fight.run_script("""
        gm /character add name:Lurker hp:90 hidden:true
        gm /turn next
        gm [Hit]
        gm submit Targets=Lurker Damage=7d1
        ? Lurker hp=83
        hidden sam Lurker
        hidden sam 7d1
        hidden sam Hit for
        hidden sam Adjust
    """)
    assert get_acting_names(fight) == ["Pim"]


async def test_board_without_turns_has_hit_and_heal(table):
    await table.run_script("gm /board\ngm [Hit]")
    assert list(table.get_modal_fields()) == ["Targets", "Damage"]
    await table.run_script("gm submit Targets=Brann Damage=5\nada [Heal]")
    assert get_option_labels(table, "Source") == ["Spell", "Potion", "Mundane", "Temporary"]
    await table.run_script("ada submit Targets=Brann Amount=3 Source=Potion\n? Brann hp=21")


async def test_button_for_several_characters_opens_a_menu(fight):
    await fight.run_script("gm /hit target:party damage:40")
    assert get_row_labels(fight.get_responses()[0])[0] == ["Death save", "Stabilize"]
    await fight.click_button("gm", "Death save")
    await select_by_label(fight, "gm", "Pim")
    game = fight.campaign.game
    assert [game.characters[character_id].name for character_id in game.fight.saved_character_ids] == ["Pim"]


async def test_shared_death_save_button_rolls_for_the_players_only_character(fight):
    await fight.run_script("gm /hit target:party damage:40\nsam [Death save]")
    game = fight.campaign.game
    assert [game.characters[character_id].name for character_id in game.fight.saved_character_ids] == ["Ode"]


async def test_hit_die_button_opens_a_menu_for_several_characters(fight):
    await fight.run_script("gm /hit target:party damage:20\ngm /rest short\ngm [Spend a hit die]")
    await select_by_label(fight, "gm", "Pim")
    await fight.run_script("says Pim\n? Ode hp=20")


async def test_fight_end_card_has_no_end_round_button(fight):
    await fight.run_script("gm /hit target:Ode damage:40\ngm /fight end")
    assert all("End round" not in row for row in get_row_labels(fight.get_responses()[0]))


async def test_card_after_a_players_next_turn_names_the_new_turn(fight):
    await fight.run_script("sam /turn next\nsays Wolf’s turn")


async def test_fatal_roll_keeps_the_last_turn_open_and_the_hit_counts(empty_table):
    await empty_table.run_script(FIGHT_SCRIPT.format(rules="fortitude"))
    await empty_table.run_script("""
        gm /character add name:Giant hp:100 player:@sam
        gm /hit target:Giant damage:122 dice:1,1
        gm /turn next
        gm /turn next
    """)
    assert any(character.fatal_rolls for character in empty_table.campaign.game.characters.values())
    await empty_table.run_script("ada [Hit]\nada submit Targets=Wolf Damage=4\nprivate The turn has not ended")
    await empty_table.run_script("? Wolf hp=26")
    assert get_acting_names(empty_table) == ["Pim"]


async def test_adjusted_card_has_no_undo_button(fight):
    await fight.run_script("gm /hit target:Ode damage:10\ngm /adjust target:Ode change:half")
    hit_card = next(post for post in fight.get_posts() if "(adjusted)" in get_message_text(post))
    assert all("Undo" not in row for row in get_row_labels(hit_card))


async def test_undo_of_an_appended_turn_reverts_that_turn(fight):
    await fight.run_script("gm [Next turn]\ngm [Undo]")
    assert get_acting_names(fight) == ["Ode"]


async def test_next_turn_on_an_older_card_posts_a_card_whose_undo_works(fight):
    older_button = fight.find_button("gm", "Next turn")
    await fight.run_script("gm /hit target:Pim damage:1")
    await fight.click_button("gm", older_button)
    await fight.run_script("gm [Undo]\n? Pim hp=39")
    assert get_acting_names(fight) == ["Ode"]


async def test_adjusting_a_hit_that_ended_a_round_with_ticks_edits_its_channel_card(fight):
    await fight.run_script("""
        gm /effect add target:Ode name:Acid damage:1
        gm /turn next
        gm /turn next
        ada [Hit]
        ada submit Targets=Wolf Damage=10
        gm [Adjust]
        gm submit Change=Half
        ? Wolf hp=25
        ? Ode hp=39
    """)
    assert sum("(adjusted)" in get_message_text(post) for post in fight.get_posts()) == 1
