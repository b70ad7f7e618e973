"""Campaign deletion, member erasure and corrupt data."""

import json
from argparse import Namespace
from pathlib import Path

import discord
import pytest

from bot.errors import UserError
from bot.hosting import database_commands
from bot.hosting.config import Config
from bot.hosting.integrity_check import check_campaign_integrity
from bot.storage import database as database_module
from bot.storage import deletion, writes
from bot.storage.backup import back_up_database, restore_database
from bot.storage.database import Database
from bot.storage.engine import StorageError, build_sqlite_url, create_database_engine
from bot.storage.schema import metadata
from tests.support.database import fetch_nonempty_tables
from tests.support.scenario_runner import ScenarioRunner, run_bot
from tests.support.scenario_scripts import KNOCKOUT_COMMAND, PARTY_SCRIPT

SETUP_SCRIPT = PARTY_SCRIPT.format(rules="mixed name:Saltmarsh")
CORRUPTION_STATEMENTS = {
    "character": """UPDATE parts SET value = '{"hp": "x"' WHERE key LIKE 'characters%'""",
    "setup": "DELETE FROM parts WHERE key = 'setup'",
    "venue": "UPDATE campaigns SET venue = '['",
    "no history": "DELETE FROM journal",
}


async def run_sql(url, statement):
    engine = create_database_engine(url)
    async with engine.begin() as connection:
        await connection.exec_driver_sql(statement)
    await engine.dispose()


def read_database_files(url):
    return b"".join(file.read_bytes() for file in Path(url.database).parent.glob("bot.db*") if "shm" not in file.name)


def inject_commit_failure(monkeypatch, database, failing_write_type):
    commit = database.commit

    async def commit_or_fail(changes):
        if any(isinstance(write, failing_write_type) for write in changes):
            raise StorageError("down")
        await commit(changes)

    monkeypatch.setattr(database, "commit", commit_or_fail)


async def test_interrupted_delete_takes_effect_and_is_resumed(database_url, monkeypatch):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script(f"{SETUP_SCRIPT}{KNOCKOUT_COMMAND}\ngm /character import file:party.csv")
        inject_commit_failure(monkeypatch, server.databases[-1], writes.DeleteJournalEntries)
        await table.run_script("gm /campaign delete\ngm [Confirm]\nsays Deleted\nrestart\nrefused gm /status")
        assert await fetch_nonempty_tables(database_url) == {"campaigns", "journal"}
        await table.run_script("gm /campaign start")
        await deletion.resume_deletions(server.databases[-1])
        assert await server.databases[-1].fetch_deleted_campaign_ids() == []
        await table.run_script("gm /campaign delete\ngm [Confirm]")
        assert await fetch_nonempty_tables(database_url) == set()


async def test_delete_checks_version_and_blocks_other_process(database_url):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        other_service = server.create_client().dispatcher.campaign_service
        await table.run_script(SETUP_SCRIPT)
        campaign = await other_service.cache.fetch_campaign(table.campaign.id)
        await table.run_script(KNOCKOUT_COMMAND)
        with pytest.raises(UserError, match="played since"):
            await other_service.delete_campaign(campaign, campaign.version)
        await deletion.mark_deleted(other_service.database, campaign.id)
        await table.run_script("gm /hit target:Brann damage:1\nsays No campaign")


async def test_key_batches_are_size_bounded_and_complete(database_url, monkeypatch):
    monkeypatch.setattr(database_module, "_MAX_BATCH_ROW_COUNT", 4)
    database = Database(database_url)
    sizes = dict(zip("abcdef", (100_000, 100_000, 900_000, 1, 1, 1), strict=True))
    rows = [writes.UpsertEntity(1, key, "x" * size) for key, size in sizes.items()]
    await database.commit([writes.InsertCampaign(1, guild_id=1, discord_state="{}"), *rows])
    batches = [
        "".join(row.key for row in batch) async for batch in database.iterate_key_batches(metadata.tables["parts"], 1)
    ]
    assert batches == ["ab", "c", "d", "ef"]
    await database.close()


@pytest.mark.parametrize("corruption", CORRUPTION_STATEMENTS)
async def test_corrupt_campaign_is_detected_and_can_only_be_deleted(sqlite, corruption):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        table.add_member(
            "boss", table.guild.create_role("managers", permissions=discord.Permissions(manage_guild=True))
        )
        await table.run_script(SETUP_SCRIPT)
        await check_campaign_integrity(sqlite)
        await run_sql(sqlite, CORRUPTION_STATEMENTS[corruption])
        with pytest.raises(StorageError, match=str(table.campaign.id)):
            await check_campaign_integrity(sqlite)
        await table.run_script(f"restart\n{KNOCKOUT_COMMAND}\nsays damaged\nsam /campaign delete\nunsaid Confirm")
        member_name = "boss" if corruption == "setup" else "gm"
        await table.run_script(f"{member_name} /campaign delete\n{member_name} [Confirm]\nsays Deleted")
        assert await fetch_nonempty_tables(sqlite) == set()


