"""Public and secret death saves, shared by the rulesets that use them."""

from collections.abc import Iterator, Mapping
from typing import Any, override

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import Character, PrivateRoll, Status
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.durations import ROUND, count_boundaries, format_count
from bot.rules.core.events import EventKind
from bot.rules.core.interfaces import DyingComponent
from bot.rules.core.settings import BOOLEAN_CHOICES, Setting
from bot.rules.core.value_types import (
    NO_SAVE_MODIFIERS,
    AppliedDamage,
    Feature,
    HelpTopic,
    PrivateRollResult,
    ProgressTrack,
    RestKind,
    SaveModifiers,
    format_bonus,
)
from bot.rules.core.variables import Audience, Variable
from bot.rules.mechanics import private_rolls, save_log
from bot.rules.mechanics.inference import HasSecretState, Hypothesis
from bot.rules.mechanics.knockouts import WAKES_AT, infer_waking_times, roll_waking_time
from bot.rules.mechanics.private_rolls import DEATH_SAVE_ROLL_KIND

SUCCESS_THRESHOLD, REVIVAL_FACE, FATAL_FAILURE_COUNT = 10, 20, 3
_ADVANTAGE_SUBJECT = "advantage"  # `PrivateRoll.subject` of a save with advantage

MISSED_SAVES = Setting("missed_saves", "roll", ("roll", "remind"), "What /round does about a death save nobody made")
SECRET_SAVES = Setting(
    "secret_saves", "false", (*BOOLEAN_CHOICES, "owner"), "Whether only the GM sees death saves, or their player too"
)
CLEAR_FAILURES = Setting(
    "clear_failures",
    "true",
    (*BOOLEAN_CHOICES, "rest"),
    "Whether stabilising or healing clears failed saves, or a long rest",
)
DAMAGE_FAILS_SAVE = Setting(
    "damage_fails_save", "false", BOOLEAN_CHOICES, "Whether a hit on someone who is down is a failed save"
)
# Copied to the public view only while saves are public.
FAILURES = Variable("failures", 0, Audience.GM, is_exported=True)

ROUND_RULINGS = (
    "A player saves once a round; the GM may roll more.",
    "With turns, a save is due at each of their turns, and ending the turn without it rolls it (missed_saves).",
    "/round rolls for whoever was dying when the round began and has not saved (missed_saves).",
    "With secret_saves, players learn only that someone rose or, once the GM confirms, died.",
)
DEATH_SAVES_TOPIC = HelpTopic(
    "Death saves",
    (
        f"A dying character rolls a plain d20 each round. Below {SUCCESS_THRESHOLD} is a failure, "
        f"and {FATAL_FAILURE_COUNT} kill.",
        f"{SUCCESS_THRESHOLD} to {REVIVAL_FACE - 1} changes nothing. On a {REVIVAL_FACE} they wake, prone, with 1 HP.",
    ),
    (
        *ROUND_RULINGS,
        "Failures clear on stabilising or healing (clear_failures).",
        "A hit makes a stable character dying again, and is not a failure (damage_fails_save).",
    ),
)


def _find_pending_save(character: Character) -> PrivateRoll | None:
    for roll in character.fatal_rolls:
        if roll.kind == DEATH_SAVE_ROLL_KIND:
            return roll
    return None


