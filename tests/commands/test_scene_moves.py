"""Moving between scenes preserves a character's turn eligibility and the remaining duration of their timers."""

import pytest

from tests.support.scenes import get_character_scenes, start_scene

START_FIGHT = "gm /fight start\nsam /turn add target:Brann initiative:15\nada /turn add target:Ilse initiative:9"


def get_turn_order(table):
    game = table.campaign.game
    return [game.characters[turn.character_id].name for turn in game.fight.order]


async def assert_remaining_hours(table, expected_hours):
    await table.run_script(f"gm /status target:Brann\nsays {expected_hours} hours")


async def test_an_immediate_return_preserves_the_turn(table):
    await table.run_script(START_FIGHT)
    await (await start_scene(table)).run_script("gm /scene remove target:Brann")
    await table.run_script("refused sam /turn add target:Brann initiative:20")
    assert get_turn_order(table) == ["Brann", "Ilse"]


@pytest.mark.parametrize("return_command", ["/scene remove target:Brann", "/scene end", "/undo"])
async def test_a_character_whose_turn_was_dropped_can_rejoin_once(table, return_command):
    await table.run_script(START_FIGHT)
    crypt = await start_scene(table)
    await table.run_script("gm /turn next")
    await crypt.run_script(f"gm {return_command}")
    await table.run_script("sam /turn add target:Brann initiative:12\nrefused sam /turn add target:Brann initiative:20")
    assert get_turn_order(table) == ["Brann", "Ilse"]


async def test_a_turn_removed_by_the_gm_stays_removed_after_a_scene(table):
    await table.run_script(f"{START_FIGHT}\ngm /turn remove target:Brann")
    crypt = await start_scene(table)
    await table.run_script("gm /turn next")
    await crypt.run_script("gm /scene end")
    await table.run_script("refused sam /turn add target:Brann initiative:12")
    assert get_turn_order(table) == ["Ilse"]


async def test_undo_and_redo_of_a_move_into_a_scene_preserve_remaining_time(table):
    await table.run_script("gm /effect add target:Brann name:Warded duration:9h")
    crypt = await start_scene(table)
    await table.run_script("gm /time span:3h")
    await crypt.run_script("gm /undo")
    assert get_character_scenes(table) == {}
    await assert_remaining_hours(table, 9)
    await table.run_script("gm /time span:2h")
    await crypt.run_script("gm /redo")
    assert get_character_scenes(table) == {"Brann": "Crypt"}
    await assert_remaining_hours(table, 7)


@pytest.mark.parametrize("return_command", ["/scene remove target:Brann", "/scene end"])
async def test_undo_of_a_return_does_not_restore_elapsed_time(table, return_command):
    await table.run_script("gm /effect add target:Brann name:Warded duration:9h")
    crypt = await start_scene(table)
    await crypt.run_script(f"gm {return_command}")
    await table.run_script("gm /time span:3h")
    await crypt.run_script("gm /undo")
    assert get_character_scenes(table) == {"Brann": "Crypt"}
    await assert_remaining_hours(table, 6)


async def test_undo_of_a_move_between_two_scenes_preserves_remaining_time(table):
    await table.run_script("gm /effect add target:Brann name:Warded duration:9h")
    crypt = await start_scene(table)
    tower = await start_scene(table, name="Tower")
    await crypt.run_script("gm /time span:3h")
    await tower.run_script("gm /undo")
    assert get_character_scenes(table) == {"Brann": "Crypt"}
    await assert_remaining_hours(table, 9)
