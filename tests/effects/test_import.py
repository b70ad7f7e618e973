"""Validation of effects in an imported campaign file."""

import json

import pytest

from bot.campaign.import_export import export_schema
from bot.errors import UserError
from bot.format_upgrades import CURRENT_FORMAT


def parse_export_with_effect(**fields):
    character = {
        "id": 1,
        "name": "Ann",
        "hp": 9,
        "base_max_hp": 9,
        "effects": [{"kind": "named", "name": "Hex"} | fields],
    }
    document = {"format": CURRENT_FORMAT, "name": "Game", "rules": "5e", "settings": {}, "clock": {}, "fight": None}
    document |= {"bonuses": [], "members": [], "effects": {}, "scenes": [], "characters": [character], "tables": []}
    return export_schema.parse_export(
        "game.json", json.dumps(document | {"checksum": export_schema.compute_checksum(document)}).encode()
    )


def test_valid_effect_is_imported():
    exported = parse_export_with_effect(
        damage="1d6 fire", healing="2", resist=["cold 5", "DR 5/silver"], immune=["fire"]
    )
    assert exported.characters[0].effects[0].resist == ("cold 5", "DR 5/silver")


@pytest.mark.parametrize(
    "fields",
    [{"damage": "1d"}, {"healing": "lots"}, {"resist": ["fire, cold"]}, {"immune": [""]}, {"vulnerable": ["a b c"]}],
)
def test_invalid_effect_is_rejected(fields):
    with pytest.raises(UserError, match=r"Hex.*Ann"):
        parse_export_with_effect(**fields)


@pytest.mark.parametrize(
    ("fields", "invalid_field"),
    [
        ({"interval_seconds": 59}, "interval_seconds"),
        ({"max_hp_per_tick": -3}, "interval_seconds"),
        ({"interval_seconds": 60, "max_hp_per_tick": 10**9}, "max_hp_per_tick"),
        ({"interval_seconds": 60, "levels_per_tick": 1}, "levels_per_tick"),
        ({"required_successes": 0}, "required_successes"),
        ({"required_successes": 2, "success_count": 2}, "success_count"),
    ],
)
def test_invalid_affliction_is_rejected(fields, invalid_field):
    with pytest.raises(UserError, match=rf"Hex.*Ann.*{invalid_field}"):
        parse_export_with_effect(**fields)
