"""Adding, removing and formatting named effects."""

from collections.abc import Callable

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import MAX_HP, Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import format_relative_time
from bot.rules.core.effect import NAMED, Effect, ExpiryCondition
from bot.rules.core.events import EventKind
from bot.rules.mechanics import damage_parser, defence_parser
from bot.rules.mechanics.effect_durations import format_interval, format_remaining_duration

MAX_EFFECTS = 30  # per character; applies separately to public and secret effects
EXHAUSTION = "exhaustion"
# Only the rules or the GM change the level of these conditions.
LEVELED_CONDITIONS = frozenset({EXHAUSTION, "doomed", "wounded", "drained"})


def get_named_effects(character: Character) -> list[Effect]:
    return [effect for effect in character.effects if effect.kind == NAMED]


def get_level(character: Character, key: str) -> int:
    return max((effect.value for effect in character.effects if effect.key == key), default=0)


def set_level(update: CharacterUpdate, key: str, value: int) -> None:
    """Set the level of the condition `key` to `value` on behalf of the rules, removing it at 0 or below."""
    existing_effects = [effect for effect in update.character.effects if effect.key == key]
    if value <= 0:
        end_effects(update, lambda effect: effect.key == key)
    elif value != get_level(update.character, key):
        effect = (
            replace(existing_effects[0], value=value) if existing_effects else Effect(NAMED, key.capitalize(), value)
        )
        effect = apply_ruleset_adjustments(update, effect)
        update.add_event("", format_title(effect), EventKind.EFFECT, secret=effect.secret)
        add_effect(update, effect, existing_effects)


def apply_ruleset_adjustments(update: CharacterUpdate, effect: Effect) -> Effect:
    for component in update.rules.components:
        effect = component.configure_effect(update, effect)
    return effect


def add_effect(update: CharacterUpdate, effect: Effect, replaced: list[Effect]) -> None:
    """Add `effect` with a new ID, and remove the effects in `replaced`."""
    effect_ids = [other.id for other in update.character.effects]
    _replace_effects(
        update, replaced, replace(effect, id=max(update.context.action_id, max(effect_ids, default=0) + 1))
    )


def check_effect_limit(character: Character, effect: Effect, replaced: list[Effect]) -> None:
    similar_effects = [
        other for other in character.effects if (other.kind, other.secret) == (effect.kind, effect.secret)
    ]
    if sum(other not in replaced for other in similar_effects) >= MAX_EFFECTS:
        noun = "secret effects" if effect.secret else "effects"
        raise UserError(f"{character.name} has {MAX_EFFECTS} {noun}, the limit. Use /effect remove first.")


def end_effects(update: CharacterUpdate, is_expired: Callable[[Effect], bool]) -> None:
    if expired_effects := [
        effect for effect in update.character.effects if effect.kind == NAMED and is_expired(effect)
    ]:
        for effect in expired_effects:
            update.add_event(f"{effect.name} ends", kind=EventKind.EFFECT_END, secret=effect.secret)
        _replace_effects(update, expired_effects, None)


def _replace_effects(update: CharacterUpdate, removed_effects: list[Effect], added_effect: Effect | None) -> None:
    """Replace `removed_effects` with `added_effect` atomically, so that the intermediate state cannot kill the
    character.
    """
    before = update.character
    added_effects = [added_effect] if added_effect else []
    update.update_fields(effects=(*(other for other in before.effects if other not in removed_effects), *added_effects))
    _apply_effect_changes(update, before, _sum_max_hp_increases(added_effects) - _sum_max_hp_increases(removed_effects))


def change_max_hp(update: CharacterUpdate, effect: Effect, delta: int) -> None:
    """Add `delta` to `effect.max_hp`, keeping the effect's ID and position."""
    before = update.character
    changed_effect = update.update_effect(effect, max_hp=effect.max_hp + delta)
    _apply_effect_changes(update, before, _sum_max_hp_increases([changed_effect]) - _sum_max_hp_increases([effect]))


def _apply_effect_changes(update: CharacterUpdate, before: Character, max_hp_delta: int) -> None:
    """Update HP and status after the effects of `before` changed. `max_hp_delta` counts only raises of the maximum."""
    hp, health = before.hp, update.rules.health
    if max_hp_delta > 0 or health.reduces_hp_with_maximum:
        hp += max_hp_delta
    if max_hp_delta < 0:
        hp = min(hp, update.character.max_hp)
    if hp != before.hp or update.character.max_hp != before.max_hp:
        update.update_fields(hp=hp)
        health.update_status(update)
    for component in update.rules.components:
        component.after_effects_change(update, before)


