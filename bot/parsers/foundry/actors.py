"""Detects a Foundry actor's game system, and dispatches to that system's parser."""

from bot.errors import UserError
from bot.parsers.foundry.dnd5e import parse_dnd5e_actor
from bot.parsers.foundry.json_accessor import JsonAccessor
from bot.parsers.foundry.pf1 import parse_pf1_actor
from bot.parsers.foundry.pf2e import parse_pf2e_actor
from bot.parsers.roster_rows import RosterRow
from bot.text_formatting import quote_input

_PARSERS = frozendict({"dnd5e": parse_dnd5e_actor, "pf1": parse_pf1_actor, "pf2e": parse_pf2e_actor})
# Compendium sources and third-party exports have no system ID, so these system-specific fields identify the system.
_ACTOR_MARKER_PATHS = frozendict(
    {
        "pf1": ("attributes.savingThrows", "attributes.naturalAC", "attributes.hpAbility", "attributes.hp.offset"),
        "pf2e": ("saves.fortitude", "details.keyability", "build.attributes"),
    }
)
_CLASS_MARKER_PATHS = frozendict(
    {"pf2e": ("keyAbility", "perception"), "pf1": ("savingThrows.fort", "bab", "fc", "hp")}
)


def parse_actor(actor: JsonAccessor, name: str) -> RosterRow:
    system = detect_game_system(actor)
    if system not in _PARSERS:
        system_description = (
            f"the game system {quote_input(system, 30)}" if system else "a game system that I do not know"
        )
        raise UserError(
            f"it is for {system_description}, and I read dnd5e, pf1 and pf2e. "
            "Put its name and HP in a CSV roster instead."
        )
    if actor["type"].text in {"group", "encounter", "party"} or not actor.system["attributes.hp"].exists:
        raise UserError("it has no hit points of its own. If it is a group, export each member instead.")
    return _PARSERS[system](actor, name)


def detect_game_system(actor: JsonAccessor) -> str:
    for path in ("_stats.systemId", "_stats.exportSource.systemId", "flags.exportSource.system"):
        if system := actor[path].text:
            return system
    items = actor["items"].children
    if actor["type"].text == "familiar" or any(item["type"].text == "ancestry" for item in items):
        return "pf2e"
    classes = [(item.system, _CLASS_MARKER_PATHS) for item in items if item["type"].text == "class"]
    for node, marker_paths in ((actor.system, _ACTOR_MARKER_PATHS), *classes):
        for system, paths in marker_paths.items():
            if any(node[path].exists for path in paths):
                return system
    return "dnd5e" if actor.system["abilities.con.value"].exists else ""
