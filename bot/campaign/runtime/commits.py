"""Builds a command's database commit: the changed entities, its journal entry and its outbox messages."""

from typing import NamedTuple

from bot.campaign.history import journal, undo_stacks
from bot.campaign.history.patches import diff_games, encode_json
from bot.campaign.history.undo_stacks import StackHeads
from bot.campaign.model.command_outcome import CommandOutcome
from bot.campaign.model.game import MAIN_TABLE
from bot.campaign.model.viewer import Member
from bot.campaign.reporting.outbox_messages import OutboxMessage
from bot.campaign.reporting.routing import DeliveryPlan
from bot.campaign.runtime import reminders
from bot.campaign.runtime.cache import build_member_change
from bot.campaign.runtime.campaign import Campaign
from bot.storage import writes
from bot.storage.writes import DatabaseWrite


class CommandCommit(NamedTuple):
    changes: list[DatabaseWrite]
    undo_stacks: dict[int, StackHeads]
    members: dict[int, Member]  # new or renamed
    new_channel_ids: list[int]


def build_commit(campaign: Campaign, outcome: CommandOutcome, plan: DeliveryPlan) -> CommandCommit:
    campaign_id, version, caller = campaign.id, campaign.version + 1, outcome.caller
    is_new = campaign.version == 0
    changes: list[DatabaseWrite] = []
    entity_differences = list(diff_games(None if is_new else outcome.original_game, outcome.viewer.game))
    for key, _, new_entity in entity_differences:
        if new_entity is None:
            changes.append(writes.DeleteEntity(campaign_id, key))
        else:
            changes.append(writes.UpsertEntity(campaign_id, key, encode_json(new_entity)))
    stack_heads, next_stack_version = undo_stacks.advance_stacks(campaign.undo_stacks, outcome, version)
    if len(stack_heads) > 1:
        changes += undo_stacks.build_stack_changes(campaign_id, campaign.undo_stacks, stack_heads)
    entry = journal.build_journal_entry(
        outcome,
        plan,
        entity_differences,
        campaign_id=campaign_id,
        generation=campaign.generation,
        version=version,
        main_table_heads=stack_heads.get(MAIN_TABLE, undo_stacks.EMPTY_STACKS),
        next_stack_version=next_stack_version,
    )
    changes.append(entry)
    if is_new:
        changes.append(writes.InsertCampaign(campaign_id, campaign.guild_id, encode_json(campaign.discord_state)))
    if trim_write := journal.build_trim_write(campaign_id, version):
        changes.append(trim_write)
    new_channel_ids = []
    if is_new or outcome.viewer.game.config is not outcome.original_game.config:
        old_ids = set() if is_new else {linked_channel.id for linked_channel in outcome.original_game.config.channels}
        new_ids = {linked_channel.id for linked_channel in outcome.viewer.game.config.channels}
        new_channel_ids = sorted(new_ids - old_ids)
        changes += [writes.InsertChannel(channel_id, campaign_id) for channel_id in new_channel_ids]
        changes += [writes.DeleteChannel(channel_id) for channel_id in old_ids - new_ids]
    members = {
        member.id: member
        for member in (*outcome.members_to_save, caller.member)
        if campaign.members.get(member.id) != member
    }
    changes += [build_member_change(campaign, member) for member in members.values()]
    for report in outcome.corrected_reports:
        changes.append(writes.SetPublicReport(report.id, encode_json(report)))
    changes += [build_outbox_change(campaign, version, message) for message in plan.messages]
    changes += reminders.build_reminder_changes(campaign_id, outcome, entity_differences)
    return CommandCommit([*changes, *outcome.extra_changes], stack_heads, members, new_channel_ids)


def build_outbox_change(campaign: Campaign, version: int, message: OutboxMessage) -> DatabaseWrite:
    return writes.InsertOutboxMessage(
        campaign.id, message.action_id, message.sequence_number, version, encode_json(message)
    )
