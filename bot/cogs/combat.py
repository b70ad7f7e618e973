"""Commands and components for hits, healing, first aid and death."""

from typing import Annotated

from discord import Interaction
from discord.app_commands import command, describe

from bot.campaign.actions import combat, down_command, heal_command, hits
from bot.campaign.import_export import pending_operations
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.commands import ApplyHit
from bot.campaign.model.viewer import OptionSensitivity, Role, Viewer
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.callers import get_caller
from bot.cogs.support.damage_option import DamageOption
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    BONUS_DESCRIPTION,
    DC_DESCRIPTION,
    DICE_DESCRIPTION,
    TARGET_DESCRIPTION,
    BonusOption,
    DamageTypeOption,
    DcOption,
    DiceFacesOption,
    HealingSourceOption,
    HitSaveOption,
    HpOption,
    NpcFlagOption,
    NpcTextOption,
    PaymentOption,
    PublicFlagOption,
    TargetOption,
)
from bot.cogs.support.payloads import get_interaction_data, get_selected_value, parse_modal_fields
from bot.errors import UserError
from bot.rules.core.value_types import Feature, HealingSource, SaveModifiers
from bot.views import modals, prompts, routes

_SaveBonusOption = Annotated[BonusOption, OptionSensitivity.ALWAYS]  # the save may be a private roll
_SOURCE_PROMPT_TEXT = "It decides what is cured. Next time you can put it in the amount, like 8 potion."


