"""A campaign's complete game state: everything that /undo can revert."""

from enum import StrEnum
from math import inf

from msgspec import Struct, field
from msgspec.structs import replace

from bot.campaign.model.effect_request import EffectHistory
from bot.rules import RULESETS
from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import RuleContext
from bot.rules.core.monster import Monster
from bot.rules.core.persistent_struct import PersistentStruct
from bot.rules.core.roll_tables import RollTable
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.settings import BOOLEAN_CHOICES, Setting
from bot.rules.mechanics.injury_table_settings import INJURY_TABLE, get_tables_by_type

MAX_GROUP_SIZE = 100
MAX_GMS = 20
MAX_CHANNELS = 100
MAX_TABLES = 50
MAX_SCENES = 50
MAX_MONSTERS = 2_000
MAX_ENCOUNTERS = 200
MAIN_TABLE = 0  # the main table's scene ID; any other scene ID is a channel or thread ID

SCREEN = Setting("screen", "sealed", ("sealed", "open"), "Whether GM screen posts hide their rolls behind View")
OPEN = Setting("open", "true", BOOLEAN_CHOICES, "Whether any member may add a character of their own")
TURN_REMINDER = Setting("turn_reminder", "off", (), "How long a player’s turn lasts before they are pinged once more")
TURN_PING = Setting("turn_ping", "true", BOOLEAN_CHOICES, "Whether a player is pinged when their turn comes")
PLAYERS_HIT = Setting("players_hit", "true", BOOLEAN_CHOICES, "Whether players may hit the NPCs that they can see")
COMMON_SETTINGS = (SCREEN, OPEN, PLAYERS_HIT, TURN_PING, TURN_REMINDER)


class ThreadSupport(StrEnum):
    """The thread types that a channel supports."""

    ALL = "all"
    PUBLIC = "public"  # an announcement channel
    NONE = "none"  # a forum post, or a voice channel's chat


class Channel(PersistentStruct, frozen=True):
    id: int
    thread_support: ThreadSupport = field(default=ThreadSupport.ALL, name="threads")


class CampaignConfig(PersistentStruct, frozen=True):
    name: str
    ruleset_key: str = field(name="rules")
    gm_ids: tuple[int, ...] = field(name="gms")
    channels: tuple[Channel, ...]
    settings: dict[str, str] = {}


class Clock(PersistentStruct, frozen=True):
    now: int = 0  # seconds
    fight_count: int = field(default=0, name="fights")
    session: int = 1


class Turn(PersistentStruct, frozen=True):
    character_id: int = field(name="character")
    initiative: float
    group_id: int = field(default=0, name="group")  # equal for all characters that share one turn
    # If the rules moved it: the other turn's `tiebreaker`, then the action and character IDs.
    moved_before: tuple[int, ...] = ()

    @property
    def tiebreaker(self) -> tuple[int, ...]:
        return self.moved_before or (self.group_id or self.character_id, self.group_id)

    @property
    def sort_key(self) -> tuple[float, ...]:
        """The position in the order. It ends with infinity, so a longer `tiebreaker` sorts just before its prefix."""
        return -self.initiative, *self.tiebreaker, inf

    @property
    def key(self) -> int:
        """The turn's identifier in buttons. A group's key stays valid when members leave."""
        return -self.group_id if self.group_id else self.character_id


class FightVisibility(StrEnum):
    """How much the players know of a fight."""

    UNSEEN = "unseen"  # contains only hidden NPCs, so players see no fight
    QUIET = "quiet"  # tracks saves and first aid, but has no name or thread
    ANNOUNCED = "announced"


