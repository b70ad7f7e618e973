"""Measure the latency of every interaction in a new and a large campaign, and the delay to another campaign.

python -m benchmarks.commands [--seed 1] [--repeats 5] [--entries 50000]
"""

import argparse
import asyncio
import gc
import re
import shlex
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median

from benchmarks import campaigns
from benchmarks.scenarios import SCRIPTS, TEARDOWN_SCRIPT
from bot.views.pagination import WARNING_COLOR
from fake_discord import BotFailureError, FakeDiscord, FakeGuild, FakeInteraction, extract_text

Timings = dict[str, list[float]]


def _retarget_to_message(menu: FakeInteraction, text: str) -> None:
    """Convert the user context-menu interaction `menu` into one on a message from that user containing `text`."""
    data = menu.payload["data"]
    message = {
        "id": str(menu.id), "channel_id": str(menu.channel_id), "author": data["resolved"]["users"][data["target_id"]],
        "content": text, "type": 0, "embeds": [], "attachments": [], "components": [], "edited_timestamp": None,
    }  # fmt: skip
    data |= {"type": 3, "target_id": message["id"], "resolved": {"messages": {message["id"]: message}}}


def check_response(label: str, interaction: FakeInteraction) -> None:
    """Raise `BotFailureError`, naming `label`, if the response to `interaction` is a user error."""
    for message in interaction.messages[:1]:
        text, embed = extract_text(message.body), message.body["embeds"][0]
        if embed["color"] == WARNING_COLOR and "title" not in embed and "**" not in text:
            raise BotFailureError(f"`{label}` answered: {text}")


class ScriptRunner:
    def __init__(self, discord: FakeDiscord, table: FakeGuild, directory: Path, script: str) -> None:
        self.discord = discord
        self.table = table
        self.directory = directory
        self.script = script
        self.response_timings: Timings = defaultdict(list)  # recorded with or without a background table
        self.failures: list[str] = []
        self.modal_interaction: FakeInteraction | None = None
        self.other_channel_id = next(discord.id_generator)
        discord.channels[self.other_channel_id] = discord.channels[table.channel_id] | {
            "id": str(self.other_channel_id)
        }

    def _iterate_interactions(self, line: str) -> Iterator[tuple[str, FakeInteraction]]:
        """Yield `(name, interaction)` for `line`. A modal submission is built only after the previous response."""
        discord = self.discord
        table = self.table
        actor, _, command_text = line.partition(" ")
        member_name, _, channel_name = actor.partition("@")
        if button_match := re.fullmatch(r"\[(.*)\] ?(.*)", command_text):
            yield (
                f"[{button_match[1]}]",
                discord.build_component_interaction(table, member_name, button_match[1], button_match[2]),
            )
            return
        tokens = [token for token in shlex.split(command_text) if ":" not in token]
        options = dict(token.split(":", 1) for token in shlex.split(command_text) if ":" in token)
        if "file" in options:
            options["file"] = str(self.directory / options["file"])
        if tokens[0] == ">":
            menu = discord.build_context_menu_interaction(table, member_name, tokens[1], tokens[2])
            if tokens[3:]:
                _retarget_to_message(menu, tokens[3])
            yield f"right-click {tokens[1]}", menu
            if options:
                yield f"{tokens[1]} form", discord.build_modal_submission(table, member_name, menu, options)
        elif tokens[0] == "=":
            if self.modal_interaction is None:
                raise BotFailureError("no modal is open")
            yield "modal", discord.build_modal_submission(table, member_name, self.modal_interaction, options)
        elif tokens[0] == "?":
            focus = list(options)[-1]
            yield (
                f"autocomplete {focus}",
                discord.build_command(table, member_name, " ".join(tokens[1:])[1:], options, focused_option=focus),
            )
        else:
            yield (
                " ".join(tokens),
                discord.build_command(
                    table, member_name, " ".join(tokens)[1:], options, self.other_channel_id if channel_name else None
                ),
            )

    async def run_script(self, timings: Timings, background_table: FakeGuild | None = None) -> None:
        """Run the script and record latencies in `timings`.

        With `background_table`, record the maximum latency of that table's continuous hits instead.
        """
        for line in self.script.strip().splitlines():
            try:
                await self._run_line(line, timings, background_table)
            except BotFailureError as failure:
                self.failures.append(f"{line[:80]}: {failure}")
                print(self.failures[-1], file=sys.stderr)
        self.discord.messages.clear()

    async def _run_line(self, line: str, timings: Timings, background_table: FakeGuild | None) -> None:
        line, _, label = line.partition(" # ")
        for name, interaction in self._iterate_interactions(line):
            start_time = time.perf_counter()
            send_task = asyncio.create_task(self._send_interaction(interaction))
            max_latency = await self._measure_max_latency(send_task, background_table) if background_table else 0
            response_time = await send_task
            if label != "refused":
                check_response(name, interaction)
            if "custom_id" in interaction.response_data:
                self.modal_interaction = interaction
            self._save_export(interaction)
            if label != "-":
                latency = max_latency or response_time - start_time
                title = f"{name} ({label})" if label else name
                timings[title].append(1000 * latency)
                self.response_timings[title].append(1000 * (response_time - start_time))

    async def _send_interaction(self, interaction: FakeInteraction) -> float:
        await self.discord.send_interaction(interaction)
        response_time = time.perf_counter()
        await asyncio.sleep(0.03)  # let the outbox drain
        return response_time

    async def _measure_max_latency(self, send_task: asyncio.Task[float], background_table: FakeGuild) -> float:
        max_latency = 0.0
        while not send_task.done():
            start_time = time.perf_counter()
            hit = await self.discord.send_command(background_table, "gm", "hit", {"target": "Tank", "damage": "0"})
            max_latency = max(max_latency, time.perf_counter() - start_time)
            del self.discord.messages[hit.messages[0].id], self.discord.interactions[hit.id]
        return max_latency

    def _save_export(self, interaction: FakeInteraction) -> None:
        for message in interaction.messages[:1]:
            for name, content in message.files.items():
                if name == "campaign.json":
                    (self.directory / name).write_bytes(content)


