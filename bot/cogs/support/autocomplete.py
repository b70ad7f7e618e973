"""Autocomplete values and labels. Discord may submit either the value or the label of a selected choice."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from discord.app_commands import Choice

from bot.campaign.model.name_normalization import build_search_key
from bot.campaign.queries.target_autocomplete import MAX_SUGGESTION_LENGTH, MAX_SUGGESTIONS
from bot.views.markdown import truncate_text

Suggestions = dict[str, str] | Iterable[str]  # labels by value, or values that are also the labels
_NUMBER_SUFFIX_LENGTH = len(" #1000")


def build_labels(suggestions: Suggestions) -> dict[str, str]:
    """Return the labels of `suggestions` by value, truncated to `MAX_SUGGESTION_LENGTH` and numbered if ambiguous."""
    full_labels = suggestions if isinstance(suggestions, dict) else {value: value for value in suggestions}
    labels = {value: truncate_text(label, MAX_SUGGESTION_LENGTH).strip() for value, label in full_labels.items()}
    label_counts = Counter(labels.values())
    stem_counts = Counter[str]()
    for value, label in labels.items():
        if label_counts[label] > 1 or (label != value and label in labels):
            stem = truncate_text(label, MAX_SUGGESTION_LENGTH - _NUMBER_SUFFIX_LENGTH)
            stem_counts[stem] += 1
            labels[value] = f"{stem} #{stem_counts[stem]}"
    return labels


def resolve_label(text: str, labels: dict[str, str]) -> str:
    if text in labels:
        return text
    return next((value for value, label in labels.items() if label == text), text)


def filter_labels(query: str, labels: dict[str, str]) -> dict[str, str]:
    query_key = build_search_key(query.strip())
    return {
        value: label
        for value, label in labels.items()
        if query_key in build_search_key(value) or query_key in build_search_key(label)
    }


def build_choices(labels: dict[str, str]) -> list[Choice[Any]]:
    valid_choices = [(value, label) for value, label in labels.items() if len(value) <= MAX_SUGGESTION_LENGTH]
    return [Choice(name=label, value=value) for value, label in valid_choices[:MAX_SUGGESTIONS]]
