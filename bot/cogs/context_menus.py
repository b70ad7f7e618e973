"""Context menus: Hit, Heal and Status on a member, and Apply roll on a message."""

import discord
from discord import Interaction
from discord.app_commands import ContextMenu

from bot.campaign.actions import hits
from bot.campaign.model.viewer import Role, Viewer
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.dispatcher import Dispatcher
from bot.cogs.support.payloads import extract_passages
from bot.errors import UserError
from bot.parsers.dice_messages.results import MessageRollResult, parse_message_results
from bot.rules.core.character import Character
from bot.views import modals, prompts
from bot.views.sheet import build_sheet_page

_MAX_SHEETS_PER_RESPONSE = 5


def build_context_menus(dispatcher: Dispatcher) -> list[ContextMenu]:
    async def fetch_member_characters(interaction: Interaction, member: discord.User) -> tuple[Viewer, list[Character]]:
        viewer = await dispatcher.fetch_viewer(interaction)
        characters = [
            character for character in viewer.get_visible_characters(all_scenes=True) if character.owner_id == member.id
        ]
        if not characters:
            raise UserError("That member has no character here. For an NPC, use /hit, /heal or /status.")
        scene_characters = [character for character in characters if character.scene_id == viewer.scene_id]
        if scene_characters:
            return viewer, scene_characters
        return viewer, characters

    async def open_hit_modal(interaction: Interaction, member: discord.User) -> None:
        viewer, characters = await fetch_member_characters(interaction, member)
        viewer.require_in_scene(characters[0])
        hits.require_hit_permission(viewer, characters[0])
        await dispatcher.get_reply(interaction).send_modal(modals.build_hit_modal(characters))

    async def open_heal_modal(interaction: Interaction, member: discord.User) -> None:
        viewer, characters = await fetch_member_characters(interaction, member)
        viewer.require_in_scene(characters[0])
        viewer.require_conscious_character()
        await dispatcher.get_reply(interaction).send_modal(modals.build_heal_modal(characters))

    async def show_sheets(interaction: Interaction, member: discord.User) -> None:
        viewer, characters = await fetch_member_characters(interaction, member)
        if len(characters) > _MAX_SHEETS_PER_RESPONSE:
            raise UserError(f"That member has {len(characters)} characters. Use /status with a name.")
        for character in characters:
            await dispatcher.send_page(interaction, await build_sheet_page(viewer, character))

    async def apply_roll(interaction: Interaction, message: discord.Message) -> None:
        viewer = await dispatcher.fetch_viewer(interaction)
        results = parse_message_results(extract_passages(message), viewer.rules.damage_types)
        if len(results) > 1:
            await dispatcher.send_page(interaction, prompts.build_result_prompt(results).build_page(0))
        else:
            await dispatcher.get_reply(interaction).send_modal(
                modals.build_apply_roll_modal(viewer, results[0] if results else MessageRollResult(""))
            )

    return [
        ContextMenu(name="Hit", callback=open_hit_modal, extras=declare_access(Role.MEMBER)),
        ContextMenu(name="Heal", callback=open_heal_modal, extras=declare_access(Role.MEMBER)),
        ContextMenu(name="Status", callback=show_sheets, extras=declare_access(Role.MEMBER)),
        ContextMenu(name="Apply roll", callback=apply_roll, extras=declare_access(Role.MEMBER)),
    ]
