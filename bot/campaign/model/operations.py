"""The operations that a command applied to characters, stored in its journal entry so that they can be replayed.

The structs are stored as arrays: a tag must not change, and a new field goes last, with a default.
"""

from enum import StrEnum

import msgspec
from msgspec.structs import replace

from bot.campaign.model.game import FightVisibility, Turn
from bot.rules.core.effect import Effect, ExpiryCondition
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.save_rules import HitSave
from bot.rules.core.value_types import Damage, DamageScale, HealingSource, SkillCheck
from bot.rules.dice.recording import DieResult


class _CompactStruct(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A struct that is stored as an array, without its trailing default values."""


class TargetHit(_CompactStruct, frozen=True):
    """What a hit deals to one target, after its saving throw and before its defences. `TargetHit(None)` is a miss."""

    damage: Damage | None
    effects: tuple[Effect, ...] = ()  # such as persistent damage
    halved_effects: tuple[Effect, ...] = ()  # replace `effects` if the hit is halved
    reaction: str = ""  # the key of the reaction with which the target takes the hit
    save: HitSave | None = None  # its result is in `damage`
    requires_trait: bool = False  # `reaction` came from a trait's button, so it applies only if the trait does
    # After a relative adjustment of a hit with a save, the value of `damage` for each result of that save.
    damage_by_save_scale: dict[DamageScale, Damage] = {}

    def replace_save_scale(self, scale: DamageScale) -> TargetHit:
        """Return this hit as it would be, adjustments included, if the result of its save were `scale`."""
        if self.damage is None:
            return self
        return replace(self, damage=self.damage_by_save_scale.get(scale) or self.damage._replace(save_scale=scale))


MISS = TargetHit(None)


class CharacterOperation(_CompactStruct, frozen=True):
    character_ids: tuple[int, ...]


class Hit(CharacterOperation, frozen=True, tag="hit"):
    target_hit: TargetHit


class HitAdjustment(CharacterOperation, frozen=True, tag="adjust"):
    """Replaces what the action `hit_action_id` dealt to the one character in `character_ids`."""

    hit_action_id: int
    target_hit: TargetHit
    by_player: bool = False
    added_dice: dict[int, dict[int, list[DieResult]]] = {}  # the replay's new dice, by action ID and character ID
    # By action ID and character ID, the result of each save against a hit that the replay resolved.
    save_scales: dict[int, dict[int, DamageScale]] = {}
    drop_changes: dict[int, int] = {}  # by character ID, the change that the replay made to the number of drops


class Healing(CharacterOperation, frozen=True, tag="heal"):
    amount: int | None  # None restores all HP
    source: HealingSource


class Treatment(CharacterOperation, frozen=True, tag="treat"):
    check: SkillCheck
    injury_name: str | None


class EffectAddition(CharacterOperation, frozen=True, tag="effect"):
    effect: Effect
    expiry: ExpiryCondition
    seconds: int


class EffectRemoval(CharacterOperation, frozen=True, tag="remove"):
    key: str
    is_secret: bool


class ConcentrationSave(CharacterOperation, frozen=True, tag="concentrate"):
    check_action_id: int
    check_number: int


class TurnStartOperation(CharacterOperation, frozen=True, tag="start"):
    turn: Turn


class TurnEndOperation(CharacterOperation, frozen=True, tag="end"):
    pass


class RuleCallKind(StrEnum):
    RESOLVED_HIT = "down"
    HIT_DICE = "hit dice"
    STRAIN = "strain"
    CONSTITUTION = "constitution"
    DEATH_EFFECT = "death effect"
    DEATH_ESCAPE = "escape"
    INJURY_ROLL = "roll injury"
    INJURY_ADDITION = "add injury"
    INJURY_DURATION = "injury duration"
    WOUND = "wound"
    BLEEDING_STOP = "stop bleeding"
    DEATH_SAVE_DUE = "save due"


class RuleCall(CharacterOperation, frozen=True, tag="rule"):
    """A call of one rule, whose arguments are `number`, `key` and `row`."""

    kind: RuleCallKind
    number: int | None = None
    key: str = ""
    row: RollTableRow | None = None


class RulingKind(StrEnum):
    REVEAL = "reveal"
    CONFIRM = "confirm"
    REPLACE = "replace"
    ANSWER = "answer"


class Ruling(CharacterOperation, frozen=True, tag="ruling"):
    """A GM's action on the private roll `roll_id`, or on all private rolls if that is None."""

    kind: RulingKind
    roll_id: int | None = None
    choice: str | None = None


class BarrierCause(StrEnum):
    DEATH_SAVE = "death save"
    FAILED_CONCENTRATION = "concentration"
    FIRST_AID = "first aid"
    HP_EDIT = "hp edit"
    KILL = "kill"
    REVIVAL = "revival"


class Barrier(CharacterOperation, frozen=True, tag="barrier"):
    """An event after which the characters' earlier hits cannot be adjusted."""

    cause: BarrierCause


class SceneOperation(_CompactStruct, frozen=True):
    """An operation on every active character of the scene."""


class RoundEnd(SceneOperation, frozen=True, tag="round"):
    pass


class FightOpening(SceneOperation, frozen=True, tag="open"):
    visibility: FightVisibility


class FightAnnouncement(SceneOperation, frozen=True, tag="announce"):
    requires_death_saves: bool


class FightEnd(SceneOperation, frozen=True, tag="close"):
    is_encounter: bool


class SessionEnd(SceneOperation, frozen=True, tag="session"):
    pass


class TimeSkip(SceneOperation, frozen=True, tag="skip"):
    """No earlier hit of the scene can be adjusted."""


class StepEnd(SceneOperation, frozen=True, tag="step"):
    """Separates a hit from the end of the turn in the same action. Concentration and turn moves are resolved here."""


Operation = (
    Hit
    | HitAdjustment
    | Healing
    | Treatment
    | EffectAddition
    | EffectRemoval
    | ConcentrationSave
    | TurnStartOperation
    | TurnEndOperation
    | RuleCall
    | Ruling
    | Barrier
    | RoundEnd
    | FightOpening
    | FightAnnouncement
    | FightEnd
    | SessionEnd
    | TimeSkip
    | StepEnd
)


class ActionRecord(_CompactStruct, frozen=True):
    """The `record` column of a journal entry. It contains secrets, so it is in no report or export."""

    operations: tuple[Operation, ...] = ()
    dice: dict[int, msgspec.Raw] = {}  # each character's `DieResult` list, decoded only when it is replayed
    # In an undo or redo entry, the IDs of the action that the record was copied from. Otherwise 0.
    action_id: int = 0
    actor_id: int = 0
    entered_amount: str = ""  # of a player's hit; suggested to that player only
