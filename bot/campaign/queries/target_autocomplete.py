"""Autocomplete choices for `target`, limited to the characters that the caller may see."""

from bot.campaign.model.name_normalization import build_search_key, normalize_text, split_numbered_name
from bot.campaign.model.targets import MAX_ITEM_LENGTH, TARGET_KEYWORDS
from bot.campaign.model.viewer import Viewer

MAX_SUGGESTIONS = 25
MAX_SUGGESTION_LENGTH = 100
_MAX_RANGE_SUGGESTIONS = 3


def suggest_targets(viewer: Viewer, text: str, *, retired: bool = False, anywhere: bool = False) -> list[str]:
    """Complete the last name in the comma-separated `text`: prefix matches first, then substring matches."""
    if len(text) > MAX_ITEM_LENGTH:
        return []
    completed_text, comma, partial_name = normalize_text(text).rpartition(",")
    prefix = f"{completed_text}, " if comma else ""
    key = build_search_key(partial_name.strip())
    selected_keys = {build_search_key(item.strip()) for item in completed_text.split(",")}
    names = [
        (build_search_key(character.name), character.name)
        for character in viewer.get_visible_characters(include_retired=retired, all_scenes=anywhere)
        if not (character.retired and character.mook)
    ]
    matches = [
        (not name_key.startswith(key), display_name)
        for name_key, display_name in names
        if key in name_key and name_key not in selected_keys
    ]
    matches.sort(key=lambda match: match[0])
    used_keys = selected_keys | {name_key for name_key, _ in names}
    keywords = [
        keyword
        for keyword, resolve_keyword in TARGET_KEYWORDS.items()
        if keyword.startswith(key) and keyword not in used_keys and resolve_keyword(viewer)
    ]
    matching_names = [display_name for _, display_name in matches]
    options = _suggest_ranges(matching_names, key) + matching_names
    options = options[: MAX_SUGGESTIONS - len(keywords)] + keywords
    return [prefix + option for option in options if len(prefix + option) <= MAX_SUGGESTION_LENGTH][:MAX_SUGGESTIONS]


def _suggest_ranges(names: list[str], key: str) -> list[str]:
    """Return ranges like `Goblin 1-8` for consecutively numbered `names`; none if `key` is empty or ends in a digit."""
    if not key or key[-1].isdigit():
        return []
    groups: dict[str, list[int]] = {}
    for name in names:
        if parsed_name := split_numbered_name(name):
            stem, number = parsed_name
            groups.setdefault(stem, []).append(number)
    ranges = []
    for stem, numbers in groups.items():
        first, last = min(numbers), max(numbers)
        if 1 < len(numbers) == last - first + 1:
            ranges.append(f"{stem} {first}-{last}")
    return ranges[:_MAX_RANGE_SUGGESTIONS]
