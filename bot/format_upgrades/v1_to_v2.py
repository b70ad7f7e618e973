"""Conversion of stored JSON from format 1 to format 2."""

from collections.abc import Iterable, Mapping
from typing import Any

from bot.errors import UserError
from bot.rules.mechanics import defence_parser

JsonObject = dict[str, Any]

_UNCHANGED_CHARACTER_FIELDS = (
    "id", "name", "hp", "base_max_hp", "owner", "mook", "hidden", "retired", "status", "since", "secretly_stable",
    "beyond_healing", "temp_hp", "scars", "care",
)  # fmt: skip
_CHARACTER_VARIABLES = (
    "synthetic", "staff", "con_damage", "failures", "successes", "degree", "aid_called", "wakes_at", "healing_since",
    "healing_doubled",
)  # fmt: skip
_UNCHANGED_INJURY_FIELDS = (
    "id", "key", "name", "since", "fight", "revealed", "part", "severed", "digits", "thumb", "detail", "note",
    "ends_at", "fights_left", "sessions_left",
)  # fmt: skip
_INJURY_VARIABLES = ("aid", "permanent", "rested", "successes", "checked_at", "faded", "noticed")
_LOSS_KEYS = frozendict({
    "maximum HP": "max_hp", "Fortitude saves": "fort", "Reflex saves": "reflex", "Will saves": "will",
    "Acrobatics": "acrobatics", "Athletics": "athletics", "Strength": "str", "Dexterity": "dex", "Constitution": "con",
    "Intelligence": "int", "Wisdom": "wis", "Charisma": "cha",
})  # fmt: skip
_STATS = ("con", "fort", "level", "synthetic", "staff")


def convert_entity(key: str, entities: Mapping[str, Any]) -> Any:
    """Return the entity `key` in format 2, or None if it has none.

    `entities` is the format 1 game, and is not modified.
    """
    old = entities.get(key)
    if old is None or key == "opening":
        return None
    if key == "setup":
        return _rename_keys(old, places="channels") | {"settings": _convert_settings(old)}
    if key == "fight":
        characters = [value for name, value in entities.items() if name.startswith("characters:")]
        return convert_fight(old, entities.get("opening", {}), characters, entities["clock"].get("now", 0))
    if key.startswith("characters:"):
        return convert_character(old, entities["clock"].get("now", 0))
    return old


def _convert_settings(old: JsonObject) -> JsonObject:
    """Return the settings of `old` with `players_hit` off, preserving format 1's rule that players hit only their own
    characters.
    """
    return {**old.get("settings", {}), "players_hit": "false"}


def get_affected_keys(keys: Iterable[str]) -> set[str]:
    """Return the keys to convert again after the entities `keys` change. "characters:*" denotes every character."""
    affected_keys = set(keys)
    if "clock" in affected_keys:
        affected_keys |= {"fight", "characters:*"}
    if "opening" in affected_keys or any(key.startswith("characters:") for key in affected_keys):
        affected_keys.add("fight")
    return affected_keys


def convert_report(old: JsonObject) -> JsonObject:
    return _rename_keys(old, screened="has_view_button") | {
        "sections": list(map(_convert_section, old.get("sections", ())))
    }


def _convert_section(old: JsonObject) -> JsonObject:
    old_summary = old["sight"]
    tracks = [
        {"label": name, "value": old_summary[name], "length": 3}
        for name in ("failures", "successes")
        if name in old_summary
    ]
    events = [event | {"kind": "death"} if event["text"] == "Dies" else event for event in old.get("events", ())]
    return old | {"summary": old_summary | {"tracks": tracks}, "events": events}


def convert_outbox_message(old: JsonObject) -> JsonObject:
    return old | {"report": convert_report(old["report"])} if old.get("report") else old


def convert_pending_operation(old: JsonObject) -> JsonObject:
    if old.get("campaign"):
        return old | {"campaign": convert_export(old["campaign"])}
    return old | {"roster": [_convert_character_input(row) for row in old.get("roster", ())]}


def _convert_character_input(old: JsonObject) -> JsonObject:
    return old | _convert_defences(old) | {"stats": {name: old[name] for name in _STATS if old.get(name) is not None}}


def _convert_defences(old: JsonObject) -> JsonObject:
    new: JsonObject = {}
    for kind in defence_parser.DEFENCE_KINDS:
        if old.get(kind) is not None:
            new[kind], unparsed = _parse_defence_items([str(item) for item in old[kind]], kind)
            if unparsed:
                new.setdefault("unread_defences", {})[kind] = ", ".join(unparsed)
    return new


def _parse_defence_items(items: list[str], kind: defence_parser.DefenceKind) -> tuple[list[str], list[str]]:
    """Return the parsed defences and the unparsed `items`.

    Format 1 split the text at commas and semicolons and applied each item that was a damage type, so those items are
    preserved.
    """
    if (defences := _try_parse_defences(items, kind)) is not None:
        return defences, []
    parsed_items: list[str] = []
    unparsed = []
    for item in items:
        if _try_parse_defences([*parsed_items, item], kind) is None:
            unparsed.append(item)
        else:
            parsed_items.append(item)
    return _try_parse_defences(parsed_items, kind) or [], unparsed


