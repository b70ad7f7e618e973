"""Parsing of saves and traits from rosters and character sheets."""

import pytest

from bot.errors import UserError
from bot.parsers.roster import parse_roster
from tests.support.file_builders import encode_json


def parse_csv_row(headings, cells):
    return parse_roster("party.csv", f"name,hp,{headings}\nAsh,9,{cells}".encode()).rows[0]


def parse_sheet_row(document):
    return parse_roster("sheet.json", encode_json(document)).rows[0]


def get_trait_entries(row):
    return {entry for entry in row.traits.values() if entry}


def build_item(item_type, name, **system):
    return {"type": item_type, "name": name, "system": system}


def build_actor(system_id, actor_type, system, items):
    return {"name": "Ash", "type": actor_type, "_stats": {"systemId": system_id}, "system": system, "items": items}


@pytest.mark.parametrize(
    ("headings", "cells", "expected_saves", "expected_stats"),
    [
        ("Dex,Dex Save,CON,con_save", "16,+5,14,4", {"dex": 5}, {"con": 14, "fort": 4}),
        ("Wisdom saving throw,Save (Str),CHA ST", "−1,0,+2 (adv)", {"wis": -1, "str": 0, "cha": 2}, {}),
        ("Str,Dexterity,Int,Wis mod", "8,16,10,+2", {}, {}),
        ("Fort,Ref,Will", "7,4,2", {"ref": 4, "will": 2}, {"fort": 7}),
        ("Ref", "p. 12", {}, {}),
        ("Reflex", "3", {"ref": 3}, {}),
        ("Saving Throws", '"Dex +5, Con +3"', {"dex": 5}, {"fort": 3}),
        ("saves", '"Fort +7, Ref +4 (+6 vs. traps), Will +2; +2 vs. fear"', {"ref": 4, "will": 2}, {"fort": 7}),
        ("saves", '"Str, Con"', {}, {}),
        ("fort,con save,saves", "3,3,con +3", {}, {"fort": 3}),
    ],
)
def test_roster_save_columns_are_parsed(headings, cells, expected_saves, expected_stats):
    row = parse_csv_row(headings, cells)
    assert (row.saves, row.stats) == (expected_saves, expected_stats)


