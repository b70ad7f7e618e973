"""The implied defences, rule elements, regeneration, AC and attacks of Foundry pf2e actors."""

import pytest

from bot.errors import UserError
from bot.parsers.roster_json import parse_character_sheets
from bot.rules.core.monster import Attack, Regeneration

CONSTRUCT_IMMUNITIES = {"bleed", "poison", "spirit", "vitality", "void", "nonlethal"}
BREATH = "Deals @Damage[6d6[fire]|options:area-damage] damage (@Check[reflex|dc:24|basic] save). Recharge 1d4 rounds."


def parse_sheet(document):
    return parse_character_sheets({"name": "Subject", **document}).rows[0]


def parse_npc(*items, traits=(), **attributes):
    system = {
        "attributes": {"hp": {"max": 30}, **attributes},
        "details": {"level": {"value": 6}},
        "saves": {"fortitude": {"value": 10}},
        "traits": {"value": list(traits)},
    }
    return parse_sheet({"type": "npc", "system": system, "items": list(items)})


def build_action(*rules, name="Feature", description=""):
    return {"name": name, "type": "action", "system": {"rules": list(rules), "description": {"value": description}}}


def build_strike(*rolls, traits=()):
    damage_rolls = [dict(zip(("damage", "damageType", "category"), roll, strict=False)) for roll in rolls]
    return {"name": "Claw", "type": "melee", "system": {"damageRolls": damage_rolls, "traits": {"value": list(traits)}}}


def has_remark(row, text):
    return any(text in remark for remark in row.remarks)


@pytest.mark.parametrize(
    ("traits", "expected"),
    [
        (["construct"], CONSTRUCT_IMMUNITIES),
        (["construct", "eidolon"], set()),
        (["undead", "mindless"], {"void", "mental"}),
        (["animal"], set()),
    ],
)
def test_traits_grant_immunities(traits, expected):
    assert set(parse_npc(traits=traits).immune) == expected


def test_void_healing_grants_immunity_to_void():
    rule = {"key": "ActiveEffectLike", "path": "system.attributes.hp.negativeHealing", "value": True}
    assert parse_npc(build_action(rule)).immune == ("void",)


def test_rule_removes_implied_immunity():
    row = parse_npc(build_action({"key": "Immunity", "mode": "remove", "type": "spirit"}), traits=["construct"])
    assert set(row.immune) == CONSTRUCT_IMMUNITIES - {"spirit"}


@pytest.mark.parametrize(
    ("predicate", "toggle", "expected"),
    [
        ([{"not": "ward"}], {}, ("fire 5",)),
        ([{"not": "ward"}], {"value": True}, ()),
        (["ward"], {"value": True}, ("fire 5",)),
        (["ward"], {}, ()),
        ([{"gte": ["hp-percent", 50]}], {}, ("fire 5",)),
        ([{"lt": ["hp-percent", 50]}], {}, ()),
    ],
)
def test_predicate_decides_resistance_and_is_reported(predicate, toggle, expected):
    option = {"key": "RollOption", "option": "ward", "toggleable": True, **toggle}
    row = parse_npc(build_action(option, {"key": "Resistance", "type": "fire", "value": 5, "predicate": predicate}))
    assert row.resist == expected
    assert has_remark(row, "Feature")


def test_resistance_takes_selected_type():
    choice = {"key": "ChoiceSet", "flag": "energy", "selection": "cold"}
    rule = {"key": "Resistance", "type": "{item|flags.pf2e.rulesSelections.energy}", "value": "floor(@actor.level/2)"}
    assert parse_npc(build_action(choice, rule)).resist == ("cold 3",)


def test_custom_type_is_omitted_and_reported():
    row = parse_npc(build_action({"key": "Resistance", "type": "custom", "value": 5}))
    assert row.resist == ()
    assert has_remark(row, "Feature")