@pytest.mark.parametrize(
    "corruption",
    [CORRUPTION_STATEMENTS["character"], "UPDATE journal SET public = '{'", "UPDATE journal SET record = '['"],
)
async def test_restore_error_names_corrupt_campaign(sqlite, tmp_path, corruption):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        file = tmp_path / "saved.db"
        await table.run_script(SETUP_SCRIPT)
        await back_up_database(sqlite, file)
        await run_sql(build_sqlite_url(file), corruption)
        with pytest.raises(StorageError, match="Saltmarsh"):
            await database_commands.run_database_command(
                Config(database_url=str(sqlite)), Namespace(command="restore", file=file)
            )
        await table.run_script("restart\n? Brann hp=23")


@pytest.mark.parametrize("is_restore", [True, False])
async def test_restore_clears_gm_screen_state_and_copy_keeps_it(sqlite, tmp_path, is_restore):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        await table.run_script(SETUP_SCRIPT + KNOCKOUT_COMMAND)
        campaign_id = table.campaign.id
        target = build_sqlite_url(tmp_path / "target.db")
    await restore_database(Path(sqlite.database), target, tmp_path / "safety.db" if is_restore else None)
    database = Database(target)
    screen_keys = {
        key
        for key in json.loads((await database.fetch_campaign(campaign_id)).discord_state)
        if key.startswith("screen")
    }
    assert screen_keys & {"screen", "screen_parent", "screen_members"} == (
        set() if is_restore else {"screen", "screen_parent", "screen_members"}
    )
    await database.close()


@pytest.mark.parametrize("campaign_exists", [True, False])
async def test_forgetme_erases_pending_import_without_campaign(sqlite, campaign_exists):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        table.add_member("wilhelmina")
        await table.run_script(f"{SETUP_SCRIPT}gm /character add name:Odo hp:9 player:@wilhelmina\ngm /campaign export")
        other_table = table.create_channel_runner()
        other_table.files["saved.json"] = table.get_attachment()
        await other_table.run_script("gm /campaign import file:saved.json")
        assert b"wilhelmina" in read_database_files(sqlite)
        if campaign_exists:
            await table.run_script("wilhelmina /forgetme\nwilhelmina [Confirm]")
        else:
            await table.run_script("gm /campaign delete\ngm [Confirm]\nwilhelmina /forgetme")
        assert b"wilhelmina" not in read_database_files(sqlite)


async def test_deleted_campaign_leaves_no_bytes_on_disk(sqlite):
    async with run_bot(sqlite) as server:
        await ScenarioRunner(server).run_script(f"{SETUP_SCRIPT}gm /campaign delete\ngm [Confirm]")
        assert b"Saltmarsh" not in read_database_files(sqlite)


async def test_forgetme_reports_partial_failure(sqlite, monkeypatch):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        await table.run_script(SETUP_SCRIPT)
        inject_commit_failure(monkeypatch, server.databases[-1], writes.DeleteMember)
        await table.run_script("ada /forgetme\nada [Confirm]\nsays could not finish\nunsaid nothing was changed")


@pytest.mark.parametrize(
    ("stored_template", "expected_template"),
    [
        ('{"title":"Owner","member":USER}', '{"title":"Owner","member":null}'),
        ('{"member": USER, "title": "Zoë"}', '{"member":null,"title":"Zoë"}'),
        ('{"title":"USER","member":USER0}', '{"title":"USER","member":USER0}'),
        ('{"title":"Owner","member":USER', '{"title":"Owner","member":null'),
    ],
    ids=["last key", "first key", "another member", "corrupt JSON"],
)
async def test_forgetme_erases_member_id_from_stored_reports(database_url, stored_template, expected_template):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script(SETUP_SCRIPT)
        database, campaign_id = server.databases[-1], table.campaign.id
        (user_id,) = (str(member.id) for member in table.campaign.members.values() if member.username == "ada")
        stored_report = stored_template.replace("USER", user_id)
        entry = await database.fetch_journal_entry(campaign_id, 1)
        await database.commit([writes.SetReports(entry.interaction_id, stored_report, stored_report)])

        await table.run_script("ada /forgetme\nada [Confirm]")

        entry = await database.fetch_journal_entry(campaign_id, 1)
        assert entry.public == entry.private == expected_template.replace("USER", user_id)
