"""Sends one outbox message to its destination, or to a fallback channel that is no more public."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta

import discord
from msgspec.structs import replace

from bot.campaign.model.game import SCREEN
from bot.campaign.model.report_options import ExtraButton
from bot.campaign.model.reports import Report
from bot.campaign.model.turn_reminder import get_awaited_turn
from bot.campaign.model.viewer import Viewer
from bot.campaign.reporting.fight_card import is_fight_card_report
from bot.campaign.reporting.fight_messages import has_tick_message
from bot.campaign.reporting.outbox_messages import Destination, OutboxMessage, ThreadAction
from bot.campaign.runtime import outbox
from bot.campaign.runtime.campaign import Campaign
from bot.delivery import discord_errors
from bot.delivery.board import BoardUpdater
from bot.delivery.card_search import find_hit_card
from bot.delivery.gm_screen import GmScreenManager
from bot.delivery.round_corrections import correct_round_messages
from bot.delivery.threads import FightThreadManager
from bot.storage.database import Database
from bot.views import cards, routes
from bot.views.fight_card import build_fight_card
from bot.views.messages import build_edit_kwargs, build_send_kwargs
from bot.views.pagination import Page
from bot.views.party import build_party_document
from bot.views.reminders import build_turn_reminder

_MAX_MENTIONS_PER_MESSAGE = 80
_NONCE_LIFETIME = timedelta(minutes=1)  # Discord documents "a few minutes"


class MessagePublisher:
    def __init__(self, client: discord.Client, database: Database) -> None:
        self._client = client
        self._database = database
        self.fight_threads = FightThreadManager(client, database)
        self._screens = GmScreenManager(client, database)
        self.boards = BoardUpdater(client, database)

    async def publish_message(self, campaign: Campaign, outbox_message: OutboxMessage) -> None:
        """Send `outbox_message`. Transient errors are raised; permanent ones are stored as a GM warning."""
        senders = {
            Destination.TABLE: self._publish_public_report,
            Destination.FIGHT: self._publish_fight_report,
            Destination.SCREEN: self._publish_screen_report,
            Destination.BOARD: self._publish_board,
            Destination.CORRECTION: self._publish_correction,
            Destination.REMINDER: self._publish_reminder,
            Destination.FIGHT_CARD: self._refresh_fight_card,
        }
        try:
            await senders[outbox_message.destination](campaign, outbox_message)
        except (discord.HTTPException, discord.InvalidData) as error:
            if discord_errors.is_transient(error):
                raise
            await self.report_failure(campaign, outbox_message, error)

    async def report_failure(self, campaign: Campaign, outbox_message: OutboxMessage, error: BaseException) -> None:
        if outbox_message.destination is Destination.SCREEN:
            warning = "The GM screen cannot be reached, so rolls wait in /pending."
            advice = discord_errors.format_advice(error, "Create Private Threads, Send Messages in Threads")
        else:
            warning = "A post for the table did not go out, though /history has it."
            advice = discord_errors.format_advice(error, "Send Messages, Send Messages in Threads")
        await outbox.add_gm_warning(self._database, campaign, f"{warning} {advice}")

    async def _publish_public_report(self, campaign: Campaign, outbox_message: OutboxMessage) -> None:
        assert outbox_message.report
        viewer = campaign.get_message_viewer(outbox_message)
        fight, thread_id = viewer.announced_fight, 0
        if fight and is_fight_card_report(outbox_message.report):
            await self._publish_fight_card(campaign, outbox_message, viewer)
            return
        if fight and has_tick_message(campaign.outbox_messages, outbox_message.report):
            with suppress(*discord_errors.REQUEST_ERRORS):  # the report is sent without its thread link
                thread_id = await self.fight_threads.ensure_fight_thread(
                    campaign, fight.id, fight.name, fight.channel_id
                )
        page = cards.build_public_card(viewer, outbox_message.report, thread_id).build_page()
        mention_text = cards.format_ping_reason(viewer, outbox_message.report, outbox_message.mention_ids)
        message_location = await self._send_in_channel(
            campaign, outbox_message, _add_mentions([page], outbox_message.mention_ids, mention_text)
        )
        await outbox.record_report_message(self._database, campaign, outbox_message.report, *message_location)

    async def _publish_fight_card(self, campaign: Campaign, outbox_message: OutboxMessage, viewer: Viewer) -> None:
        """Edit the card of the announced fight in `viewer`, or post it if it cannot be edited."""
        assert viewer.announced_fight
        fight_id = viewer.announced_fight.id
        is_correction = outbox_message.destination is Destination.CORRECTION  # its action is no longer the latest
        page = build_fight_card(viewer, None if is_correction else outbox_message.report)
        if not await self._try_edit_message(campaign.discord_state.get_fight_card(viewer.scene_id, fight_id), page):
            message_location = await self._send_in_channel(campaign, outbox_message, [page])
            await outbox.record_fight_card(self._database, campaign, viewer.scene_id, fight_id, *message_location)

    async def _refresh_fight_card(self, campaign: Campaign, outbox_message: OutboxMessage) -> None:
        viewer = campaign.get_message_viewer(outbox_message)
        if viewer.announced_fight and viewer.announced_fight.id == outbox_message.fight_id:
            message_location = campaign.discord_state.get_fight_card(viewer.scene_id, outbox_message.fight_id)
            await self._try_edit_message(message_location, build_fight_card(viewer, None))

    async def _try_edit_message(self, message_location: tuple[int, int] | None, page: Page) -> bool:
        """Edit the message at `message_location` to show `page`. Return False on a permanent error."""
        if message_location is None:
            return False
        channel_id, message_id = message_location
        message = self._client.get_partial_messageable(channel_id).get_partial_message(message_id)
        try:
            await message.edit(**build_edit_kwargs(page))
        except discord.HTTPException as error:
            if discord_errors.is_transient(error) and error.code != discord_errors.TOO_MANY_EDITS:
                raise
            return False
        return True

    async def _publish_correction(self, campaign: Campaign, outbox_message: OutboxMessage) -> None:
        """Edit the posted report, or post it again if it cannot be edited."""
        assert outbox_message.report
        await self._correct_ticks(campaign, outbox_message)
        message_location = campaign.discord_state.report_messages.get(outbox_message.report.id)
        if message_location is None and outbox_message.report.extra_button is ExtraButton.ADJUST:
            message_location = await find_hit_card(self._client, campaign, outbox_message)
        if message_location:
            thread_id = campaign.discord_state.fight_thread_ids.get(outbox_message.report.fight_id, 0)
            report = replace(outbox_message.report, is_undoable=False)  # its action is no longer the latest
            page = cards.build_public_card(campaign.get_message_viewer(outbox_message), report, thread_id).build_page()
            if await self._try_edit_message(message_location, page):
                return
        await self._publish_public_report(campaign, outbox_message)

    async def _correct_ticks(self, campaign: Campaign, outbox_message: OutboxMessage) -> None:
        """Correct the ticks in the fight's thread. A permanent error is reported to the GM instead of raised."""
        try:
            await correct_round_messages(self._client, self._database, campaign, outbox_message)
        except discord.HTTPException as error:
            if discord_errors.is_transient(error) and error.code != discord_errors.TOO_MANY_EDITS:
                raise
            if error.code != discord_errors.UNKNOWN_CHANNEL:
                warning = "The round in the fight’s thread could not be corrected, though /history has the new result."
                await outbox.add_gm_warning(self._database, campaign, warning)

    async def _publish_reminder(self, campaign: Campaign, outbox_message: OutboxMessage) -> None:
        """Send the reminder, unless its turn ended while the message was in the outbox."""
        turn = get_awaited_turn(campaign.game, outbox_message.scene_id)
        if turn and turn.fight_id == outbox_message.fight_id and turn.player_id in outbox_message.mention_ids:
            await self._send_in_channel(
                campaign,
                outbox_message,
                [build_turn_reminder(campaign.get_viewer(None, outbox_message.scene_id), turn)],
            )

    async def _publish_board(self, campaign: Campaign, outbox_message: OutboxMessage) -> None:
        page = build_party_document(campaign.get_viewer(None, outbox_message.scene_id)).build_page()
        await self.boards.register_board(
            campaign, outbox_message.scene_id, await self._send_in_channel(campaign, outbox_message, [page]), page
        )

    async def _publish_fight_report(self, campaign: Campaign, outbox_message: OutboxMessage) -> None:
        assert outbox_message.report
        viewer = campaign.get_message_viewer(outbox_message)
        pages = _add_mentions(
            cards.build_public_card(viewer, outbox_message.report).build_all_pages(),
            outbox_message.mention_ids,
            cards.format_save_reminder(viewer),
        )
        has_ticks = bool(outbox_message.report.sections or outbox_message.mention_ids)

        async def ensure_thread() -> int:
            if not has_ticks:  # a notice of the fight's end or of an undo creates no thread
                return campaign.discord_state.fight_thread_ids.get(outbox_message.fight_id, 0)
            return await self.fight_threads.ensure_fight_thread(
                campaign, outbox_message.fight_id, outbox_message.fight_name, outbox_message.channel_id
            )

        try:
            thread_id = await self._send_in_thread(
                ensure_thread,
                lambda: campaign.discord_state.fight_thread_ids.pop(outbox_message.fight_id, None),
                lambda thread_id: self._send_pages(campaign, thread_id, outbox_message, pages),
            )
        except (discord.HTTPException, discord.InvalidData) as error:
            if discord_errors.is_transient(error):
                raise
            advice = discord_errors.format_advice(error, "Create Public Threads, Send Messages in Threads")
            warning = f"The fight’s thread cannot be reached, so ticks go to the channel. {advice}"
            await outbox.add_gm_warning(self._database, campaign, warning)
            thread_id = 0
        if thread_id and outbox_message.thread_action is not ThreadAction.NOTHING:
            await self.fight_threads.try_archive_thread(thread_id)
            if outbox_message.thread_action is ThreadAction.REUSE:
                await self.fight_threads.mark_thread_spare(campaign, outbox_message.fight_id, outbox_message.channel_id)
        elif not thread_id and has_ticks:
            await self._send_in_channel(campaign, outbox_message, pages)

    async def _publish_screen_report(self, campaign: Campaign, outbox_message: OutboxMessage) -> None:
        async def send_to_screen(thread_id: int) -> None:
            if outbox_message.report:
                is_open = outbox_message.is_unsealed and SCREEN.get_value(campaign.game.config.settings) == "open"
                is_unsealed = is_open and await self._screens.has_only_gms(campaign, thread_id)
                await self._send_pages(
                    campaign,
                    thread_id,
                    outbox_message,
                    _build_screen_pages(campaign, outbox_message, outbox_message.report, is_unsealed=is_unsealed),
                )

        def discard_screen() -> None:
            campaign.discord_state.screen_id = 0

        if unrecorded_gm_ids := set(outbox_message.removed_gm_ids) - {
            *campaign.discord_state.screen_member_ids,
            *campaign.game.config.gm_ids,
        }:
            campaign.discord_state.screen_member_ids = [*campaign.discord_state.screen_member_ids, *unrecorded_gm_ids]
        await self._send_in_thread(lambda: self._screens.ensure_screen(campaign), discard_screen, send_to_screen)

    @staticmethod
    async def _send_in_thread(
        ensure_thread: Callable[[], Awaitable[int]],
        discard_thread: Callable[[], object],
        send_to_thread: Callable[[int], Awaitable[object]],
    ) -> int:
        """Send to the thread from `ensure_thread`, and return its ID. A deleted or locked thread is replaced once."""

        async def attempt_send() -> int:
            if thread_id := await ensure_thread():
                await send_to_thread(thread_id)
            return thread_id

        try:
            return await attempt_send()
        except discord.HTTPException as error:
            if error.code not in discord_errors.UNUSABLE_THREAD_CODES:
                raise
        discard_thread()
        return await attempt_send()

    async def _send_in_channel(
        self, campaign: Campaign, outbox_message: OutboxMessage, pages: list[Page]
    ) -> tuple[int, int]:
        """Send `pages` to the message's channel, or else to a main table channel.

        Return the channel and message IDs.
        """
        *channel_ids, last_channel_id = dict.fromkeys(
            [outbox_message.channel_id, *(parent.id for parent in campaign.game.main_channels)]
        )
        for channel_id in channel_ids:
            try:
                return channel_id, await self._send_pages(campaign, channel_id, outbox_message, pages)
            except discord.HTTPException as error:
                if discord_errors.is_transient(error):
                    raise
                if error.code == discord_errors.UNKNOWN_CHANNEL and channel_id in campaign.game.scenes:
                    self._client.dispatch("scene_unreachable", campaign.guild_id, channel_id)
        return last_channel_id, await self._send_pages(campaign, last_channel_id, outbox_message, pages)

    async def _send_pages(
        self, campaign: Campaign, channel_id: int, outbox_message: OutboxMessage, pages: list[Page]
    ) -> int:
        """Send `pages` idempotently, and return the last message's ID."""
        channel, message_ids = self._client.get_partial_messageable(channel_id), [0] * len(pages)
        existing_message_ids = await self._fetch_sent_message_ids(channel, outbox_message)
        for page_index, page in enumerate(pages):
            message = build_send_kwargs(page)
            if message_id := existing_message_ids.get((message["embed"].title, message["embed"].description), 0):
                message_ids[page_index] = message_id
                continue
            try:
                sent_message = await channel.send(
                    **message, nonce=f"{outbox_message.action_id:x}.{outbox_message.sequence_number}.{page_index:x}"
                )
                message_ids[page_index] = sent_message.id
            except discord.NotFound as error:
                # Unknown Message means that it was already sent, then deleted
                if error.code != discord_errors.UNKNOWN_MESSAGE:
                    raise
        if outbox_message.destination is Destination.FIGHT and outbox_message.report:
            await outbox.record_round_messages(self._database, campaign, outbox_message.report, channel_id, message_ids)
        return message_ids[-1]

    async def _fetch_sent_message_ids(
        self, channel: discord.PartialMessageable, outbox_message: OutboxMessage
    ) -> dict[tuple[str | None, str | None], int]:
        """Return the IDs of the bot's messages since the action, by embed title and description.

        The history is read only if `maybe_sent` is set and the nonce has expired, because the nonce prevents duplicates
        until then.
        """
        age = discord.utils.utcnow() - discord.utils.snowflake_time(abs(outbox_message.action_id))
        if outbox_message.maybe_sent and age > _NONCE_LIFETIME:
            with suppress(discord.Forbidden):
                recent_messages = [
                    message async for message in channel.history(limit=50) if message.id > abs(outbox_message.action_id)
                ]
                bot_messages = [
                    message
                    for message in recent_messages
                    if message.author == self._client.user and not message.interaction_metadata
                ]
                return {
                    (embed.title, embed.description): message.id for message in bot_messages for embed in message.embeds
                }
        return {}


def _build_screen_pages(
    campaign: Campaign, outbox_message: OutboxMessage, report: Report, *, is_unsealed: bool
) -> list[Page]:
    config = campaign.game.config
    if is_unsealed:
        pages = cards.build_gm_card(
            campaign.get_viewer(config.gm_ids[0]), report, routes.ShowSecrets(report.id), is_standalone=False
        ).build_all_pages()
    else:
        pages = [cards.build_sealed_notice(report)]
    # A mention adds its member to the thread, so former GMs must not be mentioned.
    return _add_mentions(
        pages,
        tuple(gm_id for gm_id in outbox_message.mention_ids if gm_id in config.gm_ids),
        "Something waits for you.",
    )


def _add_mentions(pages: list[Page], member_ids: tuple[int, ...], text: str) -> list[Page]:
    first_batch, *other_batches = [
        member_ids[offset : offset + _MAX_MENTIONS_PER_MESSAGE]
        for offset in range(0, len(member_ids) or 1, _MAX_MENTIONS_PER_MESSAGE)
    ]
    extra_pages = [Page("", text).add_pings(batch, text) for batch in other_batches]
    return [pages[0].add_pings(first_batch, text), *pages[1:], *extra_pages]
