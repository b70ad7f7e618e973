"""The types of reports, outbox messages and pending operations as format 2 released them.

Each field's name is its JSON key. Migration 0002 depends on these definitions, so they must never change.
"""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Raw, Struct

from bot.format_upgrades.v2_game_schema import (
    ClockV2,
    EffectHistoryV2,
    EventV2,
    FightV2,
    RollTableV2,
    SceneV2,
    StatusV2,
    StructV2,
)


class HealthLevelV2(StrEnum):
    NOT_ABLE = ""
    UNHURT = "unhurt"
    HURT = "hurt"
    BADLY_HURT = "badly hurt"


class TrackV2(StructV2, frozen=True):
    label: str
    value: int
    length: int


class CharacterSummaryV2(StructV2, frozen=True):
    id: int
    name: str
    status: StatusV2
    words: str
    npc: bool = False
    hidden: bool = False
    bleeding: bool = False
    effects: tuple[str, ...] = ()
    secret_effects: tuple[str, ...] = ()
    health: HealthLevelV2 = HealthLevelV2.NOT_ABLE
    hp: int | None = None
    max_hp: int = 0
    temp_hp: int = 0
    lowest: int = 0
    unit: str = "HP"
    bleed: int = 0
    tracks: tuple[TrackV2, ...] = ()


class ReportSectionV2(StructV2, frozen=True):
    summary: CharacterSummaryV2
    events: tuple[EventV2, ...] = ()
    rolls: tuple[int, ...] = ()
    is_turn: bool = False
    has_secrets: bool = False


class OfferedButtonV2(StrEnum):
    NOTHING = ""
    HIT_DIE = "hit die"
    JOIN_SCENE = "join scene"
    JOIN_FIGHT = "join fight"


class ReportV2(StructV2, frozen=True):
    title: str
    id: int = 0
    notes: tuple[str, ...] = ()
    sections: tuple[ReportSectionV2, ...] = ()
    verb: str = ""
    member: int | None = None
    member_role: str = ""
    fight: int = 0
    brief: bool = False
    has_view_button: bool = False
    undoable: bool = False
    of_round: bool = False
    corrects: int = 0
    place: int = 0
    offer: OfferedButtonV2 = OfferedButtonV2.NOTHING


class DestinationV2(StrEnum):
    TABLE = "table"
    FIGHT = "fight"
    SCREEN = "screen"
    BOARD = "board"
    CORRECTION = "correction"
    REMINDER = "reminder"


class ThreadActionV2(StrEnum):
    NOTHING = "nothing"
    ARCHIVE = "archive"
    REUSE = "reuse"


class OutboxMessageV2(StructV2, frozen=True):
    to: DestinationV2
    action: int = 0
    number: int = 0
    channel: int = 0
    place: int = 0
    report: ReportV2 | None = None
    pings: tuple[int, ...] = ()
    fight: int = 0
    fight_name: str = ""
    then: ThreadActionV2 = ThreadActionV2.NOTHING
    unsealed: bool = False
    dismissed: tuple[int, ...] = ()
    maybe_sent: bool = False


class MemberV2(NamedTuple):
    id: int
    username: str
    nickname: str


class CharacterInputV2(Struct, frozen=True):
    name: str | None = None
    hp: int | None = None
    max_hp: int | None = None
    temp_hp: int | None = None
    stats: dict[str, bool | int | str] = {}
    player: MemberV2 | None = None
    npc: bool | None = None
    mook: bool | None = None
    hidden: bool | None = None
    retired: bool | None = None
    resist: tuple[str, ...] | None = None
    immune: tuple[str, ...] | None = None
    vulnerable: tuple[str, ...] | None = None
    unread_defences: dict[str, str] | None = None
    max_hp_change: int | None = None


class ExportHeaderV2(Struct):
    format: int
    name: str
    rules: str
    settings: dict[str, str]
    clock: ClockV2
    fight: FightV2 | None
    bonuses: list[tuple[int, int]]
    members: list[MemberV2]
    effects: EffectHistoryV2
    scenes: list[SceneV2]


class EncodedExportV2(ExportHeaderV2):
    characters: list[Raw]
    tables: list[Raw]


class RestKindV2(StrEnum):
    SHORT = "short"
    LONG = "long"


class TimeAdvanceV2(StructV2, frozen=True):
    span: str = ""
    dice: str | None = None
    rest: RestKindV2 | None = None
    target: str | None = None
    fight: int = 0


class PendingHealingV2(Struct):
    characters: list[int]
    amount: str


class ImportedTableV2(Struct, frozen=True):
    table: RollTableV2
    notes: tuple[str, ...] = ()


class PendingOperationV2(Struct, omit_defaults=True):
    title: str
    preview: list[str]
    roster: list[CharacterInputV2] = []
    campaign: EncodedExportV2 | None = None
    skip: TimeAdvanceV2 | None = None
    healing: PendingHealingV2 | None = None
    is_own_character: bool = False
    tables: list[ImportedTableV2] = []
