"""Validates the monsters and encounters of an uploaded file. Adding a monster assumes that its values are valid."""

from typing import Any

from msgspec.structs import replace

from bot.campaign.model.game import Encounter
from bot.campaign.model.name_normalization import normalize_name
from bot.errors import UserError
from bot.rules.core.character import MAX_HP
from bot.rules.core.monster import Monster, Regeneration
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.variables import MAX_BONUS, Stat, Value
from bot.rules.dice import amounts
from bot.rules.mechanics import defence_parser, trait_parser
from bot.rules.mechanics.attack_validation import validate_attack
from bot.text_formatting import quote_input

_MAX_ENCOUNTER_LENGTH = 10_000  # exceeds the option's limit, because saving expands each name


def validate_monster(rules: Ruleset, monster: Monster) -> Monster:
    """Return `monster` with its name and defences normalized. Raise `UserError` if `rules` cannot play it."""
    if not 1 <= monster.hp <= MAX_HP:
        raise UserError(f"a monster needs a maximum HP from 1 to {MAX_HP:,}.")
    if monster.hp_dice:
        amounts.check_not_negative(amounts.parse_amount(monster.hp_dice))
    stats_by_key = {stat.key: stat for stat in rules.stats}
    for key, value in monster.stats.items():
        if key not in stats_by_key or not _is_valid_stat_value(stats_by_key[key], value):
            raise UserError(f"{quote_input(f'{key} {value}')} is not valid in the {rules.key} rules.")
    trait_parser.validate_saves(rules, monster.saves)
    if any(abs(bonus) > MAX_BONUS for bonus in monster.saves.values()):
        raise UserError(f"a save bonus must be from {-MAX_BONUS} to {MAX_BONUS}.")
    trait_parser.validate_traits(rules, monster.traits)
    for attack in monster.attacks:
        validate_attack(rules, attack)
    if monster.regeneration:
        _validate_regeneration(monster.regeneration)
    defences_by_kind: dict[str, Any] = {
        kind: defence_parser.parse_defences("; ".join(stored), kind)
        for kind in defence_parser.DEFENCE_KINDS
        if (stored := getattr(monster, kind))
    }
    return replace(monster, name=normalize_name(monster.name), **defences_by_kind)


def _is_valid_stat_value(stat: Stat, value: Value) -> bool:
    if type(value) is not type(stat.default):
        return False
    if stat.choices:
        return value in stat.choices
    return stat.is_flag or stat.minimum <= int(value) <= stat.maximum


def _validate_regeneration(regeneration: Regeneration) -> None:
    if not 1 <= regeneration.amount <= MAX_HP:
        raise UserError(f"regeneration must be from 1 to {MAX_HP:,} HP a round, not {regeneration.amount:,}.")
    if regeneration.stopped_by:
        defence_parser.parse_defences("; ".join(regeneration.stopped_by), "immune")


def validate_encounter(encounter: Encounter) -> Encounter:
    """Return `encounter` with its name normalized. Its monsters are resolved only when it is used."""
    if not 0 < len(encounter.monsters.strip()) <= _MAX_ENCOUNTER_LENGTH:
        raise UserError(f"its list of monsters needs 1 to {_MAX_ENCOUNTER_LENGTH:,} characters.")
    return replace(encounter, name=normalize_name(encounter.name))
