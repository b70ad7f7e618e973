"""Applies a recorded operation again, through the same functions as the command that recorded it."""

from collections.abc import Collection
from contextlib import suppress
from typing import assert_never

from bot.campaign.actions import downtime, effects, fights, rounds, rulings, turns
from bot.campaign.actions.hit_application import apply_target_hit
from bot.campaign.model import operations
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.operations import CharacterOperation, Operation, RuleCallKind, RulingKind
from bot.errors import UserError
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.mechanics import bleeding, damage, healing, private_rolls
from bot.rules.mechanics import effects as effect_rules
from bot.rules.mechanics.effect_durations import EffectDuration


def replay_operation(context: CommandContext, operation: Operation, character_ids: Collection[int]) -> None:
    """Apply `operation` to those of its characters that are in `character_ids`."""
    match operation:
        case operations.TurnStartOperation():
            turns.start_turn(context, operation.turn, [update.character for update in _get_updates(context, operation)])
        case operations.TurnEndOperation():
            if participants := [update.character for update in _get_updates(context, operation)]:
                turns.end_turn(context, participants)
        case CharacterOperation():
            for update in _get_updates(context, operation):
                if update.character.id in character_ids:
                    # The command would now have been refused for this character, as healing is for a dead one.
                    with suppress(UserError):
                        _replay_character_operation(context, update, operation)
        case operations.RoundEnd():
            rounds.end_round(context)
        case operations.FightOpening():
            fights.open_fight(context, operation.visibility)
        case operations.FightAnnouncement():
            fights.announce_fight(context, requires_death_saves=operation.requires_death_saves)
        case operations.FightEnd():
            if fight := context.viewer.fight:
                fights.close_fight(context, fight, is_encounter=operation.is_encounter)
                context.unit_of_work.removed_ids.clear()  # only the original command deletes characters
        case operations.SessionEnd():
            downtime.end_session(context)
        case operations.TimeSkip() | operations.StepEnd():
            raise ValueError(f"{type(operation).__name__} cannot be replayed as an operation")
        case _:
            assert_never(operation)


def _get_updates(context: CommandContext, operation: CharacterOperation) -> list[CharacterUpdate]:
    characters = context.viewer.game.characters
    return [
        context.unit_of_work.get_character_update(characters[character_id])
        for character_id in operation.character_ids
        if character_id in characters
    ]


def _replay_character_operation(
    context: CommandContext, update: CharacterUpdate, operation: CharacterOperation
) -> None:
    character = update.character
    match operation:
        case operations.Hit():
            apply_target_hit(context, update, operation.target_hit)
        case operations.Healing(amount=None):
            healing.heal_to_max_hp(update, operation.source)
        case operations.Healing(amount=int(amount)):
            healing.apply_healing(update, amount, operation.source)
        case operations.Treatment():
            downtime.treat_character(context, character, operation.injury_name, operation.check)
        case operations.EffectAddition() if not character.is_dead:
            duration = EffectDuration(operation.expiry, operation.seconds)
            effects.add_to_bearer(context, character, operation.effect, duration)
        case operations.EffectRemoval():
            removed_identity = operation.key, operation.is_secret
            effect_rules.end_effects(update, lambda effect: (effect.key, effect.secret) == removed_identity)
        case operations.ConcentrationSave():
            effects.roll_concentration_save(context, character.id, operation.check_action_id, operation.check_number)
        case operations.Ruling():
            _replay_ruling(context, update, operation)
        case operations.RuleCall():
            _replay_rule_call(context, update, operation)


def _replay_ruling(context: CommandContext, update: CharacterUpdate, ruling: operations.Ruling) -> None:
    character_id, roll_id = update.character.id, ruling.roll_id
    if roll_id is None:
        private_rolls.reveal_rolls(update)
        return
    match ruling.kind:
        case RulingKind.REVEAL:
            rulings.reveal_roll(context, character_id, roll_id)
        case RulingKind.CONFIRM:
            rulings.confirm_roll(context, character_id, roll_id)
        case RulingKind.REPLACE:
            rulings.replace_roll(context, character_id, roll_id, ruling.choice, [])
        case RulingKind.ANSWER:
            rulings.answer_ruling(context, character_id, roll_id, ruling.choice or "")


def _replay_rule_call(context: CommandContext, update: CharacterUpdate, call: operations.RuleCall) -> None:
    rules, number = update.rules, call.number or 0
    match call.kind:
        case RuleCallKind.RESOLVED_HIT if not update.character.is_dead:
            damage.apply_resolved_hit(update, number)
        case RuleCallKind.HIT_DICE:
            rules.recovery.spend_hit_dice(update, number)
        case RuleCallKind.STRAIN if update.character.is_awake:
            rules.recovery.apply_strain(update, call.number)
        case RuleCallKind.CONSTITUTION:
            rules.health.change_constitution(update, number)
        case RuleCallKind.DEATH_EFFECT:
            rules.health.apply_death_effect(update, saved=bool(number))
        case RuleCallKind.DEATH_ESCAPE:
            rules.dying.escape_death(update)
        case RuleCallKind.INJURY_ROLL if not update.character.is_dead:
            rules.injuries.roll_injury(update, lethal=None if call.number is None else bool(number))
        case RuleCallKind.INJURY_ADDITION:
            private_rolls.add_injury(update, call.key, call.row)
        case RuleCallKind.INJURY_DURATION if call.row:
            for injury in update.character.injuries:
                if injury.id == number:
                    with update.keep_rolls_open():
                        rules.injuries.set_duration(update, injury, call.row)
        case RuleCallKind.WOUND:
            bleeding.add_wound(update, number)
        case RuleCallKind.BLEEDING_STOP:
            bleeding.stop_bleeding(update, ordinary=True, mortal=True)
        case RuleCallKind.DEATH_SAVE_DUE if fight := context.viewer.fight:
            context.unit_of_work.update_fight(pending_save_ids=(*fight.pending_save_ids, update.character.id))
