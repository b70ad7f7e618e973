"""Resolves the name and options of /injury add to a table's row or to a custom injury, which the GM defines."""

from collections.abc import Mapping
from difflib import SequenceMatcher

from msgspec.structs import replace

from bot.campaign.model.name_normalization import build_search_key, normalize_name
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.parsers.injury_options import EMPTY_ROW, apply_injury_options
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.mechanics.injuries import get_custom_rows
from bot.rules.mechanics.table_rolls import build_row_key
from bot.text_formatting import capitalize_first, format_truncated_list, quote_input

SCAR = "scar"  # /injury remove reads this name as a character's newest scar
_MIN_WORD_SIMILARITY = 0.85
_MIN_MISSPELLED_LENGTH = 3


def get_known_injury_names(viewer: Viewer) -> dict[str, str]:
    """Return the names of the GM's custom injuries, newest first, and of the tables' rows, by key."""
    if not viewer.is_gm:
        return {}
    custom_names = {key: row.name for key, row in _get_known_custom_rows(viewer).items()}
    return custom_names | viewer.rules.injuries.get_injury_names(viewer.rule_context)


def _get_known_custom_rows(viewer: Viewer) -> dict[str, RollTableRow]:
    return {row.key: row for row in reversed(viewer.game.effect_history.injury_rows)}


def is_table_injury(viewer: Viewer, key: str) -> bool:
    return key in viewer.rules.injuries.get_injury_names(viewer.rule_context)


def resolve_injury(viewer: Viewer, text: str, options: Mapping[str, str]) -> tuple[str, RollTableRow | None]:
    """Return the key of the injury named `text`, and its row with `options` applied.

    The row is None for a table's row without `options`.
    """
    name = normalize_name(text, "An injury’s name")
    known_names = get_known_injury_names(viewer)
    key = _find_known_key(name, known_names)
    if key is None:
        row = _create_custom_row(viewer, name, known_names)
    elif not is_table_injury(viewer, key):
        row = _get_known_custom_rows(viewer)[key]
    elif not options:
        return key, None
    elif key in (imported_rows := get_custom_rows(viewer.rule_context)):
        row = imported_rows[key]
    else:
        raise UserError(
            f"{known_names[key]} has its own rules, so it takes no {' or '.join(options)}. Add it without, and "
            "/injury edit can then change its duration."
            + (" Or type another name to define your own." if viewer.rules.injuries.allows_custom_injuries else "")
        )
    return row.key, replace(apply_injury_options(row, options), harmless=False)


def _split_words(text: str) -> list[str]:
    return build_row_key(build_search_key(text), max_length=None).split("_")


def _find_known_key(name: str, known_names: Mapping[str, str]) -> str | None:
    words = _split_words(name)
    matching_keys = [key for key in known_names if words == _split_words(key)]
    matching_keys += [key for key, known_name in known_names.items() if words == _split_words(known_name)]
    return next(iter(matching_keys), None)


def _create_custom_row(viewer: Viewer, name: str, known_names: Mapping[str, str]) -> RollTableRow:
    key = build_row_key(name)
    for known_key, known_name in known_names.items():
        if key == known_key or _is_near_miss(name, known_key) or _is_near_miss(name, known_name):
            raise UserError(
                f"There is no injury {quote_input(name)}. Did you mean {known_name} ({known_key})? "
                "A new injury needs a name that differs more."
            )
    if not viewer.rules.injuries.allows_custom_injuries:
        raise UserError(
            f"There is no injury {quote_input(name)}: the {viewer.rules.key} rules have only "
            f"{format_truncated_list(list(known_names))}. /injury edit describes one in a note."
        )
    if not key.strip("_"):
        raise UserError(f"An injury’s name needs a letter or a digit, and {quote_input(name)} has none.")
    if key == SCAR:
        raise UserError(f"The name {quote_input(name)} is reserved for scars. Add a word, like Burn scar.")
    return replace(EMPTY_ROW, name=capitalize_first(name.replace("_", " ").strip()), key=key)


def _is_near_miss(name: str, known_name: str) -> bool:
    """Return whether `name` differs from `known_name` only in its spaces or in misspelled words."""
    words, known_words = _split_words(name), _split_words(known_name)
    if "".join(words) == "".join(known_words):
        return True
    return len(words) == len(known_words) and all(map(_is_same_word, words, known_words, strict=True))


def _is_same_word(word: str, known_word: str) -> bool:
    """Return whether `word` is `known_word` or a misspelling of it. Numbers and short words must be equal."""
    if not known_word.isalpha() or len(known_word) < _MIN_MISSPELLED_LENGTH or set(known_word) <= set("ivx"):
        return word == known_word
    if len(word) == len(known_word):
        mismatch_count = sum(letter != known_letter for letter, known_letter in zip(word, known_word, strict=True))
        if mismatch_count <= 1 or (mismatch_count == 2 and sorted(word) == sorted(known_word)):
            return True
    return SequenceMatcher(None, word, known_word).ratio() >= _MIN_WORD_SIMILARITY
