"""Parses a D&D Beyond character, which has base values and a list of modifiers from race, class, feats and items."""

import re
from collections import defaultdict
from typing import NamedTuple

from bot.errors import UserError
from bot.parsers.foundry.json_accessor import (
    JsonAccessor,
    filter_damage_immunities,
    format_sum,
    get_primary_hit_die,
    parse_defence_clauses,
    sum_saves,
    sum_terms,
    sum_with_remark,
)
from bot.parsers.roster_rows import RosterRow, build_stats
from bot.parsers.sheet_traits import DND5E_TRAITS, detect_traits
from bot.rules.core.variables import get_ability_modifier
from bot.rules.mechanics.defence_parser import DefenceKind
from bot.text_formatting import quote_input

_ABILITIES = frozendict(
    {
        "1": "strength",
        "2": "dexterity",
        "3": "constitution",
        "4": "intelligence",
        "5": "wisdom",
        "6": "charisma",
    }
)
_DEX_ID = "2"
_CON_ID = "3"
_MAX_ABILITY_SCORE = 20
_AC_OVERRIDE_TYPE = "1"  # a `typeId` in `characterValues`
_PROFICIENCY_BONUS_TYPE = "1"  # a value of a modifier's `bonusTypes`
_MAGIC_RESISTANCE_RESTRICTION = re.compile(r"(?:against )?spells and (?:other )?magical effects\.?", re.IGNORECASE)


class _Modifier(NamedTuple):
    node: JsonAccessor
    source: str
    level_count: int  # the granting class's level, or else the character's level


def parse_dnd_beyond(sheet: JsonAccessor, name: str) -> RosterRow:
    return _CharacterParser(sheet).build_row(name)


