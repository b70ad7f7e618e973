"""Converts the regeneration of a monster or an imported row to an effect."""

from bot.campaign.actions.effect_timing import attach_effect
from bot.campaign.model.viewer import Viewer
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import NAMED, Effect, ExpiryCondition
from bot.rules.core.monster import Regeneration
from bot.rules.mechanics import effects
from bot.rules.mechanics.effect_durations import EffectDuration

REGENERATION_NAME = "Regeneration"
FAST_HEALING_NAME = "Fast healing"


def apply_regeneration(viewer: Viewer, update: CharacterUpdate, regeneration: Regeneration) -> None:
    """Add `regeneration` as a permanent effect, replacing one of the same name. An NPC's effect is secret."""
    effect = Effect(
        NAMED,
        FAST_HEALING_NAME if regeneration.is_fast_healing else REGENERATION_NAME,
        secret=update.character.is_npc,
        healing=str(regeneration.amount),
        stopped_by=() if regeneration.is_fast_healing else regeneration.stopped_by,
    )
    effect = effects.apply_ruleset_adjustments(update, effect)
    replaced = [existing for existing in effects.get_named_effects(update.character) if existing.key == effect.key]
    attach_effect(viewer, update, effect, replaced, EffectDuration(ExpiryCondition.REMOVED))
