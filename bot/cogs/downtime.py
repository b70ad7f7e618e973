"""Commands used between fights: time advances, rests, treatment, care orders and sessions."""

from typing import Annotated

from discord import Interaction
from discord.app_commands import Group, command, describe

from bot.campaign.actions import downtime, rests, time_advance
from bot.campaign.actions.time_advance import ClosingCommand, TimeAdvanceRequest
from bot.campaign.import_export import pending_operations
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.viewer import OptionSensitivity, Role
from bot.campaign.runtime.service import BlockingHandler
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.callers import get_caller
from bot.cogs.support.confirmations import run_or_request_confirmation
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    BONUS_DESCRIPTION,
    DC_DESCRIPTION,
    DICE_DESCRIPTION,
    TARGET_DESCRIPTION,
    BonusOption,
    CountOption,
    DcOption,
    DiceFacesOption,
    NpcFlagOption,
    PublicFlagOption,
    PublicTextOption,
    TargetInjuryOption,
    TargetOption,
)
from bot.errors import UserError
from bot.rules.core.value_types import Feature, RestKind
from bot.views import card_rows, routes

_REST_TARGET_DESCRIPTION = "Who rests. Leave it out for the players’ characters"
_CONFIRMATION_EXPIRED_MESSAGE = "That has been confirmed already, or has expired. Run the command again if you need to."
_MEDIC_DESCRIPTION = "Whether the helper has the Medicine skill"


