"""Progression of lingering injuries: treatment checks, fractures, rest and periodic HP loss."""

from collections.abc import Iterator
from functools import partial
from typing import override

from msgspec.structs import replace

from bot.errors import UserError
from bot.rules.core.character import MAX_HP_KEY, Care, Character, Injury
from bot.rules.core.character_update import CharacterUpdate, RuleContext
from bot.rules.core.durations import DAY, format_rounded_duration, get_next_boundary, is_boundary
from bot.rules.core.events import EventKind
from bot.rules.core.interfaces import RecoveryComponent
from bot.rules.core.value_types import Feature, ScheduledEvent, SkillCheck
from bot.rules.games.lingering.table import (
    CHECKED_AT,
    FESTERING_LOSS,
    HAS_HALTED_TIME,
    HIDDEN_CHECK_LOG,
    MEDIC_BONUS,
    MINOR_CURE_HP,
    PUBLIC_SUCCESSES,
    RESTED_SECONDS,
    STAMINA_DC,
    SUCCESSES,
    SUCCESSES_TO_HEAL,
    get_progression,
    needs_bone_setting,
)
from bot.rules.mechanics.inference import HasSecretState, Hypothesis, expand_hypotheses

_MAX_HIDDEN_CHECKS = 500


class LingeringRecovery(RecoveryComponent, HasSecretState):
    features = (Feature.TREATMENT, Feature.CARE, Feature.STRAIN)
    options = ("tended", "resting", "bonus", "medic")
    strain_takes_bonus = True

    @override
    def apply_treatment(self, update: CharacterUpdate, injuries: list[Injury], check: SkillCheck) -> None:
        name = update.character.name
        treatable_injuries = [
            injury for injury in injuries if get_progression(injury).loss_interval_seconds or needs_bone_setting(injury)
        ]
        if not treatable_injuries:
            raise UserError(f"{name} has nothing for /treat: it sets a broken arm or finger, or tends a wound.")
        if len(keys := sorted({injury.key for injury in treatable_injuries})) > 1:
            raise UserError(f"Say which injury of {name}’s to treat: {', '.join(keys)}.")
        injury = min(treatable_injuries, key=lambda candidate: _get_next_check_time(update, candidate))
        if (wait_seconds := _get_next_check_time(update, injury) - update.now) > 0:
            wait_text = format_rounded_duration(wait_seconds)
            raise UserError(f"{injury.name} has been tended already. The next check is in {wait_text} of game time.")
        _roll_knowledge_check(update, injury, check)

    @override
    def set_care(self, update: CharacterUpdate, care: Care) -> None:
        update.update_fields(care=care)

    @override
    def has_strain_save(self, injuries: list[Injury]) -> bool:
        return any(get_progression(injury).required_rest_seconds for injury in injuries)

    @override
    def apply_strain(self, update: CharacterUpdate, bonus: int | None) -> None:
        update.has_view_button = True  # set unconditionally, so that it does not reveal a secret save
        injuries = update.character.injuries
        for injury in injuries:
            healing_seconds = get_progression(injury).healing_seconds
            if healing_seconds and injury.ends_at is not None and not injury.edited_unit:
                update.update_injury(injury, ends_at=update.now + healing_seconds)
                update.add_injury_event(injury, "is strained: its healing time restarts")
        if causing_injuries := [injury for injury in injuries if get_progression(injury).required_rest_seconds]:
            is_secret = not any(injury.revealed for injury in causing_injuries)
            check = SkillCheck(bonus or 0, is_bonus_assumed=bonus is None)
            if update.roll_check("Stamina save", check, STAMINA_DC, secret=is_secret) < STAMINA_DC:
                update.add_event("Loses the action", secret=is_secret)

    @override
    def get_scheduled_events(self, update: CharacterUpdate) -> Iterator[ScheduledEvent]:
        character = update.character
        if character.is_dead:
            return
        for injury in character.injuries:
            progression = get_progression(injury)
            if progression.loss_interval_seconds and (
                progression.reduces_max_hp or character.hp > 0 or _can_care_succeed(character, injury)
            ):
                yield ScheduledEvent(
                    get_next_boundary(injury.started_at, progression.loss_interval_seconds, update.now),
                    f"{injury.name} costs {'max HP' if progression.reduces_max_hp else 'HP'}",
                )
            elif progression.required_rest_seconds and character.care.resting and not injury.edited_unit:
                yield ScheduledEvent(
                    update.now + max(1, progression.required_rest_seconds - RESTED_SECONDS.get_value(injury)),
                    f"{injury.name} heals with rest",
                )
            elif _can_care_set_bone(character, injury):
                yield ScheduledEvent(
                    get_next_boundary(injury.started_at, DAY, update.now), f"{injury.name} gets a check to set it"
                )

    @override
    def apply_elapsed_time(self, update: CharacterUpdate, start_time: int) -> None:
        if not update.character.care.resting or update.character.is_dead:
            return
        for injury in update.character.injuries:
            if (required_seconds := get_progression(injury).required_rest_seconds) and not injury.edited_unit:
                rested_seconds = RESTED_SECONDS.get_value(injury) + update.now - start_time
                if rested_seconds >= required_seconds:
                    update.end_injury(injury)
                else:
                    update.set_injury_variable(injury, RESTED_SECONDS, rested_seconds)

    @override
    def run_due_events(self, update: CharacterUpdate) -> None:
        for injury in update.character.injuries:
            period = get_progression(injury).loss_interval_seconds
            if update.character.is_dead or not is_boundary(injury.started_at, period or DAY, update.now):
                continue
            if period and not injury.revealed:
                injury = _record_hidden_check(update, injury)
            if period or _can_care_set_bone(update.character, injury):
                _apply_standing_care(update, injury)
            current_injury = next(
                (candidate for candidate in update.character.injuries if candidate.id == injury.id), None
            )
            if period and current_injury:
                _apply_periodic_loss(update, current_injury)

    @override
    def infer_secret_state(self, context: RuleContext, public_view: Character) -> list[Hypothesis]:
        hypotheses = [Hypothesis(public_view, 1.0)]
        for injury in public_view.injuries:
            if get_progression(injury).loss_interval_seconds:
                hypotheses = expand_hypotheses(hypotheses, partial(_infer_successes, injury))
        return hypotheses

    @override
    def benefits_from_tending(self, character: Character) -> bool:
        tended_character = replace(character, care=replace(character.care, tended=True))
        return any(
            _can_care_succeed(tended_character, injury)
            if get_progression(injury).loss_interval_seconds
            else _can_care_set_bone(tended_character, injury) and not injury.edited_unit
            for injury in character.injuries
        )

    @override
    def list_risks(self, update: CharacterUpdate) -> Iterator[str]:
        character = update.character
        for injury in character.injuries:
            progression = get_progression(injury)
            if progression.loss_interval_seconds:
                loss_text = (
                    f"{FESTERING_LOSS} max HP a day (fatal at 0)" if progression.reduces_max_hp else "1 HP an hour"
                )
                advice = _get_advice(character, injury)
                if _can_care_succeed(character, injury):
                    advice = "/care is rolling them"
                yield (
                    f"{injury.name}: −{loss_text}. Cured by a spell that heals {MINOR_CURE_HP}+, "
                    f"or {SUCCESSES_TO_HEAL} successful DC {progression.check_dc} checks ({advice})."
                )
            elif needs_bone_setting(injury) and not injury.edited_unit:
                advice = _get_advice(character, injury) if injury.revealed else "/treat, or /care once it is revealed"
                if _can_care_set_bone(character, injury):
                    advice = "/care rolls each day"
                yield f"{injury.name} will not heal until a DC {progression.check_dc} check sets it ({advice})."


