"""Export and import of a whole campaign."""

import json

import pytest

from tests.support.exports import export_campaign
from tests.support.scenario_runner import ScenarioRunner
from tests.support.scenario_scripts import KNOCKOUT_COMMAND


@pytest.mark.parametrize("has_campaign", [True, False])
async def test_campaign_export_round_trips_in_another_guild(table, server, has_campaign):
    await table.run_script(
        "gm /table import file:mishaps.md\ngm /campaign set setting:bleeding value:worst\n"
        f"gm /round\n{KNOCKOUT_COMMAND}"
    )
    other_guild_table = ScenarioRunner(server)
    other_guild_table.files["c.json"] = original = await export_campaign(table)
    await other_guild_table.run_script(
        "gm /campaign start rules:5e\n" * has_campaign + "gm /campaign import file:c.json\ngm [Confirm]\nrestart"
    )
    before = json.loads(original)
    after = json.loads(await export_campaign(other_guild_table))
    # the GM is not a member of the other guild, so the import drops the ID
    assert before["fight"].pop("gm") == table.members["gm"].id
    for document in (before, after):
        del document["fight"]["channel"], document["checksum"]
        document["members"].sort()
    assert after == before
    await other_guild_table.run_script("gm /round dice:99\nposted public Brann\ngm /pending\nprivate Broken Limb")


async def test_import_with_only_hidden_npcs_shows_empty_campaign_hints(empty_table, server):
    await empty_table.run_script("gm /campaign start\ngm /character add name:Lurker hp:30 hidden:true")
    other_guild_table = ScenarioRunner(server)
    other_guild_table.files["c.json"] = await export_campaign(empty_table)
    await other_guild_table.run_script(
        "gm /campaign import file:c.json\ngm [Confirm]\nsees sam Next: each player\nhidden sam Lurker"
    )


async def test_an_import_can_be_undone(table):
    table.files["c.json"] = await export_campaign(table)
    await table.run_script(
        "gm /hit target:Brann damage:5\ngm /campaign import file:c.json\ngm [Confirm]\n? Brann hp=23"
    )
    await table.run_script("gm /undo\n? Brann hp=18")


async def test_reformatted_export_imports(table):
    text = json.dumps(json.loads(await export_campaign(table)), indent=4, sort_keys=True)
    table.files["c.json"] = text.replace("\n", "\r\n").encode("utf-8-sig")
    await table.run_script("gm /campaign import file:c.json\nprivate 2 characters")


@pytest.mark.parametrize(
    ("corrupt", "expected_error"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data.replace(b'"hp": 23', b'"hp": 99'), "edited"),
        (lambda data: data.replace(b'"format": ', b'"format": 9'), "newer"),
        (lambda data: b"[1, 2]", "not a file from"),
    ],
)
async def test_corrupt_export_is_rejected(table, corrupt, expected_error):
    table.files["c.json"] = corrupt(await export_campaign(table))
    await table.run_script(f"refused gm /campaign import file:c.json\nsays {expected_error}")
