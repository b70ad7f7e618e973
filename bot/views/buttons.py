"""Builders of a card's buttons, from the current game state."""

from collections.abc import Sequence

from discord import ButtonStyle

from bot.campaign.actions.combat import AID_ATTEMPT, SAVE_ATTEMPT
from bot.campaign.model.report_options import ExtraButton, UndoDirection
from bot.campaign.model.reports import Report
from bot.campaign.model.viewer import Viewer
from bot.campaign.reporting.report_builder import is_save_due
from bot.rules.core.character import Character, PrivateRoll, RollState
from bot.rules.mechanics import private_rolls
from bot.views import routes
from bot.views.markdown import truncate_text
from bot.views.pagination import MAX_BLOCK_ROWS, MAX_ROW_BUTTONS, Button, ComponentRow

_MAX_NAME_LENGTH = 16


def _build_name_tag(character: Character, roll_id: int, roll_number: int = 0) -> Button:
    """Return a disabled button that labels a row with `character.name` and any nonzero `roll_number`."""
    name = truncate_text(character.name, _MAX_NAME_LENGTH)
    return Button(
        f"{name}, roll {roll_number}" if roll_number else name, routes.NameTag(character.id, roll_id), disabled=True
    )


def get_reported_characters(viewer: Viewer, report: Report) -> list[Character]:
    """Return the current state of each distinct character in `report`, omitting removed characters."""
    characters = viewer.game.characters
    character_ids = dict.fromkeys(section.summary.id for section in report.sections)
    return [characters[character_id] for character_id in character_ids if character_id in characters]


def filter_needing_aid(viewer: Viewer, characters: Sequence[Character]) -> list[Character]:
    """Return the player characters in `characters` who can receive first aid or escape death."""
    health, dying = viewer.rules.health, viewer.rules.dying
    return [
        character
        for character in characters
        if not character.is_npc and (health.needs_aid(character) or dying.can_escape_death(character))
    ]


def build_first_aid_rows(viewer: Viewer, characters: Sequence[Character]) -> list[ComponentRow]:
    """Return death save and Stabilize rows for the player characters in `characters`.

    The public viewer gets every button; a member gets only those that they may use.
    """
    dying = viewer.rules.dying
    characters_needing_aid = filter_needing_aid(viewer, characters)
    if len(characters_needing_aid) > MAX_BLOCK_ROWS:
        if viewer.is_gm or not any(is_save_due(viewer, character) for character in characters_needing_aid):
            return []
        return [[Button(dying.save_name, routes.RollDeathSave(0, 0, viewer.round_key), ButtonStyle.danger)]]
    rows: list[ComponentRow] = []
    for character in characters_needing_aid:
        if row := build_first_aid_row(viewer, character):
            rows.append([*row, _build_name_tag(character, 0)] if len(characters_needing_aid) > 1 else row)
    return rows


def build_first_aid_row(viewer: Viewer, character: Character) -> list[Button]:
    dying = viewer.rules.dying
    game = viewer.game
    can_use_all = viewer.user_id is None or viewer.is_gm
    row = []
    if can_use_all or character.owner_id == viewer.user_id:
        if is_save_due(viewer, character):
            save_route = routes.RollDeathSave(
                character.id, game.get_attempt_count(SAVE_ATTEMPT, character.id), viewer.round_key
            )
            row.append(Button(dying.save_name, save_route, ButtonStyle.danger))
        if dying.can_escape_death(character):
            row.append(Button(dying.death_escape_label, routes.AvoidDeath(character.id), ButtonStyle.primary))
    if viewer.rules.health.needs_aid(character) and (can_use_all or _can_give_first_aid(viewer)):
        aid_route = routes.StabilizeCharacter(
            character.id, game.get_attempt_count(AID_ATTEMPT, character.id), viewer.round_key
        )
        row.append(Button("Stabilize", aid_route, ButtonStyle.success))
    return row


def _can_give_first_aid(viewer: Viewer) -> bool:
    has_given_aid = viewer.fight is not None and viewer.user_id in viewer.fight.first_aid_user_ids
    return not has_given_aid and any(character.is_awake for character in viewer.get_owned_characters())


def build_adjust_buttons(report: Report) -> list[Button]:
    return [Button("Adjust", routes.OpenAdjustment(report.id))] if report.extra_button is ExtraButton.ADJUST else []


def split_into_rows(buttons: list[Button]) -> list[ComponentRow]:
    return [buttons[start : start + MAX_ROW_BUTTONS] for start in range(0, len(buttons), MAX_ROW_BUTTONS)]


