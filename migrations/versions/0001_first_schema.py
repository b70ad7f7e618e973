"""Create the initial schema: campaigns, their entities, the journal and the outbox."""

from alembic import op
from sqlalchemy import BigInteger, Column, ForeignKey, Integer, Text

revision = "0001"
down_revision = None


def _build_id_column() -> Column[int]:
    return Column("id", BigInteger, primary_key=True, autoincrement=False)


def _build_campaign_id_column(*, is_primary_key: bool = True) -> Column[int]:
    foreign_key = ForeignKey("campaigns.id", ondelete="CASCADE")
    return Column(
        "campaign_id", BigInteger, foreign_key, primary_key=is_primary_key, index=not is_primary_key, nullable=False
    )


def upgrade() -> None:
    op.bulk_insert(op.create_table("generation", _build_id_column()), [{"id": 1}])
    op.create_table(
        "campaigns",
        _build_id_column(),
        Column("guild_id", BigInteger, nullable=False, index=True),
        Column("venue", Text, nullable=False),
        Column("removed_at", BigInteger),
    )
    op.create_table("channels", _build_id_column(), _build_campaign_id_column(is_primary_key=False))
    op.create_table(
        "parts",
        _build_campaign_id_column(),
        Column("key", Text, primary_key=True),
        Column("value", Text, nullable=False),
    )
    op.create_table(
        "members",
        _build_campaign_id_column(),
        Column("user_id", BigInteger, primary_key=True, index=True),
        Column("username", Text, nullable=False),
        Column("nickname", Text, nullable=False),
    )
    op.create_table(
        "journal",
        _build_campaign_id_column(),
        Column("version", Integer, primary_key=True),
        Column("interaction_id", BigInteger, nullable=False, unique=True),
        Column("actor_id", BigInteger),
        *(Column(name, Text) for name in ("public", "private", "patch")),
        *(Column(name, Integer) for name in ("undo_top", "redo_top", "below")),
        Column("receipt", Text),
    )
    op.create_table(
        "outbox",
        _build_campaign_id_column(),
        Column("action_id", BigInteger, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("version", Integer, nullable=False),
        Column("post", Text, nullable=False),
    )
    op.create_table(
        "drafts",
        _build_id_column(),
        Column("campaign_id", BigInteger, ForeignKey("campaigns.id", ondelete="CASCADE"), index=True),
        Column("user_id", BigInteger, nullable=False),
        Column("payload", Text, nullable=False),
    )
