"""Report types. A public report is built without secrets; it is not a filtered copy of the GM report."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import groupby

from msgspec import field
from msgspec.structs import replace

from bot.campaign.model.report_options import ExtraButton, UndoDirection
from bot.rules.core.character import Character, PrivateRoll, RollState, Status
from bot.rules.core.character_update import RuleContext
from bot.rules.core.events import Event, EventKind
from bot.rules.core.persistent_struct import PersistentStruct
from bot.rules.core.public_view import build_public_view
from bot.rules.core.reactions import Reaction
from bot.rules.core.value_types import ProgressTrack
from bot.rules.mechanics import bleeding, effects

_MAX_UNMERGED_REPEATS = 3
_DEFAULT_STATUS_LABEL = Status.ABLE.capitalize()


class HealthLevel(StrEnum):
    """The public replacement for an NPC's HP."""

    NOT_ABLE = ""
    UNHURT = "unhurt"
    HURT = "hurt"
    BADLY_HURT = "badly hurt"
    BLOODIED = "Bloodied"


class CharacterSummary(PersistentStruct, frozen=True):
    """The state of a character that a report's heading shows."""

    id: int
    name: str
    status: Status
    status_label: str = field(name="words")
    is_npc: bool = field(default=False, name="npc")
    hidden: bool = False
    bleeding: bool = False
    effects: tuple[str, ...] = ()  # excludes bleeding
    secret_effects: tuple[str, ...] = ()
    health: HealthLevel = HealthLevel.NOT_ABLE
    hp: int | None = None
    max_hp: int = 0
    temp_hp: int = 0
    min_hp: int = field(default=0, name="lowest")
    unit: str = "HP"
    bleed_rate: int = field(default=0, name="bleed")
    tracks: tuple[ProgressTrack, ...] = ()

    @property
    def condition_label(self) -> str:
        """The label in a heading: `health` for an able NPC, otherwise `status_label` unless it is the default."""
        return self.health or ("" if self.status_label == _DEFAULT_STATUS_LABEL else self.status_label)


class ReportSection(PersistentStruct, frozen=True):
    summary: CharacterSummary
    events: tuple[Event, ...] = ()
    roll_ids: tuple[int, ...] = field(
        default=(), name="rolls"
    )  # private rolls whose buttons are attached to the section
    is_turn: bool = False
    has_secrets: bool = False
    reactions: tuple[Reaction, ...] = ()  # the trait buttons that a hit offers this character
    adjustment: str = ""  # on a hit's card: the amounts before and after its latest adjustment


class Adjustment(PersistentStruct, frozen=True):
    """The hit that an action adjusted, or whose adjustment it undid or redid."""

    action_id: int
    character_id: int
    replaced_section: ReportSection | None = None  # of the hit's public card; an undo or redo restores it


class Report(PersistentStruct, frozen=True):
    """The result of an action for one audience. All strings are plain text, without Markdown."""

    title: str
    id: int = 0  # the action's ID
    notes: tuple[str, ...] = ()
    sections: tuple[ReportSection, ...] = ()
    undo_direction: UndoDirection = field(default=UndoDirection.NONE, name="verb")
    member_id: int | None = field(
        default=None, name="member"
    )  # stored outside the text, so that /forgetme can erase it
    member_role: str = ""
    fight_id: int = field(default=0, name="fight")  # the fight whose thread is linked
    is_brief: bool = field(default=False, name="brief")  # the roll breakdowns are in the fight's thread
    has_view_button: bool = False
    is_undoable: bool = field(default=False, name="undoable")
    is_round_report: bool = field(default=False, name="of_round")  # a round's end, or its undo or redo
    corrected_action_id: int = field(
        default=0, name="corrects"
    )  # ID of the action whose private roll this one replaces
    scene_id: int = field(default=0, name="place")
    extra_button: ExtraButton = field(default=ExtraButton.NOTHING, name="offer")
    adjustment: Adjustment | None = None


