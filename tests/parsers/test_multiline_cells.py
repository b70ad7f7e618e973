import pytest

from bot.errors import UserError
from bot.parsers.limits import MAX_LINE_BREAKS, MAX_LINES
from bot.parsers.roster import parse_roster
from tests.support.table_parsing import parse_single_table

MULTILINE_CELL = '"' + "a, b; c | d\n" * 30 + '"'


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_line_breaks_in_roster_cells_do_not_count_as_lines(delimiter):
    rows = [("name", "hp", "notes"), *((f"Rat {number}", "2", MULTILINE_CELL) for number in range(330))]
    roster = parse_roster("monsters.csv", "\n".join(map(delimiter.join, rows)).encode())
    assert roster.row_numbers == tuple(range(2, 332))


def test_line_breaks_in_table_cells_do_not_count_as_lines():
    text = "d200,name,effect\n" + "".join(f"{roll},Cut,{MULTILINE_CELL}\n" for roll in range(1, 201))
    assert len(parse_single_table("cuts.csv", text.encode(), "Cuts").rows) == 200


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ('a,"b\nc"\n' * (MAX_LINES + 1), "more than 5,000 lines"),
        ("a\n" * (MAX_LINES + 1), "more than 5,000 lines"),
        ('a,"' + "\n" * (MAX_LINE_BREAKS + 1) + '"', "more than 250,000 line breaks"),
    ],
    ids=["records", "no delimiter", "line breaks"],
)
def test_line_limits_are_enforced(text, expected_error):
    with pytest.raises(UserError, match=expected_error):
        parse_roster("monsters.csv", text.encode())
