"""The /effect commands: conditions, ongoing damage, regeneration and concentration."""

from typing import Annotated

from discord import Interaction
from discord.app_commands import Group, describe

from bot.campaign.actions import effects
from bot.campaign.model.effect_request import EffectRequest
from bot.campaign.model.viewer import OptionSensitivity, Role
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    TARGET_DESCRIPTION,
    BonusOption,
    DcOption,
    EffectDurationOption,
    EffectNameOption,
    IntegerTransformer,
    NpcFlagOption,
    NpcTextOption,
    SecretFlagOption,
    TargetEffectOption,
    TargetOption,
)
from bot.rules.mechanics.effect_durations import MAX_REQUIRED_SUCCESSES
from bot.views import routes

_LevelOption = Annotated[int, IntegerTransformer("value", 1, 999), OptionSensitivity.IF_NPC]
_SuccessCountOption = Annotated[
    int, IntegerTransformer("successes", 1, MAX_REQUIRED_SUCCESSES), OptionSensitivity.IF_NPC
]


class EffectCommands(BaseCog):
    help_section = "In a fight"
    effect = Group(name="effect", description="Conditions, and all that goes on from round to round")

    @effect.command(
        name="add",
        description="Add a condition, ongoing damage, regeneration or a defence",
        extras=declare_access(Role.MEMBER),
    )
    @describe(
        target=TARGET_DESCRIPTION,
        name="Anything. Alone, it repeats the last effect of that name",
        duration="Like 3 rounds, 1 minute, end of turn, fight or long rest",
        damage="Each round or tick, like 1d6 fire",
        healing="Each round or tick, like 5 or 1d4",
        save="The DC of a save each round or tick, which ends it",
        bonus="The bonus to that save",
        value="A level, as in frightened 2",
        stopped_by="Makes the healing regeneration, which these types stop: fire, acid",
        resist="While it lasts, like physical or fire 10",
        immune="While it lasts, like poison",
        vulnerable="While it lasts, like fire",
        max_hp="A change to maximum HP, like +10 or -10",
        source="Whose effect it is",
        concentration="It ends with the concentration of its source, or else of the target",
        secret="GM: players never see it",
        note="A reminder, shown on the target’s turn",
        every="Ticks on the clock instead of each round: 1 hour, 1 day. For disease, poison or hunger",
        successes="How many successful saves end it",
    )
    async def add_effect(
        self,
        interaction: Interaction,
        target: TargetOption,
        name: EffectNameOption,
        duration: EffectDurationOption | None = None,
        damage: NpcTextOption | None = None,
        healing: NpcTextOption | None = None,
        save: DcOption | None = None,
        bonus: BonusOption | None = None,
        value: _LevelOption | None = None,
        stopped_by: NpcTextOption | None = None,
        resist: NpcTextOption | None = None,
        immune: NpcTextOption | None = None,
        vulnerable: NpcTextOption | None = None,
        max_hp: NpcTextOption | None = None,
        source: TargetOption | None = None,
        concentration: NpcFlagOption | None = None,
        secret: SecretFlagOption | None = None,
        note: NpcTextOption | None = None,
        every: NpcTextOption | None = None,
        successes: _SuccessCountOption | None = None,
    ) -> None:
        request = EffectRequest(
            name, duration, damage, healing, save, bonus, stopped_by, resist, immune, vulnerable, max_hp,
            concentration, note, secret, every=every, successes=successes,
        )  # fmt: skip
        await self.dispatcher.execute_command(
            interaction, lambda context: effects.add_effect(context, target, request, value, source)
        )

    @effect.command(name="remove", description="End an effect", extras=declare_access(Role.MEMBER))
    @describe(
        target=TARGET_DESCRIPTION,
        name="Which effect",
        secret="GM: only the secret one of that name, or only the public one",
    )
    async def remove_effect(
        self,
        interaction: Interaction,
        target: TargetOption,
        name: TargetEffectOption,
        secret: SecretFlagOption | None = None,
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: effects.remove_effect(context, target, name, secret=secret)
        )

    @handle_route(routes.RevealEffect)
    async def reveal_effect(self, interaction: Interaction, route: routes.RevealEffect) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: effects.reveal_effect(context, route.character_id, route.effect_id)
        )

    @handle_route(routes.RollConcentrationSave)
    async def roll_concentration_save(self, interaction: Interaction, route: routes.RollConcentrationSave) -> None:
        await self.dispatcher.execute_command(
            interaction,
            lambda context: effects.roll_concentration_save(
                context, route.character_id, route.action_id, route.check_number
            ),
        )
