"""Measure `/hit` in the real bot process against two baselines, or kill the process under load.

python -m benchmarks.hits speed [--tables 64] [--party 6] [--hits 1280] [--rounds 6]

python -m benchmarks.hits crash [--kills 10]
"""

import argparse
import asyncio
import gc
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.crash import run_crash_test
from benchmarks.hit_campaigns import create_campaigns, fetch_damage_taken
from fake_discord import BotFailureError, FakeDiscord, FakeGuild

HIT_OPTIONS = {"target": "Tank", "damage": "1"}


async def send_hits(discord: FakeDiscord, tables: list[FakeGuild], hit_count: int) -> tuple[list[float], float]:
    """Send `hit_count` hits, sequentially in each table. Return the sorted latencies in ms, and hits per second."""
    latencies: list[float] = []

    async def send_table_hits(table: FakeGuild) -> None:
        for _ in range(hit_count // len(tables)):
            start_time = time.perf_counter()
            await discord.send_command(table, "gm", "hit", HIT_OPTIONS)
            latencies.append((time.perf_counter() - start_time) * 1000)

    start_time = time.perf_counter()
    await asyncio.gather(*map(send_table_hits, tables))
    return sorted(latencies), len(latencies) / (time.perf_counter() - start_time)


async def measure_bot(bot: str, args: argparse.Namespace) -> dict[str, float]:
    os.environ["YARDSTICK"] = bot
    gc.collect()
    gc.disable()  # pauses in this process would be measured as bot latency
    with tempfile.TemporaryDirectory() as directory:
        async with FakeDiscord() as discord:
            tables = [discord.add_guild() for _ in range(args.tables)]
            await discord.launch_bot(Path(directory), "bot" if bot == "product" else "benchmarks.baselines")
            await create_campaigns(discord, args.party)
            idle_latencies, _ = await send_hits(discord, tables[:1], 200)
            await send_hits(discord, tables, 2 * len(tables))  # opens the bot's connections, untimed
            loaded_latencies, rate = await send_hits(discord, tables, args.hits)
            megabytes = discord.get_memory_megabytes()
            for table in tables if bot != "floor" else []:
                if await fetch_damage_taken(discord, table) != args.hits // len(tables) + 2 + 200 * (
                    table is tables[0]
                ):
                    raise BotFailureError(f"{bot}: not every acknowledged hit was applied")
            if discord.unknown_routes:
                raise BotFailureError(f"{bot}: the fake Discord server has no route {discord.unknown_routes[0]}")
    return {
        "alone": idle_latencies[len(idle_latencies) // 2],
        "rate": rate,
        "p99": loaded_latencies[len(loaded_latencies) * 99 // 100],
        "mb": megabytes,
    }


async def run_speed_benchmark(args: argparse.Namespace) -> bool:
    bots = ("floor", "conventional", "product")
    orders = [bots[index % 3 :] + bots[: index % 3] for index in range(args.rounds)]  # no bot always runs last
    rounds = [{bot: await measure_bot(bot, args) for bot in order} for order in orders]
    results = {
        bot: {key: statistics.median(round_results[bot][key] for round_results in rounds) for key in rounds[0][bot]}
        for bot in bots
    }
    print(f"{'':13}{'alone, median':>15}{'busy, hits/s':>14}{'busy, p99':>12}{'peak memory':>13}")
    for bot, result in results.items():
        print(f"{bot:13}{result['alone']:12.2f} ms{result['rate']:14.0f}{result['p99']:9.0f} ms{result['mb']:10.0f} MB")
    floor, conventional, product = results.values()
    latency = conventional["alone"] / product["alone"]
    rate = product["rate"] / conventional["rate"]
    tail = conventional["p99"] / product["p99"]
    print(
        f"against conventional: latency {latency:.1f}x better (goal 1.5), throughput {rate:.1f}x (goal 4), "
        f"p99 {tail:.1f}x better (goal 2); {product['rate'] / floor['rate']:.0%} of the floor's throughput"
    )
    return latency >= 1.5 and rate >= 4 and tail >= 2


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("check", choices=["speed", "crash"])
    for name, default in {"tables": 64, "party": 6, "hits": 1280, "rounds": 6, "kills": 10, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    try:
        if arguments.check == "crash":
            sys.exit(not asyncio.run(run_crash_test(arguments.kills, arguments.seed)))
        sys.exit(not asyncio.run(run_speed_benchmark(arguments)))
    except BotFailureError as failure:
        sys.exit(" ".join(str(failure).split()))
