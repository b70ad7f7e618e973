"""Older formats load, newer formats are rejected unmodified, and the migrations match the schema."""

import asyncio
import json
import shutil
import sqlite3
from contextlib import asynccontextmanager, closing
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from msgspec.structs import replace
from sqlalchemy import MetaData

from bot.campaign.actions.undo_conflicts import apply_patch_with_scenes
from bot.campaign.history.patches import decode_patch
from bot.campaign.import_export import campaign_export
from bot.campaign.model.game import MAIN_TABLE, Game
from bot.campaign.queries import history
from bot.campaign.runtime.service import CampaignService
from bot.rules.core.durations import DAY
from bot.storage.backup import back_up_database, fetch_schema_revision, restore_database
from bot.storage.database import Database
from bot.storage.engine import StorageError, build_sqlite_url, create_database_engine, open_temporary_engine
from bot.storage.migrate import MIGRATIONS_DIRECTORY, migrate_database
from bot.storage.schema import metadata
from tests.support.format_samples import (
    FORMATS_DIRECTORY,
    click_and_revert,
    export_stable_fields,
    extract_stable_fields,
)
from tests.support.scenario_runner import ScenarioRunner, run_bot

SAMPLE_DIRECTORIES = sorted(file.parent for file in FORMATS_DIRECTORY.glob("**/database.db"))
EXPORT_PATHS = sorted(file for directory in SAMPLE_DIRECTORIES for file in directory.glob("*.json"))
RECORD_PATHS = sorted(FORMATS_DIRECTORY.glob("**/played/*.json"))


def format_test_id(path):
    return str(path.relative_to(FORMATS_DIRECTORY))


def test_every_format_has_sample():
    sampled_formats = {record.relative_to(FORMATS_DIRECTORY).parts[0] for record in RECORD_PATHS}
    assert sampled_formats >= {str(number) for number in range(1, campaign_export.CURRENT_FORMAT + 1)}


@pytest.mark.parametrize("directory", SAMPLE_DIRECTORIES, ids=format_test_id)
async def test_old_database_loads_completely(directory, database_url):
    assert await restore_database(directory / "database.db", database_url, None) == len(list(directory.glob("*.json")))
    database = Database(database_url)
    campaigns = CampaignService(database)
    for row in await database.fetch_campaign_guilds():
        campaign = await campaigns.cache.fetch_campaign(row.id)
        gm = campaign.get_viewer(campaign.game.config.gm_ids[0])
        assert extract_stable_fields(campaign_export.encode_campaign(gm)) == extract_stable_fields(
            (directory / f"{gm.rules.key}.json").read_bytes()
        )
        gm_page = await history.fetch_history_page(database, campaign, gm, 0, 100)
        assert len(list(history.decode_history_entries(gm_page.rows))) == campaign.version
        public_page = await history.fetch_history_page(database, campaign, campaign.get_viewer(None), 0, 100)
        assert 0 < len(list(history.decode_history_entries(public_page.rows))) <= campaign.version
    await database.close()


@pytest.mark.parametrize("directory", sorted(FORMATS_DIRECTORY.glob("*/two-places")), ids=format_test_id)
async def test_an_old_scene_and_its_main_table_undo_to_their_start(directory, database_url):
    await restore_database(directory / "database.db", database_url, None)
    database = Database(database_url)
    (row,) = await database.fetch_campaign_guilds()
    campaign = await CampaignService(database).cache.fetch_campaign(row.id)
    game = campaign.game
    (scene,) = campaign.game.scenes
    for scene_id in (scene, MAIN_TABLE):
        version = campaign.undo_stacks[scene_id].undo_version
        while version:
            entry = await database.fetch_journal_entry(row.id, version)
            game = apply_patch_with_scenes(game, decode_patch(entry.patch), "undo")
            version = entry.next_stack_version
    assert game == Game(replace(campaign.game.config, settings={}))
    await database.close()


