"""Typed SQL writes. `statements.py` maps each class to its statement, whose bind parameters are the fields."""

from msgspec import Struct


class DatabaseWrite(Struct, frozen=True, gc=False):
    """The parameters of one execution of a SQL statement."""


class InsertCampaign(DatabaseWrite, frozen=True):
    id: int
    guild_id: int
    discord_state: str


class SetDiscordState(DatabaseWrite, frozen=True):
    campaign_id: int
    discord_state: str


class SetRemovedAt(DatabaseWrite, frozen=True):
    guild_id: int
    removed_at: int | None


class MarkCampaignDeleted(DatabaseWrite, frozen=True):
    campaign_id: int


class DeleteCampaign(DatabaseWrite, frozen=True):
    campaign_id: int


class InsertChannel(DatabaseWrite, frozen=True):
    id: int
    campaign_id: int


class DeleteChannel(DatabaseWrite, frozen=True):
    channel_id: int


class DeleteAllChannels(DatabaseWrite, frozen=True):
    campaign_id: int


class UpsertEntity(DatabaseWrite, frozen=True):
    campaign_id: int
    key: str
    value: str


class DeleteEntity(DatabaseWrite, frozen=True):
    campaign_id: int
    key: str


class UpsertMember(DatabaseWrite, frozen=True):
    campaign_id: int
    user_id: int
    username: str
    nickname: str


class DeleteMember(DatabaseWrite, frozen=True):
    campaign_id: int
    user_id: int


class InsertJournalEntry(DatabaseWrite, frozen=True, kw_only=True):
    """Conflicts if the campaign is deleted, `generation` is stale, or `version` or `interaction_id` exists."""

    campaign_id: int
    generation: int
    version: int
    interaction_id: int
    actor_id: int
    public: str | None
    private: str | None
    patch: str | None
    undo_top: int | None
    redo_top: int | None
    next_stack_version: int | None
    response_token: str | None
    record: str | None = None
    game_time: int | None = None
    tally: str | None = None


class ClearResponseToken(DatabaseWrite, frozen=True):
    interaction_id: int


class SetPublicReport(DatabaseWrite, frozen=True):
    interaction_id: int
    public: str


class SetReports(DatabaseWrite, frozen=True):
    interaction_id: int
    public: str | None
    private: str | None


class TrimJournal(DatabaseWrite, frozen=True):
    """Clears the patches, records and response tokens from `first_version` to `last_version` inclusive."""

    campaign_id: int
    first_version: int
    last_version: int


class AnonymizeJournal(DatabaseWrite, frozen=True):
    """Clears all patches and records, and each `actor_id` equal to `user_id`, in the inclusive range of versions."""

    campaign_id: int
    user_id: int
    first_version: int
    last_version: int


class DeleteJournalEntries(DatabaseWrite, frozen=True):
    campaign_id: int
    last_version: int


class InsertOutboxMessage(DatabaseWrite, frozen=True):
    campaign_id: int
    action_id: int
    number: int
    version: int
    post: str


class DeleteOutboxMessage(DatabaseWrite, frozen=True):
    campaign_id: int
    action_id: int
    number: int


class UpsertReminder(DatabaseWrite, frozen=True):
    campaign_id: int
    scene_id: int
    action_id: int
    due_at: int


class EnqueueReminder(DatabaseWrite, frozen=True):
    """Inserts an outbox message. Conflicts if the reminder of `action_id` no longer exists."""

    campaign_id: int
    scene_id: int
    action_id: int
    number: int
    version: int
    post: str


class DeleteActionReminder(DatabaseWrite, frozen=True):
    campaign_id: int
    scene_id: int
    action_id: int


class DeleteSceneReminder(DatabaseWrite, frozen=True):
    campaign_id: int
    scene_id: int


class DeleteAllReminders(DatabaseWrite, frozen=True):
    campaign_id: int


class InsertPendingOperation(DatabaseWrite, frozen=True):
    id: int
    campaign_id: int | None
    user_id: int
    payload: str


class DeletePendingOperation(DatabaseWrite, frozen=True):
    operation_id: int


class DeleteExcessPendingOperations(DatabaseWrite, frozen=True):
    """Deletes all but the newest `retained_count` pending operations of `user_id`."""

    user_id: int
    retained_count: int


class DeleteExpiredPendingOperations(DatabaseWrite, frozen=True):
    oldest_retained_id: int


class DeleteAllPendingOperations(DatabaseWrite, frozen=True):
    """Deletes the pending operations of `campaign_id`, and those of `user_id` in any campaign."""

    campaign_id: int
    user_id: int
