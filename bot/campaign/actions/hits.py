"""Handler of /hit: authorizes the caller, and parses and applies the damage."""

from msgspec.structs import replace

from bot.campaign.actions import fights
from bot.campaign.actions.amount_validation import warn_about_custom_types
from bot.campaign.actions.hit_application import apply_target_hit
from bot.campaign.model.attack_labels import extract_label_damage
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.commands import ApplyHit
from bot.campaign.model.game import PLAYERS_HIT
from bot.campaign.model.name_normalization import normalize_text
from bot.campaign.model.operations import TargetHit
from bot.campaign.model.report_options import ExtraButton, ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.save_rules import HitSave
from bot.rules.core.value_types import Damage, DamageScale
from bot.rules.dice import amounts
from bot.rules.dice.amounts import CRITICAL, HALF, KNOWN_TAGS, Amount
from bot.rules.mechanics import damage_parser, hit_saves, save_parser
from bot.rules.mechanics.defences import get_bypass_tags
from bot.rules.mechanics.reactions import list_reactions

_MAX_SUGGESTED_AMOUNT_LENGTH = 100  # Discord's limit for the value of a choice


def hit_targets(context: CommandContext, command: ApplyHit) -> CommandResult:
    target_characters = context.find_targets(command.target)
    if command.has_entered_dice:
        _require_dice_entry_permission(context.viewer, target_characters)
    for character in target_characters:
        require_hit_permission(context.viewer, character)
        if command.skip_defences and not context.viewer.is_gm and character.owner_id != context.viewer.user_id:
            raise UserError(f"Only the GM can skip {character.name}’s defences. Untick Skip defences, or ask the GM.")
    halved_characters = context.find_targets(command.half_damage_target) if command.half_damage_target else []
    halved_by_id = {character.id: character for character in halved_characters}
    if unmatched_ids := halved_by_id.keys() - {character.id for character in target_characters}:
        name = halved_by_id[min(unmatched_ids)].name
        raise UserError(f"{name} is named in half but not in target. Name everyone who is hit in target.")
    label_damage = extract_label_damage(context.viewer, command.damage)
    entered_amount = command.damage if label_damage is None else label_damage
    damage_text, save = save_parser.split_save(context.viewer.rules, entered_amount, command.save)
    amount = parse_hit_damage(context, target_characters, damage_text, command.damage_type)
    if save and HALF in amount.tags:  # equivalent to naming every target in `half`
        amount = amount._replace(tags=tuple(tag for tag in amount.tags if tag != HALF))
        halved_by_id = {character.id: character for character in target_characters}
    if command.is_critical and CRITICAL not in amount.tags:
        amount = amount._replace(tags=(*amount.tags, CRITICAL))
    immediate_amount, damage_effects = damage_parser.extract_effects(context.viewer.rules, amount, is_halved=False)
    damage_roll = damage_parser.roll_damage(
        context.viewer.rules, immediate_amount, context.unit_of_work.dice.roll_random
    )
    kind = "Critical hit" if CRITICAL in amount.tags else "Hit"
    immediate_labels = (
        [f"{damage_roll.total:,} {damage_roll.label}".strip()] if damage_roll.total or not damage_effects else []
    )
    title = f"{kind} for {' and '.join([*immediate_labels, *(effect.damage for effect in damage_effects)])}"
    if save:
        title += f", DC {save.dc} {save.label}{' negates' if save.negates else ''}"
    critical_note = damage_parser.format_critical_note(context.viewer.rules, amount) if CRITICAL in amount.tags else ""
    context.unit_of_work.notes += filter(None, [damage_roll.breakdown, amount.comment, critical_note])
    fights.ensure_fight_open(context, target_characters)
    dealt_damage = damage_roll.damage._replace(skip_defences=True) if command.skip_defences else damage_roll.damage
    updates = [
        context.unit_of_work.get_character_update(character, always_report=True) for character in target_characters
    ]
    # Every save is rolled before any damage is applied, which fixes the order of typed dice.
    target_damages = [
        _resolve_target_damage(
            context, update, dealt_damage, save, is_named_in_half=update.character.id in halved_by_id
        )
        for update in updates
    ]
    offered_reactions = {}
    for update, target_damage in zip(updates, target_damages, strict=True):
        target_hit = TargetHit(target_damage if immediate_labels else None, save=save)
        if damage_effects:
            scale = DamageScale.HALF if target_damage.is_halved else target_damage.save_scale
            target_hit = replace(
                target_hit,
                effects=tuple(damage_parser.build_scaled_effects(context.viewer.rules, amount, scale)),
                halved_effects=tuple(
                    damage_parser.build_scaled_effects(context.viewer.rules, amount, DamageScale.HALF)
                ),
            )
        before = update.character
        apply_target_hit(context, update, target_hit)
        if before.traits and target_hit.damage:
            offered_reactions[before.id] = list_reactions(update.context, before, update.character, target_hit.damage)
    # Discord shows the options of a public response, and an attack's label names its NPC.
    report_options = ReportOptions(
        title, Visibility.EVENTS, respond_privately=label_damage is not None, extra_button=ExtraButton.ADJUST
    )
    is_amount_suggestable = not context.viewer.is_gm and len(entered_amount) <= _MAX_SUGGESTED_AMOUNT_LENGTH
    return CommandResult(
        report_options,
        offered_reactions=offered_reactions,
        entered_amount=normalize_text(entered_amount) if is_amount_suggestable else "",
    )


