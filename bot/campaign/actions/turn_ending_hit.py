"""A hit that also ends the current turn, as one action with one report."""

from typing import NamedTuple

from msgspec.structs import replace

from bot.campaign.actions import hits, turns
from bot.campaign.finalization import finalizer
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.commands import ApplyHit
from bot.campaign.model.report_options import ReportKind, ReportOptions
from bot.campaign.model.reports import get_public_events
from bot.campaign.model.unit_of_work import UnitOfWork
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError


class TurnIdentifier(NamedTuple):
    """Identifies one turn of one round of one fight. All fields are 0 if no turn is in progress."""

    fight_id: int = 0
    round_key: int = 0
    turn_key: int = 0


def get_turn_identifier(viewer: Viewer) -> TurnIdentifier:
    """Return the current turn as `viewer` sees it."""
    if viewer.fight is None or not viewer.get_acting_characters():
        return TurnIdentifier()
    return TurnIdentifier(viewer.fight.id, viewer.round_key, viewer.get_current_turn_key())


def hit_and_end_turn(context: CommandContext, command: ApplyHit, expected_turn: TurnIdentifier) -> CommandResult:
    """Apply `command` and end `expected_turn`. The game changes as it would with /hit followed by /turn next."""
    viewer, unit_of_work = context.viewer, context.unit_of_work
    if not expected_turn.turn_key or expected_turn != get_turn_identifier(viewer):
        raise UserError("That turn has already ended, so nothing was changed.")
    if not viewer.is_gm and viewer.get_acting_characters()[0].owner_id != viewer.user_id:
        raise UserError("It is not your turn, so nothing was changed. Untick End turn.")
    hit_result = hits.hit_targets(context, command)
    finalizer.finalize_step(unit_of_work)
    try:
        turns.require_advanceable_turn(context)
    except UserError:  # the hit may have caused this, and a refusal would discard its rolls
        reason = "A roll waits for a ruling: see /pending." if viewer.is_gm else "The GM must end it."
        if turns.has_living_turns(context):
            unit_of_work.caller_notes.append(f"The turn has not ended. {reason}")
        return hit_result
    are_targets_hidden = all(character.hidden for character in unit_of_work.named_characters)
    if are_targets_hidden:  # the public report must equal that of Next turn
        unit_of_work.gm_notes += unit_of_work.notes
        unit_of_work.notes.clear()
        unit_of_work.named_characters.clear()
    hit_event_count = _count_public_events(unit_of_work)
    hit_options, turn_options = hit_result.report_options, turns.advance_turn(context).report_options
    if are_targets_hidden:
        public_title = turn_options.public_title or turn_options.title
        options = replace(turn_options, title=hit_options.title, public_title=public_title)
    elif turn_options.kind is ReportKind.ROUND:
        has_ticks = _count_public_events(unit_of_work) > hit_event_count or _has_public_dying_character(unit_of_work)
        options = _merge_round_options(hit_options, turn_options, has_ticks=has_ticks)
    else:
        options = hit_options
    return replace(hit_result, report_options=options)


def _merge_round_options(hit_options: ReportOptions, round_options: ReportOptions, *, has_ticks: bool) -> ReportOptions:
    """Return the options of a hit that ended a round. Only with `has_ticks` does the fight's thread get a copy."""
    options = replace(hit_options, title=f"{hit_options.title} · {round_options.title}")
    return replace(options, kind=ReportKind.ROUND, has_view_button=True) if has_ticks else options


def _count_public_events(unit_of_work: UnitOfWork) -> int:
    updates = [update for update in unit_of_work.updates.values() if not update.character.hidden]
    return sum(len(get_public_events(update.events, update.character)) for update in updates)


def _has_public_dying_character(unit_of_work: UnitOfWork) -> bool:
    """Return whether a dying character has no turn, because only the round's report requests their death save."""
    fight = unit_of_work.viewer.fight
    return any(
        character.is_publicly_dying and not character.is_npc and not (fight and fight.has_turn(character.id))
        for character in unit_of_work.get_active_characters()
    )
