"""The d100 table of `lingering`: rows, penalties and cures."""

import pytest

from tests.support.character_driver import CharacterDriver, expand_ranges

# (lowest roll, highest roll, key, name, minimum curing spell amount, sides of the row's dice)
ROWS = [
    (1, 2, "lost_eye", "Lose an eye", 16, []),
    (3, 4, "lost_arm", "Lose an arm or hand", 16, []),
    (5, 6, "lost_leg", "Lose a foot or leg", 16, []),
    (7, 8, "lost_ear", "Lose an ear", 16, []),
    (9, 15, "blurred_vision", "Blurred vision", 16, []),
    (16, 20, "broken_arm", "Broken arm or hand", 16, []),
    (21, 25, "broken_leg", "Broken foot or leg", 16, []),
    (26, 30, "ringing_ears", "Ringing ears", 16, [6]),
    (31, 35, "limp", "Limp", 16, []),
    (36, 40, "lost_finger", "Lose a finger", 16, []),
    (41, 45, "broken_finger", "Break a finger", 16, []),
    (46, 50, "broken_item", "Break an item", None, [10]),
    (51, 60, "festering_wound", "Festering Wound", 11, []),
    (61, 65, "open_wound", "Open Wound", 11, []),
    (66, 70, "skull_fracture", "Skull Fracture", 11, []),
    (71, 75, "punctured_lung", "Punctured Lung", 11, []),
    (76, 80, "internal_injury", "Internal Injury or Broken Ribs", 11, []),
]


def create_lingering_character(**fields):
    return CharacterDriver("lingering", 20, **fields)


@pytest.mark.parametrize(("face", "key", "name", "minimum_spell", "dice"), expand_ranges(ROWS))
def test_roll_selects_row_and_cure_requires_minimum_spell(face, key, name, minimum_spell, dice):
    driver = create_lingering_character().apply_hit(25, rolls=[face, *[1] * len(dice)])
    assert [(injury.key, injury.name, injury.revealed) for injury in driver.injuries] == [(key, name, False)]
    assert (driver.state, driver.wounds, driver.dice.sides) == ((0, "dying"), (), [100, *dice])
    assert driver.last_injury.severed == key.startswith("lost_")
    assert name in driver.private_text
    assert name not in driver.public_text
    assert (f"a spell that heals {minimum_spell}+" in driver.injury_ending_text) == bool(minimum_spell)
    assert driver.apply_healing(99, "potion").apply_healing(99, "mundane").apply_healing(
        99, "temporary"
    ).injury_keys == [key]
    assert driver.apply_healing(minimum_spell - 1 if minimum_spell else 99, "spell").injury_keys == [key]
    assert driver.apply_healing(minimum_spell or 99, "spell").injury_keys == ([] if minimum_spell else [key])


@pytest.mark.parametrize("face", range(81, 101))
def test_high_roll_adds_no_injury(face):
    driver = create_lingering_character().apply_hit(20, rolls=[face])
    assert (driver.status, driver.injuries) == ("dying", ())
    assert "No lingering injury" in driver.private_text


def test_keys_are_listed_in_table_order():
    driver = create_lingering_character().apply_hit(20, rolls=[90])
    assert list(driver.rules.injuries.get_injury_names(driver.context)) == [row[2] for row in ROWS]
    assert list(driver.roll_choices) == [*(row[2] for row in ROWS), "nothing"]


def test_spell_cures_every_injury_within_its_amount():
    driver = (
        create_lingering_character()
        .add_injury("limp")
        .add_injury("open_wound")
        .add_injury("skull_fracture")
        .add_injury("broken_item", rolls=[1])
    )
    assert driver.apply_healing(16, "spell").injury_keys == ["broken_item"]


@pytest.mark.parametrize(
    ("face", "item"),
    expand_ranges([(1, 1, "a weapon"), (2, 2, "armor or a shield"), (3, 10, "not a weapon or a shield")]),
)
def test_broken_item_by_face(face, item):
    assert (
        create_lingering_character()
        .add_injury("broken_item", rolls=[face])
        .injury_effect_text.endswith(f"It is {item}.")
    )


