"""Parsing of D&D Beyond, Pathbuilder and Foundry pf2e sheets, and of the stats in every sheet format."""

import pytest

from bot.errors import UserError
from bot.parsers.roster import parse_roster
from tests.support.file_builders import (
    build_dnd5e_actor,
    build_dnd5e_class,
    build_dnd5e_item,
    build_pf1_actor,
    build_pf1_class,
    build_pf1_item,
    encode_json,
)


def parse_sheet_row(document):
    return parse_roster("sheet.json", encode_json(document)).rows[0]


def build_modifier(modifier_type, subtype, value=None, **extra_fields):
    return {"type": modifier_type, "subType": subtype, "value": value, **extra_fields}


def build_beyond_sheet(modifiers=None, **fields):
    """Return the sheet of a fighter 3 / sorcerer 2 with Con 14 and Dex 16."""
    sorcerer = {
        "level": 2,
        "definition": {"hitDice": 6},
        "classFeatures": [{"definition": {"id": 7, "name": "Scales"}}],
    }
    sheet = {
        "name": "Tamsin",
        "baseHitPoints": 30,
        "stats": [{"id": 2, "value": 16}, {"id": 3, "value": 14}, {"id": 6, "value": 18}],
        "classes": [{"level": 3, "isStartingClass": True, "definition": {"hitDice": 10}}, sorcerer],
        "modifiers": modifiers or {},
    }
    return {"success": True, "data": sheet | fields}


def build_sheet_with_amulet(**item_state):
    modifiers = {"item": [build_modifier("set", "constitution-score", 19, componentId=1)]}
    return build_beyond_sheet(modifiers, inventory=[{"definition": {"id": 1, "canAttune": True}, **item_state}])


def test_beyond_row_has_stats_and_max_hp_breakdown():
    row = parse_sheet_row(build_beyond_sheet(removedHitPoints=6, temporaryHitPoints=3))
    assert (row.name, row.max_hp, row.hp, row.temp_hp) == ("Tamsin", 40, 34, 3)
    assert row.stats == {"con": 14, "level": 5, "fort": 2, "initiative": 3, "hit_die": 10}
    assert row.remarks == ("maximum HP 40 = 30 from hit dice + 10 from Con",)


@pytest.mark.parametrize(
    ("sheet", "expected_max_hp"),
    [
        (build_beyond_sheet()["data"], 40),
        ({"character": build_beyond_sheet()["data"]}, 40),
        (build_beyond_sheet(overrideHitPoints=33), 33),
        (build_beyond_sheet(bonusHitPoints=4), 44),
        (build_beyond_sheet(overrideStats=[{"id": 3, "value": 8}]), 25),
        (build_beyond_sheet(bonusStats=[{"id": 3, "value": 2}]), 45),
        (build_beyond_sheet({"feat": [build_modifier("bonus", "constitution-score", 8)]}), 55),  # Con is capped at 20
        (build_beyond_sheet({"feat": [build_modifier("bonus", "hit-points-per-level", 2)]}), 50),
        (build_beyond_sheet({"class": [build_modifier("bonus", "hit-points-per-level", 1, componentId=7)]}), 42),
        (build_sheet_with_amulet(equipped=True, isAttuned=True), 50),
        (build_sheet_with_amulet(equipped=True, isAttuned=False), 40),
        (build_sheet_with_amulet(equipped=False, isAttuned=True), 40),
    ],
)
def test_beyond_max_hp_is_computed(sheet, expected_max_hp):
    assert parse_sheet_row(sheet).max_hp == expected_max_hp


@pytest.mark.parametrize(
    ("modifier", "expected_fort", "expected_initiative"),
    [
        (build_modifier("proficiency", "constitution-saving-throws"), 5, 3),
        (build_modifier("proficiency", "constitution-saving-throws", componentId=7, availableToMulticlass=False), 2, 3),
        (build_modifier("bonus", "saving-throws", statId=6), 6, 3),
        (build_modifier("bonus", "saving-throws", 2, restriction="Against spells"), 2, 3),
        (build_modifier("bonus", "initiative", 5), 2, 8),
        (build_modifier("bonus", "initiative", bonusTypes=[1]), 2, 6),
        (build_modifier("half-proficiency", "initiative"), 2, 4),
    ],
)
def test_beyond_save_and_initiative_include_modifiers(modifier, expected_fort, expected_initiative):
    stats = parse_sheet_row(build_beyond_sheet({"class": [modifier]})).stats
    assert (stats["fort"], stats["initiative"]) == (expected_fort, expected_initiative)


