"""Measure autocomplete and /hit with a full monster library, and the cost of the bundled bestiary.

python -m benchmarks.monsters [--repeats 200]
"""

import argparse
import asyncio
import gc
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import median

from msgspec.structs import replace

from benchmarks import campaigns
from benchmarks.commands import check_response
from bot.bestiary import load_bestiary
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import MAX_MONSTERS, Channel
from bot.campaign.model.viewer import Caller, Member
from bot.campaign.runtime.service import CampaignService
from fake_discord import BotFailureError, FakeDiscord, FakeGuild

# (member name, command, options, focused option), by title
_INTERACTIONS: frozendict[str, tuple[str, str, dict[str, str], str]] = frozendict(
    {
        "/hit on a player's character": ("gm", "hit", {"target": "Tank", "damage": "1d8+1 bludgeoning"}, ""),
        "/hit by a player on an NPC without attacks": ("sam", "hit", {"target": "Dummy", "damage": "1d8"}, ""),
        "/hit by a player on an NPC with attacks": ("sam", "hit", {"target": "Dragon", "damage": "1d8"}, ""),
        "autocomplete of monsters, empty": ("gm", "monster add", {"monsters": ""}, "monsters"),
        "autocomplete of monsters, a partial name": ("gm", "monster add", {"monsters": "2 wolves, 3 dra"}, "monsters"),
        "autocomplete of monsters, no match": ("gm", "monster add", {"monsters": "qqq"}, "monsters"),
        "autocomplete of damage for a GM": ("gm", "hit", {"target": "Tank", "damage": ""}, "damage"),
        "autocomplete of damage for a player": ("sam", "hit", {"target": "Dummy", "damage": ""}, "damage"),
    }
)
_STARTUP_SCRIPT = "import bot.client, bot.bestiary; print(bot.bestiary.load_bestiary.cache_info().currsize)"


def measure_bestiary() -> None:
    start_time = time.perf_counter()
    monster_count = len(load_bestiary("5e"))
    load_time_ms = 1000 * (time.perf_counter() - start_time)
    load_bestiary.cache_clear()
    tracemalloc.start()
    load_bestiary("5e")
    retained_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"bestiary: {monster_count} monsters, {retained_bytes / 1e6:.2f} MB, {load_time_ms:.1f} ms at first use")
    load_count = subprocess.check_output([sys.executable, "-c", _STARTUP_SCRIPT], text=True).strip()
    print(f"bestiaries loaded by importing the client: {load_count}")


def fill_library(context: CommandContext) -> CommandResult:
    """Store `MAX_MONSTERS` renamed copies of the bundled monsters."""
    prefixes = campaigns.generate_names(MAX_MONSTERS, Random(1))
    monsters = [
        replace(monster, name=f"{prefix} {monster.name}")
        for prefix, monster in zip(prefixes, cycle(load_bestiary("5e").values()))
    ]
    context.unit_of_work.update_game(monsters={monster.name.casefold(): monster for monster in monsters})
    return CommandResult()


async def execute_library_fill(service: CampaignService, table: FakeGuild, interaction_id: int) -> None:
    gm = Member(table.member_ids["gm"], "gm", "gm")
    caller = Caller(interaction_id, gm, table.guild_id, table.channel_id, Channel(table.channel_id))
    await service.execute_action(await service.cache.require_campaign(caller), caller, fill_library)


async def add_characters(discord: FakeDiscord, table: FakeGuild) -> None:
    for command, options in (
        ("character add", {"name": "Tank", "hp": "99999", "player": "@sam"}),
        ("character add", {"name": "Dummy", "hp": "99999"}),
        ("monster add", {"monsters": "young red dragon as Dragon, 8 zombies, wight, 4 dire wolves"}),
        ("character edit", {"target": "Dragon", "max_hp": "99999"}),
    ):
        check_response(command, await discord.send_command(table, "gm", command, options))


async def main(repeats: int) -> None:
    measure_bestiary()
    latencies_ms: dict[tuple[str, int], list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        async with FakeDiscord() as discord:
            tables_by_size = {0: discord.add_guild(), MAX_MONSTERS: discord.add_guild()}
            ids = iter(range(1 << 59, 1 << 60))
            async with campaigns.open_offline_service(directory, 1) as service:
                for table in tables_by_size.values():
                    await campaigns.build_campaign(service, table, ids, "5e", [], 0)
                await execute_library_fill(service, tables_by_size[MAX_MONSTERS], next(ids))
            await discord.launch_bot(directory)
            for table in tables_by_size.values():
                await add_characters(discord, table)
            await discord.wait_until_idle(1)
            gc.disable()  # pauses in this process would be measured as bot latency
            rng = Random(1)
            for _ in range(repeats):
                for title, (member_name, command, options, focused_option) in _INTERACTIONS.items():
                    for library_size, table in rng.sample(list(tables_by_size.items()), k=2):  # avoids order bias
                        interaction = discord.build_command(
                            table, member_name, command, options, focused_option=focused_option
                        )
                        start_time = time.perf_counter()
                        await discord.send_interaction(interaction)
                        latencies_ms[title, library_size].append(1000 * (time.perf_counter() - start_time))
                        check_response(title, interaction)
                        await asyncio.sleep(0.003)  # let a follow-up message complete
            if errors := discord.collect_errors():
                raise BotFailureError(errors[0])
    print(f"{'median in ms, by own monsters':48}{0:8}{MAX_MONSTERS:8}")
    for title in _INTERACTIONS:
        print(f"{title:48}{median(latencies_ms[title, 0]):8.1f}{median(latencies_ms[title, MAX_MONSTERS]):8.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    asyncio.run(main(**vars(parser.parse_args())))
