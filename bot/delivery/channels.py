"""Channel and thread requests by ID. discord.py evicts archived threads from its cache, so those are fetched first."""

from typing import Final

import discord

_ARCHIVE_AFTER_MINUTES: Final = 10_080


def _require_type[ChannelClass](channel: object, channel_class: type[ChannelClass]) -> ChannelClass:
    if not isinstance(channel, channel_class):
        raise discord.InvalidData(f"Expected a {channel_class.__name__}, but received a {type(channel).__name__}")
    return channel


async def get_or_fetch_thread(client: discord.Client, thread_id: int) -> discord.Thread:
    return _require_type(client.get_channel(thread_id) or await client.fetch_channel(thread_id), discord.Thread)


async def fetch_thread(client: discord.Client, thread_id: int) -> discord.Thread:
    """Return `thread_id` from Discord, bypassing the cache, whose `member_count` may be outdated."""
    return _require_type(await client.fetch_channel(thread_id), discord.Thread)


async def start_thread(
    client: discord.Client, parent_id: int, name: str, thread_type: discord.ChannelType, *, invitable: bool = False
) -> int:
    """Create a thread in `parent_id`, and return its ID."""
    parent = _require_type(client.get_channel(parent_id) or await client.fetch_channel(parent_id), discord.TextChannel)
    thread = await parent.create_thread(
        name=name, auto_archive_duration=_ARCHIVE_AFTER_MINUTES, type=thread_type, invitable=invitable
    )
    return thread.id


async def rename_and_unarchive_thread(client: discord.Client, thread_id: int, name: str) -> None:
    thread = await get_or_fetch_thread(client, thread_id)
    await thread.edit(name=name, archived=False)


async def set_thread_archived(client: discord.Client, thread_id: int, *, archived: bool) -> None:
    thread = await get_or_fetch_thread(client, thread_id)
    await thread.edit(archived=archived)


async def is_thread_member(thread: discord.Thread, member_id: int) -> bool:
    try:
        await thread.fetch_member(member_id)
    except discord.NotFound:
        return False
    return True
