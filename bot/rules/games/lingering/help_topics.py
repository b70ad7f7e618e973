"""The `/rules` pages of the `lingering` ruleset."""

from bot.rules.core.value_types import HelpTopic
from bot.rules.dice.tables import format_range
from bot.rules.games.lingering.table import (
    MAJOR_CURE_HP,
    MEDIC_BONUS,
    MINOR_CURE_HP,
    STAMINA_DC,
    SUCCESSES_TO_HEAL,
    TABLE,
)
from bot.rules.mechanics import damage_help, death_saves, effect_help, save_help, table_rolls

FIRST_AID_DC = 15

TOPICS = frozendict(
    {
        "dying": HelpTopic(
            "Dropping to 0 HP",
            (
                "At 0 HP a character is unconscious, prone and dying, and takes a lingering injury.",
                f"First aid stabilises them: DC {FIRST_AID_DC}, unless the GM sets another.",
            ),
            (
                "HP never go below 0. One injury is rolled for each drop from above 0, and none for damage at 0.",
                "First aid may be tried again, once a round for each player.",
                "Healing counts from 0 and leaves them awake and prone. The dead cannot be healed.",
                "There is no natural healing, and a rest gives back no HP.",
                "Typed dice: the d100, then the row’s own die.",
            ),
            ("stabilize", "first aid", "hit"),
        ),
        "saves": death_saves.DEATH_SAVES_TOPIC,
        "injuries": HelpTopic(
            "Lingering injuries (d100)",
            (
                *(f"{format_range(row.low, row.high)} **{row.name}**: {row.effect}" for row in TABLE.rows),
                "Ringing ears pass in d6 days.",
            ),
            (
                "A broken item takes a d10: 1 a weapon, 2 armor or a shield, 3–10 something else.",
                "The bot picks the side, and arm or hand. A part that is gone passes the injury to the other side.",
                "The same injury twice gives its penalty once. Speeds and Major actions are shown as text.",
                "The GM records a prosthetic, crutch or cane with /injury edit.",
            ),
            ("injury",),
        ),
        "recovery": HelpTopic(
            "Cures and recovery",
            (
                f"One spell that heals {MAJOR_CURE_HP} or more cures rows 1–45; "
                f"{MINOR_CURE_HP} or more cures rows 51–80.",
                f"Medicine training adds +{MEDIC_BONUS} to Knowledge checks. The GM may also end any injury.",
            ),
            (
                "A strong spell cures the high rows too. The amount rolled counts even at full HP; "
                "potions cure nothing.",
                "An exception to the text: no spell mends a broken item (46–50).",
                "The fight in which an injury happened is not one of its encounters. A lost eye or ear stays lost.",
                "An arm or finger knits from when /treat sets it, a leg at once. /strain restarts the count.",
                "/care tended tries once a day to set a revealed bone.",
                "Only days of /care resting heal a skull or ribs. "
                f"/strain rolls one DC {STAMINA_DC} save for them all.",
                f"The {SUCCESSES_TO_HEAL} successes need not be in a row. /care tended rolls before each loss.",
                "Lost maximum HP return with the cure. An open wound stops draining at 0 HP.",
                "A second punctured lung rolls no further injury.",
            ),
            ("rest", "care", "treat", "time", "heal", "strain"),
        ),
        "tables": table_rolls.CUSTOM_TABLE_TOPIC,
        "effects": effect_help.EFFECTS_TOPIC,
        "concentration": effect_help.CONCENTRATION_TOPIC,
        "rests": effect_help.DEFAULT_RESTS_TOPIC,
        "damage": damage_help.DAMAGE_TOPIC,
        "saving_throws": save_help.build_saves_topic(
            "dex",
            save_help.ABILITY_NAMES_RULING,
            save_help.ABILITY_EVASION_RULING,
        ),
        "nonlethal": damage_help.KNOCKOUT_TOPIC,
    }
)
