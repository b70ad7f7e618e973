"""Parsing of a Foundry dnd5e NPC's AC, HP dice, regeneration and attacks."""

import pytest

from bot.parsers.roster import parse_roster
from bot.rules.core.monster import Regeneration
from tests.support.file_builders import encode_json

# Modifiers: Str +3, Dex +4, Con +2, Cha +1. Challenge rating 5 gives a proficiency bonus of +3.
SCORES = {"str": 16, "dex": 18, "con": 14, "cha": 12}


def parse_npc(*items, actor_type="npc", **attributes):
    system = {
        "abilities": {ability: {"value": score} for ability, score in SCORES.items()},
        "attributes": {"hp": {"max": 26}, "spellcasting": "cha", **attributes},
        "details": {"cr": 5},
    }
    actor = {"name": "Ash", "type": actor_type, "_stats": {"systemId": "dnd5e"}, "system": system, "items": items}
    return parse_roster("actor.json", encode_json(actor)).rows[0]


def build_item(item_type, name, **system):
    return {"type": item_type, "name": name, "system": system}


def build_part(number, denomination, *types, bonus=""):
    return {"number": number, "denomination": denomination, "types": types, "bonus": bonus}


def build_weapon(name="Blade", *, base=None, weapon_type="martialM", activities=({"type": "attack"},), **system):
    damage = {"base": base or build_part(1, 8, "slashing")}
    return build_item("weapon", name, damage=damage, type={"value": weapon_type}, activities=activities, **system)


def build_breath(on_save="half", item_type="feat", **dc):
    damage = {"parts": [build_part(4, 6, "fire")], "onSave": on_save}
    activity = {"type": "save", "damage": damage, "save": {"ability": ["dex"], "dc": dc}}
    return build_item(item_type, "Breath (Recharge 5-6)", activities={"a": activity})


def build_legacy_item(formula, **system):
    return build_item("weapon", "Bite", damage={"parts": [[formula, "piercing"]]}, **system)


def build_armor(armor_type, value, *, equipped=True, **armor):
    armor["value"] = value
    return build_item("equipment", "Armor", type={"value": armor_type}, armor=armor, equipped=equipped)


@pytest.mark.parametrize(
    ("item", "expected_damage"),
    [
        (build_weapon(), "1d8+3 slashing"),
        (build_weapon(properties=["fin"]), "1d8+4 slashing"),
        (build_weapon(weapon_type="simpleR"), "1d8+4 slashing"),
        (build_weapon(weapon_type="natural"), "1d8+4 slashing"),
        (build_weapon(properties=["mgc"], magicalBonus=2), "1d8+5 slashing magic"),
        (build_weapon(base=build_part(None, None, "piercing", bonus="1")), "1 piercing"),
        (build_weapon(base=build_part(2, 6, "cold", bonus="@mod + 1")), "2d6+4 cold"),
        (build_weapon(activities=[{"type": "attack", "attack": {"ability": "none"}}]), "1d8 slashing"),
        (
            build_weapon(activities=[{"type": "attack", "damage": {"parts": [build_part(2, 6, "fire")]}}]),
            "1d8+3 slashing + 2d6 fire",
        ),
        (build_breath(calculation="con"), "4d6 fire save dex 13"),
        (build_breath(calculation="spellcasting"), "4d6 fire save dex 12"),
        (build_breath("none", formula="17"), "4d6 fire save dex 17 negates"),
        (build_breath("full", formula="17"), "4d6 fire"),
        (build_legacy_item("1d10 + @mod", actionType="mwak", save={"ability": "con", "dc": 11}), "1d10+3 piercing"),
        (build_legacy_item("1d10 + @mod", actionType="rwak"), "1d10+4 piercing"),
        (
            build_legacy_item("3d6", actionType="save", save={"ability": "dex", "dc": 11, "scaling": "flat"}),
            "3d6 piercing save dex 11",
        ),
    ],
)
def test_attack_damage_is_computed(item, expected_damage):
    assert [attack.damage for attack in parse_npc(item).attacks] == [expected_damage]


