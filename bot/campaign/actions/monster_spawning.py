"""Handlers that create NPCs from monsters: /monster add and /fight start."""

from collections import Counter

from bot.campaign.actions import fights, roster, turn_order
from bot.campaign.actions.amount_validation import parse_non_damage_amount
from bot.campaign.actions.arrival_titles import format_arrival_title
from bot.campaign.actions.character_allocation import CharacterAllocator
from bot.campaign.actions.character_input import CharacterInput
from bot.campaign.actions.monster_list import MonsterEntry, parse_monster_list
from bot.campaign.actions.npc_numbering import renumber_npcs
from bot.campaign.actions.regeneration_effect import apply_regeneration
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.report_options import ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import MAX_HP, Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.monster import Monster
from bot.rules.dice import amounts


def add_monsters(context: CommandContext, text: str, *, hidden: bool = False, roll_hp: bool = False) -> CommandResult:
    characters = _create_npcs(context, text, is_hidden=hidden, roll_hp=roll_hp)
    if _has_turn_order(context.viewer, include_hidden=hidden):
        turn_order.insert_turns(context, characters, None)
    title = format_arrival_title([character.name for character in characters])
    return CommandResult(ReportOptions(title, Visibility.EVENTS, respond_privately=True))


def start_fight_with_monsters(context: CommandContext, name: str | None, text: str) -> CommandResult:
    if fight := context.viewer.announced_fight:
        raise UserError(f"{fight.name} is still going. Add them with /monster add, or end it with /fight end.")
    result = fights.start_fight(context, name)
    turn_order.insert_turns(context, _create_npcs(context, text, is_hidden=False, roll_hp=False), None)
    return result


def _has_turn_order(viewer: Viewer, *, include_hidden: bool) -> bool:
    """Return whether the fight has turns. A visible NPC that joined only hidden ones would reveal their order."""
    turns = viewer.fight.order if viewer.fight else ()
    return any(include_hidden or not viewer.game.characters[turn.character_id].hidden for turn in turns)


def _create_npcs(context: CommandContext, text: str, *, is_hidden: bool, roll_hp: bool) -> list[Character]:
    context.viewer.require_gm()
    entries = parse_monster_list(context.viewer, text)
    counts = [_roll_total(context, entry.count_expression) for entry in entries]
    counts_by_name = Counter[str]()
    for entry, count in zip(entries, counts, strict=True):
        counts_by_name[entry.public_name.casefold()] += count
    allocator = CharacterAllocator(context)
    updates = []
    for entry, count in zip(entries, counts, strict=True):
        is_unique = counts_by_name[entry.public_name.casefold()] == 1
        names = _allocate_names(allocator, entry.public_name, count, is_unique=is_unique, is_hidden=is_hidden)
        group = []
        for name in names:
            max_hp = _roll_total(context, entry.monster.hp_dice) if roll_hp and entry.monster.hp_dice else None
            character_input = _build_character_input(entry.monster, name, max_hp, count, is_hidden=is_hidden)
            group.append(_create_npc(context, allocator, entry.monster, character_input))
        if names != [entry.public_name]:
            for update in group:
                update.update_fields(group_id=group[0].character.id)
        context.unit_of_work.gm_notes.append(_format_entry_note(context.viewer, entry, group, roll_hp=roll_hp))
        updates += group
    renumber_npcs(context, allocator)
    return [update.character for update in updates]


def _roll_total(context: CommandContext, expression: str) -> int:
    """Roll `expression`, clamped to the range from 1 to `MAX_HP`."""
    amount = parse_non_damage_amount(context.viewer, expression)
    total = amounts.roll_total(amount, context.unit_of_work.dice.roll_random, may_be_negative=True).total
    return min(max(1, total), MAX_HP)


def _allocate_names(
    allocator: CharacterAllocator, stem: str, count: int, *, is_unique: bool, is_hidden: bool
) -> list[str]:
    """Return `count` names, numbered after those in use. An unnumbered `stem` in use counts as number 1.

    If `is_unique` and no such name is in use, return `stem` itself. Hidden NPCs count only if `is_hidden`.
    """
    holder = allocator.find_by_name(stem)
    is_stem_in_use = holder is not None and (is_hidden or not holder.hidden)
    if is_unique and not is_stem_in_use and allocator.get_next_number(stem, is_hidden=is_hidden) == 1:
        if holder:  # a hidden NPC has the name, and a number on the visible one would reveal it
            number = max(2, allocator.get_next_number(stem, is_hidden=True))
            allocator.rename_character(holder, f"{stem} {number}", "as hidden NPCs are numbered last")
        return [stem]
    minimum_number = 2 if is_stem_in_use else 1
    return list(allocator.generate_numbered_names(stem, count, is_hidden=is_hidden, minimum_number=minimum_number))


def _build_character_input(
    monster: Monster, name: str, max_hp: int | None, count: int, *, is_hidden: bool
) -> CharacterInput:
    return CharacterInput(
        name=name,
        max_hp=max_hp or monster.hp,
        stats=monster.stats,
        mook=True if count > 1 else None,
        hidden=is_hidden,
        resist=monster.resist,
        immune=monster.immune,
        vulnerable=monster.vulnerable,
        saves=monster.saves,
        traits=monster.traits or None,
    )


def _create_npc(
    context: CommandContext, allocator: CharacterAllocator, monster: Monster, character_input: CharacterInput
) -> CharacterUpdate:
    update = roster.create_character(context, allocator, character_input)
    update.update_fields(attacks=monster.attacks)
    if monster.regeneration:
        apply_regeneration(context.viewer, update, monster.regeneration)
    return update


def _format_entry_note(viewer: Viewer, entry: MonsterEntry, group: list[CharacterUpdate], *, roll_hp: bool) -> str:
    """Return the GM's note for `entry`: the matched monster, the rolled count and the statistics."""
    title = entry.monster.name + (f" as {entry.alias}" if entry.alias else "")
    facts = viewer.rules.list_facts(group[0].character)
    if not entry.count_expression.isdecimal():
        facts.insert(0, f"{entry.count_expression} rolled {len(group)}")
    if roll_hp and not entry.monster.hp_dice:
        facts.insert(0, "fixed HP, as it has no dice for them")
    return f"{title}: {', '.join(facts)}" if facts else title
