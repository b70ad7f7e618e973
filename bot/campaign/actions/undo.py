"""Undo and redo: applies the patch stored in a journal entry."""

import msgspec
from msgspec.structs import replace

from bot.campaign.actions import adjusted_cards, report_corrections
from bot.campaign.actions.undo_conflicts import (
    apply_patch_with_scenes,
    parse_previous_scene_ids,
    preserve_moved_timers,
    preserve_newcomer_timers,
)
from bot.campaign.history import tallies, undo_stacks
from bot.campaign.history.journal import UNDO_DEPTH, copy_record, decode_report
from bot.campaign.history.patches import apply_patch, decode_patch
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult, UndoMode
from bot.campaign.model.game import MAIN_TABLE
from bot.campaign.model.report_options import ReportKind, ReportOptions, UndoDirection, Visibility
from bot.campaign.model.reports import Report
from bot.campaign.model.viewer import Caller, Viewer
from bot.campaign.runtime.campaign import Campaign
from bot.campaign.runtime.service import BlockingHandler, CommandHandler, PrefetchingHandler
from bot.errors import UserError
from bot.storage.database import AnyRow, Database
from bot.text_formatting import format_truncated_list

_LARGE_PATCH_LENGTH = 20_000  # characters of JSON; a longer patch can restore many characters to a small campaign


def create_undo_handler(
    database: Database, caller: Caller, undo_mode: UndoMode, expected_action_id: int | None = None
) -> PrefetchingHandler:
    """Return the handler of an undo or redo. `expected_action_id` is the action whose button was pressed, if any."""

    async def prefetch_entries(campaign: Campaign) -> CommandHandler:
        scene_id = undo_stacks.resolve_undo_scene_id(
            campaign.undo_stacks, caller.channel_id, campaign.get_caller_viewer(caller).scene_id
        )
        has_scenes = len(campaign.undo_stacks) > 1
        if (
            has_scenes
            and expected_action_id
            and (button_entry := await database.fetch_entry_by_interaction(campaign.id, expected_action_id))
        ):
            scene_id = decode_report(button_entry.private or button_entry.public).scene_id
        stack_heads = campaign.undo_stacks.get(scene_id, undo_stacks.EMPTY_STACKS)
        head_version = stack_heads.undo_version if undo_mode is UndoMode.UNDO else stack_heads.redo_version
        entry = await database.fetch_journal_entry(campaign.id, head_version) if head_version else None
        entry_report = decode_report(entry.private or entry.public) if entry else Report("")
        reports = await report_corrections.fetch_reports_since(database, campaign, entry_report.corrected_action_id)
        adjustment = entry_report.adjustment
        hit_card = await adjusted_cards.fetch_hit_card(database, campaign, adjustment.action_id) if adjustment else None
        conflicting_channel_ids = await _fetch_conflicting_channel_ids(database, campaign, entry)
        move_patches = (
            await database.fetch_patches_since(campaign.id, head_version, prefilter="place")
            if has_scenes and head_version
            else []
        )
        is_move = has_scenes and entry and entry.patch and parse_previous_scene_ids([entry.patch])
        clock_patches = (
            await database.fetch_patches_since(campaign.id, head_version, prefilter="clock")
            if is_move and head_version
            else []
        )

        def apply_undo(context: CommandContext) -> CommandResult:
            context.unit_of_work.switch_scene(scene_id)
            result = _restore_entry(
                context, undo_mode, expected_action_id, entry, reports, conflicting_channel_ids, has_scenes=has_scenes
            )
            preserve_newcomer_timers(context, move_patches)
            preserve_moved_timers(context, clock_patches)
            if adjustment:
                replaced_section = adjusted_cards.replace_card_section(context, hit_card, adjustment.replaced_section)
                return replace(result, adjustment=replace(adjustment, replaced_section=replaced_section))
            return result

        return BlockingHandler(apply_undo) if entry and len(entry.patch or "") > _LARGE_PATCH_LENGTH else apply_undo

    return PrefetchingHandler(prefetch_entries)


async def fetch_relinking_redo_id(database: Database, campaign: Campaign, caller: Caller) -> int | None:
    """Return the ID of the action that /redo would apply if it relinks the caller's channel, otherwise None."""
    scene_id = undo_stacks.resolve_undo_scene_id(campaign.undo_stacks, caller.channel_id, MAIN_TABLE)
    head_version = campaign.undo_stacks.get(scene_id, undo_stacks.EMPTY_STACKS).redo_version
    entry = await database.fetch_journal_entry(campaign.id, head_version) if head_version else None
    return (
        entry.interaction_id
        if entry and caller.parent_channel.id in _get_restored_channel_ids(campaign, entry)
        else None
    )


