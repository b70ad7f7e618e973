"""Handlers for first aid, death saves, death, revival and Constitution changes."""

import re

from msgspec.structs import replace

from bot.campaign.actions import fights, injuries
from bot.campaign.actions.amount_validation import parse_non_damage_amount
from bot.campaign.actions.default_target import find_owned_in_scene
from bot.campaign.actions.ruleset_options import require_supported_options
from bot.campaign.model import targets
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import build_attempt_key
from bot.campaign.model.operations import Barrier, BarrierCause, RuleCall, RuleCallKind
from bot.campaign.model.report_options import ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.value_types import NO_SAVE_MODIFIERS, Feature, SaveModifiers, SkillCheck
from bot.rules.dice import amounts
from bot.rules.mechanics import healing
from bot.rules.mechanics.private_rolls import DEATH_SAVE_ROLL_KIND

SAVE_ATTEMPT = "save"
AID_ATTEMPT = "aid"
_PAYMENT_STOP_WORDS = frozenset({"a", "by", "in", "with", "pay", "pays", "paid"})


def apply_strain(context: CommandContext, target: str, bonus: int | None) -> CommandResult:
    if bonus is not None and not context.viewer.rules.recovery.strain_takes_bonus:
        raise UserError(
            f"In the {context.viewer.rules.key} rules a strain’s save uses their own Fortitude. Leave bonus out."
        )
    report_options = ReportOptions("A strenuous action", Visibility.EVENTS)
    for character in context.find_targets(target):
        context.viewer.require_control(character, "strain")
        if not character.is_awake:
            raise UserError(f"{character.name} is not awake, and cannot act.")
        if bonus is not None and not context.viewer.rules.recovery.has_strain_save(
            injuries.get_visible_injuries(context.viewer, character)
        ):
            raise UserError(f"{character.name} has no known injury that calls for a save. Leave bonus out.")
        context.unit_of_work.record_operation(RuleCall((character.id,), RuleCallKind.STRAIN, bonus))
        context.viewer.rules.recovery.apply_strain(
            context.unit_of_work.get_character_update(character, always_report=True), bonus
        )
    return CommandResult(report_options)


def build_check(
    viewer: Viewer,
    patients: list[Character],
    bonus: int | None,
    dc: int | None,
    *,
    medic: bool = False,
    picks_dc: bool = False,
) -> SkillCheck:
    viewer.require_conscious_character()
    if not viewer.is_gm and dc is not None and not picks_dc:
        raise UserError("Only the GM sets a dc. Leave it out.")
    if not viewer.is_gm and len(patients) > 1:
        raise UserError("A check helps only one character. Name just one.")
    return SkillCheck(bonus or 0, bonus is None, dc, medic, not viewer.is_gm)


def apply_remembered_bonus(context: CommandContext, check: SkillCheck) -> SkillCheck:
    """Return `check` with the caller's last bonus if none was entered. Otherwise store its bonus for the next check."""
    bonuses = context.viewer.game.first_aid_bonuses
    user_id = context.caller.member.id
    if check.is_bonus_assumed:
        return replace(check, bonus=bonuses.get(user_id, 0))
    context.unit_of_work.update_game(first_aid_bonuses=bonuses | {user_id: check.bonus})
    return check


def stabilize_targets(context: CommandContext, target: str | None, bonus: int | None, dc: int | None) -> CommandResult:
    context.viewer.require_conscious_character()
    if target:
        return give_first_aid(context, context.find_targets(target), bonus, dc)
    candidates = [
        character
        for character in context.viewer.get_visible_characters()
        if context.viewer.rules.health.needs_aid(character)
    ]
    if not candidates:
        raise UserError("Nobody needs first aid right now.")
    patient = targets.require_single_match(candidates, "The character who needs first aid")
    context.unit_of_work.named_characters.append(patient)
    return give_first_aid(context, [patient], bonus, dc)


def give_first_aid(
    context: CommandContext, patients: list[Character], bonus: int | None, dc: int | None
) -> CommandResult:
    if not context.viewer.rules.health.first_aid_dc and (bonus is not None or dc is not None):
        raise UserError(
            f"First aid is the GM’s roll in the {context.viewer.rules.key} rules, and takes no bonus or dc."
        )
    check = apply_remembered_bonus(context, build_check(context.viewer, patients, bonus, dc))
    user_id = context.caller.member.id
    for character in patients:
        if not context.viewer.rules.health.needs_aid(character):
            raise UserError(f"{character.name} does not need first aid. /status shows who does.")
    fight = fights.ensure_fight_open(context, patients)
    if not context.viewer.is_gm:
        if user_id in fight.first_aid_user_ids:
            raise UserError("You have already given first aid this round. Try again next round.")
        context.unit_of_work.update_fight(first_aid_user_ids=(*fight.first_aid_user_ids, user_id))
    for character in patients:
        context.viewer.rules.health.apply_first_aid(
            context.unit_of_work.get_character_update(character, always_report=True), check
        )
        context.unit_of_work.record_operation(Barrier((character.id,), BarrierCause.FIRST_AID))
        _increment_attempt_count(context, AID_ATTEMPT, character)
    return CommandResult(ReportOptions(context.viewer.get_headings(patients).first_aid, Visibility.EVENTS))


