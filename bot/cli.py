"""The `bleedout` command. A startup failure is reported as one sentence, without a traceback."""

import argparse
import asyncio
import io
import sys
from collections.abc import Coroutine
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bot.hosting import config
from bot.hosting.config import HostingError
from bot.rules import DEFAULT_RULESET_KEY, RULESETS
from bot.storage.engine import StorageError

# These load discord.py or Alembic, which are slow to import.
lazy from bot.demo import run_demo
lazy from bot.hosting import database_commands, doctor, process


def build_parser() -> argparse.ArgumentParser:
    root_parser = argparse.ArgumentParser(
        prog="bleedout", description="Wounds, bleeding, dying and recovery, on Discord."
    )
    subparsers = root_parser.add_subparsers(dest="command", required=True)
    subparsers.add_parser("run", help="run the bot")
    demo_parser = subparsers.add_parser("demo", help="play in a browser, with no Discord")
    start_parser = subparsers.add_parser("start", help="run if there is a token, else the demo")
    for subparser in (demo_parser, start_parser):
        subparser.add_argument(
            "--rules", choices=list(RULESETS), default=DEFAULT_RULESET_KEY, help="the demo's ruleset"
        )
        subparser.add_argument("--port", type=int, default=0, help="the demo's port; any free one by default")
        subparser.add_argument("--no-browser", action="store_true", help="only print the demo's address")
    doctor_parser = subparsers.add_parser("doctor", help="check the settings, the database and the token")
    doctor_parser.add_argument(
        "--channel", type=int, metavar="ID", help="also try each kind of request in that channel"
    )
    doctor_parser.add_argument(
        "--member", type=int, metavar="ID", help="whom to add to a private thread there, and remove"
    )
    subparsers.add_parser("migrate", help="bring the database up to date, as run does by itself")
    backup_parser = subparsers.add_parser("backup", help="copy the database to a file, even while the bot runs")
    backup_parser.add_argument("file", type=Path, nargs="?", help="by default, a new file in the backup folder")
    restore_parser = subparsers.add_parser("restore", help="replace all data with a backup's, even while the bot runs")
    restore_parser.add_argument("file", type=Path)
    copy_parser = subparsers.add_parser("copy", help="copy a SQLite database into an empty one, such as PostgreSQL")
    copy_parser.add_argument("source", help="a SQLite file or URL")
    copy_parser.add_argument("target", nargs="?", help="a database URL; DATABASE_URL by default")
    return root_parser


def main() -> None:
    arguments = build_parser().parse_args()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        with suppress(KeyboardInterrupt):
            is_bot_command = arguments.command == "run" or (
                arguments.command == "start" and config.load_config().discord_token
            )
            run_coroutine = _run_with_uvloop if is_bot_command else asyncio.run
            run_coroutine(_dispatch_command(arguments))
    except (HostingError, StorageError) as error:
        sys.exit(str(error))


def _run_with_uvloop(coroutine: Coroutine[Any, Any, None]) -> None:
    """Run `coroutine` on uvloop if it is installed, otherwise on asyncio. uvloop has no Windows build."""
    runner = import_module("uvloop") if find_spec("uvloop") else asyncio
    runner.run(coroutine)


async def _dispatch_command(arguments: argparse.Namespace) -> None:
    """Run `arguments.command`."""
    if arguments.command == "demo":
        await _start_demo(arguments)
        return
    settings = config.load_config()
    match arguments.command:
        case "start" if not settings.discord_token:
            print(f"{config.MISSING_TOKEN_MESSAGE}\nUntil then, here is the demo.", flush=True)
            await _start_demo(arguments)
        case "run" | "start":
            await process.run_bot(settings)
        case "doctor":
            await doctor.run_diagnostics(settings, arguments.channel, arguments.member)
        case _:
            print(await database_commands.run_database_command(settings, arguments))


async def _start_demo(arguments: argparse.Namespace) -> None:
    if find_spec("simcord") is None:
        raise HostingError('The demo needs the demo extra: pip install ".[demo]" in the project\'s folder.')
    try:
        await run_demo(arguments.rules, arguments.port, open_browser=not arguments.no_browser)
    except OSError as error:
        raise HostingError(f"The demo cannot start: {error.strerror or error}.") from None
