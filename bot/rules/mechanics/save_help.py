"""The `/rules` topic on saving throws against hits."""

from bot.rules.core.value_types import HelpTopic

ABILITY_NAMES_RULING = "The saves are str, dex, con, int, wis and cha. The con bonus is the number that fort sets."
CATEGORY_NAMES_RULING = "The saves are fort, ref and will."
ABILITY_EVASION_RULING = (
    "With evasion, a dex save for half takes none on a success and half on a failure, unless they are incapacitated."
)
CATEGORY_EVASION_RULING = "With evasion, a successful ref save takes none."


def build_saves_topic(example_save: str, *rulings: str) -> HelpTopic:
    """Return the topic with the ruleset's own `rulings`. `example_save` is the short name used in its examples."""
    return HelpTopic(
        "Saving throws",
        rulings=(
            f"Add save:{example_save} 15 to /hit. The damage is rolled once, and each target rolls a save.",
            f"A success halves the damage. With {example_save} 15 negates, it prevents the damage.",
            f"Give bonuses with saves:{example_save} +5 in /character add or edit. A missing one is assumed.",
            *rulings,
            "A target named in half has succeeded, and rolls nothing. Typed dice go to the others’ saves first, in "
            "the order in which the characters were added.",
            "The table sees a player’s roll, and only the result of an NPC’s.",
        ),
        keywords=("saving throw", "saving throws", "fireball", "negates", "dex", "ref"),
    )
