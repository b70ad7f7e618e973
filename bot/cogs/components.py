"""Dispatch of button, select menu and modal interactions.

Each is authorized from its `custom_id`, its user and the current game state.
"""

from collections.abc import Iterable

from discord import Interaction, InteractionType
from discord.ext import commands

from bot.campaign.queries import history
from bot.cogs.support.authorization import authorize_interaction
from bot.cogs.support.dispatcher import BaseCog, Dispatcher
from bot.cogs.support.handlers import collect_route_handlers, handle_route
from bot.cogs.support.interaction_context import InteractionContext, attach_context
from bot.cogs.support.payloads import get_interaction_data, get_selected_value
from bot.delivery.reply import InteractionReply
from bot.errors import UserError
from bot.views import card_rows, routes

_SELECTABLE_ROUTES = (
    routes.TendCharacter,
    routes.RollDeathSave,
    routes.StabilizeCharacter,
    routes.AvoidDeath,
    routes.RollConcentrationSave,
    routes.UseReaction,
    routes.SpendCharacterHitDie,
)


class ComponentRouter(BaseCog):
    def __init__(self, dispatcher: Dispatcher, cogs: Iterable[BaseCog]) -> None:
        super().__init__(dispatcher)
        self.handlers = collect_route_handlers([*cogs, self])

    @commands.Cog.listener()
    async def on_interaction(self, interaction: Interaction) -> None:
        if interaction.type not in (InteractionType.component, InteractionType.modal_submit):
            return
        reply = self.dispatcher.claim_interaction(interaction)
        if reply is None:
            return
        try:
            route = routes.parse_route(get_interaction_data(interaction)["custom_id"])
            await self._dispatch_route(interaction, reply, route)
        except Exception as error:
            await self.dispatcher.send_error_response(reply, error)

    async def _dispatch_route(self, interaction: Interaction, reply: InteractionReply, route: routes.Route) -> None:
        handler = self.handlers.get(type(route))
        if handler is None:
            raise UserError(routes.INVALID_ROUTE_MESSAGE)
        attach_context(interaction, InteractionContext(reply, handler.access.role))
        await authorize_interaction(self.dispatcher, interaction, handler.access)
        await handler.callback(interaction, route)

    @handle_route(routes.ChooseCharacter)
    async def show_character_menu(self, interaction: Interaction, route: routes.ChooseCharacter) -> None:
        """Show the member's choices for a shared button, or run the only one."""
        viewer = await self.dispatcher.fetch_viewer(interaction)
        campaign = await self.dispatcher.fetch_campaign(interaction)
        report = await history.fetch_report(self.dispatcher.database, campaign, route.action_id, private=viewer.is_gm)
        choices = card_rows.list_choices(viewer.get_scene_viewer(report.scene_id), report, route)
        if not choices:
            raise UserError("That button has expired, or is for another player. /status shows who needs what.")
        # First aid can be repeated, so a double press must not run it twice.
        if len(choices) == 1 and route.group != routes.StabilizeCharacter.prefix:
            await self._dispatch_route(interaction, self.dispatcher.get_reply(interaction), choices[0].button.route)
        else:
            page = card_rows.build_choice_menu(choices, route).build_page(route.page)
            await self.dispatcher.send_page(interaction, page, in_place=route.is_page_navigation)

    @handle_route(routes.SelectCharacter)
    async def handle_character_selection(self, interaction: Interaction, route: routes.SelectCharacter) -> None:
        selected_route = routes.parse_route(get_selected_value(interaction))
        if not isinstance(selected_route, _SELECTABLE_ROUTES):
            raise UserError(routes.INVALID_ROUTE_MESSAGE)
        await self._dispatch_route(interaction, self.dispatcher.get_reply(interaction), selected_route)
