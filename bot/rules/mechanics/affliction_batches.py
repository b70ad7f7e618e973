"""Applies many affliction ticks in constant time, if they change nothing but HP and maximum HP.

A period is a duration after which the character's ticks and natural healing repeat. Trial runs of the real rules, with
the worst and the best dice, show whether periods can be batched:

- If every period ends in a state that depends only on its own dice, all periods but the last are skipped.
- If every period changes HP by the same amount, plus 1 for each step of a die, the total is applied at once.
- If a defence makes the change nonlinear in the dice, there is a trial for each combination of faces, and the batch
  samples how often each occurs.
"""

from dataclasses import dataclass
from itertools import product
from math import lcm, prod
from typing import override

from bot.rules.core import clock
from bot.rules.core.character import MAX_HP
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import DAY
from bot.rules.core.effect import Effect
from bot.rules.core.tick_batch import TickBatch
from bot.rules.mechanics import affliction_summaries, afflictions, healing
from bot.rules.mechanics.affliction_trials import (
    Trial,
    TrialRunner,
    extrapolate_state,
    get_next_tick_time,
    get_other_event_times,
    list_all_afflictions,
)
from bot.rules.mechanics.tick_resolution import has_extra_dice

_MIN_PERIOD_COUNT = 4  # below this, the trial runs cost more than the batch saves
_MAX_OUTCOME_COUNT = 400  # combinations of faces in one period, each of which needs a trial
_MAX_TICKS_PER_PERIOD = 1_500  # allows a tick each minute in a period of one day


