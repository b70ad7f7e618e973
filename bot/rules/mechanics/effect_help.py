"""The `/rules` topics on effects and rests, shared by all rulesets."""

from bot.rules.core.value_types import HelpTopic

EFFECTS_TOPIC = HelpTopic(
    "Effects and conditions",
    rulings=(
        "/effect add takes a target and a name. A name alone repeats the last effect of that name.",
        "Each effect ticks once a round: damage and healing as its bearer’s turn starts, and the save as it ends. "
        "Without a turn, all of it comes at the round’s end.",
        "One of 3 rounds ticks 3 times, and ends at the start of the turn in which it was added.",
        "Healing with stopped_by is regeneration. Those types cancel its next tick, and only then can the bearer die.",
        "A player adds a harmful effect to their own character, or to an NPC that they may hit (players_hit). They "
        "remove the effects that they added, and harmless ones on their character.",
        "With every, from a minute to a year, it is an affliction: it ticks on the clock, first one span after it is "
        "added, and no rest ends it. max_hp then adds up at each tick, and successes sets how many saves end it.",
    ),
    keywords=(
        "effect",
        "condition",
        "conditions",
        "ongoing",
        "regeneration",
        "duration",
        "affliction",
        "afflictions",
        "disease",
        "starvation",
        "every",
    ),
)
CONCENTRATION_TOPIC = HelpTopic(
    "Concentration",
    rulings=(
        "concentration:True ties an effect to its source, or else to its bearer.",
        "Damage calls for a Constitution save, with a button. Its DC is half the damage, from 10 to 30.",
        "A failure ends all that they concentrate on. So does 0 HP, concentrating on something else, leaving play, or "
        "becoming incapacitated, paralyzed, petrified, stunned or unconscious.",
    ),
)


def build_rests_topic(*rulings: str) -> HelpTopic:
    usage = (
        "/rest passes time as /time does, and then ends what lasts until such a rest. A long one is a short one too."
    )
    return HelpTopic("Rests", rulings=(usage, *rulings), keywords=("short rest", "long rest"))


DEFAULT_RESTS_TOPIC = build_rests_topic(
    "A short rest is 1 hour and a long one 8. They heal only what that much time at rest would."
)
