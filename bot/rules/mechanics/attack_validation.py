"""Validates the attacks of an uploaded file."""

from bot.errors import UserError
from bot.rules.core.character import MAX_NAME_LENGTH
from bot.rules.core.monster import Attack
from bot.rules.core.ruleset import Ruleset
from bot.rules.mechanics import damage_parser, save_parser


def validate_attack(rules: Ruleset, attack: Attack) -> None:
    """Raise `UserError` unless `attack.name` has a valid length and /hit accepts `attack.damage` in `rules`."""
    if not 0 < len(attack.name) <= MAX_NAME_LENGTH:
        raise UserError(f"An attack’s name needs 1 to {MAX_NAME_LENGTH} characters.")
    damage_text, _ = save_parser.split_save(rules, attack.damage, None)
    damage_parser.parse_typed_damage(rules, damage_text)


def is_attack_supported(rules: Ruleset, attack: Attack) -> bool:
    try:
        validate_attack(rules, attack)
    except UserError:
        return False
    return True
