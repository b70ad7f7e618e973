"""Applies a rolled hit to one target. Both /hit and the replay of a past hit use it."""

from bot.campaign.actions import effect_timing
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.operations import Hit, TargetHit
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.reactions import Reaction
from bot.rules.mechanics import damage


def apply_target_hit(context: CommandContext, update: CharacterUpdate, target_hit: TargetHit) -> None:
    context.unit_of_work.record_operation(Hit((update.character.id,), target_hit))
    if target_hit.damage is not None:
        with update.dice.use_purpose("hit"):  # distinguishes these dice from those of the saving throw
            reaction = Reaction(target_hit.reaction) if target_hit.reaction else None
            damage.apply_hit(update, target_hit.damage, reaction, requires_trait=target_hit.requires_trait)
    for effect in target_hit.effects:
        effect_timing.add_hit_effect(context.viewer, update, effect)
