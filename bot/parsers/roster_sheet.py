"""Parses a roster from tabular data."""

import re
from typing import Any, NamedTuple

from bot.errors import UserError
from bot.parsers.cells import (
    FALSE_VALUES,
    TRUE_VALUES,
    is_blank,
    is_date,
    normalize_heading,
    normalize_text,
    parse_integer,
    unescape_formula,
)
from bot.parsers.roster_attacks import parse_attacks_cell
from bot.parsers.roster_rows import (
    BOOLEAN_FIELDS,
    NUMERIC_FIELDS,
    Roster,
    RosterBuilder,
    RosterRow,
    RowErrorCollector,
    parse_roster_defences,
)
from bot.parsers.roster_saves import SAVES_BY_FIELD, build_save_headings, parse_saves_cell, parse_traits_cell
from bot.parsers.tabular_data import Sheet, SheetRow, prefix_error_location
from bot.rules import STATS
from bot.rules.core.save_names import FORT_STAT_SAVES
from bot.rules.mechanics.defence_parser import DEFENCE_KINDS
from bot.text_formatting import format_truncated_list, quote_input

_HP_SPELLINGS = ("hp", "hps", "hitpoints", "hitpoint", "hitpts", "health", "hitpointshp")


def _build_hp_headings(*qualifiers: str) -> str:
    return " ".join(f"{qualifier}{hp} {hp}{qualifier}" for qualifier in qualifiers for hp in _HP_SPELLINGS)


_FIELDS_BY_HEADING = frozendict(
    {
        spelling: field
        for field, spellings in {
            "character": "character charactername characters char charname pc pcname",
            "name": "name names fullname",
            "creature": "npc npcname creature creaturename monster monstername combatant actor hero who",
            "plain_hp": f"{' '.join(_HP_SPELLINGS)} hpcurrentmax hpcurmax currentmaxhp curmaxhp",
            "max_hp": f"max maximum mhp {_build_hp_headings('max', 'maximum', 'total', 'full', 'base')}",
            "hp": f"current {_build_hp_headings('current', 'cur', 'curr', 'now', 'left', 'remaining')}",
            "temp_hp": f"temp thp {_build_hp_headings('temp', 'tmp', 'temporary')}",
            "player": "player players playername playersname playedby owner user username member "
            "discord discordname discordid",
            "mook": "mook minion",
            "hidden": "hidden secret",
            "resist": "resist resists resistant resistance resistances damageresistance damageresistances",
            "immune": "immune immunity immunities damageimmunity damageimmunities",
            "vulnerable": "vulnerable vulnerability vulnerabilities damagevulnerability damagevulnerabilities",
            "saves": "saves savingthrows savebonuses savingthrowbonuses",
            "attacks": "attacks attack",
            "count": "count quantity qty howmany",
            "traits": "traits trait specialtraits",
            **{field: " ".join(build_save_headings(name)) for field, name in SAVES_BY_FIELD.items()},
            **{key: " ".join([key.replace("_", ""), *stat.column_aliases]) for key, stat in STATS.items()},
            "plain_initiative": "initiative init",
        }.items()
        for spelling in spellings.split()
    }
)
_NAME_FIELDS = ("character", "name", "creature", "player")  # the name column is the first of these present
_HP_FIELDS = frozenset({"plain_hp", "max_hp", "hp"})
_CLASS_LEVELS = re.compile(r"[0-9]{1,3}(?:st|nd|rd|th)|(?:(?:[^\W\d]++[ .]*+){1,3}[0-9]{1,3}(?: ?[/,] ?|$)){1,9}")
_HP_FORMULA = r"[1-9][0-9]{0,2}d[1-9][0-9]{0,2}(?: ?\+ ?[1-9][0-9]{0,2}d[1-9][0-9]{0,2}){0,4}(?: ?[-+] ?[0-9]{1,6})?"
_HP_DICE = re.compile(rf"[^()]+\((?P<suffix>{_HP_FORMULA})\)|(?P<whole>{_HP_FORMULA})")
_HEADER_SEARCH_ROWS = 100  # allows for title and text rows above the header
_MAX_CON_MODIFIER = 5


