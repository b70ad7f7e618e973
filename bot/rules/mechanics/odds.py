"""The probability of death: computed exactly from the Markov chain, or simulated if the chain is too large."""

import heapq
from bisect import bisect
from collections import Counter, defaultdict
from math import sqrt
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics.death_saves import SECRET_SAVES
from bot.rules.mechanics.inference import HasSecretState, Hypothesis, infer_hypotheses
from bot.rules.mechanics.markov_chain import TIME_HORIZON, ChanceNode, MarkovChain, Transition, TransitionFunction

# Cost is counted instead of timed, so that results are deterministic.
# The baseline forecast gets half of `COST_BUDGET` for the exact attempt, then all of it for simulation. A treatment
# gets a third of it, or a third of the unspent `TOTAL_COST_BUDGET` if that is more.
COST_BUDGET = 9_000
TOTAL_COST_BUDGET = 16_000
MIN_RUN_COUNT = 100
BUDGET_OVERRUN_FACTOR = 3  # a simulation below `MIN_RUN_COUNT` runs may use this multiple of its budget
MAX_RUN_COUNT = 2_500  # gives a margin of error of at most 0.02 for any probability
MIN_PROBABILITY = 1e-7  # states with a lower probability are pruned
# Increments of mutually uncorrelated low-discrepancy sequences on [0, 1). The first is the golden ratio conjugate.
_STRIDES = (0.618034, 0.414214, 0.302776, 0.732051, 0.236068, 0.645751, 0.316625)


class Forecast(NamedTuple):
    death_probabilities: dict[int, float]  # keyed by time of death, in seconds from now
    run_count: int = 0  # the effective sample size (see `combine_forecasts`); 0 if the forecast is exact

    @property
    def death_probability(self) -> float:
        return sum(self.death_probabilities.values())

    @property
    def margin_of_error(self) -> float:
        """Two standard errors of `death_probability`, at least 3 / `run_count`; 0.0 if the forecast is exact."""
        if not self.run_count:
            return 0.0
        standard_error = sqrt(abs(self.death_probability * (1 - self.death_probability)) / self.run_count)
        return max(2 * standard_error, 3 / self.run_count)


class CostLimitError(UserError):
    """No simulated run finished within the cost limit."""


class OddsCalculator:
    def __init__(
        self, context: RuleContext, character: Character, *, save_first: bool = True, is_public_view: bool = False
    ) -> None:
        """Compute `baseline_forecast` for `character`.

        If `save_first` is true, a dying character rolls a death save at the end of the current round. If
        `is_public_view` is true, `character` lacks its secret state, and the odds are averaged over its possible
        values.
        """
        context = replace(context, allows_new_injuries=False)
        hypotheses = infer_hypotheses(context, character) if is_public_view else []
        context = replace(context, settings={**context.settings, SECRET_SAVES.key: "false"})
        update = CharacterUpdate(character, context, DiceRoller(Random(0)))
        for roll in character.fatal_rolls:  # the GM may still reroll these
            context.rules.get_roll_component(roll).revert_roll(update, roll)
        for roll in character.fatal_rolls:  # a reroll restarts an expired countdown, whose length is not yet known
            if isinstance(component := context.rules.get_roll_component(roll), HasSecretState):
                hypotheses = list(component.infer_secret_state(context, update.character))
        self.rules, self.character = context.rules, update.character
        self._rng = Random(0)
        self._chain = MarkovChain(context, hypotheses or [Hypothesis(update.character, 1.0)], save_first=save_first)
        self._prune_safe_states(self._chain.initial_node)
        self.baseline_forecast = _Estimator(
            self._chain, self._chain.initial_node, self._rng, COST_BUDGET
        ).compute_forecast()
        self._forecast_cache = {Transition(0, self._chain.initial_node): self.baseline_forecast}

    def _prune_safe_states(self, start_node: ChanceNode) -> None:
        """Prune the chain if an affliction could tick forever without killing, because no run would then finish."""
        if any(effect.interval_seconds for effect in self.character.effects):
            self._chain.prune_safe_states(start_node, self._chain.cost + COST_BUDGET / 2)

    def forecast_after(self, *actions: TransitionFunction) -> Forecast:
        """Return the forecast after applying `actions`. A `UserError` raised by an action propagates."""

        def apply_actions(update: CharacterUpdate) -> None:
            for action in actions:
                action(update)

        start_node = self._chain.create_action_node(apply_actions)
        self._prune_safe_states(start_node)
        transitions: dict[Transition, float] = defaultdict(float)
        for transition, probability in self._chain.iterate_transitions(start_node):
            transitions[transition] += probability
        # A failed treatment leads to a state whose forecast is already cached.
        weighted_forecasts = [
            (forecast, transitions.pop(transition))
            for transition, forecast in self._forecast_cache.items()
            if transition in transitions
        ]
        if transitions:
            weight = sum(transitions.values())
            cost_budget = max(COST_BUDGET, TOTAL_COST_BUDGET - self._chain.cost) / 3
            forecast = _Estimator(
                self._chain, start_node.restrict_to_transitions(transitions), self._rng, cost_budget
            ).compute_forecast(weight)
            weighted_forecasts.append((forecast, weight))
            if len(transitions) == 1:
                self._forecast_cache |= dict.fromkeys(transitions, forecast)
        return combine_forecasts(weighted_forecasts)


