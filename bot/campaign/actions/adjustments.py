"""Handlers of /adjust, the Adjust modal and the reaction buttons."""

from typing import NamedTuple

from msgspec.structs import replace

from bot.campaign.actions import adjusted_cards, hit_changes
from bot.campaign.actions.adjustment_parser import ChangeKind, HitChange, parse_change
from bot.campaign.actions.adjustment_permissions import (
    GM_ONLY_MOVE_MESSAGE,
    PLAYER_REFUSAL_MESSAGE,
    can_adjust_target,
    require_no_increase,
    require_player_permission,
)
from bot.campaign.actions.hit_replay import InexactReplayError, ReplayResult, replay_hit
from bot.campaign.history.journal import decode_report
from bot.campaign.history.timeline import StoredHit, Timeline, fetch_timeline
from bot.campaign.model import targets
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.commands import AdjustHit
from bot.campaign.model.operations import TargetHit
from bot.campaign.model.report_options import NEUTRAL_TITLE, ExtraButton, ReportOptions, Visibility
from bot.campaign.model.reports import (
    Adjustment,
    Report,
    ReportSection,
    build_character_summary,
    get_public_events,
)
from bot.campaign.model.tally import Tally
from bot.campaign.model.viewer import Caller, Viewer
from bot.campaign.runtime.campaign import Campaign
from bot.campaign.runtime.service import CommandHandler, PrefetchingHandler
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.reactions import Reaction
from bot.rules.core.value_types import DamageScale
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import reactions
from bot.storage.database import Database

_UNREACHABLE_MESSAGE = (
    "That hit was undone, is more than 100 actions back, or was dealt by an older version of the bot. "
    "Use /heal or /character edit instead."
)
_REMOVED_TARGET_MESSAGE = "The target of that hit has since left the scene or been removed."
_MOVABLE_KINDS = frozenset({ChangeKind.HALF, ChangeKind.DOUBLE, ChangeKind.REDUCTION, ChangeKind.AMOUNT})


class AdjustmentChoices(NamedTuple):
    """The characters that the Adjust modal lists for one member."""

    targets: list[Character]
    default_target: Character | None
    destinations: list[Character]  # empty for a player


class _HitAction(NamedTuple):
    """The stored data of one action's hits."""

    scene_id: int
    timeline: Timeline
    stored_hits: dict[int, StoredHit]  # by character ID
    card: Report | None


def _build_refusal(viewer: Viewer, gm_message: str) -> UserError:
    return UserError(gm_message if viewer.is_gm else PLAYER_REFUSAL_MESSAGE)


async def _fetch_hit_action(database: Database, campaign: Campaign, viewer: Viewer, action_id: int) -> _HitAction:
    entry = await database.fetch_entry_by_interaction(campaign.id, action_id)
    if entry is None:
        raise _build_refusal(viewer, _UNREACHABLE_MESSAGE)
    report = decode_report(entry.public or entry.private)
    timeline = await fetch_timeline(database, campaign.id, campaign.undo_stacks, report.scene_id)
    stored_hits = {stored_hit.character_id: stored_hit for stored_hit in timeline.find_hits(action_id)}
    if not stored_hits:
        raise _build_refusal(viewer, _UNREACHABLE_MESSAGE)
    return _HitAction(report.scene_id, timeline, stored_hits, report if entry.public else None)


async def _fetch_latest_hit(database: Database, campaign: Campaign, viewer: Viewer, target: str) -> _HitAction:
    character = targets.find_single_target(viewer, target)
    timeline = await fetch_timeline(database, campaign.id, campaign.undo_stacks, viewer.scene_id)
    stored_hit = timeline.find_latest_hit(character.id)
    if stored_hit is None:
        raise _build_refusal(
            viewer,
            f"{character.name} has no hit in the last 100 actions here. Damage from an effect cannot be adjusted.",
        )
    card = await adjusted_cards.fetch_hit_card(database, campaign, stored_hit.action_id)
    return _HitAction(viewer.scene_id, timeline, {character.id: stored_hit}, card)


async def fetch_adjustment_choices(
    database: Database, campaign: Campaign, viewer: Viewer, action_id: int
) -> AdjustmentChoices:
    hit_action = await _fetch_hit_action(database, campaign, viewer, action_id)
    return _build_choices(viewer.get_scene_viewer(hit_action.scene_id), hit_action)


def _build_choices(viewer: Viewer, hit_action: _HitAction) -> AdjustmentChoices:
    """Return the choices of `viewer`, or raise `UserError` if they may adjust none of the targets."""
    characters = viewer.get_visible_characters()
    hit_targets = [
        character
        for character in characters
        if character.id in hit_action.stored_hits
        # A player must not learn of a target that was hidden when it was hit.
        and (viewer.is_gm or adjusted_cards.find_target_section(hit_action.card, character.id))
    ]
    permitted_targets = [
        character
        for character in hit_targets
        if can_adjust_target(viewer, hit_action.stored_hits[character.id], character)
    ]
    if not permitted_targets:
        raise _build_refusal(viewer, _REMOVED_TARGET_MESSAGE)
    destinations = [character for character in characters if viewer.is_gm and [character] != hit_targets]
    return AdjustmentChoices(hit_targets, permitted_targets[0] if len(permitted_targets) == 1 else None, destinations)


