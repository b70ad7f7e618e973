"""Parsing and autocomplete of a hit's save, and save penalties from imported injury tables."""

import pytest

from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.core.character import Character, Injury
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.save_rules import HitSave
from bot.rules.mechanics.save_parser import parse_hit_save, split_save, suggest_saves

FIFTH_EDITION = RULESETS["5e"]
DEX_15 = HitSave("dex", 15)


@pytest.mark.parametrize("text", ["dex 15", "DEX15", "Dexterity DC 15", "DC 15 Dex save", "dex: 15", "dex 15 for half"])
def test_save_option_accepts_common_forms(text):
    assert parse_hit_save(FIFTH_EDITION, text) == DEX_15


@pytest.mark.parametrize("text", ["dex", "15", "dex -15", "dex 1d20", "dex 15.5", "dex 1000", "dex 15 adv", "will 15"])
def test_invalid_save_option_is_refused(text):
    with pytest.raises(UserError):
        parse_hit_save(FIFTH_EDITION, text)


@pytest.mark.parametrize(
    ("text", "expected_damage", "expected_save"),
    [
        ("8d6 fire save dex 15", "8d6 fire", DEX_15),
        ("8d6 fire, save Dex DC 15 for half", "8d6 fire", DEX_15),
        ("8d6 save dex 15 half", "8d6", DEX_15),
        ("8d6 fire (DC 15 Dex save, half damage on a success)", "8d6 fire", DEX_15),
        ("8d6 fire (DC 15 Dex save)", "8d6 fire", DEX_15),
        ("8d6 fire dex save 15", "8d6 fire", DEX_15),
        ("save dex 15 8d6 fire", "8d6 fire", DEX_15),
        ("9 save dex 15 negates", "9", HitSave("dex", 15, negates=True)),
        ("9 # save dex 15", "9 # save dex 15", None),
        ("9 [save]", "9 [save]", None),
    ],
)
def test_save_is_split_from_damage(text, expected_damage, expected_save):
    assert split_save(FIFTH_EDITION, text, None) == (expected_damage, expected_save)


@pytest.mark.parametrize("text", ["8 save dex 13 + 2", "8 fire save dex 15 - 1", "8 save dex 8*2"])
def test_arithmetic_after_dc_is_refused(text):
    with pytest.raises(UserError, match="DC"):
        split_save(FIFTH_EDITION, text, None)


@pytest.mark.parametrize(("damage_text", "save_text"), [("1", "dex 15"), ("1 save dex 15", None), ("1 save", None)])
def test_archive_refuses_saves_and_names_half(damage_text, save_text):
    with pytest.raises(UserError, match="in half"):
        split_save(RULESETS["archive"], damage_text, save_text)


def test_suggestions_complete_name_and_dc():
    assert suggest_saves(RULESETS["pf2e"], "") == ["fort 15", "ref 15", "will 15"]
    assert suggest_saves(FIFTH_EDITION, "de 17") == ["dex 17", "dex 17 negates"]
    assert suggest_saves(FIFTH_EDITION, "dex 17 neg") == ["dex 17 negates"]
    assert suggest_saves(RULESETS["archive"], "") == []


@pytest.mark.parametrize(
    ("penalty_target", "expected_bonus"),
    [
        ("Reflex saves", -2),
        ("all saving throws", -2),
        ("saves", -2),
        ("Fort and Ref saves", -2),
        ("Will saves", 0),
        ("saves against fear", 0),
        ("attacks", 0),
    ],
)
def test_imported_injury_penalty_applies_to_named_saves(penalty_target, expected_bonus):
    row = RollTableRow(1, 1, "Limp", penalties=((penalty_target, -2),))
    character = Character(1, "Ode", 10, 10, injuries=(Injury(1, "limp", "Limp", row=row),))
    assert RULESETS["fortitude"].saves.build_saving_throw(character, "ref", 15).bonus == expected_bonus
