"""The command, buttons and modal that adjust a hit."""

from discord import Interaction
from discord.app_commands import command, describe

from bot.campaign.actions import adjustments
from bot.campaign.actions.adjustment_parser import combine_modal_fields
from bot.campaign.model.commands import AdjustHit
from bot.campaign.model.viewer import Role
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.callers import get_caller
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import HitChangeOption, TargetOption
from bot.cogs.support.payloads import get_interaction_data, parse_modal_fields
from bot.errors import UserError
from bot.rules.core.reactions import Reaction
from bot.views import modals, routes


class AdjustmentCommands(BaseCog):
    help_section = "In a fight"

    @command(name="adjust", description="Correct someone’s latest hit", extras=declare_access(Role.MEMBER))
    @describe(
        target="The character who took the hit",
        change="half, miss, double, 1 hp, a reduction like -5 or -1d10, or a new amount like 9 fire",
        to="GM only: the character who should have taken it",
    )
    async def adjust_hit(
        self,
        interaction: Interaction,
        target: TargetOption,
        change: HitChangeOption | None = None,
        to: TargetOption | None = None,
    ) -> None:
        await self._execute_adjustment(interaction, AdjustHit(target=target, change=change, destination=to))

    @handle_route(routes.OpenAdjustment)
    async def open_adjust_modal(self, interaction: Interaction, route: routes.OpenAdjustment) -> None:
        viewer = await self.dispatcher.fetch_viewer(interaction)
        campaign = await self.dispatcher.fetch_campaign(interaction)
        choices = await adjustments.fetch_adjustment_choices(
            self.dispatcher.database, campaign, viewer, route.action_id
        )
        await self.dispatcher.get_reply(interaction).send_modal(modals.build_adjust_modal(route.action_id, choices))

    @handle_route(routes.SubmitAdjustment)
    async def handle_adjust_modal(self, interaction: Interaction, route: routes.SubmitAdjustment) -> None:
        fields = parse_modal_fields(get_interaction_data(interaction))
        adjustment = AdjustHit(
            action_id=route.action_id,
            target=_get_character_reference(fields, "target"),
            change=combine_modal_fields(fields.get("change", ""), fields.get("amount", "")),
            destination=_get_character_reference(fields, "destination"),
        )
        await self._execute_adjustment(interaction, adjustment)

    @handle_route(routes.UseReaction)
    async def handle_reaction_button(self, interaction: Interaction, route: routes.UseReaction) -> None:
        if route.reaction not in Reaction:
            raise UserError(routes.INVALID_ROUTE_MESSAGE)
        await self._execute_adjustment(
            interaction,
            AdjustHit(action_id=route.action_id, target=route.character_id, reaction=Reaction(route.reaction)),
        )

    async def _execute_adjustment(self, interaction: Interaction, adjustment: AdjustHit) -> None:
        handler = adjustments.create_adjustment_handler(self.dispatcher.database, get_caller(interaction), adjustment)
        await self.dispatcher.execute_command(interaction, handler)


def _get_character_reference(fields: dict[str, str], name: str) -> int | str | None:
    """Return the ID in the select `<name>_id`, the text of the input `name`, or None if both are empty."""
    if selected_id := fields.get(f"{name}_id"):
        return int(selected_id)
    return fields.get(name, "").strip() or None