def test_attack_names_are_distinct():
    charge = {"type": "attack", "name": "Charge", "damage": {"parts": [build_part(1, 6, "slashing")]}}
    row = parse_npc(
        build_weapon(activities=[{"type": "attack"}, charge]),
        build_weapon(),
        build_weapon("Blade (Hybrid Form Only)", base=build_part(2, 8, "slashing")),
        build_breath(formula="10"),
    )
    assert [attack.name for attack in row.attacks] == ["Blade", "Blade (Charge)", "Blade 2", "Breath"]


@pytest.mark.parametrize(
    "item",
    [
        build_weapon(base=build_part(1, 8, "slashing", bonus="@scale.rogue.dice")),
        build_weapon(base=build_part(100_000, 8, "slashing")),
        build_breath(),
        build_breath(item_type="spell", formula="15"),
    ],
)
def test_unsupported_attack_is_omitted_with_remark(item):
    row = parse_npc(item)
    assert row.attacks == ()
    assert any("left out of attacks" in remark and item["name"] in remark for remark in row.remarks)


def test_damage_type_choice_uses_first_type_with_remark():
    row = parse_npc(build_weapon(base=build_part(1, 8, "acid", "cold")))
    assert row.attacks[0].damage == "1d8+3 acid"
    assert any("first of several damage types" in remark for remark in row.remarks)


@pytest.mark.parametrize(
    ("ac", "items", "expected_ac"),
    [
        ({"calc": "default", "flat": 99}, [], 14),
        ({"calc": "default"}, [build_armor("light", 12), build_armor("shield", 2)], 18),
        ({"calc": "default"}, [build_armor("medium", 14, dex=2)], 16),
        ({"calc": "default"}, [build_armor("heavy", 18, magicalBonus=1)], 19),
        ({"calc": "default"}, [build_armor("heavy", 18, equipped=False)], 14),
        ({"calc": "natural", "flat": 15}, [build_armor("shield", 2)], 17),
        ({"calc": "flat", "flat": 15}, [build_armor("shield", 2)], 15),
        ({"calc": "mage"}, [], 17),
        ({"calc": "custom", "formula": "11 + @abilities.con.mod"}, [], 13),
        ({"calc": "custom", "formula": "@unknown"}, [], None),
        ({"value": 12}, [], 12),
        ({}, [], None),
    ],
)
def test_ac_is_computed(ac, items, expected_ac):
    assert parse_npc(*items, ac=ac).stats.get("ac") == expected_ac


@pytest.mark.parametrize(("formula", "expected_dice"), [("4d8 + 8", "4d8+8"), ("8d6 - 2", "8d6-2"), ("many", "")])
def test_hp_dice_are_normalized(formula, expected_dice):
    assert parse_npc(hp={"max": 26, "formula": formula}).hp_dice == expected_dice


@pytest.mark.parametrize(
    ("description", "activities", "expected_regeneration"),
    [
        (
            "<p>It regains 7 hit points. If it takes <b>cold</b> or fire damage, this doesn’t function. "
            "It dies only if it cannot regenerate.</p>",
            [],
            Regeneration(7, ("cold", "fire")),
        ),
        ("", [{"type": "heal", "healing": {"bonus": "10"}}], Regeneration(10, is_fast_healing=True)),
        ("", [{"type": "heal", "healing": build_part(1, 6, "healing")}], None),
    ],
)
def test_regeneration_is_parsed(description, activities, expected_regeneration):
    row = parse_npc(build_item("feat", "Regeneration", description={"value": description}, activities=activities))
    assert row.regeneration == expected_regeneration
    assert any("Regeneration" in remark for remark in row.remarks) == (expected_regeneration is None)


def test_player_character_has_no_attacks():
    assert parse_npc(build_weapon(), actor_type="character").attacks == ()
