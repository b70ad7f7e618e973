"""Parsing of the dies in, out for and heals columns, and of rows that only a bonus reaches."""

import pytest

from bot.errors import UserError
from bot.rules.core.roll_tables import DiceDuration
from bot.rules.mechanics.table_rolls import format_row_range, format_unrolled_row
from tests.support.table_parsing import parse_single_table

TABLE_CELLS = [
    ["d6", "Result", "Heals", "Out for", "Dies in"],
    ["5 or less", "Rallied", "1d4", "", ""],
    ["6+", "Gutted", "", "1 hour", "1d6 rounds"],
]
HTML_ROWS = "".join(f"<tr><td>{'</td><td>'.join(cells)}</td></tr>" for cells in TABLE_CELLS)


def parse_text(text, filename="t.tsv"):
    return parse_single_table(filename, text.encode(), "T")


def parse_row_with_cell(column, cell):
    return parse_text(f"d2\tInjury\t{column}\n1\tBruise\t\n2\tCut\t{cell}\n").rows[1]


@pytest.mark.parametrize(
    ("filename", "text"),
    [
        ("t.csv", "\r\n".join(map(",".join, TABLE_CELLS))),
        ("t.csv", "\n".join(map(";".join, TABLE_CELLS))),
        ("t.tsv", "\n".join(map("\t".join, TABLE_CELLS))),
        ("t.md", "\n".join(f"|{'|'.join(cells)}|" for cells in [TABLE_CELLS[0], "-----", *TABLE_CELLS[1:]])),
        ("t.md", f"<table>{HTML_ROWS}</table>"),
    ],
)
def test_death_columns_are_parsed_in_each_format(filename, text):
    assert [(row.effect, row.heals, row.out_for, row.dies_in) for row in parse_text(text, filename).rows] == [
        ("", "1d4", None, None),
        ("", "", DiceDuration("1", "hours"), DiceDuration("1d6", "rounds")),
    ]


@pytest.mark.parametrize(
    ("column", "cell", "field", "expected_value"),
    [
        ("Dies in", "1d6 + 2 Rounds.", "dies_in", DiceDuration("1d6+2", "rounds")),
        ("dies_in", "1d20 × 10 min", "dies_in", DiceDuration("1d20*10", "minutes")),
        ("Death in", "(1d3+3) x 10 minutes", "dies_in", DiceDuration("(1d3+3)*10", "minutes")),
        ("Dies in (rounds)", "d4", "dies_in", DiceDuration("d4", "rounds")),
        ("Dies in", "no", "dies_in", None),
        ("Out for", "an hour", "out_for", DiceDuration("1", "hours")),
        ("Out for", "1d", "out_for", DiceDuration("1", "days")),
        ("Out for", "—", "out_for", None),
        ("Heals", "+1d4 HP", "heals", "1d4"),
        ("Heals", "3.0", "heals", "3"),
        ("Heals", "0", "heals", ""),
    ],
)
def test_death_column_cell_sets_row_field(column, cell, field, expected_value):
    assert getattr(parse_row_with_cell(column, cell), field) == expected_value


@pytest.mark.parametrize(
    ("column", "cell", "expected_error"),
    [
        ("dies in", "soon", "like 3 rounds"),
        ("dies in", "3", "needs a unit"),
        ("dies in", "1d6 turns", "10 minutes in others"),
        ("dies in", "0 rounds", "above zero"),
        ("dies in", "1d6+2 x 10 minutes", "like 3 rounds"),
        ("out for", "2 sessions", "like 3 rounds"),
        ("out for", "20000 years", "10,000 years"),
        ("heals", "-3", "HP regained"),
        ("heals", "2 weeks", "its duration"),
    ],
)
def test_invalid_death_column_cell_is_rejected(column, cell, expected_error):
    with pytest.raises(UserError, match=f"Row 3 .*Cut.* in the {column} column.*{expected_error}"):
        parse_row_with_cell(column, cell)


def test_fatal_row_with_countdown_is_rejected():
    with pytest.raises(UserError, match="Empty one of them"):
        parse_text("d2,Injury,Fatal,Dies in\n1,Bruise,,\n2,Cut,yes,3 rounds\n")


@pytest.mark.parametrize(
    ("cells", "expected_ranges"),
    [
        (["4 or less", "5-20", "21+"], ["4 or less", "5–20", "21+"]),
        (["−4 or below", "−3–−1", "0", "1-12"], ["-4 or less", "-3 to -1", "0", "1–12"]),
        (["1-12", "0 to -2", "-3 to -5"], ["-5 to -3", "-2 to 0", "1–12"]),
        (["1+", "11+", "16+"], ["1–10", "11–15", "16+"]),
    ],
)
def test_ranges_beyond_the_dice_are_parsed_and_formatted(cells, expected_ranges):
    table = parse_text("d12\tResult\n" + "".join(f"{cell}\tCut\n" for cell in cells))
    assert list(map(format_row_range, table.rows)) == expected_ranges
    assert (table.get_row(-999), table.get_row(999)) == (table.rows[0], table.rows[-1])


def test_row_with_an_empty_name_is_not_named_after_a_column():
    table = parse_text("d2,Danger,Ripping,Blunt,Out for\n1,Doomed,Gutted,Crushed,\n2,,Cut arm,Dazed,1 round\n")
    assert (table.rows[1].name, format_unrolled_row(table.rows[1])) == ("Cut arm", "Blunt: Dazed. Out for 1 round.")


def test_numbered_list_has_open_ranges_and_dice_with_a_bonus():
    table = parse_text("Roll 1d6 + excess damage.\n\n-2 or less: Fine\n-1 to 0: Sore\n1-8: Cut\n9 or more: Dead\n")
    assert table.formula == "1d6"
    assert [(format_row_range(row), row.name) for row in table.rows] == [
        ("-2 or less", "Fine"),
        ("-1 to 0", "Sore"),
        ("1–8", "Cut"),
        ("9+", "Dead"),
    ]
