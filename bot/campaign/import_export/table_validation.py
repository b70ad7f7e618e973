"""Validation of the roll tables in a campaign export, and of the rows that its injuries hold."""

from bot.errors import UserError
from bot.parsers import death_columns
from bot.parsers.tabular_data import prefix_error_location
from bot.rules.core.roll_tables import RollTable, RollTableRow
from bot.rules.dice import table_dice
from bot.text_formatting import quote_input


def validate_table(table: RollTable) -> None:
    table_label = f"The table {quote_input(table.name)}"
    with prefix_error_location(table_label):
        table_dice.parse_stored_formula(table.formula)
        if not table.rows:
            raise UserError("it has no rows.")
    for row in table.rows:
        validate_row(row, f"{table_label}, row {quote_input(row.name)}")


def validate_row(row: RollTableRow, location: str) -> None:
    """Raise UserError, prefixed with `location`, if the `dies in`, `out for` or `heals` of `row` cannot be rolled."""
    for column, duration in (("dies in", row.dies_in), ("out for", row.out_for)):
        if duration:
            with prefix_error_location(f"{location}, column {column}"):
                death_columns.validate_dice_duration(duration)
    if row.heals:
        with prefix_error_location(f"{location}, column heals"):
            death_columns.validate_healing(row.heals)
