"""Lists private rolls that await the GM, and handles their buttons."""

from itertools import chain, islice

from msgspec.structs import replace

from bot.campaign.actions import injuries, report_corrections
from bot.campaign.finalization import concentration, roll_effects
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.operations import Ruling, RulingKind
from bot.campaign.model.report_options import NEUTRAL_TITLE, ReportOptions, Visibility
from bot.campaign.model.reports import Report, ReportSection, build_roll_events
from bot.campaign.model.viewer import Viewer
from bot.campaign.runtime.campaign import Campaign
from bot.campaign.runtime.service import CommandHandler, PrefetchingHandler
from bot.errors import UserError
from bot.rules.core.character import Character, PrivateRoll, RollState
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.value_types import Feature
from bot.rules.mechanics import private_rolls
from bot.storage.database import Database

MAX_LISTED_ROLLS = 200


class PendingRulingError(UserError):
    def __init__(self, viewer: Viewer, sections: tuple[ReportSection, ...]) -> None:
        super().__init__(
            "No time has passed: a fatal roll is waiting for you. Confirm, reroll or choose its result, then try again."
        )
        self.viewer = viewer
        self.report = Report("Confirm a roll first", notes=(str(self),), sections=sections)


def require_no_fatal_rolls(viewer: Viewer) -> None:
    candidates = [
        character
        for character in viewer.get_scene_characters()
        if character.rolls and not (character.is_dead or character.retired)
    ]
    if not any(character.fatal_rolls for character in candidates):
        return
    if not viewer.is_gm:
        raise UserError("The GM must end this round.")
    sections = (_build_section(viewer, character, roll) for character in candidates for roll in character.fatal_rolls)
    raise PendingRulingError(viewer, tuple(islice(sections, MAX_LISTED_ROLLS)))


def build_pending_report(viewer: Viewer) -> Report:
    """Build the /pending report: rolls that block play first, then unrevealed ones."""
    characters = [character for character in viewer.get_visible_characters(all_scenes=True) if character.rolls]
    blocking_rolls = ((character, roll) for character in characters for roll in character.rolls if roll.is_pending)
    unrevealed_rolls = (
        (character, roll) for character in characters for roll in character.rolls if roll.state is RollState.ROLLED
    )
    rolls = list(islice(chain(blocking_rolls, unrevealed_rolls), MAX_LISTED_ROLLS + 1))
    notes = [] if rolls else ["There is nothing to decide or reveal."]
    if len(rolls) > MAX_LISTED_ROLLS:
        notes.append(
            f"These are the first {MAX_LISTED_ROLLS}. Settle or reveal some to see the rest, or use /injury reveal."
        )
    return Report(
        "Pending",
        notes=tuple(notes),
        sections=tuple(_build_section(viewer, *pair) for pair in rolls[:MAX_LISTED_ROLLS]),
    )


def _build_section(viewer: Viewer, character: Character, roll: PrivateRoll) -> ReportSection:
    return ReportSection(viewer.summarize_character(character), tuple(build_roll_events(roll)), (roll.id,))


def find_roll(viewer: Viewer, character_id: int, roll_id: int) -> tuple[Character, PrivateRoll]:
    character = viewer.get_character(character_id, all_scenes=True)
    for roll in character.rolls:
        if roll.id == roll_id:
            return character, roll
    raise UserError(
        f"That roll is settled, or {character.name} has changed since. /pending shows what is still open, and "
        "/injury remove and /injury add can correct an injury."
    )


def get_result_choices(viewer: Viewer, character_id: int, roll_id: int) -> tuple[Character, dict[str, str]]:
    character, roll = find_roll(viewer, character_id, roll_id)
    private_rolls.check_can_reroll(character, roll)
    return character, viewer.rules.get_roll_component(roll).get_result_choices(viewer.rule_context, character, roll)


def reveal_roll(context: CommandContext, character_id: int, roll_id: int) -> CommandResult:
    context.switch_to_character_scene(character_id)
    character, roll = find_roll(context.viewer, character_id, roll_id)
    injuries.require_not_hidden(character)
    context.unit_of_work.record_operation(Ruling((character_id,), RulingKind.REVEAL, roll_id))
    private_rolls.reveal_rolls(context.unit_of_work.get_character_update(character), roll)
    return CommandResult(ReportOptions("Revealed", Visibility.EVENTS, respond_privately=True))


