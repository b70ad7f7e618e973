"""Validates and applies the `saves` and `traits` of a `CharacterInput`."""

from bot.campaign.actions.character_input import CharacterInput
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.save_names import FORT_STAT_SAVES
from bot.rules.core.traits import ALLY, get_trait_name
from bot.rules.core.variables import FORT
from bot.rules.mechanics import trait_parser


def apply_saves(update: CharacterUpdate, character_input: CharacterInput) -> None:
    """Merge `character_input.saves` into the character's. The Constitution or Fortitude bonus sets the `fort` stat."""
    if not character_input.saves:
        return
    trait_parser.validate_saves(update.rules, character_input.saves)
    for name, bonus in character_input.saves.items():
        if name not in FORT_STAT_SAVES:
            update.update_fields(saves=update.character.saves | {name: bonus})
        elif character_input.stats.get(FORT.key, bonus) == bonus:
            update.update_fields(ruleset_values=update.character.ruleset_values | {FORT.key: bonus})
        else:
            raise UserError(f"fort and the {name} in saves are the same bonus, but their values differ. Give only one.")


def apply_traits(update: CharacterUpdate, character_input: CharacterInput) -> None:
    """Replace the character's traits with `character_input.traits`. An NPC that gets an owner loses `ally`."""
    entries = character_input.traits
    if entries is None:
        if not update.character.is_npc and ALLY.name in update.character.traits:
            update.update_fields(traits=tuple(entry for entry in update.character.traits if entry != ALLY.name))
        return
    trait_parser.validate_traits(update.rules, entries)
    if ALLY.name in entries and not update.character.is_npc:
        raise UserError(f"Only an NPC can be an ally, and {update.character.name} is a player’s. Leave ally out.")
    names = {get_trait_name(entry) for entry in entries}
    values = dict(update.character.ruleset_values)
    for trait in update.rules.traits.values():
        if trait.name in names:
            for variable in trait.resets:
                values.pop(variable.key, None)
            if trait.flag:
                values[trait.flag.key] = True
        elif trait.flag and trait.flag.key not in character_input.stats:  # a roster column can also set the flag
            values.pop(trait.flag.key, None)
    stored_entries = tuple(entry for entry in entries if not update.rules.traits[get_trait_name(entry)].flag)
    update.update_fields(traits=stored_entries, ruleset_values=values)


def list_gm_only_trait_changes(viewer: Viewer, character: Character, entries: tuple[str, ...]) -> list[str]:
    """Return the names of the GM-only traits that replacing the traits of `character` with `entries` would change."""
    changed_entries = set(entries) ^ set(viewer.rules.list_traits(character))
    changed_names = {get_trait_name(entry) for entry in changed_entries}
    return [name for name, trait in viewer.rules.traits.items() if name in changed_names and not trait.owner_may_edit]


def require_editable_traits(viewer: Viewer, character: Character, entries: tuple[str, ...] | None) -> None:
    if entries is None or viewer.is_gm:
        return
    if names := list_gm_only_trait_changes(viewer, character, entries):
        raise UserError(f"Only the GM can give or remove the trait {names[0]}. Ask them to change it.")