class RosterHeader(NamedTuple):
    sheet: Sheet
    row_index: int
    fields: dict[int, str]  # field name by column index

    @property
    def row(self) -> SheetRow:
        return self.sheet.rows[self.row_index]


def find_roster_header(sheet: Sheet) -> RosterHeader | None:
    """Return the first row of `sheet` that has both a name heading and an HP heading, or None."""
    for row_index, row in enumerate(sheet.rows[:_HEADER_SEARCH_ROWS]):
        fields = {
            column: field for column, cell in enumerate(row.cells) if cell and (field := _get_heading_field(cell))
        }
        if _HP_FIELDS.intersection(fields.values()) and set(_NAME_FIELDS).intersection(fields.values()):
            return RosterHeader(sheet, row_index, fields)
    return None


def format_missing_header_error(sheets: list[Sheet]) -> str:
    example = "A roster needs a header row such as: name, max hp, hp, con, fort."
    rows = (row for sheet in sheets for row in sheet.rows[:_HEADER_SEARCH_ROWS] if len(row.cells) > 1)
    for row in rows:
        fields = {_get_heading_field(cell) for cell in row.cells if cell}
        if fields.intersection(_NAME_FIELDS):
            return f"Row {row.number} has a heading for names but none for HP. {example}"
        if fields & _HP_FIELDS:
            return f"Row {row.number} has a heading for HP but none for names. {example}"
    return f"I found no name and HP columns, separated by commas, semicolons or tabs. {example}"


def _get_heading_field(heading: str) -> str | None:
    return _FIELDS_BY_HEADING.get(normalize_heading(heading))


def parse_roster_rows(header: RosterHeader) -> Roster:
    with prefix_error_location(f"Row {header.row.number}"):
        columns = _assign_columns(header)
    body = [row for row in header.sheet.rows[header.row_index + 1 :] if not _is_non_data_row(row, header.row)]
    notes = _resolve_initiative_column(body, columns)
    notes += _format_ignored_columns(header.row, body, columns)
    builder = RosterBuilder()
    row_errors = RowErrorCollector()
    row_numbers = []
    for row in body:
        with row_errors.capture_error(row.number, unescape_formula(row.get_cell(columns["name"]))):
            if any(row.cells[len(header.row.cells) :]):
                raise UserError(
                    "it has more cells than the header. Put quotation marks around a cell with a comma in it."
                )
            if row is body[-1] and _is_total_row(row, columns, builder.rows):
                notes.append(f"Row {row.number} is a total, so it was left out.")
            elif any(normalize_heading(row.get_cell(column)) for column in columns.values()):
                builder.add_row(_parse_row(row, columns), f"row {row.number}")
                row_numbers.append(row.number)
    row_errors.raise_errors()
    if not builder.rows:
        raise UserError(f"There are no characters below the header in row {header.row.number}. Add a row for each.")
    return Roster(tuple(builder.rows), tuple(notes), tuple(row_numbers))


def _assign_columns(header: RosterHeader) -> dict[str, int]:
    columns: dict[str, int] = {}
    has_category_saves = not {"fort", "fort_save", "will_save"}.isdisjoint(header.fields.values())
    for column, field in header.fields.items():
        if normalize_heading(header.row.cells[column]) == "ref" and not has_category_saves:
            continue  # without Fortitude or Will, this heading abbreviates "reference"
        if (first_column := columns.setdefault(field, column)) != column:
            duplicate_headings = (
                f"{quote_input(header.row.cells[first_column])} and {quote_input(header.row.cells[column])}"
            )
            raise UserError(f"the columns {duplicate_headings} mean the same. Rename or delete one.")
    name_columns = [columns.pop(field) for field in _NAME_FIELDS[:-1] if field in columns]
    columns["name"] = name_columns[0] if name_columns else columns.pop("player")
    if "plain_hp" in columns:
        # An unqualified HP column is the current HP if there is a maximum column, and otherwise the maximum.
        hp_column = columns.pop("plain_hp")
        columns.setdefault("hp" if "max_hp" in columns else "max_hp", hp_column)
    return columns


