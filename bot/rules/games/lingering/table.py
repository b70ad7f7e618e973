"""The d100 table of lingering injuries, with each row's progression and the injury variables."""

from typing import NamedTuple

from bot.rules.core.character import Injury
from bot.rules.core.durations import DAY, HOUR
from bot.rules.core.roll_tables import ENCOUNTERS, RollTable, RollTableRow
from bot.rules.core.variables import Audience, Stat, Variable
from bot.rules.dice.tables import RangeTable

MAJOR_CURE_HP = 16
MINOR_CURE_HP = 11
MEDIC_BONUS = 5
STAMINA_DC = 10
SUCCESSES_TO_HEAL = 10
FESTERING_LOSS = 2

AID = Stat(
    "aid",
    "none",
    Audience.TABLE,
    "aid",
    "lingering: what they use for it",
    choices=("prosthetic", "crutch", "cane", "none"),
)
# for a fracture, the time at which it was set
CHECKED_AT = Variable[int | None]("checked_at", None, Audience.TABLE, is_timestamp=True)
PENALTIES_EXPIRED = Variable("faded", default=False, audience=Audience.TABLE)  # the injury itself remains
SUCCESSES = Variable("successes", 0, Audience.GM)
PUBLIC_SUCCESSES = Variable("seen_successes", 0, Audience.TABLE)  # rolled while the injury was revealed
# One letter for each check of standing care while it was unrevealed: "a" plus the number of faces that would succeed.
HIDDEN_CHECK_LOG = Variable("unseen_checks", "", Audience.TABLE)
RESTED_SECONDS = Variable("rested", 0, Audience.GM)
HAS_HALTED_TIME = Variable(
    "noticed", default=False, audience=Audience.GM
)  # the injury has already halted a time advance


class InjuryProgression(NamedTuple):
    """How an injury heals or worsens, apart from its duration."""

    has_expiring_penalties: bool = False  # at the end of the duration, the penalties end but the injury remains
    check_dc: int = 0  # DC of the Knowledge check that sets or treats it
    healing_seconds: int = 0  # time without strain that a fracture needs to heal
    loss_interval_seconds: int = 0  # 0 if it causes no periodic loss
    reduces_max_hp: bool = False  # the periodic loss applies to maximum HP
    required_rest_seconds: int = 0  # until this rest is complete, actions need a Stamina save


_FINE_WORK_PENALTIES = (("Sleight of Hand and fine tools", -2),)
_BALANCE_PENALTIES = (("Dexterity checks to balance", -5),)
_HEARING_PENALTIES = (("Perception by hearing, and keeping watch", -5),)
_STAMINA_TEXT = f"Each action in combat needs a DC {STAMINA_DC} Stamina save, or it is lost."
_TREATMENT_TEXT = f"{SUCCESSES_TO_HEAL} successful DC 15 Knowledge checks heal it"

