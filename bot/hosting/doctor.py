"""`bleedout doctor`: checks the configuration, the database, the token and optionally a channel."""

import os
from pathlib import Path

import discord

from bot.hosting.channel_check import ChannelCheck
from bot.hosting.config import Config, HostingError
from bot.hosting.integrity_check import check_campaign_integrity
from bot.hosting.process import log_in
from bot.storage.backup import check_database
from bot.storage.engine import StorageError, get_sqlite_path


async def run_diagnostics(config: Config, channel_id: int | None = None, member_id: int | None = None) -> None:
    if member_id is not None and channel_id is None:
        raise HostingError("--member needs --channel.")
    print("ok    Settings are valid.")
    has_passed = True
    for check in (_check_database_access, _check_backups):
        try:
            print(f"ok    {await check(config)}")
        except (HostingError, StorageError) as error:
            print(f"FAIL  {error}")
            has_passed = False
    has_passed &= await _check_discord(config, channel_id, member_id)
    if not has_passed:
        raise HostingError("Mend what is marked FAIL, and run this again.")


async def _check_database_access(config: Config) -> str:
    path = get_sqlite_path(config.url)
    if path:
        _require_writable(path, "The database")
        if not path.exists():
            return f"The database will be created at {path}."
        _require_writable(path.parent, "The database’s folder")
    status_message = await check_database(config.url)
    await check_campaign_integrity(config.url)
    return status_message


async def _check_backups(config: Config) -> str:
    if get_sqlite_path(config.url) is None or not config.backups_kept:
        return "No daily backups are made: run bleedout backup on a schedule."
    _require_writable(config.backup_directory, "The backup folder")
    return f"Daily backups go to {config.backup_directory}, and the newest {config.backups_kept} are kept."


async def _check_discord(config: Config, channel_id: int | None, member_id: int | None) -> bool:
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    async with discord.Client(intents=discord.Intents(guilds=True)) as client:
        try:
            await log_in(client, config.token)
        except HostingError as error:
            print(f"FAIL  {error}")
            return False
        print(f"ok    Discord accepts the token, as {client.user}.")
        return channel_id is None or await ChannelCheck(client, channel_id, member_id).run_checks()


def _require_writable(path: Path, description: str) -> None:
    nearest_existing_path = next(
        candidate for candidate in (path.absolute(), *path.absolute().parents) if os.path.exists(candidate)
    )
    if not os.access(nearest_existing_path, os.W_OK) or (
        nearest_existing_path != path.absolute() and not nearest_existing_path.is_dir()
    ):
        raise HostingError(f"{description} cannot be written at {path}.")
