"""A player's import of one character. It calls the add and edit handlers, so that their authorization applies."""

from typing import NamedTuple

from msgspec.structs import replace

from bot.campaign.actions import roster
from bot.campaign.actions.character_input import CharacterInput
from bot.campaign.import_export.trait_import import merge_trait_changes, restore_trait_variables
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.name_normalization import build_search_key, normalize_name
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.mechanics.defence_parser import DEFENCE_KINDS


class PlayerImport(NamedTuple):
    character: Character
    notes: list[str]  # on the values that were not imported
    result: CommandResult


def import_player_character(context: CommandContext, rows: list[CharacterInput]) -> PlayerImport:
    """Add or update the character in `rows`."""
    if len(rows) != 1:
        raise UserError(
            f"That file holds {len(rows):,} characters. Import only your own, or ask the GM to import them."
        )
    (row,) = rows
    if row.mook or row.hidden:
        raise UserError("That character is a mook or hidden, which is for the GM’s NPCs. Import your own character.")
    if row.player and row.player.id != context.viewer.user_id:
        raise UserError("That file names someone else as the player. Only the GM imports a character for them.")
    row = replace(row, stats={key: value for key, value in row.stats.items() if key in context.viewer.rules.options})
    if existing := _find_owned_by_name(context.viewer, normalize_name(row.name or "")):
        return _update_character(context, existing, row)
    if not (row.max_hp or (row.hp or 0) > 0):
        raise UserError("A new character needs a maximum HP. Fill it in.")
    row = merge_trait_changes(context.viewer.rules, row, None)
    result = roster.add_characters(context, replace(row, player=context.caller.member))
    (new_character,) = [
        update.character
        for character_id, update in context.unit_of_work.updates.items()
        if character_id not in context.unit_of_work.original_game.characters
    ]
    return PlayerImport(new_character, [], result)


def _find_owned_by_name(viewer: Viewer, name: str) -> Character | None:
    matches = [
        character
        for character in viewer.get_owned_characters(all_scenes=True)
        if build_search_key(character.name) == build_search_key(name)
    ]
    return min(matches, key=lambda character: character.name.casefold() != name.casefold(), default=None)


def _update_character(context: CommandContext, character: Character, row: CharacterInput) -> PlayerImport:
    context.viewer.require_in_scene(character)
    stats = [stat for stat in context.viewer.rules.stats if stat.key in row.stats]
    rules = context.viewer.rules
    trait_changes = row.trait_changes or {}
    editable_input = CharacterInput(
        max_hp=row.max_hp,
        stats={stat.key: row.stats[stat.key] for stat in stats if stat.owner_may_edit},
        saves=row.saves,
        trait_changes={name: entry for name, entry in trait_changes.items() if rules.traits[name].owner_may_edit},
    )
    editable_input = merge_trait_changes(rules, editable_input, character)
    if not editable_input.get_provided_fields():
        raise UserError(f"That file has nothing that you can change about {character.name}. Give their maximum HP.")
    result = roster.edit_characters(context, character.name, roster.preserve_damage(editable_input, character))
    update = context.unit_of_work.updates[character.id]
    restore_trait_variables(update, character)
    updated = update.character
    notes = ["Damage, temporary HP, injuries and effects come from play here, not from the file."]
    ignored_labels = [
        stat.label for stat in stats if stat.get_value(updated) != row.stats[stat.key] and not stat.owner_may_edit
    ]
    ignored_labels += [kind for kind in DEFENCE_KINDS if getattr(row, kind) not in (None, getattr(updated, kind))]
    ignored_labels += [
        name
        for name, entry in trait_changes.items()
        if name not in row.stats and rules.traits[name].find_entry(updated) != entry
    ]
    if ignored_labels:
        notes.append(f"Not imported, as only the GM can change it: {', '.join(ignored_labels)}.")
    return PlayerImport(updated, notes, result)
