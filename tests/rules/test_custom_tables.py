"""Imported roll tables used as injury tables."""

import pytest

from bot.errors import UserError
from bot.rules.core.roll_tables import RollTable, RollTableRow
from bot.rules.dice.tables import check_ranges
from bot.rules.mechanics import table_rolls
from tests.support.character_driver import DAY, YEAR, CharacterDriver, ScriptedDice

TABLE = RollTable(
    "Mishaps",
    "2d4",
    (
        RollTableRow(2, 2, "Deep Cut", "Lose 1d6+1 teeth.", "1d4", "1d6", "days"),
        RollTableRow(3, 4, "Dazed", duration="2", unit="fights"),
        RollTableRow(5, 5, "Open Wound"),
        RollTableRow(6, 6, "Gusher", bleed="3"),
        RollTableRow(7, 7, "Nothing."),
        RollTableRow(8, 8, "Nothing"),
    ),
)


@pytest.fixture(params=["lingering", "5e"])
def driver(request):
    return CharacterDriver(request.param, 20, table=TABLE)


def test_drop_rolls_table_then_row_dice_in_order(driver):
    driver.apply_hit(20, rolls=[1, 1, 4, 3, 2])
    assert driver.dice.sides == [4, 4, 6, 4, 6]
    assert (driver.injury_keys, driver.injury_effect_text, driver.bleed_rates, driver.scheduled_delays) == (
        ["deep_cut"],
        "Lose 5 (1d6+1) teeth.",
        [3],
        [2 * DAY],
    )
    assert "Deep Cut: Lose 5 (1d6+1) teeth. Bleeds 3 a round. Lasts 2 days. 2d4 (1, 1) = 2" in driver.private_text
    assert "Cut" not in driver.public_text


def test_out_of_range_face_for_inline_die_is_rejected(driver):
    with pytest.raises(UserError, match="d6 is next"):
        driver.apply_hit(20, rolls=[1, 1, 7])


def test_injury_expires_after_row_duration(driver):
    assert driver.add_injury("deep_cut", rolls=[1, 1, 2]).give_first_aid(rolls=[20]).advance_time(
        2 * DAY - 1
    ).injury_keys == ["deep_cut"]
    assert driver.advance_time(1).injury_keys == []
    assert "Lasts 2 encounters" in driver.add_injury("dazed").private_text
    assert driver.advance_time(YEAR).end_fight().end_fight().injury_keys == ["dazed"]
    assert driver.end_fight().injury_keys == []


def test_row_with_builtin_name_does_not_inherit_mechanics(driver):
    assert (driver.add_injury("open_wound").advance_time(YEAR).hp, driver.apply_healing(30, "spell").injury_keys) == (
        20,
        ["open_wound"],
    )
    assert driver.injury_ending_text == "until the GM removes it"


@pytest.mark.parametrize("faces", [(3, 4), (4, 4)])
def test_rows_named_nothing_add_no_injury(driver, faces):
    assert driver.apply_hit(20, rolls=faces).injury_keys == []


def test_bleeding_causes_drop_and_deals_no_damage_at_zero_hp(driver):
    driver.apply_hit(16).add_injury("gusher").apply_healing(1, "temporary")
    assert driver.advance_round().hp == 2
    assert driver.advance_round(rolls=[4, 4]).state == (0, "dying")
    assert (driver.advance_round(rolls=[10]).state, driver.failures, driver.bleed_rates) == ((0, "dying"), 0, [3])
    assert (driver.give_first_aid(rolls=[15]).status, driver.bleed_rates) == ("stable", [])


def test_first_aid_and_magic_stop_bleeding_above_zero(driver):
    assert driver.add_injury("gusher").apply_healing(1).bleed_rates == [3]
    assert driver.apply_healing(1, "potion").bleed_rates == []
    assert (driver.add_injury("gusher").give_first_aid(rolls=[15]).bleed_rates, driver.status) == ([], "able")


