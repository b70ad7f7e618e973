"""Parsing of dice notation and typed faces."""

from random import Random

import pytest

from bot.errors import UserError
from bot.rules.core.value_types import DAMAGE_TYPES
from bot.rules.dice import amounts, labeled_roll
from bot.rules.dice.notation import parse_notation
from bot.rules.dice.roller import DiceRoller, parse_faces
from tests.support.character_driver import ScriptedDice


def roll_amount(text, die):
    return amounts.roll_total(amounts.parse_amount(text, DAMAGE_TYPES), die)


@pytest.mark.parametrize(
    ("text", "faces", "sides", "total", "label"),
    [
        ("12", [], [], 12, ""),
        ("0", [], [], 0, ""),
        ("+3", [], [], 3, ""),
        ("1000000", [], [], 1_000_000, ""),
        ("2d6+3", [4, 5], [6, 6], 12, ""),
        ("1D20", [17], [20], 17, ""),
        ("d1000", [1000], [1000], 1000, ""),
        ("100d1", [1] * 100, [1] * 100, 100, ""),
        ("4d6kh3", [1, 6, 3, 4], [6] * 4, 13, ""),
        ("2d20KL", [15, 4], [20, 20], 4, ""),
        ("2d20k", [4, 15], [20, 20], 15, ""),
        ("2d4kl2", [1, 2], [4, 4], 3, ""),
        ("d%", [100], [100], 100, ""),
        (" 1d4 – 2 ", [3], [4], 1, ""),
        ("2 d 6−1d4", [6, 6, 1], [6, 6, 4], 11, ""),
        ("１ｄ６＋２", [3], [6], 5, ""),
        ("1d8+2 fire", [5], [8], 7, "fire"),
        ("12 damage", [], [], 12, ""),
        ("1d6[cold iron]", [2], [6], 2, "cold iron"),
        ("-1d4", [1], [4], -1, ""),
        ("(2d6+3)*2", [1, 2], [6, 6], 12, ""),
        ("2d6 x 2", [1, 2], [6, 6], 6, ""),
        ("2d6x2", [1, 2], [6, 6], 6, ""),
        ("29/2", [], [], 14, ""),
        ("1d8 plus 3", [2], [8], 5, ""),
        ("1,200", [], [], 1_200, ""),
        ("1d1 + 4 * 10", [1], [1], 41, ""),
        ("4d6dl1", [1, 6, 3, 4], [6] * 4, 13, ""),
        ("4d6pl1", [1, 6, 3, 4], [6] * 4, 13, ""),
        ("2d6ro<3", [2, 3, 1], [6] * 3, 4, ""),
        ("2d6rr1", [1, 3, 1, 5], [6] * 4, 8, ""),
        ("3d6mi2", [1, 2, 6], [6] * 3, 10, ""),
        ("1d6e6", [6, 6, 1], [6] * 3, 13, ""),
        ("1d6!", [6, 2], [6] * 2, 8, ""),
        ("1d20+5 adv", [4, 15], [20, 20], 20, ""),
        ("1d20+5 dis", [4, 15], [20, 20], 9, ""),
        ("1d20+5 stealth with advantage", [4, 15], [20, 20], 20, "stealth with advantage"),
        ("1d20+6 dex save", [10], [20], 16, "dex save"),
        ("1d20+6 save vs DC 15", [10], [20], 16, "save vs DC 15"),
        ("1d8 (5) + 3 [slashing] = 8", [], [], 8, "slashing"),
        ("1d8+3 slashing + 1d6 fire", [2, 4], [8, 6], 9, ""),
        ("8d1 half", [1] * 8, [1] * 8, 4, ""),
        ("-1+3", [], [], 2, ""),
        ("+".join("1" * 20), [], [], 20, ""),
    ],
)
def test_expression_total_label_and_dice(text, faces, sides, total, label):
    dice = ScriptedDice(faces, [])
    result = labeled_roll.roll_labeled_amount(text, DAMAGE_TYPES, dice.roll_die)
    assert (result.total, result.label, dice.sides) == (total, label, sides)


