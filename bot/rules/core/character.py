"""The immutable, persisted state of a character in any ruleset.

A new field is hidden from players until public_view.py copies it.
"""

from enum import StrEnum
from typing import TypedDict, Unpack

from msgspec import field
from msgspec.structs import replace

from bot.rules.core.effect import BLEEDING, NAMED, ConcentrationCheck, Effect
from bot.rules.core.events import Event
from bot.rules.core.monster import Attack
from bot.rules.core.persistent_struct import PersistentStruct
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.variables import Values

MAX_HP = 999_999
MAX_NAME_LENGTH = 100
MAX_INJURIES = 200
MAX_CHARACTERS = 1_000  # in one campaign
MAX_HP_KEY = "max_hp"  # a key of Injury.losses


class Status(StrEnum):
    ABLE = "able"
    DISABLED = "disabled"
    UNCONSCIOUS = "unconscious"
    DOWNED = "downed"
    DYING = "dying"
    STABLE = "stable"
    DEAD = "dead"


class Scar(PersistentStruct, frozen=True):
    kind: str
    injury_id: int = field(name="source")
    body_part: str = field(default="", name="part")
    revealed: bool = False

    @property
    def description(self) -> str:
        article = "an" if self.kind == "ugly" else "a"
        location = f" ({self.body_part})" if self.body_part else ""
        return f"{article} {self.kind} scar{location}"


class Injury(PersistentStruct, frozen=True):
    id: int  # shared with the private roll, bleeding effect and scar of the same injury
    key: str
    name: str
    started_at: int = field(default=0, name="since")
    fight_id: int = field(default=0, name="fight")  # the fight in which it occurred
    revealed: bool = False
    row: RollTableRow | None = None  # a copy of the imported row, because its table may be replaced or removed
    body_part: str = field(default="", name="part")
    severed: bool = False  # the body part is lost, or `digits` of its digits are
    digits: int = 0  # fingers or toes, not counting the thumb
    thumb: bool = False
    detail: str = ""  # text from the row's own dice
    note: str = ""
    losses: dict[str, int] = {}  # stat reductions, by MAX_HP_KEY or a ruleset's stat key
    ends_at: int | None = None
    fights_left: int | None = None
    sessions_left: int | None = None
    rests_left: int | None = None  # counts the kind of rest that its row specifies
    ruleset_values: Values = field(default={}, name="values")  # the ruleset's variables
    edited_unit: str = ""  # the unit of a duration from /injury edit, which replaces the injury's own duration


class InjuryDetails(TypedDict, total=False):
    """The `Injury` fields that `CharacterUpdate.add_injury` does not set itself."""

    revealed: bool
    row: RollTableRow | None
    body_part: str
    severed: bool
    digits: int
    thumb: bool
    detail: str
    note: str
    losses: dict[str, int]
    ends_at: int | None
    fights_left: int | None
    sessions_left: int | None
    rests_left: int | None
    ruleset_values: Values


class InjuryChanges(InjuryDetails, total=False):
    """New values for the fields of an `Injury`."""

    id: int
    key: str
    name: str
    started_at: int
    fight_id: int
    edited_unit: str


class RollState(StrEnum):
    REQUESTED = "asked"  # the GM has not rolled yet
    ROLLED = "rolled"
    REVEALED = "revealed"
    FATAL = "fatal"  # it kills once the GM confirms


class RecordedDie(PersistentStruct, frozen=True):
    sides: int
    is_secret: bool
    face: int
    breakdown: str = field(name="working")


class BleedingRecord(PersistentStruct, frozen=True):
    """The bleeding that followed a roll in the same action."""

    resulting_state: Character = field(
        name="after"
    )  # distinguishes changes by later death saves from those by the bleeding
    dice: tuple[RecordedDie, ...] = ()
    dealt_damage: bool = False


class EndedEffect(PersistentStruct, frozen=True):
    """An effect that ended because a roll dropped its source."""

    bearer_id: int = field(name="bearer")
    effect: Effect
    event: Event  # the event that reported the effect's end
    lost_hp: int = 0  # HP lost when the effect's bonus to maximum HP ended


