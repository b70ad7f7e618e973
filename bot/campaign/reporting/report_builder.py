"""Builds the public report and the GM report of a finalized command."""

from collections.abc import Collection

from msgspec.structs import replace

from bot.campaign.model.command_outcome import CharacterOutcome, CommandOutcome
from bot.campaign.model.command_result import UndoMode
from bot.campaign.model.report_options import NEUTRAL_TITLE, ExtraButton, ReportKind, Visibility
from bot.campaign.model.reports import (
    CharacterSummary,
    Report,
    ReportSection,
    build_character_summary,
    build_roll_events,
    condense_events,
    get_public_events,
)
from bot.campaign.model.viewer import Viewer
from bot.rules.core.character import Character, PrivateRoll
from bot.rules.core.events import Event, EventKind
from bot.rules.core.public_view import build_public_view
from bot.rules.core.value_types import Feature


def build_public_report(outcome: CommandOutcome) -> Report | None:
    """Return the report that everyone may read, or None if the command has no public result."""
    options = outcome.result.report_options
    if options.visibility is Visibility.NOTHING:
        return None
    sections = []
    has_view_button = options.has_view_button
    for update in _get_reportable_updates(outcome):
        if section := _build_public_section(outcome, update):
            sections.append(section)
            hides_numbers = section.summary.is_npc and outcome.result.undo_mode is UndoMode.CHANGE
            if update.has_view_button or hides_numbers:
                has_view_button = True
    if find_new_turn_character(outcome, None):
        sections += [
            _build_public_turn_section(outcome.viewer, character)
            for character in outcome.get_current_viewer(None).get_acting_characters()
        ]
        sections = _sort_turn_sections(outcome, sections)
    if not options.visibility.includes_events or _has_only_hidden_targets(outcome):
        return _build_neutral_report(outcome, tuple(sections))
    if not sections and options.visibility is not Visibility.ALWAYS:
        return None
    is_hit = options.extra_button is ExtraButton.ADJUST  # it may also end a round
    return replace(
        _build_base_report(outcome, options.public_title or options.title),
        notes=outcome.notes,
        sections=tuple(sections),
        has_view_button=has_view_button,
        is_brief=options.kind is ReportKind.ROUND and not (is_hit or outcome.viewer.is_thread_scene),
    )


def _sort_turn_sections(outcome: CommandOutcome, sections: list[ReportSection]) -> list[ReportSection]:
    """Order the `sections` of a command that begins a turn, so that a tick is not mistaken for the command's effect.

    The order is the command's targets, other characters, the new turn, and then the ticks that begin that turn.
    """
    target_ids = {character.id for character in outcome.named_characters}
    if not target_ids:
        return sections
    acting_ids = {section.summary.id for section in sections if section.is_turn}

    def get_sort_key(section: ReportSection) -> int:
        if section.is_turn:
            return 2
        if section.summary.id in target_ids:
            return 0
        return 3 if section.summary.id in acting_ids else 1

    return sorted(sections, key=get_sort_key)


def _has_only_hidden_targets(outcome: CommandOutcome) -> bool:
    """Return whether the title and notes describe only hidden NPCs. Always False for a round or scene report."""
    options = outcome.result.report_options
    if not outcome.named_characters or (
        options.visibility is Visibility.ALWAYS and options.kind is not ReportKind.DIGEST
    ):
        return False

    def are_all_hidden(character_ids: Collection[int]) -> bool:
        characters = [
            outcome.get_current_character(character_id) or outcome.original_game.characters.get(character_id)
            for character_id in character_ids
        ]
        return bool(characters) and all(character and character.hidden for character in characters)

    # `named_characters` also contains an effect's source; `always_reported_ids` contains only its targets.
    return are_all_hidden({character.id for character in outcome.named_characters}) or are_all_hidden(
        outcome.always_reported_ids
    )


def _build_neutral_report(outcome: CommandOutcome, sections: tuple[ReportSection, ...]) -> Report | None:
    """Return a report of `sections` that omits their cause, or None if nothing changed publicly."""
    has_fight_ended = (
        outcome.viewer.announced_fight is None and outcome.get_original_viewer(None).announced_fight is not None
    )
    if not sections and not has_fight_ended:
        return None
    return Report(
        NEUTRAL_TITLE, outcome.caller.id, sections=sections, has_view_button=True, scene_id=outcome.viewer.scene_id
    )


def build_gm_report(outcome: CommandOutcome, public_report: Report | None) -> Report:
    """Return the complete report. A section has `has_secrets` set if it contains more than `public_report` does."""
    public_sections = (
        {section.summary.id: section for section in public_report.sections if not section.is_turn}
        if public_report
        else {}
    )
    sections = []
    for update in _get_reportable_updates(outcome):
        if section := _build_gm_section(outcome, update, public_sections.get(update.character.id)):
            sections.append(section)
    if find_new_turn_character(outcome, outcome.viewer.user_id):
        sections += [
            _build_gm_turn_section(outcome.viewer, character) for character in outcome.viewer.get_acting_characters()
        ]
        sections = _sort_turn_sections(outcome, sections)
    return replace(
        _build_base_report(outcome, outcome.result.report_options.title),
        notes=(*outcome.notes, *outcome.gm_notes, *outcome.caller_notes),
        sections=tuple(sections),
    )


