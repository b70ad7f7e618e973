"""Normalization, parsing and formula escaping of spreadsheet cell text."""

import re
import unicodedata

from bot.errors import UserError
from bot.rules.dice.tokens import DASHES
from bot.text_formatting import quote_input

TRUE_VALUES = frozenset({"yes", "y", "true", "1", "x", "✓", "✔", "wahr", "vrai"})
FALSE_VALUES = frozenset({"no", "n", "false", "0", "falsch", "faux"})

# Zero-width joiners and non-joiners are excluded, because emoji and some scripts require them.
_INVISIBLE_CHARACTERS = re.compile(
    "\x1b\\[[0-9;]*m|"  # ANSI colour sequences
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)
_BLANK_VALUES = frozenset({"", "-", "--", "---", "n/a", "na", "null", "none", "?"})
_INTEGER = re.compile(r"([+-]?) ?([0-9]{1,15})(?:[.,](?:0{0,2}|0{4,15}))?")
_GROUPED_INTEGER = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[,. '’][0-9]{3}){1,4}")
_DATE = re.compile(
    r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}(?:[ t][0-9:]+)?"
    r"|[0-9]{1,2}[-/.] ?[^\W\d]{3,4}\.?|[^\W\d]{3,4}[-/. ][0-9]{1,2}"
)

# A spreadsheet evaluates text with these prefixes, even after a delimiter other than the file's. It also rounds numbers
# as long as a Discord ID, and interprets #REF! as an error. A leading apostrophe prevents all three.
_UNSAFE_PREFIX = r"""(?=[\s"]*[-=+@'＝＋－＠]|[0-9]{12}|#[A-Z])"""
_UNESCAPED_FORMULA = re.compile(rf"(^|[;,]){_UNSAFE_PREFIX}")
_ESCAPED_FORMULA = re.compile(rf"(^|[;,])'{_UNSAFE_PREFIX}")


def clean_cell(text: str) -> str:
    """Return `text` in NFC, with invisible characters removed and whitespace collapsed to single spaces."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE_CHARACTERS.sub("", text))
    return " ".join(text.split())


def normalize_text(text: str) -> str:
    """Return `text` case-folded and in NFKC, with every dash replaced by a hyphen."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).translate(DASHES).casefold()


def normalize_heading(text: str) -> str:
    """Return the lookup key of the heading `text`: `Max HP`, `max_hp` and `**MAX. HP:**` all give `maxhp`."""
    return re.sub(r"[\W_]+", "", normalize_text(text[:100]))


def is_blank(text: str) -> bool:
    return normalize_text(text) in _BLANK_VALUES


def is_date(text: str) -> bool:
    return _DATE.fullmatch(normalize_text(text)) is not None


def parse_integer(text: str, field_label: str) -> int:
    normalized = normalize_text(text).strip().removeprefix("'")
    if match := _INTEGER.fullmatch(normalized):
        return int(match[1] + match[2])
    if re.fullmatch(r"[+-]?[0-9]{1,3}[.,]000", normalized):
        raise UserError(
            f"{field_label} {quote_input(text)} could be {normalized[:-4]} or {normalized[:-4]}000. "
            "Write it with digits only."
        )
    if _GROUPED_INTEGER.fullmatch(normalized):
        return int(re.sub(r"[^-0-9]", "", normalized))
    if is_date(text):
        raise UserError(
            f"{field_label} {quote_input(text)} looks like a date, which is what spreadsheets make of 9/12. "
            "Format the column as text and type it again."
        )
    raise UserError(f"{field_label} {quote_input(text)} is not a whole number. Type one, like 12.")


def escape_formula(text: str) -> str:
    """Insert an apostrophe wherever a spreadsheet would evaluate or convert part of `text`."""
    return _UNESCAPED_FORMULA.sub(r"\1'", text)


def unescape_formula(text: str) -> str:
    return _ESCAPED_FORMULA.sub(r"\1", text) if "'" in text else text
