import datetime

import pytest
from msgspec.structs import replace

from bot.errors import UserError
from bot.parsers.tables import TableImportRequest, parse_tables
from bot.rules.core.roll_tables import RollTableRow
from tests.support.file_builders import ROSTER_CSV, TABLE_MARKDOWN, build_rolltable, build_workbook, encode_json
from tests.support.table_parsing import parse_single_table

EXPECTED_ROWS = (
    RollTableRow(1, 40, "Winded", "Half speed for 1d4 rounds."),
    RollTableRow(41, 90, "Sprained wrist", "−2 with that hand."),
    RollTableRow(91, 98, "Torn ear", "Leaves a scar."),
    RollTableRow(99, 100, "Cracked tooth", "Whistles when speaking."),
)
TABLE_TSV = "\n".join(
    line.strip("| ").replace(" | ", "\t") for line in TABLE_MARKDOWN.splitlines() if "---" not in line
)


def parse_table_text(text):
    return parse_single_table("table.txt", text.encode(), "Mishaps")


def get_ranges(table):
    return [(row.low, row.high) for row in table.rows]


@pytest.mark.parametrize(
    "text",
    [
        TABLE_MARKDOWN,
        TABLE_TSV,
        TABLE_TSV.replace("\t", ","),
        TABLE_TSV.replace("\t", ";"),
        TABLE_TSV.replace("d100\tInjury\tEffect", ""),
        TABLE_TSV.replace("91 - 98", '"\t\t\n91 to 98'),
        TABLE_MARKDOWN.replace("Winded", "**Winded.**").replace("d100", "`dice: 1d100`"),
        TABLE_MARKDOWN.replace("99–00", "99 or more").replace("01–40", "≤40").replace("d100", "D%"),
        TABLE_MARKDOWN.replace("| 91", "| | Grave ones | |\n| d100 | Injury | Effect |\n| 91"),
        TABLE_MARKDOWN.replace("Leaves a", "Leaves |\n| | | a"),
        "Roll a d20, then a d8, and wince.\n- 10–19: no luck, sorry.\n"
        + TABLE_MARKDOWN.replace("d100 | Injury | Effect", "Roll | Effect | Description")
        .replace("| 41", '| " | ||\n| 41')
        .replace("99–00", "99+"),
        "d100 Mishap\n" + "\n".join(f"{row.low}—{row.high} {row.name}. {row.effect}" for row in EXPECTED_ROWS),
        "Effect,Name,Min,Max\n"
        + "\n".join(f"{row.effect},{row.name},{row.low},{row.high}" for row in EXPECTED_ROWS[::-1]),
    ],
    ids=range(13),
)
def test_format_variants_yield_same_table(text):
    table = parse_table_text(text)
    rows = tuple(replace(row, has_open_low=False, has_open_high=False) for row in table.rows)
    assert (table.name, table.formula, rows) == ("Mishaps", "1d100", EXPECTED_ROWS)


@pytest.mark.parametrize(
    ("heading", "cells", "expected_formula", "expected_ranges"),
    [
        ("Roll (2d6)", "2-6 7+", "2d6", [(2, 6), (7, 12)]),
        ("d4 + 1", "<4 >3", "1d4+1", [(2, 3), (4, 5)]),
        ("Roll", "2-6 7-12", "2d6", [(2, 6), (7, 12)]),
        ("Roll", "1-80 81+", "1d100", [(1, 80), (81, 100)]),
        ("Roll", "1 2.0 3 4 5", "1d5", [(number, number) for number in range(1, 6)]),
        ("d100", "01-99 00", "1d100", [(1, 99), (100, 100)]),
        ("d100", "1-99 0", "1d100", [(1, 99), (100, 100)]),
        ("d10", "1-7 8-0", "1d10", [(1, 7), (8, 10)]),
        ("d20", "2-Jan Mar-10 Nov-20", "1d20", [(1, 2), (3, 10), (11, 20)]),
    ],
)
def test_dice_formula_and_ranges_are_parsed(heading, cells, expected_formula, expected_ranges):
    table = parse_table_text(f"{heading},Result\n" + "".join(f"{cell},Ouch\n" for cell in cells.split()))
    assert (table.formula, get_ranges(table)) == (expected_formula, expected_ranges)


