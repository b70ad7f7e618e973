"""Handlers of /effect add and /effect remove, with their authorization and the reuse of earlier requests."""

import re

from msgspec.structs import replace

from bot.campaign.actions import hits, injuries
from bot.campaign.actions.amount_validation import parse_non_damage_amount
from bot.campaign.actions.effect_options import build_effect, validate_affliction_duration
from bot.campaign.actions.effect_timing import attach_effect, detach_from_hidden_turn
from bot.campaign.finalization import concentration
from bot.campaign.model import targets
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.effect_request import EffectRequest
from bot.campaign.model.name_normalization import build_search_key, normalize_name
from bot.campaign.model.operations import (
    Barrier,
    BarrierCause,
    ConcentrationSave,
    EffectAddition,
    EffectRemoval,
    RuleCall,
    RuleCallKind,
)
from bot.campaign.model.report_options import ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.effect import BLEEDING, Effect, ExpiryCondition
from bot.rules.core.events import EventKind
from bot.rules.core.value_types import Feature
from bot.rules.dice import amounts
from bot.rules.mechanics import bleeding, conditions, effect_durations, effects
from bot.rules.mechanics import concentration as concentration_rules
from bot.rules.mechanics.defences import is_immune_to_bleeding
from bot.rules.mechanics.effect_durations import EffectDuration
from bot.text_formatting import format_truncated_list, quote_input

MAX_EFFECT_NAME_LENGTH = 40


def get_recent_requests(viewer: Viewer) -> dict[str, EffectRequest]:
    return viewer.game.effect_history.all_requests if viewer.is_gm else viewer.game.effect_history.public_requests


def get_effect_name_choices(viewer: Viewer) -> dict[str, str]:
    """Map autocomplete values to labels: recent effects, newest first, then conditions with their reminders."""
    conditions = {name: f"{name}: {reminder}" for name, reminder in viewer.rules.conditions.items()}
    return {
        request.name: conditions.get(request.name, request.name)
        for request in reversed(get_recent_requests(viewer).values())
    } | conditions


def add_effect(
    context: CommandContext,
    target: str,
    raw_request: EffectRequest,
    value: int | None = None,
    source: str | None = None,
) -> CommandResult:
    context.viewer.require_conscious_character()
    bearers = context.find_targets(target)
    request = _complete_request(context, raw_request, source)
    effect = build_effect(context, request, value)
    is_wound = _is_wound(context.viewer, request.name)
    for bearer in bearers:
        _require_add_permission(context.viewer, bearer, effect)
    is_public = not effect.secret and any(not bearer.is_npc for bearer in bearers)
    if not effect.levels_per_tick:  # the name alone must keep adding one level
        context.unit_of_work.update_game(
            effect_history=context.viewer.game.effect_history.add_request(request, is_public=is_public)
        )
    if effect.secret:
        report_options = ReportOptions("Secret effect", Visibility.CHANGES, respond_privately=True)
    else:
        report_options = ReportOptions("Effect", Visibility.EVENTS)
    if is_wound:
        if source and context.viewer.is_gm:  # a player may need `source` to select the acting character
            raise UserError("bleeding is an ordinary wound, and has no source. Leave source out.")
        _open_wounds(context, bearers, request, effect)
        return CommandResult(report_options)
    if effect.key in context.viewer.rules.leveled_effects and (
        effect.secret or not replace(request, note=None).is_name_only
    ):
        raise UserError(f"{effect.name} is a public level with its own rules. It takes only value and note.")
    duration = (
        effect_durations.roll_duration(request.duration, context.unit_of_work.dice.roll_random)
        if request.duration
        else EffectDuration(ExpiryCondition.REMOVED)
    )
    validate_affliction_duration(effect, duration)
    if duration.breakdown:
        notes = context.unit_of_work.notes if is_public else context.unit_of_work.gm_notes
        notes.append(duration.breakdown)
    for bearer in bearers:
        add_to_bearer(context, bearer, replace(effect, source_id=request.source_id), duration)
    return CommandResult(report_options)