def build_save_due_event(viewer: Viewer) -> Event:
    return Event(f"A {viewer.rules.dying.save_name.lower()} is due")


def is_save_due(viewer: Viewer, character: Character) -> bool:
    has_saved = viewer.fight is not None and character.id in viewer.fight.saved_character_ids
    is_dying = character.is_publicly_dying and viewer.rules.has_feature(Feature.DEATH_SAVES)
    return is_dying and not character.hidden and not has_saved


def find_new_turn_character(outcome: CommandOutcome, user_id: int | None) -> Character | None:
    """Return the character whose turn the command started, as `user_id` sees it, or None.

    For a group turn, return its first character.
    """
    if outcome.viewer.fight is None or not outcome.viewer.fight.order:
        return None
    before, after = outcome.get_original_viewer(user_id), outcome.get_current_viewer(user_id)
    acting_id, original_fight = after.get_acting_character_id(), before.fight
    if original_fight and original_fight.round == outcome.viewer.fight.round and before.get_acting_character_id():
        # A character can act again at a new position in the order.
        acts_again = outcome.viewer.fight.started_turn_ids.count(acting_id) > original_fight.started_turn_ids.count(
            acting_id
        )
        if before.get_current_turn_key() == after.get_current_turn_key() and not acts_again:
            return None
    return outcome.viewer.game.characters.get(acting_id)


def _build_base_report(outcome: CommandOutcome, title: str) -> Report:
    """Return a report with the fields that the public and GM reports share. None of them is secret."""
    options = outcome.result.report_options
    return Report(
        title,
        outcome.caller.id,
        undo_direction=options.undo_direction,
        member_id=options.member_id,
        member_role=options.member_role,
        fight_id=_get_linked_fight_id(outcome),
        is_undoable=outcome.viewer.is_gm and outcome.result.undo_mode in (UndoMode.CHANGE, UndoMode.REDO),
        is_round_report=options.kind in (ReportKind.ROUND, ReportKind.ROUND_UNDO_OR_REDO),
        corrected_action_id=outcome.corrected_action_id,
        scene_id=outcome.viewer.scene_id,
        extra_button=options.extra_button,
        adjustment=outcome.result.adjustment,
    )


def _get_linked_fight_id(outcome: CommandOutcome) -> int:
    """Return the fight's ID if the command announces the fight or ends a round, otherwise 0."""
    fight = outcome.viewer.announced_fight
    if fight is None or outcome.result.undo_mode is not UndoMode.CHANGE or outcome.viewer.is_thread_scene:
        return 0
    is_new = outcome.get_original_viewer(None).announced_fight is None
    return fight.id if is_new or outcome.result.report_options.kind is ReportKind.ROUND else 0


def _get_reportable_updates(outcome: CommandOutcome) -> list[CharacterOutcome]:
    """Return the updates that are in `always_reported_ids`, have events or changed their character.

    Changes without events that elapsed time makes to dead characters are omitted.
    """
    time_passed = outcome.result.report_options.kind in (ReportKind.ROUND, ReportKind.DIGEST)
    updates = []
    for character_id, update in sorted(outcome.updates.items()):
        before, after = outcome.original_game.characters.get(character_id), update.character
        stayed_dead = before is not None and before.is_dead and after.is_dead
        if (
            update.events
            or character_id in outcome.always_reported_ids
            or (not (time_passed and stayed_dead) and after != before)
        ):
            updates.append(update)
    return updates


def _condense_if_digest(outcome: CommandOutcome, events: list[Event]) -> tuple[Event, ...]:
    return tuple(condense_events(events) if outcome.result.report_options.kind is ReportKind.DIGEST else events)


def _is_retired_bystander(outcome: CommandOutcome, character: Character) -> bool:
    """Return whether `character` is retired both before and after the command, and is not one of its targets."""
    before = outcome.original_game.characters.get(character.id)
    if before is None or not (before.retired and character.retired):
        return False
    return character.id not in outcome.always_reported_ids and all(
        target.id != character.id for target in outcome.named_characters
    )