class DeathSaves(DyingComponent, HasSecretState):
    features = (Feature.DEATH_SAVES, Feature.ODDS)
    settings: tuple[Setting, ...] = (MISSED_SAVES, SECRET_SAVES, CLEAR_FAILURES, DAMAGE_FAILS_SAVE)
    variables: tuple[Variable[Any], ...] = (FAILURES, save_log.SAVE_LOG)
    counter_variables: tuple[Variable[int], ...] = (FAILURES,)  # public only if the saves are
    failure_variable = FAILURES  # the counter that causes death
    roll_kinds = (DEATH_SAVE_ROLL_KIND,)
    wakes_automatically = False  # whether a stable character wakes after 1d4 hours
    results_by_min_face: Mapping[int, str] = {
        1: "Failure",
        SUCCESS_THRESHOLD: "No change",
        REVIVAL_FACE: "Natural 20",
    }
    falls_text = "Falls unconscious"
    stable_status, stable_text = Status.STABLE, "Is stable"

    def get_fatal_failure_count(self, character: Character) -> int:
        return FATAL_FAILURE_COUNT

    # Status transitions

    @override
    def drop_character(self, update: CharacterUpdate, applied_damage: AppliedDamage | None) -> None:
        update.set_status(Status.DYING, self.falls_text)

    @override
    def apply_hit_while_down(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
        if update.character.status is not Status.DYING:
            update.set_status(Status.DYING, "" if update.character.secretly_stable else "Is dying again")
        if failure_count := self.count_damage_failures(update, applied_damage):
            update.add_event("", f"Damage while down: {format_count(failure_count, 'failed death save')}")
            self.apply_damage_failures(update, failure_count)

    def count_damage_failures(self, update: CharacterUpdate, applied_damage: AppliedDamage) -> int:
        """Return the number of failed saves that `applied_damage` causes to a character who is down."""
        return int(DAMAGE_FAILS_SAVE.is_enabled(update.context.settings))

    def apply_damage_failures(self, update: CharacterUpdate, failure_count: int) -> None:
        pending_save = _find_pending_save(update.character)
        if (
            pending_save
            and self.has_fatal_failure_count(update.character)
            and self.failure_variable.get_value(pending_save) + failure_count
            < self.get_fatal_failure_count(update.character)
        ):
            # An unconfirmed save must not contribute to a death, and a reroll must preserve these failures.
            total_failures = self.failure_variable.get_value(pending_save) + failure_count
            updated_save = replace(
                pending_save,
                ruleset_values=self.failure_variable.merge_value(pending_save.ruleset_values, total_failures),
            )
            update.update_fields(
                rolls=tuple(updated_save if roll is pending_save else roll for roll in update.character.rolls)
            )
        else:
            self.add_failures(update, failure_count)
            self.kill_if_failures_are_fatal(update)

    @override
    def stabilize_character(self, update: CharacterUpdate) -> None:
        if update.character.is_publicly_dying:
            self.apply_stabilization(update, self.stable_text)
            update.set_variable(save_log.SAVE_LOG, "")

    def apply_stabilization(self, update: CharacterUpdate, text: str) -> None:
        self.before_waking(update)
        self.set_stable_status(update, text)

    def set_stable_status(self, update: CharacterUpdate, text: str) -> None:
        wakes_at = WAKES_AT.get_value(update.character)
        update.set_status(self.stable_status, text)
        if self.wakes_automatically:
            update.set_variable(WAKES_AT, roll_waking_time(update) if wakes_at is None else wakes_at)

    def stabilize_by_saves(self, update: CharacterUpdate) -> None:
        """Stabilize the character as the result of their saves. The new status is secret if the saves are."""
        is_secret, dying_since = self.should_hide_saves(update.context), update.character.status_started_at
        self.apply_stabilization(update, "")
        if is_secret:
            update.update_fields(secretly_stable=True, status_started_at=dying_since)
        update.add_event("Is stable", kind=EventKind.STATUS, secret=is_secret)

    @override
    def before_waking(self, update: CharacterUpdate) -> None:
        for counter in self.counter_variables:
            if counter is not self.failure_variable or CLEAR_FAILURES.is_enabled(update.context.settings):
                update.set_variable(counter, 0)

    @override
    def end_rest(self, update: CharacterUpdate, rest: RestKind) -> None:
        is_due = rest is RestKind.LONG and CLEAR_FAILURES.get_value(update.context.settings) == "rest"
        if is_due and self.failure_variable.get_value(update.character) and update.character.status is not Status.DYING:
            update.set_variable(self.failure_variable, 0)
            update.add_event("", "Failed death saves reset", secret=self.should_hide_saves(update.context))

    @override
    def before_revival(self, update: CharacterUpdate) -> None:
        for counter in self.counter_variables:
            update.set_variable(counter, 0)

    # Rolling a save

    @override
    def should_hide_saves(self, context: RuleContext) -> bool:
        return SECRET_SAVES.get_value(context.settings) != "false"

    @override
    def get_owner_context(self, context: RuleContext) -> RuleContext:
        if SECRET_SAVES.get_value(context.settings) != "owner":
            return context
        return replace(context, settings={**context.settings, SECRET_SAVES.key: "false"})

    @override
    def needs_save(self, character: Character) -> bool:
        return character.status is Status.DYING and not character.fatal_rolls

    @override
    def make_death_save(self, update: CharacterUpdate, terms: SaveModifiers = NO_SAVE_MODIFIERS) -> None:
        character = update.character
        if not character.is_publicly_dying:
            raise UserError(f"{character.name} is not dying, so there is no {self.save_name.lower()} to make.")
        if self.should_hide_saves(update.context):
            update.announce_private_roll(self.save_name)
            save_log.append_entries(update, save_log.SaveLogEntry.SAVE)
        # A player who sees their saves could infer a pending fatal injury from a skipped save.
        is_hidden = self.should_hide_saves(self.get_owner_context(update.context))
        pending_fatal_rolls = character.fatal_rolls if is_hidden else _find_pending_save(character)
        if character.status is Status.DYING and not pending_fatal_rolls:
            self.roll_save(update, terms)
        else:  # players must not learn that the saves have ended
            reason = "already stable" if character.secretly_stable else "waiting for the GM to confirm"
            update.add_event(f"No roll: {reason}", secret=True)

    @override
    def apply_elapsed_time(self, update: CharacterUpdate, start_time: int) -> None:
        """During a time advance, log one save per round, including for a secretly stable character, who rolls none."""
        if update.character.is_publicly_dying and update.is_in_time_advance:
            save_log.append_entries(
                update, save_log.SaveLogEntry.SAVE, count_boundaries(0, ROUND, start_time, update.now)
            )

    @override
    def roll_save(self, update: CharacterUpdate, terms: SaveModifiers = NO_SAVE_MODIFIERS) -> None:
        if self.should_hide_saves(update.context):
            previous_values = self.failure_variable.merge_value({}, self.failure_variable.get_value(update.character))
            subject = _ADVANTAGE_SUBJECT if terms.advantage else ""
            private_rolls.resolve_roll(
                update,
                PrivateRoll(DEATH_SAVE_ROLL_KIND, bonus=terms.bonus, subject=subject, ruleset_values=previous_values),
            )
        else:
            face, breakdown = self.roll_modified_save(update, terms, secret=False)
            update.add_event(
                self.format_save_result(update, face), breakdown, EventKind.ROLL, secret=update.character.is_npc
            )
            with update.keep_rolls_open():
                self.apply_save(update, face)
                self.kill_if_failures_are_fatal(update)
        self.after_save(update)

    @override
    def after_save(self, update: CharacterUpdate) -> None:
        if update.save_face and not update.character.is_dead and not _find_pending_save(update.character):
            is_hidden = self.should_hide_saves(update.context) or update.character.is_npc
            update.rules.injuries.after_death_save(update, update.save_face, is_secret=is_hidden)

    def roll_modified_save(self, update: CharacterUpdate, terms: SaveModifiers, *, secret: bool) -> tuple[int, str]:
        """Return the save's effective face and its breakdown. A bonus neither creates nor cancels a natural 1 or 20."""
        bonus = terms.bonus + update.rules.get_save_bonus(update.character)
        face, breakdown = self.roll_d20(
            update, (*self.results_by_min_face, SUCCESS_THRESHOLD - bonus), advantage=terms.advantage, secret=secret
        )
        if not bonus or face in (1, REVIVAL_FACE):
            return face, breakdown
        total_breakdown = f"{breakdown} {format_bonus(bonus)} = {face + bonus}"
        return min(REVIVAL_FACE - 1, max(2, face + bonus)), total_breakdown

    def roll_d20(
        self, update: CharacterUpdate, cuts: tuple[int, ...], *, advantage: bool = False, secret: bool
    ) -> tuple[int, str]:
        face, breakdown = update.roll_d20_face(cuts, advantage=advantage, secret=secret)
        update.save_face = face
        return face, breakdown

    def apply_save(self, update: CharacterUpdate, face: int) -> None:
        """Apply the result of `face`, except for the death that it may cause."""
        if face >= REVIVAL_FACE:
            self.before_waking(update)
            update.set_status(Status.ABLE, "Wakes with 1 HP, still prone", hp=1)
            update.rules.health.update_status(update)
        elif face < SUCCESS_THRESHOLD:
            self.add_failures(update, 1)

    def add_failures(self, update: CharacterUpdate, failure_count: int) -> None:
        update.set_variable(
            self.failure_variable,
            min(
                self.get_fatal_failure_count(update.character),
                self.failure_variable.get_value(update.character) + failure_count,
            ),
        )

    def has_fatal_failure_count(self, character: Character) -> bool:
        return self.failure_variable.get_value(character) >= self.get_fatal_failure_count(character)

    def kill_if_failures_are_fatal(self, update: CharacterUpdate) -> None:
        if self.has_fatal_failure_count(update.character):
            self.kill_character(update)

    def kill_character(self, update: CharacterUpdate) -> None:
        update.apply_death(beyond_healing=True)

    def format_save_result(self, update: CharacterUpdate, face: int) -> str:
        """Return the event text for the result `face`. Call it before `apply_save`."""
        result = self.results_by_min_face[max(min_face for min_face in self.results_by_min_face if min_face <= face)]
        return f"{self.save_name}: {result[0].lower()}{result[1:]}"

    # Private roll interface

    @override
    def resolve_roll(self, update: CharacterUpdate, roll: PrivateRoll, chosen_key: str | None) -> PrivateRollResult:
        if update.character.status is not Status.DYING:
            return PrivateRollResult(f"No {self.save_name.lower()}: no longer dying")
        terms = SaveModifiers(roll.bonus, roll.subject == _ADVANTAGE_SUBJECT)
        is_secret_roll = update.character.is_npc or self.should_hide_saves(self.get_owner_context(update.context))
        face, breakdown = (
            (int(chosen_key), "") if chosen_key else self.roll_modified_save(update, terms, secret=is_secret_roll)
        )
        outcome = self.format_save_result(update, face)
        self.apply_save(update, face)
        return PrivateRollResult(outcome, breakdown, self.has_fatal_failure_count(update.character))

    @override
    def get_result_choices(self, context: RuleContext, character: Character, roll: PrivateRoll) -> dict[str, str]:
        return {str(face): result for face, result in self.results_by_min_face.items()}

    @override
    def revert_roll(self, update: CharacterUpdate, roll: PrivateRoll) -> None:
        super().revert_roll(update, roll)
        update.set_variable(
            self.failure_variable,
            min(self.failure_variable.get_value(update.character), self.failure_variable.get_value(roll)),
        )

    # Display

    @override
    def extend_public_view(self, context: RuleContext, character: Character, public_view: Character) -> Character:
        if self.should_hide_saves(context):
            if not character.is_publicly_dying:
                return public_view
            values = save_log.SAVE_LOG.merge_value(public_view.ruleset_values, save_log.SAVE_LOG.get_value(character))
            return replace(public_view, status=Status.DYING, ruleset_values=values)
        counter_values = {
            counter.key: counter.get_value(character)
            for counter in self.counter_variables
            if counter.get_value(character)
        }
        if character.rolls and (pending_save := _find_pending_save(character)):
            return replace(
                public_view,
                ruleset_values=self.failure_variable.merge_value(
                    public_view.ruleset_values | counter_values, self.failure_variable.get_value(pending_save)
                ),
            )
        return (
            replace(public_view, ruleset_values=public_view.ruleset_values | counter_values)
            if counter_values
            else public_view
        )

    @override
    def infer_secret_state(self, context: RuleContext, public_view: Character) -> Iterator[Hypothesis]:
        hypotheses = [Hypothesis(public_view, 1.0)]
        if self.should_hide_saves(context) and public_view.is_publicly_dying:
            public_context = replace(context, settings={**context.settings, SECRET_SAVES.key: "false"})
            hypotheses = save_log.replay_log(public_context, public_view, self.counter_variables)
        for character, weight in hypotheses:
            if self.wakes_automatically and character.status is Status.STABLE:
                for waking_hypothesis in infer_waking_times(context, character):
                    yield Hypothesis(waking_hypothesis.character, weight * waking_hypothesis.weight)
            else:
                yield Hypothesis(character, weight)

    @override
    def list_tracks(self, context: RuleContext, character: Character, *, for_gm: bool) -> Iterator[ProgressTrack]:
        has_active_counters = character.status is Status.DYING or (
            self.failure_variable.get_value(character) and not character.is_dead
        )
        if has_active_counters and (for_gm or not self.should_hide_saves(context)):
            for counter in self.counter_variables:
                yield ProgressTrack(counter.key, counter.get_value(character), self.get_fatal_failure_count(character))

    @override
    def list_risks(self, update: CharacterUpdate) -> Iterator[str]:
        if update.character.is_publicly_dying:
            yield (
                f"Dies at {FATAL_FAILURE_COUNT} failed death saves. "
                f"Needs healing or /stabilize (DC {update.rules.health.first_aid_dc})."
            )