def _resolve_target_damage(
    context: CommandContext,
    update: CharacterUpdate,
    dealt_damage: Damage,
    save: HitSave | None,
    *,
    is_named_in_half: bool,
) -> Damage:
    """Roll the target's `save`, if any, and return `dealt_damage` with its result. Applies no damage."""
    if save is None:
        return dealt_damage._replace(is_halved=True) if is_named_in_half else dealt_damage
    scale = hit_saves.resolve_hit_save(
        update, save, dealt_damage.tags, has_succeeded=is_named_in_half, by_gm=context.viewer.is_gm
    )
    return dealt_damage._replace(save_scale=scale)


def _require_dice_entry_permission(viewer: Viewer, target_characters: list[Character]) -> None:
    """Reject a player's entered dice on NPC targets: unused faces would reveal whether the NPC rolled."""
    if not viewer.is_gm and any(character.is_npc for character in target_characters):
        raise UserError("Only the GM can enter an NPC’s dice. Leave dice out, and put your own total in damage.")


def require_hit_permission(viewer: Viewer, character: Character) -> None:
    if character.is_npc and PLAYERS_HIT.is_enabled(viewer.rule_context.settings):
        owned_characters = viewer.get_owned_characters()
        if (
            not viewer.is_gm
            and owned_characters
            and not any(owned_character.is_awake for owned_character in owned_characters)
        ):
            raise UserError("Your character is down and cannot hit anyone. Ask the GM.")
        viewer.require_conscious_character()
    else:
        viewer.require_control(character, "hit")


def parse_hit_damage(
    context: CommandContext, target_characters: list[Character], text: str, damage_type: str | None = None
) -> Amount:
    """Parse `text` as damage. Errors and notes must not depend on an NPC's defences, which are secret."""
    if text.isdecimal() and not damage_type:  # fast path: a plain number has no tags
        return amounts.parse_amount(text)
    defence_exceptions = {
        tag for character in target_characters if not character.is_npc for tag in get_bypass_tags(character)
    }
    effective_tags = (
        KNOWN_TAGS | defence_exceptions.difference(context.viewer.rules.damage_types)
        if defence_exceptions
        else KNOWN_TAGS
    )
    amount = damage_parser.parse_typed_damage(context.viewer.rules, text, damage_type, recognized_tags=effective_tags)
    warn_about_custom_types(
        context,
        [
            tag
            for tag in damage_parser.find_unrecognized_words(context.viewer.rules, amount)
            if tag not in defence_exceptions
        ],
    )
    return amount
