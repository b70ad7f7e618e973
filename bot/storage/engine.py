"""Creation of SQLite and PostgreSQL engines configured for durable commits."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from sqlalchemy import URL, event, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

LOCK_TIMEOUT_SECONDS = 1.5  # leaves time to report the error within Discord's 3 s limit
_DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgresql": "postgresql+asyncpg", "postgres": "postgresql+asyncpg"}
# Hosting providers put libpq options in their URLs. asyncpg reads these only from a DSN, and does not support
# `_UNUSED_OPTIONS`.
_DSN_OPTIONS = ("sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "sslcrl", "application_name", "options")
_UNUSED_OPTIONS = ("channel_binding", "connect_timeout")


class StorageError(Exception):
    """A database operation failed. The message is one sentence and contains no stored data."""


class WriteConflictError(StorageError):
    """A write violated a constraint because of a concurrent write."""


class CommitOutcomeUnknownError(StorageError):
    """The commit was sent but not acknowledged, so it may or may not have been applied."""


class PartialOperationError(Exception):
    """An operation of several commits stopped part-way. The message gives the remedy, and `__cause__` the reason."""


def parse_database_url(text: str) -> URL:
    try:
        url = make_url(text)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except ArgumentError, KeyError, ValueError:
        raise StorageError("DATABASE_URL must start with sqlite+aiosqlite:/// or postgresql+asyncpg://.") from None
    if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
        raise StorageError("DATABASE_URL must name a file, or every campaign would be lost at a restart.")
    return url


def build_sqlite_url(path: Path) -> URL:
    return URL.create(_DRIVERS["sqlite"], database=str(path))


def get_sqlite_path(url: URL) -> Path | None:
    return Path(url.database or "") if url.get_backend_name() == "sqlite" else None


def create_database_engine(url: URL, *, lock_timeout_seconds: float = LOCK_TIMEOUT_SECONDS) -> AsyncEngine:
    """Create an engine for `url` that waits up to `lock_timeout_seconds` for a lock.

    SQL parameters are omitted from exceptions because they may contain secret rolls.
    """
    if get_sqlite_path(url) is None:
        server_settings = {"lock_timeout": str(int(lock_timeout_seconds * 1000))}
        connect_arguments = {
            "timeout": 5,
            "command_timeout": lock_timeout_seconds + 30,
            "server_settings": server_settings,
        }
        if options := {name: url.query[name] for name in _DSN_OPTIONS if name in url.query}:
            connect_arguments["dsn"] = f"postgresql://?{urlencode(options)}"
        url = url.difference_update_query(_DSN_OPTIONS + _UNUSED_OPTIONS)
        try:
            return create_async_engine(url, hide_parameters=True, pool_pre_ping=True, connect_args=connect_arguments)
        except ImportError:
            raise StorageError('PostgreSQL needs the postgres extra: pip install ".[postgres]".') from None
    engine = create_async_engine(
        url, hide_parameters=True, pool_size=4, max_overflow=0, connect_args={"timeout": lock_timeout_seconds}
    )
    event.listen(engine.sync_engine, "connect", lambda connection, _: set_sqlite_pragmas(connection))
    return engine


@asynccontextmanager
async def open_temporary_engine(
    url: URL, error_prefix: str, *, lock_timeout_seconds: float = LOCK_TIMEOUT_SECONDS
) -> AsyncIterator[AsyncEngine]:
    """Yield an engine and dispose of it on exit.

    Other exceptions become a `StorageError` starting with `error_prefix`.
    """
    engine = create_database_engine(url, lock_timeout_seconds=lock_timeout_seconds)
    try:
        yield engine
    except StorageError:
        raise
    except Exception as error:  # drivers raise their own exception types while connecting
        raise StorageError(f"{error_prefix}: {format_database_error(error)}.") from None
    finally:
        await engine.dispose()


def set_sqlite_pragmas(connection: Any) -> None:
    cursor = connection.cursor()
    # On macOS, fsync does not flush the drive's cache. Other systems ignore fullfsync.
    for pragma in ("synchronous=FULL", "fullfsync=ON", "foreign_keys=ON", "secure_delete=ON"):
        cursor.execute(f"PRAGMA {pragma}")
    cursor.close()


def format_database_error(error: Exception) -> str:
    """Return the first line of the driver's message for `error`. Later lines may contain stored data."""
    cause = getattr(error, "orig", None) if isinstance(error, SQLAlchemyError) else None
    text = str(cause or error).partition("\n")[0].rpartition(">: ")[2]
    return text.rstrip(".") or type(error).__name__
