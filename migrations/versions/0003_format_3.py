"""Add `journal.record`, from which a hit is adjusted, and `game_time` and `tally` for a character's record.

Format 3 only adds fields that have defaults, so the JSON of format 2 needs no conversion.
"""

from alembic import op
from sqlalchemy import BigInteger, Column, Text, text

from bot.format_upgrades.drop_tallies import DropCounter

revision = "0003"
down_revision = "0002"

_SELECT_REPORTS = text(
    "SELECT version, coalesce(private, public) AS report FROM journal "
    "WHERE campaign_id = :campaign_id AND version > :version ORDER BY version LIMIT 500"
)
_UPDATE_TALLY = text("UPDATE journal SET tally = :tally WHERE campaign_id = :campaign_id AND version = :version")


def upgrade() -> None:
    op.add_column("journal", Column("record", Text))
    op.add_column("journal", Column("game_time", BigInteger))
    op.add_column("journal", Column("tally", Text))
    for campaign_id in op.get_bind().scalars(text("SELECT id FROM campaigns")).all():
        _backfill_tallies(campaign_id)


def _backfill_tallies(campaign_id: int) -> None:
    connection, counter, version = op.get_bind(), DropCounter(), 0
    while rows := connection.execute(_SELECT_REPORTS, {"campaign_id": campaign_id, "version": version}).all():
        updates = [
            {"campaign_id": campaign_id, "version": row.version, "tally": tally}
            for row in rows
            if (tally := counter.build_tally_json(row.report or "{}"))
        ]
        if updates:
            connection.execute(_UPDATE_TALLY, updates)
        version = rows[-1].version
