"""Evaluates a pf2e actor's rule elements: their predicates, injected properties and formulas."""

import operator
import re
from collections import defaultdict
from typing import NamedTuple

from bot.parsers.foundry.formulas import evaluate_formula
from bot.parsers.foundry.json_accessor import JsonAccessor
from bot.text_formatting import format_truncated_list, quote_input

_COMPARISONS = frozendict({"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le})
_INJECTED_PROPERTY = re.compile(r"\{(item|actor)\|([^{}|]{1,200})\}")
_MAX_PREDICATE_DEPTH = 10


class RuleElement(NamedTuple):
    node: JsonAccessor
    item: JsonAccessor

    @property
    def source(self) -> str:
        return self.item.label


class RuleElements:
    """The rule elements of `items` by key, evaluated for `actor` at full HP with its toggles as exported."""

    def __init__(self, actor: JsonAccessor, items: list[JsonAccessor]) -> None:
        self.actor = actor
        self.level = actor.system["details.level.value"].number_or_zero
        self.traits = get_string_list(actor.system["traits.value"] or actor.system["traits.traits.value"])
        self._rules_by_key: defaultdict[str, list[RuleElement]] = defaultdict(list)
        self._roll_options = {f"self:trait:{trait}" for trait in self.traits}
        self._selections: dict[tuple[int, str], str] = {}  # by `id(document.value)` and normalized flag name
        for item in items:
            prefixes = ("feat", "feature") if item["type"].text == "feat" else (item["type"].text,)
            self._roll_options.update(f"{prefix}:{get_slug(item)}" for prefix in prefixes)
            for node in item.system["rules"].children:
                self._rules_by_key[node["key"].text].append(RuleElement(node, item))
        for rule in self["ChoiceSet"]:
            flag = rule.node["flag"].text or get_slug(rule.item)
            self._add_selection(rule, flag, rule.node["rollOption"].text, rule.node["selection"])
        for rule in self["RollOption"]:
            self._add_roll_option(rule)

    def __getitem__(self, key: str) -> list[RuleElement]:
        return self._rules_by_key[key]

    def is_active(self, rule: RuleElement) -> bool:
        predicate = rule.node["predicate"]
        statements = predicate.children if isinstance(predicate.value, list) else [predicate] if predicate else []
        return not rule.node["ignored"] and all(self._test_statement(statement, 0) for statement in statements)

    def resolve_text(self, rule: RuleElement, text: str) -> str:
        """Return `text` with properties such as `{item|flags.pf2e.rulesSelections.type}` substituted where known."""

        def resolve_property(match: re.Match[str]) -> str:
            document = rule.item if match[1] == "item" else self.actor
            path = "_id" if match[2] == "id" else match[2]
            flag = _normalize_flag(path.partition(".rulesSelections.")[2])
            return document[path].text or self._selections.get((id(document.value), flag)) or match[0]

        return _INJECTED_PROPERTY.sub(resolve_property, text)

    def evaluate_value(self, rule: RuleElement, field: str = "value") -> int | None:
        """Return the number in `field` of `rule`, or None if it is missing or cannot be evaluated."""
        formula = self.resolve_text(rule, rule.node[field].text)
        variables = dict.fromkeys(("actor.level", "actor.details.level.value", "details.level.value"), self.level)
        if isinstance(badge_value := rule.item.system["badge.value"].value, int):
            variables["item.system.badge.value"] = variables["item.badge.value"] = badge_value
        return evaluate_formula(formula, variables) if formula else None

    def _add_roll_option(self, rule: RuleElement) -> None:
        node = rule.node
        is_enabled = node["value"].value is True if node["value"].exists else not node["toggleable"]
        if (is_enabled or node["alwaysActive"]) and self.is_active(rule):
            option = node["option"].text
            self._roll_options.add(option)
            if suboptions := node["suboptions"].children:
                self._add_selection(rule, option, option, node["selection"] or suboptions[0]["value"])

    def _add_selection(self, rule: RuleElement, flag: str, roll_option: str, selection: JsonAccessor) -> None:
        texts_by_flag = {flag: selection.text}
        if isinstance(selection.value, dict):
            texts_by_flag = {f"{flag}.{key}": selection[key].text for key in selection.value}
        for document in (rule.item, self.actor) if rule.node["actorFlag"] else (rule.item,):
            for name, text in texts_by_flag.items():
                self._selections[id(document.value), _normalize_flag(name)] = text
        if roll_option:
            self._roll_options.add(f"{roll_option}:{selection.text}")

    def _test_statement(self, statement: JsonAccessor, depth: int) -> bool:
        if not isinstance(statement.value, dict):
            return statement.text in self._roll_options
        return depth < _MAX_PREDICATE_DEPTH and all(
            self._test_operator(name, JsonAccessor(operands), depth + 1) for name, operands in statement.value.items()
        )

    def _test_operator(self, name: str, operands: JsonAccessor, depth: int) -> bool:
        if name in _COMPARISONS:
            numeric_options = {"hp-percent": 100, "self:level": self.level}
            match operands.value:
                case [str() as option, int() as threshold] if option in numeric_options:
                    return bool(_COMPARISONS[name](numeric_options[option], threshold))
            return False
        statements = operands.children if isinstance(operands.value, list) else [operands]
        results = [self._test_statement(statement, depth) for statement in statements]
        match name:
            case "and" | "all":
                return all(results)
            case "or" | "any":
                return any(results)
            case "not" | "nor":
                return not any(results)
            case "nand":
                return not all(results)
        return False


def get_string_list(node: JsonAccessor) -> list[str]:
    return [node.text] if node.text else [child.text for child in node.children]


def get_slug(item: JsonAccessor) -> str:
    return item.system["slug"].text or "-".join(re.findall(r"\w+", item.label.lower().replace("'", "")))


def append_list_remark(remarks: list[str], prefix: str, names: list[str]) -> None:
    """Append one remark that lists the distinct `names` after `prefix`, unless `names` is empty."""
    if names:
        remarks.append(f"{prefix}: {format_truncated_list([quote_input(name, 60) for name in dict.fromkeys(names)])}")


def _normalize_flag(flag: str) -> str:
    """Return a key that is equal for the kebab-case and camelCase spellings of `flag`."""
    return flag.replace("-", "").lower()
