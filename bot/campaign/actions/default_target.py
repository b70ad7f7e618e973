"""Selects the caller's characters when a command has no `target`."""

from collections.abc import Callable

from bot.campaign.model.viewer import Viewer
from bot.rules.core.character import Character


def find_owned_in_scene(viewer: Viewer, predicate: Callable[[Character], bool] | None = None) -> list[Character]:
    """Return the user's characters in this scene that satisfy `predicate`.

    If all matches are in other scenes, raise a `UserError` that names the scene.
    """
    matches = list(filter(predicate, viewer.get_owned_characters(all_scenes=True)))
    scene_matches = [character for character in matches if character.scene_id == viewer.scene_id]
    if matches and not scene_matches:
        viewer.require_in_scene(matches[0])
    return scene_matches
