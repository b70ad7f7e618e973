"""Parses a pf1 actor. The values are estimates, because an export omits the world's settings and scripts."""

import re
from collections import defaultdict
from typing import NamedTuple

from bot.parsers.foundry.formulas import evaluate_formula
from bot.parsers.foundry.json_accessor import (
    JsonAccessor,
    format_sum,
    get_custom_clauses,
    get_primary_hit_die,
    get_selected_values,
    parse_defence_clauses,
    sum_saves,
    sum_terms,
    sum_with_remark,
)
from bot.parsers.roster_rows import RosterRow, build_stats
from bot.parsers.sheet_traits import PF1_TRAITS, detect_traits
from bot.rules.core.variables import get_ability_modifier
from bot.rules.mechanics.defence_parser import DefenceKind
from bot.text_formatting import quote_input

_STACKING_BONUS_TYPES = frozenset({"", "untyped", "untypedPerm", "racial", "dodge", "circumstance", "penalty"})
_NAMES_BY_CODE = frozendict({"coldiron": "cold iron", "alchemicalsilver": "silver", "electric": "electricity"})
_SAVE_ABILITIES = frozendict({"fort": "con", "ref": "dex", "will": "wis"})
_AFFLICTION_PATHS = ("abilities.con.damage", "abilities.con.drain", "attributes.energyDrain", "attributes.hp.nonlethal")


class _ItemChange(NamedTuple):
    source: str
    bonus_type: str
    formula: str
    is_additive: bool


def parse_pf1_actor(actor: JsonAccessor, name: str) -> RosterRow:
    return _ActorParser(actor).build_row(name)


