"""Dependency selection and login at startup."""

import asyncio
import importlib
import shutil
import ssl
import subprocess
from itertools import pairwise
from pathlib import Path

import discord as discord_py
import pytest

from bot.delivery.identify_schedule import compute_identify_delay
from bot.hosting.config import HostingError
from bot.hosting.process import log_in
from fake_discord import TOKEN

ROOT = Path(__file__).parent.parent.parent


@pytest.mark.parametrize(
    ("dotenv", "variables", "extras"),
    [
        ((ROOT / ".env.example").read_text(encoding="utf-8"), {}, "demo"),
        ("# DISCORD_TOKEN=abc\nDISCORD_TOKEN=''\nLOG_LEVEL=INFO", {}, "demo"),
        ("DISCORD_TOKEN= # yours\n", {"DISCORD_TOKEN": ""}, "demo"),
        ("export DISCORD_TOKEN = 'abc'\r\n# DATABASE_URL=postgresql://host/db", {}, ""),
        ("DISCORD_TOKEN=\n", {"DISCORD_TOKEN": "abc"}, ""),
        ('DISCORD_TOKEN=abc\nDATABASE_URL="postgres://host/db"', {}, "postgres"),
    ],
)
def test_the_demo_is_installed_only_without_a_token(monkeypatch, dotenv, variables, extras):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    assert importlib.import_module("start").select_extras(dotenv, variables) == extras


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
async def test_certificate_error_is_not_reported_as_invalid_token(tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out certificate"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    async with await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1", 0, ssl=context) as server:
        monkeypatch.setattr(discord_py.http.Route, "BASE", f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        async with discord_py.Client(intents=discord_py.Intents.none()) as client:
            with pytest.raises(HostingError, match=r"certificate.*Install Certificates\.command"):
                await log_in(client, TOKEN)


@pytest.mark.parametrize(("shard_count", "concurrency"), [(2, 1), (7, 1), (16, 16), (40, 16)])
def test_logins_in_one_bucket_are_five_seconds_apart(shard_count, concurrency):
    for stagger_seconds in (0, 0.4, 3, 11):
        start_times = [1_800_000_001 + shard * stagger_seconds for shard in range(shard_count)]
        login_times = [
            now + compute_identify_delay(shard, shard_count, concurrency, now) for shard, now in enumerate(start_times)
        ]
        for bucket in range(concurrency):
            assert all(later - earlier >= 5 for earlier, later in pairwise(sorted(login_times[bucket::concurrency])))


async def test_concurrent_processes_stagger_logins(discord, tmp_path):
    for shard in "01":
        (tmp_path / shard).mkdir()
        await discord.spawn_process(tmp_path / shard, "run", SHARD_COUNT="2", SHARD_IDS=shard)
    await discord.wait_for_connections(2)
    # nominally 5 seconds, but a loaded machine may delay the first login
    assert discord.identify_times[1] - discord.identify_times[0] > 3
