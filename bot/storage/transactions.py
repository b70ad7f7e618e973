"""The writer's connections, which execute a batch of statements as one transaction."""

import asyncio
import re
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import astuple
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine
from sqlalchemy.sql.compiler import SQLCompiler

from bot.storage import statements
from bot.storage.engine import (
    LOCK_TIMEOUT_SECONDS,
    CommitOutcomeUnknownError,
    format_database_error,
    get_sqlite_path,
    set_sqlite_pragmas,
)
from bot.storage.writes import DatabaseWrite

Batch = dict[type[DatabaseWrite], list[DatabaseWrite]]

_LOCK_NOT_AVAILABLE, _DEADLOCK_DETECTED = "55P03", "40P01"  # PostgreSQL SQLSTATE codes
_PRIMARY_CODE_MASK = 0xFF  # the low byte of SQLite's extended codes


class SqliteConnection:
    """Executes each batch in one call on a dedicated thread, to avoid a thread switch per statement."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._executor = ThreadPoolExecutor(max_workers=1, thread_name_prefix="sqlite-writer")
        self._connection: sqlite3.Connection | None = None

    async def commit(self, batch: Batch) -> None:
        await asyncio.get_running_loop().run_in_executor(self._executor, self._execute_batch, batch)

    async def close(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._executor, self._close_connection)

    @staticmethod
    def is_lock_error(error: Exception) -> bool:
        return getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE_MASK in (
            sqlite3.SQLITE_BUSY,
            sqlite3.SQLITE_LOCKED,
        )

    def _execute_batch(self, batch: Batch) -> None:
        if self._connection is None:
            connection = sqlite3.connect(self._path, timeout=LOCK_TIMEOUT_SECONDS)
            set_sqlite_pragmas(connection)
            self._connection = connection
        with self._connection:
            for write_type in statements.build_statements("sqlite"):
                if write_type in batch:
                    sql, get_parameters = _compile_sqlite_statement(write_type)
                    self._connection.executemany(sql, map(get_parameters, batch[write_type]))

    def _close_connection(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


class PostgresConnection:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine
        self._connection: AsyncConnection | None = None

    async def commit(self, batch: Batch) -> None:
        was_connected = self._connection is not None
        try:
            await self._execute_batch(batch)
        except (DBAPIError, OSError) as error:
            is_connection_lost = isinstance(error, OSError) or error.connection_invalidated
            if not (was_connected and is_connection_lost):
                raise
            # The server restarted since the last write, and this batch was not committed.
            await self._execute_batch(batch)

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(Exception):  # the connection may already be broken
                await connection.rollback()
                await connection.close()

    @staticmethod
    def is_lock_error(error: Exception) -> bool:
        cause = error.orig if isinstance(error, DBAPIError) else error
        return getattr(cause, "sqlstate", None) in (_LOCK_NOT_AVAILABLE, _DEADLOCK_DETECTED)

    async def _execute_batch(self, batch: Batch) -> None:
        if self._connection is None:
            self._connection = await self._engine.connect()
        try:
            for write_type, statement in statements.build_statements("postgresql").items():
                if write_type in batch:
                    parameters = [statements.build_parameters(write) for write in batch[write_type]]
                    await self._connection.execute(statement, parameters)
            try:
                await self._connection.commit()
            except Exception as error:
                raise CommitOutcomeUnknownError(format_database_error(error)) from None
        except BaseException:
            await self.close()  # rolls back the transaction
            raise


def create_write_connection(engine: AsyncEngine) -> SqliteConnection | PostgresConnection:
    path = get_sqlite_path(engine.url)
    return SqliteConnection(path) if path else PostgresConnection(engine)


@cache
def _compile_sqlite_statement(
    write_type: type[DatabaseWrite],
) -> tuple[str, Callable[[DatabaseWrite], list[object]]]:
    """Return the SQL of `write_type`, and a function that returns the positional parameters of a write."""
    dialect = sqlite.dialect(paramstyle="named")
    compiled = statements.build_statements("sqlite")[write_type].compile(dialect=dialect)
    assert isinstance(compiled, SQLCompiler)
    field_parameters = statements.get_parameter_names(write_type)
    constants = {name: value for name, value in (compiled.params or {}).items() if name not in field_parameters}
    parameter_names = [*field_parameters, *constants]
    # SQLite's numbered parameters (?1) bind a sequence, which is faster than building a dict for each row.
    sql = re.sub(r":(\w+)", lambda match: f"?{parameter_names.index(match[1]) + 1}", str(compiled))
    constant_values = tuple(constants.values())
    processors_by_index = {
        index: processor
        for index, name in enumerate(field_parameters)
        if name in compiled.binds and (processor := compiled.binds[name].type.bind_processor(dialect))
    }

    def build_parameters(write: DatabaseWrite) -> list[object]:
        parameters = [*astuple(write), *constant_values]
        for index, processor in processors_by_index.items():
            parameters[index] = processor(parameters[index])
        return parameters

    return sql, build_parameters
