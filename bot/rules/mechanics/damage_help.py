"""The `/rules` topics on damage syntax and nonlethal damage, shared by all rulesets."""

from bot.rules.core.value_types import HelpTopic

DAMAGE_TOPIC = HelpTopic(
    "Damage and defences",
    rulings=(
        "Type a number, dice or arithmetic, like (2d6+3)*2. Division rounds down. A remark goes after #.",
        "A type ends a part, as in 1d8+3 slashing + 1d6 fire. All the parts together are one hit.",
        "An unknown word is refused. A type of your own goes in square brackets, as in 8 [starlight].",
        "The words half, crit and nonlethal act wherever they stand. So do magic, silver, adamantine and cold iron, "
        "which get past a defence that names them.",
        "The order is critical, half, immunity, flat amounts, halving, doubling and then temporary HP.",
    ),
    keywords=("resist", "resistance", "immune", "vulnerable", "critical", "crit"),
)


def build_nonlethal_topic(*rulings: str) -> HelpTopic:
    usage = "Add the word to a hit, as in 12 nonlethal."
    return HelpTopic("Nonlethal damage", rulings=(usage, *rulings), keywords=("knockout", "knocked out", "subdual"))


KNOCKOUT_TOPIC = build_nonlethal_topic(
    "It never kills, injures or opens a wound, and it stops at 0 HP.",
    "Anyone left at 0 HP or less is knocked out, even a mook. They wake with 1 HP after 1d4 hours, unless lethal "
    "damage had already taken them that low.",
    "It does nothing to someone who is already dying, stable or unconscious.",
)
