"""The button rows of a card: one for characters who are down, one for the turn, and one for the action.

A button that applies to several characters is shown once, and opens a menu of them.
"""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import batched
from typing import NamedTuple

from discord import ButtonStyle

from bot.campaign.model.game import FightVisibility
from bot.campaign.model.report_options import ExtraButton
from bot.campaign.model.reports import Report, ReportSection
from bot.campaign.model.viewer import Viewer
from bot.rules.core.character import Character, Status
from bot.rules.core.value_types import Feature
from bot.views import buttons, care_buttons, routes
from bot.views.pagination import (
    MAX_MENU_OPTIONS,
    MAX_ROW_BUTTONS,
    MAX_UNWRAPPED_BUTTONS,
    Block,
    Button,
    Document,
    SelectMenu,
)

_PLAIN_CARD_BUTTONS = (ExtraButton.NOTHING, ExtraButton.ADJUST)  # cards of rests, scenes and fights have the others


class ChoiceGroup(StrEnum):
    """The `group` of a `routes.ChooseCharacter`. The value of a `Reaction` is a group too."""

    CONCENTRATION = "focus"
    ALL_REACTIONS = "react"


class CharacterChoice(NamedTuple):
    """One character's button."""

    group: str
    option_label: str  # in a menu; starts with the character's name
    button: Button


def build_public_rows(viewer: Viewer, report: Report) -> list[list[Button]]:
    """Return the rows of the public card of `report`. `viewer` must be in the report's scene, if that still exists."""
    characters = buttons.get_reported_characters(viewer, report)
    turn_row = buttons.build_offered_buttons(viewer, report, characters)
    if viewer.scene_id == report.scene_id and (report.sections or report.fight_id or report.is_round_report):
        turn_row += buttons.build_turn_buttons(viewer, has_round_effects=_has_round_effects(viewer, report))
    view_buttons = [buttons.build_view_button(report)] if report.has_view_button else []
    controls = [*buttons.build_adjust_buttons(report), *view_buttons, *buttons.build_undo_buttons(report)]
    first_aid_row = _merge_choices(viewer, report, list(_iterate_first_aid_choices(viewer, characters)))
    action_row = _build_action_row(viewer, report, report.sections, controls)
    return [row for row in (first_aid_row, *_arrange_rows(report, turn_row, action_row)) if row]


def build_gm_rows(viewer: Viewer, report: Report, *, is_standalone: bool) -> list[list[Button]]:
    """Return the rows of the GM's card. Unless `is_standalone`, it omits the public card's controls and reactions."""
    turn_row, controls = [], []
    if is_standalone:
        if viewer.scene_id == report.scene_id and (report.sections or report.is_round_report):
            turn_row = buttons.build_turn_buttons(viewer)
        controls = [*buttons.build_adjust_buttons(report), *buttons.build_undo_buttons(report)]
    sections = [section for section in report.sections if is_standalone or section.summary.is_npc]
    return [
        row for row in _arrange_rows(report, turn_row, _build_action_row(viewer, report, sections, controls)) if row
    ]


def _arrange_rows(report: Report, turn_row: list[Button], action_row: list[Button]) -> list[list[Button]]:
    """Return `turn_row` and `action_row`, as one row if they fit on a phone. A card within a turn omits Heal to fit."""
    single_row = [*turn_row, *action_row]
    if not any(section.is_turn for section in report.sections):
        single_row = [button for button in single_row if not isinstance(button.route, routes.OpenHealForm)]
    return [single_row] if len(single_row) <= MAX_UNWRAPPED_BUTTONS else [turn_row, action_row]


def _has_public_fight(viewer: Viewer) -> bool:
    return viewer.fight is not None and viewer.fight.visibility is not FightVisibility.UNSEEN


def _has_round_effects(viewer: Viewer, report: Report) -> bool:
    """Return whether ending a round would affect any character in `report`."""
    if report.has_view_button and not _has_public_fight(viewer):  # such as the end of a fight or a time advance
        return False
    for section in report.sections:
        summary = section.summary
        needs_death_saves = summary.status is Status.DYING and viewer.rules.has_feature(Feature.DEATH_SAVES)
        if summary.bleeding or needs_death_saves or (summary.effects and report.extra_button in _PLAIN_CARD_BUTTONS):
            return True
    return False


