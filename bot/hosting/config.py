"""Host configuration, from the environment or from `.env` in the working directory."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, override

import msgspec
from dotenv import dotenv_values
from msgspec import Meta
from sqlalchemy import URL

from bot.storage.engine import get_sqlite_path, parse_database_url

MISSING_TOKEN_MESSAGE = (
    "DISCORD_TOKEN is not set: make an application in Discord's Developer Portal, press Reset Token on its Bot page, "
    "and put DISCORD_TOKEN=your-token in a file named .env."
)
INVALID_TOKEN_MESSAGE = (
    "Discord rejected DISCORD_TOKEN: press Reset Token on your application's Bot page, and use the new one."
)
CERTIFICATE_ERROR_MESSAGE = (
    "Python cannot verify Discord's certificate: with python.org's Python on macOS, run Install Certificates.command "
    "in its folder under Applications; elsewhere, check the clock, the system's CA certificates and any proxy."
)


class HostingError(Exception):
    """A startup or administration error, with a one-sentence message for the operator."""


class Config(msgspec.Struct, rename="upper"):
    discord_token: str = ""
    database_url: str = "sqlite+aiosqlite:///data/bleedout.db"
    backup_dir: str = ""
    backups_kept: Annotated[int, Meta(ge=0)] = 7
    shard_count: Annotated[int, Meta(ge=1)] | None = None
    shard_ids: list[int] | None = None
    health_port: Annotated[int, Meta(ge=1, le=65_535)] | None = None
    health_host: str = "127.0.0.1"
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    @override
    def __repr__(self) -> str:
        return "Config(...)"  # the fields contain a token and a password

    @property
    def url(self) -> URL:
        return parse_database_url(self.database_url)

    @property
    def token(self) -> str:
        if not self.discord_token:
            raise HostingError(MISSING_TOKEN_MESSAGE)
        return self.discord_token

    @property
    def backup_directory(self) -> Path:
        default_directory = (get_sqlite_path(self.url) or Path("data/bleedout.db")).parent / "backups"
        return Path(self.backup_dir) if self.backup_dir else default_directory


def load_config() -> Config:
    try:
        variables = {
            **dotenv_values(".env", encoding="utf-8-sig"),
            **{key: value for key, value in os.environ.items() if value},
        }
    except OSError, UnicodeDecodeError:
        raise HostingError("The file .env cannot be read: check its permissions, and save it as UTF-8.") from None
    values: dict[str, Any] = {key.upper(): value.strip() for key, value in variables.items() if value}
    if "SHARD_IDS" in values:
        values["SHARD_IDS"] = values["SHARD_IDS"].strip("[]").replace(",", " ").split()
    values["LOG_LEVEL"] = values.get("LOG_LEVEL", "INFO").upper()
    try:
        config = msgspec.convert(values, Config, strict=False)
    except msgspec.ValidationError as error:
        problem, _, setting = str(error).partition(" - at `$.")
        raise HostingError(f"{setting.rstrip('`')} is not valid: {problem}.") from None
    if not all(0 <= shard_id < (config.shard_count or 0) for shard_id in config.shard_ids or ()):
        raise HostingError("SHARD_IDS needs SHARD_COUNT, and each ID must be from 0 to one less than that.")
    return config
