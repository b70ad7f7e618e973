"""Concentration saves, which a caster makes after taking damage."""

from typing import override

from msgspec.structs import replace

from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent
from bot.rules.core.effect import ConcentrationCheck
from bot.rules.core.events import EventKind
from bot.rules.core.saving_throw import SavingThrow
from bot.rules.core.value_types import Feature
from bot.rules.core.variables import CON
from bot.rules.mechanics.ability_saves import get_constitution_save_bonus
from bot.rules.mechanics.conditions import has_become_incapacitated
from bot.rules.mechanics.save_traits import WAR_CASTER

MIN_DC, MAX_DC = 10, 30
_MAX_PENDING_CHECKS = 30  # applies separately to public and secret checks


class Concentration(RuleComponent):
    features = (Feature.CONCENTRATION,)
    read_stats = (CON,)

    @override
    def after_effects_change(self, update: CharacterUpdate, before: Character) -> None:
        update.was_incapacitated |= has_become_incapacitated(before, update.character)

    @override
    def end_fight(self, update: CharacterUpdate) -> None:
        clear_checks(update)


def request_checks(update: CharacterUpdate, *, secret: bool) -> None:
    """Add a pending concentration check for each amount in `update.damage_taken`."""
    checks = list(update.character.concentration_checks)
    first_number = sum(check.action_id == update.context.action_id for check in checks)  # after a hit that ends a turn
    for index, amount in enumerate(update.damage_taken, first_number):
        dc = min(MAX_DC, max(MIN_DC, amount // 2))
        checks.append(ConcentrationCheck(update.context.action_id, index, dc, secret))
        update.add_event(f"Concentration: DC {dc}", kind=EventKind.WARNING, secret=secret)
    evicted_checks = [check for check in checks if check.secret == secret][:-_MAX_PENDING_CHECKS]
    _set_checks(update, [check for check in checks if check not in evicted_checks])


def roll_concentration_save(update: CharacterUpdate, check: ConcentrationCheck) -> bool:
    character = update.character
    _set_checks(update, [pending_check for pending_check in character.concentration_checks if pending_check != check])
    saving_throw = SavingThrow(
        check.dc,
        get_constitution_save_bonus(character) + update.rules.get_save_bonus(character),
        has_advantage=update.rules.has_trait(character, WAR_CASTER),
    )
    result = saving_throw.roll_result(update, secret=check.secret)
    text = "Keeps concentrating" if result.is_success else "Loses concentration"
    update.add_event(text, result.breakdown, EventKind.ROLL, secret=check.secret)
    return result.is_success


def clear_checks(update: CharacterUpdate) -> None:
    _set_checks(update, [])


def _set_checks(update: CharacterUpdate, checks: list[ConcentrationCheck]) -> None:
    """Store `checks` without closing open rerolls, so that the GM can still reroll an injury from the same hit."""
    update.character = replace(update.character, concentration_checks=tuple(checks))
