"""Previews and applies the import of a roster file, and exports a roster."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from random import Random

from msgspec.structs import asdict, replace

from bot.campaign.actions import roster
from bot.campaign.actions.amount_validation import warn_about_custom_defences
from bot.campaign.actions.character_allocation import CharacterAllocator
from bot.campaign.actions.character_input import CharacterInput, format_regeneration, format_traits
from bot.campaign.actions.fights import is_retired_dead_mook
from bot.campaign.actions.npc_numbering import number_visible_first, renumber_npcs
from bot.campaign.actions.regeneration_effect import apply_regeneration
from bot.campaign.import_export import player_import, previews
from bot.campaign.import_export.pending_operations import PendingOperation
from bot.campaign.import_export.roster_groups import assign_group_ids, expand_counted_rows, get_group_name
from bot.campaign.import_export.trait_import import merge_trait_changes, restore_trait_variables
from bot.campaign.model.attack_labels import format_attack
from bot.campaign.model.command_context import CommandContext, create_command_context
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.name_normalization import build_search_key, normalize_name
from bot.campaign.model.report_options import ReportOptions, Visibility
from bot.campaign.model.viewer import Caller, Member, Viewer
from bot.errors import UserError
from bot.parsers.roster import Roster, RosterRow, serialize_roster
from bot.parsers.roster_rows import RowErrorCollector
from bot.rules import STATS
from bot.rules.core.character import MAX_HP, Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import format_count
from bot.rules.core.traits import get_trait_name
from bot.rules.core.value_types import CRITICAL_HITS, CriticalRule
from bot.rules.core.variables import LEVEL
from bot.rules.dice.categories import PRECISION
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import defence_parser
from bot.rules.mechanics.attack_validation import is_attack_supported
from bot.text_formatting import capitalize_first, format_truncated_list, quote_input


def parse_player_id(text: str) -> int | None:
    match = re.search(r"<@!?([0-9]{1,18}|[1-8][0-9]{18})>|^([0-9]{17,18}|[1-8][0-9]{18})$", text)
    return int(match[1] or match[2]) if match else None


def find_player(viewer: Viewer, text: str) -> Member | None:
    """Return the campaign member that the player cell `text` identifies, or None unless exactly one matches."""
    key = str(parse_player_id(text) or build_search_key(text.lstrip("@")))
    matches = [
        member
        for member in viewer.members.values()
        if key in (str(member.id), build_search_key(member.username), build_search_key(member.nickname))
    ]
    return matches[0] if len(matches) == 1 else None


def build_roster_preview(
    viewer: Viewer, caller: Caller, parsed_roster: Roster, players: Mapping[str, Member | None]
) -> PendingOperation:
    """Build the preview from a dry run of the import, so that it matches what Confirm does."""
    supported_rows = tuple(omit_unsupported_values(viewer, row) for row in parsed_roster.rows)
    parsed_roster = expand_counted_rows(replace(parsed_roster, rows=supported_rows))
    rows = [_convert_row_to_input(viewer, row, players.get(row.player)) for row in parsed_roster.rows]
    dry_run = create_command_context(viewer.game, viewer.members, caller, DiceRoller(Random()))
    lines = list(parsed_roster.notes)
    if viewer.is_gm:
        characters = import_roster(dry_run, rows, parsed_roster.row_numbers)
    else:
        own_character, notes, _ = player_import.import_player_character(dry_run, rows)
        characters = [own_character]
        lines += notes
    lines += _format_side_effects(dry_run, rows, characters)
    lines += format_unsupported_values(viewer, parsed_roster.rows)
    defences = [
        text
        for row in parsed_roster.rows
        for kind in defence_parser.DEFENCE_KINDS
        for text in row.get_value(kind) or ()
    ]
    warn_about_custom_defences(dry_run, defences)
    lines += dry_run.unit_of_work.caller_notes
    for row, character in zip(parsed_roster.rows, characters, strict=True):
        lines.append(_format_row_preview(dry_run, row, character, players.get(row.player)))
    lines.insert(0, "Nothing is saved until you press Confirm.")
    return PendingOperation(
        f"Import {format_count(len(rows), 'character')}?",
        lines,
        rows,
        is_own_character=not viewer.is_gm,
        row_fingerprints=previews.fingerprint_rows(dry_run, rows, characters),
    )


def confirm_roster_import(context: CommandContext, operation: PendingOperation) -> CommandResult:
    """Apply `operation.roster`, unless it would now overwrite a value that its preview did not show."""
    if operation.is_own_character:
        character, _, result = player_import.import_player_character(context, operation.roster)
        characters = [character]
    else:
        context.viewer.require_gm()
        characters = import_roster(context, operation.roster)
        title = f"Imported {format_count(len(operation.roster), 'character')}"
        result = CommandResult(ReportOptions(title, Visibility.STATUS, respond_privately=True))
    actual = previews.fingerprint_rows(context, operation.roster, characters)
    expected = operation.row_fingerprints
    if expected is None:  # before 0.4.0, only the preview text recorded which characters were updated
        expected = {}
        for character in characters:
            is_listed = any(line.startswith(f"{character.name} (updated, ") for line in operation.preview)
            if is_listed and character.id in actual:
                expected[character.id] = actual[character.id]
    previews.require_same_rows(context, expected, actual)
    return result


def _format_side_effects(
    context: CommandContext, rows: list[CharacterInput], characters: list[Character]
) -> Iterator[str]:
    """Yield status changes and renumbering. They are listed first, because a preview can span pages."""
    for character in characters:
        if change := previews.get_status_change(context, character):
            yield f"{character.name} will go from {change[0]} to {change[1]}."
    old_names = {
        character_id: character.name
        for character_id, character in context.unit_of_work.original_game.characters.items()
    }
    old_names = {
        character.id: normalize_name(row.name or "") for row, character in zip(rows, characters, strict=True)
    } | old_names
    renamed = [
        f"{old_names[character_id]} to {update.character.name}"
        for character_id, update in context.unit_of_work.updates.items()
        if old_names[character_id] != update.character.name
    ]
    if renamed and context.viewer.is_gm:
        renamed_list = format_truncated_list(renamed)
        yield f"Hidden NPCs are numbered after those that players can see, which renames {renamed_list}."


def format_unsupported_values(viewer: Viewer, rows: Sequence[RosterRow]) -> Iterator[str]:
    """Yield a line that names the stats, saves and traits in `rows` that the campaign's ruleset lacks, if any."""
    rules = viewer.rules
    labels = [STATS[key].label for key in sorted({key for row in rows for key in row.stats} - rules.options)]
    labels += [f"{name} save" for row in rows for name in row.saves if name not in rules.save_names]
    labels += [name for row in rows for name, entry in row.traits.items() if entry and name not in rules.traits]
    if labels:
        yield f"Left out, as the {rules.key} rules do not use it: {', '.join(dict.fromkeys(labels))}."


