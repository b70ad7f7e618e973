"""Rendering of the single reminder for an overdue turn."""

from bot.campaign.model.turn_reminder import AwaitedTurn
from bot.campaign.model.viewer import Viewer
from bot.views import buttons, pagination
from bot.views.pagination import Page


def build_turn_reminder(public_viewer: Viewer, turn: AwaitedTurn) -> Page:
    name = public_viewer.game.characters[turn.character_id].name
    page = pagination.build_notice(
        f"Still {name}’s turn",
        f"Round {turn.round:,}. When you are done, press Next turn.",
        buttons=buttons.build_turn_buttons(public_viewer),
    )
    return page.add_pings((turn.player_id,), "It is still your turn.")
