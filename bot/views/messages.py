"""Conversion of a `Page` to Discord message payloads."""

import io
from typing import Any, override

import discord

from bot.views import routes
from bot.views.markdown import Markdown, get_utf16_length, truncate_text
from bot.views.pagination import (
    MAX_PAGE_LENGTH,
    MAX_ROW_BUTTONS,
    MAX_UNWRAPPED_BUTTONS,
    Button,
    ComponentRow,
    Page,
    SelectMenu,
)

JsonObject = dict[str, Any]

_REPLACED_PREFIXES = frozenset(
    route.prefix
    for route in (
        routes.OpenHitForm,
        routes.OpenHealForm,
        routes.AdvanceTurn,
        routes.EndRound,
        routes.UndoAction,
        routes.RedoAction,
    )
)

# Discord component types.
_ACTION_ROW_TYPE = 1
_BUTTON_TYPE = 2
_STRING_SELECT_TYPE = 3
_USER_SELECT_TYPE = 5


def build_message_json(page: Page) -> JsonObject:
    """Return `page` as a Discord API message payload, without the content of `page.file`."""
    embed: JsonObject = {"color": page.color}
    if page.title:
        embed["title"] = truncate_text(page.title, 256)
    if page.text:
        embed["description"] = page.text
    if page.footer:
        embed["footer"] = {"text": page.footer}
    if page.file and page.file.alt_text is not None:
        embed["thumbnail" if page.file.is_thumbnail else "image"] = {"url": f"attachment://{page.file.name}"}
    message = {
        "embeds": [embed],
        "components": [{"type": _ACTION_ROW_TYPE, "components": _build_row_components(row)} for row in page.rows],
        "allowed_mentions": {"parse": [], "users": [str(user_id) for user_id in page.pinged_user_ids]},
    }
    if page.message_content:
        message["content"] = " ".join([*(f"<@{user_id}>" for user_id in page.pinged_user_ids), page.message_content])
    return message


def build_send_kwargs(page: Page) -> dict[str, Any]:
    """Return `page` as keyword arguments for discord.py's send methods."""
    payload = build_message_json(page)
    message: dict[str, Any] = {"embed": discord.Embed.from_dict(payload["embeds"][0])}
    if page.rows:
        message["view"] = _PrebuiltView(payload["components"])
    if page.message_content:
        message["content"] = payload["content"]
    if page.pinged_user_ids:
        users = [discord.Object(user_id) for user_id in page.pinged_user_ids]
        message["allowed_mentions"] = discord.AllowedMentions(everyone=False, roles=False, users=users)
    if file := page.file:
        message["file"] = discord.File(io.BytesIO(file.content), file.name, description=file.alt_text)
    return message


def build_edit_kwargs(page: Page) -> dict[str, Any]:
    message = {"view": None} | build_send_kwargs(page)
    attachments = [message.pop("file")] if "file" in message else []
    return message | {"attachments": attachments}


def build_append_kwargs(
    message: discord.Message, lines: list[Markdown], turn_buttons: list[Button], undo_buttons: list[Button]
) -> dict[str, Any] | None:
    """Return edit arguments that append `lines` to `message`, or None if it has no embed or they do not fit.

    `turn_buttons` and `undo_buttons` replace those of the turn and the action that `message` was posted for.
    """
    if not message.embeds:  # a moderator suppressed the embed
        return None
    embed = message.embeds[0].copy()
    embed.description = "\n".join([embed.description or "", *lines]).strip()
    if get_utf16_length(embed.description) > MAX_PAGE_LENGTH:
        return None
    rows: list[list[JsonObject]] = []
    for component in message.components:
        children = component.children if isinstance(component, discord.ActionRow) else []
        kept_children = [
            item for item in children if (item.custom_id or "").partition(":")[0] not in _REPLACED_PREFIXES
        ]
        rows.append([dict(item.to_dict()) for item in kept_children])
    *other_rows, action_row = rows or [[]]
    action_row += _build_row_components(undo_buttons)
    turn_row = _build_row_components(turn_buttons)
    if len(action_row) > MAX_ROW_BUTTONS:
        return None
    control_rows = (
        [turn_row + action_row] if len(turn_row + action_row) <= MAX_UNWRAPPED_BUTTONS else [turn_row, action_row]
    )
    components = [{"type": _ACTION_ROW_TYPE, "components": row} for row in (*other_rows, *control_rows) if row]
    return {"embed": embed, "view": _PrebuiltView(components)}


class _PrebuiltView(discord.ui.View):
    def __init__(self, rows: list[JsonObject]) -> None:
        super().__init__(timeout=None)
        self._rows = rows
        self.stop()  # interactions are routed by `custom_id`, so discord.py need not store the view

    @override
    def to_components(self) -> list[JsonObject]:
        return self._rows


def _build_row_components(row: ComponentRow) -> list[JsonObject]:
    if not isinstance(row, SelectMenu):
        return [
            {
                "type": _BUTTON_TYPE,
                "label": truncate_text(label, 80),
                "custom_id": route.custom_id,
                "style": style.value,
                "disabled": disabled,
            }
            for label, route, style, disabled in row
        ]
    menu = {
        "custom_id": row.route.custom_id,
        "placeholder": truncate_text(row.placeholder, 150),
        "min_values": 1,
        "max_values": 1,
    }
    if row.options is None:
        return [menu | {"type": _USER_SELECT_TYPE}]
    options = [{"label": truncate_text(label, 100), "value": value} for value, label in row.options.items()]
    return [menu | {"type": _STRING_SELECT_TYPE, "options": options}]
