"""Handlers that add, edit and remove characters."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.campaign.actions import character_traits
from bot.campaign.actions.amount_validation import (
    parse_non_damage_amount,
    validate_precision_defences,
    warn_about_custom_defences,
)
from bot.campaign.actions.arrival_titles import format_arrival_title
from bot.campaign.actions.character_allocation import CharacterAllocator
from bot.campaign.actions.character_input import NON_CHARACTER_FIELDS, CharacterInput, format_character_input
from bot.campaign.actions.npc_numbering import renumber_npcs
from bot.campaign.actions.ruleset_options import require_supported_options
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import OPEN
from bot.campaign.model.limits import MAX_CHARACTERS_PER_PLAYER
from bot.campaign.model.name_normalization import normalize_name
from bot.campaign.model.operations import Barrier, BarrierCause
from bot.campaign.model.report_options import ReportOptions, Visibility
from bot.campaign.model.viewer import Member, Viewer
from bot.errors import UserError
from bot.rules import OPTION_STATS
from bot.rules.core import clock
from bot.rules.core.character import MAX_HP, Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.dice import amounts
from bot.rules.mechanics import defence_parser, healing
from bot.text_formatting import quote_input


def add_characters(
    context: CommandContext, character_input: CharacterInput, count: int | None = None, hp: str | None = None
) -> CommandResult:
    """Add `count` characters. `hp` is the maximum HP as entered; its dice are rolled for each character."""
    require_supported_options(context.viewer, **character_input.stats)
    if not context.viewer.is_gm:
        character_input = _authorize_player_add(context, character_input, count)
    elif character_input.player is None and character_input.mook is None and (count or 1) > 1:
        character_input = replace(character_input, mook=True)
    if character_input.player and (count or 1) > 1:
        raise UserError("count makes a group of NPCs. Add a player’s characters one at a time.")
    name_allocator = CharacterAllocator(context)
    name = normalize_name(character_input.name or "")
    new_names = [name]
    if count and count > 1:
        new_names = list(name_allocator.generate_numbered_names(name, count, is_hidden=bool(character_input.hidden)))
    max_hp_values = (
        _roll_max_hp(context, hp, len(new_names)) if hp is not None else [character_input.max_hp] * len(new_names)
    )
    for new_name, max_hp in zip(new_names, max_hp_values, strict=True):
        update = create_character(context, name_allocator, replace(character_input, name=new_name, max_hp=max_hp))
        update.update_fields(group_id=context.caller.id if len(new_names) > 1 else 0)
    renumber_npcs(context, name_allocator)
    _validate_defences(context, character_input)
    stats_text = ", ".join(context.viewer.rules.list_facts(update.character))
    if character_input.player:
        report_options = ReportOptions(
            "Joins the campaign", Visibility.EVENTS, member_id=character_input.player.id, member_role="Player"
        )
        if stats_text:
            context.unit_of_work.notes.append(stats_text)
        if context.viewer.is_gm and len(context.viewer.game.characters) < 2:
            context.unit_of_work.gm_notes.append("Next: add the others, then /fight start or simply /hit.")
        return CommandResult(report_options)
    report_options = ReportOptions(format_arrival_title(new_names), Visibility.EVENTS, respond_privately=True)
    if update.character.mook:
        context.unit_of_work.gm_notes.append("Mooks are NPCs that die when they drop. Only GMs see their numbers.")
        if character_input.mook is None:
            save_name_plural = f"{context.viewer.rules.dying.save_name.lower()}s"
            context.unit_of_work.gm_notes.append(
                f"/character edit can give it to a player, or give it {save_name_plural} with mook:False."
            )
    else:
        context.unit_of_work.gm_notes.append(
            "An NPC: only GMs see its numbers. /character edit can give it to a player."
        )
    if stats_text:
        context.unit_of_work.gm_notes.append(stats_text)
    if not context.viewer.clock.fight_count:
        context.unit_of_work.gm_notes.append("Next: /fight start, or simply /hit.")
    return CommandResult(report_options)


def _roll_max_hp(context: CommandContext, text: str, count: int) -> Sequence[int]:
    range_error = UserError(f"Maximum HP must be from 1 to {MAX_HP:,}, or dice like 2d6+2, not {quote_input(text)}.")
    if text.strip().startswith("-"):
        raise range_error
    amount = parse_non_damage_amount(context.viewer, text)
    totals = [
        amounts.roll_total(amount, context.unit_of_work.dice.roll_random, may_be_negative=True).total
        for _ in range(count)
    ]
    highest_total = sum(term.expression.bounds[1] for term in amount.terms)
    if highest_total < 1 or max(highest_total, *totals) > MAX_HP:
        raise range_error
    return [max(1, total) for total in totals]


def _validate_defences(context: CommandContext, character_input: CharacterInput) -> None:
    provided_fields = character_input.get_provided_fields()
    validate_precision_defences(
        context.viewer, [*provided_fields.get("resist", ()), *provided_fields.get("vulnerable", ())]
    )
    warn_about_custom_defences(
        context, [text for kind in defence_parser.DEFENCE_KINDS for text in provided_fields.get(kind, ())]
    )


def _authorize_player_add(
    context: CommandContext, character_input: CharacterInput, count: int | None
) -> CharacterInput:
    if not OPEN.is_enabled(context.viewer.rule_context.settings) and not context.viewer.get_owned_characters(
        all_scenes=True
    ):
        raise UserError("This campaign is closed to new players. Ask the GM to add your character.")
    if character_input.player and character_input.player.id != context.viewer.user_id:
        raise UserError("Only the GM adds a character for someone else. Leave player out to add your own.")
    if (count or 1) > 1 or character_input.mook or character_input.hidden:
        raise UserError("count, mook and hidden are for the GM’s NPCs. Leave them out.")
    if (
        sum(character.owner_id == context.viewer.user_id for character in context.viewer.game.characters.values())
        >= MAX_CHARACTERS_PER_PLAYER
    ):
        raise UserError(
            f"You can add {MAX_CHARACTERS_PER_PLAYER} characters, retired ones included. Ask the GM for more."
        )
    return replace(character_input, player=context.caller.member)


def create_character(
    context: CommandContext, name_allocator: CharacterAllocator, character_input: CharacterInput
) -> CharacterUpdate:
    name_allocator.reserve_slot()
    max_hp = character_input.max_hp or character_input.hp or 0
    # an import must not kill a character that has no player yet
    has_positive_hp = character_input.hp is None or character_input.hp > 0
    is_mook = context.viewer.rules.npcs_are_mooks and has_positive_hp
    new_character = Character(
        next(name_allocator.id_sequence),
        "",
        max_hp,
        max_hp,
        mook=is_mook,
        scene_id=context.viewer.scene_id,
        is_new=True,
    )
    update = context.unit_of_work.get_character_update(new_character, always_report=True)
    apply_character_input(context, name_allocator, update, character_input)
    return update


def apply_character_input(
    context: CommandContext,
    name_allocator: CharacterAllocator,
    update: CharacterUpdate,
    character_input: CharacterInput,
) -> None:
    _update_retirement_time(update, retired=character_input.retired)
    before = update.character
    provided_fields = character_input.get_provided_fields()
    changes = {
        name: value
        for name, value in provided_fields.items()
        if name not in (*NON_CHARACTER_FIELDS, "max_hp", "saves", "traits", *character_input.stats)
    }
    changes["ruleset_values"] = before.ruleset_values | {
        key: value for key, value in character_input.stats.items() if key in context.viewer.rules.options
    }
    remaining_unparsed = {kind: text for kind, text in before.unparsed_defences.items() if kind not in provided_fields}
    changes["unparsed_defences"] = remaining_unparsed | (character_input.unparsed_defences or {})
    if character_input.max_hp is not None:
        changes["base_max_hp"] = character_input.max_hp
    if character_input.max_hp_change:
        changes["base_max_hp"] = before.base_max_hp + character_input.max_hp_change
        if not 1 <= changes["base_max_hp"] <= MAX_HP:
            raise UserError(
                f"That would take {before.name}’s maximum HP outside 1 to {MAX_HP:,}. Give a smaller change."
            )
    if character_input.name is not None:
        changes["name"] = normalize_name(character_input.name)
        name_allocator.claim_name(
            changes["name"], before, is_hidden=changes.get("hidden", before.hidden and not character_input.player)
        )
    if character_input.player and character_input.npc:
        raise UserError("A character is either a player’s or an NPC. Give player or npc, not both.")
    if character_input.player:
        changes = {"mook": False, "hidden": False} | changes | {"owner_id": character_input.player.id}
        context.unit_of_work.members_to_save.append(character_input.player)
    elif character_input.npc:
        changes["owner_id"] = None
    update.update_fields(**changes)
    character_traits.apply_saves(update, character_input)
    character_traits.apply_traits(update, character_input)
    max_before_effects = update.character.max_hp
    for component in context.viewer.rules.components:
        component.recalculate_effects(update, before)
    after = update.character
    if not after.is_npc and (after.mook or after.hidden):
        raise UserError("Only an NPC can be a mook or hidden. Leave those out, or make it an NPC.")
    if after.max_hp < 1 and ("base_max_hp" in changes or not before.name):
        raise UserError(f"That would leave {after.name} with no maximum HP. Give at least 1 more than injuries take.")
    if character_input.hp is None:
        hp = _compute_hp_after_edit(
            context.viewer, before, max_before_effects, is_relative=bool(character_input.max_hp_change)
        )
        update.update_fields(hp=_compute_hp_after_effects(context.viewer, after, hp, max_before_effects))
    healing.run_edit_hooks(update, before)


def preserve_damage(character_input: CharacterInput, character: Character) -> CharacterInput:
    """Return `character_input` adjusted so that a higher `max_hp` raises the current HP of `character` equally."""
    if character_input.max_hp is None or character_input.max_hp <= character.base_max_hp:
        return character_input
    return replace(character_input, max_hp_change=character_input.max_hp - character.base_max_hp)


def _compute_hp_after_edit(viewer: Viewer, before: Character, max_hp: int, *, is_relative: bool) -> int:
    """Return the HP for the new `max_hp`.

    Damage is preserved when a player lowers the maximum; otherwise lowering and raising it would heal the character.
    """
    shifted_hp = before.hp + max_hp - before.max_hp
    if max_hp < before.max_hp and not viewer.is_gm:
        if shifted_hp < 1:
            raise UserError(
                f"That maximum would leave {before.name} with no HP, or wipe out the damage that they have taken. "
                "Ask the GM to change it."
            )
        return before.hp if before.is_dead else shifted_hp
    if before.hp <= 0 or before.is_dead:
        return before.hp
    return max(1, shifted_hp) if is_relative or before.hp == before.max_hp else before.hp


def _compute_hp_after_effects(viewer: Viewer, after: Character, hp: int, previous_max_hp: int) -> int:
    """Return `hp` less any further reduction of the maximum by effects. An increase applies only at full HP."""
    reduction = previous_max_hp - after.max_hp
    if hp <= 0 or after.is_dead or (reduction <= 0 and hp < previous_max_hp):
        return hp
    if hp - reduction < 1 and not viewer.is_gm:
        raise UserError(f"With the effects on {after.name}, that would leave them no HP. Ask the GM to change it.")
    return max(1, hp - reduction)


def _update_retirement_time(update: CharacterUpdate, *, retired: bool | None) -> None:
    """Postpone timers by the time spent retired, and set `retired_at` if the character is retired after this edit."""
    character = update.character
    if character.retired_at is not None:
        update.character = clock.shift_character_timers(update.rules, character, update.now - character.retired_at)
    is_retired = character.retired if retired is None else retired
    update.update_fields(retired_at=update.now if is_retired else None)


def edit_characters(context: CommandContext, target: str, character_input: CharacterInput) -> CommandResult:
    provided_fields = character_input.get_provided_fields()
    if not provided_fields:
        raise UserError("Say what to change, for example max_hp:30.")
    characters = context.find_targets(target, include_retired=True)
    name_allocator = CharacterAllocator(context)
    if character_input.name is not None and len(characters) > 1:
        raise UserError("Rename one character at a time.")
    if character_input.npc is False and character_input.player is None:
        raise UserError("Say whose character it becomes, with player.")
    require_supported_options(context.viewer, **character_input.stats)
    _validate_defences(context, character_input)
    editable_keys = [stat.key for stat in context.viewer.rules.stats if stat.owner_may_edit]
    option_names = [key for key in editable_keys if key in OPTION_STATS]
    if not context.viewer.is_gm and (
        forbidden_keys := provided_fields.keys()
        - {*editable_keys, "name", "max_hp", "max_hp_change", "saves", "traits"}
    ):
        raise UserError(
            f"Only the GM can change {min(forbidden_keys)}. "
            f"You can correct your own {', '.join(option_names)}, saves, traits and max_hp."
        )
    for character in characters:
        context.viewer.require_control(character, "edit")
        character_traits.require_editable_traits(context.viewer, character, character_input.traits)
        if character_input.name is not None:
            _require_new_character(context.viewer, character, "rename")
        update = context.unit_of_work.get_character_update(character, always_report=True)
        update.add_event("", format_character_input(character_input))
        apply_character_input(context, name_allocator, update, character_input)
        if character_input.hp is not None or update.character.hp != character.hp:
            context.unit_of_work.record_operation(Barrier((character.id,), BarrierCause.HP_EDIT))
        if character_input.hp is not None and update.character.hp != character_input.hp:
            minimum_note = (
                "" if character_input.hp > 0 else f"the {context.viewer.rules.key} rules go no lower than 0, and "
            )
            raise UserError(
                f"HP cannot be {character_input.hp:,}: {minimum_note}"
                f"{character.name}’s maximum is {update.character.max_hp:,}."
            )
        if character.is_dead and character_input.hp is not None:
            update.add_event("Is still dead: /revive brings them back", secret=True)
    renumber_npcs(context, name_allocator)
    report_options = ReportOptions(
        "Character edited",
        Visibility.STATUS if context.viewer.is_gm else Visibility.EVENTS,
        respond_privately=context.viewer.is_gm,
        member_id=character_input.player.id if character_input.player else None,
        member_role="Player" if character_input.player else "",
    )
    return CommandResult(report_options)


def is_assignable(viewer: Viewer, character: Character) -> bool:
    """Return whether `character` can be offered to players. Living mooks qualify if every NPC starts as a mook."""
    if not character.is_npc or character.hidden:
        return False
    return not character.mook or (viewer.rules.npcs_are_mooks and not character.is_dead)


def assign_to_player(context: CommandContext, character_id: int, player: Member) -> CommandResult:
    return edit_characters(context, context.viewer.get_character(character_id).name, CharacterInput(player=player))


def remove_characters(context: CommandContext, target: str) -> CommandResult:
    for character in context.find_targets(target, include_retired=True):
        context.viewer.require_control(character, "remove")
        _require_new_character(context.viewer, character, "remove")
        context.unit_of_work.get_character_update(character).add_event("Removed")
        context.unit_of_work.removed_ids.add(character.id)
    context.unit_of_work.gm_notes.append(
        "/undo brings them back. To keep their record instead, use /character edit retired:True."
    )
    report_options = ReportOptions(
        "Character removed",
        Visibility.STATUS if context.viewer.is_gm else Visibility.EVENTS,
        respond_privately=context.viewer.is_gm,
    )
    return CommandResult(report_options)


def _require_new_character(viewer: Viewer, character: Character, verb: str) -> None:
    if not viewer.is_gm and (viewer.announced_fight or not character.is_new):
        raise UserError(f"{character.name} has been in a fight, so only the GM can {verb} them.")
