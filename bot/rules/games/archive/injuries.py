"""Rolls on the intent, first aid and formal aid tables, and the treatment of the resulting injuries."""

from typing import override

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import Character, Injury, PrivateRoll, RollState, Status
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.durations import format_count
from bot.rules.core.interfaces import RecoveryComponent
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.value_types import Feature, PrivateRollResult, SkillCheck
from bot.rules.dice.tables import RangeTable
from bot.rules.games.archive import tables
from bot.rules.games.archive.tables import (
    DEATH,
    DEGREE,
    DEGREES,
    NO_CHANGE,
    PERMANENT,
    SESSION_DIE,
    SYNTHETIC,
    TREATED,
    TREATMENT_DC,
    format_result,
    get_labels,
)
from bot.rules.mechanics import private_rolls, table_rolls
from bot.rules.mechanics.injuries import UNTIL_REMOVED, TableInjuries
from bot.rules.mechanics.injury_bonus import INJURY_BONUS, compute_injury_bonus

INTENT = "intent"
FIRST_AID = "first aid"
FORMAL_AID = "formal aid"


def roll_aid(update: CharacterUpdate, kind: str, title: str) -> None:
    if update.character.fatal_rolls:
        raise UserError(f"A roll for {update.character.name} is waiting to be confirmed. Resolve it in /pending first.")
    update.announce_private_roll(title)
    private_rolls.resolve_roll(update, PrivateRoll(kind))


def roll_intent(update: CharacterUpdate, bonus: int, *, lethal: bool) -> None:
    private_rolls.resolve_roll(update, PrivateRoll(INTENT, bonus=bonus, subject="lethal" if lethal else "not lethal"))


class ArchiveInjuries(TableInjuries):
    settings = (INJURY_BONUS,)
    options = ("lethal",)
    allows_custom_injuries = False
    roll_kinds = (private_rolls.ADDED_ROLL_KIND, INTENT, FIRST_AID, FORMAL_AID)
    injury_stats = (PERMANENT,)
    injury_variables = (TREATED,)
    builtin_rows = {key: RollTableRow(0, 0, format_result(key, tables.ORGANIC_LABELS), key=key) for key in SESSION_DIE}

    @override
    def roll_injury(self, update: CharacterUpdate, *, lethal: bool | None) -> None:
        if update.character.status is not Status.DOWNED:
            raise UserError(f"{update.character.name} is not downed. To give an injury anyway, use /injury add.")
        if lethal is None:
            raise UserError("Say whether the intent was lethal: add lethal:True or lethal:False.")
        requests = [
            roll for roll in update.character.rolls if roll.kind == INTENT and roll.state is RollState.REQUESTED
        ]
        roll_intent(update, requests[-1].bonus if requests else compute_injury_bonus(update), lethal=lethal)

    @override
    def get_prompt_choices(self, character: Character, roll: PrivateRoll) -> dict[str, str]:
        if roll.kind == INTENT:
            return {"lethal": "Lethal", "not lethal": "Not lethal"}
        return {"roll": f"Roll {get_labels(character).first_aid.lower()}"}

    def _get_column(self, character: Character, roll: PrivateRoll) -> RangeTable[str]:
        if roll.kind == INTENT:
            return tables.INJURY_ROLL[roll.subject]
        columns = tables.FIRST_AID if roll.kind == FIRST_AID else tables.FORMAL_AID
        return columns[DEGREE.get_value(character)]

    @override
    def get_result_choices(self, context: RuleContext, character: Character, roll: PrivateRoll) -> dict[str, str]:
        results = {
            INTENT: [*DEGREES, *SESSION_DIE, tables.UNHURT],
            FIRST_AID: [NO_CHANGE, *SESSION_DIE, tables.UNHURT],
            FORMAL_AID: [DEATH, *SESSION_DIE, tables.UNHURT],
        }.get(roll.kind, list(SESSION_DIE))
        return {result: format_result(result, get_labels(character)) for result in results}

    @override
    def resolve_roll(self, update: CharacterUpdate, roll: PrivateRoll, chosen_key: str | None) -> PrivateRollResult:
        if roll.kind == private_rolls.ADDED_ROLL_KIND:
            return super().resolve_roll(update, roll, chosen_key)
        character = update.character
        labels = get_labels(update.character)
        if character.status not in (Status.DOWNED, Status.DYING):
            return PrivateRollResult("No roll: no longer down")
        column = self._get_column(character, roll)
        face, die_breakdown = (0, "") if chosen_key else update.roll_die(20, secret=True)
        result = chosen_key or column[face + roll.bonus]
        breakdowns = [
            die_breakdown and table_rolls.append_bonus(die_breakdown, roll.bonus, face + roll.bonus),
            f"intent {roll.subject}" if roll.kind == INTENT else f"degree {DEGREE.get_value(character)}",
        ]
        if roll.kind == FORMAL_AID:
            breakdowns.append(f"at this degree it kills {tables.get_fatal_percent(column)}% of the time")
        if roll.kind == FIRST_AID:
            update.update_fields(
                rolls=tuple(other_roll for other_roll in character.rolls if other_roll.state is not RollState.REQUESTED)
            )
        if result in DEGREES:
            text = "The core is leaking, and threatens to explode" if SYNTHETIC.get_value(character) else "Is dying"
            update.set_status(Status.DYING, text)
            update.set_variable(DEGREE, DEGREES[result])
        elif result == NO_CHANGE:
            update.add_event(f"{labels.first_aid} has no effect")
        elif result != DEATH:
            update.set_status(Status.ABLE, "Gets back up", hp=character.max_hp)
        if result in SESSION_DIE:
            breakdowns.append(self.inflict_injury(update, roll, result).breakdown)
        return PrivateRollResult(
            format_result(result, labels), "; ".join(filter(None, breakdowns)), result == DEATH, result == tables.UNHURT
        )

    @override
    def inflict_injury(self, update: CharacterUpdate, roll: PrivateRoll, key: str) -> PrivateRollResult:
        name = format_result(key, get_labels(update.character))
        session_count, die_breakdown = (
            (None, "") if SYNTHETIC.get_value(update.character) else update.roll_die(SESSION_DIE[key], secret=True)
        )
        update.add_injury(roll.id, key, name, sessions_left=session_count)
        return PrivateRollResult(
            name, f"{die_breakdown}: lasts {format_count(session_count, 'session')}" if session_count else ""
        )

    @override
    def after_edit(self, update: CharacterUpdate, before: Character) -> None:
        labels = get_labels(update.character)
        update.update_fields(
            injuries=tuple(
                replace(injury, name=format_result(injury.key, labels)) for injury in update.character.injuries
            )
        )

    @override
    def set_duration(self, update: CharacterUpdate, injury: Injury, duration_row: RollTableRow) -> Injury:
        injury = super().set_duration(update, injury, duration_row)
        return update.update_injury(
            injury, ruleset_values=injury.ruleset_values | {PERMANENT.key: not duration_row.unit}
        )

    @override
    def format_effect(self, character: Character, injury: Injury) -> str:
        return "It is permanent." if PERMANENT.get_value(injury) else get_labels(character).effects[injury.key]

    @override
    def format_expiry(self, update: CharacterUpdate, injury: Injury) -> str:
        if PERMANENT.get_value(injury):
            return UNTIL_REMOVED
        if injury.edited_unit and (countdown := self.format_countdown(update, injury)):
            return countdown
        if injury.sessions_left is None or SYNTHETIC.get_value(update.character):
            return f"until a DC {TREATMENT_DC[injury.key]} /treat check succeeds"
        return f"ends after {format_count(injury.sessions_left, 'more session')}"