def _is_wound(viewer: Viewer, name: str) -> bool:
    return name.casefold() == BLEEDING and viewer.rules.has_feature(Feature.BLEEDING)


def _complete_request(context: CommandContext, raw_request: EffectRequest, source: str | None) -> EffectRequest:
    name = normalize_name(raw_request.name, "An effect’s name")
    if len(name) > MAX_EFFECT_NAME_LENGTH:
        raise UserError(f"An effect’s name is at most {MAX_EFFECT_NAME_LENGTH} characters long. Put the rest in note.")
    name = next(
        (condition for condition in context.viewer.rules.conditions if condition.casefold() == name.casefold()), name
    )
    _reject_level_in_name(context.viewer, name)
    request = replace(raw_request, name=name)
    if raw_request.is_name_only and (previous_request := get_recent_requests(context.viewer).get(name.casefold())):
        is_source_present = any(
            character.id == previous_request.source_id for character in context.viewer.get_visible_characters()
        )
        secret = previous_request.secret if raw_request.secret is None else raw_request.secret
        request = replace(
            previous_request, secret=secret, source_id=previous_request.source_id if is_source_present else 0
        )
    if source:
        source_character = targets.find_single_target(context.viewer, source)
        context.unit_of_work.named_characters.append(source_character)
        if not context.viewer.is_gm and source_character.owner_id != context.viewer.user_id:
            raise UserError("Your effect’s source is your own character. Leave source out.")
        return replace(request, source_id=source_character.id)
    if context.viewer.is_gm:
        return request
    awake_characters = [character for character in context.viewer.get_owned_characters() if character.is_awake]
    candidates = [
        character for character in awake_characters if character in context.unit_of_work.named_characters
    ] or awake_characters
    return replace(request, source_id=targets.require_single_match(candidates, "The effect’s source").id)


def _reject_level_in_name(viewer: Viewer, name: str) -> None:
    """Reject a `name` like "Exhaustion 2", which would add an unrelated effect instead of raising the level."""
    match = re.fullmatch(r"(.+?)[ :(]*(?:level )?([0-9]+)\)?", name.casefold())
    if match and match[1] in viewer.rules.leveled_effects:
        raise UserError(f"The number in name would not count. Use name:{match[1]} value:{match[2]}.")


def _require_add_permission(viewer: Viewer, bearer: Character, effect: Effect) -> None:
    if bearer.is_dead:
        raise UserError(f"{bearer.name} is dead, and effects end at death.")
    if viewer.is_gm:
        return
    if effect.secret:
        raise UserError("Only the GM can add a secret effect. Leave secret out.")
    name = effect.name.casefold()
    if (effect.lowers_max_hp or name in effects.LEVELED_CONDITIONS) and bearer.owner_id != viewer.user_id:
        effect_label = "a lower maximum" if effect.lowers_max_hp else name
        raise UserError(f"Only the GM can put {effect_label} on a character who is not yours.")
    if effect.is_harmful:
        hits.require_hit_permission(viewer, bearer)


def _open_wounds(context: CommandContext, bearers: list[Character], request: EffectRequest, effect: Effect) -> None:
    if not effect.damage or effect.value or effect.secret or not replace(request, damage=None).is_name_only:
        raise UserError("bleeding is an ordinary wound, and takes only damage, like 3. For more, give it another name.")
    total, breakdown = amounts.roll_total(
        parse_non_damage_amount(context.viewer, effect.damage), context.unit_of_work.dice.roll_random
    )
    for bearer in bearers:
        effects.check_effect_limit(bearer, Effect(BLEEDING), [])
        update = context.unit_of_work.get_character_update(bearer, always_report=True)
        context.unit_of_work.record_operation(RuleCall((bearer.id,), RuleCallKind.WOUND, total))
        bleeding.add_wound(update, total)
        outcome = "Does not bleed" if is_immune_to_bleeding(bearer) else f"A wound opens: {breakdown or total} a round"
        update.add_event("", outcome, EventKind.BLOOD)


