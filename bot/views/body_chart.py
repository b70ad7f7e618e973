"""Rendering of a character's injuries, lost body parts, scars and bleeding as a front-view PNG with alt text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cache, lru_cache
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from bot.rules.core.character import Character
from bot.rules.mechanics import body_parts
from bot.views.body_chart_alt_text import format_alt_text
from bot.views.body_chart_geometry import (
    DIGITS,
    NO_LOCATION,
    Point,
    build_body_outlines,
    build_facial_features,
    build_layouts,
    smooth_outline,
)

_WIDTH = 520
_HEIGHT = 620
_MARKER_SIZE = 36
_SUPERSAMPLING_FACTOR = 4

# The background is opaque, so the chart is identical in light and dark themes.
_BACKGROUND_COLOR = "#1d2430"
_LEGEND_COLOR = "#2c3646"
_SKIN_COLOR = "#c5d0de"
_OUTLINE_COLOR = "#74839a"
_TEXT_COLOR = "#f2f5f9"
_BORDER_COLOR = "#11151c"


class MarkerKind(Enum):
    """A marker on the chart. The value is its label in the legend."""

    LOST = "Lost"
    INJURY = "Injury"
    BLEEDING = "Bleeding"
    SCAR = "Scar"


# fmt: off
_MARKER_SHAPES: frozendict[MarkerKind, tuple[str, Sequence[Point]]] = frozendict({
    MarkerKind.LOST: ("#ffffff", ((8, 1), (18, 11), (28, 1), (35, 8), (25, 18), (35, 28), (28, 35), (18, 25), (8, 35),
                                  (1, 28), (11, 18), (1, 8))),
    MarkerKind.INJURY: ("#ffb52e", ((18, 0), (36, 33), (0, 33))),
    MarkerKind.BLEEDING: ("#ff5a5f", ((18, 0), (28, 15), (31, 22), (30, 28), (27, 32), (23, 35), (18, 36), (13, 35),
                                      (9, 32), (6, 28), (5, 22), (8, 15))),
    MarkerKind.SCAR: ("#5fd4e8", ((0, 13), (6, 13), (6, 5), (15, 5), (15, 13), (21, 13), (21, 5), (30, 5), (30, 13),
                                  (36, 13), (36, 23), (30, 23), (30, 31), (21, 31), (21, 23), (15, 23), (15, 31),
                                  (6, 31), (6, 23), (0, 23))),
})
# fmt: on


def render_body_chart(character: Character) -> tuple[bytes, str]:
    """Return the PNG and alt text for `character`.

    All of its state is rendered, so the caller must remove secrets first.
    """
    counts = Counter(_iterate_markers(character))
    markers = frozenset((location, kind, min(count, 10)) for (location, kind), count in counts.items())
    return _render_png(markers, frozenset(_iterate_missing_parts(character))), format_alt_text(character)


def _iterate_markers(character: Character) -> Iterator[tuple[str, MarkerKind]]:
    locations_by_injury_id: dict[int, str] = {}
    for injury in character.injuries:
        location = _get_location(injury.body_part)
        locations_by_injury_id[injury.id] = location
        if injury.severed:
            yield from [(location, MarkerKind.LOST)] * max(1, injury.digits + injury.thumb)
        else:
            yield location, MarkerKind.INJURY
    for wound in character.wounds:
        yield locations_by_injury_id.get(wound.injury_id, NO_LOCATION), MarkerKind.BLEEDING
    for scar in character.scars:
        if scar.body_part:
            yield _get_location(scar.body_part), MarkerKind.SCAR
        else:
            yield locations_by_injury_id.get(scar.injury_id, NO_LOCATION), MarkerKind.SCAR


def _get_location(body_part: str) -> str:
    body_part = "head" if body_part == "head or neck" else body_part
    return body_part if body_part in build_layouts() else NO_LOCATION


def _iterate_missing_parts(character: Character) -> Iterator[str]:
    for body_part in build_layouts():
        if body_parts.is_severed(character, body_part):
            yield body_part
        if body_part.endswith(tuple(DIGITS)):
            losses = [injury for injury in character.injuries if injury.severed and injury.body_part == body_part]
            lost_digit_count = (
                5 if body_parts.is_severed(character, body_part) else min(5, sum(injury.digits for injury in losses))
            )
            yield from (f"{body_part} {digit_index}" for digit_index in range(lost_digit_count))
            if any(injury.thumb for injury in losses):
                yield f"{body_part} 4"


@lru_cache(maxsize=64)
def _render_png(markers: frozenset[tuple[str, MarkerKind, int]], missing_parts: frozenset[str]) -> bytes:
    image = _render_background().copy()
    for name, (corner, intact_image, missing_image) in _render_body_parts().items():
        part_image = missing_image if name in missing_parts else intact_image
        image.paste(part_image, corner, part_image)
    draw = ImageDraw.Draw(image)
    counts = {(location, kind): count for location, kind, count in markers}
    for name, (origin, step, target) in build_layouts().items():
        kinds = [kind for kind in MarkerKind if (name, kind) in counts]
        if kinds and name == NO_LOCATION:
            draw.rounded_rectangle((10, 404, 174, 482), 10, _LEGEND_COLOR)
            draw.text((92, 420), NO_LOCATION.capitalize(), _TEXT_COLOR, _load_font(20), "mm")
        if kinds and target:
            corner, line = _render_leader_line(target, origin)
            image.paste(line, corner, line)
        # Centre the markers of these body parts on `origin`, so that they stay within the figure.
        start = -(len(kinds) - 1) / 2 if name in ("head", "torso") or name.endswith(("arm", "lung")) else 0
        for index, kind in enumerate(kinds):
            centre = (origin[0] + step[0] * (start + index), origin[1] + step[1] * (start + index))
            _paste_marker(image, centre, kind, counts[name, kind])
    png = BytesIO()
    image.save(png, "PNG", compress_level=1)
    return png.getvalue()


def _paste_marker(image: Image.Image, centre: Point, kind: MarkerKind, count: int = 1) -> None:
    marker = _render_marker(kind, count)
    image.paste(marker, (round(centre[0] - _MARKER_SIZE / 2), round(centre[1] - _MARKER_SIZE / 2)), marker)


@cache
def _render_background() -> Image.Image:
    image = Image.new("RGB", (_WIDTH, _HEIGHT), _BACKGROUND_COLOR)
    draw = ImageDraw.Draw(image)
    draw.text((30, 190), "R", _TEXT_COLOR, _load_font(34), "mm")
    draw.text((_WIDTH - 30, 190), "L", _TEXT_COLOR, _load_font(34), "mm")
    draw.rectangle((0, _HEIGHT - 56, _WIDTH, _HEIGHT), _LEGEND_COLOR)
    for kind, x in zip(MarkerKind, (34, 146, 274, 428), strict=True):
        _paste_marker(image, (x, _HEIGHT - 28), kind)
        draw.text((x + 23, _HEIGHT - 28), kind.value, _TEXT_COLOR, _load_font(23), "lm")
    return image


@cache
def _load_font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@cache
def _render_marker(kind: MarkerKind, count: int) -> Image.Image:
    color, shape = _MARKER_SHAPES[kind]
    scale = _SUPERSAMPLING_FACTOR
    image = Image.new("RGBA", ((_MARKER_SIZE + 6) * scale,) * 2)
    draw = ImageDraw.Draw(image)
    draw.polygon([(x * scale, y * scale) for x, y in shape], color, _BORDER_COLOR, 2 * scale)
    if count > 1:
        draw.circle((31 * scale, 31 * scale), 11 * scale, _BORDER_COLOR, _TEXT_COLOR, scale)
        label, size = (str(count), 18) if count < 10 else ("9+", 14)
        draw.text((31 * scale, 31 * scale), label, _TEXT_COLOR, _load_font(size * scale), "mm", stroke_width=1)
    return image.reduce(scale)


@cache
def _render_leader_line(target: Point, end: Point) -> tuple[tuple[int, int], Image.Image]:
    corner, image, (start, stop) = _create_canvas((target, end))
    draw = ImageDraw.Draw(image)
    draw.line((start, stop), _OUTLINE_COLOR, 2 * _SUPERSAMPLING_FACTOR)
    draw.circle(start, 3 * _SUPERSAMPLING_FACTOR, _BORDER_COLOR, _TEXT_COLOR, _SUPERSAMPLING_FACTOR)
    return corner, image.reduce(_SUPERSAMPLING_FACTOR)


@cache
def _render_body_parts() -> dict[str, tuple[tuple[int, int], Image.Image, Image.Image]]:
    """Return `(corner, intact_image, missing_image)` for each body part by name, in back-to-front order."""
    features = build_facial_features()
    return {
        name: _render_body_part(smooth_outline(points), _OUTLINE_COLOR if name in features else _SKIN_COLOR)
        for name, points in (build_body_outlines() | features).items()
    }


def _render_body_part(outline: Sequence[Point], color: str) -> tuple[tuple[int, int], Image.Image, Image.Image]:
    corner, intact_image, points = _create_canvas(outline)
    missing_image = intact_image.copy()
    draw = ImageDraw.Draw(intact_image)
    draw.polygon(points, color)
    if color == _SKIN_COLOR:
        draw.line([*points, points[0]], _BACKGROUND_COLOR, _SUPERSAMPLING_FACTOR * 3 // 2)
    draw = ImageDraw.Draw(missing_image)
    draw.polygon(points, _BACKGROUND_COLOR)
    draw.line([*points, points[0]], _OUTLINE_COLOR, _SUPERSAMPLING_FACTOR * 3 // 2)
    return corner, intact_image.reduce(_SUPERSAMPLING_FACTOR), missing_image.reduce(_SUPERSAMPLING_FACTOR)


def _create_canvas(points: Sequence[Point]) -> tuple[tuple[int, int], Image.Image, list[Point]]:
    """Return the corner of a transparent, supersampled image that bounds `points`, the image, and `points` in its
    coordinates.

    Pillow has no antialiasing for shapes, so callers downscale the image after drawing.
    """
    xs, ys = zip(*points, strict=True)
    left, top = int(min(xs)) - 4, int(min(ys)) - 4
    image = Image.new(
        "RGBA", ((int(max(xs)) + 5 - left) * _SUPERSAMPLING_FACTOR, (int(max(ys)) + 5 - top) * _SUPERSAMPLING_FACTOR)
    )
    return (
        (left, top),
        image,
        [((x - left) * _SUPERSAMPLING_FACTOR, (y - top) * _SUPERSAMPLING_FACTOR) for x, y in points],
    )
