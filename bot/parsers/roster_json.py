"""Parses JSON character sheets as a roster, selecting the parser for each sheet's format."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from bot.errors import UserError
from bot.parsers.cells import clean_cell
from bot.parsers.character_builders.dnd_beyond import parse_dnd_beyond
from bot.parsers.character_builders.pathbuilder import parse_pathbuilder
from bot.parsers.foundry.actors import detect_game_system, parse_actor
from bot.parsers.foundry.json_accessor import JsonAccessor, detect_document_type, format_unknown_document_error
from bot.parsers.roster_rows import Roster, RosterBuilder, RosterRow
from bot.parsers.tabular_data import prefix_error_location
from bot.rules.core.character import MAX_CHARACTERS
from bot.text_formatting import quote_input

_PF1_ESTIMATE_NOTE = (
    "Pathfinder numbers are estimates: buffs and world settings can change them. Check them against the sheet."
)
_MAX_REMARKS = 10


class _DetectedSheet(NamedTuple):
    node: JsonAccessor
    parse_sheet: Callable[[JsonAccessor, str], RosterRow]
    document_type: str


def parse_character_sheets(value: object) -> Roster:
    """Parse `value`, which is one character sheet or a list of them."""
    documents = value if isinstance(value, list) and value else [value]
    # One sheet beyond the limit is kept, so that `RosterBuilder` raises the limit error.
    sheets = [_detect_sheet_format(JsonAccessor(document)) for document in documents[: MAX_CHARACTERS + 1]]
    builder = RosterBuilder()
    for sheet_number, (node, parse_sheet, document_type) in enumerate(sheets, 1):
        name = clean_cell(node["name"].text)
        with prefix_error_location(
            f"The {document_type} {quote_input(name)}" if name else f"{document_type.capitalize()} {sheet_number}"
        ):
            builder.add_row(_truncate_remarks(parse_sheet(node, name)), f"{document_type} {sheet_number}")
    is_estimate = any(detect_game_system(sheet.node) == "pf1" for sheet in sheets)
    return Roster(tuple(builder.rows), (_PF1_ESTIMATE_NOTE,) if is_estimate else ())


def _detect_sheet_format(document: JsonAccessor) -> _DetectedSheet:
    for node in (document["data"], document["character"], document["build"], document):
        if node["baseHitPoints"].exists:
            return _DetectedSheet(node, parse_dnd_beyond, "character")
        if node["attributes.classhp"].exists and node["level"].exists:
            return _DetectedSheet(node, parse_pathbuilder, "character")
    if document["success"].value is False:
        raise UserError(
            "That file holds an error from the site, not a sheet. Make the character public and save it again."
        )
    if detect_document_type(document) == "table":
        raise UserError("That is a Foundry RollTable, not an actor or a roster. Use /table import for it.")
    if detect_document_type(document) != "actor":
        raise UserError(format_unknown_document_error(document, "actor"))
    return _DetectedSheet(document, parse_actor, "actor")


def _truncate_remarks(row: RosterRow) -> RosterRow:
    remarks = tuple(dict.fromkeys(row.remarks))
    if len(remarks) > _MAX_REMARKS:
        remarks = (*remarks[:_MAX_REMARKS], f"and {len(remarks) - _MAX_REMARKS} more remarks like these")
    return replace(row, remarks=remarks)
