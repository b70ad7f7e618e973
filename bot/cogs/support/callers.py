"""Conversion of an interaction's user and channel to types that are independent of discord.py."""

import discord
from discord import ChannelType

from bot.campaign.model.game import Channel, ThreadSupport
from bot.campaign.model.name_normalization import normalize_text
from bot.campaign.model.viewer import Caller, Member
from bot.cogs.support.interaction_context import InteractionContext, get_context
from bot.errors import UserError

PERMISSION_LABELS = frozendict(
    {
        "view_channel": "View Channel",
        "send_messages": "Send Messages",
        "embed_links": "Embed Links",
        "attach_files": "Attach Files",
        "read_message_history": "Read Message History",
        "create_public_threads": "Create Public Threads",
        "create_private_threads": "Create Private Threads",
        "send_messages_in_threads": "Send Messages in Threads",
        "connect": "Connect",  # required for a voice channel's text chat
    }
)
BOT_USER_MESSAGE = "That is a bot. Pick a person."
_HIDDEN_CHANNEL_NAME = "___hidden___"  # the name that Discord sends for a channel that the bot cannot view
_THREAD_SUPPORT_BY_CHANNEL_TYPE = frozendict(
    {ChannelType.text: ThreadSupport.ALL, ChannelType.news: ThreadSupport.PUBLIC}
)


def build_member(user: discord.User | discord.Member) -> Member:
    return Member(user.id, user.name, normalize_text(user.display_name) or user.name)


def build_human_member(user: discord.User | discord.Member) -> Member:
    if user.bot:
        raise UserError(BOT_USER_MESSAGE)
    return build_member(user)


def get_caller(interaction: discord.Interaction) -> Caller:
    context = get_context(interaction)
    if context.cached_caller is None:
        context.cached_caller = _build_caller(interaction, context)
    return context.cached_caller


def _build_caller(interaction: discord.Interaction, context: InteractionContext) -> Caller:
    channel = interaction.channel
    if interaction.guild_id is None or channel is None:
        raise UserError("Campaigns are played in a server, not in direct messages. Use this in your game’s channel.")
    if not isinstance(channel, discord.Thread):
        parent = Channel(channel.id, _THREAD_SUPPORT_BY_CHANNEL_TYPE.get(channel.type, ThreadSupport.NONE))
    elif channel.parent is None or channel.parent.type in _THREAD_SUPPORT_BY_CHANNEL_TYPE:
        parent = Channel(channel.parent_id, ThreadSupport.PUBLIC if channel.is_news() else ThreadSupport.ALL)
    else:  # each forum post counts as a separate channel
        parent = Channel(channel.id, ThreadSupport.NONE)
    is_private = channel.type is ChannelType.private_thread
    member = build_member(interaction.user)
    return Caller(
        interaction.id,
        member,
        interaction.guild_id,
        channel.id,
        parent,
        is_private,
        interaction.token,
        role=context.required_role,
        option_sensitivities=context.option_sensitivities,
    )


def get_channel_name(interaction: discord.Interaction) -> str:
    name = getattr(interaction.channel, "name", None) or ""
    return "" if name == _HIDDEN_CHANNEL_NAME else name


def get_missing_permissions(interaction: discord.Interaction, parent: Channel) -> list[str]:
    unneeded_permissions = {
        ThreadSupport.ALL: {"connect"},
        ThreadSupport.PUBLIC: {"connect", "create_private_threads"},
        ThreadSupport.NONE: {"connect", "create_private_threads", "create_public_threads"},
    }[parent.thread_support]
    if interaction.channel and interaction.channel.type in (ChannelType.voice, ChannelType.stage_voice):
        unneeded_permissions = {"create_private_threads", "create_public_threads", "send_messages_in_threads"}
    granted_permissions = interaction.app_permissions
    return [
        label
        for name, label in PERMISSION_LABELS.items()
        if name not in unneeded_permissions and not getattr(granted_permissions, name)
    ]


def require_host_permission(interaction: discord.Interaction) -> None:
    if not interaction.permissions.create_public_threads:
        raise UserError(
            "Playing a campaign here takes the Create Public Threads permission. Ask a server admin for it."
        )