def _build_public_section(outcome: CommandOutcome, update: CharacterOutcome) -> ReportSection | None:
    character, visibility = update.character, outcome.result.report_options.visibility
    if character.hidden or _is_retired_bystander(outcome, character):
        return None
    summary = build_character_summary(outcome.viewer.get_rule_context(character), character, for_gm=False)
    if visibility.includes_events:
        events = get_public_events(update.events, character)
        if character.is_npc and outcome.result.report_options.kind is ReportKind.DIGEST:
            # A time advance omits ticks that change nothing, so their count would reveal defences and secret effects.
            events = [event for event in events if event.kind is not EventKind.EFFECT]
        if events or character.id in outcome.always_reported_ids:
            # An NPC's reactions would reveal its traits.
            reactions = () if character.is_npc else outcome.result.offered_reactions.get(character.id, ())
            return ReportSection(summary, _condense_if_digest(outcome, events), reactions=reactions)
    if outcome.result.undo_mode is not UndoMode.CHANGE:
        return None
    # With no event to report, the character is included only if their public summary changed.
    before = outcome.original_game.characters.get(character.id)
    if visibility is Visibility.STATUS and (before is None or character.id in outcome.removed_ids):
        return None  # the GM imports and removes characters without an announcement
    if before is None and visibility.includes_events:
        return ReportSection(summary)  # the title announces the new character
    if before is None or before.hidden:
        return ReportSection(summary, (Event("Enters the scene"),))
    if ending_events := [
        event for event in get_public_events(update.events, character) if event.kind is EventKind.EFFECT_END
    ]:
        return ReportSection(summary, tuple(ending_events))
    original_summary = build_character_summary(outcome.viewer.get_rule_context(before), before, for_gm=False)
    has_visible_change = (
        _has_health_changed(original_summary, summary)
        if visibility is Visibility.STATUS
        else original_summary != summary
    )
    return ReportSection(summary) if has_visible_change else None


def _has_health_changed(before: CharacterSummary, after: CharacterSummary) -> bool:
    """Return whether the status differs, or the current, maximum or temporary HP of a player character."""
    has_hp_changed = (before.hp, before.max_hp, before.temp_hp) != (after.hp, after.max_hp, after.temp_hp)
    return before.status != after.status or (has_hp_changed and not (before.is_npc or after.is_npc))


def _build_gm_section(
    outcome: CommandOutcome, update: CharacterOutcome, public_section: ReportSection | None
) -> ReportSection | None:
    character, events = update.character, list(update.events)
    before = outcome.original_game.characters.get(character.id)
    rolls = _find_new_rolls(outcome, before, character)
    if outcome.result.undo_mode in (UndoMode.UNDO, UndoMode.REDO):
        for roll in rolls:
            events += build_roll_events(roll)
    section = ReportSection(
        build_character_summary(outcome.viewer.get_rule_context(character), character, for_gm=True),
        _condense_if_digest(outcome, events),
        reactions=outcome.result.offered_reactions.get(character.id, ()),
    )
    if rolls:
        return replace(section, roll_ids=tuple(roll.id for roll in rolls), has_secrets=True)
    if public_section:
        # A dead mook's HP do not justify a private follow-up message.
        has_gm_content = bool(section.reactions) or any(event.secret for event in events)
        is_dead_mook = character.mook and character.is_dead and not has_gm_content
        # Neither does a secret effect without events.
        is_same = (
            section == public_section
            or replace(section, summary=replace(section.summary, secret_effects=())) == public_section
        )
        return section if is_same or is_dead_mook else replace(section, has_secrets=True)
    is_silent = (
        not events and character.id not in outcome.always_reported_ids and outcome.result.undo_mode is UndoMode.CHANGE
    )
    if (
        is_silent
        and before
        and section.summary == build_character_summary(outcome.viewer.get_rule_context(before), before, for_gm=True)
    ):
        return None
    return replace(section, has_secrets=True)


def _find_new_rolls(outcome: CommandOutcome, before: Character | None, after: Character) -> list[PrivateRoll]:
    """Return the rolls whose buttons the GM now needs. Undo and redo can also change an existing roll's state."""
    if not after.rolls:
        return []
    old_states = {(roll.id, roll.outcome): roll.state for roll in before.rolls} if before else {}
    if outcome.result.undo_mode is UndoMode.CHANGE:
        return [roll for roll in after.rolls if (roll.id, roll.outcome) not in old_states]
    return [roll for roll in after.rolls if old_states.get((roll.id, roll.outcome)) is not roll.state]


def _get_public_reminders(viewer: Viewer, character: Character) -> list[str]:
    if character.is_npc:
        return []
    return viewer.rules.list_reminders(build_public_view(viewer.rule_context, character))


def _build_public_turn_section(viewer: Viewer, character: Character) -> ReportSection:
    events = [build_save_due_event(viewer)] if is_save_due(viewer, character) else []
    events += [Event(text) for text in _get_public_reminders(viewer, character)]
    return ReportSection(
        build_character_summary(viewer.get_rule_context(character), character, for_gm=False),
        tuple(events),
        is_turn=True,
    )


def _build_gm_turn_section(viewer: Viewer, character: Character) -> ReportSection:
    public_reminders = _get_public_reminders(viewer, character)
    secret_events = [
        Event(text, secret=True) for text in viewer.rules.list_reminders(character) if text not in public_reminders
    ]
    return ReportSection(
        build_character_summary(viewer.get_rule_context(character), character, for_gm=True),
        (*_build_public_turn_section(viewer, character).events, *secret_events),
        is_turn=True,
        has_secrets=bool(secret_events) or character.hidden,
    )
