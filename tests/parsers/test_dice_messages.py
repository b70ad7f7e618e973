"""Parsing of other dice bots' messages. The samples are synthetic and follow those bots' formats."""

from random import Random

import pytest

from bot.parsers.dice_messages.amount_text import MAX_AMOUNT_TEXT_LENGTH
from bot.parsers.dice_messages.labels import RollKind
from bot.parsers.dice_messages.results import MAX_RESULTS, MessageRollResult, parse_message_results
from bot.parsers.dice_messages.rolls import MessageSection
from bot.rules import DAMAGE_TYPES
from bot.rules.dice import amounts

AMOUNTS_BY_MESSAGE = {
    "**Result**: 2d6 (3, **6**) + 2\n**Total**: 11": "11",
    "<@1>  :game_die:\n**Damage**: 2d6 (3, **6**) + 2 [fire]\n**Total**: 11": "11 fire",
    "**DC 15 = 3 tries**: 1d4 (2)\n**Total**: 2": "2",
    "**Damage**: 1d8 (5) + 3 [slashing] + 1d6 (2) [fire] = `10`": "8 slashing + 2 fire",
    "**Damage**: 1d8 (5) [slashing] + 1d6 (2) [fire] + 1d4 (3) [slashing] + 1 = `11`": "9 slashing + 2 fire",
    "**Damage (CRIT!)**: 2d8 (5, **8**) + 3 [magical piercing] = `16`": "16 piercing magic critical",
    "**Damage**: 2d6ro<3 (~~**1**~~, 2, 4) [slashing] + 1d4 (3) [cold] = `9`": "6 slashing + 3 cold",
    "**Damage**: 2d6mi2 (1 -> 2, 5) [fire] + 1d4 (3) [void] = `10`": "7 fire + 3 void",
    "**Damage (CRIT!)**: (1d8 (6) + 2 [piercing] + 1d4 (3) [acid]) * 2 = `22`": "16 piercing + 6 acid critical",
    "**Result**: 2 * (1d8 (6) [piercing] + 1d4 (3) [acid])\n**Total**: 18": "12 piercing + 6 acid",
    "**Damage**: (27) / 2 [fire] = `13`": "13 fire",
    "**Damage**: (7 [fire] + 9 [radiant]) / 2 = `8`": "4 fire + 4 radiant",
    "**Damage**: (1d6 (4), 1d6 (2))kh1 [cold] = `4`": "4 cold",
    "**Damage**: 1d4 (1) - 3 [bludgeoning] = `-2`": "0",
    "**Damage**: 1d6 (4) [starlight] = `4`": "4 [starlight]",
    "**Fire Bolt**: 1d10 (7)\n**Total**: 7": "7 fire",
    "**fire**: 1d10 (7) [cold]\n**Total**: 7": "7 cold",
    "**silvered slashing, good luck**: 1d10 (7)\n**Total**: 7": "7 slashing silver",
    "**cold iron dagger**: 1d4 (2)\n**Total**: 2": "2 cold iron",
    "**against the fire giant**: 1d10 (7)\n**Total**: 7": "7",
    "**necrotic, no healing**: 1d10 (7)\n**Total**: 7": "7 necrotic",
    "**fire and cold**: 1d10 (7)\n**Total**: 7": "7",
    "🎲 **Fire Giant** Request: `s 1d6+1` = **4**": "4",
    "🎲 **Name** Request: `1d6` Roll: `[4]` = **4** Reason: `acid splash`": "4 acid",
    "🎲 **Name** Request: `(cold) 1d6` **cold**: Roll: `[4]` = **4**": "4 cold",
    "Name Request: `[1d6]` Roll: `[4]` Result: `4` Reason: `acid`": "4 acid",
    "` 9 ` ⟵ [**6**, 2] 2d6 + 1": "9",
    "'poison', ` 4.5 ` ⟵ [**6**, 3] 2d6 / 2": "4 poison",
    "8 # fire": "8 fire",
    "**Damage**: 1d8 (5) [slashing] + 1d6 (2) [fire] = `3`": "3",
    "**Damage**: 1d8 (5) + 3 [slashing] = `4`": "4 slashing",
    "**Damage**: 1d8 (5) [fire] + 1d4 (1) - 3 [cold] = `3`": "3",
    "**Damage**: 8 [half fire] = `8`": "8 fire",
    "**Damage (CRIT!)**: ??? = `12`": "12 critical",
    f"**Damage**: 90d6 ({', '.join(['**6**'] * 90)}) [fire] + 2 [cold] = `542`": "540 fire + 2 cold",
    "🎲 **Name** Request: `2d6+2` Roll: `[6, 3]` = **11** ": "11",
    "2d6+3  fire": "2d6+3 fire",
}
MESSAGES_WITHOUT_RESULT = [
    "",
    "3 goblins attack",
    "-5",
    "🎲 **Name** Request: `3d10 t7` Roll: `[9, 8, 2]` = **2** successes",
    "**To Hit**: 1d20 (15) + 5 = `20`",
    "**Result**: 1d4 (1) - 3\n**Total**: -2",
    "**Total**: 2.5",
    "**Total**: 1000001",
    f"**Total**: {'9' * 5000}",
    "**Damage**: 1d8 (5) = `²`",
]


