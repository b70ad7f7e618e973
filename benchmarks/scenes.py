"""Measure a hit among 1,000 characters and 50 scenes against one in a new campaign, and 10,000 pending reminders.

python -m benchmarks.scenes
"""

import asyncio
import gc
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

from benchmarks import campaigns
from benchmarks.effects import read_cpu_time_ms
from bot.campaign.actions import roster, scenes, settings
from bot.campaign.actions.character_input import CharacterInput
from bot.campaign.model.game import CampaignConfig, Channel, Game
from bot.campaign.model.viewer import Caller, Member
from bot.campaign.runtime.service import CampaignService
from bot.rules.core.durations import DAY
from fake_discord import BotFailureError, FakeDiscord, FakeGuild

_HIT_COUNT = 60
_ROUND_COUNT = 7
_REMINDER_COUNT = 10_000
_IDLE_SECONDS = 12
_POLL_COUNT = 200
_HIT_OPTIONS = {"target": "Tank", "damage": "1"}


async def _build_campaign(
    service: CampaignService, table: FakeGuild, ids: Iterator[int], scene_count: int, characters_per_scene: int
) -> None:
    """Build a campaign with `scene_count` scenes. `table.channel` is the last scene, if any, and contains Tank."""
    gm, player = (Member(table.member_ids[name], name, name) for name in ("gm", "ada"))
    channels = [Channel(next(ids)) for _ in range(scene_count)] + [Channel(table.channel_id)]

    def create_caller(channel: Channel) -> Caller:
        return Caller(next(ids), gm, table.guild_id, channel.id, channel)

    game = Game(CampaignConfig("Benchmark", "5e", (gm.id,), tuple(channels)))
    campaign, _ = await service.create_campaign(
        create_caller(channels[0]), game, partial(settings.start_campaign, missing_permissions=[])
    )
    character_names = [*campaigns.generate_names(max(scene_count, 1) * characters_per_scene - 1, Random(1)), "Tank"]
    for index, channel in enumerate(channels[1:] or channels):
        if scene_count:
            start_handler = partial(scenes.start_scene, name=f"Scene {index}", missing_permissions=[])
            await service.execute_action(campaign, create_caller(channel), start_handler)
        for name in character_names[index * characters_per_scene : (index + 1) * characters_per_scene]:
            character_input = CharacterInput(name, max_hp=99_999, player=player if name == "Tank" else None)
            await service.execute_action(
                campaign, create_caller(channel), partial(roster.add_characters, character_input=character_input)
            )
            campaign.outbox_messages.clear()
    if scene_count:
        tank = next(character for character in campaign.game.characters.values() if character.name == "Tank")
        if tank.scene_id != table.channel_id:
            await service.execute_action(
                campaign, create_caller(channels[-1]), partial(scenes.add_to_scene, target="Tank")
            )


async def _measure_hit_ms(discord: FakeDiscord, table: FakeGuild, pid: int) -> tuple[float, float]:
    """Return the median wall-clock time and the mean CPU time of a hit, in milliseconds."""
    times = []
    start_cpu_ms = read_cpu_time_ms(pid)
    for _ in range(_HIT_COUNT):
        start_time = time.perf_counter()
        await discord.send_command(table, "gm", "hit", _HIT_OPTIONS)
        times.append(1000 * (time.perf_counter() - start_time))
    return median(times), (read_cpu_time_ms(pid) - start_cpu_ms) / _HIT_COUNT


async def measure_hits(directory: Path) -> bool:
    async with FakeDiscord() as discord:
        tables = [discord.add_guild(), discord.add_guild()]
        ids = iter(range(1 << 59, 1 << 60))
        async with campaigns.open_offline_service(directory, 1) as service:
            await _build_campaign(service, tables[0], ids, 0, 6)
            await _build_campaign(service, tables[1], ids, 50, 20)
        bot = await discord.launch_bot(directory)
        gc.disable()  # pauses in this process would be measured as bot latency
        rounds = [[await _measure_hit_ms(discord, table, bot.pid) for table in tables] for _ in range(_ROUND_COUNT)]
        if errors := discord.collect_errors():
            raise BotFailureError(errors[0])
    with closing(sqlite3.connect(directory / "bot.db")) as connection:
        tanks = connection.execute("SELECT value ->> 'hp' FROM parts WHERE value ->> 'name' = 'Tank'").fetchall()
    if tanks != [(99_999 - _HIT_COUNT * _ROUND_COUNT,)] * 2:
        raise BotFailureError("not every acknowledged hit was applied")
    print(f"{'a hit, in ms':12}{'new':>8}{'large':>8}{'ratio':>8}")
    ratios = []
    for column, title in enumerate(("answer", "processor")):
        new, large = (median(round_results[table][column] for round_results in rounds) for table in (0, 1))
        ratios.append(large / new)
        print(f"{title:12}{new:8.2f}{large:8.2f}{large / new:8.2f}", flush=True)
    return max(ratios) <= 2


async def measure_reminders(directory: Path, count: int) -> None:
    """Measure polling and idle cost with `count` reminders, each in its own campaign, which has no game to load."""
    async with campaigns.open_offline_service(directory, 1) as service:
        now = int(time.time())
        with closing(sqlite3.connect(directory / "bot.db")) as connection, connection:
            rows = [(campaign_id, now + DAY + campaign_id) for campaign_id in range(1, count + 1)]
            connection.executemany("INSERT INTO campaigns (id, guild_id, venue) VALUES (?, ?, '{}')", rows)
            connection.executemany(
                "INSERT INTO reminders (campaign_id, place, action_id, due_at) VALUES (?, 0, 1, ?)", rows
            )
        await service.database.fetch_due_reminders(now)
        start_time = time.process_time()
        for _ in range(_POLL_COUNT):
            await service.database.fetch_due_reminders(now)
        poll_ms = 1000 * (time.process_time() - start_time) / _POLL_COUNT
    async with FakeDiscord() as discord:
        discord.add_guild()
        bot = await discord.launch_bot(directory)
        await asyncio.sleep(7)  # wait for the daily backup
        start_cpu_ms = read_cpu_time_ms(bot.pid)
        await asyncio.sleep(_IDLE_SECONDS)  # long enough to include a poll
        idle_cpu_ms = (read_cpu_time_ms(bot.pid) - start_cpu_ms) / _IDLE_SECONDS
        print(
            f"{count:6,} reminders: {poll_ms:.2f} ms a poll, idle {idle_cpu_ms:.1f} ms a second, "
            f"{discord.get_memory_megabytes():.0f} MB"
        )


async def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        is_fast = await measure_hits(Path(name))
    with tempfile.TemporaryDirectory() as empty_directory, tempfile.TemporaryDirectory() as populated_directory:
        await measure_reminders(Path(empty_directory), 0)
        await measure_reminders(Path(populated_directory), _REMINDER_COUNT)
    return is_fast


if __name__ == "__main__":
    sys.exit(not asyncio.run(main()))
