"""The first argument of every command handler."""

from collections.abc import Mapping

from msgspec import Struct

from bot.campaign.model import targets
from bot.campaign.model.game import Game
from bot.campaign.model.unit_of_work import UnitOfWork
from bot.campaign.model.viewer import Caller, Member, Viewer, build_viewer
from bot.rules.core.character import Character
from bot.rules.dice.roller import DiceRoller


class CommandContext(Struct, frozen=True, eq=False):
    caller: Caller
    unit_of_work: UnitOfWork

    @property
    def viewer(self) -> Viewer:
        """The caller's view of the working game. Read it again after a change: each `Viewer` is a snapshot."""
        return self.unit_of_work.viewer

    def find_targets(
        self, target: str | tuple[int, ...], *, include_retired: bool = False, all_scenes: bool = False
    ) -> list[Character]:
        """Return the characters that `target` names or has the IDs of, and record them: a hidden one is a secret."""
        if isinstance(target, str):
            matches = targets.find_targets(self.viewer, target, include_retired=include_retired, all_scenes=all_scenes)
        else:
            matches = [
                self.viewer.get_character(character_id, include_retired=include_retired, all_scenes=all_scenes)
                for character_id in sorted(set(target))
            ]
        self.unit_of_work.named_characters += matches
        return matches

    def switch_to_character_scene(self, character_id: int) -> None:
        """Switch to the scene of `character_id`. GM screen buttons need this, because one screen serves all scenes."""
        character = self.viewer.get_character(character_id, all_scenes=True)
        self.unit_of_work.named_characters.append(character)
        self.unit_of_work.switch_scene(character.scene_id)


def create_command_context(
    game: Game, members: Mapping[int, Member], caller: Caller, dice: DiceRoller
) -> CommandContext:
    """Return a context with a new unit of work, in the scene of the caller's channel."""
    scene_id = game.resolve_scene_id(caller.channel_id, caller.parent_channel.id)
    viewer = build_viewer(game, members, caller.member.id, scene_id=scene_id, action_id=caller.id)
    return CommandContext(caller, UnitOfWork(viewer, dice))
