"""`bleedout doctor --channel`: sends each kind of Discord request that the bot needs, and then cleans up."""

import io
from collections.abc import Awaitable, Callable
from functools import partial

import discord
from discord import ChannelType

from bot.delivery import channels, discord_errors, threads

_TITLE = "Bleedout check"
_PUBLIC_THREAD_TYPES = frozendict(
    {ChannelType.text: ChannelType.public_thread, ChannelType.news: ChannelType.news_thread}
)
_VOICE_CHANNEL_TYPES = (ChannelType.voice, ChannelType.stage_voice)
_SEND_IN_THREADS_REMEDY = "Grant the bot Send Messages in Threads."
_MANAGE_THREADS_REMEDY = "Grant the bot Manage Threads."


class _MemberNotFoundError(Exception):
    """The thread member lookup, which an open GM screen requires, did not find a member who was just added."""


class ChannelCheck:
    """Checks the bot's permissions in one channel, printing a line per step.

    Steps that depend on a failed step are skipped.
    """

    def __init__(self, client: discord.Client, channel_id: int, member_id: int | None) -> None:
        self._client = client
        self._channel_id = channel_id
        self._member_id = member_id
        self._channel_type = ChannelType.text
        self._messages: list[discord.Message] = []
        self._thread_ids: list[int] = []
        self._has_passed = True

    async def run_checks(self) -> bool:
        """Run all steps, and return whether they all succeeded."""
        remedy = "Check the ID, invite the bot to that server, and grant it View Channel."
        if not await self._run_step("See the channel", remedy, self._fetch_channel_type):
            return False
        if self._channel_type in (ChannelType.category, ChannelType.forum, ChannelType.media):
            print("FAIL  Nothing can be posted there. Give the ID of a channel or a post inside it.")
            return False
        try:
            await self._check_messages()
            if self._channel_type in _PUBLIC_THREAD_TYPES:
                await self._check_thread("public", _PUBLIC_THREAD_TYPES[self._channel_type])
            if self._channel_type is ChannelType.text:
                await self._check_thread("private", ChannelType.private_thread)
            else:
                print("skip  This kind of channel holds no GM screen. For a thread, check its channel too.")
        finally:
            await self._clean_up()
        return self._has_passed

    async def _run_step(self, description: str, remedy: str, request: Callable[[], Awaitable[object]]) -> bool:
        try:
            await request()
        except discord_errors.REQUEST_ERRORS as error:
            if discord_errors.is_transient(error):
                remedy = "Discord or the network is in trouble: try again later."
            cause = discord_errors.format_error_for_log(error)
        except _MemberNotFoundError as error:
            cause = str(error)
        else:
            print(f"ok    {description}.", flush=True)
            return True
        print(f"FAIL  {description} ({cause}). {remedy}", flush=True)
        self._has_passed = False
        return False

    async def _fetch_channel_type(self) -> None:
        channel = await self._client.fetch_channel(self._channel_id)
        self._channel_type = getattr(channel, "type", ChannelType.private)

    async def _check_messages(self) -> None:
        if self._channel_type in _VOICE_CHANNEL_TYPES:
            permission_names = "Connect, Send Messages"
        elif self._channel_type in (ChannelType.public_thread, ChannelType.private_thread, ChannelType.news_thread):
            permission_names = "Send Messages in Threads"
        else:
            permission_names = "Send Messages"
        remedy = f"Grant the bot {permission_names} and Embed Links."
        if not await self._run_step("Post a card", remedy, partial(self._send_embed, self._channel_id)):
            return
        message = self._messages[-1]
        await self._run_step("Edit a card", remedy, partial(self._edit_embed, message))
        await self._run_step("Attach a file", "Grant the bot Attach Files.", self._send_attachment)
        await self._run_step("Read earlier messages", "Grant the bot Read Message History.", message.fetch)

    async def _check_thread(self, visibility: str, thread_type: ChannelType) -> None:
        async def create_thread() -> None:
            self._thread_ids.append(await channels.start_thread(self._client, self._channel_id, _TITLE, thread_type))

        if not await self._run_step(
            f"Start a {visibility} thread", f"Grant the bot Create {visibility.title()} Threads.", create_thread
        ):
            return
        thread_id = self._thread_ids[-1]
        await self._run_step(
            f"Post in the {visibility} thread", _SEND_IN_THREADS_REMEDY, partial(self._send_embed, thread_id)
        )
        if thread_type is ChannelType.private_thread:
            await self._check_members(thread_id)
        set_archived = partial(channels.set_thread_archived, self._client, thread_id)
        if await self._run_step(
            f"Archive the {visibility} thread", _MANAGE_THREADS_REMEDY, partial(set_archived, archived=True)
        ):
            await self._run_step(
                f"Reopen the {visibility} thread", _SEND_IN_THREADS_REMEDY, partial(set_archived, archived=False)
            )

    async def _check_members(self, thread_id: int) -> None:
        if (member_id := self._member_id) is None:
            print("skip  To try adding and removing a GM, give --member with the ID of someone who is no moderator.")
            return
        remedy = f"Check the member's ID, and that they have View Channel. {_SEND_IN_THREADS_REMEDY}"
        if not await self._run_step("Add the member", remedy, partial(self._add_member, thread_id, member_id)):
            return
        thread_id = self._thread_ids[-1]  # the invitable thread, if `_add_member` created one
        remedy = "Keep the campaign's screen setting on sealed."
        await self._run_step("Find the member in the thread", remedy, partial(self._find_member, thread_id, member_id))
        remove_member = partial(threads.set_membership, self._client, thread_id, member_id, is_member=False)
        await self._run_step("Remove the member", _MANAGE_THREADS_REMEDY, remove_member)

    async def _send_embed(self, channel_id: int) -> None:
        embed = discord.Embed(title=_TITLE, description="The host is checking what the bot may do here.")
        self._messages.append(await self._client.get_partial_messageable(channel_id).send(embed=embed))

    async def _edit_embed(self, message: discord.Message) -> None:
        await message.edit(embed=discord.Embed(title=_TITLE, description="This will be deleted in a moment."))

    async def _send_attachment(self) -> None:
        file = discord.File(io.BytesIO(_TITLE.encode()), "check.txt")
        self._messages.append(await self._client.get_partial_messageable(self._channel_id).send(file=file))

    async def _add_member(self, thread_id: int, member_id: int) -> None:
        """Add `member_id` to `thread_id`, falling back to a new invitable thread as the GM screen does."""
        try:
            await threads.set_membership(self._client, thread_id, member_id, is_member=True)
        except discord.Forbidden:
            self._thread_ids.append(
                await channels.start_thread(
                    self._client, self._channel_id, _TITLE, ChannelType.private_thread, invitable=True
                )
            )
            await threads.set_membership(self._client, self._thread_ids[-1], member_id, is_member=True)

    async def _find_member(self, thread_id: int, member_id: int) -> None:
        thread = await channels.fetch_thread(self._client, thread_id)
        if not await channels.is_thread_member(thread, member_id):
            raise _MemberNotFoundError("Discord does not report them as a member")

    async def _clean_up(self) -> None:
        remedy = f"Delete what is named “{_TITLE}” by hand."
        for message in self._messages:
            if message.channel.id == self._channel_id:
                await self._run_step("Delete a message", remedy, message.delete)
        for thread_id in self._thread_ids:
            await self._run_step("Put away a thread", remedy, partial(self._delete_or_archive_thread, thread_id))

    async def _delete_or_archive_thread(self, thread_id: int) -> None:
        thread = await channels.fetch_thread(self._client, thread_id)
        try:
            await thread.delete()
        except discord.Forbidden:  # deletion requires Manage Threads, which the bot does not request
            await threads.request_with_unarchive(
                self._client, thread_id, partial(channels.set_thread_archived, self._client, thread_id, archived=True)
            )
            print(f"note  A thread named “{_TITLE}” is left archived. A moderator can delete it.")