def test_beyond_defences_are_parsed():
    modifiers = [
        build_modifier("resistance", "bludgeoning-piercing-and-slashing-from-nonmagical-attacks"),
        build_modifier("resistance", "cold", restriction="While raging"),
        build_modifier("immunity", "poison"),
        build_modifier("immunity", "magical-sleep"),
        build_modifier("vulnerability", "fire"),
    ]
    row = parse_sheet_row(build_beyond_sheet({"race": modifiers}))
    assert row.resist == ("bludgeoning except magic", "piercing except magic", "slashing except magic")
    assert (row.immune, row.vulnerable) == (("poison",), ("fire",))
    assert "“cold (While raging)”" in row.remarks[1]
    assert "“magical sleep”" in row.remarks[2]


def test_pathbuilder_export_is_parsed():
    build = {
        "name": "Corvin",
        "level": 8,
        "abilities": {"con": 16, "wis": 12},
        "attributes": {"ancestryhp": 6, "classhp": 8, "bonushp": 2, "bonushpPerLevel": 1},
        "proficiencies": {"fortitude": 4, "perception": 2},
        "feats": [["Diehard", None, "General Feat", 3], ["Incredible Initiative", None]],
        "armor": [{"res": "resilient", "worn": True}, {"res": "major resilient", "worn": False}],
        "resistances": ["Fire 4"],
    }
    row = parse_sheet_row({"success": True, "build": build})
    assert (row.max_hp, row.hp, row.resist) == (104, None, ("fire 4",))
    assert row.stats == {"con": 16, "level": 8, "fort": 16, "initiative": 13}
    assert row.traits["diehard"] == "diehard"
    assert row.remarks[0].startswith("maximum HP 104 = 6 from ancestry + 64 from class + 24 from Con + 8 from")


def build_pf2e_item(name, *rules, kind="feat", **system):
    return {"name": name, "type": kind, "system": {"rules": list(rules), **system}}


def build_pf2e_character(*items, level=5, ancestry=None, **system):
    """Return a character with Con boosts from ancestry, background and levels 1, 5, 10 and 15."""
    boosts = {"0": {"value": ["con"]}, "1": {"value": ["str", "con"], "selected": "str"}}
    base_items = [
        build_pf2e_item("Dwarf", kind="ancestry", hp=10, boosts=boosts, **ancestry or {}),
        build_pf2e_item("Miner", kind="background", boosts={"0": {"value": ["con", "wis"], "selected": "con"}}),
        build_pf2e_item(
            "Cleric", kind="class", hp=8, keyAbility={"value": ["wis"]}, perception=1, savingThrows={"fortitude": 1}
        ),
    ]
    system |= {
        "attributes": {"hp": {"value": 9}},
        "details": {"level": {"value": level}},
        "build": {"attributes": {"boosts": {boost_level: ["con"] for boost_level in ("1", "5", "10", "15")}}},
    }
    return {"name": "Hedda", "type": "character", "system": system, "items": [*base_items, *items]}


TOUGHNESS = {"key": "FlatModifier", "selector": "hp", "value": "@actor.level"}


@pytest.mark.parametrize(
    ("actor", "expected_max_hp"),
    [
        (build_pf2e_character(level=1), 21),
        (build_pf2e_character(), 70),
        (build_pf2e_character(level=10), 130),  # a partial boost
        (build_pf2e_character(level=15), 205),
        (build_pf2e_character(ancestry={"flaws": {"0": {"value": ["con"]}}}), 65),
        (build_pf2e_character(ancestry={"alternateAncestryBoosts": ["str", "dex"]}), 65),
        (build_pf2e_character(abilities={"con": {"mod": 1}}), 55),
        (build_pf2e_character(abilities={"con": {"value": 12}}), 55),
        (build_pf2e_character(build_pf2e_item("Toughness", TOUGHNESS)), 75),
        (build_pf2e_character(build_pf2e_item("Brew", TOUGHNESS, kind="effect")), 70),
        (build_pf2e_character(build_pf2e_item("Belt", TOUGHNESS, kind="equipment", equipped={"invested": False})), 70),
    ],
)
def test_pf2e_max_hp_is_computed(actor, expected_max_hp):
    assert parse_sheet_row(actor).max_hp == expected_max_hp


def test_pf2e_character_stats_are_computed():
    expert = build_pf2e_item("Doctrine", subfeatures={"proficiencies": {"fortitude": {"rank": 2}}})
    heritage = build_pf2e_item("Forge", {"key": "Resistance", "type": "fire", "value": "max(1,floor(@actor.level/2))"})
    row = parse_sheet_row(build_pf2e_character(expert, heritage, build_pf2e_item("Diehard")))
    assert row.stats == {"con": 18, "level": 5, "fort": 13, "initiative": 8}
    assert row.traits["diehard"] == "diehard"
    assert (row.hp, row.resist) == (9, ("fire 2",))


