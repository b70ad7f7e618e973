"""Health clamped at 0 HP, where a character is dying or stable."""

from collections.abc import Iterator
from typing import override

from bot.rules.core.character import MAX_HP_KEY, Character, Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.interfaces import HealthComponent
from bot.rules.core.value_types import AppliedDamage, HealingSource, Penalty, SkillCheck
from bot.rules.mechanics import bleeding, knockouts, save_log


class ClampedHealth(HealthComponent):
    def __init__(self, first_aid_dc: int) -> None:
        self.first_aid_dc = first_aid_dc

    @override
    def apply_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        if update.character.is_dead:
            update.add_event("Already dead")
        elif update.character.hp == 0 and update.character.mook:
            update.apply_death()
        elif update.character.hp == 0:
            self.apply_hit_at_zero_hp(update, applied_damage)
        else:
            self.lose_hp(update, applied_damage.amount, applied_damage)

    def apply_hit_at_zero_hp(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        """Apply `applied_damage` to a living character at 0 HP who is not a mook."""
        save_log.log_and_apply_hit(update, applied_damage)

    @override
    def apply_nonlethal_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        knockouts.apply_nonlethal_damage(update, applied_damage.amount)

    @override
    def lose_hp(self, update: CharacterUpdate, amount: int, applied_damage: AppliedDamage | None = None) -> None:
        overkill = max(0, amount - update.character.hp)
        update.update_fields(hp=max(0, update.character.hp - amount))
        if update.character.hp == 0:
            self.update_status(update, applied_damage)
            if not update.character.is_dead:
                update.rules.injuries.after_drop(update, applied_damage or AppliedDamage(amount, overkill=overkill))

    @override
    def can_lose_hp(self, character: Character) -> bool:
        return character.hp > 0 and not character.is_dead

    @override
    def apply_healing(self, update: CharacterUpdate, amount: int, source: HealingSource) -> None:
        update.update_fields(hp=update.character.hp + amount)
        self.update_status(update)
        if source.is_magic:
            bleeding.stop_bleeding_by_magic(update)

    @override
    def update_status(self, update: CharacterUpdate, applied_damage: AppliedDamage | None = None) -> None:
        update.update_fields(hp=max(0, min(update.character.hp, update.character.max_hp)))
        character = update.character
        if character.is_dead:
            return
        if character.max_hp == 0 or (character.mook and character.hp == 0 and not knockouts.is_knocked_out(character)):
            update.apply_death()
        elif character.hp == 0 and character.status is Status.ABLE:
            save_log.log_and_apply_fall(update, applied_damage)
        elif character.hp > 0 and character.status is not Status.ABLE:
            update.rules.dying.before_waking(update)
            update.set_status(Status.ABLE, "Wakes, still prone")

    @override
    def before_revival(self, update: CharacterUpdate) -> None:
        for injury in update.character.injuries:  # returning with 1 HP requires a maximum of at least 1
            shortfall = 1 + update.character.get_stat_reduction(MAX_HP_KEY) - update.character.base_max_hp
            if (max_hp_loss := injury.losses.get(MAX_HP_KEY, 0)) and shortfall > 0:
                update.update_injury(injury, losses={MAX_HP_KEY: max(0, max_hp_loss - shortfall)})

    @override
    def apply_first_aid(self, update: CharacterUpdate, check: SkillCheck) -> None:
        dc = self.first_aid_dc if check.dc is None else check.dc
        if update.roll_check("First aid", check, dc) >= dc:
            bleeding.stop_bleeding(update, ordinary=True, mortal=True)
            update.rules.dying.stabilize_character(update)

    @override
    def list_penalties(self, character: Character) -> Iterator[Penalty]:
        if character.hp == 0 and not character.is_dead:
            yield Penalty("Unconscious and prone", 0, "0 HP")
