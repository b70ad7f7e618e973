"""The bundled monsters. `scripts/bestiary/build.py` generates the data file."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import msgspec

from bot.rules.core.monster import Monster

DATA_FILE_NAMES = frozendict({"5e": "srd-5.2.jsonl"})  # by ruleset key


@cache
def load_bestiary(ruleset_key: str) -> Mapping[str, Monster]:
    """Return the bundled monsters of `ruleset_key` by casefolded name. The first call reads the data file."""
    if ruleset_key not in DATA_FILE_NAMES:
        return frozendict()
    content = files(__name__).joinpath(DATA_FILE_NAMES[ruleset_key]).read_bytes()
    monsters = msgspec.json.Decoder(Monster).decode_lines(content)
    return frozendict({monster.name.casefold(): monster for monster in monsters})
