"""Regeneration: healing that specific damage types suppress. Other damage cannot kill its bearer."""

from collections.abc import Collection, Mapping

from bot.rules.core.character_update import CharacterUpdate
from bot.rules.mechanics import knockouts


def is_drop_prevented(update: CharacterUpdate, amount: int, suppressing_damage: int = 0) -> bool:
    """Return whether `amount` would drop a regenerating character, but `suppressing_damage` alone would not."""
    character, would_drop = update.character, update.rules.health.would_drop
    if not any(effect.stopped_by for effect in character.effects):
        return False
    return would_drop(character, amount) and not (suppressing_damage and would_drop(character, suppressing_damage))


def suppress_regeneration(update: CharacterUpdate, damage_by_type: Mapping[str, int], tags: Collection[str]) -> int:
    """Cancel the next tick of each regeneration that this damage suppresses, and return the suppressing amount."""
    suppressing_types: set[str] = set()
    for effect in update.character.effects:
        # a tag such as silver applies to every damage type
        has_matching_tag = any(tag in tags for tag in effect.stopped_by)
        if types := {
            type_
            for type_, amount in damage_by_type.items()
            if amount and (has_matching_tag or type_ in effect.stopped_by)
        }:
            update.update_effect(effect, is_stopped=True)
            next_tick = "at its next tick" if effect.interval_seconds else "next round"
            update.add_event("", f"{effect.name} is suppressed {next_tick}", secret=effect.secret)
            suppressing_types |= types
    return sum(damage_by_type[type_] for type_ in suppressing_types)


def apply_damage_as_nonlethal(update: CharacterUpdate, amount: int) -> None:
    """Apply `amount` as nonlethal damage, or ignore it if the character is already down."""
    if update.character.is_awake:
        knockouts.apply_nonlethal_damage(update, amount, "Goes down")
        update.set_variable(knockouts.KNOCKED_OUT, value=True)
