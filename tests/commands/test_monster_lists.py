"""The `monsters` option with a campaign's own monsters, its limits and its autocomplete."""

import pytest
from msgspec.structs import replace

from bot.bestiary import load_bestiary
from bot.campaign.actions import encounters
from bot.campaign.actions.monster_list import format_monster_list, parse_monster_list
from bot.campaign.model.game import CampaignConfig, Encounter, Game
from bot.campaign.model.viewer import build_viewer
from bot.errors import UserError
from bot.rules.core.monster import Monster

GM_ID = 1
OWN_NAMES = ["Giant, Hill", "Dragon (Adult, Spellcaster)", "3 Headed Dog", "Cold as Ice", "Draugr Jötunn", "Wolf"]


def build_gm_viewer(names=OWN_NAMES, **changes):
    game = Game(
        CampaignConfig("Test", "5e", (GM_ID,), ()), monsters={name.casefold(): Monster(name, 999) for name in names}
    )
    return build_viewer(replace(game, **changes), {}, GM_ID)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 giant, hill as Ugg, wight", "2 Giant, Hill as Ugg, 1 Wight"),
        ("dragon (adult, spellcaster), 1d4 + 1 rats", "1 Dragon (Adult, Spellcaster), 1d4+1 Rat"),
        ("3 headed dog, 2 3 headed dogs", "1 3 Headed Dog, 2 3 Headed Dog"),
        ("cold as ice, cold as ice as Frost", "1 Cold as Ice, 1 Cold as Ice as Frost"),
        ("wight as Pale as Death", "1 Wight as Pale as Death"),
        ("jotunn,", "1 Draugr Jötunn"),
    ],
)
def test_list_is_normalized_and_round_trips(text, expected):
    viewer = build_gm_viewer()
    entries = parse_monster_list(viewer, text)
    assert format_monster_list(entries) == expected
    assert parse_monster_list(viewer, expected) == entries


def test_own_monster_replaces_bundled_one():
    [entry] = parse_monster_list(build_gm_viewer(), "2 wolves")
    assert entry.monster.hp == 999


def test_every_bundled_name_resolves_to_its_monster():
    viewer = build_gm_viewer(names=[])
    for monster in load_bestiary("5e").values():
        assert [entry.monster for entry in parse_monster_list(viewer, f"2 {monster.name}")] == [monster]


def test_encounter_does_not_substitute_a_removed_monster():
    viewer = build_gm_viewer(["Marsh Imp Queen"], encounters={"bog": Encounter("Bog", "2 Marsh Imp")})
    with pytest.raises(UserError, match=r"“Bog” cannot be used.*“Marsh Imp”"):
        parse_monster_list(viewer, "bog")


@pytest.mark.parametrize(("text", "message"), [("rat," * 51, "at most 50 entries"), ("100 rats," * 11, "1,000")])
def test_oversized_list_is_rejected(text, message):
    with pytest.raises(UserError, match=message):
        parse_monster_list(build_gm_viewer(), text)


async def test_autocomplete_completes_last_entry_for_gms_only(empty_table):
    table = empty_table
    await table.run_script("gm /campaign start rules:5e\ngm /encounter save name:Crypt monsters:wight")
    suggestions = await table.fetch_suggestions("gm", "fight start", "monsters", "wight, 1d4 wolves")
    assert suggestions[0] == "wight, 1d4 Wolf"
    assert (await table.fetch_suggestions("gm", "monster add", "monsters"))[0] == "Crypt"
    assert await table.fetch_suggestions("gm", "encounter remove", "name") == ["Crypt"]
    assert await table.fetch_suggestions("sam", "fight start", "monsters") == []
    assert await table.fetch_suggestions("sam", "encounter remove", "name") == []


async def test_roll_hp_rolls_for_each_npc(empty_table):
    await empty_table.run_script('gm /campaign start rules:5e\ngm /monster add "monsters:20 zombies" roll_hp:true')
    hp_values = {character.max_hp for character in empty_table.campaign.game.characters.values()}
    assert len(hp_values) > 1
    assert hp_values <= set(range(8, 23))  # 2d8+6


async def test_each_entry_shares_one_turn(empty_table):
    await empty_table.run_script('gm /campaign start rules:5e\ngm /fight start "monsters:3 zombies, 2 wolves, wight"')
    order = empty_table.campaign.game.fight.order
    assert (len(order), len({turn.key for turn in order})) == (6, 3)


async def test_encounter_limit_allows_only_replacement(empty_table, monkeypatch):
    monkeypatch.setattr(encounters, "MAX_ENCOUNTERS", 1)
    await empty_table.run_script(
        """gm /campaign start rules:5e
        gm /encounter save name:Cellar monsters:rat
        refused gm /encounter save name:Attic monsters:rat
        says /encounter remove makes room
        gm /encounter save name:cellar monsters:wolf
        says Encounter replaced"""
    )


async def test_encounter_list_is_paginated(empty_table):
    monsters = ",".join(["adult black dragon"] * 50)
    saves = "\n".join(f'gm /encounter save name:Lair{number} "monsters:{monsters}"' for number in range(5))
    await empty_table.run_script(f"gm /campaign start rules:5e\n{saves}\ngm /encounter list\ngm [More]\nsays Page 2")
