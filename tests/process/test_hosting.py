"""The `bleedout` command-line interface."""

import re

import aiohttp
import discord as discord_py
import pytest

from fake_discord import TOKEN
from tests.support.bot_process import fetch_damage_taken, find_free_port, run_cli, start_campaign, wait_until


@pytest.mark.parametrize(
    ("settings", "expected_error"),
    [
        ({"DISCORD_TOKEN": ""}, "DISCORD_TOKEN is not set"),
        ({"DISCORD_TOKEN": "wrong"}, "Discord rejected DISCORD_TOKEN"),
        ({"DATABASE_URL": "sqlite+aiosqlite:///bot.log/below/a/file.db"}, "cannot be used"),
        ({"DATABASE_URL": "mysql://x"}, "DATABASE_URL must start with"),
        ({"BACKUPS_KEPT": "many"}, "BACKUPS_KEPT is not valid"),
        ({"SHARD_IDS": "0,1"}, "SHARD_IDS needs SHARD_COUNT"),
    ],
)
async def test_startup_failure_prints_one_line(discord, tmp_path, settings, expected_error):
    status, output = await run_cli(discord, tmp_path, "run", **settings)
    (line,) = output.splitlines()
    assert (status, expected_error in line) == (1, True)


async def test_doctor_checks_token_and_database(discord, tmp_path):
    (tmp_path / ".env").write_bytes(f"\ufeffDISCORD_TOKEN = '{TOKEN}'\r\n".encode())
    status, output = await run_cli(discord, tmp_path, "doctor", DISCORD_TOKEN="")
    assert (status, "accepts the token" in output, (tmp_path / "bot.db").exists()) == (0, True, False)
    (tmp_path / "bot.db").write_text("not a database, though long enough to pass for a header" * 9)
    status, output = await run_cli(discord, tmp_path, "doctor", DISCORD_TOKEN="wrong")
    assert (status, output.count("FAIL  ")) == (1, 2)


async def test_backup_restore_and_copy(discord, tmp_path):
    table = discord.add_guild()
    await discord.launch_bot(tmp_path)
    await start_campaign(discord, table)
    assert (await run_cli(discord, tmp_path, "backup", "saved.db"))[0] == 0
    await discord.send_command(table, "gm", "hit", {"target": "Tank", "damage": "50"})
    assert "Restored 1 campaign" in (await run_cli(discord, tmp_path, "restore", "saved.db"))[1]
    await discord.send_command(table, "gm", "hit", {"target": "Tank", "damage": "1"})
    assert await fetch_damage_taken(discord, table) == 1
    assert "Copied 1 campaign" in (await run_cli(discord, tmp_path, "copy", "bot.db", "sqlite:///new.db"))[1]


async def test_invite_url_log_and_health_endpoints(discord, tmp_path):
    table = discord.add_guild()
    port = find_free_port()
    await discord.launch_bot(tmp_path, HEALTH_PORT=str(port), LOG_LEVEL="debug")
    await start_campaign(discord, table)
    interaction = await discord.send_command(table, "gm", "injury add", {"target": "Tank", "injury": "lost_eye"})
    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as session:
        assert await (await session.get("/health")).json() == {"gateway": True, "database": True}
        metrics = await (await session.get("/metrics")).text()
    assert re.search(r"bleedout_answer_seconds_count [23]\.0", metrics)
    assert "bleedout_outbox_posts" in metrics
    assert 'bleedout_errors_total{kind="bug"} 0.0' in metrics
    log = discord.log_path.read_text()
    assert not any(secret in log.casefold() for secret in (TOKEN, interaction.payload["token"], "eye"))
    requested_permissions = discord_py.Permissions(int(re.search(r"permissions=(\d+)", log)[1]))
    assert requested_permissions.connect
    assert (
        requested_permissions.create_private_threads,
        requested_permissions.manage_threads,
        requested_permissions.administrator,
    ) == (True, False, False)


@pytest.mark.parametrize("rules", ["mixed", "archive"])
async def test_with_no_token_start_serves_the_demo(discord, tmp_path, rules):
    await discord.spawn_process(tmp_path, "start", "--no-browser", "--rules", rules, DISCORD_TOKEN="")
    await wait_until(lambda: "Ctrl+C" in discord.log_path.read_text())
    output = discord.log_path.read_text()
    assert "Developer Portal" in output
    async with aiohttp.ClientSession(re.search(r"http://127.0.0.1:\d+", output)[0]) as session:
        channels = (await (await session.get("/state")).json())["channels"]
        channel_names = [channel["name"] for channel in channels]
        assert (*channel_names[:2], channel_names[-1]) == ("table", "GM screen", "crypt")
        page = await session.get("/open", params={"channel": channels[1]["id"], "seat": "gm"})
        assert "switcher.js" in await page.text()
        channels = (await (await session.get("/state")).json())["channels"]
        assert [channel["name"] for channel in channels if channel["shown"]] == ["GM screen"]
    assert not (tmp_path / "bot.db").exists()
