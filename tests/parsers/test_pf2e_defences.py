"""The pf2e defences of a Foundry actor that depend on the damage rules."""

from bot.parsers.foundry.json_accessor import JsonAccessor
from bot.parsers.foundry.pf2e import parse_pf2e_actor


def parse_npc(**attributes):
    return parse_pf2e_actor(
        JsonAccessor({"type": "npc", "system": {"attributes": {"hp": {"max": 30}, **attributes}}}), "Shade"
    )


def test_doubled_resistance_is_imported():
    resistance = {"type": "all-damage", "value": 5, "exceptions": ["force"], "doubleVs": ["non-magical"]}
    assert parse_npc(resistances=[resistance]).resist == ("all 5 doubled against nonmagical except force",)


def test_immunity_to_critical_hits_and_precision_is_imported():
    row = parse_npc(immunities=[{"type": "critical-hits"}, {"type": "precision"}, {"type": "sleep"}])
    assert row.immune == ("critical hits", "precision")


def test_resistance_to_precision_is_omitted_and_reported():
    row = parse_npc(resistances=[{"type": "precision", "value": 5}, {"type": "fire", "value": 2}])
    assert row.resist == ("fire 2",)
    assert any("precision 5" in remark for remark in row.remarks)