def _try_parse_defences(items: list[str], kind: defence_parser.DefenceKind) -> list[str] | None:
    try:
        return list(defence_parser.parse_defences(", ".join(items), kind))
    except UserError:
        return None


def _select_keys(old: JsonObject, names: Iterable[str]) -> JsonObject:
    return {name: old[name] for name in names if name in old}


def _rename_keys(old: JsonObject, **new_names: str) -> JsonObject:
    return {new_names.get(name, name): value for name, value in old.items()}


def convert_export(document: JsonObject) -> JsonObject:
    now = document["clock"].get("now", 0)
    opening_states = {str(character_id): [hp, status] for character_id, hp, status in document["opening"]}
    return document | {
        "format": 2,
        "settings": _convert_settings(document),
        "effects": {},
        "scenes": [],
        "fight": document["fight"] and convert_fight(document["fight"], opening_states, document["characters"], now),
        "characters": [convert_character(old_character, now) for old_character in document["characters"]],
    }


def convert_fight(old: JsonObject, opening_states: JsonObject, characters: list[JsonObject], now: int) -> JsonObject:
    """Convert the fight `old`. `round_key` is set to `now`, because buttons already posted contain the game time."""
    members = {
        # The default is for a character added after the fight began.
        str(old_character["id"]): opening_states.get(str(old_character["id"]), [old_character["base_max_hp"], "able"])
        for old_character in sorted(characters, key=lambda old_character: old_character["id"])
        if str(old_character["id"]) in opening_states or not old_character.get("retired")
    }
    return old | {"members": members, "round_key": now}


def convert_character(old: JsonObject, now: int) -> JsonObject:
    stats = {"con": old.get("base_con", 10), "fort": old.get("base_fort", 0), "level": old.get("level", 1)}
    values = {name: value for name, value in stats.items() if name not in old.get("assumed", ())}
    # An export includes counters of 0, which are dropped; 0 is a valid timestamp for `healing_since`.
    values |= {
        name: old[name] for name in _CHARACTER_VARIABLES if old.get(name) or (name == "healing_since" and name in old)
    }
    rolls = [_convert_roll(roll, old, now) for roll in old.get("rolls", ())]
    fatal_roll_ids = {roll["id"] for roll in rolls if roll.get("state") == "fatal"}
    return _select_keys(old, _UNCHANGED_CHARACTER_FIELDS) | {
        **_convert_defences(old),
        "retired_at": now if old.get("retired") else None,
        "values": values,
        "effects": [
            _convert_wound(wound) for wound in old.get("wounds", ()) if wound.get("source") not in fatal_roll_ids
        ],
        "injuries": [_convert_injury(injury) for injury in old.get("injuries", ())],
        "rolls": rolls,
    }


def _convert_wound(old: JsonObject) -> JsonObject:
    return {
        "kind": "bleeding",
        "value": old["rate"],
        "injury": old.get("source", 0),
        "mortal": old.get("mortal", False),
    }


def _convert_injury(old: JsonObject) -> JsonObject:
    new, values = _select_keys(old, _UNCHANGED_INJURY_FIELDS), _select_keys(old, _INJURY_VARIABLES)
    if old.get("loss"):
        new["losses"] = {_LOSS_KEYS[old["loss"]]: old.get("lost", 0)}
    if old.get("imported"):
        new["row"] = {"low": 0, "high": 0, "name": old["name"], "key": old["key"], "effect": new.pop("detail", "")}
    elif old["key"] in ("broken_arm", "broken_finger") and "ends_at" in old:
        values["checked_at"] = old.get("since", 0)  # the bone has been set
    elif old["key"] in ("major", "minor") and values.pop("checked_at", None) is not None:
        values["treated"] = True
    return new | {"values": values}


def _convert_roll(old: JsonObject, old_character: JsonObject, now: int) -> JsonObject:
    roll_id, new = old["id"], dict(old)
    new["spared"] = old.get("outcome", "").startswith(("No injury", "No lingering", "No malfunction"))
    if old["kind"] == "death save" and old.get("failures_before"):
        new["values"] = {"failures": old["failures_before"]}
    if old.get("state") == "fatal":
        new["held_effects"] = [
            _convert_wound(wound) for wound in old_character.get("wounds", ()) if wound.get("source") == roll_id
        ]
    if (rewind := old_character.get("rewind")) and old is old_character["rolls"][-1]:
        before = _convert_without_roll_results(rewind, roll_id, now)
        new |= {
            "is_open": True,
            "card": roll_id,
            "before": None if before == _convert_without_roll_results(old_character, roll_id, now) else before,
        }
    return new


def _convert_without_roll_results(old: JsonObject, roll_id: int, now: int) -> JsonObject:
    """Convert the character `old` without its injuries, scars and rolls, or the wounds from `roll_id`."""
    wounds = [wound for wound in old.get("wounds", ()) if wound.get("source") != roll_id]
    return convert_character(
        {"status": "able", "temp_hp": 0} | old | {"wounds": wounds, "injuries": [], "scars": [], "rolls": []}, now
    )
