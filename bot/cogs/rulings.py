"""Buttons and select menus that resolve a GM's private roll."""

from discord import Interaction

from bot.campaign.actions import rulings
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.payloads import get_selected_value
from bot.views import prompts, routes


class RulingComponents(BaseCog):
    @handle_route(routes.RevealRoll)
    async def reveal_roll(self, interaction: Interaction, route: routes.RevealRoll) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: rulings.reveal_roll(context, route.character_id, route.roll_id)
        )

    @handle_route(routes.ConfirmRoll)
    async def confirm_roll(self, interaction: Interaction, route: routes.ConfirmRoll) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: rulings.confirm_roll(context, route.character_id, route.roll_id)
        )

    @handle_route(routes.AnswerRuling)
    async def answer_ruling(self, interaction: Interaction, route: routes.AnswerRuling) -> None:
        await self.dispatcher.execute_command(
            interaction,
            lambda context: rulings.answer_ruling(context, route.character_id, route.roll_id, route.subject),
        )

    @handle_route(routes.RerollResult)
    async def reroll_result(self, interaction: Interaction, route: routes.RerollResult) -> None:
        await self.dispatcher.execute_command(
            interaction, rulings.create_reroll_handler(self.dispatcher.database, route.character_id, route.roll_id)
        )

    @handle_route(routes.ListRollResults)
    async def show_result_choices(self, interaction: Interaction, route: routes.ListRollResults) -> None:
        character, options = rulings.get_result_choices(
            await self.dispatcher.fetch_viewer(interaction), route.character_id, route.roll_id
        )
        page = prompts.build_result_choice_prompt(character, route.roll_id, options).build_page(route.page)
        await self.dispatcher.send_page(interaction, page, in_place=route.is_page_navigation)

    @handle_route(routes.SelectRollResult)
    async def select_result(self, interaction: Interaction, route: routes.SelectRollResult) -> None:
        handler = rulings.create_reroll_handler(
            self.dispatcher.database, route.character_id, route.roll_id, get_selected_value(interaction)
        )
        await self.dispatcher.execute_command(interaction, handler)
