"""Builders of messages that request input: a confirmation, a selection or a player."""

import string

from discord import ButtonStyle

from bot.campaign.actions.roster import is_assignable
from bot.campaign.import_export.pending_operations import PendingOperation
from bot.campaign.model.viewer import Viewer
from bot.parsers.dice_messages.labels import RollKind
from bot.parsers.dice_messages.results import MAX_RESULTS, MessageRollResult
from bot.rules.core.character import Character
from bot.rules.core.value_types import HealingSource
from bot.views import cards, pagination, routes
from bot.views.markdown import Markdown, render_markdown, truncate_text
from bot.views.pagination import MAX_MENU_OPTIONS, Block, Button, Document, SelectMenu

_SKIP_DEFENCES_PREFIX = "skip"  # replaces the kind in the option value of a hit with defences already applied
_KIND_SUFFIXES = frozendict(
    {
        RollKind.DAMAGE: "",
        RollKind.HEALING: " healing",
        RollKind.POTION: " healing (potion)",
        RollKind.TEMPORARY_HP: " temporary HP",
    }
)


def build_confirm_button(route: routes.Route) -> Button:
    return Button("Confirm", route, ButtonStyle.danger)


def build_import_preview(operation: PendingOperation, operation_id: int) -> Document:
    # spaced because lines wrap on a phone
    blocks = [block._replace(spaced=True) for block in pagination.build_paragraphs(operation.preview)]
    route = routes.ShowImportPreview(operation_id)
    return Document(
        operation.title,
        blocks,
        route,
        pagination.SECRET_COLOR,
        [build_confirm_button(routes.ConfirmImport(operation_id))],
    )


def build_table_prompt(operation: PendingOperation, operation_id: int) -> Document:
    labels = [
        (str(index), truncate_text(imported_table.table.name, 100))
        for index, imported_table in enumerate(operation.tables)
    ]
    menus = [
        SelectMenu(
            "Import one",
            routes.SelectImportedTable(operation_id, start),
            dict(labels[start : start + MAX_MENU_OPTIONS]),
        )
        for start in range(0, len(labels), MAX_MENU_OPTIONS)
    ]
    blocks = [
        Block([Markdown("Pick a table, or import them all.")], menus),
        *pagination.build_paragraphs(operation.preview),
    ]
    import_all_button = Button("Import all", routes.ImportTables(operation_id), ButtonStyle.primary)
    return Document(
        operation.title, blocks, routes.ListImportedTables(operation_id), pagination.SECRET_COLOR, [import_all_button]
    )


def build_healing_source_prompt(
    operation: PendingOperation, operation_id: int, sources: list[HealingSource]
) -> Document:
    buttons = [Button(source.capitalize(), routes.SelectHealingSource(operation_id, source)) for source in sources]
    return Document(operation.title, pagination.build_paragraphs(operation.preview), buttons=buttons)


def build_result_choice_prompt(character: Character, roll_id: int, options: dict[str, str]) -> Document:
    items = list(options.items())
    blocks = []
    for start in range(0, len(items), MAX_MENU_OPTIONS):
        menu_options = dict(items[start : start + MAX_MENU_OPTIONS])
        placeholder = (
            "Pick the result"
            if len(items) <= MAX_MENU_OPTIONS
            else f"Results {start + 1} to {start + len(menu_options)}"
        )
        blocks.append(
            Block([], [SelectMenu(placeholder, routes.SelectRollResult(character.id, roll_id, start), menu_options)])
        )
    return Document(
        f"Choose for {character.name}", blocks, routes.ListRollResults(character.id, roll_id), pagination.SECRET_COLOR
    )


def build_npc_assignment_prompt(viewer: Viewer) -> Document:
    """Return a user select for each assignable character, newest (just imported) first.

    Assigned characters stay listed, so that page boundaries do not move.
    """
    blocks = [Block([Markdown("Pick a member for each player’s character. The rest stay NPCs.")])]
    for character in reversed(viewer.get_visible_characters()):
        if character.is_npc and (character.group_id or not is_assignable(viewer, character)):
            continue
        owner_label = "NPC" if character.is_npc else f"played by {cards.get_member_name(viewer, character.owner_id)}"
        menu = SelectMenu(f"Who plays {character.name}?", routes.AssignCharacter(character.id), None)
        blocks.append(Block([render_markdown(t"• {character.name} · {owner_label}")], [menu]))
    return Document("Give to players", blocks, routes.ListAssignableNpcs(), pagination.SECRET_COLOR)


def build_result_prompt(results: list[MessageRollResult]) -> Document:
    """Return a select menu of `results`.

    Each option value holds the kind, index and amount, as in `hit0:7 fire`; the index keeps equal results distinct.
    """
    options = {}
    for index, result in enumerate(results):
        prefix = _SKIP_DEFENCES_PREFIX if result.skip_defences else result.kind
        details = [result.amount + _KIND_SUFFIXES[result.kind], truncate_text(" ".join(result.heading.split()), 40)]
        options[f"{prefix}{index}:{result.amount}"] = truncate_text(" · ".join(filter(None, details)), 100)
    lines = [Markdown("That message has several results. Pick one, and its form opens.")]
    if len(results) == MAX_RESULTS:
        lines.append(render_markdown(t"At most {MAX_RESULTS} are listed, but a sum counts every roll."))
    return Document("Apply roll", [Block(lines, [SelectMenu("Pick a result", routes.SelectMessageResult(), options)])])


def parse_selected_result(value: str) -> MessageRollResult:
    prefix, _, amount = value.partition(":")
    kind = prefix.rstrip(string.digits)
    if kind == _SKIP_DEFENCES_PREFIX:
        return MessageRollResult(amount, skip_defences=True)
    return MessageRollResult(amount, RollKind(kind) if kind in RollKind else RollKind.DAMAGE)
