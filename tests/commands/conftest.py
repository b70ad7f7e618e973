import pytest

from bot.delivery import board, outbox_sender
from tests.support.scenario_runner import ScenarioRunner, run_bot
from tests.support.scenario_scripts import PARTY_SCRIPT


@pytest.fixture(autouse=True)
def zero_delays(monkeypatch):
    monkeypatch.setattr(board, "EDIT_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(outbox_sender, "RETRY_DELAYS", (0, 0, 0))


@pytest.fixture
async def server(sqlite):
    async with run_bot(sqlite) as server:
        yield server


@pytest.fixture
def env(server):
    """The SimCord `Env`. SimCord patches the clock only for tests that request it."""
    return server.env


@pytest.fixture
async def empty_table(server, env):
    table = ScenarioRunner(server)
    await env.settle()
    return table


@pytest.fixture
async def table(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="mixed"))
    return empty_table
