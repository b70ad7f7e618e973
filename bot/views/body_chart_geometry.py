"""The body chart's figure: outlines of body parts and positions of markers, in image coordinates."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from bot.rules.mechanics import body_parts

NO_LOCATION = "no fixed place"

Point = tuple[float, float]
_CENTRE_X = 260


class MarkerLayout(NamedTuple):
    """Marker positions of a body part: `origin`, then offsets of `step`.

    A small part's markers are beside it, at the end of a leader line from `target`.
    """

    origin: Point
    step: Point
    target: Point | None = None


# In the constants below, x is relative to `_CENTRE_X`, and paired body parts are defined for the figure's left side.
_PAIRED_LAYOUTS = frozendict(
    {
        "eye": MarkerLayout((92, 36), (38, 0), (17, 58)),
        "ear": MarkerLayout((92, 76), (38, 0), (42, 70)),
        "lung": MarkerLayout((30, 170), (0, 36)),
        "arm": MarkerLayout((91, 222), (11, 35)),
        "hand": MarkerLayout((196, 322), (0, -38), (142, 322)),
        "leg": MarkerLayout((34, 368), (2, 37)),
        "foot": MarkerLayout((118, 516), (38, 0), (58, 516)),
    }
)
_SINGLE_LAYOUTS = frozendict(
    {
        "head": MarkerLayout((0, 28), (36, 0)),
        "nose": MarkerLayout((-104, 116), (-38, 0), (-4, 76)),
        "face": MarkerLayout((104, 116), (38, 0), (20, 84)),
        "torso": MarkerLayout((0, 244), (0, 36)),
        NO_LOCATION: MarkerLayout((-226, 456), (38, 0)),
    }
)

# fmt: off
_PAIRED_OUTLINES: frozendict[str, Sequence[Point]] = frozendict({
    "leg": ((4, 312), (4, 304), (54, 274), (60, 280), (64, 330), (55, 400), (59, 436), (48, 490), (48, 500),
            (24, 500), (24, 490), (16, 440), (17, 404), (6, 350)),
    "foot": ((24, 500), (48, 500), (50, 508), (70, 530), (68, 536), (20, 536), (19, 526), (24, 510)),
    "arm": ((58, 136), (66, 130), (90, 140), (95, 180), (108, 220), (122, 246), (134, 296), (137, 304), (116, 311),
            (113, 303), (90, 264), (80, 228), (62, 186)),
    "hand": ((115, 310), (137, 303), (143, 312), (158, 334), (156, 339), (120, 351), (116, 346), (111, 324)),
    "ear": ((33, 56), (45, 52), (46, 68), (40, 82), (32, 80)),
})
_HALF_TORSO = ((14, 92), (15, 114), (22, 124), (58, 130), (63, 136), (61, 186), (48, 234), (54, 266), (55, 274),
               (8, 304))
_HALF_HEAD = ((18, 16), (38, 32), (38, 66), (32, 94), (12, 110))
_FACIAL_FEATURES: frozendict[str, Sequence[Point]] = frozendict({
    "eye": ((5, 62), (16, 52), (28, 62), (16, 69)),
    "nose": ((-2, 66), (2, 66), (9, 85), (-9, 85)),
})
# The (root, tip) of each digit, in the order in which digits are shown as lost; the thumb is last.
DIGITS = frozendict({
    "hand": (((153, 338), (167, 357)), ((143, 342), (156, 370)), ((133, 345), (142, 376)), ((123, 348), (127, 376)),
             ((113, 328), (101, 347))),
    "foot": (((66, 538), (68, 541)), ((56, 539), (57, 544)), ((46, 539), (46, 546)), ((36, 539), (36, 547)),
             ((25, 539), (25, 548))),
})
# fmt: on


@cache
def build_layouts() -> dict[str, MarkerLayout]:
    def transform_layout(layout: MarkerLayout, sign: int) -> MarkerLayout:
        origin, target = _convert_to_image_coordinates((layout.origin, layout.target or layout.origin), sign)
        return MarkerLayout(origin, (sign * layout.step[0], layout.step[1]), target if layout.target else None)

    paired_layouts = {
        f"{side} {name}": transform_layout(layout, sign)
        for side, sign in _iterate_sides()
        for name, layout in _PAIRED_LAYOUTS.items()
    }
    return paired_layouts | {name: transform_layout(layout, 1) for name, layout in _SINGLE_LAYOUTS.items()}


def build_body_outlines() -> dict[str, Sequence[Point]]:
    """Return the polygon of each body part and digit by name, in back-to-front order."""
    outlines: dict[str, Sequence[Point]] = {}
    for side, sign in _iterate_sides():
        for limb, digits in DIGITS.items():
            for digit_index, (root, tip) in enumerate(digits):
                outlines[f"{side} {limb} {digit_index}"] = _convert_to_image_coordinates(
                    _build_digit_outline(root, tip), sign
                )
        outlines |= {
            f"{side} {name}": _convert_to_image_coordinates(points, sign) for name, points in _PAIRED_OUTLINES.items()
        }
    for name, half_outline in (("torso", _HALF_TORSO), ("head", _HALF_HEAD)):
        outlines[name] = (
            _convert_to_image_coordinates(half_outline, 1) + _convert_to_image_coordinates(half_outline, -1)[::-1]
        )
    return outlines


def build_facial_features() -> dict[str, Sequence[Point]]:
    features: dict[str, Sequence[Point]] = {
        f"{side} eye": _convert_to_image_coordinates(_FACIAL_FEATURES["eye"], sign) for side, sign in _iterate_sides()
    }
    features["nose"] = _convert_to_image_coordinates(_FACIAL_FEATURES["nose"], 1)
    return features


def _build_digit_outline(root: Point, tip: Point) -> list[Point]:
    direction = complex(*tip) - complex(*root)
    unit = 5.5 * direction / abs(direction)
    start, end = complex(*root) - unit, complex(*tip) + unit
    normal = unit * 1j
    corners = (
        start + normal,
        complex(*tip) + normal,
        end + normal,
        end - normal,
        complex(*tip) - normal,
        start - normal,
    )
    return [(corner.real, corner.imag) for corner in corners]


def smooth_outline(points: Sequence[Point]) -> Sequence[Point]:
    """Return the polygon `points` after three iterations of Chaikin's corner-cutting algorithm."""
    for _ in range(3):
        points = [
            (x + (next_x - x) * fraction, y + (next_y - y) * fraction)
            for (x, y), (next_x, next_y) in pairwise([*points, points[0]])
            for fraction in (0.25, 0.75)
        ]
    return points


def _iterate_sides() -> Iterator[tuple[str, int]]:
    """Yield `(side, x_sign)` for both sides. The figure faces the viewer, so its right side has a negative sign."""
    return zip(body_parts.SIDES, (-1, 1), strict=True)


def _convert_to_image_coordinates(points: Sequence[Point], sign: int) -> list[Point]:
    return [(_CENTRE_X + sign * x, y) for x, y in points]