@dataclass(slots=True)
class _AfflictionBatch(TickBatch):
    end_time: int
    max_end_time: int
    period_seconds: int
    worst_case: Trial
    best_case: Trial
    linear_hp_range: range  # the starting HP for which a period is verified to be linear; empty if it is memoryless
    outcomes: list[Trial]  # one for each combination of faces; empty if the HP change is linear in the dice

    @property
    def is_linear(self) -> bool:
        return bool(self.linear_hp_range)

    @override
    def extend_end_time(self, update: CharacterUpdate) -> bool:
        hp = update.character.hp
        if hp not in self.linear_hp_range or not self.worst_case.dice or any(self.worst_case.max_hp_changes.values()):
            return False
        period_count = (self.max_end_time - self.end_time) // self.period_seconds
        if self.worst_case.hp_change < 0:
            period_count = min(period_count, 1 + (hp - self.linear_hp_range[0]) // -self.worst_case.hp_change)
        if self.best_case.hp_change > 0:
            period_count = min(period_count, 1 + (self.linear_hp_range[-1] - hp) // self.best_case.hp_change)
        self.end_time += period_count * self.period_seconds
        return period_count > 0

    @override
    def is_near_zero_hp(self, update: CharacterUpdate) -> bool:
        return self.is_linear and update.character.hp + (_MIN_PERIOD_COUNT + 1) * self.worst_case.hp_change <= 0

    @override
    def apply_ticks(self, update: CharacterUpdate, timestamp: int) -> None:
        period_count = (timestamp - update.now) // self.period_seconds - (0 if self.is_linear else 1)
        if period_count > 0:
            self._apply_periods(update, period_count)
        while (tick_time := get_next_tick_time(update.character)) <= timestamp:
            clock.apply_elapsed_time(update, tick_time)
            afflictions.run_due_ticks(update)

    def _apply_periods(self, update: CharacterUpdate, period_count: int) -> None:
        trial, seconds = self.worst_case, period_count * self.period_seconds
        tick_hp_changes = {effect_id: period_count * change for effect_id, change in trial.tick_hp_changes.items()}
        natural_healing = period_count * trial.natural_healing
        if self.outcomes:
            outcome_counts = update.dice.roll_face_counts(len(self.outcomes), period_count)
            for outcome, outcome_count in zip(self.outcomes, outcome_counts, strict=True):
                for effect_id, change in outcome.tick_hp_changes.items():
                    tick_hp_changes[effect_id] += outcome_count * (change - trial.tick_hp_changes[effect_id])
        elif self.is_linear:
            for die in trial.dice:
                tick_hp_changes[die.effect_id] += update.dice.roll_sum(die.sides, period_count) - period_count
        for effect in list_all_afflictions(update.character):
            max_hp_change = period_count * trial.max_hp_changes[effect.id]
            timestamps = range(effect.next_tick_at, effect.next_tick_at + seconds, effect.interval_seconds)
            update.update_effect(effect, next_tick_at=timestamps.stop, max_hp=effect.max_hp + max_hp_change)
            totals = affliction_summaries.record_ticks(update, effect, timestamps, len(update.events))
            totals.hp_change += tick_hp_changes[effect.id]
            totals.max_hp_change += max_hp_change
            totals.save_count += 0 if effect.save_dc is None else len(timestamps)
            totals.is_hp_change_known &= self.is_linear
        start_time = update.now
        update.now += seconds
        if trial.restarted_timers:
            values = clock.shift_timestamps(update.character.ruleset_values, trial.restarted_timers, seconds)
            update.update_fields(ruleset_values=values)
        if self.is_linear:
            update.update_fields(hp=update.character.hp + sum(tick_hp_changes.values()) + natural_healing)
        if trial.healing_offsets:
            first_time = start_time + trial.healing_offsets[0]
            last_time = update.now - self.period_seconds + trial.healing_offsets[-1]
            healing.report_natural_healing(update, natural_healing if self.is_linear else None, first_time, last_time)


def plan_batch(update: CharacterUpdate, end_time: int) -> TickBatch | None:
    """Return a batch of the character's ticks that ends by `end_time`, or None if they must run individually."""
    effects = list_all_afflictions(update.character)
    if not _can_batch(update, effects):
        return None
    other_times = get_other_event_times(update)
    available_seconds = min([end_time, *(timestamp - 1 for timestamp in other_times)]) - update.now
    tick_period = lcm(*(effect.interval_seconds for effect in effects))
    for period_seconds in dict.fromkeys([tick_period, lcm(tick_period, DAY)]):
        period_count = available_seconds // period_seconds
        tick_count = sum(period_seconds // effect.interval_seconds for effect in effects)
        if period_count < _MIN_PERIOD_COUNT or tick_count > _MAX_TICKS_PER_PERIOD:
            break
        if batch := _BatchPlanner(update, period_seconds, other_times).plan_periods(period_count):
            return batch
    return None


def _can_batch(update: CharacterUpdate, effects: list[Effect]) -> bool:
    is_computing_odds = not update.context.allows_new_injuries
    if is_computing_odds or (update.halt_reason and not update.character.is_npc):
        return False
    if effects != afflictions.get_afflictions(update.character):  # one has had its last tick, and has yet to end
        return False
    return not any(
        effect.can_save_succeed
        or (effect.save_dc is not None and update.dice.has_typed_faces)
        or effect.levels_per_tick
        or has_extra_dice(update.rules, effect)
        or not 0 < effect.next_tick_at - update.now <= effect.interval_seconds
        for effect in effects
    )


class _BatchPlanner:
    """Chooses a batching method for the periods that start at `update.now`. It does not change `update`."""

    def __init__(self, update: CharacterUpdate, period_seconds: int, other_times: list[int]) -> None:
        self.update = update
        self.period_seconds = period_seconds
        self.runner = TrialRunner(update, period_seconds, other_times)

    def plan_periods(self, max_period_count: int) -> TickBatch | None:
        """Return a batch of at most `max_period_count` periods, or None if neither batching method applies."""
        character = self.update.character
        if not (worst_case := self.runner.run_trial(character, is_best_case=False)):
            return None
        if not (best_case := self.runner.run_trial(character, is_best_case=True) if worst_case.dice else worst_case):
            return None
        period_count = self._count_linear_periods(worst_case, best_case, max_period_count)
        outcomes = []
        if period_count and not _is_linear_in_dice(worst_case, best_case):
            outcomes = self._list_outcomes(worst_case, best_case, period_count)
            period_count = period_count if outcomes else 0
        end_time = max_end_time = self.update.now + max_period_count * self.period_seconds
        if period_count:
            end_time = self.update.now + period_count * self.period_seconds
            min_hp = character.hp + (period_count - 1) * min(0, worst_case.hp_change)
            max_hp = character.hp + (period_count - 1) * max(0, best_case.hp_change)
            linear_hp_range = range(min_hp, max_hp + 1)
        elif self._is_memoryless(worst_case, best_case):
            linear_hp_range = range(0)
        else:
            return None
        return _AfflictionBatch(
            end_time, max_end_time, self.period_seconds, worst_case, best_case, linear_hp_range, outcomes
        )

    def _list_outcomes(self, worst_case: Trial, best_case: Trial, period_count: int) -> list[Trial]:
        """Return a trial for each combination of faces, or [] if they are too many or cannot be summed."""
        character = self.update.character
        if prod(die.sides for die in worst_case.dice) > min(_MAX_OUTCOME_COUNT, period_count):
            return []
        last_states = [extrapolate_state(character, trial, period_count - 1) for trial in (worst_case, best_case)]
        outcomes = []
        for faces in product(*(range(1, die.sides + 1) for die in worst_case.dice)):
            trial = self.runner.run_trial(character, faces=faces)
            if not (
                trial
                and worst_case.hp_change <= trial.hp_change <= best_case.hp_change
                and trial.fixed_changes == worst_case.fixed_changes
                and trial.character == extrapolate_state(character, trial, 1)
            ):
                return []
            for state in last_states:  # healing that maximum HP limits has a different result at other HP
                last_trial = trial if state == character else self.runner.run_trial(state, faces=faces)
                if not last_trial or last_trial.changes != trial.changes:
                    return []
            outcomes.append(trial)
        return outcomes

    def _count_linear_periods(self, worst_case: Trial, best_case: Trial, max_period_count: int) -> int:
        """Return how many periods change the character as the first does, for all dice results; 0 if too few do."""
        character = self.update.character
        if best_case.fixed_changes != worst_case.fixed_changes or best_case.hp_change < worst_case.hp_change:
            return 0
        if any(extrapolate_state(character, trial, 1) != trial.character for trial in (worst_case, best_case)):
            return 0
        max_hp_change = sum(worst_case.max_hp_changes.values())
        period_count = max_period_count
        # With healing, HP within a period can be outside the range of its start and end.
        reserved_count = 1 if worst_case.natural_healing or any(effect.healing for effect in character.effects) else 0
        for margin, loss_per_period in (
            (character.hp - 1, -worst_case.hp_change),
            (character.max_hp - character.hp, best_case.hp_change - max_hp_change),
            (MAX_HP - character.max_hp, max_hp_change),
        ):
            if loss_per_period > 0:
                period_count = min(period_count, margin // loss_per_period - reserved_count)
        if period_count < _MIN_PERIOD_COUNT:
            return 0
        cases = ((worst_case, False), (best_case, True)) if worst_case.dice else ((worst_case, False),)
        for trial, is_best_case in cases:
            last_state = extrapolate_state(character, trial, period_count - 1)
            last_trial = (
                trial if last_state == character else self.runner.run_trial(last_state, is_best_case=is_best_case)
            )
            if not last_trial or last_trial.changes != trial.changes:
                return 0
            if last_trial.character != extrapolate_state(last_state, trial, 1):
                return 0
        return period_count

    def _is_memoryless(self, worst_case: Trial, best_case: Trial) -> bool:
        """Return whether a period has the same result whichever dice the previous period rolled."""
        if any(worst_case.max_hp_changes.values()) or not worst_case.dice:
            return False
        if best_case.hp_change < 0 and self.update.character.hp < self.update.character.max_hp:
            return False  # HP that were already missing are not restored
        for previous, expected, is_best_case in (
            (worst_case, worst_case, False),
            (worst_case, best_case, True),
            (best_case, worst_case, False),
        ):
            trial = self.runner.run_trial(previous.character, is_best_case=is_best_case)
            if trial is None or trial.character != expected.character:
                return False
        return True


def _is_linear_in_dice(worst_case: Trial, best_case: Trial) -> bool:
    return best_case.hp_change - worst_case.hp_change == sum(die.sides - 1 for die in worst_case.dice)
