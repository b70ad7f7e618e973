"""The `/rules` pages of the `archive` ruleset."""

from bot.rules.core.durations import format_duration
from bot.rules.core.value_types import HelpTopic
from bot.rules.dice.tables import RangeTable, format_range
from bot.rules.games.archive import tables
from bot.rules.games.archive.tables import FEES, MAJOR, MINOR, SESSION_DIE, TREATMENT_DC
from bot.rules.mechanics import damage_help, effect_help


def _format_column(title: str, column: RangeTable[str]) -> str:
    rows = (
        f"{format_range(low, high)} {tables.format_result(result, tables.ORGANIC_LABELS)}"
        for low, high, result in column.rows
    )
    return f"{title}: {'; '.join(rows)}."


_FATAL_PERCENTAGES_TEXT = ", ".join(f"{tables.get_fatal_percent(column)}%" for column in tables.FORMAL_AID.values())

TOPICS = frozendict(
    {
        "downed": HelpTopic(
            "Hits and being downed",
            (
                "Past their number of hits a character is downed: incapacitated, prone and unable to move.",
                "The GM judges whether the intent was lethal, and rolls a d20. Unless dying, "
                "the character gets back up.",
                *(_format_column(f"Intent {intent}", column) for intent, column in tables.INJURY_ROLL.items()),
            ),
            (
                "With 3 hits, the fourth downs. Hits refill on getting up and, for the able, when a fight ends.",
                "While someone is downed or dying, hits change nothing and healing is refused.",
                "Every table roll is private, and so is the degree. Typed dice: the d20, then the die for sessions.",
            ),
        ),
        "dying": HelpTopic(
            "Dying and aid",
            (
                "The dying are incapacitated and prone until aid works, or until the GM judges that none will come.",
                "Their degree, from 1 to 3, is how near death they are. It picks the column for aid.",
                "First aid that does not say No change stabilises them.",
                *(_format_column(f"First aid, degree {degree}", column) for degree, column in tables.FIRST_AID.items()),
                *(
                    _format_column(f"Formal aid, degree {degree}", column)
                    for degree, column in tables.FORMAL_AID.items()
                ),
            ),
            (
                "A player’s /stabilize waits for the GM’s roll, once each time someone is dying. "
                "The GM may always roll.",
                f"Formal aid (/medical) kills {_FATAL_PERCENTAGES_TEXT} of the time by degree, as printed, "
                "where first aid only fails.",
                "An exception to the text: it kills a player’s character only once the GM confirms.",
                "Degrees never worsen. Only the GM declares a death, with /kill.",
            ),
            ("stabilize", "first aid", "medical"),
        ),
        "injuries": HelpTopic(
            "Injuries",
            (
                f"**Major**, such as a broken or lost limb: heals in 1d{SESSION_DIE[MAJOR]} sessions unless a part is "
                f"missing, or with a DC {TREATMENT_DC[MAJOR]} medical check.",
                "**Minor**, such as bruising: "
                f"heals in 1d{SESSION_DIE[MINOR]} sessions or at DC {TREATMENT_DC[MINOR]}.",
                "A synthetic’s injuries are malfunctions that last until a mechanic repairs them. When dying, its core "
                "leaks and may explode.",
            ),
            (
                "Injuries count down with each /session end. /treat can be tried once a session for each.",
                "The GM describes one, or marks a missing part permanent, with /injury edit.",
                "First aid on a mere injury has no numbers, and is left to the story.",
            ),
            ("injury", "treat", "session"),
        ),
        "death": HelpTopic(
            "Death",
            (
                "Staff resurrect a visitor once the body is recovered.",
                *(
                    f"Dead for more than {format_duration(duration)}: {gold:,} gold."
                    for duration, gold in reversed(FEES)
                ),
                "Whoever cannot pay may sign a lunar contract or barter.",
            ),
            (
                "/revive works out the fee from game time. The revived have all their hits, and keep their injuries.",
                "Staff have death rules that we do not have: there is no fee, and staff_death_note is shown.",
            ),
        ),
        "effects": effect_help.EFFECTS_TOPIC,
        "rests": effect_help.DEFAULT_RESTS_TOPIC,
        "damage": damage_help.DAMAGE_TOPIC,
        "nonlethal": damage_help.build_nonlethal_topic(
            "It downs a character as any hit does, and settles that the intent was not lethal. A mook is left alive."
        ),
    }
)
