"""Measure startup with many stored campaigns, memory after many commands, and a long time advance.

python -m benchmarks.scale [start] [memory] [skip]
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

from benchmarks import campaigns, hit_campaigns, hits
from fake_discord import FakeDiscord, FakeGuild

_BATCH_SIZE = 500


async def measure_startup(directory: Path) -> None:
    ids = iter(range(1 << 59, 1 << 60))
    built_count = 0
    for count in (10, 10_000):
        async with campaigns.open_offline_service(directory, 1) as service:
            while built_count < count:
                tables = [
                    FakeGuild(next(ids), next(ids), {"gm": 1, "ada": 2})
                    for _ in range(min(_BATCH_SIZE, count - built_count))
                ]
                await asyncio.gather(
                    *(campaigns.build_campaign(service, table, ids, "mixed", ["A"], 0) for table in tables)
                )
                built_count += len(tables)
        seconds = []
        for _ in range(5):
            async with FakeDiscord() as discord:
                table = discord.add_guild()
                start_time = time.perf_counter()
                await discord.launch_bot(directory)
                await discord.send_command(table, "gm", "help", {})
                seconds.append(time.perf_counter() - start_time)
        size = (directory / "bot.db").stat().st_size
        print(f"{count:,} campaigns ({size / 1e6:.1f} MB): first answer after {median(seconds):.2f} s")


async def measure_memory(directory: Path) -> None:
    async with FakeDiscord() as discord:
        tables = [discord.add_guild() for _ in range(50)]
        await discord.launch_bot(directory)
        await hit_campaigns.create_campaigns(discord, 6)
        for action_count in range(10_000, 200_001, 10_000):
            await hits.send_hits(discord, tables, 10_000)
            discord.messages.clear()
            discord.interactions.clear()
            if action_count in (20_000, 200_000):
                size = (directory / "bot.db").stat().st_size / action_count
                print(
                    f"after {action_count:,} actions: {discord.get_memory_megabytes('VmRSS'):.0f} MB, "
                    f"{size:.0f} bytes stored for each"
                )


async def measure_time_advance(directory: Path) -> None:
    async with FakeDiscord() as discord:
        tables = {rules: discord.add_guild() for rules in ("fortitude", "lingering", "mixed")}
        rng = Random(1)
        await discord.launch_bot(directory)
        for rules, table in tables.items():
            await discord.send_command(table, "gm", "campaign start", {"rules": rules})
            for _ in range(2):  # NPCs, because a player character would stop the time advance early
                await discord.send_command(
                    table, "gm", "character add", {"name": "X", "hp": "40", "count": "100", "mook": "false"}
                )
            for number in range(1, 201):
                await discord.send_command(
                    table, "gm", "hit", {"target": f"X {number}", "damage": str(rng.randint(40, 55))}
                )
                if rng.random() < 0.7:
                    heal_options = {"target": f"X {number}", "amount": "3d6", "source": "potion"}
                    await discord.send_command(table, "gm", "heal", heal_options)
            for duration in ("1y", "101y"):
                seconds = []
                for _ in range(5):
                    await discord.wait_until_idle(0.1)
                    start_time = time.perf_counter()
                    await discord.send_command(table, "gm", "time", {"span": duration})
                    seconds.append(time.perf_counter() - start_time)
                    await discord.send_command(table, "gm", "undo", {})
                print(
                    f"{rules}, 200 characters, {duration}: {1000 * median(seconds):.0f} ms, "
                    f"{discord.get_memory_megabytes():.0f} MB"
                )


if __name__ == "__main__":
    for argument, measure in {"start": measure_startup, "memory": measure_memory, "skip": measure_time_advance}.items():
        if argument in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as name:
                asyncio.run(measure(Path(name)))
