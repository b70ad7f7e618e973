"""Dying, wounded and doomed, the recovery check and heroic recovery."""

from collections.abc import Iterator
from typing import override

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import Character, PrivateRoll, Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import Effect
from bot.rules.core.saving_throw import SuccessDegree, get_degree, get_thresholds
from bot.rules.core.traits import build_flag_trait
from bot.rules.core.value_types import AppliedDamage, SaveModifiers
from bot.rules.core.variables import Audience, Stat, Value, Variable
from bot.rules.mechanics import effects
from bot.rules.mechanics.death_saves import MISSED_SAVES, SECRET_SAVES, DeathSaves
from bot.rules.mechanics.save_log import SAVE_LOG

WOUNDED = "wounded"
DOOMED = "doomed"
FATAL_DYING = 4
RECOVERY_DC = 10
FIRST_AID_DC = 15
DYING = Variable("dying", 0, Audience.GM, is_exported=True)  # visible to the same viewers as the recovery checks
DIEHARD = Stat(
    "diehard",
    default=False,
    audience=Audience.TABLE,
    label="Diehard",
    description="Dies at dying 5, not 4",
    owner_may_edit=True,
)
_DYING_CHANGES = frozendict(
    {
        SuccessDegree.CRITICAL_FAILURE: 2,
        SuccessDegree.FAILURE: 1,
        SuccessDegree.SUCCESS: -1,
        SuccessDegree.CRITICAL_SUCCESS: -2,
    }
)


