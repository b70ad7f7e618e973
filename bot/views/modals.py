"""Builders of the Hit, Heal, Apply roll and Adjust modals."""

from typing import Any

import discord

from bot.campaign.actions.adjustment_parser import CHANGE_LABELS, ChangeKind
from bot.campaign.actions.adjustments import AdjustmentChoices
from bot.campaign.model.game import PLAYERS_HIT
from bot.campaign.model.viewer import Viewer
from bot.parsers.dice_messages.labels import RollKind
from bot.parsers.dice_messages.results import MessageRollResult
from bot.rules.core.character import Character
from bot.rules.core.value_types import HealingSource
from bot.views import routes
from bot.views.markdown import truncate_text
from bot.views.pagination import MAX_MENU_OPTIONS

MAX_FIELD_LENGTHS = frozendict(
    {
        "amount": 200,
        "type": 40,
        "source": 20,
        "character": 20,
        "effect": 20,
        "target": 4_000,
        "skip_defences": 4,
        "change": 20,
        "target_id": 20,
        "destination": 200,
        "destination_id": 20,
        "target_ids": 21 * MAX_MENU_OPTIONS,
        "attack": 20,
        "recent_amount": 100,
        "end_turn": 4,
    }
)
HIT_EFFECT = "hit"  # the only effect in the Apply roll modal that is not a healing source


def build_hit_modal(characters: list[Character]) -> discord.ui.Modal:
    fields = {
        "Damage": build_text_input("amount", "12, or 2d6+3"),
        "Type": build_text_input("type", "slashing", required=False),
    }
    return _build_character_modal("Hit", routes.SubmitHit(characters[0].id), characters, fields)


def build_heal_modal(characters: list[Character]) -> discord.ui.Modal:
    sources = [discord.SelectOption(label=source.capitalize(), value=source) for source in HealingSource]
    fields: dict[str, discord.ui.Item[Any]] = {
        "Amount": build_text_input("amount", "8, or 2d4+2"),
        "Source": discord.ui.Select(custom_id="source", options=sources),
    }
    return _build_character_modal("Heal", routes.SubmitHealing(characters[0].id), characters, fields)


def _get_default_effect(viewer: Viewer, kind: RollKind) -> str | None:
    """Return the preselected effect for `kind`.

    The healing source determines what is cured, so `RollKind.HEALING` has a default only if /heal assumes a spell.
    """
    return {
        RollKind.DAMAGE: HIT_EFFECT,
        RollKind.HEALING: HealingSource.SPELL if viewer.rules.health.defaults_to_spell_healing else None,
        RollKind.POTION: HealingSource.POTION,
        RollKind.TEMPORARY_HP: HealingSource.TEMPORARY,
    }[kind]


def build_apply_roll_modal(viewer: Viewer, result: MessageRollResult) -> discord.ui.Modal:
    """Return the Apply roll modal, prefilled from `result`. Targets are free text, so it lists no characters."""
    is_damage = result.kind is RollKind.DAMAGE
    default_effect = _get_default_effect(viewer, result.kind)
    labels = {HIT_EFFECT: "Hit"} | {source.value: f"Heal: {source}" for source in HealingSource}
    effects = [
        discord.SelectOption(label=label, value=effect, default=effect == default_effect)
        for effect, label in labels.items()
    ]
    amount = build_text_input("amount", "12, or 7 slashing + 4 fire")
    target = build_text_input("target", "Goblin 1-3, Ogre")
    amount.default = result.amount or None
    can_hit_only_owned = not viewer.is_gm and not PLAYERS_HIT.is_enabled(viewer.rule_context.settings)
    if can_hit_only_owned and is_damage:
        owned_characters = viewer.get_owned_characters()
        if len(owned_characters) == 1:
            target.default = owned_characters[0].name  # the only permitted target
    fields: dict[str, discord.ui.Item[Any]] = {
        "Damage" if is_damage else "Healing": amount,
        "Hit or heal": discord.ui.Select(custom_id="effect", options=effects, placeholder="Pick the healing’s source"),
        "Targets": target,
    }
    if is_damage:
        fields["Skip defences"] = discord.ui.Checkbox(custom_id="skip_defences", default=result.skip_defences)
    return build_modal("Apply roll", routes.SubmitAppliedRoll(), fields)


def build_adjust_modal(action_id: int, choices: AdjustmentChoices) -> discord.ui.Modal:
    """Return the Adjust modal for the hit of `action_id`. No field is required."""
    changes = [discord.SelectOption(label=label, value=value) for value, label in CHANGE_LABELS.items()]
    changes.append(discord.SelectOption(label="Amount", value=ChangeKind.AMOUNT.value))
    fields: dict[str, discord.ui.Item[Any]] = {
        "Change": discord.ui.Select(custom_id="change", options=changes, min_values=0, required=False),
        "Amount": build_text_input("amount", "Less: -5, -1d10. New: 9 fire", required=False),
    }
    if len(choices.targets) > 1:
        fields["Target"] = _build_character_field("target", choices.targets, choices.default_target)
    if choices.destinations:
        fields["Move to"] = _build_character_field("destination", choices.destinations, None)
    return build_modal("Adjust the hit", routes.SubmitAdjustment(action_id), fields)


def _build_character_field(name: str, characters: list[Character], default: Character | None) -> discord.ui.Item[Any]:
    """Return an optional select `<name>_id`, or a text input `name` if `characters` exceeds `MAX_MENU_OPTIONS`."""
    if len(characters) > MAX_MENU_OPTIONS:
        return build_text_input(name, "A character’s name", required=False, default=default.name if default else None)
    options = [
        discord.SelectOption(
            label=truncate_text(character.name, 100), value=str(character.id), default=character is default
        )
        for character in characters
    ]
    return discord.ui.Select(custom_id=f"{name}_id", options=options, min_values=0, required=False)


def build_text_input(
    name: str, placeholder: str, *, required: bool = True, default: str | None = None
) -> discord.ui.TextInput[Any]:
    return discord.ui.TextInput(
        custom_id=name,
        placeholder=placeholder,
        required=required,
        default=default or None,
        max_length=MAX_FIELD_LENGTHS[name],
    )


def _build_character_modal(
    verb: str, route: routes.Route, characters: list[Character], fields: dict[str, Any]
) -> discord.ui.Modal:
    """Return a modal with `fields`, preceded by a character select if there are several `characters`."""
    first_character = characters[0]
    title = verb if len(characters) > 1 else truncate_text(f"{verb} {first_character.name}", 45)
    if len(characters) > 1:
        options = [
            discord.SelectOption(label=truncate_text(character.name, 100), value=str(character.id))
            for character in characters
        ]
        fields = {"Character": discord.ui.Select(custom_id="character", options=options[:MAX_MENU_OPTIONS])} | fields
    return build_modal(title, route, fields)


def build_modal(title: str, route: routes.Route, fields: dict[str, Any]) -> discord.ui.Modal:
    modal = discord.ui.Modal(title=title, custom_id=route.custom_id)
    for label, field in fields.items():
        modal.add_item(discord.ui.Label(text=label, component=field))
    modal.stop()  # the submission is routed by `custom_id`, so discord.py need not store the modal
    return modal
