"""Advances the turn order. A hidden NPC's turn produces no public output."""

from collections.abc import Collection
from functools import partial
from itertools import groupby

from msgspec.structs import replace

from bot.campaign.actions import rounds, rulings
from bot.campaign.actions.default_target import find_owned_in_scene
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import Fight, Turn
from bot.campaign.model.name_normalization import strip_name_number
from bot.campaign.model.operations import RuleCall, RuleCallKind, TurnEndOperation, TurnStartOperation
from bot.campaign.model.report_options import NEUTRAL_TITLE, ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core import clock
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.effect import TurnReference
from bot.rules.core.events import EventKind
from bot.rules.mechanics import effect_turns


def has_living_turns(context: CommandContext) -> bool:
    fight = context.viewer.fight
    return fight is not None and bool(_get_remaining_turns(context, replace(fight, turn=None)))


def require_advanceable_turn(context: CommandContext) -> Fight:
    """Return the fight, or raise `UserError` if the caller cannot end its current turn now."""
    fight = context.viewer.fight
    current_id = context.viewer.get_acting_character_id()
    if not context.viewer.is_gm and not any(
        character.id == current_id for character in find_owned_in_scene(context.viewer)
    ):
        raise UserError("It is not your turn. Only the GM or the current player can end this one.")
    if fight is None or not has_living_turns(context):
        hint = "Add characters with /turn add, or end the round with /round." if context.viewer.is_gm else "Ask the GM."
        raise UserError(f"Nobody is in the turn order. {hint}")
    ends_round = not any(_filter_visible(participants) for _, participants in _get_remaining_turns(context, fight))
    if ends_round and not _find_next_hidden_turn(context, fight):
        rulings.require_no_fatal_rolls(context.viewer)
    return fight


def advance_turn(context: CommandContext) -> CommandResult:
    fight = require_advanceable_turn(context)
    if hidden_turn := _find_next_hidden_turn(context, fight):
        _begin_hidden_turn(context, fight, *hidden_turn)
        title = format_turn_title(fight.round, context.viewer.get_acting_characters())
        return CommandResult(ReportOptions(title, Visibility.EVENTS, NEUTRAL_TITLE, respond_privately=True))
    acting = _get_acting_characters(context, fight)
    end_turn(context, _filter_visible(acting))
    hidden_acting = [character for character in acting if character.hidden]
    if hidden_acting and not context.viewer.is_gm:  # the public report still showed the player's turn
        context.unit_of_work.dice.check_all_faces_used()
        context.unit_of_work.get_character_update(hidden_acting[0]).add_event(
            "Its turn is over: a player pressed Next turn", kind=EventKind.RULING, secret=True
        )
    end_turn(context, hidden_acting)
    if _begin_next_turn(context):
        assert context.viewer.fight
        # A player's viewer shows the new turn only after finalization.
        title = format_turn_title(fight.round, _filter_visible(_get_acting_characters(context, context.viewer.fight)))
        return CommandResult(ReportOptions(title, Visibility.EVENTS))
    result = rounds.end_round(context)
    _begin_next_turn(context, is_new_round=True)
    return result


def format_turn_title(round_number: int, participants: list[Character]) -> str:
    """Return the report title of the turn that `participants` share."""
    if not participants:
        return f"Round {round_number}"
    return f"Round {round_number} · {format_turn_name(participants)}"


def format_turn_name(participants: list[Character]) -> str:
    name = participants[0].name if len(participants) == 1 else f"{strip_name_number(participants[0].name)} group"
    return f"{name}’s turn"


def _find_next_hidden_turn(context: CommandContext, fight: Fight) -> tuple[Turn, list[Character]] | None:
    """Return the next turn if only hidden NPCs take it and a GM can stop there without any public change."""
    if not context.viewer.is_gm or (fight.public_turn_key and fight.public_turn not in fight.order):
        return None
    remaining_turns = _get_remaining_turns(context, fight)
    return remaining_turns[0] if remaining_turns and not _filter_visible(remaining_turns[0][1]) else None


def _begin_hidden_turn(context: CommandContext, fight: Fight, turn: Turn, participants: list[Character]) -> None:
    """Start a hidden `turn` and keep the public turn open: reporting only its end would reveal the hidden one."""
    acting = _get_acting_characters(context, fight)
    end_turn(context, [character for character in acting if character.hidden])
    start_turn(context, turn, participants)
    _set_turn(context, turn, [*participants, *_filter_visible(acting)])


def _set_turn(context: CommandContext, turn: Turn, participants: list[Character]) -> None:
    first_id, *other_ids = (character.id for character in participants)
    context.unit_of_work.update_fight(turn=replace(turn, character_id=first_id), shared_turn_ids=tuple(other_ids))


def _filter_visible(characters: list[Character]) -> list[Character]:
    return [character for character in characters if not character.hidden]


def is_current_turn(viewer: Viewer, round_key: int, turn_key: int) -> bool:
    """Return whether a button's keys are current. During a hidden turn, public buttons carry the previous key."""
    fight = viewer.fight
    return (
        fight is not None
        and round_key == viewer.round_key
        and turn_key in (viewer.get_current_turn_key(), fight.public_turn_key)
    )


def handle_next_turn_button(context: CommandContext, round_key: int, turn_key: int) -> CommandResult:
    if not is_current_turn(context.viewer, round_key, turn_key):
        raise UserError("That turn has passed. Use the newest card, or /turn next.")
    return advance_turn(context)


