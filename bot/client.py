"""The Discord client: its cogs, its command tree, and its startup and shutdown handling."""

import asyncio
import logging
import sys
import time
from contextlib import suppress
from typing import Any, override

import discord
from discord import app_commands
from discord.ext import commands

from bot.campaign.runtime import retention
from bot.campaign.runtime.service import CampaignService
from bot.cogs import (
    adjustments,
    campaigns,
    characters,
    combat,
    components,
    downtime,
    effects,
    encounters,
    fights,
    general,
    history,
    injuries,
    monsters,
    reports,
    rulings,
    scenes,
    status,
    tables,
    turn_forms,
)
from bot.cogs.context_menus import build_context_menus
from bot.cogs.support import authorization
from bot.cogs.support.callers import PERMISSION_LABELS
from bot.cogs.support.dispatcher import Dispatcher
from bot.cogs.support.interaction_context import InteractionContext, attach_context
from bot.delivery import discord_errors, identify_schedule, recovery
from bot.delivery.orphaned_scenes import OrphanedSceneCleaner
from bot.errors import UserError
from bot.storage.engine import StorageError

log = logging.getLogger(__name__)

COGS = (
    combat.CombatCommands,
    adjustments.AdjustmentCommands,
    fights.FightCommands,
    effects.EffectCommands,
    injuries.InjuryCommands,
    downtime.DowntimeCommands,
    status.StatusCommands,
    history.HistoryCommands,
    characters.CharacterCommands,
    monsters.MonsterCommands,
    encounters.EncounterCommands,
    campaigns.CampaignCommands,
    scenes.SceneCommands,
    tables.TableCommands,
    general.GeneralCommands,
    rulings.RulingComponents,
    reports.ReportComponents,
    turn_forms.TurnFormComponents,
)
_SHUTDOWN_TIMEOUT_SECONDS = 8  # Docker sends SIGKILL after 10


class BleedoutCommandTree(app_commands.CommandTree["Bleedout"]):
    @override
    def add_command(self, command: authorization.AnyCommand | app_commands.Group, /, **options: Any) -> None:
        """Add `command`. Raise `TypeError` if it declares no role, or one of its options declares no sensitivity."""
        for subcommand in command.walk_commands() if isinstance(command, app_commands.Group) else [command]:
            if not isinstance(subcommand, app_commands.Group):
                authorization.get_access_policy(subcommand)
                authorization.get_option_sensitivities(subcommand)
        super().add_command(command, **options)

    @override
    async def interaction_check(self, interaction: discord.Interaction[Bleedout]) -> bool:
        """Deduplicate and authorize `interaction`. discord.py calls this before every command and autocomplete, and
        runs neither if it returns False.
        """
        dispatcher, command = self.client.dispatcher, interaction.command
        reply = None
        if interaction.type is not discord.InteractionType.autocomplete:
            reply = dispatcher.claim_interaction(interaction)
            if reply is None:
                return False
        try:
            if command is None:
                raise UserError("That command no longer exists. /help lists the commands.")
            access = authorization.get_access_policy(command)
            sensitivities = authorization.get_supplied_sensitivities(interaction, command)
            attach_context(interaction, InteractionContext(reply, access.role, sensitivities))
            await authorization.authorize_interaction(dispatcher, interaction, access)
        except Exception as error:
            if reply is None:
                with suppress(*discord_errors.REQUEST_ERRORS):
                    await interaction.response.autocomplete([])
            else:
                await dispatcher.send_error_response(reply, error)
            return False
        return True

    @override
    async def on_error(self, interaction: discord.Interaction[Bleedout], error: app_commands.AppCommandError) -> None:
        if interaction.type is not discord.InteractionType.autocomplete:
            dispatcher = self.client.dispatcher
            await dispatcher.send_error_response(dispatcher.get_reply(interaction), error.__cause__ or error)


