"""The card and the modal of an adjusted hit."""

from tests.support.scenario_runner import get_message_text, remove_undo_button

SETUP_SCRIPT = "gm /campaign start rules:5e\ngm /character add name:Ode hp:30 player:@sam"


async def test_adjustment_undo_and_redo_edit_the_original_card(empty_table):
    await empty_table.run_script(f"{SETUP_SCRIPT}\ngm /hit target:Ode damage:15")
    card_index = len(empty_table.get_posts()) - 1
    original_text = get_message_text(empty_table.get_posts()[card_index])
    await empty_table.run_script("restart\nsam /adjust target:Ode change:half")
    adjusted_text = get_message_text(empty_table.get_posts()[card_index])
    assert "**23**/30" in adjusted_text
    assert len(empty_table.get_posts()) == card_index + 2
    await empty_table.run_script("gm /undo")
    assert get_message_text(empty_table.get_posts()[card_index]) == remove_undo_button(original_text)
    await empty_table.run_script("gm /redo")
    assert get_message_text(empty_table.get_posts()[card_index]) == adjusted_text


async def test_character_fields_are_text_inputs_past_25_characters(empty_table):
    await empty_table.run_script(
        f"{SETUP_SCRIPT}\ngm /character add name:Rat hp:9 count:26\ngm /hit target:foes damage:4\ngm [Adjust]"
    )
    fields = empty_table.get_modal_fields()
    assert "options" not in fields["Target"]
    assert "options" not in fields["Move to"]
    await empty_table.run_script('gm submit "Target=Rat 26" "Move to=Ode"\n? "Rat 26" hp=9\n? Ode hp=26')
