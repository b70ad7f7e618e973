"""A table's dice formula is either rolled as written or rejected on import."""

from random import Random

import pytest

from bot.errors import UserError
from bot.rules.core.roll_tables import RollTable, RollTableRow
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import table_rolls
from tests.support.file_builders import build_rolltable, encode_json
from tests.support.table_parsing import parse_single_table


@pytest.mark.parametrize("dice", ["1d2!", "1d2*2", "1d2 x 2", "1d2ro1", "1d20 adv", "1d20 with disadvantage"])
def test_unsupported_dice_formula_is_rejected(dice):
    files = {
        "t.csv": f"{dice},Result\n1,Ow\n2+,Ouch".encode(),
        "t.json": encode_json(build_rolltable("Ow", "Ouch", formula=dice)),
    }
    for filename, data in files.items():
        with pytest.raises(UserError, match="plain dice"):
            parse_single_table(filename, data, "Mishaps")


def test_dice_formula_label_is_ignored():
    table = parse_single_table("t.json", encode_json(build_rolltable("Ow", "Ouch", formula="1d2[luck]")), "Mishaps")
    assert table_rolls.roll_row(table, DiceRoller(Random(0), [2]))[0].name == "Ouch"


@pytest.mark.parametrize("label", ["", " adv", " plus 3", "[table 2]", " (see p. 12)", " # 4", " doubled", " x", "kh"])
def test_format_1_formula_remains_rollable(label):
    table = RollTable("Old", f"1 D 2{label}", (RollTableRow(1, 1, "Ow"), RollTableRow(2, 2, "Ouch")))
    assert table_rolls.roll_row(table, DiceRoller(Random(0), [2]))[0].name == "Ouch"


@pytest.mark.parametrize(("text", "expected_total"), [("3", 3), ("d4", 2), ("1d4+1d6-1", 3), ("007", 7), ("10-1d4", 8)])
def test_format_1_bleed_and_duration_remain_rollable(text, expected_total):
    row = RollTableRow(1, 1, "Cut", "", text, text, "rounds")
    assert table_rolls.roll_row_values(row, DiceRoller(Random(0), [2] * 4)) == table_rolls.RolledRowValues(
        expected_total, seconds=6 * expected_total
    )


def test_multiplication_in_bleed_is_rejected():
    with pytest.raises(UserError, match="not HP a round"):
        parse_single_table("t.csv", b"d2,Result,Bleed\n1,Ow,1d4*2\n2,Ouch,1", "Mishaps")
