"""Rendering of imported roll tables for /table list."""

from collections.abc import Mapping

from bot.campaign.model.viewer import Viewer
from bot.rules.core.durations import format_count
from bot.rules.core.roll_tables import RollTable, RollTableRow
from bot.rules.mechanics.table_rolls import format_row_range, format_unrolled_row
from bot.views import pagination, routes
from bot.views.markdown import Markdown, render_markdown
from bot.views.pagination import Block, Document


def build_tables_document(viewer: Viewer, table_number: int) -> Document:
    """Return the rows of table `table_number` (1-based), or the list of tables if it is out of range."""
    tables = list(viewer.game.tables.values())
    if 0 < table_number <= len(tables):
        table = tables[table_number - 1]
        blocks = (Block([_format_row(viewer, row)]) for row in table.rows)
        return Document(
            f"{table.name} ({table.formula})", blocks, routes.ShowTable(table_number), pagination.SECRET_COLOR
        )
    lines = [_format_table(table, viewer.rule_context.injury_tables) for table in tables]
    lines.append("Give /table list a name to see the rows." if tables else "None yet. /table import adds one.")
    return Document("Tables", pagination.build_paragraphs(lines), routes.ShowTable(0), pagination.SECRET_COLOR)


def _format_table(table: RollTable, injury_tables: Mapping[str, RollTable]) -> str:
    text = f"{table.name}: {format_count(len(table.rows), 'row')} on {table.formula}"
    damage_types = [damage_type for damage_type, injury_table in injury_tables.items() if injury_table is table]
    if "" in damage_types:  # the "" key is the fallback for damage types without a table
        return f"{text}, the injury table"
    return f"{text}, the injury table for {', '.join(damage_types)}" if damage_types else text


def _format_row(viewer: Viewer, row: RollTableRow) -> Markdown:
    roll_range = Markdown(format_row_range(row))  # a backslash would be visible in the code span
    description = format_unrolled_row(row, include_death_columns=viewer.rules.injuries.plays_death_columns)
    return Markdown(render_markdown(t"`{roll_range}` **{row.name}** {description}").rstrip())
