"""Roll the injury save and apply a table row: its dice, body part, stat losses, bleeding and scar."""

from collections.abc import Iterator
from typing import override

from bot.rules.core.character import MAX_HP_KEY, Character, Injury, InjuryDetails, PrivateRoll, Scar
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.durations import format_count
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.value_types import AppliedDamage, Penalty, PrivateRollResult
from bot.rules.dice.tables import RangeTable
from bot.rules.games.fortitude import mending, table
from bot.rules.games.fortitude.derived_stats import get_cause_of_death, get_fortitude_bonus, get_save_dc
from bot.rules.games.fortitude.table import LOSS_NAMES, NIGGLING_LOSS, TABLE
from bot.rules.mechanics import body_parts, private_rolls, table_rolls
from bot.rules.mechanics.body_parts import BodyPartKind, parse_body_part
from bot.rules.mechanics.injuries import TableInjuries, add_injury_from_row, prepend_breakdown
from bot.rules.mechanics.injury_bonus import INJURY_BONUS, compute_injury_bonus
from bot.rules.mechanics.injury_table_settings import INJURY_TABLE

INJURY_SAVE = "injury save"
NO_INJURY = "none"
_MISSING_PART_TEXT = "That part is already gone on both sides: the GM decides the wound."


class FortitudeInjuries(TableInjuries):
    settings = (INJURY_TABLE, INJURY_BONUS)
    roll_kinds = (private_rolls.ADDED_ROLL_KIND, INJURY_SAVE)
    injury_variables = (*TableInjuries.injury_variables, mending.IS_MENDING)
    builtin_rows = {row.key: row for row in TABLE.rows}

    @override
    def after_drop(self, update: CharacterUpdate, applied_damage: AppliedDamage | None) -> None:
        if applied_damage and update.context.allows_new_injuries:
            update.announce_private_roll("Injury save")
            _roll_injury_save(update, applied_damage.type, applied_damage.overkill)

    @override
    def roll_injury(self, update: CharacterUpdate, *, lethal: bool | None) -> None:
        _roll_injury_save(update)

    @override
    def get_result_choices(self, context: RuleContext, character: Character, roll: PrivateRoll) -> dict[str, str]:
        no_injury_choice = {NO_INJURY: "No injury"} if roll.kind == INJURY_SAVE else {}
        return no_injury_choice | super().get_result_choices(context, character, roll)

    @override
    def resolve_roll(self, update: CharacterUpdate, roll: PrivateRoll, chosen_key: str | None) -> PrivateRollResult:
        if chosen_key == NO_INJURY:
            return PrivateRollResult("No injury", no_injury=True)
        if chosen_key or roll.kind != INJURY_SAVE:
            return super().resolve_roll(update, roll, chosen_key)
        total, breakdown = update.roll_d20(get_fortitude_bonus(update.character), roll.dc, secret=True)
        if (margin := roll.dc - total) <= 0:
            return PrivateRollResult("No injury", f"{breakdown} vs DC {roll.dc}", no_injury=True)
        row, table_breakdown = self.roll_custom_table(update, roll) or _get_builtin_row(margin, roll.bonus)
        result = prepend_breakdown(table_breakdown, self.inflict_injury(update, roll, row.key))
        return prepend_breakdown(f"{breakdown} vs DC {roll.dc}, failed by {margin}", result)

    @override
    def inflict_builtin_injury(
        self, update: CharacterUpdate, roll: PrivateRoll, row: RollTableRow
    ) -> PrivateRollResult:
        breakdowns: list[str] = []
        injury, rolled_values = add_injury_from_row(
            update, roll.id, row, **_roll_injury_fields(update, row, breakdowns)
        )
        injury = mending.apply_mending_setting(update, injury)
        sentences = [self.format_effect(update.character, injury)]
        if injury.ends_at is not None:
            sentences.append(f"Heals in {format_count(mending.WEEKS_BY_FRACTURE[row.key], 'week')}.")
        if rolled_values.bleed:
            sentences.append(f"Bleeds {rolled_values.bleed} a round.")
        if kind := _get_scar_kind(row, roll.subject):
            scar = Scar(kind, roll.id, injury.body_part)
            update.update_fields(scars=(*update.character.scars, scar))
            sentences.append(f"Leaves {scar.description}.")
        is_fatal = row.fatal or bool(get_cause_of_death(update.character))
        if not is_fatal:
            update.rules.health.update_status(update)
        outcome = ": ".join(filter(None, [self.format_title(injury), " ".join(filter(None, sentences))]))
        return PrivateRollResult(outcome, "; ".join(breakdowns), is_fatal)

    @override
    def confirm_roll(self, update: CharacterUpdate, roll: PrivateRoll) -> None:
        character = update.character
        if any(injury.id == roll.id and self.get_row(injury).fatal for injury in character.injuries):
            super().confirm_roll(update, roll)
            return
        if not get_cause_of_death(character):
            update.add_event("No longer fatal: they were helped after that roll", secret=True)
        update.rules.health.update_status(update)

    @override
    def affects_odds(self, injury: Injury) -> bool:
        return not mending.IS_MENDING.get_value(injury)

    @override
    def format_expiry(self, update: CharacterUpdate, injury: Injury) -> str:
        if mending.ends_when_closed(injury):
            return "ends at full HP, once its bleeding has stopped"
        return super().format_expiry(update, injury)

    @override
    def format_effect(self, character: Character, injury: Injury) -> str:
        if injury.row:
            return super().format_effect(character, injury)
        description = self._format_builtin_effect(injury)
        if penalty := mending.get_fracture_penalty(injury):
            return f"{description} {table_rolls.format_penalty(penalty.description, penalty.amount)}".lstrip()
        return description

    def _format_builtin_effect(self, injury: Injury) -> str:
        if injury.losses:
            return " ".join(f"−{reduction} {LOSS_NAMES[key]}." for key, reduction in injury.losses.items())
        if description := injury.detail or self.get_row(injury).effect:
            return description
        if injury.body_part == "face":
            return "A deep gash that will scar."
        outcome = "lost" if injury.severed else "broken"
        if injury.key == "facial_wound":
            return f"The {injury.body_part} is {outcome}."
        if not (injury.digits or injury.thumb):  # the title already has the body part and the outcome
            return ""
        digits = (
            format_count(
                injury.digits, "toe" if parse_body_part(injury.body_part).kind == BodyPartKind.FOOT else "finger"
            )
            if injury.digits
            else ""
        )
        return f"{' and '.join(filter(None, ['Thumb' if injury.thumb else '', digits]))} {outcome}."

    @override
    def get_injury_penalties(self, character: Character, injury: Injury) -> Iterator[Penalty]:
        """Yield the penalties of `injury`.

        Stat losses stack, but only the worst penalty to the same actions applies.
        """
        if injury.row:
            yield from super().get_injury_penalties(character, injury)
            return
        for key, reduction in injury.losses.items():
            if reduction:
                yield Penalty(LOSS_NAMES[key], -reduction, injury.name)
        for description, amount in self.get_row(injury).penalties:
            yield Penalty(description, amount, injury.name, group=description)


