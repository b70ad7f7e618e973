"""Application of immunities, resistances, weaknesses and damage reduction to a hit."""

from collections import Counter
from typing import NamedTuple

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.interfaces import HealthComponent
from bot.rules.core.value_types import CRITICAL_HITS, Damage, DamagePortion, DamageScale
from bot.rules.dice.amounts import MAGIC
from bot.rules.dice.categories import PRECISION, SPLASH
from bot.rules.mechanics.defence_parser import (
    ALL,
    BLEED,
    PHYSICAL,
    PHYSICAL_TYPES,
    REDUCTION,
    Defence,
    parse_stored_defence,
)
from bot.text_formatting import capitalize_first

DamageByType = dict[str, int]  # untyped damage has the key ""


class Defences(NamedTuple):
    resist: list[Defence]
    immune: list[Defence]
    vulnerable: list[Defence]

    @property
    def all_defences(self) -> list[Defence]:
        return [*self.resist, *self.immune, *self.vulnerable]


def get_defences(character: Character, *, include_secret: bool = True) -> Defences:
    """Return the defences of `character` and of their effects, omitting secret effects unless `include_secret`."""
    resist, immune, vulnerable = character.resist, character.immune, character.vulnerable
    for effect in character.effects:
        if include_secret or not effect.secret:
            resist, immune, vulnerable = resist + effect.resist, immune + effect.immune, vulnerable + effect.vulnerable
    return Defences(
        [*map(parse_stored_defence, resist)],
        [*map(parse_stored_defence, immune)],
        [*map(parse_stored_defence, vulnerable)],
    )


def get_bypass_tags(character: Character) -> set[str]:
    public_defences = get_defences(character, include_secret=False)
    return {tag for defence in public_defences.all_defences for tags in defence.exceptions for tag in tags}


def get_physical_types(health: HealthComponent | type[HealthComponent]) -> tuple[str, ...]:
    return (*PHYSICAL_TYPES, BLEED) if health.bleed_is_physical else PHYSICAL_TYPES


def is_immune_to_bleeding(character: Character) -> bool:
    return any(defence.type == BLEED for defence in get_defences(character).immune)


def apply_defences(update: CharacterUpdate, damage: Damage) -> DamageByType:
    character = update.character
    has_no_defences = not (character.resist or character.immune or character.vulnerable) and not (
        character.effects and get_defences(character).all_defences
    )
    is_scaled = damage.is_halved or damage.save_scale is not DamageScale.FULL
    if has_no_defences and len(damage.portions) == 1 and not is_scaled:  # fast path for most hits
        return {damage.portions[0].type: max(0, damage.portions[0].amount)}
    defences = get_defences(character)
    health, defence_types = update.rules.health, {defence.type for defence in defences.all_defences}
    damage_by_type = sum_by_type(damage, defence_types, health)
    if damage.is_halved:
        update.add_event(f"Half damage: {sum(damage_by_type.values()):,}", secret=damage.is_secret)
    elif is_scaled:  # a numeric detail, because the scale would reveal an NPC's evasion
        scale_text = f"{damage.save_scale.capitalize()} damage: {sum(damage_by_type.values()):,}"
        update.add_event("", scale_text, secret=damage.is_secret)
    if damage.skip_defences or not defences.all_defences:
        return damage_by_type
    resolution = _DefenceResolution(damage, defence_types, defences, health)
    if resolution.reasons:
        public_defences = get_defences(update.character, include_secret=False)
        public_resolution = (
            resolution
            if public_defences == defences
            else _DefenceResolution(damage, defence_types, public_defences, health)
        )
        if public_resolution.reasons and public_resolution.total == resolution.total:
            update.add_event("", public_resolution.explanation, secret=damage.is_secret)
        if public_resolution.reasons != resolution.reasons:  # players see the HP lost but not the cause
            update.add_event("", resolution.explanation, secret=True)
    elif damage_by_type.get("") and any(
        defence.type not in (ALL, REDUCTION, BLEED, CRITICAL_HITS) for defence in defences.all_defences
    ):
        update.add_event("Untyped damage: no resistance or immunity applied", secret=True)
    return resolution.damage_by_type


def apply_bleed_defences(character: Character, amount: int) -> int:
    """Return the bleeding `amount` after defences of type `BLEED`. The defaults of `Health` apply in every ruleset."""
    if not (character.resist or character.vulnerable or len(character.effects) > len(character.wounds)):
        return amount
    bleed_defences = Defences(
        *([defence for defence in defence_list if defence.type == BLEED] for defence_list in get_defences(character))
    )
    return (
        _DefenceResolution(Damage((DamagePortion(amount, BLEED),)), set(), bleed_defences, HealthComponent).total
        if bleed_defences.all_defences
        else amount
    )