def test_reroll_and_choose_use_custom_rows(driver):
    assert driver.apply_hit(20, rolls=[3, 3]).reroll_result(rolls=[1, 2]).injury_keys == ["dazed"]
    assert driver.wounds == ()
    assert list(driver.roll_choices) == ["deep_cut", "dazed", "open_wound", "gusher", "nothing", "nothing_8"]
    assert driver.reroll_result(chosen="gusher").injury_keys == ["gusher"]


def test_reroll_is_rejected_after_table_removal(driver):
    driver.add_injury("gusher").table = None
    with pytest.raises(UserError, match="any more"):
        driver.reroll_result()


def test_lingering_builtin_injuries_remain_available():
    driver = CharacterDriver("lingering", 20, table=TABLE)
    assert {"gusher", "limp"} <= driver.rules.injuries.get_injury_names(driver.context).keys()
    assert driver.add_injury("limp").penalties


def test_row_keys_are_unique():
    rows = [RollTableRow(face, face, name) for face, name in enumerate(["Cut 3", "Cut", "cut!", "???", "x" * 99], 1)]
    rows_by_key = table_rolls.assign_row_keys(RollTable("T", "1d5", tuple(rows)))
    assert [row.name for row in rows_by_key.values()] == [row.name for row in rows]
    assert all(0 < len(key) <= 50 for key in rows_by_key)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on d20 rolls for 1d4 days", "on d20 rolls for 2 (1d4) days"),
        ("2D6 – 1 or 1d4+1d4", "3 (2D6 – 1) or 4 (1d4+1d4)"),
        ("1d% chance", "2 (1d%) chance"),
        ("the 2nd day, 3d, and20, 999d6", "the 2nd day, 3d, and20, 999d6"),
    ],
)
def test_inline_dice_are_rolled(text, expected):
    assert table_rolls.roll_inline_dice(text, lambda sides: 2) == expected


def test_rolled_bleed_and_duration_are_clamped():
    row = table_rolls.roll_row_values(
        RollTableRow(1, 1, "Nick", "", "1d4-3", "1d4-3", "days"), ScriptedDice([1, 1], [])
    )
    assert (row.bleed, row.seconds) == (0, DAY)


@pytest.mark.parametrize(
    ("ranges", "expected_error"),
    [
        ([(1, 2), (5, 6)], "a gap at 3–4"),
        ([(1, 2), (4, 6)], "a gap at 3\\."),
        ([(2, 6)], "a gap at 1\\."),
        ([(1, 5)], "a gap at 6\\."),
        ([(3, 6), (1, 3)], "an overlap at 3\\."),
        ([(1, 6), (2, 3)], "an overlap at 2–3\\."),
        ([(1, 6), (7, 7)], "7 is not a range within 1–6\\."),
        ([(0, 0), (1, 6)], "0 is not a range within 1–6\\."),
        ([(1, 6), (4, 2)], "4–2 is not a range"),
        ([(1, 6)] * 13, "and 2 more"),
    ],
)
def test_range_errors_report_gaps_and_overlaps(ranges, expected_error):
    with pytest.raises(UserError, match=expected_error):
        check_ranges(ranges, 1, 6)


def test_removing_injury_stops_its_bleeding(driver):
    assert driver.add_injury("gusher").remove_last_injury().wounds == ()


def test_dice_in_row_name_are_rolled_first():
    row = table_rolls.roll_row_text(RollTableRow(1, 1, "Lose 1d4 teeth", "For 1d6 days."), ScriptedDice([3, 5], []))
    assert (row.name, row.effect) == ("Lose 3 (1d4) teeth", "For 5 (1d6) days.")


def test_single_value_ranges_cover_table():
    check_ranges([(2, 2), (1, 1)], 1, 2)
    with pytest.raises(UserError, match=r"row: a gap at 3\."):
        check_ranges([(2, 2), (1, 1)], 1, 3)
