"""Drains each campaign's outbox in order. Tasks exist only while there is work, and are independent per campaign."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any
from weakref import WeakKeyDictionary

import discord
from msgspec.structs import replace

from bot.campaign.reporting.outbox_messages import Destination, OutboxMessage
from bot.campaign.runtime import outbox
from bot.campaign.runtime.campaign import Campaign
from bot.delivery import discord_errors
from bot.delivery.message_publisher import MessagePublisher
from bot.delivery.reply import InteractionReply, SendResult
from bot.storage.database import Database
from bot.views import pagination

log = logging.getLogger(__name__)

RETRY_DELAYS = (0.5, 2.0, 8.0)  # seconds, in addition to discord.py's own retries
MAX_RETRY_CYCLES = 10  # times that a message may exhaust RETRY_DELAYS before it is dropped
_THREAD_CREATION_TIMEOUT_SECONDS = 1.0
_PUBLIC_QUEUE, _SCREEN_QUEUE, _BOARD_QUEUE = "public", "screen", "board"


class _SenderState:
    """The delivery state of one campaign."""

    def __init__(self) -> None:
        self.active_queues: set[str] = set()
        self.failed_cycle_counts = {_PUBLIC_QUEUE: 0, _SCREEN_QUEUE: 0}
        self.maybe_sent = {
            _PUBLIC_QUEUE: True,
            _SCREEN_QUEUE: True,
        }  # whether the next message may already have been sent
        self.gm_reply: InteractionReply | None = None  # the interaction that receives GM warnings


def _get_queue_name(message: OutboxMessage) -> str:
    return _SCREEN_QUEUE if message.destination is Destination.SCREEN else _PUBLIC_QUEUE


class OutboxSender:
    def __init__(self, client: discord.Client, database: Database) -> None:
        self._client = client
        self._database = database
        self._publisher = MessagePublisher(client, database)
        self._states: WeakKeyDictionary[Campaign, _SenderState] = WeakKeyDictionary()
        self.tasks: set[asyncio.Task[Any]] = set()

    def start_delivery(self, campaign: Campaign, gm_reply: InteractionReply | None = None) -> None:
        """Start the tasks that drain the outbox and refresh the boards.

        Call this after responding, to preserve order.
        """
        if not (campaign.outbox_messages or campaign.discord_state.boards):
            return
        state = self._states.setdefault(campaign, _SenderState())
        state.gm_reply = gm_reply or state.gm_reply
        for queue_name in {_get_queue_name(message) for message in campaign.outbox_messages} - state.active_queues:
            state.active_queues.add(queue_name)
            self._start_task(self._drain_queue(campaign, state, queue_name))
        if campaign.discord_state.boards and _BOARD_QUEUE not in state.active_queues:
            state.active_queues.add(_BOARD_QUEUE)
            self._start_task(self._refresh_boards(campaign, state))

    def _start_task(self, coroutine: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(coroutine)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        return task

    async def fetch_fight_thread_id(self, campaign: Campaign, scene_id: int) -> int:
        """Return the thread ID of the announced fight in `scene_id`, or 0 if creating the thread times out."""
        fight = campaign.get_viewer(None, scene_id).announced_fight
        if fight and fight.id not in campaign.discord_state.fight_thread_ids:
            creation_task = self._start_task(
                self._publisher.fight_threads.ensure_fight_thread(campaign, fight.id, fight.name, fight.channel_id)
            )
            # Ignore errors; the outbox message retries.
            creation_task.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.wait([creation_task], timeout=_THREAD_CREATION_TIMEOUT_SECONDS)
        return campaign.discord_state.fight_thread_ids.get(fight.id, 0) if fight else 0

    async def clean_up_campaign(self, campaign: Campaign) -> None:
        """Delete the boards and archive the threads of a deleted `campaign`, to avoid confusion with a new one."""
        for board in campaign.discord_state.boards.values():
            await self._publisher.boards.delete_board(board)
        await self._publisher.fight_threads.archive_all_threads(campaign)

    async def send_gm_warnings(self, campaign: Campaign, gm_reply: InteractionReply) -> None:
        warnings, campaign.discord_state.gm_warnings = campaign.discord_state.gm_warnings, []
        if not warnings:
            return
        if (
            await gm_reply.send_follow_up(
                pagination.build_notice("Something to fix", *warnings, color=pagination.WARNING_COLOR)
            )
            is SendResult.FAILED
        ):
            campaign.discord_state.gm_warnings = list(dict.fromkeys([*warnings, *campaign.discord_state.gm_warnings]))
        await outbox.save_discord_state(self._database, campaign)

    async def _drain_queue(self, campaign: Campaign, state: _SenderState, queue_name: str) -> None:
        try:
            while message := next(
                (message for message in campaign.outbox_messages if _get_queue_name(message) == queue_name), None
            ):
                if not await self._send_with_retry(campaign, state, message):
                    break
                await outbox.remove_message(self._database, campaign, message)
                if message.destination is Destination.BOARD:
                    self.start_delivery(campaign)  # the game may have changed while the board was being posted
        finally:
            state.active_queues.discard(queue_name)
        await self._flush_warnings(campaign, state)

    async def _send_with_retry(self, campaign: Campaign, state: _SenderState, message: OutboxMessage) -> bool:
        """Send `message`. Return False if it must stay in the outbox until the next `start_delivery`."""
        queue_name = _get_queue_name(message)
        for delay_seconds in (*RETRY_DELAYS, None):
            try:
                await self._publisher.publish_message(
                    campaign, replace(message, maybe_sent=state.maybe_sent[queue_name])
                )
                break
            except discord_errors.REQUEST_ERRORS as request_error:
                log.warning("Sending an outbox message failed: %s", discord_errors.format_error_for_log(request_error))
                state.maybe_sent[queue_name] = True
                if delay_seconds is not None:
                    await asyncio.sleep(delay_seconds)
                    continue
                state.failed_cycle_counts[queue_name] += 1
                if state.failed_cycle_counts[queue_name] < MAX_RETRY_CYCLES:
                    return False
                await self._publisher.report_failure(campaign, message, request_error)
            except Exception as error:  # one invalid message must not block the queue
                discord_errors.log_unexpected_error(error)
                break
        state.failed_cycle_counts[queue_name], state.maybe_sent[queue_name] = 0, False
        return True

    async def _refresh_boards(self, campaign: Campaign, state: _SenderState) -> None:
        try:
            await self._publisher.boards.refresh_boards(campaign)
        finally:
            state.active_queues.discard(_BOARD_QUEUE)
        await self._flush_warnings(campaign, state)

    async def _flush_warnings(self, campaign: Campaign, state: _SenderState) -> None:
        if gm_reply := state.gm_reply:
            state.gm_reply = gm_reply if state.active_queues else None
            await self.send_gm_warnings(campaign, gm_reply)
