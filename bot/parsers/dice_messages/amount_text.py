"""Converting between rolls and the amounts that /hit and /heal accept."""

from bot.errors import UserError
from bot.parsers.dice_messages.labels import DamageTypes
from bot.parsers.dice_messages.rolls import ParsedRoll
from bot.rules.dice import amounts
from bot.rules.dice.amounts import CRITICAL, NONLETHAL, Amount

MAX_AMOUNT_TEXT_LENGTH = 90  # so that the amount fits in a select option's value


def parse_amount(text: str, damage_types: DamageTypes) -> Amount | None:
    """Return None unless all of `text` is an amount."""
    try:
        amount = amounts.parse_amount(text, damage_types)
        amounts.check_not_negative(amount)
    except UserError:
        return None
    return None if amount.unknown_words else amount


def format_amount(roll: ParsedRoll, damage_types: DamageTypes) -> str:
    """Return `roll` as an amount. Custom types, and then all types, are left out if /hit could not read them."""
    known_subtotals: dict[str, int] = {}
    for damage_type, subtotal in roll.subtotals.items():
        known_type = damage_type if damage_type in damage_types else ""
        known_subtotals[known_type] = known_subtotals.get(known_type, 0) + subtotal
    for subtotals in (roll.subtotals, known_subtotals, {"": roll.total}):
        text = " ".join([_format_parts(subtotals, roll.persistent_parts, damage_types), *roll.keywords])
        if len(text) <= MAX_AMOUNT_TEXT_LENGTH and parse_amount(text, damage_types):
            return text
    return " ".join([str(roll.total), *(keyword for keyword in roll.keywords if keyword in (CRITICAL, NONLETHAL))])


def _format_parts(subtotals: dict[str, int], persistent_parts: tuple[str, ...], damage_types: DamageTypes) -> str:
    if subtotals == {"": 0} and persistent_parts:
        return " + ".join(persistent_parts)
    if list(subtotals) == [""] and not persistent_parts:
        return str(subtotals[""])
    # An untyped number is annotated, because it would otherwise take the adjacent term's type.
    parts = (
        f"{subtotal} {damage_type}" if damage_type in damage_types else f"{subtotal} [{damage_type or 'untyped'}]"
        for damage_type, subtotal in subtotals.items()
    )
    return " + ".join([*parts, *persistent_parts])
