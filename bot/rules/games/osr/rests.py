"""Rests in `osr`."""

from typing import override

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.events import EventKind
from bot.rules.core.interfaces import RecoveryComponent
from bot.rules.core.value_types import HealingSource, RestKind
from bot.rules.mechanics import healing

LONG_REST_DIE_SIDES = 3


class OsrRecovery(RecoveryComponent):
    rests_heal = True

    @override
    def apply_rest(self, update: CharacterUpdate, apply_rest: RestKind, character_at_start: Character) -> None:
        character = update.character
        if character.hp >= character.max_hp:
            update.add_event("", "Already at full HP")
        elif apply_rest is RestKind.SHORT:
            update.add_event("", "No healing from a short rest: it takes a long rest")
        else:
            face, breakdown = update.roll_die(LONG_REST_DIE_SIDES, secret=character.is_npc)
            healing.restore_hp(update, face, HealingSource.MUNDANE)
            update.add_event("", f"Regains {update.character.hp - character.hp} HP: {breakdown}", EventKind.ROLL)
