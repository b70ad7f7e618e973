"""Damage parsing: terms, types and tags. All input is either counted or rejected."""

from collections import Counter
from random import Random

import pytest

from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.dice import labeled_roll
from bot.rules.mechanics import damage_parser
from bot.views.rule_topics import find_topic

DND5E = RULESETS["5e"]


def roll_damage(text, damage_type=None, *, rules="5e", die=lambda sides: 2):
    return damage_parser.roll_damage(
        RULESETS[rules], damage_parser.parse_damage(RULESETS[rules], text, damage_type), die
    )


def sum_by_type(result):
    totals = Counter()
    for portion in result.damage.portions:
        totals[portion.type] += portion.amount
    return dict(totals)


@pytest.mark.parametrize(
    ("text", "damage_type"),
    [
        ("7 slashing + 4 fire", None),
        ("7 slashing, 4 fire", None),
        ("7 slashing and 4 fire", None),
        ("7 slashing 4 fire", None),
        ("7[slashing]+4[fire]", None),
        ("7 slashing + 1d8 [fire] + 2", None),
        ("7 slashing + 4", "fire"),
        ("1d8+5 Slashing damage plus 2d6 fire # 3 rounds", None),
        ("1d8 (4) + 3 [slashing] + 1d6 (4) [fire] = `11`", None),
    ],
)
def test_damage_type_terminates_term(text, damage_type):
    assert sum_by_type(roll_damage(text, damage_type)) == {"slashing": 7, "fire": 4}


@pytest.mark.parametrize(("text", "damage_type"), [("8 [void]", None), ("8", "void")])
def test_bracketed_word_or_type_option_is_custom_type(text, damage_type):
    assert sum_by_type(roll_damage(text, damage_type)) == {"void": 8}


@pytest.mark.parametrize(
    ("spelling", "expected_tag"),
    [
        *[(spelling, "half") for spelling in ("half", "halved", "halve")],
        *[(spelling, "critical") for spelling in ("crit", "critical")],
        *[(spelling, "nonlethal") for spelling in ("nonlethal", "non-lethal", "Non lethal", "subdual")],
        *[(spelling, "magic") for spelling in ("magic", "magical")],
        *[(spelling, "silver") for spelling in ("silver", "silvered")],
        ("adamantine", "adamantine"),
        ("cold iron", "cold iron"),
    ],
)
def test_tag_applies_at_any_position(spelling, expected_tag):
    variants = [(f"{spelling} 7 fire + 4", None), (f"7 {spelling} fire + 4", None), (f"11 fire ({spelling})", None)]
    for text, damage_type in [*variants, ("11 fire", spelling), ("11", f"{spelling} fire")]:
        result = roll_damage(text, damage_type)
        assert (sum_by_type(result), result.damage.tags) == ({"fire": 11}, {expected_tag})


@pytest.mark.parametrize("word", ["nonmagical", "non-magical", "non magical"])
def test_nonmagical_adds_no_magic_tag(word):
    assert roll_damage(f"12 {word} slashing").damage.tags == set()


@pytest.mark.parametrize(
    ("rules", "text", "total", "die_count"),
    [
        ("5e", "2d6+3 crit", 11, 4),
        ("5e", "1d8+3 slashing + 1d6 fire crit", 11, 4),
        ("5e", "12 crit", 12, 0),
        ("5e", "1d8 (5) + 3 = 8 crit", 8, 0),
        *[(rules, "2d6+3 crit", 7, 2) for rules in ("mixed", "fortitude", "lingering", "archive")],
    ],
)
def test_critical_hit_doubles_dice_only_in_5e(rules, text, total, die_count):
    rolled_sides = []
    assert roll_damage(text, rules=rules, die=lambda sides: rolled_sides.append(sides) or 2).total == total
    assert len(rolled_sides) == die_count


@pytest.mark.parametrize(
    "text",
    [
        *["8 from Goblin 2", "8 fier + 2", "8 [fire 2]", "12 1/2", "12 = 5", "12 twenty", "d6ro", "2d6r1"],
        *["12 not magical", "12 no crit", "12 slashing, not silvered", "12 vulnerable", "4d6 drop lowest"],
        *["10 fire - 2 cold", "10 fire + -2 cold", "-5 fire + 3 cold", "8 fire cold", "2d6 (7)"],
    ],
)
def test_uncounted_input_is_rejected(text):
    with pytest.raises(UserError):
        roll_damage(text)


@pytest.mark.parametrize(("text", "damage_type"), [("10 fire - 2", "cold"), ("8", "fire 2"), ("8 fire", "cold")])
def test_uncounted_type_option_is_rejected(text, damage_type):
    with pytest.raises(UserError):
        roll_damage(text, damage_type)


@pytest.mark.parametrize(
    "text", ["4d6 dl1", "2d6 ro1", "2d6 mi2", "4d6 drop lowest", "2d6 doubled", "1d20 no advantage", "d20 for half"]
)
def test_roll_rejects_modifier_as_label(text):
    with pytest.raises(UserError, match="would not be counted"):
        labeled_roll.roll_labeled_amount(text, DND5E.damage_types, lambda sides: 2)


@pytest.mark.parametrize("label", ["half-orc glare", "dis-arm", "Max’s axe", "two weapons", "no cover"])
def test_roll_accepts_label_resembling_modifier(label):
    assert labeled_roll.roll_labeled_amount(f"1d20+5 {label}", DND5E.damage_types, lambda sides: 2) == (
        7,
        "1d20 (2) + 5 = 7",
        label,
    )


