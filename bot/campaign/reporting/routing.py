"""Routes a command's reports to the response, the channel, the fight's thread and the GM screen."""

from typing import NamedTuple

from msgspec.structs import replace

from bot.campaign.model.command_outcome import CommandOutcome
from bot.campaign.model.command_result import UndoMode
from bot.campaign.model.game import SCREEN, TURN_PING, Game
from bot.campaign.model.report_options import NEUTRAL_TITLE, ReportKind, UndoDirection
from bot.campaign.model.reports import Report, ReportSection
from bot.campaign.model.viewer import Caller, OptionSensitivity, Viewer, build_viewer
from bot.campaign.reporting.fight_card import build_card_refresh_messages
from bot.campaign.reporting.fight_messages import build_fight_messages, find_characters_with_due_save
from bot.campaign.reporting.outbox_messages import Destination, OutboxMessage
from bot.campaign.reporting.report_builder import (
    build_gm_report,
    build_public_report,
    find_new_turn_character,
    is_save_due,
)
from bot.campaign.reporting.secret_report import extract_secret_report
from bot.rules.core.events import EventKind

MAX_SEALED_NAMES = 15


class DeliveryPlan(NamedTuple):
    public_report: Report | None
    gm_report: Report
    private_report: Report | None  # for the caller only: the response, or a follow-up to the public response
    is_public_response: bool  # the response is the public report
    mention_ids: tuple[int, ...] = ()
    messages: tuple[OutboxMessage, ...] = ()
    is_npc_turn_only: bool = False  # the public report only announces an NPC's turn
    is_private_report_complete: bool = True  # if False, `private_report` has only what `public_report` lacks


def build_delivery_plan(outcome: CommandOutcome) -> DeliveryPlan:
    public_report = build_public_report(outcome)
    full_report = build_gm_report(outcome, public_report)
    caller, mention_ids = outcome.caller, _get_mention_ids(outcome)
    fight_messages = build_fight_messages(outcome, public_report) if public_report else []
    # The fight's thread must not receive both its own message and the public report.
    is_in_action_scene = outcome.viewer.scene_id in (
        outcome.original_game.resolve_scene_id(caller.channel_id, caller.parent_channel.id),
        caller.channel_id,
    )
    can_post_in_caller_channel = (
        is_in_action_scene and not caller.in_private_thread and not (caller.in_fight_thread and fight_messages)
    )
    channel_id = caller.channel_id if can_post_in_caller_channel else _get_main_channel_id(outcome.viewer, caller)
    is_public_response = (
        public_report is not None and can_post_in_caller_channel and not must_respond_privately(outcome)
    )

    messages = [
        OutboxMessage(Destination.CORRECTION, channel_id=channel_id, report=report)
        for report in outcome.corrected_reports
    ]
    if public_report and not is_public_response:
        messages.append(
            OutboxMessage(Destination.TABLE, channel_id=channel_id, report=public_report, mention_ids=mention_ids)
        )
    messages += fight_messages
    messages += build_card_refresh_messages(outcome, public_report)
    if screen_message := _build_screen_message(outcome, full_report):
        messages.append(screen_message)
    if outcome.result.report_options.kind is ReportKind.BOARD:
        messages.append(OutboxMessage(Destination.BOARD, channel_id=channel_id))
    numbered_messages = tuple(
        replace(message, action_id=caller.id, sequence_number=number, scene_id=outcome.viewer.scene_id)
        for number, message in enumerate(messages)
    )
    is_complete = not is_public_response and not (
        can_post_in_caller_channel and _has_all_controls(public_report, full_report)
    )
    private_report = _build_private_report(
        outcome, public_report, full_report, is_public_response=is_public_response, is_complete=is_complete
    )
    is_npc_turn_only = (
        public_report is not None and not mention_ids and not fight_messages and _is_npc_turn_only(public_report)
    )
    return DeliveryPlan(
        public_report,
        full_report,
        private_report,
        is_public_response,
        mention_ids,
        numbered_messages,
        is_npc_turn_only,
        is_complete,
    )


def _has_all_controls(public_report: Report | None, gm_report: Report) -> bool:
    """Return whether the public card has the Undo and turn buttons that the GM needs after `gm_report`."""
    if public_report is None or public_report.title == NEUTRAL_TITLE:
        return False
    return not any(section.is_turn and section.summary.hidden for section in gm_report.sections)


def _is_npc_turn_only(public_report: Report) -> bool:
    """Return whether `public_report` only announces NPC turns.

    It reads no other state, so the delivery method reveals no secret.
    """
    sections = public_report.sections
    return bool(sections) and all(
        section.is_turn and section.summary.is_npc and not section.events for section in sections
    )


def must_respond_privately(outcome: CommandOutcome) -> bool:
    """Return whether the response must be private. Discord shows a public response's options to everyone."""
    if outcome.result.report_options.respond_privately:
        return True
    if not outcome.viewer.is_gm:
        return False
    if any(character.hidden for character in outcome.named_characters):  # from any option or button
        return True
    sensitivities = outcome.caller.option_sensitivities
    if OptionSensitivity.IF_NPC in sensitivities and any(character.is_npc for character in outcome.named_characters):
        return True
    if OptionSensitivity.IF_UNREVEALED in sensitivities and any(
        not injury.revealed for injury in outcome.named_injuries
    ):
        return True
    return OptionSensitivity.ALWAYS in sensitivities


