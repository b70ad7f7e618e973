"""The `5e` ruleset: the common fifth-edition rules."""

from bot.rules.core.ruleset import Ruleset
from bot.rules.games.dnd5e.dying import FIRST_AID_DC, Dnd5eDeathSaves, Dnd5eHealth
from bot.rules.games.dnd5e.help_topics import TOPICS
from bot.rules.games.dnd5e.rage import Rage
from bot.rules.games.dnd5e.rests import Dnd5eRecovery, format_exhaustion
from bot.rules.games.dnd5e.saves import Dnd5eSaves
from bot.rules.games.dnd5e.traits import Dnd5eTraits
from bot.rules.mechanics.bleeding import Bleeding
from bot.rules.mechanics.concentration import Concentration
from bot.rules.mechanics.conditions import FIFTH_EDITION_CONDITIONS
from bot.rules.mechanics.effect_ticks import EffectTicker
from bot.rules.mechanics.injuries import TableInjuries
from bot.rules.mechanics.knockouts import KnockoutRecovery

RULES = Ruleset(
    "5e",
    "Fifth edition: three successes or three failures, and an injury table of your own if you like",
    TOPICS,
    health=Dnd5eHealth(FIRST_AID_DC),
    dying=Dnd5eDeathSaves(),
    injuries=TableInjuries(),
    recovery=Dnd5eRecovery(),
    extra_components=(KnockoutRecovery(), Concentration(), Rage(), EffectTicker(), Bleeding(), Dnd5eTraits()),
    saves=Dnd5eSaves(),
    conditions=FIFTH_EDITION_CONDITIONS,
    condition_formatters=frozendict(Exhaustion=format_exhaustion),
    npcs_are_mooks=True,
)
