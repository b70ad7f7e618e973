"""Ends scenes whose thread or channel was deleted, so that their characters return to the main table."""

from collections.abc import Callable
from contextlib import suppress

import discord

from bot.campaign.actions import scenes
from bot.campaign.model.game import Scene
from bot.campaign.model.viewer import Caller, Member, Role
from bot.campaign.runtime.campaign import Campaign
from bot.campaign.runtime.service import CampaignService
from bot.delivery import discord_errors
from bot.delivery.outbox_sender import OutboxSender
from bot.errors import UserError

_SCENE_KEY_PREFIX = "scenes:"
_SNOWFLAKE_TIMESTAMP_UNIT = 2**22  # a Discord ID has 22 bits below its timestamp


class OrphanedSceneCleaner:
    def __init__(self, client: discord.Client, campaign_service: CampaignService, sender: OutboxSender) -> None:
        self._client = client
        self._campaign_service = campaign_service
        self._sender = sender

    async def check_scene(self, guild_id: int, channel_id: int) -> None:
        for campaign_id, _, key in await self._campaign_service.database.fetch_entity_keys_by_prefix(
            _SCENE_KEY_PREFIX, guild_id
        ):
            if key == f"{_SCENE_KEY_PREFIX}{channel_id}":
                await self._end_if_deleted(campaign_id, channel_id)

    async def check_all_scenes(self, is_guild_served: Callable[[int], bool], guild_id: int | None = None) -> None:
        """End every orphaned scene.

        Only channels missing from the gateway cache, such as archived threads, are fetched.
        """
        for campaign_id, campaign_guild_id, key in await self._campaign_service.database.fetch_entity_keys_by_prefix(
            _SCENE_KEY_PREFIX, guild_id
        ):
            channel_id = int(key.removeprefix(_SCENE_KEY_PREFIX))
            if is_guild_served(campaign_guild_id) and self._client.get_channel(channel_id) is None:
                await self._end_if_deleted(campaign_id, channel_id)

    async def _end_if_deleted(self, campaign_id: int, channel_id: int) -> None:
        if (
            not await self._is_channel_deleted(channel_id)
            or (campaign := await self._campaign_service.cache.fetch_campaign(campaign_id)) is None
        ):
            return
        if scene := campaign.game.scenes.get(channel_id):
            caller = self._build_bot_caller(campaign, scene)
            with suppress(UserError):  # the scene was ended concurrently
                await self._campaign_service.execute_action(
                    campaign, caller, lambda context: scenes.end_orphaned_scene(context, channel_id)
                )
            self._sender.start_delivery(campaign)

    async def _is_channel_deleted(self, channel_id: int) -> bool:
        """Return True only for an Unknown Channel error, not for missing access or a transient error."""
        try:
            await self._client.fetch_channel(channel_id)
        except discord_errors.REQUEST_ERRORS as error:
            return discord_errors.get_error_code(error) == discord_errors.UNKNOWN_CHANNEL
        return False

    def _build_bot_caller(self, campaign: Campaign, scene: Scene) -> Caller:
        """Return a `Caller` for the bot at the main table. Its ID is negative, so it cannot match an interaction's."""
        user, channels = self._client.user, campaign.game.main_channels
        assert user
        parent = next((channel for channel in channels if channel.id == scene.parent_id), channels[0])
        action_id = -discord.utils.time_snowflake(discord.utils.utcnow()) - scene.channel_id % _SNOWFLAKE_TIMESTAMP_UNIT
        return Caller(
            action_id, Member(user.id, user.name, user.name), campaign.guild_id, parent.id, parent, role=Role.ANYONE
        )
