"""Parsing, formatting and rolling of a hit's `damage` and `type` options."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.effect import Effect
from bot.rules.core.ruleset import Ruleset
from bot.rules.core.value_types import CriticalRule, Damage, DamagePortion, DamageScale
from bot.rules.dice import amounts, spelling
from bot.rules.dice.amounts import (
    CRITICAL,
    DEFAULT_QUALITIES,
    HALF,
    KNOWN_TAGS,
    MAGIC,
    NONLETHAL,
    TEMPORARY,
    Amount,
    AmountTerm,
)
from bot.rules.dice.categories import DAMAGE_CATEGORIES, SPLASH
from bot.rules.dice.expression import BinaryOperation, Constant, DiceGroup, Parenthesized, RollFunction
from bot.rules.dice.tokens import TokenKind, normalize_input, tokenize_text
from bot.rules.mechanics.damage_categories import resolve_categories
from bot.text_formatting import quote_input

_HEALING_WORDS = frozenset({"heal", "heals", "healed", "healing", TEMPORARY})
_RESERVED_TYPE_NAMES = frozenset({"all", "physical", "untyped", "none"})  # as a custom type, each would bypass DR
_OPPOSITE_TAGS = frozendict({MAGIC: "nonmagical", NONLETHAL: "lethal"})
_ZERO_TERM = AmountTerm(Constant(0))


class RolledDamage(NamedTuple):
    damage: Damage
    total: int
    breakdown: str
    label: str  # the damage types and tags, displayed after `total`


def parse_typed_damage(
    rules: Ruleset, text: str, type_text: str | None = None, *, recognized_tags: frozenset[str] = KNOWN_TAGS
) -> Amount:
    """Parse user input, raising `UserError` for an unknown word.

    `parse_damage` is more lenient, because it must accept the text that any release has stored.
    """
    known_words = _get_known_words(rules, recognized_tags)
    unknown_words = spelling.find_unknown_words(text, known_words)
    custom_words = spelling.find_unknown_words(type_text, known_words) if type_text else []
    if healing_words := [word for word in (*unknown_words, *custom_words) if word in _HEALING_WORDS]:
        raise UserError(
            f"{quote_input(healing_words[0])} is not damage. Use /heal, or the healing option of /effect add."
        )
    if reserved_names := [word for word in (*unknown_words, *custom_words) if word in _RESERVED_TYPE_NAMES]:
        raise UserError(
            f"{quote_input(reserved_names[0])} is not a damage type. Name one, like slashing, or leave it out."
        )
    if unknown_words:
        word = unknown_words[0]
        raise UserError(
            f"{spelling.format_unknown_word(word, 'damage', known_words)} {spelling.format_custom_type_hint(word)} "
            "A remark goes after #."
        )
    spelling.check_custom_words(custom_words, "", "type", known_words)
    return _drop_default_qualities(
        parse_damage(rules, text, type_text, recognized_tags=recognized_tags | DEFAULT_QUALITIES)
    )


def _drop_default_qualities(amount: Amount) -> Amount:
    """Return `amount` without `DEFAULT_QUALITIES`.

    A tag applies to the whole hit, so a tag combined with its opposite raises `UserError`.
    """
    for tag, opposite in _OPPOSITE_TAGS.items():
        if tag in amount.tags and opposite in amount.tags:
            raise UserError(f"One hit cannot be both {tag} and {opposite}. Leave one out, or deal two hits.")
    return amount._replace(tags=tuple(word for word in amount.tags if word not in DEFAULT_QUALITIES))


@lru_cache(maxsize=64)
def _get_known_words(rules: Ruleset, recognized_tags: frozenset[str]) -> frozenset[str]:
    return recognized_tags.union(rules.damage_types, DEFAULT_QUALITIES, ["persistent"])


def parse_damage(
    rules: Ruleset, text: str, type_text: str | None = None, *, recognized_tags: frozenset[str] = KNOWN_TAGS
) -> Amount:
    amount = amounts.parse_amount(text, rules.damage_types, recognized_tags)
    if type_text:
        amount = _apply_type_option(amount, rules, type_text, recognized_tags)
    amounts.check_not_negative(amount)
    return resolve_categories(rules, amount)


def _apply_type_option(amount: Amount, rules: Ruleset, text: str, recognized_tags: frozenset[str]) -> Amount:
    tokens, tags = amounts.classify_tokens(tokenize_text(normalize_input(text)), rules.damage_types, recognized_tags)
    if unexpected_tokens := [
        token for token in tokens if token.kind not in (TokenKind.WORD, TokenKind.TYPE, TokenKind.SEPARATOR)
    ]:
        raise UserError(
            f"{quote_input(unexpected_tokens[0].remaining_text)} would not be counted in type. "
            "Put all numbers in damage."
        )
    if set(tags) & amounts.D20_TAGS:
        raise UserError("Advantage goes beside its d20, in damage.")
    types = list(dict.fromkeys(token.text for token in tokens if token.kind is TokenKind.TYPE))
    custom_words = [token.text for token in tokens if token.kind is TokenKind.WORD]
    is_list = len(types) + len(custom_words) > 1 and any(token.kind is TokenKind.SEPARATOR for token in tokens)
    if any(type_ in rules.damage_types for type_ in types[1:]) or (is_list and len(types) != 1):
        raise UserError("type takes one type. For several, give each its number in damage: 7 slashing + 4 fire.")
    type_ = types[0] if types else " ".join(custom_words)
    if type_ and not any(term.type in ("", type_) for term in amount.terms):
        raise UserError(
            f"Every part of the damage has a type already, so {quote_input(type_)} would not count. Leave it out."
        )
    qualifiers = (*types[1:], *custom_words) if types else ()
    terms = (
        term._replace(type=type_, is_trailing=False, qualifiers=(*term.qualifiers, *qualifiers))
        if type_ and term.type in ("", type_)
        else term
        for term in amount.terms
    )
    return amount._replace(terms=tuple(terms), tags=tuple(dict.fromkeys([*amount.tags, *tags])))


def find_unrecognized_words(rules: Ruleset, amount: Amount) -> list[str]:
    """Return the words of `amount` that are neither damage types of `rules` nor recognized tags, and may be typos."""
    tags = [*(term.type for term in amount.terms), *amount.tags, *amount.qualifiers]
    return [word for word in dict.fromkeys(tags) if word and word not in rules.damage_types and word not in KNOWN_TAGS]


@lru_cache(maxsize=1024)
def extract_effects(rules: Ruleset, amount: Amount, *, is_halved: bool) -> tuple[Amount, list[Effect]]:
    """Split `amount` into its immediate damage and the effects that its persistent terms create."""
    immediate_terms: list[AmountTerm] = []
    persistent_terms_by_type: dict[str, list[AmountTerm]] = {}
    type_ = ""
    for term in amount.terms:
        if not term.is_trailing:
            type_ = term.type
        if not (type_ and _build_effect(rules, type_, "")):
            immediate_terms.append(term)
        else:
            persistent_terms_by_type.setdefault(type_, []).append(term)
    if not persistent_terms_by_type:
        return amount, []
    # The hit's tags apply to each tick, except `CRITICAL`: it increases the amount, but a tick is not a critical hit.
    tags = [word for word in amount.tags if word != CRITICAL]
    if is_halved and HALF not in tags:
        tags.append(HALF)
    effects = []
    for type_, terms in persistent_terms_by_type.items():
        tick_amount = Amount(
            _apply_critical_to_terms(rules, amount._replace(terms=tuple(terms))), tuple(tags), amount.unknown_words
        )
        if effect := _build_effect(rules, type_, format_damage(rules, tick_amount)):
            effects.append(replace(effect, is_doubled=_is_doubled(rules, amount)))
    return amount._replace(terms=tuple(immediate_terms) or (_ZERO_TERM,)), effects


def build_scaled_effects(rules: Ruleset, amount: Amount, scale: DamageScale) -> list[Effect]:
    """Return the effects that the persistent terms of `amount` create on a target who takes `scale` of the hit."""
    if scale is DamageScale.NONE:
        return []
    if scale is DamageScale.DOUBLE:
        amount = amount._replace(terms=tuple(map(_double_term, amount.terms)))
    return extract_effects(rules, amount, is_halved=scale is DamageScale.HALF)[1]


def double_effect(rules: Ruleset, effect: Effect) -> Effect:
    """Return `effect` with twice its damage per tick."""
    amount = parse_damage(rules, effect.damage)
    return replace(effect, damage=format_damage(rules, amount._replace(terms=tuple(map(_double_term, amount.terms)))))


def _double_term(term: AmountTerm) -> AmountTerm:
    return term._replace(expression=BinaryOperation(Parenthesized(term.expression), "×", Constant(2)))


def _build_effect(rules: Ruleset, type_: str, damage: str) -> Effect | None:
    return next(filter(None, (component.build_hit_effect(type_, damage) for component in rules.components)), None)


def format_damage(rules: Ruleset, amount: Amount) -> str:
    """Return text that `parse_damage` parses to `amount`. Raise `UserError` if the text exceeds the parser's limits."""
    term_texts = []
    for term_number, term in enumerate(amount.terms, 1):
        tags = (*amount.tags, *amount.unknown_words) if term_number == len(amount.terms) else ()
        type_ = f"[{term.type}]" if term.type and term.type not in rules.damage_types else term.type
        qualifiers = [f"[{word}]" for word in term.qualifiers]
        term_texts.append(" ".join(filter(None, [term.expression.notation, *tags, type_, *qualifiers])))
    text = " + ".join(term_texts).replace("+ − ", "− ") + (f" # {amount.comment}" if amount.comment else "")
    parse_damage(rules, text)
    return text