async def main(seed: int, repeats: int, entries: int) -> None:
    rng = Random(seed)
    new_timings: Timings = defaultdict(list)
    old_timings: Timings = defaultdict(list)
    background_timings: Timings = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        campaigns.write_input_files(directory, rng)
        async with FakeDiscord() as discord:
            runners: list[tuple[ScriptRunner, Timings]] = []
            background_table, ids = discord.add_guild(), iter(range(1 << 59, 1 << 60))
            async with campaigns.open_offline_service(directory, seed) as service:
                await campaigns.build_campaign(service, background_table, ids, "fortitude", ["Tank"], 0)
                for rules, script in SCRIPTS.items():
                    # A full history is slow to build and costs the same in every ruleset, so only the first gets one.
                    for character_count, entry_count, timings in (
                        (5, 0, new_timings),
                        (499, entries if not runners else entries // 50, old_timings),
                    ):
                        table, character_names = discord.add_guild(), campaigns.generate_names(character_count, rng)
                        await campaigns.build_campaign(service, table, ids, rules, character_names, entry_count)
                        target_list = ",".join(character_names[:100])
                        runners.append(
                            (ScriptRunner(discord, table, directory, script.format(many=target_list)), timings)
                        )
            await discord.launch_bot(directory)
            await discord.wait_until_idle(2)
            gc.collect()
            gc.disable()  # pauses in this process would be measured as bot latency
            for runner, timings in runners:
                for _ in range(repeats):
                    await runner.run_script(timings)
                for _ in range(min(repeats, 3) if timings is old_timings else 0):
                    await runner.run_script(background_timings, background_table)
                runner.script = TEARDOWN_SCRIPT
                if runner is runners[1][0]:
                    await runner.run_script(background_timings, background_table)
                else:
                    await runner.run_script(timings)
            errors = [*discord.collect_errors(), *(failure for runner, _ in runners for failure in runner.failures)]
            peak_megabytes = discord.get_memory_megabytes()
    print(f"{'median, in ms':44}{'new':>8}{'old':>8}{'old/new':>9}{'worst':>8}{'holds up':>10}")
    for name in sorted(
        old_timings.keys() & new_timings.keys() & background_timings.keys(), key=lambda name: -median(old_timings[name])
    ):
        new_median, old_median, worst = (
            median(new_timings[name]),
            median(old_timings[name]),
            max(*new_timings[name], *old_timings[name]),
        )
        print(
            f"{name:44}{new_median:8.1f}{old_median:8.1f}{old_median / new_median:9.1f}"
            f"{worst:8.1f}{median(background_timings[name]):10.1f}"
        )
    print(f"peak memory {peak_megabytes:.0f} MB")
    if errors:
        raise BotFailureError(f"{len(errors)} errors, of which the first is: {errors[0]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in {"seed": 1, "repeats": 5, "entries": 50_000}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    asyncio.run(main(**vars(parser.parse_args())))
