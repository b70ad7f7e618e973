"""The schema of a campaign export, and validation of an uploaded one. Parsing runs in the worker process."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from bot.campaign.import_export.monster_validation import validate_encounter, validate_monster
from bot.campaign.import_export.table_validation import validate_row, validate_table
from bot.campaign.model.effect_request import EffectHistory
from bot.campaign.model.game import MAX_ENCOUNTERS, MAX_MONSTERS, MAX_SCENES, MAX_TABLES, Clock, Encounter, Fight, Scene
from bot.campaign.model.limits import MAX_INJURIES_AND_SCARS, count_injuries_and_scars
from bot.campaign.model.viewer import Member
from bot.errors import UserError
from bot.format_upgrades import CURRENT_FORMAT, upgrade_export
from bot.parsers.file_loader import JsonContent, load_file
from bot.parsers.tabular_data import prefix_error_location
from bot.rules import RULESETS
from bot.rules.core.character import MAX_CHARACTERS, MAX_HP, Character
from bot.rules.core.durations import DAY, format_count
from bot.rules.core.effect import Effect
from bot.rules.core.monster import Monster
from bot.rules.core.roll_tables import RollTable
from bot.rules.core.ruleset import Ruleset
from bot.rules.dice import amounts
from bot.rules.mechanics import damage_parser, defence_parser, trait_parser
from bot.rules.mechanics.effect_durations import MAX_INTERVAL_SECONDS, MAX_REQUIRED_SUCCESSES, MIN_INTERVAL_SECONDS
from bot.rules.mechanics.injury_bonus import INJURY_BONUS, normalize_bonus_setting
from bot.text_formatting import format_truncated_list, quote_input

# Hidden NPCs, dead mooks and older releases can put a campaign over its limits, and it must still be importable.
MAX_EXPORTED_CHARACTERS = 5 * MAX_CHARACTERS
MAX_EXPORTED_INJURIES = 4 * MAX_INJURIES_AND_SCARS
_UNMODIFIED_FILE_HINT = "Use the file just as /campaign export gave it."
_MAX_LISTED_NAMES = 20


class _ExportHeader(msgspec.Struct):
    """The small fields of an export. GMs and channels are omitted, because the importing campaign keeps its own."""

    format: int
    name: str
    rules: str
    settings: dict[str, str]
    clock: Clock
    fight: Fight | None
    bonuses: list[tuple[int, int]]
    members: list[Member]
    effects: EffectHistory
    scenes: list[Scene]


class CampaignExport(_ExportHeader):
    characters: list[Character]
    tables: list[RollTable]
    monsters: list[Monster] = []
    encounters: list[Encounter] = []


class PackedCampaignExport(_ExportHeader):
    """A `CampaignExport` whose large collections stay raw JSON: decoding them in one call would hold the GIL."""

    characters: list[msgspec.Raw]
    tables: list[msgspec.Raw]
    monsters: list[msgspec.Raw] = []
    encounters: list[Encounter] = []


def compute_checksum(document: dict[str, Any]) -> str:
    """Return the SHA-256 of `document` as canonical JSON, so that whitespace and line endings do not affect it."""
    return hashlib.sha256(msgspec.json.encode(document, order="sorted")).hexdigest()


def parse_export(filename: str, data: bytes) -> CampaignExport:
    content = load_file(filename, data)
    document = content.value if isinstance(content, JsonContent) else None
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise UserError("That is not a file from /campaign export. For a roster or an actor, use /character import.")
    if document["format"] > CURRENT_FORMAT:
        raise UserError(
            f"That file is from a newer Bleedout (format {document['format']}). The host must upgrade first."
        )
    if document.pop("checksum", None) != compute_checksum(document):
        raise UserError(
            f"That file has been edited since it was exported: its checksum does not match. {_UNMODIFIED_FILE_HINT}"
        )
    try:
        exported = msgspec.convert(_merge_wounds_into_effects(upgrade_export(document)), CampaignExport, str_keys=True)
    except msgspec.ValidationError as error:
        raise UserError(f"That file is damaged: {error}. {_UNMODIFIED_FILE_HINT}") from None
    if exported.rules not in RULESETS:
        raise UserError("That file uses rules that this Bleedout does not have. The host must upgrade first.")
    _validate_limits(exported)
    for table in exported.tables:
        validate_table(table)
    return replace(
        exported,
        settings={
            key: normalize_bonus_setting(value) if key == INJURY_BONUS.key else value
            for key, value in exported.settings.items()
        },
        characters=[_validate_character(RULESETS[exported.rules], character) for character in exported.characters],
        monsters=_validate_named_items(
            "monster", exported.monsters, partial(validate_monster, RULESETS[exported.rules])
        ),
        encounters=_validate_named_items("encounter", exported.encounters, validate_encounter),
    )


def _validate_named_items[Item: (Monster, Encounter)](
    label: str, items: list[Item], validate_item: Callable[[Item], Item]
) -> list[Item]:
    """Return the result of `validate_item` for each of `items`. Raise `UserError` if two have the same name."""
    items_by_key: dict[str, Item] = {}
    for item in items:
        with prefix_error_location(f"The {label} {quote_input(item.name)}"):
            valid_item = validate_item(item)
            if valid_item.name.casefold() in items_by_key:
                raise UserError(f"the name is in the file twice. {_UNMODIFIED_FILE_HINT}")
            items_by_key[valid_item.name.casefold()] = valid_item
    return list(items_by_key.values())


def _validate_character(rules: Ruleset, character: Character) -> Character:
    """Return `character` with its defences normalized and its effects, saves and traits validated.

    A checksum can be forged, and the rules assume that every stored defence, effect and trait parses.
    """
    defences_by_kind: dict[str, Any] = {}
    unparsed = {
        kind: text for kind, text in character.unparsed_defences.items() if kind in defence_parser.DEFENCE_KINDS
    }
    for kind in defence_parser.DEFENCE_KINDS:
        if stored := getattr(character, kind):
            with prefix_error_location(f"The character {quote_input(character.name)}"):
                defences_by_kind[kind], unsupported = defence_parser.parse_supported_defences("; ".join(stored), kind)
            if unsupported:
                unparsed[kind] = "; ".join(unsupported)
    with prefix_error_location(f"The character {quote_input(character.name)}"):
        trait_parser.validate_saves(rules, character.saves)
        trait_parser.validate_traits(rules, character.traits)
    for injury in character.injuries:
        if injury.row:
            validate_row(injury.row, f"The injury {quote_input(injury.name)} on {quote_input(character.name)}")
    rolls = tuple(
        replace(roll, rollback_snapshot=roll.rollback_snapshot and _validate_character(rules, roll.rollback_snapshot))
        for roll in character.rolls
    )
    for effect in (*character.effects, *(held_effect for roll in rolls for held_effect in roll.held_effects)):
        with prefix_error_location(f"The effect {quote_input(effect.name)} on {quote_input(character.name)}"):
            _validate_effect(rules, effect)
    return replace(character, **defences_by_kind, unparsed_defences=unparsed, rolls=rolls)


def _validate_effect(rules: Ruleset, effect: Effect) -> None:
    _validate_affliction_fields(rules, effect)
    if effect.damage:
        damage_parser.parse_damage(rules, effect.damage)
    if effect.healing:
        amounts.check_not_negative(amounts.parse_amount(effect.healing))
    for kind in defence_parser.DEFENCE_KINDS:
        for stored in getattr(effect, kind):
            if defence_parser.parse_defences(stored, kind) != (stored,):
                raise UserError(f"I cannot apply {quote_input(stored)} under {kind}. {_UNMODIFIED_FILE_HINT}")


def _validate_affliction_fields(rules: Ruleset, effect: Effect) -> None:
    if effect.interval_seconds:
        has_valid_interval = MIN_INTERVAL_SECONDS <= effect.interval_seconds <= MAX_INTERVAL_SECONDS
    else:
        has_valid_interval = not (effect.next_tick_at or effect.max_hp_per_tick or effect.levels_per_tick)
    max_levels_per_tick = 1 if effect.name.casefold() in rules.leveled_effects else 0
    for field_name, is_valid in (
        ("interval_seconds", has_valid_interval),
        ("max_hp_per_tick", abs(effect.max_hp_per_tick) <= MAX_HP),
        ("levels_per_tick", 0 <= effect.levels_per_tick <= max_levels_per_tick),
        ("required_successes", 1 <= effect.required_successes <= MAX_REQUIRED_SUCCESSES),
        ("success_count", 0 <= effect.success_count < effect.required_successes),
    ):
        if not is_valid:
            raise UserError(f"{field_name} cannot be {getattr(effect, field_name)}. {_UNMODIFIED_FILE_HINT}")


def _validate_limits(exported: CampaignExport) -> None:
    for label, count, limit in (
        ("characters", len(exported.characters), MAX_EXPORTED_CHARACTERS),
        ("members", max(len(exported.members), len(exported.bonuses)), MAX_EXPORTED_CHARACTERS),
        ("injuries and scars", count_injuries_and_scars(exported.characters), MAX_EXPORTED_INJURIES),
        ("tables", len(exported.tables), MAX_TABLES),
        ("scenes", len(exported.scenes), MAX_SCENES),
        ("monsters", len(exported.monsters), MAX_MONSTERS),
        ("encounters", len(exported.encounters), MAX_ENCOUNTERS),
    ):
        if count > limit:
            raise UserError(f"That file holds {count:,} {label}, and I can import at most {limit:,}.")


def _merge_wounds_into_effects(document: dict[str, Any]) -> dict[str, Any]:
    """Move each character's `wounds`, which the file lists separately, into its `effects`."""
    for character in msgspec.convert(document.get("characters"), list[Any]):
        if isinstance(character, dict) and character.get("wounds"):
            character["effects"] = [*character.get("effects", ()), *character.pop("wounds")]
    return document


