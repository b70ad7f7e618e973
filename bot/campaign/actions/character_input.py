"""Parses and formats the optional character fields of a command or an imported file."""

import re
from typing import Any

from msgspec import Struct, field
from msgspec.structs import asdict

from bot.campaign.actions.amount_validation import parse_defence_option
from bot.campaign.model.name_normalization import normalize_text
from bot.campaign.model.viewer import Member
from bot.errors import UserError
from bot.rules import STATS
from bot.rules.core.character import MAX_HP, Character
from bot.rules.core.monster import Attack, Regeneration
from bot.rules.core.variables import Values
from bot.rules.mechanics import defence_parser, trait_parser
from bot.text_formatting import quote_input

NON_CHARACTER_FIELDS = ("player", "npc", "max_hp_change", "attacks", "regeneration", "group_name")
_FLAG_LABELS = frozendict(  # the labels of False and True
    {
        "hidden": ("Revealed", "Hidden"),
        "retired": ("Back in play", "Retired"),
        "mook": ("No longer a mook", "Now a mook"),
    }
)
_LABELS = frozendict({"max_hp": "maximum HP", "hp": "HP", "temp_hp": "temporary HP"}) | {
    key: stat.label for key, stat in STATS.items()
}


class CharacterInput(Struct, frozen=True):
    """Character fields from a command or a file. None means that the field was not provided."""

    name: str | None = None
    hp: int | None = None
    max_hp: int | None = None
    temp_hp: int | None = None
    stats: Values = {}
    player: Member | None = None
    npc: bool | None = None
    mook: bool | None = None
    hidden: bool | None = None
    retired: bool | None = None
    resist: tuple[str, ...] | None = None
    immune: tuple[str, ...] | None = None
    vulnerable: tuple[str, ...] | None = None
    unparsed_defences: dict[str, str] | None = field(default=None, name="unread_defences")
    max_hp_change: int | None = None
    saves: dict[str, int] | None = None  # by short save name; merged into the character's
    traits: tuple[str, ...] | None = None  # replaces the character's
    trait_changes: dict[str, str | None] | None = None  # an import's `RosterRow.traits`; resolved to `traits` on apply
    attacks: tuple[Attack, ...] | None = None  # only a GM's import of an NPC applies this and `regeneration`
    regeneration: Regeneration | None = None
    group_name: str | None = None  # equal for the rows that an import expands from one row with a count

    def get_provided_fields(self) -> dict[str, Any]:
        """Return the fields that are not None, with `stats` flattened into the result."""
        return {
            name: value for name, value in asdict(self).items() if value is not None and name != "stats"
        } | self.stats


def parse_optional_defences(text: str | None, kind: defence_parser.DefenceKind) -> tuple[str, ...] | None:
    return None if text is None else parse_defence_option(text, kind)


def parse_optional_saves(text: str | None) -> dict[str, int] | None:
    return None if text is None else trait_parser.parse_saves(text)


def parse_optional_traits(text: str | None) -> tuple[str, ...] | None:
    return None if text is None else trait_parser.parse_traits(text)


def parse_max_hp(text: str | None) -> tuple[int | None, int | None]:
    """Parse `55` as a new maximum, or `+9` and `-9` as a change. Return `(maximum, change)`; the unused one is None."""
    if text is None:
        return None, None
    match = re.fullmatch(r"([-+−–]?) ?([0-9]{1,9}|[0-9]{1,3},[0-9]{3})", normalize_text(text))
    number = int(match[2].replace(",", "")) if match else 0
    if not match or not 1 <= number <= MAX_HP:
        raise UserError(f"Maximum HP must be from 1 to {MAX_HP:,}, or a change like +9 or -9, not {quote_input(text)}.")
    if not match[1]:
        return number, None
    return None, number if match[1] == "+" else -number


def format_character_input(character_input: CharacterInput) -> str:
    def format_value(name: str, value: object) -> str:
        if name == "saves":
            return trait_parser.format_saves(character_input.saves or {})
        if name == "traits":
            return ", ".join(character_input.traits or ()) or trait_parser.NO_TRAITS
        if isinstance(value, bool):
            return "yes" if value else "no"
        return (defence_parser.format_defences(value) or "none") if isinstance(value, tuple) else str(value)

    provided_fields = {
        name: value for name, value in character_input.get_provided_fields().items() if name not in NON_CHARACTER_FIELDS
    }
    parts = [
        _FLAG_LABELS[name][bool(value)]
        if name in _FLAG_LABELS
        else f"{_LABELS.get(name, name)} {format_value(name, value)}"
        for name, value in provided_fields.items()
    ]
    if character_input.max_hp_change and character_input.max_hp is None:
        parts.append(f"maximum HP {character_input.max_hp_change:+}")
    if character_input.player:
        parts.append("given to a player")
    elif character_input.npc:
        parts.append("now an NPC")
    return "; ".join(parts)


def format_traits(character: Character) -> list[str]:
    defences_by_label = {
        "resists": character.resist,
        "immune to": character.immune,
        "vulnerable to": character.vulnerable,
    }
    flags = [flag for flag in ("mook", "hidden") if getattr(character, flag)]
    return flags + [
        f"{verb} {defence_parser.format_defences(types)}" for verb, types in defences_by_label.items() if types
    ]


def format_regeneration(regeneration: Regeneration) -> str:
    text = f"{'fast healing' if regeneration.is_fast_healing else 'regeneration'} {regeneration.amount}"
    return f"{text}, stopped by {', '.join(regeneration.stopped_by)}" if regeneration.stopped_by else text
