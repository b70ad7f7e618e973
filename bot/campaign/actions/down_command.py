"""Handler of /down: applies the hit that reduces a character to `hp`, for tables that track HP elsewhere."""

from bot.campaign.actions import fights
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.operations import RuleCall, RuleCallKind
from bot.campaign.model.report_options import ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.mechanics import damage


def down_targets(context: CommandContext, target: str, hp: int) -> CommandResult:
    target_characters = context.find_targets(target)
    for character in target_characters:
        context.viewer.require_control(character, "down")
    losses = [_compute_hp_loss(context.viewer, character, hp) for character in target_characters]
    title = f"Hit for {losses[0]:,}" if len(target_characters) == 1 else "Hit"
    if any(character.is_npc for character in target_characters):
        report_options = ReportOptions(title, Visibility.EVENTS, public_title="Hit", respond_privately=True)
    else:
        report_options = ReportOptions(title, Visibility.EVENTS)
    fights.ensure_fight_open(context, target_characters)
    for character, loss in zip(target_characters, losses, strict=True):
        update = context.unit_of_work.get_character_update(character, always_report=True)
        context.unit_of_work.record_operation(RuleCall((character.id,), RuleCallKind.RESOLVED_HIT, loss))
        damage.apply_resolved_hit(update, loss)
        if hp < 0 <= update.character.hp:
            raise UserError(f"The {context.viewer.rules.key} rules go no lower than 0. Leave hp out.")
    return CommandResult(report_options)


def _compute_hp_loss(viewer: Viewer, character: Character, hp: int) -> int:
    if character.is_dead:
        raise UserError(f"{character.name} is already dead.")
    health = viewer.rules.health
    loss = character.hp - hp
    if hp == 0 and character.is_awake and not health.would_drop(character, loss):
        loss += 1  # this ruleset downs a character only below 0 HP
    if loss <= 0:
        raise UserError(f"{character.name} is at {character.hp:,} {health.unit} already. Give a lower hp, or use /hit.")
    return loss