class ArchiveRecovery(RecoveryComponent):
    features = (Feature.TREATMENT, Feature.FORMAL_AID, Feature.SESSIONS)

    @override
    def format_hp_sources(self, context: RuleContext) -> str:
        return "/heal or the end of a fight"

    @override
    def apply_formal_aid(self, update: CharacterUpdate) -> None:
        if update.character.status is not Status.DYING:
            raise UserError(f"{update.character.name} is not dying. For an injury, use /treat.")
        roll_aid(update, FORMAL_AID, get_labels(update.character).formal_aid)

    @override
    def apply_treatment(self, update: CharacterUpdate, injuries: list[Injury], check: SkillCheck) -> None:
        name = update.character.name
        labels = get_labels(update.character)
        treatable_injuries = [injury for injury in injuries if not PERMANENT.get_value(injury)]
        untreated_injuries = [injury for injury in treatable_injuries if not TREATED.get_value(injury)]
        if not treatable_injuries:
            raise UserError(f"{name} has no known {labels.injury} to treat.")
        if not untreated_injuries:
            raise UserError(f"That {labels.injury} was already treated this session. Try again after /session end.")
        if len({injury.key for injury in untreated_injuries}) > 1:
            raise UserError(f"Say which {labels.injury} of {name}’s to treat: major or minor.")
        injury = update.set_injury_variable(untreated_injuries[0], TREATED, value=True)
        dc = TREATMENT_DC[injury.key] if check.dc is None else check.dc
        if update.roll_check(labels.treatment, check, dc, secret=not injury.revealed) >= dc:
            update.end_injury(injury, labels.healed)

    @override
    def end_session(self, update: CharacterUpdate) -> None:
        can_heal = not SYNTHETIC.get_value(update.character) and not update.character.is_dead
        for injury in update.character.injuries:
            sessions_left = injury.sessions_left
            # `ArchiveInjuries` counts the sessions of an edited duration
            if sessions_left is not None and can_heal and not (PERMANENT.get_value(injury) or injury.edited_unit):
                sessions_left -= 1
            if sessions_left == 0:
                update.end_injury(injury)
            else:
                update.update_injury(
                    injury,
                    sessions_left=sessions_left,
                    ruleset_values=TREATED.merge_value(injury.ruleset_values, value=False),
                )
