"""Counts each action's hits and drops for the records of characters.

A report titled "Hit for ..." implies one hit on each character in it, or minus one if it is an undo. The journal's
`tally` column holds only the difference between the true counts and the implied ones, so a plain hit stores nothing.
"""

import msgspec

from bot.campaign.model.command_outcome import CommandOutcome
from bot.campaign.model.command_result import UndoMode
from bot.campaign.model.operations import Hit, RuleCall, RuleCallKind
from bot.campaign.model.report_options import NEUTRAL_TITLE, UndoDirection
from bot.campaign.model.reports import Report
from bot.campaign.model.tally import Tallies, Tally
from bot.storage.character_journal import HIT_TITLE_PREFIXES

decode_tallies = msgspec.json.Decoder(Tallies).decode
_ZERO = Tally()


def build_stored_tallies(outcome: CommandOutcome, gm_report: Report, public_report: Report | None) -> Tallies:
    """Return the value of the `tally` column for `outcome`."""
    tallies = outcome.tally_changes
    if outcome.result.undo_mode is UndoMode.CHANGE:
        tallies = _add_tallies(_count_hits_and_drops(outcome, public_report), dict(tallies))
    implied_tallies = _get_implied_tallies(gm_report, public_report)
    return {} if tallies == implied_tallies else _add_tallies(dict(tallies), implied_tallies, factor=-1)


def invert_tallies(tally_json: str | None, gm_report: Report, public_report: Report | None) -> Tallies:
    """Return the changes that revert the journal entry that has the `tally` column `tally_json` and these reports."""
    stored_tallies = decode_tallies(tally_json) if tally_json else {}
    return _add_tallies({}, _add_tallies(stored_tallies, _get_implied_tallies(gm_report, public_report)), factor=-1)


def _add_tallies(first: Tallies, second: Tallies, *, factor: int = 1) -> Tallies:
    """Return `first` plus `factor` times `second`, without the characters whose counts are all 0."""
    totals = first | {key: first.get(key, _ZERO).add_counts(tally, factor=factor) for key, tally in second.items()}
    return {character_id: tally for character_id, tally in totals.items() if tally != _ZERO}


def _get_implied_tallies(gm_report: Report, public_report: Report | None) -> Tallies:
    sign = -1 if gm_report.undo_direction is UndoDirection.UNDO else 1
    gm_ids, public_ids = _get_implied_target_ids(gm_report), _get_implied_target_ids(public_report)
    return {key: Tally(sign * (key in gm_ids), 0, sign * (key in public_ids), 0) for key in gm_ids | public_ids}


def _get_implied_target_ids(report: Report | None) -> set[int]:
    if report is None or not report.title.startswith(HIT_TITLE_PREFIXES):
        return set()
    return {section.summary.id for section in report.sections}


def _count_hits_and_drops(outcome: CommandOutcome, public_report: Report | None) -> Tallies:
    hit_counts: dict[int, int] = {}
    for operation in outcome.operations:
        if (isinstance(operation, Hit) and operation.target_hit.damage) or (
            isinstance(operation, RuleCall) and operation.kind is RuleCallKind.RESOLVED_HIT
        ):
            for character_id in operation.character_ids:
                hit_counts[character_id] = hit_counts.get(character_id, 0) + 1
    are_hits_public = public_report is not None and public_report.title != NEUTRAL_TITLE
    tallies = {}
    for character_id, update in outcome.updates.items():
        hit_count, drop_count = hit_counts.get(character_id, 0), update.drop_count
        if outcome.corrected_action_id and (before := outcome.original_game.characters.get(character_id)):
            drop_count = before.is_awake - update.character.is_awake  # a reroll replaces the first roll's drop
        if hit_count or drop_count:
            is_public = not update.character.hidden
            tallies[character_id] = Tally(
                hit_count, drop_count, hit_count * (is_public and are_hits_public), drop_count * is_public
            )
    return tallies
