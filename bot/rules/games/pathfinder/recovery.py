"""Treat Wounds, Battle Medicine, and rests."""

from typing import override

from bot.errors import UserError
from bot.rules.core.character import Character, Injury
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.durations import HOUR, MINUTE, format_relative_time
from bot.rules.core.events import EventKind
from bot.rules.core.interfaces import RecoveryComponent
from bot.rules.core.saving_throw import SuccessDegree
from bot.rules.core.value_types import Damage, DamagePortion, Feature, HealingSource, RestKind, SkillCheck
from bot.rules.core.variables import CON, LEVEL, Audience, Variable, get_ability_modifier
from bot.rules.games.pathfinder import battle_medicine, degrees
from bot.rules.games.pathfinder.conditions import DRAINED
from bot.rules.games.pathfinder.dying import DOOMED, WOUNDED
from bot.rules.mechanics import damage, effects, healing

BONUS_HP_BY_DC = frozendict({15: 0, 20: 10, 30: 30, 40: 50})
_D8_COUNTS = frozendict(
    {
        SuccessDegree.CRITICAL_FAILURE: 1,
        SuccessDegree.FAILURE: 0,
        SuccessDegree.SUCCESS: 2,
        SuccessDegree.CRITICAL_SUCCESS: 4,
    }
)
TREATED_AT = Variable[int | None]("treated_at", None, Audience.TABLE, is_timestamp=True)


class PathfinderRecovery(RecoveryComponent):
    features = (Feature.TREATMENT,)
    variables = (TREATED_AT, *battle_medicine.VARIABLES)
    rest_lengths = {RestKind.SHORT: 10 * MINUTE, RestKind.LONG: 8 * HOUR}
    rests_heal = True
    treats_hp = True
    helper_picks_dc = True
    remembers_treatment_bonus = True

    @override
    def apply_treatment(self, update: CharacterUpdate, injuries: list[Injury], check: SkillCheck) -> None:
        treated_at = TREATED_AT.get_value(update.character)
        if treated_at is not None and update.now < treated_at + HOUR:
            wait_text = format_relative_time(treated_at + HOUR - update.now)
            raise UserError(
                f"{update.character.name} was treated within the hour, and can be treated again {wait_text}."
            )
        update.set_variable(TREATED_AT, update.now)
        if _roll_treatment(update, "Treat Wounds", check) >= SuccessDegree.SUCCESS:
            effects.set_level(update, WOUNDED, 0)

    @override
    def apply_combat_treatment(
        self, update: CharacterUpdate, injuries: list[Injury], check: SkillCheck, helper_ids: list[int]
    ) -> None:
        battle_medicine.start_cooldown(update, helper_ids)
        _roll_treatment(update, "Battle Medicine", check)

    @override
    def apply_rest(self, update: CharacterUpdate, apply_rest: RestKind, character_at_start: Character) -> None:
        character = update.character
        if character.hp >= character.max_hp:
            update.add_event("", "Already at full HP")
            effects.set_level(update, WOUNDED, 0)
        elif apply_rest is RestKind.SHORT:
            update.add_event("", "No healing from a short rest: use /treat (Treat Wounds)")
        if apply_rest is RestKind.SHORT:
            return
        for key in (DOOMED, DRAINED):
            effects.set_level(update, key, effects.get_level(update.character, key) - 1)
        hp_per_level = max(1, get_ability_modifier(CON.get_value(character)))
        if healed_hp := min(LEVEL.get_value(character) * hp_per_level, update.character.max_hp - update.character.hp):
            update.add_event("", f"Regains {healed_hp:,} HP")
            healing.restore_hp(update, healed_hp, HealingSource.MUNDANE)


def _roll_treatment(update: CharacterUpdate, title: str, check: SkillCheck) -> SuccessDegree:
    """Roll the check that Treat Wounds and Battle Medicine share, and apply its healing or damage."""
    dc = min(BONUS_HP_BY_DC) if check.dc is None else check.dc
    if dc not in BONUS_HP_BY_DC:
        raise UserError(f"The dc of {title} is 15, 20, 30 or 40, not {dc}.")
    degree = degrees.roll_check(update, title, check, dc)
    rolls = [update.roll_die(8) for _ in range(_D8_COUNTS[degree])]
    total = sum(face for face, _ in rolls)
    breakdown = " + ".join(die_breakdown for _, die_breakdown in rolls)
    if degree is SuccessDegree.CRITICAL_FAILURE:
        update.add_event(f"Takes {total} damage", breakdown, EventKind.ROLL)
        damage.apply_hit(update, Damage((DamagePortion(total),)))
    elif degree >= SuccessDegree.SUCCESS:
        bonus_hp = BONUS_HP_BY_DC[dc]
        update.add_event(
            f"Heals {total + bonus_hp}", f"{breakdown} + {bonus_hp}" if bonus_hp else breakdown, EventKind.ROLL
        )
        healing.restore_hp(update, total + bonus_hp, HealingSource.MUNDANE)
    return degree