def roll_target_death_saves(
    context: CommandContext, target: str | None, terms: SaveModifiers = NO_SAVE_MODIFIERS
) -> CommandResult:
    if terms != NO_SAVE_MODIFIERS and "advantage" not in context.viewer.rules.options:
        save_name = context.viewer.rules.dying.save_name.lower()
        raise UserError(
            f"A {save_name} takes no bonus or advantage in the {context.viewer.rules.key} rules. Leave them out."
        )
    if target:
        return roll_death_saves(context, context.find_targets(target), terms)
    if not context.viewer.rules.has_feature(Feature.DEATH_SAVES):
        candidates = (
            context.viewer.get_visible_characters()
            if context.viewer.is_gm
            else context.viewer.get_owned_characters(all_scenes=True)
        )
        lowest_hp_character = min(candidates, key=lambda character: character.hp, default=None)
        if lowest_hp_character is None:
            raise context.viewer.rules.build_unsupported_error("death saves")
        raise context.viewer.rules.dying.build_no_save_error(context.viewer.rule_context, lowest_hp_character)
    if context.viewer.is_gm:
        dying_characters = [
            character for character in context.viewer.get_visible_characters() if character.is_publicly_dying
        ]
    else:
        dying_characters = find_owned_in_scene(context.viewer, lambda character: character.is_publicly_dying)
    if not dying_characters:
        raise UserError(
            "Nobody is dying." if context.viewer.is_gm else "You have no dying character, so no save is due."
        )
    character = targets.require_single_match(dying_characters, "The dying character")
    context.unit_of_work.named_characters.append(character)
    return roll_death_saves(context, [character], terms)


def roll_death_saves(
    context: CommandContext, dying_characters: list[Character], terms: SaveModifiers = NO_SAVE_MODIFIERS
) -> CommandResult:
    rules = context.viewer.rules.dying
    is_for_owner = (
        not context.viewer.is_gm
        and rules.get_owner_context(context.viewer.rule_context) is not context.viewer.rule_context
    )
    for character in dying_characters:
        context.viewer.require_control(character, "roll for")
        fight = fights.ensure_fight_open(context, dying_characters)
        if not context.viewer.is_gm and character.id in fight.saved_character_ids and character.is_publicly_dying:
            raise UserError(f"{character.name} has already rolled this round.")
        update = context.unit_of_work.get_character_update(character, always_report=True)
        roll_death_save(context, update, terms)
        if is_for_owner:
            context.unit_of_work.caller_notes.append(_format_owner_note(context.viewer, character, update.character))
    return CommandResult(ReportOptions(rules.save_name, Visibility.EVENTS, respond_privately=is_for_owner))


def _format_owner_note(viewer: Viewer, before: Character, after: Character) -> str:
    # the GM can still reroll it or select its result
    if any(roll.kind == DEATH_SAVE_ROLL_KIND for roll in after.fatal_rolls):
        return f"Only you and the GM see this. The GM must confirm this {viewer.rules.dying.save_name.lower()}."
    previous_roll_ids = {roll.id for roll in before.rolls}
    new_rolls = [roll for roll in after.rolls if roll.kind == DEATH_SAVE_ROLL_KIND and roll.id not in previous_roll_ids]
    summary = viewer.summarize_character(after)
    status_parts = [summary.status_label, *(f"{track.label} {track.value}" for track in summary.tracks)]
    return " ".join(
        [
            "Only you and the GM see this.",
            *(f"{roll.outcome}, {roll.breakdown}." for roll in new_rolls),
            ", ".join(status_parts),
        ]
    )


def use_last_resort(context: CommandContext, character_id: int) -> CommandResult:
    character = context.viewer.get_character(character_id)
    context.viewer.require_control(character, "spend hero points for")
    context.unit_of_work.record_operation(RuleCall((character.id,), RuleCallKind.DEATH_ESCAPE))
    context.viewer.rules.dying.escape_death(context.unit_of_work.get_character_update(character, always_report=True))
    return CommandResult(ReportOptions(context.viewer.rules.dying.death_escape_label, Visibility.EVENTS))


