"""Measure a round, a year and a century with effects and afflictions, and the delay to another campaign.

python -m benchmarks.effects [ruleset]
"""

import asyncio
import gc
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import campaigns
from benchmarks.commands import ScriptRunner, Timings
from fake_discord import BotFailureError, FakeDiscord

_REPEAT_COUNT = 5
_GROUP_SIZE = 100
_LONG_ADVANCES = ("/time span:1y", "/time span:100y")


class _Scenario(NamedTuple):
    effects: Sequence[str]  # the options of each effect that every character gets
    commands: Sequence[str]
    group_names: str = "ABCDE"  # one letter for each group of `_GROUP_SIZE` characters
    hp: int = 200


_SCENARIOS = {
    "burning and raging": _Scenario(
        ['name:Burning "damage:1d6 fire" save:18', 'name:Rage "duration:1 minute" resist:physical'],
        ["/round"],
    ),
    "regenerating and cursed": _Scenario(
        ["name:Regeneration healing:10 stopped_by:fire", "name:Curse damage:1d4"],
        ["/round", *_LONG_ADVANCES],
    ),
    "daily fever, 3 saves": _Scenario(["name:Fever damage:1d4 every:1d save:12 successes:3"], _LONG_ADVANCES, "AB"),
    "daily damage, no save": _Scenario(["name:Fever damage:1d4 every:1d"], _LONG_ADVANCES, "AB", hp=200_000),
    "daily damage until death": _Scenario(["name:Fever damage:1d4 every:1d"], _LONG_ADVANCES, "AB"),
    "daily rot until death": _Scenario(["name:Rot max_hp:-3 every:1d"], _LONG_ADVANCES, "AB"),
    "daily resisted damage": _Scenario(
        ['name:Fever "damage:1d4 fire" resist:fire every:1d'], _LONG_ADVANCES, "AB", hp=200_000
    ),
    "daily healing": _Scenario(["name:Tonic healing:1d4 every:1d"], _LONG_ADVANCES, "AB"),
}


def _build_setup_script(rules: str, scenario: _Scenario) -> str:
    targets = ", ".join(f"{letter} 1-{_GROUP_SIZE}" for letter in scenario.group_names)
    lines = [
        f"/campaign start rules:{rules}",
        *(
            f"/character add name:{letter} hp:{scenario.hp} count:{_GROUP_SIZE} mook:false"
            for letter in scenario.group_names
        ),
        "/fight start",
        *(f'/effect add "target:{targets}" {effect}' for effect in scenario.effects),
    ]
    return "\n".join(f"gm {line}" for line in lines)


def read_cpu_time_ms(pid: int) -> float:
    """Return the CPU time used by all threads of `pid`, which is nearly independent of other load."""
    return (
        sum(int(stat_path.read_text().split()[0]) for stat_path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6
    )


async def _measure_command(runner: ScriptRunner, pid: int, command: str) -> tuple[float, float]:
    """Return the wall-clock and CPU milliseconds until the response to `command`."""
    discord = runner.discord
    name, *options = command[1:].split()
    await discord.wait_until_idle(0.3)
    start_time = time.perf_counter()
    start_cpu_ms = read_cpu_time_ms(pid)
    await discord.send_command(runner.table, "gm", name, dict(option.split(":") for option in options))
    times = 1000 * (time.perf_counter() - start_time), read_cpu_time_ms(pid) - start_cpu_ms
    await discord.send_command(runner.table, "gm", "undo", {})
    return times


async def main(rules: str = "5e") -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        async with FakeDiscord() as discord:
            background_table = discord.add_guild()
            async with campaigns.open_offline_service(directory, 1) as service:
                await campaigns.build_campaign(
                    service, background_table, iter(range(1 << 59, 1 << 60)), "fortitude", ["Tank"], 0
                )
            runners = [ScriptRunner(discord, discord.add_guild(), directory, "") for _ in _SCENARIOS]
            bot = await discord.launch_bot(directory)
            gc.disable()  # pauses in this process would be measured as bot latency
            print(f"{'median, in ms':44}{'answer':>8}{'processor':>11}{'holds up':>10}")
            for runner, (scenario_name, scenario) in zip(runners, _SCENARIOS.items(), strict=True):
                runner.script = _build_setup_script(rules, scenario)
                await runner.run_script(defaultdict(list))
                for command in scenario.commands:
                    wall_times, cpu_times = zip(
                        *[await _measure_command(runner, bot.pid, command) for _ in range(_REPEAT_COUNT)], strict=True
                    )
                    background_timings: Timings = defaultdict(list)
                    runner.script = f"gm {command}\ngm /undo # -\n" * _REPEAT_COUNT
                    await runner.run_script(background_timings, background_table)
                    background_latency = median(background_timings[command.split()[0]])
                    title = f"{scenario_name}: {command}"
                    print(
                        f"{title:44}{median(wall_times):8.0f}{median(cpu_times):11.0f}{background_latency:10.0f}",
                        flush=True,
                    )
            if errors := discord.collect_errors():
                raise BotFailureError(errors[0])


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