def get_average_damage(rules: Ruleset, amount: Amount) -> float:
    """Return the mean total of `amount` before defences."""
    total = sum(term.expression.average for term in _apply_critical_to_terms(rules, amount))
    return total / 2 if HALF in amount.tags else total


def roll_damage(rules: Ruleset, amount: Amount, die: RollFunction) -> RolledDamage:
    return _evaluate_damage(rules, amount, die) if amount.has_dice else _evaluate_constant_damage(rules, amount)


@lru_cache(maxsize=1024)
def _evaluate_constant_damage(rules: Ruleset, amount: Amount) -> RolledDamage:
    return _evaluate_damage(rules, amount, die=lambda sides: sides)


def _evaluate_damage(rules: Ruleset, amount: Amount, die: RollFunction) -> RolledDamage:
    amount = amount._replace(terms=_apply_critical_to_terms(rules, amount))
    totals, breakdown = amounts.roll_terms(amount, die)
    portions: list[DamagePortion] = []
    for term, total in zip(amount.terms, totals, strict=True):
        unrecognized_tags = amount.unknown_words if not term.type and total > 0 else ()
        portions.append(
            DamagePortion(
                total, portions[-1].type if term.is_trailing else term.type, unrecognized_tags, term.qualifiers
            )
        )
    totals_by_type: Counter[str] = Counter()
    for portion in portions:
        totals_by_type[portion.type] += portion.amount
    damage_by_type = {type_: max(0, total) for type_, total in totals_by_type.items()}
    total = sum(damage_by_type.values())
    if total < rules.health.minimum_damage and not _is_literal_zero(amount):
        total = rules.health.minimum_damage
        damage_by_type[portions[0].type] = total
        portions = [portions[0]._replace(amount=total)]
    if total != sum(totals):
        breakdown = f"{breakdown or sum(totals)}, counted as {total}"
    tags = frozenset([*amount.tags, *amount.qualifiers, *amount.unknown_words])
    damage = Damage(tuple(portions), tags, HALF in amount.tags, is_doubled=_is_doubled(rules, amount))
    return RolledDamage(damage, total, breakdown, _format_label(amount, damage_by_type))


