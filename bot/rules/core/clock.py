"""Advance game time by processing only the timestamps that have a scheduled event, in order."""

import heapq
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from bot.rules.core.character import Character, Injury, Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent
from bot.rules.core.deterministic_rounds import DeterministicRoundsComponent
from bot.rules.core.durations import ROUND, get_next_boundary
from bot.rules.core.effect import Effect
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.tick_batch import TickBatch
from bot.rules.core.tick_budget import check_tick_budget
from bot.rules.core.variables import Values, Variable

MAX_STEPS = 50_000
_STEPS_PER_TICK = 2  # exempt from MAX_STEPS: an affliction tick, and the care check or round of healing that it causes
_PLAN_RETRY_COUNTS = frozenset({0, 1, *(2**exponent for exponent in range(3, 16))})

SaveHandler = Callable[[CharacterUpdate], None]


class ClockAdvanceResult(NamedTuple):
    end_time: int
    stopped_by: list[CharacterUpdate]
    reached_step_limit: bool = False  # the advance stopped at MAX_STEPS


def start_turn(update: CharacterUpdate) -> None:
    for component in update.rules.components:
        component.start_turn(update)


def end_turn(update: CharacterUpdate) -> None:
    for component in update.rules.components:
        component.end_turn(update)


def advance_round(updates: Sequence[CharacterUpdate], now: int, save_handler: SaveHandler) -> int:
    """Advance one round from `now` and return the new time.

    `save_handler` handles each publicly dying character's death save.
    """
    return _Scheduler(updates, now + ROUND, save_handler).run_events().end_time


def advance_time(
    updates: Sequence[CharacterUpdate], end_time: int, *, has_tick_budget: bool = False
) -> ClockAdvanceResult:
    """Advance to `end_time`, rolling every death save.

    Stop early when a player character's update sets `halt_reason`. With `has_tick_budget`, affliction ticks count
    toward `tick_budget.MAX_TICKS` instead of `MAX_STEPS`, and exceeding that raises `UserError`.
    """
    return _Scheduler(updates, end_time, None, has_tick_budget=has_tick_budget).run_events()


