"""Detects expired interactions that Discord replays after a reconnect. Their users have already seen them fail."""

import discord

from bot.delivery.reply import InteractionReply
from bot.errors import UserError

_LAG_TOLERANCE_SECONDS = 2.0  # Discord's deadline is 3 seconds


class InteractionExpiredError(UserError):
    """The interaction can no longer be acknowledged, so it must not be applied."""


class PossiblyExpiredReply(InteractionReply):
    """A reply whose interaction appears expired. The host's clock may be wrong, so only a request can confirm it."""

    __slots__ = ("lag_seconds",)
    lag_seconds: float

    async def try_acknowledge(self) -> bool:
        self._start_deferring()
        assert self._defer_task
        await self._defer_task
        return self.interaction.response.is_done()


class ClockSkewTracker:
    """Estimates the offset between the host's clock and Discord's, from the timestamps in interaction IDs."""

    def __init__(self) -> None:
        self._baseline_lag_seconds = 0.0  # arrival time by the host's clock, minus creation time by Discord's
        self._started_at = discord.utils.utcnow()
        self._is_first_interaction = True

    def create_reply(self, interaction: discord.Interaction) -> InteractionReply:
        lag_seconds = (discord.utils.utcnow() - interaction.created_at).total_seconds()
        if self._is_first_interaction and interaction.created_at < self._started_at:
            self._baseline_lag_seconds = lag_seconds  # a new connection replays nothing, so the host's clock is ahead
        self._is_first_interaction = False
        if (
            min(self._baseline_lag_seconds, 0) - _LAG_TOLERANCE_SECONDS
            <= lag_seconds
            <= self._baseline_lag_seconds + _LAG_TOLERANCE_SECONDS
        ):
            self._baseline_lag_seconds = min(self._baseline_lag_seconds, lag_seconds)
            return InteractionReply(interaction)
        reply = PossiblyExpiredReply(interaction)
        reply.lag_seconds = lag_seconds
        return reply

    async def require_unexpired(self, reply: PossiblyExpiredReply) -> None:
        if not await reply.try_acknowledge():
            raise InteractionExpiredError
        self._baseline_lag_seconds = reply.lag_seconds
