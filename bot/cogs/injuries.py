"""GM commands for injuries, pending rolls and Constitution damage."""

from typing import Annotated

from discord import Interaction
from discord.app_commands import Group, command, describe

from bot.campaign.actions import combat, injuries, rulings
from bot.campaign.model.viewer import OptionSensitivity, Role
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    DICE_DESCRIPTION,
    TARGET_DESCRIPTION,
    DiceFacesOption,
    InjuryNameOption,
    NpcFlagOption,
    NpcTextOption,
    SecretFlagOption,
    SecretTextOption,
    TargetInjuryOption,
    TargetInjuryOrScarOption,
    TargetOption,
)
from bot.cogs.support.stat_options import add_stat_options, get_supplied_stats
from bot.rules import INJURY_STATS
from bot.rules.core.value_types import Feature
from bot.rules.core.variables import Value
from bot.views import cards, routes

_AMOUNT_DESCRIPTION = "A number or dice"


class InjuryCommands(BaseCog):
    help_section = "Injuries"
    injury = Group(name="injury", description="Roll, reveal and change injuries")
    con = Group(name="con", description="Constitution damage")

    @command(
        name="pending",
        description="List the rolls that you have yet to decide or reveal",
        extras=declare_access(Role.GM),
    )
    async def list_pending_rolls(self, interaction: Interaction) -> None:
        await self.show_pending_page(interaction, routes.ShowPendingRolls())

    @handle_route(routes.ShowPendingRolls)
    async def show_pending_page(self, interaction: Interaction, route: routes.ShowPendingRolls) -> None:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        viewer = await self.dispatcher.fetch_viewer(interaction)
        document = cards.build_gm_card(
            viewer, rulings.build_pending_report(viewer), routes.ShowPendingRolls(), is_standalone=False
        )
        await self.dispatcher.send_page(interaction, document.build_page(route.page), in_place=True)
        await self.dispatcher.sender.send_gm_warnings(campaign, self.dispatcher.get_reply(interaction))

    @injury.command(name="roll", description="Make an injury roll in private", extras=declare_access(Role.GM))
    @describe(
        target=TARGET_DESCRIPTION, lethal="Whether the intent was lethal, where the rules ask", dice=DICE_DESCRIPTION
    )
    async def roll_injury(
        self,
        interaction: Interaction,
        target: Annotated[TargetOption, OptionSensitivity.ALWAYS],
        lethal: SecretFlagOption | None = None,
        dice: DiceFacesOption | None = None,
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: injuries.roll_injury(context, target, lethal=lethal), dice
        )

    @injury.command(
        name="reveal", description="Show everyone a character’s unrevealed injuries", extras=declare_access(Role.GM)
    )
    @describe(target=TARGET_DESCRIPTION)
    async def reveal_injuries(self, interaction: Interaction, target: TargetOption) -> None:
        await self.dispatcher.execute_command(interaction, lambda context: injuries.reveal_injuries(context, target))

    @injury.command(name="add", description="Give an injury, unrevealed", extras=declare_access(Role.GM))
    @describe(
        target=TARGET_DESCRIPTION,
        injury="An injury from the list, or any name of your own",
        duration="Like 5 days, 1d4 weeks, long rest or 2 sessions",
        penalty="Like -2 attacks; -10 speed",
        max_hp="What it takes from maximum HP, like -4 or -1d6",
        bleed="HP lost each round, like 2 or 1d4",
        part="A body part, like head, arm or left leg",
        cure="Like DC 15, spell or spell 20",
        dice=DICE_DESCRIPTION,
    )
    async def add_injury(
        self,
        interaction: Interaction,
        target: TargetOption,
        injury: InjuryNameOption,
        duration: SecretTextOption | None = None,
        penalty: SecretTextOption | None = None,
        max_hp: SecretTextOption | None = None,
        bleed: SecretTextOption | None = None,
        part: SecretTextOption | None = None,
        cure: SecretTextOption | None = None,
        dice: DiceFacesOption | None = None,
    ) -> None:
        all_options = {
            "duration": duration,
            "penalty": penalty,
            "max_hp": max_hp,
            "bleed": bleed,
            "part": part,
            "cure": cure,
        }
        options = {name: text for name, text in all_options.items() if text is not None}
        await self.dispatcher.execute_command(
            interaction, lambda context: injuries.add_injury(context, target, injury, options), dice
        )

    @injury.command(
        name="edit",
        description="Describe an injury, change its duration, or record an aid",
        extras=declare_access(Role.GM),
    )
    @describe(
        target=TARGET_DESCRIPTION,
        injury="Which injury",
        note="Your own words, shown once it is revealed; none clears them",
        duration="Its new duration from now, like 2 weeks or long rest; or permanent",
        dice=DICE_DESCRIPTION,
    )
    @add_stat_options(INJURY_STATS, OptionSensitivity.ALWAYS, after="duration")
    async def edit_injury(
        self,
        interaction: Interaction,
        target: TargetOption,
        injury: Annotated[TargetInjuryOption, OptionSensitivity.ALWAYS],
        note: SecretTextOption | None = None,
        duration: SecretTextOption | None = None,
        dice: DiceFacesOption | None = None,
        **stats: Value | None,
    ) -> None:
        await self.dispatcher.execute_command(
            interaction,
            lambda context: injuries.edit_injury(context, target, injury, note, duration, get_supplied_stats(stats)),
            dice,
        )

    @injury.command(
        name="remove", description="Take away an injury with its bleeding, or a scar", extras=declare_access(Role.GM)
    )
    @describe(target=TARGET_DESCRIPTION, injury="Which injury or scar")
    async def remove_injury(
        self, interaction: Interaction, target: TargetOption, injury: TargetInjuryOrScarOption
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: injuries.remove_injury(context, target, injury)
        )

    @con.command(
        name="damage", description="Deal Constitution damage", extras=declare_access(Role.GM, Feature.CONSTITUTION)
    )
    @describe(target=TARGET_DESCRIPTION, amount=_AMOUNT_DESCRIPTION)
    async def damage_constitution(self, interaction: Interaction, target: TargetOption, amount: NpcTextOption) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: combat.change_constitution(context, target, amount, restore=False)
        )

    @con.command(
        name="restore", description="Restore Constitution", extras=declare_access(Role.GM, Feature.CONSTITUTION)
    )
    @describe(target=TARGET_DESCRIPTION, amount=_AMOUNT_DESCRIPTION)
    async def restore_constitution(self, interaction: Interaction, target: TargetOption, amount: NpcTextOption) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: combat.change_constitution(context, target, amount, restore=True)
        )

    @con.command(
        name="deatheffect",
        description="Apply a death effect as Constitution damage",
        extras=declare_access(Role.GM, Feature.CONSTITUTION),
    )
    @describe(target=TARGET_DESCRIPTION, saved="Whether they made their save", dice=DICE_DESCRIPTION)
    async def apply_death_effect(
        self, interaction: Interaction, target: TargetOption, saved: NpcFlagOption, dice: DiceFacesOption | None = None
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: combat.apply_death_effect(context, target, saved=saved), dice
        )
