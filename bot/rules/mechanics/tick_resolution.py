"""The damage, healing and save of one tick of an effect."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from math import prod

from bot.errors import UserError
from bot.rules.core.character import Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import Effect
from bot.rules.core.events import EventKind
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.saving_throw import SaveResult, SavingThrow
from bot.rules.core.value_types import HealingSource
from bot.rules.dice import amounts
from bot.rules.dice.expression import RollFunction
from bot.rules.mechanics import bleeding, damage, damage_parser, effects, healing, knockouts

_FLAT_CHECK_FAILURE_TEXTS = frozendict({"persistent fire": "still burning", "persistent bleed": "still bleeding"})
_MAX_CACHED_OUTCOMES = 400


def iterate_ticking_effects(update: CharacterUpdate) -> Iterator[Effect]:
    """Yield the current state of each ticking effect in insertion order, skipping any that has ended meanwhile."""
    for effect_id in [effect.id for effect in update.character.effects if effect.has_tick]:
        if effect := update.find_effect(effect_id):
            yield effect


def apply_tick(update: CharacterUpdate, effect: Effect, damage_die: RollFunction, healing_die: RollFunction) -> None:
    with update.dice.use_purpose(f"tick {effect.id}"):
        if effect.damage:
            _apply_tick_damage(update, effect, damage_die)
        if effect.healing and (current_effect := update.find_effect(effect.id)):
            apply_healing = (
                _grant_temporary_hp if healing.is_temporary_hp_effect(current_effect) else _apply_tick_healing
            )
            apply_healing(update, current_effect, healing_die)
    if effect.tick_decrement and (current_effect := update.find_effect(effect.id)):
        decrement_value(update, current_effect, effect.tick_decrement)


def roll_effect_save(update: CharacterUpdate, effect: Effect, dc: int) -> bool:
    """Roll and report a save against `effect`, end it at its last required success, and return whether it succeeded."""
    with update.dice.use_purpose(f"save {effect.id}"):
        result = SavingThrow(dc, effect.save_bonus).roll_result(update, secret=effect.secret or update.character.is_npc)
    text, breakdown = _format_effect_save(update, effect, dc, result)
    success_count = effect.success_count + result.is_success
    if effect.required_successes > 1:
        breakdown = ", ".join(filter(None, [breakdown, f"{success_count} of {effect.required_successes} successes"]))
    if update.character.is_npc:
        update.add_event("", ": ".join(filter(None, [text, breakdown])), EventKind.EFFECT, secret=effect.secret)
    else:
        update.add_event(text, breakdown, EventKind.ROLL, secret=effect.secret)
    if success_count >= effect.required_successes:
        effects.end_effects(update, lambda candidate: candidate.id == effect.id)
    elif result.is_success:
        update.update_effect(effect, success_count=success_count)
    return result.is_success


def _format_effect_save(update: CharacterUpdate, effect: Effect, dc: int, result: SaveResult) -> tuple[str, str]:
    """Return the event text and the breakdown of the save against `effect`."""
    if not effect.has_flat_check:
        return f"{'Saves' if result.is_success else 'Fails to save'} against {effect.name}", result.breakdown
    outcome = "success" if result.is_success else _FLAT_CHECK_FAILURE_TEXTS.get(effect.key, f"{effect.name} continues")
    if update.is_in_time_advance:  # a constant event text lets the summary merge repeated checks
        return f"Flat check: {outcome}", result.breakdown
    return f"Flat check {result.face} vs {dc}: {outcome}", result.breakdown if "typed" in result.breakdown else ""


def decrement_value(update: CharacterUpdate, effect: Effect, amount: int) -> None:
    """Reduce the value of `effect` by `amount`, and end the effect at 0."""
    if effect.value > amount:
        reduced_effect = update.update_effect(effect, value=effect.value - amount)
        update.add_event("", effects.format_title(reduced_effect), EventKind.EFFECT, secret=effect.secret)
    else:
        effects.end_effects(update, lambda candidate: candidate.id == effect.id)


def apply_all_ticks(update: CharacterUpdate, *, damage_die: RollFunction, healing_die: RollFunction) -> None:
    for effect in iterate_ticking_effects(update):
        apply_tick(update, effect, damage_die, healing_die)
    bleeding.apply_bleeding(update)


def has_extra_dice(rules: Ruleset, effect: Effect) -> bool:
    """Return whether a tick of `effect` rerolls or explodes dice. `roll_maximum` and `roll_minimum` cannot bound it."""
    if effect.damage and damage_parser.parse_damage(rules, effect.damage).has_extra_dice:
        return True
    return bool(effect.healing) and amounts.parse_amount(effect.healing).has_extra_dice


def roll_maximum(sides: int) -> int:
    return sides


def roll_minimum(sides: int) -> int:
    return 1


def _roll_damage(rules: Ruleset, text: str, die: RollFunction) -> damage_parser.RolledDamage:
    """Roll the amount `text`. The result is cached by its faces if the amount has few outcomes."""
    if (dice_sides := _list_cacheable_dice(rules, text)) is not None:
        return _evaluate_faces(rules, text, tuple(map(die, dice_sides)))
    if die in (roll_maximum, roll_minimum):
        return _evaluate_extreme_damage(rules, text, die)
    return _evaluate_damage(rules, text, die)


def _evaluate_damage(rules: Ruleset, text: str, die: RollFunction) -> damage_parser.RolledDamage:
    return damage_parser.roll_damage(rules, damage_parser.parse_damage(rules, text), die)


_evaluate_extreme_damage = lru_cache(maxsize=1024)(_evaluate_damage)  # valid only for a deterministic `die`


@lru_cache(maxsize=4096)
def _evaluate_faces(rules: Ruleset, text: str, faces: tuple[int, ...]) -> damage_parser.RolledDamage:
    remaining_faces = iter(faces)
    return _evaluate_damage(rules, text, lambda sides: next(remaining_faces))


@lru_cache(maxsize=1024)
def _list_cacheable_dice(rules: Ruleset, text: str) -> tuple[int, ...] | None:
    """Return the sides of each die that `text` rolls, or None if they vary or exceed `_MAX_CACHED_OUTCOMES`."""
    if damage_parser.parse_damage(rules, text).has_extra_dice:
        return None
    dice_sides = []

    def record_die(sides: int) -> int:
        dice_sides.append(sides)
        return sides

    _evaluate_damage(rules, text, record_die)
    return tuple(dice_sides) if prod(dice_sides) <= _MAX_CACHED_OUTCOMES else None


def _apply_tick_damage(update: CharacterUpdate, effect: Effect, die: RollFunction) -> None:
    rolled_damage = _roll_damage(update.rules, effect.damage, die)
    damage_label = f"{rolled_damage.total:,} {rolled_damage.label or 'damage'}"
    before = update.character
    event_count = len(update.events)
    if update.is_in_time_advance:  # a constant event text lets the summary merge repeated ticks
        update.add_event(effect.name, damage_label, EventKind.EFFECT, secret=effect.secret)
    else:
        update.add_event(
            f"{effect.name}: {damage_label}", rolled_damage.breakdown, EventKind.EFFECT, secret=effect.secret
        )
    is_doubled = effect.is_doubled or rolled_damage.damage.is_doubled
    damage.apply_hit(update, rolled_damage.damage._replace(is_secret=effect.secret, is_doubled=is_doubled))
    # Discard the events of a tick that changed nothing: this round runs only because of another component.
    if update.is_in_time_advance and update.character is before:
        del update.events[event_count:]


def _grant_temporary_hp(update: CharacterUpdate, effect: Effect, die: RollFunction) -> None:
    total, _ = amounts.roll_total(amounts.parse_amount(effect.healing), die)
    if total <= update.character.temp_hp:  # temporary HP do not stack
        return
    with suppress(UserError):  # the ruleset allows this character no temporary HP now
        update.rules.health.check_healable(update.character, HealingSource.TEMPORARY)
        update.add_event("", f"{effect.name} gives {total:,} temp HP", EventKind.EFFECT, secret=effect.secret)
        healing.apply_healing(update, total, HealingSource.TEMPORARY)


def _apply_tick_healing(update: CharacterUpdate, effect: Effect, die: RollFunction) -> None:
    character = update.character
    if effect.is_stopped:
        update.update_effect(effect, is_stopped=False)
        update.add_event("", f"{effect.name} is suppressed this round", EventKind.EFFECT, secret=effect.secret)
        if character.hp <= 0 and character.status is not Status.ABLE:
            update.rules.health.kill_character(update)
        return
    if character.hp >= character.max_hp:
        return
    total, _ = amounts.roll_total(amounts.parse_amount(effect.healing), die)
    if total and effect.stopped_by and knockouts.is_knocked_out(character):
        update.set_status(Status.ABLE, "Gets back up")
    with suppress(UserError):  # the ruleset allows this character no healing now
        update.rules.health.check_healable(update.character, HealingSource.MUNDANE)
        if total:
            healed_hp = min(total, character.max_hp - character.hp)
            update.add_event("", f"{effect.name} heals {healed_hp:,}", EventKind.EFFECT, secret=effect.secret)
            healing.restore_hp(update, total, HealingSource.MUNDANE)