def test_exception_with_two_tags_becomes_damage_reduction():
    exception = {"definition": ["item:magical", "damage:type:bludgeoning"]}
    row = parse_npc(build_action({"key": "Resistance", "type": "physical", "value": 10, "exceptions": [exception]}))
    assert row.resist == ("DR 10/magic and bludgeoning",)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, Regeneration(10, is_fast_healing=True)),
        ({"type": "regeneration", "deactivatedBy": ["acid", "cold-iron"]}, Regeneration(10, ("acid", "cold iron"))),
        ({"details": "While Underwater"}, None),
        ({"predicate": ["in-mud"]}, None),
    ],
)
def test_fast_healing_rule_is_imported_or_reported(fields, expected):
    row = parse_npc(build_action({"key": "FastHealing", "value": 10, **fields}))
    assert row.regeneration == expected
    assert has_remark(row, "Feature") == (expected is None)


def test_strike_has_categories_and_tags():
    strike = build_strike(("2d8 + 4", "slashing"), ("1d6", "fire", "persistent"), traits=["magical", "agile"])
    assert parse_npc(strike).attacks == (Attack("Claw", "2d8+4 slashing + 1d6 persistent fire magic"),)


def test_unconditional_damage_rule_is_added_to_strike():
    rule = {"key": "DamageDice", "selector": "claw-damage", "diceNumber": 1, "dieSize": "d4", "damageType": "bleed"}
    row = parse_npc(build_strike(("1d6", "slashing")), build_action(rule, {**rule, "critical": True}))
    assert row.attacks == (Attack("Claw", "1d6 slashing + 1d4 persistent bleed"),)
    assert has_remark(row, "Feature")


@pytest.mark.parametrize("rolls", [[], [("many", "slashing")], [("1d6", "glitter")]])
def test_unsupported_strike_is_reported(rolls):
    row = parse_npc(build_strike(*rolls))
    assert row.attacks == ()
    assert has_remark(row, "Claw")


def test_trample_deals_damage_of_named_strike():
    trample = build_action(name="Trample", description="Small or smaller, claw, @Check[reflex|dc:20|basic]")
    assert parse_npc(trample, build_strike(("1d6", "slashing"))).attacks[1].damage == "1d6 slashing save ref 20"


@pytest.mark.parametrize(
    ("adjustment", "expected_ac", "expected_damage"),
    [
        (None, 20, ["1d8+4 slashing", "6d6 fire save ref 24"]),
        ("elite", 22, ["1d8+4+2 slashing", "6d6+4 fire save ref 26"]),
        ("weak", 18, ["1d8+4-2 slashing", "6d6-4 fire save ref 22"]),
    ],
)
def test_adjustment_changes_ac_damage_and_dc(adjustment, expected_ac, expected_damage):
    items = build_strike(("1d8+4", "slashing")), build_action(description=BREATH)
    row = parse_npc(*items, ac={"value": 20}, adjustment=adjustment)
    assert row.stats["ac"] == expected_ac
    assert [attack.damage for attack in row.attacks] == expected_damage


def test_familiar_has_only_current_hp():
    row = parse_sheet({"type": "familiar", "system": {"attributes": {"hp": {"value": 15}}}})
    assert (row.hp, row.max_hp) == (15, None)
    assert has_remark(row, "master")


def test_familiar_without_hp_is_refused_with_cause():
    with pytest.raises(UserError, match="familiar at 0 HP"):
        parse_sheet({"type": "familiar", "system": {"attributes": {"hp": {"value": 0}}}})


@pytest.mark.parametrize(
    "document",
    [
        {"level": 1, "attributes": {"classhp": 8}, "acTotal": {"acTotal": 17}},
        {"baseHitPoints": 8, "overrideHitPoints": 8, "characterValues": [{"typeId": 1, "value": 17}]},
        {"system": {"attributes": {"hp": {"base": 8, "offset": 0}, "ac": {"normal": {"total": 17}}}}},
    ],
    ids=["pathbuilder", "dnd_beyond", "pf1"],
)
def test_stored_ac_is_imported(document):
    assert parse_sheet(document).stats["ac"] == 17
