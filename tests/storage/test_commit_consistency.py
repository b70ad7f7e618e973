"""The reported result of a commit matches the database, under connection failures and concurrent processes."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import timedelta

import discord
import pytest
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.report_options import ReportOptions
from bot.campaign.model.viewer import Caller
from bot.campaign.runtime import cache, service
from bot.campaign.runtime.service import CampaignService
from bot.delivery import interaction_expiry
from bot.storage import transactions
from bot.storage.database import Database
from bot.storage.engine import (
    CommitOutcomeUnknownError,
    StorageError,
    WriteConflictError,
    create_database_engine,
    parse_database_url,
)
from tests.support.scenario_runner import ScenarioRunner, run_bot
from tests.support.scenario_scripts import FIGHT_WITH_THREAD_SCRIPT, KNOCKOUT_COMMAND, PARTY_SCRIPT

SETUP_SCRIPT = PARTY_SCRIPT.format(rules="mixed")
HIT_COMMAND = "gm /hit target:Brann damage:5"


@pytest.mark.parametrize("is_committed", [True, False])
async def test_commit_with_lost_reply_is_applied_once(migrated_postgres, monkeypatch, is_committed):
    async with run_bot(migrated_postgres) as server:
        table = ScenarioRunner(server)
        commit = AsyncConnection.commit
        await table.run_script(SETUP_SCRIPT)

        async def commit_and_disconnect(connection):
            monkeypatch.setattr(AsyncConnection, "commit", commit)
            if is_committed:
                await commit(connection)
            raise ConnectionResetError

        monkeypatch.setattr(AsyncConnection, "commit", commit_and_disconnect)
        await table.run_script(f"{HIT_COMMAND}\nsays **18**\n? Brann hp=18\nrestart\n? Brann hp=18")


async def test_unverifiable_commit_is_reported_as_unknown(sqlite, monkeypatch):
    monkeypatch.setattr(service, "COMMIT_RETRY_DELAYS", (0, 0))
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        database = server.databases[-1]
        await table.run_script(SETUP_SCRIPT)
        commit = database.commit

        async def commit_and_start_outage(changes):
            await commit(changes)
            monkeypatch.setattr(database, "commit", raise_storage_error)
            raise CommitOutcomeUnknownError("connection lost")

        async def raise_storage_error(changes):
            raise StorageError("down")

        monkeypatch.setattr(database, "commit", commit_and_start_outage)
        await table.run_script(f"{HIT_COMMAND}\nsays do not know whether\nunsaid nothing was changed")
        monkeypatch.setattr(database, "commit", commit)
        await table.run_script("? Brann hp=18")


async def test_a_post_sent_while_the_database_is_locked_is_not_sent_again(sqlite, monkeypatch):
    monkeypatch.setattr(transactions, "LOCK_TIMEOUT_SECONDS", 0.01)
    monkeypatch.setattr("bot.delivery.outbox_sender.RETRY_DELAYS", ())
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        dispatcher = server.client.dispatcher
        await table.run_script(f"{SETUP_SCRIPT}{FIGHT_WITH_THREAD_SCRIPT}")
        path = f"/channels/{table.get_threads()[0].id}/messages"
        server.env.inject_error("POST", path, status=500)
        await table.run_script("gm /round dice:99")
        request_count = len(server.env.http_requests)
        with closing(sqlite3.connect(sqlite.database, isolation_level=None)) as locking_connection:
            locking_connection.execute("BEGIN IMMEDIATE")
            dispatcher.sender.start_delivery(table.campaign)
            await asyncio.gather(*dispatcher.sender.tasks)
            await table.run_script(f"{HIT_COMMAND}\nsays locked\ngm /status")
            assert not table.campaign.outbox_messages
        await dispatcher.database.flush_deferred_work()
        await table.run_script("restart\ngm /status")
        assert (
            sum(
                request.path == path and request.method == "POST"
                for request in server.env.http_requests[request_count:]
            )
            == 1
        )


async def test_concurrent_processes_lose_no_commits(database_url):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script(SETUP_SCRIPT)
        original_campaign = table.campaign
    databases = [Database(database_url), Database(database_url)]
    member = original_campaign.members[original_campaign.game.config.gm_ids[0]]
    parent = original_campaign.game.config.channels[0]

    def set_title(context):
        return CommandResult(ReportOptions("Nothing happens"))

    async def run_actions(database, action_ids):
        campaigns = CampaignService(database)
        campaign = await campaigns.cache.fetch_campaign(original_campaign.id)
        for action_id in action_ids:
            await campaigns.execute_action(
                campaign, Caller(action_id, member, original_campaign.guild_id, parent.id, parent), set_title
            )

    await asyncio.gather(run_actions(databases[0], range(1, 101)), run_actions(databases[1], range(101, 201)))
    assert (await databases[0].fetch_generation_and_version(original_campaign.id))[1] == original_campaign.version + 200
    for database in databases:
        await database.close()


async def test_exhausted_conflict_retries_return_user_error(sqlite, monkeypatch):
    monkeypatch.setattr(service, "MAX_ATTEMPTS", 1)
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        await table.run_script(SETUP_SCRIPT)

        async def raise_conflict(changes):
            raise WriteConflictError("UNIQUE constraint failed")

        monkeypatch.setattr(server.databases[-1], "commit", raise_conflict)
        await table.run_script(f"refused {HIT_COMMAND}\nsays Another copy\nunsaid UNIQUE")


@pytest.mark.parametrize(
    "query_command", ["/status target:Brann", "/status", "/pending", "/history", "/campaign export"]
)
async def test_a_gm_removed_in_another_process_reads_no_secret(sqlite, query_command):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        dispatcher = server.client.dispatcher
        await table.run_script(
            f"{SETUP_SCRIPT}gm /campaign gm member:@ada\n{KNOCKOUT_COMMAND}\n"
            "gm /character add name:Lurker hp:9 hidden:true"
        )
        first_service = dispatcher.campaign_service
        dispatcher.campaign_service = server.create_client().dispatcher.campaign_service
        await table.run_script("gm /campaign gm member:@ada remove:true")
        dispatcher.campaign_service = first_service
        await table.run_script(f"ada {query_command}\nunsaid Broken Limb\nunsaid Lurker\nunsaid Campaign export")


async def test_the_cache_is_bounded_by_size_and_never_holds_a_campaign_twice(sqlite, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHED_CHARS", 2_000)
    monkeypatch.setattr(cache, "_MAX_INLINE_DECODE_CHARS", 0)
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        campaigns = server.client.dispatcher.campaign_service
        large_campaign_script = SETUP_SCRIPT + "gm /character add name:Goblin hp:5 count:50"
        await table.run_script(large_campaign_script)
        referenced_campaign = table.campaign
        await table.create_channel_runner().run_script(large_campaign_script)
        assert len(campaigns.cache) == 1
        assert await campaigns.cache.fetch_campaign(referenced_campaign.id) is referenced_campaign
        await table.run_script(f"restart\n{HIT_COMMAND}\n? Brann hp=18")


def set_host_clock(monkeypatch, seconds):
    utcnow = discord.utils.utcnow
    monkeypatch.setattr(interaction_expiry.discord.utils, "utcnow", lambda: utcnow() + timedelta(seconds=seconds))


@pytest.mark.parametrize("clock_offset_seconds", [0, 3_600, -3_600])
async def test_expired_replayed_command_is_not_applied(sqlite, monkeypatch, clock_offset_seconds):
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        set_host_clock(monkeypatch, clock_offset_seconds)
        await table.run_script(SETUP_SCRIPT)
        request_count = len(server.env.http_requests)
        await table.run_script(HIT_COMMAND)
        assert [request.json["type"] for request in server.env.http_requests[request_count:]] == [4]
        with monkeypatch.context() as delay_patch:
            set_host_clock(delay_patch, 30)
            server.env.inject_error("POST", "/interactions/*", status=404, code=10062, times=3)
            for _ in range(3):
                await table.run_command("gm", "hit", target="Brann", damage="5")
        await table.run_script(f"{HIT_COMMAND}\n? Brann hp=13")


async def test_a_hosted_url_with_libpq_options_connects(postgres):
    url_text = postgres.set(drivername="postgres").render_as_string(hide_password=False)
    engine = create_database_engine(
        parse_database_url(f"{url_text}?sslmode=prefer&channel_binding=prefer&application_name=hosted")
    )
    async with engine.connect() as connection:
        assert (await connection.exec_driver_sql("SHOW application_name")).scalar() == "hosted"
        has_tls = (await connection.exec_driver_sql("SHOW ssl")).scalar() == "on"
    await engine.dispose()
    database = Database(parse_database_url(f"{url_text}?sslmode=require"))
    with pytest.raises(StorageError, match="does not exist" if has_tls else "rejected SSL"):
        await database.fetch_generation()  # the database is not migrated
    await database.close()