@pytest.mark.parametrize("file", EXPORT_PATHS, ids=format_test_id)
async def test_old_export_imports_completely(file, sqlite):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        table.files["old.json"] = file.read_bytes()
        await table.run_script("gm /campaign import file:old.json\ngm [Confirm]")
        assert await export_stable_fields(table) == extract_stable_fields(file.read_bytes())


@asynccontextmanager
async def open_recorded_game(file, url):
    """Restore the recorded game of `file` into `url`, and yield its runner and its record."""
    record = json.loads(file.read_bytes())
    # advance the clock so that new IDs do not collide with the recorded ones
    async with run_bot(url, clock_offset_seconds=DAY) as server:
        env = server.env

        def create_with_id(snowflake, create, name):
            with patch.object(
                env.backend, "snowflake", side_effect=chain([snowflake], iter(env.backend.snowflake, None))
            ):
                return create(name)

        guild = env.create_guild(id=record["guild"])
        members = {
            name: guild.add_member(create_with_id(snowflake, env.create_user, name))
            for name, snowflake in record["seats"].items()
        }
        channel = create_with_id(record["channel"], guild.create_text_channel, "table")
        await restore_database(file.parent.parent / "database.db", url, None)
        await server.restart_bot()
        table = ScenarioRunner(server, guild=guild, members=members, channel=channel)
        await table.run_script("gm /status")
        yield table, record


@pytest.mark.parametrize("file", RECORD_PATHS, ids=format_test_id)
async def test_an_old_game_undoes_to_its_start_and_redoes_to_its_end(file, database_url):
    async with open_recorded_game(file, database_url) as (table, record):
        states = [
            record["redone"],
            extract_stable_fields((file.parent.parent / file.name).read_bytes()),
            *record["undone"],
        ]
        await table.run_script("gm /redo")
        for state in states[:-1]:
            assert await export_stable_fields(table) == state
            await table.run_script("gm /undo")
        await table.run_script("refused gm /undo\nsays nothing to undo\nrestart")
        for state in reversed(states[1:]):
            assert await export_stable_fields(table) == state
            await table.run_script("gm /redo")
        assert await export_stable_fields(table) == states[0]


@pytest.mark.parametrize("file", RECORD_PATHS, ids=format_test_id)
async def test_old_buttons_match_recorded_results(file, database_url):
    async with open_recorded_game(file, database_url) as (table, record):
        state_changing_ids = {button["custom_id"] for button in record["buttons"] if button["acts"]}
        for button in record["buttons"]:
            result = await click_and_revert(table, button["seat"], button["custom_id"])
            route, _, roll = button["custom_id"].partition(":")
            # format 1 showed Reveal before the ruling was confirmed
            if route == "reveal" and f"confirm:{roll}" in state_changing_ids:
                assert result == {"acts": False, "is_refused": True}
            else:
                assert button == button | result, button["custom_id"]


@pytest.mark.parametrize("file", [file for file in RECORD_PATHS if file.stem == "mixed"], ids=format_test_id)
async def test_old_outbox_is_sent_and_old_history_supports_erasure(file, sqlite):
    async with open_recorded_game(file, sqlite) as (table, record):
        unsent_round = table.campaign.game.fight.round - 1
        await table.run_script(f"posted public Round {unsent_round} ends\nada /forgetme\nada [Confirm]")
        with closing(sqlite3.connect(sqlite.database)) as database:
            assert str(record["seats"]["ada"]) not in "".join(database.iterdump())


@pytest.mark.parametrize("directory", SAMPLE_DIRECTORIES, ids=format_test_id)
async def test_postgres_and_sqlite_migrations_produce_equal_rows(directory, postgres, tmp_path):
    copy = build_sqlite_url(shutil.copy(directory / "database.db", tmp_path))
    await copy_without_migrating(copy, postgres)
    await migrate_database(postgres)
    await migrate_database(copy)
    assert await fetch_all_rows(postgres) == await fetch_all_rows(copy)


