"""Ticks of afflictions: effects with an `interval_seconds`, which tick on the game clock instead of once a round."""

from bot.rules.core.character import MAX_HP, Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import Effect, ExpiryCondition
from bot.rules.core.events import EventKind
from bot.rules.dice.expression import RollFunction
from bot.rules.mechanics import affliction_summaries, effects
from bot.rules.mechanics.tick_resolution import apply_tick, roll_effect_save


def get_afflictions(character: Character) -> list[Effect]:
    """Return the afflictions of `character` that tick again before their duration ends, in insertion order."""
    return [
        effect
        for effect in character.effects
        if effect.interval_seconds
        and (
            effect.until is not ExpiryCondition.TIME or effect.ends_at is None or effect.next_tick_at <= effect.ends_at
        )
    ]


def run_due_ticks(update: CharacterUpdate) -> None:
    """Apply the tick, and then the save, of each affliction that is due at `update.now`."""
    for affliction in get_afflictions(update.character):
        if affliction.next_tick_at <= update.now and (effect := update.find_effect(affliction.id)):
            _run_tick(update, effect)


def _run_tick(update: CharacterUpdate, effect: Effect) -> None:
    effect = update.update_effect(effect, next_tick_at=effect.next_tick_at + effect.interval_seconds)
    before, event_index = update.character, len(update.events)
    apply_affliction_tick(update, effect, update.dice.roll_random, update.dice.roll_random)
    if update.is_in_time_advance:
        affliction_summaries.record_tick(update, effect, before, event_index)
    if effect.save_dc is not None and (current_effect := update.find_effect(effect.id)):
        event_index = len(update.events)
        is_success = roll_effect_save(update, current_effect, effect.save_dc)
        if update.is_in_time_advance:
            affliction_summaries.record_save(update, effect, event_index, is_success=is_success)


def apply_affliction_tick(
    update: CharacterUpdate, effect: Effect, damage_die: RollFunction, healing_die: RollFunction
) -> None:
    """Apply the damage, healing, maximum HP change and levels of one tick of `effect`, in that order."""
    apply_tick(update, effect, damage_die, healing_die)
    if effect.max_hp_per_tick and (current_effect := update.find_effect(effect.id)):
        apply_max_hp_ticks(update, current_effect, 1)
    if effect.levels_per_tick and update.find_effect(effect.id):
        key = effect.name.casefold()
        effects.set_level(update, key, effects.get_level(update.character, key) + effect.levels_per_tick)


def apply_max_hp_ticks(update: CharacterUpdate, effect: Effect, tick_count: int) -> None:
    """Change maximum HP by `tick_count` times `effect.max_hp_per_tick`, within 0 and `MAX_HP`."""
    max_hp = update.character.max_hp
    delta = min(max(tick_count * effect.max_hp_per_tick, -max_hp), max(0, MAX_HP - max_hp))
    if delta:
        update.add_event("", f"{effect.name}: max HP {delta:+,}", EventKind.EFFECT, secret=effect.secret)
        effects.change_max_hp(update, effect, delta)
