"""A game filtered to what one member may see. All lookups, lists and errors for that member go through `Viewer`."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bot.campaign.model.game import MAIN_TABLE, Channel, Clock, Fight, Game, Scene
from bot.campaign.model.reports import CharacterSummary, build_character_summary
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.character_update import RuleContext
from bot.rules.core.public_view import build_public_view
from bot.rules.core.roll_tables import SESSIONS, RollTableRow
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.value_types import Feature, Headings

_ROW_FEATURE_PREDICATES: frozendict[Feature, Callable[[RollTableRow], bool]] = frozendict(
    {
        Feature.SESSIONS: lambda row: row.unit == SESSIONS,
        Feature.TREATMENT: lambda row: row.cure_dc is not None,
    }
)


class Member(NamedTuple):
    id: int
    username: str
    nickname: str


class Role(Enum):
    """Who may use a command or a button."""

    GM = auto()
    MEMBER = auto()  # any member in the campaign's channels; the handler checks character ownership
    ANYONE = auto()  # requires no campaign


class OptionSensitivity(Enum):
    """When a GM's option forces a private response. Discord shows the options of a public response to everyone."""

    NEVER = auto()
    ALWAYS = auto()
    IF_NPC = auto()  # if a target is an NPC
    IF_HIDDEN = auto()  # if it names a hidden NPC
    IF_UNREVEALED = auto()  # if it names an unrevealed injury


class Caller(NamedTuple):
    """The user and channel of an interaction."""

    id: int  # the interaction's ID
    member: Member
    guild_id: int
    channel_id: int  # may be a thread
    parent_channel: Channel  # a thread's parent; otherwise the channel itself
    in_private_thread: bool = False
    token: str = ""
    in_fight_thread: bool = False
    role: Role = Role.GM  # the role that the command or button requires
    option_sensitivities: frozenset[OptionSensitivity] = frozenset()  # of the supplied options