@pytest.mark.parametrize(
    "dates", [[(2027, 1, 2), (2027, 3, 8), (2027, 9, 15)], [(2027, 2, 1), (2027, 8, 3), (2015, 9, 1)]]
)
def test_ranges_are_recovered_from_excel_dates(dates):
    rows = [["d20", "Injury"], *([datetime.date(*date), "Ouch"] for date in dates), ["16-20", "Fine"]]
    assert get_ranges(parse_single_table("t.xlsx", build_workbook(Hurts=rows), "x")) == [
        (1, 2),
        (3, 8),
        (9, 15),
        (16, 20),
    ]


def test_name_selects_worksheet():
    data = build_workbook(Head=[["d2", "Injury"], ["1-2", "Dazed"]], Leg=[["d2", "Injury"], ["1-2", "Limp"]])
    assert parse_single_table("t.xlsx", data, "leg").rows[0].name == "Limp"
    assert [imported.table.name for imported in parse_tables("t.xlsx", data, TableImportRequest("Arm")).tables] == [
        "Head",
        "Leg",
    ]


def test_side_by_side_blocks_are_merged():
    assert [row.name for row in parse_table_text("Roll,Result,Roll,Result\n1,A,3,C\n2,B,4,D").rows] == list("ABCD")


def test_unquoted_commas_are_preserved_in_effect():
    assert parse_table_text("d2,Injury,Effect\n1-2,Cut,Red, wet, sore").rows[0].effect == "Red, wet, sore"


def test_bleed_and_duration_columns_are_parsed():
    table = parse_table_text(
        "d4,Injury,Effect,Bleed,Duration\n1,Cut,,1d4 HP/round,1d4 Days\n2,Nick,,2.0,2 encounters\n"
        "3,Stump,No hand,0,permanent\n4,Daze,,—,a week"
    )
    assert table.rows == (
        RollTableRow(1, 1, "Cut", "", "1d4", "1d4", "days"),
        RollTableRow(2, 2, "Nick", "", "2", "2", "fights"),
        RollTableRow(3, 3, "Stump", "No hand. Duration: permanent."),
        RollTableRow(4, 4, "Daze", "", "", "1", "week"),
    )


def test_heading_supplies_default_unit():
    table = parse_table_text("d2,Injury,Bleed (HP/round),Duration (days)\n1,Cut,2,1d4\n2,Nick,,3 hours")
    assert table.rows == (
        RollTableRow(1, 1, "Cut", "", "2", "1d4", "days"),
        RollTableRow(2, 2, "Nick", "", "", "3", "hours"),
    )


def test_obsidian_links_and_dice_become_plain_text():
    row = parse_table_text("|d2|Result|\n|1-2|[[Conditions\\|Dazed]] and [[prone]] for `dice: 1d4` rounds|").rows[0]
    assert row.name == "Dazed and prone for 1d4 rounds"


