"""Ferocity and Shield Block."""

from collections.abc import Mapping
from typing import NamedTuple, override

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent
from bot.rules.core.durations import DAY
from bot.rules.core.traits import Trait, get_trait_name
from bot.rules.core.variables import Audience, Variable
from bot.rules.games.pathfinder.dying import WOUNDED
from bot.rules.mechanics import effects
from bot.rules.mechanics.defence_parser import PHYSICAL, PHYSICAL_TYPES
from bot.rules.mechanics.save_traits import EVASION

FEROCITY_READY_AT = Variable[int | None]("ferocity_ready_at", None, Audience.TABLE, is_timestamp=True)
SHIELD_DAMAGE = Variable("shield_damage", 0, Audience.TABLE)
FEROCITY = Trait(
    "ferocity",
    Audience.TABLE,
    "A hit that drops them without killing outright offers Stay at 1 HP, once in 24 hours. Wounded rises by 1",
    owner_may_edit=True,
)
SHIELD = Trait(
    "shield",
    Audience.TABLE,
    "Hardness and HP. A physical or untyped hit offers Shield Block: the Hardness comes off the damage, and the bearer "
    "and the shield each take the rest. At half its HP or less it is broken, until the trait is given again",
    owner_may_edit=True,
    parameters=("Hardness", "HP"),
    example_arguments="5/20",
    resets=(SHIELD_DAMAGE,),
)
_BLOCKABLE_TYPES = ("", PHYSICAL, *PHYSICAL_TYPES)  # "" is untyped damage


class _Shield(NamedTuple):
    hardness: int
    max_hp: int
    hp: int

    @property
    def is_broken(self) -> bool:
        return 2 * self.hp <= self.max_hp

    def format_hp(self) -> str:
        return f"{self.hp:,}/{self.max_hp:,} HP{', broken' if self.is_broken else ''}"


def _find_shield(character: Character) -> _Shield | None:
    if not (arguments := SHIELD.get_arguments(character)):
        return None
    hardness, max_hp = arguments
    return _Shield(hardness, max_hp, max(0, max_hp - SHIELD_DAMAGE.get_value(character)))


class PathfinderTraits(RuleComponent):
    traits = (EVASION, FEROCITY, SHIELD)
    variables = (FEROCITY_READY_AT, SHIELD_DAMAGE)

    @override
    def can_block_damage(self, character: Character, damage_by_type: Mapping[str, int]) -> bool:
        shield = _find_shield(character)
        if shield is None or shield.is_broken or not character.is_awake:
            return False
        return any(damage_by_type.get(damage_type) for damage_type in _BLOCKABLE_TYPES)

    @override
    def block_damage(self, update: CharacterUpdate, damage_by_type: Mapping[str, int]) -> dict[str, int]:
        shield = _find_shield(update.character)
        assert shield
        remaining_hardness = shield.hardness
        remaining_damage = dict(damage_by_type)
        for damage_type in sorted(damage_by_type, key=lambda damage_type: damage_type not in _BLOCKABLE_TYPES):
            blocked_amount = min(remaining_hardness, damage_by_type[damage_type])
            remaining_damage[damage_type] -= blocked_amount
            remaining_hardness -= blocked_amount
        shield = shield._replace(hp=max(0, shield.hp - sum(remaining_damage.values())))
        update.set_variable(SHIELD_DAMAGE, shield.max_hp - shield.hp)
        update.add_event("", f"Shield blocks {shield.hardness - remaining_hardness:,} (shield {shield.format_hp()})")
        return remaining_damage

    @override
    def can_endure_drop(self, update: CharacterUpdate) -> bool:
        ready_at = FEROCITY_READY_AT.get_value(update.character)
        return bool(FEROCITY.find_entry(update.character)) and (ready_at is None or ready_at <= update.now)

    @override
    def spend_endurance(self, update: CharacterUpdate) -> None:
        update.set_variable(FEROCITY_READY_AT, update.now + DAY)
        update.add_event("", "Ferocity used (recharges in 24 hours)")
        effects.set_level(update, WOUNDED, effects.get_level(update.character, WOUNDED) + 1)

    @override
    def apply_elapsed_time(self, update: CharacterUpdate, start_time: int) -> None:
        ready_at = FEROCITY_READY_AT.get_value(update.character)
        if ready_at is not None and ready_at <= update.now:
            update.set_variable(FEROCITY_READY_AT, None)

    @override
    def format_trait(self, character: Character, entry: str) -> str:
        if get_trait_name(entry) == SHIELD.name and (shield := _find_shield(character)):
            return f"shield (Hardness {shield.hardness:,}, {shield.format_hp()})"
        is_spent = entry == FEROCITY.name and FEROCITY_READY_AT.get_value(character) is not None
        return f"{entry} (spent)" if is_spent else entry