class PrivateRoll(PersistentStruct, frozen=True):
    """A GM's private roll, with the inputs needed to reroll it."""

    kind: str
    id: int = 0
    state: RollState = RollState.ROLLED
    outcome: str = ""
    breakdown: str = field(default="", name="working")
    dc: int = 0
    bonus: int = 0
    subject: str = ""  # the damage type, intent or injury that the roll is for
    ruleset_values: Values = field(
        default={}, name="values"
    )  # the character's variables before the roll, as needed by its component
    avoided_injury: bool = field(default=False, name="spared")  # the roll could have caused an injury but did not
    held_effects: tuple[Effect, ...] = ()  # added once a fatal roll is confirmed
    is_open: bool = False  # it can still be rerolled
    rollback_snapshot: Character | None = field(
        default=None, name="before"
    )  # restored by a reroll, if the roll did more than add an injury
    action_id: int = field(default=0, name="card")  # the action that first made the roll; a reroll corrects its report
    public_events: tuple[Event, ...] = field(default=(), name="told")  # the public events that the roll caused
    bleeding: BleedingRecord | None = None  # to replay at a reroll
    ended_effects: tuple[EndedEffect, ...] = ()  # to restore at a reroll
    row: RollTableRow | None = None  # defined by the options of /injury add

    @property
    def is_pending(self) -> bool:
        return self.state is RollState.REQUESTED or self.state is RollState.FATAL


class Care(PersistentStruct, frozen=True):
    """Standing care orders, set by /care."""

    tended: bool = False
    resting: bool = False
    bonus: int = 0
    medic: bool = False


class Character(PersistentStruct, frozen=True):
    id: int  # increases in order of creation
    name: str
    hp: int
    base_max_hp: int
    owner_id: int | None = field(default=None, name="owner")
    mook: bool = False
    group_id: int = field(default=0, name="group")  # shared by NPCs who were added together
    hidden: bool = False
    scene_id: int = field(default=0, name="place")  # the scene's channel ID; 0 for the main table
    is_new: bool = False  # has not yet completed an announced fight
    retired: bool = False
    retired_at: int | None = None  # game time at which the character's timers were paused
    resist: tuple[str, ...] = ()
    immune: tuple[str, ...] = ()
    vulnerable: tuple[str, ...] = ()
    # GM only: unsupported text from `resist`, `immune` and `vulnerable`, by field
    unparsed_defences: dict[str, str] = field(default={}, name="unread_defences")
    ruleset_values: Values = field(default={}, name="values")  # the ruleset's stats and variables

    status: Status = Status.ABLE
    status_started_at: int = field(default=0, name="since")  # 0 while the status is ABLE
    secretly_stable: bool = False  # stable, but publicly shown as dying
    beyond_healing: bool = False  # only /revive brings them back
    ended_by_death: tuple[Effect, ...] | None = None  # effects to restore while the death can still be escaped
    temp_hp: int = 0
    effects: tuple[Effect, ...] = ()
    concentration_checks: tuple[ConcentrationCheck, ...] = ()
    injuries: tuple[Injury, ...] = ()
    scars: tuple[Scar, ...] = ()
    care: Care = Care()
    rolls: tuple[PrivateRoll, ...] = ()
    unexplained_losses: dict[str, int] = {}  # public view only: stat reductions from unrevealed causes
    saves: dict[str, int] = {}  # bonuses by short save name, except the one that the `fort` stat holds
    traits: tuple[str, ...] = ()  # normalized entries; `Ruleset.list_traits` adds those stored in a flag stat
    attacks: tuple[Attack, ...] = ()  # GM only

    @property
    def is_npc(self) -> bool:
        return self.owner_id is None

    @property
    def is_dead(self) -> bool:
        return self.status is Status.DEAD

    @property
    def is_awake(self) -> bool:
        return self.status is Status.ABLE or self.status is Status.DISABLED

    @property
    def can_concentrate(self) -> bool:
        return self.is_awake and self.hp > 0

    @property
    def is_publicly_dying(self) -> bool:
        return self.status is Status.DYING or self.secretly_stable

    @property
    def wounds(self) -> tuple[Effect, ...]:
        return tuple([effect for effect in self.effects if effect.kind == BLEEDING]) if self.effects else ()

    @property
    def is_bleeding_or_dying(self) -> bool:
        return bool(self.wounds) or self.is_publicly_dying

    @property
    def max_hp(self) -> int:
        return max(0, self.base_max_hp - self.get_stat_reduction(MAX_HP_KEY))

    @property
    def fatal_rolls(self) -> list[PrivateRoll]:
        return [roll for roll in self.rolls if roll.state is RollState.FATAL]

    @property
    def active_injuries(self) -> tuple[Injury, ...]:
        """`injuries`, excluding those of fatal rolls that the GM has not confirmed."""
        unconfirmed_ids = {roll.id for roll in self.fatal_rolls}
        return (
            tuple(injury for injury in self.injuries if injury.id not in unconfirmed_ids)
            if unconfirmed_ids
            else self.injuries
        )

    def get_stat_reduction(self, key: str) -> int:
        """Return the total reduction of the stat `key` by injuries and effects."""
        reduction = self.unexplained_losses.get(key, 0)
        for injury in self.injuries:
            if key in injury.losses and all(roll.id != injury.id for roll in self.fatal_rolls):
                reduction += injury.losses[key]
        if key == MAX_HP_KEY:
            for effect in self.effects:
                reduction -= effect.max_hp
        return reduction

    def replace_fields(self, **changes: Unpack[CharacterChanges]) -> Character:
        """Return a copy with `changes` applied.

        If a field outside those of `copy_metadata_from` changes, close all open rerolls and clear `ended_by_death`.
        """
        updated = replace(self, **changes)
        is_reversible = updated.rolls or updated.ended_by_death is not None
        if is_reversible and self.copy_metadata_from(updated) != updated:
            return replace(updated.close_rerolls(), ended_by_death=None)
        return updated

    def copy_metadata_from(self, source: Character) -> Character:
        """Return a copy with the metadata of `source`: the fields that can change without closing open rerolls."""
        return replace(
            self,
            name=source.name,
            owner_id=source.owner_id,
            hidden=source.hidden,
            is_new=source.is_new,
            care=source.care,
            attacks=source.attacks,
        )

    def close_rerolls(self, kind: str | None = None) -> Character:
        """Return a copy with the rolls of `kind`, or all rolls, closed.

        A closed roll is kept only if it is pending or its injury is unrevealed.
        """
        unrevealed_ids = {injury.id for injury in self.injuries if not injury.revealed}
        rolls = []
        for roll in self.rolls:
            if kind not in (None, roll.kind):
                rolls.append(roll)
            elif roll.is_pending or roll.id in unrevealed_ids:
                rolls.append(_close_roll(roll) if roll.is_open else roll)
        return replace(self, rolls=tuple(rolls))

    def strip_roll(self, roll_id: int) -> Character:
        """Return a snapshot without the fields that a reroll restores by `roll_id` or copies as metadata."""
        effects = tuple(effect for effect in self.effects if effect.injury_id != roll_id)
        return replace(self, injuries=(), scars=(), rolls=(), effects=effects, attacks=())

    def replace_named_effects(self, effects: tuple[Effect, ...]) -> Character:
        """Set `effects` and leave rolls open. Their snapshots get the same change, so that a reroll keeps it."""

        def rebase_snapshot(snapshot: Character) -> Character:
            return replace(snapshot, effects=rebase_effects(snapshot.effects, self.effects, effects))

        rolls = []
        for roll in self.rolls:
            bleeding = roll.bleeding
            if bleeding:
                bleeding = replace(bleeding, resulting_state=rebase_snapshot(bleeding.resulting_state))
            rebased_snapshot = rebase_snapshot(roll.rollback_snapshot) if roll.rollback_snapshot else None
            rolls.append(replace(roll, rollback_snapshot=rebased_snapshot, bleeding=bleeding))
        return replace(self, effects=effects, rolls=tuple(rolls))


