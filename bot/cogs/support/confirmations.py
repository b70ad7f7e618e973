"""Execution of commands that may require confirmation."""

from functools import partial

from discord import Interaction

from bot.campaign.actions import time_advance
from bot.campaign.import_export import pending_operations
from bot.campaign.runtime.service import BlockingHandler
from bot.cogs.support.callers import get_caller
from bot.cogs.support.dispatcher import Dispatcher
from bot.views import pagination, prompts, routes


async def run_or_request_confirmation(
    dispatcher: Dispatcher, interaction: Interaction, advance_request: time_advance.TimeAdvanceRequest
) -> None:
    handler = partial(time_advance.request_advance, request=advance_request)
    try:
        await dispatcher.execute_command(
            interaction, handler if advance_request.closing_command else BlockingHandler(handler), advance_request.dice
        )
    except time_advance.ConfirmationRequiredError as confirmation:
        campaign = await dispatcher.fetch_campaign(interaction)
        caller = get_caller(interaction)
        operation = pending_operations.PendingOperation(
            confirmation.title, confirmation.lines, time_advance=confirmation.request
        )
        await pending_operations.save_pending_operation(dispatcher.database, campaign, caller, operation)
        buttons = [prompts.build_confirm_button(routes.ConfirmTimeAdvance(caller.id))]
        await dispatcher.send_page(
            interaction,
            pagination.build_notice(
                operation.title, *confirmation.lines, color=pagination.WARNING_COLOR, buttons=buttons
            ),
        )
