"""Scheduling and lifecycle of the worker process."""

import asyncio
import subprocess
import sys
from functools import partial

import pytest

from bot.campaign.model import name_normalization
from bot.campaign.model.game import Channel
from bot.campaign.model.viewer import Caller, Member
from bot.campaign.runtime import worker_process, workers
from bot.errors import UserError


async def test_jobs_are_scheduled_fairly_across_members_and_guilds():
    completion_order = []

    async def run_job(member, server):
        async with workers.acquire_job_slot(Caller(1, Member(member, "", ""), server, 1, Channel(1))):
            await workers.run_in_process(int)
            completion_order.append(member)

    await asyncio.gather(run_job(1, 1), run_job(1, 1), run_job(1, 1), run_job(2, 1), run_job(3, 2))
    assert completion_order == [1, 3, 2, 1, 1]


def test_worker_restarts_after_crash_and_exits_when_idle(monkeypatch):
    process = worker_process.WorkerProcess()
    assert process.run_job(partial(max, 1, 2)) == 2
    process.child.kill()
    with pytest.raises(UserError, match="1 to 100"):
        process.run_job(partial(name_normalization.normalize_name, ""))
    with pytest.raises(UserError, match="could not finish"):
        process.run_job(sys.exit)
    with pytest.raises(RuntimeError, match="ValueError") as error_info:
        process.run_job(partial(int, "a secret"))
    assert "a secret" not in str(error_info.value)
    child = process.child
    monkeypatch.setattr(worker_process, "IDLE_TIMEOUT_SECONDS", 0)
    process.run_job(int)
    assert child.wait(10) is not None


def test_the_workers_jobs_import_neither_discord_nor_sql():
    modules = "bot.campaign.runtime.worker_process, bot.campaign.queries.odds, bot.campaign.import_export.export_schema"
    code = f"import sys, {modules}, bot.parsers.roster, bot.parsers.tables; print(*sys.modules)"
    loaded_modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"discord", "sqlalchemy"} & set(loaded_modules)
