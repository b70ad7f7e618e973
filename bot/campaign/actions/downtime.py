"""Handlers for time advances, care, treatment and the end of a session."""

from typing import NamedTuple

from msgspec.structs import replace

from bot.campaign.actions import combat, fights, injuries, rulings
from bot.campaign.actions.risk_warnings import add_risk_warnings
from bot.campaign.actions.ruleset_options import require_supported_options
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.operations import Barrier, BarrierCause, SessionEnd, TimeSkip, Treatment
from bot.campaign.model.report_options import ReportKind, ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core import clock
from bot.rules.core.character import Care, Character, Status
from bot.rules.core.durations import format_duration, format_elapsed_time, format_rounded_duration, parse_duration
from bot.rules.core.effect import ExpiryCondition
from bot.rules.core.public_view import build_public_view
from bot.rules.core.value_types import Feature, RestKind, SkillCheck
from bot.rules.mechanics import cures, effects
from bot.text_formatting import capitalize_first

_MAX_HALT_REASONS = 5
_PUBLIC_HALT_REASONS = frozendict({Status.DEAD: "died", Status.DYING: "is dying"})


class TimeAdvanceResult(NamedTuple):
    report_options: ReportOptions
    is_complete: bool  # False if the advance stopped early


def pass_time(context: CommandContext, duration_text: str) -> CommandResult:
    seconds = parse_duration(duration_text)
    recovery = context.viewer.rules.recovery
    report_options = advance_time(context, seconds).report_options
    add_all_risk_warnings(context)
    if recovery.rests_heal and seconds >= recovery.rest_lengths[RestKind.LONG]:
        context.unit_of_work.caller_notes.append("Waiting does not heal in these rules. Use /rest long.")
    return CommandResult(report_options)


def add_all_risk_warnings(context: CommandContext) -> None:
    for character in context.unit_of_work.get_active_characters():
        add_risk_warnings(context, context.unit_of_work.get_character_update(character))


def advance_time(context: CommandContext, seconds: int, rest_label: str = "") -> TimeAdvanceResult:
    """Close any fight and advance the clock by `seconds`. `rest_label` is the title of a rest."""
    rulings.require_no_fatal_rolls(context.viewer)
    context.unit_of_work.record_operation(TimeSkip())
    fights.close_unannounced_fight(context)
    if fight := context.viewer.fight:
        context.unit_of_work.notes.append(f"{fights.format_fight_end(fight)}.")
        fights.close_fight(context, fight, is_encounter=True)
    start = context.viewer.now
    updates = [
        context.unit_of_work.get_character_update(character)
        for character in context.unit_of_work.get_active_characters()
    ]
    for update in updates:
        effects.end_effects(
            update, lambda effect: effect.until is ExpiryCondition.FIGHT_ENDS
        )  # even if no fight was open
        update.event_time_origin = start
    advance_result = clock.advance_time(updates, start + seconds, has_tick_budget=True)
    context.unit_of_work.set_time(advance_result.end_time)
    title = f"{rest_label or 'Time passes'}: {format_duration(seconds)}"
    if remaining_seconds := start + seconds - advance_result.end_time:
        public_reasons = []
        secret_reasons = []
        for update in advance_result.stopped_by[:_MAX_HALT_REASONS]:
            if reason := _find_public_halt_reason(context, update.character):
                public_reasons.append(f"{update.character.name} {reason}")
            else:
                secret_reasons.append(f"{update.character.name} {update.halt_reason}")
        if advance_result.reached_step_limit:
            secret_reasons.append(f"one command plays out at most {clock.MAX_STEPS:,} events")
        elapsed_text = format_elapsed_time(advance_result.end_time - start)
        title = f"{rest_label} stopped after {elapsed_text}" if rest_label else f"Stopped after {elapsed_text}"
        if public_reasons:
            title += f": {', '.join(public_reasons)}"
        if not rest_label:
            context.unit_of_work.notes.append(f"Time left: {format_rounded_duration(remaining_seconds)}.")
        if secret_reasons:
            context.unit_of_work.gm_notes.append(f"Stopped early: {'; '.join(secret_reasons)}.")
    report_options = ReportOptions(title, Visibility.ALWAYS, has_view_button=True, kind=ReportKind.DIGEST)
    return TimeAdvanceResult(report_options, is_complete=not remaining_seconds)


def _find_public_halt_reason(context: CommandContext, character: Character) -> str:
    """Return the reason for which `character` halted a time advance if its public status shows it, otherwise ""."""
    rule_context = context.viewer.rule_context
    old_status = build_public_view(rule_context, context.unit_of_work.original_game.characters[character.id]).status
    new_status = build_public_view(rule_context, character).status
    return "" if new_status is old_status else _PUBLIC_HALT_REASONS.get(new_status, "")


def order_care(
    context: CommandContext,
    target: str,
    *,
    tended: bool | None,
    resting: bool | None,
    bonus: int | None,
    medic: bool | None,
) -> CommandResult:
    options = {"tended": tended, "resting": resting, "bonus": bonus, "medic": medic}
    orders = {name: value for name, value in options.items() if value is not None}
    if orders and not orders.keys() & context.viewer.rules.options:
        raise context.viewer.rules.build_unsupported_error(f"use for {' or '.join(orders)} in /care")
    require_supported_options(context.viewer, **orders)
    if tended is False and (bonus is not None or medic):
        raise UserError("bonus and medic apply only to tending, which tended:False stops. Leave them out.")
    if not orders or ((bonus is not None or medic) and tended is None):
        orders["tended"] = True
    for character in context.find_targets(target):
        if character.owner_id != context.viewer.user_id or orders.keys() != {"resting"}:
            context.viewer.require_conscious_character()
        if character.is_dead:
            raise UserError(f"{character.name} is dead and cannot be tended.")
        _set_care(context, character, replace(character.care, **orders))
    return CommandResult(ReportOptions("Care", Visibility.EVENTS))


