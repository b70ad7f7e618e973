"""Merging of numbered NPCs that would be displayed identically, such as `Goblin 1–5`.

Only displayed values are compared, so the grouping reveals nothing that separate lines would not.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from bot.campaign.model.name_normalization import split_numbered_name
from bot.campaign.model.reports import CharacterSummary, ReportSection


def _split_name(name: str) -> tuple[str, int]:
    """Return the stem and the number of `name`, or `(name, 0)` if it has no number or one with a leading zero."""
    stem, number = split_numbered_name(name) or (name, 0)
    return (stem, number) if number and name == f"{stem} {number}" else (name, 0)


def _get_run_key(name: str) -> tuple[str, bool]:
    stem, number = _split_name(name)
    return stem, number > 0


def format_name_ranges(names: Iterable[str]) -> list[str]:
    """Return `names` with each run that shares a stem merged into one item, such as `Goblin 1–3, 5`."""
    labels: list[str] = []
    for (stem, is_numbered), run in groupby(names, _get_run_key):
        if not is_numbered:
            labels += run
            continue
        ranges: list[list[int]] = []
        for number in sorted(_split_name(name)[1] for name in run):
            if ranges and ranges[-1][-1] == number - 1:
                ranges[-1].append(number)
            else:
                ranges.append([number])
        range_labels = [f"{numbers[0]}–{numbers[-1]}" if len(numbers) > 1 else str(numbers[0]) for numbers in ranges]
        labels.append(f"{stem} {', '.join(range_labels)}")
    return labels


def group_identical_npcs[Item](
    items: Iterable[Item], get_summary: Callable[[Item], CharacterSummary], get_details: Callable[[Item], Hashable]
) -> Iterator[tuple[CharacterSummary, Item]]:
    """Yield each group's summary, named for all its members, and its first item.

    Within a run of NPCs that share a stem, a group has equal summaries and equal `get_details` values.
    """
    for (_, is_numbered), run in groupby(items, lambda item: _get_run_key(get_summary(item).name)):
        groups: dict[Hashable, list[Item]] = {}
        for index, item in enumerate(run):
            summary = get_summary(item)
            key = (replace(summary, id=0, name=""), get_details(item)) if is_numbered and summary.is_npc else index
            groups.setdefault(key, []).append(item)
        for group in groups.values():
            summary = get_summary(group[0])
            if len(group) > 1:
                [name] = format_name_ranges(get_summary(item).name for item in group)
                summary = replace(summary, name=name)
            yield summary, group[0]


def merge_identical_sections(sections: Sequence[ReportSection]) -> Sequence[ReportSection]:
    """Return `sections` with identical NPCs merged. A section that has its own buttons is never merged."""
    if len(sections) < 2:
        return sections
    groups = group_identical_npcs(sections, lambda section: section.summary, _get_section_details)
    return [replace(section, summary=summary) for summary, section in groups]


def _get_section_details(section: ReportSection) -> Hashable:
    if section.roll_ids or section.reactions or section.summary.secret_effects:
        return section.summary.id, section.is_turn
    return section.events, section.is_turn, section.adjustment
