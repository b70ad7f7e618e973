"""The `fortitude` ruleset: negative HP, Fortitude saves against unconsciousness and injury, and bleeding."""

from bot.rules.core.ruleset import Ruleset
from bot.rules.core.value_types import DAMAGE_TYPES
from bot.rules.games.fortitude.health import NegativeHpHealth, Unconsciousness
from bot.rules.games.fortitude.help_topics import TOPICS
from bot.rules.games.fortitude.injuries import FortitudeInjuries
from bot.rules.games.fortitude.mending import Mending
from bot.rules.games.fortitude.recovery import NaturalRecovery
from bot.rules.games.fortitude.saves import FortitudeSaves
from bot.rules.mechanics.bleeding import Bleeding
from bot.rules.mechanics.conditions import THIRD_EDITION_CONDITIONS
from bot.rules.mechanics.effect_ticks import EffectTicker
from bot.rules.mechanics.knockouts import KnockoutRecovery
from bot.rules.mechanics.save_traits import Evasion

SHARED_COMPONENTS = (KnockoutRecovery(), EffectTicker(), Bleeding(), Evasion())  # with `mixed`

RULES = Ruleset(
    "fortitude",
    "Negative HP, Fortitude saves to stay awake and whole, and wounds that bleed",
    TOPICS,
    health=NegativeHpHealth(),
    dying=Unconsciousness(),
    injuries=FortitudeInjuries(),
    recovery=NaturalRecovery(),
    extra_components=(*SHARED_COMPONENTS, Mending(is_initially_enabled=False)),
    saves=FortitudeSaves(),
    conditions=THIRD_EDITION_CONDITIONS,
    damage_types=(*DAMAGE_TYPES, "electricity", "sonic"),
)
