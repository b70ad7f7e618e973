"""The possible values of a secret countdown, over which a player's odds are averaged."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from bot.rules.core.character import Character, Status
from bot.rules.core.character_update import RuleContext
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.games.osr.table import TABLE
from bot.rules.games.osr.timers import DIES_AT
from bot.rules.mechanics import table_rolls
from bot.rules.mechanics.inference import Hypothesis, enumerate_rolls, expand_hypotheses


def infer_death_times(context: RuleContext, character: Character) -> list[Hypothesis]:
    """Return a hypothesis for each value of `DIES_AT` after `context.now`, if `character` is dying and lacks one.

    The countdowns come from the injuries of `character` since they began dying. If none of those began the status, the
    built-in table stands in for the unknown row. If every possible countdown has expired, death is due at once.
    """
    if character.status is not Status.DYING or DIES_AT.get_value(character) is not None:
        return [Hypothesis(character, 1.0)]
    countdowns = [
        (injury.started_at, [row])
        for injury in character.injuries
        if injury.started_at >= character.status_started_at and (row := context.rules.injuries.get_row(injury)).dies_in
    ]
    if all(started_at != character.status_started_at for started_at, _ in countdowns):
        countdowns.append((character.status_started_at, list(TABLE.rows)))
    hypotheses = [Hypothesis(character, 1.0)]
    for started_at, rows in countdowns:
        hypotheses = expand_hypotheses(hypotheses, partial(_apply_countdown, context.now, started_at, rows))
    if DIES_AT.get_value(hypotheses[0].character) is None:
        return [Hypothesis(_set_death_time(character, context.now), 1.0)]
    return hypotheses


def _apply_countdown(now: int, started_at: int, rows: list[RollTableRow], character: Character) -> Iterator[Hypothesis]:
    """Yield `character` with each countdown of `rows` that lasts beyond `now`, weighted by the width of its row."""
    for row in rows:
        if row.dies_in:
            for seconds, probability in enumerate_rolls(partial(table_rolls.roll_duration, row.dies_in)):
                if (dies_at := started_at + seconds) > now:
                    earliest_time = min(dies_at, DIES_AT.get_value(character) or dies_at)
                    yield Hypothesis(_set_death_time(character, earliest_time), probability * (row.high - row.low + 1))


def _set_death_time(character: Character, dies_at: int) -> Character:
    return replace(character, ruleset_values=DIES_AT.merge_value(character.ruleset_values, dies_at))
