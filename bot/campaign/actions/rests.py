"""Handlers of /rest. A rest advances time, then expires effects, then heals."""

from msgspec.structs import replace

from bot.campaign.actions import downtime
from bot.campaign.actions.default_target import find_owned_in_scene
from bot.campaign.model import targets
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.operations import RuleCall, RuleCallKind
from bot.campaign.model.report_options import ExtraButton, ReportOptions, Visibility
from bot.errors import UserError
from bot.rules.core.character import Care
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.value_types import RestKind


def take_rest(context: CommandContext, kind: RestKind, target: str | None) -> CommandResult:
    resting_characters = (
        context.find_targets(target)
        if target
        else [character for character in context.viewer.get_visible_characters() if not character.is_npc]
    )
    if not resting_characters:
        raise UserError("No player has a character here. Use target to say who rests.")
    for character in resting_characters:
        context.unit_of_work.get_character_update(character, always_report=not character.is_dead).update_fields(
            care=replace(character.care, resting=True)
        )
    seconds = context.viewer.rules.recovery.rest_lengths[kind]
    report_options, is_complete = downtime.advance_time(context, seconds, f"{kind.capitalize()} rest")
    for character in resting_characters:
        update = context.unit_of_work.get_character_update(character)
        update.event_time_origin = None
        _restore_care(update, character.care)
        if is_complete and not update.character.is_dead:
            if context.viewer.rules.recovery.can_benefit_from_rest(update.character, character):
                for component in context.viewer.rules.components:
                    component.end_rest(update, kind)
            if not update.character.is_dead:  # the expiry of an effect may have killed the character
                context.viewer.rules.recovery.apply_rest(update, kind, character)
    if not is_complete:
        context.unit_of_work.notes.append("The rest was interrupted, so it gives no benefit.")
    downtime.add_all_risk_warnings(context)
    return CommandResult(replace(report_options, extra_button=ExtraButton.HIT_DIE))


def _restore_care(update: CharacterUpdate, before: Care) -> None:
    """Restore the `resting` flag.

    Reuse the `before` object if equal, because exports omit a default only by identity.
    """
    after = replace(update.character.care, resting=before.resting)
    update.update_fields(care=before if after == before else after)


def spend_hit_dice(context: CommandContext, target: str | tuple[int, ...] | None, count: int) -> CommandResult:
    if target:
        spenders = context.find_targets(target)
    else:
        candidates = (
            [character for character in context.viewer.get_visible_characters() if not character.is_npc]
            if context.viewer.is_gm
            else find_owned_in_scene(context.viewer)
        )
        if not candidates:
            raise UserError("You have no character here. Name one in target.")
        eligible = list(filter(context.viewer.rules.recovery.can_spend_hit_dice, candidates))
        spenders = [targets.require_single_match(eligible or candidates[:1], "The character to heal")]
    for character in spenders:
        context.viewer.require_control(character, "roll for")
        context.unit_of_work.record_operation(RuleCall((character.id,), RuleCallKind.HIT_DICE, count))
        context.viewer.rules.recovery.spend_hit_dice(
            context.unit_of_work.get_character_update(character, always_report=True), count
        )
    return CommandResult(ReportOptions("Hit Dice", Visibility.EVENTS, extra_button=ExtraButton.HIT_DIE))
