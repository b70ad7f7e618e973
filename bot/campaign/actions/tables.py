"""Handlers that import, roll and remove a campaign's roll tables."""

import re
from collections.abc import Iterator, Sequence
from zlib import crc32

from bot.campaign.history.patches import encode_json
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import MAX_TABLES
from bot.campaign.model.name_normalization import normalize_text
from bot.campaign.model.report_options import ReportOptions
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.durations import format_count
from bot.rules.core.roll_tables import ImportedTable, RollTable
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import table_rolls
from bot.rules.mechanics.injury_table_settings import INJURY_TABLE, format_table_setting
from bot.text_formatting import format_truncated_list, quote_input

MAX_TOTAL_TABLE_LENGTH = 3_000_000
_MAX_LISTED_ROWS = 100
_MAX_HP_PATTERN = re.compile(r"\bmax(?:imum)?\.? (?:hp|hit ?points?|health)|\b(?:hp|hit ?points?) max", re.IGNORECASE)
_REST_PATTERN = re.compile(r"\b(?:short|long|full|night[’']s) rests?\b", re.IGNORECASE)
_DEATH_PATTERN = re.compile(r"\b(?:dies?|dying|death) in\b|\b(?:instant death|dead|killed)\b", re.IGNORECASE)
_KNOCKOUT_PATTERN = re.compile(r"\b(?:unconscious|knocked out)\b", re.IGNORECASE)
_CAPACITY_MESSAGE = (
    f"A campaign holds {MAX_TABLES} tables and {MAX_TOTAL_TABLE_LENGTH:,} characters of them. Remove one."
)


def find_table(viewer: Viewer, name: str) -> RollTable:
    if (table := viewer.game.tables.get(normalize_text(name).casefold())) is None:
        raise UserError(f"There is no table {quote_input(name)}. /table list shows yours, and /table import adds one.")
    return table


def require_table_capacity(viewer: Viewer, name: str) -> None:
    if len(viewer.game.tables.keys() | {name.casefold()}) > MAX_TABLES:
        raise UserError(_CAPACITY_MESSAGE)


def _store_tables(context: CommandContext, new_tables: Sequence[RollTable]) -> None:
    tables = context.viewer.game.tables | {table.name.casefold(): table for table in new_tables}
    if (
        len(tables) > MAX_TABLES
        or sum(len(encode_json(stored_table)) for stored_table in tables.values()) > MAX_TOTAL_TABLE_LENGTH
    ):
        raise UserError(_CAPACITY_MESSAGE)
    context.unit_of_work.update_game(tables=tables)


def format_import_preview(viewer: Viewer, imported_tables: Sequence[ImportedTable]) -> Iterator[str]:
    for imported in imported_tables:
        table = imported.table
        replacement_notes = (
            ["It replaces your table of that name."] if table.name.casefold() in viewer.game.tables else []
        )
        yield " ".join(
            [
                f"{table.name}: {format_count(len(table.rows), 'row')} on {table.formula}.",
                *replacement_notes,
                *imported.notes,
                *_iterate_inactive_column_warnings(viewer, table),
            ]
        )


def add_tables(context: CommandContext, imported_tables: Sequence[ImportedTable]) -> CommandResult:
    context.unit_of_work.gm_notes += [
        *format_import_preview(context.viewer, imported_tables),
        "/table list shows their rows.",
    ]
    _store_tables(context, [imported.table for imported in imported_tables])
    return CommandResult(ReportOptions(f"{format_count(len(imported_tables), 'table')} imported"))


def add_table(context: CommandContext, table: RollTable, notes: Sequence[str] = ()) -> CommandResult:
    is_replacement = table.name.casefold() in context.viewer.game.tables
    _store_tables(context, [table])
    context.unit_of_work.gm_notes += [
        f"{format_count(len(table.rows), 'row')} on {table.formula}.",
        *notes,
        *_iterate_inactive_column_warnings(context.viewer, table),
        *_iterate_unparsed_rule_warnings(context.viewer, table),
    ]
    if is_in_use(context.viewer, table):
        context.unit_of_work.gm_notes.append(
            "Injuries are rolled on it from now on. Those already taken stay as they are."
        )
    elif INJURY_TABLE in context.viewer.rules.settings:
        context.unit_of_work.gm_notes.append(
            "Roll it with /table roll, or make it the injury table with /campaign set injury_table."
        )
    for row in table.rows[:_MAX_LISTED_ROWS]:
        description = table_rolls.format_unrolled_row(
            row, include_death_columns=context.viewer.rules.injuries.plays_death_columns
        )
        context.unit_of_work.gm_notes.append(
            f"{table_rolls.format_row_range(row)} {table_rolls.join_name_and_details(row.name, description)}"
        )
    if len(table.rows) > _MAX_LISTED_ROWS:
        context.unit_of_work.gm_notes.append("/table list shows the rest.")
    return CommandResult(ReportOptions(f"Table {'replaced' if is_replacement else 'imported'}: {table.name}"))


