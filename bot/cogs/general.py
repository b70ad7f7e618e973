"""Commands that do not require a campaign: /roll, /rules, /help and /forgetme."""

from collections.abc import Iterator
from typing import Any

from discord import Interaction
from discord.app_commands import Command, command, describe

from bot.campaign.actions import member_erasure
from bot.campaign.model.game import COMMON_SETTINGS
from bot.campaign.model.viewer import Role, Viewer
from bot.cogs.support.authorization import declare_access, get_access_policy
from bot.cogs.support.callers import build_member
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    PublicFlagOption,
    PublicTextOption,
    TopicNameOption,
)
from bot.cogs.support.payloads import get_selected_value
from bot.errors import UserError
from bot.rules import DAMAGE_TYPES, DEFAULT_RULESET_KEY, RULESETS
from bot.rules.dice import labeled_roll
from bot.rules.dice.roller import DiceRoller
from bot.views import command_help, pagination, prompts, routes, rule_topics, suggested_commands
from bot.views.command_help import HelpLine

_NEW_CHANNEL_COMMANDS = frozenset({"campaign start", "campaign link"})  # rejected in a channel that has a campaign
_UNLINKED_CHANNEL_COMMANDS = _NEW_CHANNEL_COMMANDS | {"campaign import"}


def iterate_slash_commands(client: Any) -> Iterator[tuple[str, Command[Any, ..., Any]]]:
    """Yield `(section, command)` for each slash command of `client`, in /help order."""
    cog: BaseCog
    for cog in client.cogs.values():
        yield from (
            (cog.help_section, slash_command)
            for slash_command in cog.walk_app_commands()
            if isinstance(slash_command, Command)
        )


