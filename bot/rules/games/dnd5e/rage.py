"""An effect named Rage ends when its bearer drops or becomes incapacitated."""

from typing import override

from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.component import RuleComponent
from bot.rules.core.effect import Effect
from bot.rules.mechanics import effects
from bot.rules.mechanics.conditions import has_become_incapacitated, is_incapacitating

RAGE_KEY = "rage"


class Rage(RuleComponent):
    @override
    def configure_effect(self, update: CharacterUpdate, effect: Effect) -> Effect:
        """Refuse Rage for an incapacitated bearer. Secret conditions are skipped, since a refusal would reveal them."""
        bearer = update.character
        if effect.key == RAGE_KEY:
            if not bearer.is_awake:
                raise UserError(f"{bearer.name} is down, and cannot rage.")
            for condition in bearer.effects:
                if is_incapacitating(condition) and not condition.secret:
                    raise UserError(f"{bearer.name} is {condition.key}, and cannot rage.")
        return effect

    @override
    def on_drop(self, update: CharacterUpdate) -> None:
        _end_rage(update)

    @override
    def after_effects_change(self, update: CharacterUpdate, before: Character) -> None:
        if has_become_incapacitated(before, update.character):
            _end_rage(update)


def _end_rage(update: CharacterUpdate) -> None:
    effects.end_effects(update, lambda effect: effect.key == RAGE_KEY)