def _is_literal_zero(amount: Amount) -> bool:
    return all(isinstance(term.expression, Constant) and term.expression.bounds[1] == 0 for term in amount.terms)


def _is_doubled(rules: Ruleset, amount: Amount) -> bool:
    """Return whether the total is doubled, by `_apply_critical_to_terms` or by the user who entered a constant."""
    return CRITICAL in amount.tags and rules.health.critical is CriticalRule.DOUBLED


def _apply_critical_to_terms(rules: Ruleset, amount: Amount) -> tuple[AmountTerm, ...]:
    """Return the terms of `amount` with the critical rule applied.

    An `amount` without dice counts as already doubled.
    """
    if CRITICAL in amount.tags and _has_dice_to_double(rules, amount):
        return tuple(_apply_critical_to_term(rules.health.critical, term) for term in amount.terms)
    return amount.terms


def _has_dice_to_double(rules: Ruleset, amount: Amount) -> bool:
    ignores_splash = rules.health.critical is CriticalRule.DOUBLED
    return any(
        term.expression.dice_groups for term in amount.terms if not (ignores_splash and SPLASH in term.qualifiers)
    )


def _apply_critical_to_term(critical_rule: CriticalRule, term: AmountTerm) -> AmountTerm:
    if critical_rule is CriticalRule.DICE_TWICE:
        return term._replace(expression=term.expression.map_dice_groups(DiceGroup.double_dice))
    if critical_rule is CriticalRule.DOUBLED and SPLASH not in term.qualifiers:
        return _double_term(term)
    return term


def _format_label(amount: Amount, damage_by_type: dict[str, int]) -> str:
    tags = [word for word in (*amount.tags, *amount.qualifiers) if word not in (HALF, CRITICAL, *DAMAGE_CATEGORIES)]
    if len(damage_by_type) == 1:
        return " ".join(filter(None, [*tags, *damage_by_type, *amount.unknown_words]))
    type_breakdown = " + ".join(f"{total:,} {type_ or 'untyped'}" for type_, total in damage_by_type.items())
    return " ".join([*tags, *amount.unknown_words, f"({type_breakdown})"])


def format_critical_note(rules: Ruleset, amount: Amount) -> str:
    """Return the note for a critical hit whose damage was not increased, or "" if none applies."""
    if CRITICAL not in amount.tags:
        return ""
    if rules.health.critical is CriticalRule.NOTHING:
        return f"Crits add no damage in the {rules.key} rules."
    if not _has_dice_to_double(rules, amount):
        return "Crit with no dice: damage counted as already doubled."
    immediate_amount, effects = extract_effects(rules, amount, is_halved=False)
    diceless_names = [effect.name for effect in effects if not parse_damage(rules, effect.damage).has_dice]
    if not (_has_dice_to_double(rules, immediate_amount) or _is_literal_zero(immediate_amount)):
        diceless_names.insert(0, "immediate")
    if not diceless_names:
        return ""
    return f"Crit with no dice: {' and '.join(diceless_names)} damage counted as already doubled."
