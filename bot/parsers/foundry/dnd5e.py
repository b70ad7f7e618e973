"""Parses a dnd5e actor. An export contains only source data, so the derived values are recomputed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bot.errors import UserError
from bot.parsers.foundry.dnd5e_attacks import normalize_dice_formula, parse_attacks
from bot.parsers.foundry.dnd5e_regeneration import parse_regeneration
from bot.parsers.foundry.formulas import evaluate_formula
from bot.parsers.foundry.json_accessor import (
    JsonAccessor,
    format_sum,
    get_clamped_hp,
    get_custom_clauses,
    get_primary_hit_die,
    get_selected_values,
    parse_defence_clauses,
    sum_saves,
    sum_terms,
    sum_with_remark,
)
from bot.parsers.roster_rows import RosterRow, build_stats
from bot.parsers.sheet_traits import DND5E_TRAITS, detect_traits
from bot.rules.core.variables import AC, LEVEL, get_ability_modifier
from bot.rules.mechanics.defence_parser import PHYSICAL, PHYSICAL_TYPES, DefenceKind
from bot.text_formatting import quote_input

_CHANGE_MODES = frozendict({"1": "multiply", "2": "add", "3": "downgrade", "4": "upgrade", "5": "override"})
_NPC_HIT_DICE = frozendict({"tiny": 4, "sm": 6, "med": 8, "lg": 10, "huge": 12, "grg": 20})
_NON_CON_ABILITIES = ("str", "dex", "int", "wis", "cha")
# Newer exports store these bonuses at another path, while their effects may use either path.
_MIGRATED_BONUS_PATHS = frozendict(
    {
        "attributes.init.bonus": "attributes.init.roll.bonus",
        "bonuses.abilities.check": "rolls.ability.check.bonus",
        "bonuses.abilities.save": "rolls.ability.save.bonus",
        **{
            f"abilities.{ability}.bonuses.save": f"abilities.{ability}.save.roll.bonus"
            for ability in ("con", *_NON_CON_ABILITIES)
        },
    }
)
_AC_FORMULAS = frozendict(
    {
        "default": "@attributes.ac.armor + @attributes.ac.dex",
        "mage": "13 + @abilities.dex.mod",
        "draconic": "13 + @abilities.dex.mod",
        "unarmoredMonk": "10 + @abilities.dex.mod + @abilities.wis.mod",
        "unarmoredBarb": "10 + @abilities.dex.mod + @abilities.con.mod",
        "unarmoredBard": "10 + @abilities.dex.mod + @abilities.cha.mod",
    }
)
_UNARMORED_AC = 10
_BYPASS_NAMES = frozendict({"mgc": "magic", "sil": "silver", "ada": "adamantine"})


class _EffectChange(NamedTuple):
    source: str
    mode: str
    value: str


def parse_dnd5e_actor(actor: JsonAccessor, name: str) -> RosterRow:
    return _ActorParser(actor).build_row(name)


class _ActorParser:
    def __init__(self, actor: JsonAccessor) -> None:
        self.actor = actor
        self.system = actor.system
        self.is_npc = actor["type"].text == "npc"
        self.classes = [item for item in actor["items"].children if item["type"].text == "class"]
        self.feature_names = [item.label for item in actor["items"].children if item["type"].text == "feat"]
        self.level = sum(map(_get_class_level, self.classes))
        if self.level > LEVEL.maximum:
            raise UserError(f"its classes add up to more than {LEVEL.maximum} levels. Correct them and export again.")
        self.changes = _collect_permanent_changes(actor)
        self.flags = actor["flags.dnd5e"]
        challenge_rating = self.system["details.cr"].number_or_zero if self.is_npc else 0
        self.proficiency = (max(1, self.level, challenge_rating) + 7) // 4
        self.variables = {
            "details.level": self.level,
            **dict.fromkeys(("prof", "attributes.prof"), self.proficiency),
        }
        for item in self.classes:
            identifier = item.system["identifier"].text or item.label.lower().replace(" ", "-")
            self.variables[f"classes.{identifier}.levels"] = _get_class_level(item)
        self.remarks: list[str] = []

    def build_row(self, name: str) -> RosterRow:
        con = self._compute_con_score()
        for ability in _NON_CON_ABILITIES:
            if (score := self.system[f"abilities.{ability}.value"].number) is not None:
                terms = self._apply_changes(f"abilities.{ability}.value", [(score, "the score")])
                self.variables[f"abilities.{ability}.mod"] = get_ability_modifier(sum_terms(terms))
        con_modifier = 0 if con is None else get_ability_modifier(con)
        self.variables["abilities.con.mod"] = con_modifier
        max_hp = self._compute_max_hp(con_modifier)
        hp = self.system["attributes.hp"]
        if temp_max_hp := hp["tempmax"].number:
            self.remarks.append(f"a temporary change of {temp_max_hp:+} to maximum HP is left out")
        current = get_clamped_hp(hp, max_hp, self.remarks)
        resist = self._parse_defences("dr", "resist")
        immune = self._parse_defences("di", "immune")
        vulnerable = self._parse_defences("dv", "vulnerable")
        regeneration = parse_regeneration(self.actor, self.variables, self.remarks) if self.is_npc else None
        attacks = parse_attacks(self.actor, self.variables, self.remarks) if self.is_npc else ()
        return RosterRow(
            name,
            max_hp=max_hp,
            hp=current,
            temp_hp=hp["temp"].number,
            stats=build_stats(
                con=con or None,
                level=self.level or None,
                fort=sum_with_remark("Con save", self._get_save_terms("con") if con else [], self.remarks),
                initiative=sum_with_remark("initiative", self._get_initiative_terms(), self.remarks),
                hit_die=self._get_hit_die(),
                ac=self._compute_ac() if self.is_npc else None,
            ),
            saves=sum_saves({ability: self._get_save_terms(ability) for ability in _NON_CON_ABILITIES}),
            traits=detect_traits(self.feature_names, DND5E_TRAITS),
            resist=resist,
            immune=immune,
            vulnerable=vulnerable,
            hp_dice=self._get_hp_dice() if self.is_npc else "",
            regeneration=regeneration,
            attacks=attacks,
            remarks=tuple(self.remarks),
        )

    def _get_hp_dice(self) -> str:
        hp_dice = normalize_dice_formula(self.system["attributes.hp.formula"].text, self.variables) or ""
        return hp_dice if re.fullmatch(r"[1-9][0-9]?d[1-9][0-9]{0,2}(?:[-+][0-9]{1,4})?", hp_dice) else ""

    def _compute_ac(self) -> int | None:
        field = self.system["attributes.ac"]
        calculation = field["calc"].text
        if calculation in {"", "flat"}:  # exports that predate `calc` store the total in `value`
            ac = field["flat"].number or field["value"].number
        else:
            ac = self._compute_base_ac(field)
            if ac is not None:
                shields = self._list_equipped_armor({"shield"})
                ac += _get_armor_value(shields[0]) if shields else 0
                ac += sum_terms(self._get_bonus_terms("attributes.ac.bonus", "a bonus to AC"))
        return ac if ac is not None and AC.minimum <= ac <= AC.maximum else None

    def _compute_base_ac(self, field: JsonAccessor) -> int | None:
        if field["calc"].text == "natural":
            return field["flat"].number
        armor_value, dex_bonus = _UNARMORED_AC, self.variables.get("abilities.dex.mod", 0)
        if armors := self._list_equipped_armor({"light", "medium", "heavy"}):
            armor_value = _get_armor_value(armors[0])
            if _get_armor_type(armors[0]) == "heavy":
                dex_bonus = 0
            elif (max_dex_bonus := armors[0].system["armor.dex"].number) is not None:
                dex_bonus = min(dex_bonus, max_dex_bonus)
        formula = _AC_FORMULAS.get(field["calc"].text, field["formula"].text)
        variables = {**self.variables, "attributes.ac.armor": armor_value, "attributes.ac.dex": dex_bonus}
        base_ac = evaluate_formula(formula, variables) or None
        if base_ac is None:
            self.remarks.append(f"AC is left out, since I cannot work out {quote_input(formula, 40)}")
        return base_ac

    def _list_equipped_armor(self, armor_types: set[str]) -> list[JsonAccessor]:
        return [
            item
            for item in self.actor["items"].children
            if item["type"].text == "equipment" and item.system["equipped"] and _get_armor_type(item) in armor_types
        ]

    def _compute_con_score(self) -> int | None:
        if (score := self.system["abilities.con.value"].number) is None:
            return None
        terms = self._apply_changes("abilities.con.value", [(score, "the score")])
        if sum_terms(terms) != score:
            self.remarks.append(format_sum("Con", terms))
        return sum_terms(terms)

    def _get_save_terms(self, ability: str) -> list[tuple[int, str]]:
        if (ability_modifier := self.variables.get(f"abilities.{ability}.mod")) is None:
            return []
        path = f"abilities.{ability}.proficient"
        is_proficient = sum_terms(
            self._apply_changes(path, [(self.system[path].number_or_zero, "")])
        ) or self._has_flag("diamondSoul")
        return [
            (ability_modifier, ability.capitalize()),
            (self.proficiency if is_proficient else 0, "proficiency"),
            *self._get_bonus_terms(f"abilities.{ability}.bonuses.save", "a bonus"),
            *self._get_bonus_terms("bonuses.abilities.save", "a bonus to saves"),
        ]

    def _get_initiative_terms(self) -> list[tuple[int, str]]:
        ability = self.system["attributes.init.ability"].text or "dex"
        if (ability_modifier := self.variables.get(f"abilities.{ability}.mod")) is None:
            return []
        terms = [
            (ability_modifier, ability.capitalize()),
            *self._get_bonus_terms("attributes.init.bonus", "a bonus"),
            *self._get_bonus_terms("bonuses.abilities.check", "a bonus to checks"),
        ]
        is_2024 = any(item.system["source.rules"].text == "2024" for item in self.classes)
        if self._has_flag("initiativeAlert"):
            terms.append((self.proficiency if is_2024 else 5, "Alert"))
        if self._has_flag("jackOfAllTrades") and not is_2024:
            terms.append((self.proficiency // 2, "Jack of All Trades"))
        return terms

    def _has_flag(self, flag: str) -> bool:
        return bool(self.flags[flag] or self.changes[f"dnd5e.{flag}"])

    def _get_hit_die(self) -> int | None:
        dice = [(_get_class_level(item), _get_class_die_sides(item)) for item in self.classes]
        if self.is_npc:
            dice = [(1, _parse_die_sides(self.system["attributes.hp.formula"].text))]
        return get_primary_hit_die(dice)

    def _compute_max_hp(self, con_modifier: int) -> int:
        hp = self.system["attributes.hp"]
        explicit_max_hp = hp["max"].number or None  # 0 means unset
        if explicit_max_hp is None and not self.classes:
            raise UserError(
                "it has no maximum HP and no class to work it out from. Set one in Foundry and export again."
            )
        terms = [] if explicit_max_hp is None else [(explicit_max_hp, "the sheet")]
        # An explicit maximum replaces a player character's class HP, but is added to an NPC's.
        if explicit_max_hp is None or self.is_npc:
            rolls = [
                roll
                for item in self.classes
                for roll in self._get_hit_die_rolls(item, can_assume_average=explicit_max_hp is None)
            ]
            total_with_con = sum(max(1, roll + con_modifier) for roll in rolls)
            terms += [(sum(rolls), "hit dice"), (total_with_con - sum(rolls), "Con")]
        if explicit_max_hp is None:
            per_level_terms = self._get_bonus_terms("attributes.hp.bonuses.level", "a bonus per level")
            terms += [(amount * self.level, source) for amount, source in per_level_terms]
            terms += self._get_bonus_terms("attributes.hp.bonuses.overall", "a bonus")
        terms = self._apply_changes("attributes.hp.max", terms)
        if sum_terms(terms) != explicit_max_hp:
            self.remarks.insert(0, format_sum("maximum HP", terms))
        return sum_terms(terms)

    def _get_hit_die_rolls(self, item: JsonAccessor, *, can_assume_average: bool) -> list[int]:
        """Return the HP gained at each level of the class `item`, excluding the Con modifier."""
        hp_advancements = (
            advancement
            for advancement in item.system["advancement"].children
            if advancement["type"].text == "HitPoints"
        )
        hp_by_level = next(hp_advancements, JsonAccessor(None))["value"]
        level_count = _get_class_level(item)
        entries = [entry for level in range(1, level_count + 1) if (entry := hp_by_level[str(level)])]
        if not entries and not (level_count and can_assume_average):
            return []
        sides = self._get_hit_die_sides(item)
        hp_by_keyword = {"max": sides, "avg": sides // 2 + 1}
        if not entries:
            self.remarks.append(f"{item.label} has no HP recorded, so the average is assumed")
            original_class_id = self.system["details.originalClass"].text
            is_original_class = item["_id"].text == original_class_id if original_class_id else item is self.classes[0]
            return [hp_by_keyword["max" if is_original_class else "avg"]] + [hp_by_keyword["avg"]] * (level_count - 1)
        if len(entries) < level_count:
            self.remarks.append(f"{item.label} has HP recorded for only {len(entries)} of its {level_count} levels")
        return [hp_by_keyword.get(entry.text) or entry.number or 0 for entry in entries]

    def _get_hit_die_sides(self, item: JsonAccessor) -> int:
        if self.is_npc and (sides := _NPC_HIT_DICE.get(self.system["traits.size"].text)):
            return sides
        if not (sides := _get_class_die_sides(item)):
            raise UserError(f"the class {quote_input(item.label)} has no hit die. Set one in Foundry and export again.")
        return sides

    def _get_bonus_terms(self, path: str, source: str) -> list[tuple[int, str]]:
        migrated_path = _MIGRATED_BONUS_PATHS.get(path, path)
        formula = self.system[migrated_path].text or self.system[path].text
        terms = self._apply_changes(path, [(self._evaluate_bonus(formula, source) or 0, source)])
        return terms if migrated_path == path else self._apply_changes(migrated_path, terms)

    def _evaluate_bonus(self, formula: str, source: str) -> int | None:
        amount = evaluate_formula(formula, self.variables)
        if amount is None:
            self.remarks.append(f"{quote_input(formula, 40)} from {source} is not counted")
        return amount

    def _apply_changes(self, path: str, terms: list[tuple[int, str]]) -> list[tuple[int, str]]:
        """Return `terms` with one additional term for each effect change to the field `path`."""
        terms = list(terms)
        current_total = sum_terms(terms)
        for mode in ("add", "downgrade", "upgrade", "override"):  # Foundry's priority order
            for change in self.changes[path]:
                if change.mode == mode and (amount := self._evaluate_bonus(change.value, change.source)) is not None:
                    totals_by_mode = {
                        "downgrade": min(current_total, amount),
                        "upgrade": max(current_total, amount),
                        "override": amount,
                    }
                    new_total = totals_by_mode.get(mode, current_total + amount)
                    terms.append((new_total - current_total, change.source))
                    current_total = new_total
        return terms

    def _parse_defences(self, key: str, kind: DefenceKind) -> tuple[str, ...] | None:
        trait = self.system[f"traits.{key}"]
        bypasses = [*get_selected_values(trait["bypasses"]), *self._get_granted_values(f"traits.{key}.bypasses")]
        damage_types = [*get_selected_values(trait), *self._get_granted_values(f"traits.{key}.value")]
        clauses = [_format_defence_clause(damage_type, bypasses) for damage_type in dict.fromkeys(damage_types)]
        return parse_defence_clauses(
            [*clauses, *get_custom_clauses(trait)], kind, self.remarks, is_present=trait.exists
        )

    def _get_granted_values(self, path: str) -> list[str]:
        return [change.value for change in self.changes[path] if not change.value.startswith("-")]


def _format_defence_clause(damage_type: str, bypasses: list[str]) -> str:
    if damage_type == PHYSICAL:  # exports that predate bypasses use this type for nonmagical weapons
        return f"{PHYSICAL} except magic"
    if damage_type not in PHYSICAL_TYPES or not bypasses:
        return damage_type
    return f"{damage_type} except {' or '.join(_BYPASS_NAMES.get(code, code) for code in bypasses)}"


def _get_armor_type(item: JsonAccessor) -> str:
    return item.system["type.value"].text or item.system["armor.type"].text


def _get_armor_value(item: JsonAccessor) -> int:
    magical_bonus = evaluate_formula(item.system["armor.magicalBonus"].text, {}) if _is_in_use(item) else 0
    return item.system["armor.value"].number_or_zero + (magical_bonus or 0)


def _get_class_die_sides(item: JsonAccessor) -> int:
    die = item.system["hd.denomination"].text or item.system["hitDice"].text
    return _parse_die_sides(die) or _parse_die_sides(f"d{die.strip()}")


def _parse_die_sides(formula: str) -> int:
    """Return the number of sides of the first die in `formula`, or 0 if it has none."""
    match = re.search(r"[dD]([0-9]{1,3})\b", formula)
    return int(match[1]) if match else 0


def _get_class_level(item: JsonAccessor) -> int:
    level_count = item.system["levels"].number
    return 1 if level_count is None else max(0, level_count)


def _collect_permanent_changes(actor: JsonAccessor) -> defaultdict[str, list[_EffectChange]]:
    """Return the changes of `actor`'s enabled effects that have no duration, keyed by the path of the changed field."""
    changes = defaultdict(list)
    for effect in _iterate_applied_effects(actor):
        has_duration = any(effect["duration"][key] for key in ("seconds", "rounds", "turns", "value"))
        if not effect["disabled"] and not has_duration:
            for change in (effect["changes"] or effect["system.changes"]).children:
                mode = change["type"].text or _CHANGE_MODES.get(change["mode"].text, "")
                changes[change["key"].text.partition(".")[2]].append(
                    _EffectChange(effect.label, mode, change["value"].text)
                )
    return changes


def _iterate_applied_effects(actor: JsonAccessor) -> Iterator[JsonAccessor]:
    items = actor["items"].children
    items_by_id = {item["_id"].text: item for item in items if item["_id"]}
    copied_effects = set()
    for effect in actor["effects"].children:
        # Before dnd5e 3, an item's effects were copied to the actor, and only the copy applies.
        origin_item_id = effect["origin"].text.partition("Item.")[2].partition(".")[0]
        copied_effects.add((origin_item_id, effect.label))
        if origin_item_id not in items_by_id or _is_in_use(items_by_id[origin_item_id]):
            yield effect
    for item in items:
        for effect in item["effects"].children:
            if effect["transfer"] and (item["_id"].text, effect.label) not in copied_effects and _is_in_use(item):
                yield effect


def _is_in_use(item: JsonAccessor) -> bool:
    system = item.system
    lacks_attunement = system["attunement"].text in {"required", "1"} and not system["attuned"]
    return system["equipped"].value is not False and not lacks_attunement
