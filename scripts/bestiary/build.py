"""Builds the bundled 5e bestiary from a checkout of foundryvtt/dnd5e. See docs/bestiary.md."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import msgspec

from bot.bestiary import DATA_FILE_NAMES
from bot.parsers.foundry.dnd5e import parse_dnd5e_actor
from bot.parsers.foundry.json_accessor import JsonAccessor
from bot.rules.core.monster import Monster

from .corrections import CORRECTED_NAMES, apply_corrections

OUTPUT_PATH = Path(__file__).parents[2] / "bot" / "bestiary" / DATA_FILE_NAMES["5e"]
ACTORS_DIRECTORY = Path("packs/_source/actors24")
EXCLUDED_DIRECTORIES = frozenset({"companions", "conjurations", "magic-items", "premades", "summons", "vehicles"})


def read_monsters(checkout: Path) -> Iterator[Monster]:
    actors_directory = checkout / ACTORS_DIRECTORY
    for path in actors_directory.rglob("*.yml"):
        if path.name != "_folder.yml" and path.relative_to(actors_directory).parts[0] not in EXCLUDED_DIRECTORIES:
            actor = JsonAccessor(msgspec.yaml.decode(path.read_bytes()))
            yield parse_dnd5e_actor(actor, actor["name"].text).build_monster()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the root directory of the foundryvtt/dnd5e checkout")
    checkout = parser.parse_args().checkout
    monsters = sorted(map(apply_corrections, read_monsters(checkout)), key=lambda monster: monster.name)
    if missing_names := CORRECTED_NAMES - {monster.name for monster in monsters}:
        parser.error(f"{checkout / ACTORS_DIRECTORY} has no actor named {min(missing_names)}")
    OUTPUT_PATH.write_bytes(msgspec.json.Encoder().encode_lines(monsters))
    print(f"Wrote {len(monsters)} monsters to {OUTPUT_PATH}")


if __name__ == "__main__":
    main()
