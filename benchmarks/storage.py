"""Measure how many bytes a plain hit adds to a SQLite database, including its indexes and unused page space.

python -m benchmarks.storage [--hits 2000] [--rules 5e]
"""

import argparse
import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from fake_discord import BotFailureError, FakeDiscord

_CAMPAIGN_COUNT = 4
_CHARACTER_OPTIONS = {
    "a player's character": {"name": "Brannoch", "hp": "99999", "player": "@sam"},
    "an NPC": {"name": "Hill Giant", "hp": "99999"},
}
_DAMAGE_TEXTS = ("7", "2d6+3 slashing")


def read_database_size(path: Path) -> int:
    """Return the bytes in the used pages of the database at `path`, including those that are still in its WAL file."""
    query = (
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    with closing(sqlite3.connect(path)) as connection:
        return int(connection.execute(query).fetchone()[0])


async def measure_bytes_per_hit(
    discord: FakeDiscord, path: Path, character_options: dict[str, str], damage: str, arguments: argparse.Namespace
) -> float:
    tables = discord.guilds[:_CAMPAIGN_COUNT]
    for table in tables:
        await discord.send_command(table, "gm", "character add", character_options)
    await discord.wait_until_idle(0.3)
    start_size = read_database_size(path)
    hit_options = {"target": character_options["name"], "damage": damage}
    batch_count: int = arguments.hits // len(tables)
    for _ in range(batch_count):
        await asyncio.gather(*(discord.send_command(table, "gm", "hit", hit_options) for table in tables))
    await discord.wait_until_idle(0.3)
    return (read_database_size(path) - start_size) / (batch_count * len(tables))


async def main(arguments: argparse.Namespace) -> None:
    for target_label, character_options in _CHARACTER_OPTIONS.items():
        for damage in _DAMAGE_TEXTS:
            with tempfile.TemporaryDirectory() as name:
                async with FakeDiscord() as discord:
                    tables = [discord.add_guild() for _ in range(_CAMPAIGN_COUNT)]
                    await discord.launch_bot(Path(name))
                    for table in tables:
                        await discord.send_command(table, "gm", "campaign start", {"rules": arguments.rules})
                    size = await measure_bytes_per_hit(
                        discord, Path(name) / "bot.db", character_options, damage, arguments
                    )
                    if errors := discord.collect_errors():
                        raise BotFailureError(errors[0])
            print(f"{damage} on {target_label}: {size:.0f} bytes", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hits", type=int, default=2_000)
    parser.add_argument("--rules", default="5e")
    asyncio.run(main(parser.parse_args()))
