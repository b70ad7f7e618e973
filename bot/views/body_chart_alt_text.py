"""The body chart's alt text, for screen readers."""

from collections import Counter

from bot.rules.core.character import Character, Injury
from bot.rules.core.durations import format_count

MAX_ALT_TEXT_LENGTH = 1000


def format_alt_text(character: Character) -> str:
    groups = {
        "Lost": [_format_loss(injury) for injury in character.injuries if injury.severed],
        "Injuries": [
            f"{injury.name} ({injury.body_part})" if injury.body_part else injury.name
            for injury in character.injuries
            if not injury.severed
        ],
        "Scars": [scar.description for scar in character.scars],
    }
    bleeding = f" Bleeding from {format_count(len(character.wounds), 'wound')}." if character.wounds else ""
    text = f"Body chart of {character.name}.{bleeding}"
    groups = {title: entries for title, entries in groups.items() if entries}
    for index, (title, entries) in enumerate(groups.items()):
        remaining_length = (MAX_ALT_TEXT_LENGTH - len(text)) // (len(groups) - index)
        text += f" {title}: {_format_list(entries, remaining_length - len(title) - 4)}."
    return " ".join(text.split()) if groups or bleeding else f"{text} Nothing is marked."


def _format_loss(injury: Injury) -> str:
    lost_digits = []
    if injury.thumb:
        lost_digits.append("the thumb")
    if injury.digits:
        lost_digits.append(format_count(injury.digits, "toe" if injury.body_part.endswith("foot") else "finger"))
    if lost_digits:
        return f"{' and '.join(lost_digits)} of the {injury.body_part}"
    return injury.body_part or injury.name


def _format_list(entries: list[str], remaining_length: int) -> str:
    items: list[str] = []
    remaining_count = len(entries)
    remaining_length -= len(f"; and {remaining_count} more")
    for entry, count in Counter(entries).items():
        item = entry if len(entry) <= 80 else f"{entry[:79]}…"
        if count > 1:
            item += f", {count} times"
        remaining_length -= len(item) + 2
        if remaining_length < 0:
            return "; ".join([*items, f"and {remaining_count} more"])
        items.append(item)
        remaining_count -= count
    return "; ".join(items)
