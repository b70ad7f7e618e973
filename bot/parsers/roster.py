"""Parses a roster from a spreadsheet or character sheets, and serializes one as CSV that parses to the same rows."""

import csv
import io
from collections.abc import Iterable

from bot.errors import UserError
from bot.parsers.cells import clean_cell, escape_formula
from bot.parsers.encodings import DEFAULT_ENCODING
from bot.parsers.file_loader import JsonContent, load_file
from bot.parsers.roster_attacks import format_attacks
from bot.parsers.roster_json import parse_character_sheets
from bot.parsers.roster_rows import BOOLEAN_FIELDS, NUMERIC_FIELDS, Roster, RosterRow
from bot.parsers.roster_sheet import find_roster_header, format_missing_header_error, parse_roster_rows
from bot.parsers.table_sheet import find_layouts, has_roll_heading
from bot.rules.mechanics.defence_parser import DEFENCE_KINDS, format_defences
from bot.rules.mechanics.trait_parser import NO_TRAITS, format_saves
from bot.text_formatting import quote_input

__all__ = ["Roster", "RosterRow", "parse_roster", "serialize_roster"]

_EXPORTED_FIELDS = ("name", *NUMERIC_FIELDS, "player", *BOOLEAN_FIELDS, *DEFENCE_KINDS, "saves", "traits", "attacks")
_HEADING_OVERRIDES = frozendict(
    {"initiative": "initiative bonus"}
)  # under "initiative", high bonuses would be parsed as rolls


def parse_roster(filename: str, data: bytes, fallback_encoding: str = DEFAULT_ENCODING) -> Roster:
    content = load_file(filename, data, fallback_encoding)
    if isinstance(content, JsonContent):
        roster = parse_character_sheets(content.value)
        return Roster(roster.rows, roster.notes + content.notes)
    headers = [header for sheet in content.sheets if (header := find_roster_header(sheet))]
    if not headers:
        if any(has_roll_heading(layout) for sheet in content.sheets for layout in find_layouts(sheet)):
            raise UserError("That looks like a table to roll on, not a roster. Use /table import for it.")
        raise UserError(format_missing_header_error(content.sheets))
    header = headers[0] if headers[0].sheet.name else max(headers, key=lambda header: len(header.fields))
    roster = parse_roster_rows(header)
    notes = content.notes
    if header.sheet.name and len(headers) > 1:
        notes += (
            f"Only the sheet {quote_input(header.sheet.name)} was read. To import another, move it to the front.",
        )
    return Roster(roster.rows, roster.notes + notes, roster.row_numbers)


def serialize_roster(rows: Iterable[RosterRow]) -> bytes:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(_HEADING_OVERRIDES.get(field, field.replace("_", " ")) for field in _EXPORTED_FIELDS)
    writer.writerows([_format_field(row, field) for field in _EXPORTED_FIELDS] for row in rows)
    return buffer.getvalue().encode("utf-8-sig")  # Excel needs the BOM to detect UTF-8


def _format_field(row: RosterRow, field: str) -> str:
    if field == "saves":
        return format_saves(row.saves)
    if field == "attacks":
        return _format_cell(format_attacks(row.attacks))
    if field == "traits":
        return (", ".join(filter(None, row.traits.values())) or NO_TRAITS) if row.traits else ""
    return _format_cell(row.get_value(field))


def _format_cell(value: str | int | tuple[str, ...] | None) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, str):
        return escape_formula(clean_cell(value))
    return escape_formula(clean_cell(format_defences(value) or "none"))
