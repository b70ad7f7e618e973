import os
import sys
import time

import pytest

from bot.hosting import periodic_tasks
from bot.hosting.config import Config
from bot.rules.core.durations import DAY
from bot.storage.backup import back_up_database, restore_database
from bot.storage.engine import StorageError, build_sqlite_url, get_sqlite_path
from bot.storage.migrate import migrate_database
from tests.support.scenario_runner import ScenarioRunner, run_bot
from tests.support.scenario_scripts import PARTY_SCRIPT


async def test_backup_and_restore_while_the_bot_runs(database_url, tmp_path):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script(PARTY_SCRIPT.format(rules="mixed") + "gm /hit target:Brann damage:3")
        await back_up_database(database_url, tmp_path / "saved.db")
        await table.run_script("gm /hit target:Brann damage:10")
        await restore_database(tmp_path / "saved.db", database_url, tmp_path / "safety.db")
        await table.run_script("gm /hit target:Brann damage:1\n? Brann hp=19")
        await restore_database(tmp_path / "safety.db", database_url, tmp_path / "another.db")
        await periodic_tasks.detect_restore(server.client)
        await table.run_script("? Brann hp=10")


@pytest.mark.parametrize("corrupt", [lambda data: data[: len(data) // 2], lambda data: b"words", lambda data: b""])
async def test_corrupt_backup_is_rejected_without_changes(sqlite, tmp_path, corrupt):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        file = tmp_path / "saved.db"
        await table.run_script(PARTY_SCRIPT.format(rules="mixed"))
        await back_up_database(sqlite, file)
        file.write_bytes(corrupt(file.read_bytes()))
        with pytest.raises(StorageError, match="Bleedout database"):
            await restore_database(file, sqlite, tmp_path / "safety.db")
        await table.run_script("restart\n? Brann hp=23")


async def test_copy_moves_sqlite_into_an_empty_postgres(sqlite, postgres):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        await table.run_script(PARTY_SCRIPT.format(rules="mixed") + "gm /hit target:Brann damage:3")
        assert await restore_database(get_sqlite_path(sqlite), postgres, None) == 1
        with pytest.raises(StorageError, match="already holds"):
            await restore_database(get_sqlite_path(sqlite), postgres, None)
        server.url = postgres
        await table.run_script("restart\n? Brann hp=20\ngm /undo\n? Brann hp=23")


def test_daily_backup_runs_once_and_keeps_newest(sqlite):
    config = Config(database_url=str(sqlite), backups_kept=2)
    created_files = set()
    for _ in range(3):
        periodic_tasks.create_daily_backup(config)
        periodic_tasks.create_daily_backup(config)
        created_files |= set(config.backup_directory.iterdir())
        for file in config.backup_directory.iterdir():
            os.utime(file, (0, time.time() - DAY))
    assert len(created_files) == 3
    assert sorted(config.backup_directory.iterdir()) == sorted(created_files)[1:]


async def test_missing_backup_is_not_reported_as_corrupt(sqlite, tmp_path):
    with pytest.raises(StorageError, match="no file at"):
        await restore_database(tmp_path / "typo.db", sqlite, tmp_path / "safety.db")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
async def test_new_database_and_backup_have_mode_600(tmp_path):
    database_path = tmp_path / "data" / "new.db"
    backup_path = tmp_path / "saved.db"
    await migrate_database(build_sqlite_url(database_path))
    await back_up_database(build_sqlite_url(database_path), backup_path)
    assert [file.stat().st_mode & 0o777 for file in (database_path, backup_path)] == [0o600, 0o600]
