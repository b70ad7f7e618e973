"""Parses a dnd5e NPC's Regeneration feature, whose conditions exist only in its description."""

import re
from collections.abc import Mapping

from bot.parsers.foundry.formulas import evaluate_formula
from bot.parsers.foundry.json_accessor import JsonAccessor
from bot.parsers.sheet_traits import resolve_trait_name
from bot.rules import RULESETS
from bot.rules.core.character import MAX_HP
from bot.rules.core.monster import Regeneration

_MAX_DESCRIPTION_LENGTH = 2000


def parse_regeneration(actor: JsonAccessor, variables: Mapping[str, int], remarks: list[str]) -> Regeneration | None:
    """Return the regeneration of `actor`, if any. If its amount is not a constant, append a remark to `remarks`."""
    for item in actor["items"].children:
        if item["type"].text != "feat" or resolve_trait_name(item.label) != "regeneration":
            continue
        html = item.system["description.value"].text[:_MAX_DESCRIPTION_LENGTH]
        description = re.sub(r"<[^<>]*>", "", html).casefold()
        amount = _read_amount(item, description, variables)
        if amount is None or not 0 < amount <= MAX_HP:
            remarks.append("Regeneration is left out, since it has no fixed amount")
            return None
        condition = re.search(r"\btakes ([^.]*)\bdoesn.t function", description)
        condition_words = re.findall(r"[a-z]+", condition[1]) if condition else []
        stopped_by = tuple(dict.fromkeys(word for word in condition_words if word in RULESETS["5e"].damage_types))
        return Regeneration(amount, stopped_by, is_fast_healing="dies only if" not in description)
    return None


def _read_amount(item: JsonAccessor, description: str, variables: Mapping[str, int]) -> int | None:
    if match := re.search(r"\bregains ([0-9]{1,9}) hit points", description):
        return int(match[1])
    for activity in item.system["activities"].children:
        healing = activity["healing"]
        if healing["custom.enabled"]:
            return evaluate_formula(healing["custom.formula"].text, variables)
        if healing and not (healing["number"] and healing["denomination"]):
            return evaluate_formula(healing["bonus"].text, variables)
    return None
