"""Plain-text formatting for error messages and reports."""

from collections.abc import Sequence

_MAX_LISTED_ITEMS = 10


def quote_input(text: str, max_length: int = 60) -> str:
    """Return `text` in quotation marks, with whitespace collapsed and truncated to `max_length`."""
    text = " ".join(text.split())
    return f"“{text if len(text) <= max_length else text[: max_length - 1] + '…'}”"


def format_truncated_list(items: Sequence[str]) -> str:
    """Join the first `_MAX_LISTED_ITEMS` of `items`, followed by a count of the rest."""
    suffix = f" and {len(items) - _MAX_LISTED_ITEMS} more" if len(items) > _MAX_LISTED_ITEMS else ""
    return ", ".join(items[:_MAX_LISTED_ITEMS]) + suffix


def capitalize_first(text: str) -> str:
    """Uppercase the first letter. Unlike `str.capitalize`, this preserves the rest, as in “maximum HP”."""
    return text[:1].upper() + text[1:]