class RecoveryChecks(DeathSaves):
    settings = (
        MISSED_SAVES._replace(description="What /round does about a recovery check nobody made"),
        SECRET_SAVES._replace(description="Whether only the GM sees recovery checks, or their player too"),
    )
    stats = (DIEHARD,)
    traits = (build_flag_trait(DIEHARD),)
    variables = (DYING, SAVE_LOG)
    counter_variables = (DYING,)
    failure_variable = DYING
    leveled_effects = (WOUNDED, DOOMED)
    save_name = "Recovery check"
    results_by_min_face = {
        degree: f"{degree.label.capitalize()}, dying {change:+}" for degree, change in _DYING_CHANGES.items()
    }
    wakes_automatically = True
    death_escape_label = "Heroic recovery"

    @override
    def get_fatal_failure_count(self, character: Character) -> int:
        return FATAL_DYING - effects.get_level(character, DOOMED) + (1 if DIEHARD.get_value(character) else 0)

    # Dropping and recovering

    @override
    def drop_character(self, update: CharacterUpdate, applied_damage: AppliedDamage | None) -> None:
        update.set_status(Status.DYING, "" if update.character.secretly_stable else self.falls_text)
        update.moves_before_current_turn = True
        initial_dying = 2 if applied_damage and applied_damage.critical else 1
        self.add_failures(update, initial_dying + effects.get_level(update.character, WOUNDED))
        self.kill_if_failures_are_fatal(update)

    @override
    def apply_hit_while_down(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        if update.character.status is Status.DYING:
            change = 2 if applied_damage.critical else 1
            if not (self.should_hide_saves(update.context) or update.character.fatal_rolls):
                update.add_event("", self._format_dying_change(update.character, change))
            self.apply_damage_failures(update, change)
            return
        was_publicly_dying = update.character.secretly_stable
        self.drop_character(update, applied_damage)
        # a change of turn order would reveal the secret stabilization
        update.moves_before_current_turn = not was_publicly_dying

    @override
    def before_waking(self, update: CharacterUpdate) -> None:
        if update.character.status is Status.DYING:
            update.set_variable(DYING, 0)
            effects.set_level(update, WOUNDED, effects.get_level(update.character, WOUNDED) + 1)

    @override
    def kill_character(self, update: CharacterUpdate) -> None:
        ended_effects = update.character.effects
        super().kill_character(update)
        update.character = replace(update.character, ended_by_death=ended_effects)

    @override
    def confirm_roll(self, update: CharacterUpdate, roll: PrivateRoll) -> None:
        if not update.character.is_dead:
            self.kill_character(update)

    @override
    def can_escape_death(self, character: Character) -> bool:
        return character.is_publicly_dying or (character.is_dead and character.ended_by_death is not None)

    @override
    def escape_death(self, update: CharacterUpdate) -> None:
        character = update.character
        if not self.can_escape_death(character):
            raise UserError(f"{character.name} can use heroic recovery only while dying, or right after dying of it.")
        for roll in character.fatal_rolls:
            if roll.kind in self.roll_kinds:
                update.remove_roll(roll.id)
        update.update_fields(effects=character.ended_by_death or character.effects, beyond_healing=False)
        update.set_variable(DYING, 0)
        if character.secretly_stable:  # refund the wounded level added by the secret stabilization
            effects.set_level(update, WOUNDED, effects.get_level(character, WOUNDED) - 1)
        self.set_stable_status(update, "Heroic recovery: spends all Hero Points and stabilizes")

    # The recovery check

    @override
    def roll_modified_save(self, update: CharacterUpdate, terms: SaveModifiers, *, secret: bool) -> tuple[int, str]:
        dc = RECOVERY_DC + DYING.get_value(update.character)
        face, breakdown = self.roll_d20(update, get_thresholds(0, dc), secret=secret)
        return get_degree(face, 0, dc), f"{breakdown} vs DC {dc}"

    @override
    def apply_save(self, update: CharacterUpdate, face: int) -> None:
        self._hide_wounded_effect(update)
        change = _DYING_CHANGES[SuccessDegree(face)]
        if DYING.get_value(update.character) + change > 0:
            self.add_failures(update, change)
        else:
            self.stabilize_by_saves(update)

    # Wounded and doomed

    @override
    def configure_effect(self, update: CharacterUpdate, effect: Effect) -> Effect:
        """Make wounded secret if saves are hidden, because it would reveal a secret stabilization."""
        return replace(effect, secret=self.should_hide_saves(update.context)) if effect.key == WOUNDED else effect

    @override
    def format_save_result(self, update: CharacterUpdate, face: int) -> str:
        if update.is_in_time_advance:  # a constant event text lets the summary merge repeated checks
            return super().format_save_result(update, face)
        degree = SuccessDegree(face)
        dying_change = self._format_dying_change(update.character, _DYING_CHANGES[degree])
        return f"{self.save_name}: {degree.label}. {dying_change}"

    def _format_dying_change(self, character: Character, change: int) -> str:
        value = DYING.get_value(character)
        return f"Dying {value} → {max(0, min(value + change, self.get_fatal_failure_count(character)))}"

    def _hide_wounded_effect(self, update: CharacterUpdate) -> None:
        """Make wounded secret after any hidden check. Hiding it only on stabilization would reveal the result."""
        for effect in update.character.effects:
            if effect.key == WOUNDED and self.should_hide_saves(update.context):
                update.update_effect(effect, secret=True)

    @override
    def after_effects_change(self, update: CharacterUpdate, before: Character) -> None:
        self.after_edit(update, before)

    @override
    def after_edit(self, update: CharacterUpdate, before: Character) -> None:
        character = update.character
        is_limit_lower = self.get_fatal_failure_count(character) < self.get_fatal_failure_count(before)
        if is_limit_lower and self.has_fatal_failure_count(character) and not character.is_dead:
            update.apply_death(beyond_healing=True)

    # Queries

    @override
    def list_risks(self, update: CharacterUpdate) -> Iterator[str]:
        if update.character.is_publicly_dying:
            yield (
                f"Dies at dying {self.get_fatal_failure_count(update.character)}. "
                f"Needs healing, /stabilize (DC {FIRST_AID_DC} + dying) or heroic recovery."
            )

    @override
    def get_export_values(self, character: Character) -> dict[str, Value]:
        return {key: effects.get_level(character, key) for key in self.leveled_effects}
