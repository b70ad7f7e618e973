"""Helpers that apply a damage expression to a character with defences."""

from bot.rules.mechanics import damage, damage_parser, defence_parser
from tests.support.character_driver import CharacterDriver


def create_character_with_defences(rules="5e", **defences):
    return CharacterDriver(
        rules, 200, **{kind: defence_parser.parse_defences(text, kind) for kind, text in defences.items()}
    )


def roll_damage(driver, text):
    return damage_parser.roll_damage(driver.rules, damage_parser.parse_damage(driver.rules, text), lambda *_: 5).damage


def apply_damage(driver, text):
    return driver.run_action(lambda update: damage.apply_hit(update, roll_damage(driver, text)))


def get_damage_taken(text, **defences):
    return 200 - apply_damage(create_character_with_defences(**defences), text).hp
