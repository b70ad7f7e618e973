"""Trial runs of one period of a character's affliction ticks, with fixed dice."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from bot.rules.core import clock
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import DAY
from bot.rules.core.effect import Effect
from bot.rules.core.variables import Variable
from bot.rules.mechanics import afflictions, healing
from bot.rules.mechanics.steady_state import TrialDice


class TickDie(NamedTuple):
    effect_id: int
    sides: int


class Trial(NamedTuple):
    """The result of one period. `character` has its tick times and `restarted_timers` shifted back by the period."""

    character: Character
    hp_change: int
    tick_hp_changes: dict[int, int]  # by effect ID; the rest of `hp_change` is natural healing
    max_hp_changes: dict[int, int]  # by effect ID
    dice: list[TickDie]
    restarted_timers: list[Variable[Any]]  # timestamp variables that the period set
    healing_offsets: list[int]  # seconds from the start of the period to its first and last natural healing, if any

    @property
    def changes(self) -> tuple[object, ...]:
        return self.tick_hp_changes, self.fixed_changes

    @property
    def fixed_changes(self) -> tuple[object, ...]:
        """The results that must not depend on the dice."""
        return self.natural_healing, self.max_hp_changes, self.dice, self.restarted_timers

    @property
    def natural_healing(self) -> int:
        return self.hp_change - sum(self.tick_hp_changes.values())


class TrialRunner:
    """Runs trial periods that start at `update.now`. It does not change `update`."""

    def __init__(self, update: CharacterUpdate, period_seconds: int, other_times: list[int]) -> None:
        self.update = update
        self.period_seconds = period_seconds
        self.other_times = other_times

    def run_trial(
        self, character: Character, *, is_best_case: bool = False, faces: tuple[int, ...] = ()
    ) -> Trial | None:
        """Run one period from `character` with `faces`, or else with extreme dice.

        Return None if it has a consequence for another rule.
        """
        dice = TrialDice()
        update = CharacterUpdate(character, self.update.context, dice)
        update.now = update.event_time_origin = self.update.now
        update.is_in_time_advance = True
        end_time = update.now + self.period_seconds
        effects = list_all_afflictions(character)
        tick_hp_changes = dict.fromkeys((effect.id for effect in effects), 0)
        tick_dice: list[TickDie] = []
        remaining_faces = iter(faces)
        while (tick_time := get_next_tick_time(update.character)) <= end_time:
            clock.apply_elapsed_time(update, tick_time)
            for effect in list_all_afflictions(update.character):
                if effect.next_tick_at == tick_time:
                    hp = update.character.hp
                    tick_dice += _apply_trial_tick(update, effect, remaining_faces, is_best_case=is_best_case)
                    tick_hp_changes[effect.id] += update.character.hp - hp
                    if not self._is_isolated(update, character):
                        return None
        clock.apply_elapsed_time(update, end_time)
        if dice.was_rolled or dice.was_randomly_rolled or update.injury_roll_count:
            return None
        if update.character.injuries != character.injuries or len(update.character.effects) != len(character.effects):
            return None
        shifted_effects = tuple(
            replace(effect, next_tick_at=effect.next_tick_at - self.period_seconds)
            if effect.interval_seconds
            else effect
            for effect in update.character.effects
        )
        max_hp_changes = {
            after.id: after.max_hp - before.max_hp
            for before, after in zip(character.effects, shifted_effects, strict=True)
            if after.interval_seconds
        }
        restarted_timers = [
            variable
            for variable in update.rules.variables
            if variable.is_timestamp and variable.get_value(update.character) != variable.get_value(character)
        ]
        values = clock.shift_timestamps(update.character.ruleset_values, restarted_timers, -self.period_seconds)
        result = replace(update.character, effects=shifted_effects, ruleset_values=values)
        healing_offsets = [
            offset
            for event in update.events
            if event.text == healing.NATURAL_HEALING_TEXT
            for offset in (event.offset_seconds, event.last_offset_seconds or event.offset_seconds)
        ]
        return Trial(
            result,
            result.hp - character.hp,
            tick_hp_changes,
            max_hp_changes,
            tick_dice,
            restarted_timers,
            healing_offsets,
        )

    def _is_isolated(self, update: CharacterUpdate, before: Character) -> bool:
        """Return whether the trial in `update` has so far given no other rule anything to do."""
        character, hooks = update.character, update.rules.components_by_hook
        if update.halt_reason or update.has_dropped or character.status is not before.status:
            return False
        if len(character.effects) != len(before.effects):
            return False
        if any(component.needs_rounds(update) for component in hooks.needs_rounds):
            return False
        # Natural healing is daily, so a period with any must be a whole number of days.
        if self.period_seconds % DAY and _has_unscheduled_events(update):
            return False
        return get_other_event_times(update) == self.other_times


def _apply_trial_tick(
    update: CharacterUpdate, effect: Effect, faces: Iterator[int], *, is_best_case: bool
) -> list[TickDie]:
    """Apply one tick of `effect` with `faces`, or else the best or the worst dice, and return the dice rolled."""
    tick_dice = []

    def roll_damage_die(sides: int) -> int:
        tick_dice.append(TickDie(effect.id, sides))
        return next(faces, 1 if is_best_case else sides)

    def roll_healing_die(sides: int) -> int:
        return sides + 1 - roll_damage_die(sides)

    effect = update.update_effect(effect, next_tick_at=effect.next_tick_at + effect.interval_seconds)
    afflictions.apply_affliction_tick(update, effect, roll_damage_die, roll_healing_die)
    return tick_dice


def extrapolate_state(character: Character, trial: Trial, period_count: int) -> Character:
    """Return `character` with `period_count` times the changes of `trial` to HP and maximum HP."""
    effects = character.effects
    if any(trial.max_hp_changes.values()):
        effects = tuple(
            replace(effect, max_hp=effect.max_hp + period_count * trial.max_hp_changes.get(effect.id, 0))
            for effect in effects
        )
    return replace(character, hp=character.hp + period_count * trial.hp_change, effects=effects)


def list_all_afflictions(character: Character) -> list[Effect]:
    return [effect for effect in character.effects if effect.interval_seconds]


def get_next_tick_time(character: Character) -> int:
    return min([effect.next_tick_at for effect in character.effects if effect.interval_seconds])


def get_other_event_times(update: CharacterUpdate) -> list[int]:
    """Return the timestamps of the character's scheduled events, excluding affliction ticks."""
    timestamps = clock.get_scheduled_times(update)
    for effect in afflictions.get_afflictions(update.character):
        timestamps.remove(effect.next_tick_at)
    return sorted(timestamps)


def _has_unscheduled_events(update: CharacterUpdate) -> bool:
    """Return whether a component forecasts an event that it applies with elapsed time, such as natural healing."""
    return any(
        set(component.get_forecast_events(update)) - set(component.get_scheduled_events(update))
        for component in update.rules.components_by_hook.apply_elapsed_time
    )