def end_round(context: CommandContext) -> CommandResult:
    rulings.require_no_fatal_rolls(context.viewer)
    if (fight := context.viewer.fight) and (acting := _get_acting_characters(context, fight)):
        context.unit_of_work.record_operation(
            RuleCall(tuple(character.id for character in acting), RuleCallKind.DEATH_SAVE_DUE)
        )
        # their turn ends with the round
        context.unit_of_work.update_fight(
            pending_save_ids=(*fight.pending_save_ids, *(character.id for character in acting))
        )
    result = rounds.end_round(context)
    _begin_next_turn(context, is_new_round=True)
    return result


def handle_end_round_button(context: CommandContext, round_key: int, fight_id: int) -> CommandResult:
    """Handle End round. `fight_id` is 0 on a report from before the fight was announced."""
    if round_key != context.viewer.round_key or fight_id not in (0, context.viewer.rule_context.fight_id):
        raise UserError("That round has ended already. Use the button on the newest card, or /round.")
    return end_round(context)


def _get_acting_characters(context: CommandContext, fight: Fight) -> list[Character]:
    acting_ids = set(fight.acting_character_ids)
    return [character for character in context.unit_of_work.get_active_characters() if character.id in acting_ids]


def end_turn(context: CommandContext, participants: list[Character]) -> None:
    if not participants:
        return
    context.unit_of_work.record_operation(TurnEndOperation(tuple(character.id for character in participants)))
    for character in participants:
        update = context.unit_of_work.get_character_update(character)
        rounds.resolve_missed_save(context, update)
        clock.end_turn(update)
    for bearer in get_turn_effect_updates(context):
        effect_turns.expire_at_turn_end(
            bearer,
            [character.id for character in participants],
            [character.id for character in _filter_visible(participants)],
        )


def start_turn(context: CommandContext, turn: Turn, participants: list[Character]) -> None:
    assert context.viewer.fight
    participant_ids = [character.id for character in participants]
    context.unit_of_work.record_operation(TurnStartOperation(tuple(participant_ids), turn))
    fight = replace(context.viewer.fight, started_turn_ids=(*context.viewer.fight.started_turn_ids, *participant_ids))
    context.unit_of_work.set_fight(fight)
    for character in participants:
        clock.start_turn(context.unit_of_work.get_character_update(character))

    hidden_ids = {character.id for character in context.viewer.get_scene_characters() if character.hidden}

    def is_turn_skipped(mark: TurnReference, ignored_ids: Collection[int] = ()) -> bool:
        marked_turn = None if mark.character_id in ignored_ids else fight.get_turn(mark.character_id)
        marked_character = context.unit_of_work.get_current_character(mark.character_id)
        takes_turns = marked_turn and marked_character and not marked_character.is_dead and not marked_character.retired
        return not takes_turns and (marked_turn or Turn(mark.character_id, mark.initiative)).sort_key <= turn.sort_key

    start = effect_turns.TurnStart(participant_ids, fight.started_turn_ids, is_turn_skipped)
    public_start = effect_turns.TurnStart(
        set(participant_ids) - hidden_ids,
        set(fight.started_turn_ids) - hidden_ids,
        partial(is_turn_skipped, ignored_ids=hidden_ids),
    )
    for bearer in get_turn_effect_updates(context):
        effect_turns.expire_at_turn_start(bearer, start, public_start)


def get_turn_effect_updates(context: CommandContext) -> list[CharacterUpdate]:
    """Return the updates of the characters with an effect that expires at a turn."""
    characters = context.unit_of_work.get_active_characters()
    return [
        context.unit_of_work.get_character_update(character)
        for character in characters
        if character.effects and any(effect.turn for effect in character.effects)
    ]


def _get_remaining_turns(context: CommandContext, fight: Fight) -> list[tuple[Turn, list[Character]]]:
    """Return each remaining turn of this round with its living participants."""
    living = {
        character.id: character for character in context.unit_of_work.get_active_characters() if not character.is_dead
    }
    later_turns = [
        turn
        for turn in fight.order
        if turn.character_id in living and fight.is_turn_upcoming(turn, hidden=living[turn.character_id].hidden)
    ]
    turn_groups = [list(turns) for _, turns in groupby(later_turns, lambda turn: turn.sort_key)]
    return [(turns[0], [living[turn.character_id] for turn in turns]) for turns in turn_groups]


def _begin_next_turn(context: CommandContext, *, is_new_round: bool = False) -> bool:
    """Begin the next visible turn, running hidden turns before it. Return False if none remains in this round."""
    if not context.viewer.is_gm:
        context.unit_of_work.dice.check_all_faces_used()  # later rolls are not the player's
    if (fight := context.viewer.fight) is None:
        return False
    remaining_turns = _get_remaining_turns(context, fight)
    stops_at_hidden = (
        is_new_round
        and context.viewer.is_gm
        and not any(_filter_visible(participants) for _, participants in remaining_turns)
    )
    for turn, participants in remaining_turns:
        start_turn(context, turn, participants)
        if not (
            living := [
                character
                for character in participants
                if not context.unit_of_work.get_character_update(character).character.is_dead
            ]
        ):
            continue
        if stops_at_hidden or _filter_visible(living):
            _set_turn(context, turn, living)
            return True
        for character in living:
            context.unit_of_work.get_character_update(character).add_event(
                "Take its turn now: players already see the next one", kind=EventKind.RULING, secret=True
            )
        end_turn(context, living)
    return False
