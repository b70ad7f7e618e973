"""Rebuilds earlier states of single entities from a timeline's undo patches, without decoding the other entities."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import FieldInfo, fields, replace

from bot.campaign.history.patches import apply_patch, encode_json
from bot.campaign.history.timeline import Timeline
from bot.campaign.model.game import Clock, Fight, Game, Scene
from bot.errors import UserError
from bot.format_upgrades import deltas
from bot.format_upgrades.fingerprints import FINGERPRINTS_KEY, compute_fingerprint
from bot.rules.core.character import Character

_UNUSED_FIELD = (Fight, "members")  # it has an entry for each character, and no rule reads it


class InexactReplayError(UserError):
    """An adjustment that cannot be exact. The message names the cause, which may be secret."""


class PastStates:
    """The states before each action of `timeline` from `first_index` on. The last index is the current `game`."""

    def __init__(self, game: Game, timeline: Timeline, first_index: int) -> None:
        self._game = game
        self._timeline = timeline
        self.first_index = first_index
        self._states_by_character_id: dict[int, dict[int, Character | None]] = {}
        self._games: dict[int, Game] = {}

    def _iterate_indexes(self) -> Iterator[int]:
        return reversed(range(self.first_index, len(self._timeline.actions)))

    def get_character(self, character_id: int, index: int) -> Character | None:
        if character_id not in self._states_by_character_id:
            self._states_by_character_id[character_id] = self._rebuild_character(character_id)
        return self._states_by_character_id[character_id][index]

    def get_distinct_states(self, character_id: int) -> list[Character]:
        self.get_character(character_id, self.first_index)
        states = self._states_by_character_id[character_id].values()
        return list({id(state): state for state in states if state}.values())

    def _rebuild_character(self, character_id: int) -> dict[int, Character | None]:
        key, character = f"characters:{character_id}", self._game.characters.get(character_id)
        states = {len(self._timeline.actions): character}
        for index in self._iterate_indexes():
            raw_deltas = self._timeline.actions[index].raw_deltas
            if key in raw_deltas:
                if self._timeline.has_other_stacks:
                    fingerprints = msgspec.json.decode(raw_deltas[FINGERPRINTS_KEY])
                    if fingerprints[key] != compute_fingerprint(key, character):
                        name = character.name if character else "Someone in it"
                        raise InexactReplayError(f"{name} has since changed in another scene.")
                character = _apply_typed_delta(character, msgspec.json.decode(raw_deltas[key]), Character | None)
            states[index] = character
        return states

    def get_game(self, index: int) -> Game:
        """Return a game with no characters, and with the settings, tables, clock and fight before the action."""
        if not self._games:
            game = self._games[len(self._timeline.actions)] = replace(self._game, characters={})
            for action_index in self._iterate_indexes():
                game = self._games[action_index] = self._revert_action(game, action_index)
        return self._games[index]

    def _revert_action(self, game: Game, index: int) -> Game:
        action, scene_id = self._timeline.actions[index], self._timeline.scene_id
        raw_deltas = action.raw_deltas
        if scene_id:
            if raw_delta := raw_deltas.get(f"scenes:{scene_id}"):
                scene = _apply_typed_delta(game.scenes[scene_id], msgspec.json.decode(raw_delta), Scene | None)
                game = replace(game, scenes=game.scenes | {scene_id: scene}) if scene else game
        else:
            if raw_delta := raw_deltas.get("clock"):
                game = replace(game, clock=_apply_typed_delta(game.clock, msgspec.json.decode(raw_delta), Clock))
            if raw_delta := raw_deltas.get("fight"):
                game = replace(game, fight=_apply_typed_delta(game.fight, msgspec.json.decode(raw_delta), Fight | None))
        if "setup" in raw_deltas or "tables:" in action.patch:
            keys = [key for key in raw_deltas if key == "setup" or key.startswith("tables:")]
            try:
                game = apply_patch(game, {key: msgspec.json.decode(raw_deltas[key]) for key in keys})
            except msgspec.ValidationError, LookupError, TypeError, AttributeError:  # the delta's base has changed
                raise InexactReplayError("An injury table has since changed in another scene.") from None
        return game


def _apply_typed_delta(source: Any, delta: deltas.Delta, value_type: Any) -> Any:
    """Return `source` with `delta` applied, as a `value_type`. Only the changed fields of a struct are decoded."""
    if not (isinstance(source, msgspec.Struct) and isinstance(delta, dict)):
        return _get_decoder(value_type).decode(encode_json(deltas.apply_delta(source, delta)))
    changes = {}
    for key, field_delta in delta.items():
        field = _get_fields_by_key(type(source))[key]
        if (type(source), field.name) == _UNUSED_FIELD:
            continue
        if field_delta == []:
            has_factory = field.default_factory is not msgspec.NODEFAULT
            changes[field.name] = field.default_factory() if has_factory else field.default
        else:
            changes[field.name] = _apply_typed_delta(getattr(source, field.name), field_delta, field.type)
    return replace(source, **changes)


@cache
def _get_decoder(value_type: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(value_type)


@cache
def _get_fields_by_key(struct_type: type[msgspec.Struct]) -> dict[str, FieldInfo]:
    return {field.encode_name: field for field in fields(struct_type)}