class NonStatusChanges(TypedDict, total=False):
    """The `Character` fields that `CharacterUpdate.set_status` does not set itself."""

    id: int
    name: str
    hp: int
    base_max_hp: int
    owner_id: int | None
    mook: bool
    group_id: int
    hidden: bool
    scene_id: int
    is_new: bool
    retired: bool
    retired_at: int | None
    resist: tuple[str, ...]
    immune: tuple[str, ...]
    vulnerable: tuple[str, ...]
    unparsed_defences: dict[str, str]
    beyond_healing: bool
    ended_by_death: tuple[Effect, ...] | None
    temp_hp: int
    effects: tuple[Effect, ...]
    concentration_checks: tuple[ConcentrationCheck, ...]
    injuries: tuple[Injury, ...]
    scars: tuple[Scar, ...]
    care: Care
    unexplained_losses: dict[str, int]
    saves: dict[str, int]
    traits: tuple[str, ...]
    attacks: tuple[Attack, ...]


class CharacterChanges(NonStatusChanges, total=False):
    """New values for the fields of a `Character`."""

    ruleset_values: Values
    status: Status
    status_started_at: int
    secretly_stable: bool
    rolls: tuple[PrivateRoll, ...]


def _close_roll(roll: PrivateRoll) -> PrivateRoll:
    return replace(roll, is_open=False, rollback_snapshot=None, bleeding=None, ended_effects=())


def rebase_effects(base: tuple[Effect, ...], old: tuple[Effect, ...], new: tuple[Effect, ...]) -> tuple[Effect, ...]:
    """Apply to `base` the additions, changes and removals of named effects between `old` and `new`."""
    old_by_id = {effect.id: effect for effect in old if effect.kind == NAMED}
    new_by_id = {effect.id: effect for effect in new if effect.kind == NAMED}
    rebased = []
    for effect in base:
        if effect.kind != NAMED or old_by_id.get(effect.id) == new_by_id.get(effect.id):
            rebased.append(effect)
        elif effect.id in new_by_id:
            rebased.append(new_by_id[effect.id])
    added = [effect for effect_id, effect in new_by_id.items() if effect_id not in old_by_id and effect not in rebased]
    return (*rebased, *added)
