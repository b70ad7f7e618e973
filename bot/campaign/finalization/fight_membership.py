"""Synchronizes the scene's fight with the characters that a command changed, moved or removed."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot.campaign.model.game import Fight
from bot.campaign.model.unit_of_work import UnitOfWork
from bot.campaign.model.viewer import Viewer
from bot.rules.core.character import Status


def sync_fight(unit_of_work: UnitOfWork, changed_ids: Iterable[int]) -> None:
    """Add `changed_ids` and characters with turns to the fight's members, and remove obsolete entries.

    Call this after `UnitOfWork.flush_updates`.
    """
    viewer = unit_of_work.viewer
    if viewer.fight is None:
        return
    characters = viewer.game.characters
    fight = apply_turn_moves(unit_of_work, viewer.fight)
    if fight.order:
        fight = _remove_absent_turns(viewer, fight)
    candidate_ids = [*changed_ids, *[turn.character_id for turn in fight.order]]
    if joining_members := _find_joining_members(unit_of_work, fight, candidate_ids):
        fight = replace(fight, members=fight.members | joining_members)
    if unit_of_work.removed_ids:
        members = {character_id: state for character_id, state in fight.members.items() if character_id in characters}
        fight = replace(fight, members=members)
    if fight.pending_save_ids:
        dying_ids = tuple(
            character_id
            for character_id in fight.pending_save_ids
            if character_id in characters and characters[character_id].is_publicly_dying
        )
        fight = replace(fight, pending_save_ids=dying_ids)
    fight = _sync_public_turn(unit_of_work, fight)
    damaged_ids = get_damaged_player_ids(unit_of_work)
    fight = replace(fight, damaged_character_ids=tuple(dict.fromkeys([*fight.damaged_character_ids, *damaged_ids])))
    if fight != viewer.fight:
        unit_of_work.set_fight(fight)


def get_damaged_player_ids(unit_of_work: UnitOfWork) -> list[int]:
    return [
        character_id
        for character_id, update in unit_of_work.updates.items()
        if update.damage_taken and not update.character.is_npc
    ]


def apply_turn_moves(unit_of_work: UnitOfWork, fight: Fight) -> Fight:
    """Return `fight` with the rules' initiative moves applied.

    If the turn advanced, the character dropped during their own turn or outside any turn, so no move applies.
    """
    for character_id, update in unit_of_work.updates.items():
        if not update.moves_before_current_turn:
            continue
        original_fight = unit_of_work.get_original_viewer(None).fight
        if original_fight and (original_fight.round, original_fight.turn) == (fight.round, fight.turn):
            fight = fight.move_before_current_turn(character_id, unit_of_work.action_id, hidden=update.character.hidden)
    return fight


def _remove_absent_turns(viewer: Viewer, fight: Fight) -> Fight:
    """Return `fight` without the turns of characters who were removed or are in another scene."""
    characters = viewer.game.characters
    scene_turns = [
        turn
        for turn in fight.order
        if turn.character_id in characters and characters[turn.character_id].scene_id == viewer.scene_id
    ]
    # A character whose turn is dropped because they are in another scene may rejoin when they return.
    absent_ids = {turn.character_id for turn in fight.order} - {turn.character_id for turn in scene_turns}
    joined_ids = tuple(character_id for character_id in fight.joined_character_ids if character_id not in absent_ids)
    return replace(fight, order=tuple(scene_turns), joined_character_ids=joined_ids)


def _sync_public_turn(unit_of_work: UnitOfWork, fight: Fight) -> Fight:
    """Make the current turn public if a visible character takes it; otherwise keep the previous public turn."""
    if fight.turn is None or fight.turn.key == fight.public_turn_key:
        return fight
    characters, key = unit_of_work.viewer.game.characters, fight.turn.key
    acting_ids = {fight.turn.character_id, *(turn.character_id for turn in fight.order if turn.key == key)}
    if any(
        character_id in acting_ids and character_id in characters and not characters[character_id].hidden
        for character_id in fight.turn_participant_ids
    ):
        return replace(fight, public_turn_key=key)
    original_fight = unit_of_work.get_original_viewer(None).fight
    if original_fight and original_fight.turn == fight.turn and original_fight.public_turn not in fight.order:
        return fight.restore_public_turn(original_fight.public_turn)  # the order no longer records its position
    return fight


def _find_joining_members(
    unit_of_work: UnitOfWork, fight: Fight, character_ids: Iterable[int]
) -> dict[int, tuple[int, Status]]:
    """Return the original HP and status of each of `character_ids` that joins `fight`.

    A character created by this command is recorded at full HP.
    """
    viewer = unit_of_work.viewer
    joining_members = {}
    for character_id in character_ids:
        if character_id in fight.members or character_id in unit_of_work.removed_ids:
            continue
        before = unit_of_work.original_game.characters.get(character_id)
        after = viewer.game.characters[character_id]
        if after.scene_id == viewer.scene_id and fight.can_admit(before or after):
            joining_members[character_id] = (before.hp, before.status) if before else (after.max_hp, Status.ABLE)
    return joining_members
