"""The /history, /undo and /redo commands and their components."""

from discord import Interaction
from discord.app_commands import command, describe

from bot.campaign.actions import undo
from bot.campaign.model import targets
from bot.campaign.model.command_result import UndoMode
from bot.campaign.model.viewer import Caller, Role
from bot.campaign.queries import character_record, history
from bot.campaign.runtime import workers
from bot.campaign.runtime.cache import NO_CAMPAIGN_MESSAGE
from bot.campaign.runtime.campaign import Campaign
from bot.cogs.scenes import is_in_unlinked_channel
from bot.cogs.status import StatusCommands
from bot.cogs.support.authorization import AccessPolicy, authorize_interaction, declare_access
from bot.cogs.support.callers import get_caller, require_host_permission
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    AnySceneTargetOption,
    PublicFlagOption,
)
from bot.errors import UserError
from bot.views import character_record as record_view
from bot.views import history as history_view
from bot.views import routes


class HistoryCommands(BaseCog):
    help_section = StatusCommands.help_section

    @command(
        name="history", description="What happened, by whom and with which dice", extras=declare_access(Role.MEMBER)
    )
    @describe(target="Only this character’s record", download="GM: get it as a Markdown file")
    async def show_history(
        self,
        interaction: Interaction,
        *,
        target: AnySceneTargetOption | None = None,
        download: PublicFlagOption = False,
    ) -> None:
        if download:  # requires the same role as the Download button
            await authorize_interaction(self.dispatcher, interaction, AccessPolicy(routes.DownloadHistory.role))
        if target:
            viewer = await self.dispatcher.fetch_viewer(interaction)
            character = targets.find_single_target(viewer, target, include_retired=True, all_scenes=True)
            if download:
                await self.download_record(interaction, routes.DownloadRecord(character.id, 0))
            else:
                await self.show_record_page(interaction, routes.ShowRecord(character.id, 0))
        elif download:
            await self.download_history(interaction, routes.DownloadHistory(0))
        else:
            await self.show_history_page(interaction, routes.ShowHistory(0))

    @handle_route(routes.ShowHistory)
    async def show_history_page(self, interaction: Interaction, route: routes.ShowHistory) -> None:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        viewer = campaign.get_viewer(interaction.user.id)
        history_page = await history.fetch_history_page(
            self.dispatcher.database, campaign, viewer, route.before_action_id, history_view.ENTRIES_PER_PAGE
        )
        await self.dispatcher.send_page(
            interaction, history_view.build_history_page(viewer, history_page), in_place=True
        )

    @handle_route(routes.DownloadHistory)
    async def download_history(self, interaction: Interaction, route: routes.DownloadHistory) -> None:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        viewer = campaign.get_viewer(interaction.user.id)
        history_page = await history.fetch_history_page(
            self.dispatcher.database, campaign, viewer, route.before_action_id, history_view.ENTRIES_PER_FILE
        )
        page = await workers.run_in_thread(campaign, lambda: history_view.build_download_page(viewer, history_page))
        await self.dispatcher.send_page(interaction, page)

    @handle_route(routes.ShowRecord)
    async def show_record_page(self, interaction: Interaction, route: routes.ShowRecord) -> None:
        database, campaign = self.dispatcher.database, await self.dispatcher.fetch_campaign(interaction)
        viewer = campaign.get_viewer(interaction.user.id)
        character = viewer.get_character(route.character_id, include_retired=True, all_scenes=True)
        record_page = await character_record.fetch_record_page(
            database, campaign, viewer, character.id, route.before_action_id, record_view.ENTRIES_PER_PAGE
        )
        summary = None
        if not route.before_action_id:
            summary = await character_record.fetch_record_summary(database, campaign, viewer, character)
        page = record_view.build_record_page(viewer, character, summary, record_page)
        await self.dispatcher.send_page(interaction, page, in_place=True)

    @handle_route(routes.DownloadRecord)
    async def download_record(self, interaction: Interaction, route: routes.DownloadRecord) -> None:
        database, campaign = self.dispatcher.database, await self.dispatcher.fetch_campaign(interaction)
        viewer = campaign.get_viewer(interaction.user.id)
        character = viewer.get_character(route.character_id, include_retired=True, all_scenes=True)
        history_page = await history.fetch_history_page(
            database, campaign, viewer, route.before_action_id, history_view.ENTRIES_PER_FILE, character_id=character.id
        )
        summary = await character_record.fetch_record_summary(database, campaign, viewer, character)
        page = await workers.run_in_thread(
            campaign, lambda: record_view.build_record_download(viewer, character, summary, history_page)
        )
        await self.dispatcher.send_page(interaction, page)

    @command(name="undo", description="Take back the latest change", extras=declare_access(Role.GM))
    async def undo_action(self, interaction: Interaction) -> None:
        await self._execute_undo(interaction)

    @command(
        name="redo",
        description="Restore what /undo took back",
        extras=declare_access(Role.GM, exemption=is_in_unlinked_channel),
    )
    async def redo_action(self, interaction: Interaction) -> None:
        await self._execute_redo(interaction)

    @handle_route(routes.UndoAction)
    async def handle_undo_button(self, interaction: Interaction, route: routes.UndoAction) -> None:
        await self._execute_undo(interaction, route.action_id)

    @handle_route(routes.RedoAction, exemption=is_in_unlinked_channel)
    async def handle_redo_button(self, interaction: Interaction, route: routes.RedoAction) -> None:
        await self._execute_redo(interaction, route.action_id)

    async def _execute_undo(self, interaction: Interaction, expected_action_id: int | None = None) -> None:
        handler = undo.create_undo_handler(
            self.dispatcher.database, get_caller(interaction), UndoMode.UNDO, expected_action_id
        )
        await self.dispatcher.execute_command(interaction, handler)

    async def _execute_redo(self, interaction: Interaction, expected_action_id: int | None = None) -> None:
        caller = get_caller(interaction)
        campaign = await self.dispatcher.campaign_service.cache.find_campaign(caller)
        if campaign is None:
            campaign, expected_action_id = await self._find_undone_link(caller, expected_action_id)
            require_host_permission(interaction)
        handler = undo.create_undo_handler(self.dispatcher.database, caller, UndoMode.REDO, expected_action_id)
        await self.dispatcher.execute_command(interaction, handler, campaign=campaign)

    async def _find_undone_link(self, caller: Caller, expected_action_id: int | None) -> tuple[Campaign, int]:
        """Return the campaign of `caller` that /undo unlinked from this channel, and the ID of the action to redo."""
        for campaign in await self.dispatcher.campaign_service.fetch_gm_campaigns(caller):
            action_id = await undo.fetch_relinking_redo_id(self.dispatcher.database, campaign, caller)
            if action_id and expected_action_id in (None, action_id):
                return campaign, action_id
        raise UserError(NO_CAMPAIGN_MESSAGE)
