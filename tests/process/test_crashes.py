"""Crash recovery, signals and reconnection of the bot process."""

import asyncio
import os
import signal
import subprocess
import tempfile

import pytest

from fake_discord import extract_text
from tests.support.bot_process import (
    HIT_OPTIONS,
    fetch_damage_taken,
    find_free_port,
    find_public_texts,
    render_url,
    start_campaign,
    wait_until,
)


async def test_sigkill_under_load_applies_each_hit_exactly_once(discord, tmp_path, database_url):
    table = discord.add_guild()
    interactions = []
    await discord.launch_bot(tmp_path, DATABASE_URL=render_url(database_url))
    await start_campaign(discord, table)
    for kill_index in (5, 20):
        batch = [discord.build_command(table, "gm", "hit", HIT_OPTIONS) for _ in range(60)]
        interactions += batch
        for interaction in batch:
            await discord.dispatch_event("INTERACTION_CREATE", interaction.payload)
        await batch[kill_index].response_event.wait()
        await discord.kill_processes()
        await discord.launch_bot(tmp_path, DATABASE_URL=render_url(database_url))
        assert await fetch_damage_taken(discord, table) >= sum(
            interaction.is_acknowledged for interaction in interactions
        )
        for interaction in batch + batch:
            await discord.dispatch_event("INTERACTION_CREATE", interaction.payload)
        async with asyncio.timeout(30):
            for interaction in batch:
                await interaction.response_event.wait()
        await discord.wait_until_idle(0.3)  # an interaction that appears expired is acknowledged before it is applied
        assert await fetch_damage_taken(discord, table) == len(interactions)
    assert not discord.collect_errors()


async def test_outbox_is_sent_once_in_order_after_crash(discord, tmp_path):
    table = discord.add_guild()
    await discord.launch_bot(tmp_path)
    await start_campaign(discord, table)
    await discord.send_command(table, "gm", "injury add", {"target": "Tank", "injury": "mortally_wounded"})
    discord.unavailable_pattern = "POST .*/channels/.*/messages"
    for _ in range(3):
        await discord.send_command(table, "gm", "round", {})
    await discord.kill_processes()
    discord.unavailable_pattern = ""
    await discord.launch_bot(tmp_path)
    await wait_until(lambda: len(find_public_texts(discord, table, "Bleeds")) >= 3)
    await discord.wait_until_idle(0.3)
    assert [text.splitlines()[0] for text in find_public_texts(discord, table, "Bleeds")] == [
        f"Round {round_number} ends" for round_number in (1, 2, 3)
    ]


async def test_committed_hits_without_response_are_posted_after_crash(discord, tmp_path):
    table = discord.add_guild()
    await discord.launch_bot(tmp_path)
    await start_campaign(discord, table)
    await discord.wait_until_idle(0.3)
    discord.unavailable_pattern = "callback"
    request_count = discord.request_count
    for _ in range(6):
        await discord.dispatch_event(
            "INTERACTION_CREATE", discord.build_command(table, "gm", "hit", HIT_OPTIONS).payload
        )
    await wait_until(lambda: discord.request_count >= request_count + 6)
    await discord.kill_processes()
    discord.unavailable_pattern = ""
    await discord.launch_bot(tmp_path)
    await wait_until(lambda: len(find_public_texts(discord, table, "Hit for 1")) >= 6)
    assert (await fetch_damage_taken(discord, table), len(find_public_texts(discord, table, "Hit for 1"))) == (6, 6)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM to catch")
async def test_sigterm_completes_in_flight_commands(discord, tmp_path):
    table = discord.add_guild()
    process = await discord.launch_bot(tmp_path)
    await start_campaign(discord, table)
    batch = [discord.build_command(table, "gm", "hit", HIT_OPTIONS) for _ in range(100)]
    for interaction in batch:
        await discord.dispatch_event("INTERACTION_CREATE", interaction.payload)
    await batch[3].response_event.wait()
    process.send_signal(signal.SIGTERM)
    assert await process.wait() == 0
    report_count = len(find_public_texts(discord, table, "Hit for 1"))
    await discord.launch_bot(tmp_path)
    assert await fetch_damage_taken(discord, table) == report_count > 3
    assert not discord.collect_errors()


async def test_a_dropped_gateway_is_resumed(discord, tmp_path):
    table = discord.add_guild()
    await discord.launch_bot(tmp_path)
    await start_campaign(discord, table)
    hit = await discord.send_command(table, "gm", "hit", HIT_OPTIONS)
    await discord.sockets[0, 1].close(code=4000)
    await discord.wait_for_connections(2)
    await discord.dispatch_event("INTERACTION_CREATE", hit.payload)  # a resume replays events
    assert await fetch_damage_taken(discord, table) == 1
    assert not discord.collect_errors()


@pytest.fixture
def dedicated_postgres():
    """A dedicated PostgreSQL server that the test may restart, as `(url, run_pg_ctl)`."""
    if not (binary_directory := os.environ.get("TEST_POSTGRES_BIN")):
        pytest.skip("TEST_POSTGRES_BIN is not set")
    user = "postgres" if os.geteuid() == 0 else None
    port = find_free_port()
    with tempfile.TemporaryDirectory(dir="/tmp") as data_directory:
        if user:
            subprocess.run(["chown", user, data_directory], check=True)

        def run_program(program, *arguments):
            subprocess.run(
                [f"{binary_directory}/{program}", "-D", data_directory, *arguments], check=True, user=user, cwd="/"
            )

        def run_pg_ctl(subcommand):
            run_program(
                "pg_ctl",
                "-s",
                "-w",
                "-l",
                f"{data_directory}/log",
                "-m",
                "fast",
                "-o",
                f"-h 127.0.0.1 -p {port} -k {data_directory}",
                subcommand,
            )

        run_program("initdb", "-U", "bleedout", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run_pg_ctl("start")
        yield f"postgresql+asyncpg://bleedout@127.0.0.1:{port}/postgres", run_pg_ctl
        run_pg_ctl("stop")


async def test_shard_survives_peer_crash_and_database_restart(discord, tmp_path, dedicated_postgres):
    url, run_pg_ctl = dedicated_postgres
    tables = [discord.add_guild(shard) for shard in (0, 1)]
    shards = [
        await discord.spawn_process(tmp_path, "run", DATABASE_URL=url, SHARD_COUNT="2", SHARD_IDS=shard_id)
        for shard_id in "01"
    ]
    await discord.wait_for_connections(2)
    for table in tables:
        await start_campaign(discord, table)
        await discord.send_command(table, "gm", "hit", HIT_OPTIONS)
    assert [await fetch_damage_taken(discord, table) for table in tables] == [1, 1]
    shards[0].kill()
    await asyncio.to_thread(run_pg_ctl, "stop")
    (error_response,) = (await discord.send_command(tables[1], "gm", "hit", HIT_OPTIONS)).messages
    assert "nothing was changed" in extract_text(error_response.body)
    await asyncio.to_thread(run_pg_ctl, "start")
    await discord.send_command(tables[1], "gm", "hit", HIT_OPTIONS)
    await asyncio.to_thread(run_pg_ctl, "restart")
    await discord.send_command(tables[1], "gm", "hit", HIT_OPTIONS)
    assert await fetch_damage_taken(discord, tables[1]) == 3
    assert not discord.collect_errors()
