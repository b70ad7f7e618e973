"""The types of a game's entities as format 2 released them. Each field's name is its JSON key.

Migration 0002 and the undo fingerprints depend on these definitions, so they must never change.
"""

from enum import StrEnum

from msgspec import Struct


class StructV2(Struct, frozen=True, omit_defaults=True):
    """Base class of the structs whose default values format 2 omits."""


class ThreadSupportV2(StrEnum):
    ALL = "all"
    PUBLIC = "public"
    NONE = "none"


class ChannelV2(StructV2, frozen=True):
    id: int
    threads: ThreadSupportV2 = ThreadSupportV2.ALL


class CampaignConfigV2(StructV2, frozen=True):
    name: str
    rules: str
    gms: tuple[int, ...]
    channels: tuple[ChannelV2, ...]
    settings: dict[str, str] = {}


class ClockV2(StructV2, frozen=True):
    now: int = 0
    fights: int = 0
    session: int = 1


class StatusV2(StrEnum):
    ABLE = "able"
    DISABLED = "disabled"
    UNCONSCIOUS = "unconscious"
    DOWNED = "downed"
    DYING = "dying"
    STABLE = "stable"
    DEAD = "dead"


class TurnV2(StructV2, frozen=True):
    character: int
    initiative: float
    group: int = 0
    moved_before: tuple[int, ...] = ()


class FightVisibilityV2(StrEnum):
    UNSEEN = "unseen"
    QUIET = "quiet"
    ANNOUNCED = "announced"


class FightV2(StructV2, frozen=True):
    id: int
    name: str
    channel: int
    round: int = 1
    round_key: int = 0
    members: dict[int, tuple[int, StatusV2]] = {}
    struck: tuple[int, ...] = ()
    owed: tuple[int, ...] = ()
    saved: tuple[int, ...] = ()
    aided: tuple[int, ...] = ()
    order: tuple[TurnV2, ...] = ()
    joined: tuple[int, ...] = ()
    turn: TurnV2 | None = None
    sharing: tuple[int, ...] = ()
    begun: tuple[int, ...] = ()
    shown_turn: int = 0
    stage: FightVisibilityV2 = FightVisibilityV2.ANNOUNCED
    gm: int = 0


class SceneV2(StructV2, frozen=True):
    id: int
    name: str
    channel: int
    parent: int
    gm: int
    clock: ClockV2 = ClockV2()
    fight: FightV2 | None = None


class EffectRequestV2(StructV2, frozen=True):
    name: str
    duration: str | None = None
    damage: str | None = None
    healing: str | None = None
    save: int | None = None
    bonus: int | None = None
    stopped_by: str | None = None
    resist: str | None = None
    immune: str | None = None
    vulnerable: str | None = None
    max_hp: str | None = None
    concentration: bool | None = None
    note: str | None = None
    secret: bool | None = None
    source: int = 0


class EffectHistoryV2(StructV2, frozen=True):
    all: dict[str, EffectRequestV2] = {}
    seen: dict[str, EffectRequestV2] = {}


class ExpiryConditionV2(StrEnum):
    REMOVED = "it is removed"
    TIME = "its time is up"
    TURN_STARTS = "the next turn starts"
    NEXT_TURN_ENDS = "the next turn ends"
    THIS_TURN_ENDS = "this turn ends"
    FIGHT_ENDS = "the fight ends"
    SHORT_REST = "a short rest"
    LONG_REST = "a long rest"


class TurnMarkV2(StructV2, frozen=True):
    character: int
    initiative: float


class EffectPhaseV2(StrEnum):
    TICK = "tick"
    SAVE = "save"
    NOTHING = "nothing"


class EffectV2(StructV2, frozen=True):
    kind: str
    name: str = ""
    value: int = 0
    injury: int = 0
    mortal: bool = False
    id: int = 0
    secret: bool = False
    note: str = ""
    source: int = 0
    by_player: bool = False
    concentration: bool = False
    damage: str = ""
    healing: str = ""
    stopped_by: tuple[str, ...] = ()
    save: int | None = None
    bonus: int = 0
    resist: tuple[str, ...] = ()
    immune: tuple[str, ...] = ()
    vulnerable: tuple[str, ...] = ()
    max_hp: int = 0
    ticks_last: bool = False
    fades: bool = False
    until: ExpiryConditionV2 = ExpiryConditionV2.REMOVED
    ends_at: int | None = None
    turn: TurnMarkV2 | None = None
    starts_late: bool = False
    next_step: EffectPhaseV2 = EffectPhaseV2.TICK
    is_stopped: bool = False