def roll_death_save(context: CommandContext, update: CharacterUpdate, terms: SaveModifiers = NO_SAVE_MODIFIERS) -> None:
    context.viewer.rules.dying.make_death_save(update, terms)
    context.unit_of_work.record_operation(Barrier((update.character.id,), BarrierCause.DEATH_SAVE))
    _increment_attempt_count(context, SAVE_ATTEMPT, update.character)
    if (fight := context.viewer.fight) and update.character.id not in fight.saved_character_ids:
        context.unit_of_work.update_fight(saved_character_ids=(*fight.saved_character_ids, update.character.id))


def handle_roll_button(
    context: CommandContext, kind: str, character_id: int, attempt_count: int, round_key: int
) -> CommandResult:
    """Handle a Death save or Stabilize button. Each player may use the same Stabilize button once in its round."""
    character = context.viewer.get_character(character_id)
    game = context.viewer.game
    is_shared = kind == AID_ATTEMPT and round_key == context.viewer.round_key and not context.viewer.is_gm
    if attempt_count != game.get_attempt_count(kind, character_id) and not is_shared:
        raise UserError("That roll has been made. Use the button on the newest card, or type the command.")
    if kind == SAVE_ATTEMPT:
        return roll_death_saves(context, [character])
    return give_first_aid(context, [character], None, None)


def handle_shared_save_button(context: CommandContext, round_key: int) -> CommandResult:
    """Handle the single Death save button of a report with many dying characters."""
    if context.viewer.is_gm or round_key != context.viewer.round_key:
        raise UserError("That button works only for players, and only in its own round. Use /deathsave.")
    return roll_target_death_saves(context, None)


def _increment_attempt_count(context: CommandContext, kind: str, character: Character) -> None:
    if not character.is_npc:  # only player characters have these buttons
        key = build_attempt_key(kind, character.id)
        attempt_counts = context.viewer.game.attempt_counts
        context.unit_of_work.update_game(attempt_counts=attempt_counts | {key: attempt_counts.get(key, 0) + 1})


def kill_targets(context: CommandContext, target: str) -> CommandResult:
    for character in context.find_targets(target):
        if character.is_dead:
            raise UserError(f"{character.name} is dead already.")
        context.unit_of_work.record_operation(Barrier((character.id,), BarrierCause.KILL))
        context.viewer.rules.health.kill_character(context.unit_of_work.get_character_update(character))
    return CommandResult(ReportOptions("Death", Visibility.EVENTS))


def revive_targets(context: CommandContext, target: str, payment: str | None) -> CommandResult:
    require_supported_options(context.viewer, payment=payment)
    if payment is not None:
        payments = context.viewer.rules.health.payment_methods
        tokens = set(re.findall(r"\w+", payment.casefold())) - _PAYMENT_STOP_WORDS
        matches = [payment_option for payment_option in payments if tokens and tokens <= set(payment_option.split())]
        if len(matches) != 1:
            raise UserError(f"payment is one of these: {', '.join(payments)}.")
        payment = matches[0]
    dead_characters = context.find_targets(target)
    for character in dead_characters:
        if not character.is_dead:
            raise UserError(f"{character.name} is not dead. Use /heal, or /character edit.")
    if payment and not any(
        context.viewer.rules.health.get_revival_fee(context.unit_of_work.get_character_update(character))
        for character in dead_characters
    ):
        raise UserError("No fee is due, so there is nothing to pay. Leave payment out.")
    for character in dead_characters:
        context.unit_of_work.record_operation(Barrier((character.id,), BarrierCause.REVIVAL))
        healing.revive_character(context.unit_of_work.get_character_update(character), payment)
    return CommandResult(ReportOptions("Revived", Visibility.EVENTS))


def change_constitution(context: CommandContext, target: str, amount: str, *, restore: bool) -> CommandResult:
    roll_result = amounts.roll_total(
        parse_non_damage_amount(context.viewer, amount), context.unit_of_work.dice.roll_random
    )
    if not roll_result.total and not roll_result.breakdown:
        raise UserError("An amount of 0 would change nothing.")
    for character in context.find_targets(target):
        update = context.unit_of_work.get_character_update(character, always_report=True)
        if roll_result.breakdown:
            update.add_event("", roll_result.breakdown)
        change = roll_result.total if restore else -roll_result.total
        context.unit_of_work.record_operation(RuleCall((character.id,), RuleCallKind.CONSTITUTION, change))
        context.viewer.rules.health.change_constitution(update, change)
    report_options = ReportOptions("Constitution restored" if restore else "Constitution damage", Visibility.EVENTS)
    return CommandResult(report_options)


def apply_death_effect(context: CommandContext, target: str, *, saved: bool) -> CommandResult:
    for character in context.find_targets(target):
        context.unit_of_work.record_operation(RuleCall((character.id,), RuleCallKind.DEATH_EFFECT, int(saved)))
        context.viewer.rules.health.apply_death_effect(
            context.unit_of_work.get_character_update(character), saved=saved
        )
    return CommandResult(ReportOptions("Death effect", Visibility.EVENTS))
