import asyncio
import logging
import os
import secrets
import shutil

import pytest
from sqlalchemy import text

from bot.storage.engine import build_sqlite_url, create_database_engine, parse_database_url
from bot.storage.migrate import migrate_database

POSTGRES_SERVER_URL = os.environ.get("TEST_POSTGRES_URL")


@pytest.fixture(scope="session")
def empty_database_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "bot.db"
    asyncio.run(migrate_database(build_sqlite_url(path)))
    return path


@pytest.fixture
def sqlite(empty_database_path, tmp_path):
    return build_sqlite_url(shutil.copy(empty_database_path, tmp_path / "bot.db"))


@pytest.fixture
async def postgres():
    """The URL of a new, unmigrated database on the server at TEST_POSTGRES_URL."""
    if not POSTGRES_SERVER_URL:
        pytest.skip("TEST_POSTGRES_URL is not set")
    server_url = parse_database_url(POSTGRES_SERVER_URL)
    name = f"bleedout_test_{secrets.token_hex(6)}"

    async def execute_autocommit(statement):
        engine = create_database_engine(server_url)
        async with engine.connect() as connection:
            await (await connection.execution_options(isolation_level="AUTOCOMMIT")).execute(text(statement))
        await engine.dispose()

    await execute_autocommit(f"CREATE DATABASE {name}")
    yield server_url.set(database=name)
    await execute_autocommit(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
async def migrated_postgres(postgres):
    await migrate_database(postgres)
    return postgres


@pytest.fixture(params=["sqlite", "migrated_postgres"])
def database_url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def unhandled_error_check(caplog, request):
    yield
    error_messages = [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    markers = ("Traceback", "Ignoring exception", "never retrieved")
    assert not [message for message in error_messages if any(marker in message for marker in markers)]
