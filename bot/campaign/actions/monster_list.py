"""Parses the `monsters` option, such as `4 zombies, 1d4 wolves, wight as Captain`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bot.campaign.actions.amount_validation import parse_non_damage_amount
from bot.campaign.model.game import MAX_GROUP_SIZE, Encounter
from bot.campaign.model.monster_search import MonsterIndex
from bot.campaign.model.name_normalization import normalize_name, normalize_text
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import MAX_CHARACTERS
from bot.rules.core.monster import Monster
from bot.rules.dice.tokens import DASHES
from bot.text_formatting import quote_input

MAX_ENTRIES = 50
_MAX_COMMAS_IN_NAME = 4
# Also matches invalid counts, such as -1 and 1.5, so that their error names the count.
_COUNT_PATTERN = re.compile(
    r"(?P<count>[-+−–]?d?[0-9][0-9d.]*(?: ?[-+−–] ?[0-9d]+)*)(?: ?[x×])?(?: (?P<name>.*))?", re.IGNORECASE
)
_VALID_COUNT_PATTERN = re.compile(r"(?:[0-9]{0,6}d)?[0-9]{1,6}(?:[-+](?:[0-9]{0,6}d)?[0-9]{1,6})*")
_ALIAS_PATTERN = re.compile(r"(?P<name>.+?) as(?: (?P<alias>[^,]*))?", re.IGNORECASE)
_LAST_ALIAS_PATTERN = re.compile(r"(?P<name>.+) as (?P<alias>[^,]+)", re.IGNORECASE)
_EXAMPLE = "like 4 zombies, 1d4 wolves, wight as Captain"


class MonsterEntry(NamedTuple):
    monster: Monster
    count_expression: str = "1"  # a number or dice
    alias: str = ""

    @property
    def public_name(self) -> str:
        return self.alias or self.monster.name


def parse_monster_list(viewer: Viewer, text: str) -> list[MonsterEntry]:
    """Return the entries of `text`, with saved encounters expanded. Raise `UserError` if any entry is invalid."""
    entries: list[MonsterEntry] = []
    for entry in _ListParser(viewer, MonsterIndex(viewer.game)).parse_entries(text):
        entries.append(entry)
        if len(entries) > MAX_ENTRIES:
            raise UserError(f"monsters takes at most {MAX_ENTRIES} entries. Use counts, like 4 zombies.")
    if not entries:
        raise UserError(f"Name the monsters, {_EXAMPLE}.")
    if sum(_compute_count_bounds(viewer, entry.count_expression)[1] for entry in entries) > MAX_CHARACTERS:
        raise UserError(f"That can come to more than the {MAX_CHARACTERS:,} characters that a campaign holds.")
    return entries


def format_monster_list(entries: Iterable[MonsterEntry]) -> str:
    """Serialize `entries` with explicit counts and full names, which monsters added later cannot make ambiguous."""
    return ", ".join(
        f"{entry.count_expression} {entry.monster.name}" + (f" as {entry.alias}" if entry.alias else "")
        for entry in entries
    )


def split_count(item: str) -> tuple[str, str]:
    """Return `("1d4", "wolves")` for `1d4 wolves`. The count is empty if `item` has none, and is not validated."""
    match = _COUNT_PATTERN.fullmatch(item)
    return (match["count"], match["name"] or "") if match else ("", item)


class _ListParser:
    def __init__(self, viewer: Viewer, index: MonsterIndex, *, is_stored: bool = False) -> None:
        """`is_stored` parses a saved encounter, which contains only full names and no other encounters."""
        self.viewer = viewer
        self.index = index
        self.is_stored = is_stored

    def parse_entries(self, text: str) -> Iterator[MonsterEntry]:
        items = normalize_text(text).split(",")
        start = 0
        while start < len(items):
            end = start + 1
            if item := items[start].strip():
                # A name can contain commas, so the longest run of items that is a full name takes precedence.
                for run_end in range(min(len(items), end + _MAX_COMMAS_IN_NAME), start, -1):
                    if entries := self._match_full_name(",".join(items[start:run_end]).strip()):
                        end = run_end
                        yield from entries
                        break
                else:
                    yield self._match_partial_name(item)
            start = end

    def _match_full_name(self, item: str) -> list[MonsterEntry]:
        """Return the entries of `item` if it names an encounter or a monster in full, otherwise an empty list."""
        if not self.is_stored and (encounter := self.viewer.game.encounters.get(item.casefold())):
            return self._expand_encounter(encounter)
        # A name can start with a number or contain "as", so the unsplit text is tried first.
        for count_text, text in dict.fromkeys([("", item), split_count(item)]):
            candidates = [(text, "")]
            for pattern in (_LAST_ALIAS_PATTERN, _ALIAS_PATTERN):
                if (match := pattern.fullmatch(text)) and match["alias"]:
                    candidates.append((match["name"], match["alias"]))
            for name, alias in dict.fromkeys(candidates):
                if monster := self.index.find_by_full_name(name):
                    return [self._build_entry(monster, count_text, alias)]
        return []

    def _match_partial_name(self, item: str) -> MonsterEntry:
        count_text, name = split_count(item)
        alias = ""
        if not name:
            raise UserError(f"{quote_input(item)} names no monster. Put the count before a name, {_EXAMPLE}.")
        if match := _ALIAS_PATTERN.fullmatch(name):
            name, alias = match["name"], match["alias"]
            if not alias:
                raise UserError(f"{quote_input(item)} needs a name after “as”, like wight as Captain.")
        if self.is_stored:
            raise UserError(f"There is no longer a monster called {quote_input(name)}.")
        if name.casefold() in self.viewer.game.encounters:
            raise UserError(f"{quote_input(name)} is an encounter, which takes no count or “as”. Give its name alone.")
        return self._build_entry(self.index.find_monster(name), count_text, alias)

    def _expand_encounter(self, encounter: Encounter) -> list[MonsterEntry]:
        try:
            return list(_ListParser(self.viewer, self.index, is_stored=True).parse_entries(encounter.monsters))
        except UserError as error:
            raise UserError(
                f"The encounter {quote_input(encounter.name)} cannot be used. {error} /encounter save replaces it."
            ) from error

    def _build_entry(self, monster: Monster, count_text: str, alias: str) -> MonsterEntry:
        expression = count_text.lower().translate(DASHES).replace(" ", "") or "1"
        is_valid = False
        if _VALID_COUNT_PATTERN.fullmatch(expression):
            minimum, maximum = _compute_count_bounds(self.viewer, expression)
            is_valid = minimum >= 1 and maximum <= MAX_GROUP_SIZE
        if not is_valid:
            raise UserError(
                f"A count is from 1 to {MAX_GROUP_SIZE}, or dice that always roll within that, like 1d4+1. "
                f"Not {quote_input(count_text)}."
            )
        return MonsterEntry(monster, expression, normalize_name(alias, "The name after “as”") if alias else "")


def _compute_count_bounds(viewer: Viewer, expression: str) -> tuple[int, int]:
    bounds = [term.expression.bounds for term in parse_non_damage_amount(viewer, expression).terms]
    return sum(minimum for minimum, _ in bounds), sum(maximum for _, maximum in bounds)
