"""Parses a pf2e NPC's Strikes, and its abilities that deal damage with a basic save."""

import re
from typing import NamedTuple

from bot.errors import UserError
from bot.parsers.foundry.json_accessor import JsonAccessor
from bot.parsers.foundry.pf2e_defences import format_code
from bot.parsers.foundry.pf2e_rule_elements import (
    RuleElement,
    RuleElements,
    append_list_remark,
    get_slug,
    get_string_list,
)
from bot.rules import RULESETS
from bot.rules.core.monster import Attack
from bot.rules.dice.amounts import KNOWN_TAGS, MAGIC
from bot.rules.mechanics.damage_parser import parse_typed_damage
from bot.rules.mechanics.save_parser import split_save

_RULESET = RULESETS["pf2e"]
_MAX_ATTACKS = 25
_MAX_DESCRIPTION_LENGTH = 10_000
_MAGIC_TRADITIONS = frozenset({"arcane", "divine", "occult", "primal"})
_CATEGORIES = ("persistent", "precision", "splash")
_SAVE_NAMES = frozendict({"fortitude": "fort", "reflex": "ref", "will": "will"})
_INLINE_CHECK = re.compile(r"@Check\[([^\[\]]{1,300})\]")
_INLINE_DAMAGE = re.compile(r"@Damage\[((?:[^\[\]]|\[[^\[\]]{0,100}\]){1,300})\]")
_DAMAGE_INSTANCE = re.compile(r"\(?([-+ 0-9d]{1,40})\)?\[([a-z, ]{1,60})\],?")
_PLAIN_DAMAGE = re.compile(r"\b([0-9]{1,3}d[0-9]{1,3}(?:\+[0-9]{1,3})?) ([a-z]{1,20}) damage")


class _DamageTerm(NamedTuple):
    formula: str
    damage_type: str
    category: str = ""

    @property
    def text(self) -> str:
        damage_type = "" if self.damage_type == "untyped" else format_code(self.damage_type)
        if self.category == "persistent" or damage_type == "bleed":  # Foundry's bleed is always persistent
            return f"{self.formula} persistent {damage_type}"
        return " ".join(filter(None, [self.formula, damage_type, self.category]))


def parse_attacks(rules: RuleElements, adjustment: int, remarks: list[str]) -> tuple[Attack, ...]:
    """Return the attacks of `rules.actor`. `adjustment` is 2 if it is elite, -2 if it is weak, and otherwise 0."""
    parser = _AttackParser(rules, adjustment)
    items = rules.actor["items"].children
    for item in items:
        if item["type"].text == "melee":
            parser.add_strike(item)
    for item in items:
        if item["type"].text == "action":
            parser.add_ability(item)
    if any(item["type"].text == "spell" for item in items):
        parser.omissions.append("spells")
    append_list_remark(remarks, "left out of attacks, since I cannot play it", parser.omissions)
    append_list_remark(remarks, "extra or alternative damage is left out of attacks", parser.partial_omissions)
    return tuple(parser.attacks)


