"""Parses a pf2e actor. An NPC stores its totals; a player character's are computed from its build choices."""

from collections import defaultdict

from bot.errors import UserError
from bot.parsers.foundry.json_accessor import (
    JsonAccessor,
    format_sum,
    get_clamped_hp,
    sum_saves,
    sum_terms,
    sum_with_remark,
)
from bot.parsers.foundry.pf2e_attacks import parse_attacks
from bot.parsers.foundry.pf2e_boosts import compute_attribute_modifier
from bot.parsers.foundry.pf2e_defences import parse_defences, parse_regeneration
from bot.parsers.foundry.pf2e_rule_elements import RuleElement, RuleElements, get_string_list
from bot.parsers.foundry.pf2e_shields import parse_shield_trait
from bot.parsers.roster_rows import RosterRow, build_stats
from bot.parsers.sheet_traits import PF2E_TRAITS, SHIELD, detect_traits, get_bulwark_term
from bot.rules.core.variables import get_ability_modifier
from bot.text_formatting import quote_input

# For each adjustment, the change in HP by minimum creature level.
_HP_ADJUSTMENTS = frozendict({"elite": {-1: 10, 2: 15, 5: 20, 20: 30}, "weak": {1: -10, 3: -15, 6: -20, 21: -30}})
_CHECK_ADJUSTMENTS = frozendict({"elite": 2, "weak": -2})  # also applies to AC, DCs and damage
_SAVE_ATTRIBUTES = frozendict({"fortitude": "con", "reflex": "dex", "will": "wis"})
_FEATURE_ITEM_TYPES = frozenset({"feat", "action"})
_TEMPORARY_ITEM_TYPES = frozenset({"effect", "condition", "consumable", "spell"})


def parse_pf2e_actor(actor: JsonAccessor, name: str) -> RosterRow:
    if actor["type"].text == "familiar":
        return _parse_familiar(actor, name)
    return _ActorParser(actor).build_row(name)


def _parse_familiar(actor: JsonAccessor, name: str) -> RosterRow:
    """Return a row with only current HP, because a familiar's other numbers derive from its master."""
    hp = actor.system["attributes.hp"]
    if hp["value"].number_or_zero <= 0:
        raise UserError(
            "it is a familiar at 0 HP, and its maximum HP comes from its master. Heal it in Foundry and export again."
        )
    remark = "a familiar's maximum HP, level, AC and saves come from its master, and are not in the file"
    return RosterRow(name, hp=hp["value"].number, temp_hp=hp["temp"].number, remarks=(remark,))


