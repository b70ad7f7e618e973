"""Rendering of saved encounters for /encounter list."""

from collections.abc import Iterable

from bot.campaign.model.game import Encounter
from bot.views import pagination, routes
from bot.views.markdown import render_markdown
from bot.views.pagination import Block, Document


def build_encounters_document(encounters: Iterable[Encounter]) -> Document:
    blocks = [
        Block([render_markdown(t"**{encounter.name}**: {encounter.monsters}")])
        for encounter in sorted(encounters, key=lambda encounter: encounter.name.casefold())
    ]
    blocks = blocks or pagination.build_paragraphs(["None yet. /encounter save adds one."])
    return Document("Encounters", blocks, routes.ListEncounters(), pagination.SECRET_COLOR)
