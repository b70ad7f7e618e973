"""Parses, validates and formats the `saves` and `traits` of a command or a file."""

import re
from collections.abc import Iterable, Mapping

from bot.errors import UserError
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.save_names import find_short_save_name
from bot.rules.core.traits import get_trait_name, split_trait_entry
from bot.rules.core.variables import MAX_BONUS
from bot.text_formatting import quote_input

NO_TRAITS = "none"
_SAVE_PATTERN = re.compile(r"([^\W\d]+) ?[:=]? ?([-+−–]?) ?([0-9]{1,9})(?: ?[,;] ?| |$)")


def parse_saves(text: str) -> dict[str, int]:
    """Parse "dex +5, Wisdom -1" to bonuses by short save name. The names of every ruleset are accepted."""
    remainder = " ".join(text.split())
    bonuses: dict[str, int] = {}
    while remainder or not bonuses:
        match = _SAVE_PATTERN.match(remainder)
        if not match:
            raise UserError(f"saves takes names and bonuses, like dex +5, wis -1, not {quote_input(remainder)}.")
        name = find_short_save_name(match[1])
        if name is None:
            raise UserError(f"{quote_input(match[1])} is not a save. Name an ability, like dex, or fort, ref or will.")
        if name in bonuses:
            raise UserError(f"saves names {name} twice. Give each save one bonus.")
        if int(match[3]) > MAX_BONUS:
            raise UserError(f"The {name} save bonus must be from {-MAX_BONUS} to {MAX_BONUS}.")
        bonuses[name] = int(match[3]) if match[2] in ("", "+") else -int(match[3])
        remainder = remainder[match.end() :]
    return bonuses


def format_saves(bonuses: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {bonus:+}" for name, bonus in bonuses.items())


def validate_saves(rules: Ruleset, names: Iterable[str]) -> None:
    """Raise `UserError` if `rules` lacks a save in `names`."""
    for name in names:
        if not rules.save_names:
            raise UserError(f"saves means nothing in the {rules.key} rules. Leave it out.")
        if name not in rules.save_names:
            raise UserError(f"The {rules.key} rules have no {name} save. Theirs are {', '.join(rules.save_names)}.")


def parse_traits(text: str) -> tuple[str, ...]:
    """Parse a comma-separated list to normalized entries, or "none" to (). `validate_traits` checks the entries."""
    entries = [_normalize_entry(item) for item in re.split(r"[,;\n]", text) if item.strip()]
    if entries == [NO_TRAITS]:
        return ()
    if not entries or NO_TRAITS in entries:
        raise UserError(f"traits takes a list of traits, or {NO_TRAITS} by itself, not {quote_input(text)}.")
    return tuple(dict.fromkeys(entries))


def _normalize_entry(text: str) -> str:
    name, arguments = split_trait_entry(re.sub(" ?/ ?", "/", " ".join(text.lower().split())))
    return f"{name} {'/'.join(map(str, arguments))}".strip()


def validate_traits(rules: Ruleset, entries: Iterable[str]) -> None:
    """Raise `UserError` if one of `entries` is not a trait of `rules`, has invalid arguments or is a duplicate."""
    seen_names = set()
    for entry in entries:
        name = get_trait_name(entry)
        if name not in rules.traits:
            examples = ", ".join(trait.example for trait in rules.traits.values())
            raise UserError(f"The {rules.key} rules have no trait {quote_input(entry)}. Theirs are {examples}.")
        if name in seen_names:
            raise UserError(f"traits names {name} twice. Give it once.")
        rules.traits[name].validate_entry(entry)
        seen_names.add(name)
