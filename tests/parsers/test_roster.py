import csv
import datetime
import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bot.errors import UserError
from bot.parsers.cells import clean_cell
from bot.parsers.file_loader import load_file
from bot.parsers.roster import RosterRow, parse_roster, serialize_roster
from tests.support.file_builders import ROSTER_CSV, TABLE_MARKDOWN, build_workbook

BRANN = RosterRow("Brann", max_hp=23, stats={"con": 14, "fort": 4})
ZOE = RosterRow("Zoë", max_hp=17, hp=9, stats={"con": 8, "fort": -1})


def parse_roster_text(text):
    return parse_roster("party.csv", text.encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " , "])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encoding_delimiter_and_newline_variants_are_parsed(encoding, separator, newline):
    data = ROSTER_CSV.replace(",", separator).replace("\n", newline).encode(encoding)
    assert parse_roster("party.csv", data).rows == (BRANN, ZOE)


@pytest.mark.parametrize(
    "text",
    [
        "Thursday party;;;;\n;;;;\nCharacter Name;Max HP;Current HP;Constitution;Fortitude\n"
        "Brann ;23;;14;+4\n;;;;\nZoë;17;9;8;-1",
        'The "A" team, week 2\n"unclosed\n' + ROSTER_CSV,
        "sep=,\n" + ROSTER_CSV + "# saved on Friday\n",
        "FORT.,Con,NAME,hp_max,HP (current)\n+ 4,14 (+2),Brann,23.0,—\n−1,8,Zoe\u0308\u200b,17,9\n",
        "name,hit points,con,fort\nBrann,23,14,4\nname,hit points,con,fort\nZoë,9 / 17,8,–1\n",
        "| **Name** | HP | Current HP | Con | Fort |\n|:--|--|--|--|--|\n|**Brann**|23||14|4|\n|Zoë|17|9|8|-1|\nBye",
        ROSTER_CSV.replace("fort", "fort,notes") + "---,,,,,more to come\n",
        ROSTER_CSV + "Total,40,9,,\n",
    ],
)
def test_irregular_formatting_yields_same_rows(text):
    assert parse_roster_text(text).rows == (BRANN, ZOE)


@pytest.mark.parametrize("name", ["Иван", "Łukasz", "李", "Þórr", "Søren Åke", "🐉"])
def test_short_utf8_name_is_decoded_as_utf8(name):
    assert parse_roster_text(f"name,hp\n{name},3").rows[0].name == name


def test_ansi_colour_sequences_are_removed():
    assert parse_roster_text("name,hp\n\x1b[32mTov\x1b[0m,3").rows[0].name == "Tov"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_reencoded_json_is_parsed(encoding):
    assert load_file("a.json", '{"name": "Zoë"}'.encode(encoding)).value == {"name": "Zoë"}


def test_fallback_encoding_is_reported_in_notes():
    assert "cp1252" in parse_roster("party.csv", ROSTER_CSV.encode("cp1252")).notes[0]
    assert parse_roster_text(ROSTER_CSV).notes == ()


def test_first_worksheet_with_roster_is_parsed():
    rows = [["Party"], [], [None, "Name", "Max HP", "HP", "Con", "Fort"], [None, "Brann", 23.0, None, 14, 4]]
    rows.append([None, "Zoë", 17, 9, 8, -1])
    roster = parse_roster(
        "party.xlsx", build_workbook(Notes=[["Hello"]], Party=rows, Foes=[["name", "hp"], ["Rat", 2]])
    )
    assert roster.rows == (BRANN, ZOE)
    assert "“Party”" in roster.notes[0]


@pytest.mark.parametrize(
    ("row", "expected_message"),
    [(["Tov", datetime.date(2027, 9, 12)], "looks like a date"), (["Tov", 3, 123456789012345678], "rounded")],
)
def test_spreadsheet_converted_value_is_rejected(row, expected_message):
    with pytest.raises(UserError, match=f"Row 2 “Tov”: .*{expected_message}"):
        parse_roster("party.xlsx", build_workbook(Party=[["name", "hp", "player"], row]))


def test_optional_columns_are_parsed():
    roster = parse_roster_text(
        'name,hp,Player,Lvl,temp hp,mook,hidden,Resistances,immune,XP\nRat,2,@sam,3,1,x,No,"Fire, cold",none,9'
    )
    assert roster.rows == (
        RosterRow(
            "Rat",
            2,
            temp_hp=1,
            stats={"level": 3},
            player="@sam",
            mook=True,
            hidden=False,
            resist=("fire", "cold"),
            immune=(),
        ),
    )
    assert roster.notes == ("Ignored columns: “XP”.",)


@pytest.mark.parametrize(("cell", "expected_level"), [("3rd", 3), ("Lvl. 4", 4), ("Fighter 2 / Arcane Trickster 3", 5)])
def test_level_cell_accepts_ordinals_and_class_levels(cell, expected_level):
    assert parse_roster_text(f"name,hp,level\nTov,9 of 12,{cell}").rows == (
        RosterRow("Tov", 12, 9, stats={"level": expected_level}),
    )


