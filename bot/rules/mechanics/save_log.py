"""The public log of secret death saves: the drop, each save and each hit, in order and without results."""

from enum import StrEnum
from functools import partial
from typing import Any

from msgspec.structs import replace

from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.value_types import AppliedDamage
from bot.rules.core.variables import Audience, Variable
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics.inference import Hypothesis, enumerate_rolls, expand_hypotheses
from bot.rules.mechanics.knockouts import WAKES_AT

# One letter per `SaveLogEntry`. `DeathSaves` copies it to the public view while the character is publicly dying.
SAVE_LOG = Variable("save_log", "", Audience.GM)
MAX_ENTRY_COUNT = 100


class SaveLogEntry(StrEnum):
    FALL = "f"
    CRITICAL_FALL = "F"
    HIT = "h"
    CRITICAL_HIT = "H"
    SAVE = "s"
    FAILED_AID = "a"  # counts as a hit unless the character is secretly stable


def log_and_apply_fall(update: CharacterUpdate, applied_damage: AppliedDamage | None) -> None:
    append_entries(
        update, SaveLogEntry.CRITICAL_FALL if applied_damage and applied_damage.critical else SaveLogEntry.FALL
    )
    update.rules.dying.drop_character(update, applied_damage)


def log_and_apply_hit(update: CharacterUpdate, applied_damage: AppliedDamage) -> None:
    append_entries(update, SaveLogEntry.CRITICAL_HIT if applied_damage.critical else SaveLogEntry.HIT)
    update.rules.dying.apply_hit_while_down(update, applied_damage)


def append_entries(update: CharacterUpdate, entry: SaveLogEntry, count: int = 1) -> None:
    """Append `entry` to the log `count` times, restarting the log if the character is not publicly dying.

    Call it before applying the event.
    """
    character = update.character
    if update.rules.dying.should_hide_saves(update.context) and not character.is_npc:
        previous_log = SAVE_LOG.get_value(character) if character.is_publicly_dying else ""
        with update.keep_rolls_open():
            update.set_variable(SAVE_LOG, (previous_log + entry * min(count, MAX_ENTRY_COUNT))[:MAX_ENTRY_COUNT])


def replay_log(
    public_context: RuleContext, public_view: Character, counter_variables: tuple[Variable[Any], ...]
) -> list[Hypothesis]:
    """Return the states consistent with `public_view` still being publicly dying after its log.

    `public_context` must have secret saves turned off.
    """

    def apply_entry(character: Character, entry: SaveLogEntry, dice: DiceRoller, *, is_first: bool) -> Character:
        update, dying = CharacterUpdate(character, public_context, dice), public_context.rules.dying
        if entry is SaveLogEntry.SAVE:
            if dying.needs_save(character):
                dying.roll_save(update)
        elif entry is SaveLogEntry.FAILED_AID:
            if character.status is Status.DYING:
                dying.apply_hit_while_down(update, AppliedDamage(0))
        elif entry in (SaveLogEntry.FALL, SaveLogEntry.CRITICAL_FALL):
            dying.drop_character(update, AppliedDamage(0, critical=entry is SaveLogEntry.CRITICAL_FALL))
            # The drop's other results, such as exhaustion, are public and so already in `public_view`.
            values = {
                counter.key: value for counter in counter_variables if (value := counter.get_value(update.character))
            }
            return replace(character, ruleset_values=character.ruleset_values | values)
        else:
            if is_first:
                update.update_fields(status=Status.STABLE)
            dying.apply_hit_while_down(update, AppliedDamage(0, critical=entry is SaveLogEntry.CRITICAL_HIT))
        after = update.character
        values = WAKES_AT.merge_value(after.ruleset_values, None)
        return replace(
            after,
            status_started_at=public_view.status_started_at,
            secretly_stable=after.status is Status.STABLE,
            ruleset_values=values,
        )

    def expand_hypothesis(entry: SaveLogEntry, character: Character, *, is_first: bool) -> list[Hypothesis]:
        results = enumerate_rolls(partial(apply_entry, character, entry, is_first=is_first))
        return [Hypothesis(after, probability) for after, probability in results if after.is_publicly_dying]

    hypotheses = [Hypothesis(public_view, 1.0)]
    for index, letter in enumerate(SAVE_LOG.get_value(public_view)):
        hypotheses = expand_hypotheses(
            hypotheses, partial(expand_hypothesis, SaveLogEntry(letter), is_first=index == 0)
        )
    return hypotheses