class _CharacterParser:
    def __init__(self, sheet: JsonAccessor) -> None:
        self.sheet = sheet
        self.classes = sheet["classes"].children
        self.level = sum(character_class["level"].number_or_zero for character_class in self.classes)
        self.proficiency = (self.level + 7) // 4
        self.modifiers = self._collect_permanent_modifiers()
        self.remarks: list[str] = []
        self.scores = {ability_id: self._get_score_terms(ability_id) for ability_id in _ABILITIES}

    def build_row(self, name: str) -> RosterRow:
        hp_terms = self._get_max_hp_terms()
        self.remarks.insert(0, format_sum("maximum HP", hp_terms))
        ac_overrides = [
            entry["value"].number
            for entry in self.sheet["characterValues"].children
            if entry["typeId"].text == _AC_OVERRIDE_TYPE
        ]
        stats = build_stats(
            ac=next(filter(None, ac_overrides), None),
            con=sum_with_remark("Con", self.scores[_CON_ID], self.remarks),
            level=self.level or None,
            fort=sum_with_remark("Con save", self._get_save_terms(_CON_ID), self.remarks),
            initiative=sum_with_remark("initiative", self._get_initiative_terms(), self.remarks),
            hit_die=get_primary_hit_die(
                (character_class["level"].number_or_zero, character_class["definition.hitDice"].number_or_zero)
                for character_class in self.classes
            ),
        )
        if self.sheet["customDefenseAdjustments"]:
            self.remarks.append("defences added by hand are left out")
        return RosterRow(
            name,
            max_hp=sum_terms(hp_terms),
            hp=max(0, sum_terms(hp_terms) - max(0, self.sheet["removedHitPoints"].number_or_zero)),
            temp_hp=self.sheet["temporaryHitPoints"].number,
            stats=stats,
            saves=sum_saves(
                {
                    ability[:3]: self._get_save_terms(ability_id)
                    for ability_id, ability in _ABILITIES.items()
                    if ability_id != _CON_ID
                }
            ),
            traits=detect_traits(self._list_feature_names(), DND5E_TRAITS),
            resist=self._parse_defences("resistance", "resist"),
            immune=self._parse_defences("immunity", "immune"),
            vulnerable=self._parse_defences("vulnerability", "vulnerable"),
            remarks=tuple(self.remarks),
        )

    def _list_feature_names(self) -> list[str]:
        """Return the names of the character's features. The export also lists those of levels not yet reached."""
        features = [
            (feature["definition"], character_class["level"].number_or_zero)
            for character_class in self.classes
            for feature in character_class["classFeatures"].children
        ]
        features += [
            (feature["definition"], self.level)
            for path in ("race.racialTraits", "feats", "options.race", "options.class", "options.feat")
            for feature in self.sheet[path].children
        ]
        names = [feature.label for feature, level in features if feature["requiredLevel"].number_or_zero <= level]
        if any(
            node["subType"].text == "saving-throws"
            and _MAGIC_RESISTANCE_RESTRICTION.fullmatch(node["restriction"].text.strip())
            for node, _, _ in self.modifiers["advantage"]
        ):
            names.append("magic resistance")
        return names

    def _collect_permanent_modifiers(self) -> defaultdict[str, list[_Modifier]]:
        """Return the active modifiers by type.

        The export also lists modifiers of unequipped items, and proficiencies that multiclassing does not grant.
        """
        items = self.sheet["inventory"].children
        inactive_item_ids = {item["definition.id"].text for item in items}
        inactive_item_ids -= {item["definition.id"].text for item in items if _is_in_use(item)}
        features = {
            feature["definition.id"].text: (feature["definition"].label, character_class)
            for character_class in self.classes
            for feature in character_class["classFeatures"].children
        }
        modifiers_by_type = defaultdict(list)
        for group in ("race", "class", "background", "feat", "item"):
            for node in self.sheet["modifiers"][group].children:
                component_id = node["componentId"].text
                source = group
                level_count = self.level
                if group == "item" and component_id in inactive_item_ids:
                    continue
                if group == "class" and component_id in features:
                    source, granting_class = features[component_id]
                    level_count = granting_class["level"].number_or_zero
                    if node["availableToMulticlass"].value is False and not granting_class["isStartingClass"]:
                        continue
                modifiers_by_type[node["type"].text].append(_Modifier(node, source, level_count))
        return modifiers_by_type

    def _find_modifiers(self, modifier_type: str, *subtypes: str) -> list[_Modifier]:
        """Return the unconditional modifiers of `modifier_type` whose subtype is in `subtypes`."""
        matches = [entry for entry in self.modifiers[modifier_type] if entry.node["subType"].text in subtypes]
        # The restriction of an ability score modifier only restates the score's maximum.
        return [entry for entry in matches if not entry.node["restriction"] or subtypes[0].endswith("-score")]

    def _get_score_terms(self, ability_id: str) -> list[tuple[int, str]]:
        base, bonus, override = (
            next(
                (entry["value"].number_or_zero for entry in self.sheet[key].children if entry["id"].text == ability_id),
                0,
            )
            for key in ("stats", "bonusStats", "overrideStats")
        )
        if override:
            return [(override, "the override")]
        if not base:
            return []
        subtype = f"{_ABILITIES[ability_id]}-score"
        terms = [
            (base, "the score"),
            *((entry.node["value"].number_or_zero, entry.source) for entry in self._find_modifiers("bonus", subtype)),
        ]
        limit_increases = [entry.node for entry in self._find_modifiers("bonus", "ability-score-maximum")]
        limit = _MAX_ABILITY_SCORE + sum(
            increase["value"].number_or_zero for increase in limit_increases if increase["statId"].text == ability_id
        )
        terms += [(min(0, max(base, limit) - sum_terms(terms)), "the limit"), (bonus, "a bonus")]
        fixed_score = max(
            (entry.node["value"].number_or_zero for entry in self._find_modifiers("set", subtype)), default=0
        )
        return [*terms, (max(0, fixed_score - sum_terms(terms)), "an item")]

    def _get_ability_modifier(self, ability_id: str) -> int:
        score = sum_terms(self.scores.get(ability_id, []))
        return get_ability_modifier(score) if score else 0

    def _get_bonus_terms(self, *subtypes: str) -> list[tuple[int, str]]:
        terms = []
        for node, source, _ in self._find_modifiers("bonus", *subtypes):
            amount = node["value"].number_or_zero + self._get_ability_modifier(node["statId"].text)
            if any(bonus_type.text == _PROFICIENCY_BONUS_TYPE for bonus_type in node["bonusTypes"].children):
                amount += self.proficiency
            terms.append((amount, source))
        return terms

    def _get_max_hp_terms(self) -> list[tuple[int, str]]:
        if override := self.sheet["overrideHitPoints"].number_or_zero:
            return [(override, "the override")]
        if not self.level:
            raise UserError("it has no class yet. Choose one on D&D Beyond and save the file again.")
        per_level_modifiers = self._find_modifiers("bonus", "hit-points-per-level")
        return [
            (self.sheet["baseHitPoints"].number_or_zero, "hit dice"),
            (self.level * self._get_ability_modifier(_CON_ID), "Con"),
            *((entry.node["value"].number_or_zero * entry.level_count, entry.source) for entry in per_level_modifiers),
            (self.sheet["bonusHitPoints"].number_or_zero, "a bonus"),
        ]

    def _get_save_terms(self, ability_id: str) -> list[tuple[int, str]]:
        if not self.scores[ability_id]:
            return []
        ability = _ABILITIES[ability_id]
        subtypes = (f"{ability}-saving-throws", "saving-throws")
        proficiency = self.proficiency if self._find_modifiers("proficiency", *subtypes) else 0
        return [
            (self._get_ability_modifier(ability_id), ability[:3].capitalize()),
            (proficiency, "proficiency"),
            *self._get_bonus_terms(*subtypes),
        ]

    def _get_initiative_terms(self) -> list[tuple[int, str]]:
        if not self.scores[_DEX_ID]:
            return []
        bonuses_by_type = {
            "proficiency": self.proficiency,
            "half-proficiency": self.proficiency // 2,
            "half-proficiency-round-up": (self.proficiency + 1) // 2,
        }
        proficiency = max(
            (
                bonus
                for modifier_type, bonus in bonuses_by_type.items()
                if self._find_modifiers(modifier_type, "initiative")
            ),
            default=0,
        )
        bonuses = self._get_bonus_terms("initiative", "ability-checks")
        return [(self._get_ability_modifier(_DEX_ID), "Dex"), (proficiency, "proficiency"), *bonuses]

    def _parse_defences(self, modifier_type: str, kind: DefenceKind) -> tuple[str, ...] | None:
        clauses = []
        for node, source, _ in self.modifiers[modifier_type]:
            defence_text = (
                node["subType"].text.replace("-", " ").replace("bludgeoning piercing", "bludgeoning, piercing")
            )
            condition = node["restriction"].text.strip()
            if not condition and source == "Rage":
                condition = "while raging"
            if condition and not condition.lower().startswith("from nonmagical"):
                self.remarks.append(
                    f"left out of {kind}, since I cannot play it: {quote_input(f'{defence_text} ({condition})', 90)}"
                )
            else:
                clauses.append(f"{defence_text} {condition}")
        if kind == "immune":
            clauses = filter_damage_immunities(clauses, self.remarks)
        return parse_defence_clauses(clauses, kind, self.remarks, is_present=self.sheet["modifiers"].exists)


def _is_in_use(item: JsonAccessor) -> bool:
    lacks_attunement = item["definition.canAttune"] and not item["isAttuned"]
    return bool(item["equipped"]) and not lacks_attunement and not item["definition.isConsumable"]
