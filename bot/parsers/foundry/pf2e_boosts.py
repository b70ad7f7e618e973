"""Computes a pf2e character's attribute modifiers from its boosts and flaws."""

from bot.parsers.foundry.json_accessor import JsonAccessor

_PARTIAL_BOOST_THRESHOLD = 4  # from this modifier upward, +1 requires two boosts


def compute_attribute_modifier(attribute: str, system: JsonAccessor, items: list[JsonAccessor]) -> int:
    item_data_by_type = {item["type"].text: item.system for item in items}
    ancestry, background, class_data = (
        item_data_by_type.get(item_type, JsonAccessor(None)) for item_type in ("ancestry", "background", "class")
    )
    if ancestry["alternateAncestryBoosts"].exists:
        boosts = _get_child_texts(ancestry["alternateAncestryBoosts"])
        flaws = []
    else:
        boosts = _get_selected_attributes(ancestry["boosts"])
        flaws = _get_selected_attributes(ancestry["flaws"])
    flaws += _get_child_texts(ancestry["voluntary.flaws"])
    boosts += [ancestry["voluntary.boost"].text, *_get_selected_attributes(background["boosts"])]
    boosts.append(_get_selected_attribute(class_data["keyAbility"]) or system["details.keyability.value"].text)
    boosts_by_level = system["build.attributes.boosts"] or system["build.abilities.boosts"]
    for level in (1, 5, 10, 15, 20):  # an export may include boosts for levels not yet reached
        if level <= system["details.level.value"].number_or_zero:
            boosts += _get_child_texts(boosts_by_level[str(level)])
    net_boost_count = boosts.count(attribute) - flaws.count(attribute)
    value = min(net_boost_count, _PARTIAL_BOOST_THRESHOLD) + max(0, net_boost_count - _PARTIAL_BOOST_THRESHOLD) // 2
    if any(item.system["apex.selected"] and item.system["apex.attribute"].text == attribute for item in items):
        return max(value + 1, _PARTIAL_BOOST_THRESHOLD)
    return value


def _get_child_texts(node: JsonAccessor) -> list[str]:
    return [child.text for child in node.children]


def _get_selected_attributes(slots: JsonAccessor) -> list[str]:
    return [_get_selected_attribute(slot) for slot in slots.children]


def _get_selected_attribute(slot: JsonAccessor) -> str:
    """Return the only option of `slot`, or else its `selected` value."""
    options = _get_child_texts(slot["value"])
    return options[0] if len(options) == 1 else slot["selected"].text
