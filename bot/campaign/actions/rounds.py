"""Ends a round: resolves missed death saves, then effects, then bleeding."""

from bot.campaign.actions import combat, fights
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.operations import RoundEnd
from bot.campaign.model.report_options import ReportKind, ReportOptions, Visibility
from bot.rules.core import clock
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.value_types import Feature
from bot.rules.mechanics.death_saves import MISSED_SAVES


def end_round(context: CommandContext) -> CommandResult:
    fight = fights.announce_fight(context, requires_death_saves=False)
    context.unit_of_work.record_operation(RoundEnd())
    pending_save_ids = set(fight.pending_save_ids)

    def resolve_pending_save(update: CharacterUpdate) -> None:
        if update.character.id in pending_save_ids:
            resolve_missed_save(context, update)

    updates = [
        context.unit_of_work.get_character_update(character)
        for character in context.unit_of_work.get_active_characters()
    ]
    now = clock.advance_round(updates, context.viewer.now, resolve_pending_save)
    context.unit_of_work.set_time(now)
    dying_ids = tuple(
        character.id for character in context.unit_of_work.get_active_characters() if character.is_publicly_dying
    )
    context.unit_of_work.always_reported_ids.update(dying_ids)
    context.unit_of_work.update_fight(
        round=fight.round + 1,
        round_key=now,
        pending_save_ids=dying_ids,
        saved_character_ids=(),
        first_aid_user_ids=(),
        turn=None,
        started_turn_ids=(),
        public_turn_key=0,
    )
    context.unit_of_work.notes.append(f"Round {fight.round + 1} begins.")
    report_options = ReportOptions(
        f"Round {fight.round} ends", Visibility.ALWAYS, has_view_button=True, kind=ReportKind.ROUND
    )
    return CommandResult(report_options)


def resolve_missed_save(context: CommandContext, update: CharacterUpdate) -> None:
    """Roll or report a death save that was not made this round, according to `MISSED_SAVES`."""
    character = update.character
    fight = context.viewer.fight
    if (
        not (fight and character.is_publicly_dying and context.viewer.rules.has_feature(Feature.DEATH_SAVES))
        or character.id in fight.saved_character_ids
    ):
        return
    context.unit_of_work.update_fight(
        pending_save_ids=tuple(character_id for character_id in fight.pending_save_ids if character_id != character.id)
    )
    if MISSED_SAVES.get_value(context.viewer.rule_context.settings) == "roll":
        combat.roll_death_save(context, update)
    else:
        update.add_event(f"Made no {context.viewer.rules.dying.save_name.lower()} this round")
