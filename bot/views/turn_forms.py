"""Builders of the modals that the Hit and Heal buttons open.

Each takes `values`, the fields of a refused submission by `custom_id`, and restores them.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import discord

from bot.campaign.actions.turn_ending_hit import get_turn_identifier
from bot.campaign.actions.turns import format_turn_name
from bot.campaign.model.viewer import Viewer
from bot.campaign.queries import form_choices
from bot.rules.core.character import Character
from bot.rules.core.value_types import HealingSource
from bot.rules.core.variables import AC
from bot.views import routes
from bot.views.markdown import truncate_text
from bot.views.modals import build_modal, build_text_input
from bot.views.pagination import MAX_MENU_OPTIONS

_MAX_OPTION_LENGTH = 100
_MAX_TITLE_LENGTH = 45


def build_hit_form(viewer: Viewer, recent_amounts: Sequence[str], values: Mapping[str, str]) -> discord.ui.Modal:
    fields = {"Targets": _build_targets_field(viewer, form_choices.list_hit_targets(viewer), values)}
    if attack_field := _build_attack_field(viewer, recent_amounts, values):
        fields["Attack"] = attack_field
    placeholder = "Replaces the attack: 12, or 2d6+3 fire" if attack_field else "12, or 2d6+3 slashing"
    fields["Damage"] = build_text_input("amount", placeholder, required=not attack_field, default=values.get("amount"))
    title = "Hit"
    if acting_characters := viewer.get_acting_characters():
        fields["End turn"] = discord.ui.Checkbox(custom_id="end_turn", default=bool(values.get("end_turn")))
        title = truncate_text(f"Hit · {format_turn_name(acting_characters)}", _MAX_TITLE_LENGTH)
    return build_modal(title, routes.SubmitHitForm(*get_turn_identifier(viewer)), fields)


def build_heal_form(viewer: Viewer, values: Mapping[str, str]) -> discord.ui.Modal:
    requires_source = not viewer.rules.health.defaults_to_spell_healing
    placeholder = "8, 2d4+2 or full" if requires_source else "8, 2d4+2, full or 5 temporary"
    fields = {
        "Targets": _build_targets_field(viewer, form_choices.list_healing_targets(viewer), values),
        "Amount": build_text_input("amount", placeholder, default=values.get("amount")),
    }
    if requires_source:
        sources = [
            discord.SelectOption(label=source.capitalize(), value=source, default=source == values.get("source"))
            for source in HealingSource
        ]
        fields["Source"] = discord.ui.Select(
            custom_id="source", options=sources, placeholder="It decides what is cured"
        )
    return build_modal("Heal", routes.SubmitHealForm(), fields)


def _build_targets_field(
    viewer: Viewer, characters: list[Character], values: Mapping[str, str]
) -> discord.ui.Item[Any]:
    """Return the select `target_ids`, or the text input `target` if `characters` exceeds `MAX_MENU_OPTIONS`."""
    selected_ids = values.get("target_ids", "").split(",")
    if len(characters) > MAX_MENU_OPTIONS or values.get("target"):
        selected_names = ", ".join(character.name for character in characters if str(character.id) in selected_ids)
        return build_text_input("target", "Goblin 1-3, Ogre", default=values.get("target") or selected_names)
    options = [
        discord.SelectOption(
            label=truncate_text(_format_target_label(viewer, character), _MAX_OPTION_LENGTH),
            value=str(character.id),
            default=str(character.id) in selected_ids or len(characters) == 1,
        )
        for character in characters
    ]
    return discord.ui.Select(
        custom_id="target_ids", options=options, max_values=len(options), placeholder="Pick one or more"
    )


def _format_target_label(viewer: Viewer, character: Character) -> str:
    """Return `character.name`, followed by the health and AC that `viewer` may see."""
    summary = viewer.summarize_character(character)
    parts = [character.name]
    if summary.hp is not None:
        parts.append(f"{summary.hp}/{summary.max_hp} {summary.unit}")
    if summary.hp is None or not character.is_awake:
        parts.append(summary.condition_label)
    if viewer.is_gm and not AC.is_assumed(character):
        parts.append(AC.format_fact(character))
    if character.hidden:
        parts.append("hidden")
    return " · ".join(filter(None, parts))


def _build_attack_field(
    viewer: Viewer, recent_amounts: Sequence[str], values: Mapping[str, str]
) -> discord.ui.Item[Any] | None:
    """Return a GM's select `attack` or a player's select `recent_amount`, or None if it would be empty."""
    if viewer.is_gm:
        name, attacks = "attack", form_choices.list_turn_attacks(viewer)[:MAX_MENU_OPTIONS]
        labels_by_value = {
            form_choices.build_attack_key(damage, index): label for index, (label, damage) in enumerate(attacks)
        }
    else:
        name = "recent_amount"
        labels_by_value = {amount: amount for amount in recent_amounts if len(amount) <= _MAX_OPTION_LENGTH}
    if not labels_by_value:
        return None
    is_only_attack = viewer.is_gm and len(labels_by_value) == 1 and name not in values
    options = [
        discord.SelectOption(
            label=truncate_text(label, _MAX_OPTION_LENGTH),
            value=value,
            default=is_only_attack or value == values.get(name),
        )
        for value, label in labels_by_value.items()
    ]
    return discord.ui.Select(
        custom_id=name, options=options, min_values=0, required=False, placeholder="Pick one, or type the damage below"
    )
