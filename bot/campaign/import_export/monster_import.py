"""Previews and applies the import of a campaign's own monsters."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.campaign.actions.monster_formatting import format_monster
from bot.campaign.actions.monster_library import merge_monsters
from bot.campaign.import_export import previews, roster_import
from bot.campaign.import_export.monster_validation import validate_monster
from bot.campaign.import_export.pending_operations import PendingMonsters, PendingOperation
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.name_normalization import normalize_name
from bot.campaign.model.report_options import ReportOptions
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.parsers.roster_rows import Roster, RosterRow, RowErrorCollector
from bot.rules.core.durations import format_count
from bot.rules.core.monster import Monster
from bot.rules.core.ruleset import Ruleset
from bot.text_formatting import capitalize_first


def build_monster_preview(viewer: Viewer, parsed_roster: Roster) -> PendingOperation:
    viewer.require_gm()  # the campaign may have changed while the file was parsed
    game = viewer.game
    rows = [roster_import.omit_unsupported_values(viewer, row) for row in parsed_roster.rows]
    monsters = _convert_rows(game.rules, rows, parsed_roster.row_numbers)
    merge_monsters(game, monsters)  # rejects an import past the limits before it is previewed
    fingerprints = previews.fingerprint_monsters(game, monsters)
    lines = ["Nothing is saved until you press Confirm."]
    if fingerprints:
        lines.append(f"Replaces your own: {'; '.join(game.monsters[key].name for key in fingerprints)}.")
    lines += parsed_roster.notes
    lines += roster_import.format_unsupported_values(viewer, rows)
    lines += _format_character_fields(rows)
    # Monsters with remarks come first, because a preview can span many pages.
    for row, monster in sorted(zip(rows, monsters, strict=True), key=lambda pair: not pair[0].remarks):
        change_label = "replaced" if monster.name.casefold() in fingerprints else "new"
        remarks = [f"{capitalize_first(remark).rstrip('.')}." for remark in row.remarks]
        lines.append(" ".join([f"{monster.name} ({change_label}):", *format_monster(game.rules, monster), *remarks]))
    return PendingOperation(
        f"Import {format_count(len(monsters), 'monster')}?",
        lines,
        monster_import=PendingMonsters(monsters, game.config.ruleset_key, fingerprints),
    )


def _convert_rows(rules: Ruleset, rows: Sequence[RosterRow], row_numbers: Sequence[int]) -> list[Monster]:
    monsters_by_key: dict[str, Monster] = {}
    bad_rows = RowErrorCollector()
    for index, row in enumerate(rows):
        with bad_rows.capture_error(row_numbers[index] if row_numbers else None, row.name):
            monster = validate_monster(rules, _convert_row(rules, row))
            if monsters_by_key.setdefault(monster.name.casefold(), monster) is not monster:
                raise UserError("the name is in the file twice. Give each monster its own.")
    bad_rows.raise_errors()
    return list(monsters_by_key.values())


def _convert_row(rules: Ruleset, row: RosterRow) -> Monster:
    """Convert `row`, omitting the stats, saves and traits that `rules` lacks."""
    monster = row.build_monster()
    stat_keys = {stat.key for stat in rules.stats}
    return replace(
        monster,
        name=normalize_name(row.name),
        stats={key: value for key, value in row.stats.items() if key in stat_keys},
        saves={name: bonus for name, bonus in row.saves.items() if name in rules.save_names},
        traits=tuple(entry for name, entry in row.traits.items() if entry and name in rules.traits),
    )


def _format_character_fields(rows: Sequence[RosterRow]) -> Iterator[str]:
    """Yield a line that names the fields in `rows` that a character has and a monster lacks, if any."""
    is_present_by_label = {
        "current HP": any(row.max_hp and row.hp not in (None, row.max_hp) for row in rows),
        "temporary HP": any(row.temp_hp for row in rows),
        "player": any(row.player for row in rows),
        "mook": any(row.mook is not None for row in rows),
        "hidden": any(row.hidden for row in rows),
        "count": any(row.count not in (None, 1) for row in rows),
    }
    if labels := [label for label, is_present in is_present_by_label.items() if is_present]:
        yield f"Left out, as only a character in play has it: {', '.join(labels)}."


def confirm_monster_import(context: CommandContext, pending: PendingMonsters) -> CommandResult:
    """Store `pending.monsters`, unless one would now replace a monster that its preview did not show."""
    context.viewer.require_gm()
    game = context.viewer.game
    previews.require_same_monsters(game, pending.monsters, pending.fingerprints, pending.ruleset_key)
    context.unit_of_work.update_game(monsters=merge_monsters(game, pending.monsters))
    context.unit_of_work.gm_notes.append("Add them to a game with /monster add, or read one with /monster show.")
    return CommandResult(ReportOptions(f"Imported {format_count(len(pending.monsters), 'monster')}"))
