"""Kills the bot under a load of hits, adjustments and modals, and checks each campaign's HP after every restart."""

import asyncio
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from benchmarks.commands import check_response
from benchmarks.hit_campaigns import create_campaigns, fetch_damage_taken
from fake_discord import FakeDiscord, FakeGuild, FakeInteraction

_CAMPAIGN_COUNT = 8
_REDELIVERY_TIMEOUT_SECONDS = 3


class Action(NamedTuple):
    kind: str
    interaction: FakeInteraction
    damage_delta: int  # the change in the damage that Tank has taken


@dataclass
class CampaignLoad:
    discord: FakeDiscord
    table: FakeGuild
    verified_damage: int = 0
    unverified_actions: list[Action] = field(default_factory=list)

    def _iterate_actions(self) -> Iterator[Action]:
        """Yield actions indefinitely. Reductions are cumulative, so a repeated adjustment changes the HP again."""
        discord, table = self.discord, self.table
        while True:
            yield Action("/hit", discord.build_command(table, "gm", "hit", {"target": "Tank", "damage": "11"}), 11)
            options = {"target": "Tank", "change": "-1"}
            yield Action("/adjust", discord.build_command(table, "gm", "adjust", options), -1)
            button = discord.build_component_interaction(table, "gm", "Adjust")
            yield Action("opened modal", button, 0)
            yield Action("Adjust modal", discord.build_modal_submission(table, "gm", button, {"amount": "-3"}), -3)
            menu = discord.build_context_menu_interaction(table, "gm", "Hit", "sam")
            yield Action("opened modal", menu, 0)
            yield Action("Hit modal", discord.build_modal_submission(table, "gm", menu, {"amount": "5"}), 5)

    async def send_actions(self) -> None:
        for action in self._iterate_actions():
            self.unverified_actions.append(action)
            check_response(action.kind, await self.discord.send_interaction(action.interaction))

    async def redeliver_last_actions(self) -> None:
        """Redeliver the interrupted interaction and the two acknowledged ones before it."""
        for action in self.unverified_actions[-3:]:
            await self.discord.dispatch_event("INTERACTION_CREATE", action.interaction.payload)
        with suppress(TimeoutError):  # the interrupted interaction may get no response
            async with asyncio.timeout(_REDELIVERY_TIMEOUT_SECONDS):
                await self.unverified_actions[-1].interaction.response_event.wait()

    async def verify_damage(self) -> bool:
        """Return whether each acknowledged action was applied exactly once, and the interrupted one at most once."""
        actions, self.unverified_actions = self.unverified_actions, []
        initial_damage = self.verified_damage
        self.verified_damage = await fetch_damage_taken(self.discord, self.table)
        damage_delta = self.verified_damage - initial_damage
        expected_deltas = {
            sum(action.damage_delta for action in actions),
            sum(action.damage_delta for action in actions if action.interaction.is_acknowledged),
        }
        if damage_delta not in expected_deltas:
            print(f"damage changed by {damage_delta}, expected {expected_deltas}; last action: {actions[-1].kind}")
        return damage_delta in expected_deltas


async def run_crash_test(kill_count: int, seed: int) -> bool:
    """Return whether no acknowledged action was lost and no redelivered action was applied twice."""
    rng = random.Random(seed)
    action_counts: Counter[str] = Counter()
    mismatch_count = 0
    with tempfile.TemporaryDirectory() as directory:
        async with FakeDiscord() as discord:
            loads = [CampaignLoad(discord, discord.add_guild()) for _ in range(_CAMPAIGN_COUNT)]
            await discord.launch_bot(Path(directory))
            await create_campaigns(discord, 1)
            for _ in range(kill_count):
                async with asyncio.TaskGroup() as task_group:
                    tasks = [task_group.create_task(load.send_actions()) for load in loads]
                    while not any(len(load.unverified_actions) > 2 for load in loads):
                        await asyncio.sleep(0.01)  # the first actions after a restart are slow
                    await asyncio.sleep(rng.uniform(0.05, 0.25))
                    for task in tasks:
                        task.cancel()
                    await discord.kill_processes()
                await discord.launch_bot(Path(directory))
                await asyncio.gather(*(load.redeliver_last_actions() for load in loads))
                await discord.wait_until_idle(0.1)
                for load in loads:
                    action_counts.update(action.kind for action in load.unverified_actions)
                    mismatch_count += not await load.verify_damage()
    print(f"{kill_count} kills under load: {', '.join(f'{count} {kind}' for kind, count in action_counts.items())}")
    print(f"{mismatch_count} of {kill_count * _CAMPAIGN_COUNT} HP checks found a lost or duplicated action")
    return mismatch_count == 0
