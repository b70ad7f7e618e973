"""Calls to private discord.py APIs, for which pyproject.toml pins its minor version. See docs/performance.md."""

from typing import Any

import discord
from discord.webhook.async_ import async_context


async def wait_for_global_rate_limit(client: discord.Client) -> None:
    """Wait until no global rate limit is active.

    Call this before cancelling a request: one cancelled during a global rate limit blocks all later requests.
    """
    while not client.http._global_over.is_set():
        await client.http._global_over.wait()


async def is_response_public(client: discord.Client, token: str) -> bool:
    """Return whether the response to the interaction with `token` is public. Raise `NotFound` if there is none.

    `Webhook.fetch_message` accepts only a message ID, which is unknown after a crash.
    """
    route = discord.http.Route(
        "GET",
        "/webhooks/{webhook_id}/{webhook_token}/messages/@original",
        webhook_id=client.application_id,
        webhook_token=token,
    )
    message = await client.http.request(route)
    return not message.get("flags", 0) & discord.MessageFlags.ephemeral.flag


async def send_interaction_response(interaction: discord.Interaction, message: dict[str, Any], *, public: bool) -> None:
    """Send `message` as the response. Unlike `send_message`, this does not request and parse the created message."""
    route = discord.http.Route(
        "POST",
        "/interactions/{webhook_id}/{webhook_token}/callback",
        webhook_id=interaction.id,
        webhook_token=interaction.token,
    )
    flags = 0 if public else discord.MessageFlags.ephemeral.flag
    payload = {"type": discord.InteractionResponseType.channel_message.value, "data": message | {"flags": flags}}
    await async_context.get().request(route, interaction._session, payload=payload)
