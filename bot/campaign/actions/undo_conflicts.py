"""Detects and reconciles conflicts between an undo in one scene and later changes in another."""

from collections import Counter

from bot.campaign.actions import scenes
from bot.campaign.history.patches import Patch, apply_patch, decode_patch, find_modified_keys
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.game import MAIN_TABLE, MAX_ENCOUNTERS, MAX_MONSTERS, Game
from bot.errors import UserError

_INPUT_DEFAULT_KEYS = ("effects", "bonuses")  # remembered input only, so a newer value is kept
_ATTEMPT_COUNTS_KEY = "tries"  # each entry changes only in its character's scene


def apply_patch_with_scenes(game: Game, patch: Patch, command_name: str) -> Game:
    """Apply `patch` to `game`, or raise `UserError` on a conflict. `command_name` is "undo" or "redo"."""
    modified_keys = find_modified_keys(game, patch)
    for key in modified_keys:
        if key not in (*_INPUT_DEFAULT_KEYS, _ATTEMPT_COUNTS_KEY):
            raise UserError(
                f"{_format_entity_name(game, key)} has since changed in another scene, so I cannot {command_name} that."
            )
    after = apply_patch(
        game, {key: delta for key, delta in patch.items() if key == _ATTEMPT_COUNTS_KEY or key not in modified_keys}
    )
    name_counts = Counter(character.name.casefold() for character in after.characters.values())
    for character in after.characters.values():
        if character.scene_id and character.scene_id not in after.scenes:
            raise UserError(
                f"That would leave {character.name} in a scene that is over, so I cannot {command_name} it."
            )
        if name_counts[character.name.casefold()] > 1:
            raise UserError(f"Someone else is now called {character.name}, so I cannot {command_name} that.")
    if orphaned_names := _get_unlinked_scene_names(after) - _get_unlinked_scene_names(game):
        raise UserError(
            f"That would leave {min(orphaned_names)} in a channel that is not linked, so I cannot {command_name} it."
        )
    if _has_main_table_channel(game) and not _has_main_table_channel(after):
        raise UserError(f"That would leave the main table with no channel, so I cannot {command_name} it.")
    for label, count, limit in (
        ("monsters", len(after.monsters), MAX_MONSTERS),
        ("encounters", len(after.encounters), MAX_ENCOUNTERS),
    ):
        if count > limit:
            raise UserError(f"That would make more than {limit:,} {label}, so I cannot {command_name} it.")
    return after


def preserve_newcomer_timers(context: CommandContext, move_patches: list[str]) -> None:
    """Shift the timers of characters that joined this scene later, so that the clock change does not affect them.

    `move_patches` are the patches of later actions that moved a character, oldest first.
    """
    before = context.unit_of_work.get_original_viewer(None)
    seconds = context.viewer.now - before.now
    # no time change, or the scene is created or deleted
    if not seconds or (context.viewer.scene is None) != (before.scene is None):
        return
    previous_scene_ids = parse_previous_scene_ids(move_patches)
    for character in before.get_scene_characters():
        if previous_scene_ids.get(character.id, context.viewer.scene_id) != context.viewer.scene_id:
            context.unit_of_work.get_character_update(character).character = scenes.shift_timers(
                context.viewer, character, seconds
            )


def preserve_moved_timers(context: CommandContext, clock_patches: list[str]) -> None:
    """Preserve the remaining time on the timers of each character that this undo or redo moves to another scene.

    The restored timers assume both scenes' clocks at the time of the move, and either may have changed since.
    `clock_patches` are the patches of later actions that changed a clock, oldest first.
    """
    elapsed_seconds = {
        scene_id: context.unit_of_work.original_game.build_rule_context(scene_id=scene_id).now - earlier_time
        for scene_id, earlier_time in _parse_earliest_times(clock_patches).items()
        if scene_id == MAIN_TABLE or scene_id in context.unit_of_work.original_game.scenes
    }
    for character_id, restored in context.viewer.game.characters.items():
        origin = context.unit_of_work.original_game.characters.get(character_id, restored).scene_id
        if offset_seconds := elapsed_seconds.get(restored.scene_id, 0) - elapsed_seconds.get(origin, 0):
            context.unit_of_work.get_character_update(restored).character = scenes.shift_timers(
                context.viewer, restored, offset_seconds
            )


def _parse_earliest_times(clock_patches: list[str]) -> dict[int, int]:
    """Map each scene ID to its game time before the first of `clock_patches` that changed it."""
    times: dict[int, int] = {}
    for patch in map(decode_patch, clock_patches):
        for key, delta in patch.items():
            field_name, _, entity_id = key.partition(":")
            clock_delta = delta.get("clock") if field_name == "scenes" and isinstance(delta, dict) else None
            if field_name == "clock":
                clock_delta = delta
            if clock_delta == []:  # the whole clock was at its default
                clock_delta = {"now": []}
            if isinstance(clock_delta, dict) and "now" in clock_delta:
                (earlier_time,) = clock_delta["now"] or [0]
                times.setdefault(int(entity_id or MAIN_TABLE), earlier_time)
    return times


def parse_previous_scene_ids(move_patches: list[str]) -> dict[int, int]:
    """Map each character ID to its scene ID before the first of `move_patches` that moved it."""
    scene_ids: dict[int, int] = {}
    for patch in map(decode_patch, move_patches):
        for key, delta in patch.items():
            field_name, _, entity_id = key.partition(":")
            if field_name == "characters" and isinstance(delta, dict) and "place" in delta:
                (scene_id,) = delta["place"] or [MAIN_TABLE]
                scene_ids.setdefault(int(entity_id), scene_id)
    return scene_ids


def _get_unlinked_scene_names(game: Game) -> set[str]:
    linked_ids = {channel.id for channel in game.config.channels}
    return {scene.name for scene in game.scenes.values() if scene.parent_id not in linked_ids}


def _has_main_table_channel(game: Game) -> bool:
    return any(channel.id not in game.scenes for channel in game.config.channels)


def _format_entity_name(game: Game, key: str) -> str:
    field_name, _, entity_id = key.partition(":")
    if field_name == "characters":
        character = game.characters.get(int(entity_id))
        return character.name if character else "Someone in it"
    labels = {
        "setup": "The campaign’s set-up",
        "tables": "That table",
        "monsters": "That monster",
        "encounters": "That encounter",
    }
    return labels.get(field_name, "What it changed")
