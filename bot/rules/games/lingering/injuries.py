"""Apply lingering injuries, and compute their penalties and descriptions."""

from collections.abc import Iterator
from typing import override

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import Character, Injury, InjuryDetails, PrivateRoll, Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import DAY, format_count, format_duration, format_rounded_duration
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.value_types import Penalty, PrivateRollResult
from bot.rules.core.variables import Values
from bot.rules.games.lingering import table
from bot.rules.games.lingering.table import (
    AID,
    PENALTIES_EXPIRED,
    STAMINA_DC,
    TABLE,
    get_builtin_key,
    get_progression,
    needs_bone_setting,
)
from bot.rules.mechanics import body_parts, table_rolls
from bot.rules.mechanics.body_parts import BodyPartKind, parse_body_part
from bot.rules.mechanics.cures import LAST_CURE_ATTEMPT_AT
from bot.rules.mechanics.injuries import TableInjuries, add_injury_from_row

FINGERS_PER_HAND = 5
_TWO_HANDED_RESTRICTION = "Cannot hold two-handed weapons or items"
_SPEED_RESTRICTION = "Speed one level lower"
_FINGER_ROW_KEYS = frozenset({"broken_finger", "lost_finger"})


class LingeringInjuries(TableInjuries):
    builtin_rows = {row.key: row for row in TABLE.rows}
    injury_stats = (AID,)
    injury_variables = (
        table.CHECKED_AT,
        PENALTIES_EXPIRED,
        table.SUCCESSES,
        table.PUBLIC_SUCCESSES,
        table.HIDDEN_CHECK_LOG,
        table.RESTED_SECONDS,
        table.HAS_HALTED_TIME,
        LAST_CURE_ATTEMPT_AT,
    )

    @override
    def roll_builtin_table(self, update: CharacterUpdate, roll: PrivateRoll) -> tuple[RollTableRow, str]:
        face, breakdown = update.roll_die(100, secret=True)
        total = face + roll.bonus
        return TABLE.get_row(total), table_rolls.append_bonus(breakdown, roll.bonus, total)

    @override
    def inflict_builtin_injury(
        self, update: CharacterUpdate, roll: PrivateRoll, row: RollTableRow
    ) -> PrivateRollResult:
        if row.harmless:
            return PrivateRollResult("No lingering injury. Aches, a sore head or tiredness at most.", no_injury=True)
        injury_fields, breakdown = _roll_injury_fields(update, row)
        injury, _ = add_injury_from_row(update, roll.id, row, **injury_fields)
        if row.key == "punctured_lung" and len(_filter_injuries(update.character, row.key)) > 1:
            update.update_fields(hp=0)
            if update.character.status is Status.STABLE:
                update.set_status(Status.DYING, "Is dying again")
        update.rules.health.update_status(update)
        return PrivateRollResult(
            f"{self.format_title(injury)}: {self.format_effect(update.character, injury)}", breakdown
        )

    @override
    def expire_injury(self, update: CharacterUpdate, injury: Injury) -> None:
        if get_progression(injury).has_expiring_penalties and not injury.edited_unit:
            update.update_injury(
                injury,
                ruleset_values=PENALTIES_EXPIRED.merge_value(injury.ruleset_values, value=True),
                ends_at=None,
                fights_left=None,
            )
            update.add_injury_event(injury, "no longer gives a penalty")
        else:
            super().expire_injury(update, injury)

    @override
    def check_injury_stats(self, character: Character, injury: Injury, stats: Values) -> None:
        aid = stats.get(AID.key)
        useful_aids = _list_useful_aids(character, injury)
        is_valid_reset = aid == AID.default and (useful_aids or AID.get_value(injury) != aid)
        if aid is None or aid in useful_aids or is_valid_reset:
            return
        hint = f"Use {' or '.join(useful_aids)}" if useful_aids else "It takes no aid. Write a note instead"
        raise UserError(f"aid:{aid} changes nothing for {injury.name}. {hint}.")

    @override
    def format_effect(self, character: Character, injury: Injury) -> str:
        progression = get_progression(injury)
        sentences = [
            "Its penalties have faded."
            if PENALTIES_EXPIRED.get_value(injury)
            else super().format_effect(character, injury)
        ]
        if progression.healing_seconds and progression.check_dc:
            sentences.append("Not set yet." if needs_bone_setting(injury) else "The bone is set.")
        if AID.get_value(injury) != AID.default:
            sentences.append(f"Uses a {AID.get_value(injury)}.")
        return " ".join(filter(None, sentences))

    @override
    def format_countdown(self, update: CharacterUpdate, injury: Injury, verb: str = "ends") -> str:
        if injury.edited_unit:
            return super().format_countdown(update, injury, verb)
        progression = get_progression(injury)
        if progression.required_rest_seconds:
            remaining_seconds = progression.required_rest_seconds - table.RESTED_SECONDS.get_value(injury)
            return f"ends after {format_rounded_duration(remaining_seconds)} more rest"
        if progression.loss_interval_seconds:
            return f"{table.SUCCESSES.get_value(injury)} of {table.SUCCESSES_TO_HEAL} successes"
        if needs_bone_setting(injury):
            return f"ends {format_duration(progression.healing_seconds)} after it is set"
        return super().format_countdown(
            update, injury, "penalties fade" if progression.has_expiring_penalties else verb
        )

    @override
    def get_injury_penalties(self, character: Character, injury: Injury) -> Iterator[Penalty]:
        if not PENALTIES_EXPIRED.get_value(injury):
            hand_suffix = f" with the {injury.body_part}" if injury.digits else ""
            for penalty in super().get_injury_penalties(character, injury):
                yield penalty._replace(description=penalty.description + hand_suffix)
        for restriction in _list_restrictions(character, injury):
            yield Penalty(restriction, 0, injury.name, injury.key)

    @override
    def list_reminders(self, character: Character) -> Iterator[str]:
        if not character.is_awake:
            return
        if any(get_progression(injury).required_rest_seconds for injury in character.injuries):
            yield f"An action needs a DC {STAMINA_DC} Stamina save: /strain rolls it"
        if _filter_injuries(character, "punctured_lung"):
            yield "A move or a Major action, not both"


