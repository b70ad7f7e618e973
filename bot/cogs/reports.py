"""Components that show a past action's report: the public card, the full GM copy or only the secret sections."""

from discord import Interaction
from msgspec.structs import replace

from bot.campaign.actions import rulings
from bot.campaign.model.reports import Report
from bot.campaign.queries import history
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.payloads import get_selected_value
from bot.views import cards, routes
from bot.views.pagination import Page


class ReportComponents(BaseCog):
    @handle_route(routes.ShowCard)
    async def show_card_page(self, interaction: Interaction, route: routes.ShowCard) -> None:
        await self.dispatcher.send_page(interaction, await self._fetch_card_page(interaction, route), in_place=True)

    @handle_route(routes.ShowGmCopy)
    async def show_gm_copy_page(self, interaction: Interaction, route: routes.ShowGmCopy) -> None:
        await self.dispatcher.send_page(interaction, await self._fetch_gm_copy_page(interaction, route), in_place=True)

    @handle_route(routes.OpenHistoryEntry)
    async def show_history_entry(self, interaction: Interaction, route: routes.OpenHistoryEntry) -> None:
        action_id = int(get_selected_value(interaction))
        if (await self.dispatcher.fetch_viewer(interaction)).is_gm:
            page = await self._fetch_gm_copy_page(interaction, routes.ShowGmCopy(action_id))
        else:
            page = await self._fetch_card_page(interaction, routes.ShowCard(action_id))
        await self.dispatcher.send_page(interaction, page)

    @handle_route(routes.ShowSecrets)
    async def show_secrets(self, interaction: Interaction, route: routes.ShowSecrets) -> None:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        secret_report = await history.fetch_secret_report(self.dispatcher.database, campaign, route.action_id)
        viewer = await self.dispatcher.fetch_viewer(interaction)
        if not secret_report.sections:  # the View button is shown whether or not the report has secrets
            pending_report = rulings.build_pending_report(viewer)
            notes = (
                *secret_report.notes,
                "Nothing in that was secret. These are waiting in /pending:",
                *pending_report.notes,
            )
            secret_report = replace(secret_report, notes=notes, sections=pending_report.sections)
        page = cards.build_gm_card(viewer, secret_report, route, is_standalone=False).build_page(route.page)
        await self.dispatcher.send_page(interaction, page, in_place=route.is_page_navigation)

    async def _fetch_card_page(self, interaction: Interaction, route: routes.ShowCard) -> Page:
        report = await self._fetch_report(interaction, route.action_id, private=False)
        campaign = await self.dispatcher.fetch_campaign(interaction)
        thread_id = campaign.discord_state.fight_thread_ids.get(report.fight_id, 0)
        return cards.build_public_card(campaign.get_viewer(None), report, thread_id).build_page(route.page)

    async def _fetch_gm_copy_page(self, interaction: Interaction, route: routes.ShowGmCopy) -> Page:
        report = await self._fetch_report(interaction, route.action_id, private=True)
        return cards.build_gm_card(
            await self.dispatcher.fetch_viewer(interaction), report, route, is_standalone=True
        ).build_page(route.page)

    async def _fetch_report(self, interaction: Interaction, action_id: int, *, private: bool) -> Report:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        return await history.fetch_report(self.dispatcher.database, campaign, action_id, private=private)
