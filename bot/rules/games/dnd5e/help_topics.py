"""The `/rules` pages of the `5e` ruleset."""

from bot.rules.core.value_types import HelpTopic
from bot.rules.games.dnd5e.dying import FIRST_AID_DC, SUCCESSES_TO_STABILIZE
from bot.rules.mechanics import damage_help, death_saves, effect_help, save_help, table_rolls
from bot.rules.mechanics.death_saves import FATAL_FAILURE_COUNT, REVIVAL_FACE, SUCCESS_THRESHOLD

TOPICS = frozendict(
    {
        "dying": HelpTopic(
            "Dropping to 0 HP",
            (
                "At 0 HP a character is dying, or dead outright if the damage left over reaches their maximum HP.",
                "Damage at 0 HP is one failure, two if critical, and death if it reaches the maximum. "
                "A stable character is dying again.",
                f"First aid is DC {FIRST_AID_DC}. A stable character regains 1 HP after 1d4 hours.",
            ),
            (
                "Damage that temporary HP absorb whole is not a failure.",
                "A new NPC is a mook, which dies at 0 HP, unless it is added with mook:False.",
            ),
            ("stabilize", "first aid", "hit", "heal"),
        ),
        "saves": HelpTopic(
            "Death saves",
            (
                f"A plain d20: {SUCCESS_THRESHOLD} or more succeeds. {SUCCESSES_TO_STABILIZE} successes stabilise and "
                f"{FATAL_FAILURE_COUNT} failures kill.",
                f"A 1 is two failures and a {REVIVAL_FACE} gives 1 HP. Healing or stabilising clears both counts.",
            ),
            death_saves.ROUND_RULINGS,
        ),
        "tables": table_rolls.CUSTOM_TABLE_TOPIC,
        "effects": effect_help.EFFECTS_TOPIC,
        "concentration": effect_help.CONCENTRATION_TOPIC,
        "rests": effect_help.build_rests_topic(
            "A short rest is 1 hour and a long one 8. Both need at least 1 HP at their start.",
            "After a short one, /rest spend rolls hit dice: each heals its roll plus the Con modifier, at least 1.",
            "A long one gives back all HP and hit dice, and ends temporary HP and one level of exhaustion.",
            "Each level of exhaustion is −2 on saves, death saves included, and the sixth kills.",
        ),
        "damage": damage_help.DAMAGE_TOPIC,
        "saving_throws": save_help.build_saves_topic(
            "dex",
            save_help.ABILITY_NAMES_RULING,
            "The paralyzed, petrified, stunned and unconscious, and anyone at 0 HP, fail str and dex without a roll.",
            save_help.ABILITY_EVASION_RULING,
            "Magic resistance gives advantage against a hit that says magic, and war caster on concentration saves.",
        ),
        "nonlethal": damage_help.KNOCKOUT_TOPIC,
    }
)
