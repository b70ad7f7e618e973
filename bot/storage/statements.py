"""The SQL statement of each `DatabaseWrite` class, built once per dialect."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from msgspec.structs import astuple
from sqlalchemy import BigInteger, BindParameter, Table, UpdateBase, bindparam, case, null, select, true

from bot.storage import writes
from bot.storage.schema import (
    campaigns,
    channels,
    entities,
    generation,
    journal,
    members,
    outbox,
    pending_operations,
    reminders,
)
from bot.storage.writes import DatabaseWrite

_PARAMETER_PREFIX = "p_"  # SQLAlchemy reserves the column keys as parameter names in INSERT and UPDATE


@cache
def get_parameter_names(write_type: type[DatabaseWrite]) -> tuple[str, ...]:
    return tuple(_PARAMETER_PREFIX + field_name for field_name in write_type.__struct_fields__)


def build_parameters(write: DatabaseWrite) -> dict[str, object]:
    return dict(zip(get_parameter_names(type(write)), astuple(write), strict=True))


def _bind_field(field_name: str) -> BindParameter[Any]:
    return bindparam(_PARAMETER_PREFIX + field_name)


def _bind_integer_field(field_name: str) -> BindParameter[int]:
    return bindparam(_PARAMETER_PREFIX + field_name, type_=BigInteger)


def _bind_columns(table: Table, write_type: type[DatabaseWrite]) -> dict[str, BindParameter[Any]]:
    """Bind each column of `table` whose key is a field name of `write_type`."""
    return {name: _bind_field(name) for name in write_type.__struct_fields__ if name in table.c}


@cache
def build_statements(dialect: str) -> dict[type[DatabaseWrite], UpdateBase]:
    """Return the statement of each write class, in the order in which a transaction executes them."""
    dialect_insert: Callable[[Table], Any] = import_module(f"sqlalchemy.dialects.{dialect}").insert

    def build_insert(table: Table, write_type: type[DatabaseWrite], **overrides: object) -> Any:
        return dialect_insert(table).values(_bind_columns(table, write_type) | overrides).inline()

    def build_upsert(table: Table, write_type: type[DatabaseWrite]) -> Any:
        statement = build_insert(table, write_type)
        values = {column: statement.excluded[column.key] for column in table.c if not column.primary_key}
        return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)

    campaign_id = _bind_integer_field("campaign_id")
    user_id = _bind_integer_field("user_id")
    action_id = _bind_integer_field("action_id")
    # NULL, which fails the insert, if the campaign has been deleted or a restore has changed the generation.
    current_campaign_id = select(campaigns.c.id).where(
        campaigns.c.id == campaign_id,
        ~campaigns.c.is_deleted,
        select(generation.c.id).scalar_subquery() == _bind_integer_field("generation"),
    )
    campaign_update = campaigns.update().where(campaigns.c.id == campaign_id)
    entry_update = journal.update().where(journal.c.interaction_id == _bind_field("interaction_id"))
    range_update = journal.update().where(
        journal.c.campaign_id == campaign_id,
        journal.c.version.between(_bind_field("first_version"), _bind_field("last_version")),
    )
    matches_actor = journal.c.actor_id == user_id
    has_game_state = journal.c.patch.is_not(None) | journal.c.record.is_not(None)
    matches_user = pending_operations.c.user_id == user_id
    user_operation_ids = select(pending_operations.c.id).where(matches_user).correlate(None)
    excess_operation_ids = user_operation_ids.order_by(pending_operations.c.id.desc()).offset(
        _bind_integer_field("retained_count")
    )
    matches_scene = (reminders.c.campaign_id == campaign_id) & (reminders.c.scene_id == _bind_field("scene_id"))
    matches_action = matches_scene & (reminders.c.action_id == action_id)
    # NULL, which fails the insert, if the reminder has already been enqueued or deleted.
    reminder_campaign_id = select(reminders.c.campaign_id).where(matches_action).scalar_subquery()
    return {
        writes.InsertCampaign: build_insert(campaigns, writes.InsertCampaign),
        writes.InsertJournalEntry: build_insert(
            journal, writes.InsertJournalEntry, campaign_id=current_campaign_id.scalar_subquery()
        ),
        writes.MarkCampaignDeleted: campaign_update.values(is_deleted=true()),
        writes.DeleteAllChannels: channels.delete().where(channels.c.campaign_id == campaign_id),
        writes.DeleteChannel: channels.delete().where(channels.c.id == _bind_field("channel_id")),
        writes.InsertChannel: build_insert(channels, writes.InsertChannel),
        writes.UpsertEntity: build_upsert(entities, writes.UpsertEntity),
        writes.DeleteEntity: entities.delete().where(
            entities.c.campaign_id == campaign_id, entities.c.key == _bind_field("key")
        ),
        writes.UpsertMember: build_upsert(members, writes.UpsertMember),
        writes.DeleteMember: members.delete().where(members.c.campaign_id == campaign_id, members.c.user_id == user_id),
        writes.InsertOutboxMessage: build_insert(outbox, writes.InsertOutboxMessage).on_conflict_do_nothing(),
        writes.DeleteOutboxMessage: outbox.delete().where(
            outbox.c.campaign_id == campaign_id,
            outbox.c.action_id == action_id,
            outbox.c.number == _bind_field("number"),
        ),
        writes.EnqueueReminder: build_insert(
            outbox, writes.EnqueueReminder, campaign_id=reminder_campaign_id, action_id=action_id
        ),
        writes.DeleteActionReminder: reminders.delete().where(matches_action),
        writes.DeleteSceneReminder: reminders.delete().where(matches_scene),
        writes.DeleteAllReminders: reminders.delete().where(reminders.c.campaign_id == campaign_id),
        writes.UpsertReminder: build_upsert(reminders, writes.UpsertReminder),
        writes.DeleteExcessPendingOperations: pending_operations.delete().where(
            matches_user, pending_operations.c.id.in_(excess_operation_ids)
        ),
        writes.InsertPendingOperation: build_insert(
            pending_operations, writes.InsertPendingOperation
        ).on_conflict_do_nothing(),
        writes.DeletePendingOperation: pending_operations.delete().where(
            pending_operations.c.id == _bind_field("operation_id")
        ),
        writes.DeleteExpiredPendingOperations: pending_operations.delete().where(
            pending_operations.c.id < _bind_field("oldest_retained_id")
        ),
        writes.DeleteAllPendingOperations: pending_operations.delete().where(
            (pending_operations.c.campaign_id == campaign_id) | matches_user
        ),
        writes.SetDiscordState: campaign_update.values(discord_state=_bind_field("discord_state")),
        writes.ClearResponseToken: entry_update.values(response_token=null()),
        writes.SetPublicReport: entry_update.values(public=_bind_field("public")),
        writes.SetReports: entry_update.values(public=_bind_field("public"), private=_bind_field("private")),
        writes.TrimJournal: range_update.values(patch=null(), record=null(), response_token=null()),
        writes.AnonymizeJournal: range_update.where(matches_actor | has_game_state).values(
            actor_id=case((matches_actor, null()), else_=journal.c.actor_id), patch=null(), record=null()
        ),
        writes.DeleteJournalEntries: journal.delete().where(
            journal.c.campaign_id == campaign_id, journal.c.version <= _bind_field("last_version")
        ),
        writes.SetRemovedAt: campaigns.update()
        .where(campaigns.c.guild_id == _bind_field("guild_id"))
        .values(removed_at=_bind_field("removed_at")),
        writes.DeleteCampaign: campaigns.delete().where(campaigns.c.id == campaign_id),
    }
