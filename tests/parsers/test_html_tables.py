import pytest

from bot.errors import UserError
from bot.parsers.roster import RosterRow, parse_roster
from bot.parsers.tables import TableImportRequest, parse_tables
from bot.rules.core.roll_tables import RollTableRow
from tests.support.table_parsing import parse_single_table

HTML_TABLE = """<table class="wide">
<thead><tr><th>d4</th><th>Injury</th><th>Effect</th></tr></thead>
<tbody>
<tr><td>1&ndash;2</td><td><em>Cut</em></td><td>Left | right,
 then<br>down &amp; out</td></tr>
<tr><td>3-4</td><td>Limp</td><td>Speed &lt;10</td></tr>
</tbody></table>"""


@pytest.mark.parametrize(
    "text",
    [
        HTML_TABLE,
        f"# Injuries\n\nRoll once, then rest.\n\n{HTML_TABLE}\n\nThe end.",
        f"<div>{HTML_TABLE}</div>",
        HTML_TABLE.replace("\n", ""),
        HTML_TABLE.replace("\n", "\r\n"),
        HTML_TABLE.replace("</td>", "").replace("</tr>", "").replace("</table>", ""),
        HTML_TABLE.replace("th>", "td>"),
    ],
)
def test_html_table_variants_give_the_same_rows(text):
    table = parse_single_table("notes.md", text.encode(), "Injuries")
    assert table.formula == "1d4"
    assert table.rows == (
        RollTableRow(1, 2, "Cut", "Left | right, then down & out"),
        RollTableRow(3, 4, "Limp", "Speed <10"),
    )


def test_spanning_cells_keep_columns_aligned():
    text = """<table><tr><th>d4<th>Injury<th>Effect<th>Bleed
    <tr><td>1<td>Cut<td rowspan=2>It stings<td>1
    <tr><td>2<td>Gash<td>2
    <tr><td>3-4<td colspan="2">Nick<td>3</table>"""
    assert parse_single_table("notes.md", text.encode(), "T").rows == (
        RollTableRow(1, 1, "Cut", "It stings", "1"),
        RollTableRow(2, 2, "Gash", "It stings", "2"),
        RollTableRow(3, 4, "Nick", "", "3"),
    )


def test_captions_and_headings_name_multiple_tables():
    text = f"# Cuts\n{HTML_TABLE}\n{HTML_TABLE.replace('<thead>', '<caption>Burns</caption><thead>')}"
    result = parse_tables("notes.md", text.encode(), TableImportRequest("notes"))
    assert [imported.table.name for imported in result.tables] == ["Cuts", "Burns"]


def test_row_error_reports_the_source_line():
    with pytest.raises(UserError, match="Row 6 “Limp”"):
        parse_single_table("notes.md", HTML_TABLE.replace("3-4", "3x").encode(), "T")


def test_oversized_spans_are_rejected():
    with pytest.raises(UserError, match="HTML tables are too large"):
        parse_single_table("notes.md", b"<table><tr><td colspan=1000 rowspan=1000>a" + b"<tr>" * 300, "T")


def test_html_roster_is_parsed():
    data = b"<table><tr><th>Name<th>HP<tr><td>Rat<td>2</table>"
    assert parse_roster("notes.md", data).rows == (RosterRow("Rat", max_hp=2),)


def test_html_table_in_a_csv_cell_is_not_converted():
    data = b'name,hp,notes\nRat,2,"Loot:\n<table><tr><td>Cheese"\nBat,1,\n'
    assert [row.name for row in parse_roster("monsters.csv", data).rows] == ["Rat", "Bat"]
