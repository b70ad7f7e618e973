"""Defences stored as free text in format 1, or edited into an export."""

import json

import msgspec
import pytest

from bot.campaign.import_export import export_schema
from bot.campaign.import_export.pending_operations import PendingOperation
from bot.format_upgrades import v1_to_v2
from tests.support.exports import encode_with_checksum
from tests.support.format_samples import FORMATS_DIRECTORY
from tests.support.scenario_runner import ScenarioRunner, run_bot


@pytest.mark.parametrize(
    ("raw_entries", "expected_entries", "expected_unparsed"),
    [
        (["fire and cold", "acid damage", "sonic 10"], ["fire", "cold", "acid", "sonic 10"], None),
        (
            ["cold", "piercing", "and slashing from nonmagical attacks"],
            ["cold", "piercing except magic", "slashing except magic"],
            None,
        ),
        (["cold", "fire while in fog", "dr 5/silver"], ["cold", "DR 5/silver"], {"resist": "fire while in fog"}),
        (["cold", *["x" * 100] * 49], ["cold"], {"resist": ", ".join(["x" * 100] * 49)}),
    ],
)
def test_format_1_upgrade_keeps_parseable_defences(raw_entries, expected_entries, expected_unparsed):
    character = v1_to_v2.convert_character({"id": 1, "resist": raw_entries}, 0)
    assert (character["resist"], character.get("unread_defences")) == (expected_entries, expected_unparsed)
    draft = v1_to_v2.convert_pending_operation(
        {"title": "", "preview": [], "roster": [{"name": "Imp", "resist": raw_entries}]}
    )
    (row,) = msgspec.convert(draft, PendingOperation).roster
    assert (list(row.resist), row.immune, row.unparsed_defences) == (expected_entries, None, expected_unparsed)


async def test_unparsed_defences_are_gm_only_and_cleared_by_edit(sqlite):
    document = json.loads((FORMATS_DIRECTORY / "1" / "5e.json").read_bytes())
    character = next(candidate for candidate in document["characters"] if not candidate.get("retired"))
    character |= {"name": "Imp", "resist": ["cold", "fire while in fog"], "immune": ["odd old words"]}
    async with run_bot(sqlite) as server:
        table = ScenarioRunner(server)
        table.files["old.json"] = encode_with_checksum(document)
        await table.run_script("""
            gm /campaign import file:old.json
            private Imp’s “fire while in fog”
            gm [Confirm]
            gm /character edit target:Imp player:@sam
            sam /status target:Imp
            says resists cold
            gm /status target:Imp
            private fire while in fog
            gm /character edit target:Imp resist:fire
            gm /status target:Imp
            unsaid fire while in fog
            private odd old words
            hidden sam fire while in fog
            hidden sam odd old words
        """)


def test_edited_export_separates_unparseable_defences():
    document = v1_to_v2.convert_export(json.loads((FORMATS_DIRECTORY / "1" / "5e.json").read_bytes()))
    edited = document["characters"][0] | {"resist": ["Fire and cold", "acid if wet"], "rolls": []}
    document["characters"][0] = edited | {"rolls": [{"kind": "added", "before": edited}]}
    character = export_schema.parse_export("edited.json", encode_with_checksum(document)).characters[0]
    for snapshot in (character, character.rolls[0].rollback_snapshot):
        assert (snapshot.resist, snapshot.unparsed_defences) == (("fire", "cold"), {"resist": "acid if wet"})
