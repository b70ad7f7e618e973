"""Autocomplete choices for `monsters`. Only GMs get any."""

from bot.campaign.actions.monster_list import split_count
from bot.campaign.model.monster_search import MonsterIndex
from bot.campaign.model.name_normalization import build_search_key, normalize_text
from bot.campaign.model.viewer import Viewer
from bot.campaign.queries.target_autocomplete import MAX_SUGGESTION_LENGTH, MAX_SUGGESTIONS

_MAX_ENCOUNTERS_BEFORE_MONSTERS = 10


def suggest_monster_lists(viewer: Viewer, text: str) -> list[str]:
    """Complete the last entry of the comma-separated `text` with an encounter or a monster, preserving its count."""
    if not viewer.is_gm or len(text) > MAX_SUGGESTION_LENGTH:
        return []
    completed_text, comma, last_item = normalize_text(text).rpartition(",")
    prefix = f"{completed_text}, " if comma else ""
    last_item = last_item.strip()
    search_key = build_search_key(last_item)
    encounters = viewer.game.encounters
    encounter_names = [encounter.name for key, encounter in encounters.items() if search_key in build_search_key(key)]
    count_text, partial_name = split_count(last_item)
    monster_items = []
    for name in MonsterIndex(viewer.game).suggest_names(partial_name)[:MAX_SUGGESTIONS]:
        # Without a count, an encounter of the same name would take precedence.
        item_count = count_text or ("1" if name.casefold() in encounters else "")
        monster_items.append(f"{item_count} {name}".lstrip())
    items = [
        *encounter_names[:_MAX_ENCOUNTERS_BEFORE_MONSTERS],
        *monster_items,
        *encounter_names[_MAX_ENCOUNTERS_BEFORE_MONSTERS:],
    ]
    return [prefix + item for item in items if len(prefix + item) <= MAX_SUGGESTION_LENGTH][:MAX_SUGGESTIONS]
