"""The reactions that a character's traits offer against a hit. `damage.apply_hit` applies them."""

from random import Random

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.reactions import Reaction
from bot.rules.core.value_types import Damage, DamageScale
from bot.rules.dice.amounts import NONLETHAL
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics.defences import apply_defences

_UNUSED_DICE = DiceRoller(Random())  # defences roll no dice


def list_reactions(context: RuleContext, before: Character, after: Character, damage: Damage) -> tuple[Reaction, ...]:
    """Return the reactions to `damage`, which changed the character from `before` to `after`.

    The result reveals the character's traits, so only GMs may see it for an NPC.
    """
    if not (before.traits and before.is_awake) or damage.save_scale is DamageScale.NONE:
        return ()
    update = CharacterUpdate(before, context, _UNUSED_DICE)
    damage_by_type = apply_defences(update, damage)
    hp_damage = sum(damage_by_type.values()) - before.temp_hp
    components = context.rules.components
    reactions = []
    if any(component.can_block_damage(before, damage_by_type) for component in components):
        reactions.append(Reaction.SHIELD_BLOCK)
    if (
        after.hp <= 0
        and is_survivable_drop(update, hp_damage, is_nonlethal=NONLETHAL in damage.tags)
        and any(component.can_endure_drop(update) for component in components)
    ):
        reactions.append(Reaction.STAY_AT_1_HP)
    return tuple(reactions)


def would_reach_zero_hp(character: Character, hp_damage: int) -> bool:
    """Return whether `hp_damage` takes `character` from 1 HP or more to 0 or less, as `STAY_AT_1_HP` requires."""
    return character.is_awake and 0 < character.hp <= hp_damage


def is_survivable_drop(update: CharacterUpdate, hp_damage: int, *, is_nonlethal: bool) -> bool:
    """Return whether `hp_damage` reduces the character to 0 HP without killing them outright."""
    return would_reach_zero_hp(update.character, hp_damage) and (
        is_nonlethal or not update.rules.health.is_massive_damage(update.character, hp_damage)
    )
