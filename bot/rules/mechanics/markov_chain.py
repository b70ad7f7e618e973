"""The Markov chain of one character's states, built by running the game clock one transition at a time.

The chain is expanded lazily. Each branch is evaluated once and shared by all equivalent states, regardless of game
time: an hour unconscious at -9 HP is the same transition however that state was reached.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from random import Random
from typing import NamedTuple, override

from msgspec import msgpack
from msgspec.structs import replace

from bot.rules.core import clock
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.durations import HOUR, MAX_YEARS, ROUND, YEAR
from bot.rules.core.effect import BLEEDING, Effect, ExpiryCondition
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import effects
from bot.rules.mechanics.effect_ticks import EffectTicker
from bot.rules.mechanics.inference import Hypothesis, get_face_ranges

TIME_HORIZON = MAX_YEARS * YEAR
_BYTES_PER_COST_UNIT = 3_000  # evaluation cost grows with the character's encoded size
_MIN_EXPANSION_COST, _LOOKUP_COST = 3, 0.25  # to evaluate a new branch, and to follow a cached one
_BATCHED_RUN_COST = 0.02  # for each run that shares a lookup with other runs in the same state
_MIN_SPLIT_COUNT = 4  # fewer runs are cheaper to sample individually

TransitionFunction = Callable[[CharacterUpdate], object]
_encode = msgpack.Encoder(order="deterministic").encode


class Transition(NamedTuple):
    """The result of one step of the chain: its duration, and the next state or a death."""

    seconds: int
    next_node: ChanceNode | None = None  # None if the character is dead or out of danger
    is_death: bool = False


class ChainState(NamedTuple):
    character: Character
    now: int
    transition_function: TransitionFunction


class FaceDistribution(NamedTuple):
    faces: tuple[int, ...]  # one representative for each range of faces with the same result
    probabilities: tuple[float, ...]
    thresholds: tuple[float, ...]  # cumulative `probabilities`, without the final 1.0

    @classmethod
    def from_probabilities(cls, faces: tuple[int, ...], probabilities: tuple[float, ...]) -> FaceDistribution:
        return cls(faces, probabilities, tuple(accumulate(probabilities[:-1])))

    def split_runs(self, run_count: int, offset: float) -> Iterator[tuple[int, int]]:
        """Yield `(branch_index, count)` for each branch that receives any of `run_count` runs.

        If `offset` is uniform on [0, 1), the expected count is `run_count` times the branch's probability.
        """
        start = 0
        for branch_index, threshold in enumerate(self.thresholds):
            stop = int(threshold * run_count + offset)
            if stop > start:
                yield branch_index, stop - start
                start = stop
        if start < run_count:
            yield len(self.thresholds), run_count - start


_NO_ROLL = FaceDistribution.from_probabilities((0,), (1.0,))


@cache
def _get_face_distribution(sides: int, cuts: tuple[int, ...]) -> FaceDistribution:
    ranges = get_face_ranges(sides, cuts)
    return FaceDistribution.from_probabilities(
        tuple(face_range.start for face_range in ranges), tuple(len(face_range) / sides for face_range in ranges)
    )


class ChanceNode:
    """A pending die roll. Each state starts with a single-branch node, because its transition may roll no dice."""

    __slots__ = ("branches", "distribution", "earlier_faces", "state")

    def __init__(self, state: ChainState, earlier_faces: tuple[int, ...], distribution: FaceDistribution) -> None:
        self.state = state
        self.earlier_faces = earlier_faces
        self.distribution = distribution
        self.branches: dict[int, ChanceNode | Transition] = {}  # evaluated branches, by index in `distribution.faces`

    def restrict_to_transitions(self, transitions: Mapping[Transition, float]) -> ChanceNode:
        """Return a node for this state, conditioned on its result being one of `transitions`."""
        total = sum(transitions.values())
        distribution = FaceDistribution.from_probabilities(
            tuple(range(len(transitions))), tuple(probability / total for probability in transitions.values())
        )
        node = ChanceNode(self.state, (), distribution)
        node.branches.update(enumerate(transitions))
        return node


BranchSelector = Callable[[ChanceNode], int]  # returns a branch index


class _ReplayDice(DiceRoller):
    """Dice that replay the faces leading to one branch, and add a `ChanceNode` for each further roll."""

    def __init__(self, node: ChanceNode, branch_index: int, select_branch: BranchSelector) -> None:
        self.last_was_typed = False
        self.node = node
        self.branch_index = branch_index
        self._select_branch = select_branch
        self._faces = (
            () if node.distribution is _NO_ROLL else (*node.earlier_faces, node.distribution.faces[branch_index])
        )
        self._roll_count = 0
        self.added_branch_count = 0

    @override
    def roll_die(self, sides: int, *, secret: bool = False, thresholds: tuple[int, ...] = ()) -> int:
        if self._roll_count == len(self._faces):
            node = ChanceNode(self.node.state, self._faces, _get_face_distribution(sides, thresholds))
            self.node.branches[self.branch_index] = node
            self.node = node
            self.branch_index = self._select_branch(node)
            self.added_branch_count += len(node.distribution.faces) - 1
            self._faces += (node.distribution.faces[self.branch_index],)
        self._roll_count += 1
        return self._faces[self._roll_count - 1]

    @override
    def roll_random(self, sides: int, thresholds: tuple[int, ...] = ()) -> int:
        return self.roll_die(sides, thresholds=thresholds)


class MarkovChain:
    def __init__(self, context: RuleContext, hypotheses: Sequence[Hypothesis], *, save_first: bool) -> None:
        self.context, self.save_first = context, save_first
        self.cost = 0.0  # cumulative, in units of about one event
        self.expansion_cost = 0.0  # the share of `cost` spent evaluating new branches
        self._unexpanded_count = 0  # branches discovered but not yet evaluated
        self._nodes_by_state: dict[bytes, ChanceNode] = {}
        self._timestamp_keys = [variable.key for variable in context.rules.variables if variable.is_timestamp]
        self._hypotheses = [
            Hypothesis(_normalize_character(context, character), weight) for character, weight in hypotheses
        ]
        self.character = self._hypotheses[0].character
        self._cost_factor = 1 + len(_encode(self.character)) / _BYTES_PER_COST_UNIT
        self.initial_node = self._branch_on_hypotheses(
            lambda character: self._get_state_node(CharacterUpdate(character, context, DiceRoller(Random(0))))
        )

    @property
    def projected_expansion_cost(self) -> float:
        """`expansion_cost` plus the minimum cost of evaluating every branch discovered so far."""
        return self.expansion_cost + self._unexpanded_count * _MIN_EXPANSION_COST

    def create_action_node(self, transition_function: TransitionFunction) -> ChanceNode:
        """Return a start node that first applies `transition_function`, which takes no game time."""
        return self._branch_on_hypotheses(
            lambda character: ChanceNode(ChainState(character, self.context.now, transition_function), (), _NO_ROLL)
        )

    def _branch_on_hypotheses(self, create_node: Callable[[Character], ChanceNode]) -> ChanceNode:
        """Return a node that selects a hypothesis by weight, and continues at `create_node` of its character."""
        nodes = [create_node(hypothesis.character) for hypothesis in self._hypotheses]
        if len(nodes) == 1:
            return nodes[0]
        distribution = FaceDistribution.from_probabilities(
            tuple(range(len(nodes))), tuple(hypothesis.weight for hypothesis in self._hypotheses)
        )
        root = ChanceNode(nodes[0].state, (), distribution)
        root.branches.update(enumerate(nodes))
        return root

    def iterate_transitions(self, start_node: ChanceNode) -> Iterator[tuple[Transition, float]]:
        """Yield every transition from `start_node` with its probability."""
        nodes = [(start_node, 1.0)]
        while nodes:
            node, path_probability = nodes.pop()
            for branch_index, probability in enumerate(node.distribution.probabilities):
                if branch_index not in node.branches:
                    self._expand_branch(node, branch_index, lambda _: 0)
                if isinstance(successor := node.branches[branch_index], ChanceNode):
                    nodes.append((successor, path_probability * probability))
                else:
                    self.cost += _LOOKUP_COST
                    yield successor, path_probability * probability

    def prune_safe_states(self, start_node: ChanceNode, cost_limit: float) -> None:
        """Make each state terminal from which death is unreachable, searching from `start_node` up to `cost_limit`.

        A state that the search has not expanded by then counts as unsafe.
        """
        predecessors: dict[ChanceNode, list[ChanceNode]] = defaultdict(list, {start_node: []})
        pending_nodes = deque([start_node])
        unsafe_nodes = []
        while pending_nodes and self.cost <= cost_limit:
            node = pending_nodes.popleft()
            for transition, _ in self.iterate_transitions(node):
                if transition.is_death or self.cost > cost_limit:
                    unsafe_nodes.append(node)
                if self.cost > cost_limit:
                    break
                if transition.next_node:
                    if transition.next_node not in predecessors:
                        pending_nodes.append(transition.next_node)
                    predecessors[transition.next_node].append(node)
        unsafe_nodes += pending_nodes
        while unsafe_nodes:
            unsafe_nodes += predecessors.pop(unsafe_nodes.pop(), ())
        for node in predecessors:
            node.distribution = _NO_ROLL
            node.branches = {0: Transition(0)}

    def sample_transitions(
        self, start_node: ChanceNode, run_count: int, select_branch: BranchSelector, rng: Random
    ) -> Iterator[tuple[Transition, int]]:
        """Distribute `run_count` runs over the transitions from `start_node`, and yield each with its run count.

        Each roll splits its runs by systematic sampling, so the lookup count depends on the branches, not the runs.
        """
        self.cost += run_count * _BATCHED_RUN_COST
        pending: list[tuple[ChanceNode | Transition, int]] = [(start_node, run_count)]
        while pending:
            node, count = pending.pop()
            if isinstance(node, Transition):
                self.cost += _LOOKUP_COST
                yield node, count
            elif count < _MIN_SPLIT_COUNT:
                for _ in range(count):
                    yield self._sample_transition(node, select_branch), 1
            else:
                for branch_index, branch_count in node.distribution.split_runs(count, rng.random()):
                    if branch_index in node.branches:
                        pending.append((node.branches[branch_index], branch_count))
                        continue
                    yield self._expand_branch(node, branch_index, select_branch), 1
                    if branch_count > 1:
                        pending.append((node.branches[branch_index], branch_count - 1))

    def _sample_transition(self, start_node: ChanceNode, select_branch: BranchSelector) -> Transition:
        """Return one transition from `start_node`, choosing each branch with `select_branch`."""
        self.cost += _LOOKUP_COST
        successor: ChanceNode | Transition = start_node
        while isinstance(successor, ChanceNode):
            branch_index = select_branch(successor) if successor.distribution.thresholds else 0
            successor = successor.branches.get(branch_index) or self._expand_branch(
                successor, branch_index, select_branch
            )
        return successor

    def _expand_branch(self, node: ChanceNode, branch_index: int, select_branch: BranchSelector) -> Transition:
        character, now, transition_function = node.state
        dice = _ReplayDice(node, branch_index, select_branch)
        update = CharacterUpdate(character, self.context, dice)
        update.now = now
        transition_function(update)
        # Duplicate events cost less to evaluate.
        cost = (2 + len(set(update.events)) + len(update.events) / 10) * self._cost_factor
        self.cost += cost
        self.expansion_cost += cost
        self._unexpanded_count += dice.added_branch_count - 1
        seconds = update.now - now
        if update.character.is_dead or update.character.fatal_rolls:  # the odds assume that the GM confirms
            transition = Transition(seconds, is_death=True)
        elif _is_in_danger(character, update.character, seconds) and not _has_only_harmless_afflictions(update):
            if update.character.rolls:
                update.character = replace(update.character, rolls=())
            transition = Transition(seconds, self._get_state_node(update))
        else:
            transition = Transition(seconds)
        dice.node.branches[dice.branch_index] = transition
        return transition

    def _get_state_node(self, update: CharacterUpdate) -> ChanceNode:
        """Return the node shared by all states with an equal character and equal time remaining on every timer."""
        character, now = update.character, update.now
        has_saved = not self.save_first and now == self.context.now and update.rules.dying.needs_save(character)
        ages = {
            key: now - int(character.ruleset_values[key])
            for key in self._timestamp_keys
            if key in character.ruleset_values
        }
        relative_effects = tuple(
            [
                replace(effect, next_tick_at=effect.next_tick_at - now) if effect.interval_seconds else effect
                for effect in character.effects
            ]
        )
        normalized_character = replace(
            character, status_started_at=0, ruleset_values=character.ruleset_values | ages, effects=relative_effects
        )
        key = _encode(
            (
                normalized_character,
                [timestamp - now for timestamp in clock.get_scheduled_times(update)],
                now % ROUND,
                has_saved,
            )
        )
        if key not in self._nodes_by_state:
            transition_function = _pass_round_without_save if has_saved else _advance_to_next_event
            self._nodes_by_state[key] = ChanceNode(ChainState(character, now, transition_function), (), _NO_ROLL)
            self._unexpanded_count += 1
        return self._nodes_by_state[key]


def _normalize_character(context: RuleContext, character: Character) -> Character:
    """Return `character` without the data that the clock never reads, so that equivalent states compare equal.

    Wounds are sorted and detached from their injuries. `owner` is set, because only a player character can halt the
    clock. Injuries are marked revealed, so that secrecy data does not distinguish states.
    """
    wounds = sorted((replace(wound, injury_id=0) for wound in character.wounds), key=lambda wound: wound.value)
    others = [effect for effect in character.effects if effect.kind != BLEEDING]
    injuries = tuple(
        replace(injury, revealed=True) for injury in character.injuries if context.rules.injuries.affects_odds(injury)
    )
    return replace(character, owner_id=0, rolls=(), scars=(), injuries=injuries, effects=(*others, *wounds))


def is_fight_scoped(effect: Effect) -> bool:
    return effect.until is ExpiryCondition.FIGHT_ENDS


def _needs_rounds(update: CharacterUpdate) -> bool:
    update.is_in_time_advance = True
    rules = update.rules
    return rules.dying.needs_save(update.character) or any(
        component.needs_rounds(update) for component in rules.components
    )


def _advance_to_next_event(update: CharacterUpdate) -> None:
    """Advance to the next scheduled event, or end the fight's effects once rounds no longer change the character."""
    if any(map(is_fight_scoped, update.character.effects)) and not _needs_rounds(update):
        effects.end_effects(update, is_fight_scoped)
        return
    update.halt_reason = "has odds to work out"  # stops the time advance at the first scheduled event
    clock.advance_time([update], update.now + TIME_HORIZON)