def _resolve_initiative_column(body: list[SheetRow], columns: dict[str, int]) -> list[str]:
    """Map an unqualified Initiative column to the bonus in `columns`, or return a note if its values look like rolls.

    Combat trackers use that heading for the last fight's rolls, and character sheets use it for the bonus.
    """
    column = columns.pop("plain_initiative", None)
    if column is None or "initiative" in columns:
        return []
    cells = [row.get_cell(column) for row in body if not is_blank(row.get_cell(column))]
    if 2 * sum(re.match("[1-9][0-9]", cell) is not None for cell in cells) > len(cells):
        return ["The initiative column looks like rolls. If it holds bonuses, head it “initiative bonus”."]
    columns["initiative"] = column
    return []


def _is_non_data_row(row: SheetRow, header: SheetRow) -> bool:
    is_comment = len(row.cells) == 1 and row.cells[0].startswith(("#", "//"))
    return is_comment or row.cells == header.cells or not any(map(normalize_heading, row.cells))


def _is_total_row(row: SheetRow, columns: dict[str, int], previous_rows: list[RosterRow]) -> bool:
    has_total_name = normalize_heading(row.get_cell(columns["name"])) in {"total", "totals", "sum"}
    total = str(sum(character.max_hp or 0 for character in previous_rows))
    has_text_values = any(
        normalize_text(row.get_cell(columns.get(field))).islower() for field in (*BOOLEAN_FIELDS, *DEFENCE_KINDS)
    )
    return (
        has_total_name
        and not has_text_values
        and len(previous_rows) > 1
        and row.get_cell(columns.get("max_hp")) in {"", total}
    )


def _format_ignored_columns(header: SheetRow, body: list[SheetRow], columns: dict[str, int]) -> list[str]:
    populated_columns = {column for row in body for column, cell in enumerate(row.cells) if cell}
    ignored_headings = [
        quote_input(heading, 30) if (heading := header.get_cell(column)) else f"column {column + 1} (no heading)"
        for column in sorted(populated_columns.difference(columns.values()))
    ]
    return [f"Ignored columns: {format_truncated_list(ignored_headings)}."] if ignored_headings else []


def _parse_row(row: SheetRow, columns: dict[str, int]) -> RosterRow:
    name = row.get_cell(columns["name"])
    if re.fullmatch(r"#(?:REF!|N/A|NAME\?|VALUE!|DIV/0!)", name):
        raise UserError(f"the name is the spreadsheet error {name}. Type the name in.")
    values: dict[str, Any] = {"name": unescape_formula(name)}
    remarks: list[str] = []
    save_bonuses: list[tuple[str, int]] = []
    for field, column in columns.items():
        cell = row.get_cell(column)
        if field in DEFENCE_KINDS and normalize_text(cell) == "none":
            values[field] = ()
        elif field == "traits" and (normalize_text(cell) == "none" or not is_blank(cell)):
            values[field] = parse_traits_cell(unescape_formula(cell), remarks)
        elif field == "name" or is_blank(cell):
            continue
        elif field == "attacks":
            values[field] = parse_attacks_cell(row.source_cells[column], remarks)
        elif field == "count":
            values[field] = parse_integer(re.sub("^[x×] ?| ?[x×]$", "", cell), "count")
        elif field in NUMERIC_FIELDS:
            if field == "max_hp":
                cell, values["hp_dice"] = _split_hp_dice(cell, remarks)
            elif field == "ac":
                cell = _extract_base_ac(cell, remarks)
            for key, number in _parse_numeric_cell(field, cell).items():
                if values.setdefault(key, number) != number:
                    raise UserError(
                        f"{NUMERIC_FIELDS[key][0]} is given as both {values[key]} and {number}. Correct one."
                    )
        elif field == "saves":
            save_bonuses += parse_saves_cell(unescape_formula(cell), remarks).items()
        elif save_name := SAVES_BY_FIELD.get(field):
            save_bonuses.append((save_name, parse_integer(_remove_number_suffix(cell), f"the {save_name} save")))
        elif field in BOOLEAN_FIELDS:
            values[field] = _parse_boolean_cell(field, cell)
        elif field in DEFENCE_KINDS:
            values[field] = parse_roster_defences(unescape_formula(cell), field, remarks)
        else:
            values[field] = _parse_player_cell(cell)
    if values["name"] and "max_hp" not in values and "hp" not in columns:
        raise UserError("it has no maximum HP. Fill it in, or delete the row.")
    stats = {key: values.pop(key) for key in STATS if key in values}
    saves: dict[str, int] = {}
    for name, bonus in save_bonuses:
        first_bonus = stats.setdefault("fort", bonus) if name in FORT_STAT_SAVES else saves.setdefault(name, bonus)
        if first_bonus != bonus:
            raise UserError(f"the {name} save is given as both {first_bonus} and {bonus}. Correct one.")
    for name, entry in values.get("traits", {}).items():
        if entry and stats.get(name) is False:
            raise UserError(f"traits lists {name}, but the {name} column says no. Correct one.")
    return RosterRow(stats=stats, remarks=tuple(remarks), saves=saves, **values)


