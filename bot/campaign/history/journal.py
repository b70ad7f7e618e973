"""The journal has one entry for each command: its reports, its undo patch and its position on an undo stack."""

import msgspec
from msgspec.structs import replace

from bot.campaign.history.patches import EntityDifference, build_undo_patch, encode_json
from bot.campaign.history.response_tokens import encode_response_token
from bot.campaign.history.tallies import build_stored_tallies
from bot.campaign.history.undo_stacks import StackHeads
from bot.campaign.model.command_outcome import CommandOutcome
from bot.campaign.model.command_result import UndoMode
from bot.campaign.model.operations import ActionRecord, TimeSkip
from bot.campaign.model.reports import Report
from bot.campaign.reporting.routing import DeliveryPlan
from bot.storage import writes
from bot.storage.database import AnyRow

UNDO_DEPTH = 1_000
_RETAINED_ENTRY_COUNT = 3 * UNDO_DEPTH  # more than UNDO_DEPTH, because each undo and redo adds an entry
_TRIM_INTERVAL = 100
decode_report = msgspec.json.Decoder(Report).decode
decode_record = msgspec.json.Decoder(ActionRecord).decode


def build_journal_entry(
    outcome: CommandOutcome,
    plan: DeliveryPlan,
    entity_differences: list[EntityDifference],
    *,
    campaign_id: int,
    generation: int,
    version: int,
    main_table_heads: StackHeads,
    next_stack_version: int | None,
) -> writes.InsertJournalEntry:
    caller = outcome.caller
    public_json = encode_json(plan.public_report) if plan.public_report else None
    private_json = encode_json(plan.gm_report)
    can_be_undone = outcome.result.undo_mode not in (UndoMode.NONE, UndoMode.BARRIER)
    undo_top, redo_top = main_table_heads
    tallies = build_stored_tallies(outcome, plan.gm_report, plan.public_report)
    game = outcome.original_game
    return writes.InsertJournalEntry(
        campaign_id=campaign_id,
        generation=generation,
        version=version,
        interaction_id=caller.id,
        actor_id=caller.member.id,
        public=public_json,
        private=None if private_json == public_json else private_json,
        patch=encode_json(build_undo_patch(entity_differences)) if can_be_undone else None,
        record=encode_json(record) if can_be_undone and (record := _build_record(outcome)) else None,
        game_time=game.scenes.get(outcome.viewer.scene_id, game).clock.now,
        tally=encode_json(tallies) if tallies else None,
        undo_top=undo_top,
        redo_top=redo_top,
        next_stack_version=next_stack_version,
        response_token=(
            encode_response_token(caller.id, caller.channel_id, caller.token) if plan.is_public_response else None
        ),
    )


def _build_record(outcome: CommandOutcome) -> ActionRecord | None:
    if outcome.result.undo_mode is not UndoMode.CHANGE:
        return outcome.result.copied_record
    if TimeSkip() in outcome.operations:  # never replayed, and it can have thousands of dice
        return ActionRecord((TimeSkip(),))
    if not outcome.operations:
        return None
    dice = {character_id: msgspec.Raw(encode_json(dice)) for character_id, dice in outcome.rolled_dice.items()}
    return ActionRecord(outcome.operations, dice, entered_amount=outcome.result.entered_amount)


def copy_record(entry: AnyRow) -> ActionRecord | None:
    """Return the record for the entry that undoes or redoes `entry`, so that a redone action can still be replayed."""
    if entry.record is None:
        return None
    record = decode_record(entry.record)
    if record.action_id:
        return record
    return replace(record, action_id=entry.interaction_id, actor_id=entry.actor_id, entered_amount="")


def build_trim_write(campaign_id: int, version: int) -> writes.TrimJournal | None:
    """Return the write that trims the oldest entries if one is due at `version`, otherwise None."""
    if version <= _RETAINED_ENTRY_COUNT or version % _TRIM_INTERVAL:
        return None
    last_trimmed_version = version - _RETAINED_ENTRY_COUNT
    return writes.TrimJournal(campaign_id, last_trimmed_version - _TRIM_INTERVAL, last_trimmed_version)