def parse_message(text, heading=""):
    return parse_message_results([MessageSection(heading, text)], DAMAGE_TYPES)


@pytest.mark.parametrize(("text", "expected_amount"), AMOUNTS_BY_MESSAGE.items(), ids=range(len(AMOUNTS_BY_MESSAGE)))
def test_roll_is_formatted_as_amount(text, expected_amount):
    assert parse_message(text) == [MessageRollResult(expected_amount)]


@pytest.mark.parametrize("text", MESSAGES_WITHOUT_RESULT, ids=range(len(MESSAGES_WITHOUT_RESULT)))
def test_message_without_valid_roll_has_no_result(text):
    assert parse_message(text) == []


def test_sum_includes_rolls_beyond_max_results():
    results = parse_message("\n".join(f"**Damage**: {number} = `{number}`" for number in range(100)))
    assert [result.amount for result in results] == [*map(str, range(MAX_RESULTS - 1)), "4950"]


@pytest.mark.parametrize(
    ("line", "expected_amount"),
    [
        ("**Damage**: (2d6 (4, 5) [fire]) / 2 + 1d4 (3) [cold] = `7`", "4 fire + 3 cold"),
        ("**Damage**: ((27) / 2 [fire]) / 2 = `6`", "6 fire"),
        ("**Damage**: (1d6 (4) [fire]) * 2 = `8`", "8 fire"),
        ("**Damage**: 3 [piercing] + (1d6 (4) [poison]) * 0 = `3`", "3 piercing + 0 poison"),
        ("**Damage (CRIT!)**: (2d6 (4, 4) [fire]) / 2 = `4`", "4 fire critical"),
        ("**Damage (CRIT!)**: ((1d6 (4) [fire]) * 2) * 2 = `16`", "16 fire critical"),
    ],
)
def test_defences_that_avrae_applied_are_skipped(line, expected_amount):
    assert parse_message(line) == [MessageRollResult(expected_amount, skip_defences=True)]


@pytest.mark.parametrize(
    ("text", "expected_kind"),
    [
        ("**Result**: 1d4 (3) + 2 [healing]\n**Total**: 5", RollKind.HEALING),
        ("**Result**: -5 [heal]\n**Total**: -5", RollKind.HEALING),
        ("**Healing Word**: 1d4 (3) + 2\n**Total**: 5", RollKind.HEALING),
        ("**Damage**: -(1d4 (3) + 2) [magical heal] = `-5`", RollKind.HEALING),
        ("**Damage**: (5 [fire]) * -1 = `-5`", RollKind.HEALING),
        ("**THP**: 1d4 (1) + 4 = `5`", RollKind.TEMPORARY_HP),
        ("🎲 **Name** Request: `1d6` Roll: `[5]` = **5** Reason: `healing potion`", RollKind.POTION),
        ("'temp hp', ` 5 ` ⟵ [5] 1d6", RollKind.TEMPORARY_HP),
        ("5 [healing]", RollKind.HEALING),
        ("5 thp", RollKind.TEMPORARY_HP),
    ],
)
def test_healing_and_temporary_hp_kinds_are_detected(text, expected_kind):
    assert parse_message(text) == [MessageRollResult("5", expected_kind)]


def build_kobold_field(name, expression, total):
    return name, f"{expression}\n[1]\n total = `{total}`"


