import pytest

from fake_discord import FakeDiscord


@pytest.fixture
async def discord(monkeypatch):
    monkeypatch.delenv("LOOPBACK_DATABASE_URL", raising=False)
    async with FakeDiscord() as discord:
        yield discord