def create_adjustment_handler(database: Database, caller: Caller, command: AdjustHit) -> PrefetchingHandler:
    if not (command.change or command.reaction or command.destination):
        raise UserError("Nothing was changed. Give a change, like half, miss or -5, or as a GM another target.")

    async def prefetch_hits(campaign: Campaign) -> CommandHandler:
        viewer = campaign.get_caller_viewer(caller)
        if command.action_id:
            hit_action = await _fetch_hit_action(database, campaign, viewer, command.action_id)
        else:
            hit_action = await _fetch_latest_hit(database, campaign, viewer, str(command.target))
        return lambda context: _adjust_hit(context, command, hit_action)

    return PrefetchingHandler(prefetch_hits)


def _find_character(context: CommandContext, reference: int | str) -> Character:
    """Return the character with the ID or name `reference`."""
    viewer = context.viewer
    is_id = isinstance(reference, int)
    character = viewer.get_character(int(reference)) if is_id else targets.find_single_target(viewer, str(reference))
    context.unit_of_work.named_characters.append(character)
    return character


def _find_target(context: CommandContext, command: AdjustHit, hit_action: _HitAction) -> Character:
    choices = _build_choices(context.viewer, hit_action)
    reference = command.target or (choices.default_target.id if choices.default_target else None)
    if reference is None:
        raise UserError("That hit had several targets. Press Adjust again, and choose one in Target.")
    character = _find_character(context, reference)
    if character not in choices.targets:
        raise UserError(f"{character.name} was not a target of that hit.")
    return character


def _find_destination(
    context: CommandContext, reference: int | str, target: Character, change: HitChange | None
) -> Character:
    if not context.viewer.is_gm:
        raise UserError(GM_ONLY_MOVE_MESSAGE)
    destination = _find_character(context, reference)
    if destination.id == target.id:
        raise UserError(f"{target.name} took that hit already. Move it to another character.")
    if change and change.kind not in _MOVABLE_KINDS:
        raise UserError(f"A hit cannot be both moved and changed to {change.kind}. Give one of the two.")
    return destination


def _adjust_hit(context: CommandContext, command: AdjustHit, hit_action: _HitAction) -> CommandResult:
    context.unit_of_work.switch_scene(hit_action.scene_id)
    viewer = context.viewer
    target = _find_target(context, command, hit_action)
    stored_hit = hit_action.stored_hits[target.id]
    change = parse_change(viewer.rules, command.change) if command.change else None
    if command.reaction:
        change = HitChange(ChangeKind(command.reaction))
    destination = _find_destination(context, command.destination, target, change) if command.destination else None
    if change and not viewer.is_gm:
        require_player_permission(viewer, stored_hit, target, change)
    if destination:
        new_hit = hit_changes.build_moved_hit(context, stored_hit, change)
    else:
        assert change
        new_hit = hit_changes.apply_change(context, stored_hit, change)
        if command.reaction:
            new_hit = replace(new_hit, requires_trait=True)
        require_no_increase(viewer, stored_hit, target, new_hit)
        _require_difference(viewer, target, stored_hit.hit, new_hit, change)
    try:
        replay = replay_hit(context, hit_action.timeline, stored_hit, new_hit, move_to=destination)
    except InexactReplayError as error:
        raise _build_refusal(viewer, str(error)) from None
    if command.reaction:
        _require_available_reaction(viewer, context.unit_of_work.dice, target, replay, new_hit, command.reaction)
    if change and change.kind is ChangeKind.STAY_AT_1_HP and replay.hp_after_hit != 1:
        raise _build_refusal(viewer, f"That hit did not drop {target.name}, so Stay at 1 HP would change nothing.")
    _correct_tallies(context, hit_action.card, stored_hit, replay, is_hit=bool(new_hit.damage and not destination))
    return _report_adjustment(context, hit_action.card, stored_hit, change, new_hit, replay, destination)


def _correct_tallies(
    context: CommandContext, card: Report | None, stored_hit: StoredHit, replay: ReplayResult, *, is_hit: bool
) -> None:
    """Record the changes to the counts of hits and drops. `is_hit` is false if the target is now missed."""
    target_id = stored_hit.character_id
    was_hit_public = bool(card and card.title != NEUTRAL_TITLE and adjusted_cards.find_target_section(card, target_id))
    for character_id in {target_id, *replay.drop_changes}:
        hit_change = is_hit - bool(stored_hit.hit.damage) if character_id == target_id else 0
        drop_change = replay.drop_changes.get(character_id, 0)
        is_visible = not context.viewer.game.characters[character_id].hidden
        context.unit_of_work.tally_changes[character_id] = Tally(
            hit_change, drop_change, hit_change * was_hit_public, drop_change * is_visible
        )


