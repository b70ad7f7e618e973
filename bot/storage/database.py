"""The database interface used by the rest of the bot."""

import asyncio
import sqlite3
from bisect import bisect
from collections.abc import AsyncIterator, Sequence
from contextlib import closing, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, ColumnElement, Executable, Row, Table, Text, func, literal_column, select, tuple_

from bot.storage import character_journal
from bot.storage.abbreviated_json import AbbreviatedJson
from bot.storage.engine import (
    StorageError,
    create_database_engine,
    format_database_error,
    get_sqlite_path,
    set_sqlite_pragmas,
)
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
from bot.storage.writer import DatabaseWriter

AnyRow = Row[*tuple[Any, ...]]
Rows = Sequence[AnyRow]

_MAX_BATCH_ROW_COUNT, _MAX_BATCH_TEXT_LENGTH = 250, 250_000
_CHECKPOINT_TIMEOUT_SECONDS = 0.01  # the writer is blocked for this long


class StoredCampaign(NamedTuple):
    guild_id: int
    discord_state: str
    generation: int
    last_entry: AnyRow | None
    channel_ids: list[int]
    entities: dict[str, str]
    members: Rows
    outbox_rows: Rows


class Database:
    def __init__(self, url: URL) -> None:
        self._engine = create_database_engine(url)
        self._writer = DatabaseWriter(self._engine)
        self.commit = self._writer.commit
        self._is_wal_truncation_pending = False

    async def close(self) -> None:
        await self._writer.close()
        await self._engine.dispose()

    async def truncate_wal(self) -> None:
        """Truncate SQLite's WAL file, which retains deleted data. If it is busy, `flush_deferred_work` retries."""
        if path := get_sqlite_path(self._engine.url):
            self._is_wal_truncation_pending = False
            if not await asyncio.to_thread(_try_truncate_wal, path):
                self._is_wal_truncation_pending = True

    async def flush_deferred_work(self) -> None:
        """Retry the writes and the WAL truncation that failed while the database was busy or unavailable."""
        await self._writer.retry_failed_writes()
        if self._is_wal_truncation_pending:
            await self.truncate_wal()

    async def _execute_queries(self, *queries: Executable) -> list[Rows]:
        try:
            async with self._engine.connect() as connection:
                return [(await connection.execute(query)).all() for query in queries]
        except Exception as error:  # drivers raise their own exception types while connecting
            raise StorageError(format_database_error(error)) from None

    async def _fetch_rows(self, query: Executable) -> Rows:
        return (await self._execute_queries(query))[0]

    async def _fetch_first_row(self, query: Executable) -> AnyRow | None:
        return next(iter(await self._fetch_rows(query)), None)

    async def fetch_generation(self) -> int:
        return int((await self._fetch_rows(select(generation.c.id)))[0].id)

    async def fetch_generation_and_version(self, campaign_id: int) -> tuple[int, int | None]:
        """Return the database generation and the campaign's latest version, which is None after its deletion."""
        max_version = select(func.max(journal.c.version)).where(journal.c.campaign_id == campaign_id).scalar_subquery()
        version = select(func.coalesce(max_version, 0)).where(campaigns.c.id == campaign_id, ~campaigns.c.is_deleted)
        (row,) = await self._fetch_rows(select(generation.c.id, version.scalar_subquery()))
        return row[0], row[1]

    async def fetch_campaign_ids_by_channel(self, channel_ids: Sequence[int]) -> dict[int, int]:
        query = select(channels.c.id, channels.c.campaign_id).where(channels.c.id.in_(channel_ids))
        return {row.id: row.campaign_id for row in await self._fetch_rows(query)}

    async def fetch_member_campaign_ids(self, user_id: int, guild_id: int | None = None) -> list[int]:
        query = select(campaigns.c.id).join(members).where(members.c.user_id == user_id).order_by(campaigns.c.id)
        if guild_id is not None:
            query = query.where(campaigns.c.guild_id == guild_id)
        return [row.id for row in await self._fetch_rows(query)]

    async def fetch_campaign(self, campaign_id: int) -> StoredCampaign | None:
        # The version is read before the state: if another process writes in between, our next write conflicts.
        last_entry_query = select(journal.c.version, journal.c.undo_top, journal.c.redo_top)
        campaign_rows, journal_rows, channel_rows, entity_rows, member_rows, outbox_rows = await self._execute_queries(
            select(campaigns, select(generation.c.id).scalar_subquery().label("generation")).where(
                campaigns.c.id == campaign_id, ~campaigns.c.is_deleted
            ),
            last_entry_query.where(journal.c.campaign_id == campaign_id).order_by(journal.c.version.desc()).limit(1),
            select(channels.c.id).where(channels.c.campaign_id == campaign_id),
            select(entities.c.key, entities.c.value).where(entities.c.campaign_id == campaign_id),
            select(members).where(members.c.campaign_id == campaign_id),
            select(outbox).where(outbox.c.campaign_id == campaign_id).order_by(outbox.c.version, outbox.c.number),
        )
        if not campaign_rows:
            return None
        return StoredCampaign(
            guild_id=campaign_rows[0].guild_id,
            discord_state=campaign_rows[0].discord_state,
            generation=campaign_rows[0].generation,
            last_entry=journal_rows[0] if journal_rows else None,
            channel_ids=[row.id for row in channel_rows],
            entities={row[0]: row[1] for row in entity_rows},
            members=member_rows,
            outbox_rows=outbox_rows,
        )

    async def iterate_key_batches(
        self, table: Table, campaign_id: int, *conditions: ColumnElement[bool]
    ) -> AsyncIterator[Rows]:
        """Yield the primary keys of the campaign's rows in `table` that match `conditions`, in order.

        Each batch is limited in row count and text length, so that a write to it does not delay other campaigns.
        """
        key_columns = [column for column in table.primary_key if column.name != "campaign_id"]
        text_columns = [column for column in table.c if isinstance(column.type, Text | AbbreviatedJson)]
        lengths = [func.coalesce(func.length(column), 0) for column in text_columns]
        text_length: ColumnElement[int] = sum(lengths[1:], lengths[0])
        query = select(*key_columns, text_length.label("size")).where(table.c.campaign_id == campaign_id, *conditions)
        query = query.order_by(*key_columns).limit(_MAX_BATCH_ROW_COUNT)
        next_query = query
        while rows := await self._fetch_rows(next_query):
            start_index = 0
            batch_length = 0
            for index, row in enumerate(rows):
                if batch_length and batch_length + row.size > _MAX_BATCH_TEXT_LENGTH:
                    yield rows[start_index:index]
                    start_index, batch_length = index, 0
                batch_length += row.size
            yield rows[start_index:]
            next_query = query.where(tuple_(*key_columns) > tuple(rows[-1][:-1]))

    def iterate_member_journal_batches(self, campaign_id: int, user_id: int) -> AsyncIterator[Rows]:
        """Yield the versions of the journal entries that may contain `user_id`, such as any with a patch or record."""
        may_contain_user = (
            (journal.c.actor_id == user_id)
            | journal.c.patch.is_not(None)
            | journal.c.record.is_not(None)
            | _build_report_filter(str(user_id))
        )
        return self.iterate_key_batches(journal, campaign_id, may_contain_user)

    async def fetch_reports_containing(
        self, campaign_id: int, first_version: int, last_version: int, substring: str
    ) -> Rows:
        query = select(journal.c.interaction_id, journal.c.public, journal.c.private).where(
            journal.c.campaign_id == campaign_id,
            journal.c.version.between(first_version, last_version),
            _build_report_filter(substring),
        )
        return await self._fetch_rows(query)

    async def fetch_journal_range(self, campaign_id: int, first_version: int, last_version: int) -> Rows:
        return await self._fetch_rows(
            select(journal)
            .where(journal.c.campaign_id == campaign_id, journal.c.version.between(first_version, last_version))
            .order_by(journal.c.version)
        )

    async def fetch_journal_entry(self, campaign_id: int, version: int) -> AnyRow | None:
        return await self._fetch_first_row(
            select(journal).where(journal.c.campaign_id == campaign_id, journal.c.version == version)
        )

    async def fetch_stack_entries(self, campaign_id: int, head_version: int, max_entry_count: int) -> Rows:
        """Return up to `max_entry_count` entries of the undo stack from `head_version` down, without their reports.

        The result ends before the first entry whose patch has been cleared.
        """
        has_patch = (journal.c.campaign_id == campaign_id) & journal.c.patch.is_not(None)
        links = select(journal.c.version, journal.c.next_stack_version.label("next_version")).where(has_patch)
        head = links.add_columns(literal_column("1").label("depth")).where(journal.c.version == head_version)
        stack = head.cte(recursive=True)
        stack = stack.union_all(
            links.add_columns(stack.c.depth + literal_column("1")).where(
                journal.c.version == stack.c.next_version, stack.c.depth < max_entry_count
            )
        )
        query = select(
            journal.c.interaction_id,
            journal.c.actor_id,
            journal.c.patch,
            journal.c.record,
            journal.c.next_stack_version.label("next_stack_version"),
        ).where(journal.c.campaign_id == campaign_id, journal.c.version.in_(select(stack.c.version)))
        return await self._fetch_rows(query.order_by(journal.c.version.desc()))

    async def fetch_actor_records(
        self, campaign_id: int, actor_id: int, searched_entry_count: int, max_record_count: int
    ) -> list[str]:
        """Return the records of `actor_id` among the campaign's newest `searched_entry_count` entries, newest first."""
        newest_entry = journal.alias()
        max_version = select(func.max(newest_entry.c.version)).where(newest_entry.c.campaign_id == campaign_id)
        query = select(journal.c.record).where(
            journal.c.campaign_id == campaign_id,
            journal.c.version > max_version.scalar_subquery() - searched_entry_count,
            journal.c.actor_id == actor_id,
            journal.c.record.is_not(None),
        )
        rows = await self._fetch_rows(query.order_by(journal.c.version.desc()).limit(max_record_count))
        return [row.record for row in rows]

    async def fetch_entry_by_interaction(self, campaign_id: int, interaction_id: int) -> AnyRow | None:
        row = await self._fetch_first_row(select(journal).where(journal.c.interaction_id == interaction_id))
        return row if row is not None and row.campaign_id == campaign_id else None

    async def fetch_patches_since(self, campaign_id: int, version: int, *, prefilter: str) -> list[str]:
        """Return the patches after `version` whose JSON contains `prefilter`, oldest first. Callers decode them."""
        query = select(journal.c.patch).where(
            journal.c.campaign_id == campaign_id, journal.c.version > version, journal.c.patch.contains(prefilter)
        )
        return [row.patch for row in await self._fetch_rows(query.order_by(journal.c.version))]

    async def fetch_history(
        self,
        campaign_id: int,
        before_version: int,
        max_entry_count: int,
        max_text_length: int,
        *,
        include_private: bool,
        character_id: int | None = None,
    ) -> tuple[Rows, bool]:
        """Return the entries before `before_version`, newest first, and whether more exist.

        The result is limited by `max_entry_count`, and its stored length by `max_text_length`. The `private` column is
        read only if `include_private` is true. `character_id` selects the reports that include that character.
        """
        report = character_journal.get_report_column(include_private=include_private)
        older_query = (
            select()
            .where(journal.c.campaign_id == campaign_id, journal.c.version < before_version, report.is_not(None))
            .order_by(journal.c.version.desc())
        )
        if character_id is not None:
            older_query = older_query.where(character_journal.build_character_filter(report, character_id))
        lengths = [
            row[0]
            for row in await self._fetch_rows(older_query.add_columns(func.length(report)).limit(max_entry_count + 1))
        ]
        entry_count = min(max_entry_count, 1 + bisect(list(accumulate(lengths)), max_text_length))
        columns = (journal.c.interaction_id, journal.c.actor_id, journal.c.game_time, report.label("report"))
        return await self._fetch_rows(older_query.add_columns(*columns).limit(entry_count)), len(lengths) > entry_count

    async def fetch_character_tallies(
        self, campaign_id: int, character_id: int, *, include_private: bool
    ) -> tuple[int, Rows]:
        """Return the number of hits on `character_id` that the reports imply, and the rows of `select_tallies`."""
        hit_count_rows, tally_rows = await self._execute_queries(
            character_journal.select_implied_hit_count(campaign_id, character_id, include_private=include_private),
            character_journal.select_tallies(campaign_id, character_id),
        )
        return int(hit_count_rows[0][0]), tally_rows

    async def fetch_public_reports_since(
        self, campaign_id: int, interaction_id: int, max_entry_count: int
    ) -> list[str]:
        """Return up to `max_entry_count` public reports, oldest first, starting at the entry of `interaction_id`."""
        first_version = select(journal.c.version).where(journal.c.interaction_id == interaction_id).scalar_subquery()
        query = select(journal.c.public).where(
            journal.c.campaign_id == campaign_id, journal.c.version >= first_version, journal.c.public.is_not(None)
        )
        return [row.public for row in await self._fetch_rows(query.order_by(journal.c.version).limit(max_entry_count))]

    async def fetch_pending_operation(self, operation_id: int) -> AnyRow | None:
        return await self._fetch_first_row(select(pending_operations).where(pending_operations.c.id == operation_id))

    async def fetch_member_pending_operation_ids(self, user_id: int) -> list[int]:
        """Return the IDs of the pending operations that `user_id` created or whose payload contains `user_id`."""
        query = select(pending_operations.c.id).where(
            (pending_operations.c.user_id == user_id) | pending_operations.c.payload.contains(str(user_id))
        )
        return [row.id for row in await self._fetch_rows(query)]

    async def fetch_due_reminders(self, now: int) -> Rows:
        query = select(reminders, campaigns.c.guild_id).join(campaigns).where(reminders.c.due_at <= now)
        return await self._fetch_rows(query.order_by(reminders.c.due_at))

    async def fetch_campaigns_with_unsent_messages(self) -> Rows:
        return await self._fetch_rows(select(campaigns.c.id, campaigns.c.guild_id).join(outbox).distinct())

    async def fetch_entity_keys_by_prefix(self, prefix: str, guild_id: int | None = None) -> Rows:
        """Return the campaign ID, guild ID and key of each entity whose key starts with `prefix`."""
        query = select(campaigns.c.id, campaigns.c.guild_id, entities.c.key).join(entities)
        if guild_id is not None:
            query = query.where(campaigns.c.guild_id == guild_id)
        return await self._fetch_rows(query.where(entities.c.key.startswith(prefix)))

    async def fetch_campaigns_active_since(self, interaction_id: int) -> Rows:
        query = select(campaigns.c.id, campaigns.c.guild_id).join(journal)
        return await self._fetch_rows(query.where(journal.c.interaction_id >= interaction_id).distinct())

    async def fetch_recent_receipts(self, campaign_id: int, max_entry_count: int) -> Rows:
        """Return those of the newest `max_entry_count` entries that have a response token, oldest first."""
        query = select(journal.c.interaction_id, journal.c.response_token).where(journal.c.campaign_id == campaign_id)
        rows = await self._fetch_rows(query.order_by(journal.c.version.desc()).limit(max_entry_count))
        return [row for row in reversed(rows) if row.response_token]

    async def fetch_campaign_guilds(self) -> Rows:
        query = select(campaigns.c.id, campaigns.c.guild_id, campaigns.c.removed_at)
        return await self._fetch_rows(query.where(~campaigns.c.is_deleted))

    async def fetch_deleted_campaign_ids(self) -> list[int]:
        return [row.id for row in await self._fetch_rows(select(campaigns.c.id).where(campaigns.c.is_deleted))]


def _build_report_filter(substring: str) -> ColumnElement[bool]:
    return journal.c.public.contains(substring) | journal.c.private.contains(substring)


def _try_truncate_wal(path: Path) -> bool:
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=_CHECKPOINT_TIMEOUT_SECONDS)) as connection:
        set_sqlite_pragmas(connection)
        # copies most pages without blocking writes
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        is_busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not is_busy
    return False