def build_pf2e_npc(level=3, traits=None, **attributes):
    system = {
        "abilities": {"con": {"mod": 2}},
        "attributes": {"hp": {"value": 20, "max": 45}, **attributes},
        "details": {"level": {"value": level}},
        "perception": {"mod": 7},
        "saves": {"fortitude": {"value": 9}},
        "traits": traits,
    }
    return {"name": "Bog Warden", "type": "npc", "system": system}


@pytest.mark.parametrize(
    ("actor", "expected_values"),
    [
        (build_pf2e_npc(), (45, 3, 9, 7)),
        (build_pf2e_npc(-1), (45, 1, 9, 7)),
        (build_pf2e_npc(adjustment="elite"), (60, 4, 11, 9)),
        (build_pf2e_npc(adjustment="weak"), (30, 2, 7, 5)),
    ],
)
def test_pf2e_npc_stats_include_adjustment(actor, expected_values):
    row = parse_sheet_row(actor)
    assert (row.max_hp, row.stats["level"], row.stats["fort"], row.stats["initiative"]) == expected_values


def test_pf2e_current_and_legacy_defences_are_parsed():
    current_npc = build_pf2e_npc(
        resistances=[{"type": "all-damage", "value": 5, "exceptions": ["force", "ghost-touch"]}],
        immunities=[{"type": "bleed"}, {"type": "paralyzed"}],
        weaknesses=[{"type": "cold-iron", "value": 3}],
    )
    legacy_traits = {
        "dr": [{"type": "all", "value": "5", "exceptions": "except force or ghost touch"}],
        "di": {"value": ["bleed", "paralyzed"]},
        "dv": [{"type": "coldiron", "value": 3}],
    }
    for row in (parse_sheet_row(current_npc), parse_sheet_row(build_pf2e_npc(traits=legacy_traits))):
        assert row.resist == ("all 5 except force or ghost touch",)
        assert (row.immune, row.vulnerable) == (("bleed",), ("cold iron 3",))
        assert "“paralyzed”" in row.remarks[0]


def test_dnd5e_save_initiative_and_hit_die_are_computed():
    cloak = build_dnd5e_item("Cloak", "bonuses.abilities.save", "+1")
    actor = build_dnd5e_actor(build_dnd5e_class("Wizard", "d6", ["max", 3]), build_dnd5e_class(), cloak)
    actor["system"]["abilities"] = {"con": {"value": 14, "proficient": 1}, "dex": {"value": 12}}
    actor["flags"] = {"dnd5e": {"initiativeAlert": True}}
    assert parse_sheet_row(actor).stats == {"con": 14, "level": 5, "fort": 6, "initiative": 6, "hit_die": 10}


def test_dnd5e_npc_proficiency_derives_from_challenge_rating():
    actor = build_dnd5e_actor(kind="npc", max=90, formula="12d12 + 12")
    actor["system"] |= {"abilities": {"con": {"value": 12, "proficient": 1}}, "details": {"cr": 9}}
    assert parse_sheet_row(actor).stats == {"con": 12, "fort": 5, "hit_die": 12}


def test_pf1_initiative_hit_die_and_diehard_are_parsed():
    actor = build_pf1_actor(
        build_pf1_class(hd=10), build_pf1_item("Quick", "init", "4"), {"name": "Diehard", "type": "feat"}
    )
    actor["system"]["abilities"]["dex"] = {"value": 13}
    row = parse_sheet_row(actor)
    assert (row.stats["initiative"], row.stats["hit_die"], row.traits["diehard"]) == (5, 10, "diehard")


def test_pf1_system_is_detected_from_class_item():
    system = {"abilities": {"con": {"value": 12}}, "attributes": {"hp": {"value": 7}}}
    assert parse_sheet_row({"name": "Newt", "data": system, "items": [build_pf1_class(3, 14)]}).max_hp == 17


@pytest.mark.parametrize(
    ("document", "expected_message"),
    [
        ({"name": "Rook", "hp": 9}, "JSON of another kind.*D&D Beyond and Pathbuilder 2e.*CSV roster"),
        ({"data": {"name": "Rook"}}, "JSON of another kind"),
        ({"success": False, "data": None}, "error from the site"),
        (build_beyond_sheet(classes=[]), "“Tamsin”: it has no class"),
        (build_beyond_sheet(baseHitPoints="many"), "baseHitPoints .* not a usable number"),
        (build_pf2e_npc(hp={"value": 5}), "no maximum HP"),
    ],
)
def test_invalid_sheet_raises_descriptive_error(document, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parse_sheet_row(document)
