"""The `mixed` ruleset, original to this project: `fortitude` with the death saves of `lingering`."""

from dataclasses import replace

from bot.rules.core.character import Status
from bot.rules.core.value_types import HelpTopic
from bot.rules.games.fortitude.game import RULES as FORTITUDE
from bot.rules.games.fortitude.game import SHARED_COMPONENTS
from bot.rules.games.fortitude.mending import Mending
from bot.rules.mechanics import death_saves

_OVERVIEW_TOPIC = HelpTopic(
    "Our blend",
    rulings=(
        "These are the fortitude rules with the death saves of lingering. The way they meet is ours.",
        "A failed consciousness save means dying. So does a hit on someone unconscious, but not bleeding or the "
        "hourly loss.",
        "A successful /stabilize, or any healing that leaves 0 HP or less, turns dying into unconscious, which is "
        "stable.",
        "A 20 on a death save gives 1 HP, and wounds bleed on.",
        "At a round’s end each character’s missed death save comes before their bleeding, as do its typed dice.",
        "Death comes by the threshold or by three failures. After three failures only /revive works.",
    ),
)


class NegativeHpDeathSaves(death_saves.DeathSaves):
    falls_text = "Is dying"
    stable_status = Status.UNCONSCIOUS
    stable_text = "Is stable, though unconscious"


RULES = replace(
    FORTITUDE,
    key="mixed",
    summary="Our blend: negative HP, injuries and bleeding, with death saves for whoever falls",
    help_topics=frozendict({"blend": _OVERVIEW_TOPIC, "saves": death_saves.DEATH_SAVES_TOPIC}) | FORTITUDE.help_topics,
    dying=NegativeHpDeathSaves(),
    extra_components=(*SHARED_COMPONENTS, Mending(is_initially_enabled=True)),
)