@pytest.mark.parametrize(
    ("headings", "cells", "expected_message"),
    [
        ("fort,con save", "3,4", "con save is given as both 3 and 4"),
        ("saves,dex save", "dex +1,2", "dex save is given as both 1 and 2"),
        ("dex save", "good", "not a whole number"),
        ("dex save", "99999", "dex save is 99,999"),
        ("saves", '"dex +1, luck +2"', "luck.* is not a save"),
        ("traits", "shield 5", "takes Hardness and HP"),
        ("traits", "shield 5/20; shield 3/12", "shield twice"),
        ("traits,diehard", "diehard,no", "diehard column says no"),
    ],
)
def test_invalid_save_or_trait_cell_raises_error(headings, cells, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parse_csv_row(headings, cells)


def test_list_of_known_traits_removes_other_traits():
    row = parse_csv_row("traits", "Orc Ferocity; Shield (5 / 20)")
    assert get_trait_entries(row) == {"ferocity", "shield 5/20"}
    assert row.traits["ally"] is None


def test_list_with_unknown_trait_only_adds_traits():
    row = parse_csv_row("traits", '"Pack Tactics, Magic Resistance (spells, too)"')
    assert row.traits == {"magic resistance": "magic resistance"}
    assert "Pack Tactics" in row.remarks[0]


def test_dnd5e_saves_count_proficiency_and_bonuses_at_both_paths():
    abilities = {
        "con": {"value": 10},
        "dex": {"value": 16, "proficient": 1, "bonuses": {"save": "2"}},
        "wis": {"value": 8, "save": {"roll": {"bonus": "4"}}},
    }
    system = {
        "abilities": abilities,
        "attributes": {"hp": {"max": 20}},
        "details": {"cr": 5},
        "rolls": {"ability": {"save": {"bonus": "1"}}},
    }
    items = [build_item("feat", "Undead Fortitude"), build_item("spell", "Evasion"), build_item("feat", "Relentless")]
    row = parse_sheet_row(build_actor("dnd5e", "npc", system, items))
    assert (row.saves, row.stats["fort"]) == ({"dex": 3 + 3 + 2 + 1, "wis": -1 + 4 + 1}, 1)
    assert get_trait_entries(row) == {"undead fortitude"}


def test_pf1_saves_use_class_progression():
    saving_throws = {"fort": {"value": "low"}, "ref": {"value": "high"}, "will": {"value": "low"}}
    items = [
        build_item("class", "Rogue", level=7, hp=35, savingThrows=saving_throws),
        build_item("feat", "Evasion (Ex)"),
        build_item("feat", "Iron Will", changes=[{"target": "will", "formula": "2"}]),
    ]
    abilities = {"con": {"value": 10}, "dex": {"value": 18}, "wis": {"value": 8}}
    row = parse_sheet_row(build_actor("pf1", "character", {"abilities": abilities, "attributes": {"hp": {}}}, items))
    assert (row.saves, row.traits) == ({"ref": 5 + 4, "will": 2 - 1 + 2}, {"evasion": "evasion"})


def build_pf2e_npc(items, **attributes):
    saves = {"fortitude": {"value": 9}, "reflex": {"value": 7}, "will": {"value": 4}}
    return build_actor("pf2e", "npc", {"attributes": {"hp": {"max": 30}, **attributes}, "saves": saves}, items)


def test_pf2e_elite_npc_has_adjusted_saves_and_traits():
    rule = {"key": "AdjustDegreeOfSuccess", "selector": "reflex", "adjustment": {"success": "one-degree-better"}}
    items = [build_item("action", "Ferocity"), build_item("action", "Slippery", rules=[rule])]
    row = parse_sheet_row(build_pf2e_npc(items, adjustment="elite"))
    assert (row.saves, get_trait_entries(row)) == ({"ref": 9, "will": 6}, {"ferocity", "evasion"})


@pytest.mark.parametrize(
    ("action_name", "rune_code", "expected_entry"),
    [("Shield Block", 0, "shield 3/12"), ("Shield Block", 1, "shield 6/56"), ("Grab", 0, None)],
)
def test_pf2e_shield_requires_shield_block(action_name, rune_code, expected_entry):
    shield = build_item("shield", "Wooden Shield", hardness=3, hp={"max": 12}, runes={"reinforcing": rune_code})
    row = parse_sheet_row(build_pf2e_npc([shield, build_item("action", action_name)]))
    assert row.traits["shield"] == expected_entry


def test_pf2e_character_saves_count_rune_and_bulwark():
    system = {
        "attributes": {"hp": {}},
        "details": {"level": {"value": 8}},
        "abilities": {"con": {"mod": 2}, "dex": {"mod": 0}, "wis": {"mod": 1}},
    }
    items = [
        build_item("class", "Fighter", hp=10, savingThrows={"fortitude": 2, "reflex": 2, "will": 1}),
        build_item("armor", "Full Plate", runes={"resilient": 1}, traits={"value": ["bulwark"]}),
    ]
    row = parse_sheet_row(build_actor("pf2e", "character", system, items))
    assert row.saves == {"ref": 8 + 4 + 3 + 1, "will": 8 + 2 + 1 + 1}


@pytest.mark.parametrize(("level", "expected_entries"), [(6, set()), (7, {"evasion"})])
def test_dnd_beyond_features_require_class_level(level, expected_entries):
    sheet = {
        "name": "Ash",
        "baseHitPoints": 30,
        "stats": [{"id": 2, "value": 18}, {"id": 5, "value": 9}],
        "classes": [{"level": level, "classFeatures": [{"definition": {"name": "Evasion", "requiredLevel": 7}}]}],
        "race": {"racialTraits": [{"definition": {"name": "Relentless Endurance"}}]},
        "feats": [{"definition": {"name": "War Caster"}}],
        "modifiers": {"class": [{"type": "proficiency", "subType": "dexterity-saving-throws"}]},
    }
    row = parse_sheet_row({"data": sheet})
    assert row.saves == {"dex": 4 + 3, "wis": -1}
    assert get_trait_entries(row) == {"relentless endurance", "war caster", *expected_entries}


@pytest.mark.parametrize(
    ("shield_name", "expected_entry"),
    [("Steel Shield", "shield 5/20"), ("Sturdy Shield (Lesser)", "shield 10/80"), ("Lion's Shield", "unspecified")],
)
def test_pathbuilder_saves_and_traits_are_parsed(shield_name, expected_entry):
    build = {
        "name": "Ash",
        "level": 7,
        "abilities": {"con": 12, "dex": 18, "wis": 10},
        "attributes": {"classhp": 8},
        "proficiencies": {"fortitude": 2, "reflex": 6, "will": 4},
        "feats": [["Shield Block", None], ["Orc Ferocity", None]],
        "specials": ["Evasive Reflexes"],
        "armor": [{"name": shield_name, "prof": "shield", "worn": True}],
    }
    row = parse_sheet_row({"build": build})
    assert row.saves == {"ref": 7 + 6 + 4, "will": 7 + 4}
    assert get_trait_entries(row) >= {"ferocity", "evasion"}
    assert row.traits.get("shield", "unspecified") == expected_entry
