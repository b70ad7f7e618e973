"""Backup, restore and copy of a whole database. A backup is always a SQLite file, whatever the source backend."""

import asyncio
import secrets
import sqlite3
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

from sqlalchemy import URL, MetaData, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.storage import snapshots
from bot.storage.engine import (
    StorageError,
    build_sqlite_url,
    format_database_error,
    get_sqlite_path,
    open_temporary_engine,
)
from bot.storage.migrate import fetch_revisions, migrate_database
from bot.storage.schema import campaigns, generation, metadata

_BATCH_ROW_COUNT = 2_000
_LOCK_TIMEOUT_SECONDS = 60


async def back_up_database(url: URL, destination: Path) -> None:
    if destination.exists():
        raise StorageError(f"{destination} exists already: choose another name.")
    source_path = get_sqlite_path(url)
    try:
        if source_path:
            await asyncio.to_thread(snapshots.create_snapshot, source_path, destination)
        else:
            partial_path = snapshots.create_partial_file(destination)
            await _copy_database(url, build_sqlite_url(partial_path), overwrite=True)
            partial_path.replace(destination)
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"No backup of {source_path or url} was made: {format_database_error(error)}.") from None


async def restore_database(
    backup_path: Path,
    url: URL,
    safety_backup_path: Path | None,
    validate: Callable[[URL], Awaitable[None]] | None = None,
) -> int:
    """Copy the SQLite file `backup_path` into the database at `url` in one transaction, and return the campaign count.

    The existing contents are first backed up to `safety_backup_path`. If that is None, the database must be empty.
    `validate` receives the URL of the migrated copy, and may raise to abort the restore.
    """
    if not backup_path.is_file():
        raise StorageError(f"There is no file at {backup_path}.")
    with tempfile.TemporaryDirectory() as directory:
        source_path = Path(directory) / "restoring.db"  # a copy, because an older file must be migrated first
        try:
            await asyncio.to_thread(snapshots.create_snapshot, backup_path, source_path)
        except (OSError, sqlite3.Error) as error:
            raise StorageError(
                f"{backup_path} is not a whole Bleedout database: {format_database_error(error)}."
            ) from None
        if await fetch_schema_revision(build_sqlite_url(source_path)) is None:
            raise StorageError(f"{backup_path} is not a Bleedout database.")
        await migrate_database(build_sqlite_url(source_path))
        if validate:
            await validate(build_sqlite_url(source_path))
        if safety_backup_path:
            await _clear_gm_screens(build_sqlite_url(source_path))
            await _create_safety_backup(url, safety_backup_path)
        campaign_count = await _count_campaigns(build_sqlite_url(source_path))
        await _copy_database(build_sqlite_url(source_path), url, overwrite=safety_backup_path is not None)
        return campaign_count


async def _count_campaigns(url: URL) -> int:
    async with open_temporary_engine(url, "Nothing was restored") as engine, engine.connect() as connection:
        return await connection.scalar(select(func.count()).where(~campaigns.c.is_deleted)) or 0


async def _clear_gm_screens(url: URL) -> None:
    """Remove each campaign's GM screen reference, because members may have joined that thread since the backup."""
    discord_state = func.json_remove(campaigns.c.discord_state, "$.screen", "$.screen_parent", "$.screen_members")
    async with open_temporary_engine(url, "Nothing was restored") as engine, engine.begin() as connection:
        await connection.execute(campaigns.update().values(discord_state=discord_state))


async def _create_safety_backup(url: URL, safety_backup_path: Path) -> None:
    path = get_sqlite_path(url)
    if path and not path.exists():
        return
    try:
        if await fetch_schema_revision(url):
            await back_up_database(url, safety_backup_path)
    except StorageError as error:
        if path is None:
            raise
        hint = f"If it is damaged, stop the bot, move {path} and its -wal file away, and restore again."
        raise StorageError(f"{error} {hint}") from None


async def check_database(url: URL) -> str:
    """Check the database at `url` without modifying it. Return a status message, or raise `StorageError`."""
    if await fetch_schema_revision(url) is None:
        return "The database is empty, and will be set up at the first start."
    async with open_temporary_engine(url, "The database cannot be read") as engine, engine.connect() as connection:
        if get_sqlite_path(url) and (await connection.exec_driver_sql("PRAGMA quick_check")).scalar() != "ok":
            raise StorageError("The database is damaged: restore a backup.")
        campaign_count = await connection.scalar(select(func.count()).select_from(campaigns))
    return f"The database is sound. Campaigns: {campaign_count:,}."


async def fetch_schema_revision(url: URL) -> str | None:
    """Return the Alembic revision of the database at `url`, or None if it has no schema.

    The database is not modified.
    """
    error_prefix = f"The database at {get_sqlite_path(url) or url} cannot be read"
    async with open_temporary_engine(url, error_prefix) as engine, engine.connect() as connection:
        return (await connection.run_sync(fetch_revisions))[0]


async def _copy_database(source_url: URL, target_url: URL, *, overwrite: bool) -> None:
    """Copy all rows in the source's schema revision, which may predate this release."""
    await migrate_database(target_url, target_revision=await fetch_schema_revision(source_url))
    error_prefix = "Nothing was copied"
    async with (
        open_temporary_engine(source_url, error_prefix, lock_timeout_seconds=_LOCK_TIMEOUT_SECONDS) as source_engine,
        open_temporary_engine(target_url, error_prefix, lock_timeout_seconds=_LOCK_TIMEOUT_SECONDS) as target_engine,
        source_engine.connect() as reader,
        target_engine.begin() as writer,
    ):
        if get_sqlite_path(source_url) is None:  # read all tables from one snapshot while the bot keeps writing
            await reader.execution_options(isolation_level="REPEATABLE READ")
        schema = MetaData()
        await writer.run_sync(schema.reflect, only=lambda name, _: name in metadata.tables)
        await _clear_tables(writer, schema, overwrite=overwrite)
        for table in schema.sorted_tables:
            async for rows in (await reader.stream(select(table))).partitions(_BATCH_ROW_COUNT):
                await writer.execute(table.insert(), [dict(zip(table.c.keys(), row, strict=True)) for row in rows])
        await writer.execute(generation.update().values(id=secrets.randbits(62)))


async def _clear_tables(writer: AsyncConnection, schema: MetaData, *, overwrite: bool) -> None:
    if writer.dialect.name == "postgresql":
        await writer.exec_driver_sql(f"LOCK TABLE {', '.join(schema.tables)} IN EXCLUSIVE MODE")
    if not overwrite and await writer.scalar(select(func.count()).select_from(campaigns)):
        raise StorageError("The target database already holds campaigns: copy into an empty one, or use restore.")
    for table in reversed(schema.sorted_tables):
        await writer.execute(table.delete())
