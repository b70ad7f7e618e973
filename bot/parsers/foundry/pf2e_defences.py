"""Parses a pf2e actor's defences and regeneration from its attributes, traits and rule elements."""

from bot.parsers.foundry.json_accessor import (
    JsonAccessor,
    filter_damage_immunities,
    get_custom_clauses,
    parse_defence_clauses,
)
from bot.parsers.foundry.pf2e_rule_elements import RuleElements, append_list_remark, get_string_list
from bot.rules.core.character import MAX_HP
from bot.rules.core.monster import Regeneration
from bot.rules.core.value_types import CRITICAL_HITS
from bot.rules.dice.amounts import MAGIC, NONLETHAL
from bot.rules.dice.categories import PRECISION
from bot.rules.mechanics.defence_parser import DOUBLED_IF_NONMAGICAL, PHYSICAL, REDUCTION, DefenceKind
from bot.text_formatting import quote_input

# For each defence kind: its key in `attributes`, its legacy key in `traits`, and the key of its rule element.
_DEFENCE_KEYS: frozendict[DefenceKind, tuple[str, str, str]] = frozendict(
    {
        "resist": ("resistances", "dr", "Resistance"),
        "immune": ("immunities", "di", "Immunity"),
        "vulnerable": ("weaknesses", "dv", "Weakness"),
    }
)
_NAMES_BY_CODE = frozendict(
    {
        "coldiron": "cold iron",
        "ghostTouch": "ghost touch",
        "positive": "vitality",
        "negative": "void",
        "magical": MAGIC,
        "dawnsilver": "silver",
        "nonlethal-attacks": NONLETHAL,
    }
)
_CONSTRUCT_IMMUNITIES = ("bleed", "poison", "spirit", "vitality", "void", NONLETHAL, "healing")
_OBJECT_IMMUNITIES = "object-immunities"
_NONMAGICAL = "non-magical"
_CUSTOM = "custom"
_TAG_OPTION_PREFIXES = ("damage:type:", "damage:material:", "item:magical")


def parse_defences(rules: RuleElements, kind: DefenceKind, remarks: list[str]) -> tuple[str, ...] | None:
    key, legacy_key, rule_key = _DEFENCE_KEYS[kind]
    defence_node = rules.actor.system["attributes"][key] or rules.actor.system["traits"][legacy_key]
    nodes = defence_node["value"].children if isinstance(defence_node.value, dict) else defence_node.children
    entries = [(node["type"].text or node.text, node["value"].number_or_zero, node) for node in nodes]
    if kind == "immune":
        implied_codes = _get_implied_immunities(rules, [code for code, _, _ in entries])
        entries += [(code, 0, JsonAccessor(None)) for code in implied_codes]
    omissions: list[str] = []
    conditional_sources: list[str] = []
    removed_codes = {_OBJECT_IMMUNITIES, _CUSTOM}
    for rule in rules[rule_key]:
        codes = [rules.resolve_text(rule, code) for code in get_string_list(rule.node["type"])]
        amount = 0 if kind == "immune" else rules.evaluate_value(rule)
        if not rules.is_active(rule) or any(code == _CUSTOM or "{" in code for code in codes):
            omissions.append(rule.source)
            continue
        if rule.node["predicate"]:
            conditional_sources.append(rule.source)
        if rule.node["mode"].text == "remove":
            removed_codes.update(codes)
        elif amount is None:
            remarks.append(f"a number from {rule.source} is not counted")
        elif amount > 0 or kind == "immune":
            entries += [(code, amount, rule.node) for code in codes]
    clauses = []
    for code, amount, node in entries:
        if code == _CUSTOM and not defence_node[_CUSTOM]:
            omissions.append(node["label"].text or "a custom type")
        elif code == PRECISION and kind != "immune":
            omissions.append(_format_clause(code, amount, node))
        elif code not in removed_codes:
            clauses.append(_format_clause(code, amount, node))
            doubling_codes = [other for other in get_string_list(node["doubleVs"]) if other != _NONMAGICAL]
            omissions += [f"doubling against {format_code(other) or 'a special case'}" for other in doubling_codes]
    if kind == "immune":
        clauses = filter_damage_immunities(clauses, remarks, extra_allowed=(CRITICAL_HITS, NONLETHAL))
    append_list_remark(remarks, f"left out of {kind}, since I cannot play it", omissions)
    append_list_remark(remarks, f"counted in {kind}, although it can be switched off", conditional_sources)
    return parse_defence_clauses([*clauses, *get_custom_clauses(defence_node)], kind, remarks, is_present=True)


