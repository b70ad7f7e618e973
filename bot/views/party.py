"""Rendering of the party overview for /status and the board."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from bot.campaign.model.reports import CharacterSummary
from bot.campaign.model.viewer import Viewer
from bot.campaign.queries import sheets
from bot.campaign.queries.sheets import SheetLine
from bot.rules.core.character import Character, Status
from bot.rules.core.durations import format_elapsed_time
from bot.views import buttons, character_summary, pagination, routes
from bot.views.markdown import Markdown, join_markdown, render_markdown
from bot.views.npc_groups import format_name_ranges, group_identical_npcs
from bot.views.pagination import Block, Document


class _PartyEntry(NamedTuple):
    summary: CharacterSummary
    sheet_lines: tuple[Markdown, ...]


def format_sheet_line(line: SheetLine) -> Markdown:
    return render_markdown(t"{character_summary.LOCK_ICON if line.secret else '•'} {line.text}")


def build_party_document(viewer: Viewer) -> Document:
    """Return the party overview for `viewer`. If `viewer.user` is None, the result is the board."""
    controls = buttons.build_turn_buttons(viewer, is_board=True) if viewer.user_id is None else []
    color = pagination.SECRET_COLOR if viewer.is_gm else pagination.NEUTRAL_COLOR
    title = viewer.scene.name if viewer.scene else viewer.game.config.name
    return Document(
        title,
        _build_party_blocks(viewer),
        routes.ShowParty(),
        color,
        controls,
        f"{viewer.rules.key} rules",
    )


def _build_party_blocks(viewer: Viewer) -> Iterator[Block]:
    fight = viewer.fight
    characters = viewer.get_visible_characters()
    if fight and fight.is_announced:
        yield Block([render_markdown(t"⚔️ {fight.name} · round {fight.round}")])
    elif viewer.now:
        yield Block([render_markdown(t"Game time: {format_elapsed_time(viewer.now)}")])
    if owned_characters := viewer.get_owned_characters():
        yield Block([], buttons.build_first_aid_rows(viewer, owned_characters))
    if not characters:
        next_step = "Join, or a GM’s /scene add" if viewer.scene else "/character add"
        yield Block([render_markdown(t"Nobody is here yet. Next: {next_step}.")])
    turn_indexes = {turn.character_id: index for index, turn in enumerate(fight.order)} if fight else {}
    yield from _build_turn_order_blocks(viewer, characters)
    characters.sort(key=lambda character: (turn_indexes.get(character.id, len(turn_indexes)), character.is_npc))
    was_compact = False
    entries = (
        _PartyEntry(viewer.summarize_character(character), _format_sheet_lines(viewer, character))
        for character in characters
    )
    for summary, entry in group_identical_npcs(entries, lambda entry: entry.summary, lambda entry: entry.sheet_lines):
        is_compact = summary.is_npc or _is_unhurt(summary)
        lines = (
            [character_summary.format_summary_line(summary)]
            if is_compact
            else character_summary.format_full_summary(summary)
        )
        yield Block([*lines, *entry.sheet_lines], spaced=not (was_compact and is_compact))
        was_compact = is_compact


def _build_turn_order_blocks(viewer: Viewer, characters: list[Character]) -> Iterator[Block]:
    """Yield the turn order and the current turn. Initiative values are omitted because an NPC's are secret."""
    names = {character.id: character.name for character in characters if not character.is_dead}
    turns = [turn for turn in viewer.fight.order if turn.character_id in names] if viewer.fight else []
    steps = []
    for _, shared_turns in groupby(turns, lambda turn: turn.key):
        steps.append(join_markdown(", ", format_name_ranges(names[turn.character_id] for turn in shared_turns)))
    if steps:
        yield Block([render_markdown(t"Order: {join_markdown(' → ', steps)}")])
    if active_characters := viewer.get_acting_characters():
        labels = format_name_ranges(character.name for character in active_characters)
        bold_names = [render_markdown(t"**{label}**") for label in labels]
        yield Block([render_markdown(t"▶️ Turn: {join_markdown(', ', bold_names)}")])


def _is_unhurt(summary: CharacterSummary) -> bool:
    return summary.status is Status.ABLE and summary.hp == summary.max_hp and not summary.bleeding


def _format_sheet_lines(viewer: Viewer, character: Character) -> tuple[Markdown, ...]:
    lines: list[Markdown] = []
    if character.injuries:
        lines += map(
            format_sheet_line, sheets.build_injury_lines(viewer, viewer.get_visible_state(character), detailed=False)
        )
    if not character.is_npc and character.owner_id == viewer.user_id:
        lines += map(format_sheet_line, sheets.build_risk_lines(viewer, character))
    return (*lines, *map(format_sheet_line, sheets.build_upcoming_lines(viewer, character)[:1]))
