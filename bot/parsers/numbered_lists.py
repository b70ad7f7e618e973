"""Parses numbered lists, as written in notes or copied from a PDF, as roll tables."""

import re
from typing import NamedTuple

from bot.parsers.cells import clean_cell
from bot.parsers.markup import TITLE_END, strip_markdown
from bot.parsers.ranges import RollRange, parse_range
from bot.parsers.table_rows import RawTableRow

_LIST_ITEM = re.compile(
    r"(?:[-*•] )?("
    r"[-−]?[0-9]{1,4} (?i:or (?:less|lower|below|under|more|higher|above|over))(?=[.:)]| [-–—A-Z])"
    r"|[-−][0-9]{1,4}(?: to [-−]?[0-9]{1,4})?(?=[:)])"  # without punctuation, it may be a penalty in prose
    r"|[0-9]{1,4}(?: ?[-‐‑‒–—−] ?[0-9]{1,4}(?![0-9d])|\+)?"
    r")([.:)]?) (?:[-–—] )?(.+)"
)
_LIST_TERMINATOR = re.compile(r"\s*(?:#|\||[-=*_]{3,}\s*$)")  # a heading, a table or a horizontal rule
_MAX_TITLE_WORDS = 5


class _ListItem(NamedTuple):
    line_number: int
    indent: int
    range: RollRange
    text_lines: list[str]
    is_bold: bool


class NumberedList(NamedTuple):
    first_line: int
    last_line: int
    rows: list[RawTableRow]


def find_numbered_lists(lines: list[str]) -> list[NumberedList]:
    lists: list[list[_ListItem]] = []
    previous_item: _ListItem | None = None  # the item that a continuation line extends
    follows_blank = False
    for line_number, line in enumerate(lines, 1):
        plain_text = clean_cell(strip_markdown(line))
        indent = len(line) - len(line.lstrip())
        if not plain_text:
            follows_blank = True
            continue
        # A line with a tab belongs to a tab-delimited table, whose first cell may also start with a number.
        item = None if "\t" in line.strip() else _parse_list_item(line_number, indent, line, plain_text, previous_item)
        if item:
            if previous_item and item.range == (1, 1) and _is_auto_numbered(lists[-1], lines):
                item = item._replace(range=RollRange(len(lists[-1]) + 1, len(lists[-1]) + 1))
            elif not lists or _get_low(item) <= _get_low(lists[-1][0]) <= _get_low(lists[-1][-1]):
                lists.append([])
            lists[-1].append(item)
            previous_item = item
        elif (
            previous_item and not _LIST_TERMINATOR.match(line) and (indent > previous_item.indent or not follows_blank)
        ):
            previous_item.text_lines.append(plain_text.removeprefix("- ").removeprefix("* "))
        else:
            previous_item = None
        follows_blank = False
    return [
        NumberedList(items[0].line_number, items[-1].line_number, list(map(_build_raw_row, items)))
        for items in lists
        if len(items) > 1
    ]


def _get_low(item: _ListItem) -> int:
    """Return the lower bound of `item`, or its upper bound if the lower one is open."""
    return (item.range.high or 0) if item.range.low is None else item.range.low


def _parse_list_item(
    line_number: int, indent: int, line: str, plain_text: str, previous_item: _ListItem | None
) -> _ListItem | None:
    previous_high = previous_item.range.high if previous_item else None
    match = _LIST_ITEM.fullmatch(plain_text)
    if match is None:
        return None
    roll_range = parse_range(match[1], previous_high)
    if roll_range is None:
        return None
    is_consecutive = previous_high is not None and roll_range.low == previous_high + 1
    is_continuation = not is_consecutive and not match[2] and match[3][0].islower()  # as in "10 feet away"
    if previous_item and (is_continuation or indent > previous_item.indent + 1):
        return None
    return _ListItem(line_number, indent, roll_range, [match[3]], line.rstrip(" .:\\").endswith(("**", "__")))


def _is_auto_numbered(items: list[_ListItem], lines: list[str]) -> bool:
    """Return whether the last of `items` is written as `1.`, which Markdown numbers automatically."""
    return lines[items[-1].line_number - 1].lstrip().startswith("1. ")


def _build_raw_row(item: _ListItem) -> RawTableRow:
    first_line = item.text_lines[0]
    remaining_text = " ".join(item.text_lines[1:])
    is_title = item.is_bold or (len(first_line.split()) <= _MAX_TITLE_WORDS and remaining_text[:1].isupper())
    return RawTableRow(
        f"Line {item.line_number}", item.range, f"{first_line}{TITLE_END if is_title else ''} {remaining_text}"
    )
