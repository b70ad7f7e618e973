"""Ruleset-specific stats and variables, each declared once in the module of the rule that reads it.

They are stored in the `ruleset_values` of a character or an injury. The public view, editing, file parsers and the
clock use only the declarations, so they are independent of any ruleset.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol, cast

Value = bool | int | str
Values = dict[str, Value]

MAX_BONUS = 999


class Audience(Enum):
    TABLE = auto()  # for player characters; an NPC's values are never public
    GM = auto()


class ValueHolder(Protocol):
    @property
    def ruleset_values(self) -> Values: ...


@dataclass(frozen=True)
class Variable[T: Value | None]:
    """A value that changes during play, such as the count of failed death saves."""

    key: str
    default: T
    audience: Audience
    is_timestamp: bool = False  # a game time, shifted when the character's timers were paused
    ends_with_status: bool = False
    is_exported: bool = False  # /campaign export lists it beside the character's HP

    def get_value(self, holder: ValueHolder) -> T:
        return cast(T, holder.ruleset_values.get(self.key, self.default))

    def merge_value(self, values: Values, value: T) -> Values:
        if value is None or value == self.default:
            return {key: stored_value for key, stored_value in values.items() if key != self.key}
        return values | {self.key: value}


@dataclass(frozen=True)
class Stat[T: Value = Value]:
    """A value that a member enters, such as a level. It becomes a command option and a roster column.

    The type of `default` determines its kind: a flag, an integer from `minimum` to `maximum`, or one of `choices`.
    """

    key: str
    default: T
    audience: Audience
    label: str
    description: str  # help text of the command option
    minimum: int = 0
    maximum: int = 0
    choices: tuple[str, ...] = ()
    column_aliases: tuple[str, ...] = ()  # lowercase, without spaces
    owner_may_edit: bool = False

    def get_value(self, holder: ValueHolder) -> T:
        return cast(T, holder.ruleset_values.get(self.key, self.default))

    @property
    def is_flag(self) -> bool:
        return isinstance(self.default, bool)

    @property
    def is_number(self) -> bool:
        return not self.is_flag and not self.choices

    def is_assumed(self, holder: ValueHolder) -> bool:
        return self.key not in holder.ruleset_values

    def format_fact(self, holder: ValueHolder, display_value: object = None) -> str:
        """Return the character sheet's text for this stat, or "" for a false flag.

        `display_value` overrides the stored value.
        """
        if self.is_flag:
            return self.label if self.get_value(holder) else ""
        text = f"{self.label} {self.get_value(holder) if display_value is None else display_value}"
        return f"{text} (assumed)" if self.is_assumed(holder) else text


# Every ruleset accepts these stats, so a party can be entered before its ruleset is chosen.
CON = Stat(
    "con", 10, Audience.TABLE, "Con", "Constitution score", 1, 999,
    column_aliases=("constitution", "conscore", "constitutionscore", "constitutioncon"), owner_may_edit=True,
)  # fmt: skip
FORT = Stat(
    "fort", 0, Audience.TABLE, "Fortitude", "The whole Fortitude save bonus", -MAX_BONUS, MAX_BONUS,
    column_aliases=(
        "fortitude", "fortsave", "fortitudesave", "fortbonus", "fortitudebonus", "fortmod", "fortsavebonus",
    ),
    owner_may_edit=True,
)  # fmt: skip
LEVEL = Stat(
    "level", 1, Audience.TABLE, "level", "Level, for natural healing", 1, 999,
    column_aliases=("lvl", "lv", "lev", "characterlevel", "charlevel", "totallevel"), owner_may_edit=True,
)  # fmt: skip
INITIATIVE = Stat(
    "initiative", 0, Audience.TABLE, "initiative", "The initiative bonus", -MAX_BONUS, MAX_BONUS,
    column_aliases=("init", "initiativebonus", "initbonus", "initiativemod", "initmod"), owner_may_edit=True,
)  # fmt: skip
# No rule reads it. The default of 0 means unknown, and is not displayed.
AC = Stat(
    "ac", 0, Audience.TABLE, "AC", "Armour class, which is only shown", 1, 999,
    column_aliases=("armorclass", "armourclass", "armorclassac", "armourclassac"), owner_may_edit=True,
)  # fmt: skip
COMMON_STATS = (CON, FORT, LEVEL, INITIATIVE, AC)


def get_ability_modifier(score: int) -> int:
    """Return the modifier of the ability `score`."""
    return (score - 10) // 2
