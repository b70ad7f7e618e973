"""Builds the outbox messages for a fight's thread."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot.campaign.model.command_outcome import CommandOutcome
from bot.campaign.model.command_result import UndoMode
from bot.campaign.model.game import Fight, ThreadSupport
from bot.campaign.model.report_options import ExtraButton, ReportKind
from bot.campaign.model.reports import Report, ReportSection, build_character_summary
from bot.campaign.model.viewer import Viewer
from bot.campaign.reporting.outbox_messages import Destination, OutboxMessage, ThreadAction
from bot.campaign.reporting.report_builder import build_save_due_event, is_save_due
from bot.rules.core.character import Character, Status
from bot.rules.core.events import EventKind


def build_fight_messages(outcome: CommandOutcome, public_report: Report) -> list[OutboxMessage]:
    if (
        outcome.viewer.announced_fight is None
        and outcome.original_game.fight is outcome.viewer.game.fight
        and not outcome.original_game.scenes
    ):
        return []  # fast path for most hits
    original_viewer = outcome.get_original_viewer(None)
    if outcome.viewer.is_thread_scene or original_viewer.is_thread_scene:
        return []
    fight, original_fight = outcome.viewer.announced_fight, original_viewer.announced_fight
    report_kind = outcome.result.report_options.kind
    undo_report = Report(public_report.title, undo_direction=public_report.undo_direction)
    if original_fight and not fight:
        if outcome.result.undo_mode is UndoMode.UNDO:
            return [_build_message(original_fight, undo_report, thread_action=ThreadAction.REUSE)]
        closing_report = Report(f"Fight over: {original_fight.name}", notes=("/history has the full record.",))
        return [_build_message(original_fight, closing_report, thread_action=ThreadAction.ARCHIVE)]
    if fight is None:
        return []
    messages = []
    if not original_fight and outcome.result.undo_mode is UndoMode.UNDO:
        messages.append(_build_message(fight, Report(f"{fight.name} goes on", notes=("Its end was undone.",))))
    elif not original_fight and report_kind is not ReportKind.ROUND:
        due_characters = find_characters_with_due_save(outcome.viewer, fight)
        if due_characters and outcome.result.undo_mode is UndoMode.CHANGE:
            opening_report = Report(fight.name, notes=("Each round’s bleeding and saves are posted here.",))
            messages.append(_build_message(fight, opening_report, due_characters))
    if report_kind is ReportKind.ROUND_UNDO_OR_REDO:
        messages.append(_build_message(fight, undo_report))
    elif report_kind is ReportKind.ROUND:
        due_characters = find_characters_with_due_save(outcome.viewer, fight)
        report = build_tick_report(outcome.viewer, public_report, {character.id for character in due_characters})
        # In a channel without threads, the round's card is always brief.
        has_threads = (
            outcome.viewer.game.get_channel_or_first(fight.channel_id).thread_support is not ThreadSupport.NONE
        )
        if report.sections and (
            due_characters or not has_threads or any(_is_tick(outcome, section) for section in report.sections)
        ):
            messages.append(_build_message(fight, report, due_characters))
    return messages


def _is_tick(outcome: CommandOutcome, section: ReportSection) -> bool:
    """Return whether the public `section` of a round's end reports an effect's tick, bleeding or dying.

    It reads only public state, so the creation of a thread reveals no secret.
    """
    if any(event.kind is EventKind.EFFECT for event in section.events):
        return True
    before = outcome.original_game.characters.get(section.summary.id)
    if before is None or before.hidden:
        return False
    summary = build_character_summary(outcome.viewer.get_rule_context(before), before, for_gm=False)
    return summary.bleeding or summary.status in (Status.DYING, Status.DOWNED)


def has_tick_message(messages: Iterable[OutboxMessage], report: Report) -> bool:
    """Return whether one of `messages` posts the ticks of `report` in the fight's thread."""
    return report.is_round_report and any(
        message.destination is Destination.FIGHT and message.report and message.report.id == report.id
        for message in messages
    )


def build_tick_report(viewer: Viewer, round_report: Report, due_ids: set[int]) -> Report:
    """Return the thread's version of `round_report`, with a death save event for each of `due_ids`."""
    tick_sections = tuple(
        replace(section, events=(*section.events, build_save_due_event(viewer)))
        if section.summary.id in due_ids
        else section
        for section in round_report.sections
        if not section.is_turn
    )
    # A hit that ends a round is adjusted from its own card, which the adjustment then edits.
    tick_sections = tuple(replace(section, reactions=()) for section in tick_sections)
    return replace(
        round_report,
        extra_button=ExtraButton.NOTHING,
        sections=tick_sections,
        notes=(),
        fight_id=0,
        is_brief=False,
        is_undoable=False,
    )


def find_characters_with_due_save(viewer: Viewer, fight: Fight) -> list[Character]:
    """Return the player characters whose death save is due when a round begins.

    Characters in the turn order are omitted, because they save on their turn.
    """
    dying_characters = [
        character
        for character in viewer.get_scene_characters()
        if character.is_publicly_dying and not character.is_npc and not character.retired
    ]
    return [
        character
        for character in dying_characters
        if is_save_due(viewer, character) and not fight.has_turn(character.id)
    ]


def _build_message(
    fight: Fight,
    report: Report,
    due_characters: list[Character] | None = None,
    thread_action: ThreadAction = ThreadAction.NOTHING,
) -> OutboxMessage:
    mention_ids = tuple(dict.fromkeys(character.owner_id for character in due_characters or () if character.owner_id))
    return OutboxMessage(
        Destination.FIGHT,
        channel_id=fight.channel_id,
        report=report,
        mention_ids=mention_ids,
        fight_id=fight.id,
        fight_name=fight.name,
        thread_action=thread_action,
    )
