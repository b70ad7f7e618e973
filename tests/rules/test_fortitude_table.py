"""Each row of the `fortitude` injury table."""

import pytest

from tests.support.character_driver import CharacterDriver, expand_ranges

# (lowest margin, highest margin, key, name, bleed rate, sides of the row's dice)
ROWS = [
    (1, 2, "cool_scar", "Cool scar", 1, [20]),
    (3, 3, "ragged_scar", "Ragged scar", 2, [20]),
    (4, 4, "shaken", "Shaken", 1, []),
    (5, 5, "lightly_concussed", "Lightly Concussed", 1, []),
    (6, 6, "broken_digits", "Broken Digits", 0, [8, 4]),
    (7, 7, "seriously_concussed", "Seriously concussed", 0, []),
    (8, 9, "broken_appendage", "Broken Appendage", 0, [8]),
    (10, 11, "broken_limb", "Broken Limb", 1, [8]),
    (12, 13, "niggling_wound", "Niggling Wound", 1, [6]),
    (14, 15, "niggling_injury", "Niggling Injury", 2, [6]),
    (16, 16, "facial_wound", "Facial Wound", 1, [6]),
    (17, 17, "lost_eye", "Lost Eye", 0, []),
    (18, 18, "lost_digits", "Lose Digits", 2, [8, 4]),
    (19, 19, "lost_appendage", "Lost Appendage", 3, [8]),
    (20, 20, "lost_limb", "Lost Limb", 3, [8]),
    (21, 30, "mortally_wounded", "Mortally Wounded", 5, []),
    (31, 35, "lethal_injury", "Lethal Injury", 0, []),
]


def create_character(rules="fortitude", **fields):
    return CharacterDriver(rules, 100, con=14, **fields)


def fail_injury_save(margin, *, rolls=(), rules="fortitude", **hit_options):
    """Return a character who failed the injury save by `margin`. At −40 HP the DC is 50; the d20 rolls 10."""
    return create_character(rules, fort=40 - margin).apply_hit(140, rolls=[20, 10, *rolls], **hit_options)


@pytest.mark.parametrize("rules", ["fortitude", "mixed"])
@pytest.mark.parametrize(("margin", "key", "name", "bleed", "dice"), expand_ranges(ROWS))
def test_failure_margin_selects_row(rules, margin, key, name, bleed, dice):
    driver = fail_injury_save(margin, rolls=[1] * len(dice), rules=rules)
    assert [(injury.key, injury.name, injury.revealed) for injury in driver.injuries] == [(key, name, False)]
    assert driver.dice.sides == [20, 20, *dice]
    assert driver.bleed_rates == ([bleed] if bleed else [])
    assert any(wound.mortal for wound in driver.wounds) == (key == "mortally_wounded")
    assert bool(driver.fatal_rolls) == (key == "lethal_injury")
    assert name in driver.private_text
    assert f"vs DC 50, failed by {margin}" in driver.private_text
    assert (f"Bleeds {bleed} a round" in driver.private_text) == bool(bleed)
    assert name not in driver.public_text


@pytest.mark.parametrize("margin", [0, -1])
def test_meeting_dc_causes_no_injury(margin):
    driver = fail_injury_save(margin, type="slashing")
    assert (driver.injuries, driver.wounds, driver.scars) == ((), (), ())
    assert "No injury" in driver.private_text
    assert "failed" not in driver.private_text


def test_keys_are_listed_in_table_order():
    driver = create_character()
    assert list(driver.rules.injuries.get_injury_names(driver.context).items()) == [(row[2], row[3]) for row in ROWS]


@pytest.mark.parametrize("damage_type", ["slashing", "piercing", "bludgeoning", ""])
@pytest.mark.parametrize(("margin", "dice"), [(row[0], row[5]) for row in ROWS])
def test_scar_kind_depends_on_margin_and_damage_type(margin, dice, damage_type):
    if margin >= 12:
        expected = ["major"]
    elif margin >= 6:
        expected = ["minor"] if damage_type in ("slashing", "piercing") else []
    else:
        expected = {1: ["cool"], 3: ["ugly"]}.get(margin, [])
    assert [scar.kind for scar in fail_injury_save(margin, rolls=[1] * len(dice), type=damage_type).scars] == expected


SCAR_LOCATIONS = [
    (1, 1, "head or neck"),
    (2, 2, "right hand"),
    (3, 3, "left hand"),
    (4, 5, "right arm"),
    (6, 7, "left arm"),
    (8, 10, "right leg"),
    (11, 13, "left leg"),
    (14, 20, "torso"),
]


@pytest.mark.parametrize(("key", "scar"), [("cool_scar", "a cool scar"), ("ragged_scar", "an ugly scar")])
@pytest.mark.parametrize(("face", "location"), expand_ranges(SCAR_LOCATIONS))
def test_scar_location_by_face(key, scar, face, location):
    driver = create_character().add_injury(key, rolls=[face])
    assert (driver.last_injury.body_part, driver.last_injury.severed) == (location, False)
    assert driver.scars[0].description == f"{scar} ({location})"


