"""Queries on a character's remaining body parts, which prevent severing a part twice."""

from enum import StrEnum
from typing import NamedTuple

from bot.rules.core.character import Character
from bot.rules.dice.roller import DiceRoller

SIDES = ("right", "left")
PAIRED_PARTS = ("eye", "ear", "lung", "arm", "hand", "leg", "foot")
SINGLE_PARTS = ("head", "face", "nose", "torso")
FINGER_COUNT, TOE_COUNT = 4, 5  # `FINGER_COUNT` excludes the thumb
_LIMB_BY_EXTREMITY = frozendict({"hand": "arm", "foot": "leg"})


class BodyPartKind(StrEnum):
    """The kinds of body part that have rules of their own. The values are stored in `Injury.body_part`."""

    HAND = "hand"
    THUMB = "thumb"
    FOOT = "foot"
    LUNG = "lung"


class BodyPart(NamedTuple):
    side: str  # "" for an unpaired part
    kind: str


def parse_body_part(body_part: str) -> BodyPart:
    """Split the key `body_part`, such as `left hand`, into its side and kind."""
    side, _, kind = body_part.rpartition(" ")
    return BodyPart(side, kind)


def choose_random_part(body_parts: tuple[str, ...], dice: DiceRoller) -> str:
    """Return a random element of `body_parts`, prefixed with a random side."""
    side = SIDES[dice.roll_random(2) - 1]
    index = dice.roll_random(len(body_parts)) - 1 if len(body_parts) > 1 else 0
    return f"{side} {body_parts[index]}"


def get_opposite_part(body_part: str) -> str:
    side, _, name = body_part.partition(" ")
    if side not in SIDES:
        return body_part
    opposite_side = "left" if side == "right" else "right"
    return f"{opposite_side} {name}"


def is_severed(character: Character, body_part: str) -> bool:
    side, _, name = body_part.partition(" ")
    part_and_limb = {body_part, f"{side} {_LIMB_BY_EXTREMITY.get(name, name)}"}
    return any(
        injury.severed and injury.body_part in part_and_limb and not (injury.digits or injury.thumb)
        for injury in character.injuries
    )


def count_remaining_digits(character: Character, body_part: str) -> tuple[int, bool]:
    """Return the number of fingers or toes remaining on `body_part`, and whether it has a thumb."""
    if is_severed(character, body_part):
        return 0, False
    amputations = [injury for injury in character.injuries if injury.severed and injury.body_part == body_part]
    is_hand = parse_body_part(body_part).kind == BodyPartKind.HAND
    digit_count = (FINGER_COUNT if is_hand else TOE_COUNT) - sum(injury.digits for injury in amputations)
    return max(0, digit_count), is_hand and not any(injury.thumb for injury in amputations)


def find_remaining_part(character: Character, body_part: str) -> str | None:
    """Return `body_part`, its opposite if it is severed, or None if both are severed."""
    return next(
        (candidate for candidate in (body_part, get_opposite_part(body_part)) if not is_severed(character, candidate)),
        None,
    )