class Fight(PersistentStruct, frozen=True):
    id: int
    name: str
    channel_id: int = field(name="channel")
    round: int = 1
    round_key: int = 0  # carried by buttons, so that they expire when this fight's round ends
    # HP and status on joining, for characters changed or given a turn
    members: dict[int, tuple[int, Status]] = {}
    damaged_character_ids: tuple[int, ...] = field(default=(), name="struck")  # player characters hit during the fight
    pending_save_ids: tuple[int, ...] = field(
        default=(), name="owed"
    )  # characters who have been dying since the round began
    saved_character_ids: tuple[int, ...] = field(
        default=(), name="saved"
    )  # characters who made their death save this round
    first_aid_user_ids: tuple[int, ...] = field(default=(), name="aided")  # players who gave first aid this round
    order: tuple[Turn, ...] = ()
    joined_character_ids: tuple[int, ...] = field(
        default=(), name="joined"
    )  # player characters that have ever been in `order`
    turn: Turn | None = None
    # Other characters that began `turn`; during a hidden NPC's turn, also those of the public turn.
    shared_turn_ids: tuple[int, ...] = field(default=(), name="sharing")
    started_turn_ids: tuple[int, ...] = field(default=(), name="begun")  # characters whose turn has begun in this round
    public_turn_key: int = field(default=0, name="shown_turn")  # differs from `turn.key` during a hidden NPC's turn
    visibility: FightVisibility = field(default=FightVisibility.ANNOUNCED, name="stage")
    gm_id: int = field(default=0, name="gm")  # the GM who announced the fight

    @property
    def is_announced(self) -> bool:
        return self.visibility is FightVisibility.ANNOUNCED

    def can_admit(self, character: Character) -> bool:
        """Return whether `character` may join. An `UNSEEN` fight must not affect visible characters."""
        return character.hidden or self.visibility is not FightVisibility.UNSEEN

    @property
    def acting_character_ids(self) -> tuple[int, ...]:
        """The IDs in `turn_participant_ids` that are still in `order`."""
        return tuple(character_id for character_id in self.turn_participant_ids if self.has_turn(character_id))

    @property
    def turn_participant_ids(self) -> tuple[int, ...]:
        return (self.turn.character_id, *self.shared_turn_ids) if self.turn else ()

    @property
    def public_turn(self) -> Turn | None:
        """The current turn as players see it. During a hidden NPC's turn, this is the previous visible turn."""
        if self.turn is None or self.turn.key == self.public_turn_key:
            return self.turn
        if not self.public_turn_key:
            return None
        public_turns = [turn for turn in self.order if turn.key == self.public_turn_key]
        return min(public_turns, key=lambda turn: turn.character_id not in self.shared_turn_ids, default=self.turn)

    def restore_public_turn(self, public_turn: Turn | None) -> Fight:
        """Return a copy with `public_turn` as its turn. A hidden NPC's turn in progress then ends with that turn."""
        if public_turn is None or public_turn == self.turn:
            return self
        shared_turn_ids = tuple(
            character_id for character_id in self.turn_participant_ids if character_id != public_turn.character_id
        )
        return replace(self, turn=public_turn, shared_turn_ids=shared_turn_ids)

    def is_turn_upcoming(self, turn: Turn, *, hidden: bool) -> bool:
        """Return whether `turn` is still to be taken in this round.

        A visible character who joins during a hidden NPC's turn is not skipped because of that turn.
        """
        if self.turn is None:
            return True
        if turn.sort_key > self.turn.sort_key:
            # The hidden NPC may already have acted, before such a character joined.
            return not (hidden and turn.character_id in self.started_turn_ids)
        if hidden or turn.character_id in self.started_turn_ids:
            return False
        return self.public_turn is None or turn.sort_key > self.public_turn.sort_key

    def move_before_current_turn(self, character_id: int, action_id: int, *, hidden: bool) -> Fight:
        """Return a copy with `character_id` moved just before the current turn, unless that turn is their own.

        The current turn is `turn` if `hidden`, and `public_turn` otherwise.
        """
        current_turn = self.turn if hidden else self.public_turn
        if current_turn is None or character_id in self.turn_participant_ids or not self.has_turn(character_id):
            return self
        moved_turn = Turn(
            character_id, current_turn.initiative, moved_before=(*current_turn.tiebreaker, action_id, character_id)
        )
        other_turns = (turn for turn in self.order if turn.character_id != character_id)
        return replace(self, order=tuple(sorted([*other_turns, moved_turn], key=lambda turn: turn.sort_key)))

    def has_joined(self, character_id: int) -> bool:
        return character_id in self.joined_character_ids or self.has_turn(character_id)

    def get_turn(self, character_id: int) -> Turn | None:
        return next((turn for turn in self.order if turn.character_id == character_id), None)

    def has_turn(self, character_id: int) -> bool:
        return any(turn.character_id == character_id for turn in self.order)


