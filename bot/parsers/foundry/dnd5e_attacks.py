"""Parses a dnd5e NPC's attacks from the activities of its items, or from the item fields that predate activities."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from bot.errors import UserError
from bot.parsers.cells import clean_cell
from bot.parsers.foundry.formulas import evaluate_formula
from bot.parsers.foundry.json_accessor import JsonAccessor, get_selected_values
from bot.rules import RULESETS
from bot.rules.core.monster import Attack
from bot.rules.mechanics.damage_parser import parse_typed_damage
from bot.rules.mechanics.save_parser import split_save
from bot.text_formatting import format_truncated_list, quote_input

_RULES = RULESETS["5e"]
_MAX_FORMULA_LENGTH = 200
_BASE_SAVE_DC = 8
_DAMAGE_ACTIVITY_TYPES = frozenset({"attack", "save", "damage"})
_DEFAULT_ACTIVITY_NAMES = frozenset({"", "attack", "save", "damage"})
_HEALING_TYPES = frozenset({"healing", "temphp", "maximum"})
_LEGACY_ATTACK_TYPES = frozenset({"mwak", "rwak", "msak", "rsak"})
_TAGS_BY_PROPERTY = frozendict({"mgc": "magic", "sil": "silver", "ada": "adamantine"})
_VARIANT_AFFIX = re.compile(r"^Damage: |: Damage$")
_USAGE_SUFFIX = re.compile(r"\((?:[^()]* only|recharge[^()]*)\)", re.IGNORECASE)
_DICE_TERM = re.compile(r"(?:^|\+)\s*([0-9]*d[0-9]+[a-z<>=0-9]*)\s*(?=$|[-+])")

type _DamagePart = tuple[str, str]  # a formula and its damage type, which may be empty


def parse_attacks(actor: JsonAccessor, variables: Mapping[str, int], remarks: list[str]) -> tuple[Attack, ...]:
    """Return the attacks of `actor`, and list spells and unsupported attacks in `remarks`.

    `variables` has the values of formula references, such as `prof` and `abilities.str.mod`.
    """
    attacks: list[Attack] = []
    spell_names, unsupported_names, type_choice_names = [], [], []
    for item in actor["items"].children:
        parser = _ItemParser(item, variables, actor.system["attributes.spellcasting"].text)
        try:
            item_attacks = list(parser.iterate_attacks())
        except UserError:
            item_attacks = None
        if item_attacks == []:
            continue
        if item["type"].text == "spell":
            spell_names.append(item.label)
        elif item_attacks is None:
            unsupported_names.append(item.label)
        else:
            attacks += item_attacks
            if parser.has_type_choice:
                type_choice_names.append(item.label)
    for remark, names in (
        ("left out of attacks, since spells are not read", spell_names),
        ("left out of attacks, since I cannot work out the damage", unsupported_names),
        ("the first of several damage types is assumed", type_choice_names),
    ):
        if names:
            name_list = format_truncated_list([quote_input(name, 40) for name in dict.fromkeys(names)])
            remarks.append(f"{remark}: {name_list}")
    return tuple(_number_duplicate_names(dict.fromkeys(attacks)))


def _number_duplicate_names(attacks: Iterable[Attack]) -> Iterator[Attack]:
    name_counts: Counter[str] = Counter()
    for attack in attacks:
        name_counts[attack.name] += 1
        count = name_counts[attack.name]
        yield attack if count == 1 else Attack(f"{attack.name} {count}", attack.damage)


def normalize_dice_formula(formula: str, variables: Mapping[str, int]) -> str | None:
    """Return `formula` as dice plus one constant, such as `2d8+6`, or None if it is not a sum of such terms."""
    if len(formula) > _MAX_FORMULA_LENGTH:
        return None
    formula = re.sub(r"\[[^\[\]]*\]", "", formula).lower().strip()
    dice = _DICE_TERM.findall(formula)
    constant = evaluate_formula(_DICE_TERM.sub("", formula), variables)
    if constant is None:
        return None
    if not dice:
        return str(max(0, constant))
    return "+".join(dice) + (f"{constant:+}" if constant else "")


class _ItemParser:
    def __init__(self, item: JsonAccessor, variables: Mapping[str, int], spellcasting_ability: str) -> None:
        self.item = item
        self.system = item.system
        self.variables = variables
        self.spellcasting_ability = spellcasting_ability
        self.has_type_choice = False
        properties = self.system["properties"]
        if isinstance(properties.value, dict):  # before dnd5e 3
            self.properties = {key for key, is_set in properties.value.items() if is_set}
        else:
            self.properties = set(get_selected_values(properties))

    def iterate_attacks(self) -> Iterator[Attack]:
        """Yield each distinct attack of the item. Raise `UserError` if /hit would refuse one."""
        item_name = clean_cell(_USAGE_SUFFIX.sub("", self.item["name"].text[:100])[:40]) or "Attack"
        damages: set[str] = set()
        for variant, damage in self._iterate_damages():
            if damage and damage not in damages:
                parse_typed_damage(_RULES, split_save(_RULES, damage, None)[0])
                yield Attack(f"{item_name} ({variant})" if damages else item_name, damage)
                damages.add(damage)

    def _iterate_damages(self) -> Iterator[tuple[str, str]]:
        """Yield `(variant_name, damage)` pairs, attack rolls first. `damage` is empty if the variant deals none."""
        if not self.system["activities"]:
            yield "", self._format_legacy_damage()
        activities = self.system["activities"].children
        for activity in sorted(activities, key=lambda activity: activity["type"].text != "attack"):
            activity_type = activity["type"].text
            if activity_type in _DAMAGE_ACTIVITY_TYPES:
                has_default_name = activity["name"].text.casefold() in _DEFAULT_ACTIVITY_NAMES
                variant = activity_type if has_default_name else _VARIANT_AFFIX.sub("", activity.label)
                yield variant, self._format_activity_damage(activity)

    def _format_activity_damage(self, activity: JsonAccessor) -> str:
        parts = [self._read_damage_part(part) for part in activity["damage.parts"].children]
        if activity["type"].text == "attack":
            if activity["damage.includeBase"].value is not False:
                parts.insert(0, self._read_base_damage())
            return self._format_damage(parts, self._get_attack_modifier(activity["attack.ability"].text))
        if activity["type"].text == "damage":
            return self._format_damage(parts, 0)
        save = activity["save"]
        save_ability = (save["ability"].children or [save["ability"]])[0].text
        dc_ability = save["dc.calculation"].text
        modifier = self._get_modifier(dc_ability or save_ability)
        damage = self._format_damage(parts, modifier)
        if not damage or activity["damage.onSave"].text == "full":
            return damage
        formula = f"{_BASE_SAVE_DC} + @prof + @mod" if dc_ability else save["dc.formula"].text
        dc = evaluate_formula(formula, {**self.variables, "mod": modifier})
        return _append_save(damage, save_ability, dc, negates=activity["damage.onSave"].text == "none")

    def _read_damage_part(self, part: JsonAccessor) -> _DamagePart:
        """Return the formula of `part`, and the first of its damage types if it offers a choice."""
        damage_type, *other_types = get_selected_values(part["types"]) or [""]
        self.has_type_choice |= bool(other_types)
        if part["custom.enabled"]:
            return part["custom.formula"].text, damage_type
        dice = f"{part['number'].text}d{part['denomination'].text}" if part["number"] and part["denomination"] else ""
        return " + ".join(filter(None, (dice, part["bonus"].text.strip()))), damage_type

    def _read_base_damage(self) -> _DamagePart:
        formula, damage_type = self._read_damage_part(self.system["damage.base"])
        if re.search(r"d[0-9]", formula) and "@mod" not in formula:  # Foundry adds no modifier to a constant
            formula += " + @mod"
        if formula and "mgc" in self.properties:
            formula += f" + {self.system['magicalBonus'].text or 0}"
        return formula, damage_type

    def _format_legacy_damage(self) -> str:
        pairs = (part.children for part in self.system["damage.parts"].children)
        parts = [(pair[0].text, pair[1].text if len(pair) > 1 else "") for pair in pairs if pair]
        if parts and "mgc" in self.properties:
            parts[0] = (f"{parts[0][0]} + {self.system['magicalBonus'].text or 0}", parts[0][1])
        damage = self._format_damage(parts, self._get_attack_modifier(self.system["ability"].text))
        save = self.system["save"]
        # The save of an attack roll is against a secondary effect, not against the attack's damage.
        if not damage or not save["ability"] or self.system["actionType"].text in _LEGACY_ATTACK_TYPES:
            return damage
        dc = save["dc"].number
        if (dc_ability := save["scaling"].text) not in {"", "flat"}:
            dc = _BASE_SAVE_DC + self.variables["prof"] + self._get_modifier(dc_ability)
        description = self.system["description.value"].text.casefold()
        return _append_save(damage, save["ability"].text, dc, negates=bool(description) and "half" not in description)

    def _get_modifier(self, ability: str) -> int:
        if ability in {"spell", "spellcasting"}:
            ability = self.spellcasting_ability
        return self.variables.get(f"abilities.{ability}.mod", 0)

    def _get_attack_modifier(self, ability: str) -> int:
        if ability:
            return self._get_modifier(ability)
        weapon_type = self.system["type.value"].text or self.system["weaponType"].text
        if "fin" in self.properties or (weapon_type == "natural" and self.system["activities"]):
            return max(self._get_modifier("str"), self._get_modifier("dex"))
        is_ranged = weapon_type.endswith("R") or self.system["actionType"].text == "rwak"
        return self._get_modifier("dex" if is_ranged else "str")

    def _format_damage(self, parts: list[_DamagePart], modifier: int) -> str:
        terms = []
        for formula, damage_type in parts:
            if not formula.strip() or damage_type in _HEALING_TYPES:
                continue
            amount = normalize_dice_formula(formula, {**self.variables, "mod": modifier})
            if amount is None:
                raise UserError(f"The damage formula {quote_input(formula)} is not supported.")
            terms.append(f"{amount} {damage_type}".strip())
        tags = [tag for code, tag in _TAGS_BY_PROPERTY.items() if code in self.properties]
        return " ".join([" + ".join(terms), *tags]) if terms else ""


def _append_save(damage: str, ability: str, dc: int | None, *, negates: bool) -> str:
    if not dc:
        raise UserError(f"The save against {quote_input(damage)} has no DC.")
    return f"{damage} save {ability} {dc}{' negates' if negates else ''}"
