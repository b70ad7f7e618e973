"""Detection of rounds whose effect ticks leave a character unchanged, which a time advance can skip."""

from typing import override

from msgspec.structs import replace

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import Effect, EffectPhase
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import knockouts
from bot.rules.mechanics.defences import get_defences
from bot.rules.mechanics.tick_resolution import apply_all_ticks, has_extra_dice, roll_maximum, roll_minimum


def can_change_per_round(effect: Effect) -> bool:
    value_decreases = effect.fades or effect.tick_decrement > 0
    return effect.can_save_succeed or value_decreases or effect.is_stopped or effect.next_phase is not EffectPhase.TICK


def is_steady_state(update: CharacterUpdate, ticking_effects: list[Effect]) -> bool:
    """Return whether the state after many rounds depends only on the last round, for all dice results."""
    character, has_healing = update.character, any(effect.healing for effect in ticking_effects)
    takes_full_damage = (
        update.rules.health.can_lose_hp(character) and not has_healing and not get_defences(character).all_defences
    )
    if takes_full_damage and any(effect.damage for effect in ticking_effects):
        return False
    if any(has_extra_dice(update.rules, effect) for effect in ticking_effects):
        return False
    worst_case = _simulate_round(update, character, is_best_case=False)
    if (
        worst_case is None
        or worst_case.hp > character.hp
        or replace(worst_case, hp=character.hp) != _clear_waking_time(character)
    ):
        return False
    best_case = _simulate_round(update, character, is_best_case=True)
    if best_case is None or best_case.hp < character.hp:
        return False
    return all(
        start_state == character
        or _simulate_round(update, start_state, is_best_case=is_best_case)
        == (best_case if is_best_case else worst_case)
        for start_state, is_best_case in ((worst_case, False), (worst_case, True), (best_case, False))
    )


class TrialDice(DiceRoller):
    """Dice for a discarded trial. Each die shows its maximum, and the flags record which method was called."""

    def __init__(self) -> None:
        self.last_was_typed = False
        self.was_rolled = False
        self.was_randomly_rolled = False

    @override
    def roll_die(self, sides: int, *, secret: bool = False, thresholds: tuple[int, ...] = ()) -> int:
        self.was_rolled = True
        return sides

    @override
    def roll_random(self, sides: int, thresholds: tuple[int, ...] = ()) -> int:
        self.was_randomly_rolled = True
        return sides


def _simulate_round(update: CharacterUpdate, character: Character, *, is_best_case: bool) -> Character | None:
    """Return `character` after a round with best-case or worst-case amounts, or None if it needs a roll or halts the
    clock.
    """
    dice = TrialDice()
    trial_update = CharacterUpdate(character, update.context, dice)
    trial_update.now = update.now
    if is_best_case:
        apply_all_ticks(trial_update, damage_die=roll_minimum, healing_die=roll_maximum)
    else:
        apply_all_ticks(trial_update, damage_die=roll_maximum, healing_die=roll_minimum)
    return None if dice.was_rolled or trial_update.halt_reason else _clear_waking_time(trial_update.character)


def _clear_waking_time(character: Character) -> Character:
    """Return `character` without `WAKES_AT`, which is rerolled each round for a character who wakes and drops
    repeatedly.
    """
    return replace(character, ruleset_values=knockouts.WAKES_AT.merge_value(character.ruleset_values, None))
