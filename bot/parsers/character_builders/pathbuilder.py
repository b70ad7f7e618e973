"""Parses a Pathbuilder 2e export, which describes a build and has no current HP."""

from bot.errors import UserError
from bot.parsers.foundry.json_accessor import (
    JsonAccessor,
    format_sum,
    parse_defence_clauses,
    sum_saves,
    sum_terms,
    sum_with_remark,
)
from bot.parsers.roster_rows import RosterRow, build_stats
from bot.parsers.sheet_traits import (
    PF2E_TRAITS,
    REINFORCING_RUNES,
    SHIELD,
    detect_traits,
    format_shield_trait,
    get_bulwark_term,
    has_shield_block,
)
from bot.rules.core.variables import get_ability_modifier
from bot.text_formatting import quote_input

_RESILIENT_RUNE_BONUSES = frozendict({"resilient": 1, "greater resilient": 2, "major resilient": 3})
# The export names a shield, but has neither its Hardness nor its HP.
_SHIELD_HARDNESS_AND_HP = frozendict(
    {
        "buckler": (3, 6),
        "wooden shield": (3, 12),
        "steel shield": (5, 20),
        "tower shield": (5, 20),
        **{f"sturdy shield ({grade})": (hardness, hp) for grade, (_, hardness, _, hp) in REINFORCING_RUNES.items()},
    }
)
_BULWARK_ARMOR_NAME = "full plate"


def parse_pathbuilder(build: JsonAccessor, name: str) -> RosterRow:
    level = build["level"].number
    con = build["abilities.con"].number
    attributes = build["attributes"]
    if not level or not attributes["classhp"].number:
        raise UserError("it has no level or no class HP. Choose a class in Pathbuilder and export again.")
    hp_terms = [
        (attributes["ancestryhp"].number_or_zero, "ancestry"),
        (level * attributes["classhp"].number_or_zero, "class"),
        (0 if con is None else level * get_ability_modifier(con), "Con"),
        (level * attributes["bonushpPerLevel"].number_or_zero, "a bonus per level"),
        (attributes["bonushp"].number_or_zero, "a bonus"),
    ]
    remarks = [format_sum("maximum HP", hp_terms)]
    feats = {
        (entry.children or [entry])[0].text for list_key in ("feats", "specials") for entry in build[list_key].children
    }
    fortitude_terms = _get_save_terms(build, "fortitude", "con")
    reflex_terms = _get_save_terms(build, "reflex", "dex")
    if reflex_terms and any(armor["name"].text.lower() == _BULWARK_ARMOR_NAME for armor in _get_worn_armor(build)):
        reflex_terms.append(get_bulwark_term(get_ability_modifier(build["abilities.dex"].number_or_zero), remarks))
    initiative_terms = _get_check_terms(build, "perception", "wis")
    if initiative_terms and "Incredible Initiative" in feats:
        initiative_terms.append((2, "Incredible Initiative"))
    stats = build_stats(
        ac=build["acTotal.acTotal"].number or None,
        con=con,
        level=level,
        fort=sum_with_remark("Fortitude", fortitude_terms, remarks),
        initiative=sum_with_remark("initiative", initiative_terms, remarks),
    )
    traits = detect_traits(feats, PF2E_TRAITS) if build["feats"].exists else {}
    if has_shield_block(feats) and (shield_trait := _parse_shield_trait(build, remarks)):
        traits[SHIELD] = shield_trait
    resistances = build["resistances"]
    resist = parse_defence_clauses(
        [resistance.text for resistance in resistances.children], "resist", remarks, is_present=resistances.exists
    )
    return RosterRow(
        name,
        max_hp=sum_terms(hp_terms),
        stats=stats,
        saves=sum_saves({"ref": reflex_terms, "will": _get_save_terms(build, "will", "wis")}),
        traits=traits,
        resist=resist,
        remarks=tuple(remarks),
    )


def _get_worn_armor(build: JsonAccessor) -> list[JsonAccessor]:
    return [armor for armor in build["armor"].children if armor["worn"]]


def _parse_shield_trait(build: JsonAccessor, remarks: list[str]) -> str | None:
    shield = next((armor for armor in _get_worn_armor(build) if armor["prof"].text == "shield"), None)
    if shield is None:
        return None
    base_values = _SHIELD_HARDNESS_AND_HP.get(shield["name"].text.lower())
    if base_values is None or shield["mat"]:
        remarks.append(f"the file has no Hardness or HP for {quote_input(shield.label)}, so it is left out")
        return None
    runes = [rune.text.lower() for rune in shield["runes"].children if "reinforcing" in rune.text.lower()]
    rune_grade = next((grade for grade in REINFORCING_RUNES if any(grade in rune for rune in runes)), None)
    return format_shield_trait(*base_values, rune_grade)


def _get_save_terms(build: JsonAccessor, save: str, ability: str) -> list[tuple[int, str]]:
    if not (terms := _get_check_terms(build, save, ability)):
        return []
    rune_bonuses = [_RESILIENT_RUNE_BONUSES.get(armor["res"].text.lower(), 0) for armor in _get_worn_armor(build)]
    return [*terms, (max(rune_bonuses, default=0), "armour")]


def _get_check_terms(build: JsonAccessor, proficiency_key: str, ability: str) -> list[tuple[int, str]]:
    """Return the terms of a check's modifier, or an empty list if `build` lacks `proficiency_key` or `ability`."""
    proficiency = build["proficiencies"][proficiency_key].number
    score = build["abilities"][ability].number
    if proficiency is None or score is None:
        return []
    level = build["level"].number_or_zero if proficiency else 0  # an untrained check does not add the level
    return [(level, "level"), (proficiency, "proficiency"), (get_ability_modifier(score), ability.capitalize())]
