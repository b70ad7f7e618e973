"""Rendering of /help: the suggested commands, and one page for each topic."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.views import routes
from bot.views.markdown import Markdown, render_markdown
from bot.views.pagination import Block, Document, SelectMenu

MAX_SUGGESTED_COMMANDS = 5
RULES_TOPIC = "Rules and settings"
_SUGGESTIONS_TOPIC = "For you now"
_BUTTONS_TOPIC = "Buttons and menus"
_BUTTON_LINES = (
    Markdown("**Join**, on a fight’s card, rolls your initiative."),
    Markdown("**Hit** and **Heal**, on a turn’s card, ask for the targets and the amount."),
    Markdown("**Next turn** ends your turn."),
    Markdown("**Adjust**, on a hit’s card, corrects that hit."),
    Markdown("Long-press or right-click a member, then **Apps**, for **Hit**, **Heal** and **Status**."),
    Markdown("Do the same on a dice bot’s message for **Apply roll**."),
)


class HelpLine(NamedTuple):
    section: str
    command: str
    description: str


def build_help_document(
    intro: str, suggestions: Mapping[str, str], lines: Sequence[HelpLine], topic: str, *, can_act: bool
) -> Document:
    """Return the /help page of `topic`, or the suggestions if the caller has no such topic.

    `lines` are the commands that the caller can use; `suggestions` maps those to list first to their descriptions.
    `can_act` is whether the caller may hit and heal.
    """
    usable_commands = {line.command for line in lines}
    suggested_lines = [
        _format_command(command, reason) for command, reason in suggestions.items() if command in usable_commands
    ]
    lines_by_topic = {_SUGGESTIONS_TOPIC: suggested_lines[:MAX_SUGGESTED_COMMANDS]}
    if can_act:
        lines_by_topic[_BUTTONS_TOPIC] = list(_BUTTON_LINES)
    for line in lines:
        lines_by_topic.setdefault(line.section, []).append(_format_command(line.command, line.description))
    menu = SelectMenu("More help", routes.ShowHelp(), {name: name for name in (*lines_by_topic, RULES_TOPIC)})
    if topic in lines_by_topic and topic != _SUGGESTIONS_TOPIC:
        return Document(topic, [Block(lines_by_topic[topic], [menu])])
    suggestions_block = Block(
        [render_markdown(t"**{_SUGGESTIONS_TOPIC}**"), *lines_by_topic[_SUGGESTIONS_TOPIC]], [menu], spaced=True
    )
    return Document("Bleedout", [Block([render_markdown(t"{intro}")]), suggestions_block])


def _format_command(command: str, description: str) -> Markdown:
    return render_markdown(t"`/{command}` {description}")
