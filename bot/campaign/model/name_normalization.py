"""Normalization of names that users type."""

import unicodedata
from functools import lru_cache

from bot.errors import UserError
from bot.rules.core.character import MAX_NAME_LENGTH

_ASCII_REPLACEMENTS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'", "‘": "'"})
_MAX_KEY_LENGTH = 4 * MAX_NAME_LENGTH  # NFKD can expand one code point into 18
_JOINERS = "\u200c\u200d"  # invisible, but required in Persian words and emoji


def normalize_text(text: str) -> str:
    """Return `text` as one NFC-normalized line, without control characters or direction marks."""
    single_line = " ".join(unicodedata.normalize("NFC", text).split())
    if single_line.isprintable():
        return single_line
    allowed_chars = (
        char for char in single_line if char in _JOINERS or unicodedata.category(char) not in ("Cc", "Cf", "Cs")
    )
    return " ".join("".join(allowed_chars).split())


def normalize_name(text: str, field_label: str = "A name") -> str:
    name = normalize_text(text)
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.strip(_JOINERS):
        raise UserError(f"{field_label} needs 1 to {MAX_NAME_LENGTH} characters.")
    return name


def split_numbered_name(name: str) -> tuple[str, int] | None:
    """Return `("Goblin", 2)` for `Goblin 2`, or None if `name` does not end in a number."""
    stem, _, number = name.rpartition(" ")
    return (stem, int(number)) if stem and number.isascii() and number.isdigit() else None


def strip_name_number(name: str) -> str:
    """Return `Goblin` for both `Goblin 2` and `Goblin`."""
    stem_with_number = split_numbered_name(name)
    return stem_with_number[0] if stem_with_number else name


def build_search_key(text: str) -> str:
    """Return `text` case-folded and without accents."""
    if text.isascii():
        return text.lower()
    return _fold_text_cached(text) if len(text) <= MAX_NAME_LENGTH else _fold_text(text)


def _fold_text(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_ASCII_REPLACEMENTS))[:_MAX_KEY_LENGTH]
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


_fold_text_cached = lru_cache(maxsize=4_096)(_fold_text)
