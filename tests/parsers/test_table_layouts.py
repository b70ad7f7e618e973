"""Parsing of the table and list layouts that occur in Markdown notes."""

import pytest

from bot.errors import UserError
from bot.parsers.tables import TableImportRequest, parse_tables
from tests.support.file_builders import encode_json


def parse_note(text, name="", dice=""):
    return parse_tables("note.md", text.encode(), TableImportRequest(name or "Note", bool(name), dice))


def parse_note_table(text, **options):
    (imported,) = parse_note(text, **options).tables
    return imported


def get_names_and_effects(imported):
    return [(row.name, row.effect) for row in imported.table.rows]


def build_markdown_table(heading, *cells):
    return f"| {heading} | Hurt |\n|-|-|\n" + "".join(f"| {cell} | Ow |\n" for cell in cells)


@pytest.mark.parametrize(
    "text",
    [
        "1. **Stitch**\n   You run\n   10 feet less.\n\n2. **Cramp**\n\n   Sit down.\n\nThat is all.",
        "1. Stitch. You run\n10 feet less.\n2. Cramp\nSit down.\n# Next",
        "1. **Stitch** You run 10 feet less.\n1. **Cramp** - Sit down.",
        "1. Stitch\n\t- You run 10 feet less.\n2. Cramp\n\t- Sit down.",
        "|d2|Hurt|\n|-|-|\n|**1**|**Stitch** You run 10 feet less.|\n|2|<b>Cramp</b> Sit down.|",
        "|%|#|Hurt|Effect|\n|-|-|-|-|\n|50%|1|Stitch|You run 10 feet less.|\n|50%|2|Cramp|Sit down.|",
        "| | |\n|-|-|\n|1|Stitch. You run 10 feet less.|2|Cramp. Sit down.|",
        "|d2|1|2|\n|-|-|-|\n|Hurt|Stitch. You run 10 feet less.|Cramp. Sit down.|",
    ],
)
def test_layout_variants_yield_same_names_and_effects(text):
    assert get_names_and_effects(parse_note_table(text)) == [
        ("Stitch", "You run 10 feet less."),
        ("Cramp", "Sit down."),
    ]


def test_abbreviation_does_not_terminate_name():
    assert get_names_and_effects(parse_note_table("d2,Hurt\n1-2,Dr. Vell calls. Pay her.")) == [
        ("Dr. Vell calls", "Pay her.")
    ]


@pytest.mark.parametrize(
    ("text", "dice_option", "expected_formula", "expected_note"),
    [
        ("Lose 1d4 HP, then roll a d12.\n\n" + build_markdown_table("Roll", "1-4", "5+"), "", "1d12", "words above"),
        (build_markdown_table("Roll", "1-4", "5+"), "", "1d6", "a guess"),
        (build_markdown_table("d6", "1-4", "5+"), "d20", "d20", ""),
        (build_markdown_table("%", "1-40", "41-00"), "", "1d100", ""),
        (build_markdown_table("d66", "11-16", "21-66"), "", "d66 (a d6 for each digit)", ""),
        (build_markdown_table("d66", "1-16", "17-66"), "", "1d66", ""),
        (build_markdown_table("Roll", "11-36", "41-66"), "", "d66 (a d6 for each digit)", "a guess"),
        (build_markdown_table("d100", "1-100", "101-120", "121+"), "", "1d100", "only a bonus reaches 101+"),
    ],
)
def test_dice_formula_is_selected_or_inferred(text, dice_option, expected_formula, expected_note):
    imported = parse_note_table(text, dice=dice_option)
    assert imported.table.formula == expected_formula
    assert expected_note in " ".join(imported.notes)
    assert bool(expected_note) == bool(imported.notes)


def test_gap_in_d66_table_is_rejected():
    with pytest.raises(UserError, match="a gap at 21"):
        parse_note_table(build_markdown_table("d66", "11-16", "22-66"))


@pytest.mark.parametrize(
    "table_text",
    [build_markdown_table("d2", 1, 2), "| | |\n|-|-|\n|1|A|\n|2|B|\n", "1. A\n2. B\n", "d2,Hurt\n1,A\n2,B\n"],
)
def test_multiple_tables_are_listed_and_selectable_by_name(table_text):
    note = f"# Head wounds\n{table_text}\n# Leg wounds\n{table_text}"
    assert [imported.table.name for imported in parse_note(note).tables] == ["Head wounds", "Leg wounds"]
    assert parse_note_table(note, name="leg").table.name == "leg"


def test_invalid_table_is_reported_and_valid_tables_are_offered():
    result = parse_note(f"# Head\n{build_markdown_table('d4', 1, 2)}# Leg\n{build_markdown_table('d2', 1, 2)}")
    assert (result.requires_selection, [imported.table.name for imported in result.tables]) == (True, ["Leg"])
    assert "“Head”" in result.notes[0]


def test_error_lists_every_invalid_row():
    with pytest.raises(UserError, match=r"(?s)Row 2 “Cut”: bleeding.*Row 3 “Nick”: I cannot read.*Row 5 “Gash”"):
        parse_note_table("d4,Name,Bleed\n1,Cut,lots\n2x,Nick,\n3,Fine,\n4,Gash,some")


@pytest.mark.parametrize(
    ("formula", "result_numbers", "expected_formula", "expected_lows", "expected_note"),
    [
        ("1d4", [1, 2, 3], "1d3", [1, 2, 3], "same odds"),
        ("1d4", [1, 2, 4], "1d3", [1, 2, 3], "numbered anew"),
        ("1d2", [1, 2, 3], "1d2", [1, 2, 3], "only a bonus"),
    ],
)
def test_foundry_formula_mismatch_is_adjusted_or_reported(
    formula, result_numbers, expected_formula, expected_lows, expected_note
):
    results = [{"text": "Ow", "range": [number, number]} for number in result_numbers]
    imported = parse_note_table(encode_json({"formula": formula, "results": results}).decode())
    assert (imported.table.formula, [row.low for row in imported.table.rows]) == (expected_formula, expected_lows)
    assert expected_note in imported.notes[0]
