"""The `/rules` pages of the `osr` ruleset."""

from bot.rules.core.value_types import HelpTopic
from bot.rules.games.osr.health import FIRST_AID_DC
from bot.rules.games.osr.rests import LONG_REST_DIE_SIDES
from bot.rules.mechanics import damage_help, effect_help, save_help, table_rolls

TOPICS = frozendict(
    {
        "dying": HelpTopic(
            "At 0 HP",
            rulings=(
                "HP stop at 0, where a character can still act. Each hit that leaves 0 HP rolls on the table.",
                "Only the table kills: there are no death saves and no massive damage. Bleeding rolls nothing.",
                f"Someone dying dies when their count ends, unless /stabilize (DC {FIRST_AID_DC}), a spell or a "
                "potion comes first. Only GMs see the count, and a GM confirms the death of a player’s character.",
                "Someone who is out wakes when that time has passed, at the HP they have. Healing does not wake them.",
                "A new NPC is a mook, which dies at 0 HP, unless it is added with mook:False.",
            ),
            keywords=("stabilize", "first aid", "hit", "heal", "countdown", "unconscious"),
        ),
        "injuries": HelpTopic(
            "Death and dismemberment",
            rulings=(
                "The roll is a d12, plus the damage past 0 HP, plus 1 for each injury (injury_bonus).",
                "4 or less is a glancing blow, which does nothing.",
                "5–8 knocks out for 1d6 rounds.",
                "9–12 breaks an arm or leg for 2d4 weeks: out for 10 minutes.",
                "13–16 severs an arm or leg: out for 1 hour, and dies in 1d6+2 rounds.",
                "17–20 is a mortal wound for 2d6 weeks: out for 1 day, and dies in 1d4 rounds.",
                "21 or more kills.",
            ),
            keywords=("injury", "overkill", "dismemberment"),
        ),
        "tables": HelpTopic(
            table_rolls.CUSTOM_TABLE_TOPIC.title,
            rulings=(
                "Import one with /table import and name it in injury_table. Wounds; fire: Burns gives a type its own.",
                "It replaces the d12, and gets the same bonus. A total past either end takes that end’s row.",
                "The column dies in starts a countdown, out for knocks out, and heals gives HP at once.",
                "Other columns can lower maximum HP, give penalties, bleed, mark a body part, name a cure or kill.",
                "An injury ends with its duration or cure, or when the GM removes it. A row named Nothing, or one "
                "that only heals, records nothing.",
            ),
            keywords=table_rolls.CUSTOM_TABLE_TOPIC.keywords,
        ),
        "effects": effect_help.EFFECTS_TOPIC,
        "concentration": effect_help.CONCENTRATION_TOPIC,
        "rests": effect_help.build_rests_topic(
            f"A short rest is 1 hour and heals nothing. A long one is 8 hours and heals 1d{LONG_REST_DIE_SIDES} HP."
        ),
        "damage": damage_help.DAMAGE_TOPIC,
        "saving_throws": save_help.build_saves_topic(
            "dex", save_help.ABILITY_NAMES_RULING, save_help.ABILITY_EVASION_RULING
        ),
        "nonlethal": damage_help.build_nonlethal_topic(
            "It never rolls on the table, and it stops at 0 HP.",
            "Anyone left at 0 HP is knocked out, even a mook. They wake with 1 HP after 1d4 hours, or when healed.",
            "It does nothing to someone who is already dying or unconscious.",
        ),
    }
)
