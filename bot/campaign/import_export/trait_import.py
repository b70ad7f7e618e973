"""Merges the traits of an imported file into those of a character."""

from msgspec.structs import replace

from bot.campaign.actions.character_input import CharacterInput
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.traits import ALLY, get_trait_name


def merge_trait_changes(rules: Ruleset, row: CharacterInput, character: Character | None) -> CharacterInput:
    """Return `row` with `trait_changes` resolved to the complete `traits` of `character`, which is None if it is new.

    `traits` is None if the list does not change.
    """
    current_entries = rules.list_traits(character) if character else ()
    entries_by_name: dict[str, str | None] = {get_trait_name(entry): entry for entry in current_entries}
    if row.player:
        entries_by_name.pop(ALLY.name, None)
    entries_by_name |= row.trait_changes or {}
    for name, trait in rules.traits.items():
        if trait.flag and trait.flag.key in row.stats:
            entries_by_name[name] = name if row.stats[trait.flag.key] else None
    entries = tuple(entry for name, entry in entries_by_name.items() if entry and name in rules.traits)
    is_changed = row.trait_changes and set(entries) != set(current_entries)
    return replace(row, traits=entries if is_changed else None, trait_changes=None)


def restore_trait_variables(update: CharacterUpdate, before: Character) -> None:
    """Restore the variables, such as shield damage, of each trait whose entry is the same as in `before`."""
    restored_values = {
        variable.key: before.ruleset_values[variable.key]
        for trait in update.rules.traits.values()
        if trait.find_entry(before) == trait.find_entry(update.character)
        for variable in trait.resets
        if variable.key in before.ruleset_values
    }
    update.update_fields(ruleset_values=update.character.ruleset_values | restored_values)