def _pass_round_without_save(update: CharacterUpdate) -> None:
    clock.advance_round([update], update.now, lambda _: None)


def _is_in_danger(before: Character, after: Character, seconds: int) -> bool:
    """Return whether death is still possible after a transition of `seconds` from `before` to `after`.

    It is not if no event remains scheduled, or if a conscious character gained HP over more than an hour and has no
    harmful effect or temporary increase of maximum HP.
    """
    if seconds >= TIME_HORIZON:
        return False
    is_recovering = seconds > HOUR and before.is_awake and after.is_awake and after.hp > before.hp
    return not is_recovering or any(map(_can_endanger, after.effects))


def _can_endanger(effect: Effect) -> bool:
    """Return whether the ticks or the end of `effect` can bring its bearer closer to death."""
    can_end = effect.until is not ExpiryCondition.REMOVED or effect.save_dc is not None
    return effect.is_harmful or effect.max_hp_per_tick < 0 or (effect.max_hp > 0 and can_end)


def _has_only_harmless_afflictions(update: CharacterUpdate) -> bool:
    """Return whether the character has an affliction, and nothing but harmless effects would ever change them."""
    character_effects = update.character.effects
    if not any(effect.interval_seconds for effect in character_effects) or any(map(_can_endanger, character_effects)):
        return False
    return not _needs_rounds(update) and not any(
        any(component.get_scheduled_events(update))
        for component in update.rules.components
        if not isinstance(component, EffectTicker)
    )
