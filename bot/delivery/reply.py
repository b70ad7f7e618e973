"""The response to one interaction. It is deferred automatically to meet Discord's 3-second deadline."""

import asyncio
import logging
from enum import Enum, auto
from typing import Any

import discord

from bot.delivery import discord_errors, private_api
from bot.errors import UserError
from bot.views.messages import build_edit_kwargs, build_message_json, build_send_kwargs
from bot.views.pagination import Page

log = logging.getLogger(__name__)

DEFER_AFTER_SECONDS = 2.0
_RESPONSE_TIMEOUT_SECONDS = 4.0  # the token has expired by then, but discord.py would keep retrying
_SLOW_UPLOAD_BYTES = 1_000_000


class SendResult(Enum):
    SENT = auto()
    ALREADY_ACKNOWLEDGED = auto()
    FAILED = auto()


class InteractionReply:
    __slots__ = (
        "_defer_task",
        "_defer_timer",
        "has_failed",
        "has_responded",
        "interaction",
        "is_committed",
        "message_id",
    )

    def __init__(self, interaction: discord.Interaction) -> None:
        self.interaction = interaction
        self.has_responded = self.has_failed = False
        self.is_committed = False  # its action has been committed
        self.message_id = 0  # of the response
        self._defer_task: asyncio.Task[None] | None = None
        self._defer_timer = asyncio.get_running_loop().call_later(DEFER_AFTER_SECONDS, self._start_deferring)

    @property
    def is_deferred(self) -> bool:
        """Whether the response is deferred. Deferrals are private, because a public one cannot be made private."""
        return self._defer_task is not None

    def cancel_defer_timer(self) -> None:
        self._defer_timer.cancel()

    def _start_deferring(self) -> None:
        self._defer_task = self._defer_task or asyncio.create_task(self._defer_response())

    async def _defer_response(self) -> None:
        try:
            await self.interaction.response.defer(ephemeral=True, thinking=True)
        except discord_errors.REQUEST_ERRORS as error:
            log.warning("An interaction could not be deferred: %s", discord_errors.format_error_for_log(error))

    async def send_page(
        self, page: Page, *, public: bool = False, replace_message: bool = False, needs_message_id: bool = False
    ) -> SendResult:
        """Send `page` as the response, or as a follow-up if there is one already.

        With `replace_message`, a component on a private message replaces that message. With `needs_message_id`,
        `message_id` is set.
        """
        if self.has_responded:
            return await self.send_follow_up(page)
        self.cancel_defer_timer()
        self.has_responded = True
        interaction = self.interaction
        if page.file and len(page.file.content) > _SLOW_UPLOAD_BYTES:
            self._start_deferring()
        try:
            if self._defer_task:
                await self._defer_task
                await interaction.edit_original_response(**build_edit_kwargs(page))
                return SendResult.SENT
            async with asyncio.timeout(_RESPONSE_TIMEOUT_SECONDS):
                if replace_message and interaction.message and interaction.message.flags.ephemeral:
                    await interaction.response.edit_message(**build_edit_kwargs(page))
                elif page.file or needs_message_id:
                    callback_response = await interaction.response.send_message(
                        **build_send_kwargs(page), ephemeral=not public
                    )
                    self.message_id = callback_response.message_id or 0
                else:
                    await private_api.send_interaction_response(interaction, build_message_json(page), public=public)
        except discord_errors.REQUEST_ERRORS as error:
            return self._handle_error(error)
        return SendResult.SENT

    async def edit_source_message(self, edit: dict[str, Any]) -> SendResult:
        """Respond to a component interaction by applying `edit` to its message."""
        self.cancel_defer_timer()
        self.has_responded = True
        try:
            async with asyncio.timeout(_RESPONSE_TIMEOUT_SECONDS):
                await self.interaction.response.edit_message(**edit)
        except discord_errors.REQUEST_ERRORS as error:
            return self._handle_error(error)
        return SendResult.SENT

    async def send_follow_up(self, page: Page) -> SendResult:
        try:
            await self.interaction.followup.send(**build_send_kwargs(page), ephemeral=True)
        except discord_errors.REQUEST_ERRORS as error:
            return self._handle_error(error)
        return SendResult.SENT

    async def send_modal(self, modal: discord.ui.Modal) -> None:
        """Send `modal`. Raise `UserError` if deferred, because Discord accepts a modal only as the initial response."""
        if self.is_deferred:
            raise UserError("I was too slow to open the form, and nothing was changed. Please try again.")
        self.cancel_defer_timer()
        try:
            await self.interaction.response.send_modal(modal)
        except discord_errors.REQUEST_ERRORS as error:
            self._handle_error(error)

    def _handle_error(self, error: BaseException) -> SendResult:
        if discord_errors.get_error_code(error) == discord_errors.ALREADY_ACKNOWLEDGED:
            return SendResult.ALREADY_ACKNOWLEDGED
        log.warning("An interaction response failed: %s", discord_errors.format_error_for_log(error))
        self.has_failed = True
        return SendResult.FAILED
