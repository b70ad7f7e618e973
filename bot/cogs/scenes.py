"""The /scene commands and components, for concurrent scenes."""

from discord import Interaction
from discord.app_commands import Group, describe

from bot.campaign.actions import scenes
from bot.campaign.actions.time_advance import ClosingCommand, TimeAdvanceRequest
from bot.campaign.model.viewer import Role
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.callers import get_caller, get_channel_name, get_missing_permissions, require_host_permission
from bot.cogs.support.confirmations import run_or_request_confirmation
from bot.cogs.support.dispatcher import BaseCog, Dispatcher
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    TARGET_DESCRIPTION,
    ActiveOrRetiredTargetOption,
    AnySceneTargetOption,
    PublicTextOption,
)
from bot.cogs.support.payloads import get_selected_value
from bot.errors import UserError
from bot.views import routes
from bot.views.scenes import build_join_prompt, build_scene_list


async def is_in_unlinked_channel(dispatcher: Dispatcher, interaction: Interaction) -> bool:
    """Return whether the channel has no campaign.

    The exempted command then searches only campaigns that the caller runs.
    """
    return await dispatcher.campaign_service.cache.find_campaign(get_caller(interaction)) is None


class SceneCommands(BaseCog):
    help_section = "Several scenes at once"
    scene = Group(name="scene", description="Play apart from the main table, with its own time and fight")

    @scene.command(
        name="start",
        description="Make this thread or channel a scene",
        extras=declare_access(Role.GM, exemption=is_in_unlinked_channel),
    )
    @describe(name="Its name, if not this channel’s")
    async def start_scene(self, interaction: Interaction, name: PublicTextOption | None = None) -> None:
        caller = get_caller(interaction)
        campaign_service = self.dispatcher.campaign_service
        campaign = await campaign_service.cache.find_campaign(caller)
        if campaign is None:
            require_host_permission(interaction)
            gm_campaigns = await campaign_service.fetch_gm_campaigns(caller)
            if not gm_campaigns:
                raise UserError("You are not the GM of a campaign in this server. Use /campaign start here first.")
            if len(gm_campaigns) > 1:
                raise UserError("You run several campaigns in this server. Use /campaign link here first.")
            campaign = gm_campaigns[0]
        scene_name = name or get_channel_name(interaction) or "Scene"
        missing_permission_names = get_missing_permissions(interaction, caller.parent_channel)
        await self.dispatcher.execute_command(
            interaction,
            lambda context: scenes.start_scene(context, scene_name, missing_permission_names),
            campaign=campaign,
        )

    @scene.command(name="add", description="Bring characters into this scene", extras=declare_access(Role.GM))
    @describe(target=TARGET_DESCRIPTION)
    async def add_characters(self, interaction: Interaction, target: AnySceneTargetOption) -> None:
        advance_request = TimeAdvanceRequest(target=target, closing_command=ClosingCommand.SCENE_ADD)
        await run_or_request_confirmation(self.dispatcher, interaction, advance_request)

    @scene.command(name="remove", description="Return characters to the main table", extras=declare_access(Role.GM))
    @describe(target=TARGET_DESCRIPTION)
    async def remove_characters(self, interaction: Interaction, target: ActiveOrRetiredTargetOption) -> None:
        advance_request = TimeAdvanceRequest(target=target, closing_command=ClosingCommand.SCENE_REMOVE)
        await run_or_request_confirmation(self.dispatcher, interaction, advance_request)

    @scene.command(
        name="end",
        description="Close this scene, and return everyone with their wounds",
        extras=declare_access(Role.GM),
    )
    async def end_scene(self, interaction: Interaction) -> None:
        await run_or_request_confirmation(
            self.dispatcher, interaction, TimeAdvanceRequest(closing_command=ClosingCommand.SCENE_END)
        )

    @scene.command(
        name="list", description="See where each scene is, and who is in it", extras=declare_access(Role.MEMBER)
    )
    async def list_scenes(self, interaction: Interaction) -> None:
        await self.show_scene_list_page(interaction, routes.ListScenes())

    @handle_route(routes.ListScenes)
    async def show_scene_list_page(self, interaction: Interaction, route: routes.ListScenes) -> None:
        page = build_scene_list(await self.dispatcher.fetch_viewer(interaction)).build_page(route.page)
        await self.dispatcher.send_page(interaction, page, in_place=route.is_page_navigation)

    @handle_route(routes.JoinScene)
    async def join_scene(self, interaction: Interaction, route: routes.JoinScene) -> None:
        characters = scenes.get_joinable_characters(await self.dispatcher.fetch_viewer(interaction), route.scene_id)
        if len(characters) > 1:
            await self.dispatcher.send_page(interaction, build_join_prompt(characters, route.scene_id).build_page(0))
        else:
            await self.dispatcher.execute_command(
                interaction, lambda context: scenes.join_scene(context, route.scene_id)
            )

    @handle_route(routes.SelectJoiningCharacter)
    async def join_with_selected_character(
        self, interaction: Interaction, route: routes.SelectJoiningCharacter
    ) -> None:
        selected_value = get_selected_value(interaction)
        if not selected_value.isdecimal():
            raise UserError(routes.INVALID_ROUTE_MESSAGE)
        await self.dispatcher.execute_command(
            interaction, lambda context: scenes.join_scene(context, route.scene_id, int(selected_value))
        )