def omit_unsupported_values(viewer: Viewer, row: RosterRow) -> RosterRow:
    """Return `row` without the defences and attacks that the campaign's ruleset does not support, with remarks."""
    row = _omit_unsupported_defences(viewer, row)
    attacks = tuple(attack for attack in row.attacks if is_attack_supported(viewer.rules, attack))
    if attacks == row.attacks:
        return row
    names = ", ".join(quote_input(attack.name) for attack in row.attacks if attack not in attacks)
    remark = f"left out of attacks, since the {viewer.rules.key} rules do not support it: {names}"
    return replace(row, attacks=attacks, remarks=(*row.remarks, remark))


def _omit_unsupported_defences(viewer: Viewer, row: RosterRow) -> RosterRow:
    """Return `row` without the defences that the campaign's ruleset does not support, adding a note for each."""
    unsupported_types: dict[str, str] = {}
    if PRECISION in viewer.rules.damage_types:
        unsupported_types |= {"resist": PRECISION, "vulnerable": PRECISION}
    if viewer.rules.health.critical is not CriticalRule.DOUBLED:
        unsupported_types["immune"] = CRITICAL_HITS
    for kind, damage_type in unsupported_types.items():
        defences = row.get_value(kind) or ()
        supported = tuple(
            defence for defence in defences if defence_parser.parse_stored_defence(defence).type != damage_type
        )
        if supported != defences:
            remark = (
                f"left out of {kind}, since the {viewer.rules.key} rules do not support it: {quote_input(damage_type)}"
            )
            row = replace(row, remarks=(*row.remarks, remark), **{kind: supported})
    return row


