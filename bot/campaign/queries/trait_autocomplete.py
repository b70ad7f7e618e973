"""Autocomplete choices for the `traits` option."""

from bot.rules.core.ruleset import Ruleset
from bot.rules.core.traits import get_trait_name
from bot.rules.mechanics.trait_parser import NO_TRAITS


def suggest_traits(rules: Ruleset, query: str) -> list[str]:
    """Complete the last entry of the comma-separated `query` with the traits of `rules` that it does not list yet."""
    *completed_entries, partial_entry = (" ".join(item.split()) for item in query.lower().split(","))
    completed_entries = [entry for entry in completed_entries if entry]
    listed_names = {get_trait_name(entry) for entry in completed_entries}
    completions = []
    for name, trait in rules.traits.items():
        if name in listed_names:
            continue
        if partial_entry in trait.example:
            completions.append(trait.example)
        elif trait.parameters and get_trait_name(partial_entry) == name:  # keep the arguments that were typed
            completions.append(partial_entry)
    if not completed_entries and NO_TRAITS.startswith(partial_entry):
        completions.append(NO_TRAITS)
    return [", ".join([*completed_entries, completion]) for completion in completions]
