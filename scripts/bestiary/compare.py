"""Compares the HP, AC and saves of the bundled 5e bestiary with a checkout of open5e/open5e-api."""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from bot.bestiary import load_bestiary
from bot.rules.core.monster import Monster

CREATURES_PATH = Path("data/v2/wizards-of-the-coast/srd-2024/Creature.json")
ABILITIES = ("strength", "dexterity", "constitution", "intelligence", "wisdom", "charisma")


def pair_values(monster: Monster, creature: dict[str, Any]) -> dict[str, tuple[object, object]]:
    """Return the `(bundled, open5e)` values of each compared field."""
    saves = {**monster.saves, "con": monster.stats["fort"]}
    return {
        "HP": ((monster.hp, monster.hp_dice), (creature["hit_points"], creature["hit_dice"].replace(" ", ""))),
        "AC": (monster.stats["ac"], creature["armor_class"]),
        "saves": (
            [saves[ability[:3]] for ability in ABILITIES],
            [creature[f"saving_throw_{ability}"] for ability in ABILITIES],
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the root directory of the open5e/open5e-api checkout")
    records = json.loads((parser.parse_args().checkout / CREATURES_PATH).read_bytes())
    creatures = {record["fields"]["name"]: record["fields"] for record in records}
    monsters = load_bestiary("5e").values()
    match_counts: Counter[str] = Counter()
    for monster in monsters:
        for field, (bundled_value, open5e_value) in pair_values(monster, creatures[monster.name]).items():
            if bundled_value == open5e_value:
                match_counts[field] += 1
            else:
                print(f"{monster.name}, {field}: {bundled_value} bundled, {open5e_value} in open5e")
    for field, match_count in match_counts.items():
        print(f"{field}: {match_count} of {len(monsters)} match")


if __name__ == "__main__":
    main()