def _convert_row_to_input(viewer: Viewer, row: RosterRow, player: Member | None) -> CharacterInput:
    """Convert `row`, omitting the saves and traits that the campaign's ruleset lacks."""
    omitted_fields = ("player", "remarks", "saves", "traits", "hp_dice", "attacks", "count")
    fields = {name: value for name, value in asdict(row).items() if name not in omitted_fields}
    saves = {name: bonus for name, bonus in row.saves.items() if name in viewer.rules.save_names}
    trait_changes = {name: entry for name, entry in row.traits.items() if name in viewer.rules.traits}
    return CharacterInput(
        player=player,
        saves=saves or None,
        trait_changes=trait_changes or None,
        attacks=row.attacks or None,
        group_name=get_group_name(row),
        **fields,
    )


def _format_row_preview(context: CommandContext, row: RosterRow, character: Character, player: Member | None) -> str:
    is_new = character.id not in context.unit_of_work.original_game.characters
    caller = context.caller.member  # may not be in `members` yet
    owner = player or (
        caller if character.owner_id == caller.id else context.viewer.members.get(character.owner_id or 0)
    )
    owner_label = "NPC" if character.is_npc else f"played by {owner.nickname if owner else 'a member'}"
    facts = [
        f"{character.hp}/{character.max_hp} {context.viewer.rules.health.unit}",
        *context.viewer.rules.list_facts(character, is_complete=True),
    ]
    before = context.unit_of_work.original_game.characters.get(character.id)
    if before and (before.hp, before.max_hp) != (character.hp, character.max_hp):
        facts[0] += f" (was {before.hp}/{before.max_hp})"
    if character.temp_hp:
        facts.append(f"{character.temp_hp} temporary")
    facts += format_traits(character)
    remarks = [*_format_npc_abilities(row, character), *row.remarks]
    notes = [f"{capitalize_first(remark).rstrip('.')}." for remark in remarks]
    if before:
        retained_names = set(map(get_trait_name, context.viewer.rules.list_traits(character)))
        old_entries = context.viewer.rules.list_traits(before)
        if removed_entries := [entry for entry in old_entries if get_trait_name(entry) not in retained_names]:
            notes.insert(0, f"Loses {', '.join(removed_entries)}.")
    if row.player and player is None and context.viewer.is_gm:
        notes.append(f"No single member is called {quote_input(row.player)}. Pick the player after Confirm.")
    change_label = "new" if is_new else "updated"
    return f"{character.name} ({change_label}, {owner_label}): {', '.join(facts)}. {' '.join(notes)}".strip()


def _format_npc_abilities(row: RosterRow, character: Character) -> Iterator[str]:
    """Yield the preview's remarks on `row.regeneration` and `row.attacks`, which only an NPC receives."""
    if row.regeneration and character.is_npc and not character.is_dead:
        yield format_regeneration(row.regeneration)
    elif row.regeneration:
        yield f"left out, as it is for living NPCs: {format_regeneration(row.regeneration)}"
    if row.attacks and character.is_npc:
        yield f"attacks: {'; '.join(map(format_attack, row.attacks))}"
    elif row.attacks:
        yield "its attacks are left out, as only NPCs keep them"


