"""Removal of facts that both a character's summary and its events state."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from bot.campaign.model.reports import CharacterSummary
from bot.rules.core.character import Status
from bot.rules.core.durations import format_elapsed_time
from bot.rules.core.events import Event, EventKind

_EFFECT_LABEL_PATTERN = re.compile(r"(?P<title>(?P<name>.+?)(?: (?P<level>[0-9]+))?)(?: \((?P<duration>[^()]*)\))?")


def remove_duplicate_facts(
    summary: CharacterSummary, events: Sequence[Event]
) -> tuple[CharacterSummary, Sequence[Event]]:
    """Return `summary` and `events` with the status stated only in `summary`, and an effect only in `events`."""
    if not events:
        return summary, events
    status_event = Event(f"Is {summary.status_label.lower()}", kind=EventKind.STATUS)
    remaining_events = list(events)
    if [event for event in events if event.is_status_change] == [status_event]:
        remaining_events.remove(status_event)
    if summary.status is Status.DEAD:
        summary = _merge_death_event(summary, remaining_events)
    if summary.effects or summary.secret_effects:
        summary = replace(
            summary,
            effects=_merge_effect_labels(summary.effects, remaining_events, is_secret=False),
            secret_effects=_merge_effect_labels(summary.secret_effects, remaining_events, is_secret=True),
        )
    return summary, remaining_events


def _merge_death_event(summary: CharacterSummary, events: list[Event]) -> CharacterSummary:
    """Remove the final `DEATH` event from `events`, and return `summary` with its time and cause."""
    event = next((event for event in reversed(events) if event.is_status_change), None)
    if event is None or event.kind is not EventKind.DEATH:
        return summary
    events.remove(event)
    label = summary.status_label or summary.status.capitalize()
    if event.offset_seconds:
        label += f" after {format_elapsed_time(event.offset_seconds)}"
    return replace(summary, status_label=f"{label}: {event.numeric_detail}" if event.numeric_detail else label)


def _merge_effect_labels(labels: tuple[str, ...], events: list[Event], *, is_secret: bool) -> tuple[str, ...]:
    """Return the `labels` that no event names. An event that names one gains any level or duration that it lacks."""
    # An event with a time offset describes an earlier state of the effect.
    candidate_indexes = [
        index
        for index, event in enumerate(events)
        if event.kind is EventKind.EFFECT and event.secret == is_secret and not event.offset_seconds
    ]
    remaining_labels = []
    for label in labels:
        match = _EFFECT_LABEL_PATTERN.fullmatch(label)
        for index in reversed(candidate_indexes):
            if match and (merged_event := _merge_effect_label(match, events[index])):
                events[index] = merged_event
                candidate_indexes.remove(index)
                break
        else:
            remaining_labels.append(label)
    return tuple(remaining_labels)


def _merge_effect_label(label: re.Match[str], event: Event) -> Event | None:
    """Return `event` with the level and duration of `label`, or None if `event` names another effect."""
    subject, separator, remainder = (event.text or event.numeric_detail).partition(": ")
    if subject not in (label[0], label["title"], label["name"]):
        return None
    full_text = f"{event.text} {event.numeric_detail}"
    if subject == label["name"] and f"level {label['level']}" not in full_text:
        subject = label["title"]
    if label["duration"] and label["duration"] not in full_text:
        subject += f" ({label['duration']})"
    text = subject + separator + remainder
    return replace(event, text=text) if event.text else replace(event, numeric_detail=text)
