"""Reject unknown and misspelled words in typed text. Stored and imported text is not checked."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from bot.errors import UserError
from bot.rules.dice.amounts import FILLER_WORDS, UNSUPPORTED_WORDS, WORD_ALIASES
from bot.rules.dice.tokens import TokenKind, normalize_input, tokenize_text
from bot.text_formatting import quote_input

_NEAR_MISS_SIMILARITY = 0.75
_SUGGESTION_SIMILARITY = 0.65
_PERSISTENT_SIMILARITY = 0.9  # higher, because the shared prefix is most of the word
_MIN_ABBREVIATION_LENGTH = 3
_STEM_LENGTH = 5
_FREQUENCY_WORDS = frozenset({"per", "every", "each", "hourly", "daily", "weekly", "minute", "hour", "day", "week"})


def find_unknown_words(text: str, known_words: Collection[str]) -> list[str]:
    """Return the unknown words of `text` before `#` and outside square brackets.

    Words that `parse_amount` rejects itself are excluded.
    """
    tokens = tokenize_text(normalize_input(text).partition("#")[0])
    words = (WORD_ALIASES.get(token.text, token.text) for token in tokens if token.kind is TokenKind.WORD)
    return [
        word
        for word in words
        if not (
            word in known_words
            or word in FILLER_WORDS
            or word in UNSUPPORTED_WORDS
            or _is_unsupported_persistent(word, known_words)
        )
    ]


def _is_unsupported_persistent(word: str, known_words: Collection[str]) -> bool:
    """Return True for `persistent jade` or a ruleset without persistent damage, and False for `persistent fier`."""
    return word.startswith("persistent") and not get_close_matches(word, known_words, 1, _PERSISTENT_SIMILARITY)


def find_near_miss(word: str, known_words: Collection[str], similarity: float = _NEAR_MISS_SIMILARITY) -> str | None:
    """Return the known word that `word` misspells (`fier`), abbreviates (`nec`) or shares a stem with (`pierce`)."""
    aliases = {alias: canonical_word for alias, canonical_word in WORD_ALIASES.items() if canonical_word in known_words}
    candidates = sorted({*known_words, *aliases})
    matches = get_close_matches(word, candidates, 1, similarity)
    if not matches and len(word) >= _MIN_ABBREVIATION_LENGTH:
        matches = [candidate for candidate in candidates if candidate.startswith(word[:_STEM_LENGTH])]
    return aliases.get(matches[0], matches[0]) if matches else None


def format_unknown_word(word: str, option: str, known_words: Collection[str]) -> str:
    if word in _FREQUENCY_WORDS:
        return (
            f"{quote_input(word)} is not a known word in {option}. "
            "For an amount that repeats, use /effect add with its option every, like every:1 day."
        )
    suggestion = find_near_miss(word, known_words) or find_near_miss(word, known_words, _SUGGESTION_SIMILARITY)
    return f"{quote_input(word)} is not a known word in {option}." + (
        f" Did you mean {suggestion}?" if suggestion else ""
    )


def format_custom_type_hint(word: str) -> str:
    return f"A type of your own goes in square brackets, like [{word}]."


def check_custom_words(words: Iterable[str], text: str, option: str, known_words: Collection[str]) -> None:
    """Raise UserError for a near miss in `words`, unless `text` has it in brackets.

    For an `option` that accepts custom types.
    """
    bracketed_words = " ".join(re.findall(r"\[([^\[\]]*)\]", text.lower())).split()
    for word in words:
        if word not in known_words and word not in bracketed_words and find_near_miss(word, known_words):
            raise UserError(f"{format_unknown_word(word, option, known_words)} {format_custom_type_hint(word)}")