def generate_expression(rng, depth=0):
    """Return a random dice expression, and Python source for its value when every die rolls its maximum."""
    kind = rng.randrange(6 if depth < 3 else 3)
    count = rng.randint(2, 4)
    sides = rng.choice([4, 6, 8, 20])
    if kind == 0:
        number = rng.randint(1, 1_500)
        return rng.choice([f"{number}", f"{number:,}"]), f"{number}"
    if kind == 1:
        return f"{count}d{sides}", f"{count * sides}"
    if kind == 2:
        modifier, kept_count = rng.choice([("kh1", 1), ("kl2", 2), ("dl1", count - 1), ("mi2", count), ("ro1", count)])
        return f"{count}d{sides}{modifier}", f"{kept_count * sides}"
    left, python_source = generate_expression(rng, depth + 1)
    if kind == 3:
        return f"({left})", f"({python_source})"
    if kind == 4:
        sign, operator = rng.choice([("*", "*"), (" x ", "*"), (" × ", "*"), ("/", "//"), (" / ", "//")])
        return f"{left}{sign}{count}", f"{python_source}{operator}{count}"
    right, right_source = generate_expression(rng, depth + 1)
    sign, operator = rng.choice([("+", "+"), (" plus ", "+"), (" - ", "-"), ("−", "-")])
    return f"{left}{sign}{right}", f"{python_source}{operator}{right_source}"


def test_total_matches_python_evaluation():
    rng = Random(1)
    for _ in range(1_000):
        text, python_source = generate_expression(rng)
        assert roll_damage(text, die=lambda sides: sides).total == max(0, eval(python_source)), text


def test_breakdown_round_trips():
    rng = Random(2)
    pasted_count = 0
    for _ in range(1_000):
        suffix = rng.choice(["", " cold", " cold + 2d6!", " cold + 3d6rr<3 acid", " cold - 1", " cold crit"])
        text = f"9000 + {generate_expression(rng, 1)[0]} fire + 9000 + {generate_expression(rng, 2)[0]}{suffix}"
        original = roll_damage(text, die=lambda sides: rng.randint(1, sides))
        if original.breakdown and "counted as" not in original.breakdown and len(original.breakdown) <= 200:
            reparsed = roll_damage(original.breakdown, die=None)
            assert sum_by_type(reparsed) == sum_by_type(original), original.breakdown
            pasted_count += 1
    assert pasted_count > 300


def test_every_number_is_counted_or_rejected():
    """Use distinct powers of ten and no subtraction, so that the total identifies the numbers that were counted."""
    rng = Random(3)
    accepted_count = 0
    separators = [
        " ",
        " ",
        " + ",
        ", ",
        " and ",
        " fire ",
        " cold ",
        " fier ",
        " [acid] ",
        "[",
        "]",
        "(",
        ")",
        " magic ",
    ]
    separators += [" plus ", " from ", "; ", ". ", " damage ", " = ", ":", " & ", "!", " hp "]
    for _ in range(5_000):
        numbers = rng.sample([1, 10, 1_000, 10_000], rng.randint(2, 3))
        text = "".join(f"{number}{''.join(rng.choices(separators, k=rng.randint(1, 2)))}" for number in numbers)
        try:
            total = roll_damage(text).total
        except UserError:
            continue
        assert total == sum(numbers), text
        accepted_count += 1
    assert accepted_count > 200


FRAGMENTS = [
    *"0123456789dd%+-*/x()[]#=,.!<> ²٣ſİıK\0`~",
    *[
        "1d6",
        "2d20",
        "d20",
        "kh",
        "dl1",
        "ro",
        "rr<",
        "mi",
        "e6",
        " fire",
        " cold ",
        " and ",
        " adv",
        " half",
        " crit",
        "(3)",
        "(1, 2)",
        "->",
        " = 4",
        "999999",
        " ",
    ],
]


def test_fuzzed_text_is_rolled_or_rejected():
    rng = Random(4)
    accepted_count = 0
    rollers = [
        lambda text, die: roll_damage(text, die=die),
        lambda text, die: roll_damage("2d6 fire + 3", text, die=die),
        lambda text, die: labeled_roll.roll_labeled_amount(text, DND5E.damage_types, die),
    ]
    for _ in range(6_000):
        text = rng.choice(["", "2d6", "8 "]) + "".join(rng.choices(FRAGMENTS, k=rng.randint(1, 6)))
        for roller in rollers:
            try:
                assert abs(roller(text, lambda sides: rng.randint(1, sides)).total) <= 200_000_000
            except UserError:
                continue
            accepted_count += 1
    assert accepted_count > 1_000


@pytest.mark.parametrize("rules", RULESETS)
def test_every_ruleset_has_damage_help_topics(rules):
    assert [find_topic(RULESETS[rules], word) for word in ("resist", "knockout")] == ["damage", "nonlethal"]


@pytest.mark.parametrize(
    "text",
    [
        "2d6+3",
        "(1d8+3)*2 slashing, 4 fire - 1d4 half",
        "1d8 (5) + -1 [grave dust] crit # why",
        "3 ghost-touch cold hot",
    ],
)
def test_formatted_damage_round_trips(text):
    def roll_maximum(damage_source):
        return damage_parser.roll_damage(
            DND5E, damage_parser.parse_damage(DND5E, damage_source), lambda sides: sides
        ).damage

    assert roll_maximum(damage_parser.format_damage(DND5E, damage_parser.parse_damage(DND5E, text))) == roll_maximum(
        text
    )


@pytest.mark.parametrize(
    ("text", "expected_mean"),
    [("2d6+3", 10), ("(2d6+3)/4", 2.5), ("-1d4+9", 6.5), ("1d6!", 4.2), ("4d6kh3", 12.24), ("1d6+1 crit half", 4)],
)
def test_average_damage(text, expected_mean):
    assert damage_parser.get_average_damage(DND5E, damage_parser.parse_damage(DND5E, text)) == pytest.approx(
        expected_mean, rel=0.05
    )
