"""The `osr` ruleset: HP stop at 0, where each hit rolls on a death-and-dismemberment table."""

from bot.rules.core.ruleset import Ruleset
from bot.rules.games.osr.dying import DeathCountdown
from bot.rules.games.osr.health import FIRST_AID_DC, OsrHealth
from bot.rules.games.osr.help_topics import TOPICS
from bot.rules.games.osr.injuries import OsrInjuries
from bot.rules.games.osr.rests import OsrRecovery
from bot.rules.games.osr.unconsciousness import Unconsciousness
from bot.rules.mechanics.ability_saves import AbilitySaves
from bot.rules.mechanics.bleeding import Bleeding
from bot.rules.mechanics.concentration import Concentration
from bot.rules.mechanics.conditions import FIFTH_EDITION_CONDITIONS
from bot.rules.mechanics.effect_ticks import EffectTicker
from bot.rules.mechanics.knockouts import KnockoutRecovery
from bot.rules.mechanics.save_traits import Evasion

RULES = Ruleset(
    "osr",
    "Old school: each hit at 0 HP rolls on a death-and-dismemberment table",
    TOPICS,
    health=OsrHealth(FIRST_AID_DC),
    dying=DeathCountdown(),
    injuries=OsrInjuries(),
    recovery=OsrRecovery(),
    extra_components=(Unconsciousness(), KnockoutRecovery(), Concentration(), EffectTicker(), Bleeding(), Evasion()),
    saves=AbilitySaves(),
    conditions=FIFTH_EDITION_CONDITIONS,
    npcs_are_mooks=True,
)
