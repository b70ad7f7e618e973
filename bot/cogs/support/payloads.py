"""Accessors for interaction payloads: attachments, selections, message text and modal fields."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, cast

import discord

from bot.campaign.model.name_normalization import normalize_text
from bot.campaign.model.viewer import Member
from bot.campaign.runtime import workers
from bot.campaign.runtime.worker_process import WorkerTerminatedError
from bot.cogs.support.callers import BOT_USER_MESSAGE, get_caller
from bot.delivery import discord_errors
from bot.errors import UserError
from bot.parsers.dice_messages.rolls import MessageSection
from bot.parsers.encodings import get_locale_encoding
from bot.parsers.limits import validate_file_size
from bot.views.modals import MAX_FIELD_LENGTHS

_DOWNLOAD_TIMEOUT_SECONDS = 30
_SUBCOMMAND_TYPES = (discord.AppCommandOptionType.subcommand.value, discord.AppCommandOptionType.subcommand_group.value)


def get_interaction_data(interaction: discord.Interaction) -> dict[str, Any]:
    return cast(dict[str, Any], interaction.data)


def get_supplied_option_names(interaction: discord.Interaction) -> list[str]:
    """Return the names of the options supplied in `interaction`.

    `interaction.namespace` is avoided because it also constructs every member and attachment.
    """
    options = get_interaction_data(interaction).get("options", [])
    while options and options[0]["type"] in _SUBCOMMAND_TYPES:
        options = options[0].get("options", [])
    return [option["name"] for option in options]


async def parse_attachment[Parsed](
    interaction: discord.Interaction, file: discord.Attachment, parser: Callable[[str, bytes], Parsed]
) -> Parsed:
    """Acquire a file slot, download `file`, and return `parser(filename, content)` as run in the worker process."""
    validate_file_size(file.size)
    async with workers.acquire_file_job_slot(get_caller(interaction)):
        try:
            return await workers.run_in_process(partial(parser, file.filename, await _download_attachment(file)))
        except WorkerTerminatedError:
            raise UserError(
                "That file takes too much memory or time to read, so nothing was changed. "
                "Copy only what you need into a new file, and import that."
            ) from None


def get_fallback_encoding(interaction: discord.Interaction, encoding: str | None) -> str:
    """Return the encoding for a non-Unicode file: `encoding` if set, otherwise the default for the user's locale."""
    return encoding.strip() if encoding else get_locale_encoding(interaction.locale.value)


async def _download_attachment(file: discord.Attachment) -> bytes:
    try:
        async with asyncio.timeout(_DOWNLOAD_TIMEOUT_SECONDS):
            return await file.read()
    except (*discord_errors.REQUEST_ERRORS, TimeoutError):
        raise UserError("Discord would not give me that file. Attach it again.") from None


def get_selected_member(data: dict[str, Any]) -> Member:
    (user_id,) = data["values"]
    user = data["resolved"]["users"][user_id]
    member = data["resolved"].get("members", {}).get(user_id, {})
    if user.get("bot"):
        raise UserError(BOT_USER_MESSAGE)
    display_name = member.get("nick") or user.get("global_name") or user["username"]
    return Member(int(user_id), user["username"], normalize_text(display_name))


def extract_passages(message: discord.Message) -> list[MessageSection]:
    """Return the text passages of `message` and of any message that it forwards."""
    passages = []
    sources: list[discord.Message | discord.MessageSnapshot] = [message, *message.message_snapshots]
    for source in sources:
        passages.append(MessageSection("", source.content))
        for embed in source.embeds:
            passages.append(MessageSection(embed.title or "", embed.description or ""))
            passages += [MessageSection(field.name or "", field.value or "") for field in embed.fields]
        components = getattr(source, "components", ())  # discord.py leaves it unset if Discord omits the key
        passages.append(MessageSection("", "\n".join(_iterate_text_displays(components))))
    return passages


def _iterate_text_displays(components: Iterable[discord.Component]) -> Iterator[str]:
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        elif isinstance(component, discord.Container | discord.SectionComponent):
            yield from _iterate_text_displays(component.children)


def _get_field_text(field: dict[str, Any]) -> str:
    """Return the value of the modal field `field` as text.

    A checkbox is "true" if checked and "" otherwise. A select's values are joined with commas.
    """
    value = field.get("value")
    if value is True:
        return "true"
    if value:
        return str(value)
    return ",".join(field.get("values") or ())


def parse_modal_fields(data: dict[str, Any]) -> dict[str, str]:
    inputs: list[dict[str, Any]] = []
    for container in data["components"]:
        inputs += container.get("components") or [container["component"]]
    fields = {field["custom_id"]: _get_field_text(field) for field in inputs}
    for name, text in fields.items():
        if len(text) > MAX_FIELD_LENGTHS[name]:
            raise UserError(f"The {name} takes at most {MAX_FIELD_LENGTHS[name]} characters. Shorten it.")
    return fields


def get_selected_value(interaction: discord.Interaction) -> str:
    """Return the value selected in a select menu, or "" for a button."""
    values: list[str] = get_interaction_data(interaction).get("values") or [""]
    return values[0]
