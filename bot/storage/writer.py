"""The single database writer. All queued writes share one transaction, and so one fsync."""

import asyncio
import logging
import sqlite3
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.storage import transactions, writes
from bot.storage.engine import CommitOutcomeUnknownError, StorageError, WriteConflictError, format_database_error
from bot.storage.writes import DatabaseWrite

log = logging.getLogger(__name__)

# These record events that have already happened on Discord, so they are retried after a failure.
_RETRIED_WRITE_TYPES = (writes.InsertOutboxMessage, writes.DeleteOutboxMessage, writes.ClearResponseToken)


class _QueuedWrite(NamedTuple):
    changes: list[DatabaseWrite]
    future: asyncio.Future[None]


class DatabaseWriter:
    def __init__(self, engine: AsyncEngine) -> None:
        self._connection = transactions.create_write_connection(engine)
        self._queue: list[_QueuedWrite] = []
        self._task: asyncio.Task[None] | None = None
        self._retry_queue: list[list[DatabaseWrite]] = []

    async def commit(self, changes: list[DatabaseWrite]) -> None:
        """Return once all `changes` are durable.

        A `StorageError` means that none was applied, unless it is a `CommitOutcomeUnknownError`.
        """
        retries, self._retry_queue = self._retry_queue, []
        for retry_changes in retries:
            # a failure returns it to `_retry_queue`
            self._enqueue_changes(retry_changes).add_done_callback(asyncio.Future.exception)
        await self._enqueue_changes(changes)

    async def retry_failed_writes(self) -> None:
        """Retry the failed outbox writes. If they were lost, a restart would send a message twice."""
        if self._retry_queue:
            await self.commit([])

    async def close(self) -> None:
        with suppress(StorageError):
            await self.retry_failed_writes()
        if self._task:
            await self._task
        await self._connection.close()

    def _enqueue_changes(self, changes: list[DatabaseWrite]) -> asyncio.Future[None]:
        queued_write = _QueuedWrite(changes, asyncio.get_running_loop().create_future())
        self._queue.append(queued_write)
        if self._task is None:
            self._task = asyncio.create_task(self._drain_queue())
        return queued_write.future

    async def _drain_queue(self) -> None:
        try:
            while self._queue:
                batch, self._queue = self._queue, []
                await self._commit_batch(batch)
        finally:
            self._task = None

    async def _commit_batch(self, batch: list[_QueuedWrite]) -> None:
        failure: StorageError | None = None
        is_locked = False
        try:
            await self._write_batch(batch)
        except CommitOutcomeUnknownError as error:
            failure = error
            log.error("The database did not acknowledge a commit: %s", failure)
        except (IntegrityError, sqlite3.IntegrityError) as error:
            failure = WriteConflictError(format_database_error(error))
        except Exception as error:  # every error must reach the waiting callers
            failure = StorageError(format_database_error(error))
            is_locked = self._connection.is_lock_error(error)
            log.error("The database refused a write: %s", failure)
        # Bisect the batch to isolate a failing write, except after a lock timeout, which each half would repeat.
        if failure and len(batch) > 1 and not (is_locked or isinstance(failure, CommitOutcomeUnknownError)):
            await self._commit_batch(batch[: len(batch) // 2])
            await self._commit_batch(batch[len(batch) // 2 :])
            return
        if failure and not isinstance(failure, WriteConflictError):
            self._retry_queue += [
                changes
                for changes, _ in batch
                if changes and all(isinstance(write, _RETRIED_WRITE_TYPES) for write in changes)
            ]
        for queued_write in batch:
            if queued_write.future.cancelled():
                continue
            if failure:
                queued_write.future.set_exception(failure)
            else:
                queued_write.future.set_result(None)

    async def _write_batch(self, batch: list[_QueuedWrite]) -> None:
        writes_by_type: transactions.Batch = defaultdict(list)
        for queued_write in batch:
            for write in queued_write.changes:
                writes_by_type[type(write)].append(write)
        await self._connection.commit(writes_by_type)