class ConcentrationCheckV2(StructV2, frozen=True):
    card: int
    number: int
    dc: int
    secret: bool


class RollTableRowV2(StructV2, frozen=True):
    low: int
    high: int
    name: str
    effect: str = ""
    bleed: str = ""
    duration: str = ""
    unit: str = ""
    max_hp: str = ""
    key: str = ""
    encounters: int = 0
    parts: tuple[str, ...] = ()
    severs: bool = False
    region: str = ""
    penalties: tuple[tuple[str, int], ...] = ()
    cure_spell: int | None = None
    cure_dc: int | None = None
    ends_at_full_hp: bool = False
    mortal: bool = False
    fatal: bool = False
    harmless: bool = False


class InjuryV2(StructV2, frozen=True):
    id: int
    key: str
    name: str
    since: int = 0
    fight: int = 0
    revealed: bool = False
    row: RollTableRowV2 | None = None
    part: str = ""
    severed: bool = False
    digits: int = 0
    thumb: bool = False
    detail: str = ""
    note: str = ""
    losses: dict[str, int] = {}
    ends_at: int | None = None
    fights_left: int | None = None
    sessions_left: int | None = None
    rests_left: int | None = None
    values: dict[str, bool | int | str] = {}


class ScarV2(StructV2, frozen=True):
    kind: str
    source: int
    part: str = ""
    revealed: bool = False


class CareOrdersV2(StructV2, frozen=True):
    tended: bool = False
    resting: bool = False
    bonus: int = 0
    medic: bool = False


class RollStateV2(StrEnum):
    ASKED = "asked"
    ROLLED = "rolled"
    REVEALED = "revealed"
    FATAL = "fatal"


class EventKindV2(StrEnum):
    NOTE = "note"
    ROLL = "roll"
    BLOOD = "blood"
    EFFECT = "effect"
    ENDING = "ending"
    STATUS = "status"
    DEATH = "death"
    WARNING = "warning"
    RULING = "ruling"


class EventV2(StructV2, frozen=True):
    text: str
    numbers: str = ""
    kind: EventKindV2 = EventKindV2.NOTE
    secret: bool = False
    at: int = 0
    until: int = 0


class PrivateRollV2(StructV2, frozen=True):
    kind: str
    id: int = 0
    state: RollStateV2 = RollStateV2.ROLLED
    outcome: str = ""
    working: str = ""
    dc: int = 0
    bonus: int = 0
    subject: str = ""
    values: dict[str, bool | int | str] = {}
    spared: bool = False
    held_effects: tuple[EffectV2, ...] = ()
    is_open: bool = False
    before: CharacterV2 | None = None
    card: int = 0
    told: tuple[EventV2, ...] = ()


class CharacterV2(StructV2, frozen=True):
    id: int
    name: str
    hp: int
    base_max_hp: int
    owner: int | None = None
    mook: bool = False
    group: int = 0
    hidden: bool = False
    place: int = 0
    is_new: bool = False
    retired: bool = False
    retired_at: int | None = None
    resist: tuple[str, ...] = ()
    immune: tuple[str, ...] = ()
    vulnerable: tuple[str, ...] = ()
    unread_defences: dict[str, str] = {}
    values: dict[str, bool | int | str] = {}
    status: StatusV2 = StatusV2.ABLE
    since: int = 0
    secretly_stable: bool = False
    beyond_healing: bool = False
    ended_by_death: tuple[EffectV2, ...] | None = None
    temp_hp: int = 0
    effects: tuple[EffectV2, ...] = ()
    concentration_checks: tuple[ConcentrationCheckV2, ...] = ()
    injuries: tuple[InjuryV2, ...] = ()
    scars: tuple[ScarV2, ...] = ()
    care: CareOrdersV2 = CareOrdersV2()
    rolls: tuple[PrivateRollV2, ...] = ()
    unexplained_losses: dict[str, int] = {}


class RollTableV2(Struct, frozen=True):
    name: str
    formula: str
    rows: tuple[RollTableRowV2, ...]


# By the prefix of the entity's key in the `parts` table.
ENTITY_TYPES: frozendict[str, type] = frozendict(
    setup=CampaignConfigV2,
    clock=ClockV2,
    fight=FightV2,
    scenes=SceneV2,
    tries=dict[str, int],
    bonuses=dict[int, int],
    effects=EffectHistoryV2,
    characters=CharacterV2,
    tables=RollTableV2,
)
