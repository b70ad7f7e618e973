"""Markdown rendering that escapes by default, and text length in the UTF-16 code units that Discord counts."""

import re
from collections.abc import Iterable
from functools import lru_cache
from string.templatelib import Template, convert

# An underscore inside a word is not markup. It stays unescaped so that keys such as broken_limb can be copied.
_MARKUP_PATTERN = re.compile(r"[\\*~|`<\[\]]|(?<![^\W_])_|_(?![^\W_])|^[#>+-]")
_ORDERED_LIST_PATTERN = re.compile(r"^([0-9]+)\.(?= )")
# Two patterns, because `re` scans for a lone character class several times faster than for an alternation.
_SPECIAL_CHARACTER_PATTERN = re.compile(r"[\\*~|`<\[\]_@\n]")
_SPECIAL_PREFIX_PATTERN = re.compile(r"[#>+\-\s]|[0-9]+\. ")
_ZERO_WIDTH_SPACE = "\u200b"


class Markdown(str):
    """Formatted text that is not escaped again. Construct it directly only from text that contains no user input.

    String operations such as `+` return a plain `str`, which is escaped when it is rendered.
    """

    __slots__ = ()


_UNESCAPED_TYPES = frozenset({Markdown, int})  # the minus sign of an `int` is not a list marker


def render_markdown(template: Template) -> Markdown:
    """Render `template`, escaping every interpolated value except `Markdown` and `int` values."""
    text = ""
    for item in template:
        if isinstance(item, str):
            text += item
            continue
        value = convert(item.value, item.conversion) if item.conversion else item.value
        if item.format_spec or not isinstance(value, str):
            formatted_value = format(value, item.format_spec)
            text += formatted_value if type(value) in _UNESCAPED_TYPES else escape_text(formatted_value)
        else:
            text += value if type(value) is Markdown else escape_text(value)
    return Markdown(text)


def join_markdown(separator: str, items: Iterable[str]) -> Markdown:
    """Join `items` with the literal `separator`, escaping every item that is not `Markdown`."""
    return Markdown(separator.join([item if type(item) is Markdown else escape_text(item) for item in items]))


@lru_cache(maxsize=1024)  # names, labels and event texts repeat from card to card
def escape_text(text: str) -> str:
    """Return `text` on one line, with Markdown, links and mentions escaped."""
    if not (_SPECIAL_CHARACTER_PATTERN.search(text) or "://" in text or _SPECIAL_PREFIX_PATTERN.match(text)):
        return text
    text = _ORDERED_LIST_PATTERN.sub(r"\1\\.", _MARKUP_PATTERN.sub(r"\\\g<0>", " ".join(text.split())))
    return text.replace("@", f"@{_ZERO_WIDTH_SPACE}").replace("://", f":{_ZERO_WIDTH_SPACE}//")


def get_utf16_length(text: str) -> int:
    """Return the length of `text` in UTF-16 code units; a character above U+FFFF counts as two."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def truncate_text(text: str, max_length: int) -> str:
    if get_utf16_length(text) <= max_length:
        return text
    return text.encode("utf-16-le", "replace")[: 2 * (max_length - 1)].decode("utf-16-le", "ignore") + "…"
