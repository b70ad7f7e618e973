"""A fake Discord on 127.0.0.1: the gateway socket, REST routes and message visibility.

It runs the bot as a real process, so that tests can time and kill it. It does not model permissions or rate limits:
every member has default permissions.
"""

from fake_discord.message_payloads import extract_text, iterate_objects
from fake_discord.model import BotFailureError, FakeGuild, FakeInteraction
from fake_discord.server import TOKEN, FakeDiscord

__all__ = ["TOKEN", "BotFailureError", "FakeDiscord", "FakeGuild", "FakeInteraction", "extract_text", "iterate_objects"]