class DowntimeCommands(BaseCog):
    help_section = "Between fights"
    session = Group(name="session", description="Game sessions")
    rest = Group(name="rest", description="Short and long rests")

    @command(
        name="time", description="Let game time pass, with its healing and bleeding", extras=declare_access(Role.GM)
    )
    @describe(span="Like 90m, 8h, 3 days or 2w", dice=DICE_DESCRIPTION)
    async def advance_time(
        self, interaction: Interaction, span: PublicTextOption, dice: DiceFacesOption | None = None
    ) -> None:
        await run_or_request_confirmation(self.dispatcher, interaction, TimeAdvanceRequest(span, dice))

    @rest.command(name="short", description="Take a short rest", extras=declare_access(Role.GM))
    @describe(target=_REST_TARGET_DESCRIPTION)
    async def take_short_rest(self, interaction: Interaction, target: TargetOption | None = None) -> None:
        await run_or_request_confirmation(
            self.dispatcher, interaction, TimeAdvanceRequest(rest=RestKind.SHORT, target=target)
        )

    @rest.command(name="long", description="Take a long rest", extras=declare_access(Role.GM))
    @describe(target=_REST_TARGET_DESCRIPTION)
    async def take_long_rest(self, interaction: Interaction, target: TargetOption | None = None) -> None:
        await run_or_request_confirmation(
            self.dispatcher, interaction, TimeAdvanceRequest(rest=RestKind.LONG, target=target)
        )

    @handle_route(routes.ConfirmTimeAdvance)
    async def confirm_time_advance(self, interaction: Interaction, route: routes.ConfirmTimeAdvance) -> None:
        database = self.dispatcher.database
        campaign = await self.dispatcher.fetch_campaign(interaction)
        operation = await pending_operations.load_pending_operation(
            database, campaign, get_caller(interaction), route.operation_id, _CONFIRMATION_EXPIRED_MESSAGE
        )
        advance_request = operation.time_advance
        if advance_request is None:
            raise UserError(routes.INVALID_ROUTE_MESSAGE)

        def apply_time_advance(context: CommandContext) -> CommandResult:
            result = time_advance.confirm_advance(context, advance_request)
            pending_operations.consume_pending_operation(context, route.operation_id)
            return result

        await self.dispatcher.execute_command(
            interaction,
            pending_operations.create_single_use_handler(
                database, route.operation_id, BlockingHandler(apply_time_advance), _CONFIRMATION_EXPIRED_MESSAGE
            ),
            advance_request.dice,
        )

    @rest.command(
        name="spend",
        description="Spend hit dice after a short rest",
        extras=declare_access(Role.MEMBER, Feature.HIT_DICE),
    )
    @describe(target="Leave it out for your own character", count="How many; 1 if left out", dice=DICE_DESCRIPTION)
    async def spend_hit_dice(
        self,
        interaction: Interaction,
        target: TargetOption | None = None,
        count: CountOption = 1,
        dice: DiceFacesOption | None = None,
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: rests.spend_hit_dice(context, target, count), dice
        )

    @handle_route(routes.SpendHitDie)
    async def handle_hit_die_button(self, interaction: Interaction, route: routes.SpendHitDie) -> None:
        choices = card_rows.list_hit_die_choices(await self.dispatcher.fetch_viewer(interaction))
        if len(choices) > 1:
            await self.dispatcher.send_page(interaction, card_rows.build_choice_menu(choices).build_page())
            return
        await self.dispatcher.execute_command(interaction, lambda context: rests.spend_hit_dice(context, None, 1))

    @handle_route(routes.SpendCharacterHitDie)
    async def handle_hit_die_selection(self, interaction: Interaction, route: routes.SpendCharacterHitDie) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: rests.spend_hit_dice(context, (route.character_id,), 1)
        )

    @command(
        name="treat",
        description="Make one check to treat someone",
        extras=declare_access(Role.MEMBER, Feature.TREATMENT),
    )
    @describe(
        target=TARGET_DESCRIPTION,
        injury="Which injury, if there are several",
        bonus=BONUS_DESCRIPTION,
        medic=_MEDIC_DESCRIPTION,
        dc=DC_DESCRIPTION,
        dice=DICE_DESCRIPTION,
    )
    async def treat_character(
        self,
        interaction: Interaction,
        target: TargetOption,
        injury: TargetInjuryOption | None = None,
        bonus: BonusOption | None = None,
        *,
        medic: PublicFlagOption = False,
        dc: DcOption | None = None,
        dice: DiceFacesOption | None = None,
    ) -> None:
        await self.dispatcher.execute_command(
            interaction,
            lambda context: downtime.treat_targets(context, target, injury, bonus, medic=medic, dc=dc),
            dice,
        )

    @command(
        name="care",
        description="Tend someone, or have them rest, while time passes",
        extras=declare_access(Role.MEMBER, Feature.CARE),
    )
    @describe(
        target=TARGET_DESCRIPTION,
        tended="Whether someone looks after them",
        resting="Whether they rest",
        bonus="The helper’s bonus to checks",
        medic=_MEDIC_DESCRIPTION,
    )
    async def set_care_orders(
        self,
        interaction: Interaction,
        target: Annotated[TargetOption, OptionSensitivity.IF_NPC],  # with no other option, the command sets `tended`
        tended: NpcFlagOption | None = None,
        resting: NpcFlagOption | None = None,
        bonus: BonusOption | None = None,
        medic: NpcFlagOption | None = None,
    ) -> None:
        await self.dispatcher.execute_command(
            interaction,
            lambda context: downtime.order_care(
                context, target, tended=tended, resting=resting, bonus=bonus, medic=medic
            ),
        )

    @handle_route(routes.TendCharacter)
    async def handle_tend_button(self, interaction: Interaction, route: routes.TendCharacter) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: downtime.handle_tend_button(context, route.character_id)
        )

    @command(
        name="medical",
        description="Roll formal medical aid for someone dying",
        extras=declare_access(Role.GM, Feature.FORMAL_AID),
    )
    @describe(target=TARGET_DESCRIPTION, dice=DICE_DESCRIPTION)
    async def roll_medical_aid(
        self, interaction: Interaction, target: TargetOption, dice: DiceFacesOption | None = None
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: downtime.give_medical_aid(context, target), dice
        )

    @session.command(
        name="end",
        description="End the session, and count injuries down",
        extras=declare_access(Role.GM, Feature.SESSIONS),
    )
    async def end_session(self, interaction: Interaction) -> None:
        await run_or_request_confirmation(
            self.dispatcher, interaction, TimeAdvanceRequest(closing_command=ClosingCommand.SESSION_END)
        )
