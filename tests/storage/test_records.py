"""A journal entry's record survives backups and copies, and is cleared with its patch."""

from bot.campaign.history import journal
from bot.storage.backup import back_up_database, restore_database
from bot.storage.engine import get_sqlite_path
from tests.support.scenario_runner import ScenarioRunner, run_bot
from tests.support.scenario_scripts import PARTY_SCRIPT

HIT_SCRIPT = PARTY_SCRIPT.format(rules="5e") + "gm /hit target:Brann damage:10\n"
ADJUSTMENT_SCRIPT = "restart\ngm /adjust target:Brann change:half\n? Brann hp=18"


async def fetch_recorded_versions(server, campaign):
    entries = await server.databases[-1].fetch_journal_range(campaign.id, 1, campaign.version)
    return [entry.version for entry in entries if entry.record is not None]


async def test_hit_is_adjustable_after_a_restore(database_url, tmp_path):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script(HIT_SCRIPT)
        await back_up_database(database_url, tmp_path / "saved.db")
        await table.run_script("gm /hit target:Brann damage:2")
        await restore_database(tmp_path / "saved.db", database_url, tmp_path / "safety.db")
        await table.run_script(ADJUSTMENT_SCRIPT)


async def test_hit_is_adjustable_after_a_copy_to_postgres(sqlite, postgres):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        await table.run_script(HIT_SCRIPT)
        await restore_database(get_sqlite_path(sqlite), postgres, None)
        server.url = postgres
        await table.run_script(ADJUSTMENT_SCRIPT)


async def test_trimming_clears_only_the_oldest_records(database_url, monkeypatch):
    monkeypatch.setattr(journal, "_RETAINED_ENTRY_COUNT", 2)
    monkeypatch.setattr(journal, "_TRIM_INTERVAL", 1)
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script(HIT_SCRIPT + "gm /hit target:Ilse damage:1\n" * 2)
        version = table.campaign.version
        assert await fetch_recorded_versions(server, table.campaign) == [version - 1, version]
        await table.run_script("refused gm /adjust target:Brann change:half\n? Brann hp=13")


async def test_member_erasure_clears_every_record(database_url):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script(HIT_SCRIPT + "gm /undo\ngm /redo")
        assert await fetch_recorded_versions(server, table.campaign)
        await table.run_script("sam /forgetme\nsam [Confirm]")
        assert await fetch_recorded_versions(server, table.campaign) == []
