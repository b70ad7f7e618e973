import pytest

from bot.errors import UserError
from bot.parsers.foundry.formulas import evaluate_formula
from bot.parsers.roster import RosterRow, parse_roster
from bot.parsers.sheet_traits import DND5E_TRAITS
from tests.support.file_builders import (
    build_dnd5e_actor,
    build_dnd5e_class,
    build_dnd5e_item,
    build_pf1_actor,
    build_pf1_class,
    build_pf1_item,
    encode_json,
)

TOUGH_FEAT = build_dnd5e_item("Tough", "attributes.hp.bonuses.level", "+2")


def parse_actor_row(actor):
    return parse_roster("actor.json", encode_json(actor)).rows[0]


def test_dnd5e_remarks_include_max_hp_breakdown():
    expected_remarks = ("maximum HP 27 = 21 from hit dice + 6 from Con",)
    assert parse_actor_row(build_dnd5e_actor(build_dnd5e_class())) == RosterRow(
        "Ilse",
        27,
        5,
        stats={"con": 14, "level": 3, "fort": 2, "hit_die": 10},
        remarks=expected_remarks,
        traits=dict.fromkeys(DND5E_TRAITS),
    )


@pytest.mark.parametrize(
    ("actor", "expected_max_hp"),
    [
        (build_dnd5e_actor(build_dnd5e_class(), build_dnd5e_class("Wizard", "d6", ["avg", 2])), 37),
        (build_dnd5e_actor(build_dnd5e_class(), build_dnd5e_class("Wizard", "d6", ["max"])), 35),
        (build_dnd5e_actor(build_dnd5e_class(hp_by_level=["max", 1]), con=4), 8),
        (build_dnd5e_actor(build_dnd5e_class(), TOUGH_FEAT, max=40), 40),
        (build_dnd5e_actor(build_dnd5e_class(), tempmax=5), 27),
        (build_dnd5e_actor(build_dnd5e_class(), max=0), 27),
        (build_dnd5e_actor(build_dnd5e_class(), bonuses={"level": "1", "overall": "@classes.fighter.levels * 2"}), 36),
        (build_dnd5e_actor(build_dnd5e_class(), TOUGH_FEAT), 33),
        (
            build_dnd5e_actor(
                build_dnd5e_class(), TOUGH_FEAT, effects=[{**TOUGH_FEAT["effects"][0], "origin": "Actor.a.Item.Tough"}]
            ),
            33,
        ),
        (
            build_dnd5e_actor(build_dnd5e_class(), effects=[{**TOUGH_FEAT["effects"][0], "duration": {"seconds": 60}}]),
            27,
        ),
        (
            build_dnd5e_actor(
                build_dnd5e_class(), build_dnd5e_item("Amulet", "abilities.con.value", "19", 4, equipped=True)
            ),
            33,
        ),
        (
            build_dnd5e_actor(
                build_dnd5e_class(), build_dnd5e_item("Amulet", "abilities.con.value", "19", 4, attunement="required")
            ),
            27,
        ),
        (build_dnd5e_actor(kind="npc", max=11), 11),
    ],
)
def test_dnd5e_max_hp_is_computed(actor, expected_max_hp):
    assert parse_actor_row(actor).max_hp == expected_max_hp


def test_dnd5e_legacy_and_current_schemas_are_parsed():
    item = build_dnd5e_class()
    item["system"] |= {"hd": None, "hitDice": "d10", "advancement": {"id": item["system"]["advancement"][0]}}
    actor = build_dnd5e_actor(item)
    del actor["_stats"]
    assert parse_roster("actor.json", encode_json(actor).replace(b'"system"', b'"data"')).rows[0].max_hp == 27


def test_dnd5e_remarks_report_assumptions_and_omissions():
    item = build_dnd5e_class()
    item["system"]["advancement"] = []
    row = parse_actor_row(build_dnd5e_actor(item, value=33, tempmax=5, bonuses={"overall": "1d4"}))
    assert (row.max_hp, row.hp) == (28, 28)
    for remark in ("average is assumed", "“1d4” from a bonus is not counted", "+5 to maximum HP", "33 lowered"):
        assert remark in " ".join(row.remarks)


def test_dnd5e_traits_are_parsed_as_defences():
    traits = {
        "dr": {"value": ["fire", "slashing"], "bypasses": ["mgc"], "custom": "Moonlight; Salt"},
        "di": {"value": ["poison"]},
        "dv": {"value": []},
    }
    row = parse_actor_row(build_dnd5e_actor(traits=traits, max=9))
    assert row.resist == ("fire", "slashing except magic", "moonlight", "salt")
    assert (row.immune, row.vulnerable, row.remarks) == (("poison",), (), ())


@pytest.mark.parametrize(
    ("trait", "expected_immune"),
    [
        (
            {"value": ["piercing"], "bypasses": ["mgc", "sil", "ada"]},
            ("piercing except magic or silver or adamantine",),
        ),
        ({"value": ["physical"]}, ("physical except magic",)),
        (
            {"value": ["poison", "custom"], "custom": "Piercing, and Slashing from nonmagical blades"},
            ("poison", "piercing except magic", "slashing except magic"),
        ),
    ],
)
def test_dnd5e_bypasses_become_defence_exceptions(trait, expected_immune):
    assert parse_actor_row(build_dnd5e_actor(traits={"di": trait}, max=9)).immune == expected_immune


