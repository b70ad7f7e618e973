"""The `dies in` column: a dying character dies at a secret time, unless first aid or magic comes first."""

from collections.abc import Iterator
from typing import override

from bot.rules.core.character import Character, PrivateRoll, Status
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.durations import ROUND
from bot.rules.core.interfaces import DyingComponent
from bot.rules.core.value_types import HealingSource, PrivateRollResult, ScheduledEvent
from bot.rules.games.osr.countdown_inference import infer_death_times
from bot.rules.games.osr.timers import DIES_AT, clear_timer, format_timer
from bot.rules.games.osr.unconsciousness import is_kept_unconscious
from bot.rules.mechanics import private_rolls, table_rolls
from bot.rules.mechanics.inference import HasSecretState, Hypothesis

COUNTDOWN_ROLL_KIND = "countdown"  # the expiry of a player character's countdown, which awaits confirmation
_DEATH_KEY, _STABLE_KEY = "dies", "stable"
_EXPIRY_OUTCOME = "The countdown runs out"


class DeathCountdown(DyingComponent, HasSecretState):
    variables = (DIES_AT,)
    roll_kinds = (COUNTDOWN_ROLL_KIND,)

    @override
    def stabilize_character(self, update: CharacterUpdate) -> None:
        if update.character.status is not Status.DYING:
            return
        clear_timer(update, DIES_AT)
        if is_kept_unconscious(update.character):
            update.set_status(Status.STABLE, "Is stable, but unconscious")
        else:
            update.set_status(Status.ABLE, "Stabilizes and wakes")

    @override
    def after_healing(self, update: CharacterUpdate, source: HealingSource) -> None:
        if source.is_magic:
            self.stabilize_character(update)

    @override
    def on_death(self, update: CharacterUpdate) -> None:
        clear_timer(update, DIES_AT)
        remove_countdown_rolls(update)

    @override
    def infer_secret_state(self, context: RuleContext, public_view: Character) -> list[Hypothesis]:
        return infer_death_times(context, public_view)

    # Time

    @override
    def get_scheduled_events(self, update: CharacterUpdate) -> Iterator[ScheduledEvent]:
        if (dies_at := DIES_AT.get_value(update.character)) is not None:
            yield ScheduledEvent(dies_at, "Dies unless helped")

    @override
    def end_round(self, update: CharacterUpdate) -> None:
        dies_at = DIES_AT.get_value(update.character)
        if dies_at is not None and not update.is_in_time_advance and (round_count := (dies_at - update.now) // ROUND):
            update.add_event(f"Dies in {format_timer(round_count * ROUND)}, unless helped", secret=True)

    @override
    def run_due_events(self, update: CharacterUpdate) -> None:
        if not _has_expired(update):
            return
        if update.character.is_npc:
            update.rules.health.kill_character(update)
            return
        private_rolls.resolve_roll(update, PrivateRoll(COUNTDOWN_ROLL_KIND))
        with update.keep_rolls_open():
            update.set_variable(DIES_AT, None)

    # Private roll interface

    @override
    def resolve_roll(self, update: CharacterUpdate, roll: PrivateRoll, chosen_key: str | None) -> PrivateRollResult:
        """Return the fatal result of an expired countdown. A reroll, which finds `DIES_AT` cleared, restarts it."""
        if chosen_key == _STABLE_KEY:
            self.stabilize_character(update)
            return PrivateRollResult("Survives the countdown")
        if chosen_key == _DEATH_KEY or _has_expired(update):
            return PrivateRollResult(_EXPIRY_OUTCOME, fatal=True)
        if update.character.status is not Status.DYING:
            return PrivateRollResult("No countdown: no longer dying")
        rows = map(update.rules.injuries.get_row, update.character.injuries)
        durations = [row.dies_in for row in rows if row.dies_in]
        seconds = table_rolls.roll_duration(durations[-1], update.dice) if durations else ROUND
        dies_at = start_countdown(update, update.now + seconds)
        return PrivateRollResult(f"The countdown starts again: dies in {format_timer(dies_at - update.now)}")

    @override
    def get_result_choices(self, context: RuleContext, character: Character, roll: PrivateRoll) -> dict[str, str]:
        return {_DEATH_KEY: "Dies", _STABLE_KEY: "Is no longer dying"}

    # Display

    @override
    def list_risks(self, update: CharacterUpdate) -> Iterator[str]:
        if update.character.status is Status.DYING:
            yield (
                f"Dies soon without /stabilize (DC {update.rules.health.first_aid_dc}), a healing spell or a potion."
            )


def start_countdown(update: CharacterUpdate, dies_at: int) -> int:
    """Make the character die at `dies_at`, or keep an earlier countdown. Return the effective time of death."""
    dies_at = min(dies_at, DIES_AT.get_value(update.character) or dies_at)
    if update.character.status is not Status.DYING:
        update.set_status(Status.DYING, "Is dying")
    update.set_variable(DIES_AT, dies_at)
    return dies_at


def remove_countdown_rolls(update: CharacterUpdate) -> None:
    """Remove the expired countdowns that await confirmation."""
    for roll in update.character.fatal_rolls:
        if roll.kind == COUNTDOWN_ROLL_KIND:
            update.remove_roll(roll.id)


def _has_expired(update: CharacterUpdate) -> bool:
    dies_at = DIES_AT.get_value(update.character)
    return dies_at is not None and dies_at <= update.now
