"""An import applies exactly what its preview listed, and posts its publicly visible changes."""

import pytest

from tests.support.file_builders import build_workbook
from tests.support.scenario_scripts import KNOCKOUT_COMMAND, PARTY_SCRIPT
from tests.support.scenes import get_character_scenes, start_scene


@pytest.mark.parametrize(
    ("setup", "hp", "expected"),
    [(KNOCKOUT_COMMAND, 9, "dying to able"), ("", -40, "able to dead")],
)
async def test_roster_preview_lists_status_changes(table, setup, hp, expected):
    table.files["p.csv"] = f"name,max hp,hp\nBrann,23,{hp}".encode()
    await table.run_script(f"{setup}\ngm /character import file:p.csv\nprivate Brann will go from {expected}")
    post_count = len(table.get_posts())
    await table.run_script(f"gm [Confirm]\n? Brann status={expected.split()[-1]}")
    assert len(table.get_posts()) == post_count + 1


async def test_importing_new_npcs_posts_nothing(table):
    table.files["p.csv"] = b"name,hp\nAssassin,45"
    await table.run_script("gm /character import file:p.csv\ngm [Confirm]\nhidden sam Assassin")


@pytest.mark.parametrize(
    ("row", "interruption"),
    [
        ("Assassin,45,", "sam /character add name:Assassin hp:9"),
        ("Zoe,45,", "sam /character add name:Zoë hp:9"),
        ("Brann,23,23", "gm /hit target:Brann damage:5"),
        ("Brann,25,", "sam /character edit target:Brann max_hp:30"),
        ("Brann,25,", "gm /character edit target:Brann name:Bran"),
        ("Brann,25,", "gm /character edit target:Brann player:@ada"),
    ],
)
async def test_a_stale_confirm_overwrites_nothing(table, row, interruption):
    table.files["p.csv"] = f"name,max hp,hp\n{row}".encode()
    await table.run_script(
        f"gm /character import file:p.csv\n{interruption}\nrefused gm [Confirm]\nsays since that preview"
    )


async def test_a_players_stale_confirm_overwrites_nothing(table):
    table.files["p.csv"] = b"name,max hp\nPell,45"
    await table.run_script("sam /character import file:p.csv\nsam /character add name:Pell hp:9\nrefused sam [Confirm]")


@pytest.mark.parametrize("member", ["gm", "sam"])
async def test_reimport_preserves_damage_taken_before_confirm(table, member):
    table.files["p.csv"] = b"name,max hp,level\nBrann,30,2"
    await table.run_script(f"""
        gm /hit target:Brann damage:5
        {member} /character import file:p.csv
        private 25/30 HP (was 18/23)
        gm /hit target:Brann damage:1
        {member} [Confirm]
        ? Brann hp=24 max_hp=30
    """)


async def test_preview_lists_columns_unused_by_ruleset(table):
    table.files["p.csv"] = b"name,max hp,hit die\nPell,9,10"
    await table.run_script("gm /character import file:p.csv\nprivate do not use it: hit die")


@pytest.mark.parametrize("rules", ["lingering", "archive"])
async def test_a_campaign_import_that_closes_a_scene_changes_no_sheet(empty_table, rules):
    await empty_table.run_script(PARTY_SCRIPT.format(rules=rules))
    crypt = await start_scene(empty_table)
    await crypt.run_script("""
        gm /fight start
        gm /hit target:Brann damage:2
        gm /effect add target:Brann name:Rage duration:fight
        gm /campaign export
    """)
    import_table = empty_table.create_channel_runner()
    import_table.files["game.json"] = crypt.get_attachment()
    await import_table.run_script("""
        gm /campaign import file:game.json
        private Crypt and its fight will close
        private /campaign link
        gm [Confirm]
    """)
    assert get_character_scenes(import_table) == {}
    expected = await empty_table.export_characters()
    actual = await import_table.export_characters()
    assert [character | {"place": 0} for character in actual] == [character | {"place": 0} for character in expected]


async def test_campaign_preview_lists_status_changes_and_newer_scenes(table):
    await table.run_script("gm /campaign export")
    table.files["game.json"] = table.get_attachment()
    await start_scene(table, targets="Ilse")
    await table.run_script("""
        gm /kill target:Brann
        gm /campaign import file:game.json
        private Brann will go from dead to able
        private Crypt will close
    """)
    post_count = len(table.get_posts())
    await table.run_script("gm [Confirm]\n? Brann status=able")
    assert len(table.get_posts()) == post_count + 1


@pytest.mark.parametrize("interruption", ["sam /character add name:Pell hp:9", "gm /kill target:Brann"])
async def test_a_stale_campaign_import_is_refused(table, interruption):
    await table.run_script("gm /campaign export")
    table.files["game.json"] = table.get_attachment()
    await table.run_script(
        f"gm /campaign import file:game.json\n{interruption}\nrefused gm [Confirm]\nsays since that preview"
    )


async def test_table_name_matching_no_table_in_file_is_rejected(table):
    table.files["t.md"] = b"".join(
        b"# %s\n\n| d2 | Result |\n|-|-|\n| 1-2 | Ow |\n\n" % title for title in (b"Fire", b"Ice")
    )
    await table.run_script("refused gm /table import file:t.md name:Acid\nsays “Fire”, “Ice”")


async def test_a_bleed_cell_in_a_row_with_no_roll_is_refused(table):
    table.files["t.csv"] = b"d2,Injury,Effect,Bleed\n1-2,Cut,Deep,\n,,and it bleeds,2"
    await table.run_script("refused gm /table import file:t.csv\nsays Row 3\nsays no roll")


async def test_an_unknown_encoding_is_refused_for_a_workbook_too(table):
    table.files["p.xlsx"] = build_workbook(A="")
    await table.run_script("refused gm /character import file:p.xlsx encoding:klingon\nsays no encoding called")
