"""Finds player characters who die when an effect that raises their maximum HP expires with a fight or rest."""

from collections.abc import Collection
from random import Random

from bot.campaign.model.command_context import CommandContext
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import ExpiryCondition
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import effects


def find_expiry_deaths(context: CommandContext, expiry_conditions: Collection[ExpiryCondition]) -> list[Character]:
    """Return the player characters who died in this command and whom `expiry_conditions` alone would have killed.

    Call after the handler has run.
    """
    dead_ids = (
        character_id for character_id, update in context.unit_of_work.updates.items() if update.character.is_dead
    )
    candidates = (context.unit_of_work.original_game.characters[character_id] for character_id in dead_ids)
    return [
        character
        for character in candidates
        if not character.is_npc and _is_killed_by_expiry(context, character, expiry_conditions)
    ]


def _is_killed_by_expiry(
    context: CommandContext, character: Character, expiry_conditions: Collection[ExpiryCondition]
) -> bool:
    trial_update = CharacterUpdate(
        character,
        context.unit_of_work.original_game.build_rule_context(scene_id=character.scene_id),
        DiceRoller(Random(0)),
    )
    effects.end_effects(trial_update, lambda effect: effect.until in expiry_conditions)
    return trial_update.character.is_dead and not character.is_dead
