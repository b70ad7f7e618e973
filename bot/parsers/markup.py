"""Conversion of Markdown, HTML and Foundry's inline rolls and links to plain text."""

import html
import re

_EMPHASIS = re.compile(r"(?<![\w\\*])(\*{1,3}|_{1,3}|`)(?=[^\s*_])([^*_`]{1,2000}?)(?<=\S)\1(?![\w*])")
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_WIKI_LINK = re.compile(r"\[\[(?:[^\[\]|]{1,200}+\|)?([^\[\]|]{1,200}+)\]\]")  # Obsidian syntax
_ESCAPE = re.compile(r"\\([-\\`*_{}\[\]()#+.!|<>~])")

TITLE_END = "\u2063"  # INVISIBLE SEPARATOR, which `clean_cell` preserves
_LEADING_BOLD = re.compile(
    r"((?:^|[|\t]|^[-*•]? {0,9}[0-9][-–—0-9+]{0,9}[.:),;]?) {0,9}+"
    r"(?:(\*{2,3}|__)[^*_|\n]{1,110}+\2|<(?:b|strong)>[^<|\n]{1,110}+</(?:b|strong)>)[.:]?+)"
    r"(?= {0,9}+[^\sa-z|,;(])",
    re.MULTILINE,
)
_BOLD_TITLE = re.compile(r"</(?:strong|b)>(?=\s*[A-Z])")
_BLOCK_TAG = re.compile(r"</?(?:p|br|div|li|ul|ol|h[1-6]|tr|td|th|hr|section|blockquote)\b[^<>]*+>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*+>|<!--[^<>]*+>|&#[0-9]{9,};?")
_LABEL = r"(?:\{([^{}]{0,200})\})?"
_INLINE_ROLL = re.compile(r"\[\[(?:/([a-zA-Z]++))?((?:[^\[\]]|\[[^\[\]]{0,50}\]){0,200}+)\]\]" + _LABEL)
_DOCUMENT_LINK = re.compile(r"[@&]([A-Za-z]{1,20})\[([^\[\]]{0,300})\]" + _LABEL)
_DICE = re.compile(r"\b[0-9]*d[0-9]", re.IGNORECASE)


def mark_titles(text: str) -> str:
    """Insert `TITLE_END` after bold text that starts a cell or list item, unless the sentence continues after it."""
    return _LEADING_BOLD.sub(_mark_title, text)


def _mark_title(match: re.Match[str]) -> str:
    is_roll = not re.search(r"[^\W\d_]", _TAG.sub("", match[1]))
    return match[1] if is_roll else match[1] + TITLE_END


def strip_markdown(text: str) -> str:
    text = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", _WIKI_LINK.sub(r"\1", text.replace("`dice: ", "`"))))
    return _ESCAPE.sub(r"\1", strip_html(text))


def strip_html(text: str) -> str:
    """Return `text` without HTML tags and entities. Block elements and bold titles end in a newline."""
    return html.unescape(_TAG.sub("", _BLOCK_TAG.sub("\n", _BOLD_TITLE.sub("\n", text))))


def strip_foundry_markup(text: str) -> str:
    return _DOCUMENT_LINK.sub(_format_document_link, _INLINE_ROLL.sub(_format_inline_roll, strip_html(text)))


def _format_inline_roll(match: re.Match[str]) -> str:
    command, body, label = (group or "" for group in match.groups())
    if _DICE.search(label):
        return label
    options = body.partition("#")[0].replace("[", " ").replace("]", " ").split()
    roll_text = " ".join(
        _format_roll_option(option) for option in options if not option.startswith(("average", "format="))
    )
    if _DICE.search(roll_text):
        return f"{roll_text} {label}".strip()
    if label:
        return label
    if command not in {"save", "check"}:
        return roll_text
    roll_text = re.sub(r"(?<!DC )\b(?=[0-9]+$)", "DC ", roll_text)
    is_followed_by_roll_type = match.string.startswith((" sav", " check"), match.end())
    return roll_text if is_followed_by_roll_type else f"{roll_text} {command}"


def _format_roll_option(option: str) -> str:
    key, _, value = option.rpartition("=")
    return f"DC {value}" if key == "dc" else value


def _format_document_link(match: re.Match[str]) -> str:
    kind, target, label = match.groups()
    if label:
        return label
    if kind in {"UUID", "Embed"}:
        return "(a link in Foundry)"  # the export contains only the document's ID
    return _format_roll_option(target.partition(" apply=")[0]).rpartition(".")[2]