def test_long_cell_is_split_without_text_loss():
    cell_text = "you reel " * 10 + "for 1d4 + 2 rounds and " + "then some " * 10 + "more"
    row = parse_table_text(f"d2,Result\n1-2,{cell_text}").rows[0]
    assert len(row.name) <= 100
    assert f"{row.name.removesuffix('…')} {row.effect}" == cell_text
    assert "1d4 + 2" in row.name or "1d4 + 2" in row.effect


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (TABLE_MARKDOWN.replace("41-90", "45-92"), "a gap at 41–44; an overlap at 91–92"),
        ("Roll,Result\n1-50,A\n51-90,B", "a gap at 91–100.*I took the dice to be 1d100"),
        (TABLE_MARKDOWN.replace("41-90", "4l-90"), "Row 6 “Sprained wrist”: I cannot read the roll “4l-90”"),
        (TABLE_MARKDOWN.replace("01–40", "1/4/2027"), "Row 5 “Winded”: .*looks like a date"),
        (TABLE_MARKDOWN.replace("41-90", ""), "Row 6 “Sprained wrist”: it has no roll"),
        ("d2,Result\n1,A\n2,", "Row 3: it has a roll but no words"),
        ("d2,Result\n1-2,A\n5+,B", "a gap at 3–4"),
        ("d2,Name,Bleed\n1-2,A,lots", "Row 2 “A”: bleeding “lots”"),
        ("d2,Name,Duration\n1-2,A,3", "needs a unit"),
        ("d2,Name,Duration\n1-2,A,99999 years", "out of range"),
        ("d2,Name,Effect\n1-2,A," + "x" * 6001, "Shorten it to 6,000"),
        ("d5000,Name\n1-5000,A", "I cannot roll “1d5000”"),
        ("".join(f"{number},A\n" for number in range(1, 1002)), "at most 1,000 rows"),
        ("Dear diary, nothing happened.", "no rows to roll on"),
        ("Rate\tChance\n1 hp a round\t20%\n2 hp a round\t10%", "no rows to roll on"),
        (ROSTER_CSV, "/character import"),
    ],
    ids=lambda text: text[:30],
)
def test_invalid_table_raises_descriptive_error(text, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parse_table_text(text)


@pytest.mark.parametrize("key", ["text", "description", "name"])
@pytest.mark.parametrize(
    ("markup", "expected_name", "expected_effect"),
    [
        ("<p><strong>Black eye</strong> for [[/r 1d4]] days</p>", "Black eye for 1d4 days", ""),
        ("<b>Gash.</b> Take [[/damage 2d6 type=fire average=true]] &amp; sit", "Gash", "Take 2d6 fire & sit"),
        ("<h3>Limp</h3><p>[[1d6[days] # how long]]</p><p>Rest</p>", "Limp", "1d6 days Rest"),
        ("Dazed: [[/gmr 1d4]]{1d4 rounds}, [[/save con dc=12]]", "Dazed", "1d4 rounds, con DC 12 save"),
        ("Stunned. Make a [[/save con 15]] saving throw.", "Stunned", "Make a con DC 15 saving throw."),
        ("@UUID[Compendium.a.b]{Blinded} and &amp;Reference[prone]", "Blinded and prone", ""),
    ],
)
def test_foundry_markup_becomes_plain_text(key, markup, expected_name, expected_effect):
    table = parse_single_table("t.json", encode_json(build_rolltable(markup, "Fine", key=key)), "x")
    assert table.rows[0] == RollTableRow(1, 1, expected_name, expected_effect)


def test_foundry_description_is_parsed_and_range_is_clamped():
    results = [{"name": "Cut", "description": "<p>It stings.</p>", "range": [-5, 999]}]
    table = parse_single_table("t.json", encode_json({"formula": "2d6", "results": results}), "x")
    assert table.rows == (RollTableRow(2, 12, "Cut", "It stings."),)


def test_missing_foundry_formula_is_inferred():
    assert parse_single_table("t.json", encode_json(build_rolltable("A", "B", "C", formula="")), "x").formula == "1d3"


@pytest.mark.parametrize(
    ("document", "expected_message"),
    [
        (build_rolltable("A", formula="1d20 + @con"), "I cannot roll"),
        (build_rolltable("A", "B", formula="2d2"), "a gap at 3–4"),
        (build_rolltable(), "no results"),
        ({"results": [{"text": "A"}]}, "Result 1 “A”: it has no range"),
    ],
)
def test_invalid_foundry_table_raises_descriptive_error(document, expected_message):
    with pytest.raises(UserError, match=expected_message):
        parse_single_table("t.json", encode_json(document), "x")
