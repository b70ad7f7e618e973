"""Player commands that depend on the ruleset or that a .case script cannot express."""

import json
from pathlib import Path

import pytest

from tests.support.scenario_scripts import PARTY_SCRIPT

FORMAT_1_EXPORT_PATH = Path(__file__).parents[1] / "storage/formats/1/5e.json"


@pytest.mark.parametrize("rules", ["mixed", "fortitude", "lingering"])
async def test_heal_prompts_for_source_and_applies_once(empty_table, rules):
    await empty_table.run_script(PARTY_SCRIPT.format(rules=rules) + "gm /hit target:Brann damage:9")
    await empty_table.run_script("sam /heal target:me amount:4\nprivate Where does\n? Brann hp=14\nrestart")
    await empty_table.run_script("sam [Potion]\nsays (potion)\n? Brann hp=18\nrefused sam [Spell]")


@pytest.mark.parametrize(
    ("rules", "hp", "expected_fields"), [("archive", 0, "hp=0 status=downed"), ("fortitude", -3, "hp=-3")]
)
async def test_down_sets_status_by_ruleset(empty_table, rules, hp, expected_fields):
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules=rules) + f"sam /down target:me hp:{hp}\n? Brann {expected_fields}"
    )


async def test_count_rolls_hp_per_character(table):
    await table.run_script("gm /character add name:Rat hp:1d1000 count:5")
    assert (
        len({character["hp"] for character in await table.export_characters() if character["name"].startswith("Rat")})
        > 1
    )


async def test_target_keywords_are_suggested(table):
    assert await table.fetch_suggestions("sam", "hit", "target", "par") == ["party"]
    assert "me" in await table.fetch_suggestions("sam", "hit", "target")
    assert "me" not in await table.fetch_suggestions("gm", "hit", "target")


async def test_format_1_import_disables_players_hit(empty_table):
    empty_table.files["old.json"] = FORMAT_1_EXPORT_PATH.read_bytes()
    await empty_table.run_script("gm /campaign import file:old.json\ngm [Confirm]\ngm /campaign export")
    assert json.loads(empty_table.get_attachment())["settings"]["players_hit"] == "false"
