"""The /character import command: encodings, reimports, errors and a player's import of their own character."""

import sys

import pytest

from tests.support.buttons import post_button
from tests.support.file_builders import build_workbook


async def test_imports_report_legacy_encoding(table):
    table.files["p.csv"] = "name;hp\nŁucja;20\n".encode("cp1250")
    table.files["t.csv"] = "d2;Result\n1;Żebro\n2;Łokieć\n".encode("cp1250")
    await table.run_script("""
        gm /character import file:p.csv
        private read as cp1252
        private encoding option
        gm /character import file:p.csv encoding:cp1250
        gm [Confirm]
        ? Łucja hp=20
        gm /table import file:t.csv encoding:cp1250
        private read as cp1250
        private Łokieć
        refused gm /table import file:t.csv encoding:klingon
    """)


async def test_player_reimport_updates_level_without_healing(table):
    table.files["1.csv"] = b"name,max hp,hp,level,resist\nPell,20,18,1,fire\n"
    table.files["2.csv"] = b"name,max hp,hp,temp hp,level,immune\npell,28,28,9,2,cold\n"
    table.files["low.csv"] = b"name,max hp\nPell,6\n"
    await table.run_script("""
        sam /character import file:1.csv
        private played by sam
        sam [Confirm]
        unsaid Give to players
        sees ada Joins the campaign
        sam /hit target:Pell "damage:8 fire"
        refused sam /character import file:low.csv
        says wipe out the damage
        sam /character import file:2.csv
        private only the GM can change it: immune
        restart
        sam [Confirm]
        sees ada maximum HP 28
        ? Pell hp=22 max_hp=28 level=2 temp_hp=0
        gm /hit target:Pell "damage:4 cold"
        ? Pell hp=18
        gm /kill target:Pell
        sam /character import file:2.csv
        sam [Confirm]
        ? Pell status=dead
    """)


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ("name,hp\nA,3\nB,4", "holds 2 characters"),
        ("name,hp,mook\nA,3,yes", "mook or hidden"),
        ("name,hp,hidden\nA,3,yes", "mook or hidden"),
        ("name,hp,player\nA,3,ada", "someone else"),
        ("name,hp\nIlse,99", "already called"),
        ("name,hp\nOgre,1", "already called"),
    ],
)
async def test_player_can_import_only_own_character(table, text, expected_error):
    table.files["p.csv"] = text.encode()
    await table.run_script(
        f"gm /character add name:Ogre hp:40\nrefused sam /character import file:p.csv\nsays {expected_error}"
    )


async def test_import_preview_does_not_leak_hidden_name(table):
    table.files["p.csv"] = b"name,hp\nLurker,9"
    expected_preview = await table.run_script("sam /character import file:p.csv")
    await table.run_script("gm /character add name:Lurker hp:77 hidden:true")
    assert await table.run_script("sam /character import file:p.csv") == expected_preview
    await table.run_script('sam [Confirm]\nhidden sam (hidden)\n? Lurker hp=9\n? "Lurker (hidden)" hp=77')


async def test_pending_import_is_restricted_to_its_creator(table):
    table.files["p.csv"] = b"name,hp\nPell,9"
    await table.run_script("sam /character import file:p.csv")
    confirm = table.find_button("sam", "Confirm")[1]
    for custom_id in (confirm, f"{confirm.replace('import', 'preview')}:0"):
        await post_button(table, custom_id)
        await table.run_script("refused ada [It]\nsays expired\nrefused gm [It]\nsays expired")


@pytest.mark.parametrize("command", ["character import file:party.csv", "campaign import file:c.json"])
async def test_removed_gm_cannot_use_pending_import(table, command):
    await table.run_script("gm /campaign gm member:@ada\ngm /campaign export")
    table.files["c.json"] = table.get_attachment()
    await table.run_script(f"ada /{command}\ngm /campaign gm member:@ada remove:true\nrefused ada [Confirm]\nsays GM")
    await post_button(table, f"{table.find_button('ada', 'Confirm')[1].replace('import', 'preview')}:0")
    await table.run_script("refused ada [It]\nsays GM")


@pytest.mark.parametrize("rows", ["Ana,lots,\nBo,4,\nCy,3,9", "Ana,,\nBo,4,\nCy,,"])
async def test_error_lists_every_invalid_row(table, rows):
    table.files["p.csv"] = f"name,max hp,hp\n{rows}".encode()
    await table.run_script("refused gm /character import file:p.csv\nsays Row 2 “Ana”\nsays Row 4 “Cy”\nunsaid “Bo”")


async def test_invalid_row_list_is_truncated(table):
    table.files["p.csv"] = ("name,hp\n" + f"{'N' * 90},{'x' * 90}\n" * 100).encode()
    await table.run_script("refused gm /character import file:p.csv\nsays Row 41\nsays and 60 more")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the worker’s memory")
@pytest.mark.parametrize(
    "workbook_options",
    [
        {"A": '<row><c r="A1"><v>1</v></c><c r="Z1048576"><v>1</v></c></row>'},
        {"shared_string": "x" * 1_000_000, "A": "<row>" + '<c t="s"><v>0</v></c>' * 300 + "</row>"},
    ],
)
async def test_workbook_exceeding_memory_limit_is_rejected(table, workbook_options):
    table.files["p.xlsx"] = build_workbook(**workbook_options)
    await table.run_script("refused gm /character import file:p.xlsx\nsays too much memory")
    await table.run_script("gm /character import file:party.csv\nprivate Confirm")


async def test_reimport_preserves_injuries_and_damage(table):
    await table.run_script("gm /injury add target:Brann injury:niggling_wound dice:1\ngm /hit target:Brann damage:5")
    table.files["party.csv"] = b"Name,Max HP,HP,Player\nbrann,30,,\nIlse,12,4,\nZed,8,,sam\nOgre,40,,\n"
    await table.run_script(
        "gm /character import file:party.csv\nprivate updated\nrestart\ngm [Confirm]\nrefused gm [Confirm]"
    )
    await table.run_script("? Brann max_hp=28 hp=16 injuries=niggling_wound\n? Ilse hp=4\nsam /hit target:Zed damage:1")
    await table.run_script("gm [Give to players]")
    await table.select_option("gm", table.members["ada"])
    await table.run_script("ada /hit target:Ogre damage:1\n? Ogre hp=39")


async def test_roster_import_is_atomic(table):
    table.files["party.csv"] = b"Name,Max HP,Level\nZed,8,1\nYan,,2\n"
    await table.run_script(
        "refused gm /character import file:party.csv\nsays Yan\nrefused sam /character import file:party.csv"
    )


async def test_roster_export_round_trips(table, server):
    await table.run_command("gm", "character add", name="=1+1", hp="7", hidden=True)
    await table.run_script("gm /hit target:Brann damage:5\ngm /character export")
    other_table = table.create_channel_runner()
    other_table.files["roster.csv"] = table.get_attachment()
    assert b"\n=" not in other_table.files["roster.csv"]
    await other_table.run_script("gm /campaign start\ngm /character import file:roster.csv\ngm [Confirm]")
    fields = ("name", "hp", "max_hp", "con", "fort", "owner", "hidden", "assumed")
    copies = await other_table.export_characters()
    originals = await table.export_characters()
    assert [[character.get(key) for key in fields] for character in copies] == [
        [character.get(key) for key in fields] for character in originals
    ]
