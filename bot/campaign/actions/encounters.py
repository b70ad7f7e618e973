"""Handlers that save and remove encounters."""

from bot.campaign.actions.monster_list import format_monster_list, parse_monster_list
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import MAX_ENCOUNTERS, Encounter
from bot.campaign.model.monster_search import MonsterIndex
from bot.campaign.model.name_normalization import normalize_name, normalize_text
from bot.campaign.model.report_options import ReportOptions
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.text_formatting import quote_input


def find_encounter(viewer: Viewer, name: str) -> Encounter:
    if (encounter := viewer.game.encounters.get(normalize_text(name).casefold())) is None:
        raise UserError(f"There is no encounter {quote_input(name)}. /encounter list shows yours.")
    return encounter


def save_encounter(context: CommandContext, name: str, monsters: str) -> CommandResult:
    context.viewer.require_gm()
    name = normalize_name(name, "An encounter’s name")
    if "," in name:
        raise UserError("An encounter’s name cannot contain a comma, which separates the entries of monsters.")
    game = context.viewer.game
    previous = game.encounters.get(name.casefold())
    if previous is None and len(game.encounters) >= MAX_ENCOUNTERS:
        raise UserError(f"A campaign holds at most {MAX_ENCOUNTERS} encounters. /encounter remove makes room.")
    encounter = Encounter(name, format_monster_list(parse_monster_list(context.viewer, monsters)))
    context.unit_of_work.update_game(encounters=game.encounters | {name.casefold(): encounter})
    notes = context.unit_of_work.gm_notes
    notes += [encounter.monsters, f"Use it with /fight start monsters:{name}, or /monster add."]
    if previous:
        notes.append(f"It was {previous.monsters}. /undo brings that back.")
    if MonsterIndex(game).find_by_full_name(name):
        notes.append(f"{name} alone now means this encounter. For the monster, give a count, like 1 {name}.")
    return CommandResult(ReportOptions(f"Encounter {'replaced' if previous else 'saved'}: {name}"))


def remove_encounter(context: CommandContext, name: str) -> CommandResult:
    context.viewer.require_gm()
    encounter = find_encounter(context.viewer, name)
    context.unit_of_work.update_game(
        encounters={key: other for key, other in context.viewer.game.encounters.items() if other is not encounter}
    )
    return CommandResult(ReportOptions(f"Encounter removed: {encounter.name}"))
