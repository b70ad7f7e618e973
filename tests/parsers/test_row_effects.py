"""Parsing of a roll table's mechanical columns."""

import pytest

from bot.errors import UserError
from tests.support.table_parsing import parse_single_table


def parse_row_with_cell(column, cell):
    text = f"d2\tInjury\t{column}\n1\tBruise\t\n2\tCut\t{cell}\n"
    return parse_single_table("t.tsv", text.encode(), "T").rows[1]


@pytest.mark.parametrize(
    ("column", "cell", "expected_fields"),
    [
        ("Max HP", "-4", {"max_hp": "4"}),
        ("max hp", "−1d6", {"max_hp": "1d6"}),
        ("Maximum HP", "-(1d6+1)", {"max_hp": "1d6+1"}),
        ("Max HP", "0", {"max_hp": ""}),
        ("Max HP", "-", {"max_hp": ""}),
        ("Penalty", "-2 attacks; -10 speed", {"penalties": (("attacks", -2), ("speed", -10))}),
        ("Penalty", "-2 to attacks, -10 speed", {"penalties": (("attacks", -2), ("speed", -10))}),
        ("Penalties", "speed -10; Cannot dash", {"penalties": (("speed", -10), ("Cannot dash", 0))}),
        ("Part", "head", {"region": "head", "body_parts": ()}),
        ("Part", "Arm", {"region": "", "body_parts": ("arm",)}),
        ("Body part", "left leg", {"region": "left leg", "body_parts": ()}),
        ("Part", "ribs", {"region": "torso"}),
        ("Duration", "short rest", {"duration": "1", "unit": "short rests"}),
        ("Duration", "long rest", {"duration": "1", "unit": "long rests"}),
        ("Duration", "Until a long rest", {"duration": "1", "unit": "long rests"}),
        ("Duration", "3 long rests", {"duration": "3", "unit": "long rests"}),
        ("Duration", "2 sessions", {"duration": "2", "unit": "sessions"}),
        ("Cure", "DC 15", {"cure_dc": 15, "cure_spell": None}),
        ("Cure", "spell", {"cure_dc": None, "cure_spell": 1}),
        ("Cure", "spell 20", {"cure_dc": None, "cure_spell": 20}),
        ("Cure", "DC 15, spell 20", {"cure_dc": 15, "cure_spell": 20}),
        ("Cure", "any spell or dc12", {"cure_dc": 12, "cure_spell": 1}),
        ("Fatal", "Yes", {"fatal": True}),
        ("Fatal", "WAHR", {"fatal": True}),
        ("Fatal", "no", {"fatal": False}),
    ],
)
def test_mechanical_cell_sets_row_fields(column, cell, expected_fields):
    row = parse_row_with_cell(column, cell)
    assert {field: getattr(row, field) for field in expected_fields} == expected_fields
    assert (row.name, row.effect) == ("Cut", "")


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *(("Max HP", cell) for cell in ("lots", "+4", "-1d6+1", "-50%", "-99999999", "-1d0")),
        *(("Penalty", cell) for cell in ("-2", "2 attacks", "+2 attacks", "-1d4 attacks", "-1 a;" * 11, "x" * 501)),
        *(("Part", cell) for cell in ("tail", "left head", "upper arm")),
        *(("Cure", cell) for cell in ("DC", "15", "potion", "DC 15, DC 20", "spell lots")),
        ("Fatal", "maybe"),
        *(("Duration", cell) for cell in ("3", "3 dayz", "long rset", "permanant", "1-3 days", "until dawn")),
    ],
)
def test_invalid_cell_error_names_row_and_column(column, cell):
    with pytest.raises(UserError, match=rf"Row 3\b.*{column.lower()}"):
        parse_row_with_cell(column, cell)