class Scene(PersistentStruct, frozen=True):
    """A channel or thread with its own characters, time and fight."""

    id: int
    name: str
    channel_id: int = field(name="channel")
    parent_id: int = field(name="parent")  # a thread's parent channel; otherwise equal to `channel_id`
    gm_id: int = field(name="gm")  # the GM who started the scene; 0 after /forgetme
    clock: Clock = Clock()
    fight: Fight | None = None

    @property
    def is_thread(self) -> bool:
        return self.channel_id != self.parent_id


class Encounter(PersistentStruct, frozen=True):
    """A saved value of the `monsters` option. Only GMs may see it."""

    name: str
    monsters: str  # such as "4 zombies, wight"


def build_attempt_key(kind: str, character_id: int) -> str:
    return f"{kind}:{character_id}"


class Game(Struct, frozen=True):
    """The game state. Undo requires that it is never mutated, including its dictionaries.

    A field's encoded name is its key in stored entities and undo patches, and must not change.
    """

    config: CampaignConfig = field(name="setup")
    clock: Clock = Clock()  # of the main table
    fight: Fight | None = None  # of the main table
    scenes: dict[int, Scene] = {}  # by channel ID
    # Counts of saves and first aid, which make their buttons idempotent.
    attempt_counts: dict[str, int] = field(default_factory=dict, name="tries")
    first_aid_bonuses: dict[int, int] = field(default_factory=dict, name="bonuses")  # the last one used, by user ID
    effect_history: EffectHistory = field(default=EffectHistory(), name="effects")
    characters: dict[int, Character] = {}
    tables: dict[str, RollTable] = {}  # by lowercase name
    monsters: dict[str, Monster] = {}  # by casefolded name
    encounters: dict[str, Encounter] = {}  # by casefolded name

    @property
    def rules(self) -> Ruleset:
        return RULESETS[self.config.ruleset_key]

    def resolve_scene_id(self, channel_id: int, parent_id: int) -> int:
        """Return the scene in which a command from `channel_id`, whose parent is `parent_id`, runs."""
        if channel_id in self.scenes:
            return channel_id
        return parent_id if parent_id in self.scenes else MAIN_TABLE

    def get_scene_name(self, scene_id: int) -> str:
        return self.scenes[scene_id].name if scene_id else "the main table"

    @property
    def settings(self) -> dict[str, Setting]:
        return {setting.key: setting for setting in (*COMMON_SETTINGS, *self.rules.settings)}

    def build_rule_context(self, action_id: int = 1, scene_id: int = MAIN_TABLE) -> RuleContext:
        tables = get_tables_by_type(INJURY_TABLE.get_value(self.config.settings), self.tables) if self.tables else {}
        scene_or_game = self.scenes.get(scene_id, self)
        return RuleContext(
            self.rules,
            self.config.settings,
            scene_or_game.clock.now,
            scene_or_game.fight.id if scene_or_game.fight else 0,
            action_id,
            tables,
        )

    def get_attempt_count(self, kind: str, character_id: int) -> int:
        return self.attempt_counts.get(build_attempt_key(kind, character_id), 0)

    @property
    def main_channels(self) -> list[Channel]:
        """The channels of the main table, or all channels if every one is a scene."""
        return [channel for channel in self.config.channels if channel.id not in self.scenes] or list(
            self.config.channels
        )

    def get_channel_or_first(self, channel_id: int) -> Channel:
        """Return the campaign's channel `channel_id`, or its first channel if that one is no longer linked."""
        return next((parent for parent in self.config.channels if parent.id == channel_id), self.config.channels[0])
