import discord

from tests.support.scenario_runner import SAMPLES_DIRECTORY

TWO_TABLE_DOCUMENT = b"# Head\nd2,Hurt\n1,Dazed\n2,Deaf\n# Leg\nd66,Hurt\n11-26,Limp\n31-66,Lame\n"


async def test_select_imports_one_table(table):
    table.files["note.md"] = TWO_TABLE_DOCUMENT
    await table.run_script("gm /table import file:note.md\nprivate several tables")
    assert not table.campaign.game.tables
    await table.select_option("gm", "1")
    assert list(table.campaign.game.tables) == ["leg"]
    await table.run_script(
        "gm /table roll name:Leg dice:2,6\nprivate Limp\ngm /table roll name:Leg dice:3,1\nprivate Lame"
    )


async def test_import_all_imports_every_table(table):
    table.files["note.md"] = TWO_TABLE_DOCUMENT
    await table.run_script("gm /table import file:note.md\ngm [Import all]\nprivate 2 tables imported")
    assert list(table.campaign.game.tables) == ["head", "leg"]


async def test_bonus_selects_rows_outside_dice_range(table):
    table.files["t.csv"] = b"Roll,Hurt\n1-20,Sore\n21-25,Maimed\n26,Slain"
    await table.run_script("gm /table import file:t.csv dice:d20\nprivate only a bonus")
    for bonus, row in [(-30, "Sore"), (5, "Sore"), (6, "Maimed"), (90, "Slain")]:
        await table.run_script(f"gm /table roll name:t dice:15 bonus:{bonus}\nprivate {row}")


async def test_longest_row_is_not_truncated(table):
    table.files["t.csv"] = b"d2,Hurt,Effect\n1-2,Saga," + b"and so on " * 599 + b"finis"
    await table.run_script("gm /table import file:t.csv\ngm /table roll name:t\nprivate finis")


async def test_table_list_shows_damage_types(table):
    table.files["t.csv"] = b"d2,Injury\n1,Ribs\n2,Limp\n"
    for name in ("Wounds", "Frostbite", "Loot"):
        await table.run_script(f"gm /table import file:t.csv name:{name}")
    await table.run_script(
        'gm /campaign set setting:injury_table "value:Wounds; cold, necrotic: Frostbite"\ngm /table list'
    )
    assert {
        "Wounds: 2 rows on 1d2, the injury table",
        "Frostbite: 2 rows on 1d2, the injury table for cold, necrotic",
        "Loot: 2 rows on 1d2",
    } <= set(table.response_text.splitlines())


async def test_table_name_defaults_to_attachment_title(table, monkeypatch):
    original_init = discord.Attachment.__init__
    monkeypatch.setattr(
        discord.Attachment,
        "__init__",
        lambda self, data, state: original_init(self, data=data | {"title": "Café wounds v1.2"}, state=state),
    )
    table.files["v1.2.md"] = (SAMPLES_DIRECTORY / "mishaps.md").read_bytes()
    await table.run_script("gm /table import file:v1.2.md\nsays 'Café wounds v1.2'")
