"""Exports a whole campaign as one JSON file, and previews and applies its import."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from bot.campaign.actions import scenes
from bot.campaign.import_export import previews
from bot.campaign.import_export.export_schema import (
    CampaignExport,
    PackedCampaignExport,
    compute_checksum,
    format_library_size,
)
from bot.campaign.import_export.pending_operations import PendingOperation
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import MAIN_TABLE, Channel, Fight, Game, Scene
from bot.campaign.model.report_options import ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.format_upgrades import CURRENT_FORMAT
from bot.parsers.limits import MAX_BYTES
from bot.rules.core.character import Character, Status
from bot.rules.core.durations import format_count
from bot.rules.core.effect import BLEEDING
from bot.rules.core.monster import Monster
from bot.rules.core.roll_tables import RollTable
from bot.rules.core.variables import AC
from bot.rules.mechanics import bleeding

_MAX_INDENTED_BYTES = MAX_BYTES // 10


def encode_campaign(viewer: Viewer) -> bytes:
    viewer.require_gm()  # the campaign was reloaded after the command's authorization check
    game = viewer.game
    config = game.config
    characters = list(game.characters.values())
    player_ids = {character.owner_id for character in characters} | game.first_aid_bonuses.keys()
    exported = CampaignExport(
        CURRENT_FORMAT,
        config.name,
        config.ruleset_key,
        config.settings,
        game.clock,
        game.fight,
        list(game.first_aid_bonuses.items()),
        [member for member in viewer.members.values() if member.id in player_ids],
        game.effect_history,
        list(game.scenes.values()),
        [],
        [],
        encounters=list(game.encounters.values()),
    )
    # Encode items separately, because one long call would hold the GIL.
    header = msgspec.to_builtins(exported, str_keys=True)
    collections = {
        "characters": [_serialize_character(viewer, character) for character in characters],
        "tables": [msgspec.to_builtins(table, str_keys=True) for table in game.tables.values()],
        "monsters": [msgspec.to_builtins(monster) for monster in game.monsters.values()],
    }
    signature = {
        "checksum": compute_checksum(header | _encode_collections(collections, msgspec.json.Encoder(order="sorted")))
    }
    compact = msgspec.json.encode(header | _encode_collections(collections, msgspec.json.Encoder()) | signature)
    if len(compact) > MAX_BYTES:
        raise UserError(
            "This campaign is too large for one file. Remove old tables, monsters or characters, or ask for a backup."
        )
    indented = msgspec.json.format(compact, indent=1) if len(compact) <= _MAX_INDENTED_BYTES else compact
    return indented if len(indented) <= _MAX_INDENTED_BYTES else compact


def _serialize_character(viewer: Viewer, character: Character) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(character, str_keys=True) | _compute_exported_values(viewer, character)
    fields["injuries"] = [{"revealed": False} | injury for injury in fields.get("injuries", ())]
    effects = fields.get("effects", ())
    fields["wounds"] = [effect for effect in effects if effect["kind"] == BLEEDING]
    fields["effects"] = [effect for effect in effects if effect["kind"] != BLEEDING]
    return fields


def _encode_collections(
    collections: dict[str, list[Any]], encoder: msgspec.json.Encoder
) -> dict[str, list[msgspec.Raw]]:
    return {name: [msgspec.Raw(encoder.encode(value)) for value in values] for name, values in collections.items()}


def _compute_exported_values(viewer: Viewer, character: Character) -> dict[str, Any]:
    rules = viewer.rules
    values: dict[str, Any] = {"status": character.status, "max_hp": character.max_hp, "temp_hp": character.temp_hp}
    values["bleed"] = bleeding.get_bleeding_rate(character.wounds, viewer.rule_context.settings)
    values |= {stat.key: stat.get_value(character) for stat in rules.stats}
    if AC.is_assumed(character):
        del values[AC.key]
    values |= {variable.key: variable.get_value(character) for variable in rules.variables if variable.is_exported}
    for component in rules.components:
        values |= component.get_export_values(character)
    return values


class _CharacterStatus(msgspec.Struct):
    """The fields of an exported character that a preview needs."""

    id: int
    name: str
    status: Status = Status.ABLE


def build_import_preview(
    current_game: Game | None, parent: Channel, exported: PackedCampaignExport, description: list[str]
) -> PendingOperation:
    """Preview importing `exported` over `current_game`, or into the unlinked channel `parent` if that is None."""
    changes = _format_changes(current_game, parent, exported)
    return PendingOperation(
        "Import this campaign?",
        [*description, *changes],
        campaign=exported,
        campaign_fingerprint=previews.fingerprint_campaign(current_game, changes),
    )


def require_current_preview(current_game: Game | None, parent: Channel, operation: PendingOperation) -> None:
    """Raise `UserError` if importing `operation.campaign` would no longer match its preview."""
    assert operation.campaign
    actual = previews.fingerprint_campaign(current_game, _format_changes(current_game, parent, operation.campaign))
    previews.require_same_campaign(operation.campaign_fingerprint, actual)


def _format_changes(current_game: Game | None, parent: Channel, exported: PackedCampaignExport) -> list[str]:
    lines = [format_confirmation_text(current_game)]
    for scene in _find_closing_scenes(exported.scenes, current_game.config.channels if current_game else (parent,)):
        fight_suffix = " and its fight" if scene.fight else ""
        lines.append(f"{scene.name}{fight_suffix} will close. Its characters go to the main table, just as they are.")
    if len(lines) > 1:
        lines.append(
            "A scene is kept only if the campaign is played in that scene’s channel, and has another for its main "
            "table. To keep one, use /campaign link in the channel that is missing, then import the file again."
        )
    if current_game:
        exported_channels = {scene.channel_id for scene in exported.scenes}
        lines += [
            f"{scene.name} will close, as it is not in the file. To keep it, use /campaign export first."
            for scene in current_game.scenes.values()
            if scene.channel_id not in exported_channels
        ]
        if current_game.monsters or current_game.encounters:
            library_size = format_library_size(len(current_game.monsters), len(current_game.encounters))
            lines.append(f"Those in the file replace your {library_size}.")
        lines += _format_status_changes(current_game, exported)
    return lines


def _format_status_changes(current_game: Game, exported: PackedCampaignExport) -> Iterator[str]:
    characters_by_name = {character.name.casefold(): character for character in current_game.characters.values()}
    for character_json in exported.characters:
        after = msgspec.json.decode(character_json, type=_CharacterStatus)
        before = current_game.characters.get(after.id) or characters_by_name.get(after.name.casefold())
        if before and before.status is not after.status:
            yield f"{before.name} will go from {before.status} to {after.status}."


def _find_closing_scenes(exported_scenes: list[Scene], channels: Sequence[Channel]) -> list[Scene]:
    """Return the scenes outside `channels`, and one more if the main table would otherwise have no channel."""
    channel_ids = {channel.id for channel in channels}
    closing_scenes = [scene for scene in exported_scenes if scene.parent_id not in channel_ids]
    if channel_ids <= {scene.channel_id for scene in exported_scenes}:
        closing_scenes.append(next(scene for scene in exported_scenes if scene.channel_id == channels[0].id))
    return closing_scenes


def format_confirmation_text(current_game: Game | None) -> str:
    if current_game is None:
        return "Confirm starts it in this channel, with you as its GM."
    undo_command = "/undo at the main table" if current_game.scenes else "/undo"
    return (
        f"Confirm replaces {current_game.config.name} "
        f"and its {format_count(len(current_game.characters), 'character')}. "
        f"Its GMs, channels and history stay, and {undo_command} brings the rest back."
    )


def import_campaign(context: CommandContext, exported: PackedCampaignExport) -> CommandResult:
    characters = [msgspec.json.decode(character_json, type=Character) for character_json in exported.characters]
    tables = [msgspec.json.decode(table_json, type=RollTable) for table_json in exported.tables]
    monsters = [msgspec.json.decode(monster_json, type=Monster) for monster_json in exported.monsters]
    game = context.viewer.game
    member_ids = {context.caller.member.id, *context.viewer.members, *(member.id for member in exported.members)}
    fight = _filter_fight_members(member_ids, exported.fight)
    if fight:
        fight = replace(fight, channel_id=game.get_channel_or_first(fight.channel_id).id)
    context.unit_of_work.update_game(
        config=replace(game.config, name=exported.name, ruleset_key=exported.rules, settings=exported.settings),
        clock=exported.clock,
        fight=fight,
        first_aid_bonuses=dict(exported.bonuses),
        effect_history=exported.effects,
        scenes={scene.channel_id: _filter_scene_members(member_ids, scene) for scene in exported.scenes},
        characters={character.id: character for character in sorted(characters, key=lambda character: character.id)},
        tables={table.name.casefold(): table for table in tables},
        monsters={monster.name.casefold(): monster for monster in monsters},
        encounters={encounter.name.casefold(): encounter for encounter in exported.encounters},
    )
    context.unit_of_work.switch_scene(MAIN_TABLE)
    for scene in _find_closing_scenes(exported.scenes, game.config.channels):
        scenes.merge_into_main_table(context, scene)
        context.unit_of_work.gm_notes.append(f"{scene.name} is closed, and its characters are at the main table.")
    for character in context.viewer.get_scene_characters():
        if (before := game.characters.get(character.id)) and before.status is not character.status:
            context.unit_of_work.get_character_update(character)  # so that the status change is reported publicly
    context.unit_of_work.members_to_save += [
        member for member in exported.members if member.id not in context.viewer.members
    ]
    visibility = Visibility.STATUS if context.unit_of_work.updates else Visibility.NOTHING
    context.unit_of_work.gm_notes.append(f"{format_count(len(exported.characters), 'character')}. /status shows them.")
    return CommandResult(ReportOptions(f"Imported: {exported.name}", visibility, respond_privately=True))


def _filter_fight_members(member_ids: set[int], fight: Fight | None) -> Fight | None:
    """Remove user IDs outside `member_ids` from `fight`: /forgetme searches only campaigns that list the member."""
    if fight is None:
        return None
    aided = tuple(player for player in fight.first_aid_user_ids if player in member_ids)
    return replace(fight, gm_id=fight.gm_id if fight.gm_id in member_ids else 0, first_aid_user_ids=aided)


def _filter_scene_members(member_ids: set[int], scene: Scene) -> Scene:
    return replace(
        scene,
        gm_id=scene.gm_id if scene.gm_id in member_ids else 0,
        fight=_filter_fight_members(member_ids, scene.fight),
    )
