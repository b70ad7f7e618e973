"""Reports and records are stored abbreviated and read back unchanged."""

import json
from random import Random

import pytest
from sqlalchemy import text

from bot.campaign.history.patches import encode_json
from bot.storage.abbreviated_json import _FRAGMENTS_BY_CODE, abbreviate_json, expand_json
from bot.storage.engine import open_temporary_engine
from tests.support.scenario_runner import ScenarioRunner, run_bot
from tests.support.scenario_scripts import PARTY_SCRIPT


@pytest.mark.parametrize("seed", range(5))
def test_json_with_codes_and_fragments_in_its_strings_round_trips(seed):
    rng = Random(seed)
    pieces = [*_FRAGMENTS_BY_CODE, *_FRAGMENTS_BY_CODE.values(), "Hit for ", "\\", "琳"]
    for _ in range(100):
        document = encode_json({"title": "".join(rng.choices(pieces, k=5)), "id": 7, "undoable": True})
        assert expand_json(abbreviate_json(document)) == document
        assert expand_json(document) == document


def test_codes_are_invalid_in_json_and_fragments_have_no_digits():
    for code, fragment in _FRAGMENTS_BY_CODE.items():
        assert abbreviate_json(fragment) == code
        assert not any(map(str.isdigit, fragment))
        for document in (f'"{code}"', f"{code}1"):
            with pytest.raises(json.JSONDecodeError):
                json.loads(document)


async def test_report_and_record_of_a_hit_are_stored_in_less_than_half_their_length(database_url):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        # The first hit also records the start of a fight, so the second is measured.
        await table.run_script(PARTY_SCRIPT.format(rules="5e") + "gm /hit target:Brann damage:3\n" * 2)
        entry = await server.databases[-1].fetch_journal_entry(table.campaign.id, table.campaign.version)
        async with open_temporary_engine(database_url, "Not read") as engine, engine.connect() as connection:
            stored = (await connection.execute(text("SELECT * FROM journal ORDER BY version DESC"))).first()
        assert json.loads(entry.public)["title"] == "Hit for 3"
        assert len(stored.public) < len(entry.public) / 2
        assert len(stored.record) < len(entry.record) / 2
        await table.run_script("restart\ngm /history\nprivate Hit for 3")
