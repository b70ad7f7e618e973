"""Sends an action's reports as the response. The public report goes to the outbox if the response fails."""

import discord

from bot.campaign.model.reports import Report
from bot.campaign.model.viewer import Caller, Viewer
from bot.campaign.reporting.fight_card import is_fight_card_report
from bot.campaign.reporting.fight_messages import has_tick_message
from bot.campaign.reporting.routing import DeliveryPlan, get_public_channel_id
from bot.campaign.runtime import outbox
from bot.campaign.runtime.campaign import Campaign
from bot.delivery.outbox_sender import OutboxSender
from bot.delivery.reply import InteractionReply, SendResult
from bot.storage.database import Database
from bot.views import buttons, cards, routes
from bot.views.fight_card import build_fight_card
from bot.views.messages import build_append_kwargs
from bot.views.pagination import Button, Page

_LOST_RESPONSE_WARNING = (
    "A private command was saved, but its answer was lost. Check /history before you give it again."
)


async def send_response(
    database: Database,
    sender: OutboxSender,
    reply: InteractionReply,
    campaign: Campaign,
    caller: Caller,
    plan: DeliveryPlan,
    next_step_button: Button | None = None,
) -> None:
    public_report, private_report = plan.public_report, plan.private_report
    may_append_turn = plan.is_npc_turn_only and plan.is_public_response
    if public_report and not may_append_turn and not is_fight_card_report(public_report):
        campaign.newest_card_action_ids[public_report.scene_id] = caller.id
    is_gm = caller.member.id in campaign.game.config.gm_ids
    thread_id = (
        await sender.fetch_fight_thread_id(campaign, public_report.scene_id)
        if public_report and has_tick_message(plan.messages, public_report)
        else 0
    )
    if public_report is None or not plan.is_public_response:
        assert private_report
        page = _build_private_page(campaign, caller, private_report, is_complete=plan.is_private_report_complete)
        page = page._replace(rows=[*page.rows[:4], [next_step_button]]) if next_step_button else page
        if await reply.send_page(page) is SendResult.FAILED and public_report is None:
            await outbox.add_gm_warning(database, campaign, _LOST_RESPONSE_WARNING)
    elif reply.is_deferred:
        await outbox.enqueue_public_report(
            database, campaign, get_public_channel_id(campaign.game, caller), public_report, plan.mention_ids
        )
        await reply.send_page(
            _build_private_page(campaign, caller, plan.gm_report if is_gm else public_report, is_complete=True)
        )
    else:
        public_viewer = campaign.get_viewer(None, public_report.scene_id)
        card_fight = public_viewer.announced_fight if is_fight_card_report(public_report) else None
        if card_fight:
            page = build_fight_card(public_viewer, public_report)
            send_result = await reply.send_page(page, public=True, needs_message_id=True)
        else:
            send_result = await _send_public_response(reply, campaign, public_viewer, plan, thread_id)
        if send_result is SendResult.FAILED:
            await outbox.enqueue_public_report(
                database, campaign, get_public_channel_id(campaign.game, caller), public_report, plan.mention_ids
            )
            return
        if card_fight:
            await outbox.record_fight_card(
                database, campaign, public_viewer.scene_id, card_fight.id, caller.channel_id, reply.message_id
            )
        else:
            await outbox.record_report_message(database, campaign, public_report, caller.channel_id, reply.message_id)
        if private_report:
            await reply.send_follow_up(_build_private_page(campaign, caller, private_report, is_complete=False))


async def _send_public_response(
    reply: InteractionReply, campaign: Campaign, public_viewer: Viewer, plan: DeliveryPlan, thread_id: int
) -> SendResult:
    public_report, source_message = plan.public_report, reply.interaction.message
    assert public_report
    if plan.is_npc_turn_only and source_message and _can_append_turn(campaign, public_report, source_message):
        lines = cards.format_appended_lines(public_viewer, public_report)
        is_board = (source_message.channel.id, source_message.id) in campaign.discord_state.boards.values()
        turn_buttons = buttons.build_turn_buttons(public_viewer, is_board=is_board)
        undo_buttons = [] if is_board else buttons.build_undo_buttons(public_report)
        if edit := build_append_kwargs(source_message, lines, turn_buttons, undo_buttons):
            return await reply.edit_source_message(edit)
    campaign.newest_card_action_ids[public_report.scene_id] = public_report.id
    page = cards.build_public_card(public_viewer, public_report, thread_id).build_page()
    if plan.mention_ids:
        page = page.add_pings(
            plan.mention_ids, cards.format_ping_reason(public_viewer, public_report, plan.mention_ids)
        )
    return await reply.send_page(
        page, public=True, needs_message_id=outbox.is_correctable(public_viewer.game, public_report)
    )


def _can_append_turn(campaign: Campaign, report: Report, message: discord.Message) -> bool:
    """Return whether `message` is the scene's newest public card. Editing an older one would break that card's Undo."""
    return not message.flags.ephemeral and message.id > campaign.newest_card_action_ids.get(report.scene_id, 0)


def _build_private_page(campaign: Campaign, caller: Caller, report: Report, *, is_complete: bool) -> Page:
    viewer = campaign.get_caller_viewer(caller)
    if not viewer.is_gm:
        page = cards.build_public_card(viewer, report).build_page()
        return page._replace(rows=[]) if is_fight_card_report(report) else page  # the fight's card has the buttons
    route = routes.ShowGmCopy(report.id) if is_complete else routes.ShowSecrets(report.id)
    return cards.build_gm_card(viewer, report, route, is_standalone=is_complete).build_page()
