"""Parses the save and trait columns of a roster."""

import re

from bot.errors import UserError
from bot.parsers.cells import normalize_text
from bot.parsers.sheet_traits import resolve_trait_name
from bot.rules import TRAITS
from bot.rules.core.save_names import SAVE_NAMES, find_short_save_name
from bot.rules.core.traits import split_trait_entry
from bot.rules.mechanics import trait_parser
from bot.text_formatting import format_truncated_list, quote_input

SAVES_BY_FIELD = frozendict({f"{name}_save": name for name in SAVE_NAMES})
_SAVE_QUALIFIERS = ("save", "saves", "sav", "sv", "savingthrow", "savingthrows", "savebonus", "savemod", "savemodifier")
_CONDITIONAL_BONUS = re.compile(r"\([^()]*\)|[;,] ?[+-][0-9].*")  # as in `Will +1; +2 vs. fear`


def build_save_headings(name: str) -> list[str]:
    """Return the normalized headings of the save `name`. An unqualified ability is a score, so it is not among them."""
    spellings = (name, SAVE_NAMES[name].lower())
    headings = [f"{spelling}{qualifier}" for spelling in spellings for qualifier in (*_SAVE_QUALIFIERS, "st")]
    headings += [f"{qualifier}{spelling}" for spelling in spellings for qualifier in _SAVE_QUALIFIERS]
    if name in ("ref", "will"):
        headings += [f"{spelling}{suffix}" for spelling in spellings for suffix in ("", "bonus", "mod")]
    return headings


def parse_saves_cell(cell: str, remarks: list[str]) -> dict[str, int]:
    """Return the unconditional bonuses in `cell` by short save name, and list any omitted text in `remarks`."""
    text = normalize_text(cell)
    if not any(map(find_short_save_name, re.findall(r"\b([a-z]++)[ .:=+-]*+[0-9]", text))):
        remarks.append(f"left out of saves, since it is not a list like dex +5, wis -1: {quote_input(cell, 90)}")
        return {}
    if conditional_bonuses := _CONDITIONAL_BONUS.findall(text):
        add_omission_remark("saves", [bonus.strip(";, ") for bonus in conditional_bonuses], remarks)
    text = re.sub(r"(?<=[a-z])\.", " ", _CONDITIONAL_BONUS.sub("", text))
    return trait_parser.parse_saves(text.replace("/", ",").rstrip(".;, "))


def parse_traits_cell(cell: str, remarks: list[str]) -> dict[str, str | None]:
    """Return the `RosterRow.traits` of `cell`.

    A list of known traits is complete, so it removes all others. A list with an unknown entry was written for another
    tool, so it only adds traits.
    """
    if normalize_text(cell) == trait_parser.NO_TRAITS:
        return dict.fromkeys(TRAITS)
    entries: dict[str, str | None] = {}
    unknown_items = []
    for item in filter(None, map(str.strip, re.split(r"[,;.](?![^()]{0,100}\))", cell))):
        name, arguments = split_trait_entry(re.sub(r" ?/ ?", "/", re.sub(r"\(([0-9/ ]+)\)", r"\1", item[:100])))
        trait = TRAITS.get(resolve_trait_name(name))
        if trait is None or bool(trait.parameters) != bool(arguments):
            unknown_items.append(item)
            continue
        entry = f"{trait.name} {'/'.join(map(str, arguments))}".strip()
        trait.validate_entry(entry)
        if entries.setdefault(trait.name, entry) != entry:
            raise UserError(f"traits names {trait.name} twice. Give it once.")
    if unknown_items:
        add_omission_remark("traits", unknown_items, remarks)
    return entries if unknown_items or not entries else dict.fromkeys(TRAITS) | entries


def add_omission_remark(
    column_name: str, items: list[str], remarks: list[str], reason: str = "I cannot play it"
) -> None:
    item_list = format_truncated_list([quote_input(item, 40) for item in items])
    remarks.append(f"left out of {column_name}, since {reason}: {item_list}")
