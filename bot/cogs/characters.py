"""The /character commands: add, edit, remove, import and export."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Annotated

import discord
from discord import Interaction
from discord.app_commands import Group, describe

from bot.campaign.actions import roster
from bot.campaign.actions.character_input import (
    CharacterInput,
    parse_max_hp,
    parse_optional_defences,
    parse_optional_saves,
    parse_optional_traits,
)
from bot.campaign.import_export import pending_operations, roster_import
from bot.campaign.model.name_normalization import build_search_key
from bot.campaign.model.viewer import Member, OptionSensitivity, Role, Viewer
from bot.campaign.runtime import workers
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.callers import build_human_member, build_member, get_caller
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import (
    ENCODING_DESCRIPTION,
    TARGET_DESCRIPTION,
    ActiveOrRetiredTargetOption,
    CountOption,
    DamageTypesOption,
    EncodingOption,
    FileOption,
    HpOption,
    MemberOption,
    NpcFlagOption,
    NpcTextOption,
    TempHpOption,
    TraitListOption,
)
from bot.cogs.support.payloads import get_fallback_encoding, get_interaction_data, get_selected_member, parse_attachment
from bot.cogs.support.stat_options import add_stat_options, get_supplied_stats
from bot.delivery import discord_errors
from bot.parsers.roster import parse_roster
from bot.rules import OPTION_STATS
from bot.rules.core.variables import Value
from bot.views import pagination, prompts, routes
from bot.views.pagination import Attachment

_MAX_MEMBER_LOOKUPS = 12  # Discord rate-limits both fetch_member and query_members
_LOOKUP_TIMEOUT_SECONDS = 1.0
_OPTION_DESCRIPTIONS = frozendict(
    {
        "mook": "An NPC that dies at 0 HP, with no saves or injuries",
        "hidden": "An NPC that players cannot see anywhere",
        "resist": "Halved or reduced, like fire, cold 10; DR 5/silver. Or none",
        "immune": "Ignored, like poison, bleed. Or none",
        "vulnerable": "Doubled or raised, like fire, cold iron 5. Or none",
        "saves": "Save bonuses, like dex +5, wis -1. The others stay as they are",
        "traits": "The whole list, like evasion, ally. Or none",
    }
)


class CharacterCommands(BaseCog):
    help_section = "Characters"
    character = Group(name="character", description="Add and change characters")

    @character.command(
        name="add", description="Add your character; as GM, anyone’s or an NPC", extras=declare_access(Role.MEMBER)
    )
    @describe(
        name="Their name",
        hp="Maximum HP or hits, like 7 or 2d6",
        player="GM: who plays them. Leave it out for an NPC",
        count="GM: a numbered group of mooks",
        **_OPTION_DESCRIPTIONS,
    )
    @add_stat_options(OPTION_STATS, OptionSensitivity.IF_NPC, after="player")
    async def add_character(
        self,
        interaction: Interaction,
        name: NpcTextOption,
        hp: NpcTextOption,
        player: MemberOption | None = None,
        count: CountOption | None = None,
        mook: NpcFlagOption | None = None,
        hidden: NpcFlagOption | None = None,
        resist: DamageTypesOption | None = None,
        immune: DamageTypesOption | None = None,
        vulnerable: DamageTypesOption | None = None,
        saves: NpcTextOption | None = None,
        traits: TraitListOption | None = None,
        **stats: Value | None,
    ) -> None:
        character_input = CharacterInput(
            name=name,
            stats=get_supplied_stats(stats),
            player=build_human_member(player) if player else None,
            mook=mook,
            hidden=hidden,
            resist=parse_optional_defences(resist, "resist"),
            immune=parse_optional_defences(immune, "immune"),
            vulnerable=parse_optional_defences(vulnerable, "vulnerable"),
            saves=parse_optional_saves(saves),
            traits=parse_optional_traits(traits),
        )
        await self.dispatcher.execute_command(
            interaction, lambda context: roster.add_characters(context, character_input, count, hp)
        )

    @character.command(
        name="edit", description="Correct a character’s numbers; as GM, anything", extras=declare_access(Role.MEMBER)
    )
    @describe(
        target=TARGET_DESCRIPTION,
        name="A new name",
        hp="Current HP",
        max_hp="Maximum HP before any injury’s loss, or a change like +9",
        temp_hp="Temporary HP",
        player="Give the character to this member",
        npc="Make the character an NPC",
        retired="Out of play, with their record kept",
        **_OPTION_DESCRIPTIONS,
    )
    @add_stat_options(OPTION_STATS, OptionSensitivity.IF_NPC, after="temp_hp")
    async def edit_character(
        self,
        interaction: Interaction,
        target: Annotated[
            ActiveOrRetiredTargetOption, OptionSensitivity.ALWAYS
        ],  # a GM's edits are never shown to players
        name: NpcTextOption | None = None,
        hp: HpOption | None = None,
        max_hp: NpcTextOption | None = None,
        temp_hp: TempHpOption | None = None,
        player: MemberOption | None = None,
        npc: NpcFlagOption | None = None,
        mook: NpcFlagOption | None = None,
        hidden: NpcFlagOption | None = None,
        retired: NpcFlagOption | None = None,
        resist: DamageTypesOption | None = None,
        immune: DamageTypesOption | None = None,
        vulnerable: DamageTypesOption | None = None,
        saves: NpcTextOption | None = None,
        traits: TraitListOption | None = None,
        **stats: Value | None,
    ) -> None:
        new_max_hp, max_hp_change = parse_max_hp(max_hp)
        character_input = CharacterInput(
            name=name, hp=hp, max_hp=new_max_hp, temp_hp=temp_hp, stats=get_supplied_stats(stats),
            player=build_human_member(player) if player else None, npc=npc, mook=mook, hidden=hidden, retired=retired,
            resist=parse_optional_defences(resist, "resist"), immune=parse_optional_defences(immune, "immune"),
            vulnerable=parse_optional_defences(vulnerable, "vulnerable"),
            max_hp_change=max_hp_change, saves=parse_optional_saves(saves), traits=parse_optional_traits(traits),
        )  # fmt: skip
        await self.dispatcher.execute_command(
            interaction, lambda context: roster.edit_characters(context, target, character_input)
        )

    @character.command(
        name="remove", description="Remove your new character; as GM, anyone", extras=declare_access(Role.MEMBER)
    )
    @describe(target=TARGET_DESCRIPTION)
    async def remove_character(self, interaction: Interaction, target: ActiveOrRetiredTargetOption) -> None:
        await self.dispatcher.execute_command(interaction, lambda context: roster.remove_characters(context, target))

    @character.command(
        name="import", description="Import your character’s sheet; as GM, a party", extras=declare_access(Role.MEMBER)
    )
    @describe(
        file="A CSV or xlsx roster, or JSON from Foundry, D&D Beyond or Pathbuilder", encoding=ENCODING_DESCRIPTION
    )
    async def import_characters(
        self, interaction: Interaction, file: FileOption, encoding: EncodingOption | None = None
    ) -> None:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        caller = get_caller(interaction)
        parsed_roster = await parse_attachment(
            interaction, file, partial(parse_roster, fallback_encoding=get_fallback_encoding(interaction, encoding))
        )
        viewer = campaign.get_caller_viewer(caller)
        players = await _resolve_players(interaction, viewer, {row.player for row in parsed_roster.rows} - {""})
        operation = await workers.run_in_thread(
            campaign, partial(roster_import.build_roster_preview, viewer, caller, parsed_roster, players)
        )
        await pending_operations.save_pending_operation(self.dispatcher.database, campaign, caller, operation)
        await self.dispatcher.send_page(interaction, prompts.build_import_preview(operation, caller.id).build_page())

    @character.command(name="export", description="Download the characters as a roster", extras=declare_access(Role.GM))
    async def export_roster(self, interaction: Interaction) -> None:
        content = await self.dispatcher.run_in_thread(interaction, roster_import.export_roster)
        page = pagination.build_notice(
            "Roster", "Edit it if you like: /character import reads it back.", color=pagination.SECRET_COLOR
        )
        await self.dispatcher.send_page(interaction, page._replace(file=Attachment("roster.csv", content)))

    @handle_route(routes.ListAssignableNpcs)
    async def show_assignable_npcs(self, interaction: Interaction, route: routes.ListAssignableNpcs) -> None:
        page = prompts.build_npc_assignment_prompt(await self.dispatcher.fetch_viewer(interaction)).build_page(
            route.page
        )
        await self.dispatcher.send_page(interaction, page, in_place=route.is_page_navigation)

    @handle_route(routes.AssignCharacter)
    async def assign_character(self, interaction: Interaction, route: routes.AssignCharacter) -> None:
        player = get_selected_member(get_interaction_data(interaction))
        await self.dispatcher.execute_command(
            interaction, lambda context: roster.assign_to_player(context, route.character_id, player)
        )


async def _resolve_players(
    interaction: Interaction, viewer: Viewer, player_references: set[str]
) -> dict[str, Member | None]:
    members_by_reference = {
        reference: roster_import.find_player(viewer, reference) for reference in sorted(player_references)
    }
    if interaction.guild and viewer.is_gm:
        unresolved_references = [reference for reference, member in members_by_reference.items() if member is None][
            :_MAX_MEMBER_LOOKUPS
        ]
        members = await asyncio.gather(
            *(_fetch_member(interaction.guild, reference) for reference in unresolved_references)
        )
        members_by_reference.update(zip(unresolved_references, members, strict=True))
    return members_by_reference


async def _fetch_member(guild: discord.Guild, reference: str) -> Member | None:
    name = reference.lstrip("@")
    with suppress(*discord_errors.REQUEST_ERRORS):
        async with asyncio.timeout(_LOOKUP_TIMEOUT_SECONDS):
            if member_id := roster_import.parse_player_id(reference):
                candidates = [await guild.fetch_member(member_id)]
            else:
                prefix_matches = await guild.query_members(name, limit=25, cache=False) if name else []
                candidates = [
                    member
                    for member in prefix_matches
                    if build_search_key(name) in (build_search_key(member.name), build_search_key(member.display_name))
                ]
            if len(candidates) == 1 and not candidates[0].bot:
                return build_member(candidates[0])
    return None