def _get_advice(character: Character, injury: Injury) -> str:
    """Return the commands that treat `injury`, for an injury that standing care makes no checks on."""
    if _count_passing_faces(character.care, injury):
        return "/treat or /care"
    return f"/treat or /care, with a bonus of at least {get_progression(injury).check_dc - 20:+}"


def _record_hidden_check(update: CharacterUpdate, injury: Injury) -> Injury:
    """Append the odds of one standing care check to the log of `injury`.

    The log depends only on the public care orders.
    """
    if not _can_care_succeed(update.character, injury):
        return injury
    check_log = HIDDEN_CHECK_LOG.get_value(injury) + chr(ord("a") + _count_passing_faces(update.character.care, injury))
    return update.set_injury_variable(injury, HIDDEN_CHECK_LOG, check_log[:_MAX_HIDDEN_CHECKS])


def _infer_successes(injury: Injury, public_view: Character) -> Iterator[Hypothesis]:
    """Yield a hypothesis for each possible success count: the public successes plus hidden ones that left `injury`
    unhealed.
    """
    seen_count = PUBLIC_SUCCESSES.get_value(injury)
    probabilities = [float(count == seen_count) for count in range(SUCCESSES_TO_HEAL)]
    for letter in HIDDEN_CHECK_LOG.get_value(injury):
        success_probability = (ord(letter) - ord("a")) / 20
        probabilities = [
            same_count * (1 - success_probability) + one_fewer * success_probability
            for same_count, one_fewer in zip(probabilities, [0, *probabilities], strict=False)
        ]
    for count, probability in enumerate(probabilities):
        if probability:  # both counts are set, so that hypotheses merge when later checks make them equal
            inferred_injury = replace(
                injury,
                ruleset_values=PUBLIC_SUCCESSES.merge_value(SUCCESSES.merge_value(injury.ruleset_values, count), count),
            )
            injuries = tuple(
                inferred_injury if candidate.id == injury.id else candidate for candidate in public_view.injuries
            )
            yield Hypothesis(replace(public_view, injuries=injuries), probability)


