"""A read-only snapshot of a finalized command, from which its reports and its commit are built."""

from collections.abc import Mapping

from msgspec import Struct

from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import Game
from bot.campaign.model.operations import Operation
from bot.campaign.model.reports import Report
from bot.campaign.model.tally import Tally
from bot.campaign.model.viewer import Caller, Member, Viewer
from bot.rules.core.character import Character, Injury
from bot.rules.core.events import Event
from bot.rules.dice.recording import DieResult
from bot.storage.writes import DatabaseWrite


class CharacterOutcome(Struct, frozen=True):
    """The final state of a `CharacterUpdate`."""

    character: Character
    events: tuple[Event, ...]
    has_view_button: bool
    drop_count: int


class CommandOutcome(Struct, frozen=True, kw_only=True, eq=False):
    """The fields other than `caller` and `result` are immutable copies of those of `UnitOfWork`."""

    caller: Caller
    result: CommandResult
    viewer: Viewer  # the caller's view of the final game
    original_game: Game
    updates: Mapping[int, CharacterOutcome]
    always_reported_ids: frozenset[int]
    removed_ids: frozenset[int]
    named_characters: tuple[Character, ...]
    named_injuries: tuple[Injury, ...]
    notes: tuple[str, ...]
    gm_notes: tuple[str, ...]
    caller_notes: tuple[str, ...]
    members_to_save: tuple[Member, ...]
    extra_changes: tuple[DatabaseWrite, ...]
    corrected_action_id: int
    corrected_reports: tuple[Report, ...]
    tally_changes: Mapping[int, Tally]  # by character ID
    operations: tuple[Operation, ...]
    rolled_dice: Mapping[int, tuple[DieResult, ...]]  # by character ID

    def get_original_viewer(self, user_id: int | None) -> Viewer:
        """Return the view of `original_game` for `user_id`, or the public view if `user_id` is None."""
        return self.viewer.derive_viewer(self.original_game, user_id)

    def get_current_viewer(self, user_id: int | None) -> Viewer:
        return self.viewer.derive_viewer(self.viewer.game, user_id)

    def get_current_character(self, character_id: int) -> Character | None:
        """Return the final state of `character_id`, even if the command updated and then removed it."""
        update = self.updates.get(character_id)
        return update.character if update else self.viewer.game.characters.get(character_id)
