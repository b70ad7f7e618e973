"""Pathfinder damage types, persistent damage and valued conditions."""

import re
from collections.abc import Callable
from typing import override

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import MAX_HP_KEY, Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent
from bot.rules.core.durations import format_count
from bot.rules.core.effect import BLEEDING, NAMED, Effect
from bot.rules.core.value_types import HealingSource
from bot.rules.core.variables import LEVEL
from bot.rules.dice.categories import DAMAGE_CATEGORIES
from bot.rules.mechanics import damage_parser, effects
from bot.text_formatting import quote_input

PERSISTENT = "persistent"
PERSISTENT_BLEED = "persistent bleed"
FRIGHTENED = "frightened"
DRAINED = "drained"
STUNNED = "stunned"
ACTIONS_PER_TURN = 3
FLAT_CHECK_DC = 15
_STATUS_COMMANDS = frozendict({"dying": "/down", "dead": "/kill", "stable": "/stabilize"})
_BLEED_ALIASES = (BLEEDING, "bleed", "persistent bleeding")
_BASE_DAMAGE_TYPES = (
    "slashing", "piercing", "bludgeoning", "acid", "bleed", "cold", "electricity", "fire", "force", "mental", "poison",
    "sonic", "spirit", "vitality", "void",
)  # fmt: skip
# the damage type that each persistent type deals
_TICK_TYPES = frozendict({f"{PERSISTENT} {damage_type}": damage_type for damage_type in _BASE_DAMAGE_TYPES})
DAMAGE_TYPES = (*_BASE_DAMAGE_TYPES, *DAMAGE_CATEGORIES, *_TICK_TYPES)
CONDITIONS = frozendict(
    {
        "Blinded": "Cannot see. All terrain is difficult terrain",
        "Clumsy": "Penalty to AC, Reflex and other Dex-based checks and DCs",
        "Confused": "Off-guard, and attacks at random",
        "Dazzled": "Everything is concealed to them",
        "Doomed": "Dies at a lower dying value. Drops by 1 each long rest",
        "Drained": "Lower max HP, and a penalty to Fortitude",
        "Enfeebled": "Penalty to Str-based rolls and DCs",
        "Frightened": "Penalty to checks and DCs. Drops by 1 each turn",
        "Grabbed": "Off-guard, and cannot move",
        "Immobilized": "Cannot move",
        "Off-guard": "−2 AC",
        "Paralyzed": "Off-guard, and only mental actions",
        "Prone": "Off-guard, with −2 to attacks",
        "Restrained": "Off-guard, and can only Escape or Force Open",
        "Sickened": "Penalty to checks and DCs",
        "Slowed": "Fewer actions each turn",
        "Stunned": "Cannot act",
        "Stupefied": "Penalty to Will, spells and other mental checks and DCs",
        "Wounded": "Raises the dying value at the next drop to 0 HP",
    }
)
CONDITION_FORMATTERS: frozendict[str, Callable[[int], str]] = frozendict(
    Clumsy=lambda value: f"−{value} to AC, Reflex and other Dex-based checks and DCs",
    Doomed=lambda value: f"−{value} to the dying value that kills",
    Drained=lambda value: f"−{value} to Fortitude, and −{value} max HP per level",
    Enfeebled=lambda value: f"−{value} to Str-based rolls and DCs",
    Frightened=lambda value: f"−{value} to checks and DCs",
    Sickened=lambda value: f"−{value} to checks and DCs",
    Slowed=lambda value: f"Loses {format_count(value, 'action')} each turn",
    Stunned=lambda value: f"Loses the next {format_count(value, 'action')}",
    Stupefied=lambda value: f"−{value} to Will, spells and other mental checks and DCs",
    Wounded=lambda value: f"+{value} dying at the next drop to 0 HP",
)