def _get_next_check_time(update: CharacterUpdate, injury: Injury) -> int:
    checked_at = CHECKED_AT.get_value(injury)
    return (
        update.now
        if checked_at is None
        else max(update.now, checked_at + get_progression(injury).loss_interval_seconds)
    )


def _roll_knowledge_check(update: CharacterUpdate, injury: Injury, check: SkillCheck) -> None:
    progression = get_progression(injury)
    dc = progression.check_dc if check.dc is None else check.dc
    if check.medic:
        check = replace(check, bonus=check.bonus + MEDIC_BONUS)
    title = f"{injury.name}: Knowledge check{' with Medicine' if check.medic else ''}"
    passed = update.roll_check(title, check, dc, secret=not injury.revealed) >= dc
    if progression.healing_seconds and not passed:
        return
    injury = update.set_injury_variable(injury, CHECKED_AT, update.now)
    if progression.healing_seconds:
        if not injury.edited_unit:
            update.update_injury(injury, ends_at=update.now + progression.healing_seconds)
        update.add_injury_event(injury, "is set")
    elif passed:
        injury = update.set_injury_variable(injury, SUCCESSES, SUCCESSES.get_value(injury) + 1)
        if injury.revealed:
            injury = update.set_injury_variable(injury, PUBLIC_SUCCESSES, PUBLIC_SUCCESSES.get_value(injury) + 1)
        if SUCCESSES.get_value(injury) >= SUCCESSES_TO_HEAL:
            update.end_injury(injury)


def _apply_standing_care(update: CharacterUpdate, injury: Injury) -> None:
    care = update.character.care
    if _can_care_succeed(update.character, injury) and _get_next_check_time(update, injury) <= update.now:
        _roll_knowledge_check(update, injury, SkillCheck(care.bonus, medic=care.medic))


def _can_care_set_bone(character: Character, injury: Injury) -> bool:
    return injury.revealed and needs_bone_setting(injury) and _can_care_succeed(character, injury)


def _can_care_succeed(character: Character, injury: Injury) -> bool:
    """Return whether standing care can pass the check for `injury`.

    An impossible check is skipped, or it would repeat indefinitely.
    """
    return character.care.tended and _count_passing_faces(character.care, injury) > 0


def _count_passing_faces(care: Care, injury: Injury) -> int:
    bonus = care.bonus + (MEDIC_BONUS if care.medic else 0)
    return max(0, min(20, 21 + bonus - get_progression(injury).check_dc))


def _apply_periodic_loss(update: CharacterUpdate, injury: Injury) -> None:
    health = update.rules.health
    if get_progression(injury).reduces_max_hp:
        loss = min(FESTERING_LOSS, update.character.max_hp)
        injury = update.update_injury(injury, losses={MAX_HP_KEY: injury.losses.get(MAX_HP_KEY, 0) + loss})
        _report_loss(update, injury, f"Loses {loss} max HP")
        health.update_status(update)
    elif update.character.hp > 0:
        _report_loss(update, injury, "Loses 1 HP")
        health.lose_hp(update, update.absorb_damage(1))


def _report_loss(update: CharacterUpdate, injury: Injury, loss_text: str) -> None:
    """Report `loss_text` publicly, naming `injury` as its cause only if it is revealed."""
    update.add_event(injury.name if injury.revealed else "", loss_text, EventKind.BLOOD)
    if not injury.revealed and not HAS_HALTED_TIME.get_value(injury):
        update.set_injury_variable(injury, HAS_HALTED_TIME, value=True)
        update.add_event(f"The cause is an unrevealed {injury.name}", secret=True)
        update.halt_reason = f"is losing HP to an unrevealed {injury.name}"
