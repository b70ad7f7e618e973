"""Application of rolled damage to a character: defences, temporary HP, regeneration and injury rolls."""

from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.reactions import Reaction
from bot.rules.core.value_types import AppliedDamage, Damage, DamageScale
from bot.rules.dice.amounts import CRITICAL, NONLETHAL
from bot.rules.mechanics import reactions, regeneration
from bot.rules.mechanics.defences import DamageByType, apply_defences


def apply_hit(
    update: CharacterUpdate, damage: Damage, reaction: Reaction | None = None, *, requires_trait: bool = False
) -> None:
    """Apply `damage`. A `reaction` is ignored if it does not apply to this hit, and otherwise spends its trait."""
    health, is_nonlethal = update.rules.health, NONLETHAL in damage.tags
    if not health.can_be_hit(update):
        return
    if damage.save_scale is DamageScale.NONE:
        update.add_event("", "No damage", secret=damage.is_secret)
        return
    if is_nonlethal and not update.character.is_awake:
        update.add_event("Already down: nonlethal damage has no effect")
        return
    damage_by_type = apply_defences(update, damage)
    if reaction is Reaction.SHIELD_BLOCK:
        for component in update.rules.components:
            if component.can_block_damage(update.character, damage_by_type):
                damage_by_type = component.block_damage(update, damage_by_type)
    hp_damage = update.absorb_damage(sum(damage_by_type.values()))
    suppressing_damage = (
        regeneration.suppress_regeneration(update, damage_by_type, damage.tags) if update.character.effects else 0
    )
    if not hp_damage:
        return
    applied_damage = AppliedDamage(
        hp_damage, max(damage_by_type, key=damage_by_type.__getitem__), CRITICAL in damage.tags
    )
    if reactions.would_reach_zero_hp(update.character, hp_damage) and _try_to_prevent_drop(
        update, damage, damage_by_type, hp_damage, reaction, requires_trait=requires_trait
    ):
        _reduce_to_one_hp(update, applied_damage, is_nonlethal=is_nonlethal)
    elif regeneration.is_drop_prevented(update, hp_damage, min(suppressing_damage, hp_damage)):
        regeneration.apply_damage_as_nonlethal(update, hp_damage)
    elif is_nonlethal:
        health.apply_nonlethal_hit(update, applied_damage)
    else:
        _apply_lethal_damage(update, applied_damage)


def _try_to_prevent_drop(
    update: CharacterUpdate,
    damage: Damage,
    damage_by_type: DamageByType,
    hp_damage: int,
    reaction: Reaction | None,
    *,
    requires_trait: bool,
) -> bool:
    """Return whether a trait's roll or `reaction` leaves the character at 1 HP.

    Unless `requires_trait` is set, `Reaction.STAY_AT_1_HP` succeeds without a trait, because it may be a ruling.
    """
    components = update.rules.components
    if any(component.roll_to_prevent_drop(update, damage, damage_by_type) for component in components):
        return True
    if reaction is not Reaction.STAY_AT_1_HP:
        return False
    if reactions.is_survivable_drop(update, hp_damage, is_nonlethal=NONLETHAL in damage.tags):
        for component in components:
            if component.can_endure_drop(update):
                component.spend_endurance(update)
                return True
    return not requires_trait


def _reduce_to_one_hp(update: CharacterUpdate, applied_damage: AppliedDamage, *, is_nonlethal: bool) -> None:
    """Leave the character at 1 HP. Injury triggers other than a drop still count all of `applied_damage`."""
    max_hp = update.character.max_hp
    update.rules.health.lose_hp(update, update.character.hp - 1)
    if not (is_nonlethal or update.character.mook):
        update.rules.injuries.after_hit(update, applied_damage, max_hp)


def apply_resolved_hit(update: CharacterUpdate, amount: int) -> None:
    """Apply a hit whose `amount` already accounts for defences, temporary HP and regeneration."""
    if update.rules.health.can_be_hit(update):
        update.damage_taken.append(amount)
        _apply_lethal_damage(update, AppliedDamage(amount))


def _apply_lethal_damage(update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
    """Apply `applied_damage` to the character's HP, triggering at most one injury roll."""
    max_hp, injury_roll_count = update.character.max_hp, update.injury_roll_count
    overkill = max(0, applied_damage.amount - max(0, update.character.hp))
    applied_damage = applied_damage._replace(overkill=overkill)
    update.rules.health.apply_hit(update, applied_damage)
    if update.injury_roll_count == injury_roll_count and not (update.character.is_dead or update.character.mook):
        update.rules.injuries.after_hit(update, applied_damage, max_hp)