@pytest.mark.parametrize("directory", sorted(FORMATS_DIRECTORY.glob("*/mid-fight")), ids=format_test_id)
async def test_postgres_is_backed_up_in_its_own_schema_revision(directory, postgres, tmp_path):
    original = build_sqlite_url(shutil.copy(directory / "database.db", tmp_path))
    await copy_without_migrating(original, postgres)
    await back_up_database(postgres, tmp_path / "saved.db")
    backup = build_sqlite_url(tmp_path / "saved.db")
    assert await fetch_schema_revision(backup) == await fetch_schema_revision(original)
    assert await fetch_all_rows(backup) == await fetch_all_rows(original)
    campaign_count = await restore_database(tmp_path / "saved.db", postgres, tmp_path / "safety.db")
    assert campaign_count == len(list(directory.glob("*.json")))


async def copy_without_migrating(source_url, target_url):
    await migrate_database(target_url, target_revision=await fetch_schema_revision(source_url))
    async with open_temporary_engine(target_url, "Not copied") as engine, engine.begin() as connection:
        reflected_metadata = MetaData()
        await connection.run_sync(reflected_metadata.reflect)
        for name, rows in (await fetch_all_rows(source_url)).items():
            if rows:
                await connection.execute(reflected_metadata.tables[name].insert(), rows)


async def fetch_all_rows(url):
    rows_by_table = {}
    async with open_temporary_engine(url, "Not read") as engine, engine.connect() as connection:
        reflected_metadata = MetaData()
        await connection.run_sync(reflected_metadata.reflect)
        for table in (candidate for candidate in metadata.sorted_tables if candidate.name in reflected_metadata.tables):
            if table.name != "generation":  # random in each database
                rows = (await connection.execute(reflected_metadata.tables[table.name].select())).all()
                rows_by_table[table.name] = [row._asdict() for row in sorted(rows, key=repr)]
    return rows_by_table


async def test_migrations_match_schema(database_url):
    engine = create_database_engine(database_url)
    async with engine.connect() as connection:
        assert (
            await connection.run_sync(
                lambda sync_connection: compare_metadata(MigrationContext.configure(sync_connection), metadata)
            )
            == []
        )
    await engine.dispose()


@pytest.fixture
def next_release_migrations(tmp_path):
    scripts = shutil.copytree(MIGRATIONS_DIRECTORY, tmp_path / "migrations")
    (scripts / "versions" / "9999_later.py").write_text(
        "import sqlalchemy\nfrom alembic import op\n"
        f"revision, down_revision = '9999', '{sorted(MIGRATIONS_DIRECTORY.glob('versions/*.py'))[-1].name[:4]}'\n"
        "def upgrade(): op.create_table('later', sqlalchemy.Column('id', sqlalchemy.Integer))\n"
    )
    return scripts


async def test_sqlite_is_copied_before_a_migration(sqlite, tmp_path, next_release_migrations):
    before = await fetch_schema_revision(sqlite)
    await migrate_database(sqlite, tmp_path / "backups")
    assert not (tmp_path / "backups").exists()
    await migrate_database(sqlite, tmp_path / "backups", next_release_migrations)
    (copy,) = (tmp_path / "backups").iterdir()
    assert await fetch_schema_revision(build_sqlite_url(copy)) == before


async def test_a_newer_database_is_refused(database_url, next_release_migrations):
    await migrate_database(database_url, None, next_release_migrations)
    with pytest.raises(StorageError, match="newer"):
        await migrate_database(database_url)


async def test_newer_database_file_is_not_modified(sqlite):
    with closing(sqlite3.connect(sqlite.database)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = Path(sqlite.database).read_bytes()
    with pytest.raises(StorageError, match="newer"):
        await migrate_database(sqlite)
    assert Path(sqlite.database).read_bytes() == before


async def test_concurrent_migrations_succeed(postgres):
    await asyncio.gather(*(migrate_database(postgres) for _ in range(3)))
    assert await fetch_schema_revision(postgres) is not None
