"""The `archive` ruleset: hits, a GM ruling on lethal intent, degrees of dying, and injuries that last for sessions."""

from bot.rules.core.interfaces import DyingComponent
from bot.rules.core.ruleset import Ruleset
from bot.rules.games.archive.health import ArchiveHealth
from bot.rules.games.archive.help_topics import TOPICS
from bot.rules.games.archive.injuries import ArchiveInjuries, ArchiveRecovery
from bot.rules.mechanics.conditions import FIFTH_EDITION_CONDITIONS
from bot.rules.mechanics.effect_ticks import EffectTicker
from bot.rules.mechanics.knockouts import KnockoutRecovery

RULES = Ruleset(
    "archive",
    "A few hits, a ruling on lethal intent, degrees of dying, and injuries counted in sessions",
    TOPICS,
    health=ArchiveHealth(),
    dying=DyingComponent(),
    injuries=ArchiveInjuries(),
    recovery=ArchiveRecovery(),
    extra_components=(KnockoutRecovery(), EffectTicker()),
    conditions=FIFTH_EDITION_CONDITIONS,
)
