"""Starts and ends scenes, and moves characters between them and the main table."""

from msgspec.structs import replace

from bot.campaign.actions import fights, rulings, settings
from bot.campaign.actions.fatal_expiry import find_expiry_deaths
from bot.campaign.model import targets
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult, UndoMode
from bot.campaign.model.game import MAIN_TABLE, MAX_SCENES, Clock, Scene
from bot.campaign.model.name_normalization import normalize_name
from bot.campaign.model.report_options import ExtraButton, ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core import clock
from bot.rules.core.character import Character
from bot.rules.core.effect import ExpiryCondition


def start_scene(context: CommandContext, name: str, missing_permissions: list[str]) -> CommandResult:
    caller = context.caller
    game = context.viewer.game
    _validate_scene_start(context)
    if all(channel.id != caller.parent_channel.id for channel in game.config.channels):
        settings.link_channel(context, missing_permissions)
    title = normalize_name(name, "A scene’s name")
    scene = Scene(
        caller.id, title, caller.channel_id, caller.parent_channel.id, caller.member.id, Clock(context.viewer.now)
    )
    context.unit_of_work.update_game(scenes=game.scenes | {scene.channel_id: scene})
    context.unit_of_work.switch_scene(scene.channel_id)
    context.unit_of_work.notes.append(
        "This scene has its own time, fight and undo. Press Join to bring your character."
    )
    report_options = ReportOptions(
        f"Scene started: {title}",
        Visibility.ALWAYS,
        member_id=caller.member.id,
        member_role="GM",
        extra_button=ExtraButton.JOIN_SCENE,
    )
    return CommandResult(report_options)


def _validate_scene_start(context: CommandContext) -> None:
    caller = context.caller
    game = context.viewer.game
    if scene := game.scenes.get(caller.channel_id):
        raise UserError(f"{scene.name} is played here already. Use /scene end first, or another thread.")
    if caller.in_private_thread or caller.in_fight_thread:
        raise UserError("A scene needs a channel or a public thread of its own. Make one, and use /scene start there.")
    if len(game.scenes) >= MAX_SCENES:
        raise UserError(f"A campaign has at most {MAX_SCENES} scenes at once. End one first: /scene list shows them.")
    if all(channel.id == caller.channel_id or channel.id in game.scenes for channel in game.config.channels):
        raise UserError("This channel is the main table. Use /scene start in a thread, or in another channel.")
    if (fight := game.fight) and fight.is_announced and fight.channel_id == caller.channel_id:
        raise UserError(f"{fight.name} is being fought here. Close it with /fight end first, or use a thread.")


def _require_current_scene(viewer: Viewer) -> Scene:
    if (scene := viewer.scene) is None:
        raise UserError("No scene is played here. /scene start begins one, and /scene list shows where they are.")
    return scene


def add_to_scene(context: CommandContext, target: str) -> CommandResult:
    scene = _require_current_scene(context.viewer)
    # so that `party` means the main table's
    characters = targets.find_targets(context.viewer.get_scene_viewer(MAIN_TABLE), target, all_scenes=True)
    context.unit_of_work.named_characters += characters
    if not (arrivals := [character for character in characters if character.scene_id != scene.channel_id]):
        raise UserError(f"{characters[0].name} is in {scene.name} already.")
    for character in arrivals:
        _move_character(context, character, scene.channel_id, "Joins the scene")
    return CommandResult(ReportOptions(f"Moved into {scene.name}", Visibility.EVENTS))


def get_joinable_characters(viewer: Viewer, scene_id: int) -> list[Character]:
    """Return the user's characters outside the scene `scene_id`. Raise `UserError` if there are none."""
    scene = viewer.scene
    if scene is None or scene.id != scene_id:
        raise UserError("That scene is over. /scene list shows the open ones.")
    if not (owned_characters := viewer.get_owned_characters(all_scenes=True)):
        raise UserError("You have no character to bring. Add one with /character add, or use /scene add as the GM.")
    if not (
        absent_characters := [character for character in owned_characters if character.scene_id != scene.channel_id]
    ):
        raise UserError(f"Your character is in {scene.name} already.")
    return absent_characters