# fmt: off
TABLE = RollTable("Lingering injuries", "1d100", (
    RollTableRow(1, 2, "Lose an eye", "−2 to attacks and −5 to Perception by sight, for 5 encounters or 2 months.",
        key="lost_eye", duration="2", unit="months", encounters=5, body_parts=("eye",), severs=True,
        penalties=(("attack rolls", -2), ("Perception by sight", -5)), cure_spell=MAJOR_CURE_HP),
    RollTableRow(3, 4, "Lose an arm or hand", "Cannot hold two-handed items without a prosthetic.",
        key="lost_arm", body_parts=("arm", "hand"), severs=True, cure_spell=MAJOR_CURE_HP),
    RollTableRow(5, 6, "Lose a foot or leg",
        "Low speed and slowed; just Low with a cane or crutch; full speed with a prosthetic. −5 to balance.",
        key="lost_leg", body_parts=("foot", "leg"), severs=True, penalties=_BALANCE_PENALTIES,
        cure_spell=MAJOR_CURE_HP),
    RollTableRow(7, 8, "Lose an ear", "−5 to Perception by hearing and to keeping watch, for 2 months.",
        key="lost_ear", duration="2", unit="months", body_parts=("ear",), severs=True, penalties=_HEARING_PENALTIES,
        cure_spell=MAJOR_CURE_HP),
    RollTableRow(9, 15, "Blurred vision", "−5 to Perception and −2 to ranged attacks, for 2 encounters.",
        key="blurred_vision", duration="2", unit=ENCOUNTERS, region="head",
        penalties=(("Perception", -5), ("ranged attack rolls", -2)), cure_spell=MAJOR_CURE_HP),
    RollTableRow(16, 20, "Broken arm or hand",
        "Cannot hold two-handed items. Once set (DC 15 Knowledge), it heals in 30 days without strain.",
        key="broken_arm", body_parts=("arm", "hand"), cure_spell=MAJOR_CURE_HP),
    RollTableRow(21, 25, "Broken foot or leg",
        "One speed level slower without a cane or crutch, and −5 to balance. It heals in 30 days without strain.",
        key="broken_leg", duration="30", unit="days", body_parts=("foot", "leg"), penalties=_BALANCE_PENALTIES,
        cure_spell=MAJOR_CURE_HP),
    RollTableRow(26, 30, "Ringing ears", "−5 to Perception by hearing and to keeping watch, until it passes.",
        key="ringing_ears", region="head", penalties=_HEARING_PENALTIES, cure_spell=MAJOR_CURE_HP),
    RollTableRow(31, 35, "Limp", "One speed level slower, and anyone can see why.", key="limp",
        cure_spell=MAJOR_CURE_HP),
    RollTableRow(36, 40, "Lose a finger",
        "−2 to Sleight of Hand and fine tools with that hand. With all five gone, it counts as a lost hand.",
        key="lost_finger", body_parts=("hand",), severs=True, penalties=_FINE_WORK_PENALTIES, cure_spell=MAJOR_CURE_HP),
    RollTableRow(41, 45, "Break a finger",
        "−2 to Sleight of Hand and fine tools with that hand. Once set (DC 10 Knowledge), it heals in 10 days unused.",
        key="broken_finger", body_parts=("hand",), penalties=_FINE_WORK_PENALTIES, cure_spell=MAJOR_CURE_HP),
    RollTableRow(46, 50, "Break an item", "One random nonmagical possession is ruined.", key="broken_item"),
    RollTableRow(51, 60, "Festering Wound",
        f"−{FESTERING_LOSS} max HP a day (fatal at 0). {_TREATMENT_TEXT}, one a day.",
        key="festering_wound", cure_spell=MINOR_CURE_HP),
    RollTableRow(61, 65, "Open Wound", f"Costs 1 HP an hour. {_TREATMENT_TEXT}, one an hour.",
        key="open_wound", cure_spell=MINOR_CURE_HP),
    RollTableRow(66, 70, "Skull Fracture", f"{_STAMINA_TEXT} 30 days of rest heal it.",
        key="skull_fracture", region="head", cure_spell=MINOR_CURE_HP),
    RollTableRow(71, 75, "Punctured Lung",
        "A turn allows a move or a Major action, not both. A second lung means 0 HP and dying.",
        key="punctured_lung", body_parts=("lung",), cure_spell=MINOR_CURE_HP),
    RollTableRow(76, 80, "Internal Injury or Broken Ribs", f"{_STAMINA_TEXT} 10 days of rest heal it.",
        key="internal_injury", region="torso", cure_spell=MINOR_CURE_HP),
    RollTableRow(81, 100, "Nothing", "No lasting injury: aches, a sore head or tiredness at most.",
        key="nothing", harmless=True),
))
# fmt: on
BROKEN_ITEM_TABLE = RangeTable(10, (1, 1, "a weapon"), (2, 2, "armor or a shield"), (3, 10, "not a weapon or a shield"))
_PROGRESSIONS = frozendict(
    {
        "lost_eye": InjuryProgression(has_expiring_penalties=True),
        "lost_ear": InjuryProgression(has_expiring_penalties=True),
        "broken_arm": InjuryProgression(check_dc=15, healing_seconds=30 * DAY),
        "broken_leg": InjuryProgression(healing_seconds=30 * DAY),
        "broken_finger": InjuryProgression(check_dc=10, healing_seconds=10 * DAY),
        "festering_wound": InjuryProgression(check_dc=15, loss_interval_seconds=DAY, reduces_max_hp=True),
        "open_wound": InjuryProgression(check_dc=15, loss_interval_seconds=HOUR),
        "skull_fracture": InjuryProgression(required_rest_seconds=30 * DAY),
        "internal_injury": InjuryProgression(required_rest_seconds=10 * DAY),
    }
)
_DEFAULT_PROGRESSION = InjuryProgression()


def get_builtin_key(injury: Injury) -> str:
    """Return `injury.key`, or "" for an imported injury, even if its key matches a built-in one."""
    return "" if injury.row else injury.key


def get_progression(injury: Injury) -> InjuryProgression:
    return _PROGRESSIONS.get(get_builtin_key(injury), _DEFAULT_PROGRESSION)


def needs_bone_setting(injury: Injury) -> bool:
    progression = get_progression(injury)
    return bool(progression.healing_seconds and progression.check_dc) and CHECKED_AT.get_value(injury) is None
