"""`bleedout migrate`, `backup`, `restore` and `copy`."""

from argparse import Namespace
from pathlib import Path

from bot.hosting.config import Config, HostingError
from bot.hosting.integrity_check import check_campaign_integrity
from bot.rules.core.durations import format_count
from bot.storage import backup, snapshots
from bot.storage.engine import get_sqlite_path, parse_database_url
from bot.storage.migrate import migrate_database


async def run_database_command(config: Config, arguments: Namespace) -> str:
    """Run the subcommand `arguments.command`, and return the message for the operator."""
    match arguments.command:
        case "migrate":
            await migrate_database(config.url, config.backup_directory)
            return "The database is up to date."
        case "backup":
            path = arguments.file or snapshots.build_snapshot_path(config.backup_directory, "manual")
            await backup.back_up_database(config.url, path)
            return f"Backed up to {path}."
        case "restore":
            safety_backup_path = snapshots.build_snapshot_path(config.backup_directory, "before-restore")
            campaign_count = await backup.restore_database(
                arguments.file, config.url, safety_backup_path, check_campaign_integrity
            )
            message = f"Restored {format_count(campaign_count, 'campaign')}."
            return f"{message} What it replaced is in {safety_backup_path}." if safety_backup_path.exists() else message
        case _:
            return await _run_copy_command(config, arguments.source, arguments.target)


async def _run_copy_command(config: Config, source: str, target: str | None) -> str:
    path = get_sqlite_path(parse_database_url(source)) if "://" in source else Path(source)
    if path is None:
        raise HostingError("copy reads a SQLite database: to move any other, use backup and then restore.")
    campaign_count = await backup.restore_database(
        path, parse_database_url(target) if target else config.url, None, check_campaign_integrity
    )
    return f"Copied {format_count(campaign_count, 'campaign')}."
