"""Measure the delay to another campaign from every command at ten times the usual size, and at the stated limits.

python -m benchmarks.limits [substring of a title, such as "limits"]
"""

import asyncio
import gc
import sys
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path
from random import Random

from benchmarks import campaigns
from benchmarks.commands import ScriptRunner, Timings
from benchmarks.scenarios import SCRIPTS, TEARDOWN_SCRIPT
from bot.campaign.actions.monster_list import MAX_ENTRIES
from bot.campaign.actions.tables import MAX_TOTAL_TABLE_LENGTH
from bot.campaign.model.game import MAX_ENCOUNTERS, MAX_MONSTERS
from bot.campaign.model.limits import MAX_INJURIES_AND_SCARS
from bot.campaign.model.targets import MAX_LIST_ITEMS
from bot.parsers.limits import MAX_EFFECT_LENGTH, MAX_JSON_VALUES, MAX_TABLE_ROWS
from bot.rules.core.character import MAX_CHARACTERS, MAX_INJURIES, MAX_NAME_LENGTH
from bot.rules.mechanics.effects import MAX_EFFECTS
from fake_discord import BotFailureError, FakeDiscord

_LARGE_PARTY_SIZE = 60
_MAX_LISTED_COMMANDS = 12


def build_limits_script() -> str:
    """Return a script that fills a campaign with injured characters, then runs each command on all of them."""
    groups = [f"{letter} 1-{99 if letter == 'A' else 100}" for letter in "ABCDEFGHIJ"]
    all_targets = f'"target:{", ".join(groups)}"'
    longest_name = "ﷺ" * MAX_NAME_LENGTH
    longest_list = ",".join(["A 1"] * MAX_LIST_ITEMS)
    monster_list = ",".join(f"B{index}x" for index in range(MAX_ENTRIES))
    dice = "+".join(["100d1"] * 20)
    lines = [
        "/campaign start rules:mixed # -",
        "/monster import file:monsters.zip",
        "[Confirm] # monsters",
        *(f'/encounter save name:E{index} "monsters:{monster_list}"' for index in range(MAX_ENCOUNTERS)),
        "/encounter list",
        "? /monster add monsters:b",
        "/monster add monsters:E0",
        "/undo # of monsters",
        f"/character add name:{longest_name} hp:999999 player:@sam",
        *(f"/character add name:{group[0]} hp:9999 count:{group[4:]} mook:false" for group in groups),
        *[f"/injury add target:{longest_name} injury:shaken"] * (MAX_INJURIES - 1),
        *[f"/injury add {all_targets} injury:shaken"] * (MAX_INJURIES_AND_SCARS // MAX_CHARACTERS - 1),
        *(
            f"/effect add target:{longest_name} name:E{index} damage:1 save:15 secret:{is_secret} {interval}"
            for index in range(MAX_EFFECTS)
            for is_secret, interval in (("false", ""), ("true", "every:1d"))
        ),
        f"/status target:{longest_name} # a sheet",
        f"? /injury edit target:{longest_name} injury:s",
        f"? /hit target:{longest_name}",
        f"/odds target:{longest_name}",
        f"/roll dice:{dice}",
        f'/hit "target:{longest_list}" damage:1 # the longest list',
        f"/turn add {all_targets} initiative:1d20",
        "/turn next",
        f"/hit {all_targets} damage:{dice}",
        "/undo",
        "/redo",
        '/adjust "target:A 1" change:half',
        '/history "target:A 1" # one character',
        "/round",
        "/status",
        "/pending",
        "/history",
        "[Download]",
        "/board",
        f"/injury edit {all_targets} injury:shaken note:{'n' * 300}",
        f"/injury reveal {all_targets}",
        f"/care {all_targets} tended:true",
        f"/character edit {all_targets} max_hp:+1",
        f"/con damage {all_targets} amount:1",
        "/table import file:longest.csv name:Own",
        "/table list name:Own",
        "/table roll name:Own",
        "/character export",
        "/campaign export",
        "/campaign import file:campaign.json",
        "[Confirm] # a campaign",
        "/undo # of an import",
        f"/heal {all_targets} amount:1 source:potion",
        "/fight end",
        "/time span:1y",
        "/undo # of a skip",
        f"/kill {all_targets}",
        f"/revive {all_targets}",
        f"/character remove {all_targets}",
        "/character import file:widest.json",
        "/undo # of removing",
    ]
    return "\n".join(f"gm {line}" for line in lines) + TEARDOWN_SCRIPT


def write_largest_files(directory: Path) -> None:
    length = min(
        MAX_EFFECT_LENGTH, MAX_TOTAL_TABLE_LENGTH // MAX_TABLE_ROWS // 2
    )  # leaves capacity for the other tables
    rows = (f"{number},Row {number},{'x' * length}" for number in range(1, MAX_TABLE_ROWS + 1))
    (directory / "longest.csv").write_text("\n".join([f"d{MAX_TABLE_ROWS},name,effect", *rows]))
    with zipfile.ZipFile(directory / "monsters.zip", "w") as archive:
        for index in range(MAX_MONSTERS):
            archive.writestr(f"{index}.csv", f"Name,Max HP\nB{index}x,9\n")
    actor = (directory / "actor.json").read_text(encoding="utf-8").lstrip()
    padding = "".join(f'"{number:x}":0,' for number in range(MAX_JSON_VALUES * 4 // 5))
    (directory / "widest.json").write_text("{" + padding + actor[1:], encoding="utf-8")


def read_worker_peak_megabytes(bot_pid: int) -> float:
    """Return the summed peak resident memory of the child processes of `bot_pid`. Linux only."""
    children = [
        pid
        for children_path in Path(f"/proc/{bot_pid}/task").glob("*/children")
        for pid in children_path.read_text().split()
    ]
    return sum(int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) for pid in children) / 1024


def print_slowest_commands(measure: str, timings: Timings) -> None:
    for command in sorted(timings, key=lambda command: -max(timings[command]))[:_MAX_LISTED_COMMANDS]:
        print(f"  {command:44} {measure} {max(timings[command]):4.0f} ms", flush=True)


async def main() -> None:
    rng = Random(1)
    ids = iter(range(1 << 59, 1 << 60))
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        campaigns.write_input_files(directory, rng)
        write_largest_files(directory)
        async with FakeDiscord() as discord:
            background_table = discord.add_guild()
            runners = {}
            async with campaigns.open_offline_service(directory, 1) as service:
                await campaigns.build_campaign(service, background_table, ids, "fortitude", ["Tank"], 0)
                for rules, script in SCRIPTS.items():
                    table, character_names = discord.add_guild(), campaigns.generate_names(_LARGE_PARTY_SIZE, rng)
                    await campaigns.build_campaign(service, table, ids, rules, character_names, 1_000)
                    formatted_script = script.format(many=",".join(character_names))
                    runners[f"{rules}, {_LARGE_PARTY_SIZE} characters"] = ScriptRunner(
                        discord, table, directory, formatted_script
                    )
            runners["at the limits"] = ScriptRunner(discord, discord.add_guild(), directory, build_limits_script())
            bot = await discord.launch_bot(directory)
            await discord.wait_until_idle(2)
            gc.disable()  # pauses in this process would be measured as bot latency
            for title, runner in runners.items():
                if " ".join(sys.argv[1:]) not in title:
                    continue
                background_timings: Timings = defaultdict(list)
                await runner.run_script(background_timings, background_table)
                worker_megabytes = read_worker_peak_megabytes(bot.pid)
                print(f"{title}: bot {discord.get_memory_megabytes():.0f} MB, worker {worker_megabytes:.0f} MB")
                print_slowest_commands("held up another campaign for", background_timings)
                print_slowest_commands("was answered in", runner.response_timings)
            failures = [failure for runner in runners.values() for failure in runner.failures]
            if errors := discord.collect_errors() + failures:
                raise BotFailureError(errors[0])


if __name__ == "__main__":
    asyncio.run(main())
