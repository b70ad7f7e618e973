"""Rendering of a character sheet with its body chart."""

import asyncio

from msgspec.structs import replace

from bot.campaign.model.viewer import Viewer
from bot.campaign.queries.sheets import CharacterSheet, build_sheet
from bot.rules.core.character import Character
from bot.views import buttons, cards, care_buttons, character_summary, pagination, routes
from bot.views.markdown import render_markdown
from bot.views.pagination import Attachment, Block, Document, Page
from bot.views.party import format_sheet_line
lazy from bot.views.body_chart import render_body_chart  # defers the Pillow import until first use


async def build_sheet_page(viewer: Viewer, character: Character, page_index: int = 0) -> Page:
    is_in_viewer_scene = character.scene_id == viewer.scene_id
    viewer = viewer.get_scene_viewer(character.scene_id)
    sheet = build_sheet(viewer, character)
    summary = sheet.summary
    if sheet.sections.get("Effects"):  # the Effects section lists them in full
        summary = replace(summary, effects=(), secret_effects=())
    facts = [f"played by {cards.get_member_name(viewer, sheet.owner)}"] if sheet.owner else ["NPC"]
    facts += sheet.facts
    if summary.min_hp and character.hp > 0:
        facts.append(f"dies below {summary.min_hp}")
    if not is_in_viewer_scene:
        facts.append(f"{'in' if character.scene_id else 'at'} {viewer.game.get_scene_name(character.scene_id)}")
    first_aid_rows = (
        [] if character.retired or not is_in_viewer_scene else buttons.build_first_aid_rows(viewer, [character])
    )
    tend_row = care_buttons.build_tend_buttons(viewer, character) if is_in_viewer_scene else []
    blocks = [
        Block(
            [
                character_summary.format_heading(summary),
                *character_summary.format_detail_lines(summary),
                render_markdown(t"{' · '.join(facts)}"),
            ],
            [row for row in (*first_aid_rows, tend_row) if row],
        )
    ]
    blocks += [
        Block([render_markdown(t"**{name}**"), *map(format_sheet_line, lines)], spaced=True)
        for name, lines in sheet.sections.items()
        if lines
    ]
    if viewer.is_gm and not character.retired:
        blocks += [Block([], [row]) for row in buttons.split_into_rows(buttons.build_reveal_effect_buttons(character))]
    color = pagination.SECRET_COLOR if viewer.is_gm else character_summary.get_status_color([summary])
    footer = f"{character_summary.LOCK_ICON} marks what only GMs see" if viewer.is_gm else ""
    page = Document("", blocks, routes.ShowSheet(character.id), color, footer=footer).build_page(page_index)
    chart_character = sheet.chart_character
    if page_index or not (chart_character.injuries or chart_character.wounds or chart_character.scars):
        return page
    return page._replace(file=await asyncio.to_thread(_render_chart_attachment, sheet))


def _render_chart_attachment(sheet: CharacterSheet) -> Attachment:
    png, alt_text = render_body_chart(sheet.chart_character)
    return Attachment(
        "body.png", png, alt_text, is_thumbnail=not (sheet.chart_character.injuries or sheet.chart_character.scars)
    )