@pytest.mark.parametrize(
    ("text", "breakdown"),
    [
        ("12", ""),
        ("1+2", "1 + 2 = 3"),
        ("d6", "1d6 (2) = 2"),
        ("3d6kh2-1", "3d6kh2 (2, 2, 2) − 1 = 3"),
        ("2d6kl1", "2d6kl1 (2, 2) = 2"),
        ("2d6k", "2d6kh1 (2, 2) = 2"),
        ("d4-2", "1d4 (2) − 2 = 0"),
        ("d4-3", "1d4 (2) − 3 = -1, counted as 0"),
    ],
)
def test_breakdown_text(text, breakdown):
    assert roll_amount(text, lambda sides: 2).breakdown == breakdown


@pytest.mark.parametrize(
    ("text", "bounds"), [("2d6+3", (5, 15)), ("4d6kl3", (3, 18)), ("10-1d4", (6, 9)), ("7", (7, 7))]
)
def test_expression_bounds(text, bounds):
    assert parse_notation(text).bounds == bounds


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["", "lots", "1d", "2d6+", "1.5", "(2", "2)", "1,20", "2d6q3", "2²", "1d6²", "٣"], "cannot read"),
        (["-5", "−5 fire"], "negative"),
        (["0d6", "101d6", "1d0", "1d1001", "99999999d99999999"], "out of range"),
        (["2d6kh3", "2d6kl0"], "must keep"),
        (["1000001"], "go up to"),
        (["4d6 kh3", "5 3", "5 and another 3", "5 from Goblin 2", "8 doubled"], "would not be counted"),
        (["2d6r1"], "ro1.*rr1"),
        (["4/0", "4/(1d4-1)"], "by zero"),
        (["1d1!", "1d6rr<7", "100d6rr<6"], "forever"),
        (["(" * 11 + "1" + ")" * 11], "at most 10 deep"),
        (["1000000*1000000"], "past 100,000,000"),
        (["2d6 adv", "1d20+1d20 dis"], "one plain d20"),
        (["+".join("1" * 21)], "at most 20 terms"),
        (["1 " + "a" * 199], "at most 200 characters"),
    ],
)
def test_parse_errors_state_cause(texts, cause):
    for text in texts:
        with pytest.raises(UserError, match=cause):
            roll_amount(text, lambda sides: 1)


def test_fuzzed_text_is_rejected_or_rolls_within_bounds():
    rng = Random(1)
    parsed_count = 0
    fragments = [*"0123456789" * 2, *"dddD%kKhl++--–  ([#)].,x*²٣ſİK\t\n\0", "d6", "kh", " fire", "100"]
    for _ in range(5_000):
        try:
            expression = parse_notation("".join(rng.choices(fragments, k=rng.randint(1, 7))))
        except UserError:
            continue
        low, high = expression.bounds
        assert low <= expression.evaluate_expression(DiceRoller(rng).roll_random).total <= high
        parsed_count += 1
    assert parsed_count > 300


@pytest.mark.parametrize(("text", "faces"), [("13,2,5", [13, 2, 5]), (" 13, 2 ;5,", [13, 2, 5]), ("00,07", [100, 7])])
def test_typed_faces_are_parsed(text, faces):
    assert parse_faces(text) == faces


@pytest.mark.parametrize("text", ["", ",", "six", "-1", "1.5", "2,x", "12345", "²", "1," * 1_001])
def test_malformed_faces_are_rejected(text):
    with pytest.raises(UserError, match="faces"):
        parse_faces(text)


@pytest.mark.parametrize("face", [0, 21])
def test_out_of_range_face_is_rejected(face):
    with pytest.raises(UserError, match="from 1 to 20"):
        DiceRoller(Random(0), [face]).roll_die(20)


def test_unused_face_is_rejected():
    dice = DiceRoller(Random(0), [3, 4])
    dice.roll_random(6)
    assert dice.roll_die(6) == 3
    with pytest.raises(UserError, match="left over: “4”"):
        dice.check_all_faces_used()


def test_missing_faces_are_rolled_randomly():
    dice = DiceRoller(Random(0), [3])
    assert {dice.roll_die(6) for _ in range(200)} == {1, 2, 3, 4, 5, 6}
    assert not dice.last_was_typed