def _roll_injury_fields(update: CharacterUpdate, row: RollTableRow) -> tuple[InjuryDetails, str]:
    """Return the injury fields from the extra die or body part of `row`, and that die's breakdown."""
    if row.key == "ringing_ears":
        days, breakdown = update.roll_die(6, secret=True)
        return {"ends_at": update.now + days * DAY}, f"{breakdown}: {format_count(days, 'day')}"
    if row.key == "broken_item":
        face, breakdown = update.roll_die(10, secret=True)
        return {"detail": f"It is {table.BROKEN_ITEM_TABLE[face]}."}, breakdown
    if row.body_parts:
        return _select_body_part(update, row), ""
    return {}, ""


def _select_body_part(update: CharacterUpdate, row: RollTableRow) -> InjuryDetails:
    selected_part = body_parts.choose_random_part(row.body_parts, update.dice)
    is_finger = row.key in _FINGER_ROW_KEYS
    for body_part in (selected_part, body_parts.get_opposite_part(selected_part)):
        if not _is_body_part_missing(update.character, body_part):
            return {"body_part": body_part, "severed": row.severs, "digits": int(is_finger)}
    return {
        "detail": f"No {'finger' if is_finger else selected_part.split()[1]} is left to harm: the GM decides the wound."
    }


def _is_body_part_missing(character: Character, body_part: str) -> bool:
    if parse_body_part(body_part).kind == BodyPartKind.LUNG:
        return any(injury.body_part == body_part for injury in character.injuries)
    return body_parts.is_severed(character, body_part) or _count_lost_fingers(character, body_part) >= FINGERS_PER_HAND


def _filter_injuries(character: Character, key: str) -> list[Injury]:
    return [injury for injury in character.injuries if get_builtin_key(injury) == key]


def _count_lost_fingers(character: Character, hand: str) -> int:
    return sum(injury.body_part == hand for injury in _filter_injuries(character, "lost_finger")) if hand else 0


def _list_useful_aids(character: Character, injury: Injury) -> tuple[str, ...]:
    """Return the values of `aid` that remove or reduce one of the restrictions of `injury`."""
    unaided_restrictions = set(_list_restrictions(character, _copy_with_aid(injury, str(AID.default))))
    is_lost_hand = (
        get_builtin_key(injury) == "lost_finger"
        and _count_lost_fingers(character, injury.body_part) >= FINGERS_PER_HAND
    )
    if is_lost_hand:
        return ("prosthetic",)
    return tuple(
        aid
        for aid in AID.choices
        if set(_list_restrictions(character, _copy_with_aid(injury, aid))) != unaided_restrictions
    )


def _copy_with_aid(injury: Injury, aid: str) -> Injury:
    return replace(injury, ruleset_values=injury.ruleset_values | {AID.key: aid})


def _list_restrictions(character: Character, injury: Injury) -> Iterator[str]:
    aid = AID.get_value(injury)
    match get_builtin_key(injury):
        case "lost_arm" if aid != "prosthetic":
            yield _TWO_HANDED_RESTRICTION
        case "broken_arm":
            yield _TWO_HANDED_RESTRICTION
        case "lost_finger" if _count_lost_fingers(character, injury.body_part) >= FINGERS_PER_HAND:
            hand_injuries = [
                hand_injury
                for hand_injury in _filter_injuries(character, injury.key)
                if hand_injury.body_part == injury.body_part
            ]
            if not any(AID.get_value(hand_injury) == "prosthetic" for hand_injury in hand_injuries):
                yield f"{_TWO_HANDED_RESTRICTION}: the {injury.body_part} counts as lost"
        case "lost_leg" if aid != "prosthetic":
            yield "Speed Low" if aid != AID.default else "Speed Low, and slowed"
        case "broken_leg" if aid not in ("cane", "crutch"):
            yield _SPEED_RESTRICTION
        case "limp":
            yield _SPEED_RESTRICTION
        case "punctured_lung":
            yield "A move or a Major action each turn, not both"
    if get_progression(injury).required_rest_seconds:
        yield f"Each action in combat needs a DC {STAMINA_DC} Stamina save"