def _apply_npc_abilities(viewer: Viewer, update: CharacterUpdate, row: CharacterInput) -> None:
    if not update.character.is_npc:
        return
    if row.attacks:
        update.update_fields(attacks=row.attacks)
    if row.regeneration and not update.character.is_dead:
        apply_regeneration(viewer, update, row.regeneration)


def import_roster(
    context: CommandContext, rows: list[CharacterInput], row_numbers: Sequence[int] = ()
) -> list[Character]:
    name_allocator = CharacterAllocator(context)
    updates = []
    bad_rows = RowErrorCollector()
    characters_by_key = {
        build_search_key(character.name): character
        for character in context.viewer.game.characters.values()
        if not is_retired_dead_mook(character)
    }
    names_in_file = {normalize_name(row.name or "").casefold() for row in rows}
    new_names = [
        (name, bool(row.hidden))
        for row in rows
        if not name_allocator.find_by_name(name := normalize_name(row.name or ""))
    ]
    replacement_names = number_visible_first(new_names)
    for row, row_number in zip_longest(rows, row_numbers):
        name = normalize_name(row.name or "")
        name = replacement_names.get(name, name)
        existing = name_allocator.find_by_name(name)
        if (
            existing is None
            and (similar := characters_by_key.get(build_search_key(name)))
            and similar.name.casefold() not in names_in_file
        ):
            existing = characters_by_key.pop(build_search_key(name))
        with bad_rows.capture_error(row_number, name):
            if existing is None:
                if not (row.max_hp or (row.hp or 0) > 0):
                    raise UserError("a new character needs a maximum HP. Fill it in.")
                character_input = merge_trait_changes(context.viewer.rules, row, None)
                update = roster.create_character(context, name_allocator, replace(character_input, name=name))
            elif existing.id in context.unit_of_work.updates:
                raise UserError("the name is in the file twice. Give each character their own.")
            else:
                context.viewer.require_in_scene(existing)
                update = context.unit_of_work.get_character_update(existing, always_report=True)
                has_gained_level = LEVEL.key in row.stats and int(row.stats[LEVEL.key]) > LEVEL.get_value(existing)
                character_input = roster.preserve_damage(row, existing) if has_gained_level else row
                character_input = merge_trait_changes(context.viewer.rules, character_input, existing)
                roster.apply_character_input(context, name_allocator, update, replace(character_input, name=None))
                restore_trait_variables(update, existing)
            _apply_npc_abilities(context.viewer, update, row)
            updates.append(update)
    bad_rows.raise_errors()
    assign_group_ids(rows, updates)
    renumber_npcs(context, name_allocator)
    return [update.character for update in updates]


def export_roster(viewer: Viewer) -> bytes:
    """Return the roster file. It contains base values, because reductions from injuries are reapplied on import."""
    return serialize_roster(
        _build_roster_row(viewer, character) for character in viewer.get_visible_characters(all_scenes=True)
    )


def _format_player_cell(viewer: Viewer, character: Character) -> str:
    if character.owner_id is None:
        return ""
    owner = viewer.members.get(character.owner_id)
    return f"{owner.username} <@{owner.id}>" if owner else f"<@{character.owner_id}>"


def _build_roster_row(viewer: Viewer, character: Character) -> RosterRow:
    """Build the row of `character`. HP above the base maximum are left blank, because an import would reject them."""
    return RosterRow(
        character.name,
        character.base_max_hp,
        max(character.hp, -MAX_HP) if character.hp <= character.base_max_hp else None,
        character.temp_hp,
        {stat.key: stat.get_value(character) for stat in viewer.rules.stats if not stat.is_assumed(character)},
        _format_player_cell(viewer, character),
        character.mook,
        character.hidden,
        character.resist,
        character.immune,
        character.vulnerable,
        saves=character.saves,
        attacks=character.attacks,
        traits={
            name: None if trait.flag else trait.find_entry(character) for name, trait in viewer.rules.traits.items()
        },
    )
