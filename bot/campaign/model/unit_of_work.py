"""The pending changes of one command. They take effect only when they are committed."""

from typing import TypedDict, Unpack

from msgspec.structs import replace

from bot.campaign.model.effect_request import EffectHistory
from bot.campaign.model.game import CampaignConfig, Channel, Clock, Encounter, Fight, Game, Scene, Turn
from bot.campaign.model.operations import Hit, Operation
from bot.campaign.model.reports import Report
from bot.campaign.model.tally import Tallies
from bot.campaign.model.viewer import Member, Viewer
from bot.rules.core.character import Character, Injury
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.monster import Monster
from bot.rules.core.roll_tables import RollTable
from bot.rules.dice.recording import CharacterDice
from bot.rules.dice.roller import DiceRoller
from bot.storage.writes import DatabaseWrite


class GameChanges(TypedDict, total=False):
    config: CampaignConfig
    clock: Clock
    fight: Fight | None
    scenes: dict[int, Scene]
    attempt_counts: dict[str, int]
    first_aid_bonuses: dict[int, int]
    effect_history: EffectHistory
    characters: dict[int, Character]
    tables: dict[str, RollTable]
    monsters: dict[str, Monster]
    encounters: dict[str, Encounter]


class ConfigChanges(TypedDict, total=False):
    name: str
    gm_ids: tuple[int, ...]
    channels: tuple[Channel, ...]
    settings: dict[str, str]


class FightChanges(TypedDict, total=False):
    round: int
    round_key: int
    pending_save_ids: tuple[int, ...]
    saved_character_ids: tuple[int, ...]
    first_aid_user_ids: tuple[int, ...]
    order: tuple[Turn, ...]
    joined_character_ids: tuple[int, ...]
    turn: Turn | None
    shared_turn_ids: tuple[int, ...]
    started_turn_ids: tuple[int, ...]
    public_turn_key: int


class UnitOfWork:
    def __init__(self, viewer: Viewer, dice: DiceRoller) -> None:
        self.original_game = viewer.game
        # The caller's view of the working game, whose characters exclude `updates` until `flush_updates` is called.
        self.viewer = viewer
        self.action_id = viewer.rule_context.action_id
        self.dice = dice
        self.character_dice: dict[int, CharacterDice] = {}  # by character ID
        self.operations: list[Operation] = []  # journaled, so that the adjustment of an earlier hit can replay them
        self.updates: dict[int, CharacterUpdate] = {}
        self.always_reported_ids: set[int] = set()  # in the public report even if they have no events
        self.removed_ids: set[int] = set()
        self.named_characters: list[Character] = []  # the characters that the command's options refer to
        self.named_injuries: list[Injury] = []
        self.notes: list[str] = []  # included in the public and GM reports
        self.gm_notes: list[str] = []
        self.caller_notes: list[str] = []  # sent privately to the caller
        self.members_to_save: list[Member] = []
        self.extra_changes: list[DatabaseWrite] = []
        self.corrected_action_id = 0  # ID of the action whose private roll this command replaces
        self.corrected_reports: list[Report] = []
        self.tally_changes: Tallies = {}  # to the counts of earlier actions, by an adjustment, an undo or a redo

    def get_original_viewer(self, user_id: int | None) -> Viewer:
        """Return the view of `original_game` for `user_id`, or the public view if `user_id` is None."""
        return self.viewer.derive_viewer(self.original_game, user_id)

    def get_character_update(self, character: Character, *, always_report: bool = False) -> CharacterUpdate:
        update = self.updates.get(character.id)
        if update is None:
            dice = self.character_dice.setdefault(character.id, CharacterDice(self.dice))
            update = CharacterUpdate(character, self.viewer.get_rule_context(character), dice)
            self.updates[character.id] = update
        if always_report:
            self.always_reported_ids.add(character.id)
        return update

    def record_operation(self, operation: Operation) -> None:
        """Append `operation`. Consecutive equal hits on different targets are stored as one."""
        previous = self.operations[-1] if self.operations else None
        if isinstance(operation, Hit) and isinstance(previous, Hit) and previous.target_hit == operation.target_hit:
            self.operations[-1] = Hit(previous.character_ids + operation.character_ids, operation.target_hit)
        else:
            self.operations.append(operation)

    def get_active_characters(self) -> list[Character]:
        """Return the current state of the scene's non-retired characters, including hidden ones."""
        updates = self.updates
        characters = (
            updates[character.id].character if character.id in updates else character
            for character in self.viewer.get_scene_characters()
        )
        return [character for character in characters if not character.retired]

    def get_current_character(self, character_id: int) -> Character | None:
        update = self.updates.get(character_id)
        return update.character if update else self.viewer.game.characters.get(character_id)

    def flush_updates(self) -> dict[int, Character]:
        """Write `updates` and `removed_ids` into the working game, and return the changed characters by ID."""
        game = self.viewer.game
        changed_characters = {
            character_id: update.character
            for character_id, update in self.updates.items()
            if update.character != game.characters.get(character_id)
        }
        if changed_characters or self.removed_ids:
            characters = game.characters | changed_characters
            for character_id in self.removed_ids:
                del characters[character_id]
            self.viewer = self.viewer.replace_characters(characters)
        return changed_characters

    def set_game(self, game: Game) -> None:
        self._set_viewer(self.viewer.replace_game(game, self.viewer.scene_id))

    def switch_scene(self, scene_id: int) -> None:
        """Run the rest of the command in the scene `scene_id`, whose undo stack then receives it."""
        self._set_viewer(self.viewer.replace_game(self.viewer.game, scene_id))

    def _set_viewer(self, viewer: Viewer) -> None:
        self.viewer = viewer
        for update in self.updates.values():
            update.context = viewer.get_rule_context(update.character)

    def update_game(self, **changes: Unpack[GameChanges]) -> None:
        self.set_game(replace(self.viewer.game, **changes))

    def update_config(self, **changes: Unpack[ConfigChanges]) -> None:
        self.update_game(config=replace(self.viewer.game.config, **changes))

    def set_clock(self, clock: Clock) -> None:
        if scene := self.viewer.scene:
            self._set_scene(replace(scene, clock=clock))
        else:
            self.update_game(clock=clock)

    def set_time(self, now: int) -> None:
        self.set_clock(replace(self.viewer.clock, now=now))

    def set_fight(self, fight: Fight | None) -> None:
        if scene := self.viewer.scene:
            self._set_scene(replace(scene, fight=fight))
        else:
            self.update_game(fight=fight)

    def update_fight(self, **changes: Unpack[FightChanges]) -> None:
        if fight := self.viewer.fight:
            self.set_fight(replace(fight, **changes))

    def _set_scene(self, scene: Scene) -> None:
        self.update_game(scenes=self.viewer.game.scenes | {scene.channel_id: scene})