def parse_packed_export(filename: str, data: bytes) -> tuple[PackedCampaignExport, list[str]]:
    """Parse an export, and return its packed form and its summary lines."""
    exported = parse_export(filename, data)
    collections: dict[str, Any] = {
        "characters": _encode_items(exported.characters),
        "tables": _encode_items(exported.tables),
        "monsters": _encode_items(exported.monsters),
    }
    return PackedCampaignExport(**asdict(exported) | collections), _format_export_summary(exported)


def _encode_items(values: list[Any]) -> list[msgspec.Raw]:
    return [msgspec.Raw(msgspec.json.encode(value)) for value in values]


def format_library_size(monster_count: int, encounter_count: int) -> str:
    return f"{format_count(monster_count, 'monster')} and {format_count(encounter_count, 'encounter')}"


def _format_export_summary(exported: CampaignExport) -> list[str]:
    characters = exported.characters
    names = ", ".join(character.name for character in characters[:_MAX_LISTED_NAMES])
    lines = [
        f"{exported.name}: {exported.rules} rules, day {1 + exported.clock.now // DAY:,}, "
        f"{format_count(len(exported.tables), 'table')}.",
        f"{format_count(len(characters), 'character')}: {names}{', …' if len(characters) > _MAX_LISTED_NAMES else ''}",
    ]
    if exported.monsters or exported.encounters:
        lines.append(f"It keeps {format_library_size(len(exported.monsters), len(exported.encounters))}.")
    unparsed = [
        f"{character.name}’s {quote_input(text)}"
        for character in characters
        for text in character.unparsed_defences.values()
    ]
    if unparsed:
        lines.append(
            f"Unsupported defences are left out, and noted on the GM’s sheet: {format_truncated_list(unparsed)}."
        )
    return lines
