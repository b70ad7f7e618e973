"""The d20 tables, organic and synthetic labels, and character variables of the `archive` ruleset."""

from typing import NamedTuple

from bot.rules.core.character import Character
from bot.rules.core.durations import DAY, YEAR
from bot.rules.core.value_types import Headings
from bot.rules.core.variables import Audience, Stat, Variable
from bot.rules.dice.tables import RangeTable

SYNTHETIC = Stat(
    "synthetic",
    default=False,
    audience=Audience.TABLE,
    label="synthetic",
    description="Has malfunctions, which need repair",
)
STAFF = Stat("staff", default=False, audience=Audience.TABLE, label="staff", description="Pays no fee to be revived")
DEGREE = Variable("degree", 0, Audience.GM, ends_with_status=True, is_exported=True)
AID_REQUESTED = Variable("aid_called", default=False, audience=Audience.TABLE, ends_with_status=True)
# Injury stats and variables.
PERMANENT = Stat(
    "permanent",
    default=False,
    audience=Audience.TABLE,
    label="permanent",
    description="It never ends by itself, like a missing part",
)
TREATED = Variable("treated", default=False, audience=Audience.GM)  # a treatment check was made in this session

DEATH = "death"
NO_CHANGE = "no_change"
UNHURT = "unhurt"
MAJOR = "major"
MINOR = "minor"
DEGREES = frozendict({"first": 1, "second": 2, "third": 3})
_FACE_RANGES = ((1, 1), (2, 9), (10, 14), (15, 19), (20, 20))


def _build_column(*results: str) -> RangeTable[str]:
    return RangeTable(20, *((low, high, result) for (low, high), result in zip(_FACE_RANGES, results, strict=True)))


INJURY_ROLL = frozendict(
    {
        "lethal": _build_column("third", "second", "first", MAJOR, MINOR),
        "not lethal": _build_column("first", MAJOR, MINOR, UNHURT, UNHURT),
    }
)
FIRST_AID = frozendict(
    {
        1: _build_column(NO_CHANGE, NO_CHANGE, MAJOR, MINOR, UNHURT),
        2: _build_column(NO_CHANGE, NO_CHANGE, NO_CHANGE, MAJOR, MINOR),
        3: _build_column(NO_CHANGE, NO_CHANGE, NO_CHANGE, NO_CHANGE, MAJOR),
    }
)
FORMAL_AID = frozendict(
    {
        1: _build_column(DEATH, DEATH, MAJOR, MINOR, UNHURT),
        2: _build_column(DEATH, DEATH, DEATH, MAJOR, MINOR),
        3: _build_column(DEATH, DEATH, DEATH, DEATH, MAJOR),
    }
)
SESSION_DIE = frozendict({MAJOR: 10, MINOR: 4})
TREATMENT_DC = frozendict({MAJOR: 15, MINOR: 10})
FEES = ((100 * YEAR, 25_000), (10 * DAY, 1_000))  # (seconds dead that must be exceeded, fee in gold)


def get_fee(seconds_dead: int) -> int:
    return next((gold for duration, gold in FEES if seconds_dead > duration), 0)


def get_fatal_percent(column: RangeTable[str]) -> int:
    return sum(5 * (high - low + 1) for low, high, result in column.rows if result == DEATH)


class InjuryLabels(NamedTuple):
    injury: str
    dying: str
    first_aid: str
    formal_aid: str
    treatment: str
    healed: str
    effects: dict[str, str]


ORGANIC_LABELS = InjuryLabels(
    "injury", "Dying", "First aid", "Formal medical aid", "Medical check", "has healed",
    {MAJOR: "It gets in the way of daily life.", MINOR: "A nuisance in daily life."},
)  # fmt: skip
SYNTHETIC_LABELS = InjuryLabels(
    "malfunction", "Core leaking", "Field repair", "Repair by a mechanic", "Mechanic’s repair check", "is repaired",
    {MAJOR: "Heavy damage that stays until repaired.", MINOR: "Light damage that stays until repaired."},
)  # fmt: skip
SYNTHETIC_HEADINGS = Headings(
    "Malfunction", "Malfunctions", SYNTHETIC_LABELS.first_aid, SYNTHETIC_LABELS.formal_aid, "Repair", "Repaired"
)


def get_labels(character: Character) -> InjuryLabels:
    return SYNTHETIC_LABELS if SYNTHETIC.get_value(character) else ORGANIC_LABELS


def format_result(result: str, labels: InjuryLabels) -> str:
    if result in DEGREES:
        return f"{labels.dying}, {result} degree"
    return {DEATH: "Death", NO_CHANGE: "No change", UNHURT: f"No {labels.injury}"}.get(
        result, f"{result.capitalize()} {labels.injury}"
    )
