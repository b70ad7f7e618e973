"""Pure game rules: map immutable state, an action and dice to new state and events. No I/O, Discord or SQL."""

from importlib import import_module

from bot.rules.core.ruleset import Ruleset
from bot.rules.core.traits import Trait
from bot.rules.core.variables import Stat

_RULESET_PACKAGES = (
    "mixed",
    "fortitude",
    "lingering",
    "archive",
    "dnd5e",
    "pathfinder",
    "osr",
)
_RULESETS: list[Ruleset] = [import_module(f"bot.rules.games.{package}.game").RULES for package in _RULESET_PACKAGES]
RULESETS = frozendict({rules.key: rules for rules in _RULESETS})
DEFAULT_RULESET_KEY = _RULESETS[0].key
# Unions over all rulesets, because commands and file formats are the same in every campaign.
STATS: frozendict[str, Stat] = frozendict({stat.key: stat for rules in _RULESETS for stat in rules.stats})
TRAITS: frozendict[str, Trait] = frozendict(
    {name: trait for rules in _RULESETS for name, trait in rules.traits.items()}
)
# The stats that have a command option. The `traits` option sets the others.
OPTION_STATS: frozendict[str, Stat] = frozendict(
    {key: stat for key, stat in STATS.items() if all(trait.flag is not stat for trait in TRAITS.values())}
)
INJURY_STATS: frozendict[str, Stat] = frozendict(
    {stat.key: stat for rules in _RULESETS for stat in rules.injuries.injury_stats}
)
DAMAGE_TYPES = tuple(dict.fromkeys(damage_type for rules in _RULESETS for damage_type in rules.damage_types))