class CombatCommands(BaseCog):
    help_section = "In a fight"

    @command(name="hit", description="Deal damage, and play out all that follows", extras=declare_access(Role.MEMBER))
    @describe(
        target=TARGET_DESCRIPTION,
        damage="Like 12, 2d6+3, or 1d8+3 slashing + 1d6 fire. Add half, crit or nonlethal",
        type="The type of any damage that names none",
        save="Each target rolls it, like dex 15, or dex 15 negates",
        half="Those of the targets who take half, or who made the save with their own dice",
        critical="A critical hit. In 5e I roll the dice twice",
        dice=DICE_DESCRIPTION,
    )
    async def apply_hit(
        self,
        interaction: Interaction,
        target: TargetOption,
        damage: DamageOption,
        type: DamageTypeOption | None = None,
        save: HitSaveOption | None = None,
        half: TargetOption | None = None,
        *,
        critical: PublicFlagOption = False,
        dice: DiceFacesOption | None = None,
    ) -> None:
        command = ApplyHit(
            target,
            damage,
            damage_type=type,
            half_damage_target=half,
            is_critical=critical,
            has_entered_dice=bool(dice),
            save=save,
        )
        await self.dispatcher.execute_command(interaction, lambda context: hits.hit_targets(context, command), dice)

    @command(name="heal", description="Heal, or give temporary HP", extras=declare_access(Role.MEMBER))
    @describe(target=TARGET_DESCRIPTION, amount="Like 8, 2d4+2 potion or full", source="It decides what is cured")
    async def apply_healing(
        self,
        interaction: Interaction,
        target: TargetOption,
        amount: NpcTextOption,
        source: HealingSourceOption | None = None,
    ) -> None:
        healing_source = HealingSource(source) if source else None
        try:
            await self.dispatcher.execute_command(
                interaction, lambda context: heal_command.heal_targets(context, target, amount, healing_source)
            )
        except heal_command.MissingHealingSourceError as error:
            campaign = await self.dispatcher.fetch_campaign(interaction)
            caller = get_caller(interaction)
            pending_healing = pending_operations.PendingHealing([character.id for character in error.patients], amount)
            operation = pending_operations.PendingOperation(
                "Where does the healing come from?", [_SOURCE_PROMPT_TEXT], healing=pending_healing
            )
            await pending_operations.save_pending_operation(self.dispatcher.database, campaign, caller, operation)
            await self.dispatcher.send_page(
                interaction, prompts.build_healing_source_prompt(operation, caller.id, error.sources).build_page()
            )

    @command(name="down", description="Drop someone whose HP you count elsewhere", extras=declare_access(Role.MEMBER))
    @describe(target=TARGET_DESCRIPTION, hp="The HP that the hit leaves; 0 if you leave it out", dice=DICE_DESCRIPTION)
    async def down_character(
        self,
        interaction: Interaction,
        target: TargetOption,
        hp: HpOption | None = None,
        dice: DiceFacesOption | None = None,
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: down_command.down_targets(context, target, hp or 0), dice
        )

    @command(
        name="stabilize", description="Give first aid to someone dying or bleeding", extras=declare_access(Role.MEMBER)
    )
    @describe(
        target="Leave it out if only one needs help",
        bonus=f"{BONUS_DESCRIPTION}; else your last",
        dc=DC_DESCRIPTION,
        dice=DICE_DESCRIPTION,
    )
    async def stabilize_character(
        self,
        interaction: Interaction,
        target: TargetOption | None = None,
        bonus: BonusOption | None = None,
        dc: DcOption | None = None,
        dice: DiceFacesOption | None = None,
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: combat.stabilize_targets(context, target, bonus, dc), dice
        )

    @command(
        name="deathsave",
        description="Roll a death save or recovery check",
        extras=declare_access(Role.MEMBER, Feature.DEATH_SAVES, handles_missing_feature=True),
    )
    @describe(
        target="Leave it out for your own dying character",
        bonus="5e: added to the d20",
        advantage="5e: roll two d20s, and keep the higher",
        dice="The face of a real d20",
    )
    async def roll_death_save(
        self,
        interaction: Interaction,
        target: TargetOption | None = None,
        bonus: BonusOption | None = None,
        *,
        advantage: NpcFlagOption = False,
        dice: DiceFacesOption | None = None,
    ) -> None:
        save_options = SaveModifiers(bonus or 0, advantage)
        await self.dispatcher.execute_command(
            interaction, lambda context: combat.roll_target_death_saves(context, target, save_options), dice
        )

    @command(
        name="strain",
        description="Take a strenuous action while hurt",
        extras=declare_access(Role.MEMBER, Feature.STRAIN),
    )
    @describe(target=TARGET_DESCRIPTION, bonus="The bonus to a Stamina save", dice=DICE_DESCRIPTION)
    async def apply_strain(
        self,
        interaction: Interaction,
        target: TargetOption,
        bonus: _SaveBonusOption | None = None,
        dice: DiceFacesOption | None = None,
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: combat.apply_strain(context, target, bonus), dice
        )

    @command(name="kill", description="Declare a death", extras=declare_access(Role.GM))
    @describe(target=TARGET_DESCRIPTION)
    async def kill_character(self, interaction: Interaction, target: TargetOption) -> None:
        await self.dispatcher.execute_command(interaction, lambda context: combat.kill_targets(context, target))

    @command(name="revive", description="Bring someone back from the dead", extras=declare_access(Role.GM))
    @describe(target=TARGET_DESCRIPTION, payment="How a fee is paid, where the rules charge one")
    async def revive_character(
        self, interaction: Interaction, target: TargetOption, payment: PaymentOption | None = None
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: combat.revive_targets(context, target, payment)
        )

    @handle_route(routes.RollDeathSave)
    async def handle_death_save_button(self, interaction: Interaction, route: routes.RollDeathSave) -> None:
        def run_death_save(context: CommandContext) -> CommandResult:
            if route.character_id:
                return combat.handle_roll_button(
                    context, combat.SAVE_ATTEMPT, route.character_id, route.attempt_count, route.round_key
                )
            return combat.handle_shared_save_button(context, route.round_key)

        await self.dispatcher.execute_command(interaction, run_death_save)

    @handle_route(routes.AvoidDeath)
    async def handle_avoid_death_button(self, interaction: Interaction, route: routes.AvoidDeath) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: combat.use_last_resort(context, route.character_id)
        )

    @handle_route(routes.StabilizeCharacter)
    async def handle_stabilize_button(self, interaction: Interaction, route: routes.StabilizeCharacter) -> None:
        await self.dispatcher.execute_command(
            interaction,
            lambda context: combat.handle_roll_button(
                context, combat.AID_ATTEMPT, route.character_id, route.attempt_count, route.round_key
            ),
        )

    @handle_route(routes.SubmitHit)
    async def handle_hit_modal(self, interaction: Interaction, route: routes.SubmitHit) -> None:
        fields = parse_modal_fields(get_interaction_data(interaction))

        def run_hit(context: CommandContext) -> CommandResult:
            target = _get_modal_target_name(context.viewer, fields, route.character_id)
            return hits.hit_targets(context, ApplyHit(target, fields["amount"], damage_type=fields.get("type")))

        await self.dispatcher.execute_command(interaction, run_hit)

    @handle_route(routes.SubmitHealing)
    async def handle_heal_modal(self, interaction: Interaction, route: routes.SubmitHealing) -> None:
        fields = parse_modal_fields(get_interaction_data(interaction))

        def run_healing(context: CommandContext) -> CommandResult:
            target = _get_modal_target_name(context.viewer, fields, route.character_id)
            return heal_command.heal_targets(context, target, fields["amount"], HealingSource(fields["source"]))

        await self.dispatcher.execute_command(interaction, run_healing)

    @handle_route(routes.SelectHealingSource)
    async def handle_healing_source_button(self, interaction: Interaction, route: routes.SelectHealingSource) -> None:
        database = self.dispatcher.database
        campaign = await self.dispatcher.fetch_campaign(interaction)
        pending_healing = (
            await pending_operations.load_pending_operation(
                database, campaign, get_caller(interaction), route.operation_id
            )
        ).healing
        if pending_healing is None or route.source not in list(HealingSource):
            raise UserError(routes.INVALID_ROUTE_MESSAGE)

        def run_healing(context: CommandContext) -> CommandResult:
            result = heal_command.heal_by_ids(
                context, pending_healing.character_ids, pending_healing.amount, HealingSource(route.source)
            )
            pending_operations.consume_pending_operation(context, route.operation_id)
            return result

        await self.dispatcher.execute_command(
            interaction, pending_operations.create_single_use_handler(database, route.operation_id, run_healing)
        )

    @handle_route(routes.SelectMessageResult)
    async def handle_result_selection(self, interaction: Interaction, route: routes.SelectMessageResult) -> None:
        viewer = await self.dispatcher.fetch_viewer(interaction)
        result = prompts.parse_selected_result(get_selected_value(interaction))
        await self.dispatcher.get_reply(interaction).send_modal(modals.build_apply_roll_modal(viewer, result))

    @handle_route(routes.SubmitAppliedRoll)
    async def handle_apply_roll_modal(self, interaction: Interaction, route: routes.SubmitAppliedRoll) -> None:
        fields = parse_modal_fields(get_interaction_data(interaction))
        skip_defences = bool(fields.get("skip_defences"))

        def apply_roll(context: CommandContext) -> CommandResult:
            if fields["effect"] == modals.HIT_EFFECT:
                return hits.hit_targets(
                    context, ApplyHit(fields["target"], fields["amount"], skip_defences=skip_defences)
                )
            if skip_defences:
                raise UserError("Skip defences counts only in a hit. Untick it to heal.")
            return heal_command.heal_targets(
                context, fields["target"], fields["amount"], HealingSource(fields["effect"])
            )

        await self.dispatcher.execute_command(interaction, apply_roll)


def _get_modal_target_name(viewer: Viewer, fields: dict[str, str], default_character_id: int) -> str:
    """Return the name of the character selected in `fields`, or of `default_character_id`.

    The modal has a character field only if the member owns several characters.
    """
    return viewer.get_character(int(fields.get("character") or default_character_id)).name