@pytest.mark.parametrize(
    ("key", "aid", "lines"),
    [
        ("lost_eye", "", ["−5 Perception by sight", "−2 attack rolls"]),
        ("lost_arm", "", ["two-handed"]),
        ("lost_arm", "prosthetic", []),
        ("lost_leg", "", ["−5 Dexterity checks to balance", "Speed Low, and slowed"]),
        ("lost_leg", "cane", ["−5 Dexterity checks to balance", "Speed Low ("]),
        ("lost_leg", "crutch", ["−5 Dexterity checks to balance", "Speed Low ("]),
        ("lost_leg", "prosthetic", ["−5 Dexterity checks to balance"]),
        ("lost_ear", "", ["−5 Perception by hearing"]),
        ("blurred_vision", "", ["−5 Perception (", "−2 ranged attack"]),
        ("broken_arm", "", ["two-handed"]),
        ("broken_leg", "", ["−5 Dexterity checks to balance", "Speed one level lower"]),
        ("broken_leg", "cane", ["−5 Dexterity checks to balance"]),
        ("broken_leg", "crutch", ["−5 Dexterity checks to balance"]),
        ("ringing_ears", "", ["−5 Perception by hearing"]),
        ("limp", "", ["Speed one level lower"]),
        ("lost_finger", "", ["−2 Sleight of Hand and fine tools with the right hand"]),
        ("broken_finger", "", ["−2 Sleight of Hand and fine tools with the right hand"]),
        ("broken_item", "", []),
        ("festering_wound", "", []),
        ("open_wound", "", []),
        ("skull_fracture", "", ["DC 10 Stamina"]),
        ("punctured_lung", "", ["move or a Major action"]),
        ("internal_injury", "", ["DC 10 Stamina"]),
    ],
)
def test_penalties_depend_on_injury_and_aid(key, aid, lines):
    driver = (
        create_lingering_character()
        .add_injury(key, rolls=[1] * (key in ("ringing_ears", "broken_item")))
        .update_injury_values(aid=aid or "none")
    )
    assert all(line in penalty for line, penalty in zip(lines, driver.penalties, strict=True))


def test_only_distinct_injury_penalties_stack():
    driver = (
        create_lingering_character().add_injury("lost_ear").add_injury("lost_ear").add_injury("ringing_ears", rolls=[1])
    )
    assert [line.split()[0] for line in driver.penalties] == ["−10"]


def test_turn_reminders_require_consciousness():
    driver = create_lingering_character().add_injury("limp")
    assert driver.rules.list_reminders(driver.character) == []
    stamina, lung = driver.rules.list_reminders(
        driver.add_injury("skull_fracture").add_injury("internal_injury").add_injury("punctured_lung").character
    )
    assert "DC 10 Stamina" in stamina
    assert "Major action" in lung
    assert driver.rules.list_reminders(driver.apply_hit(20, rolls=[90]).character) == []


@pytest.mark.parametrize(
    ("key", "random_faces", "body_part"),
    [
        ("lost_arm", [1, 1], "right arm"),
        ("lost_arm", [2, 2], "left hand"),
        ("lost_leg", [1, 2], "right leg"),
        ("broken_leg", [2, 1], "left foot"),
        ("lost_ear", [2], "left ear"),
    ],
)
def test_body_part_is_rolled_randomly(key, random_faces, body_part):
    driver = create_lingering_character().add_injury(key, random_rolls=random_faces)
    assert driver.rules.injuries.format_title(driver.last_injury).endswith(f"({body_part})")


@pytest.mark.parametrize(("key", "body_part"), [("lost_eye", "eye"), ("lost_ear", "ear"), ("lost_arm", "arm")])
def test_body_part_is_not_lost_twice(key, body_part):
    driver = create_lingering_character().add_injury(key).add_injury(key).add_injury(key)
    assert [injury.body_part for injury in driver.injuries] == [f"right {body_part}", f"left {body_part}", ""]
    assert f"No {body_part} is left" in driver.private_text


def test_five_lost_fingers_count_as_lost_hand():
    driver = create_lingering_character()
    for _ in range(4):
        driver.add_injury("lost_finger")
    assert not any("two-handed" in line for line in driver.penalties)
    assert driver.add_injury("lost_finger").last_injury.body_part == "right hand"
    assert any("two-handed" in line for line in driver.penalties)
    assert not any("two-handed" in line for line in driver.update_injury_values(aid="prosthetic").penalties)
    assert driver.add_injury("broken_finger").last_injury.body_part == "left hand"


def test_second_punctured_lung_causes_dying_without_roll():
    driver = create_lingering_character().add_injury("punctured_lung")
    assert driver.state == (20, "able")
    assert driver.add_injury("punctured_lung").state == (0, "dying")
    assert [injury.body_part for injury in driver.injuries] == ["right lung", "left lung"]


def test_second_punctured_lung_ends_stability():
    assert (
        create_lingering_character()
        .apply_hit(20, rolls=[71])
        .give_first_aid(rolls=[15])
        .add_injury("punctured_lung")
        .status
        == "dying"
    )
