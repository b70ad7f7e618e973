"""Parses and formats the attacks column of a roster: `Bite: 1d6+2 piercing; Breath: 4d6 fire save dex 13`."""

import re
from collections.abc import Iterable

from bot.errors import UserError
from bot.parsers.cells import clean_cell, unescape_formula
from bot.parsers.roster_saves import add_omission_remark
from bot.rules.core.monster import Attack

_MAX_CELL_LENGTH = 20_000
_MAX_ENTRY_LENGTH = 1_000
# A comma separates entries only between an amount and another `name:`, because names and amounts may contain commas.
_COMMA_SEPARATOR = re.compile(r"(: ?[0-9d+][^:]*), (?=[^\W\d][^,:]{0,100}:)")
_ATTACK_BONUS = re.compile(r"(?<=[^\W\d])(:?) [-+][0-9]{1,2}(?: to hit,?|,|(?=:| \(?[0-9]*d[0-9]))")
_AVERAGE_WITH_DICE = re.compile(r"\b[0-9]+ ?\(([0-9]*d[0-9][-+−0-9d ]*)\)")
_AMOUNT = r"(?:[0-9]|d[0-9])[^:]*"
_ENTRY_PATTERNS = (
    re.compile(rf"((?:(?!: ?[0-9]).)+): ?(\(*{_AMOUNT})"),
    re.compile(rf"([^\W\d][^:0-9]*) \((?=[0-9]*d[0-9])({_AMOUNT})\)"),
    re.compile(rf"([^\W\d][^:0-9(]*) (?=[0-9]*d[0-9])({_AMOUNT})"),
)


def parse_attacks_cell(cell: str, remarks: list[str]) -> tuple[Attack, ...]:
    """Return the attacks in `cell`, which retains its line breaks, and list any omitted entries in `remarks`.

    Amounts are validated on import, because their syntax depends on the ruleset.
    """
    if len(cell) > _MAX_CELL_LENGTH:
        raise UserError(f"attacks has {len(cell):,} characters. Shorten it to {_MAX_CELL_LENGTH:,}.")
    text = _COMMA_SEPARATOR.sub(r"\1;", unescape_formula(cell))
    attacks = []
    omitted_entries = []
    for entry in filter(None, map(clean_cell, re.split(r"[;\r\n]", text))):
        if attack := _parse_attack(entry):
            attacks.append(attack)
        else:
            omitted_entries.append(entry)
    if omitted_entries:
        add_omission_remark("attacks", omitted_entries, remarks, "it is not like Bite: 1d6+2 piercing")
    return tuple(attacks)


def _parse_attack(entry: str) -> Attack | None:
    if len(entry) > _MAX_ENTRY_LENGTH:
        return None
    text = _ATTACK_BONUS.sub(r"\1", _AVERAGE_WITH_DICE.sub(r"\1", entry.removesuffix(".")), count=1)
    for pattern in _ENTRY_PATTERNS:
        if match := pattern.fullmatch(text):
            return Attack(match[1].strip(), match[2].strip())
    return None


def format_attacks(attacks: Iterable[Attack]) -> str:
    """Return the cell for `attacks`. A semicolon within an attack becomes a comma, because it would end the entry."""
    return "; ".join(f"{attack.name}: {attack.damage}".replace(";", ",") for attack in attacks)
