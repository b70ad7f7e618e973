"""Resolution of one target's save against a hit into a `DamageScale`."""

from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.events import EventKind
from bot.rules.core.save_rules import HitSave
from bot.rules.core.saving_throw import SaveResult, SuccessDegree
from bot.rules.core.value_types import DamageScale
from bot.rules.mechanics.save_traits import EVASION

_SCALES_BY_DEGREE = frozendict(
    {
        SuccessDegree.CRITICAL_FAILURE: DamageScale.DOUBLE,
        SuccessDegree.FAILURE: DamageScale.FULL,
        SuccessDegree.SUCCESS: DamageScale.HALF,
        SuccessDegree.CRITICAL_SUCCESS: DamageScale.NONE,
    }
)


def resolve_hit_save(
    update: CharacterUpdate, save: HitSave, damage_tags: frozenset[str], *, has_succeeded: bool, by_gm: bool
) -> DamageScale:
    """Roll and report `save`, and return the share of the damage that the character takes. Changes no state.

    `has_succeeded` skips the roll, for a target who saved with their own dice.
    """
    character, saves = update.character, update.rules.saves
    failure = None if has_succeeded else saves.find_automatic_failure(character, save.name)
    if has_succeeded:
        result = SaveResult(SuccessDegree.SUCCESS, "rolled at the table")
    elif failure:
        result = SaveResult(SuccessDegree.FAILURE, "" if failure.is_secret else f"no roll: {failure.reason}")
    else:
        saving_throw = saves.build_saving_throw(character, save.name, save.dc, damage_tags)
        result = saving_throw.roll_result(update, secret=character.is_npc)
    update.add_event(f"{save.label}: {result.degree.label}", result.breakdown, EventKind.ROLL)
    if failure and failure.is_secret:
        update.add_event(f"No roll: {failure.reason}", secret=True)
        if not by_gm:  # consume the player's typed faces: an error about unused ones would reveal the condition
            saves.build_saving_throw(character, save.name, save.dc, damage_tags).roll_result(update)
    return _get_damage_scale(update, save, result.degree)


def _get_damage_scale(update: CharacterUpdate, save: HitSave, degree: SuccessDegree) -> DamageScale:
    rules, scale = update.rules, _SCALES_BY_DEGREE[degree]
    if save.negates:  # evasion applies only to a save for half damage
        return DamageScale.NONE if degree.is_success else scale
    if save.name == rules.saves.evasion_save and rules.has_trait(update.character, EVASION):
        return rules.saves.apply_evasion(update.character, scale)
    return scale
