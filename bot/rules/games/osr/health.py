"""HP clamped at 0, where a character is still able. The status depends on the table's results, not on HP."""

from collections.abc import Iterator
from typing import override

from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.value_types import AppliedDamage, Penalty
from bot.rules.games.osr.unconsciousness import is_kept_unconscious
from bot.rules.mechanics import knockouts
from bot.rules.mechanics.clamped_health import ClampedHealth

FIRST_AID_DC = 15


class OsrHealth(ClampedHealth):
    @override
    def apply_hit_at_zero_hp(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        self.lose_hp(update, applied_damage.amount, applied_damage)

    @override
    def apply_nonlethal_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        was_at_zero_hp = update.character.hp == 0
        super().apply_nonlethal_hit(update, applied_damage)
        if was_at_zero_hp:  # the shared rule sets no waking time at 0 HP
            update.set_variable(knockouts.KNOCKED_OUT, value=True)
            update.set_variable(knockouts.WAKES_AT, knockouts.roll_waking_time(update))

    @override
    def lose_hp(self, update: CharacterUpdate, amount: int, applied_damage: AppliedDamage | None = None) -> None:
        """Subtract `amount`. Only a hit, which passes `applied_damage`, rolls on the table."""
        update.update_fields(hp=max(0, update.character.hp - amount))
        self.update_status(update)
        if applied_damage and update.character.hp == 0 and not update.character.is_dead:
            update.halt_reason = "is hit at 0 HP"
            update.rules.injuries.after_drop(update, applied_damage)

    @override
    def update_status(self, update: CharacterUpdate, applied_damage: AppliedDamage | None = None) -> None:
        update.update_fields(hp=max(0, min(update.character.hp, update.character.max_hp)))
        character = update.character
        if character.is_dead:
            return
        if character.mook and character.hp == 0 and not (knockouts.is_knocked_out(character) and character.max_hp):
            update.apply_death()
        elif character.status is Status.STABLE and not is_kept_unconscious(character):
            update.set_status(Status.ABLE, "Wakes")

    @override
    def list_risks(self, update: CharacterUpdate) -> Iterator[str]:
        if update.character.hp == 0 and not update.character.mook:
            yield "At 0 HP: every hit rolls on the injury table, and can kill."

    @override
    def list_penalties(self, character: Character) -> Iterator[Penalty]:
        if not (character.is_awake or character.is_dead):
            yield Penalty("Unconscious and prone", 0, character.status.value)
