"""Autocomplete of a player's recent amounts in /hit."""

import pytest


@pytest.fixture
async def ogre_table(table):
    await table.run_script("gm /character add name:Ogre hp:900")
    return table


async def test_amounts_are_distinct_newest_first_and_survive_restart(ogre_table):
    for amount in ("1d8+3 slashing", "2d6 fire", "1d8+3 slashing", "7"):
        await ogre_table.run_command("sam", "hit", target="Ogre", damage=amount)
    await ogre_table.run_script("ada /hit target:Ogre damage:1d4\ngm /hit target:Ogre damage:1d12\nrestart")
    assert await ogre_table.fetch_suggestions("sam", "hit", "damage") == ["7", "1d8+3 slashing", "2d6 fire"]
    assert await ogre_table.fetch_suggestions("sam", "hit", "damage", "FIRE") == ["2d6 fire"]
    assert await ogre_table.fetch_suggestions("ada", "hit", "damage") == ["1d4"]


async def test_typed_amount_is_first_choice(ogre_table):
    await ogre_table.run_command("sam", "hit", target="Ogre", damage="1d8+3")
    assert await ogre_table.fetch_suggestions("sam", "hit", "damage", "8") == ["8", "1d8+3"]
    assert await ogre_table.fetch_suggestions("sam", "hit", "damage", "1d8+3") == ["1d8+3"]


async def test_undo_does_not_reorder_amounts(ogre_table):
    await ogre_table.run_script("sam /hit target:Ogre damage:1d8\nsam /hit target:Ogre damage:1d6")
    await ogre_table.run_script("sam /undo\nsam /undo")
    assert await ogre_table.fetch_suggestions("sam", "hit", "damage") == ["1d6", "1d8"]


async def test_forgetme_erases_amounts(ogre_table):
    await ogre_table.run_script("sam /hit target:Ogre damage:1d8\nsam /forgetme\nsam [Confirm]")
    assert await ogre_table.fetch_suggestions("sam", "hit", "damage") == []
