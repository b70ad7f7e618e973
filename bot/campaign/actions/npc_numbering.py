"""Numbers visible NPCs consecutively, so that no gap reveals a hidden NPC with the same name stem."""

from collections import defaultdict
from typing import NamedTuple

from bot.campaign.actions import fights
from bot.campaign.actions.character_allocation import CharacterAllocator
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.name_normalization import split_numbered_name
from bot.rules.core.character import Character


class _NumberedCharacter(NamedTuple):
    number: int
    stem: str
    character: Character


def renumber_npcs(context: CommandContext, name_allocator: CharacterAllocator) -> None:
    """Give revealed NPCs the next visible numbers, and renumber hidden ones after them.

    Call once per command, after the last `roster.apply_character_input`.
    """
    stems = {
        parsed_name[0].casefold()
        for update in context.unit_of_work.updates.values()
        if _has_new_visible_name(context, update.character)
        and (parsed_name := split_numbered_name(update.character.name))
    }
    for entries in _group_by_stem(context, stems).values():
        _renumber_group(context, name_allocator, sorted(entries, key=lambda entry: entry.number))


def _has_new_visible_name(context: CommandContext, character: Character) -> bool:
    before = context.unit_of_work.original_game.characters.get(character.id)
    return not character.hidden and (before is None or before.hidden or before.name != character.name)


def _is_revealed(context: CommandContext, character: Character) -> bool:
    """Return whether this command unhid `character` without renaming it; an explicit name is preserved."""
    before = context.unit_of_work.original_game.characters.get(character.id)
    return before is not None and before.hidden and not character.hidden and before.name == character.name


def _group_by_stem(context: CommandContext, stems: set[str]) -> dict[str, list[_NumberedCharacter]]:
    groups: dict[str, list[_NumberedCharacter]] = defaultdict(list)
    if not stems:
        return groups
    characters = context.viewer.game.characters | {
        character_id: update.character for character_id, update in context.unit_of_work.updates.items()
    }
    for character in characters.values():
        if character.id in context.unit_of_work.removed_ids or fights.is_retired_dead_mook(character):
            continue
        if (parsed_name := split_numbered_name(character.name)) and parsed_name[0].casefold() in stems:
            stem, number = parsed_name
            groups[stem.casefold()].append(_NumberedCharacter(number, stem, character))
    return groups


def _renumber_group(
    context: CommandContext, name_allocator: CharacterAllocator, entries: list[_NumberedCharacter]
) -> None:
    """Renumber `entries`, which must share a stem and be sorted by number."""
    numbers = {entry.number for entry in entries}

    def is_in_sequence(entry: _NumberedCharacter) -> bool:
        """Return False for a name such as Unit 731, whose number is not a sequence index."""
        return bool(entry.character.group_id) or entry.number - 1 in numbers or entry.number + 1 in numbers

    revealed = [entry for entry in entries if _is_revealed(context, entry.character) and is_in_sequence(entry)]
    revealed_ids = {entry.character.id for entry in revealed}
    used_numbers = {
        entry.number for entry in entries if not (entry.character.hidden or entry.character.id in revealed_ids)
    }
    highest_number = max(used_numbers, default=0)
    for entry in revealed:
        # An unused lower number was public before the NPC was hidden.
        is_known = entry.number < highest_number and entry.number not in used_numbers
        number = entry.number if is_known else highest_number + 1
        if number != entry.number:
            name_allocator.rename_character(
                entry.character, f"{entry.stem} {number}", "to follow those that players can see"
            )
        used_numbers.add(number)
        highest_number = max(highest_number, number)
    for entry in (entry for entry in entries if entry.character.hidden):
        if entry.number in used_numbers or (is_in_sequence(entry) and entry.number <= highest_number):
            highest_number += 1
            used_numbers.add(highest_number)
            name_allocator.rename_character(
                entry.character, f"{entry.stem} {highest_number}", "as hidden NPCs are numbered last"
            )
        elif is_in_sequence(entry):
            highest_number = entry.number


def number_visible_first(new_names: list[tuple[str, bool]]) -> dict[str, str]:
    """Map old names to new ones, so that each consecutive sequence of numbers starts with its visible characters.

    `new_names` contains `(name, is_hidden)` for each character to be created.
    """
    groups: dict[str, list[tuple[bool, int, str]]] = defaultdict(list)
    for name, is_hidden in new_names:
        if parsed_name := split_numbered_name(name):
            groups[parsed_name[0].casefold()].append((is_hidden, parsed_name[1], name))
    replacements: dict[str, str] = {}
    for group in groups.values():
        sorted_names = sorted((number, name) for _, number, name in group)
        first_number = sorted_names[0][0]
        if [number for number, _ in sorted_names] == list(range(first_number, first_number + len(group))):
            pairs = zip(sorted(group), sorted_names, strict=True)
            replacements |= {old: new for (_, _, old), (_, new) in pairs if old != new}
    return replacements