def needs_tending(viewer: Viewer, character: Character) -> bool:
    """Return whether `character` is untended and has a condition, visible to `viewer`, that tending improves."""
    if character.retired or character.is_dead or character.scene_id != viewer.scene_id:
        return False
    if character.is_npc and not viewer.is_gm:
        return False
    return not character.care.tended and viewer.rules.recovery.benefits_from_tending(
        viewer.get_visible_state(character)
    )


def handle_tend_button(context: CommandContext, character_id: int) -> CommandResult:
    context.viewer.require_conscious_character()
    character = context.viewer.get_character(character_id)
    if not needs_tending(context.viewer, character):
        raise UserError(f"{character.name} is already tended, or no longer needs it.")
    context.unit_of_work.named_characters.append(character)
    _set_care(context, character, replace(character.care, tended=True))
    return CommandResult(ReportOptions("Care", Visibility.EVENTS, respond_privately=character.is_npc))


def _set_care(context: CommandContext, character: Character, care: Care) -> None:
    update = context.unit_of_work.get_character_update(character)
    context.viewer.rules.recovery.set_care(update, care)
    update.add_event("Care is arranged" if character.is_npc else "", format_care(update.character.care) or "No care")


def format_care(orders: Care) -> str:
    skill_parts = []
    parts = []
    if orders.bonus:
        skill_parts.append(f"{orders.bonus:+}")
    if orders.medic:
        skill_parts.append("with Medicine")
    if orders.tended:
        parts.append(f"tended ({', '.join(skill_parts)})" if skill_parts else "tended")
    if orders.resting:
        parts.append("resting")
    text = ", ".join(parts)
    return capitalize_first(text)


def treat_targets(
    context: CommandContext, target: str, injury: str | None, bonus: int | None, *, medic: bool, dc: int | None
) -> CommandResult:
    patients = context.find_targets(target)
    check = combat.build_check(
        context.viewer, patients, bonus, dc, medic=medic, picks_dc=context.viewer.rules.recovery.helper_picks_dc
    )
    if context.viewer.rules.recovery.remembers_treatment_bonus:
        check = combat.apply_remembered_bonus(context, check)
    require_supported_options(context.viewer, medic=medic or None)
    for character in patients:
        treat_character(context, character, injury, check)
    return CommandResult(ReportOptions(context.viewer.get_headings(patients).treatment, Visibility.EVENTS))


def treat_character(context: CommandContext, character: Character, injury: str | None, check: SkillCheck) -> None:
    context.unit_of_work.record_operation(Treatment((character.id,), check, injury))
    if character.is_dead:
        raise UserError(f"{character.name} is dead and cannot be treated.")
    if injury:
        known_injuries = injuries.find_matching_injuries(context.viewer, character, injury)
        context.unit_of_work.named_injuries += known_injuries
    else:
        known_injuries = injuries.get_visible_injuries(context.viewer, character)
    recovery = context.viewer.rules.recovery
    update = context.unit_of_work.get_character_update(character)
    curable_injuries = [known_injury for known_injury in known_injuries if cures.get_cure_dc(known_injury) is not None]
    if curable_injuries and (injury or not recovery.treats_hp):
        cures.attempt_cure(update, curable_injuries, check)
    elif injury and recovery.treats_hp:
        raise UserError(f"No check cures {known_injuries[0].name}. Leave injury out to treat their HP.")
    elif context.viewer.rules.has_feature(Feature.TREATMENT) and context.viewer.announced_fight:
        helper_ids = (
            [0]
            if context.viewer.is_gm
            else [character.id for character in context.viewer.get_owned_characters() if character.is_awake]
        )
        recovery.apply_combat_treatment(update, known_injuries, check, helper_ids)
    elif context.viewer.rules.has_feature(Feature.TREATMENT):
        recovery.apply_treatment(update, known_injuries, check)
    else:
        raise UserError(f"{character.name} has no known injury that a check cures.")


def give_medical_aid(context: CommandContext, target: str) -> CommandResult:
    patients = context.find_targets(target)
    for character in patients:
        context.unit_of_work.record_operation(Barrier((character.id,), BarrierCause.FIRST_AID))
        context.viewer.rules.recovery.apply_formal_aid(context.unit_of_work.get_character_update(character))
    return CommandResult(ReportOptions(context.viewer.get_headings(patients).formal_aid, Visibility.EVENTS))


def end_session(context: CommandContext) -> CommandResult:
    fights.close_unannounced_fight(context)
    context.unit_of_work.record_operation(SessionEnd())
    for character in context.unit_of_work.get_active_characters():
        for component in context.viewer.rules.components:
            component.end_session(context.unit_of_work.get_character_update(character))
    session = context.viewer.clock.session
    context.unit_of_work.set_clock(replace(context.viewer.clock, session=session + 1))
    _report_absent_characters(context)
    return CommandResult(ReportOptions(f"Session {session} ends", Visibility.ALWAYS, has_view_button=True))


def _report_absent_characters(context: CommandContext) -> None:
    """Add a note listing the player characters and injured NPCs in other scenes, whose session was not counted."""
    absent_names = [
        f"{character.name} ({context.viewer.game.get_scene_name(character.scene_id)})"
        for character in context.viewer.get_visible_characters(all_scenes=True)
        if character.scene_id != context.viewer.scene_id and (character.injuries or not character.is_npc)
    ]
    if absent_names:
        names = ", ".join(absent_names[:10]) + (" and others" if len(absent_names) > 10 else "")
        context.unit_of_work.caller_notes.append(f"This session did not end for {names}. Use /session end there too.")