def confirm_roll(context: CommandContext, character_id: int, roll_id: int) -> CommandResult:
    context.switch_to_character_scene(character_id)
    character, roll = find_roll(context.viewer, character_id, roll_id)
    context.unit_of_work.record_operation(Ruling((character_id,), RulingKind.CONFIRM, roll_id))
    private_rolls.confirm_roll(context.unit_of_work.get_character_update(character), roll)
    return CommandResult(ReportOptions("GM’s ruling", Visibility.EVENTS, respond_privately=True))


def create_reroll_handler(
    database: Database, character_id: int, roll_id: int, chosen_result: str | None = None
) -> PrefetchingHandler:
    async def prefetch_reports(campaign: Campaign) -> CommandHandler:
        character = campaign.game.characters.get(character_id)
        first_action_id = (
            next((roll.action_id for roll in character.rolls if roll.id == roll_id), 0) if character else 0
        )
        reports = await report_corrections.fetch_reports_since(database, campaign, first_action_id)
        return lambda context: replace_roll(context, character_id, roll_id, chosen_result, reports)

    return PrefetchingHandler(prefetch_reports)


def replace_roll(
    context: CommandContext, character_id: int, roll_id: int, chosen_result: str | None, reports: list[Report]
) -> CommandResult:
    context.switch_to_character_scene(character_id)
    character, roll = find_roll(context.viewer, character_id, roll_id)
    update = context.unit_of_work.get_character_update(character)
    context.unit_of_work.record_operation(Ruling((character_id,), RulingKind.REPLACE, roll_id, chosen_result))
    private_rolls.replace_roll(update, roll, chosen_result)
    _resolve_consequences(context, update, roll)
    is_in_public_report = report_corrections.correct_reports(context, roll.action_id, reports)
    if roll.state is RollState.REVEALED:
        visibility = Visibility.EVENTS
    elif is_in_public_report:
        visibility = Visibility.NOTHING  # the corrected report already shows the result
    else:
        visibility = Visibility.CHANGES
    title = "Rerolled" if chosen_result is None else "Result chosen"
    return CommandResult(ReportOptions(title, visibility, public_title=NEUTRAL_TITLE, respond_privately=True))


def _resolve_consequences(context: CommandContext, update: CharacterUpdate, replaced_roll: PrivateRoll) -> None:
    """Update concentration and the fight for the new result. Call before the reports are corrected."""
    if context.viewer.rules.has_feature(Feature.CONCENTRATION):
        if update.keeps_concentration:
            roll_effects.restore_effects(context.unit_of_work, replaced_roll.ended_effects)
        concentration.resolve_concentration(context.unit_of_work)
        # concentration is resolved again at the end of the command, which must not require a second save
        update.damage_taken.clear()
        roll_effects.record_ended_effects(context.unit_of_work, replaced_roll.ended_effects)
    character = update.character
    fight = context.viewer.fight
    has_started_dying = (
        character.is_publicly_dying
        and not context.unit_of_work.original_game.characters[character.id].is_publicly_dying
    )
    if fight and replaced_roll.bleeding and has_started_dying:  # the character was dying when this round began
        context.unit_of_work.update_fight(pending_save_ids=(*fight.pending_save_ids, character.id))


def answer_ruling(context: CommandContext, character_id: int, roll_id: int, subject: str) -> CommandResult:
    """Make the roll `roll_id`, which was waiting for the GM's answer, `subject`."""
    context.switch_to_character_scene(character_id)
    character, roll = find_roll(context.viewer, character_id, roll_id)
    rules = context.viewer.rules
    is_requested = roll.state is RollState.REQUESTED
    if not is_requested or subject not in rules.get_roll_component(roll).get_prompt_choices(character, roll):
        raise UserError("That ruling has been made. /pending shows what is still open.")
    if character.fatal_rolls:
        raise UserError(f"A roll for {character.name} needs confirming first. Open /pending.")
    update = context.unit_of_work.get_character_update(character)
    update.has_view_button = True
    context.unit_of_work.record_operation(Ruling((character_id,), RulingKind.ANSWER, roll_id, subject))
    private_rolls.resolve_roll(update, replace(roll, subject=subject))
    return CommandResult(ReportOptions("GM’s ruling", Visibility.EVENTS, respond_privately=True))