class _Scheduler:
    """Event queue for one advance of the clock. Characters are identified by their index in `updates`."""

    def __init__(
        self,
        updates: Sequence[CharacterUpdate],
        end_time: int,
        save_handler: SaveHandler | None,
        *,
        has_tick_budget: bool = False,
    ) -> None:
        self.updates = updates
        self.end_time = end_time
        self.save_handler = save_handler
        self.is_time_advance = save_handler is None
        self.has_tick_budget = has_tick_budget
        self.step_count = 0
        self.tick_count = 0  # steps with an affliction tick, excluding batches
        self.queue: list[tuple[int, int]] = []
        self.due_times: dict[int, int] = {}  # by index; a queue entry with any other timestamp is stale
        # by index, the unapplied rounds before the due time
        self.deferred_rounds: dict[int, tuple[DeterministicRoundsComponent, range]] = {}
        self.tick_batches: dict[int, TickBatch] = {}  # by index, the unapplied affliction ticks up to the due time
        self.failed_plan_counts: dict[int, int] = {}  # by index, the events since the last tick batch
        self.dependants = _index_dependants(updates)

    def run_events(self) -> ClockAdvanceResult:
        for index, update in enumerate(self.updates):
            update.is_in_time_advance = self.is_time_advance
            self._schedule_character(index)
        stopped_by = []
        while self.queue and self.queue[0][0] <= self.end_time:
            timestamp, index = heapq.heappop(self.queue)
            if self.due_times.get(index) != timestamp:
                continue
            update = self.updates[index]
            if index in self.tick_batches and timestamp < self.end_time and self._continue_tick_batch(index):
                continue
            self._process_timestamp(index, self.due_times.pop(index))
            if self.is_time_advance and update.halt_reason and not update.character.is_npc:
                stopped_by.append(update)
            if stopped_by or self.step_count >= MAX_STEPS:
                self.end_time = timestamp  # other characters' events at this timestamp are still processed
            if timestamp < self.end_time:
                self._schedule_character(index)
        reached_step_limit = self.step_count >= MAX_STEPS
        for index, update in enumerate(self.updates):
            self._synchronize_character(index, self.end_time)
            if self.is_time_advance:
                for component in update.rules.components:
                    component.finish_time_advance(update)
        return ClockAdvanceResult(self.end_time, stopped_by, reached_step_limit)

    def _schedule_character(self, index: int) -> None:
        update = self.updates[index]
        character = update.character
        rules = update.rules
        self.deferred_rounds.pop(index, None)
        timestamps = get_scheduled_times(update)
        next_round = get_next_boundary(0, ROUND, update.now)
        needs_save = rules.dying.needs_save(character) if self.is_time_advance else character.is_publicly_dying
        if needs_save:
            timestamps.append(next_round)
        elif components := [
            component for component in rules.components_by_hook.needs_rounds if component.needs_rounds(update)
        ]:
            timestamps.append(self._defer_deterministic_rounds(index, components, next_round, timestamps))
        elif self.is_time_advance and timestamps and (batch := self._plan_tick_batch(index)):
            self.tick_batches[index] = batch
            timestamps = [batch.end_time]
        if timestamps:
            self.due_times[index] = max(min(timestamps), update.now + 1)  # an overdue event runs one second from now
            heapq.heappush(self.queue, (self.due_times[index], index))
        else:
            self.due_times.pop(index, None)

    def _continue_tick_batch(self, index: int) -> bool:
        """Apply the character's due tick batch. If it can be extended, schedule its new end and return True."""
        update, batch = self.updates[index], self.tick_batches[index]
        batch.apply_ticks(update, batch.end_time)
        if not batch.extend_end_time(update):
            if batch.is_near_zero_hp(update):  # a new plan would fail too, so skip the immediate retries
                self.failed_plan_counts[index] = 2
            return False
        self.due_times[index] = batch.end_time
        heapq.heappush(self.queue, (batch.end_time, index))
        return True

    def _plan_tick_batch(self, index: int) -> TickBatch | None:
        """Return the character's next tick batch, if any. Planning is costly, so failures back off exponentially."""
        update = self.updates[index]
        if not any(effect.interval_seconds for effect in update.character.effects):
            return None
        failure_count = self.failed_plan_counts.pop(index, 0)
        if failure_count in _PLAN_RETRY_COUNTS:
            for component in update.rules.components:
                if batch := component.plan_tick_batch(update, self.end_time):
                    return batch
        self.failed_plan_counts[index] = failure_count + 1
        return None

    def _defer_deterministic_rounds(
        self, index: int, components: list[RuleComponent], next_round: int, scheduled_times: list[int]
    ) -> int:
        """Defer rounds that need no dice, and return the time of the first round that must be processed individually.

        Deferred rounds are not applied yet, because another character may halt the time advance earlier.
        """
        update = self.updates[index]
        component = components[0]
        if not (self.is_time_advance and len(components) == 1 and isinstance(component, DeterministicRoundsComponent)):
            return next_round
        round_count = min(
            component.count_deterministic_rounds(update), (MAX_STEPS - self.step_count - 1) // len(self.updates)
        )
        if round_count <= 0 or any(effect.concentration for effect in update.character.effects):
            return next_round
        # includes natural healing
        forecast_times = [
            event.timestamp
            for other_component in update.rules.components
            for event in other_component.get_forecast_events(update)
        ]
        rounds = range(next_round, min([next_round + round_count * ROUND, *scheduled_times, *forecast_times]), ROUND)
        self.deferred_rounds[index] = component, rounds
        return next_round + len(rounds) * ROUND

    def _process_timestamp(self, index: int, timestamp: int) -> None:
        update = self.updates[index]
        self._synchronize_character(index, timestamp)
        if self.has_tick_budget and any(effect.next_tick_at == timestamp for effect in update.character.effects):
            self._count_tick()
        if timestamp % ROUND == 0:
            _end_round(update, self.save_handler)
        for component in update.rules.components_by_hook.run_due_events:
            component.run_due_events(update)
        if update.character.id in self.dependants and not update.keeps_concentration:
            for dependant in self.dependants.pop(update.character.id):
                self._synchronize_character(dependant, timestamp)
                for component in update.rules.components:
                    component.on_concentration_lost(self.updates[dependant], update.character.id)
                if self.due_times.get(dependant) != timestamp:  # the ended effect may have maintained a steady state
                    self._schedule_character(dependant)
        self.step_count += 1

    def _count_tick(self) -> None:
        self.tick_count += 1
        self.step_count = max(0, self.step_count - _STEPS_PER_TICK)
        unbatched_updates = (update for index, update in enumerate(self.updates) if index not in self.tick_batches)
        check_tick_budget(self.tick_count, unbatched_updates, self.end_time)

    def _synchronize_character(self, index: int, timestamp: int) -> None:
        update = self.updates[index]
        if index in self.tick_batches:
            self.tick_batches.pop(index).apply_ticks(update, timestamp)
        if index in self.deferred_rounds:
            component, rounds = self.deferred_rounds.pop(index)
            rounds = rounds[: bisect_right(rounds, timestamp)]
            # the first round may start a process, such as healing
            for batch in filter(None, (rounds[:1], rounds[1:])):
                apply_elapsed_time(update, batch[-1])
                component.apply_deterministic_rounds(update, batch)
            self.step_count += len(rounds)
        apply_elapsed_time(update, timestamp)