def _get_scar_kind(row: RollTableRow, damage_type: str) -> str:
    if row.low >= table.MAJOR_SCAR_MARGIN:
        return "major"
    if row.low >= table.MINOR_SCAR_MARGIN and damage_type in table.SCARRING_TYPES:
        return "minor"
    return table.SCAR_KINDS_BY_ROW.get(row.key, "")


def _roll_injury_save(update: CharacterUpdate, damage_type: str = "", overkill: int = 0) -> None:
    """Roll the injury save. The roll's `bonus` applies to the table and not to the save."""
    bonus = compute_injury_bonus(update, overkill)
    private_rolls.resolve_roll(
        update, PrivateRoll(INJURY_SAVE, dc=get_save_dc(update.character), bonus=bonus, subject=damage_type)
    )


def _get_builtin_row(margin: int, bonus: int) -> tuple[RollTableRow, str]:
    """Return the built-in row for a save that failed by `margin`, and the breakdown of any `bonus`."""
    total = margin + bonus
    return TABLE.get_row(total), table_rolls.append_bonus(f"margin {margin}", bonus, total) if bonus else ""


def _roll_injury_fields(update: CharacterUpdate, row: RollTableRow, breakdowns: list[str]) -> InjuryDetails:
    if row.key in table.LOSS_TABLES:
        key = _roll_subtable(update, table.LOSS_TABLES[row.key], breakdowns)
        # leave a maximum of at least 1 HP
        max_loss = update.character.max_hp - 1 if key == MAX_HP_KEY else NIGGLING_LOSS
        return {"losses": {key: min(NIGGLING_LOSS, max_loss)}}
    if row.key in table.LOCATION_TABLES:
        location = _roll_subtable(update, table.LOCATION_TABLES[row.key], breakdowns)
    elif row.body_parts:
        location = body_parts.choose_random_part(row.body_parts, update.dice)
    else:
        return {}
    if table.LOCATION_TABLES.get(row.key) is table.DIGITS:
        return _roll_digit_fields(update, row, location, breakdowns)
    body_part = body_parts.find_remaining_part(update.character, location)
    return (
        {"body_part": body_part, "severed": row.severs and body_part != "face"}
        if body_part
        else {"detail": _MISSING_PART_TEXT}
    )


def _roll_subtable(update: CharacterUpdate, subtable: RangeTable[str], breakdowns: list[str]) -> str:
    face, die_breakdown = update.roll_die(subtable.maximum, secret=True)
    breakdowns.append(die_breakdown)
    return subtable[face]


def _roll_digit_fields(
    update: CharacterUpdate, row: RollTableRow, location: str, breakdowns: list[str]
) -> InjuryDetails:
    side, kind = parse_body_part(location)
    includes_thumb = kind == BodyPartKind.THUMB
    selected_part = f"{side} {BodyPartKind.HAND}" if includes_thumb else location
    face, die_breakdown = update.roll_die(5 if kind == BodyPartKind.FOOT else 4, secret=True)
    breakdowns.append(die_breakdown)
    rolled_count = max(0, face - 2) if includes_thumb else face
    remaining_digits = {
        body_part: body_parts.count_remaining_digits(update.character, body_part)
        for body_part in (selected_part, body_parts.get_opposite_part(selected_part))
    }
    # Prefer the hand that still has a thumb. If neither does, only fingers are affected.
    for body_part in sorted(
        remaining_digits, key=lambda candidate: includes_thumb and not remaining_digits[candidate][1]
    ):
        finger_count, has_thumb = remaining_digits[body_part]
        digits = min(rolled_count, finger_count)
        thumb = includes_thumb and has_thumb
        if digits or thumb:
            return {"body_part": body_part, "severed": row.severs, "digits": digits, "thumb": thumb}
    return {"detail": _MISSING_PART_TEXT}
