"""Logging configuration that excludes tokens and message bodies at every level."""

import logging
import re
from typing import Any, override

from bot.delivery import discord_errors

_INTERACTION_TOKEN = re.compile(r"(/(?:webhooks|interactions)/[0-9]+/)[^/\s'\"?]+")


class _RedactingFormatter(logging.Formatter):
    def __init__(self, token: str) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._token = token

    @override
    def formatException(self, ei: Any) -> str:
        """Format a gateway error as one line: discord.py logs a full traceback for each routine disconnect."""
        is_gateway_error = isinstance(ei[1], discord_errors.GATEWAY_ERRORS)
        return discord_errors.format_error_for_log(ei[1]) if is_gateway_error else super().formatException(ei)

    @override
    def format(self, record: logging.LogRecord) -> str:
        return _INTERACTION_TOKEN.sub(r"\1[token]", super().format(record).replace(self._token, "[token]"))


def configure_logging(level: str, token: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter(token))
    # At DEBUG, discord.py prints message bodies and aiosqlite prints rows.
    logging.basicConfig(level=max(logging.INFO, logging.getLevelNamesMapping()[level]), handlers=[handler])
    logging.getLogger("bot").setLevel(level)
    logging.getLogger("discord.client").setLevel(logging.WARNING)
    # the storage layer logs these errors without row data
    logging.getLogger("sqlalchemy").setLevel(logging.CRITICAL)
