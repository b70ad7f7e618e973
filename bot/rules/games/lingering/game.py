"""The `lingering` ruleset: death saves at 0 HP, and a d100 table of long-term injuries."""

from bot.rules.core.ruleset import Ruleset
from bot.rules.games.lingering.help_topics import FIRST_AID_DC, TOPICS
from bot.rules.games.lingering.injuries import LingeringInjuries
from bot.rules.games.lingering.recovery import LingeringRecovery
from bot.rules.mechanics.ability_saves import AbilitySaves
from bot.rules.mechanics.bleeding import Bleeding
from bot.rules.mechanics.clamped_health import ClampedHealth
from bot.rules.mechanics.concentration import Concentration
from bot.rules.mechanics.conditions import FIFTH_EDITION_CONDITIONS
from bot.rules.mechanics.death_saves import DeathSaves
from bot.rules.mechanics.effect_ticks import EffectTicker
from bot.rules.mechanics.knockouts import KnockoutRecovery
from bot.rules.mechanics.save_traits import Evasion

RULES = Ruleset(
    "lingering",
    "Death saves at 0 HP, and a d100 table of injuries that last",
    TOPICS,
    health=ClampedHealth(FIRST_AID_DC),
    dying=DeathSaves(),
    injuries=LingeringInjuries(),
    recovery=LingeringRecovery(),
    extra_components=(KnockoutRecovery(), Concentration(), EffectTicker(), Bleeding(), Evasion()),
    saves=AbilitySaves(),
    conditions=FIFTH_EDITION_CONDITIONS,
)
