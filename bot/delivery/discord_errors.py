"""Classification and formatting of Discord errors."""

import logging
import traceback

import aiohttp
import discord

log = logging.getLogger(__name__)

REQUEST_ERRORS = (
    discord.HTTPException,
    discord.RateLimited,
    discord.InvalidData,
    aiohttp.ClientError,
    OSError,
    TimeoutError,
)
GATEWAY_ERRORS = (discord.ConnectionClosed, discord.GatewayNotFound, *REQUEST_ERRORS)
UNKNOWN_CHANNEL, UNKNOWN_MESSAGE, UNKNOWN_WEBHOOK = 10003, 10008, 10015
ALREADY_ACKNOWLEDGED, TOO_MANY_EDITS, THREAD_ARCHIVED, THREAD_LOCKED = 40060, 30046, 50083, 160005
UNUSABLE_THREAD_CODES = (UNKNOWN_CHANNEL, THREAD_ARCHIVED, THREAD_LOCKED)
_MISSING_ACCESS, _MISSING_PERMISSIONS, _BLOCKED_BY_AUTOMOD = 50001, 50013, 200000


def get_error_code(error: BaseException) -> int:
    return error.code if isinstance(error, discord.HTTPException) else 0


def is_transient(error: BaseException) -> bool:
    """Return whether the request that raised `error` could succeed on a retry."""
    if not isinstance(error, discord.HTTPException):
        return not isinstance(error, discord.InvalidData)
    return error.status >= 500 or error.status == 429 or error.code == TOO_MANY_EDITS


def format_error_for_log(error: BaseException) -> str:
    """Return the HTTP status and Discord code of `error`, or its class name.

    `str(error)` is not used because it may contain an interaction token.
    """
    if isinstance(error, discord.HTTPException):
        return f"HTTP {error.status}, code {error.code}"
    return type(error).__name__


def format_advice(error: BaseException, permissions: str) -> str:
    """Return instructions with which a GM can fix `error`. `permissions` names those that the request needs."""
    code = get_error_code(error)
    if code in (_MISSING_ACCESS, _MISSING_PERMISSIONS) or (isinstance(error, discord.Forbidden) and not code):
        return f"I lack a permission there. Please grant me View Channel, {permissions} and Embed Links."
    if code == UNKNOWN_CHANNEL:
        return "The channel is gone. Use /campaign link in another."
    if code == _BLOCKED_BY_AUTOMOD:
        return "AutoMod blocked it. Exempt my role, or change the name that it objects to."
    return f"Discord would not take it ({format_error_for_log(error)})."


def log_unexpected_error(error: BaseException) -> None:
    """Log the type and traceback of `error`. Its message is omitted because it may contain a secret roll."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("Unexpected %s. Traceback (most recent call last):\n%s", type(error).__name__, frames)
