"""The `/rules` pages of the `pf2e` ruleset."""

from bot.rules.core.value_types import HelpTopic
from bot.rules.games.pathfinder.conditions import FLAT_CHECK_DC
from bot.rules.games.pathfinder.dying import FATAL_DYING, FIRST_AID_DC, RECOVERY_DC
from bot.rules.games.pathfinder.health import ASSISTED_FLAT_CHECK_DC
from bot.rules.mechanics import damage_help, effect_help, save_help, table_rolls

TOPICS = frozendict(
    {
        "dying": HelpTopic(
            "Dying, wounded and doomed",
            (
                "At 0 HP a character is dying 1, or 2 from a critical hit, plus their wounded value. "
                "They move in the turn order to just before the turn in which they fell.",
                "Each further hit adds 1, or 2 if it is critical.",
                f"They die at dying {FATAL_DYING}, less doomed, plus 1 with diehard, "
                "or of a hit of twice their maximum.",
                "Whenever dying ends, wounded rises by 1. Heroic recovery is the exception, "
                "and can take back the death.",
            ),
            (
                "A stable character wakes with 1 HP after 1d4 hours.",
                "Hero points are the table’s to count.",
                "A new NPC is a mook, which dies at 0 HP, unless it is added with mook:False.",
            ),
            ("wounded", "doomed", "heroic recovery", "diehard", "hit", "heal"),
        ),
        "saves": HelpTopic(
            "Recovery checks",
            (
                f"A plain d20 against {RECOVERY_DC} + dying. A success takes 1 off dying, and a failure adds 1.",
                "10 over or under the DC is critical, and counts twice. "
                "A natural 20 or 1 then moves the result one step.",
            ),
            (
                "A player makes one recovery check a round, with its button or /deathsave; the GM may roll more.",
                "With turns, it is due at each of their turns, and ending the turn without it rolls it (missed_saves).",
                "/round rolls for whoever was dying when the round began and has made no check (missed_saves).",
                "With secret_saves, only the GM sees the checks, dying and wounded, and confirms a check that kills.",
            ),
            ("deathsave", "death saves", "degrees"),
        ),
        "aid": HelpTopic(
            "First aid and Treat Wounds",
            (
                f"/stabilize is DC {FIRST_AID_DC} + dying. A success ends dying, "
                "and a critical failure raises it by 1.",
                "/treat takes a dc of 15, 20, 30 or 40, for 0, 10, 30 or 50 more HP, once an hour for each patient.",
                "A success heals 2d8 and a critical success 4d8, and both end wounded. A critical failure deals 1d8.",
                "In an announced fight it is Battle Medicine: once a day for each helper and patient, "
                "and wounded stays.",
            ),
            (
                f"For someone who only bleeds, DC {FIRST_AID_DC} gives a flat check against "
                f"{ASSISTED_FLAT_CHECK_DC} at once. "
                "A critical failure deals the bleed damage.",
                "For Battle Medicine, the GMs count as one helper.",
            ),
            ("stabilize", "first aid", "treat", "battle medicine"),
        ),
        "persistent": HelpTopic(
            "Persistent damage and conditions",
            (
                "1d6 persistent fire in a hit deals nothing now. It comes at the end of each of the bearer’s turns, "
                f"and then a plain d20 of {FLAT_CHECK_DC} or more ends it.",
                "Of one type, only the higher average stays. Persistent bleed also ends at full HP.",
                "Frightened falls by 1 as each turn ends. Drained takes level × its value from maximum and current HP.",
                "Stunned falls by 3 as each of the bearer’s turns starts.",
            ),
            ("Outside the turn order, a turn’s end is the round’s end.",),
            ("bleed", "bleeding", "frightened", "drained", "stunned"),
        ),
        "tables": table_rolls.CUSTOM_TABLE_TOPIC,
        "effects": effect_help.EFFECTS_TOPIC,
        "rests": effect_help.build_rests_topic(
            "A short rest is 10 minutes and a long one 8 hours. Either ends wounded if it is taken at full HP.",
            "A long one heals level × Con modifier, at least 1 a level. Doomed and drained fall by 1.",
        ),
        "damage": damage_help.DAMAGE_TOPIC,
        "saving_throws": save_help.build_saves_topic(
            "ref",
            save_help.CATEGORY_NAMES_RULING,
            "It is a basic save: a critical success takes none, and a critical failure takes double.",
            "The higher value of frightened and sickened comes off the roll.",
            save_help.CATEGORY_EVASION_RULING,
        ),
        "nonlethal": damage_help.KNOCKOUT_TOPIC,
    }
)