def parse_regeneration(rules: RuleElements, remarks: list[str]) -> Regeneration | None:
    """Return the highest active `FastHealing` rule element, preferring regeneration to fast healing."""
    candidates: list[tuple[Regeneration, str]] = []
    omissions = []
    for rule in rules["FastHealing"]:
        amount = rules.evaluate_value(rule) or 0
        condition = rule.node["details"].text  # free text, such as "While Underwater"
        if condition or not rules.is_active(rule) or not 0 < amount <= MAX_HP:
            omissions.append(f"{rule.source} ({condition})" if condition else rule.source)
            continue
        stopped_by = tuple(map(format_code, filter(None, get_string_list(rule.node["deactivatedBy"]))))
        is_fast_healing = rule.node["type"].text != "regeneration"
        candidates.append((Regeneration(amount, stopped_by, is_fast_healing=is_fast_healing), rule.source))
        if rule.node["predicate"] or rule.item.system["badge"]:
            remarks.append(f"healing from {quote_input(rule.source)} is counted as exported, although it can change")
    candidates.sort(key=lambda candidate: (candidate[0].is_fast_healing, -candidate[0].amount))
    omissions += [source for _, source in candidates[1:]]
    append_list_remark(remarks, "left out of regeneration, since I cannot play it", omissions)
    return candidates[0][0] if candidates else None


def format_code(code: str) -> str:
    return _NAMES_BY_CODE.get(code, code).removesuffix("-damage").replace("-", " ")


def _get_implied_immunities(rules: RuleElements, listed_codes: list[str]) -> list[str]:
    """Return the immunities that Foundry derives from traits, void healing and `listed_codes`, and does not export."""
    codes: list[str] = []
    has_void_healing = bool(rules.actor.system["attributes.hp.negativeHealing"])
    if rules.actor["type"].text != "character":  # a player character's traits grant no immunities
        is_object = _OBJECT_IMMUNITIES in listed_codes or rules.actor["type"].text == "vehicle"
        if is_object or ("construct" in rules.traits and "eidolon" not in rules.traits):
            codes += _CONSTRUCT_IMMUNITIES
        if is_object or "mindless" in rules.traits:
            codes.append("mental")
        has_void_healing = has_void_healing or "undead" in rules.traits
    for rule in rules["ActiveEffectLike"]:
        if rule.node["path"].text.endswith(".attributes.hp.negativeHealing") and rules.is_active(rule):
            has_void_healing = bool(rule.node["value"])
    return [*codes, "void"] if has_void_healing else codes


def _format_clause(code: str, amount: int, entry: JsonAccessor) -> str:
    clause = f"{format_code(code)} {amount or ''}".strip()
    alternatives = [_format_exception(node) for node in entry["exceptions"].children or [entry["exceptions"]] if node]
    exception_text = " or ".join(alternatives).removeprefix("except ")
    if any(node["definition"] for node in entry["exceptions"].children) and " and " in exception_text:
        if code == PHYSICAL and amount:  # only damage reduction can require several tags at once
            return f"{REDUCTION} {amount}/{exception_text}"
        exception_text = "a special case"
    if amount and _NONMAGICAL in get_string_list(entry["doubleVs"]):
        clause = f"{clause} {DOUBLED_IF_NONMAGICAL}"
    return f"{clause} except {exception_text}" if exception_text else clause


def _format_exception(exception: JsonAccessor) -> str:
    """Return the tags of `exception`, which is a code or a custom predicate, joined by `and`."""
    if exception.text:
        return format_code(exception.text)
    tags: list[str] = []
    for statement in exception["definition"].children:
        options = get_string_list(statement["or"]) or [statement.text]
        names = {format_code(option.rpartition(":")[2]) for option in options}
        if len(names) > 1 or not all(option.startswith(_TAG_OPTION_PREFIXES) for option in options):
            return "a special case"
        tags += names
    return " and ".join(tags) or "a special case"
