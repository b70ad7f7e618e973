"""Runs slow work off the event loop with concurrency limits, so that one campaign cannot delay the others."""

import asyncio
import atexit
import ctypes
import platform
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from weakref import WeakValueDictionary

from bot.campaign.model.limits import count_injuries_and_scars
from bot.campaign.model.viewer import Caller
from bot.campaign.runtime.campaign import Campaign
from bot.campaign.runtime.worker_process import WorkerProcess
from bot.errors import UserError

MAX_PENDING_COMMANDS = 200  # per campaign
MAX_JOBS_PER_MEMBER, MAX_JOBS_PER_GUILD, MAX_JOBS = 10, 30, 200  # imports and odds, waiting or running
_MAX_CONCURRENT_FILES = 2  # each may be 10 MB
_MAX_INLINE_CHARACTERS, _MAX_INLINE_INJURIES = 150, 300  # above either, one action could block the event loop

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from malloc.h

worker_process = WorkerProcess()
atexit.register(worker_process.stop_worker)


@contextmanager
def track_pending_command(campaign: Campaign) -> Iterator[None]:
    if campaign.pending_command_count >= MAX_PENDING_COMMANDS:
        raise UserError("Too many commands are waiting in this campaign, so this one was not run. Try again shortly.")
    campaign.pending_command_count += 1
    try:
        yield
    finally:
        campaign.pending_command_count -= 1


@cache
def _limit_malloc_arenas() -> None:
    """Make all threads share one arena. Otherwise glibc permanently retains each thread's peak allocation."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 512 * 1024)


def _trim_heap() -> None:
    """Release glibc's free memory, because a file's large buffers are mapped in addition to it."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


async def _call_in_thread[Result](function: Callable[[], Result]) -> Result:
    _limit_malloc_arenas()
    return await asyncio.to_thread(function)


async def run_rules[Result](campaign: Campaign, function: Callable[[], Result], *, is_blocking: bool = False) -> Result:
    """Call `function` inline for a small campaign, and in a thread if `is_blocking` or the campaign is new or large."""
    characters = campaign.game.characters.values()
    is_new = campaign.version == 0  # its first action may import a whole campaign
    if (
        is_blocking
        or is_new
        or len(characters) > _MAX_INLINE_CHARACTERS
        or count_injuries_and_scars(characters) > _MAX_INLINE_INJURIES
    ):
        return await _call_in_thread(function)
    return function()


async def run_in_thread[Result](campaign: Campaign | None, function: Callable[[], Result]) -> Result:
    """Call the read-only `function` in a thread, one call at a time per `campaign`."""
    if campaign is None:
        return await _call_in_thread(function)
    with track_pending_command(campaign):
        async with campaign.thread_lock:
            return await _call_in_thread(function)


class _ConcurrencyLimiter:
    def __init__(self, concurrency: int) -> None:
        self.semaphore = asyncio.Semaphore(concurrency)
        self.job_count = 0


# A limiter exists while a job references it.
_limiters: WeakValueDictionary[Hashable, _ConcurrencyLimiter] = WeakValueDictionary()


@asynccontextmanager
async def _limit_concurrency(
    key: Hashable, max_job_count: int, owner_label: str = "", concurrency: int = 1
) -> AsyncIterator[None]:
    limiter = _limiters.setdefault(key, _ConcurrencyLimiter(concurrency))
    if limiter.job_count >= max_job_count:
        raise UserError(
            f"Too many {owner_label}imports and odds are waiting, so this one was not run. Try again shortly."
        )
    limiter.job_count += 1
    try:
        async with limiter.semaphore:
            yield
    finally:
        limiter.job_count -= 1


@asynccontextmanager
async def acquire_job_slot(caller: Caller) -> AsyncIterator[None]:
    """Allow one running job per member and per guild, so that one caller's backlog does not delay others."""
    async with (
        _limit_concurrency(("member", caller.member.id), MAX_JOBS_PER_MEMBER, "of your "),
        _limit_concurrency(("server", caller.guild_id), MAX_JOBS_PER_GUILD, "of this server’s "),
    ):
        yield


@asynccontextmanager
async def acquire_file_job_slot(caller: Caller) -> AsyncIterator[None]:
    """Acquire a job slot and a file slot. Download files only within this context, to bound memory use."""
    async with acquire_job_slot(caller), _limit_concurrency("files", MAX_JOBS, concurrency=_MAX_CONCURRENT_FILES):
        await asyncio.to_thread(_trim_heap)
        yield


async def run_in_process[Result](job: Callable[[], Result]) -> Result:
    """Run `job` in the worker process.

    Call this within `acquire_job_slot`. `job` must be a `partial` of a function whose module imports neither discord.py
    nor SQLAlchemy.
    """
    async with _limit_concurrency("process", MAX_JOBS):
        return await _call_in_thread(lambda: worker_process.run_job(job))
