"""The bundled bestiary. Expected values are from the SRD's stat blocks."""

import re
import subprocess
import sys

import pytest

from bot.bestiary import load_bestiary
from bot.campaign.import_export.monster_validation import validate_monster
from bot.rules import RULESETS
from bot.rules.core.monster import Attack, Regeneration

BESTIARY = load_bestiary("5e")


def test_only_5e_has_a_bestiary():
    assert {key: len(load_bestiary(key)) for key in RULESETS if load_bestiary(key)} == {"5e": 330}


def test_bestiary_is_loaded_once():
    assert load_bestiary("5e") is BESTIARY


def test_importing_the_bot_does_not_load_the_bestiary():
    code = "import bot.client, bot.bestiary; print(bot.bestiary.load_bestiary.cache_info().misses)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "0"


def test_each_monster_passes_import_validation():
    for monster in BESTIARY.values():
        assert validate_monster(RULESETS["5e"], monster) == monster


def test_hp_is_the_average_of_the_hp_dice():
    for monster in BESTIARY.values():
        count, sides, bonus = map(int, re.fullmatch(r"(\d+)d(\d+)([-+]\d+)?", monster.hp_dice).groups("0"))
        assert monster.hp == max(1, count * (sides + 1) // 2 + bonus), monster.name


@pytest.mark.parametrize(
    ("name", "field", "expected_value"),
    [
        ("zombie", "traits", ("undead fortitude",)),
        ("skeleton", "vulnerable", ("bludgeoning",)),
        ("polar bear", "resist", ("cold",)),
        ("swarm of venomous snakes", "resist", ("bludgeoning", "piercing", "slashing")),
        ("ancient gold dragon", "saves", {"str": 10, "dex": 9, "int": 4, "wis": 10, "cha": 9}),
        ("mage", "stats", {"ac": 15, "con": 11, "fort": 0, "initiative": 2, "hit_die": 8}),
        ("troll", "regeneration", Regeneration(15, ("acid", "fire"))),
        ("oni", "regeneration", Regeneration(10, is_fast_healing=True)),
    ],
)
def test_statistic_matches_the_srd(name, field, expected_value):
    assert getattr(BESTIARY[name], field) == expected_value


@pytest.mark.parametrize(
    ("name", "expected_attack"),
    [
        ("zombie", Attack("Slam", "1d8+1 bludgeoning")),
        ("young red dragon", Attack("Fire Breath", "16d6 fire save dex 17")),
        ("wight", Attack("Life Drain", "1d8+2 necrotic save con 13 negates")),
        ("behir", Attack("Lightning Breath", "12d10 lightning save dex 16")),
        ("spider", Attack("Bite", "1 piercing + 1d4 poison")),
        ("swarm of rats", Attack("Bites (Bloodied Attack)", "1d4 piercing")),
    ],
)
def test_attack_matches_the_srd(name, expected_attack):
    assert expected_attack in BESTIARY[name].attacks
