import pytest

from bot.campaign.import_export.roster_groups import expand_counted_rows
from bot.errors import UserError
from bot.parsers.roster import RosterRow, parse_roster, serialize_roster
from bot.rules.core.monster import Attack

BITE = Attack("Bite", "1d6+2 piercing")
BREATH = Attack("Fire Breath", "4d6 fire save dex 13")


def parse_row(heading, cell, hp="9"):
    (row,) = parse_roster("monsters.csv", f'name,hp,{heading}\nRat,{hp},"{cell}"\n'.encode()).rows
    return row


@pytest.mark.parametrize(
    "cell",
    [
        "Bite: 1d6+2 piercing; Fire Breath: 4d6 fire save dex 13",
        "Bite: 1d6+2 piercing\nFire Breath: 4d6 fire save dex 13.",
        "Bite: 1d6+2 piercing, Fire Breath: 4d6 fire save dex 13",
        "Bite +4 (1d6+2 piercing); Fire Breath 4d6 fire save dex 13",
        "Bite: +4 to hit, 5 (1d6+2) piercing; Fire Breath: 14 (4d6) fire save dex 13",
    ],
)
def test_attack_syntax_variants_are_parsed(cell):
    row = parse_row("attacks", cell)
    assert (row.attacks, row.remarks) == ((BITE, BREATH), ())


@pytest.mark.parametrize("entry", ["2", "Multiattack", "Claw +4", "Claw: 1d4 slashing Tail: 1d8"])
def test_unparsed_attack_is_reported(entry):
    row = parse_row("attacks", f"Bite: 1d6+2 piercing; {entry}")
    assert row.attacks == (BITE,)
    assert f"“{entry}”" in row.remarks[0]


def test_attacks_round_trip_through_export():
    attacks = (Attack("=Claw, left", "1"), BITE, Attack("Ray 2: Cold (Recharge 5–6)", "2d6 cold + 1d4 fire"), BREATH)
    (row,) = parse_roster("roster.csv", serialize_roster([RosterRow("Rat", 9, attacks=attacks)])).rows
    assert row.attacks == attacks


@pytest.mark.parametrize(
    ("cell", "expected_hp", "expected_dice"),
    [("22 (5d8)", 22, "5d8"), ("7 (3d6 − 3)", 7, "3d6-3"), ("3d8+6", 19, "3d8+6"), ("22 (bloodied 11)", 22, "")],
)
def test_hp_dice_are_parsed(cell, expected_hp, expected_dice):
    row = parse_row("notes", "", hp=cell)
    assert (row.max_hp, row.hp_dice) == (expected_hp, expected_dice)


@pytest.mark.parametrize("cell", ["15", "15.0", "15 (natural armor)", "15 natural armor", "15, touch 12 (+2 Dex)"])
def test_base_ac_is_parsed(cell):
    assert parse_row("Armor Class", cell).stats == {"ac": 15}


@pytest.mark.parametrize(
    ("cell", "expected_error"), [("0", "count is 0"), ("1d4", "not a whole"), ("101", "from 1 to 100")]
)
def test_invalid_count_is_rejected(cell, expected_error):
    with pytest.raises(UserError, match=expected_error):
        expand_counted_rows(parse_roster("a.csv", f"name,hp,count\nRat,2,{cell}".encode()))


def test_count_with_a_player_is_rejected():
    with pytest.raises(UserError, match="group of NPCs"):
        parse_roster("party.csv", b"name,hp,count,player\nRat,2,3,jo")


def test_counts_expand_to_numbered_mooks():
    roster = expand_counted_rows(parse_roster("a.csv", b"name,hp,qty,mook\nRat,2,x2,\nOgre,9,1,\nElf,5,2,no"))
    assert [(row.name, row.mook) for row in roster.rows] == [
        ("Rat 1", True),
        ("Rat 2", True),
        ("Ogre", None),
        ("Elf 1", False),
        ("Elf 2", False),
    ]
    assert roster.row_numbers == (2, 2, 3, 4, 4)


def test_total_count_is_limited():
    text = "name,hp,count\n" + "".join(f"Rat {number},2,10\n" for number in range(101))
    with pytest.raises(UserError, match="add up to 1,010"):
        expand_counted_rows(parse_roster("a.csv", text.encode()))
