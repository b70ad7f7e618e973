"""Saving, importing, showing, removing and exporting a campaign's own monsters."""

import json

import pytest

from bot.campaign.import_export.export_schema import compute_checksum
from tests.support.exports import export_campaign, export_state
from tests.support.file_builders import build_zip_archive
from tests.support.scenes import start_scene

IMPORT_SCRIPT = "gm /monster import file:m.csv\ngm [Confirm]\n"


@pytest.fixture
async def library_table(empty_table):
    empty_table.files["m.csv"] = b"name,hp,ac,resist\nMarsh Imp,6,14,cold\nBog Lurker,30,12,"
    await empty_table.run_script("gm /campaign start rules:5e\ngm /character add name:Brann hp:30 player:@sam")
    return empty_table


async def export_monster_hp(table):
    return {monster["name"]: monster["hp"] for monster in (await export_state(table))["monsters"]}


def build_full_library_zip():
    rows_by_file = {f"{prefix}.csv": [f"{prefix}{index}x,5" for index in range(1_000)] for prefix in "ab"}
    return build_zip_archive({name: "\n".join(["name,hp", *rows]) for name, rows in rows_by_file.items()})


async def test_saved_monster_is_unharmed_and_keeps_its_numbers(library_table):
    await library_table.run_script(
        """gm /character add name:Warden count:2 hp:44 ac:17 resist:cold "saves:dex +3" traits:evasion
        gm /effect add "target:Warden 2" name:Mending healing:5 stopped_by:fire
        gm /effect add "target:Warden 2" name:Aid max_hp:+5
        gm /hit "target:Warden 2" damage:10
        gm /monster save "target:Warden 2"
        restart"""
    )
    assert (await export_state(library_table))["monsters"] == [
        {
            "name": "Warden",
            "hp": 44,
            "stats": {"ac": 17},
            "saves": {"dex": 3},
            "traits": ["evasion"],
            "resist": ["cold"],
            "regeneration": {"amount": 5, "stopped_by": ["fire"]},
        }
    ]


async def test_save_requires_one_npc(library_table):
    await library_table.run_script(
        """gm /character add name:Rat count:2 hp:2
        refused gm /monster save target:Brann
        says Only an NPC
        refused gm /monster save "target:Rat 1-2"
        says one NPC at a time"""
    )


async def test_only_gms_get_name_suggestions(library_table):
    await library_table.run_script(IMPORT_SCRIPT)
    assert await library_table.fetch_suggestions("gm", "monster show", "name", "bog") == ["Bog Lurker"]
    assert "Zombie" in await library_table.fetch_suggestions("gm", "monster show", "name", "zom")
    assert await library_table.fetch_suggestions("gm", "monster remove", "name") == ["Marsh Imp", "Bog Lurker"]
    for command in ("monster show", "monster remove"):
        assert await library_table.fetch_suggestions("sam", command, "name") == []


async def test_library_commands_are_secret(library_table):
    await library_table.run_script(
        IMPORT_SCRIPT
        + """gm /monster show "name:bog lurker"
        private AC 12
        gm /monster remove "name:bog lurker"
        gm /undo
        sam /history
        hidden sam Lurker
        hidden sam monster"""
    )


async def test_own_monster_overrides_a_bundled_one_until_removed(library_table):
    library_table.files["m.csv"] = b"name,hp\nZombie,99"
    await library_table.run_script(
        IMPORT_SCRIPT
        + """gm /monster show name:zombie
        private 99 HP
        gm /monster remove name:zombie
        gm /monster show name:zombie
        private 15 HP (2d8+6)
        private Slam
        refused gm /monster remove name:zombie
        says Bundled monsters cannot be removed"""
    )


async def test_import_is_undone_and_redone(library_table):
    await library_table.run_script(IMPORT_SCRIPT + "gm /undo")
    assert await export_monster_hp(library_table) == {}
    await library_table.run_script("restart\ngm /redo")
    assert await export_monster_hp(library_table) == {"Marsh Imp": 6, "Bog Lurker": 30}


async def test_preview_names_replacements_and_omissions(library_table):
    library_table.files["m.zip"] = build_zip_archive(
        {"a.csv": "name,hp,player,saves\nmarsh imp,9,sam,will +2", "art.png": b"\x89PNG"}
    )
    await library_table.run_script(
        IMPORT_SCRIPT
        + """gm /monster import file:m.zip
        private Replaces your own: Marsh Imp
        private art.png
        private will save
        private in play has it: player"""
    )
    assert (await export_monster_hp(library_table))["Marsh Imp"] == 6


async def test_row_without_hp_is_rejected(library_table):
    library_table.files["m.csv"] = b"name,hp\nImp,6\nShade,"
    await library_table.run_script("refused gm /monster import file:m.csv\nsays Shade")


