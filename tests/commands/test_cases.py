"""Run each case in cases/. A case that contains `{a|b}` runs once per variant, and sam's views must be equal."""

import re
from pathlib import Path

import pytest

from tests.support.scenario_runner import ScenarioRunner, run_bot

VARIANT_PATTERN = re.compile(r"\{([^{}|]*)\|([^{}|]*)\}")


def load_cases():
    for path in sorted((Path(__file__).parent / "cases").glob("*.case")):
        preamble, *bodies = re.split(r"^== *", path.read_text(encoding="utf-8"), flags=re.M)
        for body in bodies:
            title, _, script = body.partition("\n")
            yield pytest.param(preamble + script, id=f"{path.stem}: {title}")


@pytest.mark.parametrize("script", list(load_cases()))
async def test_case_script_passes(sqlite, script):
    views = []
    async with run_bot(sqlite) as server:
        for variant in (1, 2) if VARIANT_PATTERN.search(script) else (1,):
            server.rng.seed(1)
            table = ScenarioRunner(server)
            await table.run_script(VARIANT_PATTERN.sub(rf"\{variant}", script))
            views.append(table.get_normalized_view("sam"))
    assert views[0] == views[-1]
