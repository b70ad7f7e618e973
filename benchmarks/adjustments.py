"""Measure a saving throw for 100 targets, and adjustments of a hit 100 actions back, in a large campaign.

python -m benchmarks.adjustments [--rules 5e] [--entries 50000] [--repeats 7]
"""

import argparse
import asyncio
import gc
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

from benchmarks import campaigns
from benchmarks.commands import check_response
from benchmarks.effects import read_cpu_time_ms
from fake_discord import BotFailureError, FakeDiscord, FakeGuild, FakeInteraction

_CHARACTER_COUNT = 500
_LATER_ACTION_COUNT = 99
_SAVES_BY_RULESET = {"5e": "dex 15", "lingering": "dex 15", "mixed": "ref 15", "fortitude": "ref 15", "pf2e": "ref 15"}


@dataclass
class AdjustmentBenchmark:
    discord: FakeDiscord
    table: FakeGuild
    pid: int
    repeat_count: int

    def build_command(self, name: str, /, **options: str) -> FakeInteraction:
        return self.discord.build_command(self.table, "gm", name, options)

    async def run_command(self, name: str, /, **options: str) -> None:
        check_response(f"/{name}", await self.discord.send_interaction(self.build_command(name, **options)))

    async def measure_interaction(self, title: str, build_interaction: Callable[[], FakeInteraction]) -> None:
        """Print the median wall-clock and CPU time until the response. Each repetition is undone."""
        wall_times, cpu_times = [], []
        for _ in range(self.repeat_count):
            interaction = build_interaction()
            await self.discord.wait_until_idle(0.1)
            start_cpu_ms = read_cpu_time_ms(self.pid)
            start_time = time.perf_counter()
            await self.discord.send_interaction(interaction)
            wall_times.append(1000 * (time.perf_counter() - start_time))
            cpu_times.append(read_cpu_time_ms(self.pid) - start_cpu_ms)
            check_response(title, interaction)
            await self.run_command("undo")
        print(f"{title:64}{median(wall_times):8.1f}{median(cpu_times):11.1f}", flush=True)

    async def measure_adjustment(self, title: str, subject: str, later_targets: str) -> None:
        """Halve a hit on `subject` that is followed by `_LATER_ACTION_COUNT` hits on `later_targets`."""
        await self.run_command("hit", target=subject, damage="2d6+3")
        modal = await self.discord.send_interaction(
            self.discord.build_component_interaction(self.table, "gm", "Adjust")
        )
        for _ in range(_LATER_ACTION_COUNT):
            await self.run_command("hit", target=later_targets, damage="1d4")
        if subject in later_targets.split(","):  # /adjust reaches only the latest hit on its target
            build_adjustment = partial(self.discord.build_modal_submission, self.table, "gm", modal, {"change": "half"})
        else:
            build_adjustment = partial(self.build_command, "adjust", target=subject, change="half")
        await self.measure_interaction(f"adjustment after {_LATER_ACTION_COUNT} hits on {title}", build_adjustment)


async def main(rules: str, entries: int, repeats: int) -> None:
    character_names = campaigns.generate_names(_CHARACTER_COUNT, Random(1))
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        async with FakeDiscord() as discord:
            table, ids = discord.add_guild(), iter(range(1 << 59, 1 << 60))
            async with campaigns.open_offline_service(directory, 1) as service:
                await campaigns.build_campaign(service, table, ids, rules, character_names, entries)
            bot = await discord.launch_bot(directory)
            gc.disable()  # pauses in this process would be measured as bot latency
            benchmark = AdjustmentBenchmark(discord, table, bot.pid, repeats)
            print(f"{'median, in ms':64}{'answer':>8}{'processor':>11}")
            save_options = {"target": ",".join(character_names[:100]), "save": _SAVES_BY_RULESET[rules]}
            await benchmark.measure_interaction(
                "saving throw for 100 targets",
                partial(benchmark.build_command, "hit", damage="8d6 fire", **save_options),
            )
            # These have enough HP to survive every hit.
            await benchmark.run_command("character add", name="Subject", hp="9999", player="@sam")
            await benchmark.run_command("character add", name="Giant", hp="9999", count="100", mook="false")
            for title, later_targets in {
                "another character": "Giant 1",
                "the same character": "Subject",
                "100 other characters": "Giant 1-100",
                "the same character and 99 others": "Subject,Giant 1-99",
            }.items():
                await benchmark.measure_adjustment(title, "Subject", later_targets)
            if errors := discord.collect_errors():
                raise BotFailureError(errors[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", choices=_SAVES_BY_RULESET, default="5e")
    parser.add_argument("--entries", type=int, default=50_000)
    parser.add_argument("--repeats", type=int, default=7)
    asyncio.run(main(**vars(parser.parse_args())))
