"""Export round trips and data erasure, on a campaign that uses every feature."""

import json

import pytest

from bot.campaign.import_export.export_schema import CampaignExport
from bot.campaign.model.game import Game
from tests.support.database import dump_database, fetch_nonempty_tables
from tests.support.exports import encode_with_checksum, export_campaign
from tests.support.scenario_runner import ScenarioRunner
from tests.support.scenes import create_scene_channel, get_character_scenes


@pytest.fixture
async def crypt(table):
    """The runner of the scene Crypt.

    Kim, a second GM without a character, runs a fight there and one at the main table.
    """
    table.add_member("kim")
    await table.run_script("""
        gm /campaign gm member:@kim
        gm /campaign set setting:turn_reminder value:24h
        gm /table import file:mishaps.md name:Mishaps
        gm /campaign set setting:injury_table value:mishaps
        gm /injury roll target:Ilse dice:50
        sam /effect add target:Ilse name:Blessed concentration:true duration:1h
        gm /effect add target:Brann name:Warded resist:cold
        gm /effect add target:Brann name:Hexed source:Ilse secret:true "damage:1 fire"
    """)
    crypt = await create_scene_channel(table)
    await crypt.run_script("""
        kim /scene start
        sam [Join]
        kim /character add name:Ghoul hp:9 count:2
        kim /fight start name:Tombs
        kim /turn add target:Brann initiative:12
        kim /turn add target:foes initiative:8
        kim /turn next
    """)
    await table.run_script("kim /fight start name:Brawl\nkim /turn add target:Ilse initiative:5\nkim /turn next")
    return crypt


async def import_campaign(table, export_bytes, setup_script=""):
    table.files["game.json"] = export_bytes
    await table.run_script(f"{setup_script}\ngm /campaign import file:game.json\ngm [Confirm]")


def test_export_includes_every_game_field():
    omitted_fields = set(Game.__struct_encode_fields__) - set(CampaignExport.__struct_encode_fields__)
    assert omitted_fields == {"setup", "tries"}  # GMs, channels and attempt counters are not exported


@pytest.mark.parametrize("is_in_scene", [False, True])
async def test_export_round_trips(table, crypt, is_in_scene):
    export_bytes = await export_campaign(table)
    game = table.campaign.game
    assert (bool(game.effect_history.public_requests), bool(game.tables), get_character_scenes(table)["Brann"]) == (
        True,
        True,
        "Crypt",
    )
    await table.run_script("gm /campaign set setting:injury_table value:none\ngm /table remove name:Mishaps")
    await table.run_script("gm /effect add target:Ilse name:Blessed duration:2h\nkim /fight end")
    await crypt.run_script("kim /fight end")
    modified_game = table.campaign.game
    import_table = crypt if is_in_scene else table
    import_table.files["game.json"] = export_bytes
    await import_table.run_script("gm /campaign import file:game.json\nprivate /undo at the main table\ngm [Confirm]")
    await table.run_script("restart\ngm /status")
    assert table.campaign.game == game
    assert len(await table.server.client.dispatcher.database.fetch_due_reminders(2**40)) == 2
    await table.run_script("gm /undo")
    assert table.campaign.game == modified_game


@pytest.mark.parametrize("setup_script", ["", "gm /campaign start"])
async def test_import_in_other_guild_posts_nothing_in_original(table, crypt, server, setup_script):
    export_bytes = await export_campaign(table)
    other_guild_table = ScenarioRunner(server)
    before = table.get_visible_text("gm"), crypt.get_visible_text("gm")
    await import_campaign(other_guild_table, export_bytes, setup_script)
    await other_guild_table.run_script("gm /round")
    assert (table.get_visible_text("gm"), crypt.get_visible_text("gm")) == before
    assert get_character_scenes(other_guild_table) == {}


@pytest.mark.parametrize("member_name", ["kim", "sam"])
@pytest.mark.parametrize("setup_script", ["", "gm /campaign start"])
async def test_forgetme_erases_member_from_imported_copy(table, crypt, server, sqlite, member_name, setup_script):
    await import_campaign(ScenarioRunner(server), await export_campaign(table), setup_script)
    await table.run_script(f"{member_name} /forgetme\n{member_name} [Confirm]")
    assert str(table.members[member_name].id) not in dump_database(sqlite)


async def test_import_does_not_restore_erased_gm(table, crypt, sqlite):
    export_bytes = await export_campaign(table)
    await table.run_script("kim /forgetme\nkim [Confirm]")
    await import_campaign(table, export_bytes)
    assert str(table.members["kim"].id) not in dump_database(sqlite)
    await crypt.run_script("gm /scene list\nsays Crypt\ngm /fight end")


async def test_delete_leaves_no_row(table, crypt, sqlite):
    assert "reminders" in await fetch_nonempty_tables(sqlite)
    await crypt.run_script("gm /campaign delete\ngm [Confirm]")
    assert await fetch_nonempty_tables(sqlite) == set()


async def test_roster_round_trips_with_max_hp_effect(table):
    await table.run_script(
        "gm /effect add target:Brann name:Aid max_hp:+5\n? Brann hp=28 max_hp=28\ngm /character export"
    )
    other_table = table.create_channel_runner()
    table.files["party.csv"] = other_table.files["party.csv"] = table.get_attachment()
    await table.run_script("gm /character import file:party.csv\ngm [Confirm]\n? Brann hp=28 max_hp=28")
    await other_table.run_script(
        "gm /campaign start\ngm /character import file:party.csv\ngm [Confirm]\n? Brann hp=23 max_hp=23"
    )


async def test_an_export_with_too_many_scenes_is_refused(table, crypt):
    document = json.loads(await export_campaign(table))
    table.files["game.json"] = encode_with_checksum(document | {"scenes": document["scenes"] * 51})
    await table.run_script("refused gm /campaign import file:game.json\nsays 51 scenes")
