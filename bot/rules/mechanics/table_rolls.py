"""Rolling on a table, rolling a row's dice, and formatting rows."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.durations import SECONDS_BY_UNIT, format_count, format_duration
from bot.rules.core.roll_tables import (
    ENCOUNTERS,
    LONG_RESTS,
    SESSIONS,
    SHORT_RESTS,
    DiceDuration,
    RollTable,
    RollTableRow,
)
from bot.rules.core.value_types import HelpTopic, format_bonus
from bot.rules.dice import notation, table_dice
from bot.rules.dice.roller import DiceRoller
from bot.rules.dice.tables import format_range
from bot.rules.dice.tokens import DASHES
from bot.rules.mechanics import bleeding

# Matches only dice with a count: "on d20 rolls" refers to a die but does not request a roll.
_DICE_IN_TEXT = re.compile(r"\b[0-9]+d(?:[0-9]+(?:k[hl]?[0-9]*)?\b|%)(?: ?[-+−–] ?[0-9]*d?[0-9]+\b)*", re.IGNORECASE)
_MAX_KEY_LENGTH = 40
_HARMLESS_ROW_KEYS = {"nothing", "none", "no_injury", "no_effect"}

CUSTOM_TABLE_TOPIC = HelpTopic(
    "Your own injury table",
    rulings=(
        "Import one with /table import and name it in injury_table. Wounds; fire: Burns gives a type its own.",
        "It is rolled in private at each drop to 0 HP, or as injury_on says, and injury_bonus may add to it. "
        "Where an injury save comes first, it is rolled when that fails.",
        "Its columns can lower maximum HP, give penalties, mark a body part, name a cure or kill.",
        "A row’s bleeding ticks at each round’s end and takes nothing at 0 HP. A 1-point wound stops by itself "
        f"{bleeding.CLOT_PERCENT_BY_RATE[1]}% of the time and a 2-point one "
        f"{bleeding.CLOT_PERCENT_BY_RATE[2]}%; first aid or magic "
        "stops any.",
        "/injury add takes any name, with options that read as those columns do. /injury edit changes a duration.",
        "An injury ends with its duration or cure, or when the GM removes it. A row named Nothing records nothing.",
    ),
    keywords=("table",),
)


def get_rows_by_type(tables: Mapping[str, RollTable]) -> dict[str, dict[str, RollTableRow]]:
    """Return the rows of `tables` by damage type and row key. Row keys are unique across the tables."""
    rows_by_table_name: dict[str, dict[str, RollTableRow]] = {}
    for _, table in sorted(tables.items()):
        if table.name not in rows_by_table_name:
            rows_by_table_name[table.name] = assign_row_keys(
                table, {key for rows in rows_by_table_name.values() for key in rows}
            )
    return {type_: rows_by_table_name[table.name] for type_, table in sorted(tables.items())}


def build_row_key(name: str, max_length: int | None = _MAX_KEY_LENGTH) -> str:
    """Return `name` in snake case."""
    return "_".join(re.findall(r"\w+", name.casefold()))[:max_length]


def assign_row_keys(table: RollTable, reserved_keys: Collection[str] = ()) -> dict[str, RollTableRow]:
    """Return the rows of `table` by a unique key derived from each name, avoiding `reserved_keys`."""
    rows: dict[str, RollTableRow] = {}
    for row in table.rows:
        base_key = build_row_key(row.name) or "row"
        key = base_key
        while key in rows or key in reserved_keys:
            key = f"{key}_{row.low}"
        rows[key] = replace(row, key=key, harmless=base_key in _HARMLESS_ROW_KEYS and not _has_mechanical_effect(row))
    return rows


def _has_mechanical_effect(row: RollTableRow) -> bool:
    return bool(row.fatal or row.bleed or row.max_hp or row.penalties or row.has_death_columns)


def roll_row(table: RollTable, dice: DiceRoller, bonus: int = 0) -> tuple[RollTableRow, str]:
    """Roll on `table` and return the keyed row and the breakdown.

    A total out of range selects the first or last row.
    """
    roll_result = table_dice.parse_stored_formula(table.formula).evaluate_expression(
        partial(dice.roll_die, secret=True)
    )
    total = roll_result.total + bonus
    row = replace(table, rows=tuple(assign_row_keys(table).values())).get_row(total)
    return row, append_bonus(roll_result.breakdown, bonus, total) if bonus else f"{roll_result.breakdown} = {total}"


def append_bonus(breakdown: str, bonus: int, total: int) -> str:
    """Return `breakdown` followed by `bonus` and `total`, or unchanged if `bonus` is 0."""
    return f"{breakdown} {format_bonus(bonus)} = {total}" if bonus else breakdown


def roll_inline_dice(text: str, die: Callable[[int], int], skipped_dice: Collection[str] = ()) -> str:
    """Return `text` with its dice rolled: `for 1d4 days` becomes `for 3 (1d4) days`.

    Dice whose normalized notation is in `skipped_dice` stay unrolled.
    """

    def roll_match(match: re.Match[str]) -> str:
        if _normalize_dice(match[0]) in skipped_dice:
            return match[0]
        try:
            expression = notation.parse_notation(match[0])
        except UserError:  # the match is not valid dice notation
            return match[0]
        return f"{expression.evaluate_expression(die).total} ({match[0]})"

    return _DICE_IN_TEXT.sub(roll_match, text)


def _normalize_dice(text: str) -> str:
    """Return the dice notation `text` without spaces and with explicit counts: `d4 + 1` becomes `1d4+1`."""
    return re.sub(r"(?<![0-9])d", "1d", text.casefold().translate(DASHES).replace(" ", ""))


def roll_row_text(row: RollTableRow, dice: DiceRoller, *, skip_column_dice: bool = False) -> RollTableRow:
    """Return `row` with the dice in its name and effect rolled.

    `skip_column_dice` leaves unrolled any that repeat `heals`, `out_for` or `dies_in`, which the caller rolls.
    """
    amounts = [row.heals, *(duration.count for _, duration in _list_death_durations(row))] if skip_column_dice else []
    skipped_dice = _DICE_IN_TEXT.findall(_normalize_dice(",".join(amounts)))
    die = partial(dice.roll_die, secret=True)
    return replace(
        row, name=roll_inline_dice(row.name, die, skipped_dice), effect=roll_inline_dice(row.effect, die, skipped_dice)
    )


class RolledRowValues(NamedTuple):
    bleed: int = 0
    max_hp_loss: int = 0
    seconds: int | None = None
    encounters: int | None = None
    sessions: int | None = None
    rests: int | None = None


def roll_row_values(row: RollTableRow, dice: DiceRoller) -> RolledRowValues:
    die = partial(dice.roll_die, secret=True)
    bleed = max(0, notation.parse_notation(row.bleed).evaluate_expression(die).total) if row.bleed else 0
    duration = max(1, notation.parse_notation(row.duration).evaluate_expression(die).total) if row.duration else None
    max_hp = max(0, notation.parse_notation(row.max_hp).evaluate_expression(die).total) if row.max_hp else 0
    return RolledRowValues(
        bleed,
        max_hp,
        seconds=duration * SECONDS_BY_UNIT[row.unit] if duration and row.unit in SECONDS_BY_UNIT else None,
        encounters=duration if row.unit == ENCOUNTERS else row.encounters or None,
        sessions=duration if row.unit == SESSIONS else None,
        rests=duration if row.unit in (SHORT_RESTS, LONG_RESTS) else None,
    )


def roll_healing(row: RollTableRow, dice: DiceRoller) -> int:
    """Roll `row.heals` in secret. The result is at least 0."""
    return max(0, notation.parse_notation(row.heals).evaluate_expression(partial(dice.roll_die, secret=True)).total)


def roll_duration(duration: DiceDuration, dice: DiceRoller) -> int:
    """Roll `duration` in secret and return it in seconds. The result is at least one of its unit."""
    count = notation.parse_notation(duration.count).evaluate_expression(partial(dice.roll_die, secret=True)).total
    return max(1, count) * SECONDS_BY_UNIT[duration.unit]


def format_rolled_row(row: RollTableRow, rolled_values: RolledRowValues) -> str:
    """Return the name and description of `row`, with the amounts in `rolled_values`."""
    sentences = [row.effect]
    if rolled_values.bleed:
        sentences.append(f"Bleeds {rolled_values.bleed} a round.")
    if rolled_values.encounters:
        sentences.append(f"Lasts {format_count(rolled_values.encounters, 'encounter')}.")
    elif rolled_values.seconds:
        sentences.append(f"Lasts {format_duration(rolled_values.seconds)}.")
    elif count := rolled_values.sessions or rolled_values.rests:
        sentences.append(f"Lasts {format_count(count, row.unit.removesuffix('s'))}.")
    details = _join_sentences([*sentences, *format_row_effects(row, rolled_values.max_hp_loss)])
    return join_name_and_details(row.name, details)


def join_name_and_details(name: str, details: str) -> str:
    if not details:
        return name
    return f"{name} {details}" if name.endswith(("!", "?", "…")) else f"{name}: {details}"


def format_penalty(description: str, amount: int) -> str:
    return f"−{-amount} {description}." if amount else f"{description}."


def format_row_effects(row: RollTableRow, max_hp_loss: int | str) -> list[str]:
    """Return sentences for `max_hp_loss` and for the penalties and cures of `row`."""
    sentences = [f"−{max_hp_loss} max HP."] if max_hp_loss else []
    sentences += [format_penalty(target, amount) for target, amount in row.penalties]
    cures = [] if row.cure_dc is None else [f"/treat at DC {row.cure_dc}"]
    if row.cure_spell is not None:
        cures.append(f"a spell that heals {row.cure_spell}+" if row.cure_spell > 1 else "any healing spell")
    return [*sentences, f"Cured by {' or '.join(cures)}."] if cures else sentences


def format_row_range(row: RollTableRow) -> str:
    if row.has_open_low:
        return f"{row.high} or less"
    return f"{row.low}+" if row.has_open_high else format_range(row.low, row.high)


def roll_death_columns(row: RollTableRow, dice: DiceRoller) -> list[str]:
    """Roll the `heals`, `out_for` and `dies_in` of `row` for no character, and return a sentence for each."""
    sentences = []
    if row.heals:
        sentences.append(f"Heals {roll_healing(row, dice)} HP.")
    for label, duration in _list_death_durations(row):
        count = roll_duration(duration, dice) // SECONDS_BY_UNIT[duration.unit]
        sentences.append(f"{label} {format_count(count, duration.unit.removesuffix('s'))}.")
    return sentences


def _format_unrolled_death_columns(row: RollTableRow) -> list[str]:
    sentences = [f"Heals {row.heals} HP."] if row.heals else []
    for label, duration in _list_death_durations(row):
        unit = duration.unit.removesuffix("s") if duration.count == "1" else duration.unit
        sentences.append(f"{label} {duration.count.replace('*', ' × ')} {unit}.")
    return sentences


def _list_death_durations(row: RollTableRow) -> list[tuple[str, DiceDuration]]:
    """Return the durations of `row` with their labels, in the order in which they are rolled."""
    return [(label, duration) for label, duration in (("Out for", row.out_for), ("Dies in", row.dies_in)) if duration]


def format_unrolled_row(row: RollTableRow, *, include_death_columns: bool = True) -> str:
    """Return the description of `row` with its dice unrolled and without its name."""
    sentences = [row.effect]
    if row.bleed:
        sentences.append(f"Bleeds {row.bleed}.")
    if row.duration:
        sentences.append(f"Lasts {row.duration} {row.unit.removesuffix('s') if row.duration == '1' else row.unit}.")
    if body_part := row.region or " or ".join(row.body_parts):
        sentences.append(f"On the {body_part}.")
    sentences += format_row_effects(row, row.max_hp)
    if include_death_columns:
        sentences += _format_unrolled_death_columns(row)
    if row.fatal:
        sentences.append("Fatal, once you confirm it.")
    return _join_sentences(sentences)


def _join_sentences(sentences: list[str]) -> str:
    """Join the non-empty `sentences`, adding a full stop to each that lacks one and is not the last."""
    sentences = list(filter(None, sentences))
    terminated = [f"{sentence}." if sentence[-1].isalnum() else sentence for sentence in sentences[:-1]]
    return " ".join(terminated + sentences[-1:])