class _ActorParser:
    def __init__(self, actor: JsonAccessor) -> None:
        self.system = actor.system
        self.is_player_character = actor["type"].text == "character"
        self.level = self.system["details.level.value"].number_or_zero
        self.items = list(filter(_is_permanent, actor["items"].children))
        self.item_data_by_type = defaultdict(
            lambda: JsonAccessor(None), {item["type"].text: item.system for item in self.items}
        )
        # An NPC's counter effects, such as a hydra's heads, are part of its stat block.
        counters = [item for item in actor["items"].children if item.system["badge.type"].text == "counter"]
        self.rules = RuleElements(actor, self.items if self.is_player_character else [*self.items, *counters])
        self.remarks: list[str] = []

    def build_row(self, name: str) -> RosterRow:
        con_modifier = self._get_attribute_modifier("con")
        hp_terms, fortitude_terms, reflex_terms, will_terms, initiative_terms = (
            self._get_character_terms(con_modifier or 0) if self.is_player_character else self._get_npc_terms()
        )
        if self.is_player_character or len(hp_terms) > 1:
            self.remarks.insert(0, format_sum("maximum HP", hp_terms))
        current = get_clamped_hp(self.system["attributes.hp"], sum_terms(hp_terms), self.remarks)
        adjustment = _CHECK_ADJUSTMENTS.get(self.system["attributes.adjustment"].text, 0)
        ac = self.system["attributes.ac.value"].number
        stats = build_stats(
            ac=ac + adjustment if ac else None,
            con=None if con_modifier is None else max(1, 10 + 2 * con_modifier),
            level=max(1, self.level),
            fort=sum_with_remark("Fortitude", fortitude_terms, self.remarks),
            initiative=sum_with_remark("initiative", initiative_terms, self.remarks),
        )
        hardness = self.system["attributes.hardness.value"].text or self.system["attributes.hardness"].text
        if hardness not in ("", "0"):
            self.remarks.append(f"Hardness {quote_input(hardness, 10)} is left out")
        return RosterRow(
            name,
            max_hp=sum_terms(hp_terms),
            hp=current,
            temp_hp=self.system["attributes.hp.temp"].number,
            stats=stats,
            saves=sum_saves({"ref": reflex_terms, "will": will_terms}),
            traits=self._detect_traits(),
            resist=parse_defences(self.rules, "resist", self.remarks),
            immune=parse_defences(self.rules, "immune", self.remarks),
            vulnerable=parse_defences(self.rules, "vulnerable", self.remarks),
            regeneration=parse_regeneration(self.rules, self.remarks),
            attacks=() if self.is_player_character else parse_attacks(self.rules, adjustment, self.remarks),
            remarks=tuple(self.remarks),
        )

    def _detect_traits(self) -> dict[str, str | None]:
        feature_names = [
            name
            for item in self.items
            if item["type"].text in _FEATURE_ITEM_TYPES
            for name in (item.system["slug"].text, item.label)
        ]
        if any(_is_evasion_rule(rule.node) for rule in self.rules["AdjustDegreeOfSuccess"]):
            feature_names.append("evasion")
        shield_trait = parse_shield_trait(self.items, feature_names, self.remarks)
        return detect_traits(feature_names, PF2E_TRAITS) | {SHIELD: shield_trait}

    def _get_attribute_modifier(self, attribute: str) -> int | None:
        stored_attribute = self.system["abilities"][attribute]
        build = self.system["build.attributes"] or self.system["build.abilities"]
        if self.is_player_character and (not stored_attribute or (build and build["manual"].value is False)):
            return compute_attribute_modifier(attribute, self.system, self.items)
        if self.is_player_character and stored_attribute["value"].exists:
            score = stored_attribute["value"].number
            return 0 if score is None else get_ability_modifier(score)
        return stored_attribute["mod"].number

    def _get_npc_terms(self) -> list[list[tuple[int, str]]]:
        """Return the terms of an NPC's maximum HP, three saves and initiative, and apply any adjustment to `level`."""
        system = self.system
        if not system["attributes.hp.max"].number:
            raise UserError("it has no maximum HP of its own. Put its name and HP in a CSV roster instead.")
        perception = system["perception.mod"]
        if not perception.exists:
            perception = system["attributes.perception.value"]
        nodes = system["attributes.hp.max"], *(system[f"saves.{save}.value"] for save in _SAVE_ATTRIBUTES), perception
        hp_terms, *check_term_lists = ([(node.number_or_zero, "the sheet")] if node.exists else [] for node in nodes)
        adjustment = system["attributes.adjustment"].text
        if hp_change_by_level := _HP_ADJUSTMENTS.get(adjustment):
            applicable_changes = [change for min_level, change in hp_change_by_level.items() if self.level >= min_level]
            hp_terms.append((applicable_changes[-1] if applicable_changes else 0, f"being {adjustment}"))
            check_change = _CHECK_ADJUSTMENTS[adjustment]
            for check_terms in filter(None, check_term_lists):
                check_terms.append((check_change, f"being {adjustment}"))
            self.level += check_change // 2
        return [hp_terms, *check_term_lists]

    def _get_character_terms(self, con_modifier: int) -> list[list[tuple[int, str]]]:
        """Return the terms of a player character's maximum HP, three saves and initiative."""
        attributes = self.system["attributes"]
        class_data = self.item_data_by_type["class"]
        hp_per_level = class_data["hp"].number_or_zero or attributes["classhp"].number_or_zero
        if not hp_per_level:
            raise UserError("it has no class to work its maximum HP out from. Add one in Foundry and export again.")
        ancestry_hp = self.item_data_by_type["ancestry"]["hp"].number_or_zero or attributes["ancestryhp"].number_or_zero
        hp_terms = [
            (self._apply_effect_rules("attributes.ancestryhp", ancestry_hp), "ancestry"),
            (self.level * hp_per_level, "class"),
            (self.level * con_modifier, "Con"),
            *self._get_bonus_terms("hp"),
            *((self.level * amount, source) for amount, source in self._get_bonus_terms("hp-per-level")),
            (
                attributes["flatbonushp"].number_or_zero + self.level * attributes["levelbonushp"].number_or_zero,
                "a bonus",
            ),
        ]
        initiative_terms = [
            *self._get_proficiency_terms("perception", class_data["perception"], "perception", "attributes.perception"),
            (self._get_attribute_modifier("wis") or 0, "Wis"),
            *self._get_bonus_terms("perception", "initiative"),
        ]
        return [hp_terms, *map(self._get_character_save_terms, _SAVE_ATTRIBUTES), initiative_terms]

    def _get_character_save_terms(self, save: str) -> list[tuple[int, str]]:
        attribute = _SAVE_ATTRIBUTES[save]
        attribute_modifier = self._get_attribute_modifier(attribute) or 0
        armor_items = [item for item in self.items if item["type"].text == "armor"]
        has_bulwark = any("bulwark" in get_string_list(item.system["traits.value"]) for item in armor_items)
        bulwark_terms = [get_bulwark_term(attribute_modifier, self.remarks)] if save == "reflex" and has_bulwark else []
        rune_terms = [(item.system["runes.resilient"].number_or_zero, item.label) for item in armor_items]
        return [
            *self._get_proficiency_terms(save, self.item_data_by_type["class"]["savingThrows"][save], f"saves.{save}"),
            (attribute_modifier, attribute.capitalize()),
            *bulwark_terms,
            *self._get_bonus_terms(save, "saving-throw", item_bonus=max(rune_terms, default=(0, ""))),
        ]

    def _get_proficiency_terms(self, key: str, class_rank: JsonAccessor, *paths: str) -> list[tuple[int, str]]:
        rank = max(
            class_rank.number_or_zero,
            *(item.system[f"subfeatures.proficiencies.{key}.rank"].number_or_zero for item in self.items),
            *(self._apply_effect_rules(f"{path}.rank", self.system[path]["rank"].number_or_zero) for path in paths),
        )
        return [(self.level if rank else 0, "level"), (2 * rank, "proficiency")]

    def _apply_effect_rules(self, path: str, value: int) -> int:
        for rule in self.rules["ActiveEffectLike"]:
            if rule.node["path"].text.partition(".")[2] == path and not rule.node["predicate"]:
                amount = self._evaluate_rule(rule)
                value = value + amount if rule.node["mode"].text == "add" else max(value, amount)
        return value

    def _get_bonus_terms(self, *selectors: str, item_bonus: tuple[int, str] = (0, "")) -> list[tuple[int, str]]:
        """Return the terms of the unconditional modifiers for `selectors`, with only the highest bonus of each type."""
        stacking_terms = []
        highest_by_type = {"item": item_bonus}
        for rule in self.rules["FlatModifier"]:
            if not rule.node["predicate"] and any(
                selector in selectors for selector in get_string_list(rule.node["selector"])
            ):
                term = (self._evaluate_rule(rule), rule.source)
                bonus_type = rule.node["type"].text
                if bonus_type in ("", "untyped") or term[0] < 0:
                    stacking_terms.append(term)
                else:
                    highest_by_type[bonus_type] = max(term, highest_by_type.get(bonus_type, term))
        return [*stacking_terms, *highest_by_type.values()]

    def _evaluate_rule(self, rule: RuleElement) -> int:
        amount = self.rules.evaluate_value(rule)
        if amount is None:
            self.remarks.append(f"a number from {rule.source} is not counted")
        return amount or 0


def _is_evasion_rule(rule: JsonAccessor) -> bool:
    """Return whether the `AdjustDegreeOfSuccess` element `rule` always upgrades a successful Reflex save."""
    return (
        not rule["predicate"]
        and "reflex" in get_string_list(rule["selector"])
        and rule["adjustment.success"].text in {"one-degree-better", "to-critical-success"}
    )


def _is_permanent(item: JsonAccessor) -> bool:
    """Return False if `item` is of a temporary type, or is stowed, dropped, uninvested or unworn."""
    equipped = item.system["equipped"]
    is_inactive = equipped["carryType"].text in ("stowed", "dropped") or equipped["invested"].value is False
    is_unworn_armor = item["type"].text == "armor" and equipped["inSlot"].value is False
    return item["type"].text not in _TEMPORARY_ITEM_TYPES and not is_inactive and not is_unworn_armor
