from base64 import urlsafe_b64encode

import pytest

from bot.campaign.history.response_tokens import decode_response_token, encode_response_token

INTERACTION_ID = 1_500_000_000_000_000_001
SECRET = "aB3x" * 32


def build_token(text):
    return urlsafe_b64encode(text.encode()).decode().rstrip("=")


def test_only_the_secret_of_a_discord_token_is_stored():
    token = build_token(f"interaction:{INTERACTION_ID}:{SECRET}")
    assert encode_response_token(INTERACTION_ID, 7, token) == f"7::{SECRET}"
    assert decode_response_token(INTERACTION_ID, f"7::{SECRET}") == (7, token)


@pytest.mark.parametrize(
    "token",
    ["", "t", "a.b-c", "é", build_token(f"interaction:2:{SECRET}"), build_token(f"interaction:{INTERACTION_ID}:\0")],
)
def test_any_other_token_is_stored_whole(token):
    assert encode_response_token(INTERACTION_ID, 7, token) == f"7:{token}"
    assert decode_response_token(INTERACTION_ID, f"7:{token}") == (7, token)
