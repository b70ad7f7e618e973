"""Injuries from the rows of built-in or custom tables: creation, expiry and formatting."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, Unpack, override

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import MAX_HP_KEY, Character, Injury, InjuryDetails, PrivateRoll
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.durations import SECONDS_BY_UNIT, format_count, format_relative_time
from bot.rules.core.interfaces import InjuryComponent
from bot.rules.core.roll_tables import SHORT_RESTS, RollTableRow
from bot.rules.core.settings import Setting
from bot.rules.core.value_types import (
    AppliedDamage,
    HealingSource,
    Penalty,
    PrivateRollResult,
    RestKind,
    ScheduledEvent,
)
from bot.rules.core.variables import Variable
from bot.rules.mechanics import bleeding, body_parts, private_rolls, table_rolls
from bot.rules.mechanics.cures import LAST_CURE_ATTEMPT_AT
from bot.rules.mechanics.inference import HasSecretState, Hypothesis, enumerate_rolls, expand_hypotheses
from bot.rules.mechanics.injury_bonus import INJURY_BONUS, compute_injury_bonus
from bot.rules.mechanics.injury_durations import (
    build_countdowns,
    get_countdown_time,
    get_duration_unit,
    replace_duration,
)
from bot.rules.mechanics.injury_table_settings import (
    CRITICAL,
    DROP,
    FAILED_SAVE,
    INJURY_ON,
    INJURY_TABLE,
    MASSIVE,
    MAX_INJURING_FACE,
    is_injury_trigger,
)
from bot.rules.mechanics.table_rolls import RolledRowValues

INJURY_ROLL_KIND = "injury"
UNTIL_REMOVED = "until the GM removes it"


def add_injury_from_row(
    update: CharacterUpdate, injury_id: int, source_row: RollTableRow, **injury_fields: Unpack[InjuryDetails]
) -> tuple[Injury, RolledRowValues]:
    """Add an injury from `source_row`, with its bleeding and countdowns.

    `injury_fields` sets further `Injury` fields.
    """
    rolled_values = table_rolls.roll_row_values(source_row, update.dice)
    injury_fields = build_countdowns(rolled_values, update.now) | injury_fields
    # a living character needs a maximum of at least 1 HP
    if max_hp_loss := min(rolled_values.max_hp_loss, max(0, update.character.max_hp - 1)):
        injury_fields["losses"] = {MAX_HP_KEY: max_hp_loss}
    injury = update.add_injury(injury_id, source_row.key, source_row.name, **injury_fields)
    bleeding.add_wound(update, rolled_values.bleed, injury_id=injury_id, mortal=source_row.mortal)
    return injury, rolled_values._replace(max_hp_loss=max_hp_loss)


def prepend_breakdown(breakdown: str, result: PrivateRollResult) -> PrivateRollResult:
    return result._replace(breakdown="; ".join(filter(None, [breakdown, result.breakdown])))


class TableInjuries(InjuryComponent, HasSecretState):
    """Injuries rolled on tables. `builtin_rows` is empty in this class, so it requires a custom table."""

    settings: tuple[Setting, ...] = (INJURY_TABLE, INJURY_ON, INJURY_BONUS)
    injury_variables: tuple[Variable[Any], ...] = (LAST_CURE_ATTEMPT_AT,)
    roll_kinds: tuple[str, ...] = (private_rolls.ADDED_ROLL_KIND, INJURY_ROLL_KIND)
    builtin_rows: Mapping[str, RollTableRow] = {}

    @override
    def get_row(self, injury: Injury) -> RollTableRow:
        return injury.row or self.builtin_rows[injury.key]

    @override
    def get_injury_names(self, context: RuleContext) -> dict[str, str]:
        custom_names = {key: row.name for key, row in get_custom_rows(context).items()}
        return custom_names | {
            key: row.name for key, row in self.builtin_rows.items() if not row.harmless and key not in custom_names
        }

    # Rolling

    @override
    def after_drop(self, update: CharacterUpdate, applied_damage: AppliedDamage | None) -> None:
        if is_injury_trigger(update.context.settings, DROP):
            self._trigger_injury_roll(update, applied_damage)

    @override
    def after_hit(self, update: CharacterUpdate, applied_damage: AppliedDamage, max_hp: int) -> None:
        settings = update.context.settings
        is_massive = 2 * applied_damage.amount >= max_hp
        if (applied_damage.critical and is_injury_trigger(settings, CRITICAL)) or (
            is_massive and is_injury_trigger(settings, MASSIVE)
        ):
            self._trigger_injury_roll(update, applied_damage)

    @override
    def after_death_save(self, update: CharacterUpdate, face: int, *, is_secret: bool) -> None:
        if face <= MAX_INJURING_FACE and is_injury_trigger(update.context.settings, FAILED_SAVE):
            with private_rolls.keep_save_open(update):
                self._trigger_injury_roll(update, None, is_public=not is_secret)

    def _trigger_injury_roll(
        self, update: CharacterUpdate, applied_damage: AppliedDamage | None, *, is_public: bool = True
    ) -> None:
        damage_type = applied_damage.type if applied_damage else ""
        # A table that decides death is rolled for the odds too.
        if (update.context.allows_new_injuries or self.plays_death_columns) and (
            self.builtin_rows or _find_table_type(update.context, damage_type) is not None
        ):
            update.injury_roll_count += 1
            if is_public:
                update.announce_private_roll("Injury")
            bonus = compute_injury_bonus(update, applied_damage.overkill if applied_damage else 0)
            private_rolls.resolve_roll(update, PrivateRoll(INJURY_ROLL_KIND, bonus=bonus, subject=damage_type))

    @override
    def roll_injury(self, update: CharacterUpdate, *, lethal: bool | None) -> None:
        if not self.builtin_rows and _find_table_type(update.context, "") is None:
            raise UserError(
                "This campaign has no injury table for all damage. Use /table import, then set injury_table."
            )
        private_rolls.resolve_roll(update, PrivateRoll(INJURY_ROLL_KIND, bonus=compute_injury_bonus(update)))

    @override
    def get_result_choices(self, context: RuleContext, character: Character, roll: PrivateRoll) -> dict[str, str]:
        if roll.kind == private_rolls.ADDED_ROLL_KIND:
            return ({roll.row.key: roll.row.name} if roll.row else {}) | self.get_injury_names(context)
        return {key: row.name for key, row in (_get_rows_for_type(context, roll.subject) or self.builtin_rows).items()}

    @override
    def resolve_roll(self, update: CharacterUpdate, roll: PrivateRoll, chosen_key: str | None) -> PrivateRollResult:
        if chosen_key or roll.kind == private_rolls.ADDED_ROLL_KIND:
            return self.inflict_injury(update, roll, chosen_key or roll.subject)
        row, breakdown = self.roll_custom_table(update, roll) or self.roll_builtin_table(update, roll)
        return prepend_breakdown(breakdown, self.inflict_injury(update, roll, row.key))

    def roll_custom_table(self, update: CharacterUpdate, roll: PrivateRoll) -> tuple[RollTableRow, str] | None:
        """Roll on the custom table for `roll.subject`.

        Return the row and the breakdown, or None if there is no table.
        """
        if (type_ := _find_table_type(update.context, roll.subject)) is None:
            return None
        rolled_row, breakdown = table_rolls.roll_row(update.context.injury_tables[type_], update.dice, roll.bonus)
        return next(
            row for row in _get_rows_for_type(update.context, type_).values() if row.low == rolled_row.low
        ), breakdown

    def roll_builtin_table(self, update: CharacterUpdate, roll: PrivateRoll) -> tuple[RollTableRow, str]:
        """Roll on the ruleset's built-in table, and return the row and the breakdown."""
        raise update.rules.build_unsupported_error("injury table")

    def inflict_injury(self, update: CharacterUpdate, roll: PrivateRoll, key: str) -> PrivateRollResult:
        # A table for another damage type may have a row with the same key as a built-in row.
        is_added = roll.kind == private_rolls.ADDED_ROLL_KIND
        custom_rows = get_custom_rows(update.context) if is_added else _get_rows_for_type(update.context, roll.subject)
        if roll.row:
            custom_rows = custom_rows | {roll.row.key: roll.row}
        if key in custom_rows:
            row = table_rolls.roll_row_text(custom_rows[key], update.dice, skip_column_dice=self.plays_death_columns)
            if row.harmless:
                return PrivateRollResult(
                    table_rolls.format_rolled_row(row, table_rolls.roll_row_values(row, update.dice)), no_injury=True
                )
            return _inflict_custom_injury(update, roll, row)
        if key not in self.builtin_rows:
            raise UserError("That row is not in the campaign’s injury table any more. Choose another.")
        return self.inflict_builtin_injury(update, roll, self.builtin_rows[key])

    def inflict_builtin_injury(
        self, update: CharacterUpdate, roll: PrivateRoll, row: RollTableRow
    ) -> PrivateRollResult:
        """Add the injury of the built-in `row`, rolling its dice."""
        _, rolled_values = add_injury_from_row(update, roll.id, row)
        return PrivateRollResult(table_rolls.format_rolled_row(row, rolled_values), fatal=row.fatal)

    # Expiry

    @override
    def set_duration(self, update: CharacterUpdate, injury: Injury, duration_row: RollTableRow) -> Injury:
        return replace_duration(update, injury, duration_row)

    def _ends_at_full_hp(self, injury: Injury) -> bool:
        return self.get_row(injury).ends_at_full_hp and not injury.edited_unit

    @override
    def before_healing(self, update: CharacterUpdate, amount: int, source: HealingSource) -> None:
        if source is HealingSource.SPELL:
            for injury in update.character.injuries:
                min_healing = self.get_row(injury).cure_spell
                if min_healing is not None and amount >= min_healing:
                    update.end_injury(injury, "is cured")

    @override
    def after_healing(self, update: CharacterUpdate, source: HealingSource) -> None:
        self._end_injuries_at_full_hp(update)

    @override
    def after_edit(self, update: CharacterUpdate, before: Character) -> None:
        if before.hp < before.max_hp:
            self._end_injuries_at_full_hp(update)

    def _end_injuries_at_full_hp(self, update: CharacterUpdate) -> None:
        character = update.character
        if character.hp == character.max_hp and not character.is_dead:
            for injury in character.injuries:
                if self._ends_at_full_hp(injury):
                    update.end_injury(injury, "wears off")

    @override
    def get_scheduled_events(self, update: CharacterUpdate) -> Iterator[ScheduledEvent]:
        for injury in _get_recovering_injuries(update.character):
            if injury.ends_at is not None:
                yield ScheduledEvent(injury.ends_at, f"{injury.name} ends")

    @override
    def run_due_events(self, update: CharacterUpdate) -> None:
        for injury in _get_recovering_injuries(update.character):
            if injury.ends_at is not None and injury.ends_at <= update.now:
                self.expire_injury(update, injury)

    @override
    def count_encounter(self, update: CharacterUpdate) -> None:
        for injury in _get_recovering_injuries(update.character):
            if injury.fights_left is not None and injury.fight_id != update.context.fight_id:
                updated_injury = update.update_injury(injury, fights_left=injury.fights_left - 1)
                if not updated_injury.fights_left:
                    self.expire_injury(update, updated_injury)

    @override
    def end_session(self, update: CharacterUpdate) -> None:
        for injury in _get_recovering_injuries(update.character):
            if get_duration_unit(injury) and injury.sessions_left is not None:
                injury = update.update_injury(injury, sessions_left=injury.sessions_left - 1)
                if not injury.sessions_left:
                    update.end_injury(injury)

    @override
    def end_rest(self, update: CharacterUpdate, rest: RestKind) -> None:
        for injury in _get_recovering_injuries(update.character):
            if injury.rests_left is not None and (rest is RestKind.LONG or get_duration_unit(injury) == SHORT_RESTS):
                injury = update.update_injury(injury, rests_left=injury.rests_left - 1)
                if not injury.rests_left:
                    update.end_injury(injury)

    def expire_injury(self, update: CharacterUpdate, injury: Injury) -> None:
        """End `injury`, whose countdown has reached zero."""
        update.end_injury(injury)

    @override
    def infer_secret_state(self, context: RuleContext, public_view: Character) -> list[Hypothesis]:
        """Infer the duration of each injury whose expiry restores maximum HP.

        Other durations do not affect the odds.
        """
        hypotheses = [Hypothesis(public_view, 1.0)]
        for injury in public_view.injuries:
            if injury.row and injury.row.unit in SECONDS_BY_UNIT and injury.losses:
                hypotheses = expand_hypotheses(hypotheses, partial(_infer_durations, context, injury, injury.row))
        return hypotheses

    # Display

    @override
    def format_effect(self, character: Character, injury: Injury) -> str:
        effect_sentences = (
            table_rolls.format_row_effects(injury.row, injury.losses.get(MAX_HP_KEY, 0)) if injury.row else []
        )
        return " ".join(filter(None, [self.get_row(injury).effect, injury.detail, *effect_sentences]))

    @override
    def format_expiry(self, update: CharacterUpdate, injury: Injury) -> str:
        row = self.get_row(injury)
        expiry_text = "ends at full HP" if self._ends_at_full_hp(injury) else self.format_countdown(update, injury)
        if not expiry_text:
            expiry_text = UNTIL_REMOVED
        return (
            f"{expiry_text}; cured by a spell that heals {row.cure_spell}+"
            if row.cure_spell and not injury.row
            else expiry_text
        )

    def format_countdown(self, update: CharacterUpdate, injury: Injury, verb: str = "ends") -> str:
        """Return the remaining duration of `injury`, prefixed with `verb`, or "" if it has no countdown."""
        expiry_phrases = []
        if injury.fights_left is not None:
            expiry_phrases.append(f"after {format_count(injury.fights_left, 'more encounter')}")
        if (unit := get_duration_unit(injury)) and (remaining_count := injury.sessions_left or injury.rests_left):
            expiry_phrases.append(f"after {format_count(remaining_count, 'more ' + unit.removesuffix('s'))}")
        if injury.ends_at is not None:
            expiry_phrases.append(format_relative_time(injury.ends_at - get_countdown_time(update, injury)))
        return f"{verb} {' or '.join(expiry_phrases)}" if expiry_phrases else ""

    @override
    def list_penalties(self, character: Character) -> Iterator[Penalty]:
        for injury in character.active_injuries:
            yield from self.get_injury_penalties(character, injury)

    def get_injury_penalties(self, character: Character, injury: Injury) -> Iterator[Penalty]:
        """Yield the penalties of `injury`, grouped by its key so that duplicate injuries do not stack."""
        for target, amount in self.get_row(injury).penalties:
            yield Penalty(target, amount, injury.name, group=injury.key)


