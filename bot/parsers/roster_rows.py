"""Roster types, and the validation that applies to every file format."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Struct

from bot.errors import UserError
from bot.rules import STATS
from bot.rules.core.character import MAX_CHARACTERS, MAX_HP, MAX_NAME_LENGTH
from bot.rules.core.monster import Attack, Monster, Regeneration
from bot.rules.core.variables import MAX_BONUS, Values
from bot.rules.mechanics.defence_parser import DefenceKind, parse_supported_defences
from bot.text_formatting import format_truncated_list, quote_input


class RosterRow(Struct, frozen=True, omit_defaults=True):
    """One character of a roster. A field is None if the file leaves it blank."""

    name: str
    max_hp: int | None = None
    hp: int | None = None
    temp_hp: int | None = None
    stats: Values = {}  # only the stats that the file specifies
    player: str = ""  # unresolved: a member's name, @name, mention or ID
    mook: bool | None = None
    hidden: bool | None = None
    resist: tuple[str, ...] | None = None
    immune: tuple[str, ...] | None = None
    vulnerable: tuple[str, ...] | None = None
    remarks: tuple[str, ...] = ()  # calculations and omissions, shown in the preview
    saves: dict[str, int] = {}  # bonuses by short save name; the Constitution or Fortitude bonus is `stats["fort"]`
    # By trait name: the entry, or None if the character lacks it. A trait that the file cannot express has no key.
    traits: dict[str, str | None] = {}
    hp_dice: str = ""  # the dice whose average is `max_hp`, such as "2d8+6"
    regeneration: Regeneration | None = None
    attacks: tuple[Attack, ...] = ()
    count: int | None = None  # the number of NPCs that the row describes

    def get_value(self, field: str) -> Any:
        """Return the stat or attribute named `field`."""
        return self.stats.get(field) if field in STATS else getattr(self, field)

    def build_monster(self) -> Monster:
        """Return the row's statistics as a monster. Its `hp` is 0 if the row has no HP."""
        return Monster(
            self.name,
            self.max_hp or self.hp or 0,
            hp_dice=self.hp_dice,
            stats=self.stats,
            saves=self.saves,
            traits=tuple(filter(None, self.traits.values())),
            resist=self.resist or (),
            immune=self.immune or (),
            vulnerable=self.vulnerable or (),
            regeneration=self.regeneration,
            attacks=self.attacks,
        )


def build_stats(**stats: int | None) -> Values:
    return {key: value for key, value in stats.items() if value is not None}


class Roster(Struct):
    rows: tuple[RosterRow, ...]
    notes: tuple[str, ...] = ()  # messages about the whole file
    row_numbers: tuple[int, ...] = ()  # the sheet row number of each of `rows`; empty for JSON


NUMERIC_FIELDS = frozendict(
    {
        "max_hp": ("maximum HP", 1, MAX_HP),
        "hp": ("current HP", -MAX_HP, MAX_HP),
        "temp_hp": ("temporary HP", 0, MAX_HP),
        **{key: (stat.label, stat.minimum, stat.maximum) for key, stat in STATS.items() if stat.is_number},
    }
)
BOOLEAN_FIELDS = ("mook", "hidden", *(key for key, stat in STATS.items() if stat.is_flag))


def parse_roster_defences(text: str, kind: DefenceKind, remarks: list[str]) -> tuple[str, ...]:
    """Return the supported defences in `text`, and append a remark that lists the others to `remarks`."""
    defences, unsupported_clauses = parse_supported_defences(text, kind)
    if unsupported_clauses:
        clause_list = format_truncated_list([quote_input(clause, 90) for clause in unsupported_clauses])
        remarks.append(f"left out of {kind}, since I cannot play it: {clause_list}")
    return defences


class RowErrorCollector:
    """Collects the errors of invalid rows, so that one import reports them all."""

    # These limits keep the errors within one Discord message.
    _MAX_DETAILED_ERRORS = 10
    _MAX_LISTED_ERRORS = 40

    def __init__(self) -> None:
        self._errors: list[tuple[str, str]] = []

    @contextmanager
    def capture_error(self, row_number: int | None, name: str) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            location_parts = [f"Row {row_number}" if row_number else "", quote_input(name, 30) if name else ""]
            self._errors.append((" ".join(filter(None, location_parts)), str(error)))

    def raise_errors(self) -> None:
        if not self._errors:
            return
        lines = ["Nothing was imported."]
        lines += [f"{location}: {cause}" for location, cause in self._errors[: self._MAX_DETAILED_ERRORS]]
        if other_locations := [
            location for location, _ in self._errors[self._MAX_DETAILED_ERRORS : self._MAX_LISTED_ERRORS]
        ]:
            overflow_text = (
                f" and {len(self._errors) - self._MAX_LISTED_ERRORS:,} more"
                if len(self._errors) > self._MAX_LISTED_ERRORS
                else ""
            )
            lines.append(f"Also wrong: {', '.join(other_locations)}{overflow_text}.")
        raise UserError("\n".join(lines))


class RosterBuilder:
    """Accumulates roster rows, and raises `UserError` for a row that cannot be stored."""

    def __init__(self) -> None:
        self.rows: list[RosterRow] = []
        self._locations_by_name: dict[str, str] = {}

    def add_row(self, row: RosterRow, location: str) -> None:
        if len(self.rows) == MAX_CHARACTERS:
            raise UserError(f"a roster holds at most {MAX_CHARACTERS:,} characters. Split the file.")
        _validate_row(row)
        if (first_location := self._locations_by_name.setdefault(row.name.casefold(), location)) != location:
            raise UserError(f"that is also the name of {first_location}. Give each character their own name.")
        self.rows.append(row)


def _validate_row(row: RosterRow) -> None:
    if not row.name:
        raise UserError("the name is missing. Fill it in, or delete the row.")
    for field_label, text in (("name", row.name), ("player", row.player)):
        if len(text) > MAX_NAME_LENGTH:
            raise UserError(
                f"the {field_label} {quote_input(text)} is longer than {MAX_NAME_LENGTH} characters. Shorten it."
            )
    for field, (field_label, minimum, maximum) in NUMERIC_FIELDS.items():
        number = row.get_value(field)
        if number is not None and not minimum <= number <= maximum:
            raise UserError(f"{field_label} is {number:,}. Make it a number from {minimum:,} to {maximum:,}.")
    if row.count is not None and row.count < 1:
        raise UserError(f"count is {row.count:,}. Make it 1 or more, or delete the row.")
    if row.player and (row.count or 1) > 1:
        raise UserError("count makes a group of NPCs. Leave out either the count or the player.")
    for name, bonus in row.saves.items():
        if abs(bonus) > MAX_BONUS:
            raise UserError(f"the {name} save is {bonus:,}. Make it a number from {-MAX_BONUS:,} to {MAX_BONUS:,}.")
    if row.hp is not None and row.max_hp is not None and row.hp > row.max_hp:
        raise UserError(f"current HP {row.hp:,} is above the maximum of {row.max_hp:,}. Swap them, or correct one.")