def build_reveal_effect_buttons(character: Character, min_action_id: int = 0) -> list[Button]:
    """Return a GM's Reveal button for each secret effect of `character` whose ID is at least `min_action_id`."""
    secret_effects = [effect for effect in character.effects if effect.secret and effect.id >= min_action_id]
    return [
        Button(
            "Reveal" if len(secret_effects) == 1 else f"Reveal {effect.name}",
            routes.RevealEffect(character.id, effect.id),
        )
        for effect in secret_effects
    ]


def build_offered_buttons(viewer: Viewer, report: Report, characters: Sequence[Character]) -> list[Button]:
    if report.extra_button is ExtraButton.JOIN_SCENE and viewer.scene:
        return [Button("Join", routes.JoinScene(viewer.scene.id), ButtonStyle.success)]
    if report.extra_button is ExtraButton.JOIN_FIGHT:
        fight = viewer.announced_fight
        if fight:
            return [Button("Join", routes.JoinFight(fight.id), ButtonStyle.success)]
    if report.extra_button is ExtraButton.HIT_DIE and any(
        character.owner_id and viewer.rules.recovery.can_spend_hit_dice(character) for character in characters
    ):
        return [Button("Spend a hit die", routes.SpendHitDie(), ButtonStyle.success)]
    return []


def build_turn_buttons(viewer: Viewer, *, has_round_effects: bool = False, is_board: bool = False) -> list[Button]:
    """Return Hit, Heal and Next turn during a turn, Next turn before the first, or otherwise End round if it applies.

    With `is_board`, Hit and Heal need no turn, and a turn order also gets End round.
    """
    fight, turn_key = viewer.fight, viewer.get_current_turn_key()
    has_form_buttons = bool(viewer.get_acting_characters()) or (
        is_board and any(not character.is_dead for character in viewer.get_visible_characters())
    )
    row = []
    if has_form_buttons:
        row += [
            Button("Hit", routes.OpenHitForm(viewer.round_key, turn_key), ButtonStyle.danger),
            Button("Heal", routes.OpenHealForm(), ButtonStyle.success),
        ]
    ordered_characters = (viewer.game.characters.get(turn.character_id) for turn in (fight.order if fight else ()))
    if any(
        character and not (character.is_dead or character.retired) and (viewer.is_gm or not character.hidden)
        for character in ordered_characters
    ):
        row.append(Button("Next turn", routes.AdvanceTurn(viewer.round_key, turn_key), ButtonStyle.primary))
        if is_board:
            row.append(_build_end_round_button(viewer, ButtonStyle.secondary))
    elif viewer.announced_fight or has_round_effects:
        row.append(_build_end_round_button(viewer, ButtonStyle.primary))
    return row


def _build_end_round_button(viewer: Viewer, style: ButtonStyle) -> Button:
    fight = viewer.announced_fight
    return Button("End round", routes.EndRound(viewer.round_key, fight.id if fight else 0), style)


def build_undo_buttons(report: Report) -> list[Button]:
    if report.undo_direction is UndoDirection.UNDO and report.id:  # `report.id` is 0 for the copy in a fight's thread
        return [Button("Redo", routes.RedoAction(report.id))]
    return [Button("Undo", routes.UndoAction(report.id))] if report.is_undoable else []


def build_view_button(report: Report) -> Button:
    return Button("View", routes.ShowSecrets(report.id))


def build_roll_buttons(
    viewer: Viewer, character: Character, roll: PrivateRoll, *, show_name: bool, roll_number: int
) -> list[Button]:
    """Return the buttons that resolve `roll`.

    `roll_number` distinguishes the rolls of `character`, and is 0 if there is only one.
    """
    route_ids = (character.id, roll.id)
    row = []
    if roll.state is RollState.REQUESTED:
        answers = viewer.rules.get_roll_component(roll).get_prompt_choices(character, roll).items()
        row += [
            Button(label, routes.AnswerRuling(*route_ids, subject), ButtonStyle.primary) for subject, label in answers
        ]
    else:
        if roll.state is RollState.FATAL:
            row.append(Button("Confirm", routes.ConfirmRoll(*route_ids), ButtonStyle.danger))
        if roll.state is RollState.ROLLED:
            row.append(Button("Reveal", routes.RevealRoll(*route_ids), ButtonStyle.primary))
        if private_rolls.can_reroll(roll):
            row += [
                Button("Reroll", routes.RerollResult(*route_ids)),
                Button("Choose", routes.ListRollResults(*route_ids)),
            ]
    return [*row, _build_name_tag(character, roll.id, roll_number)] if show_name and row else row
