"""The Tend button of sheets and cards."""

from discord import ButtonStyle

from bot.campaign.actions.downtime import needs_tending
from bot.campaign.model.viewer import Viewer
from bot.rules.core.character import Character
from bot.views import routes
from bot.views.pagination import Button


def build_tend_buttons(viewer: Viewer, character: Character) -> list[Button]:
    """Return the Tend button if `character` needs it and `viewer` is the public viewer or may use it."""
    if (viewer.user_id is None or viewer.can_act) and needs_tending(viewer, character):
        return [Button("Tend", routes.TendCharacter(character.id), ButtonStyle.success)]
    return []
