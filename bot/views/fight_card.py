"""Rendering of a fight's card, which lists the turn order and is edited as characters join."""

from collections.abc import Sequence

from discord import ButtonStyle

from bot.campaign.model.reports import Report
from bot.campaign.model.viewer import Viewer
from bot.campaign.reporting.fight_card import TurnEntry, has_unjoined_player, list_turn_entries
from bot.rules.core.character import Status
from bot.text_formatting import format_truncated_list
from bot.views import buttons, character_summary, routes
from bot.views.markdown import Markdown, get_utf16_length, render_markdown
from bot.views.npc_groups import format_name_ranges
from bot.views.pagination import Block, Button, Document, Page

# In UTF-16 units. With the other lines, their sum stays below `MAX_PAGE_LENGTH`.
_MAX_ORDER_LENGTH, _MAX_AT_RISK_LENGTH = 1_800, 800


def build_fight_card(public_viewer: Viewer, report: Report | None) -> Page:
    """Return the card of the announced fight. It has the Undo button of `report`, the action that last changed it."""
    fight = public_viewer.announced_fight
    assert fight
    entries = list_turn_entries(public_viewer)
    acting_names = [character.name for character in public_viewer.get_acting_characters()]
    has_started = fight.round > 1 or bool(acting_names)
    order_lines = [_format_entry(number, entry) for number, entry in enumerate(entries, 1)]
    blocks = [Block(_limit_lines(order_lines, _MAX_ORDER_LENGTH))]
    at_risk_summaries = [
        summary
        for summary in map(public_viewer.summarize_character, public_viewer.get_visible_characters())
        if summary.status is Status.DYING or (summary.bleeding and summary.status is not Status.DEAD)
    ]
    at_risk_lines = [line for summary in at_risk_summaries for line in character_summary.format_full_summary(summary)]
    at_risk_characters = [public_viewer.get_character(summary.id) for summary in at_risk_summaries]
    first_aid_rows = buttons.build_first_aid_rows(public_viewer, at_risk_characters)
    blocks.append(Block(_limit_lines(at_risk_lines, _MAX_AT_RISK_LENGTH), first_aid_rows, spaced=True))
    controls, hints = [], []
    if has_unjoined_player(public_viewer):
        controls.append(Button("Join", routes.JoinFight(fight.id), ButtonStyle.success))
        hints.append("**Join** rolls your initiative.")
    if acting_names:
        blocks.append(Block([render_markdown(t"▶️ Turn: {_format_names(acting_names)}")], spaced=True))
    elif entries:
        hints.append("The GM starts with **Next turn**.")
    if hints:
        blocks.append(Block([Markdown(" ".join(hints))], spaced=True))
    controls += buttons.build_turn_buttons(public_viewer)
    if report:
        controls += buttons.build_undo_buttons(report)
    title = f"{fight.name}: turn order" if has_started else f"{fight.name} begins"
    return Document(title, blocks, buttons=controls).build_page()


def _format_entry(number: int, entry: TurnEntry) -> Markdown:
    line = render_markdown(t"{number}. **{_format_names(entry.names)}**")
    if entry.initiative is None:
        return line
    initiative = int(entry.initiative) if entry.initiative == int(entry.initiative) else entry.initiative
    return render_markdown(t"{line} · {initiative}")


def _format_names(names: Sequence[str]) -> str:
    return format_truncated_list(format_name_ranges(names))


def _limit_lines(lines: list[Markdown], max_length: int) -> list[Markdown]:
    """Return the first of `lines` that fit in `max_length`, followed by a notice if any are omitted."""
    used_length = 0
    for index, line in enumerate(lines):
        used_length += get_utf16_length(line) + 1
        if used_length > max_length:
            return [*lines[:index], render_markdown(t"/status lists the rest.")]
    return lines
