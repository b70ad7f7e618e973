"""The data types of the fake server."""

import asyncio
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from fake_discord.message_payloads import Json

DISCORD_EPOCH_MS = 1_420_070_400_000


class BotFailureError(Exception):
    """The bot did not behave as a user requires."""


@dataclass
class FakeGuild:
    """A guild with one text channel and three members."""

    guild_id: int
    channel_id: int
    member_ids: dict[str, int]


@dataclass
class FakeMessage:
    id: int
    channel_id: int
    body: Json
    ephemeral_user_id: int | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    previous_bodies: list[Json] = field(default_factory=list)
    options_text: str = ""  # the command's options, which everyone who sees the response can read


@dataclass
class FakeInteraction:
    id: int
    user_id: int
    channel_id: int
    payload: Json
    options_text: str = ""
    response_event: asyncio.Event = field(default_factory=asyncio.Event)
    is_acknowledged: bool = False
    original_message: FakeMessage | None = None
    messages: list[FakeMessage] = field(default_factory=list)
    response_data: Json = field(default_factory=dict)


def generate_snowflakes() -> Iterator[int]:
    """Yield unique IDs that encode their creation time, as Discord's do."""
    for count in itertools.count():
        yield (time.time_ns() // 10**6 - DISCORD_EPOCH_MS) << 22 | count % (1 << 22)
