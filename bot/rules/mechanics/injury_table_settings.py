"""Settings that select the custom injury tables and the triggers for an injury roll."""

import re
from collections.abc import Mapping
from functools import lru_cache

from bot.errors import UserError
from bot.rules.core.roll_tables import RollTable
from bot.rules.core.settings import Setting
from bot.text_formatting import format_truncated_list, quote_input

DROP, CRITICAL, MASSIVE, FAILED_SAVE = TRIGGERS = ("drop", "critical", "massive", "failed_save")
MAX_INJURING_FACE = 5  # the highest death save d20 that triggers `FAILED_SAVE`
INJURY_TABLE = Setting("injury_table", "", (), "Your tables to roll injuries on, like Wounds; fire: Burns, or none")
INJURY_ON = Setting("injury_on", DROP, TRIGGERS, "What calls for an injury roll", allows_multiple=True)


def is_injury_trigger(settings: Mapping[str, str], trigger: str) -> bool:
    return trigger in INJURY_ON.get_value(settings).split(", ")


def get_tables_by_type(value: str, tables: Mapping[str, RollTable]) -> dict[str, RollTable]:
    """Return the tables that the stored setting `value` names, keyed by damage type."""
    if exact_match := tables.get(value.casefold()):  # a table name may contain list separators
        return {"": exact_match}
    return {type_: tables[name.casefold()] for type_, name in _parse_entries(value) if name.casefold() in tables}


@lru_cache(maxsize=256)
def _parse_entries(value: str) -> tuple[tuple[str, str], ...]:
    """Return the `(damage type, table name)` pairs in a `value` such as `Wounds; fire, acid: Burns`."""
    entries = []
    for clause in filter(None, map(str.strip, value.split(";"))):
        types_text, colon, name = clause.partition(":")
        if colon:
            damage_types = re.split(r",|\band\b", types_text.casefold())
            entries += [(type_.strip(), name.strip()) for type_ in damage_types]
        else:
            entries.append(("", clause))
    return tuple(entries)


def normalize_table_setting(value: str, tables: Mapping[str, RollTable], damage_types: tuple[str, ...]) -> str:
    """Validate the user's `value` against `tables` and `damage_types`, and return its stored form."""
    if exact_match := tables.get(value.casefold()):
        return exact_match.name
    tables_by_type: dict[str, RollTable] = {}
    for type_, name in _parse_entries(value):
        if name.casefold() not in tables:
            names = [table.name for table in tables.values()]
            hint = f"You have: {format_truncated_list(names)}." if names else "/table import adds one."
            raise UserError(f"There is no table {quote_input(name)}. {hint}")
        if type_ and type_ not in damage_types:
            raise UserError(
                f"{quote_input(type_)} is not a type that a table can be for. Those are: {', '.join(damage_types)}."
            )
        if type_ in tables_by_type:
            raise UserError(
                f"Two tables are named for {type_ or 'all other'} damage. Type it like Wounds; fire: Burns."
            )
        if re.search("[;:]", name):
            raise UserError(f"{quote_input(name)} cannot stand in a list. Import it again under a name without ; or :.")
        tables_by_type[type_] = tables[name.casefold()]
    return format_table_setting(tables_by_type)


def format_table_setting(tables_by_type: Mapping[str, RollTable]) -> str:
    return "; ".join(
        f"{type_}: {table.name}" if type_ else table.name for type_, table in sorted(tables_by_type.items())
    )
