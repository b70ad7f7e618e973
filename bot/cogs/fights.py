"""Commands and buttons for fights, rounds, turns and the board."""

from discord import Interaction
from discord.app_commands import Group, command, describe

from bot.campaign.actions import fights, monster_spawning, settings, turn_order, turns
from bot.campaign.actions.time_advance import ClosingCommand, TimeAdvanceRequest
from bot.campaign.model.viewer import Role
from bot.campaign.runtime.service import BlockingHandler
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.confirmations import run_or_request_confirmation
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    DICE_DESCRIPTION,
    MONSTERS_DESCRIPTION,
    TARGET_DESCRIPTION,
    DiceFacesOption,
    MonsterListOption,
    NpcTextOption,
    PublicTextOption,
    TargetOption,
)
from bot.views import routes


class FightCommands(BaseCog):
    help_section = "Rounds and turns"
    fight = Group(name="fight", description="Open or close a fight")
    turn = Group(name="turn", description="The optional turn order")

    @command(
        name="round",
        description="End the round: missed death saves, effects, then bleeding",
        extras=declare_access(Role.GM),
    )
    @describe(dice=DICE_DESCRIPTION)
    async def end_round(self, interaction: Interaction, dice: DiceFacesOption | None = None) -> None:
        await self.dispatcher.execute_command(interaction, turns.end_round, dice)

    @fight.command(
        name="start", description="Open a fight, with a card that players join", extras=declare_access(Role.GM)
    )
    @describe(name="The fight’s name", monsters=MONSTERS_DESCRIPTION)
    async def start_fight(
        self, interaction: Interaction, name: PublicTextOption | None = None, monsters: MonsterListOption | None = None
    ) -> None:
        if monsters is None:
            await self.dispatcher.execute_command(interaction, lambda context: fights.start_fight(context, name))
            return
        handler = BlockingHandler(lambda context: monster_spawning.start_fight_with_monsters(context, name, monsters))
        await self.dispatcher.execute_command(interaction, handler)

    @fight.command(name="end", description="End the fight, with a recap", extras=declare_access(Role.GM))
    async def end_fight(self, interaction: Interaction) -> None:
        await run_or_request_confirmation(
            self.dispatcher, interaction, TimeAdvanceRequest(closing_command=ClosingCommand.FIGHT_END)
        )

    @turn.command(
        name="add", description="Join the turn order; a GM can add anyone", extras=declare_access(Role.MEMBER)
    )
    @describe(
        target=TARGET_DESCRIPTION, initiative="A number (10.5 breaks a tie) or dice; without it, d20 + their bonus"
    )
    async def add_turn(
        self, interaction: Interaction, target: TargetOption, initiative: NpcTextOption | None = None
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: turn_order.add_to_turn_order(context, target, initiative)
        )

    @turn.command(
        name="next", description="End this turn; the last one ends the round", extras=declare_access(Role.MEMBER)
    )
    @describe(dice=DICE_DESCRIPTION)
    async def advance_turn(self, interaction: Interaction, dice: DiceFacesOption | None = None) -> None:
        await self.dispatcher.execute_command(interaction, turns.advance_turn, dice)

    @turn.command(name="remove", description="Take characters out of the turn order", extras=declare_access(Role.GM))
    @describe(target=TARGET_DESCRIPTION)
    async def remove_turn(self, interaction: Interaction, target: TargetOption) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: turn_order.remove_from_turn_order(context, target)
        )

    @command(name="board", description="Post the party board, which updates itself", extras=declare_access(Role.GM))
    async def post_board(self, interaction: Interaction) -> None:
        await self.dispatcher.execute_command(interaction, settings.post_board)

    @handle_route(routes.EndRound)
    async def handle_end_round_button(self, interaction: Interaction, route: routes.EndRound) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: turns.handle_end_round_button(context, route.round_key, route.fight_id)
        )

    @handle_route(routes.JoinFight)
    async def handle_join_button(self, interaction: Interaction, route: routes.JoinFight) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: turn_order.handle_join_button(context, route.fight_id)
        )

    @handle_route(routes.AdvanceTurn)
    async def handle_next_turn_button(self, interaction: Interaction, route: routes.AdvanceTurn) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: turns.handle_next_turn_button(context, route.round_key, route.turn_key)
        )