class _ActorParser:
    def __init__(self, actor: JsonAccessor) -> None:
        self.system = actor.system
        items = actor["items"].children
        self.classes = [item for item in items if item["type"].text == "class" and _get_class_level(item)]
        self.hit_die_count = sum(map(_count_hit_dice, self.classes))
        self.variables = {"attributes.hd.total": self.hit_die_count}
        self.changes = _collect_permanent_changes(items)
        self.feats = {item.label.lower() for item in items if item["type"].text == "feat" and _is_permanent(item)}
        self.remarks: list[str] = []

    def build_row(self, name: str) -> RosterRow:
        self._populate_ability_variables()
        con_terms = self._get_score_terms("con")
        con = sum_terms(con_terms) if con_terms else None
        hp_terms = self._get_max_hp_terms()
        fortitude_terms = self._get_save_terms("fort")
        breakdowns = [format_sum("maximum HP", hp_terms), format_sum("Fortitude", fortitude_terms)]
        if con is None:
            breakdowns.append("it has no Con score")
        elif len(con_terms) > 1:
            breakdowns.append(format_sum("Con", con_terms))
        max_hp = sum_terms(hp_terms)
        hp = self.system["attributes.hp"]
        traits = self.system["traits"]
        offset = hp["offset"].number  # older versions store `value` instead of an offset from the maximum
        current = hp["value"].number if offset is None else max_hp + offset
        resistances = [*_format_damage_reductions(traits["dr"]), *_format_energy_resistances(traits["eres"])]
        resist = parse_defence_clauses(
            resistances, "resist", self.remarks, is_present=traits["dr"].exists or traits["eres"].exists
        )
        immune = self._parse_defences(traits["di"], "immune")
        vulnerable = self._parse_defences(traits["dv"], "vulnerable")
        if any(self.system[path] for path in _AFFLICTION_PATHS):
            self.remarks.append("Con damage and drain, negative levels and nonlethal damage are left out")
        return RosterRow(
            name,
            max_hp=max_hp,
            hp=None if current is None else min(current, max_hp),
            temp_hp=hp["temp"].number,
            stats=build_stats(
                ac=self.system["attributes.ac.normal.total"].number or None,
                con=con or None,
                fort=sum_terms(fortitude_terms),
                level=self.hit_die_count or None,
                initiative=sum_with_remark("initiative", self._get_initiative_terms(), breakdowns),
                hit_die=get_primary_hit_die(
                    (_count_hit_dice(item), item.system["hd"].number_or_zero) for item in self.classes
                ),
            ),
            saves=sum_saves({save: self._get_save_terms(save) for save in ("ref", "will") if self._has_save(save)}),
            traits=detect_traits(self.feats, PF1_TRAITS) | ({"diehard": "diehard"} if "diehard" in self.feats else {}),
            resist=resist,
            immune=immune,
            vulnerable=vulnerable,
            remarks=(*breakdowns, *self.remarks),
        )

    def _parse_defences(self, trait: JsonAccessor, kind: DefenceKind) -> tuple[str, ...] | None:
        return parse_defence_clauses(
            [*_get_selected_names(trait), *get_custom_clauses(trait)], kind, self.remarks, is_present=trait.exists
        )

    def _populate_ability_variables(self) -> None:
        """Add each ability modifier to `variables`, for the formulas of features such as Divine Grace."""
        for ability in ("str", "dex", "con", "int", "wis", "cha"):
            if terms := self._get_score_terms(ability):
                self.variables[f"abilities.{ability}.mod"] = get_ability_modifier(sum_terms(terms))
        self.remarks.clear()  # the scores that are used are recomputed, which adds their remarks again

    def _get_score_terms(self, ability: str) -> list[tuple[int, str]]:
        """Return the terms of the `ability` score, or an empty list if the actor has none, as undead have no Con."""
        score = self.system["abilities"][ability]["value"].number
        return [] if score is None else [(score, "the score"), *self._get_bonus_terms(ability)]

    def _get_modifier_term(self, ability_node: JsonAccessor, default_ability: str) -> tuple[int, str]:
        """Return the modifier and label of the ability in `ability_node`, or of `default_ability` if it is missing.

        An empty `ability_node` selects no ability.
        """
        ability = ability_node.text[:3] if ability_node.exists else default_ability
        terms = self._get_score_terms(ability) if ability else []
        ability_modifier = get_ability_modifier(sum_terms(terms)) if terms else 0
        return ability_modifier, ability.capitalize()

    def _get_max_hp_terms(self) -> list[tuple[int, str]]:
        hp_per_die, ability = self._get_modifier_term(self.system["attributes.hpAbility"], "con")
        return [
            (sum(map(self._compute_class_hp, self.classes)), "hit dice"),
            (self.system["attributes.hp.base"].number_or_zero, "base HP"),
            (sum(item.system["fc.hp.value"].number_or_zero for item in self.classes), "favoured class"),
            (hp_per_die * self.hit_die_count, ability),
            *self._get_bonus_terms("mhp"),
        ]

    def _compute_class_hp(self, item: JsonAccessor) -> int:
        explicit_hp = item.system["hp"].number
        sides = item.system["hd"].number
        if explicit_hp or not sides or self.system["attributes.hp.base"]:
            return explicit_hp or 0
        # The `hp` field is empty in worlds that compute HP automatically.
        self.remarks.append(f"{item.label} has no HP recorded, so the average is assumed")
        return (
            sides * _get_class_level(item)
            if _get_class_type(item) == "mythic"
            else (sides + 1) * _count_hit_dice(item) // 2
        )

    def _has_save(self, save_key: str) -> bool:
        nodes = [self.system["attributes"], *(item.system for item in self.classes)]
        return any(node["savingThrows"][save_key].exists for node in nodes)

    def _get_save_terms(self, save_key: str) -> list[tuple[int, str]]:
        save = self.system["attributes.savingThrows"][save_key]
        return [
            (sum(self._compute_class_save(item, save_key) for item in self.classes), "classes"),
            (save["base"].number_or_zero, "the base save"),
            self._get_modifier_term(save["ability"], _SAVE_ABILITIES[save_key]),
            *self._get_bonus_terms(save_key, "allSavingThrows"),
        ]

    def _get_initiative_terms(self) -> list[tuple[int, str]]:
        initiative = self.system["attributes.init"]
        ability = initiative["ability"].text[:3] or "dex"
        if (ability_modifier := self.variables.get(f"abilities.{ability}.mod")) is None:
            return []
        return [
            (ability_modifier, ability.capitalize()),
            (initiative["value"].number_or_zero, "the sheet"),
            *self._get_bonus_terms("init"),
        ]

    def _compute_class_save(self, item: JsonAccessor, save_key: str) -> int:
        save = item.system["savingThrows"][save_key]
        hit_die_count = _count_hit_dice(item)
        if save["value"].text == "custom":
            return self._evaluate_bonus(
                save["custom"].text, item.label, {"level": _get_class_level(item), "hitDice": hit_die_count}
            )
        if _get_class_type(item) == "mythic":
            return 0
        if _get_class_type(item) == "prestige":
            return {"high": (hit_die_count + 1) // 2, "low": (hit_die_count + 1) // 3}.get(save["value"].text, 0)
        return {"high": 2 + hit_die_count // 2, "low": hit_die_count // 3}.get(save["value"].text, 0)

    def _get_bonus_terms(self, *targets: str) -> list[tuple[int, str]]:
        stacking_terms: list[tuple[int, str]] = []
        highest_by_type: dict[str, tuple[int, str]] = {}
        for change in (change for target in targets for change in self.changes[target]):
            if not change.is_additive:
                self.remarks.append(f"a number set by {change.source} is not counted")
                continue
            term = self._evaluate_bonus(change.formula, change.source, self.variables), change.source
            if change.bonus_type in _STACKING_BONUS_TYPES or term[0] < 0:
                stacking_terms.append(term)
            else:
                highest_by_type[change.bonus_type] = max(term, highest_by_type.get(change.bonus_type, term))
        return [term for term in (*stacking_terms, *highest_by_type.values()) if term[0]]

    def _evaluate_bonus(self, formula: str, source: str, variables: dict[str, int]) -> int:
        amount = evaluate_formula(formula, variables)
        if amount is None:
            self.remarks.append(f"{quote_input(formula, 40)} from {source} is not counted")
        return amount or 0


def _get_selected_names(trait: JsonAccessor) -> list[str]:
    return [_NAMES_BY_CODE.get(code.lower(), code) for code in get_selected_values(trait) if code]


def _format_damage_reductions(trait: JsonAccessor) -> list[str]:
    clauses = []
    for entry in trait["value"].children:
        conjunction = " and " if entry["operator"].text.lower() == "false" else " or "
        clauses.append(f"DR {entry['amount'].text}/{conjunction.join(_get_selected_names(entry['types'])) or '—'}")
    # Custom text usually omits the `DR` prefix, as in `5/silver`, because the field is labelled DR.
    return clauses + [re.sub(r"(^|,) ?(?=[0-9])", r"\1 DR ", clause) for clause in get_custom_clauses(trait)]


def _format_energy_resistances(trait: JsonAccessor) -> list[str]:
    entries = trait["value"].children
    clauses = [
        f"{energy_type} {entry['amount'].text or 0}"
        for entry in entries
        for energy_type in _get_selected_names(entry["types"])
    ]
    return clauses + get_custom_clauses(trait)


def _get_class_level(item: JsonAccessor) -> int:
    return max(0, (item.system["level"] or item.system["levels"]).number_or_zero)


def _get_class_type(item: JsonAccessor) -> str:
    return item.system["subType"].text or item.system["classType"].text


def _count_hit_dice(item: JsonAccessor) -> int:
    custom_formula = item.system["customHD"].text  # companions and eidolons have fewer dice than levels
    if (
        custom_formula
        and (hit_die_count := evaluate_formula(custom_formula, {"item.level": _get_class_level(item)})) is not None
    ):
        return max(0, hit_die_count)
    return 0 if _get_class_type(item) == "mythic" else _get_class_level(item)


def _collect_permanent_changes(items: list[JsonAccessor]) -> defaultdict[str, list[_ItemChange]]:
    """Return the changes from race, feats, equipped items and permanent buffs in `items`, keyed by target."""
    changes = defaultdict(list)
    for item in filter(_is_permanent, items):
        for change in item.system["changes"].children:
            target = change["subTarget"].text or change["target"].text
            bonus_type = change["modifier"].text or change["type"].text
            is_additive = change["operator"].text in {"", "add", "+"}
            changes[target].append(_ItemChange(item.label, bonus_type, change["formula"].text, is_additive))
    return changes


def _is_permanent(item: JsonAccessor) -> bool:
    system = item.system
    if item["type"].text == "buff":
        return bool(system["active"]) and "perm" in {system["subType"].text, system["buffType"].text}
    return not system["disabled"] and system["equipped"].value is not False
