"""The /encounter commands, for saved lists of monsters."""

from discord import Interaction
from discord.app_commands import Group, describe

from bot.campaign.actions import encounters
from bot.campaign.model.viewer import Role
from bot.campaign.runtime.service import BlockingHandler
from bot.cogs.support.authorization import declare_access
from bot.cogs.support.dispatcher import BaseCog
from bot.cogs.support.handlers import handle_route
from bot.cogs.support.options import MONSTERS_DESCRIPTION, EncounterNameOption, MonsterListOption, SecretTextOption
from bot.views import routes
from bot.views.encounters import build_encounters_document


class EncounterCommands(BaseCog):
    help_section = "Monsters and encounters"
    encounter = Group(name="encounter", description="Prepare fights for later")

    @encounter.command(name="save", description="Keep a list of monsters for later", extras=declare_access(Role.GM))
    @describe(name="Its name, which only GMs see", monsters=MONSTERS_DESCRIPTION)
    async def save_encounter(
        self, interaction: Interaction, name: SecretTextOption, monsters: MonsterListOption
    ) -> None:
        await self.dispatcher.execute_command(
            interaction, BlockingHandler(lambda context: encounters.save_encounter(context, name, monsters))
        )

    @encounter.command(name="list", description="List the saved encounters", extras=declare_access(Role.GM))
    @describe(name="Only this encounter")
    async def list_encounters(self, interaction: Interaction, name: EncounterNameOption | None = None) -> None:
        viewer = await self.dispatcher.fetch_viewer(interaction)
        if name is None:
            pages = [build_encounters_document(viewer.game.encounters.values()).build_page()]
        else:
            pages = build_encounters_document([encounters.find_encounter(viewer, name)]).build_all_pages()
        for page in pages:
            await self.dispatcher.send_page(interaction, page)

    @handle_route(routes.ListEncounters)
    async def show_encounters_page(self, interaction: Interaction, route: routes.ListEncounters) -> None:
        viewer = await self.dispatcher.fetch_viewer(interaction)
        document = build_encounters_document(viewer.game.encounters.values())
        await self.dispatcher.send_page(interaction, document.build_page(route.page), in_place=True)

    @encounter.command(name="remove", description="Remove a saved encounter", extras=declare_access(Role.GM))
    @describe(name="Which encounter")
    async def remove_encounter(self, interaction: Interaction, name: EncounterNameOption) -> None:
        await self.dispatcher.execute_command(interaction, lambda context: encounters.remove_encounter(context, name))