def add_to_bearer(context: CommandContext, bearer: Character, effect: Effect, duration: EffectDuration) -> None:
    context.unit_of_work.record_operation(EffectAddition((bearer.id,), effect, duration.expiry, duration.seconds))
    if effect.concentration:
        effect = replace(effect, source_id=effect.source_id or bearer.id)
        _require_able_to_concentrate(context.viewer, bearer, effect)
        concentration.begin_concentration(context.unit_of_work, effect)
    update = context.unit_of_work.get_character_update(bearer, always_report=True)
    if effect.key in context.viewer.rules.leveled_effects:
        effect = replace(
            effect, value=context.viewer.rules.recovery.get_new_effect_level(bearer, effect.key, effect.value or None)
        )
    replaceable = [
        existing
        for existing in _get_visible_effects(context.viewer, update.character)
        if existing.secret or not effect.secret
    ]
    effect = effects.apply_ruleset_adjustments(update, effect)
    if effect.interval_seconds and (effect.fades or effect.tick_decrement or effect.ticks_at_turn_end):
        raise UserError(f"{effect.name} runs by rounds in these rules. Leave every out, or use another name and type.")
    replaced = [existing for existing in replaceable if existing.key == effect.key]
    is_raised = effect.key in effects.LEVELED_CONDITIONS and all(
        effect.value >= existing.value for existing in replaced
    )
    if not is_raised and not all(_can_remove_effect(context.viewer, bearer, existing) for existing in replaced):
        raise UserError(f"{bearer.name} has {replaced[0].name} already, and only the GM can change it.")
    attach_effect(context.viewer, update, effect, replaced, duration)
    same_key_effects = [
        existing for existing in effects.get_named_effects(update.character) if existing.key == effect.key
    ]
    if effect.secret and context.viewer.is_gm and not all(existing.secret for existing in same_key_effects):
        update.add_event(f"The public {effect.name} also stays, until you reveal this one", secret=True)


def _require_able_to_concentrate(viewer: Viewer, bearer: Character, effect: Effect) -> None:
    caster = viewer.game.characters[effect.source_id]
    if not caster.can_concentrate:
        raise UserError(f"{caster.name} is down, and cannot concentrate.")
    if condition := next(filter(conditions.is_incapacitating, _get_visible_effects(viewer, caster)), None):
        raise UserError(f"{caster.name} is {condition.key}, and cannot concentrate.")
    if caster.id == bearer.id and conditions.is_incapacitating(effect):
        raise UserError(f"{caster.name} could not concentrate while {effect.key}. Name the caster in source.")


def _get_visible_effects(viewer: Viewer, character: Character) -> list[Effect]:
    return [effect for effect in effects.get_named_effects(character) if viewer.is_gm or not effect.secret]


def _can_remove_effect(viewer: Viewer, bearer: Character, effect: Effect) -> bool:
    if viewer.is_gm:
        return True
    if effect.key in effects.LEVELED_CONDITIONS:
        return False
    if effect.by_player and any(
        character.id == effect.source_id for character in viewer.get_owned_characters(all_scenes=True)
    ):
        return True
    return bearer.owner_id == viewer.user_id and not effect.is_harmful and not effect.lowers_max_hp


def get_target_effect_names(viewer: Viewer, target: str) -> list[str]:
    bearers = targets.find_targets(viewer, target)
    names = [effect.name for bearer in bearers for effect in _get_visible_effects(viewer, bearer)]
    if viewer.is_gm and any(bearer.wounds for bearer in bearers):
        names.append(BLEEDING)
    return list(dict.fromkeys(names))