class Viewer(Struct, frozen=True, eq=False):
    """An immutable view of `game` for `user_id` from the scene `scene_id`. Create one with `build_viewer`."""

    game: Game
    members: Mapping[int, Member]
    user_id: int | None  # None in the public view
    is_gm: bool
    scene_id: int
    rules: Ruleset
    rule_context: RuleContext
    scene: Scene | None  # None at the main table
    fight: Fight | None  # announced or not
    announced_fight: Fight | None

    def derive_viewer(self, game: Game, user_id: int | None) -> Viewer:
        """Return the view of `game` for `user_id` from this scene, which is empty if `game` lacks it."""
        is_gm = user_id in game.config.gm_ids
        return _create_viewer(game, self.members, user_id, self.scene_id, self.rule_context.action_id, is_gm=is_gm)

    def replace_game(self, game: Game, scene_id: int) -> Viewer:
        """Return this user's view of `game` from `scene_id`. `is_gm` is kept, so it is constant during a command."""
        return _create_viewer(game, self.members, self.user_id, scene_id, self.rule_context.action_id, is_gm=self.is_gm)

    def replace_characters(self, characters: dict[int, Character]) -> Viewer:
        """Return a copy whose game has `characters`. It reuses `rule_context`, which does not depend on them."""
        return replace(self, game=replace(self.game, characters=characters))

    def get_scene_viewer(self, scene_id: int) -> Viewer:
        if scene_id == self.scene_id:
            return self
        return build_viewer(
            self.game, self.members, self.user_id, scene_id=scene_id, action_id=self.rule_context.action_id
        )

    def get_rule_context(self, character: Character) -> RuleContext:
        """Return the `RuleContext` for the scene `character.scene_id`, with that scene's clock and fight."""
        return (
            self.rule_context
            if character.scene_id == self.scene_id
            else self.game.build_rule_context(self.rule_context.action_id, character.scene_id)
        )

    @property
    def clock(self) -> Clock:
        return self.game.scenes.get(self.scene_id, self.game).clock

    @property
    def is_thread_scene(self) -> bool:
        """Whether the scene is in a thread. Such a scene has no separate fight thread, so ticks are posted in it."""
        return self.scene is not None and self.scene.is_thread

    @property
    def now(self) -> int:
        """The scene's game time, in seconds."""
        return self.rule_context.now

    @property
    def round_key(self) -> int:
        """The number that identifies the current round in buttons."""
        return self.fight.round_key if self.fight else self.now

    def get_scene_characters(self) -> list[Character]:
        """Return all characters in the scene. This includes hidden and retired ones, so never show it to a player."""
        characters, scene_id = self.game.characters.values(), self.scene_id
        return (
            [character for character in characters if character.scene_id == scene_id]
            if self.game.scenes
            else list(characters)
        )

    def has_feature(self, feature: Feature) -> bool:
        """Return whether the ruleset has `feature`, or a row of a custom injury table requires it."""
        if self.rules.has_feature(feature) or feature not in _ROW_FEATURE_PREDICATES:
            return self.rules.has_feature(feature)
        rows = [row for table in self.rule_context.injury_tables.values() for row in table.rows]
        injured_characters = (
            self.get_visible_state(character) for character in self.get_visible_characters() if character.injuries
        )
        injuries = [injury for character in injured_characters for injury in character.injuries]
        if feature is Feature.SESSIONS and any(injury.edited_unit == SESSIONS for injury in injuries):
            return True
        rows += [injury.row for injury in injuries if injury.row]
        return any(map(_ROW_FEATURE_PREDICATES[feature], rows))

    def get_headings(self, characters: list[Character]) -> Headings:
        """Return the ruleset's headings for a single target in `characters`, or the default headings for several."""
        visible_characters = [character for character in characters if not character.hidden] or characters
        return self.rules.health.get_headings(visible_characters[0]) if len(visible_characters) == 1 else Headings()

    def require_gm(self) -> None:
        if not self.is_gm:
            raise UserError("Only this campaign’s GM can do that. /help lists what you can do.")

    def get_visible_characters(self, *, include_retired: bool = False, all_scenes: bool = False) -> list[Character]:
        characters = list(self.game.characters.values()) if all_scenes else self.get_scene_characters()
        if not self.is_gm:
            return [character for character in characters if not character.hidden and not character.retired]
        return characters if include_retired else [character for character in characters if not character.retired]

    def get_owned_characters(self, *, all_scenes: bool = False) -> list[Character]:
        return [
            character
            for character in self.get_visible_characters(all_scenes=all_scenes)
            if character.owner_id == self.user_id and not character.is_npc
        ]

    def require_in_scene(self, character: Character) -> None:
        if character.scene_id != self.scene_id:
            location = (
                f"in {self.game.get_scene_name(character.scene_id)}" if character.scene_id else "at the main table"
            )
            instruction = "the GM’s /scene add" if self.scene else "the GM’s /scene remove there"
            raise UserError(f"{character.name} is {location}. Do that there, or bring them here with {instruction}.")

    def require_control(self, character: Character, verb: str) -> None:
        if not self.is_gm and character.owner_id != self.user_id:
            raise UserError(f"{character.name} is not your character. Ask the GM to {verb} them.")

    @property
    def can_act(self) -> bool:
        """Whether the user is a GM, or owns a conscious character in this scene."""
        return self.is_gm or any(character.is_awake for character in self.get_owned_characters())

    def require_conscious_character(self) -> None:
        if self.is_gm:
            return
        if not (owned_characters := self.get_owned_characters()):
            for character in self.get_owned_characters(all_scenes=True):
                self.require_in_scene(character)
            raise UserError("You have no character in this campaign. Add one with /character add, or ask the GM.")
        if not any(character.is_awake for character in owned_characters):
            raise UserError("Your character is down and cannot do that. Ask another player, or the GM.")

    def get_current_turn_key(self) -> int:
        """Return the current turn's key, or 0 before a round's first turn. Players never see a hidden NPC's turn."""
        if (fight := self.fight) is None:
            return 0
        if not self.is_gm:
            return fight.public_turn_key
        return fight.turn.key if fight.turn else 0

    def get_acting_characters(self) -> list[Character]:
        """Return the visible, non-retired characters of the current turn that are still in the order and the scene.

        Dead characters are omitted unless all are dead.
        """
        key, order = self.get_current_turn_key(), self.fight.order if self.fight else ()
        candidates = (self.game.characters.get(turn.character_id) for turn in order if turn.key == key)
        scene_characters = [
            character
            for character in candidates
            if character and not character.retired and character.scene_id == self.scene_id
        ]
        visible_characters = [character for character in scene_characters if self.is_gm or not character.hidden]
        return [character for character in visible_characters if not character.is_dead] or visible_characters

    def get_acting_character_id(self) -> int:
        """Return the ID of the first of `get_acting_characters()`, or 0."""
        return next((character.id for character in self.get_acting_characters()), 0)

    def get_display_context(self, character: Character) -> RuleContext:
        context = self.get_rule_context(character)
        return (
            self.rules.dying.get_owner_context(context)
            if self.user_id and character.owner_id == self.user_id
            else context
        )

    def get_visible_state(self, character: Character) -> Character:
        return character if self.is_gm else build_public_view(self.get_display_context(character), character)

    def summarize_character(self, character: Character) -> CharacterSummary:
        return build_character_summary(self.get_display_context(character), character, for_gm=self.is_gm)

    def get_character(self, character_id: int, *, include_retired: bool = False, all_scenes: bool = False) -> Character:
        character = self.game.characters.get(character_id)
        if (
            character is None
            or (character.retired and not (include_retired and self.is_gm))
            or (character.hidden and not self.is_gm)
        ):
            raise UserError("That character is no longer in play. /status shows who is.")
        if not all_scenes:
            self.require_in_scene(character)
        return character


def build_viewer(
    game: Game, members: Mapping[int, Member], user_id: int | None, *, scene_id: int = MAIN_TABLE, action_id: int = 1
) -> Viewer:
    """Return the view of `user_id`, or the public view if it is None. An unknown `scene_id` means the main table."""
    if scene_id not in game.scenes:
        scene_id = MAIN_TABLE
    return _create_viewer(game, members, user_id, scene_id, action_id, is_gm=user_id in game.config.gm_ids)


def _create_viewer(
    game: Game, members: Mapping[int, Member], user_id: int | None, scene_id: int, action_id: int, *, is_gm: bool
) -> Viewer:
    scene = game.scenes.get(scene_id)
    # A command may start or end its own scene. A missing scene must not use the main table's fight.
    scene_or_game = game if scene_id == MAIN_TABLE else scene
    fight = scene_or_game.fight if scene_or_game else None
    announced_fight = fight if fight and fight.is_announced else None
    rule_context = game.build_rule_context(action_id, scene_id)
    return Viewer(game, members, user_id, is_gm, scene_id, game.rules, rule_context, scene, fight, announced_fight)
