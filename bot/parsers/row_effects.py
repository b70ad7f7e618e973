"""Parses the mechanical columns of a roll table row, which `HEADINGS_BY_COLUMN` lists."""

import re
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from bot.errors import UserError
from bot.parsers import death_columns
from bot.parsers.cells import FALSE_VALUES, TRUE_VALUES, clean_cell, is_blank, normalize_text
from bot.rules.core.character import MAX_HP
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.variables import MAX_BONUS
from bot.rules.dice import notation
from bot.rules.dice.tokens import DASHES
from bot.rules.mechanics.body_parts import PAIRED_PARTS, SIDES, SINGLE_PARTS
from bot.text_formatting import quote_input

MAX_PENALTIES = 10
MAX_CELL_LENGTH = 500
HEADINGS_BY_COLUMN = frozendict(
    {
        "max hp": frozenset({"maxhp", "maximumhp", "hpmax", "hpmaximum", "maxhitpoints", "maximumhitpoints"}),
        "penalty": frozenset({"penalty", "penalties"}),
        "part": frozenset({"part", "bodypart"}),
        "cure": frozenset({"cure", "cures", "curedby"}),
        "fatal": frozenset({"fatal", "kills"}),
        "dies in": frozenset({"diesin", "diein", "deadin", "deathin"}),
        "out for": frozenset({"outfor", "unconsciousfor", "knockedoutfor"}),
        "heals": frozenset({"heals", "healshp"}),
    }
)
_BODY_PART_ALIASES = frozendict(
    {
        "chest": "torso",
        "body": "torso",
        "ribs": "torso",
        "back": "torso",
        "skull": "head",
        "feet": "foot",
    }
)


def apply_mechanical_cells(row: RollTableRow, cells: Mapping[str, str]) -> RollTableRow:
    """Return `row` with the fields parsed from `cells`, whose keys are those of `HEADINGS_BY_COLUMN`."""
    for column, cell in cells.items():
        if is_blank(cell):
            continue
        try:
            if len(cell) > MAX_CELL_LENGTH:
                raise UserError(f"Shorten it to {MAX_CELL_LENGTH} characters.")
            row = _CELL_PARSERS[column](row, clean_cell(cell).translate(DASHES).removeprefix("'").rstrip("."))
        except UserError as error:
            raise UserError(f"I cannot read {quote_input(cell)} in the {column} column. {error}") from None
    if row.fatal and row.dies_in:
        raise UserError("the fatal column kills at once, and the dies in column later. Empty one of them.")
    return row


def _apply_max_hp_cell(row: RollTableRow, cell: str) -> RollTableRow:
    text = normalize_text(cell).replace(" ", "")
    if text == "0":
        return row
    # The leading minus marks a reduction and is not an operator, so `-1d6+1` is rejected as ambiguous.
    match = re.fullmatch(r"-?(?:([0-9]*d[0-9]+|[0-9]+)(?:[.,]0)?|\(([0-9d+-]+)\))(?:hp)?", text)
    if not match or not 0 < notation.parse_notation(match[1] or match[2]).bounds[1] <= MAX_HP:
        raise UserError("Type what it takes from the maximum, like -4, -1d6 or -(1d6+1).")
    return replace(row, max_hp=match[1] or match[2])


def _apply_penalty_cell(row: RollTableRow, cell: str) -> RollTableRow:
    penalties = []
    for clause in filter(None, map(str.strip, re.split(r";|,(?= ?-[0-9])", cell))):
        if match := re.fullmatch(r"- ?([0-9]{1,4}) (?:(?:to|on) )?(\D+)", clause):
            penalties.append((match[2], -int(match[1])))
        elif match := re.fullmatch(r"(\D+?):? - ?([0-9]{1,4})", clause):
            penalties.append((match[1], -int(match[2])))
        elif re.search("[0-9]", clause):
            raise UserError("Give each a minus and say what it is to, like -2 attacks; -10 speed.")
        else:
            penalties.append((clause, 0))
    if len(penalties) > MAX_PENALTIES:
        raise UserError(f"A row has at most {MAX_PENALTIES} penalties.")
    return replace(row, penalties=tuple(penalties))


def _apply_body_part_cell(row: RollTableRow, cell: str) -> RollTableRow:
    side, _, body_part = normalize_text(cell).rpartition(" ")
    body_part = _BODY_PART_ALIASES.get(body_part, body_part.removesuffix("s"))
    if body_part in PAIRED_PARTS and side in ("", "a", "an", "one"):
        return replace(row, body_parts=(body_part,))
    if (body_part in PAIRED_PARTS and side in SIDES) or (body_part in SINGLE_PARTS and not side):
        return replace(row, region=f"{side} {body_part}".strip())
    raise UserError(
        f"Type one of {', '.join(SINGLE_PARTS)}, or of these with or without a side: {', '.join(PAIRED_PARTS)}."
    )


def _apply_cure_cell(row: RollTableRow, cell: str) -> RollTableRow:
    for clause in filter(None, map(str.strip, re.split(r"[,;/]|\bor\b", normalize_text(cell)))):
        dc_match = re.fullmatch(r"dc ?([0-9]{1,3})", clause)
        spell_match = re.fullmatch(r"(?:any )?spell ?([0-9]{1,6})?\+?", clause)
        if dc_match and row.cure_dc is None and int(dc_match[1]) <= MAX_BONUS:
            row = replace(row, cure_dc=int(dc_match[1]))
        elif spell_match and row.cure_spell is None:
            row = replace(row, cure_spell=int(spell_match[1] or 1))
        else:
            raise UserError("Type DC 15, spell, spell 20, or one of each kind, like DC 15, spell 20.")
    return row


def _apply_fatal_cell(row: RollTableRow, cell: str) -> RollTableRow:
    if (normalized := normalize_text(cell)) not in TRUE_VALUES | FALSE_VALUES | {"fatal"}:
        raise UserError("Type yes, or leave it empty.")
    return replace(row, fatal=normalized not in FALSE_VALUES)


def _apply_dies_in_cell(row: RollTableRow, cell: str) -> RollTableRow:
    return (
        row if normalize_text(cell) in FALSE_VALUES else replace(row, dies_in=death_columns.parse_dice_duration(cell))
    )


def _apply_out_for_cell(row: RollTableRow, cell: str) -> RollTableRow:
    return (
        row if normalize_text(cell) in FALSE_VALUES else replace(row, out_for=death_columns.parse_dice_duration(cell))
    )


def _apply_heals_cell(row: RollTableRow, cell: str) -> RollTableRow:
    return row if normalize_text(cell) in FALSE_VALUES else replace(row, heals=death_columns.parse_healing(cell))


_CELL_PARSERS: frozendict[str, Callable[[RollTableRow, str], RollTableRow]] = frozendict(
    {
        "max hp": _apply_max_hp_cell,
        "penalty": _apply_penalty_cell,
        "part": _apply_body_part_cell,
        "cure": _apply_cure_cell,
        "fatal": _apply_fatal_cell,
        "dies in": _apply_dies_in_cell,
        "out for": _apply_out_for_cell,
        "heals": _apply_heals_cell,
    }
)
