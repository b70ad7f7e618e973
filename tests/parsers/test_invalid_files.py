"""Unsupported, oversized and randomly corrupted files raise only `UserError`."""

import contextlib
import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.errors import UserError
from bot.parsers import limits
from bot.parsers.roster import parse_roster
from bot.rules.dice import notation
from tests.support import file_builders
from tests.support.file_builders import build_workbook, build_zip_archive, encode_json
from tests.support.table_parsing import parse_single_table

ACTORS = [
    file_builders.build_dnd5e_actor(
        file_builders.build_dnd5e_class(), file_builders.build_dnd5e_item("Tough", "attributes.hp.bonuses.level", "2")
    ),
    file_builders.build_pf1_actor(
        file_builders.build_pf1_class(), file_builders.build_pf1_item("Toughness", "mhp", "3")
    ),
]
TABLE = file_builders.build_rolltable("<b>Cut</b> [[/r 1d4]]", "Fine")
FILES = [
    file_builders.ROSTER_CSV.encode(),
    file_builders.TABLE_MARKDOWN.encode(),
    build_workbook(A=[["name", "hp"], ["Tov", 3]]),
    encode_json(TABLE),
]
fuzz_settings = settings(derandomize=True, database=None, max_examples=150, deadline=None)


def parse_as_table(filename, data):
    return parse_single_table(filename, data, "x")


@pytest.mark.parametrize("parser", [parse_roster, parse_as_table])
@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n", "a picture"),
        (b"%PDF-1.7", "a PDF"),
        (b"\xd0\xcf\x11\xe0\xa1", "old Office file"),
        (b"<!DOCTYPE html><p>", "a web page"),
        (bytes(range(256)), "not text"),
        (build_zip_archive({"party.csv": "x"}), "a zip archive"),
        (build_zip_archive({"content.xml": "x"}), "OpenDocument"),
        (FILES[2][:-30], "damaged"),
        (b'{"name":\n"Ilse",\n]', "damaged or cut short at line 3"),
        (b'{"rules": "5e", "characters": []}', "/campaign import"),
        (b"[]", "JSON of another kind"),
        (b" " * (limits.MAX_BYTES + 1), "larger than 10 MB"),
        (b"a,b\n" * (limits.MAX_LINES + 1), "more than 5,000 lines"),
        (b"," * (limits.MAX_CELLS + 1), "more than 250,000 cells"),
        (b"[" + b"[]," * limits.MAX_JSON_VALUES, "more than 500,000 values"),
        (b"[" * 65 + b"]" * 65, "nested more than 64"),
        (b"[" * 100_000, "nested more than 64"),
        (build_workbook(A=" " * limits.MAX_UNPACKED_BYTES), "unpacks to more than"),
        (build_workbook(A='<row><c r="A1"><v>1</v></c><c r="A5001"><v>1</v></c></row>'), "reaches past row"),
        (build_workbook(A='<row><c r="A1"><v>1</v></c><c r="ZZ400"><v>1</v></c></row>'), "250,000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_raises_descriptive_error(parser, data, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parser("file", data)


def test_wrong_foundry_document_type_suggests_other_command():
    with pytest.raises(UserError, match=r"RollTable.*/table import"):
        parse_roster("file.json", encode_json(TABLE))
    with pytest.raises(UserError, match=r"actor.*/character import"):
        parse_as_table("file.json", encode_json(ACTORS[0]))


def assert_valid_or_rejected(data):
    with contextlib.suppress(UserError):
        assert all(0 < len(row.name) <= 100 for row in parse_roster("file", data).rows)
    with contextlib.suppress(UserError):
        table = parse_as_table("file", data)
        minimum, maximum = notation.parse_notation(table.formula).bounds
        assert table.rows[0].low <= minimum <= maximum <= table.rows[-1].high  # rows may extend past the dice
        assert all(0 < len(row.name) <= limits.MAX_ROW_NAME_LENGTH for row in table.rows)


@fuzz_settings
@given(
    st.sampled_from(FILES), st.integers(0, 2000), st.integers(0, 9), st.binary(max_size=4) | st.text().map(str.encode)
)
def test_corrupted_bytes_are_parsed_or_rejected(data, offset, length, patch):
    offset %= len(data)
    assert_valid_or_rejected(data[:offset] + patch + data[offset + length :])


def iterate_json_entries(value):
    if isinstance(value, dict):
        keys = value
    elif isinstance(value, list):
        keys = range(len(value))
    else:
        return
    for key in keys:
        yield value, key
        yield from iterate_json_entries(value[key])


@pytest.mark.parametrize("document", [*ACTORS, TABLE])
@pytest.mark.parametrize("value", [None, True, -1, 1e300, 10**30, "", "x", "14\x1c", [], [[]], {"value": {}}])
def test_arbitrary_json_field_value_is_parsed_or_rejected(document, value):
    document = copy.deepcopy(document)
    for container, key in list(iterate_json_entries(document)):
        original_value = container[key]
        container[key] = value
        assert_valid_or_rejected(encode_json(document))
        container[key] = original_value
