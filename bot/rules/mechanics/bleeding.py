"""Bleeding wounds: damage at the end of each round, clotting, and treatment."""

from collections.abc import Iterator, Mapping, Sequence
from typing import override

from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.deterministic_rounds import DeterministicRoundsComponent
from bot.rules.core.effect import BLEEDING, Effect
from bot.rules.core.events import EventKind
from bot.rules.core.settings import BOOLEAN_CHOICES, Setting
from bot.rules.core.value_types import Feature
from bot.rules.mechanics import knockouts, regeneration, roll_bleeding
from bot.rules.mechanics.defences import apply_bleed_defences, is_immune_to_bleeding

CLOT_PERCENT_BY_RATE = frozendict({1: 20, 2: 10})  # keyed by the wound's HP per round
MORTAL_DC = 25
# The text omits the injury's name, which may be unrevealed.
MORTAL_WOUND_REQUIREMENT = f"A mortal wound needs a DC {MORTAL_DC} Heal check, or magical healing to 0 HP or more"

BLEEDING_STACKING = Setting(
    "bleeding", "stack", ("stack", "worst"), "Whether wounds add up, or only the largest counts"
)
MAGIC_STOPS_BLEEDING = Setting(
    "magic_stops_bleeding", "true", BOOLEAN_CHOICES, "Whether any spell or potion stops ordinary bleeding"
)


class Bleeding(DeterministicRoundsComponent):
    features: tuple[Feature, ...] = (Feature.BLEEDING, Feature.ODDS)
    settings = (BLEEDING_STACKING, MAGIC_STOPS_BLEEDING)

    @override
    def needs_rounds(self, update: CharacterUpdate) -> bool:
        if not (wounds := update.character.wounds):
            return False
        if any(effect.heals_each_round for effect in update.character.effects):
            return False  # `Effects` requests rounds instead, unless the healing exceeds the bleeding
        if any(map(_can_clot, wounds)):
            return True
        return update.rules.health.can_lose_hp(update.character) and _get_bleeding_damage(update) > 0

    @override
    def end_round(self, update: CharacterUpdate) -> None:
        roll_bleeding.record_bleeding(update, apply_bleeding, update.context.action_id)

    @override
    def count_deterministic_rounds(self, update: CharacterUpdate) -> int:
        character = update.character
        if any(effect.has_tick or _can_clot(effect) for effect in character.effects):
            return 0
        if character.temp_hp or not (amount := _get_bleeding_damage(update)):
            return 0
        if character.status is Status.ABLE:
            return (character.hp - 1) // amount
        if character.status is Status.UNCONSCIOUS and not knockouts.is_knocked_out(character):
            return (character.hp - update.rules.health.get_minimum_hp(character)) // amount
        return 0

    @override
    def apply_deterministic_rounds(self, update: CharacterUpdate, timestamps: range) -> None:
        amount = _get_bleeding_damage(update)
        for timestamp in timestamps:
            update.now = timestamp
            _add_bleeding_event(update, amount)
        update.rules.health.lose_hp(update, amount * len(timestamps))

    @override
    def after_edit(self, update: CharacterUpdate, before: Character) -> None:
        if update.character.wounds and is_immune_to_bleeding(update.character):
            stop_bleeding(update, ordinary=True, mortal=True)

    @override
    def after_effects_change(self, update: CharacterUpdate, before: Character) -> None:
        self.after_edit(update, before)

    @override
    def list_risks(self, update: CharacterUpdate) -> Iterator[str]:
        wounds, dc = update.character.wounds, update.rules.health.first_aid_dc
        has_mortal_dc = update.rules.health.get_minimum_hp(update.character) < 0  # otherwise first aid stops any wound
        mortal_count = sum(wound.mortal for wound in wounds) if has_mortal_dc else 0
        if mortal_count < len(wounds):
            magic_clause = ", a spell or a potion" if MAGIC_STOPS_BLEEDING.is_enabled(update.context.settings) else ""
            yield f"Bleeding each round: /stabilize (DC {dc}){magic_clause} stops it."
        if mortal_count:
            yield f"Bleeding heavily. {MORTAL_WOUND_REQUIREMENT}: /stabilize or /heal."