def get_scheduled_times(update: CharacterUpdate) -> list[int]:
    """Return the timestamps of the character's scheduled events, excluding round boundaries."""
    return [
        event.timestamp
        for component in update.rules.components_by_hook.get_scheduled_events
        for event in component.get_scheduled_events(update)
    ]


def _index_dependants(updates: Sequence[CharacterUpdate]) -> dict[int, list[int]]:
    """Map each concentrating character's ID to the indexes in `updates` of the bearers of their effects."""
    dependants: dict[int, list[int]] = {}
    for index, update in enumerate(updates):
        for effect in update.character.effects:
            if effect.concentration:
                dependants.setdefault(effect.source_id, []).append(index)
    return dependants


def _end_round(update: CharacterUpdate, save_handler: SaveHandler | None) -> None:
    rules = update.rules
    if save_handler is None:
        if rules.dying.needs_save(update.character):
            rules.dying.roll_save(update)
    elif update.character.is_publicly_dying:
        save_handler(update)
    for component in rules.components_by_hook.end_round:
        component.end_round(update)


def apply_elapsed_time(update: CharacterUpdate, timestamp: int) -> None:
    if update.now < timestamp:
        start_time = update.now
        update.now = timestamp
        for component in update.rules.components_by_hook.apply_elapsed_time:
            component.apply_elapsed_time(update, start_time)


def shift_character_timers(rules: Ruleset, character: Character, seconds: int) -> Character:
    """Return `character` with every timer moved `seconds` later, as if time had been paused for them."""
    return character.replace_fields(
        status_started_at=0 if character.status is Status.ABLE else character.status_started_at + seconds,
        ruleset_values=shift_timestamps(character.ruleset_values, rules.variables, seconds),
        effects=tuple(_shift_effect_timers(effect, seconds) for effect in character.effects),
        injuries=tuple(shift_injury_timers(rules, injury, seconds) for injury in character.injuries),
    )


def _shift_effect_timers(effect: Effect, seconds: int) -> Effect:
    ends_at = None if effect.ends_at is None else effect.ends_at + seconds
    next_tick_at = effect.next_tick_at + seconds if effect.interval_seconds else 0
    return replace(effect, ends_at=ends_at, next_tick_at=next_tick_at)


def shift_injury_timers(rules: Ruleset, injury: Injury, seconds: int) -> Injury:
    ends_at = None if injury.ends_at is None else injury.ends_at + seconds
    values = shift_timestamps(injury.ruleset_values, rules.injuries.injury_variables, seconds)
    return replace(injury, started_at=injury.started_at + seconds, ends_at=ends_at, ruleset_values=values)


def shift_timestamps(values: Values, variables: Iterable[Variable[Any]], seconds: int) -> Values:
    timestamp_keys = {variable.key for variable in variables if variable.is_timestamp}
    return {key: int(value) + seconds if key in timestamp_keys else value for key, value in values.items()}