def build_beyond20_field(name, emoji, expression="1d8"):
    return f"**{name} :** {emoji}" if name else emoji, f"||:game_die: {expression} :arrow_right: (1)||"


MESSAGES = {
    "avrae iterations": (
        [("", "acid: Rolling 2 iterations...\n1d4 (3) = `3`\n1d4 (3) = `3`\n6 total.")],
        [("3 acid", ""), ("3 acid", ""), ("6 acid", "Sum of all 2")],
    ),
    "avrae omitted iterations": (
        [("", "Rolling 90 iterations...\n1d4 (3) [acid] = `3`\n[89 results omitted for output size.]\n230 total.")],
        [("3 acid", ""), ("230 acid", "Sum of all")],
    ),
    "avrae shared roll": (
        [("Meta", "**Damage**: 2d6 (4, 5) [fire] = `9`\n**DC**: 13"), ("Orc", "**Damage**: (9) / 2 [fire] = `4`")],
        [("4 fire", "Orc")],
    ),
    "avrae targets": (
        [("Orc", "**Damage**: 2 [fire] = `2`"), ("** **", "**Damage**: 3 = `3`"), ("Imp", "**Damage**: 4 = `4`")],
        [
            ("2 fire", "Orc"),
            ("3", "Orc"),
            ("4", "Imp"),
            ("2 fire + 3 [untyped]", "Sum for Orc"),
            ("2 fire + 7 [untyped]", "Sum of all 3"),
        ],
    ),
    "dice maiden set": (
        [
            (
                "",
                "Request: `2 1d6`\n**Set 1**: Roll: `[2]` = **2**\n**Set 2**: Roll: `[2]` = **2**\n"
                "**Total: 4** Reason: `cold`",
            )
        ],
        [("2 cold", ""), ("2 cold", ""), ("4 cold", "Sum of all 2")],
    ),
    "kobold critical strike": (
        [
            build_kobold_field("To Hit Critical Hit!", "1d20+7", 27),
            build_kobold_field("Damage", "1d8+4", "14 P"),
            build_kobold_field("Damage 2", "1d6", "6 fire"),
        ],
        [("14 piercing + 6 fire critical", "")],
    ),
    "kobold outcomes": (
        [build_kobold_field("Success Damage", "1d8", "5 cold"), build_kobold_field("Failure Damage", "1", "1 cold")],
        [("5 cold", "Success"), ("1 cold", "Failure")],
    ),
    "kobold persistent damage": (
        [build_kobold_field("Damage", "1d8", "5 fire"), build_kobold_field("Burning", "1d6", "1 persistent fire")],
        [("5 fire + 1d6 persistent fire", "")],
    ),
    "kobold doubled persistent damage": (
        [("Damage", "1d6\n([4]) * 2\n total = `8 persistent acid`")],
        [("(1d6)*2 persistent acid", "")],
    ),
    "kobold splash and precision": (
        [
            build_kobold_field("Damage", "1d8", "5 fire"),
            build_kobold_field("Damage 2", "1d6", "3 precision"),
            build_kobold_field("Damage 3", "1", "1 fire splash"),
        ],
        [("5 fire + 3 precision + 1 [fire splash]", "")],
    ),
    "kobold check": ([build_kobold_field("Ash rolled Athletics", "1d20+7", 12)], []),
    "kobold plain roll": ([build_kobold_field("Fire Giant rolled some dice!", "2d6", 7)], [("7", "")]),
    "beyond20 critical hit": (
        [
            build_beyond20_field("", ":two::five: :green_circle:", "1d20 + 5"),
            build_beyond20_field("Piercing Damage", ":keycap_ten:"),
            build_beyond20_field("Sneak Attack Damage", ":four:"),
            build_beyond20_field("Fire Damage", ":two:"),
            build_beyond20_field("Piercing Critical Damage", ":three:"),
            build_beyond20_field("Total Damage", ":one::six:"),
            build_beyond20_field("Total Critical Damage", ":three:"),
        ],
        [("17 piercing + 2 fire critical", "")],
    ),
    "beyond20 versatile weapon": (
        [
            build_beyond20_field("Slashing Damage", ":five:"),
            build_beyond20_field("Slashing (Two-Handed) Damage", ":nine:"),
            build_beyond20_field("Cold Damage", ":one:"),
        ],
        [("5 slashing + 1 cold", "One-handed"), ("9 slashing + 1 cold", "Two-handed")],
    ),
    "beyond20 different total": (
        [
            build_beyond20_field("Thunder Damage", ":five:"),
            build_beyond20_field("Thunder Damage", ":six:"),
            build_beyond20_field("Total Damage", ":five:"),
        ],
        [("5 thunder", "")],
    ),
    "beyond20 check": ([build_beyond20_field("", ":one::two:", "1d20 + 2")], []),
}


