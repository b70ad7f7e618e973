"""The /campaign delete and /forgetme commands."""

from tests.support.database import dump_database
from tests.support.scenario_runner import PRIVATE_THREAD_TYPES, ScenarioRunner
from tests.support.scenario_scripts import KNOCKOUT_COMMAND


async def test_campaign_delete_removes_board_and_renames_gm_screen(table):
    await table.run_script("gm /board")
    board = table.get_posts()[-1].id
    await table.run_script("gm /campaign delete\ngm [Confirm]\ngm /campaign start")
    assert board not in [post.id for post in table.get_posts()]
    assert [thread.name for thread in table.get_threads(PRIVATE_THREAD_TYPES)] == [
        "Deleted campaign: table",
        "GM screen",
    ]


async def test_delete_requires_confirmation_and_removes_all_data(table, sqlite, monkeypatch):
    await table.run_script("refused sam /campaign delete\ngm /campaign delete\ngm /hit target:Brann damage:1")
    await table.run_script("refused gm [Confirm]\ngm /campaign delete\ngm [Confirm]\nrefused gm /status")
    assert "Brann" not in dump_database(sqlite)
    assert str(table.guild.id) not in dump_database(sqlite)
    await table.run_script("ada /campaign start\nsays Campaign started")


async def test_forgetme_keeps_characters_and_erases_member_data(table, server, sqlite, monkeypatch):
    other_guild_table = ScenarioRunner(server)
    other_guild_table.add_member("sam", user=table.members["sam"].user)
    await other_guild_table.run_script(
        "gm /campaign start\nsam /character add name:Far hp:5\ngm /campaign gm member:@sam\nsam /round"
    )
    await table.run_script("gm /round\ngm /hit target:Ilse damage:10 dice:1,20\nsam /stabilize bonus:1 dice:1")
    await table.run_script(
        f"{KNOCKOUT_COMMAND}\nrefused gm /forgetme\nsays only GM\nsam /forgetme\nprivate 1 character\nsam [Confirm]"
    )
    assert str(table.members["sam"].id) not in dump_database(sqlite)
    assert "'sam'" not in dump_database(sqlite)
    await table.run_script(
        f"? Brann hp=-6 owner={table.members['gm'].id}\nrefused gm /undo\ngm /history\nsays a former member"
    )
    await other_guild_table.run_script("refused sam /round")
