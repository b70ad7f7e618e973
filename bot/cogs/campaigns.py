"""The /campaign commands: creation, settings, GMs, linked channels, import, export and deletion."""

from functools import partial
from typing import Any

import discord
from discord import Interaction
from discord.app_commands import Choice, Group, choices, describe

from bot.campaign.actions import settings
from bot.campaign.import_export import campaign_export, export_schema, monster_import, pending_operations, roster_import
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import CampaignConfig, Game
from bot.campaign.model.name_normalization import build_search_key, normalize_name
from bot.campaign.model.viewer import Caller, Role
from bot.campaign.runtime import workers
from bot.campaign.runtime.campaign import Campaign
from bot.campaign.runtime.service import CHANNEL_IN_USE_MESSAGE, MODIFIED_SINCE_MESSAGE, BlockingHandler, CommandHandler
from bot.cogs.support import autocomplete
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.callers import (
    build_human_member,
    get_caller,
    get_channel_name,
    get_missing_permissions,
    require_host_permission,
)
from bot.cogs.support.dispatcher import BaseCog, Dispatcher
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    FileOption,
    MemberOption,
    PublicFlagOption,
    PublicTextOption,
    RulesetNameOption,
    SettingNameOption,
    SettingValueOption,
)
from bot.cogs.support.payloads import parse_attachment
from bot.delivery import discord_errors
from bot.errors import UserError
from bot.rules import DEFAULT_RULESET_KEY, RULESETS
from bot.rules.core.durations import format_count
from bot.storage.engine import StorageError
from bot.text_formatting import quote_input
from bot.views import pagination, prompts, routes
from bot.views.pagination import Attachment, Button

_UNKNOWN_MEMBER_ERROR_CODES = (10007, 10013)


async def _authorize_host(dispatcher: Dispatcher, interaction: Interaction) -> bool:
    """Return True if the caller has the guild permission to start a campaign, which has no GM yet; else raise
    `UserError`.
    """
    get_caller(interaction)  # raises UserError in a direct message
    require_host_permission(interaction)
    return True


async def _can_host_in_unlinked_channel(dispatcher: Dispatcher, interaction: Interaction) -> bool:
    """Return whether the channel has no campaign, so that an import creates one; if so, require the host permission."""
    linked_campaign = await dispatcher.campaign_service.cache.find_campaign(get_caller(interaction))
    return not linked_campaign and await _authorize_host(dispatcher, interaction)


async def _is_adding_link(dispatcher: Dispatcher, interaction: Interaction) -> bool:
    """Return whether `remove` is unset.

    The channel then has no campaign, and the command searches only the caller's.
    """
    return not interaction.namespace.remove


async def _is_manager_adding_gm(dispatcher: Dispatcher, interaction: Interaction) -> bool:
    """Return whether a member with Manage Server is adding a GM.

    The command then verifies that every GM has left the guild.
    """
    return interaction.permissions.manage_guild and not interaction.namespace.remove


