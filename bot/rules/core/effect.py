"""Ongoing effects, such as bleeding, burning, rage, regeneration and the prone condition."""

from enum import StrEnum
from typing import TypedDict

from msgspec import field

from bot.rules.core.persistent_struct import PersistentStruct

# values of Effect.kind
BLEEDING = "bleeding"
NAMED = "named"


class ExpiryCondition(StrEnum):
    """When an effect expires. The values are storage keys, and are never displayed."""

    REMOVED = "it is removed"
    TIME = "its time is up"
    TURN_STARTS = "the next turn starts"
    NEXT_TURN_ENDS = "the next turn ends"
    THIS_TURN_ENDS = "this turn ends"
    FIGHT_ENDS = "the fight ends"
    SHORT_REST = "a short rest"
    LONG_REST = "a long rest"


class EffectPhase(StrEnum):
    """An effect's next phase in the current round. Ensures that each phase runs once, whatever the turn order."""

    TICK = "tick"
    SAVE = "save"
    DONE = "nothing"


class TurnReference(PersistentStruct, frozen=True):
    """The turn at which an effect ends. `initiative` locates it if the character leaves the turn order."""

    character_id: int = field(name="character")
    initiative: float


class Effect(PersistentStruct, frozen=True):
    """An ongoing effect on a character. A new field is hidden from players until public_view.py copies it."""

    kind: str
    name: str = ""
    value: int = 0  # the condition's level; for bleeding, HP lost per round
    injury_id: int = field(default=0, name="injury")  # the injury that caused it; either can end before the other
    mortal: bool = False  # bleeding that ordinary first aid does not stop
    id: int = 0
    secret: bool = False
    note: str = ""
    source_id: int = field(default=0, name="source")  # ID of the character who caused it
    by_player: bool = False  # added by the source character's player
    concentration: bool = False  # ends when the source character loses concentration

    damage: str = ""  # `damage` and `healing` are amounts in dice notation
    healing: str = ""
    stopped_by: tuple[str, ...] = ()
    save_dc: int | None = field(default=None, name="save")
    save_bonus: int = field(default=0, name="bonus")
    resist: tuple[str, ...] = ()
    immune: tuple[str, ...] = ()
    vulnerable: tuple[str, ...] = ()
    max_hp: int = 0
    ticks_at_turn_end: bool = field(
        default=False, name="ticks_last"
    )  # ticks at the end of the bearer's turn, just before the save
    fades: bool = False  # `value` decreases by 1 at the end of the bearer's turn
    tick_decrement: int = 0  # subtracted from `value` at the start of the bearer's turn
    is_doubled: bool = False  # a critical hit doubled `damage`

    until: ExpiryCondition = ExpiryCondition.REMOVED
    ends_at: int | None = None  # if `turn` is set, the start time of the round that contains that turn
    turn: TurnReference | None = None
    starts_late: bool = False  # did not tick in the round in which it was added, so it ticks in its final round
    next_phase: EffectPhase = field(default=EffectPhase.TICK, name="next_step")
    is_stopped: bool = False  # its next tick is cancelled

    interval_seconds: int = 0  # if set, the effect is an affliction: it ticks on the game clock and not by rounds
    next_tick_at: int = 0  # game time of an affliction's next tick
    max_hp_per_tick: int = 0  # added to `max_hp` at each tick
    levels_per_tick: int = 0  # added at each tick to the separate leveled effect of the same name
    required_successes: int = 1  # successful saves that end it
    success_count: int = 0

    @property
    def has_tick(self) -> bool:
        """Whether the effect ticks once a round."""
        if self.interval_seconds:
            return False
        return bool(self.damage or self.healing or self.fades or self.tick_decrement) or self.save_dc is not None

    @property
    def title(self) -> str:
        return f"{self.name} {self.value}" if self.value else self.name

    @property
    def has_flat_check(self) -> bool:
        """Whether its save is the unmodified d20 that ends persistent damage."""
        return self.ticks_at_turn_end and not self.save_bonus

    @property
    def is_harmful(self) -> bool:
        return bool(self.damage or self.vulnerable or self.levels_per_tick) or self.kind == BLEEDING

    @property
    def heals_each_round(self) -> bool:
        return bool(self.healing) and not self.interval_seconds

    @property
    def lowers_max_hp(self) -> bool:
        return self.max_hp < 0 or self.max_hp_per_tick < 0

    @property
    def can_save_succeed(self) -> bool:
        return self.save_dc is not None and 20 + self.save_bonus >= self.save_dc

    @property
    def key(self) -> str:
        """The identity by which effects replace each other. An affliction coexists with the levels that it adds."""
        return f"{self.name.casefold()}/affliction" if self.levels_per_tick else self.name.casefold()


class EffectChanges(TypedDict, total=False):
    """New values for the fields of an `Effect`."""

    kind: str
    name: str
    value: int
    injury_id: int
    mortal: bool
    id: int
    secret: bool
    note: str
    source_id: int
    by_player: bool
    concentration: bool
    damage: str
    healing: str
    stopped_by: tuple[str, ...]
    save_dc: int | None
    save_bonus: int
    resist: tuple[str, ...]
    immune: tuple[str, ...]
    vulnerable: tuple[str, ...]
    max_hp: int
    ticks_at_turn_end: bool
    fades: bool
    tick_decrement: int
    is_doubled: bool
    until: ExpiryCondition
    ends_at: int | None
    turn: TurnReference | None
    starts_late: bool
    next_phase: EffectPhase
    is_stopped: bool
    interval_seconds: int
    next_tick_at: int
    max_hp_per_tick: int
    levels_per_tick: int
    required_successes: int
    success_count: int


class ConcentrationCheck(PersistentStruct, frozen=True):
    """A pending concentration save caused by damage."""

    action_id: int = field(name="card")  # ID of the action that dealt the damage
    sequence_number: int = field(name="number")  # unique within that action
    dc: int
    secret: bool
