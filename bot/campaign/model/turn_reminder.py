"""Parsing of the `turn_reminder` setting, and lookup of the turn that a scene is waiting for."""

from typing import NamedTuple

from bot.campaign.model.game import TURN_REMINDER, Game
from bot.campaign.model.viewer import build_viewer
from bot.errors import UserError
from bot.rules.core.durations import DAY, MINUTE, format_duration, parse_duration
from bot.text_formatting import quote_input

MIN_DELAY_SECONDS, MAX_DELAY_SECONDS = 5 * MINUTE, 30 * DAY
_DISABLED_VALUES = ("off", "none", "no", "false", "0", "-", "")


class AwaitedTurn(NamedTuple):
    fight_id: int
    round: int
    character_id: int
    player_id: int


def parse_delay_seconds(text: str) -> int:
    """Return the delay that `text` specifies, or 0 if it disables reminders."""
    if text.casefold() in _DISABLED_VALUES:
        return 0
    invalid_delay_error = UserError(
        f"{TURN_REMINDER.key} is off, or a span from {format_duration(MIN_DELAY_SECONDS)} "
        f"to {format_duration(MAX_DELAY_SECONDS)} such as 24h, not {quote_input(text)}."
    )
    try:
        seconds = parse_duration(text)
    except UserError:
        raise invalid_delay_error from None
    if not MIN_DELAY_SECONDS <= seconds <= MAX_DELAY_SECONDS:
        raise invalid_delay_error
    return seconds


def normalize_delay(text: str) -> str:
    """Validate `text`, and return the setting's value as it is stored and displayed."""
    seconds = parse_delay_seconds(text)
    return format_duration(seconds) if seconds else TURN_REMINDER.default


def is_reminder_enabled(game: Game) -> bool:
    return TURN_REMINDER.get_value(game.config.settings).casefold() not in _DISABLED_VALUES


def get_awaited_turn(game: Game, scene_id: int) -> AwaitedTurn | None:
    """Return the public turn in `scene_id` if a player owns it, otherwise None.

    A hidden NPC's turn therefore neither starts nor stops a reminder.
    """
    public_viewer = build_viewer(game, {}, None, scene_id=scene_id)
    fight, character = public_viewer.announced_fight, game.characters.get(public_viewer.get_acting_character_id())
    if (
        public_viewer.scene_id != scene_id
        or fight is None
        or character is None
        or character.is_npc
        or not character.owner_id
    ):
        return None
    return AwaitedTurn(fight.id, fight.round, character.id, character.owner_id)
