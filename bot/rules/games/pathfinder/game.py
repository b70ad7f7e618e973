"""The `pf2e` ruleset: Pathfinder Second Edition, remastered."""

from bot.rules.core.ruleset import Ruleset
from bot.rules.games.pathfinder.conditions import CONDITION_FORMATTERS, CONDITIONS, DAMAGE_TYPES, PathfinderConditions
from bot.rules.games.pathfinder.dying import FIRST_AID_DC, RecoveryChecks
from bot.rules.games.pathfinder.health import PathfinderHealth
from bot.rules.games.pathfinder.help_topics import TOPICS
from bot.rules.games.pathfinder.recovery import PathfinderRecovery
from bot.rules.games.pathfinder.saves import BasicSaves
from bot.rules.games.pathfinder.traits import PathfinderTraits
from bot.rules.mechanics.bleeding import Bleeding
from bot.rules.mechanics.effect_ticks import EffectTicker
from bot.rules.mechanics.injuries import TableInjuries
from bot.rules.mechanics.knockouts import KnockoutRecovery


class InjuryOnlyBleeding(Bleeding):
    """Bleeding from injury tables only. Members add persistent bleed instead of wounds."""

    features = ()


RULES = Ruleset(
    "pf2e",
    "Pathfinder Second Edition: dying, wounded and doomed, persistent damage and Treat Wounds",
    TOPICS,
    health=PathfinderHealth(FIRST_AID_DC),
    dying=RecoveryChecks(),
    injuries=TableInjuries(),
    recovery=PathfinderRecovery(),
    extra_components=(
        KnockoutRecovery(),
        PathfinderConditions(),
        EffectTicker(),
        InjuryOnlyBleeding(),
        PathfinderTraits(),
    ),
    saves=BasicSaves(),
    npcs_are_mooks=True,
    damage_types=DAMAGE_TYPES,
    conditions=CONDITIONS,
    condition_formatters=CONDITION_FORMATTERS,
)
