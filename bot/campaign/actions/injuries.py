"""Handlers that roll, reveal, add, edit and remove injuries."""

from collections.abc import Mapping

from bot.campaign.actions import custom_injuries
from bot.campaign.actions.custom_injuries import SCAR
from bot.campaign.actions.ruleset_options import require_supported_options
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.name_normalization import build_search_key, normalize_text
from bot.campaign.model.operations import RuleCall, RuleCallKind, Ruling, RulingKind
from bot.campaign.model.report_options import NEUTRAL_TITLE, ReportOptions, Visibility
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.parsers.injury_options import EMPTY_ROW, apply_injury_options
from bot.rules.core.character import Character, Injury
from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.variables import Values
from bot.rules.mechanics import private_rolls
from bot.text_formatting import capitalize_first, quote_input

MAX_NOTE_LENGTH = 300
_PERMANENT_OPTION = "permanent"


def get_visible_injuries(viewer: Viewer, character: Character) -> list[Injury]:
    return [injury for injury in character.injuries if injury.revealed or viewer.is_gm]


def index_injuries_by_label(viewer: Viewer, character: Character) -> dict[str, Injury]:
    """Map a unique label to each visible injury: its key, numbered (`limp #2`) if several share it."""
    injuries = get_visible_injuries(viewer, character)
    injuries_by_label = {}
    for injury in injuries:
        same_key_ids = [other.id for other in injuries if other.key == injury.key]
        injuries_by_label[
            f"{injury.key} #{same_key_ids.index(injury.id) + 1}" if len(same_key_ids) > 1 else injury.key
        ] = injury
    return injuries_by_label


def index_scars_by_label(character: Character) -> dict[str, int]:
    return {f"{SCAR} #{index + 1}": index for index in range(len(character.scars))}


def _normalize_label(text: str) -> str:
    return build_search_key(normalize_text(text)).replace("_", " ")


def find_matching_injuries(viewer: Viewer, character: Character, text: str) -> list[Injury]:
    injuries_by_label = index_injuries_by_label(viewer, character)
    query = _normalize_label(text)
    matches = [
        injury
        for label, injury in injuries_by_label.items()
        if query in map(_normalize_label, (label, injury.key, injury.name))
    ]
    if not matches:
        hint = (
            f"They have: {', '.join(list(injuries_by_label)[:20])}."
            if injuries_by_label
            else "/status shows what they have."
        )
        raise UserError(f"{character.name} has no known injury {quote_input(text)}. {hint}")
    return matches


def _build_private_result(
    viewer: Viewer, characters: list[Character], title_suffix: str, visibility: Visibility = Visibility.EVENTS
) -> CommandResult:
    """Return a result with a private response and the GM-only title "Injury `title_suffix`"."""
    title = f"{viewer.get_headings(characters).injury} {title_suffix}"
    return CommandResult(
        ReportOptions(title, visibility, public_title=NEUTRAL_TITLE, has_view_button=True, respond_privately=True)
    )


def roll_injury(context: CommandContext, target: str, *, lethal: bool | None) -> CommandResult:
    require_supported_options(context.viewer, lethal=lethal)
    characters = context.find_targets(target)
    for character in characters:
        if character.is_dead:
            raise UserError(f"{character.name} is dead. Use /injury add if you want to record one anyway.")
        context.unit_of_work.record_operation(
            RuleCall((character.id,), RuleCallKind.INJURY_ROLL, None if lethal is None else int(lethal))
        )
        context.viewer.rules.injuries.roll_injury(context.unit_of_work.get_character_update(character), lethal=lethal)
    return _build_private_result(context.viewer, characters, "roll")


def reveal_injuries(context: CommandContext, target: str) -> CommandResult:
    for character in context.find_targets(target):
        require_not_hidden(character)
        context.unit_of_work.record_operation(Ruling((character.id,), RulingKind.REVEAL))
        private_rolls.reveal_rolls(context.unit_of_work.get_character_update(character))
    return CommandResult(ReportOptions("Revealed", Visibility.EVENTS))


def require_not_hidden(character: Character) -> None:
    if character.hidden:
        raise UserError(f"{character.name} is hidden. Reveal them first with /character edit hidden:False.")


def add_injury(context: CommandContext, target: str, injury: str, options: Mapping[str, str]) -> CommandResult:
    """Add the injury named `injury`. `options` holds the text of each column that the GM supplied, by option name."""
    key, row = custom_injuries.resolve_injury(context.viewer, injury, options)
    if row and not custom_injuries.is_table_injury(context.viewer, key):
        context.unit_of_work.update_game(effect_history=context.viewer.game.effect_history.add_injury_row(row))
    characters = context.find_targets(target)
    for character in characters:
        context.unit_of_work.record_operation(RuleCall((character.id,), RuleCallKind.INJURY_ADDITION, key=key, row=row))
        private_rolls.add_injury(context.unit_of_work.get_character_update(character), key, row)
    return _build_private_result(context.viewer, characters, "added")


