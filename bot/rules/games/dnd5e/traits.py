"""Fifth-edition traits: Undead Fortitude, Relentless Endurance and the traits that modify saves."""

from collections.abc import Mapping
from typing import override

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent
from bot.rules.core.events import EventKind
from bot.rules.core.traits import Trait
from bot.rules.core.value_types import Damage, RestKind
from bot.rules.core.variables import Audience, Variable
from bot.rules.dice.amounts import CRITICAL
from bot.rules.mechanics.save_traits import EVASION, MAGIC_RESISTANCE, WAR_CASTER

UNDEAD_FORTITUDE_BASE_DC = 5
UNDEAD_FORTITUDE = Trait(
    "undead fortitude",
    Audience.TABLE,
    f"Instead of a drop, a Con save against {UNDEAD_FORTITUDE_BASE_DC} + the damage leaves 1 HP. "
    "Radiant damage and critical hits allow no save",
    owner_may_edit=True,
)
RELENTLESS_ENDURANCE = Trait(
    "relentless endurance",
    Audience.TABLE,
    "A hit that drops them without killing outright offers Stay at 1 HP, once between long rests",
    owner_may_edit=True,
)
ENDURANCE_SPENT = Variable("endurance_spent", default=False, audience=Audience.TABLE)


class Dnd5eTraits(RuleComponent):
    traits = (EVASION, MAGIC_RESISTANCE, WAR_CASTER, UNDEAD_FORTITUDE, RELENTLESS_ENDURANCE)
    variables = (ENDURANCE_SPENT,)

    @override
    def roll_to_prevent_drop(self, update: CharacterUpdate, damage: Damage, damage_by_type: Mapping[str, int]) -> bool:
        character = update.character
        if not UNDEAD_FORTITUDE.find_entry(character) or CRITICAL in damage.tags or damage_by_type.get("radiant"):
            return False
        dc = UNDEAD_FORTITUDE_BASE_DC + sum(damage_by_type.values())
        is_secret = character.is_npc or damage.is_secret  # the event would reveal an NPC's trait or the amount
        result = update.rules.saves.build_saving_throw(character, "con", dc).roll_result(update, secret=is_secret)
        outcome = "stays at 1 HP" if result.is_success else "failure"
        update.add_event(f"Undead Fortitude: {outcome}", result.breakdown, EventKind.ROLL, secret=is_secret)
        return result.is_success

    @override
    def can_endure_drop(self, update: CharacterUpdate) -> bool:
        character = update.character
        return bool(RELENTLESS_ENDURANCE.find_entry(character)) and not ENDURANCE_SPENT.get_value(character)

    @override
    def spend_endurance(self, update: CharacterUpdate) -> None:
        update.set_variable(ENDURANCE_SPENT, value=True)
        update.add_event("", "Relentless Endurance used (recharges on a long rest)")

    @override
    def end_rest(self, update: CharacterUpdate, rest: RestKind) -> None:
        if rest is RestKind.LONG:
            update.set_variable(ENDURANCE_SPENT, value=False)

    @override
    def format_trait(self, character: Character, entry: str) -> str:
        is_spent = entry == RELENTLESS_ENDURANCE.name and ENDURANCE_SPENT.get_value(character)
        return f"{entry} (spent)" if is_spent else entry
