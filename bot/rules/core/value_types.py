"""Value objects passed to and returned by rulesets."""

from collections import defaultdict
from collections.abc import Iterable
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from msgspec import Struct

from bot.rules.core.persistent_struct import PersistentStruct

DAMAGE_TYPES = (
    "slashing", "piercing", "bludgeoning", "acid", "cold", "fire", "force",
    "lightning", "necrotic", "poison", "psychic", "radiant", "thunder",
)  # fmt: skip

CRITICAL_HITS = "critical hits"  # the immunity that cancels `CriticalRule.DOUBLED`


class Feature(Enum):
    """An optional ruleset feature."""

    DEATH_SAVES = auto()
    STRAIN = auto()
    TREATMENT = auto()
    CARE = auto()
    FORMAL_AID = auto()
    CONSTITUTION = auto()
    SESSIONS = auto()
    BLEEDING = auto()
    CONCENTRATION = auto()
    HIT_DICE = auto()
    ODDS = auto()


# Each name completes the phrase “these rules have no …”.
FEATURE_NAMES = frozendict(
    {
        Feature.DEATH_SAVES: "death saves",
        Feature.STRAIN: "strenuous actions",
        Feature.TREATMENT: "treatment checks",
        Feature.CARE: "ongoing care",
        Feature.FORMAL_AID: "formal medical aid",
        Feature.CONSTITUTION: "Constitution damage",
        Feature.SESSIONS: "session countdowns",
        Feature.BLEEDING: "wounds that bleed",
        Feature.CONCENTRATION: "concentration",
        Feature.HIT_DICE: "Hit Dice",
        Feature.ODDS: "odds to work out: nobody dies unaided",
    }
)


class CriticalRule(Enum):
    """How a critical hit modifies damage that has dice."""

    NOTHING = auto()
    DICE_TWICE = auto()
    DOUBLED = auto()


class DamageScale(StrEnum):
    """The share of a hit's damage that a target takes after a saving throw."""

    NONE = "none"
    HALF = "half"
    FULL = "full"
    DOUBLE = "double"


class DamagePortion(NamedTuple):
    amount: int  # a negative amount is subtracted from other portions of the same type
    type: str = ""
    candidate_types: tuple[str, ...] = ()  # one of these replaces `type` if a defence names it
    qualifiers: tuple[str, ...] = ()  # words that apply to this portion only, such as precision or splash


class Damage(NamedTuple):
    """The rolled damage of one hit, before defences."""

    portions: tuple[DamagePortion, ...]
    tags: frozenset[str] = frozenset()  # such as critical, nonlethal and silver
    is_halved: bool = False
    is_secret: bool = False  # the amount and type are hidden from players
    skip_defences: bool = False  # another bot has already applied the target's defences to the amount
    is_doubled: bool = False  # a critical hit doubled every portion except splash
    save_scale: DamageScale = DamageScale.FULL  # the result of the target's save; applied before `is_halved`


class AppliedDamage(NamedTuple):
    """The damage that remains after defences and temporary HP."""

    amount: int
    type: str = ""  # type of the largest portion
    critical: bool = False
    overkill: int = 0  # the part of `amount` that is past 0 HP


class HealingSource(StrEnum):
    SPELL = "spell"
    POTION = "potion"
    MUNDANE = "mundane"
    TEMPORARY = "temporary"

    @property
    def is_magic(self) -> bool:
        return self is HealingSource.SPELL or self is HealingSource.POTION


class RestKind(StrEnum):
    SHORT = "short"
    LONG = "long"


class PrivateRollResult(NamedTuple):
    """The result of a private roll."""

    outcome: str
    breakdown: str = ""
    fatal: bool = False
    no_injury: bool = False


class SkillCheck(Struct, frozen=True):
    """The parameters of a first aid, treatment or similar check."""

    bonus: int = 0
    is_bonus_assumed: bool = False
    dc: int | None = None
    medic: bool = False
    by_player: bool = False


class SaveModifiers(NamedTuple):
    """The modifiers that a member applies to a death save."""

    bonus: int = 0
    advantage: bool = False


NO_SAVE_MODIFIERS = SaveModifiers()


class ProgressTrack(PersistentStruct, frozen=True):
    """A counter from 0 to `length`, drawn as pips."""

    label: str
    value: int
    length: int


class Headings(NamedTuple):
    """Report headings, which a ruleset may override for some characters."""

    injury: str = "Injury"
    injuries: str = "Injuries"
    first_aid: str = "First aid"
    formal_aid: str = "Formal aid"
    treatment: str = "Treatment"
    healed: str = "Healed"


class ScheduledEvent(NamedTuple):
    timestamp: int
    description: str


class HelpTopic(NamedTuple):
    """A `/rules` page: a paraphrase of the printed rules, and this project's own rulings."""

    title: str
    printed_rules: tuple[str, ...] = ()
    rulings: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()  # commands and search terms that rank this topic first


# Injury tables name a penalty's target in free text. Maps each accepted synonym to its canonical term.
_PENALTY_TARGET_SYNONYMS = frozendict({"attack rolls": "attacks", "feet of speed": "speed"})


class Penalty(NamedTuple):
    description: str
    amount: int  # 0 for a restriction, which `description` states in full
    source: str
    group: str = ""  # only the worst penalty of a group applies

    @property
    def target_key(self) -> str:
        """The canonical form of `description`. Penalties with equal keys are totalled."""
        key = self.description.casefold()
        for synonym, canonical_term in _PENALTY_TARGET_SYNONYMS.items():
            key = key.replace(synonym, canonical_term)
        return key


def format_penalty_totals(penalties: Iterable[Penalty]) -> list[str]:
    """Return one line for each distinct `target_key` in `penalties`, with the total and its sources."""
    penalties_by_target: dict[str, list[Penalty]] = defaultdict(list)
    for penalty in sorted(penalties, key=lambda penalty: penalty.amount):
        applicable = penalties_by_target[penalty.target_key]
        if not (penalty.group and any(other_penalty.group == penalty.group for other_penalty in applicable)):
            applicable.append(penalty)
    lines = []
    for applicable in penalties_by_target.values():
        description = applicable[0].description
        total = sum(penalty.amount for penalty in applicable)
        sources = ", ".join(penalty.source for penalty in applicable)
        lines.append(f"−{-total} {description} ({sources})" if total else f"{description} ({sources})")
    return lines


def format_bonus(bonus: int) -> str:
    """Format `bonus` as a signed term of a roll's breakdown, such as `+ 3`."""
    return f"{'−' if bonus < 0 else '+'} {abs(bonus)}"
