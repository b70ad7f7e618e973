"""The `injury_bonus` setting, and the bonus that it adds to a roll on an injury table."""

import re

from bot.errors import UserError
from bot.rules.core.character_update import CharacterUpdate
from bot.rules.core.settings import Setting
from bot.text_formatting import quote_input

OVERKILL, INJURIES = TERMS = ("overkill", "injuries")
# A ruleset with another default lists `INJURY_BONUS._replace(default=...)` among its settings.
INJURY_BONUS = Setting(
    "injury_bonus", "", (), "What an injury roll adds: overkill, injuries, either with a minus, or none"
)
_MINUS_PATTERN = re.compile(r"(?:[-−–—]|\bminus\b)\s*")
_SEPARATOR_PATTERN = re.compile(r"[,;/+\s]+|\b(?:and|plus)\b")


def normalize_bonus_setting(value: str) -> str:
    """Validate the user's `value` and return its stored form, such as `overkill, -injuries`."""
    if value.casefold() in ("none", "-", ""):
        return ""
    signed_text = _MINUS_PATTERN.sub(" -", value.casefold())
    tokens = [token for token in _SEPARATOR_PATTERN.split(signed_text) if token] or [value]
    tokens_by_term: dict[str, str] = {}
    for token in tokens:
        term = token.removeprefix("-")
        if term not in TERMS:
            raise UserError(
                f"injury_bonus has no {quote_input(token)}. It is none, or a list of overkill and injuries, "
                "each of which may have a minus."
            )
        if term in tokens_by_term:
            raise UserError(f"injury_bonus lists {term} twice. List it once, with or without a minus.")
        tokens_by_term[term] = token
    return ", ".join(tokens_by_term[term] for term in TERMS if term in tokens_by_term)


def compute_injury_bonus(update: CharacterUpdate, overkill: int = 0) -> int:
    """Return the bonus of an injury roll for damage that went `overkill` past 0 HP.

    It counts unrevealed injuries, so it is secret. Store it in `PrivateRoll.bonus`, which a reroll reuses.
    """
    setting = next((setting for setting in update.rules.settings if setting.key == INJURY_BONUS.key), INJURY_BONUS)
    amounts = {OVERKILL: overkill, INJURIES: len(update.character.injuries)}
    tokens = setting.get_value(update.context.settings).split(", ")
    return sum(amount * ((term in tokens) - (f"-{term}" in tokens)) for term, amount in amounts.items())
