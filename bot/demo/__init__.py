"""Runs the real bot on a temporary database, with SimCord's preview page in place of Discord."""

import asyncio
import signal
import tempfile
import webbrowser
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from random import Random

import simcord

from bot.campaign.runtime.service import CampaignService
from bot.client import Bleedout
from bot.demo.party import OPENING_SEED, create_demo_campaign, run_opening_commands
from bot.demo.preview_proxy import PreviewProxy
from bot.storage.database import Database
from bot.storage.engine import build_sqlite_url
from bot.storage.migrate import migrate_database


async def run_demo(ruleset_key: str, port: int, *, open_browser: bool) -> None:
    async with AsyncExitStack() as stack:
        database_url = build_sqlite_url(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "demo.db")
        await migrate_database(database_url)
        database = Database(database_url)
        stack.push_async_callback(database.close)
        rng = Random(OPENING_SEED)
        campaign_service = CampaignService(database, rng)
        client = Bleedout(campaign_service, shard_count=1)
        env = await stack.enter_async_context(simcord.run(client, check_errors=False, settle_timeout=15))
        table_channel, scene_channel, members = await create_demo_campaign(env, ruleset_key)
        await run_opening_commands(table_channel, members[0], ruleset_key)
        rng.seed()  # only the opening commands are deterministic
        proxy = PreviewProxy(env, campaign_service, table_channel, scene_channel, members)
        stack.push_async_callback(proxy.close_server)
        demo_url = await proxy.start_server(port)
        print(f"The demo ({ruleset_key} rules) is at {demo_url}\nNothing is saved. Press Ctrl+C to stop.", flush=True)
        if open_browser:
            await asyncio.to_thread(webbrowser.open, demo_url)
        stop_event = asyncio.Event()
        with suppress(NotImplementedError):  # Windows has no SIGTERM handler
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop_event.set)
        await stop_event.wait()
