"""Creates and unarchives threads, and maintains one thread per fight that has ticks."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import discord

from bot.campaign.model.game import Channel, Game, ThreadSupport
from bot.campaign.runtime import outbox
from bot.campaign.runtime.campaign import Campaign
from bot.delivery import channels, discord_errors, private_api
from bot.storage.database import Database
from bot.views.markdown import truncate_text

_MAX_ENDED_FIGHT_THREADS = 20
EDIT_TIMEOUT_SECONDS = 3.0
_PUBLIC_THREAD_TYPES = frozendict(
    {
        ThreadSupport.ALL: discord.ChannelType.public_thread,
        ThreadSupport.PUBLIC: discord.ChannelType.news_thread,
    }
)


class FightThreadManager:
    """Manages fight threads by ID, because discord.py evicts archived threads from its cache."""

    def __init__(self, client: discord.Client, database: Database) -> None:
        self._client = client
        self._database = database
        self._creation_locks: WeakKeyDictionary[Campaign, asyncio.Lock] = WeakKeyDictionary()

    async def ensure_fight_thread(self, campaign: Campaign, fight_id: int, name: str, channel_id: int) -> int:
        """Return the thread ID for `fight_id`, creating it if needed, or 0 if the channel supports no threads."""
        async with self._creation_locks.setdefault(campaign, asyncio.Lock()):
            if fight_id not in campaign.discord_state.fight_thread_ids:
                preferred_channel = campaign.game.get_channel_or_first(channel_id)
                if preferred_channel.thread_support is ThreadSupport.NONE:
                    return 0
                fallback_channels = [
                    candidate
                    for candidate in campaign.game.main_channels
                    if candidate != preferred_channel and candidate.thread_support in _PUBLIC_THREAD_TYPES
                ]
                thread_id = await self._reuse_spare_thread(campaign, preferred_channel, name)
                if not thread_id:
                    _, thread_id = await create_thread(
                        self._client, [preferred_channel, *fallback_channels], name, private=False
                    )
                _record_fight_thread(campaign, fight_id, thread_id)
                await outbox.save_discord_state(self._database, campaign)
            return campaign.discord_state.fight_thread_ids[fight_id]

    async def _reuse_spare_thread(self, campaign: Campaign, parent: Channel, name: str) -> int:
        spare_thread = campaign.discord_state.spare_thread
        if spare_thread and spare_thread[0] == parent.id:
            campaign.discord_state.spare_thread = None
            with suppress(*discord_errors.REQUEST_ERRORS):
                await _rename_thread(self._client, spare_thread[1], name)
                return spare_thread[1]
        return 0

    async def mark_thread_spare(self, campaign: Campaign, fight_id: int, channel_id: int) -> None:
        """Reserve the thread of the undone fight `fight_id` for the next fight."""
        if thread_id := campaign.discord_state.fight_thread_ids.pop(fight_id, 0):
            campaign.discord_state.spare_thread = (channel_id, thread_id)
            await outbox.save_discord_state(self._database, campaign)

    async def try_archive_thread(self, thread_id: int) -> None:
        with suppress(*discord_errors.REQUEST_ERRORS):  # Discord eventually archives idle threads automatically
            await archive_thread(self._client, thread_id)

    async def archive_all_threads(self, campaign: Campaign) -> None:
        for fight_id in _get_open_fight_ids(campaign.game):
            if thread_id := campaign.discord_state.fight_thread_ids.get(fight_id):
                await self.try_archive_thread(thread_id)
        if screen_id := campaign.discord_state.screen_id:
            with suppress(*discord_errors.REQUEST_ERRORS):
                await _rename_thread(self._client, screen_id, f"Deleted campaign: {campaign.game.config.name}")
            await self.try_archive_thread(screen_id)


def _get_open_fight_ids(game: Game) -> set[int]:
    fights = [game.fight, *(scene.fight for scene in game.scenes.values())]
    return {fight.id for fight in fights if fight}


def _record_fight_thread(campaign: Campaign, fight_id: int, thread_id: int) -> None:
    """Record `thread_id` for `fight_id`, keeping the entries of all open fights and the most recent ended ones."""
    state, open_fight_ids = campaign.discord_state, _get_open_fight_ids(campaign.game)
    ended_fight_ids = [
        recorded_fight_id for recorded_fight_id in state.fight_thread_ids if recorded_fight_id not in open_fight_ids
    ]
    for recorded_fight_id in ended_fight_ids[:-_MAX_ENDED_FIGHT_THREADS]:
        del state.fight_thread_ids[recorded_fight_id]
    state.fight_thread_ids[fight_id] = thread_id


async def _edit_with_timeout(client: discord.Client, request: Coroutine[Any, Any, None]) -> None:
    """Await `request`, and raise `TimeoutError` after `EDIT_TIMEOUT_SECONDS`.

    Discord allows two renames of a thread in 10 minutes, and discord.py sleeps until that limit resets. It can sleep
    again while it handles the cancellation, so this does not await the cancelled task, as `asyncio.timeout` would.
    """
    task = asyncio.create_task(request)
    try:
        await asyncio.wait([task], timeout=EDIT_TIMEOUT_SECONDS)
        if not task.done():
            await private_api.wait_for_global_rate_limit(client)
    finally:
        was_pending = task.cancel()
    if was_pending:
        raise TimeoutError(f"The thread edit took more than {EDIT_TIMEOUT_SECONDS} seconds")
    task.result()


async def _rename_thread(client: discord.Client, thread_id: int, name: str) -> None:
    """Rename and unarchive `thread_id`."""
    await _edit_with_timeout(client, channels.rename_and_unarchive_thread(client, thread_id, _format_thread_name(name)))


async def archive_thread(client: discord.Client, thread_id: int) -> None:
    await _edit_with_timeout(client, channels.set_thread_archived(client, thread_id, archived=True))


async def request_with_unarchive(
    client: discord.Client, thread_id: int, request: Callable[[], Awaitable[object]]
) -> None:
    """Call `request`. If it fails because `thread_id` is archived, unarchive the thread and call it again."""
    try:
        await request()
    except discord.HTTPException as error:
        if error.code != discord_errors.THREAD_ARCHIVED:
            raise
        await channels.set_thread_archived(client, thread_id, archived=False)
        await request()


async def set_membership(client: discord.Client, thread_id: int, member_id: int, *, is_member: bool) -> None:
    thread = await channels.get_or_fetch_thread(client, thread_id)
    request = thread.add_user if is_member else thread.remove_user
    await request_with_unarchive(client, thread_id, partial(request, discord.Object(member_id)))


async def create_thread(client: discord.Client, parents: list[Channel], name: str, *, private: bool) -> tuple[int, int]:
    """Create a thread in the first of `parents` that still exists. Return the parent and thread IDs."""
    parent, *fallback_channels = parents
    thread_type = discord.ChannelType.private_thread if private else _PUBLIC_THREAD_TYPES[parent.thread_support]
    try:
        thread_id = await channels.start_thread(client, parent.id, _format_thread_name(name), thread_type)
    except discord.NotFound:
        if not fallback_channels:
            raise
        return await create_thread(client, fallback_channels, name, private=private)
    return parent.id, thread_id


def _format_thread_name(name: str) -> str:
    return truncate_text(name.replace("@", "@\u200b"), 100)  # Discord repeats the name in a system message
