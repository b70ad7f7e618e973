"""Healing, temporary HP, manual edits and revival."""

from typing import Unpack

from bot.rules.core import clock
from bot.rules.core.character import Character, NonStatusChanges, Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import Effect
from bot.rules.core.value_types import HealingSource
from bot.rules.dice import amounts

NATURAL_HEALING_TEXT = "Heals naturally"


def is_temporary_hp_effect(effect: Effect) -> bool:
    """Return whether `effect.healing` is temporary HP. Regeneration always restores HP, so that its bearer can wake."""
    if not effect.healing or effect.stopped_by:
        return False
    amount = amounts.parse_amount(effect.healing)
    return amounts.TEMPORARY in (*amount.unknown_words, *(term.type for term in amount.terms))


def apply_healing(update: CharacterUpdate, amount: int, source: HealingSource) -> None:
    update.rules.health.check_healable(update.character, source)
    if amount == 0:
        update.add_event("Nothing changes")
    elif source is not HealingSource.TEMPORARY:
        restore_hp(update, amount, source)
    elif amount > update.character.temp_hp:
        update.update_fields(temp_hp=amount)
    else:
        update.add_event("", f"Keeps {update.character.temp_hp:,} temp HP (they do not stack)")


def heal_to_max_hp(update: CharacterUpdate, source: HealingSource) -> None:
    """Restore all HP. A spell's amount is the HP restored, with a minimum of 1 so that it still stops bleeding."""
    character = update.character
    update.rules.health.check_healable(character, source)
    restore_hp(update, max(1, character.max_hp - character.hp), source)
    update.add_event("", f"Regains {update.character.hp - character.hp:,} {update.rules.health.unit}")
    if not update.character.is_dead and update.character.hp < update.character.max_hp:  # a cure raised the maximum
        restore_hp(update, update.character.max_hp - update.character.hp, HealingSource.MUNDANE)


def restore_hp(update: CharacterUpdate, amount: int, source: HealingSource) -> None:
    rules = update.rules
    for component in rules.components_by_hook.before_healing:
        component.before_healing(update, amount, source)
    rules.health.apply_healing(update, amount, source)
    for component in rules.components_by_hook.after_healing:
        component.after_healing(update, source)


def report_natural_healing(update: CharacterUpdate, amount: int | None, first_time: int, last_time: int) -> None:
    update.add_cumulative_event(NATURAL_HEALING_TEXT, amount, "{:,} HP".format, first_time, last_time)


def run_edit_hooks(update: CharacterUpdate, before: Character) -> None:
    update.rules.health.update_status(update)
    for component in update.rules.components:
        component.after_edit(update, before)


def revive_character(update: CharacterUpdate, payment: str | None) -> None:
    rules, died_at = update.rules, update.character.status_started_at
    for roll in update.character.fatal_rolls:
        update.remove_roll(roll.id)
    nonfatal_injuries = [injury for injury in update.character.injuries if not rules.injuries.get_row(injury).fatal]
    # Injury timers are paused while the character is dead.
    injuries = (
        clock.shift_injury_timers(rules, injury, update.now - max(died_at, injury.started_at))
        for injury in nonfatal_injuries
    )
    update.update_fields(injuries=tuple(injuries))
    return_to_life(update, Status.ABLE, hp=1, beyond_healing=False)
    rules.health.after_revival(update, update.now - died_at, payment)


def return_to_life(update: CharacterUpdate, status: Status, **changes: Unpack[NonStatusChanges]) -> None:
    for component in update.rules.components:
        component.before_revival(update)
    update.set_status(status, "Returns to life", **changes)
