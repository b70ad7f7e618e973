"""Parses and validates the options of /effect add. An option that would have no effect raises `UserError`."""

import re

from msgspec.structs import replace

from bot.campaign.actions.amount_validation import (
    HEALING_TAG,
    check_defence_spelling,
    parse_defence_option,
    parse_non_damage_amount,
    validate_precision_defences,
    warn_about_custom_defences,
    warn_about_custom_types,
)
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.effect_request import EffectRequest
from bot.campaign.model.name_normalization import normalize_text
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import MAX_HP
from bot.rules.core.effect import NAMED, Effect, ExpiryCondition
from bot.rules.core.value_types import Feature
from bot.rules.dice import amounts
from bot.rules.dice.amounts import HALF, TEMPORARY
from bot.rules.dice.tokens import DASHES
from bot.rules.mechanics import damage_parser, defence_parser
from bot.rules.mechanics.defences import get_physical_types
from bot.rules.mechanics.effect_durations import EffectDuration, parse_interval
from bot.rules.mechanics.effects import EXHAUSTION
from bot.text_formatting import quote_input

MAX_NOTE_LENGTH = 300


def build_effect(context: CommandContext, request: EffectRequest, value: int | None) -> Effect:
    """Build the effect for `request`, except for its timing and source, which depend on the bearer."""
    if request.bonus is not None and request.save is None:
        raise UserError("bonus is added to the save. Give save too, as its DC.")
    if request.successes is not None and request.save is None:
        raise UserError("successes counts the saves that end the effect. Give save too, as their DC.")
    if request.stopped_by and not request.healing:
        raise UserError("stopped_by is for regeneration. Give healing too.")
    if request.concentration and not context.viewer.rules.has_feature(Feature.CONCENTRATION):
        raise context.viewer.rules.build_unsupported_error(Feature.CONCENTRATION)
    if len(note := normalize_text(request.note or "")) > MAX_NOTE_LENGTH:
        raise UserError(f"A note is at most {MAX_NOTE_LENGTH} characters long.")
    resist = parse_defence_option(request.resist or "", "resist")
    immune = parse_defence_option(request.immune or "", "immune")
    vulnerable = parse_defence_option(request.vulnerable or "", "vulnerable")
    validate_precision_defences(context.viewer, [*resist, *vulnerable])
    warn_about_custom_defences(context, [*resist, *immune, *vulnerable])
    effect = Effect(
        NAMED,
        request.name,
        value or 0,
        secret=bool(request.secret),
        note=note,
        by_player=not context.viewer.is_gm,
        concentration=bool(request.concentration),
        damage=_validate_damage(context, request.damage) if request.damage else "",
        healing=_normalize_healing(context.viewer, request.healing, is_regeneration=bool(request.stopped_by))
        if request.healing
        else "",
        stopped_by=_parse_stopping_types(context, request.stopped_by) if request.stopped_by else (),
        save_dc=request.save,
        save_bonus=request.bonus or 0,
        resist=resist,
        immune=immune,
        vulnerable=vulnerable,
        max_hp=_parse_max_hp_change(request.max_hp) if request.max_hp else 0,
        required_successes=request.successes or 1,
    )
    return effect if request.every is None else _convert_to_affliction(context.viewer, effect, request.every)


def _convert_to_affliction(viewer: Viewer, effect: Effect, interval_text: str) -> Effect:
    interval_seconds = parse_interval(interval_text)
    adds_levels = effect.key == EXHAUSTION and EXHAUSTION in viewer.rules.leveled_effects
    if adds_levels and effect.value:
        raise UserError("With every, exhaustion rises by one level at each tick. Leave value out.")
    if not (adds_levels or effect.damage or effect.healing or effect.max_hp or effect.save_dc is not None):
        raise UserError("The option every needs something to repeat. Give damage, healing, max_hp or save too.")
    return replace(
        effect,
        interval_seconds=interval_seconds,
        max_hp=0,
        max_hp_per_tick=effect.max_hp,
        levels_per_tick=1 if adds_levels else 0,
    )


def validate_affliction_duration(effect: Effect, duration: EffectDuration) -> None:
    """Raise `UserError` if `effect` is an affliction and a fixed `duration` would end it before its first tick."""
    ends_with_turn = duration.expiry in (ExpiryCondition.TURN_STARTS, ExpiryCondition.NEXT_TURN_ENDS)
    is_fixed_time = duration.expiry is ExpiryCondition.TIME and not duration.breakdown
    if effect.interval_seconds and (ends_with_turn or (is_fixed_time and duration.seconds < effect.interval_seconds)):
        raise UserError("That duration is shorter than every, so the effect would end before its first tick.")


def _validate_damage(context: CommandContext, text: str) -> str:
    amount = damage_parser.parse_typed_damage(context.viewer.rules, text)
    warn_about_custom_types(context, damage_parser.find_unrecognized_words(context.viewer.rules, amount))
    return _require_positive_total(amount, text)


def _normalize_healing(viewer: Viewer, text: str, *, is_regeneration: bool) -> str:
    amount = parse_non_damage_amount(viewer, text, frozenset({HEALING_TAG, TEMPORARY}))
    checked_text = _require_positive_total(amount, text)
    if TEMPORARY in amount.tags and is_regeneration:
        raise UserError("stopped_by is for regeneration, which temporary HP are not. Leave out one of the two.")
    if not {HEALING_TAG, TEMPORARY}.intersection(amount.tags):
        return checked_text
    # Store the tags after the last number, where the amount parser accepts any tag.
    tags = [tag for tag in amount.tags if tag == HALF] + ([TEMPORARY, "HP"] if TEMPORARY in amount.tags else [])
    return normalize_text(damage_parser.format_damage(viewer.rules, amount._replace(tags=tuple(tags))))


def _require_positive_total(amount: amounts.Amount, text: str) -> str:
    if sum(term.expression.bounds[1] for term in amount.terms) <= 0:
        raise UserError(f"{quote_input(text)} never comes to more than 0, so it would do nothing.")
    return normalize_text(text)


def _parse_stopping_types(context: CommandContext, text: str) -> tuple[str, ...]:
    defences, unsupported = defence_parser.parse_supported_defences(re.sub(r"(?i)\bor\b", ",", text), "immune")
    types = [defence_parser.parse_stored_defence(defence) for defence in defences]
    if (
        unsupported
        or not types
        or any(parsed_defence.exceptions or parsed_defence.type == defence_parser.ALL for parsed_defence in types)
    ):
        raise UserError(f"stopped_by takes damage types, like fire, acid. I cannot read {quote_input(text)}.")
    check_defence_spelling(defences, text, "stopped_by")
    warn_about_custom_defences(context, list(defences))
    groups = {defence_parser.PHYSICAL: get_physical_types(context.viewer.rules.health)}
    return tuple(
        damage_type
        for parsed_defence in types
        for damage_type in groups.get(parsed_defence.type, (parsed_defence.type,))
    )


def _parse_max_hp_change(text: str) -> int:
    match = re.fullmatch(r"([-+]) ?([0-9]{1,6})", normalize_text(text).translate(DASHES))
    if not match or not int(match[2]):
        raise UserError(
            f"max_hp is a change with its sign, like +10 or -10, of up to {MAX_HP:,}. Not {quote_input(text)}."
        )
    return int(match[1] + match[2])
