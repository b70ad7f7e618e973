"""Suggested amounts for a hit: NPCs' attacks for a GM, and a player's own recent amounts."""

from typing import NamedTuple

from bot.campaign.history.journal import decode_record
from bot.campaign.model.attack_labels import format_attack_label
from bot.campaign.model.viewer import Viewer
from bot.storage.database import Database

MAX_RECENT_AMOUNTS = 10
_SEARCHED_ENTRY_COUNT = 1_000  # the campaign's newest journal entries
_MAX_DECODED_RECORD_COUNT = 60


class DamageSuggestion(NamedTuple):
    label: str  # may contain a hidden NPC's name
    damage: str  # contains no name


def list_attack_suggestions(viewer: Viewer) -> list[DamageSuggestion]:
    """Return the distinct attacks of the scene's living NPCs, the acting NPCs' first. Return [] for a player."""
    if not viewer.is_gm:
        return []
    damage_by_label = {
        format_attack_label(character, attack): attack.damage
        for character in (*viewer.get_acting_characters(), *viewer.get_visible_characters())
        if character.attacks and character.is_npc and not character.is_dead
        for attack in character.attacks
    }
    return [DamageSuggestion(label, damage) for label, damage in damage_by_label.items()]


async def fetch_recent_amounts(database: Database, campaign_id: int, user_id: int) -> list[str]:
    """Return the distinct amounts of the hits that `user_id` entered as a player, newest first."""
    records = await database.fetch_actor_records(campaign_id, user_id, _SEARCHED_ENTRY_COUNT, _MAX_DECODED_RECORD_COUNT)
    amounts = (decode_record(record).entered_amount for record in records)
    return list(dict.fromkeys(filter(None, amounts)))[:MAX_RECENT_AMOUNTS]
