"""The interaction pipeline: deduplication, command execution, responses and error handling."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import discord
from discord.ext import commands

from bot.campaign.model.viewer import Caller, Role, Viewer
from bot.campaign.reporting.routing import DeliveryPlan
from bot.campaign.runtime import workers
from bot.campaign.runtime.cache import NO_CAMPAIGN_MESSAGE
from bot.campaign.runtime.campaign import CORRUPT_CAMPAIGN_MESSAGE, Campaign
from bot.campaign.runtime.service import CampaignService, CommandHandler, PrefetchingHandler
from bot.cogs.support import errors
from bot.cogs.support.callers import get_caller
from bot.cogs.support.interaction_context import detach_context, get_context
from bot.cogs.support.payloads import get_interaction_data
from bot.delivery import discord_errors, responses
from bot.delivery.interaction_expiry import ClockSkewTracker, InteractionExpiredError, PossiblyExpiredReply
from bot.delivery.outbox_sender import OutboxSender
from bot.delivery.reply import InteractionReply
from bot.errors import UserError
from bot.storage.engine import StorageError
from bot.views import routes
from bot.views.pagination import Button, Page

_MAX_CLAIMED_IDS = 10_000  # older interactions that changed state are deduplicated by the journal


class Dispatcher:
    def __init__(self, client: discord.Client, campaign_service: CampaignService) -> None:
        self.campaign_service = campaign_service
        self.database = campaign_service.database
        self.sender = OutboxSender(client, campaign_service.database)
        self.in_flight_tasks: set[asyncio.Task[Any]] = set()
        self.is_closing = False
        self.on_answered: Callable[[float], None] = lambda seconds: None
        self.on_error: Callable[[str], None] = lambda error_kind: None
        self._claimed_ids: OrderedDict[int, None] = OrderedDict()
        self._clock_check = ClockSkewTracker()

    def has_claimed(self, interaction_id: int) -> bool:
        return interaction_id in self._claimed_ids

    def claim_interaction(self, interaction: discord.Interaction) -> InteractionReply | None:
        """Register `interaction` and return its reply. Return None if Discord has already delivered it."""
        if interaction.id in self._claimed_ids:
            return None
        self._claimed_ids[interaction.id] = None
        if len(self._claimed_ids) > _MAX_CLAIMED_IDS:
            self._claimed_ids.popitem(last=False)
        reply = self._clock_check.create_reply(interaction)
        start_time = time.perf_counter()

        def finalize_interaction(task: asyncio.Task[Any]) -> None:
            reply.cancel_defer_timer()
            detach_context(interaction)
            self.in_flight_tasks.discard(task)
            if reply.has_failed:
                self.on_error("discord")
            self.on_answered(time.perf_counter() - start_time)

        if task := asyncio.current_task():
            self.in_flight_tasks.add(task)
            task.add_done_callback(finalize_interaction)
        return reply

    @staticmethod
    def get_reply(interaction: discord.Interaction) -> InteractionReply:
        reply = get_context(interaction).reply
        assert reply, "an autocomplete interaction has no InteractionReply"
        return reply

    async def fetch_campaign(self, interaction: discord.Interaction) -> Campaign:
        campaign = await self.campaign_service.cache.require_campaign(get_caller(interaction))
        is_confirming_delete = _is_confirming_delete(interaction)
        if campaign.is_corrupt and not (is_confirming_delete or _is_delete_command(interaction)):
            raise UserError(CORRUPT_CAMPAIGN_MESSAGE)
        context = get_context(interaction)
        if is_confirming_delete:
            await self.require_unexpired(interaction)
        elif interaction.user.id in campaign.game.config.gm_ids and not context.is_campaign_refreshed:
            context.unverified_gm_campaign = context.unverified_gm_campaign or campaign
        return campaign

    async def fetch_viewer(self, interaction: discord.Interaction) -> Viewer:
        campaign = await self.fetch_campaign(interaction)
        await self._refresh_for_gm(interaction, campaign)
        return campaign.get_caller_viewer(get_caller(interaction))

    async def fetch_optional_viewer(self, interaction: discord.Interaction) -> Viewer | None:
        if not interaction.guild_id:
            return None
        campaign = await self.campaign_service.cache.find_campaign(get_caller(interaction))
        if campaign is None:
            return None
        await self._refresh_for_gm(interaction, campaign)
        return campaign.get_caller_viewer(get_caller(interaction))

    async def _refresh_for_gm(self, interaction: discord.Interaction, campaign: Campaign) -> None:
        """Reload a stale `campaign` if the user is its GM, because another process may have revoked that role.

        A write needs no such check, because its commit would conflict.
        """
        context = get_context(interaction)
        if interaction.user.id not in campaign.game.config.gm_ids or context.is_campaign_refreshed:
            return
        if await self.campaign_service.is_outdated(campaign):
            await self.campaign_service.sync_campaign(campaign)
        if campaign.is_deleted:
            raise UserError(NO_CAMPAIGN_MESSAGE)
        if context.required_role is Role.GM:
            campaign.get_viewer(interaction.user.id).require_gm()
        context.is_campaign_refreshed = True
        context.unverified_gm_campaign = None

    async def require_unexpired(self, interaction: discord.Interaction, campaign: Campaign | None = None) -> None:
        """Raise if `interaction` has expired; call this before any write.

        An interaction that is already in the journal of `campaign` passes, because repeating it changes nothing.
        """
        reply = self.get_reply(interaction)
        if not isinstance(reply, PossiblyExpiredReply):
            return
        if campaign and await self.database.fetch_entry_by_interaction(campaign.id, interaction.id):
            return
        await self._clock_check.require_unexpired(reply)

    async def run_in_thread[Result](
        self, interaction: discord.Interaction, query: Callable[[Viewer], Result]
    ) -> Result:
        campaign = await self.fetch_campaign(interaction)
        return await workers.run_in_thread(campaign, lambda: query(campaign.get_caller_viewer(get_caller(interaction))))

    async def send_page(self, interaction: discord.Interaction, page: Page, *, in_place: bool = False) -> None:
        campaign = get_context(interaction).unverified_gm_campaign
        if campaign:
            await self._refresh_for_gm(interaction, campaign)
            campaign.get_viewer(interaction.user.id).require_gm()  # `page` was built with GM visibility
        await self.get_reply(interaction).send_page(page, replace_message=in_place)

    async def execute_command(
        self,
        interaction: discord.Interaction,
        handler: CommandHandler | PrefetchingHandler,
        dice: str | None = None,
        *,
        campaign: Campaign | None = None,
        extra_button: Button | None = None,
        caller: Caller | None = None,
    ) -> None:
        if self.is_closing:
            raise UserError("I am restarting, so that was not run. Try again in a moment.")
        if caller is None:
            caller = get_caller(interaction)
        if campaign is None:
            campaign = await self.campaign_service.cache.require_campaign(caller)
        if isinstance(self.get_reply(interaction), PossiblyExpiredReply):
            handler = self._add_expiry_check(interaction, handler)
        delivery_plan = await self.campaign_service.execute_action(campaign, caller, handler, dice)
        await self.send_response(interaction, campaign, caller, delivery_plan, extra_button)

    def _add_expiry_check(
        self, interaction: discord.Interaction, handler: CommandHandler | PrefetchingHandler
    ) -> PrefetchingHandler:
        """Wrap `handler` in an expiry check.

        The check runs under the campaign lock, to minimize the delay between acknowledgement and commit.
        """

        async def prepare_handler(campaign: Campaign) -> CommandHandler:
            await self.require_unexpired(interaction, campaign)
            if isinstance(handler, PrefetchingHandler):
                return await handler.build_handler(campaign)
            return handler

        return PrefetchingHandler(prepare_handler)

    async def send_response(
        self,
        interaction: discord.Interaction,
        campaign: Campaign,
        caller: Caller,
        delivery_plan: DeliveryPlan,
        extra_button: Button | None = None,
    ) -> None:
        reply = self.get_reply(interaction)
        reply.is_committed = True
        gm_reply = reply if caller.member.id in campaign.game.config.gm_ids else None
        try:
            await responses.send_response(
                self.database, self.sender, reply, campaign, caller, delivery_plan, extra_button
            )
        finally:
            self.sender.start_delivery(campaign, gm_reply)
        if gm_reply and campaign.discord_state.gm_warnings and not campaign.outbox_messages:
            await self.sender.send_gm_warnings(campaign, gm_reply)

    async def send_error_response(self, reply: InteractionReply, error: BaseException) -> None:
        if isinstance(error, InteractionExpiredError):
            self.on_error("discord")
            return
        cause = errors.get_root_cause(error)
        if not isinstance(cause, UserError | StorageError):
            self.on_error("bug")
            discord_errors.log_unexpected_error(cause)
        elif not isinstance(error, UserError):
            self.on_error("storage")
        await reply.send_page(errors.build_error_page(reply, error))


def _is_confirming_delete(interaction: discord.Interaction) -> bool:
    is_component = interaction.type is discord.InteractionType.component
    return is_component and isinstance(
        routes.parse_route(get_interaction_data(interaction)["custom_id"]), routes.ConfirmCampaignDeletion
    )


def _is_delete_command(interaction: discord.Interaction) -> bool:
    return interaction.command is not None and interaction.command.qualified_name == "campaign delete"


class BaseCog(commands.Cog):
    help_section = ""  # heading of the cog's commands in /help

    def __init__(self, dispatcher: Dispatcher) -> None:
        self.dispatcher = dispatcher