def _group_by_type(damage: Damage, defence_types: set[str]) -> DamageByType:
    """Return the total of each type in `damage`. An unrecognized tag in `defence_types` replaces its portion's type."""
    damage_by_type: Counter[str] = Counter()
    for portion in damage.portions:
        damage_by_type[next((tag for tag in portion.candidate_types if tag in defence_types), portion.type)] += (
            portion.amount
        )
    return {type_: max(0, amount) for type_, amount in damage_by_type.items()}


def sum_by_type(
    damage: Damage, defence_types: set[str], health: HealthComponent | type[HealthComponent]
) -> DamageByType:
    """Return the total of each type in `damage`, after the target's save and `half`."""
    damage_by_type = _group_by_type(damage, defence_types)
    if damage.save_scale is DamageScale.HALF:
        damage_by_type = _halve_types(damage_by_type, set(damage_by_type), health.minimum_damage)
    elif damage.save_scale is DamageScale.DOUBLE:
        damage_by_type = {type_: amount * 2 for type_, amount in damage_by_type.items()}
    return (
        _halve_types(damage_by_type, set(damage_by_type), health.minimum_damage) if damage.is_halved else damage_by_type
    )


def _halve_types(damage_by_type: DamageByType, types: set[str], minimum: int) -> DamageByType:
    """Halve the entries for `types`, rounding down. A positive total stays at `minimum` or above."""
    halved = {type_: amount // 2 if type_ in types else amount for type_, amount in damage_by_type.items()}
    if any(damage_by_type.values()) and sum(halved.values()) < minimum:
        halved[max(damage_by_type, key=damage_by_type.__getitem__)] = minimum
    return halved


def _undo_doubling(portion: DamagePortion) -> DamagePortion:
    return portion if SPLASH in portion.qualifiers else portion._replace(amount=(portion.amount + 1) // 2)


class _DefenceResolution:
    """The result of applying one character's defences to one hit, in the order that the rules specify."""

    def __init__(
        self,
        damage: Damage,
        defence_types: set[str],
        defences: Defences,
        health: HealthComponent | type[HealthComponent],
    ) -> None:
        self.health = health
        self.physical_types = get_physical_types(health)
        self.reasons: list[str] = []
        rolled_by_type = sum_by_type(damage, defence_types, health)
        self.rolled_total = sum(rolled_by_type.values())
        self.tags = set(damage.tags) - rolled_by_type.keys()
        self.tags_and_types = {*damage.tags, *(type_ for type_, amount in rolled_by_type.items() if amount)}
        resist, immune, vulnerable = defences
        qualifiers = {tag for portion in damage.portions for tag in portion.qualifiers}
        damage = self._apply_portion_immunities(damage, immune)
        self.damage_by_type = {
            type_: amount for type_, amount in sum_by_type(damage, defence_types, health).items() if amount
        }
        self.damage_by_qualifier: dict[str, DamageByType] = {}
        for qualifier in qualifiers:
            is_matchable = qualifier != PRECISION  # only an immunity applies to precision damage alone
            portions = tuple(portion for portion in damage.portions if is_matchable and qualifier in portion.qualifiers)
            self.damage_by_qualifier[qualifier] = sum_by_type(damage._replace(portions=portions), defence_types, health)
        for type_ in self._match_unvalued_defences(immune, "immune to"):
            del self.damage_by_type[type_]
        if health.applies_weakness_first:
            self._apply_flat_weaknesses(vulnerable)
        self._apply_flat_resistances(resist)
        if not health.applies_weakness_first:
            self._apply_flat_weaknesses(vulnerable)
        self.damage_by_type = _halve_types(
            self.damage_by_type, self._match_unvalued_defences(resist, "resistant to"), health.minimum_damage
        )
        for type_ in self._match_unvalued_defences(vulnerable, "vulnerable to"):
            self.damage_by_type[type_] *= 2

    @property
    def total(self) -> int:
        return sum(self.damage_by_type.values())

    @property
    def explanation(self) -> str:
        reasons = "; ".join(dict.fromkeys(self.reasons))
        return f"{capitalize_first(reasons)}: {self.rolled_total:,} → {self.total:,}"

    def _apply_portion_immunities(self, damage: Damage, immune: list[Defence]) -> Damage:
        """Return `damage` after immunity to critical hits and to qualifiers, which precede `half`."""
        portions = damage.portions
        for defence in immune:
            if self._is_bypassed(defence, ""):
                continue
            previous_portions = portions
            if defence.type == CRITICAL_HITS and damage.is_doubled:
                portions, damage = tuple(map(_undo_doubling, portions)), damage._replace(is_doubled=False)
            portions = tuple(portion for portion in portions if defence.type not in portion.qualifiers)
            if portions != previous_portions:
                self.reasons.append(f"immune to {defence.type}")
        return damage._replace(portions=portions)

    def _is_bypassed(self, defence: Defence, type_: str) -> bool:
        """Return whether an exception of `defence` exempts damage of `type_`.

        Only DR is bypassed by another type in the hit.
        """
        if not defence.exceptions:
            return False
        tags = self.tags_and_types if defence.type == REDUCTION else {*self.tags, type_}
        return any(tags.issuperset(exception) for exception in defence.exceptions)

    def _get_covered_types(self, defence: Defence) -> list[str]:
        if defence.type in self.damage_by_qualifier:
            types = (defence.type, *self.damage_by_qualifier[defence.type])
        elif defence.type == ALL or defence.type in self.tags:
            types = tuple(self.damage_by_type)
        else:
            groups = {PHYSICAL: self.physical_types, REDUCTION: (*self.physical_types, "")}
            types = groups.get(defence.type, (defence.type,))
        return [type_ for type_ in self.damage_by_type if type_ in types and not self._is_bypassed(defence, type_)]

    def _match_unvalued_defences(self, defences: list[Defence], verb: str) -> set[str]:
        """Return the types covered by the `defences` without an amount, which do not stack, and record the reasons."""
        covered_types = set()
        for defence in defences:
            if not defence.amount and (types := self._get_covered_types(defence)):
                covered_types.update(types)
                self.reasons.append(f"{verb} {defence.type}")
        return covered_types

    def _match_highest_by_type(self, defences: list[Defence]) -> dict[str, Defence]:
        """Return the highest of `defences` for each type.

        Each defence applies once, to the largest total that it covers.
        """
        highest_by_type = {}
        for defence in sorted(defences, key=lambda candidate: candidate.amount):
            if defence.amount and defence.type != REDUCTION and (types := self._get_covered_types(defence)):
                highest_by_type[max(types, key=self.damage_by_type.__getitem__)] = defence
        return highest_by_type

    def _apply_flat_weaknesses(self, vulnerable: list[Defence]) -> None:
        if self.health.weaknesses_stack:
            matches = self._match_weaknesses(vulnerable)
        else:
            matches = list(self._match_highest_by_type(vulnerable).items())
        for type_, defence in matches:
            self.damage_by_type[type_] += defence.amount
            self.reasons.append(f"vulnerable to {defence.type} {defence.amount}")

    def _match_weaknesses(self, vulnerable: list[Defence]) -> list[tuple[str, Defence]]:
        """Return each flat weakness that applies, with the damage type that it increases.

        Of duplicates, only the highest applies.
        """
        matches = {}
        for defence in sorted(vulnerable, key=lambda candidate: candidate.amount):
            if defence.amount and (types := self._get_covered_types(defence)):
                if defence.type in self.tags:  # a material applies to the weapon's physical damage
                    types = [type_ for type_ in types if type_ in self.physical_types] or types
                matches[defence.type] = (max(types, key=self.damage_by_type.__getitem__), defence)
        return list(matches.values())

    def _resolve_resistance(self, defence: Defence) -> Defence:
        """Return `defence` with its effective amount against this hit."""
        amount = defence.amount * 2 if defence.doubles_if_nonmagical and MAGIC not in self.tags else defence.amount
        if qualified_total := sum(self.damage_by_qualifier.get(defence.type, {}).values()):
            amount = min(amount, qualified_total)
        return defence._replace(amount=amount)

    def _apply_flat_resistances(self, resist: list[Defence]) -> None:
        unresisted_by_type = dict(self.damage_by_type)
        resist = [self._resolve_resistance(defence) for defence in resist]
        for type_, defence in self._match_highest_by_type(resist).items():
            self.damage_by_type[type_] = max(0, self.damage_by_type[type_] - defence.amount)
            self.reasons.append(f"resists {defence.type} {defence.amount}")
        reductions = [defence for defence in resist if defence.type == REDUCTION and self._get_covered_types(defence)]
        if not reductions:
            return
        highest_reduction = max(reductions, key=lambda defence: defence.amount)
        types = self._get_covered_types(highest_reduction)
        # DR does not stack with the flat resistances applied above.
        remaining_reduction = highest_reduction.amount - sum(
            unresisted_by_type[type_] - self.damage_by_type[type_] for type_ in types
        )
        for type_ in types:
            if (reduction := min(remaining_reduction, self.damage_by_type[type_])) > 0:
                self.damage_by_type[type_] -= reduction
                remaining_reduction -= reduction
                self.reasons.append(highest_reduction.text)
