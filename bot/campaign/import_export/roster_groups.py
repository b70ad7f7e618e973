"""Expands the roster rows that have a count into groups of numbered mooks."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from msgspec.structs import replace

from bot.campaign.actions.character_input import CharacterInput
from bot.campaign.model.game import MAX_GROUP_SIZE
from bot.errors import UserError
from bot.parsers.roster import Roster, RosterRow
from bot.parsers.roster_rows import RowErrorCollector
from bot.rules.core.character import MAX_CHARACTERS
from bot.rules.core.character_update import CharacterUpdate


def expand_counted_rows(roster: Roster) -> Roster:
    """Return `roster` with one row for each character. The rows of a group retain their `count`.

    Numbering always starts at 1, so that a repeated import updates the same characters.
    """
    character_count = sum(row.count or 1 for row in roster.rows)
    if character_count > MAX_CHARACTERS:
        raise UserError(
            f"Those counts add up to {character_count:,} characters, and a roster holds at most {MAX_CHARACTERS:,}. "
            "Lower them."
        )
    rows: list[RosterRow] = []
    row_numbers = []
    row_errors = RowErrorCollector()
    for row, row_number in zip_longest(roster.rows, roster.row_numbers):
        with row_errors.capture_error(row_number, row.name):
            if (row.count or 1) > MAX_GROUP_SIZE:
                raise UserError(f"count is {row.count:,}. Make it a number from 1 to {MAX_GROUP_SIZE:,}.")
        member_rows = _build_member_rows(row)
        rows += member_rows
        if row_number:
            row_numbers += [row_number] * len(member_rows)
    row_errors.raise_errors()
    return replace(roster, rows=tuple(rows), row_numbers=tuple(row_numbers))


def _build_member_rows(row: RosterRow) -> list[RosterRow]:
    if row.count is None or row.count == 1:
        return [row]
    return [
        replace(row, name=f"{row.name} {number}", mook=row.mook is not False, remarks=() if number > 1 else row.remarks)
        for number in range(1, row.count + 1)
    ]


def get_group_name(row: RosterRow) -> str | None:
    """Return the name stem of `row`, a result of `expand_counted_rows`, or None if it is not in a group."""
    return row.name.rpartition(" ")[0] if (row.count or 1) > 1 else None


def assign_group_ids(rows: Sequence[CharacterInput], updates: Sequence[CharacterUpdate]) -> None:
    """Give the `updates` whose `rows` have the same `group_name` one `group_id`, so that they share a turn."""
    groups: dict[str, list[CharacterUpdate]] = defaultdict(list)
    for row, update in zip(rows, updates, strict=True):
        if row.group_name:
            groups[row.group_name].append(update)
    for members in groups.values():
        group_id = members[0].character.group_id or members[0].character.id
        for update in members:
            update.update_fields(group_id=group_id)
