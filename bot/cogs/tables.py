"""The /table commands and components, for custom roll tables."""

from collections.abc import Sequence
from functools import partial
from pathlib import PurePath

from discord import Interaction
from discord.app_commands import Group, describe

from bot.campaign.actions import tables
from bot.campaign.import_export import pending_operations
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.name_normalization import normalize_name, normalize_text
from bot.campaign.model.viewer import Role
from bot.campaign.runtime.service import BlockingHandler
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.callers import get_caller
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    DICE_DESCRIPTION,
    ENCODING_DESCRIPTION,
    BonusOption,
    DiceFacesOption,
    EncodingOption,
    FileOption,
    SecretTextOption,
    TableNameOption,
)
from bot.cogs.support.payloads import get_fallback_encoding, get_selected_value, parse_attachment
from bot.errors import UserError
from bot.parsers.tables import TableImportRequest, parse_tables
from bot.rules.core.character import MAX_NAME_LENGTH
from bot.rules.core.roll_tables import ImportedTable
from bot.rules.dice.roller import DiceRoller, parse_faces
from bot.views import pagination, prompts, roll_tables, routes


class TableCommands(BaseCog):
    help_section = "Your own tables"
    table = Group(name="table", description="Your own roll tables")

    @table.command(name="import", description="Import a roll table", extras=declare_access(Role.GM))
    @describe(
        file="Markdown, tab-separated text, CSV, xlsx or a Foundry RollTable",
        name="Its name; else the table’s own or the file’s. Among several tables, it picks one",
        dice="The dice that it is rolled with, like d20, 2d6 or d66; else the file’s",
        encoding=ENCODING_DESCRIPTION,
    )
    async def import_table(
        self,
        interaction: Interaction,
        file: FileOption,
        name: SecretTextOption | None = None,
        dice: SecretTextOption | None = None,
        encoding: EncodingOption | None = None,
    ) -> None:
        # Discord removes spaces and accents from `file.filename`; `file.title` is the original without its extension.
        table_name = normalize_name(
            name or (file.title or PurePath(file.filename).stem)[:MAX_NAME_LENGTH], "A table’s name"
        )
        viewer = await self.dispatcher.fetch_viewer(interaction)
        if name is not None:  # otherwise the file may supply the name of a table to replace
            tables.require_table_capacity(viewer, table_name)
        request = TableImportRequest(
            table_name,
            is_name_explicit=name is not None,
            dice=normalize_text(dice or ""),
            fallback_encoding=get_fallback_encoding(interaction, encoding),
        )
        parsed_file = await parse_attachment(interaction, file, partial(parse_tables, request=request))
        if not parsed_file.requires_selection:
            await self._add_table(interaction, parsed_file.tables[0], parsed_file.notes)
            return
        campaign = await self.dispatcher.fetch_campaign(interaction)
        caller = get_caller(interaction)
        preview = [*parsed_file.notes, *tables.format_import_preview(viewer, parsed_file.tables)]
        operation = pending_operations.PendingOperation(
            "That file holds several tables", preview, tables=parsed_file.tables
        )
        await pending_operations.save_pending_operation(self.dispatcher.database, campaign, caller, operation)
        await self.dispatcher.send_page(interaction, prompts.build_table_prompt(operation, caller.id).build_page())

    async def _add_table(
        self, interaction: Interaction, imported_table: ImportedTable, notes: Sequence[str] = ()
    ) -> None:
        handler = partial(tables.add_table, table=imported_table.table, notes=[*notes, *imported_table.notes])
        await self.dispatcher.execute_command(interaction, BlockingHandler(handler))

    async def _fetch_pending_import(
        self, interaction: Interaction, operation_id: int
    ) -> pending_operations.PendingOperation:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        operation = await pending_operations.load_pending_operation(
            self.dispatcher.database, campaign, get_caller(interaction), operation_id
        )
        if not operation.tables:
            raise UserError(routes.INVALID_ROUTE_MESSAGE)
        return operation

    @handle_route(routes.ListImportedTables)
    async def show_imported_tables_page(self, interaction: Interaction, route: routes.ListImportedTables) -> None:
        document = prompts.build_table_prompt(
            await self._fetch_pending_import(interaction, route.operation_id), route.operation_id
        )
        await self.dispatcher.send_page(interaction, document.build_page(route.page), in_place=True)

    @handle_route(routes.SelectImportedTable)
    async def import_selected_table(self, interaction: Interaction, route: routes.SelectImportedTable) -> None:
        """Import the selected table. The pending operation is not consumed, so another table can be selected."""
        operation = await self._fetch_pending_import(interaction, route.operation_id)
        tables_by_option_value = {str(index): table for index, table in enumerate(operation.tables)}
        imported_table = tables_by_option_value.get(get_selected_value(interaction))
        if imported_table is None:
            raise UserError(routes.INVALID_ROUTE_MESSAGE)
        await self._add_table(interaction, imported_table)

    @handle_route(routes.ImportTables)
    async def import_all_tables(self, interaction: Interaction, route: routes.ImportTables) -> None:
        operation = await self._fetch_pending_import(interaction, route.operation_id)

        def add_tables(context: CommandContext) -> CommandResult:
            result = tables.add_tables(context, operation.tables)
            pending_operations.consume_pending_operation(context, route.operation_id)
            return result

        await self.dispatcher.execute_command(
            interaction,
            pending_operations.create_single_use_handler(
                self.dispatcher.database, route.operation_id, BlockingHandler(add_tables)
            ),
        )

    @table.command(name="roll", description="Roll on a table in private", extras=declare_access(Role.GM))
    @describe(name="Which table", dice=DICE_DESCRIPTION, bonus="Added to the roll")
    async def roll_on_table(
        self,
        interaction: Interaction,
        name: TableNameOption,
        dice: DiceFacesOption | None = None,
        bonus: BonusOption = 0,
    ) -> None:
        roller = DiceRoller(self.dispatcher.campaign_service.rng, parse_faces(dice) if dice else ())
        title, lines = tables.roll_table(await self.dispatcher.fetch_viewer(interaction), name, roller, bonus)
        for page in pagination.Document(
            title, pagination.build_paragraphs(lines), color=pagination.SECRET_COLOR
        ).build_all_pages():
            await self.dispatcher.send_page(interaction, page)

    @table.command(name="list", description="List the tables, or one table’s rows", extras=declare_access(Role.GM))
    @describe(name="Which table")
    async def list_tables(self, interaction: Interaction, name: TableNameOption | None = None) -> None:
        viewer = await self.dispatcher.fetch_viewer(interaction)
        table_number = 0
        if name:
            table_number = 1 + list(viewer.game.tables.values()).index(tables.find_table(viewer, name))
        await self.dispatcher.send_page(
            interaction, roll_tables.build_tables_document(viewer, table_number).build_page()
        )

    @handle_route(routes.ShowTable)
    async def show_table_page(self, interaction: Interaction, route: routes.ShowTable) -> None:
        document = roll_tables.build_tables_document(
            await self.dispatcher.fetch_viewer(interaction), route.table_number
        )
        await self.dispatcher.send_page(interaction, document.build_page(route.page), in_place=True)

    @table.command(name="remove", description="Remove a table", extras=declare_access(Role.GM))
    @describe(name="Which table")
    async def remove_table(self, interaction: Interaction, name: TableNameOption) -> None:
        viewer = await self.dispatcher.fetch_viewer(interaction)
        table = tables.find_table(viewer, name)
        if not tables.is_in_use(viewer, table):
            await self.dispatcher.execute_command(interaction, lambda context: tables.remove_table(context, name))
            return
        warning = "Injuries are rolled on it. Confirm takes it out of injury_table. Those already taken keep working."
        confirm_button = prompts.build_confirm_button(routes.ConfirmTableRemoval(tables.hash_table_name(table)))
        page = pagination.build_notice(
            f"Remove {table.name}?", warning, color=pagination.WARNING_COLOR, buttons=[confirm_button]
        )
        await self.dispatcher.send_page(interaction, page)

    @handle_route(routes.ConfirmTableRemoval)
    async def confirm_removal(self, interaction: Interaction, route: routes.ConfirmTableRemoval) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: tables.confirm_removal(context, route.table_id)
        )
