"""The GM screen: a private thread whose only members are the campaign's GMs."""

from contextlib import suppress

import discord

from bot.campaign.model.game import Channel, ThreadSupport
from bot.campaign.runtime import outbox
from bot.campaign.runtime.campaign import Campaign
from bot.delivery import discord_errors, threads
from bot.delivery.channels import fetch_thread, get_or_fetch_thread, is_thread_member, start_thread
from bot.storage.database import Database

_THREAD_NAME = "GM screen"
MAX_MEMBER_LOOKUPS = 25  # requests per message; below 50, where Discord caps `member_count`
_TOO_MANY_MEMBERS_WARNING = (
    f"This campaign has more than {MAX_MEMBER_LOOKUPS} members, too many to look up in the GM screen, so rolls there "
    "stay sealed. For an open screen, ask the bot’s host to turn on Server Members Intent. "
    "Otherwise set screen to sealed with /campaign set."
)
_NON_GM_MEMBER_WARNING = (
    "Someone who is not a GM is in the GM screen, so rolls there stay sealed. "
    "Remove them from the thread, or delete it and I will make another."
)


class GmScreenManager:
    def __init__(self, client: discord.Client, database: Database) -> None:
        self._client = client
        self._database = database

    async def ensure_screen(self, campaign: Campaign) -> int:
        """Return the screen's thread ID with its members synchronized to the GMs, or 0 if no channel supports one."""
        channels = [parent for parent in campaign.game.config.channels if parent.thread_support is ThreadSupport.ALL]
        if campaign.discord_state.screen_id:
            await self._remove_former_gms(campaign)
        if not any(parent.id == campaign.discord_state.screen_parent_id for parent in channels):
            campaign.discord_state.screen_id = 0
        if not campaign.discord_state.screen_id:
            if not channels:
                campaign.discord_state.screen_member_ids = []
                return 0
            await self._create_screen(campaign, channels)
        state = campaign.discord_state
        state.failed_gm_ids = [user_id for user_id in state.failed_gm_ids if user_id in campaign.game.config.gm_ids]
        while missing_gm_ids := [
            gm_id for gm_id in campaign.game.config.gm_ids if gm_id not in state.screen_member_ids
        ]:
            screen_id = state.screen_id
            for gm_id in missing_gm_ids:
                await self._add_gm(campaign, gm_id)
            if state.screen_id == screen_id:  # otherwise the fallback thread replaced it, and lacks the earlier GMs
                break
        return state.screen_id

    async def has_only_gms(self, campaign: Campaign, thread_id: int) -> bool:
        """Return whether all members of `thread_id` are GMs.

        This queries Discord, because `screen_member_ids` omits invited users and may come from an old backup.
        """
        member_ids = await self._fetch_member_ids(thread_id)
        has_unknown_member = False
        if member_ids is None:
            candidate_ids = _get_known_member_ids(campaign)
            if len(candidate_ids) > MAX_MEMBER_LOOKUPS:
                await outbox.add_gm_warning(self._database, campaign, _TOO_MANY_MEMBERS_WARNING)
                return False
            # The count is approximate, so it is only a reason to seal, never evidence that a player is absent.
            thread = await fetch_thread(self._client, thread_id)
            member_ids = {user_id for user_id in candidate_ids if await is_thread_member(thread, user_id)}
            has_unknown_member = thread.member_count > len(member_ids) + 1  # the bot is a member too
        state = campaign.discord_state
        if absent_ids := set(state.screen_member_ids) - member_ids:  # the next message adds them again
            state.screen_member_ids = [user_id for user_id in state.screen_member_ids if user_id not in absent_ids]
            await outbox.save_discord_state(self._database, campaign)
        non_gm_ids = member_ids - set(campaign.game.config.gm_ids)
        # A GM removed during these requests is in `screen_member_ids`, so the next message removes them.
        if has_unknown_member or non_gm_ids - set(state.screen_member_ids):
            await outbox.add_gm_warning(self._database, campaign, _NON_GM_MEMBER_WARNING)
        return not (has_unknown_member or non_gm_ids)

    async def _fetch_member_ids(self, thread_id: int) -> set[int] | None:
        """Return the members of `thread_id` other than the bot, or None without the Server Members intent."""
        flags, bot_user = self._client.application_flags, self._client.user
        assert bot_user
        if flags.gateway_guild_members or flags.gateway_guild_members_limited:
            with suppress(discord.Forbidden):  # the intent was turned off after login
                thread = await get_or_fetch_thread(self._client, thread_id)
                return {member.id for member in await thread.fetch_members()} - {bot_user.id}
        return None

    async def _create_screen(self, campaign: Campaign, channels: list[Channel]) -> None:
        parent_id, thread_id = await threads.create_thread(self._client, channels, _THREAD_NAME, private=True)
        state = campaign.discord_state
        state.screen_id, state.screen_parent_id = thread_id, parent_id
        state.screen_member_ids, state.failed_gm_ids, state.invitable_screen_id = [], [], 0
        await outbox.save_discord_state(self._database, campaign)

    async def _add_gm(self, campaign: Campaign, gm_id: int) -> None:
        """Add `gm_id` to the screen. A permanent failure is reported once, and retried with each message."""
        try:
            await self._add_with_fallback(campaign, gm_id)
        except discord.HTTPException as error:
            if discord_errors.is_transient(error) or error.code in discord_errors.UNUSABLE_THREAD_CODES:
                raise
            if gm_id not in campaign.discord_state.failed_gm_ids:
                campaign.discord_state.failed_gm_ids = [*campaign.discord_state.failed_gm_ids, gm_id]
                await outbox.add_gm_warning(self._database, campaign, _format_add_failure(campaign, gm_id, error))
            return
        state = campaign.discord_state
        state.screen_member_ids = [*state.screen_member_ids, gm_id]
        state.failed_gm_ids = [user_id for user_id in state.failed_gm_ids if user_id != gm_id]
        await outbox.save_discord_state(self._database, campaign)

    async def _add_with_fallback(self, campaign: Campaign, gm_id: int) -> None:
        """Add `gm_id` to the screen, or switch to an invitable thread if that is forbidden.

        Discord does not document whether a thread's creator may add members while `invitable` is false.
        """
        state = campaign.discord_state
        try:
            await threads.set_membership(self._client, state.screen_id, gm_id, is_member=True)
        except discord.Forbidden as error:
            if error.code in discord_errors.UNUSABLE_THREAD_CODES or state.screen_id == state.invitable_screen_id:
                raise
            if not await self._add_to_invitable_screen(campaign, gm_id):
                raise
            previous_screen_id = state.screen_id
            state.screen_id, state.screen_member_ids = state.invitable_screen_id, []
            await outbox.save_discord_state(self._database, campaign)
            with suppress(*discord_errors.REQUEST_ERRORS):
                await threads.archive_thread(self._client, previous_screen_id)

    async def _add_to_invitable_screen(self, campaign: Campaign, gm_id: int) -> bool:
        """Return whether `gm_id` was added to the fallback thread, which is created once and reused by each retry.

        Editing `invitable` on the screen would require Manage Threads, but setting it on a new thread does not.
        """
        state = campaign.discord_state
        try:
            if not state.invitable_screen_id:
                state.invitable_screen_id = await start_thread(
                    self._client,
                    state.screen_parent_id,
                    _THREAD_NAME,
                    discord.ChannelType.private_thread,
                    invitable=True,
                )
                await outbox.save_discord_state(self._database, campaign)
            await threads.set_membership(self._client, state.invitable_screen_id, gm_id, is_member=True)
        except discord.HTTPException as error:
            if discord_errors.is_transient(error):
                raise
            if error.code in discord_errors.UNUSABLE_THREAD_CODES:
                state.invitable_screen_id = 0
            return False
        return True

    async def _remove_former_gms(self, campaign: Campaign) -> None:
        for former_gm_id in [
            user_id
            for user_id in campaign.discord_state.screen_member_ids
            if user_id not in campaign.game.config.gm_ids
        ]:
            try:
                await threads.set_membership(
                    self._client, campaign.discord_state.screen_id, former_gm_id, is_member=False
                )
            except discord.HTTPException as error:
                if discord_errors.is_transient(error):
                    raise
                # The former GM is still a member, so the thread must not be used again.
                if not isinstance(error, discord.NotFound):
                    campaign.discord_state.screen_id, campaign.discord_state.screen_member_ids = 0, []
                    await outbox.save_discord_state(self._database, campaign)
                    return
            state = campaign.discord_state
            state.screen_member_ids = [user_id for user_id in state.screen_member_ids if user_id != former_gm_id]
            await outbox.save_discord_state(self._database, campaign)


def _get_known_member_ids(campaign: Campaign) -> set[int]:
    owner_ids = (character.owner_id for character in campaign.game.characters.values() if character.owner_id)
    return {*campaign.game.config.gm_ids, *campaign.members, *owner_ids}


def _format_add_failure(campaign: Campaign, gm_id: int, error: discord.HTTPException) -> str:
    name = campaign.members[gm_id].nickname if gm_id in campaign.members else "a GM"
    if isinstance(error, discord.NotFound):
        advice = "If they have left the server, remove them with /campaign gm."
    else:
        advice = "They need View Channel here, and I need Send Messages in Threads."
    return f"I could not add {name} to the GM screen, and will try again. {advice} /pending has the rolls meanwhile."
