"""Detects an attachment's format from its content, and loads it as sheets or JSON."""

import re
from codecs import BOM_UTF8, iterdecode
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from bot.errors import UserError
from bot.parsers.encodings import DEFAULT_ENCODING, decode_text, require_known_encoding
from bot.parsers.html_tables import convert_html_tables
from bot.parsers.limits import MAX_JSON_DEPTH, MAX_JSON_VALUES, MEGABYTE, validate_file_size
from bot.parsers.tabular_data import Sheet, build_candidate_sheets
from bot.parsers.workbook import parse_workbook

_SUPPORTED_FORMATS_HINT = (
    "Attach a CSV, TSV, xlsx or Markdown file, or JSON from Foundry, D&D Beyond or Pathbuilder 2e. "
    "For any other sheet, type a roster with the columns name and max hp."
)
_UNSUPPORTED_SIGNATURES = frozendict(
    {
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*|BM....\x00{4}": "a picture",
        rb"\x00...ftyp": "a picture or a video",
        rb"%PDF-": "a PDF",
        rb"\xd0\xcf\x11\xe0": "an old Office file (xls or doc), or one locked with a password",
        rb"\x1f\x8b|Rar!\x1a|7z\xbc\xaf": "a compressed archive",
        rb"\{\\rtf": "a rich text document",
        rb"(?i)(?:\xef\xbb\xbf)?\s{0,99}<(?:!doctype|html|\?xml|svg)": "a web page or XML",
        # An HTML fragment that contains a table is valid Markdown.
        rb"(?i)(?:\xef\xbb\xbf)?\s{0,99}+(?=<[a-z][^<>]{0,200}>\s*<)(?!.*<table\b)": "a web page or XML",
    }
)
_JSON_START = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+[\[{\]])')
_CONTAINER_TYPES = frozenset({dict, list})
_TOO_DEEP_MESSAGE = f"That JSON is nested more than {MAX_JSON_DEPTH} deep. Export it again."


class JsonContent(NamedTuple):
    value: object
    notes: tuple[str, ...] = ()


class TabularContent(NamedTuple):
    sheets: list[Sheet]  # a workbook's worksheets, or one sheet for each candidate delimiter of `text`
    text: str = ""
    notes: tuple[str, ...] = ()


def load_file(filename: str, data: bytes, fallback_encoding: str = DEFAULT_ENCODING) -> JsonContent | TabularContent:
    """Parse `data` as a workbook, JSON or delimited text.

    Text that is not Unicode is decoded as `fallback_encoding`.
    """
    validate_file_size(len(data))
    require_known_encoding(fallback_encoding)
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return TabularContent(parse_workbook(data))
    for signature, format_name in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            raise UserError(f"That file is {format_name}, which I cannot read. {_SUPPORTED_FORMATS_HINT}")
    utf8_bytes = data.removeprefix(BOM_UTF8)
    if re.match(_JSON_START.pattern.encode(), utf8_bytes) and _is_utf8(utf8_bytes):
        return JsonContent(
            _parse_json(utf8_bytes)
        )  # not decoded first: one emoji makes a `str` use 4 bytes per character
    text, notes = decode_text(data, fallback_encoding)
    if not text or text.isspace():
        raise UserError(f"That file is empty. {_SUPPORTED_FORMATS_HINT}")
    if _JSON_START.match(text) or (filename.lower().endswith(".json") and text.lstrip()[0] in "{[/"):
        return JsonContent(_parse_json(text.encode()), notes)
    if not filename.lower().endswith((".csv", ".tsv")):  # in those formats, HTML is the content of a cell
        text = convert_html_tables(text)
    return TabularContent(build_candidate_sheets(text), text, notes)


def _is_utf8(data: bytes) -> bool:
    """Validate `data` in chunks, because decoding it at once could exceed the worker process's memory limit."""
    chunks = (data[start : start + MEGABYTE] for start in range(0, len(data), MEGABYTE))
    try:
        return all(iterdecode(chunks, "utf-8"))
    except UnicodeDecodeError:
        return False


def _parse_json(utf8_bytes: bytes) -> object:
    if sum(map(utf8_bytes.count, b",{[")) > MAX_JSON_VALUES:
        raise UserError(f"That JSON has more than {MAX_JSON_VALUES:,} values. Export one actor or table at a time.")
    try:
        value: object = msgspec.json.decode(utf8_bytes)
    except RecursionError:
        raise UserError(_TOO_DEEP_MESSAGE) from None
    except msgspec.DecodeError as error:
        offset_match = re.search(r"\(byte (\d+)\)", str(error))
        line_number = utf8_bytes.count(b"\n", 0, int(offset_match[1]) if offset_match else None) + 1
        raise UserError(f"That JSON is damaged or cut short at line {line_number:,}. Export it again.") from None
    containers: list[Any] = [value]
    for _ in range(MAX_JSON_DEPTH):
        child_groups = (container.values() if type(container) is dict else container for container in containers)
        containers = [child for child in chain.from_iterable(child_groups) if type(child) in _CONTAINER_TYPES]
    if containers:
        raise UserError(_TOO_DEEP_MESSAGE)
    return value