def _inflict_custom_injury(update: CharacterUpdate, roll: PrivateRoll, row: RollTableRow) -> PrivateRollResult:
    body_part = row.region
    if row.body_parts:
        random_part = body_parts.choose_random_part(row.body_parts, update.dice)
        body_part = body_parts.find_remaining_part(update.character, random_part) or random_part
    _, rolled_values = add_injury_from_row(update, roll.id, row, row=row, body_part=body_part)
    character, health = update.character, update.rules.health
    is_fatal = row.fatal or (character.hp < health.get_minimum_hp(character) and not character.is_dead)
    if not is_fatal:
        health.update_status(update)
    titled_row = replace(row, name=f"{row.name} ({body_part})") if body_part else row
    return PrivateRollResult(table_rolls.format_rolled_row(titled_row, rolled_values), fatal=is_fatal)


def _infer_durations(
    context: RuleContext, injury: Injury, row: RollTableRow, public_view: Character
) -> Iterator[Hypothesis]:
    for rolled_values, probability in enumerate_rolls(
        partial(table_rolls.roll_row_values, replace(row, bleed="", max_hp=""))
    ):
        if (ends_at := injury.started_at + (rolled_values.seconds or 0)) > context.now:
            injuries = (
                replace(other, ends_at=ends_at) if other.id == injury.id else other for other in public_view.injuries
            )
            yield Hypothesis(replace(public_view, injuries=tuple(injuries)), probability)


def _find_table_type(context: RuleContext, damage_type: str) -> str | None:
    """Return the key in `context.injury_tables` for `damage_type`: that type, "" for the default table, or None."""
    return next((type_ for type_ in (damage_type, "") if type_ in context.injury_tables), None)


def _get_rows_for_type(context: RuleContext, damage_type: str) -> dict[str, RollTableRow]:
    type_ = _find_table_type(context, damage_type)
    return {} if type_ is None else table_rolls.get_rows_by_type(context.injury_tables)[type_]


def get_custom_rows(context: RuleContext) -> dict[str, RollTableRow]:
    return {
        key: row for rows in table_rolls.get_rows_by_type(context.injury_tables).values() for key, row in rows.items()
    }


def _get_recovering_injuries(character: Character) -> tuple[Injury, ...]:
    """Return the injuries whose countdowns run, which is none if `character` is dead."""
    return () if character.is_dead else character.injuries