class CampaignCommands(BaseCog):
    help_section = "The campaign"
    campaign = Group(name="campaign", description="Start and run a campaign")

    @campaign.command(
        name="start",
        description="Start a campaign in this channel, with you as its GM",
        extras=declare_access(Role.GM, exemption=_authorize_host),
    )
    @describe(rules=f"The game to play; {DEFAULT_RULESET_KEY} if left out", name="The campaign’s name")
    @choices(rules=[Choice(name=f"{key}: {rules.summary}"[:100], value=key) for key, rules in RULESETS.items()])
    async def start_campaign(
        self,
        interaction: Interaction,
        rules: RulesetNameOption = DEFAULT_RULESET_KEY,
        name: PublicTextOption | None = None,
    ) -> None:
        await self._create_campaign(interaction, rules, name)

    async def _create_campaign(
        self,
        interaction: Interaction,
        rules: str,
        name: str | None,
        populate_game: CommandHandler | None = None,
    ) -> None:
        await self.dispatcher.require_unexpired(interaction)
        caller = get_caller(interaction)
        campaign_name = normalize_name(name or get_channel_name(interaction) or "Campaign", "A campaign’s name")
        _require_public_channel(caller)

        def initialize_campaign(context: CommandContext) -> CommandResult:
            if populate_game:
                populate_game(context)
            return settings.start_campaign(context, get_missing_permissions(interaction, caller.parent_channel))

        initial_settings = RULESETS[rules].initial_settings
        game = Game(
            CampaignConfig(
                campaign_name, rules, (caller.member.id,), (caller.parent_channel,), settings=initial_settings
            )
        )
        campaign, outcome = await self.dispatcher.campaign_service.create_campaign(caller, game, initialize_campaign)
        await self.dispatcher.send_response(interaction, campaign, caller, outcome)

    @campaign.command(name="rename", description="Give the campaign another name", extras=declare_access(Role.GM))
    @describe(name="Its new name")
    async def rename_campaign(self, interaction: Interaction, name: PublicTextOption) -> None:
        await self.dispatcher.execute_command(interaction, lambda context: settings.rename_campaign(context, name))

    @campaign.command(
        name="set", description="Change a setting; /rules settings lists them", extras=declare_access(Role.GM)
    )
    @describe(setting="Which setting", value="Its new value")
    async def change_setting(
        self, interaction: Interaction, setting: SettingNameOption, value: SettingValueOption
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, lambda context: settings.set_setting(context, setting, value)
        )

    @campaign.command(
        name="gm", description="Appoint or remove a GM", extras=declare_access(Role.GM, exemption=_is_manager_adding_gm)
    )
    @describe(member="Who", remove="Remove them instead")
    async def update_gms(
        self, interaction: Interaction, member: MemberOption, *, remove: PublicFlagOption = False
    ) -> None:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        selected_member = build_human_member(member)
        gm_ids = campaign.game.config.gm_ids
        is_rescue = interaction.user.id not in gm_ids and not any(
            [await _is_guild_member(interaction, gm_id) for gm_id in gm_ids]
        )

        def apply_gm_change(context: CommandContext) -> CommandResult:
            is_still_abandoned = is_rescue and context.viewer.game.config.gm_ids == gm_ids
            if not is_still_abandoned:
                context.viewer.require_gm()
            return settings.update_gms(context, selected_member, remove=remove, is_takeover=is_still_abandoned)

        await self.dispatcher.execute_command(
            interaction, apply_gm_change, caller=get_caller(interaction)._replace(role=Role.MEMBER)
        )

    @campaign.command(
        name="link",
        description="Play your campaign in this channel too",
        extras=declare_access(Role.GM, exemption=_is_adding_link),
    )
    @describe(name="Which campaign, if you run several here", remove="Stop playing it in this channel")
    async def link_channel(
        self, interaction: Interaction, name: PublicTextOption | None = None, *, remove: PublicFlagOption = False
    ) -> None:
        if remove:
            await self.dispatcher.execute_command(interaction, lambda context: settings.unlink_channel(context, name))
            return
        caller = get_caller(interaction)
        require_host_permission(interaction)
        if await self.dispatcher.campaign_service.cache.find_campaign(caller):
            raise UserError(CHANNEL_IN_USE_MESSAGE)
        campaign = _select_campaign(await self.dispatcher.campaign_service.fetch_gm_campaigns(caller), name)
        missing_permission_names = get_missing_permissions(interaction, caller.parent_channel)
        await self.dispatcher.execute_command(
            interaction, lambda context: settings.link_channel(context, missing_permission_names), campaign=campaign
        )

    @link_channel.autocomplete("name")
    async def autocomplete_campaign_name(self, interaction: Interaction, query: str) -> list[Choice[Any]]:
        try:
            campaigns_by_name = _index_by_name(
                await self.dispatcher.campaign_service.fetch_gm_campaigns(get_caller(interaction))
            )
        except UserError, StorageError:
            return []
        return autocomplete.build_choices(
            autocomplete.filter_labels(query, autocomplete.build_labels(campaigns_by_name.keys()))
        )

    @campaign.command(
        name="export", description="Download the whole campaign as one file", extras=declare_access(Role.GM)
    )
    async def export_campaign(self, interaction: Interaction) -> None:
        await self.dispatcher.campaign_service.sync_campaign(await self.dispatcher.fetch_campaign(interaction))
        content = await self.dispatcher.run_in_thread(interaction, campaign_export.encode_campaign)
        note = "It holds the GM’s secrets, and not the history. /campaign import restores it, in any server."
        page = pagination.build_notice("Campaign export", note, color=pagination.SECRET_COLOR)
        await self.dispatcher.send_page(interaction, page._replace(file=Attachment("campaign.json", content)))

    @campaign.command(
        name="import",
        description="Restore a campaign from its export",
        extras=declare_access(Role.GM, exemption=_can_host_in_unlinked_channel),
    )
    @describe(file="A file from /campaign export")
    async def import_campaign(self, interaction: Interaction, file: FileOption) -> None:
        caller = get_caller(interaction)
        campaign = await self.dispatcher.campaign_service.cache.find_campaign(caller)
        if campaign is None:
            _require_public_channel(caller)
        encoded_export, preview_lines = await parse_attachment(interaction, file, export_schema.parse_packed_export)
        build_operation = partial(
            campaign_export.build_import_preview,
            campaign.game if campaign else None,
            caller.parent_channel,
            encoded_export,
            preview_lines,
        )
        if campaign:
            operation = await workers.run_in_thread(campaign, build_operation)
        else:
            operation = build_operation()
        await pending_operations.save_pending_operation(self.dispatcher.database, campaign, caller, operation)
        await self.dispatcher.send_page(interaction, prompts.build_import_preview(operation, caller.id).build_page())

    @handle_route(routes.ShowImportPreview, exemption=_can_host_in_unlinked_channel)
    async def show_import_preview(self, interaction: Interaction, route: routes.ShowImportPreview) -> None:
        caller = get_caller(interaction)
        campaign = await self.dispatcher.campaign_service.cache.find_campaign(caller)
        async with workers.acquire_file_job_slot(caller):
            operation = await pending_operations.load_pending_operation(
                self.dispatcher.database, campaign, caller, route.operation_id
            )
        if campaign and not operation.is_own_character:
            campaign.get_caller_viewer(caller).require_gm()
        await self.dispatcher.send_page(
            interaction,
            prompts.build_import_preview(operation, route.operation_id).build_page(route.page),
            in_place=True,
        )

    @handle_route(routes.ConfirmImport, exemption=_can_host_in_unlinked_channel)
    async def confirm_import(self, interaction: Interaction, route: routes.ConfirmImport) -> None:
        """Apply the pending campaign, monster or roster import that `route` identifies."""
        caller = get_caller(interaction)
        operation_id = route.operation_id
        campaign = await self.dispatcher.campaign_service.cache.find_campaign(caller)
        async with workers.acquire_file_job_slot(caller):
            operation = await pending_operations.load_pending_operation(
                self.dispatcher.database, campaign, caller, operation_id
            )

        def apply_import(context: CommandContext) -> CommandResult:
            pending_operations.consume_pending_operation(context, operation_id)
            if operation.campaign:
                context.viewer.require_gm()
                campaign_export.require_current_preview(
                    context.viewer.game if campaign else None, caller.parent_channel, operation
                )
                return campaign_export.import_campaign(context, operation.campaign)
            if operation.monster_import:
                return monster_import.confirm_monster_import(context, operation.monster_import)
            return roster_import.confirm_roster_import(context, operation)

        if campaign is None and operation.campaign:
            await self._create_campaign(interaction, operation.campaign.rules, operation.campaign.name, apply_import)
            return
        has_npcs = not operation.is_own_character and any(
            not (row.player or row.mook or row.hidden) for row in operation.roster
        )
        assign_button = (
            Button("Give to players", routes.ListAssignableNpcs(), discord.ButtonStyle.primary) if has_npcs else None
        )
        handler = pending_operations.create_single_use_handler(
            self.dispatcher.database, operation_id, BlockingHandler(apply_import)
        )
        await self.dispatcher.execute_command(interaction, handler, extra_button=assign_button)

    @campaign.command(name="delete", description="Delete the campaign and its history", extras=declare_access(Role.GM))
    async def request_deletion(self, interaction: Interaction) -> None:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        game = campaign.game
        page = pagination.build_notice(
            f"Delete {game.config.name}?",
            f"Confirm deletes its {format_count(len(game.characters), 'character')}, "
            "its tables and monsters, and all of its history. "
            "This cannot be undone, so use /campaign export first if you may want it back.",
            color=pagination.DANGER_COLOR,
            buttons=[prompts.build_confirm_button(routes.ConfirmCampaignDeletion(campaign.id, campaign.version))],
        )
        await self.dispatcher.send_page(interaction, page)

    @handle_route(routes.ConfirmCampaignDeletion)
    async def confirm_deletion(self, interaction: Interaction, route: routes.ConfirmCampaignDeletion) -> None:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        if campaign.id != route.campaign_id:
            raise UserError(MODIFIED_SINCE_MESSAGE)
        await self.dispatcher.campaign_service.delete_campaign(campaign, expected_version=route.version)
        note = "Its cards and archived threads stay on Discord. /campaign start begins another."
        await self.dispatcher.send_page(
            interaction, pagination.build_notice(f"Deleted: {campaign.game.config.name}", note)
        )
        await self.dispatcher.sender.clean_up_campaign(campaign)


