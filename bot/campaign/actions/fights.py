"""Opens, announces and closes fights."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot.campaign.actions.risk_warnings import add_risk_warnings
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import Fight, FightVisibility
from bot.campaign.model.name_normalization import normalize_name
from bot.campaign.model.operations import FightAnnouncement, FightEnd, FightOpening
from bot.campaign.model.report_options import ExtraButton, ReportOptions, Visibility
from bot.campaign.model.reports import HealthLevel, build_character_summary
from bot.errors import UserError
from bot.rules.core.character import Character, Status
from bot.rules.core.durations import format_count


def start_fight(context: CommandContext, name: str | None) -> CommandResult:
    if fight := context.viewer.announced_fight:
        is_elsewhere = context.caller.channel_id != fight.channel_id and not context.caller.in_fight_thread
        has_other_gm = fight.gm_id not in (0, context.viewer.user_id)
        scene_hint = " For a second fight at once, use /scene start in a thread or another channel."
        raise UserError(
            f"{fight.name} is still going. End it with /fight end first."
            + (scene_hint if (is_elsewhere and not context.viewer.scene) or has_other_gm else "")
        )
    fight = announce_fight(context, name)
    context.unit_of_work.notes.append("Press Join to roll initiative.")
    if context.viewer.clock.fight_count == 1 and not context.viewer.scene:
        context.unit_of_work.gm_notes.append(
            "Once everyone has joined, press Next turn. Without turns, use /board or /hit."
        )
    for character in context.unit_of_work.get_active_characters():
        if character.is_bleeding_or_dying:
            context.unit_of_work.get_character_update(character, always_report=True)
    report_options = ReportOptions(f"{fight.name} begins", Visibility.ALWAYS, extra_button=ExtraButton.JOIN_FIGHT)
    return CommandResult(report_options)


def ensure_fight_open(context: CommandContext, participants: Iterable[Character]) -> Fight:
    """Return the fight for a hit, death save or first aid on `participants`, opening an unannounced one if needed."""
    fight = context.viewer.fight
    if fight and fight.visibility is not FightVisibility.UNSEEN:
        return fight
    are_all_hidden = all(character.hidden for character in participants)
    visibility = FightVisibility.UNSEEN if are_all_hidden else FightVisibility.QUIET
    context.unit_of_work.record_operation(FightOpening(visibility))
    return open_fight(context, visibility)


def announce_fight(context: CommandContext, name: str | None = None, *, requires_death_saves: bool = True) -> Fight:
    """Give the fight a name and a thread, opening it if needed. Recorded saves and first aid are preserved."""
    if fight := context.viewer.announced_fight:
        return fight
    context.unit_of_work.record_operation(FightAnnouncement(requires_death_saves))
    number = context.viewer.clock.fight_count + 1
    title = normalize_name(name, "A fight’s name") if name else f"Fight {number}"
    fight = replace(
        open_fight(context, FightVisibility.ANNOUNCED, requires_death_saves=requires_death_saves),
        name=title,
        channel_id=context.caller.parent_channel.id,
        gm_id=context.caller.member.id,
    )
    context.unit_of_work.set_fight(fight)
    context.unit_of_work.set_clock(replace(context.viewer.clock, fight_count=number))
    for character in context.unit_of_work.get_active_characters():
        for component in context.viewer.rules.components:
            component.begin_fight(context.unit_of_work.get_character_update(character))
    return fight


def open_fight(context: CommandContext, visibility: FightVisibility, *, requires_death_saves: bool = True) -> Fight:
    """Open a fight with `visibility`, or set that on the existing fight."""
    existing_fight = context.viewer.fight
    fight = existing_fight or Fight(
        context.caller.id, "The fight", context.caller.parent_channel.id, round_key=context.viewer.round_key
    )
    if fight.visibility is FightVisibility.UNSEEN and visibility is not FightVisibility.UNSEEN:
        fight = _reassign_fight_id(context, fight)
    fight = replace(fight, visibility=visibility)
    admits_new_characters = existing_fight is None or existing_fight.visibility is FightVisibility.UNSEEN
    if requires_death_saves and admits_new_characters:
        dying_ids = [
            character.id for character in _get_admitted_characters(context, fight) if character.is_publicly_dying
        ]
        new_pending_ids = [
            character_id
            for character_id in dying_ids
            if character_id not in fight.members and character_id not in fight.pending_save_ids
        ]
        fight = replace(fight, pending_save_ids=(*fight.pending_save_ids, *new_pending_ids))
    context.unit_of_work.set_fight(fight)
    return fight


def _reassign_fight_id(context: CommandContext, fight: Fight) -> Fight:
    """Give `fight` the current interaction's ID, and update the injuries that refer to it.

    Buttons expose the ID, and the timestamp in the old one would reveal when a hidden NPC was targeted.
    """
    for character in context.unit_of_work.get_active_characters():
        for injury in character.injuries:
            if injury.fight_id == fight.id:
                update = context.unit_of_work.get_character_update(character)
                with update.keep_rolls_open():
                    update.update_injury(injury, fight_id=context.caller.id)
    return replace(fight, id=context.caller.id)


def _get_admitted_characters(context: CommandContext, fight: Fight) -> list[Character]:
    """Return the active characters that the start and end of `fight` affect, including non-members."""
    return [character for character in context.unit_of_work.get_active_characters() if fight.can_admit(character)]


def end_fight(context: CommandContext) -> CommandResult:
    if (fight := context.viewer.fight) is None:
        raise UserError("There is no fight to end. /fight start begins one.")
    if fight.round > 1:
        context.unit_of_work.notes.append(f"Lasted {format_count(fight.round - 1, 'full round')}.")
    visibility = Visibility.NOTHING if fight.visibility is FightVisibility.UNSEEN else Visibility.ALWAYS
    for character in _get_admitted_characters(context, fight):
        _add_recap(context, fight, character)
    close_fight(context, fight, is_encounter=True)
    return CommandResult(ReportOptions(format_fight_end(fight), visibility, has_view_button=True))


def format_fight_end(fight: Fight) -> str:
    return f"Fight over: {fight.name}" if fight.is_announced else "Fight over"


def _add_recap(context: CommandContext, fight: Fight, character: Character) -> None:
    update = context.unit_of_work.get_character_update(character)
    opening_hp, opening_status = fight.members.get(character.id, (character.hp, character.status))
    if character.is_npc:  # an NPC's HP are secret, so its public summary determines whether it is reported
        is_affected = (
            build_character_summary(context.viewer.rule_context, character, for_gm=False).health
            is not HealthLevel.UNHURT
        )
    else:
        is_affected = character.hp != opening_hp
    if is_affected and not (opening_status is Status.DEAD and character.is_dead):
        context.unit_of_work.always_reported_ids.add(character.id)
        if not character.mook:
            update.add_event("", f"Began with {opening_hp:,} {context.viewer.rules.health.unit}")
    add_risk_warnings(context, update)
    for injury in character.injuries:
        if not injury.revealed:
            update.add_event(f"Unrevealed: {context.viewer.rules.injuries.format_title(injury)}", secret=True)


def close_unannounced_fight(context: CommandContext) -> None:
    if (fight := context.viewer.fight) and not fight.is_announced:
        close_fight(context, fight, is_encounter=False)


def close_fight(context: CommandContext, fight: Fight, *, is_encounter: bool) -> None:
    """Close `fight` and retire dead mooks. If `is_encounter`, delete the dead mooks that were retired earlier."""
    context.unit_of_work.record_operation(FightEnd(is_encounter))
    if is_encounter:
        context.unit_of_work.removed_ids |= {
            character.id for character in context.viewer.get_scene_characters() if is_retired_dead_mook(character)
        }
    for character in _get_admitted_characters(context, fight):
        update = context.unit_of_work.get_character_update(character)
        for component in context.viewer.rules.components:
            component.end_fight(update)
            if is_encounter:
                component.count_encounter(update)
        if character.is_new and fight.is_announced:
            update.update_fields(is_new=False)
        if character.mook and character.is_dead:
            update.update_fields(retired=True)
    context.unit_of_work.set_fight(None)


def is_retired_dead_mook(character: Character) -> bool:
    return character.retired and character.mook and character.is_dead
