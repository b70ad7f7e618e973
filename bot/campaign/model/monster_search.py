"""Resolves a typed name to one of the campaign's own monsters or a bundled one."""

from bot.bestiary import load_bestiary
from bot.campaign.model.game import Game
from bot.campaign.model.name_normalization import build_search_key, normalize_text
from bot.campaign.model.plurals import list_singular_forms
from bot.errors import UserError
from bot.rules.core.monster import Monster
from bot.text_formatting import format_truncated_list, quote_input


class MonsterIndex:
    """The monsters available to `game`. Its own are listed first, and replace bundled ones of the same name."""

    def __init__(self, game: Game) -> None:
        bundled_monsters = load_bestiary(game.config.ruleset_key)
        self._monsters_by_name = game.monsters | {
            name: monster for name, monster in bundled_monsters.items() if name not in game.monsters
        }
        self._entries = [(build_search_key(name), monster) for name, monster in self._monsters_by_name.items()]

    def find_by_full_name(self, text: str) -> Monster | None:
        """Return the monster whose full name is `text`, in any case, singular or plural."""
        if monster := self._monsters_by_name.get(text.casefold()):
            return monster
        search_key = build_search_key(text)
        for form in (search_key, *list_singular_forms(search_key)):
            if matches := [monster for key, monster in self._entries if key == form]:
                return _require_single_monster(matches, text)
        return None

    def find_monster(self, text: str) -> Monster:
        """Return the only monster that `text` matches by full name, prefix or word. Raise `UserError` otherwise."""
        if monster := self.find_by_full_name(text):
            return monster
        if not self._entries:
            raise UserError(
                "This campaign has no monsters yet, and its rules bundle none. "
                "/monster import and /monster save add your own."
            )
        search_key = build_search_key(text)
        words = [_pad_words(form) for form in (search_key, *list_singular_forms(search_key))]
        padded_entries = [(_pad_words(key), monster) for key, monster in self._entries]
        prefix = words[0].rstrip()
        matches = [
            monster for key, monster in padded_entries if key.startswith(prefix) or any(word in key for word in words)
        ]
        matches = matches or [monster for key, monster in padded_entries if prefix in key]
        if not (prefix and matches):
            raise UserError(f"There is no monster called {quote_input(text)}. Pick one from the list as you type.")
        return _require_single_monster(matches, text)

    def suggest_names(self, text: str) -> list[str]:
        """Return the names that contain `text` or its singular: full matches, then prefixes, then substrings."""
        search_key = build_search_key(text)
        forms = [search_key, *list_singular_forms(search_key)]
        ranks: dict[str, int] = {}
        for form in forms:
            for key, monster in self._entries:
                if form in key and monster.name not in ranks:
                    ranks[monster.name] = 0 if key in forms else 1 if key.startswith(form) else 2
        return sorted(ranks, key=ranks.__getitem__)


def find_monster(game: Game, text: str) -> Monster:
    return MonsterIndex(game).find_monster(normalize_text(text))


def suggest_monster_names(game: Game, text: str) -> list[str]:
    return MonsterIndex(game).suggest_names(normalize_text(text))


def _pad_words(search_key: str) -> str:
    """Return `search_key` with a space around each word, so that a substring test matches whole words."""
    for separator in "-(),":
        search_key = search_key.replace(separator, " ")
    return f" {' '.join(search_key.split())} "


def _require_single_monster(matches: list[Monster], text: str) -> Monster:
    if len(matches) > 1:
        names = format_truncated_list(sorted(monster.name for monster in matches))
        raise UserError(f"{quote_input(text)} could be {names}. Say which one.")
    return matches[0]