def apply_bleeding(update: CharacterUpdate) -> None:
    if not (wounds := update.character.wounds):
        return
    if any(map(_can_clot, wounds)):
        effects = update.character.effects
        update.update_fields(
            effects=tuple([effect for effect in effects if not (_can_clot(effect) and _roll_clotting(update, effect))])
        )
    health, amount = update.rules.health, _get_bleeding_damage(update)
    if amount and health.can_lose_hp(update.character):
        _add_bleeding_event(update, amount)
        hp_damage = update.absorb_damage(amount)
        if hp_damage and regeneration.is_drop_prevented(update, hp_damage):
            regeneration.apply_damage_as_nonlethal(update, hp_damage)
        else:
            health.lose_hp(update, hp_damage)
    if len(update.character.wounds) < len(wounds):
        _run_bleeding_stop_hooks(update)


def _run_bleeding_stop_hooks(update: CharacterUpdate) -> None:
    for component in update.rules.components:
        component.after_bleeding_stops(update)


def _get_bleeding_damage(update: CharacterUpdate) -> int:
    return apply_bleed_defences(update.character, get_bleeding_rate(update.character.wounds, update.context.settings))


def _add_bleeding_event(update: CharacterUpdate, amount: int) -> None:
    update.add_event("Bleeds", f"{amount:,} damage", EventKind.BLOOD)


def add_wound(update: CharacterUpdate, hp_per_round: int, *, injury_id: int = 0, mortal: bool = False) -> None:
    if hp_per_round > 0 and not update.character.is_dead and not is_immune_to_bleeding(update.character):
        wound = Effect(BLEEDING, value=hp_per_round, injury_id=injury_id, mortal=mortal)
        update.update_fields(effects=(*update.character.effects, wound))


def get_bleeding_rate(wounds: Sequence[Effect], settings: Mapping[str, str]) -> int:
    if not wounds:
        return 0
    rates = [wound.value for wound in wounds]
    return sum(rates) if BLEEDING_STACKING.get_value(settings) == "stack" else max(rates)


def _can_clot(effect: Effect) -> bool:
    return effect.kind == BLEEDING and effect.value in CLOT_PERCENT_BY_RATE


def _roll_clotting(update: CharacterUpdate, wound: Effect) -> bool:
    clot_percent = CLOT_PERCENT_BY_RATE[wound.value]
    with update.dice.use_purpose(f"clot {wound.injury_id} {wound.value}"):
        face, breakdown = update.roll_die(100, thresholds=(clot_percent + 1,))
    text = "A wound stops bleeding" if face <= clot_percent else "A wound keeps bleeding"
    update.add_event(text, f"{wound.value} a round; {breakdown}, stops on {clot_percent} or less", EventKind.ROLL)
    return face <= clot_percent


def stop_bleeding(update: CharacterUpdate, *, ordinary: bool, mortal: bool) -> None:
    """Remove the non-mortal wounds if `ordinary` is true, and the mortal wounds if `mortal` is true."""
    wounds = update.character.wounds

    def should_stop(wound: Effect) -> bool:
        return mortal if wound.mortal else ordinary

    remaining_wounds = tuple(wound for wound in wounds if not should_stop(wound))
    requirement = MORTAL_WOUND_REQUIREMENT if any(wound.mortal for wound in remaining_wounds) else ""
    if remaining_wounds != wounds:
        update.update_fields(
            effects=tuple(
                effect for effect in update.character.effects if effect in remaining_wounds or effect not in wounds
            )
        )
        update.add_event(
            "Some of the bleeding stops" if remaining_wounds else "The bleeding stops", requirement, EventKind.BLOOD
        )
        _run_bleeding_stop_hooks(update)
    elif requirement or (wounds and ordinary):
        update.add_event("Still bleeding", requirement, EventKind.BLOOD)


def stop_bleeding_by_magic(update: CharacterUpdate) -> None:
    stop_bleeding(
        update, ordinary=MAGIC_STOPS_BLEEDING.is_enabled(update.context.settings), mortal=update.character.hp >= 0
    )
