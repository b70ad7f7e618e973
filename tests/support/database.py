"""Helpers that inspect a test database."""

import sqlite3
from contextlib import closing

from sqlalchemy import func, select

from bot.storage.engine import create_database_engine
from bot.storage.schema import metadata


def dump_database(url):
    with closing(sqlite3.connect(url.database)) as database:
        return "\n".join(database.iterdump())


async def fetch_nonempty_tables(url):
    engine = create_database_engine(url)
    async with engine.connect() as connection:
        row_counts = {
            name: await connection.scalar(select(func.count()).select_from(table))
            for name, table in metadata.tables.items()
        }
    await engine.dispose()
    return {name for name, count in row_counts.items() if count} - {"generation"}
