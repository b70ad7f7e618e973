"""Injury tables and their rows. Built-in and imported rows share one type and support the same mechanics."""

from msgspec import Struct, field

from bot.rules.core.persistent_struct import PersistentStruct

# Duration units in addition to those of durations.py.
ENCOUNTERS = "fights"
SESSIONS = "sessions"
SHORT_RESTS = "short rests"
LONG_RESTS = "long rests"
PERMANENT_UNIT = "permanent"  # only in `Injury.edited_unit`


class DiceDuration(PersistentStruct, frozen=True):
    """A duration whose length is rolled, such as `1d6 rounds`."""

    count: str  # in dice notation
    unit: str  # a plural key of `SECONDS_BY_UNIT`


class RollTableRow(PersistentStruct, frozen=True):
    low: int
    high: int
    name: str
    effect: str = ""  # plain text; dice notation in an imported row's text is rolled
    bleed: str = ""  # HP lost per round, in dice notation
    duration: str = ""  # number of `unit`, in dice notation
    unit: str = ""
    max_hp: str = ""  # reduction of maximum HP, in dice notation
    key: str = ""  # derived from `name` for an imported row
    encounters: int = 0  # the injury ends after this many encounters or `duration`, whichever is first
    body_parts: tuple[str, ...] = field(default=(), name="parts")  # one is selected, on a random side
    severs: bool = False
    region: str = ""  # body chart region, used if `body_parts` is empty
    penalties: tuple[tuple[str, int], ...] = ()  # (description, amount); an amount of 0 marks a restriction
    cure_spell: int | None = None  # minimum healing from one spell that cures the injury
    cure_dc: int | None = None  # DC of the /treat check that cures the injury
    ends_at_full_hp: bool = False
    mortal: bool = False  # ordinary first aid does not stop its bleeding
    fatal: bool = False
    harmless: bool = False  # the row adds no injury
    dies_in: DiceDuration | None = None  # the character is dying, and dies after this long
    out_for: DiceDuration | None = None  # the character is unconscious for this long
    heals: str = ""  # HP regained at once, in dice notation
    has_open_low: bool = False  # the range was written like `4 or less`; affects only its display
    has_open_high: bool = False  # the range was written like `21+`; affects only its display

    @property
    def has_death_columns(self) -> bool:
        return bool(self.dies_in or self.out_for or self.heals)


class RollTable(Struct, frozen=True):
    name: str
    formula: str
    rows: tuple[RollTableRow, ...]

    def get_row(self, number: int) -> RollTableRow:
        """Return the row whose range contains `number`, or the first or last row if `number` is out of range."""
        rows = sorted(self.rows, key=lambda row: row.high)
        return next((row for row in rows if number <= row.high), rows[-1])


class ImportedTable(Struct, frozen=True):
    table: RollTable
    notes: tuple[str, ...] = ()  # the parser's assumptions and corrections, shown to the GM
