"""Precision and splash damage, which have no damage type of their own and qualify a term of another type."""

from bot.rules.core.ruleset import Ruleset
from bot.rules.dice.amounts import Amount
from bot.rules.dice.categories import DAMAGE_CATEGORIES


def resolve_categories(rules: Ruleset, amount: Amount) -> Amount:
    """Return `amount` with each category as a qualifier of its term, and of any terms that continue that term.

    A term with only a category inherits the type of the preceding term or, if it is first, of the next typed term.
    """
    categories = [category for category in DAMAGE_CATEGORIES if category in rules.damage_types]
    if not categories:
        return amount
    inherited_type = next((term.type for term in amount.terms if term.type and term.type not in categories), "")
    term_categories: tuple[str, ...] = ()
    terms = []
    for term in amount.terms:
        if term.is_trailing:
            term = term._replace(qualifiers=term_categories)
        elif term.type in categories:
            type_ = inherited_type.removeprefix("persistent ") or term.type
            term = term._replace(type=type_, qualifiers=(term.type, *term.qualifiers))
        else:
            inherited_type = term.type
        term_categories = tuple(qualifier for qualifier in term.qualifiers if qualifier in categories)
        terms.append(term)
    return amount._replace(terms=tuple(terms))
