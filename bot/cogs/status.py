"""The /status and /odds commands and their components."""

from functools import partial

from discord import Interaction
from discord.app_commands import command, describe

from bot.campaign.model import targets
from bot.campaign.model.viewer import Role
from bot.campaign.queries import odds
from bot.campaign.runtime import workers
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.callers import get_caller
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    AnySceneTargetOption,
    BonusOption,
)
from bot.rules.core.value_types import Feature
from bot.views import routes
from bot.views.odds import build_odds_page
from bot.views.party import build_party_document
from bot.views.sheet import build_sheet_page


class StatusCommands(BaseCog):
    help_section = "Sheets, history and undo"

    @command(name="status", description="See the party, or one character’s sheet", extras=declare_access(Role.MEMBER))
    @describe(target="Whose sheet")
    async def show_status(self, interaction: Interaction, target: AnySceneTargetOption | None = None) -> None:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        viewer = await self.dispatcher.fetch_viewer(interaction)
        if target:
            page = await build_sheet_page(
                viewer, targets.find_single_target(viewer, target, include_retired=True, all_scenes=True)
            )
        else:
            page = build_party_document(viewer).build_page()
        await self.dispatcher.send_page(interaction, page)
        if viewer.is_gm:
            await self.dispatcher.sender.send_gm_warnings(campaign, self.dispatcher.get_reply(interaction))

    @handle_route(routes.ShowParty)
    async def show_party_page(self, interaction: Interaction, route: routes.ShowParty) -> None:
        page = build_party_document(await self.dispatcher.fetch_viewer(interaction)).build_page(route.page)
        await self.dispatcher.send_page(interaction, page, in_place=True)

    @handle_route(routes.ShowSheet)
    async def show_sheet_page(self, interaction: Interaction, route: routes.ShowSheet) -> None:
        viewer = await self.dispatcher.fetch_viewer(interaction)
        page = await build_sheet_page(
            viewer, viewer.get_character(route.character_id, include_retired=True, all_scenes=True), route.page
        )
        await self.dispatcher.send_page(interaction, page, in_place=True)

    @command(
        name="odds",
        description="The chance of dying, and what care would change",
        extras=declare_access(Role.MEMBER, Feature.ODDS),
    )
    @describe(target="Whose odds", bonus="The helper’s bonus; else your last")
    async def show_odds(
        self, interaction: Interaction, target: AnySceneTargetOption, bonus: BonusOption | None = None
    ) -> None:
        async with workers.acquire_job_slot(get_caller(interaction)):
            odds_query = odds.build_odds_request(await self.dispatcher.fetch_viewer(interaction), target, bonus)
            odds_result = await workers.run_in_process(partial(odds.compute_odds, odds_query))
        await self.dispatcher.send_page(interaction, build_odds_page(odds_result))
