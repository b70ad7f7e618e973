"""Traits that modify saving throws."""

from bot.rules.core.component import RuleComponent
from bot.rules.core.traits import Trait
from bot.rules.core.variables import Audience

EVASION = Trait("evasion", Audience.TABLE, "No damage on a successful Dexterity or Reflex save", owner_may_edit=True)
MAGIC_RESISTANCE = Trait(
    "magic resistance", Audience.TABLE, "Advantage on saves against a hit that says magic", owner_may_edit=True
)
WAR_CASTER = Trait("war caster", Audience.TABLE, "Advantage on concentration saves", owner_may_edit=True)


class Evasion(RuleComponent):
    traits = (EVASION,)