def test_dnd5e_unsupported_defence_is_reported():
    row = parse_actor_row(
        build_dnd5e_actor(traits={"dr": {"value": ["acid"], "custom": "Cold, fire while in fog"}}, max=9)
    )
    assert row.resist == ("acid",)
    assert "“Cold, fire while in fog”" in row.remarks[0]


@pytest.mark.parametrize(
    ("traits", "expected_resist"),
    [
        ({}, None),
        ({"dr": {"value": [{"amount": 5, "types": ["", ""]}]}}, ("DR 5/—",)),
        (
            {"dr": {"value": [{"amount": 5, "types": ["coldiron", "good"], "operator": True}]}},
            ("DR 5/cold iron or good",),
        ),
        ({"dr": {"value": [{"amount": 9, "types": ["magic", "good"], "operator": False}]}}, ("DR 9/magic and good",)),
        ({"eres": {"value": [{"amount": 10, "types": ["fire", ""]}], "custom": "acid 5"}}, ("fire 10", "acid 5")),
        ({"dr": "5/silver, 2/-; DR 10/epic", "eres": "Cold 5"}, ("DR 5/silver", "DR 2/—", "DR 10/epic", "cold 5")),
    ],
)
def test_pf1_damage_reduction_and_energy_resistance_are_parsed(traits, expected_resist):
    actor = build_pf1_actor(build_pf1_class())
    actor["system"]["traits"] = traits
    assert parse_actor_row(actor).resist == expected_resist


@pytest.mark.parametrize(
    ("actor", "expected_values"),
    [
        (build_pf1_actor(build_pf1_class(fc={"hp": {"value": 3}}), offset=-42), (39, -3, 14, 6, 4)),
        (build_pf1_actor(build_pf1_class(), build_pf1_class(3, 12, "low")), (54, 54, 14, 7, 7)),
        (build_pf1_actor(build_pf1_class(), build_pf1_class(3, 12, subType="prestige")), (54, 54, 14, 8, 7)),
        (build_pf1_actor(build_pf1_class(), build_pf1_class(2, 10, subType="mythic")), (46, 46, 14, 6, 4)),
        (build_pf1_actor(build_pf1_class(subType="racial"), con=None), (28, 28, None, 4, 4)),
        (build_pf1_actor(build_pf1_class(), con=None, ability="cha"), (44, 44, None, 8, 4)),
        (build_pf1_actor(build_pf1_class(hp=0, hd=8)), (26, 26, 14, 6, 4)),
        (build_pf1_actor(build_pf1_class(customHD="ceil(@item.level * 0.75)")), (34, 34, 14, 5, 3)),
        (build_pf1_actor(build_pf1_class(), build_pf1_item("Dwarf", "con", "2", "racial")), (40, 40, 16, 7, 4)),
        (
            build_pf1_actor(build_pf1_class(), build_pf1_item("Toughness", "mhp", "max(3, @attributes.hd.total)")),
            (40, 40, 14, 6, 4),
        ),
        (
            build_pf1_actor(build_pf1_class(), build_pf1_item("Grace", "allSavingThrows", "@abilities.cha.mod")),
            (36, 36, 14, 10, 4),
        ),
        (
            build_pf1_actor(build_pf1_class(), build_pf1_item("Rage", "con", "4", kind="buff", active=True)),
            (36, 36, 14, 6, 4),
        ),
        (
            build_pf1_actor(
                build_pf1_class(),
                build_pf1_item("Cloak", "allSavingThrows", "2", "resist"),
                build_pf1_item("Pin", "fort", "1", "resist"),
            ),
            (36, 36, 14, 8, 4),
        ),
    ],
)
def test_pf1_hp_and_stats_are_computed(actor, expected_values):
    row = parse_actor_row(actor)
    assert (row.max_hp, row.hp, *map(row.get_value, ("con", "fort", "level"))) == expected_values


def test_pf1_roster_has_estimate_note():
    roster = parse_roster("actor.json", encode_json(build_pf1_actor(build_pf1_class())))
    assert "estimates" in roster.notes[0]
    assert roster.rows[0].remarks[1] == "Fortitude 6 = 4 from classes + 2 from Con"


def test_pf1_con_drain_is_omitted_and_reported():
    actor = build_pf1_actor(build_pf1_class())
    actor["system"]["abilities"]["con"]["drain"] = 2
    row = parse_actor_row(actor)
    assert row.stats["con"] == 14
    assert "drain" in row.remarks[-1]


@pytest.mark.parametrize(
    ("document", "expected_message"),
    [
        (build_dnd5e_actor(), "“Ilse”: it has no maximum HP"),
        (build_dnd5e_actor(max="lots"), "system.attributes.hp.max .* not a usable number"),
        (build_dnd5e_actor(build_dnd5e_class(die="")), "no hit die"),
        (build_dnd5e_actor(max=9, kind="group"), "export each member"),
        (build_dnd5e_actor(max=9) | {"_stats": {"systemId": "swade"}}, "“swade”"),
        ([build_dnd5e_actor(max=9)] * 2, "also the name of actor 1"),
        (build_dnd5e_class(), "a Foundry item"),
    ],
)
def test_invalid_actor_raises_descriptive_error(document, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parse_actor_row(document)


@pytest.mark.parametrize("formula", ["1d4", "@unknown", "9**9**9", "1/0", "max()", "(1, 2)", "...", "(" * 200, "2(3)"])
def test_unsupported_formula_evaluates_to_none(formula):
    assert evaluate_formula(formula, {}) is None