def build_character_summary(context: RuleContext, character: Character, *, for_gm: bool) -> CharacterSummary:
    rules = context.rules
    if not for_gm:
        character = build_public_view(context, character)
    status_label = "Retired" if character.retired and not character.mook else rules.health.get_status_label(character)
    wounds = character.wounds
    public_fields = (
        character.id,
        character.name,
        character.status,
        status_label,
        character.is_npc,
        character.hidden,
        bool(wounds),
    )
    if character.is_npc and not for_gm:
        return CharacterSummary(
            *public_fields,
            tuple([effect.name for effect in effects.get_named_effects(character)]),
            health=_get_health_level(context, character),
        )
    tracks: list[ProgressTrack] = []
    for component in rules.components_by_hook.list_tracks:
        tracks += component.list_tracks(context, character, for_gm=for_gm)
    return CharacterSummary(
        *public_fields,
        _format_effects(context, character, secret=False),
        _format_effects(context, character, secret=True),
        hp=character.hp,
        max_hp=character.max_hp,
        temp_hp=character.temp_hp,
        min_hp=0 if character.mook else rules.health.get_minimum_hp(character),
        unit=rules.health.unit,
        bleed_rate=bleeding.get_bleeding_rate(wounds, context.settings),
        tracks=tuple(tracks),
    )


def _format_effects(context: RuleContext, character: Character, *, secret: bool) -> tuple[str, ...]:
    if not character.effects:
        return ()
    now = context.now if character.retired_at is None else character.retired_at
    return tuple(
        [
            effects.format_summary(effect, now)
            for effect in effects.get_named_effects(character)
            if effect.secret == secret
        ]
    )


def _get_health_level(context: RuleContext, character: Character) -> HealthLevel:
    if character.status is not Status.ABLE:
        return HealthLevel.NOT_ABLE
    if character.hp >= character.max_hp:
        return HealthLevel.UNHURT
    if 2 * character.hp > character.max_hp:
        return HealthLevel.HURT
    return HealthLevel.BLOODIED if context.rules.health.uses_bloodied else HealthLevel.BADLY_HURT


def get_public_events(events: Iterable[Event], character: Character) -> list[Event]:
    if character.is_npc:
        return [replace(event, numeric_detail="") for event in events if event.text and not event.secret]
    return [event for event in events if not event.secret]


def build_roll_events(roll: PrivateRoll) -> list[Event]:
    """Return the events that the GM sees beside the buttons of `roll`."""
    events = [
        Event(
            roll.outcome,
            roll.breakdown,
            EventKind.RULING if roll.state is RollState.REQUESTED else EventKind.ROLL,
            secret=True,
        )
    ]
    if roll.state is RollState.FATAL:
        events.append(Event("This kills once you confirm it", kind=EventKind.RULING, secret=True))
    return events


def condense_events(events: list[Event]) -> list[Event]:
    """Return `events` in order, merging those that repeat between two status changes."""
    merged_events: list[Event] = []
    for _, segment in groupby(events, lambda event: event.is_status_change):
        merged_events += _merge_repeated_events(list(segment))
    return merged_events


def _merge_repeated_events(events: list[Event]) -> list[Event]:
    def get_group_key(event: Event) -> tuple[str, str, bool]:
        is_grouped_by_detail = event.kind is not EventKind.ROLL and not event.text
        return event.text, event.numeric_detail if is_grouped_by_detail else "", event.secret

    groups: dict[tuple[str, str, bool], list[Event]] = {}
    event_groups = [groups.setdefault(get_group_key(event), []) for event in events]
    for event, group in zip(events, event_groups, strict=True):
        group.append(event)
    merged_events = []
    for event, group in zip(events, event_groups, strict=True):
        if len(group) <= _MAX_UNMERGED_REPEATS:
            merged_events.append(event)
        elif event is group[0]:
            shared_detail = (
                event.numeric_detail if all(other.numeric_detail == event.numeric_detail for other in group) else ""
            )
            numeric_detail = ", ".join(filter(None, [shared_detail, f"{len(group):,} times"]))
            merged_events.append(
                replace(event, numeric_detail=numeric_detail, last_offset_seconds=group[-1].offset_seconds)
            )
    return merged_events
