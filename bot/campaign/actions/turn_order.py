"""Handlers that add characters to the turn order and remove them."""

import re
from itertools import count

from msgspec.structs import replace

from bot.campaign.actions import fights, turns
from bot.campaign.actions.amount_validation import parse_non_damage_amount
from bot.campaign.actions.default_target import find_owned_in_scene
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import Fight, Turn
from bot.campaign.model.report_options import ExtraButton, ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.variables import INITIATIVE
from bot.rules.dice import amounts
from bot.rules.dice.amounts import Amount
from bot.rules.mechanics import effect_turns

_DECIMAL_INITIATIVE_PATTERN = re.compile(r"-?[0-9]{1,6}\.[0-9]{1,4}")


def add_to_turn_order(context: CommandContext, target: str, initiative: str | None = None) -> CommandResult:
    characters = context.find_targets(target)
    if not context.viewer.is_gm:
        _require_join_permission(context.viewer, characters)
    return insert_turns(context, characters, _parse_initiative(context.viewer, initiative))


def handle_join_button(context: CommandContext, fight_id: int) -> CommandResult:
    fight = context.viewer.announced_fight
    if fight is None or fight.id != fight_id:
        raise UserError("That fight is over. Press Join on the next fight’s card.")
    if not (owned_characters := find_owned_in_scene(context.viewer, lambda character: not character.is_dead)):
        hint = "Add NPCs with /turn add" if context.viewer.is_gm else "Add one with /character add, or ask the GM"
        raise UserError(f"You have no living character here to roll for. {hint}.")
    characters = [character for character in owned_characters if not fight.has_joined(character.id)] or owned_characters
    _require_join_permission(context.viewer, characters)
    return insert_turns(context, characters, None)


def remove_from_turn_order(context: CommandContext, target: str) -> CommandResult:
    characters = context.find_targets(target)
    fight = context.viewer.fight
    order = {turn.character_id: turn for turn in fight.order} if fight else {}
    for character in characters:
        if order.pop(character.id, None) is None:
            raise UserError(f"{character.name} is not in the turn order.")
        context.unit_of_work.get_character_update(character).add_event("Leaves the turn order")
    context.unit_of_work.update_fight(order=tuple(order.values()))
    return CommandResult(ReportOptions("Initiative", Visibility.EVENTS))


def _require_join_permission(viewer: Viewer, characters: list[Character]) -> None:
    for character in characters:
        viewer.require_control(character, "add")
    if (fight := viewer.announced_fight) is None:
        raise UserError("There is no fight to join yet. Wait for the GM to start one.")
    for character in characters:
        if fight.has_joined(character.id):
            raise UserError(f"{character.name} has already rolled initiative. Only the GM can change it.")


def _parse_initiative(viewer: Viewer, text: str | None) -> Amount | float | None:
    if text is None:
        return None
    number = text.strip().replace("−", "-")
    return float(number) if _DECIMAL_INITIATIVE_PATTERN.fullmatch(number) else parse_non_damage_amount(viewer, text)


def _roll_initiative(
    context: CommandContext, character: Character, initiative_input: Amount | float | None
) -> tuple[float, str]:
    """Return the initiative and the text of its breakdown."""
    if isinstance(initiative_input, float):
        return initiative_input, str(initiative_input)
    if initiative_input is None:
        bonus = INITIATIVE.get_value(character)
        initiative_input = parse_non_damage_amount(context.viewer, f"1d20{bonus:+}" if bonus else "1d20")
    roll_result = amounts.roll_total(initiative_input, context.unit_of_work.dice.roll_random, may_be_negative=True)
    # Store a float, the type that is decoded later, because undo with scenes compares the two.
    return float(roll_result.total), roll_result.breakdown or str(roll_result.total)


def insert_turns(
    context: CommandContext, characters: list[Character], initiative_input: Amount | float | None
) -> CommandResult:
    has_fight_card = context.viewer.announced_fight is not None
    are_all_hidden = all(character.hidden for character in characters)
    fight = fights.ensure_fight_open(context, characters) if are_all_hidden else fights.announce_fight(context)
    # a second turn is ordered after the current public turn
    if any(character.id in fight.started_turn_ids and not character.hidden for character in characters):
        fight = fight.restore_public_turn(fight.public_turn)
    # these may take a turn later in this round
    hidden_ids = {character.id for character in characters if character.hidden}
    fight = replace(
        fight,
        started_turn_ids=tuple(
            character_id for character_id in fight.started_turn_ids if character_id not in hidden_ids
        ),
    )
    context.unit_of_work.set_fight(fight)
    order = {turn.character_id: turn for turn in fight.order}
    for group_members in _group_by_shared_turn(characters):
        initiative, breakdown = _roll_initiative(context, group_members[0], initiative_input)
        group = _allocate_group_id(order, group_members)
        for character in group_members:
            order[character.id] = Turn(character.id, initiative, group)
            _defer_effects_if_turn_passed(context, fight, order[character.id], character)
            context.unit_of_work.get_character_update(character).add_event(
                "Joins the turn order", f"initiative {breakdown}"
            )
    new_player_ids = [
        character.id
        for character in characters
        if not character.is_npc and character.id not in fight.joined_character_ids
    ]
    context.unit_of_work.update_fight(
        order=tuple(sorted(order.values(), key=lambda turn: (turn.sort_key, turn.character_id))),
        joined_character_ids=(*fight.joined_character_ids, *new_player_ids),
    )
    # The public report edits an existing card, so it cannot be the response.
    return CommandResult(
        ReportOptions(
            "Initiative", Visibility.EVENTS, respond_privately=has_fight_card, extra_button=ExtraButton.JOIN_FIGHT
        )
    )


def _group_by_shared_turn(characters: list[Character]) -> list[list[Character]]:
    """Group mooks that were added together, separating hidden from visible ones. Other characters are alone."""
    groups: dict[tuple[int, int, bool], list[Character]] = {}
    for character in characters:
        key = (
            (character.group_id, 0, character.hidden)
            if character.mook and character.group_id
            else (0, character.id, False)
        )
        groups.setdefault(key, []).append(character)
    return list(groups.values())


def _allocate_group_id(order: dict[int, Turn], group_members: list[Character]) -> int:
    """Return 0 for one character; otherwise the first unused group ID from the lowest member ID up.

    Starting from that ID makes ties break as they do for individual characters.
    """
    if len(group_members) == 1:
        return 0
    member_ids = {character.id for character in group_members}
    used_group_ids = {turn.group_id for turn in order.values() if turn.character_id not in member_ids}
    return next(number for number in count(min(member_ids)) if number not in used_group_ids)


def _defer_effects_if_turn_passed(context: CommandContext, fight: Fight, turn: Turn, character: Character) -> None:
    if not fight.is_turn_upcoming(turn, hidden=character.hidden):
        for bearer in turns.get_turn_effect_updates(context):
            effect_turns.defer_expiry_to_next_round(bearer, turn.character_id)
