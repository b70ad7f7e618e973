"""Null-safe access to exported JSON, in which a field may be missing, null or of a version-dependent type."""

import re
from collections.abc import Iterable

from bot.errors import UserError
from bot.parsers.cells import clean_cell
from bot.parsers.roster_rows import parse_roster_defences
from bot.rules import DAMAGE_TYPES, STATS
from bot.rules.mechanics.defence_parser import COMMON_DEFENCE_TYPES, DefenceKind
from bot.text_formatting import format_truncated_list, quote_input

_MAX_MAGNITUDE = 10**9


class JsonAccessor:
    """A JSON value and its path. A missing key yields an accessor whose `value` is None."""

    __slots__ = ("path", "value")

    def __init__(self, value: object, path: str = "") -> None:
        self.value = value
        self.path = path

    def __getitem__(self, path: str) -> JsonAccessor:
        value = self.value
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return JsonAccessor(value, f"{self.path}.{path}" if self.path else path)

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def exists(self) -> bool:
        return self.value is not None

    @property
    def system(self) -> JsonAccessor:
        """The document's `system` field, which was named `data` before Foundry 10."""
        return self["system"] or self["data"]

    @property
    def children(self) -> list[JsonAccessor]:
        """The elements of a list or the values of an object: newer exports use objects where older ones use lists."""
        if isinstance(self.value, dict):
            return [JsonAccessor(value, self.path) for value in self.value.values()]
        if isinstance(self.value, list):
            return [JsonAccessor(value, self.path) for value in self.value]
        return []

    @property
    def text(self) -> str:
        return str(self.value) if isinstance(self.value, str | int | float) else ""

    @property
    def label(self) -> str:
        """The document's name, truncated to 40 characters for use in a remark."""
        return clean_cell((self["name"].text or self["label"].text)[:40]) or "an unnamed item"

    @property
    def number(self) -> int | None:
        value = self.value
        if value is None or value == "":
            return None
        if isinstance(value, str) and re.fullmatch(r"\s*[-+]?[0-9]{1,9}(?:\.[0-9]*)?\s*", value):
            value = float(value.strip())
        if isinstance(value, bool) or not isinstance(value, int | float) or abs(value) >= _MAX_MAGNITUDE:
            value_text = f" ({quote_input(self.text, 30)})" if self.text else ""
            raise UserError(f"{self.path}{value_text} is not a usable number. Correct it and export again.")
        return int(value // 1)

    @property
    def number_or_zero(self) -> int:
        return self.number or 0


def detect_document_type(document: JsonAccessor) -> str:
    if document["results"].exists:
        return "table"
    if document.system["abilities"] or document.system["attributes"] or document["prototypeToken"].exists:
        return "actor"
    return "other"


def format_unknown_document_error(document: JsonAccessor, expected_type: str) -> str:
    if document["characters"].exists and document["rules"].exists:
        return "That is a campaign's export. Use /campaign import for it."
    is_foundry = document["_stats"] or (document["type"].text and document.system.children)
    description = "a Foundry item or other document" if is_foundry else "JSON of another kind"
    if expected_type == "actor":
        return (
            f"That file is {description}, not a character sheet that I know. "
            "I read JSON from D&D Beyond and Pathbuilder 2e, and Foundry actors for dnd5e, pf1 and pf2e. "
            "From any other tool, put the names and HP in a CSV roster."
        )
    return (
        f"That file is {description}, not a Foundry {expected_type}. "
        f"In Foundry, right-click the {expected_type} and choose Export Data."
    )


def get_selected_values(trait: JsonAccessor) -> list[str]:
    """Return the selected values of `trait`, which is a list or an object with `value` and `custom` fields.

    The value `"custom"` is omitted, because it only indicates that the `custom` field is in use.
    """
    selection = trait if isinstance(trait.value, list) else trait["value"]
    return [node.text for node in selection.children if node.text != "custom"]


def get_custom_clauses(trait: JsonAccessor) -> list[str]:
    """Return the clauses of `trait`'s free text. In the oldest exports, `trait` itself is that text."""
    nodes = trait["custom"].children or [trait["custom"], trait]
    return [clause for node in nodes for clause in node.text.split(";")]


def parse_defence_clauses(
    clauses: list[str], kind: DefenceKind, remarks: list[str], *, is_present: bool
) -> tuple[str, ...] | None:
    """Return the supported defences in `clauses`, or None if they are all empty and `is_present` is false."""
    text = "; ".join(dict.fromkeys(filter(None, map(clean_cell, clauses))))
    return parse_roster_defences(text, kind, remarks) if text or is_present else None


def filter_damage_immunities(
    immunities: list[str], remarks: list[str], extra_allowed: tuple[str, ...] = ()
) -> list[str]:
    """Return the `immunities` that name a damage type or are in `extra_allowed`, and list the rest in `remarks`.

    Some exports list condition immunities, such as sleep, together with damage immunities.
    """
    damage_types = {*DAMAGE_TYPES, *COMMON_DEFENCE_TYPES}
    excluded = dict.fromkeys(
        immunity
        for immunity in immunities
        if immunity.strip() not in extra_allowed and damage_types.isdisjoint(re.findall(r"\w+", immunity))
    )
    if excluded:
        excluded_list = format_truncated_list([quote_input(immunity.strip(), 40) for immunity in excluded])
        remarks.append(f"left out of immune, since it is not a damage type: {excluded_list}")
    return [immunity for immunity in immunities if immunity not in excluded]


def get_primary_hit_die(classes: Iterable[tuple[int, int]]) -> int | None:
    """Return the valid hit die with the most levels in `classes`, which has `(level_count, sides)` pairs, or None."""
    stat = STATS["hit_die"]
    valid_classes = [(level_count, sides) for level_count, sides in classes if stat.minimum <= sides <= stat.maximum]
    if not valid_classes:
        return None
    _, sides = max(valid_classes)
    return sides


def get_clamped_hp(hp: JsonAccessor, maximum: int, remarks: list[str]) -> int | None:
    """Return the current HP clamped to `maximum`, which may be lower than the maximum that Foundry displays."""
    current = hp["value"].number
    if current is not None and current > maximum:
        remarks.append(f"current HP {current} lowered to the maximum; check the maximum against the sheet")
        return maximum
    return current


def format_sum(label: str, terms: list[tuple[int, str]]) -> str:
    """Format `terms` as in `maximum HP 27 = 21 from hit dice + 6 from Con`."""
    displayed_terms = [term for term in terms if term[0]] or terms[:1]
    if len(displayed_terms) > 8:
        displayed_terms[7:] = [(sum(amount for amount, _ in displayed_terms[7:]), "the rest")]
    breakdown = " ".join(
        f"{'−' if amount < 0 else '+'} {abs(amount)} from {source}" for amount, source in displayed_terms
    )
    return f"{label} {sum_terms(terms)} = {breakdown.removeprefix('+ ')}"


def sum_with_remark(label: str, terms: list[tuple[int, str]], remarks: list[str]) -> int | None:
    """Return the sum of `terms`, or None if empty. If several are nonzero, append the breakdown to `remarks`."""
    if sum(1 for amount, _ in terms if amount) > 1:
        remarks.append(format_sum(label, terms))
    return sum_terms(terms) if terms else None


def sum_saves(terms_by_save: dict[str, list[tuple[int, str]]]) -> dict[str, int]:
    """Return the bonus of each save in `terms_by_save` that has any terms."""
    return {save: sum_terms(terms) for save, terms in terms_by_save.items() if terms}


def sum_terms(terms: list[tuple[int, str]]) -> int:
    return sum(amount for amount, _ in terms)