class _Estimator:
    """Computes the forecast for the states reachable from `start_node`."""

    def __init__(self, chain: MarkovChain, start_node: ChanceNode, rng: Random, cost_budget: float) -> None:
        self.chain = chain
        self.start_node = start_node
        self.rng = rng
        self.cost_budget = cost_budget
        self.hard_cost_limit = chain.cost + cost_budget * BUDGET_OVERRUN_FACTOR
        self.run_count = 0
        self.simulation_cost = 0.0
        self.cost_per_run = 1.0
        self.death_counts: Counter[int] = Counter()

    def compute_forecast(self, weight: float = 1.0) -> Forecast:
        """Return an exact forecast if it fits the budget, and otherwise a simulated one.

        `MIN_RUN_COUNT` runs are simulated first, to estimate the size of the chain. `weight` is this forecast's share
        of the final result, and scales the budget for further runs.
        """
        expansion_limit = self.chain.projected_expansion_cost + self.cost_budget / 2
        self._add_runs(MIN_RUN_COUNT, 0.8 * self.cost_budget * BUDGET_OVERRUN_FACTOR)
        if not self.run_count:
            raise CostLimitError(f"{self.chain.character.name} would be in danger for too long to work out the odds.")
        if exact_forecast := _compute_exact_forecast(
            self.chain, self.start_node, self.chain.cost + self.cost_budget / 2, expansion_limit
        ):
            return exact_forecast
        is_unanimous = self.death_counts.total() in (0, self.run_count)  # if so, further runs add little precision
        self._add_runs(MAX_RUN_COUNT, weight * (self.cost_budget / 2 if is_unanimous else self.cost_budget))
        return Forecast(
            {timestamp: count / self.run_count for timestamp, count in self.death_counts.items()}, self.run_count
        )

    def _add_runs(self, target_run_count: int, cost_budget: float) -> None:
        """Simulate until `target_run_count` or `cost_budget` is reached, sizing each batch by the previous batch's
        cost.
        """
        while True:
            batch_size = min(
                target_run_count - self.run_count,
                int((cost_budget - self.simulation_cost) / self.cost_per_run),
                10 * self.run_count or 1,
            )
            cost_before = self.chain.cost
            is_worthwhile = batch_size > self.run_count // 10 or 0 < batch_size == target_run_count - self.run_count
            if not is_worthwhile or (death_times := self._simulate_batch(batch_size)) is None:
                return
            self.death_counts.update(death_times)
            self.run_count += batch_size
            self.simulation_cost += self.chain.cost - cost_before
            self.cost_per_run = (self.chain.cost - cost_before) / batch_size

    def _simulate_batch(self, batch_size: int) -> list[int] | None:
        """Simulate `batch_size` runs and return the times of death, or None if the cost exceeds `hard_cost_limit`."""
        elapsed_times_by_node = {self.start_node: [0] * batch_size}  # one elapsed time for each active run
        death_times = []
        while elapsed_times_by_node:
            select_branch = _QuasiRandomSampler(self.rng).select_branch
            survivors: dict[ChanceNode, list[int]] = defaultdict(list)
            # In a fixed order, runs would keep their sequence offsets at each step, which would correlate their
            # results.
            nodes = list(elapsed_times_by_node)
            self.rng.shuffle(nodes)
            for node in sorted(nodes, key=_get_node_sort_key):
                elapsed_times = elapsed_times_by_node[node]
                if len(elapsed_times) > 1:
                    self.rng.shuffle(elapsed_times)
                start = 0
                transitions = self.chain.sample_transitions(node, len(elapsed_times), select_branch, self.rng)
                for (seconds, next_node, is_death), count in transitions:
                    if self.chain.cost > self.hard_cost_limit:
                        return None
                    end_times = [elapsed_time + seconds for elapsed_time in elapsed_times[start : start + count]]
                    start += count
                    if is_death:
                        death_times += end_times
                    elif next_node:
                        survivors[next_node] += end_times
            elapsed_times_by_node = survivors
        return death_times