class _AttackParser:
    def __init__(self, rules: RuleElements, adjustment: int) -> None:
        self.rules = rules
        self.adjustment = adjustment
        self.attacks: list[Attack] = []
        self.omissions: list[str] = []
        self.partial_omissions: list[str] = []
        self.terms_by_strike: dict[str, list[_DamageTerm]] = {}

    def add_strike(self, item: JsonAccessor) -> None:
        if len(self.terms_by_strike) >= _MAX_ATTACKS:
            self.omissions.append(item.label)
            return
        terms = [
            _DamageTerm(roll["damage"].text.replace(" ", ""), roll["damageType"].text, roll["category"].text)
            for roll in item.system["damageRolls"].children
        ]
        selectors = {"damage", "strike-damage", f"{get_slug(item)}-damage", f"{item['_id'].text}-damage"}
        for rule in (*self.rules["DamageDice"], *self.rules["FlatModifier"]):
            if any(self.rules.resolve_text(rule, text) in selectors for text in get_string_list(rule.node["selector"])):
                self._apply_damage_rule(rule, terms)
        for trait in get_string_list(item.system["traits.value"]):
            if trait.startswith(("deadly-", "fatal-")):
                self.partial_omissions.append(f"{item.label} ({format_code(trait)})")
        self.terms_by_strike[item.label.lower()] = terms
        self._add_attack(item, terms, self.adjustment)

    def add_ability(self, item: JsonAccessor) -> None:
        description = item.system["description.value"].text[:_MAX_DESCRIPTION_LENGTH]
        formulas = _INLINE_DAMAGE.findall(description)
        save_text = next(filter(None, map(self._format_basic_save, _INLINE_CHECK.findall(description))), "")
        if not save_text or "Stage 1" in description:  # an affliction's damage depends on its stage
            if formulas or save_text or "basic" in description:
                self.omissions.append(item.label)
            return
        if formulas:
            terms = _parse_inline_damage(formulas[0])
        elif get_slug(item) == "trample":  # "Medium or smaller, foot, DC 24" deals the damage of the foot Strike
            words = description.partition("@Check")[0].lower()
            terms = next((terms for name, terms in self.terms_by_strike.items() if name in words), [])
        else:
            terms = [_DamageTerm(*groups) for groups in _PLAIN_DAMAGE.findall(description)[:1]]
        if len(formulas) > 1:
            self.partial_omissions.append(item.label)
        # The elite and weak adjustments are doubled for an ability with limited uses.
        is_limited = bool(item.system["frequency"]) or "recharge" in description.lower()
        self._add_attack(item, terms, self.adjustment * (2 if is_limited else 1), save_text)

    def _apply_damage_rule(self, rule: RuleElement, terms: list[_DamageTerm]) -> None:
        """Apply the `DamageDice` or `FlatModifier` element `rule` to `terms`, or record its omission."""
        is_override = bool(rule.node["override"])
        node = rule.node["override"] or rule.node
        base_term = terms[0] if terms else _DamageTerm("", "")
        die_size = self.rules.resolve_text(rule, node["dieSize"].text)
        damage_type = self.rules.resolve_text(rule, node["damageType"].text) or base_term.damage_type
        dice_count = self.rules.evaluate_value(rule._replace(node=node), "diceNumber")
        is_applicable = self.rules.is_active(rule) and not rule.node["critical"]
        category = node["category"].text or node["damageCategory"].text
        if is_applicable and is_override and terms:
            formula = re.sub(
                r"^([0-9]+)(d[0-9]+)", lambda dice: f"{dice_count or dice[1]}{die_size or dice[2]}", base_term.formula
            )
            terms[0] = base_term._replace(formula=formula, damage_type=damage_type)
        elif is_applicable and dice_count and die_size:
            terms.append(_DamageTerm(f"{dice_count}{die_size}", damage_type, category))
        elif is_applicable and (amount := self.rules.evaluate_value(rule)):
            terms.append(_DamageTerm(str(amount), damage_type, category))
        else:
            self.partial_omissions.append(rule.source)

    def _format_basic_save(self, check_text: str) -> str:
        """Return the `/hit` text for the `@Check` parameters `check_text`, or "" unless it is a basic save."""
        parameters = check_text.split("|")
        save_name = _SAVE_NAMES.get(parameters[0].removeprefix("type:"))
        dc_match = re.search(r"\|dc:([0-9]{1,3})(?:\||$)", check_text)
        if not save_name or not dc_match or {"basic", "basic:true"}.isdisjoint(parameters):
            return ""
        return f"save {save_name} {int(dc_match[1]) + self.adjustment}"

    def _add_attack(self, item: JsonAccessor, terms: list[_DamageTerm], bonus: int, save_text: str = "") -> None:
        if not terms or len(self.attacks) >= _MAX_ATTACKS:
            self.omissions.append(item.label)
            return
        first_term = terms[0]._replace(formula=f"{terms[0].formula}{bonus:+}") if bonus else terms[0]
        traits = get_string_list(item.system["traits.value"])
        tags = dict.fromkeys(MAGIC if trait in _MAGIC_TRADITIONS else format_code(trait) for trait in traits)
        amount_text = " + ".join(term.text for term in (first_term, *terms[1:]))
        damage = " ".join([amount_text, *(tag for tag in tags if tag in KNOWN_TAGS), save_text]).strip()
        try:
            parse_typed_damage(_RULESET, split_save(_RULESET, damage, None)[0])
        except UserError:
            self.omissions.append(item.label)
            return
        if (attack := Attack(item.label, damage)) not in self.attacks:
            self.attacks.append(attack)


def _parse_inline_damage(parameters: str) -> list[_DamageTerm]:
    """Return the terms of `@Damage` parameters such as `(2d6+4)[fire],1d6[persistent,acid]`, or [] if unsupported."""
    formula = parameters.partition("|")[0]
    if _DAMAGE_INSTANCE.sub("", formula).strip():
        return []
    terms = []
    for dice, label_text in _DAMAGE_INSTANCE.findall(formula):
        labels = label_text.replace(" ", "").split(",")
        damage_type = " ".join(label for label in labels if label not in _CATEGORIES)
        category = next((label for label in labels if label in _CATEGORIES), "")
        terms.append(_DamageTerm(dice.replace(" ", ""), damage_type, category))
    return terms
