"""Rendering of /scene list and of the character prompt for the Join button."""

from bot.campaign.model.game import MAIN_TABLE
from bot.campaign.model.viewer import Viewer
from bot.rules.core.character import Character
from bot.text_formatting import format_truncated_list
from bot.views import cards, pagination, routes
from bot.views.markdown import Markdown, render_markdown, truncate_text
from bot.views.pagination import MAX_MENU_OPTIONS, Block, Document, SelectMenu


def build_scene_list(viewer: Viewer) -> Document:
    names_by_scene_id: dict[int, list[str]] = {}
    for character in sorted(viewer.get_visible_characters(all_scenes=True), key=lambda character: character.is_npc):
        names_by_scene_id.setdefault(character.scene_id, []).append(character.name)

    def format_character_names(scene_id: int) -> Markdown:
        names = names_by_scene_id.get(scene_id, ["Nobody"])
        return render_markdown(t"{format_truncated_list(names)}")

    blocks = [Block([Markdown("**The main table**"), format_character_names(MAIN_TABLE)])]
    for scene_id, scene in viewer.game.scenes.items():
        gm_name = cards.get_member_name(viewer, scene.gm_id)
        heading = render_markdown(t"**{scene.name}** · <#{scene_id}> · run by {gm_name}")
        blocks.append(Block([heading, format_character_names(scene_id)], spaced=True))
    if not viewer.game.scenes:
        blocks.append(
            Block([Markdown("There are no scenes. A GM’s /scene start in a thread begins one.")], spaced=True)
        )
    return Document(
        "Scenes", blocks, routes.ListScenes(), pagination.SECRET_COLOR if viewer.is_gm else pagination.NEUTRAL_COLOR
    )


def build_join_prompt(characters: list[Character], scene_id: int) -> Document:
    options = {str(character.id): truncate_text(character.name, 100) for character in characters[:MAX_MENU_OPTIONS]}
    lines = [Markdown("You have several characters. Pick the one to bring.")]
    if len(characters) > MAX_MENU_OPTIONS:
        lines.append(
            render_markdown(t"Only the first {MAX_MENU_OPTIONS} are listed. A GM’s /scene add brings any other.")
        )
    return Document(
        "Join", [Block(lines, [SelectMenu("Pick a character", routes.SelectJoiningCharacter(scene_id), options)])]
    )