@pytest.mark.parametrize(
    ("cell", "expected_resist", "expected_omission"),
    [
        ("Cold and fire; slashing from nonmagical attacks", ("cold", "fire", "slashing except magic"), ""),
        ("fire 10 | cold; DR 5/silver", ("fire 10", "cold", "DR 5/silver"), ""),
        ("cold; bludgeoning, and slashing while in fog", ("cold",), "“bludgeoning, and slashing while in fog”"),
        ("one of: acid, cold, or fire", (), "“one of: acid, cold, or fire”"),
    ],
)
def test_conditional_defence_is_preserved_or_omitted_entirely(cell, expected_resist, expected_omission):
    row = parse_roster_text(f'name,hp,resist\nImp,9,"{cell}"').rows[0]
    assert row.resist == expected_resist
    assert "".join(row.remarks).partition("cannot play it: ")[2] == expected_omission


def test_current_hp_is_accepted_without_max_hp():
    assert parse_roster_text("name,current hp\nTov,-3").rows == (RosterRow("Tov", hp=-3),)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("name,hp\nTov,3\n\ntov,4", "Row 4 “tov”: that is also the name of row 2"),
        ("name,hp\nTov,lots", "Row 2 “Tov”: maximum HP “lots” is not a whole number"),
        ("name,hp\nTov,2.5", "not a whole number"),
        ("name,hp\nTov,1.000", "could be 1 or 1000"),
        ("name,hp\nTov,12-Sep", "looks like a date"),
        ("name,hp\nTov,0", "from 1 to 999,999"),
        ("name,hp\nTov," + "9" * 5000, "not a whole number"),
        ("name,hp\nTov,", "has no maximum HP"),
        ("name,hp\n,3", "name is missing"),
        ("name,hp\n#REF!,3", "spreadsheet error"),
        ("name,hp\nTov,30/23", "above the maximum"),
        ("name,max hp,hp\nTov,30,3/20", "both 30 and 20"),
        ("name,hp,con\nTov,3,+2", "looks like a modifier"),
        ("name,hp,mook\nTov,3,maybe", "yes or no"),
        ("name,hp\nTov,1,200", "more cells than the header"),
        ("name,hp,Hit Points\nTov,3,3", "mean the same"),
        ("name,hp\n" + "x" * 101 + ",3", "longer than 100"),
        ("name,hp\n", "no characters"),
        ("name,con\nTov,3", "none for HP"),
        ("max hp,con\n23,14\n17,8", "none for names"),
        ("Tov,3\nOru,4", "needs a header row"),
        ("name,hp\n" + "".join(f"Rat {index},1\n" for index in range(1001)), "at most 1,000 characters"),
        (TABLE_MARKDOWN, "/table import"),
    ],
    ids=lambda text: text[:30],
)
def test_invalid_roster_raises_descriptive_error(text, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parse_roster_text(text)


name_strategy = st.text("=+-@'\",;|\t #/ë＝a1", min_size=1, max_size=8).map(clean_cell).filter(bool)
row_strategy = st.builds(
    RosterRow,
    name=name_strategy,
    max_hp=st.integers(5, 999_999),
    hp=st.none() | st.integers(-99, 5),
    stats=st.fixed_dictionaries({}, optional={"fort": st.integers(-9, 9), "staff": st.booleans()}),
    player=name_strategy | st.sampled_from(["", "Nan", "123456789012345678", "<@123456789012345678>"]),
    resist=st.sampled_from([None, (), ("fire",), ("fire 10", "slashing except magic or silver", "cold", "DR 5/—")]),
)


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.lists(row_strategy, min_size=1, max_size=3, unique_by=lambda row: row.name))
@example([RosterRow(name, 5) for name in ("=1+1", "@x", "-x", "'a", "-", "a;=1", "name", "#REF!", "Total")])
@example([RosterRow("Tov", 5), RosterRow("Oru", 5), RosterRow("Total", 10, mook=False)])
def test_export_round_trips_and_escapes_formulas(exported_rows):
    data = serialize_roster(exported_rows)
    assert parse_roster("party.csv", data).rows == tuple(exported_rows)
    for separator in ",;":  # Excel's delimiter depends on the locale
        for record in csv.reader(io.StringIO(data.decode("utf-8-sig")), delimiter=separator):
            assert not [cell for cell in record if cell.strip()[:1] in set("=+-@") and not cell[1:].isdigit()]


@pytest.mark.parametrize(
    ("headings", "cells", "expected_bonus"),
    [("init", "3", 3), ("init", "+15", 15), ("init", "15", None), ("initiative,initiative_bonus", "4,12", 12)],
)
def test_initiative_roll_is_not_parsed_as_bonus(headings, cells, expected_bonus):
    roster = parse_roster_text(f"Players,Health,{headings}\nTov,9,{cells}")
    assert roster.rows[0].stats.get("initiative") == expected_bonus
    assert any("looks like rolls" in note for note in roster.notes) == (expected_bonus is None)
