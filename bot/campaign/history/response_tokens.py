"""The stored form of a response's channel and interaction token, which is the longest value in a hit's journal entry.

Discord's tokens are `interaction:ID:SECRET` in Base64, so only the secret is stored, as `CHANNEL::SECRET`. That layout
is undocumented, so a token that does not match it is stored whole, as `CHANNEL:TOKEN`.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress


def encode_response_token(interaction_id: int, channel_id: int, token: str) -> str:
    with suppress(ValueError):
        secret = urlsafe_b64decode(token + "==").decode("ascii").rpartition(":")[2]
        if secret.isprintable() and _build_token(interaction_id, secret) == token:
            return f"{channel_id}::{secret}"
    return f"{channel_id}:{token}"


def decode_response_token(interaction_id: int, text: str) -> tuple[int, str]:
    """Return the channel ID and the token that `encode_response_token` stored as `text`."""
    channel_id, _, token = text.partition(":")
    return int(channel_id), _build_token(interaction_id, token[1:]) if token.startswith(":") else token


def _build_token(interaction_id: int, secret: str) -> str:
    return urlsafe_b64encode(f"interaction:{interaction_id}:{secret}".encode()).decode().rstrip("=")