class _QuasiRandomSampler:
    """Distributes each die's results evenly over the runs of a batch, for lower variance than independent sampling.

    Each sequence has a random start and is used for one step, so every roll of a single run is unbiased.
    """

    def __init__(self, rng: Random) -> None:
        self._points: dict[tuple[int, tuple[float, ...]], float] = defaultdict(rng.random)

    def select_branch(self, node: ChanceNode) -> int:
        roll_index = len(node.earlier_faces)
        thresholds = node.distribution.thresholds
        key = (roll_index, thresholds)
        point = (self._points[key] + _STRIDES[roll_index % len(_STRIDES)]) % 1
        self._points[key] = point
        return bisect(thresholds, point)


def _get_node_sort_key(node: ChanceNode) -> tuple[str, int, int]:
    """Return a key that sorts similar states together, where sampling errors of adjacent runs cancel best."""
    character = node.state.character
    return character.status, sum([effect.value for effect in character.effects]), character.hp


def _compute_exact_forecast(
    chain: MarkovChain, start_node: ChanceNode, cost_limit: float, expansion_limit: float
) -> Forecast | None:
    """Return the exact forecast, or None if the cost exceeds `cost_limit` or the projected expansion cost exceeds
    `expansion_limit`.
    """
    nodes_by_time: dict[int, dict[ChanceNode, float]] = {0: {start_node: 1.0}}
    timestamp_heap = [0]
    death_probabilities: dict[int, float] = defaultdict(float)
    while timestamp_heap:
        now = heapq.heappop(timestamp_heap)
        for node, path_probability in nodes_by_time.pop(now).items():
            if path_probability < MIN_PROBABILITY:
                continue
            for transition, probability in chain.iterate_transitions(node):
                if chain.cost > cost_limit or chain.projected_expansion_cost > expansion_limit:
                    return None
                timestamp = now + transition.seconds
                if transition.is_death:
                    death_probabilities[timestamp] += path_probability * probability
                elif transition.next_node and timestamp < TIME_HORIZON:
                    if timestamp not in nodes_by_time:
                        nodes_by_time[timestamp] = defaultdict(float)
                        heapq.heappush(timestamp_heap, timestamp)
                    nodes_by_time[timestamp][transition.next_node] += path_probability * probability
    return Forecast(death_probabilities)


def combine_forecasts(weighted_forecasts: list[tuple[Forecast, float]]) -> Forecast:
    """Return the mixture of independent forecasts, whose weights sum to 1.

    This is stratified sampling: its variance is at most that of one simulation of min(run_count / weight) runs.
    """
    death_probabilities: dict[int, float] = defaultdict(float)
    for forecast, weight in weighted_forecasts:
        for timestamp, probability in forecast.death_probabilities.items():
            death_probabilities[timestamp] += weight * probability
    run_counts = [round(forecast.run_count / weight) for forecast, weight in weighted_forecasts if forecast.run_count]
    return Forecast(death_probabilities, min(MAX_RUN_COUNT, *run_counts) if run_counts else 0)
