"""Parses custom roll tables from text, a spreadsheet or a Foundry export."""

import re
from typing import NamedTuple

from bot.errors import UserError
from bot.parsers import table_detection
from bot.parsers.encodings import DEFAULT_ENCODING
from bot.parsers.file_loader import JsonContent, TabularContent, load_file
from bot.parsers.foundry.rolltable import find_rolltables
from bot.parsers.limits import MAX_TABLES_OFFERED
from bot.parsers.ranges import find_dice_formulas
from bot.parsers.roster_sheet import find_roster_header
from bot.parsers.table_detection import TableCandidate
from bot.parsers.table_rows import build_table, validate_row_count
from bot.rules.core.roll_tables import ImportedTable
from bot.text_formatting import format_truncated_list, quote_input


class TableImportRequest(NamedTuple):
    name: str  # names a file's only table, unless that is a named RollTable, or a table with no title
    is_name_explicit: bool = False  # the GM supplied `name`, so it selects among several tables
    dice: str = ""
    fallback_encoding: str = DEFAULT_ENCODING  # used if the file is not Unicode


class TableParseResult(NamedTuple):
    tables: list[ImportedTable]
    requires_selection: bool = False
    notes: tuple[str, ...] = ()  # messages about the whole file


def parse_tables(filename: str, data: bytes, request: TableImportRequest) -> TableParseResult:
    content = load_file(filename, data, request.fallback_encoding)
    detected_tables = (
        find_rolltables(content.value, request.dice)
        if isinstance(content, JsonContent)
        else _find_tabular_candidates(content)
    )
    notes = content.notes
    name_matches = _filter_by_title(detected_tables, request.name) if request.is_name_explicit else []
    candidates = name_matches
    if not candidates:
        candidates = list(filter(_is_roll_table, detected_tables))
    if not candidates:
        candidates = detected_tables
    if len(candidates) > 1 and request.is_name_explicit and not name_matches:
        headings = (
            format_truncated_list([quote_input(candidate.title, 30) for candidate in candidates if candidate.title])
            or "none"
        )
        raise UserError(
            f"That file holds several tables, and none is headed {quote_input(request.name)}. Its headings are: "
            f"{headings}. "
            "Give one as name, or leave name out to pick from a menu."
        )
    if len(candidates) > 1:
        return _build_table_choices(candidates, request, notes)
    if len(detected_tables) > 1 and (title := candidates[0].title):
        notes += (f"Of the file’s {len(detected_tables)} tables and lists, I read {quote_input(title)}.",)
    (candidate,) = candidates
    uses_title = candidate.is_title_name and candidate.title and not request.is_name_explicit
    name = candidate.title if uses_title else request.name
    return TableParseResult([_build_candidate(candidate, name, request.dice)], notes=notes)


def _find_tabular_candidates(content: TabularContent) -> list[TableCandidate]:
    detected_tables = (
        table_detection.find_text_tables(content.text)
        if content.text
        else table_detection.find_workbook_tables(content.sheets)
    )
    if not any(candidate.has_roll_heading for candidate in detected_tables) and any(
        map(find_roster_header, content.sheets)
    ):
        raise UserError("That looks like a roster of characters, not a table to roll on. Use /character import for it.")
    if not detected_tables:
        raise UserError(
            "I found no rows to roll on. A table needs a column of ranges and one of results, separated by commas, "
            "tabs or Markdown bars, like: 1-2, Winded."
        )
    return detected_tables


def _is_roll_table(candidate: TableCandidate) -> bool:
    """Return whether `candidate` is a roll table, rather than numbered steps or a table of prices or levels."""
    if candidate.has_roll_heading or any(any(find_dice_formulas(line)) for line in candidate.preceding_lines[:1]):
        return True
    if candidate.is_list:
        return False
    try:
        _build_candidate(candidate, candidate.title, "")
    except UserError:
        return False
    return True


def _filter_by_title(detected_tables: list[TableCandidate], name: str) -> list[TableCandidate]:
    """Return the `detected_tables` whose title equals `name`, or else those whose title contains its words."""
    normalized_name = _normalize_title(name)
    exact_matches = [candidate for candidate in detected_tables if _normalize_title(candidate.title) == normalized_name]
    if exact_matches:
        return exact_matches
    return [candidate for candidate in detected_tables if normalized_name in _normalize_title(candidate.title)]


def _normalize_title(text: str) -> str:
    return " {} ".format(" ".join(re.findall(r"\w+", text.casefold())))


def _build_candidate(candidate: TableCandidate, name: str, dice: str) -> ImportedTable:
    raw_table = candidate.parse_table()
    validate_row_count(len(raw_table.rows))
    return build_table(name, raw_table._replace(preceding_lines=candidate.preceding_lines), dice)


def _build_table_choices(
    candidates: list[TableCandidate], request: TableImportRequest, notes: tuple[str, ...]
) -> TableParseResult:
    tables = []
    errors = []
    used_names: set[str] = set()
    for table_number, candidate in enumerate(candidates[:MAX_TABLES_OFFERED], 1):
        name = candidate.title or request.name[:80]
        while name.casefold() in used_names:
            name = f"{name} {table_number}"
        used_names.add(name.casefold())
        try:
            tables.append(_build_candidate(candidate, name, request.dice))
        except UserError as error:
            errors.append(f"I cannot read {quote_input(name)}. {error}")
    if not tables:
        raise UserError("\n".join(errors))
    if len(candidates) > MAX_TABLES_OFFERED:
        errors.append(f"These are the first {MAX_TABLES_OFFERED}. The name option picks any other by its heading.")
    return TableParseResult(tables, requires_selection=True, notes=(*notes, *errors))