class Bleedout(commands.AutoShardedBot):
    def __init__(self, campaign_service: CampaignService, **shard_options: Any) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # voice is unused
        super().__init__(
            command_prefix=commands.when_mentioned,
            help_command=None,
            tree_cls=BleedoutCommandTree,
            intents=discord.Intents(guilds=True),
            allowed_mentions=discord.AllowedMentions.none(),
            allowed_contexts=app_commands.AppCommandContext(guild=True, dm_channel=True),
            allowed_installs=app_commands.AppInstallationType(guild=True),
            max_messages=None,
            guild_ready_timeout=1,
            **shard_options,
        )
        self.dispatcher = Dispatcher(self, campaign_service)
        self._orphaned_scenes = OrphanedSceneCleaner(self, campaign_service, self.dispatcher.sender)
        self._has_recovered = False

    async def load_commands(self) -> None:
        cogs = [cog_class(self.dispatcher) for cog_class in COGS]
        for cog in (*cogs, components.ComponentRouter(self.dispatcher, cogs)):
            await self.add_cog(cog)
        for menu in build_context_menus(self.dispatcher):
            self.tree.add_command(menu)

    @override
    async def setup_hook(self) -> None:
        await self.load_commands()
        try:
            # Discord rate-limits syncs, so once commands exist, only the process with shard 0 syncs them.
            if self.is_guild_served(0) or not await self.tree.fetch_commands():
                await self.tree.sync()
        except discord_errors.REQUEST_ERRORS as error:
            log.error(
                "Command sync failed, so Discord shows the previous commands: %s",
                discord_errors.format_error_for_log(error),
            )

    @override
    async def launch_shard(self, gateway: Any, shard_id: int, *, initial: bool = False) -> None:
        """Wait for the IDENTIFY slot of `shard_id`, because discord.py staggers logins only within one process.

        The documented `before_identify_hook` runs with the socket open, which would time out during a long wait.
        """
        if self.shard_ids is not None:
            concurrency = (await self.fetch_session_start_limits()).max_concurrency
            await asyncio.sleep(
                identify_schedule.compute_identify_delay(shard_id, self.shard_count or 1, concurrency, time.time())
            )
            initial = True  # otherwise discord.py waits 5 more seconds, into the next shard's slot
        await super().launch_shard(gateway, shard_id, initial=initial)

    def build_invite_url(self) -> str:
        permissions = discord.Permissions(**dict.fromkeys(PERMISSION_LABELS, True))
        return discord.utils.oauth_url(self.application_id or 0, permissions=permissions)

    def is_guild_served(self, guild_id: int) -> bool:
        """Return whether `guild_id` is on one of this process's shards."""
        return self.shard_ids is None or self._get_shard_id(guild_id) in self.shard_ids

    def _get_shard_id(self, guild_id: int) -> int:
        return (guild_id >> 22) % (self.shard_count or 1)

    async def on_shard_connect(self, shard_id: int) -> None:
        if self._has_recovered:
            return
        self._has_recovered = True
        dispatcher = self.dispatcher
        try:
            await recovery.resume_outboxes(dispatcher.campaign_service, dispatcher.sender, self.is_guild_served)
            await recovery.enqueue_undelivered_reports(
                self, dispatcher.campaign_service, dispatcher.sender, self.is_guild_served, dispatcher.has_claimed
            )
        except StorageError as error:
            self._has_recovered = False
            log.error("Outbox recovery failed with a storage error: %s", error)

    async def on_shard_ready(self, shard_id: int) -> None:
        """Check for deleted scene channels, because Discord does not replay the events that a shard missed."""
        await self._orphaned_scenes.check_all_scenes(lambda guild_id: self._get_shard_id(guild_id) == shard_id)

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        # Deleting a channel also deletes its threads.
        await self._orphaned_scenes.check_all_scenes(self.is_guild_served, channel.guild.id)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        await self._orphaned_scenes.check_scene(event.guild_id, event.thread_id)

    async def on_scene_unreachable(self, guild_id: int, channel_id: int) -> None:
        """Handle the custom event that is dispatched when a send fails because a scene's channel is deleted."""
        await self._orphaned_scenes.check_scene(guild_id, channel_id)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await retention.record_guild_removal(
            self.dispatcher.campaign_service, guild.id, int(discord.utils.utcnow().timestamp())
        )

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await retention.record_guild_removal(self.dispatcher.campaign_service, guild.id, None)

    @override
    async def on_error(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        if isinstance(error := sys.exception(), StorageError):
            log.error("Storage error while handling %s: %s", event, error)
        else:
            discord_errors.log_unexpected_error(error or Exception())

    @override
    async def close(self) -> None:
        """Wait for in-flight commands and sends, then disconnect. Unsent messages stay in the outbox."""
        dispatcher = self.dispatcher
        dispatcher.is_closing = True
        with suppress(TimeoutError):
            async with asyncio.timeout(_SHUTDOWN_TIMEOUT_SECONDS):
                while pending_tasks := dispatcher.in_flight_tasks | dispatcher.sender.tasks:
                    await asyncio.wait(pending_tasks)
        for task in dispatcher.sender.tasks:
            task.cancel()
        await super().close()