def _remove_number_suffix(cell: str) -> str:
    """Remove a stat block's suffix, as in `14 (+2)`, `27 (5d8+5)` and `23 hp`."""
    return re.sub(r"(?<=[0-9]) ?(?:\([^()]*\)|hp)$", "", cell, flags=re.IGNORECASE)


def _split_hp_dice(cell: str, remarks: list[str]) -> tuple[str, str]:
    """Return the HP text and the dice formula of a `cell` such as `22 (5d8)`. Dice alone give their average."""
    match = _HP_DICE.fullmatch(normalize_text(cell[:100]))
    if match is None:
        return cell, ""
    formula = (match["suffix"] or match["whole"]).replace(" ", "")
    if match["suffix"]:
        return cell, formula
    dice_groups = re.findall(r"([0-9]+)d([0-9]+)", formula)
    modifier = re.search(r"[-+][0-9]+$", formula)
    average = sum(int(count) * (int(sides) + 1) for count, sides in dice_groups) // 2 + int(
        modifier[0] if modifier else 0
    )
    remarks.append(f"maximum HP is the average of {formula}")
    return str(max(1, average)), formula


def _extract_base_ac(cell: str, remarks: list[str]) -> str:
    """Return the leading number of a `cell` such as `15 (natural armor)` or `17, touch 12, flat-footed 15`."""
    match = re.fullmatch(r"([0-9]{1,3})(?:[,;]? ?\(|[,;]? (?=[^\W\d])|[,;] |/).*", cell)
    if match is None or is_date(cell):
        return cell
    if re.search("[0-9]", cell[match.end(1) :]):
        remarks.append(f"AC is the first number of {quote_input(cell)}")
    return match[1]


def _parse_numeric_cell(field: str, cell: str) -> dict[str, int]:
    field_label = NUMERIC_FIELDS[field][0]
    text = _remove_number_suffix(cell).replace(" of ", "/")
    if field == "level" and _CLASS_LEVELS.fullmatch(text):
        return {field: sum(map(int, re.findall("[0-9]+", text)))}
    if field in {"hp", "max_hp"} and text.count("/") == 1 and not is_date(text) and not text.startswith("#"):
        current, maximum = text.split("/")
        return {"hp": parse_integer(current, "current HP"), "max_hp": parse_integer(maximum, "maximum HP")}
    number = parse_integer(text, field_label)
    if field == "con" and number <= _MAX_CON_MODIFIER and normalize_text(text).startswith(("+", "-")):
        raise UserError(f"{field_label} {quote_input(cell)} looks like a modifier. Give the score, like 14.")
    return {field: number}


def _parse_boolean_cell(field: str, cell: str) -> bool:
    normalized = normalize_text(cell)
    if normalized not in TRUE_VALUES | FALSE_VALUES | {field}:
        raise UserError(f"{field} is {quote_input(cell)}. Type yes or no, or leave it blank.")
    return normalized not in FALSE_VALUES


def _parse_player_cell(cell: str) -> str:
    if re.fullmatch(r"[0-9][.,][0-9]+e\+[0-9]+", cell, re.IGNORECASE):
        raise UserError(
            f"the player {quote_input(cell)} is an ID that the spreadsheet has rounded. "
            "Type their name, or format the column as text and paste the ID again."
        )
    return unescape_formula(cell)
