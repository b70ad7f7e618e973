"""The /monster commands."""

from functools import partial
from typing import Annotated

from discord import Interaction
from discord.app_commands import Group, describe

from bot.campaign.actions import monster_library, monster_spawning
from bot.campaign.actions.monster_formatting import format_monster
from bot.campaign.import_export import monster_import, pending_operations
from bot.campaign.model.monster_search import find_monster
from bot.campaign.model.viewer import OptionSensitivity, Role
from bot.campaign.runtime.service import BlockingHandler
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.callers import get_caller
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.monster_name_option import MonsterNameOption, OwnMonsterNameOption
from bot.cogs.support.options import (
    ENCODING_DESCRIPTION,
    MONSTERS_DESCRIPTION,
    ActiveOrRetiredTargetOption,
    EncodingOption,
    FileOption,
    MonsterListOption,
    SecretFlagOption,
    SecretTextOption,
)
from bot.cogs.support.payloads import get_fallback_encoding, parse_attachment
from bot.parsers.monster_files import parse_monster_file
from bot.views import pagination, prompts


class MonsterCommands(BaseCog):
    help_section = "Monsters and encounters"
    monster = Group(name="monster", description="Add monsters, and keep your own")

    @monster.command(name="add", description="Add monsters here as NPCs", extras=declare_access(Role.GM))
    @describe(
        monsters=MONSTERS_DESCRIPTION,
        hidden="Players cannot see them anywhere",
        roll_hp="Roll each one’s HP; else they have the average",
    )
    async def add_monsters(
        self,
        interaction: Interaction,
        monsters: MonsterListOption,
        *,
        hidden: SecretFlagOption = False,
        roll_hp: SecretFlagOption = False,
    ) -> None:
        handler = BlockingHandler(
            lambda context: monster_spawning.add_monsters(context, monsters, hidden=hidden, roll_hp=roll_hp)
        )
        await self.dispatcher.execute_command(interaction, handler)

    @monster.command(name="save", description="Keep an NPC’s numbers as a monster", extras=declare_access(Role.GM))
    @describe(target="An NPC", name="The monster’s name; else the NPC’s")
    async def save_monster(
        self,
        interaction: Interaction,
        target: Annotated[ActiveOrRetiredTargetOption, OptionSensitivity.ALWAYS],
        name: SecretTextOption | None = None,
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, partial(monster_library.save_monster, target=target, name=name)
        )

    @monster.command(name="import", description="Import monsters of your own", extras=declare_access(Role.GM))
    @describe(file="A roster, JSON from Foundry, or a zip of such files", encoding=ENCODING_DESCRIPTION)
    async def import_monsters(
        self, interaction: Interaction, file: FileOption, encoding: EncodingOption | None = None
    ) -> None:
        campaign = await self.dispatcher.fetch_campaign(interaction)
        caller = get_caller(interaction)
        parser = partial(parse_monster_file, fallback_encoding=get_fallback_encoding(interaction, encoding))
        parsed_roster = await parse_attachment(interaction, file, parser)
        operation = await self.dispatcher.run_in_thread(
            interaction, partial(monster_import.build_monster_preview, parsed_roster=parsed_roster)
        )
        await pending_operations.save_pending_operation(self.dispatcher.database, campaign, caller, operation)
        await self.dispatcher.send_page(interaction, prompts.build_import_preview(operation, caller.id).build_page())

    @monster.command(name="show", description="Show a monster’s numbers", extras=declare_access(Role.GM))
    @describe(name="One of your monsters, or a bundled one")
    async def show_monster(self, interaction: Interaction, name: MonsterNameOption) -> None:
        game = (await self.dispatcher.fetch_viewer(interaction)).game
        monster = find_monster(game, name)
        document = pagination.Document(
            monster.name,
            pagination.build_paragraphs(format_monster(game.rules, monster)),
            color=pagination.SECRET_COLOR,
            footer="Your own monster" if monster.name.casefold() in game.monsters else "Bundled monster",
        )
        for page in document.build_all_pages():
            await self.dispatcher.send_page(interaction, page)

    @monster.command(name="remove", description="Remove one of your own monsters", extras=declare_access(Role.GM))
    @describe(name="Its whole name")
    async def remove_monster(self, interaction: Interaction, name: OwnMonsterNameOption) -> None:
        await self.dispatcher.execute_command(interaction, partial(monster_library.remove_monster, name=name))