def _require_difference(
    viewer: Viewer, target: Character, old_hit: TargetHit, new_hit: TargetHit, change: HitChange
) -> None:
    """Raise `UserError` if `change` has no effect, unless the refusal would allow a reroll or reveal an NPC's save."""
    if (change.amount and change.amount.has_dice) or (target.is_npc and old_hit.save and not viewer.is_gm):
        return
    if new_hit.damage and new_hit.damage.save_scale is DamageScale.NONE:
        raise UserError(f"{target.name}’s save prevented all the damage, so that would change nothing.")
    if replace(new_hit, damage_by_save_scale=old_hit.damage_by_save_scale) == old_hit:
        raise UserError("That would leave the hit as it is, so nothing was changed.")


def _require_available_reaction(
    viewer: Viewer, dice: DiceRoller, target: Character, replay: ReplayResult, hit: TargetHit, reaction: Reaction
) -> None:
    """Raise `UserError` if the trait behind a reaction button was unavailable at the hit, or has been spent since."""
    assert hit.damage
    context, dropped = viewer.rule_context, replace(replay.before, hp=0)
    is_available = reaction in reactions.list_reactions(context, replay.before, dropped, hit.damage)
    if reaction is Reaction.STAY_AT_1_HP:
        update = CharacterUpdate(target, context, dice)
        is_available &= any(component.can_endure_drop(update) for component in viewer.rules.components)
    if not is_available:
        raise _build_refusal(viewer, f"{target.name} can no longer use {reaction.label} on that hit.")


def _report_adjustment(
    context: CommandContext,
    card: Report | None,
    stored_hit: StoredHit,
    change: HitChange | None,
    new_hit: TargetHit,
    replay: ReplayResult,
    destination: Character | None,
) -> CommandResult:
    """Edit `card`, and return the result that reports the adjustment."""
    viewer, unit_of_work = context.viewer, context.unit_of_work
    target = viewer.game.characters[stored_hit.character_id]
    old_amount = hit_changes.format_hit_amount(viewer.rules, stored_hit.hit)
    new_amount = hit_changes.format_hit_amount(viewer.rules, new_hit)
    gm_label = public_label = new_amount
    public_old_amount = old_amount
    if target.is_npc and stored_hit.original_hit.save:  # an amount after the save would reveal evasion
        public_old_amount = hit_changes.format_hit_amount(
            viewer.rules, hit_changes.remove_save_result(stored_hit.original_hit)
        )
        is_relative = change and change.kind is not ChangeKind.AMOUNT
        unsaved_amount = hit_changes.format_hit_amount(viewer.rules, hit_changes.remove_save_result(new_hit))
        public_label = change.kind.value if change and is_relative else unsaved_amount
    if destination:
        gm_label = f"moved to {destination.name}" + (f" as {new_amount}" if change else "")
        public_label = "miss" if destination.hidden else gm_label
        unit_of_work.get_character_update(destination, always_report=True)
    elif new_hit.reaction:
        gm_label = f"{new_amount} with {Reaction(new_hit.reaction).label}"
        # A reaction's label would reveal an NPC's trait or HP.
        public_label = "reduced by a reaction" if target.is_npc else gm_label
    unit_of_work.get_character_update(target, always_report=True).events += [*replay.events, *replay.later_events]
    options = ReportOptions(
        f"Hit adjusted: {old_amount} → {gm_label}",
        Visibility.EVENTS,
        has_view_button=replay.has_view_button,
        extra_button=ExtraButton.ADJUST if destination and not destination.hidden else ExtraButton.NOTHING,
    )
    if target.hidden:
        return CommandResult(replace(options, public_title=f"Hit for {new_amount}"))
    old_section = adjusted_cards.find_target_section(card, target.id)
    # A save is its target's first event. The replay does not report it, so the card keeps it.
    save_events = old_section.events[:1] if old_section and stored_hit.original_hit.save else ()
    card_section = ReportSection(
        build_character_summary(viewer.get_rule_context(target), replay.after, for_gm=False),
        (*save_events, *get_public_events(replay.events, target)),
        adjustment=f"{public_old_amount} → {public_label}",
    )
    replaced_section = adjusted_cards.replace_card_section(context, card, card_section)
    return CommandResult(
        replace(
            options,
            public_title=f"Hit adjusted: {public_old_amount} → {public_label}",
            member_id=context.caller.member.id,
            member_role="Adjusted by",
        ),
        adjustment=Adjustment(stored_hit.action_id, target.id, replaced_section),
    )