def _require_public_channel(caller: Caller) -> None:
    if caller.in_private_thread:
        raise UserError("Start a campaign in the channel where it will be played, not in a private thread.")


def _index_by_name(campaigns: list[Campaign]) -> dict[str, Campaign]:
    """Return `campaigns` (oldest first) keyed by name. A duplicate name gets its 1-based index as a suffix."""
    campaigns_by_name: dict[str, Campaign] = {}
    for number, campaign in enumerate(campaigns, 1):
        name = campaign.game.config.name
        campaigns_by_name[f"{name[:90]} #{number}" if name in campaigns_by_name else name] = campaign
    return campaigns_by_name


def _select_campaign(campaigns: list[Campaign], name: str | None) -> Campaign:
    campaigns_by_name = _index_by_name(campaigns)
    if not campaigns_by_name:
        raise UserError("You are not the GM of a campaign in this server. /campaign start begins one.")
    if name:
        name = autocomplete.resolve_label(name, autocomplete.build_labels(campaigns_by_name.keys()))
    matches = [
        campaign
        for key, campaign in campaigns_by_name.items()
        if name is None or build_search_key(key) == build_search_key(name.strip())
    ]
    if len(matches) != 1:
        cause = (
            f"You run no campaign called {quote_input(name)} here" if name and not matches else "You run several here"
        )
        raise UserError(f"{cause}. Give name as one of: {', '.join(list(campaigns_by_name)[:20])}.")
    return matches[0]


async def _is_guild_member(interaction: Interaction, member_id: int) -> bool:
    assert interaction.guild
    try:
        await interaction.guild.fetch_member(member_id)
    except discord_errors.REQUEST_ERRORS as error:
        return discord_errors.get_error_code(error) not in _UNKNOWN_MEMBER_ERROR_CODES
    return True
