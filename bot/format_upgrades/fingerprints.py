"""Checksums by which undo detects that an entity has changed since an action.

Fingerprints are stored in undo patches, so the result for an existing value must never change.
"""

from functools import cache
from typing import Any
from zlib import crc32

import msgspec
from msgspec.structs import astuple, fields

from bot.format_upgrades.v2_game_schema import ENTITY_TYPES

FINGERPRINTS_KEY = "left as"  # the key under which a patch holds the fingerprint of each entity
_encoder = msgspec.json.Encoder()
_sorting_encoder = msgspec.json.Encoder(order="deterministic")


def compute_fingerprint(entity_key: str, entity: object) -> int:
    """Return the checksum of `entity`, which is stored under `entity_key`.

    It covers all of format 2's fields, and a later field only while that differs from its default. So a struct can
    gain a field, after its existing ones, without invalidating the stored patches.
    """
    prefix = entity_key.partition(":")[0]
    # The dictionaries of a character or a monster have no fixed order.
    encoder = _sorting_encoder if prefix in ("characters", "monsters") else _encoder
    if not isinstance(entity, msgspec.Struct):
        return crc32(encoder.encode(entity))
    values = astuple(entity)
    field_count, later_defaults = _get_layout(prefix, type(entity))
    if values[field_count:] == tuple(later_defaults.values()):
        return crc32(encoder.encode(values[:field_count]))
    later_values = {}
    for (name, default), value in zip(later_defaults.items(), values[field_count:], strict=True):
        if value != default:
            later_values[name] = value
    return crc32(encoder.encode([*values[:field_count], later_values]))


@cache
def _get_layout(prefix: str, struct_type: type[msgspec.Struct]) -> tuple[int, dict[str, Any]]:
    """Return the number of fields that the entity had in format 2, and the default of each later field by JSON key."""
    field_count = len(fields(ENTITY_TYPES[prefix])) if prefix in ENTITY_TYPES else 0
    later_defaults = {}
    for field in fields(struct_type)[field_count:]:
        has_factory = field.default_factory is not msgspec.NODEFAULT
        later_defaults[field.encode_name] = field.default_factory() if has_factory else field.default
    return field_count, later_defaults
