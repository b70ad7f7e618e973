from io import BytesIO
from typing import Any

from PIL import Image, ImageChops

from bot.rules.core.character import Character, Injury, Scar
from bot.rules.core.effect import BLEEDING, Effect
from bot.rules.games.fortitude import table
from bot.views.body_chart import render_body_chart
from bot.views.body_chart_alt_text import MAX_ALT_TEXT_LENGTH

ROLLED_BODY_PARTS = {
    part for location_table in (table.SCAR_LOCATIONS, table.FACE, table.LIMBS) for _, _, part in location_table.rows
}
BODY_PARTS = sorted(
    ROLLED_BODY_PARTS | {f"{side} {part}" for side in ("left", "right") for part in ("eye", "lung", "foot")}
)


def build_character(*injuries: Injury, name: str = "Ada", **fields: Any) -> Character:
    return Character(1, name, 5, 10, injuries=injuries, **fields)


def get_changed_bbox(character: Character) -> tuple[int, int, int, int]:
    blank, marked = (Image.open(BytesIO(render_body_chart(subject)[0])) for subject in (build_character(), character))
    bbox = ImageChops.difference(blank, marked).getbbox()
    assert bbox
    return bbox


def test_uninjured_character_has_blank_chart() -> None:
    png, alt_text = render_body_chart(build_character())
    assert Image.open(BytesIO(png)).format == "PNG"
    assert alt_text == "Body chart of Ada. Nothing is marked."


def test_each_body_part_has_distinct_bbox() -> None:
    assert (
        len({get_changed_bbox(build_character(Injury(1, "cut", "Cut", body_part=part))) for part in ["", *BODY_PARTS]})
        == len(BODY_PARTS) + 1
    )


def test_right_arm_is_drawn_on_left_of_image() -> None:
    right, left = (
        get_changed_bbox(build_character(Injury(1, "cut", "Cut", body_part=f"{side} arm")))
        for side in ("right", "left")
    )
    assert right[2] < left[0]


def test_severed_leg_includes_foot() -> None:
    leg, foot = (
        get_changed_bbox(build_character(Injury(1, "x", "X", body_part=part, severed=True)))
        for part in ("left leg", "left foot")
    )
    assert leg[3] == foot[3]


def test_image_depends_only_on_marked_body_parts() -> None:
    first = build_character(
        Injury(1, "cut", "Cut", body_part="left leg"), Injury(2, "limp", "Limp"), effects=(Effect(BLEEDING, value=1),)
    )
    second = build_character(
        Injury(7, "x", "呪い"),
        Injury(9, "y", "Перелом", body_part="left leg"),
        name="ليلى",
        effects=(Effect(BLEEDING, value=5),),
    )
    assert render_body_chart(first)[0] == render_body_chart(second)[0]
    assert "ليلى" in render_body_chart(second)[1]
    assert "呪い" in render_body_chart(second)[1]


def test_alt_text_lists_every_mark() -> None:
    character = build_character(
        Injury(1, "lost_digits", "Lose Digits", body_part="left hand", severed=True, digits=2, thumb=True),
        Injury(2, "broken_limb", "Broken Limb", body_part="right leg"),
        effects=(Effect(BLEEDING, value=2, injury_id=1),),
        scars=(Scar("ugly", 3, "torso"),),
    )
    assert render_body_chart(character)[1] == (
        "Body chart of Ada. Bleeding from 1 wound. Lost: the thumb and 2 fingers of the left hand. "
        "Injuries: Broken Limb (right leg). Scars: an ugly scar (torso)."
    )


def test_truncated_alt_text_still_lists_scars() -> None:
    injuries = [
        Injury(index, "x", f"{index} {'long ' * 40}", body_part=BODY_PARTS[index % len(BODY_PARTS)], severed=index < 30)
        for index in range(200)
    ]
    alt_text = render_body_chart(
        build_character(*injuries, name="N" * 100, scars=tuple(Scar("cool", 0, part) for part in BODY_PARTS))
    )[1]
    assert len(alt_text) <= MAX_ALT_TEXT_LENGTH
    assert "more. Scars: a cool scar" in alt_text
