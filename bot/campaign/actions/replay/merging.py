"""Carries a change that no operation records, such as a new name or an edited stat, over to a replayed character."""

from collections.abc import Callable, Hashable
from typing import Any

from msgspec.structs import replace

from bot.campaign.history.past_states import InexactReplayError
from bot.rules.core.character import Character, Status

_get_identity_by_field: frozendict[str, Callable[[Any], Hashable]] = frozendict(
    {
        "effects": lambda effect: effect.id or effect,  # a wound has no ID
        "injuries": lambda injury: injury.id,
        "scars": lambda scar: (scar.injury_id, scar.kind),
        "rolls": lambda roll: roll.id,
        "concentration_checks": lambda check: check,
    }
)


def merge_character(base: Character, recorded: Character, replayed: Character) -> Character:
    """Apply to `replayed` what changed from `base` to `recorded`. Raise `InexactReplayError` on a conflict."""
    if base == recorded:
        return replayed
    if base == replayed:
        return recorded
    conflict_error = InexactReplayError(f"{recorded.name} has since changed in a way that I cannot recalculate.")
    if _get_health(recorded) != _get_health(base) != _get_health(replayed):
        raise conflict_error
    changes: dict[str, Any] = {}
    for name in Character.__struct_fields__:
        base_value, recorded_value, replayed_value = (getattr(state, name) for state in (base, recorded, replayed))
        if recorded_value in (base_value, replayed_value):
            continue
        if replayed_value == base_value:
            changes[name] = recorded_value
        elif name in _get_identity_by_field:
            changes[name] = _merge_items(base_value, recorded_value, replayed_value, _get_identity_by_field[name])
        elif isinstance(base_value, dict):
            changes[name] = _merge_dicts(base_value, recorded_value, replayed_value)
        elif name != "ended_by_death":
            raise conflict_error
    if changes.get("status", replayed.status) is Status.DEAD and changes.get("effects", replayed.effects):
        changes["effects"] = ()  # effects end at death
    if changes.keys() <= {"rolls", "injuries", "scars", "concentration_checks"}:
        return replace(replayed, **changes)
    if changes.keys() <= {"effects", "rolls"} and all(roll.is_open for roll in recorded.rolls):
        return replayed.replace_named_effects(changes["effects"])
    return replayed.replace_fields(**changes)


def _get_health(character: Character) -> tuple[object, ...]:
    return character.hp, character.max_hp, character.temp_hp, character.status


def _merge_dicts[K, V](base: dict[K, V], recorded: dict[K, V], replayed: dict[K, V]) -> dict[K, V]:
    kept_items = {key: value for key, value in replayed.items() if key in recorded or key not in base}
    return kept_items | {key: value for key, value in recorded.items() if key not in base or base[key] != value}


def _merge_items[T](
    base: tuple[T, ...], recorded: tuple[T, ...], replayed: tuple[T, ...], get_identity: Callable[[T], Hashable]
) -> tuple[T, ...]:
    """Return `replayed` with the additions and removals of `recorded`, and its changes to items that did not differ."""

    def index_items(items: tuple[T, ...]) -> dict[tuple[Hashable, int], T]:
        identities = [get_identity(item) for item in items]
        return {(key, identities[:index].count(key)): items[index] for index, key in enumerate(identities)}

    base_items, recorded_items = index_items(base), index_items(recorded)
    merged_items = [
        recorded_items[key] if base_items.get(key) == item else item
        for key, item in index_items(replayed).items()
        if key in recorded_items or key not in base_items
    ]
    return (*merged_items, *(item for key, item in recorded_items.items() if key not in base_items))