@pytest.mark.parametrize(("fields", "expected"), MESSAGES.values(), ids=MESSAGES)
def test_multi_roll_message_yields_hits_and_sums(fields, expected):
    results = parse_message_results([MessageSection(*field) for field in fields], DAMAGE_TYPES)
    assert results == [MessageRollResult(amount, heading=heading) for amount, heading in expected]


@pytest.mark.parametrize(
    "fields",
    [
        [build_kobold_field("Healing", "1d8", 7)],
        [build_beyond20_field("Healing", ":four:"), build_beyond20_field("Disciple of Life", ":three:")],
        [("Hit Dice", ""), build_beyond20_field("", ":seven:")],
    ],
)
def test_healing_field_yields_healing_result(fields):
    assert parse_message_results([MessageSection(*field) for field in fields], DAMAGE_TYPES) == [
        MessageRollResult("7", RollKind.HEALING)
    ]


def test_deep_nesting_preserves_total_and_type():
    assert parse_message(f"**Damage**: {'(' * 1500}4 [fire]{')' * 1500} = `4`") == [MessageRollResult("4 fire")]


def test_random_attack_preserves_subtotal_per_type():
    rng = Random(1)
    for _ in range(200):
        faces_by_type = {
            damage_type: rng.choices(range(1, 7), k=rng.randint(1, 9)) for damage_type in rng.sample(DAMAGE_TYPES, 3)
        }
        formatted_terms = [
            f"{len(kept_faces) + 1}d6kh{len(kept_faces)} (~~1~~, {', '.join(map(str, kept_faces))}) [{damage_type}]"
            for damage_type, kept_faces in faces_by_type.items()
        ]
        line = f"**Damage**: {' + '.join(formatted_terms)} = `{sum(map(sum, faces_by_type.values()))}`"
        assert parse_message(line) == [
            MessageRollResult(
                " + ".join(f"{sum(kept_faces)} {damage_type}" for damage_type, kept_faces in faces_by_type.items())
            )
        ]


def mutate_text(rng, text):
    fragments = [*"*~`[]()=-+/#,:\\\n 0٣²İ🎲\ud800", "d6", "9" * 12, " fire", " adv", "[half]", "[x y]", ", halved to "]
    for _ in range(rng.randint(1, 4)):
        index = rng.randrange(len(text) + 1)
        text = text[:index] + rng.choice(["", *fragments]) + text[index + rng.randint(0, 3) :]
    return text


def assert_mutated_messages_are_valid(seed, iteration_count):
    rng = Random(seed)
    for _ in range(iteration_count):
        if rng.random() < 0.7:
            heading, text = "", mutate_text(rng, rng.choice(list(AMOUNTS_BY_MESSAGE)))
        else:
            heading = "🎲 10 " + mutate_text(rng, "magic fire at the door")
            text = mutate_text(rng, "1d8 (5) + 3 slashing + 1d6 (2) fire = 10")
        for result in parse_message(text, heading):
            amount = amounts.parse_amount(result.amount, DAMAGE_TYPES)
            if heading or "**" in text:
                assert len(result.amount) <= MAX_AMOUNT_TEXT_LENGTH, text
                assert not amount.has_dice, text
            if heading:
                assert sum(part.expression.bounds[0] for part in amount.terms) == 10, (heading, text)
                assert amounts.HALF not in amount.tags, (heading, text)


def test_mutated_message_yields_only_valid_amounts():
    assert_mutated_messages_are_valid(seed=1, iteration_count=2_000)


def test_newline_in_roll_title_preserves_total():
    assert parse_message("3 + 6 #", "🎲 10 at the\ndoor") == [MessageRollResult("10")]


def test_only_first_roll_embed_is_parsed():
    assert parse_message_results([MessageSection(f"🎲 {total} fire", "") for total in (4, 5)], DAMAGE_TYPES) == [
        MessageRollResult("4 fire")
    ]