def _get_restored_channel_ids(campaign: Campaign, entry: AnyRow | None) -> list[int]:
    """Return the IDs of the channels linked after `entry` is restored, or [] if it does not change the config."""
    if entry is None or entry.patch is None:
        return []
    # `Raw` skips the other entities' deltas, which can be long.
    raw_deltas = msgspec.json.decode(entry.patch, type=dict[str, msgspec.Raw])
    if "setup" not in raw_deltas:
        return []
    config_patch = {"setup": msgspec.json.decode(raw_deltas["setup"])}
    return [channel.id for channel in apply_patch(campaign.game, config_patch).config.channels]


async def _fetch_conflicting_channel_ids(database: Database, campaign: Campaign, entry: AnyRow | None) -> set[int]:
    """Return the IDs of the channels that `entry` would relink but that now belong to another campaign."""
    restored_ids = _get_restored_channel_ids(campaign, entry)
    campaign_ids = await database.fetch_campaign_ids_by_channel(restored_ids) if restored_ids else {}
    return {channel_id for channel_id, campaign_id in campaign_ids.items() if campaign_id != campaign.id}


def _restore_entry(
    context: CommandContext,
    undo_mode: UndoMode,
    expected_action_id: int | None,
    entry: AnyRow | None,
    reports: list[Report],
    conflicting_channel_ids: set[int],
    *,
    has_scenes: bool,
) -> CommandResult:
    command_name = "undo" if undo_mode is UndoMode.UNDO else "redo"
    if expected_action_id is not None and (entry is None or entry.interaction_id != expected_action_id):
        raise UserError(f"That is no longer the latest change. /{command_name} takes the latest, one at a time.")
    if entry is None:
        raise UserError(f"There is nothing to {command_name}.")
    if entry.patch is None:
        raise UserError(f"/{command_name} reaches back {UNDO_DEPTH:,} actions. Use /character edit for anything older.")
    patch = decode_patch(entry.patch)
    context.unit_of_work.set_game(
        apply_patch_with_scenes(context.viewer.game, patch, command_name)
        if has_scenes
        else apply_patch(context.viewer.game, patch)
    )
    if conflicting_channel_ids:
        free_channels = tuple(
            channel for channel in context.viewer.game.config.channels if channel.id not in conflicting_channel_ids
        )
        context.unit_of_work.update_config(channels=free_channels or context.unit_of_work.original_game.config.channels)
        context.unit_of_work.gm_notes.append(
            "A channel was not linked again, because another campaign is now played there."
        )
    original_channel_ids = {channel.id for channel in context.unit_of_work.original_game.config.channels}
    unlinked_ids = original_channel_ids - {channel.id for channel in context.viewer.game.config.channels}
    if undo_mode is UndoMode.UNDO and context.caller.parent_channel.id in unlinked_ids:
        context.unit_of_work.gm_notes.append(
            "This channel is no longer linked to the campaign. /redo here links it again."
        )
    undo_direction = UndoDirection.UNDO if undo_mode is UndoMode.UNDO else UndoDirection.REDO
    full_report = decode_report(entry.private or entry.public)
    for character_id, character in context.viewer.game.characters.items():
        if character is not context.unit_of_work.original_game.characters.get(character_id):
            context.unit_of_work.get_character_update(character)
    if full_report.corrected_action_id:
        report_corrections.correct_reports(context, full_report.corrected_action_id, reports)
    public_report = decode_report(entry.public) if entry.public else None
    context.unit_of_work.tally_changes = tallies.invert_tallies(entry.tally, full_report, public_report)
    if public_report:
        report_kind = ReportKind.ROUND_UNDO_OR_REDO if public_report.is_round_report else ReportKind.PLAIN
        report_options = ReportOptions(
            full_report.title,
            Visibility.ALWAYS,
            public_title=public_report.title,
            kind=report_kind,
            undo_direction=undo_direction,
        )
        _report_public_characters(context, public_report)
    else:
        report_options = ReportOptions(full_report.title, undo_direction=undo_direction)
    if removed_names := _get_removed_names(context.viewer, full_report) - (
        _get_removed_names(context.viewer, public_report) if public_report else set()
    ):
        context.unit_of_work.gm_notes.append(_format_removed_names(removed_names))
    return CommandResult(
        report_options, undo_mode, next_stack_version=entry.next_stack_version, copied_record=copy_record(entry)
    )


def _report_public_characters(context: CommandContext, public_report: Report) -> None:
    """Report only the characters that appear in `public_report`."""
    for section in public_report.sections:
        if character := context.viewer.game.characters.get(section.summary.id):
            context.unit_of_work.get_character_update(character, always_report=True)
    if removed_names := _get_removed_names(context.viewer, public_report):
        context.unit_of_work.notes.append(_format_removed_names(removed_names))


def _get_removed_names(viewer: Viewer, report: Report) -> set[str]:
    return {section.summary.name for section in report.sections if section.summary.id not in viewer.game.characters}


def _format_removed_names(names: set[str]) -> str:
    return f"No longer in the campaign: {format_truncated_list(sorted(names))}."
