"""Splits a game into separately stored entities, and builds and applies undo patches over them."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec.structs import asdict, fields

from bot.campaign.model.game import Encounter, Game, Scene
from bot.format_upgrades import deltas
from bot.format_upgrades.fingerprints import FINGERPRINTS_KEY, compute_fingerprint
from bot.rules.core.character import Character
from bot.rules.core.monster import Monster
from bot.rules.core.roll_tables import RollTable

Patch = dict[str, deltas.Delta]  # by entity key, such as "fight" or "characters:7"
# Entity key, old value and new value; None means that the entity does not exist.
EntityDifference = tuple[str, object, object]

# The attribute of `Game` for each stored key prefix. The prefixes are the fields' encoded names.
_ATTRIBUTE_BY_PREFIX = frozendict({field.encode_name: field.name for field in fields(Game)})
# Each item of these collections is an entity. Every other field of `Game` is a single entity.
_COLLECTION_TYPES = frozendict(
    {
        "characters": (int, Character),
        "tables": (str, RollTable),
        "scenes": (int, Scene),
        "monsters": (str, Monster),
        "encounters": (str, Encounter),
    }
)
_SINGLE_ENTITY_TYPES = frozendict(
    {field.encode_name: field.type for field in fields(Game) if field.encode_name not in _COLLECTION_TYPES}
)
_ENTITY_TYPES = _SINGLE_ENTITY_TYPES | {prefix: entity_type for prefix, (_, entity_type) in _COLLECTION_TYPES.items()}
_DECODERS = frozendict({prefix: msgspec.json.Decoder(entity_type) for prefix, entity_type in _ENTITY_TYPES.items()})
_encoder = msgspec.json.Encoder()


def encode_json(value: object) -> str:
    return _encoder.encode(value).decode()


def decode_entity(key: str, text: str) -> object:
    return _DECODERS[key.partition(":")[0]].decode(text)


def decode_game(entities: Mapping[str, str]) -> Game:
    return _build_game({}, {key: decode_entity(key, text) for key, text in entities.items()})


def decode_patch(text: str) -> Patch:
    return msgspec.json.decode(text, type=dict[str, Any])


def diff_games(before: Game | None, after: Game) -> Iterator[EntityDifference]:
    for prefix in _SINGLE_ENTITY_TYPES:
        attribute = _ATTRIBUTE_BY_PREFIX[prefix]
        old = getattr(before, attribute) if before else None
        new = getattr(after, attribute)
        if old is not new and old != new:
            yield prefix, old, new
    for prefix in _COLLECTION_TYPES:
        attribute = _ATTRIBUTE_BY_PREFIX[prefix]
        old_entities = getattr(before, attribute) if before else {}
        new_entities = getattr(after, attribute)
        if old_entities is not new_entities:
            get_old_entity = old_entities.get
            yield from [
                (f"{prefix}:{key}", get_old_entity(key), new)
                for key, new in new_entities.items()
                if get_old_entity(key) is not new
            ]
            yield from [
                (f"{prefix}:{key}", old_entities[key], None) for key in old_entities.keys() - new_entities.keys()
            ]


def build_undo_patch(entity_differences: list[EntityDifference]) -> Patch:
    """Return the patch that reverts `entity_differences`.

    The config is stored in full, because undo may have to omit a channel that another campaign has linked since.
    """
    patch = {key: deltas.compute_delta(None if key == "setup" else new, old) for key, old, new in entity_differences}
    return patch | {FINGERPRINTS_KEY: {key: compute_fingerprint(key, new) for key, _, new in entity_differences}}


def find_modified_keys(game: Game, patch: Patch) -> list[str]:
    """Return the keys of `patch` whose entity in `game` does not match the fingerprint stored in `patch`."""
    fingerprints = dict(patch.get(FINGERPRINTS_KEY, {}))
    return [
        key
        for key in patch
        if key != FINGERPRINTS_KEY and fingerprints.get(key) != compute_fingerprint(key, _get_entity(game, key))
    ]


def apply_patch(game: Game, patch: Patch) -> Game:
    """Return `game` with `patch` applied. The entities that `patch` changes must match its fingerprints."""
    entities = {}
    for key in [key for key in patch if key != FINGERPRINTS_KEY]:
        value = deltas.apply_delta(_get_entity(game, key), patch[key])
        entities[key] = None if value is None else decode_entity(key, encode_json(value))
    return _build_game(asdict(game), entities)


def _get_entity(game: Game, key: str) -> object:
    prefix, _, item_key = key.partition(":")
    field_value = getattr(game, _ATTRIBUTE_BY_PREFIX[prefix])
    if prefix in _SINGLE_ENTITY_TYPES:
        return field_value
    key_type, _ = _COLLECTION_TYPES[prefix]
    return field_value.get(key_type(item_key))


def _build_game(field_values: dict[str, Any], entities: Mapping[str, object]) -> Game:
    """Return a game from `field_values` (by attribute name) with `entities` set. A None entity is removed."""
    field_values = dict(field_values)
    # Unchanged collections keep their identity, so that `diff_games` skips them.
    changed_prefixes = {"characters", *(key.partition(":")[0] for key in entities)}
    for prefix in changed_prefixes.intersection(_COLLECTION_TYPES):
        attribute = _ATTRIBUTE_BY_PREFIX[prefix]
        field_values[attribute] = dict(field_values.get(attribute, {}))
    for key, entity in entities.items():
        prefix, _, item_key = key.partition(":")
        if prefix in _SINGLE_ENTITY_TYPES:
            container, container_key = field_values, _ATTRIBUTE_BY_PREFIX[prefix]
        else:
            key_type, _ = _COLLECTION_TYPES[prefix]
            container, container_key = field_values[_ATTRIBUTE_BY_PREFIX[prefix]], key_type(item_key)
        if entity is None:
            container.pop(container_key, None)
        else:
            container[container_key] = entity
    field_values["characters"] = dict(sorted(field_values["characters"].items()))
    return Game(**field_values)
