"""Selects the shield with which a pf2e actor can use Shield Block."""

from bot.parsers.foundry.json_accessor import JsonAccessor
from bot.parsers.sheet_traits import REINFORCING_RUNES, format_shield_trait, has_shield_block

_RUNE_GRADES_BY_CODE = frozendict(enumerate(REINFORCING_RUNES, 1))


def parse_shield_trait(items: list[JsonAccessor], feature_names: list[str], remarks: list[str]) -> str | None:
    """Return the trait of the best shield in `items`, or None if it or the Shield Block feature is missing."""
    shield = max(filter(_is_shield, items), key=_get_priority, default=None)
    if shield is None:
        return None
    if not has_shield_block(feature_names):
        remarks.append(f"{shield.label} is left out, since the sheet has no Shield Block")
        return None
    if shield.system["material.type"] and not shield.system["specific"]:
        remarks.append(f"the precious material of {shield.label} is not counted")
    rune_grade = _RUNE_GRADES_BY_CODE.get(shield.system["runes.reinforcing"].number_or_zero)
    return format_shield_trait(_get_hardness(shield), _get_max_hp(shield), rune_grade)


def _is_shield(item: JsonAccessor) -> bool:
    # Older exports store a shield as armor of the category `shield`.
    item_types = (item["type"].text, item.system["category"].text, item.system["armorType.value"].text)
    return "shield" in item_types and _get_max_hp(item) > 0


def _get_priority(shield: JsonAccessor) -> tuple[bool, int]:
    return shield.system["equipped.carryType"].text == "held", _get_hardness(shield)


def _get_hardness(shield: JsonAccessor) -> int:
    hardness = shield.system["hardness"]
    return (hardness["value"] if hardness.children else hardness).number_or_zero


def _get_max_hp(shield: JsonAccessor) -> int:
    return (shield.system["hp.max"] or shield.system["maxHp.value"]).number_or_zero
