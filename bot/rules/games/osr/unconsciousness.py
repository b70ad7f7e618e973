"""The `out for` column: a character is unconscious until a set time, at any HP."""

from collections.abc import Iterator
from typing import override

from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent
from bot.rules.core.value_types import ScheduledEvent
from bot.rules.games.osr.timers import UNCONSCIOUS_UNTIL, clear_timer
from bot.rules.mechanics import knockouts


class Unconsciousness(RuleComponent):
    variables = (UNCONSCIOUS_UNTIL,)

    @override
    def get_scheduled_events(self, update: CharacterUpdate) -> Iterator[ScheduledEvent]:
        character = update.character
        if (timestamp := UNCONSCIOUS_UNTIL.get_value(character)) is not None:
            yield ScheduledEvent(timestamp, "Can wake" if character.is_publicly_dying else "Wakes")

    @override
    def run_due_events(self, update: CharacterUpdate) -> None:
        if (timestamp := UNCONSCIOUS_UNTIL.get_value(update.character)) is not None and timestamp <= update.now:
            clear_timer(update, UNCONSCIOUS_UNTIL)
            update.rules.health.update_status(update)

    @override
    def on_death(self, update: CharacterUpdate) -> None:
        clear_timer(update, UNCONSCIOUS_UNTIL)


def is_kept_unconscious(character: Character) -> bool:
    """Return whether a table row or a nonlethal knockout prevents `character` from waking."""
    has_timer = UNCONSCIOUS_UNTIL.get_value(character) is not None
    return has_timer or (knockouts.is_knocked_out(character) and character.hp == 0)


def extend_unconsciousness(update: CharacterUpdate, end_time: int) -> None:
    """Keep the character unconscious until at least `end_time`. Does not change the status."""
    update.set_variable(UNCONSCIOUS_UNTIL, max(end_time, UNCONSCIOUS_UNTIL.get_value(update.character) or end_time))


def convert_knockout(update: CharacterUpdate) -> None:
    """Replace a nonlethal knockout with `UNCONSCIOUS_UNTIL`, so that only one timer wakes the character."""
    if (wakes_at := knockouts.WAKES_AT.get_value(update.character)) is not None:
        extend_unconsciousness(update, wakes_at)
    knockouts.cancel_knockout(update)


def start_unconsciousness(update: CharacterUpdate) -> None:
    if update.character.status is Status.ABLE:
        update.set_status(Status.STABLE, "Falls unconscious")
