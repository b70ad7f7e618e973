"""Injury rolls in `osr`, which apply the `heals`, `out for` and `dies in` columns of built-in and imported rows."""

from typing import override

from msgspec.structs import replace

from bot.rules.core.character import Injury, PrivateRoll
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.value_types import AppliedDamage, HealingSource, PrivateRollResult
from bot.rules.games.osr import dying, unconsciousness
from bot.rules.games.osr.table import KNOCKED_OUT_KEY, TABLE
from bot.rules.games.osr.timers import DIES_AT, UNCONSCIOUS_UNTIL, format_timer, list_injury_timers
from bot.rules.mechanics import body_parts, healing, table_rolls
from bot.rules.mechanics.injuries import TableInjuries, add_injury_from_row
from bot.rules.mechanics.injury_bonus import INJURY_BONUS
from bot.rules.mechanics.injury_table_settings import INJURY_TABLE


class OsrInjuries(TableInjuries):
    settings = (INJURY_TABLE, INJURY_BONUS._replace(default="overkill, injuries"))
    injury_variables = (*TableInjuries.injury_variables, DIES_AT, UNCONSCIOUS_UNTIL)
    builtin_rows = {row.key: row for row in TABLE.rows}
    plays_death_columns = True

    @override
    def after_drop(self, update: CharacterUpdate, applied_damage: AppliedDamage | None) -> None:
        self._trigger_injury_roll(update, applied_damage)

    @override
    def after_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage, max_hp: int) -> None:
        """Roll nothing: `injury_on` does not apply, and `after_drop` handles each hit that leaves 0 HP."""

    @override
    def roll_builtin_table(self, update: CharacterUpdate, roll: PrivateRoll) -> tuple[RollTableRow, str]:
        return table_rolls.roll_row(TABLE, update.dice, roll.bonus)

    @override
    def inflict_builtin_injury(
        self, update: CharacterUpdate, roll: PrivateRoll, row: RollTableRow
    ) -> PrivateRollResult:
        if row.harmless:
            return PrivateRollResult(table_rolls.join_name_and_details(row.name, row.effect), no_injury=True)
        body_part = _select_limb(update, row) if row.body_parts else ""
        injury, rolled_values = add_injury_from_row(
            update, roll.id, row, body_part=body_part, severed=row.severs and bool(body_part)
        )
        titled_row = replace(row, name=self.format_title(injury))
        return PrivateRollResult(table_rolls.format_rolled_row(titled_row, rolled_values), fatal=row.fatal)

    @override
    def inflict_injury(self, update: CharacterUpdate, roll: PrivateRoll, key: str) -> PrivateRollResult:
        result = super().inflict_injury(update, roll, key)
        injury = next((injury for injury in update.character.injuries if injury.id == roll.id), None)
        if injury is None or result.fatal or update.character.is_dead:
            return result
        row = self.get_row(injury)
        sentences = [_apply_healing(update, row)] if row.heals else []
        sentences += _start_timers(update, injury, row)
        if _is_healing_only(row):
            update.remove_roll(injury.id)
            result = result._replace(no_injury=True)
        return result._replace(outcome=_append_sentences(result.outcome, sentences))

    @override
    def after_removal(self, update: CharacterUpdate, injury: Injury) -> None:
        """Cancel the timers that `injury` started, and restore those of the remaining injuries."""
        if UNCONSCIOUS_UNTIL.get_value(injury) is not None:
            end_times = list_injury_timers(update.character, UNCONSCIOUS_UNTIL)
            future_times = [end_time for end_time in end_times if end_time > update.now]
            update.set_variable(UNCONSCIOUS_UNTIL, max(future_times, default=None))
        if DIES_AT.get_value(injury) is None:
            return
        dying.remove_countdown_rolls(update)
        if death_times := list_injury_timers(update.character, DIES_AT):
            update.set_variable(DIES_AT, min(death_times))
        else:
            update.rules.dying.stabilize_character(update)


def _select_limb(update: CharacterUpdate, row: RollTableRow) -> str:
    """Return a random limb of `row.body_parts` that is not severed, or "" if all are."""
    random_limb = body_parts.choose_random_part(row.body_parts, update.dice)
    candidates = [random_limb, *(f"{body_parts.SIDES[0]} {kind}" for kind in row.body_parts)]
    return next(filter(None, (body_parts.find_remaining_part(update.character, limb) for limb in candidates)), "")


def _is_healing_only(row: RollTableRow) -> bool:
    """Return whether `heals` is the only mechanical column of `row`, which is then recorded as no injury."""
    plain_row = RollTableRow(row.low, row.high, row.name, row.effect, key=row.key, heals=row.heals)
    return bool(row.heals) and replace(row, has_open_low=False, has_open_high=False) == plain_row


def _apply_healing(update: CharacterUpdate, row: RollTableRow) -> str:
    """Roll and restore `row.heals` HP. Return the sentence for the roll's outcome."""
    amount = table_rolls.roll_healing(row, update.dice)
    previous_hp = update.character.hp
    if amount:
        healing.restore_hp(update, amount, HealingSource.MUNDANE)
    if regained_hp := update.character.hp - previous_hp:
        update.add_event("", f"Regains {regained_hp:,} HP")
    return f"Heals {amount:,} HP."


def _start_timers(update: CharacterUpdate, injury: Injury, row: RollTableRow) -> list[str]:
    """Roll and apply `row.out_for` and then `row.dies_in`. Return the sentences for the roll's outcome."""
    sentences = []
    if row.out_for or row.dies_in:
        unconsciousness.convert_knockout(update)
    if row.out_for:
        seconds = table_rolls.roll_duration(row.out_for, update.dice)
        injury = update.set_injury_variable(injury, UNCONSCIOUS_UNTIL, update.now + seconds)
        if injury.row is None and injury.key == KNOCKED_OUT_KEY:
            injury = update.update_injury(injury, ends_at=update.now + seconds)
        unconsciousness.extend_unconsciousness(update, update.now + seconds)
        sentences.append(f"Out for {format_timer(seconds)}.")
    if row.dies_in:
        seconds = table_rolls.roll_duration(row.dies_in, update.dice)
        update.set_injury_variable(injury, DIES_AT, update.now + seconds)
        dying.start_countdown(update, update.now + seconds)
        sentences.append(f"Dies in {format_timer(seconds)}, unless helped.")
    elif row.out_for:
        unconsciousness.start_unconsciousness(update)
    return sentences


def _append_sentences(outcome: str, sentences: list[str]) -> str:
    if not sentences:
        return outcome
    separator = " " if outcome.endswith((".", "!", "?", "…")) else ". " if ": " in outcome else ": "
    return outcome + separator + " ".join(sentences)
