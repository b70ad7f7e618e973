"""A monster's statistics, from which NPCs are created."""

from bot.rules.core.persistent_struct import PersistentStruct
from bot.rules.core.variables import Values


class Attack(PersistentStruct, frozen=True):
    name: str
    damage: str  # as typed in /hit, with its saving throw if it has one: "16d6 fire save dex 17"


class Regeneration(PersistentStruct, frozen=True):
    amount: int  # HP a round
    stopped_by: tuple[str, ...] = ()  # damage types or tags
    is_fast_healing: bool = False  # it does not prevent death


class Monster(PersistentStruct, frozen=True):
    """Only GMs may see any of these fields."""

    name: str
    hp: int  # the average
    hp_dice: str = ""
    stats: Values = {}  # by `Stat.key`, such as ac, con, fort and initiative
    saves: dict[str, int] = {}  # as in `Character.saves`
    traits: tuple[str, ...] = ()
    resist: tuple[str, ...] = ()
    immune: tuple[str, ...] = ()
    vulnerable: tuple[str, ...] = ()
    regeneration: Regeneration | None = None
    attacks: tuple[Attack, ...] = ()