def _parse_new_duration(duration: str | None, *, permanent: bool | None) -> RollTableRow | None:
    """Return a row with the duration that the options of /injury edit specify, or None if they specify none."""
    if duration is None:
        return EMPTY_ROW if permanent else None
    row = apply_injury_options(EMPTY_ROW, {"duration": duration})
    if not row.unit and any(map(str.isdigit, duration)):
        raise UserError(f"The duration {quote_input(duration)} is zero. /injury remove ends an injury now.")
    if permanent is not None and permanent == bool(row.unit):
        raise UserError(f"permanent:{permanent} contradicts the duration {quote_input(duration)}. Leave one out.")
    return row


def edit_injury(
    context: CommandContext, target: str, injury: str, note: str | None, duration: str | None, stats: Values
) -> CommandResult:
    permanent = bool(stats[_PERMANENT_OPTION]) if _PERMANENT_OPTION in stats else None
    duration_row = _parse_new_duration(duration, permanent=permanent)
    has_permanent_stat = _PERMANENT_OPTION in context.viewer.rules.options
    if permanent is not None and not has_permanent_stat:
        if duration_row is None:
            raise UserError("permanent:False needs a duration, like duration:2 weeks.")
        stats = {key: value for key, value in stats.items() if key != _PERMANENT_OPTION}
    if unsupported_keys := stats.keys() - context.viewer.rules.options:
        raise UserError(
            f"{min(unsupported_keys)} is not used in the {context.viewer.rules.key} rules. Write it as a note instead."
        )
    if note is None and duration_row is None and not stats:
        raise UserError("Say what to change, for example its note.")
    if note is not None:
        if len(note := normalize_text(note)) > MAX_NOTE_LENGTH:
            raise UserError(
                f"A note holds at most {MAX_NOTE_LENGTH} characters, and that one has {len(note):,}. Shorten it."
            )
        note = "" if note.casefold() in ("-", "none") else note
    characters = context.find_targets(target)
    for character in characters:
        update = context.unit_of_work.get_character_update(character)
        newest_injury = find_matching_injuries(context.viewer, character, injury)[-1]
        context.viewer.rules.injuries.check_injury_stats(character, newest_injury, stats)
        with update.keep_rolls_open():
            edited = update.update_injury(
                newest_injury,
                note=newest_injury.note if note is None else note,
                ruleset_values=newest_injury.ruleset_values | stats,
            )
            # A ruleset's `permanent` stat only pauses that ruleset's own countdown, so that False can resume it.
            if duration_row and (duration is not None or not has_permanent_stat or edited.edited_unit):
                context.unit_of_work.record_operation(
                    RuleCall((character.id,), RuleCallKind.INJURY_DURATION, edited.id, row=duration_row)
                )
                edited = context.viewer.rules.injuries.set_duration(update, edited, duration_row)
        update.add_event(format_injury(context.viewer, character, edited), secret=True)
        if duration_row:
            update.add_event(capitalize_first(context.viewer.rules.injuries.format_expiry(update, edited)), secret=True)
    return _build_private_result(context.viewer, characters, "edited", Visibility.NOTHING)


def remove_injury(context: CommandContext, target: str, injury: str) -> CommandResult:
    characters = context.find_targets(target)
    for character in characters:
        update = context.unit_of_work.get_character_update(character)
        scars = index_scars_by_label(character) | ({SCAR: len(character.scars) - 1} if character.scars else {})
        if (index := scars.get(_normalize_label(injury))) is not None:
            scar = character.scars[index]
            update.update_fields(scars=character.scars[:index] + character.scars[index + 1 :])
            update.add_event(f"No longer has {scar.description}", secret=not scar.revealed)
            continue
        newest_injury = find_matching_injuries(context.viewer, character, injury)[-1]
        update.add_event(
            f"{context.viewer.rules.injuries.format_title(newest_injury)} is gone", secret=not newest_injury.revealed
        )
        update.remove_roll(newest_injury.id)
        context.viewer.rules.injuries.after_removal(update, newest_injury)
        context.viewer.rules.health.update_status(update)
    return _build_private_result(context.viewer, characters, "removed")


def format_injury(viewer: Viewer, character: Character, injury: Injury) -> str:
    return private_rolls.format_injury(viewer.rules, character, injury)
