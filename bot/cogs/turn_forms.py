"""The Hit and Heal buttons of a turn's card and of the board, their modals, and Try again."""

from collections.abc import Mapping

from discord import ButtonStyle, Interaction

from bot.campaign.actions import heal_command, hits, turns
from bot.campaign.actions.turn_ending_hit import TurnIdentifier, get_turn_identifier, hit_and_end_turn
from bot.campaign.import_export import pending_operations
from bot.campaign.import_export.pending_operations import PendingOperation, RefusedForm
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.commands import ApplyHit
from bot.campaign.model.viewer import Viewer
from bot.campaign.queries import damage_suggestions, form_choices
from bot.campaign.runtime.service import CommandHandler
from bot.cogs.support.callers import get_caller
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.payloads import get_interaction_data, parse_modal_fields
from bot.errors import UserError
from bot.rules.core.value_types import HealingSource
from bot.views import pagination, routes, turn_forms
from bot.views.pagination import Button

_EXPIRED_FORM_MESSAGE = "That form has expired. Press Hit or Heal on the newest card."


class TurnFormComponents(BaseCog):
    @handle_route(routes.OpenHitForm)
    async def open_hit_form(self, interaction: Interaction, route: routes.OpenHitForm) -> None:
        viewer = await self.dispatcher.fetch_viewer(interaction)
        is_current = turns.is_current_turn(viewer, route.round_key, route.turn_key)
        await self._send_hit_form(
            interaction, viewer, {"end_turn": "true"} if is_current and _owns_turn(viewer) else {}
        )

    @handle_route(routes.OpenHealForm)
    async def open_heal_form(self, interaction: Interaction, route: routes.OpenHealForm) -> None:
        viewer = await self.dispatcher.fetch_viewer(interaction)
        await self.dispatcher.get_reply(interaction).send_modal(turn_forms.build_heal_form(viewer, {}))

    @handle_route(routes.SubmitHitForm)
    async def submit_hit_form(self, interaction: Interaction, route: routes.SubmitHitForm) -> None:
        fields = parse_modal_fields(get_interaction_data(interaction))

        def run_hit(context: CommandContext) -> CommandResult:
            command = ApplyHit(_parse_targets(fields), _resolve_damage(context.viewer, fields))
            if fields.get("end_turn"):
                return hit_and_end_turn(context, command, _get_form_turn(route))
            return hits.hit_targets(context, command)

        await self._execute_form(interaction, RefusedForm(route.custom_id, fields), run_hit)

    @handle_route(routes.SubmitHealForm)
    async def submit_heal_form(self, interaction: Interaction, route: routes.SubmitHealForm) -> None:
        fields = parse_modal_fields(get_interaction_data(interaction))
        source = HealingSource(fields["source"]) if fields.get("source") in HealingSource else None
        await self._execute_form(
            interaction,
            RefusedForm(route.custom_id, fields),
            lambda context: heal_command.heal_targets(context, _parse_targets(fields), fields["amount"], source),
        )

    @handle_route(routes.ReopenForm)
    async def reopen_form(self, interaction: Interaction, route: routes.ReopenForm) -> None:
        viewer = await self.dispatcher.fetch_viewer(interaction)
        campaign = await self.dispatcher.fetch_campaign(interaction)
        operation = await pending_operations.load_pending_operation(
            self.dispatcher.database, campaign, get_caller(interaction), route.operation_id, _EXPIRED_FORM_MESSAGE
        )
        if (form := operation.refused_form) is None:
            raise UserError(routes.INVALID_ROUTE_MESSAGE)
        form_route = routes.parse_route(form.custom_id)
        if not isinstance(form_route, routes.SubmitHitForm):
            await self.dispatcher.get_reply(interaction).send_modal(turn_forms.build_heal_form(viewer, form.fields))
        elif _get_form_turn(form_route) == get_turn_identifier(viewer):
            await self._send_hit_form(interaction, viewer, form.fields)
        else:
            await self._send_hit_form(interaction, viewer, _detach_from_turn(viewer, form.fields))

    async def _send_hit_form(self, interaction: Interaction, viewer: Viewer, values: Mapping[str, str]) -> None:
        recent_amounts: list[str] = []
        if not viewer.is_gm:
            campaign = await self.dispatcher.fetch_campaign(interaction)
            recent_amounts = await damage_suggestions.fetch_recent_amounts(
                self.dispatcher.database, campaign.id, interaction.user.id
            )
        modal = turn_forms.build_hit_form(viewer, recent_amounts, values)
        await self.dispatcher.get_reply(interaction).send_modal(modal)

    async def _execute_form(self, interaction: Interaction, form: RefusedForm, handler: CommandHandler) -> None:
        """Run `handler`. If it raises `UserError`, store `form` and respond with a Try again button."""
        campaign, caller = await self.dispatcher.fetch_campaign(interaction), get_caller(interaction)
        try:
            await self.dispatcher.execute_command(interaction, handler)
        except UserError as error:
            if campaign.is_deleted:
                raise
            operation = PendingOperation("", [], refused_form=form)
            await pending_operations.save_pending_operation(self.dispatcher.database, campaign, caller, operation)
            retry_button = Button("Try again", routes.ReopenForm(caller.id), ButtonStyle.primary)
            page = pagination.build_notice("", str(error), color=pagination.WARNING_COLOR, buttons=[retry_button])
            await self.dispatcher.get_reply(interaction).send_page(page)


def _owns_turn(viewer: Viewer) -> bool:
    """Return whether the acting character is the member's own. An NPC belongs to every GM."""
    return any(
        viewer.is_gm if character.is_npc else character.owner_id == viewer.user_id
        for character in viewer.get_acting_characters()
    )


def _get_form_turn(route: routes.SubmitHitForm) -> TurnIdentifier:
    return TurnIdentifier(route.fight_id, route.round_key, route.turn_key)


def _parse_targets(fields: Mapping[str, str]) -> str | tuple[int, ...]:
    """Return the IDs in the select `target_ids`, or the text of the input `target`."""
    if selected_ids := fields.get("target_ids"):
        return tuple(map(int, selected_ids.split(",")))
    return fields.get("target", "")


def _resolve_damage(viewer: Viewer, fields: Mapping[str, str]) -> str:
    if damage := fields["amount"].strip() or fields.get("recent_amount"):
        return damage
    if attack_key := fields.get("attack"):
        return form_choices.find_attack_damage(viewer, attack_key)
    raise UserError("Pick an attack, or type the damage.")


def _detach_from_turn(viewer: Viewer, fields: dict[str, str]) -> dict[str, str]:
    """Return `fields` for a form of another turn: End turn is unticked, and a selected attack becomes the damage."""
    values = fields | {"end_turn": "", "attack": ""}
    if fields.get("attack"):
        values["amount"] = _resolve_damage(viewer, fields)
    return values
