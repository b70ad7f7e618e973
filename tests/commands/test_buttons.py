"""Stale, duplicate and shared button clicks."""

import pytest


async def test_duplicate_end_round_click_ends_one_round(table):
    await table.run_script("gm /campaign gm member:@ada\ngm /fight start")
    button = table.find_button("gm", "End round")
    assert "Round 1 ends" in await table.click_button("gm", button)
    assert "ended already" in await table.click_button("ada", button)


async def test_stale_undo_button_is_rejected(table):
    await table.run_script("gm /hit target:Brann damage:1")
    stale_button = table.find_button("gm", "Undo")
    await table.run_script("gm /hit target:Brann damage:2")
    assert "no longer the latest" in await table.click_button("gm", stale_button)
    await table.run_script("? Brann hp=20")


@pytest.mark.parametrize(("member_name", "label"), [("sam", "Death save"), ("ada", "Stabilize")])
@pytest.mark.parametrize("intervening_script", ["", "gm /round"])
async def test_roll_button_is_single_use(table, member_name, label, intervening_script):
    await table.run_script("gm /hit target:Brann damage:23 dice:1,20")
    button = table.find_button(member_name, label)
    await table.click_button(member_name, button)
    await table.run_script(intervening_script)
    await table.click_button(member_name, button)
    assert table.was_refused


async def test_dying_characters_share_one_death_save_button(table):
    await table.run_script(
        "".join(f"ada /character add name:Twin{suffix} hp:23\n" for suffix in "ABC") + "gm /fight start"
    )
    await table.run_script("gm /hit target:Brann,TwinA,TwinB,TwinC damage:23 dice:1,20,1,20,1,20,1,20")
    button = table.find_button("sam", "Death save")
    assert "**Brann**" in await table.click_button("sam", button)
    await table.run_script("gm /round")
    assert "has expired" in await table.click_button("sam", button)
