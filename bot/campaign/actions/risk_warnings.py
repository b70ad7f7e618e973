"""Adds warning events: public ones computed from a character's public state, and secret ones for the rest."""

from bot.campaign.model.command_context import CommandContext
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.events import Event, EventKind
from bot.rules.core.public_view import build_public_view


def add_risk_warnings(context: CommandContext, update: CharacterUpdate) -> None:
    character = update.character
    rules = context.viewer.rules
    public_warnings = []
    if not character.is_npc:
        public_warnings = rules.list_risks(
            CharacterUpdate(
                build_public_view(context.viewer.rule_context, character),
                context.viewer.rule_context,
                context.unit_of_work.dice,
            )
        )
    secret_warnings = [text for text in rules.list_risks(update) if text not in public_warnings]
    update.events += [Event(text, kind=EventKind.WARNING) for text in public_warnings]
    update.events += [Event(text, kind=EventKind.WARNING, secret=True) for text in secret_warnings]
