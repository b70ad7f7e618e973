"""Rewrites public reports and history after a reroll, so that they show only the final result."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import asdict, replace

from bot.campaign.history.journal import decode_report
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.report_options import UndoDirection
from bot.campaign.model.reports import Report, build_character_summary, get_public_events
from bot.campaign.model.viewer import Viewer
from bot.campaign.runtime.campaign import Campaign
from bot.rules.core.character import Character
from bot.rules.core.events import Event
from bot.storage.database import Database

_MAX_REPORTS = 100


async def fetch_reports_since(database: Database, campaign: Campaign, action_id: int) -> list[Report]:
    """Return the public reports from `action_id` onward, oldest first, excluding undone ones."""
    if not action_id:
        return []
    reports = [
        decode_report(report_json)
        for report_json in await database.fetch_public_reports_since(campaign.id, action_id, _MAX_REPORTS)
    ]
    return _drop_undone_reports(reports, action_id)


def _drop_undone_reports(reports: list[Report], first_action_id: int) -> list[Report]:
    """Replay the undo history in `reports` and return those after `first_action_id` that are still in effect."""
    active_by_scene: defaultdict[int, list[Report]] = defaultdict(list)
    undone_by_scene: defaultdict[int, list[list[Report]]] = defaultdict(list)
    for report in reports:
        stack = active_by_scene[report.scene_id]
        if report.undo_direction is UndoDirection.UNDO:
            index = max(
                (index for index, stacked in enumerate(stack) if stacked.undo_direction is UndoDirection.NONE),
                default=0,
            )
            popped = stack[index:]
            del stack[index:]
            undone_by_scene[report.scene_id].append(popped)
            if popped and popped[0].id != first_action_id:
                stack.append(report)
        elif report.undo_direction is UndoDirection.REDO:
            if undone_by_scene[report.scene_id] and (popped := undone_by_scene[report.scene_id].pop()):
                stack += [*popped, report]
        else:
            stack.append(report)
    active_ids = {report.id for stack in active_by_scene.values() for report in stack}
    return [report for report in reports if report.id in active_ids]


def correct_reports(context: CommandContext, first_action_id: int, reports: list[Report]) -> bool:
    """Correct `reports` for the replaced roll of `first_action_id`.

    Return False if a changed, visible character appears in none of them.
    """
    context.unit_of_work.corrected_action_id = first_action_id
    pairs = [
        (before, update.character)
        for character_id, update in context.unit_of_work.updates.items()
        if (before := context.unit_of_work.original_game.characters.get(character_id))
    ]
    old_events = _collect_roll_events(pairs, first_action_id)
    new_events = _collect_roll_events([(after, before) for before, after in pairs], first_action_id)
    corrected = {report.id: report for report in reports}
    are_all_shown = True
    for before, after in pairs:
        affected_reports = [
            report
            for report in corrected.values()
            if any(section.summary.id == after.id for section in report.sections)
        ]
        are_all_shown &= bool(affected_reports) or before.hidden
        if not before.hidden:
            removed_events, added_events = (
                get_public_events(events[after.id], after) for events in (old_events, new_events)
            )
            corrected |= {
                report.id: report
                for report in _iterate_corrected_reports(
                    context.viewer, before, after, affected_reports, removed_events, added_events
                )
            }
    context.unit_of_work.corrected_reports += [
        corrected[report.id] for report in reports if corrected[report.id] != report
    ]
    return are_all_shown


def _iterate_corrected_reports(
    viewer: Viewer,
    before: Character,
    after: Character,
    reports: list[Report],
    removed_events: list[Event],
    added_events: list[Event],
) -> Iterator[Report]:
    """Yield `reports` with the summary of `after`, and with `removed_events` replaced by `added_events`."""
    old_summary, new_summary = (
        asdict(build_character_summary(viewer.get_rule_context(character), character, for_gm=False))
        for character in (before, after)
    )
    changes = {name: value for name, value in new_summary.items() if value != old_summary[name]}
    if removed_events == added_events:
        removed_events, added_events = [], []
    for report in reports:
        sections = []
        for section in report.sections:
            if section.summary.id == after.id:
                events = [event for event in section.events if event not in removed_events]
                section = replace(section, summary=replace(section.summary, **changes), events=(*events, *added_events))
                added_events = []  # only the first report gets the new events
            sections.append(section)
        yield replace(report, sections=tuple(sections))


def _collect_roll_events(pairs: list[tuple[Character, Character]], action_id: int) -> defaultdict[int, list[Event]]:
    """Map character IDs to the events of `action_id`'s rolls that exist only in the first item of each pair."""
    events: defaultdict[int, list[Event]] = defaultdict(list)
    for character, other in pairs:
        shared_roll_ids = {roll.id for roll in other.rolls}
        for roll in character.rolls:
            if roll.action_id == action_id and roll.id not in shared_roll_ids:
                events[character.id] += roll.public_events
                for ended_effect in roll.ended_effects:
                    if ended_effect.event not in events[ended_effect.bearer_id]:
                        events[ended_effect.bearer_id].append(ended_effect.event)
    return events