@pytest.mark.parametrize(
    ("key", "upper", "lower", "condition"),
    [
        ("broken_appendage", "hand", "foot", "broken"),
        ("broken_limb", "arm", "leg", "broken"),
        ("lost_appendage", "hand", "foot", "lost"),
        ("lost_limb", "arm", "leg", "lost"),
    ],
)
@pytest.mark.parametrize("face", range(1, 9))
def test_limb_or_appendage_by_face(key, upper, lower, condition, face):
    body_part = [f"right {upper}", f"left {upper}", f"right {lower}", f"left {lower}"][(face - 1) // 2]
    driver = create_character().add_injury(key, rolls=[face])
    assert (driver.last_injury.body_part, driver.last_injury.severed) == (body_part, condition == "lost")
    assert driver.injury_effect_text == ""  # the title already has `body_part`


DIGITS = [
    (1, 1, "right hand", True, [0, 0, 1, 2]),
    (2, 2, "left hand", True, [0, 0, 1, 2]),
    (3, 3, "right hand", False, [1, 2, 3, 4]),
    (4, 4, "left hand", False, [1, 2, 3, 4]),
    (5, 6, "right foot", False, [1, 2, 3, 4, 5]),
    (7, 8, "left foot", False, [1, 2, 3, 4, 5]),
]


@pytest.mark.parametrize("key", ["broken_digits", "lost_digits"])
@pytest.mark.parametrize(("face", "body_part", "thumb", "counts"), expand_ranges(DIGITS))
def test_digit_location_and_count_by_face(key, face, body_part, thumb, counts):
    for count_face, count in enumerate(counts, 1):
        driver = create_character().add_injury(key, rolls=[face, count_face])
        assert driver.dice.sides == [8, len(counts)]
        assert (driver.last_injury.body_part, driver.last_injury.thumb, driver.last_injury.digits) == (
            body_part,
            thumb,
            count,
        )
        assert driver.last_injury.severed == (key == "lost_digits")


@pytest.mark.parametrize(
    ("key", "faces", "effect"),
    [
        ("lost_digits", (1, 1), "Thumb lost."),
        ("lost_digits", (1, 4), "Thumb and 2 fingers lost."),
        ("broken_digits", (3, 1), "1 finger broken."),
        ("broken_digits", (5, 5), "5 toes broken."),
    ],
)
def test_digit_injury_effect_text(key, faces, effect):
    assert create_character().add_injury(key, rolls=faces).injury_effect_text == effect


@pytest.mark.parametrize(
    ("face", "body_part"), expand_ranges([(1, 1, "nose"), (2, 2, "right ear"), (3, 3, "left ear")])
)
def test_facial_wound_severs_nose_or_ear(face, body_part):
    driver = create_character().add_injury("facial_wound", rolls=[face])
    assert (driver.last_injury.body_part, driver.last_injury.severed) == (body_part, True)


@pytest.mark.parametrize("face", [4, 5, 6])
def test_facial_gash_is_repeatable(face):
    driver = create_character().add_injury("facial_wound", rolls=[face]).add_injury("facial_wound", rolls=[face])
    assert [(injury.body_part, injury.severed) for injury in driver.injuries] == [("face", False)] * 2
    assert "scar" in driver.injury_effect_text


@pytest.mark.parametrize(
    ("face", "stat_name"),
    list(enumerate(["max HP", "Fortitude saves", "Reflex saves", "Will saves", "Acrobatics", "Athletics"], 1)),
)
def test_niggling_wounds_stack(face, stat_name):
    driver = create_character().add_injury("niggling_wound", rolls=[face]).add_injury("niggling_wound", rolls=[face])
    assert driver.injury_effect_text == f"−2 {stat_name}."
    assert driver.penalties == [f"−4 {stat_name} (Niggling Wound, Niggling Wound)"]
    expected_by_face = {1: (96, 96, 0), 2: (100, 100, -4)}
    assert (driver.hp, driver.max_hp, driver.fort) == expected_by_face.get(face, (100, 100, 0))


@pytest.mark.parametrize(
    ("face", "stat_name"),
    list(enumerate(["Strength", "Dexterity", "Constitution", "Intelligence", "Wisdom", "Charisma"], 1)),
)
def test_niggling_injury_reduces_ability_until_removed(face, stat_name):
    driver = create_character().add_injury("niggling_injury", rolls=[face])
    assert driver.penalties == [f"−2 {stat_name} (Niggling Injury)"]
    assert (driver.con, driver.fort, driver.max_hp) == ((12, -1, 100) if face == 3 else (14, 0, 100))
    assert (driver.remove_last_injury().con, driver.fort, driver.wounds, driver.scars) == (14, 0, (), ())


def test_niggling_wound_leaves_at_least_one_max_hp():
    driver = CharacterDriver("fortitude", 2).add_injury("niggling_wound", rolls=[1])
    assert (driver.max_hp, driver.status) == (1, "able")


@pytest.mark.parametrize(
    ("key", "lines"),
    [
        ("shaken", ["−2 physical actions"]),
        ("lightly_concussed", ["−2 mental actions", "DC 5 + spell level"]),
        ("seriously_concussed", ["−8 mental actions", "DC 15 + spell level"]),
        ("lost_eye", ["−4 ranged attacks", "−4 Perception by sight"]),
    ],
)
def test_duplicate_injury_penalties_do_not_stack(key, lines):
    penalties = create_character().add_injury(key).add_injury(key).penalties
    assert all(line in penalty for line, penalty in zip(lines, penalties, strict=True))


def test_only_worst_concussion_penalty_applies():
    driver = create_character().add_injury("lightly_concussed").add_injury("seriously_concussed")
    assert driver.penalties[0] == "−8 mental actions (Seriously concussed)"


@pytest.mark.parametrize(("key", "dice"), [(row[2], row[5]) for row in ROWS[:-1]])
def test_only_shock_and_concussion_end_at_full_hp(key, dice):
    ends_at_full_hp = key in ("shaken", "lightly_concussed", "seriously_concussed")
    driver = create_character().apply_hit(10).add_injury(key, rolls=[3] * len(dice))
    assert ("full HP" in driver.injury_ending_text) == ends_at_full_hp
    assert driver.apply_healing(9).injury_keys == [key]
    assert driver.apply_healing(1).injury_keys == ([] if ends_at_full_hp else [key])


def test_only_edit_to_full_hp_ends_shock():
    assert create_character().apply_hit(1).add_injury("shaken").edit_fields(hp=100).injury_keys == []
    assert create_character().add_injury("shaken").edit_fields(level=2).injury_keys == ["shaken"]


def test_body_part_is_not_lost_twice():
    driver = (
        create_character()
        .add_injury("lost_limb", rolls=[1])
        .add_injury("lost_limb", rolls=[1])
        .add_injury("lost_limb", rolls=[1])
    )
    assert [injury.body_part for injury in driver.injuries] == ["right arm", "left arm", ""]
    assert driver.bleed_rates == [3, 3, 3]
    assert "already gone" in driver.private_text


@pytest.mark.parametrize(
    ("first", "second", "body_part"),
    [
        (("lost_limb", 1), ("broken_limb", 1), "left arm"),
        (("lost_limb", 3), ("lost_appendage", 3), "right hand"),
        (("lost_limb", 5), ("broken_appendage", 5), "left foot"),
        (("lost_limb", 1), ("cool_scar", 2), "left hand"),
        (("lost_appendage", 1), ("broken_digits", 3, 1), "left hand"),
        (("lost_appendage", 1), ("broken_digits", 1, 1), "left hand"),
        (("lost_appendage", 1), ("lost_limb", 1), "right arm"),
        (("broken_limb", 1), ("lost_limb", 1), "right arm"),
        (("lost_digits", 3, 4), ("lost_appendage", 1), "right hand"),
        (("lost_digits", 1, 1), ("lost_appendage", 1), "right hand"),
        (("lost_digits", 3, 4), ("lost_digits", 3, 1), "left hand"),
        (("broken_digits", 3, 4), ("lost_digits", 3, 1), "right hand"),
        (("lost_digits", 1, 1), ("lost_digits", 1, 4), "left hand"),
        (("lost_digits", 1, 1), ("lost_digits", 3, 4), "right hand"),
        (("lost_digits", 5, 5), ("lost_digits", 5, 1), "left foot"),
        (("facial_wound", 2), ("facial_wound", 2), "left ear"),
        (("facial_wound", 1), ("facial_wound", 1), ""),
        (("lost_eye",), ("lost_eye",), "left eye"),
    ],
)
def test_earlier_injury_constrains_body_part(first, second, body_part):
    first_key, *first_faces = first
    second_key, *second_faces = second
    assert (
        create_character()
        .add_injury(first_key, rolls=first_faces)
        .add_injury(second_key, rolls=second_faces)
        .last_injury.body_part
        == body_part
    )


def test_eye_side_uses_random_roll():
    driver = create_character().add_injury("lost_eye", random_rolls=[2])
    assert (driver.last_injury.body_part, driver.dice.random_sides) == ("left eye", [2])


def test_lost_digits_are_capped_at_remaining_count():
    driver = create_character().add_injury("lost_digits", rolls=[3, 3]).add_injury("lost_digits", rolls=[1, 4])
    assert (driver.last_injury.body_part, driver.last_injury.thumb, driver.last_injury.digits) == (
        "right hand",
        True,
        1,
    )


def test_thumb_result_removes_only_fingers_when_thumbs_are_lost():
    driver = (
        create_character()
        .add_injury("lost_digits", rolls=[1, 1])
        .add_injury("lost_digits", rolls=[2, 1])
        .add_injury("lost_digits", rolls=[1, 3])
    )
    assert (driver.last_injury.body_part, driver.last_injury.thumb, driver.last_injury.digits) == (
        "right hand",
        False,
        1,
    )
    assert "already gone" in driver.add_injury("lost_digits", rolls=[1, 1]).injury_effect_text