def _build_action_row(
    viewer: Viewer, report: Report, sections: Sequence[ReportSection], controls: list[Button]
) -> list[Button]:
    """Return Concentration, the reactions of `sections` and `controls`. Reactions that overflow share one button."""
    concentration_buttons = _merge_choices(viewer, report, list(_iterate_concentration_choices(viewer, report)))
    reaction_buttons = _merge_choices(viewer, report, list(_iterate_reaction_choices(viewer, report, sections)))
    if len(concentration_buttons) + len(reaction_buttons) + len(controls) > MAX_ROW_BUTTONS:
        route = routes.ChooseCharacter(report.id, ChoiceGroup.ALL_REACTIONS, viewer.round_key)
        reaction_buttons = [Button("React", route, ButtonStyle.primary)]
    return [*concentration_buttons, *reaction_buttons, *controls]


def _merge_choices(viewer: Viewer, report: Report, choices: list[CharacterChoice]) -> list[Button]:
    """Return one button for each group of `choices`: its only button, or one that opens a menu."""
    buttons_by_group: dict[str, Button] = {}
    for group, _, button in choices:
        if group in buttons_by_group:
            button = button._replace(route=routes.ChooseCharacter(report.id, group, viewer.round_key))
        buttons_by_group[group] = button
    return list(buttons_by_group.values())


def _can_control(viewer: Viewer, character: Character) -> bool:
    return viewer.user_id is None or viewer.is_gm or character.owner_id == viewer.user_id


def _iterate_first_aid_choices(viewer: Viewer, characters: Sequence[Character]) -> Iterator[CharacterChoice]:
    for character in buttons.filter_needing_aid(viewer, characters):
        for button in buttons.build_first_aid_row(viewer, character):
            yield CharacterChoice(button.route.prefix, character.name, button)
    if not _has_public_fight(viewer):  # care has no effect in rounds
        for character in characters:
            for button in care_buttons.build_tend_buttons(viewer, character):
                yield CharacterChoice(button.route.prefix, character.name, button)


def _iterate_concentration_choices(viewer: Viewer, report: Report) -> Iterator[CharacterChoice]:
    for character in buttons.get_reported_characters(viewer, report):
        for check in character.concentration_checks:
            if check.action_id == report.id and (viewer.is_gm or not check.secret) and _can_control(viewer, character):
                route = routes.RollConcentrationSave(character.id, check.action_id, check.sequence_number)
                button = Button("Concentration", route, ButtonStyle.primary)
                yield CharacterChoice(ChoiceGroup.CONCENTRATION, f"{character.name} · DC {check.dc}", button)


def _iterate_reaction_choices(
    viewer: Viewer, report: Report, sections: Sequence[ReportSection]
) -> Iterator[CharacterChoice]:
    for section in sections:
        for reaction in section.reactions:
            character = viewer.game.characters.get(section.summary.id)
            if character and _can_control(viewer, character):
                route = routes.UseReaction(report.id, character.id, reaction)
                button = Button(reaction.label, route, ButtonStyle.primary)
                yield CharacterChoice(reaction, f"{character.name} · {reaction.label}", button)


def list_choices(viewer: Viewer, report: Report, route: routes.ChooseCharacter) -> list[CharacterChoice]:
    """Return the choices in `route.group` that `viewer` may now use. First aid expires with `route.round_key`."""
    choices = list(_iterate_reaction_choices(viewer, report, report.sections))
    if route.group == ChoiceGroup.ALL_REACTIONS:
        return choices
    choices += _iterate_concentration_choices(viewer, report)
    if route.round_key == viewer.round_key or route.group == routes.AvoidDeath.prefix:
        choices += _iterate_first_aid_choices(viewer, buttons.get_reported_characters(viewer, report))
    return [choice for choice in choices if choice.group == route.group]


def list_hit_die_choices(viewer: Viewer) -> list[CharacterChoice]:
    return [
        CharacterChoice("", character.name, Button("Spend a hit die", routes.SpendCharacterHitDie(character.id)))
        for character in viewer.get_visible_characters()
        if not character.is_npc
        and _can_control(viewer, character)
        and viewer.rules.recovery.can_spend_hit_dice(character)
    ]


def build_choice_menu(choices: list[CharacterChoice], route: routes.PagedRoute | None = None) -> Document:
    """Return menus of `choices`. Each option's value is the `custom_id` of the button that it stands for."""
    labels = {choice.button.label for choice in choices}
    menus = [
        SelectMenu(
            "Pick a character",
            routes.SelectCharacter(index),
            {choice.button.route.custom_id: choice.option_label for choice in batch},
        )
        for index, batch in enumerate(batched(choices, MAX_MENU_OPTIONS, strict=False))
    ]
    title = f"{labels.pop()}: for whom?" if len(labels) == 1 else "Which reaction?"
    return Document(title, [Block([], [menu]) for menu in menus], route)
