"""`bleedout run`: migrate, connect, serve until a stop signal, and shut down gracefully."""

import asyncio
import gc
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import AsyncExitStack, suppress

import aiohttp
import discord

from bot.campaign.runtime.service import CampaignService
from bot.client import Bleedout
from bot.delivery import discord_errors
from bot.hosting import logs, periodic_tasks
from bot.hosting.config import CERTIFICATE_ERROR_MESSAGE, INVALID_TOKEN_MESSAGE, Config, HostingError
from bot.storage.database import Database
lazy from bot.hosting import health  # most hosts do not need its dependencies


async def run_bot(config: Config) -> None:
    token, url = config.token, config.url
    logs.configure_logging(config.log_level, token)
    await _migrate_in_subprocess()
    async with AsyncExitStack() as stack:
        database = Database(url)
        stack.push_async_callback(database.close)
        client = Bleedout(CampaignService(database), shard_count=config.shard_count, shard_ids=config.shard_ids)
        await stack.enter_async_context(client)
        await log_in(client, token)
        print(f"Invite the bot to your server: {client.build_invite_url()}", flush=True)
        if config.health_port:
            stack.push_async_callback(
                (await health.start_health_server(client, config.health_host, config.health_port)).cleanup
            )
        for task in periodic_tasks.start_periodic_tasks(client, config):
            stack.callback(task.cancel)
        _tune_interpreter()
        await _serve_until_stopped(client)


async def _migrate_in_subprocess() -> None:
    """Run the migrations in a subprocess, because importing Alembic would permanently add about 10% to the bot's
    memory.
    """
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"}
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", "bot", "migrate", env=environment, stdout=DEVNULL, stderr=PIPE
    )
    _, error_output = await process.communicate()
    if process.returncode:
        raise HostingError(error_output.decode(errors="replace").strip())


async def log_in(client: discord.Client, token: str) -> None:
    try:
        await client.login(token)
    except aiohttp.ClientConnectorCertificateError:  # must precede ValueError, its base class
        raise HostingError(CERTIFICATE_ERROR_MESSAGE) from None
    except discord.LoginFailure, ValueError:  # a token containing a line break is an invalid header value
        raise HostingError(INVALID_TOKEN_MESSAGE) from None
    except discord_errors.REQUEST_ERRORS as error:
        raise HostingError(
            f"Discord cannot be reached ({discord_errors.format_error_for_log(error)}): check the network."
        ) from None


def _tune_interpreter() -> None:
    gc.collect()
    gc.freeze()  # exclude objects created at startup from later collections
    gc.set_threshold(20_000, 10, 10)
    # so that a long action in a thread releases the GIL to the event loop promptly
    sys.setswitchinterval(0.0005)


async def _serve_until_stopped(client: Bleedout) -> None:
    stop_event = asyncio.Event()
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):  # on Windows, Ctrl+C cancels this task instead
            asyncio.get_running_loop().add_signal_handler(signal_number, stop_event.set)
    connect_task, stop_task = asyncio.create_task(client.connect()), asyncio.create_task(stop_event.wait())
    try:
        await asyncio.wait([connect_task, stop_task], return_when=asyncio.FIRST_COMPLETED)
        if connect_task.done():
            connect_task.result()
    except discord_errors.GATEWAY_ERRORS as error:
        cause = (
            f"code {error.code}"
            if isinstance(error, discord.ConnectionClosed)
            else discord_errors.format_error_for_log(error)
        )
        raise HostingError(f"Discord closed the connection ({cause}): check the token and SHARD_COUNT.") from None
    finally:
        await client.close()
        connect_task.cancel()
        stop_task.cancel()
