"""JSON deltas between two values.

    [value]               replace with `value`
    []                    remove the key, or reset the field to its default
    [start, stop, items]  replace the list slice `start:stop` with `items`
    {key: delta}          apply a nested delta to each field, key or list index

A delta is applied to the decoded value, so it does not depend on which defaults the stored text omits.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from msgspec import NODEFAULT, Struct
from msgspec.structs import astuple, fields

Delta = list[Any] | dict[str, Any]


def compute_delta(source: Any, target: Any) -> Delta:
    """Return the delta that transforms `source` into `target`. Members with the same identity are not compared."""
    if type(source) is not type(target):
        return [target]
    if isinstance(target, Struct):
        return _diff_structs(source, target)
    if isinstance(target, dict):
        return _diff_dicts(source, target)
    if isinstance(target, tuple | list):
        return _diff_lists(source, target)
    return [target]


def _diff_members(keys: Sequence[object], sources: Sequence[Any], targets: Sequence[Any]) -> dict[str, Delta]:
    return {
        str(key): compute_delta(source, target)
        for key, source, target in zip(keys, sources, targets, strict=True)
        if source is not target and source != target
    }


def _diff_structs(source: Struct, target: Struct) -> Delta:
    keys, values = target.__struct_encode_fields__, astuple(target)
    changes = _diff_members(keys, astuple(source), values)
    defaults = _get_field_defaults(type(target))
    for key in changes.keys() & defaults.keys():
        if values[keys.index(key)] is defaults[key]:
            changes[key] = []
    return changes


@cache
def _get_field_defaults(type_: type[Struct]) -> dict[str, Any]:
    return {field.encode_name: field.default for field in fields(type_) if field.default is not NODEFAULT}


def _diff_dicts(source: dict[Any, Any], target: dict[Any, Any]) -> Delta:
    common_keys = [key for key in source if key in target]
    added_keys = [key for key in target if key not in source]
    if common_keys + added_keys != list(target):  # a per-key delta would not preserve the key order
        return [target]
    changes = _diff_members(common_keys, [source[key] for key in common_keys], [target[key] for key in common_keys])
    changes.update({str(key): [target[key]] for key in added_keys})
    changes.update({str(key): [] for key in source if key not in target})
    return changes


def _diff_lists(source: Sequence[Any], target: Sequence[Any]) -> Delta:
    if len(source) == len(target):
        return _diff_members(range(len(source)), source, target)
    prefix_length = _get_common_prefix_length(source, target)
    suffix_length = _get_common_prefix_length(source[prefix_length:][::-1], target[prefix_length:][::-1])
    return [prefix_length, len(source) - suffix_length, target[prefix_length : len(target) - suffix_length]]


def _get_common_prefix_length(first: Sequence[Any], second: Sequence[Any]) -> int:
    for index, (first_item, second_item) in enumerate(zip(first, second, strict=False)):
        if first_item is not second_item and first_item != second_item:
            return index
    return min(len(first), len(second))


def apply_delta(source: Any, delta: Delta) -> Any:
    """Return `source` with `delta` applied, as a JSON-encodable value in which the changed structs are dicts."""
    if isinstance(delta, list):
        if len(delta) == 1:
            return delta[0]
        start, stop, items = delta
        return [*source[:start], *items, *source[stop:]]
    if isinstance(source, tuple | list):
        return [
            apply_delta(item, delta[str(index)]) if str(index) in delta else item for index, item in enumerate(source)
        ]
    members = _get_members(source)
    for key, change in delta.items():
        if change == []:
            members.pop(key, None)
        else:
            members[key] = apply_delta(members.get(key), change)
    if isinstance(source, Struct):  # omit defaults, which would otherwise be stored and exported from then on
        defaults = _get_field_defaults(type(source))
        return {key: member for key, member in members.items() if member is not defaults.get(key, NODEFAULT)}
    return members


def _get_members(value: Struct | dict[Any, Any]) -> dict[str, Any]:
    if isinstance(value, dict):
        return {str(key): member for key, member in value.items()}
    members = dict(zip(value.__struct_encode_fields__, astuple(value), strict=True))
    config = value.__struct_config__
    if config.tag_field:
        members[config.tag_field] = config.tag
    return members