class GeneralCommands(BaseCog):
    help_section = "Anywhere"

    @command(name="roll", description="Roll dice", extras=declare_access(Role.ANYONE))
    @describe(dice="Like 2d6+3, 4d6kh3, d% or 1d20+6 adv dex save", private="Show it only to you")
    async def roll_dice(
        self, interaction: Interaction, dice: PublicTextOption, *, private: PublicFlagOption = False
    ) -> None:
        roll_result = labeled_roll.roll_labeled_amount(
            dice, DAMAGE_TYPES, DiceRoller(self.dispatcher.campaign_service.rng).roll_random
        )
        breakdown = (
            roll_result.breakdown
            if len(roll_result.breakdown) < pagination.MAX_PAGE_LENGTH
            else "Too many dice to show each one."
        )
        # A constant has no breakdown, so show `dice`: the total alone omits the types in "7 slashing + 4 fire".
        page = pagination.build_notice(f"🎲 {roll_result.total} {roll_result.label}".strip(), breakdown or dice)
        await self.dispatcher.get_reply(interaction).send_page(page, public=not private)

    @command(name="rules", description="Look up this campaign’s rules and settings", extras=declare_access(Role.ANYONE))
    @describe(topic="Like dying, healing or settings")
    async def show_rules(self, interaction: Interaction, topic: TopicNameOption | None = None) -> None:
        await self._send_rules_page(interaction, topic or "", 0)

    @handle_route(routes.ShowRules)
    async def handle_rules_component(self, interaction: Interaction, route: routes.ShowRules) -> None:
        await self._send_rules_page(interaction, get_selected_value(interaction) or route.topic, route.page)

    async def _send_rules_page(self, interaction: Interaction, topic: str, page_index: int) -> None:
        viewer = await self.dispatcher.fetch_optional_viewer(interaction)
        rules = viewer.rules if viewer else RULESETS[DEFAULT_RULESET_KEY]
        topic_key = rule_topics.find_topic(rules, topic) if topic else ""
        setting_values = viewer.rule_context.settings if viewer else rules.initial_settings
        all_settings = (*COMMON_SETTINGS, *rules.settings)
        settings = [setting for setting in all_settings if setting.choices or (viewer and viewer.is_gm)]
        await self.dispatcher.send_page(
            interaction,
            rule_topics.build_rules_document(rules, topic_key, settings, setting_values).build_page(page_index),
            in_place=True,
        )

    @command(name="help", description="See what you can do now", extras=declare_access(Role.ANYONE))
    @describe(topic="A topic of /rules instead")
    async def show_help(self, interaction: Interaction, topic: TopicNameOption | None = None) -> None:
        if topic:
            await self._send_rules_page(interaction, topic, 0)
        else:
            await self.show_help_page(interaction, routes.ShowHelp())

    @handle_route(routes.ShowHelp)
    async def show_help_page(self, interaction: Interaction, route: routes.ShowHelp) -> None:
        topic = get_selected_value(interaction)
        if topic == command_help.RULES_TOPIC:
            await self._send_rules_page(interaction, "", 0)
            return
        viewer = await self.dispatcher.fetch_optional_viewer(interaction)
        is_in_guild = interaction.guild_id is not None
        lines = [
            HelpLine(section, slash_command.qualified_name, slash_command.description)
            for section, slash_command in iterate_slash_commands(interaction.client)
            if _is_usable(slash_command, viewer, is_in_guild=is_in_guild)
        ]
        document = command_help.build_help_document(
            _format_help_intro(viewer) if is_in_guild else "Campaigns are played in a server’s channels.",
            suggested_commands.get_suggested_commands(viewer),
            lines,
            topic,
            can_act=viewer is not None and viewer.can_act,
        )
        await self.dispatcher.send_page(interaction, document.build_page(), in_place=True)

    @command(
        name="forgetme", description="Remove your ID and name from every campaign", extras=declare_access(Role.ANYONE)
    )
    async def request_member_erasure(self, interaction: Interaction) -> None:
        user_id = interaction.user.id
        campaigns = await member_erasure.fetch_member_campaigns(self.dispatcher.campaign_service, user_id)
        if campaigns:
            lines = member_erasure.format_erasure_preview(campaigns, user_id)
            confirm_button = prompts.build_confirm_button(routes.ConfirmMemberErasure(user_id))
            page = pagination.build_notice(
                "Forget you?", *lines, color=pagination.DANGER_COLOR, buttons=[confirm_button]
            )
        else:
            page = pagination.build_notice("", "No campaign holds your ID or your name.")
        await self.dispatcher.send_page(interaction, page)

    @handle_route(routes.ConfirmMemberErasure)
    async def confirm_member_erasure(self, interaction: Interaction, route: routes.ConfirmMemberErasure) -> None:
        if route.user_id != interaction.user.id:
            raise UserError(routes.INVALID_ROUTE_MESSAGE)
        await self.dispatcher.require_unexpired(interaction)
        campaigns = await member_erasure.erase_member(
            self.dispatcher.campaign_service, build_member(interaction.user), interaction.id
        )
        note = "Your ID and names are gone from my campaigns. Messages already posted stay on Discord."
        await self.dispatcher.send_page(interaction, pagination.build_notice("Forgotten", note))
        for campaign in campaigns:
            self.dispatcher.sender.start_delivery(campaign)


def _is_usable(slash_command: Command[Any, ..., Any], viewer: Viewer | None, *, is_in_guild: bool) -> bool:
    access = get_access_policy(slash_command)
    if viewer is None:
        return is_in_guild if slash_command.qualified_name in _UNLINKED_CHANNEL_COMMANDS else access.role is Role.ANYONE
    if slash_command.qualified_name in _NEW_CHANNEL_COMMANDS:
        return False
    if access.role is Role.GM and not viewer.is_gm:
        return False
    return access.required_feature is None or viewer.has_feature(access.required_feature)


def _format_help_intro(viewer: Viewer | None) -> str:
    if viewer is None:
        return "No campaign is played here yet."
    if viewer.is_gm:
        role = "a GM"
    elif viewer.get_owned_characters(all_scenes=True):
        role = "a player"
    else:
        role = "not playing yet"
    return f"{viewer.game.config.name} plays the {viewer.rules.key} rules, and you are {role}."
