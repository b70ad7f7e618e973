"""Completes a command's unit of work, and freezes it as a `CommandOutcome`."""

from bot.campaign.finalization import concentration, fight_membership, roll_effects
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_outcome import CharacterOutcome, CommandOutcome
from bot.campaign.model.command_result import CommandResult, UndoMode
from bot.campaign.model.limits import check_injury_limit
from bot.campaign.model.operations import StepEnd
from bot.campaign.model.unit_of_work import UnitOfWork
from bot.rules.core.value_types import Feature


def finalize_command(context: CommandContext, result: CommandResult) -> CommandOutcome:
    """Resolve concentration, write the character updates into the game, and synchronize the fight with them."""
    unit_of_work = context.unit_of_work
    is_change = result.undo_mode is UndoMode.CHANGE
    unit_of_work.dice.check_all_faces_used()
    if is_change:
        resolve_linked_effects(unit_of_work)
    has_steps = StepEnd() in unit_of_work.operations  # if so, some updates are already in the working game
    previous_characters = (unit_of_work.original_game if has_steps else context.viewer.game).characters
    changed_characters = unit_of_work.flush_updates()
    if is_change and (has_steps or any(character.injuries for character in changed_characters.values())):
        check_injury_limit(previous_characters.values(), context.viewer.game.characters.values())
    if result.undo_mode not in (UndoMode.UNDO, UndoMode.REDO):
        fight_membership.sync_fight(unit_of_work, changed_characters)
    return _build_outcome(context, result)


def finalize_step(unit_of_work: UnitOfWork) -> None:
    """Finalize the changes so far, so that the rest of the command starts from the state that a new command would."""
    resolve_linked_effects(unit_of_work)
    fight_membership.sync_fight(unit_of_work, unit_of_work.flush_updates())
    end_step(unit_of_work)


def end_step(unit_of_work: UnitOfWork) -> None:
    """Record a `StepEnd`, and clear the pending consequences of each update, which the caller has resolved."""
    unit_of_work.record_operation(StepEnd())
    for update in unit_of_work.updates.values():
        update.damage_taken.clear()
        update.moves_before_current_turn = False


def resolve_linked_effects(unit_of_work: UnitOfWork) -> None:
    """Resolve concentration, and record the effects that each new private roll has ended."""
    if unit_of_work.viewer.rules.has_feature(Feature.CONCENTRATION):
        concentration.resolve_concentration(unit_of_work)
        roll_effects.record_ended_effects(unit_of_work)


def _build_outcome(context: CommandContext, result: CommandResult) -> CommandOutcome:
    unit_of_work = context.unit_of_work
    return CommandOutcome(
        caller=context.caller,
        result=result,
        viewer=unit_of_work.viewer,
        original_game=unit_of_work.original_game,
        updates={
            character_id: CharacterOutcome(
                update.character, tuple(update.events), update.has_view_button, update.drop_count
            )
            for character_id, update in unit_of_work.updates.items()
        },
        always_reported_ids=frozenset(unit_of_work.always_reported_ids),
        removed_ids=frozenset(unit_of_work.removed_ids),
        named_characters=tuple(unit_of_work.named_characters),
        named_injuries=tuple(unit_of_work.named_injuries),
        notes=tuple(unit_of_work.notes),
        gm_notes=tuple(unit_of_work.gm_notes),
        caller_notes=tuple(unit_of_work.caller_notes),
        members_to_save=tuple(unit_of_work.members_to_save),
        extra_changes=tuple(unit_of_work.extra_changes),
        corrected_action_id=unit_of_work.corrected_action_id,
        corrected_reports=tuple(unit_of_work.corrected_reports),
        tally_changes=dict(unit_of_work.tally_changes),
        operations=tuple(unit_of_work.operations),
        rolled_dice={
            character_id: tuple(dice.new_dice)
            for character_id, dice in unit_of_work.character_dice.items()
            if dice.new_dice
        },
    )
