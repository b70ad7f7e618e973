"""The state of one interaction, shared by authorization, the dispatcher and the handlers."""

from dataclasses import dataclass
from typing import Final

import discord

from bot.campaign.model.viewer import Caller, OptionSensitivity, Role
from bot.campaign.runtime.campaign import Campaign
from bot.delivery.reply import InteractionReply


@dataclass(slots=True)
class InteractionContext:
    """Created before authorization. Every `Caller` is built from it, so none can lack the role or the sensitivities."""

    reply: Final[InteractionReply | None]  # None for autocomplete
    required_role: Final[Role]
    option_sensitivities: Final[frozenset[OptionSensitivity]] = frozenset()  # of the supplied options
    cached_caller: Caller | None = None
    # A cached campaign that lists the user as a GM, and has not yet been compared with the database.
    unverified_gm_campaign: Campaign | None = None
    is_campaign_refreshed: bool = False


def attach_context(interaction: discord.Interaction, context: InteractionContext) -> None:
    interaction.extras[InteractionContext] = context


def detach_context(interaction: discord.Interaction) -> None:
    """Break the reference cycle between `interaction` and its reply."""
    interaction.extras.pop(InteractionContext, None)


def get_context(interaction: discord.Interaction) -> InteractionContext:
    """Return the context of `interaction`. Raise `KeyError` if none is attached."""
    context: InteractionContext = interaction.extras[InteractionContext]
    return context
