"""Fingerprints what an import would overwrite, and verifies at confirmation that it is unchanged."""

from collections.abc import Iterable
from zlib import crc32

import msgspec

from bot.campaign.actions.character_input import CharacterInput
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.game import Game
from bot.errors import UserError
from bot.rules import TRAITS
from bot.rules.core.character import Character, Status
from bot.rules.core.monster import Monster
from bot.text_formatting import format_truncated_list

Fingerprints = dict[int, int]  # keyed by character ID
_RESEND_HINT = "so nothing was imported. Send the file again for a new preview."


def get_status_change(context: CommandContext, character: Character) -> tuple[Status, Status] | None:
    """Return the old and new status of `character` as the caller may see them, or None if it is new or they match."""
    if (before := context.unit_of_work.original_game.characters.get(character.id)) is None:
        return None
    old_status = context.viewer.summarize_character(before).status
    new_status = context.viewer.summarize_character(character).status
    return None if old_status is new_status else (old_status, new_status)


def fingerprint_rows(context: CommandContext, rows: list[CharacterInput], characters: list[Character]) -> Fingerprints:
    """For each existing character, hash the values that its row overwrites and any status change.

    `characters` are the results of applying `rows`. A hit changes the hash only if the row sets current HP.
    """
    fingerprints = {}
    for row, character in zip(rows, characters, strict=True):
        if before := context.unit_of_work.original_game.characters.get(character.id):
            overwritten = [_get_stored_value(before, row, key) for key in sorted(row.get_provided_fields())]
            fingerprints[character.id] = _hash_values(
                before.owner_id, overwritten, get_status_change(context, character)
            )
    return fingerprints


def _get_stored_value(character: Character, row: CharacterInput, key: str) -> object:
    """Return the value of `character` that `key` of `row.get_provided_fields()` overwrites."""
    if key == "saves":
        return [character.saves.get(name) for name in row.saves or {}]
    if key == "trait_changes":
        return [TRAITS[name].find_entry(character) for name in row.trait_changes or {}]
    field = {"max_hp": "base_max_hp", "player": "owner_id"}.get(key, key)
    return getattr(character, field) if field in Character.__struct_fields__ else character.ruleset_values.get(key)


def fingerprint_campaign(game: Game | None, preview: list[str]) -> int:
    """Hash the IDs of the characters in `game`, its monsters and encounters, and the `preview` lines."""
    if game and (game.monsters or game.encounters):
        library = msgspec.json.encode([game.monsters, game.encounters], order="deterministic")
        return _hash_values(list(game.characters), preview, crc32(library))
    return _hash_values(list(game.characters) if game else [], preview)


def fingerprint_monsters(game: Game, monsters: Iterable[Monster]) -> dict[str, int]:
    """Hash each monster of `game` that one of `monsters` would replace. The keys are casefolded names."""
    keys = (monster.name.casefold() for monster in monsters)
    return {
        key: crc32(msgspec.json.encode(game.monsters[key], order="deterministic"))
        for key in keys
        if key in game.monsters
    }


def require_same_monsters(game: Game, monsters: list[Monster], expected: dict[str, int], ruleset_key: str) -> None:
    """Raise `UserError` if `game` no longer has the ruleset `ruleset_key` or the monster fingerprints `expected`."""
    if game.config.ruleset_key != ruleset_key:
        raise UserError(f"The campaign’s rules have changed since that preview, {_RESEND_HINT}")
    actual = fingerprint_monsters(game, monsters)
    if names := [
        monster.name
        for monster in monsters
        if expected.get(monster.name.casefold()) != actual.get(monster.name.casefold())
    ]:
        raise UserError(f"There has been a change to {format_truncated_list(names)} since that preview, {_RESEND_HINT}")


def _hash_values(*values: object) -> int:
    return crc32(msgspec.json.encode(values))


def require_same_rows(context: CommandContext, expected: Fingerprints, actual: Fingerprints) -> None:
    if changed_ids := sorted(
        character_id for character_id in expected | actual if expected.get(character_id) != actual.get(character_id)
    ):
        visible_names = {
            character.id: character.name
            for character in context.unit_of_work.get_original_viewer(context.viewer.user_id).get_visible_characters(
                all_scenes=True
            )
        }
        names = [visible_names[character_id] for character_id in changed_ids if character_id in visible_names] or [
            "a character in that file"
        ]
        raise UserError(f"There has been a change to {format_truncated_list(names)} since that preview, {_RESEND_HINT}")


def require_same_campaign(expected: int | None, actual: int) -> None:
    """Raise `UserError` if the fingerprints differ. `expected` is None if an older release stored the operation."""
    if expected not in (None, actual):
        raise UserError(
            f"The campaign’s characters, monsters, scenes or channels have changed since that preview, {_RESEND_HINT}"
        )