class PathfinderConditions(RuleComponent):
    leveled_effects = (DRAINED,)

    @override
    def build_hit_effect(self, damage_type: str, damage: str) -> Effect | None:
        return Effect(NAMED, damage_type, damage=damage) if damage_type in _TICK_TYPES else None

    @override
    def configure_effect(self, update: CharacterUpdate, effect: Effect) -> Effect:
        _validate_name(effect)
        if effect.key == STUNNED and effect.value:  # without a value, it lasts for its duration
            return replace(effect, tick_decrement=ACTIONS_PER_TURN)
        if effect.key == FRIGHTENED:
            return replace(effect, value=effect.value or 1, fades=True)
        if effect.key == DRAINED:
            return replace(effect, max_hp=-_calculate_drain(update.character, effect))
        return _configure_persistent_damage(update, effect) if effect.damage else effect

    @override
    def recalculate_effects(self, update: CharacterUpdate, before: Character) -> None:
        character = update.character
        if LEVEL.get_value(character) != LEVEL.get_value(before) or character.base_max_hp != before.base_max_hp:
            for effect in character.effects:
                if effect.key == DRAINED:
                    update.update_effect(effect, max_hp=-_calculate_drain(character, effect))

    @override
    def should_keep_existing_effect(self, update: CharacterUpdate, existing_effect: Effect, effect: Effect) -> bool:
        return effect.key in _TICK_TYPES and _get_average_damage(update, existing_effect) > _get_average_damage(
            update, effect
        )

    @override
    def after_effects_change(self, update: CharacterUpdate, before: Character) -> None:
        if (hp_loss := _sum_drained_hp(update.character) - _sum_drained_hp(before)) > 0:
            update.update_fields(hp=max(0, min(update.character.hp, before.hp - hp_loss)))
            update.rules.health.update_status(update)

    @override
    def after_healing(self, update: CharacterUpdate, source: HealingSource) -> None:
        _end_bleed_at_full_hp(update)

    @override
    def after_edit(self, update: CharacterUpdate, before: Character) -> None:
        if before.hp < before.max_hp:
            _end_bleed_at_full_hp(update)


def _validate_name(effect: Effect) -> None:
    """Refuse a name that refers to a rule which the effect would not apply."""
    name_and_value = re.fullmatch(r"(.+?)[ :(]*([0-9]+)\)?", effect.key)
    name = name_and_value[1] if name_and_value else effect.key
    if command := _STATUS_COMMANDS.get(name):
        raise UserError(f"{quote_input(name)} is a status, not an effect. Use {command}.")
    if name_and_value and name.capitalize() in CONDITIONS:
        raise UserError(f"The number in name would not count. Use name:{name} value:{name_and_value[2]}.")
    if not effect.damage and _normalize_persistent_name(name) in (*_TICK_TYPES, PERSISTENT):
        raise UserError(f"{quote_input(effect.name)} needs damage, like name:persistent fire damage:1d6.")


def _normalize_persistent_name(name: str) -> str:
    name = name.removesuffix(" damage")
    return PERSISTENT_BLEED if name in _BLEED_ALIASES else name


def _end_bleed_at_full_hp(update: CharacterUpdate) -> None:
    if update.character.hp >= update.character.max_hp:
        effects.end_effects(update, lambda effect: effect.key == PERSISTENT_BLEED)


def _configure_persistent_damage(update: CharacterUpdate, effect: Effect) -> Effect:
    """Return `effect` as persistent damage if its name or damage type is persistent; otherwise return it unchanged."""
    name = _normalize_persistent_name(effect.key)
    amount = damage_parser.parse_damage(update.rules, effect.damage)
    if name == PERSISTENT:
        damage_type = amount.terms[0].type
        name = damage_type if damage_type in _TICK_TYPES else f"{PERSISTENT} {damage_type}"
        if name not in _TICK_TYPES:
            raise UserError(f"{quote_input(effect.name)} needs a damage type, like name:persistent fire damage:1d6.")
    if name not in _TICK_TYPES and not any(term.type in _TICK_TYPES for term in amount.terms):
        return effect
    terms = []
    for term in amount.terms:
        damage_type = term.type or name
        terms.append(term if term.is_trailing else term._replace(type=_TICK_TYPES.get(damage_type, damage_type)))
    return replace(
        effect,
        name=name if name in _TICK_TYPES else effect.name,
        damage=damage_parser.format_damage(update.rules, amount._replace(terms=tuple(terms))),
        save_dc=FLAT_CHECK_DC if effect.save_dc is None else effect.save_dc,
        ticks_at_turn_end=True,
    )


def _get_average_damage(update: CharacterUpdate, effect: Effect) -> float:
    return damage_parser.get_average_damage(
        update.rules, damage_parser.parse_damage(update.rules, effect.damage or "0")
    )


def _calculate_drain(character: Character, drained_effect: Effect) -> int:
    """Return the maximum HP that `drained_effect` removes, limited so that at least 1 remains."""
    level: int = LEVEL.get_value(character)
    undrained_max_hp = character.base_max_hp - character.get_stat_reduction(MAX_HP_KEY) + _sum_drained_hp(character)
    return min(level * drained_effect.value, max(0, undrained_max_hp - 1))


def _sum_drained_hp(character: Character) -> int:
    return -sum(effect.max_hp for effect in character.effects if effect.key == DRAINED)
