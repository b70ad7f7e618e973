import asyncio
import sqlite3
from contextlib import closing

import pytest

from bot.campaign.history import journal
from bot.storage import writes
from bot.storage.database import Database
from bot.storage.engine import StorageError, WriteConflictError, create_database_engine, get_sqlite_path
from tests.support.scenario_runner import ScenarioRunner, run_bot
from tests.support.scenario_scripts import KNOCKOUT_COMMAND, PARTY_SCRIPT


def build_campaign_insert(campaign_id):
    return writes.InsertCampaign(campaign_id, guild_id=1, discord_state="{}")


async def test_full_session_survives_restarts(database_url):
    async with run_bot(database_url) as server:
        await ScenarioRunner(server).run_script(
            PARTY_SCRIPT.format(rules="mixed")
            + f"""gm /table import file:mishaps.md\ngm /character import file:party.csv\nrestart\ngm [Confirm]
            {KNOCKOUT_COMMAND}\ngm /round dice:99\nrestart\n? Brann hp=-7
            gm /undo\nrestart\ngm [Reveal]\nsees sam broken limb
            sam /history\nprivate Revealed\nada /forgetme\nada [Confirm]\ngm /campaign delete\ngm [Confirm]
            restart\nrefused gm /status"""
        )


async def test_failed_commit_is_atomic_and_isolated(database_url):
    database = Database(database_url)
    batches = [
        [build_campaign_insert(1)],
        [build_campaign_insert(2), build_campaign_insert(1)],
        [build_campaign_insert(3)],
    ]
    results = await asyncio.gather(*map(database.commit, batches), return_exceptions=True)
    assert [type(result) for result in results] == [type(None), WriteConflictError, type(None)]
    assert sorted(row.id for row in await database.fetch_campaign_guilds()) == [1, 3]
    await database.close()


def run_writer_pragma(database, pragma):
    connection = database._writer._connection
    return connection._executor.submit(
        lambda: connection._connection.execute(f"PRAGMA {pragma}").fetchone()[0]
    ).result()


async def test_sqlite_syncs_each_commit(sqlite):
    database = Database(sqlite)
    await database.commit([build_campaign_insert(1)])
    names = ("journal_mode", "synchronous", "foreign_keys", "secure_delete", "fullfsync")
    assert [run_writer_pragma(database, name) for name in names] == ["wal", 2, 1, 1, 1]
    await database.close()


async def test_lock_timeout_occurs_once_per_batch(database_url, caplog):
    database = Database(database_url)
    locking_engine = create_database_engine(database_url)
    async with locking_engine.connect() as connection:
        await connection.exec_driver_sql("BEGIN IMMEDIATE" if get_sqlite_path(database_url) else "LOCK TABLE campaigns")
        results = await asyncio.gather(
            *(database.commit([build_campaign_insert(campaign_id)]) for campaign_id in range(4)), return_exceptions=True
        )
    assert [type(result) for result in results] == [StorageError] * 4
    assert caplog.text.count("refused a write") == 1
    await locking_engine.dispose()
    await database.close()


async def test_a_second_process_cannot_overwrite_the_first(database_url):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script(PARTY_SCRIPT.format(rules="mixed"))
        dispatcher = server.client.dispatcher
        first = dispatcher.campaign_service
        second = server.create_client().dispatcher.campaign_service
        for campaigns, hp in ((second, 22), (first, 21), (second, 20)):
            dispatcher.campaign_service = campaigns
            await table.run_script(f"gm /hit target:Brann damage:1\nsays **{hp}**")


async def test_command_fails_on_locked_database_and_succeeds_on_retry(sqlite):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        await table.run_script(PARTY_SCRIPT.format(rules="mixed"))
        with closing(sqlite3.connect(sqlite.database, isolation_level=None)) as locking_connection:
            locking_connection.execute("BEGIN IMMEDIATE")
            await table.run_script(
                "gm /hit target:Brann damage:5\nprivate nothing was changed\nsays locked\nsays nothing was changed"
            )
        await table.run_script("gm /hit target:Brann damage:1\nrestart\n? Brann hp=22")


async def test_command_fails_on_full_disk_and_succeeds_on_retry(sqlite):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        await table.run_script(PARTY_SCRIPT.format(rules="mixed"))
        run_writer_pragma(server.databases[-1], "max_page_count=1")
        await table.run_script(
            "gm /character add name:Goblin hp:5 count:100\nprivate nothing was changed\nsays disk is full"
        )
        run_writer_pragma(server.databases[-1], "max_page_count=1000000")
        await table.run_script('gm /character add name:Goblin hp:5 count:100\n? "Goblin 100" hp=5')


async def test_undo_snapshots_are_trimmed_and_history_is_not(database_url, monkeypatch):
    monkeypatch.setattr(journal, "_RETAINED_ENTRY_COUNT", 2)
    monkeypatch.setattr(journal, "_TRIM_INTERVAL", 2)
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script(PARTY_SCRIPT.format(rules="mixed") + "gm /hit target:Brann damage:1\n" * 3)
        await table.run_script(
            "gm /undo\ngm /undo\nrefused gm /undo\nsays reaches back\ngm /history\nprivate Campaign started"
        )


@pytest.mark.parametrize("text", ["'); DROP TABLE parts; --", "%_\\:name", "𠀀é\u200d"])
async def test_text_is_not_interpreted_as_sql(database_url, text):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script("gm /campaign start")
        await table.run_command("gm", "character add", name=text, hp="5")
        await table.run_script("restart")
        assert [character["name"] for character in await table.export_characters()] == [text]