def _sum_max_hp_increases(effects: list[Effect]) -> int:
    return sum(max(0, effect.max_hp) for effect in effects)


def is_cumulative(effect: Effect) -> bool:
    """Return whether `effect` lowers maximum HP with no duration.

    A leveled condition's reduction derives from its value instead.
    """
    return effect.lowers_max_hp and effect.until is ExpiryCondition.REMOVED and effect.key not in LEVELED_CONDITIONS


def accumulate_reductions(effect: Effect, replaced: list[Effect]) -> Effect:
    """Return `effect`. If it is cumulative, its `max_hp` includes that of each cumulative effect in `replaced`."""
    if not is_cumulative(effect):
        return effect
    total = effect.max_hp + sum(other.max_hp for other in replaced if is_cumulative(other))
    return replace(effect, max_hp=max(total, -MAX_HP))


def reveal_effect(update: CharacterUpdate, effect: Effect) -> None:
    similar_effects = [
        other for other in get_named_effects(update.character) if other.key == effect.key and not other.secret
    ]
    check_effect_limit(update.character, replace(effect, secret=False), similar_effects)
    max_hp = accumulate_reductions(effect, similar_effects).max_hp
    _replace_effects(update, similar_effects, None)
    revealed = replace(effect, secret=False, max_hp=max_hp)
    effects = tuple(revealed if other.id == effect.id else other for other in update.character.effects)
    update.character = update.character.replace_named_effects(effects)  # so that a reroll keeps it revealed
    add_effect_event(update, revealed)


def add_effect_event(update: CharacterUpdate, effect: Effect) -> None:
    """Add an event that announces `effect`. For an NPC, players see only the effect's name."""
    details = [f"level {effect.value}" if effect.value else "", *format_details(effect, update.now)]
    update.add_event(effect.name, ", ".join(filter(None, details)), EventKind.EFFECT, secret=effect.secret)
    if not effect.damage:
        return
    note = damage_parser.format_critical_note(update.rules, damage_parser.parse_damage(update.rules, effect.damage))
    if note:
        update.add_event("", note.removesuffix("."), secret=effect.secret)


def format_summary(effect: Effect, now: int) -> str:
    remaining_duration = format_remaining_duration(effect, now)
    return f"{format_title(effect)} ({remaining_duration})" if remaining_duration else format_title(effect)


def format_title(effect: Effect) -> str:
    return effect.title


def format_details(effect: Effect, now: int) -> list[str]:
    details = []
    frequency = format_interval(effect.interval_seconds) if effect.interval_seconds else "a round"
    if effect.damage:
        details.append(f"{effect.damage} {frequency}")
    if effect.healing:
        details.append(f"heals {effect.healing} {frequency}")
    if effect.max_hp_per_tick:
        details.append(f"max HP {effect.max_hp_per_tick:+} {frequency}")
    if effect.levels_per_tick:
        details.append(f"+1 level {frequency}")
    if effect.stopped_by:
        details.append(f"stopped by {' or '.join(effect.stopped_by)}")
    if effect.save_dc is not None:
        save_text = f"save {effect.save_bonus:+} vs DC" if effect.save_bonus else "save DC"
        if effect.has_flat_check:
            save_text = "flat check DC"
        frequency_suffix = f" {frequency}" if effect.interval_seconds and not details else ""
        details.append(f"{save_text} {effect.save_dc}{frequency_suffix}")
    if effect.required_successes > 1:
        details.append(f"{effect.success_count} of {effect.required_successes} successes")
    defences_by_verb = {"resists": effect.resist, "immune to": effect.immune, "vulnerable to": effect.vulnerable}
    details += [
        f"{verb} {defence_parser.format_defences(defences)}" for verb, defences in defences_by_verb.items() if defences
    ]
    if effect.max_hp:
        details.append(f"max HP {effect.max_hp:+}{' so far' if effect.max_hp_per_tick else ''}")
    if effect.interval_seconds:
        details.append(f"next {format_relative_time(effect.next_tick_at - now)}")
    if effect.concentration:
        details.append("concentration")
    return list(filter(None, [*details, format_remaining_duration(effect, now), effect.note]))
