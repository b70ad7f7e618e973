"""Convert games, their undo history, reports, outbox messages and pending operations to format 2.

Each converted value is decoded with format 2's frozen types and encoded again, so that default values are omitted as
that release omitted them. The deltas and fingerprints in the undo history depend on that encoding.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec
from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Connection, ForeignKey, false, text

from bot.format_upgrades import deltas, v1_to_v2
from bot.format_upgrades.fingerprints import FINGERPRINTS_KEY, compute_fingerprint
from bot.format_upgrades.v2_game_schema import ENTITY_TYPES
from bot.format_upgrades.v2_message_schema import OutboxMessageV2, PendingOperationV2, ReportV2
from bot.storage.engine import StorageError

revision = "0002"
down_revision = "0001"

_MAX_BATCH_ROW_COUNT, _MAX_BATCH_TEXT_LENGTH = 500, 2_000_000
_ENTRY_LENGTH_SQL = "coalesce(length(public), 0) + coalesce(length(private), 0) + coalesce(length(patch), 0)"
_VERSION_UPPER_BOUND = 2**31 - 1

_Difference = tuple[str, object, object]  # an entity's key, its earlier value and its later value


class _GameState:
    """One campaign's entities in formats 1 and 2, at one version of its history."""

    def __init__(self) -> None:
        self.old: dict[str, Any] = {}
        self.new: dict[str, object] = {}

    def apply_entities(self, old_entities: dict[str, Any]) -> list[_Difference]:
        """Apply the format 1 `old_entities`, where None removes an entity, and return the format 2 differences."""
        for key, value in old_entities.items():
            if value is None:
                self.old.pop(key, None)
            else:
                self.old[key] = value
        differences: list[_Difference] = []
        for key in self._expand_wildcard_keys(v1_to_v2.get_affected_keys(old_entities)):
            converted_entity = v1_to_v2.convert_entity(key, self.old)
            entity = (
                None if converted_entity is None else _decode_as(converted_entity, ENTITY_TYPES[key.partition(":")[0]])
            )
            if entity != self.new.get(key):
                differences.append((key, entity, self.new.get(key)))
                self.new[key] = entity
        return differences

    def _expand_wildcard_keys(self, keys: Iterable[str]) -> list[str]:
        expanded_keys: set[str] = set()
        for key in keys:
            if key == "characters:*":
                expanded_keys.update(entity_key for entity_key in self.old if entity_key.startswith("characters:"))
            else:
                expanded_keys.add(key)
        return sorted(expanded_keys)


def upgrade() -> None:
    connection = op.get_bind()
    op.add_column("campaigns", Column("is_deleted", Boolean, nullable=False, server_default=false()))
    op.create_table(
        "reminders",
        Column("campaign_id", BigInteger, ForeignKey("campaigns.id", ondelete="CASCADE"), primary_key=True),
        Column("place", BigInteger, primary_key=True),
        Column("action_id", BigInteger, nullable=False),
        Column("due_at", BigInteger, nullable=False, index=True),
    )
    for campaign_id in connection.scalars(text("SELECT id FROM campaigns")).all():
        try:
            _convert_journal(connection, campaign_id, _convert_entities(connection, campaign_id))
        except msgspec.DecodeError, LookupError, TypeError:
            raise StorageError(f"Campaign {campaign_id} is damaged, so nothing was upgraded: use a backup.") from None
    for row in connection.execute(text("SELECT campaign_id, action_id, number FROM outbox")).mappings().all():
        _convert_cell(connection, "outbox", "post", dict(row), v1_to_v2.convert_outbox_message, OutboxMessageV2)
    for row in connection.execute(text("SELECT id FROM drafts")).mappings().all():
        _convert_cell(
            connection, "drafts", "payload", dict(row), v1_to_v2.convert_pending_operation, PendingOperationV2
        )


