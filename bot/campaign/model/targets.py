"""Resolution of the `target` option (names, plurals, mentions, lists and ranges) to visible characters."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from itertools import takewhile

from bot.campaign.model.name_normalization import (
    build_search_key,
    normalize_text,
    split_numbered_name,
    strip_name_number,
)
from bot.campaign.model.plurals import list_singular_forms
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import MAX_CHARACTERS, MAX_NAME_LENGTH, Character
from bot.rules.core.traits import ALLY
from bot.rules.dice.tokens import DASHES
from bot.text_formatting import format_truncated_list, quote_input

MAX_LIST_ITEMS = 200  # names and ranges in one list
MAX_EXPANDED_TARGETS = 2 * MAX_CHARACTERS  # after ranges are expanded, including duplicates
MAX_ITEM_LENGTH = 3 * MAX_NAME_LENGTH  # a range may contain its name twice
_MENTION_PATTERN = re.compile(r"<@!?([0-9]{1,20})>")
_RANGE_PATTERN = re.compile(r"(.*?) ?([0-9]{1,6})(?: ?- ?(?:\1 ?)?([0-9]{1,6}))?")
_MAX_COMMAS_IN_NAME = 4
TARGET_KEYWORDS: frozendict[str, Callable[[Viewer], list[Character]]] = frozendict(
    {
        "party": lambda viewer: [
            character
            for character in viewer.get_visible_characters()
            if not character.is_npc or (ALLY.name in character.traits and not character.hidden)
        ],
        "foes": lambda viewer: [
            character
            for character in viewer.get_visible_characters()
            if character.is_npc and not (character.hidden or character.is_dead or ALLY.name in character.traits)
        ],
        "me": Viewer.get_owned_characters,
    }
)


def find_targets(
    viewer: Viewer, text: str, *, include_retired: bool = False, all_scenes: bool = False
) -> list[Character]:
    """Return the characters that `text` names, ordered by ID. Raise `UserError` if any name does not resolve."""
    resolver = _TargetResolver(viewer, include_retired=include_retired)
    text = normalize_text(text)
    matches = resolver.find_exact_matches(text) or resolver.resolve_list(re.sub(r">\s*(?=<@)", ">,", text).split(","))
    if not matches:
        raise UserError("Name a target: a character, a player’s @mention, or a list like Goblin 1-3, Ogre.")
    if not all_scenes:
        for character in matches:
            viewer.require_in_scene(character)
    return sorted({character.id: character for character in matches}.values(), key=lambda character: character.id)


def find_single_target(
    viewer: Viewer, text: str, *, include_retired: bool = False, all_scenes: bool = False
) -> Character:
    first, *others = find_targets(viewer, text, include_retired=include_retired, all_scenes=all_scenes)
    if others:
        raise UserError("This takes one character at a time.")
    return first


def require_single_match(candidates: list[Character], subject: str) -> Character:
    if len(candidates) > 1:
        raise UserError(
            f"{subject} could be {format_truncated_list([character.name for character in candidates])}. Say which one."
        )
    return candidates[0]


class _TargetResolver:
    def __init__(self, viewer: Viewer, *, include_retired: bool) -> None:
        self.viewer = viewer
        self.characters = viewer.get_visible_characters(include_retired=include_retired, all_scenes=True)

    def prefer_current_scene(self, matches: list[Character]) -> list[Character]:
        """Return the `matches` in the viewer's scene, or all `matches` if none is there. Used for partial names."""
        return [character for character in matches if character.scene_id == self.viewer.scene_id] or matches

    @cached_property
    def characters_by_name(self) -> dict[str, list[Character]]:
        names: dict[str, list[Character]] = {}
        for character in self.characters:
            names.setdefault(build_search_key(character.name), []).append(character)
        return names

    @cached_property
    def sorted_names(self) -> list[str]:
        return sorted(self.characters_by_name)

    @cached_property
    def player_characters(self) -> list[Character]:
        return [character for character in self.characters if not character.is_npc]

    def find_exact_matches(self, name: str) -> list[Character]:
        """Return the characters named exactly `name`. Autocomplete sends such names, so this precedes folding."""
        return [character for character in self.characters if character.name == name]

    def find_by_name(self, name: str) -> Character | None:
        if len(name) > MAX_ITEM_LENGTH:
            return None
        folded_matches = self.characters_by_name.get(build_search_key(name), [])
        exact_matches = [character for character in folded_matches if character.name.casefold() == name.casefold()]
        return require_single_match(exact_matches or folded_matches, quote_input(name)) if folded_matches else None

    def resolve_list(self, items: list[str]) -> list[Character]:
        if len(items) > MAX_LIST_ITEMS:
            raise UserError(f"A list holds at most {MAX_LIST_ITEMS} names. Use ranges, like Goblin 1-8.")
        matches: list[Character] = []
        start = 0
        while start < len(items):
            for end in range(min(len(items), start + 1 + _MAX_COMMAS_IN_NAME), start, -1):
                if character := self.find_by_name(",".join(items[start:end]).strip()):
                    matches.append(character)
                    break
            else:
                end = start + 1
                if item := items[start].strip():
                    matches += self._resolve_item(item, matches[-1].name if matches else "")
            if len(matches) > MAX_EXPANDED_TARGETS:
                raise UserError(
                    f"That list comes to more than {MAX_EXPANDED_TARGETS:,} names. Name each character once."
                )
            start = end
        return matches

    def _resolve_item(self, item: str, previous_name: str) -> list[Character]:
        if len(item) > MAX_ITEM_LENGTH:
            raise self._build_not_found_error(item)
        if item.casefold() in TARGET_KEYWORDS:
            return self._resolve_keyword(item.casefold())
        if mention := _MENTION_PATTERN.fullmatch(item):
            return [self._resolve_owned_character({int(mention[1])}, "That member")]
        if item.startswith("@"):
            return [self._resolve_owned_character(self._find_member_ids(item[1:]), quote_input(item))]
        if range_match := _RANGE_PATTERN.fullmatch(item.translate(DASHES)):
            # A bare number takes the stem of the previous name: Goblin 1, 3, 5-7.
            stem = range_match[1] or previous_name.rstrip("0123456789").strip()
            return self._resolve_range(stem, int(range_match[2]), int(range_match[3] or range_match[2]))
        key = build_search_key(item)
        names = takewhile(lambda name: name.startswith(key), self.sorted_names[bisect_left(self.sorted_names, key) :])
        prefix_matches = [character for name in names for character in self.characters_by_name[name]]
        if plural_matches := self._find_plural_matches(key):
            return self._resolve_plural(item, plural_matches, prefix_matches)
        if prefix_matches:
            return [
                require_single_match(
                    sorted(self.prefer_current_scene(prefix_matches), key=lambda character: character.id),
                    quote_input(item),
                )
            ]
        if member_ids := self._find_member_ids(item):
            return [self._resolve_owned_character(member_ids, quote_input(item))]
        raise self._build_not_found_error(item)

    @cached_property
    def scene_characters_by_stem(self) -> dict[str, list[Character]]:
        """The scene's non-retired characters, by the search key of the name without its number."""
        characters_by_stem: dict[str, list[Character]] = {}
        for character in self.viewer.get_visible_characters():
            characters_by_stem.setdefault(build_search_key(strip_name_number(character.name)), []).append(character)
        return characters_by_stem

    def _find_plural_matches(self, key: str) -> list[Character]:
        return [
            character for form in list_singular_forms(key) for character in self.scene_characters_by_stem.get(form, ())
        ]

    def _resolve_plural(
        self, item: str, plural_matches: list[Character], prefix_matches: list[Character]
    ) -> list[Character]:
        """Return the living `plural_matches`. Raise `UserError` if `item` also identifies another character here."""
        member_ids = self._find_member_ids(item)
        owned_matches = [character for character in self.player_characters if character.owner_id in member_ids]
        plural_ids = {character.id for character in plural_matches}
        other_names = [
            character.name
            for character in (*prefix_matches, *owned_matches)
            if character.scene_id == self.viewer.scene_id and character.id not in plural_ids
        ]
        stem = strip_name_number(plural_matches[0].name)
        if other_names:
            raise UserError(
                f"{quote_input(item)} could be every {stem}, or {format_truncated_list(other_names)}. "
                "Use whole names, or a range like Goblin 1-3."
            )
        living_matches = [character for character in plural_matches if not character.is_dead]
        if not living_matches:
            raise UserError(f"No {stem} is alive here, so nothing was done. /status lists who is here.")
        return living_matches

    def _resolve_range(self, stem: str, first: int, last: int) -> list[Character]:
        if not 0 <= last - first < MAX_CHARACTERS:
            raise UserError(f"A range runs upward over at most {MAX_CHARACTERS:,} names, like Goblin 1-8.")
        names = {number: f"{stem} {number}".strip() for number in range(first, last + 1)}
        if stem and not any(map(self.find_by_name, names.values())):
            stem = self._complete_stem(stem, first, last)
            names = {number: f"{stem} {number}" for number in names}
        matches = {number: character for number, name in names.items() if (character := self.find_by_name(name))}
        for number, name in names.items():
            # Cleared mooks are eventually deleted, which leaves gaps below the remaining numbers.
            if number not in matches and not (
                matches and (0 < number < max(matches) or build_search_key(name) in self.cleared_mook_keys)
            ):
                raise self._build_not_found_error(name)
        return list(matches.values())

    def _complete_stem(self, prefix: str, first: int, last: int) -> str:
        """Expand `prefix` to the only stem with a number from `first` to `last`, such as `gob` to `Goblin`."""
        key = build_search_key(prefix)
        if key in self.numbered_groups:
            return prefix
        matches = []
        for stem, group in self.numbered_groups.items():
            if stem.startswith(key) and (
                in_range := [character for number, character in group if first <= number <= last]
            ):
                matches.append(in_range[0])
        return (
            require_single_match(self.prefer_current_scene(matches), quote_input(f"{prefix} {first}")).name.rpartition(
                " "
            )[0]
            if matches
            else prefix
        )

    @cached_property
    def numbered_groups(self) -> dict[str, list[tuple[int, Character]]]:
        """The `(number, character)` pairs of names that end in a number, by the search key of the stem."""
        numbered_groups: dict[str, list[tuple[int, Character]]] = {}
        for character in self.characters:
            if stem_with_number := split_numbered_name(character.name):
                stem, number = stem_with_number
                numbered_groups.setdefault(build_search_key(stem), []).append((number, character))
        return numbered_groups

    @cached_property
    def cleared_mook_keys(self) -> set[str]:
        known_characters = (
            character for character in self.viewer.game.characters.values() if self.viewer.is_gm or not character.hidden
        )
        return {
            build_search_key(character.name) for character in known_characters if character.retired and character.mook
        }

    def _resolve_keyword(self, keyword: str) -> list[Character]:
        matches = TARGET_KEYWORDS[keyword](self.viewer)
        if keyword == "me" and not matches:  # `find_targets` then reports the character's scene
            matches = self.viewer.get_owned_characters(all_scenes=True)
        if not matches:
            raise UserError(
                f"{quote_input(keyword)} matches nobody here, so nothing was done. /status lists who is here."
            )
        return [require_single_match(matches, quote_input(keyword))] if keyword == "me" else matches

    def _find_member_ids(self, name: str) -> set[int]:
        key, owner_ids = build_search_key(name), {character.owner_id for character in self.player_characters}
        members = [member for member in self.viewer.members.values() if member.id in owner_ids]
        return {
            member.id
            for member in members
            if key in (build_search_key(member.username), build_search_key(member.nickname))
        }

    def _resolve_owned_character(self, member_ids: set[int], subject: str) -> Character:
        player_characters = [
            character
            for character in self.player_characters
            if character.owner_id in member_ids and not character.retired
        ]
        if not player_characters:
            raise UserError(f"{subject} has no character here. Name one, or add one with /character add.")
        return require_single_match(self.prefer_current_scene(player_characters), subject)

    @staticmethod
    def _build_not_found_error(name: str) -> UserError:
        return UserError(f"Nobody here is called {quote_input(name)}, so nothing was done. /status lists who is here.")
