"""Parses defences and non-damage amounts, and warns the caller about custom damage types."""

from collections.abc import Iterable

from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules import RULESETS
from bot.rules.core.value_types import CRITICAL_HITS, CriticalRule
from bot.rules.dice import amounts, spelling
from bot.rules.dice.amounts import DEFAULT_QUALITIES, HALF, KNOWN_TAGS, NONLETHAL, QUALITIES, Amount
from bot.rules.dice.categories import PRECISION
from bot.rules.mechanics import defence_parser
from bot.text_formatting import quote_input

HEALING_TAG = "healing"  # a descriptive tag, as in `8 healing`
# Covers all rulesets, because a character's defences are parsed before the campaign is loaded.
_DEFENCE_KEYWORDS = QUALITIES.union(
    [NONLETHAL, "nonmagical", CRITICAL_HITS],
    defence_parser.COMMON_DEFENCE_TYPES,
    *(rules.immediate_damage_types for rules in RULESETS.values()),
)


def warn_about_custom_types(context: CommandContext, custom_types: list[str]) -> None:
    if custom_types:
        type_list = ", ".join(map(quote_input, custom_types))
        verb = "is not a damage type" if len(custom_types) == 1 else "are not damage types"
        context.unit_of_work.caller_notes.append(
            f"{type_list} {verb} of the {context.viewer.rules.key} rules. "
            "It counts only where a hit and a defence share it."
        )


def warn_about_custom_defences(context: CommandContext, defences: list[str]) -> None:
    known_types = {*context.viewer.rules.damage_types, *QUALITIES, NONLETHAL, *defence_parser.COMMON_DEFENCE_TYPES}
    types = dict.fromkeys(defence_parser.parse_stored_defence(text).type for text in defences)
    if CRITICAL_HITS in types and context.viewer.rules.health.critical is not CriticalRule.DOUBLED:
        raise UserError(
            f"The {context.viewer.rules.key} rules have no immunity to {CRITICAL_HITS}. Leave it out of immune."
        )
    warn_about_custom_types(
        context,
        [damage_type for damage_type in types if damage_type not in known_types and damage_type != CRITICAL_HITS],
    )


def validate_precision_defences(viewer: Viewer, resist_and_vulnerable: Iterable[str]) -> None:
    """Reject a resistance or weakness to precision in a ruleset where precision is a category, not a type."""
    types = {defence_parser.parse_stored_defence(text).type for text in resist_and_vulnerable}
    if PRECISION in types and PRECISION in viewer.rules.damage_types:
        raise UserError("Precision damage takes its weapon’s type, so precision counts only under immune.")


def check_defence_spelling(defences: Iterable[str], text: str, option: str) -> None:
    """Reject a likely misspelling among the types and exceptions of `defences`, which were parsed from `text`."""
    for defence in map(defence_parser.parse_stored_defence, defences):
        keywords = [defence.type, *(tag for exception in defence.exceptions for tag in exception)]
        spelling.check_custom_words(keywords, text, option, _DEFENCE_KEYWORDS)


def parse_defence_option(text: str, kind: defence_parser.DefenceKind) -> tuple[str, ...]:
    defences = defence_parser.parse_defences(text, kind)
    check_defence_spelling(defences, text, kind)
    return defences


def parse_non_damage_amount(viewer: Viewer, text: str, allowed_tags: frozenset[str] = frozenset()) -> Amount:
    """Parse `text` as an amount, rejecting damage types and any tag other than `half` and `allowed_tags`."""
    types = viewer.rules.damage_types
    effective_tags = KNOWN_TAGS | DEFAULT_QUALITIES | allowed_tags
    if unknown_words := spelling.find_unknown_words(text, effective_tags.union(types)):
        message = spelling.format_unknown_word(unknown_words[0], "this amount", allowed_tags | {HALF})
        raise UserError(f"{message} A remark goes after #.")
    amount = amounts.parse_amount(text, types, effective_tags)
    invalid_tags = [tag for tag in amount.tags if tag != HALF and tag not in allowed_tags]
    invalid_tags += [term.type for term in amount.terms if term.type]
    if invalid_tags:
        raise UserError(f"{quote_input(invalid_tags[0])} counts only in damage. Leave it out, or put it after #.")
    return amount
