"""The current table definitions. Each change needs a revision in migrations/."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Integer, MetaData, Table, Text, false

from bot.storage.abbreviated_json import AbbreviatedJson

metadata = MetaData()


def _build_campaign_id_column(*, is_primary_key: bool = True) -> Column[int]:
    return Column(
        "campaign_id",
        BigInteger,
        ForeignKey("campaigns.id", ondelete="CASCADE"),
        primary_key=is_primary_key,
        index=not is_primary_key,
        nullable=False,
    )


# A single row, changed by each restore, so that a running bot cannot overwrite restored data from its cache.
generation = Table("generation", metadata, Column("id", BigInteger, primary_key=True, autoincrement=False))

campaigns = Table(
    "campaigns",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("guild_id", BigInteger, nullable=False, index=True),
    Column("venue", Text, key="discord_state", nullable=False),
    Column("removed_at", BigInteger),  # Unix time at which the bot's removal from the guild was detected
    Column("is_deleted", Boolean, nullable=False, server_default=false()),  # its rows are still being removed
)

channels = Table(
    "channels",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    _build_campaign_id_column(is_primary_key=False),
)

# One row per game entity (each character, the fight, the clock), so that an action writes only what it changed.
entities = Table(
    "parts",
    metadata,
    _build_campaign_id_column(),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

members = Table(
    "members",
    metadata,
    _build_campaign_id_column(),
    Column("user_id", BigInteger, primary_key=True, index=True),
    Column("username", Text, nullable=False),
    Column("nickname", Text, nullable=False),
)

journal = Table(
    "journal",
    metadata,
    _build_campaign_id_column(),
    Column("version", Integer, primary_key=True),  # detects a concurrent writer
    Column("interaction_id", BigInteger, nullable=False, unique=True),  # detects a redelivered interaction
    Column("actor_id", BigInteger),
    Column("public", AbbreviatedJson),  # the public report, if any
    Column("private", AbbreviatedJson),  # the GM's report, if it differs
    Column("patch", Text),  # the undo patch for the changed entities
    Column("undo_top", Integer),  # versions at the top of the undo and redo stacks
    Column("redo_top", Integer),
    Column("below", Integer, key="next_stack_version"),  # version of the next entry on this entry's stack
    # the channel ID and interaction token, to check after a crash whether the response was delivered
    Column("receipt", Text, key="response_token"),
    Column("record", AbbreviatedJson),  # the amounts and dice from which an adjustment replays the action
    Column("game_time", BigInteger),  # of the action's scene when the action began; null in entries of format 2
    Column("tally", Text),  # the hits and drops that the reports do not imply, by character ID
)

outbox = Table(
    "outbox",
    metadata,
    _build_campaign_id_column(),
    Column("action_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("post", Text, nullable=False),
)

# At most one per scene. Reminders are stored only here, so their campaigns need not be cached.
reminders = Table(
    "reminders",
    metadata,
    _build_campaign_id_column(),
    Column("place", BigInteger, key="scene_id", primary_key=True),
    Column("action_id", BigInteger, nullable=False),  # the action that started the turn
    Column("due_at", BigInteger, nullable=False, index=True),  # Unix time
)

# Imports and commands that await confirmation. `campaign_id` is null for one that will create a campaign.
pending_operations = Table(
    "drafts",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("campaign_id", BigInteger, ForeignKey("campaigns.id", ondelete="CASCADE"), index=True),
    Column("user_id", BigInteger, nullable=False),
    Column("payload", Text, nullable=False),
)
