"""Damage below 0 HP, the consciousness save, the death threshold and Constitution damage."""

from collections.abc import Iterator
from typing import override

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.events import EventKind
from bot.rules.core.interfaces import DyingComponent, HealthComponent
from bot.rules.core.saving_throw import SavingThrow
from bot.rules.core.value_types import AppliedDamage, Feature, HealingSource, Penalty, SkillCheck
from bot.rules.core.variables import CON, FORT, LEVEL, Value
from bot.rules.games.fortitude import derived_stats
from bot.rules.games.fortitude.derived_stats import (
    CON_DAMAGE,
    HEAL_DC,
    HEALING_DOUBLED,
    HEALING_SINCE,
    MIN_INJURY_DAMAGE,
    SAVED_CON_DAMAGE,
    UNCONSCIOUS_WILL_PENALTY,
    get_cause_of_death,
    get_constitution,
    get_fortitude_bonus,
    get_save_dc,
)
from bot.rules.mechanics import bleeding, healing, knockouts, save_log


class Unconsciousness(DyingComponent):
    @override
    def drop_character(self, update: CharacterUpdate, applied_damage: AppliedDamage | None) -> None:
        update.set_status(Status.UNCONSCIOUS, "")

    @override
    def build_no_save_error(self, context: RuleContext, character: Character) -> UserError:
        one_point_lower = replace(character, hp=character.hp - 1)
        return UserError(
            f"The {context.rules.key} rules have no death saves. Damage that leaves {character.name} at 0 HP or less "
            f"forces a Fortitude save: DC {get_save_dc(character)} at the current HP, "
            f"so DC {get_save_dc(one_point_lower)} "
            "after 1 more."
        )