@pytest.mark.parametrize("setup", ["", IMPORT_SCRIPT])
async def test_stale_confirm_overwrites_nothing(library_table, setup):
    await library_table.run_script(
        setup
        + """gm /character add name:Warden hp:44
        gm /monster import file:m.csv
        gm /monster save target:Warden "name:Marsh Imp"
        refused gm [Confirm]
        says Marsh Imp since that preview"""
    )
    assert (await export_monster_hp(library_table))["Marsh Imp"] == 44


async def test_stale_campaign_import_keeps_a_new_monster(library_table):
    await library_table.run_script("gm /character add name:Warden hp:44\n" + IMPORT_SCRIPT)
    library_table.files["c.json"] = await export_campaign(library_table)
    await library_table.run_script(
        """gm /campaign import file:c.json
        private replace your 2 monsters
        gm /monster save target:Warden "name:Marsh Imp"
        refused gm [Confirm]
        says since that preview"""
    )


async def test_full_library_rejects_additions_but_allows_replacement(library_table):
    library_table.files["m.zip"] = build_full_library_zip()
    await library_table.run_script(
        """gm /character add name:Warden hp:44
        gm /monster import file:m.zip
        gm [Confirm]
        refused gm /monster save target:Warden
        says at most 2,000 monsters
        refused gm /monster import file:m.csv
        says at most 2,000 monsters
        gm /monster save target:Warden name:a1x"""
    )


async def attach_edited_export(table, **collections):
    document = json.loads(await export_campaign(table)) | collections
    del document["checksum"]
    table.files["c.json"] = json.dumps(document | {"checksum": compute_checksum(document)}).encode()


async def test_monsters_and_encounters_round_trip(library_table):
    collections = {
        "monsters": [
            {"name": "Imp", "hp": 7, "hp_dice": "2d6", "attacks": [{"name": "Spit", "damage": "1d4 acid save dex 11"}]}
        ],
        "encounters": [{"name": "Marsh", "monsters": "2 imps"}],
    }
    await attach_edited_export(library_table, **collections)
    await library_table.run_script(
        "gm /campaign import file:c.json\nprivate 1 monster and 1 encounter\ngm [Confirm]\nrestart"
    )
    document = await export_state(library_table)
    assert {key: document[key] for key in collections} == collections


async def test_campaign_import_rejects_invalid_library(library_table):
    invalid_fields = [
        {"hp": 0},
        {"hp_dice": "d"},
        {"stats": {"con": "high"}},
        {"stats": {"luck": 3}},
        {"saves": {"will": 1}},
        {"traits": ["flight"]},
        {"regeneration": {"amount": -1}},
        {"attacks": [{"name": "Bite", "damage": "1d4 save will 10"}]},
    ]
    cases = [({"monsters": [{"name": "Imp", "hp": 6} | fields]}, "The monster “Imp”") for fields in invalid_fields]
    cases += [
        ({"monsters": [{"name": "Imp", "hp": 6}, {"name": "IMP", "hp": 6}]}, "twice"),
        ({"monsters": [{"name": f"m{index}", "hp": 6} for index in range(2_001)]}, "2,001 monsters"),
        ({"encounters": [{"name": f"e{index}", "monsters": "wolf"} for index in range(201)]}, "201 encounters"),
        ({"encounters": [{"name": "Crypt", "monsters": ""}]}, "The encounter “Crypt”"),
    ]
    for collections, expected_error in cases:
        await attach_edited_export(library_table, **collections)
        await library_table.run_script(f"refused gm /campaign import file:c.json\nsays {expected_error}")


async def test_undo_in_a_scene_reverts_only_its_own_monster(library_table):
    await library_table.run_script(IMPORT_SCRIPT)
    crypt = await start_scene(library_table)
    await crypt.run_script('gm /monster remove "name:Marsh Imp"')
    await library_table.run_script('gm /monster remove "name:Bog Lurker"')
    await crypt.run_script("gm /undo")
    assert await export_monster_hp(library_table) == {"Marsh Imp": 6}
    await library_table.run_script(
        'gm /character add name:Warden hp:44\ngm /monster save target:Warden "name:Marsh Imp"'
    )
    await crypt.run_script("refused gm /redo\nsays That monster has since changed")


async def test_undo_in_a_scene_cannot_exceed_the_limit(library_table):
    library_table.files["m.zip"] = build_full_library_zip()
    await library_table.run_script("gm /monster import file:m.zip\ngm [Confirm]")
    crypt = await start_scene(library_table)
    await crypt.run_script("gm /monster remove name:a1x")
    await library_table.run_script("gm /character add name:Warden hp:44\ngm /monster save target:Warden")
    await crypt.run_script("refused gm /undo\nsays more than 2,000 monsters")
