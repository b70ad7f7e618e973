"""Parses the options of /injury add and /injury edit with the parsers of a roll table's columns."""

from collections.abc import Mapping

from msgspec.structs import replace

from bot.errors import UserError
from bot.parsers.row_effects import apply_mechanical_cells
from bot.parsers.table_rows import parse_bleed, parse_duration
from bot.rules.core.roll_tables import RollTableRow

EMPTY_ROW = RollTableRow(0, 0, "")
_ROW_FIELDS_BY_OPTION = frozendict(
    {
        "duration": ("duration", "unit"),
        "penalty": ("penalties",),
        "max_hp": ("max_hp",),
        "bleed": ("bleed",),
        "part": ("body_parts", "region"),
        "cure": ("cure_dc", "cure_spell"),
    }
)


def apply_injury_options(row: RollTableRow, options: Mapping[str, str]) -> RollTableRow:
    """Return `row` with the column of each of `options` replaced. A blank value, such as `none`, clears its column."""
    for option, text in options.items():
        parsed_row = _parse_option(option, text)
        row = replace(row, **{name: getattr(parsed_row, name) for name in _ROW_FIELDS_BY_OPTION[option]})
    return row


def _parse_option(option: str, text: str) -> RollTableRow:
    """Return `EMPTY_ROW` with the column of `option` set. An error from a column parser is reworded for the option."""
    column = option.replace("_", " ")
    try:
        if option == "duration":
            duration, unit = parse_duration(text)
            return replace(EMPTY_ROW, duration=duration, unit=unit)
        if option == "bleed":
            return replace(EMPTY_ROW, bleed=parse_bleed(text))
        return apply_mechanical_cells(EMPTY_ROW, {column: text})
    except UserError as error:
        message = str(error).replace(f"the {column} column", f"the {option} option")
        message = message.replace(", or move those words to the effect", "")
        if f"the {option} option" not in message:
            message = f"In the {option} option, {message[0].lower()}{message[1:]}"
        raise UserError(message) from None
