"""A stand-in for another dice bot, whose messages are the input of Apply roll."""

from random import Random

from simcord import ChannelHandle, GuildHandle, UserHandle


class DiceBot:
    def __init__(self, guild: GuildHandle, user: UserHandle) -> None:
        self._member = guild.add_member(user)
        self._rng = Random()

    async def post_roll(self, channel: ChannelHandle) -> None:
        """Post a roll of 2d6 + 3 to `channel`, in Avrae's format."""
        first_die, second_die = self._rng.randint(1, 6), self._rng.randint(1, 6)
        total = first_die + second_die + 3
        await self._member.send(channel, f"🎲\n**Result**: 2d6 ({first_die}, {second_die}) + 3\n**Total**: {total}")
