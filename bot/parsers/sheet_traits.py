"""Maps the features and equipment of character sheets to traits and save bonuses."""

import re
from collections.abc import Iterable

from bot.parsers.cells import normalize_text

SHIELD = "shield"
DND5E_TRAITS = ("evasion", "magic resistance", "war caster", "undead fortitude", "relentless endurance")
PF1_TRAITS = ("evasion",)
PF2E_TRAITS = ("evasion", "ferocity", "diehard")

_BULWARK_MODIFIER = 3
_TRAITS_BY_FEATURE = frozendict(
    {
        "improved evasion": "evasion",
        "leading evasion": "evasion",
        "greater magic resistance": "magic resistance",
        "warcaster": "war caster",
        "orc ferocity": "ferocity",
        # The pf2e class features that upgrade a successful Reflex save to a critical success.
        "blast dodger": "evasion",
        "confident evasion": "evasion",
        "evasive reflexes": "evasion",
        "explosion dodger": "evasion",
        "kinetic quickness": "evasion",
        "natural reflexes": "evasion",
        "savvy reflexes": "evasion",
        "tempered reflexes": "evasion",
    }
)
# For each grade of reinforcing rune: the Hardness increase and its cap, then the HP increase and its cap.
REINFORCING_RUNES = frozendict(
    {
        "minor": (3, 8, 44, 64),
        "lesser": (3, 10, 52, 80),
        "moderate": (3, 13, 64, 104),
        "greater": (5, 15, 80, 120),
        "major": (5, 17, 84, 136),
        "supreme": (7, 20, 108, 160),
    }
)


def resolve_trait_name(feature_name: str) -> str:
    """Return the name of the trait that `feature_name` grants, or else the normalized `feature_name`.

    Case, hyphens and a parenthesized suffix such as `(Ex)` are ignored.
    """
    name = " ".join(re.split(r"[-_\s]+", normalize_text(feature_name[:100]).partition("(")[0])).strip()
    return _TRAITS_BY_FEATURE.get(name, name)


def detect_traits(feature_names: Iterable[str], trait_names: Iterable[str]) -> dict[str, str | None]:
    """Return a `RosterRow.traits` entry for each of `trait_names`, which is None unless a feature grants that trait."""
    granted = set(map(resolve_trait_name, feature_names))
    return {name: name if name in granted else None for name in trait_names}


def get_bulwark_term(dex_modifier: int, remarks: list[str]) -> tuple[int, str]:
    """Return the Reflex term by which bulwark armor exceeds `dex_modifier`. Bulwark applies to saves against damage."""
    if dex_modifier < _BULWARK_MODIFIER:
        remarks.append(f"Reflex counts +{_BULWARK_MODIFIER} from bulwark instead of Dex, as it does against damage")
    return max(0, _BULWARK_MODIFIER - dex_modifier), "bulwark"


def has_shield_block(feature_names: Iterable[str]) -> bool:
    return "shield block" in map(resolve_trait_name, feature_names)


def format_shield_trait(hardness: int, max_hp: int, rune_grade: str | None) -> str:
    """Return the trait of a shield with the base `hardness` and `max_hp`, and a reinforcing rune of `rune_grade`."""
    if rune_grade is not None:
        hardness_increase, hardness_cap, hp_increase, hp_cap = REINFORCING_RUNES[rune_grade]
        hardness = max(hardness, min(hardness + hardness_increase, hardness_cap))
        max_hp = max(max_hp, min(max_hp + hp_increase, hp_cap))
    return f"{SHIELD} {hardness}/{max_hp}"