def join_scene(context: CommandContext, scene_id: int, character_id: int = 0) -> CommandResult:
    if not (
        candidates := [
            character
            for character in get_joinable_characters(context.viewer, scene_id)
            if character_id in (0, character.id)
        ]
    ):
        raise UserError("That character is here already, or is no longer yours. Press Join again.")
    scene = _require_current_scene(context.viewer)
    character = targets.require_single_match(candidates, "The character to bring")
    fight = context.viewer.get_scene_viewer(character.scene_id).announced_fight
    if fight and (character.id in fight.damaged_character_ids or fight.has_turn(character.id)):
        raise UserError(f"{character.name} is in the middle of {fight.name}. Wait for its end, or ask a GM.")
    _move_character(context, character, scene.channel_id, "Joins the scene")
    if find_expiry_deaths(context, (ExpiryCondition.FIGHT_ENDS,)):
        raise UserError(f"Leaving the fight would end an effect that keeps {character.name} alive. Ask a GM.")
    return CommandResult(ReportOptions(f"Moved into {scene.name}", Visibility.EVENTS))


def remove_from_scene(context: CommandContext, target: str) -> CommandResult:
    report_options = ReportOptions(f"Moved out of {_require_current_scene(context.viewer).name}", Visibility.EVENTS)
    for character in context.find_targets(target, include_retired=True):
        _move_character(context, character, MAIN_TABLE, "Returns to the main table")
    return CommandResult(report_options)


def end_scene(context: CommandContext) -> CommandResult:
    scene = _require_current_scene(context.viewer)
    rulings.require_no_fatal_rolls(context.viewer)
    close_scene(context, scene)
    return CommandResult(ReportOptions(f"Scene over: {scene.name}", Visibility.ALWAYS, has_view_button=True))


def end_orphaned_scene(context: CommandContext, channel_id: int) -> CommandResult:
    """End the scene whose channel or thread was deleted. Pending rulings move with their characters."""
    if (scene := context.viewer.game.scenes.get(channel_id)) is None:
        raise UserError("That scene is over.")
    close_scene(context, scene)
    if other_channels := tuple(
        linked_channel for linked_channel in context.viewer.game.config.channels if linked_channel.id != channel_id
    ):
        context.unit_of_work.update_config(channels=other_channels)
    context.unit_of_work.notes.append(f"Its {'thread' if scene.is_thread else 'channel'} was deleted.")
    report_options = ReportOptions(f"Scene over: {scene.name}", Visibility.ALWAYS, respond_privately=True)
    return CommandResult(report_options, UndoMode.NONE)


def close_scene(context: CommandContext, scene: Scene) -> None:
    """Close the fight of `scene`, move its characters to the main table, and delete it."""
    caller_scene_id = context.viewer.scene_id
    context.unit_of_work.switch_scene(scene.channel_id)
    if fight := scene.fight:
        fights.close_fight(context, fight, is_encounter=fight.is_announced)
    for character in context.viewer.get_scene_characters():
        if character.id not in context.unit_of_work.removed_ids:
            _move_character(context, character, MAIN_TABLE, "" if character.is_npc else "Returns to the main table")
    context.unit_of_work.update_game(
        scenes={
            scene_id: other_scene
            for scene_id, other_scene in context.viewer.game.scenes.items()
            if scene_id != scene.channel_id
        }
    )
    context.unit_of_work.switch_scene(caller_scene_id)


def merge_into_main_table(context: CommandContext, scene: Scene) -> None:
    """Delete `scene` and its fight without running the end-of-fight hooks, so that no character's sheet changes."""
    offset_seconds = context.viewer.game.clock.now - scene.clock.now
    moved_characters = {
        character.id: replace(shift_timers(context.viewer, character, offset_seconds), scene_id=MAIN_TABLE)
        for character in context.viewer.get_scene_viewer(scene.channel_id).get_scene_characters()
    }
    other_scenes = {
        scene_id: other_scene
        for scene_id, other_scene in context.viewer.game.scenes.items()
        if scene_id != scene.channel_id
    }
    context.unit_of_work.update_game(characters=context.viewer.game.characters | moved_characters, scenes=other_scenes)


def _move_character(context: CommandContext, character: Character, scene_id: int, text: str) -> None:
    """Move `character` to `scene_id`, shifting timers to that scene's clock to preserve their remaining time."""
    origin = context.viewer.get_scene_viewer(character.scene_id)
    update = context.unit_of_work.get_character_update(character)
    if origin.fight and character.id in origin.fight.members:
        for component in context.viewer.rules.components:
            component.end_fight(update)
    update.character = replace(
        shift_timers(context.viewer, update.character, context.viewer.get_scene_viewer(scene_id).now - origin.now),
        scene_id=scene_id,
    )
    update.context = context.viewer.get_rule_context(update.character)
    update.now = update.context.now
    if text and not character.retired:
        update.add_event(text)


def shift_timers(viewer: Viewer, character: Character, seconds: int) -> Character:
    """Return `character` with every timer and `retired_at` shifted by `seconds`."""
    retired_at = None if character.retired_at is None else character.retired_at + seconds
    return replace(clock.shift_character_timers(viewer.rules, character, seconds), retired_at=retired_at)
