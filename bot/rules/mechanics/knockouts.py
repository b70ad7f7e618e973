"""Knockouts: a character at 0 HP who is not dying wakes after 1d4 hours."""

from collections.abc import Iterator
from typing import override

from msgspec.structs import replace

from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.durations import HOUR
from bot.rules.core.value_types import ScheduledEvent
from bot.rules.core.variables import Audience, Variable
from bot.rules.mechanics.inference import HasSecretState, Hypothesis

WAKING_DIE_SIDES = 4  # the result is in hours
WAKES_AT = Variable[int | None]("wakes_at", None, Audience.GM, is_timestamp=True, ends_with_status=True)
# set only by nonlethal damage
KNOCKED_OUT = Variable("knocked_out", default=False, audience=Audience.TABLE, ends_with_status=True)


class KnockoutRecovery(HasSecretState):
    variables = (WAKES_AT, KNOCKED_OUT)

    @override
    def get_scheduled_events(self, update: CharacterUpdate) -> Iterator[ScheduledEvent]:
        if (wakes_at := _get_waking_time(update.character)) is not None:
            yield ScheduledEvent(wakes_at, "Regains 1 HP")

    @override
    def run_due_events(self, update: CharacterUpdate) -> None:
        if (wakes_at := _get_waking_time(update.character)) is not None and wakes_at <= update.now:
            update.set_status(Status.ABLE, "Wakes with 1 HP", hp=1)
            update.rules.health.update_status(update)

    @override
    def after_edit(self, update: CharacterUpdate, before: Character) -> None:
        if update.character.hp < 0 and is_knocked_out(update.character):  # only lethal damage reduces HP below 0
            cancel_knockout(update)
            update.rules.health.update_status(update)

    @override
    def infer_secret_state(self, context: RuleContext, public_view: Character) -> list[Hypothesis]:
        has_waking_time = (
            is_knocked_out(public_view) and public_view.hp == 0 and WAKES_AT.get_value(public_view) is None
        )
        return infer_waking_times(context, public_view) if has_waking_time else [Hypothesis(public_view, 1.0)]


def infer_waking_times(context: RuleContext, public_view: Character) -> list[Hypothesis]:
    """Return a hypothesis for each possible waking time after `context.now`.

    If all have passed, which only regeneration allows, the latest is used.
    """
    waking_times = [public_view.status_started_at + face * HOUR for face in range(1, WAKING_DIE_SIDES + 1)]
    future_times = [timestamp for timestamp in waking_times if timestamp > context.now]
    return [
        Hypothesis(
            replace(public_view, ruleset_values=WAKES_AT.merge_value(public_view.ruleset_values, timestamp)),
            1 / WAKING_DIE_SIDES,
        )
        for timestamp in future_times or waking_times[-1:]
    ]


def _get_waking_time(character: Character) -> int | None:
    """Return `WAKES_AT`, or None if `character` has regeneration, which wakes them sooner."""
    wakes_at = WAKES_AT.get_value(character)
    return None if wakes_at is None or any(effect.stopped_by for effect in character.effects) else wakes_at


def is_knocked_out(character: Character) -> bool:
    return KNOCKED_OUT.get_value(character)


def cancel_knockout(update: CharacterUpdate) -> None:
    if is_knocked_out(update.character):
        update.update_fields(status_started_at=update.now)
        update.set_variable(KNOCKED_OUT, value=False)
        update.set_variable(WAKES_AT, None)


def roll_waking_time(update: CharacterUpdate) -> int:
    return update.now + update.dice.roll_random(WAKING_DIE_SIDES) * HOUR


def apply_nonlethal_damage(update: CharacterUpdate, amount: int, text: str = "Is knocked out") -> None:
    """Apply `amount` of nonlethal damage to a conscious character.

    A character whom lethal damage had already reduced to 0 HP or less gets no waking time.
    """
    hp = update.character.hp
    if amount < hp:
        update.update_fields(hp=hp - amount)
        update.rules.health.update_status(update)
        return
    update.set_status(update.rules.health.knocked_out_status, text, hp=min(hp, 0))
    if hp > 0:
        update.set_variable(KNOCKED_OUT, value=True)
        update.set_variable(WAKES_AT, roll_waking_time(update))
