"""Schema migration, which is safe when several processes start concurrently."""

import asyncio
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection

from bot.storage import snapshots
from bot.storage.engine import StorageError, get_sqlite_path, open_temporary_engine

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# Inside the package when installed from a wheel, and beside it in a checkout.
MIGRATIONS_DIRECTORY = (
    _PACKAGE_DIRECTORY / "migrations"
    if (_PACKAGE_DIRECTORY / "migrations").is_dir()
    else _PACKAGE_DIRECTORY.parent / "migrations"
)
_ADVISORY_LOCK_ID = 0xB1EED
_LOCK_TIMEOUT_SECONDS = 120


async def migrate_database(
    url: URL,
    backup_directory: Path | None = None,
    migrations_directory: Path = MIGRATIONS_DIRECTORY,
    *,
    target_revision: str | None = None,
) -> None:
    """Create the schema or upgrade it to `target_revision`, which defaults to the head revision.

    Before an upgrade, a SQLite file is copied into `backup_directory`.
    """
    path = get_sqlite_path(url)
    error_prefix = f"The database at {path or url} cannot be used"
    async with open_temporary_engine(url, error_prefix, lock_timeout_seconds=_LOCK_TIMEOUT_SECONDS) as engine:
        if path and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # owner-only permissions, like backups
        async with engine.connect() as connection:
            lock_statement = "BEGIN IMMEDIATE" if path else f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK_ID})"
            await connection.exec_driver_sql(lock_statement)
            current_revision, head_revision = await connection.run_sync(fetch_revisions, migrations_directory)
            if current_revision != (target_revision or head_revision):
                if path and current_revision and backup_directory:
                    await asyncio.to_thread(
                        snapshots.create_snapshot,
                        path,
                        snapshots.build_snapshot_path(backup_directory, "before-upgrade"),
                    )
                await connection.run_sync(_upgrade_schema, migrations_directory, target_revision or "head")
            await connection.exec_driver_sql("UPDATE generation SET id = id")  # verifies write access
            await connection.commit()
            if path:
                await connection.exec_driver_sql("PRAGMA journal_mode=WAL")


def fetch_revisions(
    connection: Connection, migrations_directory: Path = MIGRATIONS_DIRECTORY
) -> tuple[str | None, str | None]:
    """Return the database's revision and the head revision.

    Raise `StorageError` if the database is newer than the code.
    """
    script_directory = ScriptDirectory(migrations_directory)
    current_revision = MigrationContext.configure(connection).get_current_revision()
    if current_revision and current_revision not in {script.revision for script in script_directory.walk_revisions()}:
        raise StorageError(
            f"The database is from a newer Bleedout (schema {current_revision}) and was not touched: upgrade."
        )
    return current_revision, script_directory.get_current_head()


def _upgrade_schema(connection: Connection, migrations_directory: Path, revision: str) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(migrations_directory).replace("%", "%%"))
    command.upgrade(config, revision)