class NegativeHpHealth(HealthComponent):
    features = (Feature.CONSTITUTION,)
    stats = (CON, FORT, LEVEL)
    variables = (CON_DAMAGE, HEALING_SINCE, HEALING_DOUBLED)
    first_aid_dc = HEAL_DC
    knocked_out_status = Status.UNCONSCIOUS
    reduces_hp_with_maximum = True

    # Damage

    @override
    def apply_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        was_awake = update.character.is_awake
        self.lose_hp(update, applied_damage.amount)
        if not was_awake and not update.character.is_dead:
            save_log.log_and_apply_hit(update, applied_damage)
        character = update.character
        if character.hp <= 0 and applied_damage.amount >= MIN_INJURY_DAMAGE and not character.is_dead:
            update.rules.injuries.after_drop(update, applied_damage)

    @override
    def apply_nonlethal_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        update.set_variable(HEALING_DOUBLED, value=False)
        knockouts.apply_nonlethal_damage(update, applied_damage.amount)
        if not update.character.is_awake:
            update.set_variable(HEALING_SINCE, None)

    @override
    def lose_hp(self, update: CharacterUpdate, amount: int) -> None:
        if not amount:
            return
        update.update_fields(hp=update.character.hp - amount)
        update.set_variable(HEALING_DOUBLED, value=False)
        knockouts.cancel_knockout(update)
        character = update.character
        # damage at 0 HP or less ends natural healing
        if character.hp <= 0 and HEALING_SINCE.get_value(character) is not None:
            update.set_variable(HEALING_SINCE, None)
            if character.is_awake:
                update.update_fields(status_started_at=update.now)  # restart the interval of the daily recovery rolls
        self.update_status(update)
        if update.character.status is Status.DISABLED:
            self._roll_consciousness_save(update)

    def _roll_consciousness_save(self, update: CharacterUpdate) -> None:
        result = SavingThrow(get_save_dc(update.character), get_fortitude_bonus(update.character)).roll_result(update)
        update.add_event(
            "Stays conscious" if result.is_success else "Loses consciousness", result.breakdown, EventKind.ROLL
        )
        if not result.is_success:
            save_log.log_and_apply_fall(update, None)

    @override
    def update_status(self, update: CharacterUpdate) -> None:
        max_hp = update.character.max_hp
        if update.character.hp > max_hp:
            update.update_fields(hp=max_hp)
        character = update.character
        if character.is_dead:
            return
        if cause := get_cause_of_death(character):
            update.apply_death(cause)
            return
        if character.hp <= 0 and character.status is Status.ABLE:
            update.set_status(Status.DISABLED, "")
            update.set_variable(HEALING_SINCE, None)
        elif character.hp > 0 and character.status is not Status.ABLE:
            update.rules.dying.before_waking(update)
            update.set_status(Status.ABLE, "Is back in action")
        if update.character.hp >= max_hp and not derived_stats.is_hurt(update.character):
            update.set_variable(HEALING_SINCE, None)
        elif HEALING_SINCE.get_value(update.character) is None and derived_stats.can_heal_automatically(
            update.character
        ):
            update.set_variable(HEALING_SINCE, update.now)

    @override
    def on_death(self, update: CharacterUpdate) -> None:
        update.set_variable(HEALING_SINCE, None)
        update.set_variable(HEALING_DOUBLED, value=False)

    @override
    def get_minimum_hp(self, character: Character) -> int:
        return derived_stats.get_death_threshold(character)

    # Constitution

    @override
    def change_constitution(self, update: CharacterUpdate, points: int) -> None:
        name = update.character.name
        previous_con = get_constitution(update.character)
        restorable_con = derived_stats.get_restorable_con(update.character)
        if points > 0 and restorable_con == 0:
            raise UserError(f"{name} has no Constitution damage. An injury’s loss ends with /injury remove.")
        change = min(points, restorable_con) if points > 0 else max(points, -previous_con)
        if not change:
            update.add_event("Constitution is unchanged")
            return
        _set_constitution(update, previous_con + change)
        update.add_event(
            f"{'Loses' if change < 0 else 'Regains'} Constitution",
            f"{previous_con} → {get_constitution(update.character)}",
        )
        if change > 0:
            _revive_if_eligible(update)
        else:
            update.set_variable(HEALING_DOUBLED, value=False)
        self.update_status(update)

    @override
    def apply_death_effect(self, update: CharacterUpdate, *, saved: bool) -> None:
        rolls = [] if saved else [update.roll_die(6) for _ in range(4)]
        points = SAVED_CON_DAMAGE if saved else sum(face for face, _ in rolls)
        breakdown = "the save was made" if saved else " + ".join(die_breakdown for _, die_breakdown in rolls)
        update.add_event(
            "Death effect", f"{breakdown}: {points} Constitution", EventKind.NOTE if saved else EventKind.ROLL
        )
        self.change_constitution(update, -points)

    # Healing and first aid

    @override
    def check_healable(self, character: Character, source: HealingSource) -> None:
        if character.is_dead and (character.beyond_healing or character.mook):
            super().check_healable(character, source)
        if character.is_dead and not source.is_magic:
            raise UserError(f"{character.name} is dead. Only a spell or a potion can help, or the GM’s /revive.")

    @override
    def apply_healing(self, update: CharacterUpdate, amount: int, source: HealingSource) -> None:
        update.update_fields(hp=min(update.character.hp + amount, update.character.max_hp))
        if source.is_magic:
            bleeding.stop_bleeding_by_magic(update)
            _revive_if_eligible(update)
        self.update_status(update)
        update.rules.dying.stabilize_character(update)

    @override
    def before_revival(self, update: CharacterUpdate) -> None:
        if get_constitution(update.character) == 0:
            _set_constitution(update, 1)

    @override
    def apply_first_aid(self, update: CharacterUpdate, check: SkillCheck) -> None:
        dc = HEAL_DC if check.dc is None else check.dc
        character = update.character
        is_only_mortal = (
            not character.is_publicly_dying and character.wounds and all(wound.mortal for wound in character.wounds)
        )
        if is_only_mortal and check.dc is not None and check.dc < bleeding.MORTAL_DC:
            raise UserError(
                f"Only a mortal wound bleeds, and dc:{dc} cannot lower its DC of {bleeding.MORTAL_DC}. Leave dc out."
            )
        total = update.roll_check("Heal check", check, dc, thresholds=(bleeding.MORTAL_DC,))
        if total >= dc:
            bleeding.stop_bleeding(update, ordinary=True, mortal=total >= bleeding.MORTAL_DC)
            update.rules.dying.stabilize_character(update)
        elif any(wound.mortal for wound in update.character.wounds):
            update.add_event("", bleeding.MORTAL_WOUND_REQUIREMENT)

    # Queries

    @override
    def list_facts(self, character: Character) -> list[str]:
        current_con = get_constitution(character)
        base_con = CON.get_value(character)
        con_text = current_con if current_con == base_con else f"{current_con} of {base_con}"
        return [
            CON.format_fact(character, con_text),
            FORT.format_fact(character, f"{get_fortitude_bonus(character):+}"),
            LEVEL.format_fact(character),
        ]

    @override
    def get_export_values(self, character: Character) -> dict[str, Value]:
        return {CON.key: get_constitution(character), FORT.key: get_fortitude_bonus(character)}

    @override
    def list_penalties(self, character: Character) -> Iterator[Penalty]:
        if character.status is Status.DISABLED:
            yield Penalty("Half speed, and one partial action a round", 0, "disabled")
            yield Penalty("A standard or strenuous action costs 1 HP", 0, "disabled")
        elif not character.is_awake and not character.is_dead:
            yield Penalty("No Reflex saves", 0, "unconscious")
            yield Penalty("Will saves", UNCONSCIOUS_WILL_PENALTY, "unconscious")

    @override
    def list_reminders(self, character: Character) -> Iterator[str]:
        if character.status is Status.DISABLED:
            yield "Half speed and a partial action. A standard action costs 1 HP: /strain"


def _set_constitution(update: CharacterUpdate, score: int) -> None:
    """Set current Constitution to `score`. The damage is recomputed, because total losses can exceed the base score."""
    update.set_variable(
        CON_DAMAGE, CON.get_value(update.character) - update.character.get_stat_reduction(CON.key) - score
    )


def _revive_if_eligible(update: CharacterUpdate) -> None:
    character = update.character
    if character.is_dead and not character.beyond_healing and not get_cause_of_death(character):
        healing.return_to_life(update, Status.ABLE if character.hp > 0 else Status.UNCONSCIOUS)