def get_public_channel_id(game: Game, caller: Caller) -> int:
    """Return the channel that receives the public report when it is not sent as the response."""
    if not caller.in_private_thread:
        return caller.channel_id
    return _get_main_channel_id(
        build_viewer(game, {}, None, scene_id=game.resolve_scene_id(caller.channel_id, caller.parent_channel.id)),
        caller,
    )


def _get_main_channel_id(viewer: Viewer, caller: Caller) -> int:
    """Return the scene's channel ID.

    At the main table, prefer the fight's channel, then the caller's parent channel, then the first main channel.
    """
    if scene := viewer.scene:
        return scene.channel_id
    fight, channel_ids = viewer.announced_fight, [channel.id for channel in viewer.game.main_channels]
    preferred_id = fight.channel_id if fight else caller.parent_channel.id
    return preferred_id if preferred_id in channel_ids else channel_ids[0]


def _build_private_report(
    outcome: CommandOutcome,
    public_report: Report | None,
    gm_report: Report,
    *,
    is_public_response: bool,
    is_complete: bool,
) -> Report | None:
    if not outcome.viewer.is_gm:
        if is_public_response:
            return Report("", notes=outcome.caller_notes) if outcome.caller_notes else None
        return replace(public_report or replace(gm_report, sections=()), notes=(*outcome.notes, *outcome.caller_notes))
    if is_complete or public_report is None:
        return gm_report
    if not is_public_response:
        return extract_secret_report(gm_report, public_report)
    if not (outcome.gm_notes or outcome.caller_notes or any(section.has_secrets for section in gm_report.sections)):
        return None  # fast path for most hits
    secret_report = extract_secret_report(gm_report, public_report)
    if not (secret_report.notes or secret_report.sections):
        return None
    if secret_report.title != public_report.title:
        return secret_report
    return replace(secret_report, title="", undo_direction=UndoDirection.NONE)


def _get_mention_ids(outcome: CommandOutcome) -> tuple[int, ...]:
    """Return the IDs of the player whose turn has just started and the players with a death save due."""
    if outcome.result.undo_mode is not UndoMode.CHANGE:
        return ()
    character = find_new_turn_character(outcome, None)
    pings_every_turn = TURN_PING.is_enabled(outcome.viewer.game.config.settings)
    mentioned_characters = (
        [character] if character and (pings_every_turn or is_save_due(outcome.viewer, character)) else []
    )
    if (
        outcome.viewer.is_thread_scene
        and outcome.viewer.fight
        and outcome.result.report_options.kind is ReportKind.ROUND
    ):
        mentioned_characters += find_characters_with_due_save(outcome.viewer, outcome.viewer.fight)
    return tuple(dict.fromkeys(character.owner_id for character in mentioned_characters if character.owner_id))


def _build_screen_message(outcome: CommandOutcome, gm_report: Report) -> OutboxMessage | None:
    """Return the message for the GM screen, or None.

    If there is nothing to report but the screen's members may have changed, return a message without a report.
    """
    config, original_config = outcome.viewer.game.config, outcome.original_game.config
    sections = tuple(section for section in gm_report.sections if _belongs_on_screen(outcome, section))
    if sections:
        needs_ruling = any(event.kind is EventKind.RULING for section in sections for event in section.events)
        gm_ids = (
            (outcome.viewer.scene.gm_id,)
            if outcome.viewer.scene and outcome.viewer.scene.gm_id in config.gm_ids
            else config.gm_ids
        )
        mention_ids = tuple(gm_id for gm_id in gm_ids if gm_id != outcome.viewer.user_id) if needs_ruling else ()
        is_unsealed = SCREEN.get_value(config.settings) == "open"
        if not is_unsealed:  # a sealed message shows only a few names
            visible_sections = [ReportSection(section.summary) for section in sections if not section.summary.hidden]
            sections = tuple(visible_sections[: MAX_SEALED_NAMES + 1])
        report = replace(gm_report, sections=sections, notes=(), fight_id=0, is_undoable=False)
        return OutboxMessage(Destination.SCREEN, report=report, mention_ids=mention_ids, is_unsealed=is_unsealed)
    if (
        config.gm_ids != original_config.gm_ids
        or config.channels != original_config.channels
        or outcome.result.undo_mode is UndoMode.BARRIER
    ):
        return OutboxMessage(
            Destination.SCREEN,
            removed_gm_ids=tuple(gm_id for gm_id in original_config.gm_ids if gm_id not in config.gm_ids),
        )
    return None


def _belongs_on_screen(outcome: CommandOutcome, section: ReportSection) -> bool:
    """Return whether `section` has a private roll, a ruling, or a secret that no GM received as a response."""
    if not section.has_secrets or outcome.result.undo_mode is not UndoMode.CHANGE:
        return False
    if section.roll_ids:
        return True
    if any(event.kind is EventKind.ROLL and (event.secret or section.summary.is_npc) for event in section.events):
        return True
    return not outcome.viewer.is_gm and any(event.secret for event in section.events)