def remove_effect(context: CommandContext, target: str, name: str, *, secret: bool | None = None) -> CommandResult:
    """Remove the effect `name`. `secret` selects the secret or the public one; None removes both."""
    context.viewer.require_conscious_character()
    if secret and not context.viewer.is_gm:
        raise UserError("Only the GM can remove a secret effect. Leave secret out.")
    bearers = context.find_targets(target)
    key = build_search_key(name.strip())
    matches = [
        (bearer, effect)
        for bearer in bearers
        for effect in _get_visible_effects(context.viewer, bearer)
        if build_search_key(effect.name) == key and secret in (None, effect.secret)
    ]
    # If an affliction adds the levels, end only the affliction. A second removal clears the levels.
    afflicted_ids = {bearer.id for bearer, effect in matches if effect.levels_per_tick}
    matches = [
        (bearer, effect) for bearer, effect in matches if effect.levels_per_tick or bearer.id not in afflicted_ids
    ]
    bleeding_characters = [bearer for bearer in bearers if bearer.wounds] if key == BLEEDING and not secret else []
    if not matches and not bleeding_characters:
        names = get_target_effect_names(context.viewer, target)
        available_text = (
            f"There is only {format_truncated_list(names)}." if names else "There are no effects to remove."
        )
        requested_label = (
            quote_input(name) if secret is None else f"{'secret' if secret else 'public'} {quote_input(name)}"
        )
        raise UserError(
            f"I find no {requested_label} on {format_truncated_list([character.name for character in bearers])}. "
            f"{available_text}"
        )
    if bleeding_characters and not context.viewer.is_gm:
        raise UserError("Only the GM can remove a wound. Try /stabilize or /heal.")
    is_only_secret = not bleeding_characters and all(effect.secret for _, effect in matches)
    visibility = Visibility.CHANGES if is_only_secret else Visibility.EVENTS
    for bearer, effect in matches:
        if not _can_remove_effect(context.viewer, bearer, effect):
            raise UserError(f"Only the GM can take {effect.name} off {bearer.name}.")
        context.unit_of_work.record_operation(EffectRemoval((bearer.id,), effect.key, effect.secret))
        effects.end_effects(context.unit_of_work.get_character_update(bearer), effect.__eq__)
    for bearer in bleeding_characters:
        context.unit_of_work.record_operation(RuleCall((bearer.id,), RuleCallKind.BLEEDING_STOP))
        bleeding.stop_bleeding(context.unit_of_work.get_character_update(bearer), ordinary=True, mortal=True)
    return CommandResult(ReportOptions("Effect removed", visibility, respond_privately=is_only_secret))


def reveal_effect(context: CommandContext, character_id: int, effect_id: int) -> CommandResult:
    context.switch_to_character_scene(character_id)
    character = context.viewer.get_character(character_id)
    effect = next((existing for existing in character.effects if existing.id == effect_id and existing.secret), None)
    if effect is None:
        raise UserError("That effect has ended, or is no longer secret. /status shows what is left.")
    injuries.require_not_hidden(character)
    update = context.unit_of_work.get_character_update(character)
    effects.reveal_effect(update, detach_from_hidden_turn(context.viewer, update, effect))
    return CommandResult(ReportOptions("Revealed", Visibility.EVENTS, respond_privately=True))


def roll_concentration_save(
    context: CommandContext, character_id: int, action_id: int, check_number: int
) -> CommandResult:
    context.switch_to_character_scene(character_id)
    character = context.viewer.get_character(character_id)
    context.viewer.require_control(character, "roll for")
    checks = [
        pending_check
        for pending_check in character.concentration_checks
        if context.viewer.is_gm or not pending_check.secret
    ]
    check = next(
        (
            pending_check
            for pending_check in checks
            if (pending_check.action_id, pending_check.sequence_number) == (action_id, check_number)
        ),
        None,
    )
    if check is None or not concentration.is_check_applicable(context.unit_of_work, character.id, check):
        raise UserError("That save has been rolled, or there is nothing left to concentrate on.")
    table_title = "Effect" if check.secret else ""
    context.unit_of_work.record_operation(ConcentrationSave((character.id,), action_id, check_number))
    if not concentration_rules.roll_concentration_save(context.unit_of_work.get_character_update(character), check):
        context.unit_of_work.record_operation(Barrier((character.id,), BarrierCause.FAILED_CONCENTRATION))
        concentration.end_concentration(context.unit_of_work, character.id)
    report_options = ReportOptions("Concentration", Visibility.EVENTS, table_title, respond_privately=check.secret)
    return CommandResult(report_options)