def _convert_entities(connection: Connection, campaign_id: int) -> _GameState:
    campaign_parameters, game = {"campaign": campaign_id}, _GameState()
    entity_rows = connection.execute(
        text("SELECT key, value FROM parts WHERE campaign_id = :campaign"), campaign_parameters
    )
    game.apply_entities({key: msgspec.json.decode(value) for key, value in entity_rows})
    connection.execute(text("DELETE FROM parts WHERE campaign_id = :campaign"), campaign_parameters)
    if rows := [campaign_parameters | {"key": key, "value": _encode_json(entity)} for key, entity in game.new.items()]:
        connection.execute(text("INSERT INTO parts (campaign_id, key, value) VALUES (:campaign, :key, :value)"), rows)
    return game


def _convert_journal(connection: Connection, campaign_id: int, game: _GameState) -> None:
    """Convert the journal, newest entry first.

    A format 1 patch holds the entities as they were before its entry, so applying it moves `game` back one version.
    """
    select_statement = text(
        "SELECT version, public, private, patch FROM journal "
        "WHERE campaign_id = :campaign AND version BETWEEN :first AND :last ORDER BY version DESC"
    )
    update_statement = text(
        "UPDATE journal SET public = :public, private = :private, patch = :patch "
        "WHERE campaign_id = :campaign AND version = :version"
    )
    for first_version, last_version in _iterate_version_ranges(connection, campaign_id):
        rows = [
            {
                "campaign": campaign_id,
                "version": entry.version,
                "public": entry.public and _convert_json(entry.public, v1_to_v2.convert_report, ReportV2),
                "private": entry.private and _convert_json(entry.private, v1_to_v2.convert_report, ReportV2),
                "patch": entry.patch
                and _encode_json(_build_undo_patch(game.apply_entities(msgspec.json.decode(entry.patch)))),
            }
            for entry in connection.execute(
                select_statement, {"campaign": campaign_id, "first": first_version, "last": last_version}
            ).all()
        ]
        connection.execute(update_statement, rows)


def _iterate_version_ranges(connection: Connection, campaign_id: int) -> Iterator[tuple[int, int]]:
    """Yield version ranges, newest first, each small enough to hold in memory. One entry can be several megabytes."""
    query = text(
        f"SELECT version, {_ENTRY_LENGTH_SQL} AS size FROM journal "
        f"WHERE campaign_id = :campaign AND version < :below ORDER BY version DESC LIMIT {_MAX_BATCH_ROW_COUNT}"
    )
    upper_version = _VERSION_UPPER_BOUND
    while entries := connection.execute(query, {"campaign": campaign_id, "below": upper_version}).all():
        batch_length = 0
        for entry in entries:
            batch_length += entry.size
            if batch_length >= _MAX_BATCH_TEXT_LENGTH or entry is entries[-1]:
                yield entry.version, upper_version - 1
                upper_version, batch_length = entry.version, 0


def _convert_cell(
    connection: Connection, table: str, column: str, key: dict[str, int], convert: Callable[[Any], Any], type_: type
) -> None:
    where_clause = " AND ".join(f"{name} = :{name}" for name in key)
    old = connection.scalar(text(f"SELECT {column} FROM {table} WHERE {where_clause}"), key)
    new = _convert_json(old, convert, type_)
    connection.execute(text(f"UPDATE {table} SET {column} = :new WHERE {where_clause}"), {**key, "new": new})


def _convert_json(old: str, convert: Callable[[Any], Any], type_: type) -> str:
    return _encode_json(_decode_as(convert(msgspec.json.decode(old)), type_))


def _build_undo_patch(differences: list[_Difference]) -> dict[str, deltas.Delta]:
    patch = {key: deltas.compute_delta(None if key == "setup" else new, old) for key, old, new in differences}
    patch[FINGERPRINTS_KEY] = {key: compute_fingerprint(key, new) for key, _, new in differences}
    return patch


def _decode_as(value: object, type_: type) -> object:
    return msgspec.json.decode(msgspec.json.encode(value), type=type_)


def _encode_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