def _iterate_inactive_column_warnings(viewer: Viewer, table: RollTable) -> Iterator[str]:
    """Yield a warning if `table` uses columns that the campaign's ruleset does not apply."""
    if viewer.rules.injuries.plays_death_columns:
        return
    is_used_by_column = {
        "dies in": any(row.dies_in for row in table.rows),
        "out for": any(row.out_for for row in table.rows),
        "heals": any(row.heals for row in table.rows),
    }
    if columns := [column for column, is_used in is_used_by_column.items() if is_used]:
        yield f"These columns work only in the osr rules, not in {viewer.rules.key}: {', '.join(columns)}."


def _iterate_unparsed_rule_warnings(viewer: Viewer, table: RollTable) -> Iterator[str]:
    """Yield warnings for rows whose text mentions a mechanic without its column; prose is never parsed into rules."""
    max_hp_rows = [row for row in table.rows if not row.max_hp and _MAX_HP_PATTERN.search(f"{row.name} {row.effect}")]
    rest_rows = [
        row for row in table.rows if "rest" not in row.unit and _REST_PATTERN.search(f"{row.name} {row.effect}")
    ]
    checks = [(max_hp_rows, "maximum HP", "max hp, like -4"), (rest_rows, "a rest", "duration, like long rest")]
    if viewer.rules.injuries.plays_death_columns:
        nonlethal_rows = [row for row in table.rows if not (row.fatal or row.dies_in)]
        death_rows = [row for row in nonlethal_rows if _DEATH_PATTERN.search(f"{row.name} {row.effect}")]
        knockout_rows = [
            row for row in nonlethal_rows if not row.out_for and _KNOCKOUT_PATTERN.search(f"{row.name} {row.effect}")
        ]
        checks += [
            (death_rows, "death", "fatal, or dies in, like 3 rounds"),
            (knockout_rows, "unconsciousness", "out for, like 1d6 rounds"),
        ]
    for rows, topic, column in checks:
        if rows:
            names = format_truncated_list([row.name for row in rows])
            yield f"These rows mention {topic} only in their text: {names}. For me to apply it, add a column: {column}."


def is_in_use(viewer: Viewer, table: RollTable) -> bool:
    return any(other_table is table for other_table in viewer.rule_context.injury_tables.values())


def hash_table_name(table: RollTable) -> int:
    """Return the CRC-32 of the table's name, which identifies it in a button's `custom_id`."""
    return crc32(table.name.casefold().encode())


def confirm_removal(context: CommandContext, name_hash: int) -> CommandResult:
    stored_tables = context.viewer.game.tables.values()
    table = next((candidate for candidate in stored_tables if hash_table_name(candidate) == name_hash), None)
    if table is None:
        raise UserError("That table has been removed already. /table list shows what is left.")
    return remove_table(context, table.name)


def remove_table(context: CommandContext, name: str) -> CommandResult:
    table = find_table(context.viewer, name)
    if is_in_use(context.viewer, table):
        setting_value = format_table_setting(
            {
                damage_type: other_table
                for damage_type, other_table in context.viewer.rule_context.injury_tables.items()
                if other_table is not table
            }
        )
        context.unit_of_work.update_config(
            settings=context.viewer.game.config.settings | {INJURY_TABLE.key: setting_value}
        )
        context.unit_of_work.gm_notes.append(
            f"injury_table is now {setting_value or 'none'}. Injuries already taken keep working."
        )
    context.unit_of_work.update_game(
        tables={key: other_table for key, other_table in context.viewer.game.tables.items() if other_table is not table}
    )
    return CommandResult(ReportOptions(f"Table removed: {table.name}"))


def roll_table(viewer: Viewer, name: str, dice: DiceRoller, bonus: int) -> tuple[str, list[str]]:
    table = find_table(viewer, name)
    row, breakdown = table_rolls.roll_row(table, dice, bonus)
    rolled_row = table_rolls.roll_row_text(row, dice, skip_column_dice=True)
    result = table_rolls.format_rolled_row(rolled_row, table_rolls.roll_row_values(row, dice))
    death_sentences = table_rolls.roll_death_columns(row, dice)
    dice.check_all_faces_used()
    return table.name, [breakdown, result, *death_sentences]
