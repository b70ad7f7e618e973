"""The `/rules` pages of the `fortitude` ruleset."""

from bot.rules.core.roll_tables import RollTableRow
from bot.rules.core.value_types import HelpTopic
from bot.rules.dice.tables import RangeTable, format_range
from bot.rules.games.fortitude import table
from bot.rules.games.fortitude.derived_stats import BASE_DC, HEAL_DC, MIN_INJURY_DAMAGE, SAVED_CON_DAMAGE
from bot.rules.games.fortitude.mending import MENDING_TOPIC
from bot.rules.games.fortitude.recovery import LONG_TERM_CARE_DC, RECOVERY_PERCENT
from bot.rules.mechanics import damage_help, effect_help, save_help
from bot.rules.mechanics.bleeding import CLOT_PERCENT_BY_RATE, MORTAL_DC


def _format_subtable(subtable: RangeTable[str]) -> str:
    rows = (f"{format_range(low, high)} {table.LOSS_NAMES.get(entry, entry)}" for low, high, entry in subtable.rows)
    return f"d{subtable.maximum}: {', '.join(rows)}"


def _format_row(row: RollTableRow) -> str:
    sentences = [row.effect]
    if location_table := table.LOCATION_TABLES.get(row.key):
        sentences.append(f"{_format_subtable(location_table)}.")
    if location_table is table.DIGITS:
        sentences.append("Then a thumb and 1d4−2 fingers, 1d4 fingers, or 1d5 toes.")
    if loss_table := table.LOSS_TABLES.get(row.key):
        sentences.append(f"−{table.NIGGLING_LOSS} to one of these, {_format_subtable(loss_table)}.")
    if row.bleed:
        sentences.append(f"Bleeds {row.bleed}.")
    margin = f"{row.low}+" if row is table.TABLE.rows[-1] else format_range(row.low, row.high)
    return f"{margin} **{row.name}**: {' '.join(filter(None, sentences))}"


TOPICS = frozendict(
    {
        "dying": HelpTopic(
            "At 0 HP and below",
            (
                "At 0 HP or less a character is disabled: half speed, one partial action a round, and 1 damage after "
                "any standard or strenuous action.",
                "Any damage that leaves them there forces a Fortitude save to stay awake, "
                f"DC {BASE_DC} + HP below zero.",
                f"{MIN_INJURY_DAMAGE} or more damage, other than bleeding, "
                "forces a second save against injury at that DC.",
                "The unconscious make no Reflex saves and take −10 on Will saves.",
            ),
            (
                "The injury save is the GM’s and private, and is made whatever the first save did.",
                "Bleeding, strain and the daily point force only the first save.",
                "Healing adds to negative HP. Above 0 a character is able and awake.",
                "Typed dice: the consciousness d20, the injury d20, then the row’s dice.",
            ),
            ("hit", "strain"),
        ),
        "death": HelpTopic(
            "Death and return",
            (
                "Death comes below a threshold of minus the greater of maximum HP and Constitution, at 0 Constitution, "
                "or by a Lethal Injury. There is no massive-damage rule.",
                "The dead lose 1 HP a round. They return once both HP and Constitution are high enough again.",
                f"A death effect deals 4d6 Constitution damage instead, or {SAVED_CON_DAMAGE} on a successful save.",
            ),
            (
                "The threshold itself is alive, and follows current maximum HP and Constitution.",
                "A spell, a potion or restored Constitution returns the dead, unconscious unless above 0 HP. After a "
                "Lethal Injury or /kill, only /revive does.",
                "A change of Constitution modifier changes Fortitude, not HP.",
                "An exception to the text: a private roll kills a player’s character only once the GM confirms.",
            ),
            ("kill", "revive", "con"),
        ),
        "injuries": HelpTopic(
            "Injuries, by the margin of the failed save",
            (
                *map(_format_row, table.TABLE.rows),
                f"A margin of {table.MINOR_SCAR_MARGIN}+ from slashing or piercing leaves a minor scar, and "
                f"{table.MAJOR_SCAR_MARGIN}+ from anything a major one.",
            ),
            (
                "The scar lists skip 14 and 15, which we count as the torso.",
                "Digits are capped at those left. A part that is gone passes the injury to the other side.",
                "Shaken and concussions end at full HP; with mending, bones and wounds end too. The rest stay "
                "until the GM removes them.",
                "/injury add also takes any name of your own, and /injury edit changes any injury’s duration.",
                "Of several penalties to the same actions the worst counts. Niggling losses add up, and leave at least "
                "1 maximum HP.",
            ),
            ("injury",),
        ),
        "mending": MENDING_TOPIC,
        "bleeding": HelpTopic(
            "Bleeding",
            (
                f"Wounds bleed at a round’s end. First, a 1-point wound stops {CLOT_PERCENT_BY_RATE[1]}% of the "
                "time and a 2-point "
                f"one {CLOT_PERCENT_BY_RATE[2]}%; larger ones never do.",
                f"The Heal skill stops bleeding. A mortal wound needs DC {MORTAL_DC}, or magic that reaches 0 HP.",
            ),
            (
                "Each wound rolls for itself, and the rest are one damage with one save (bleeding).",
                f"/stabilize at DC {HEAL_DC} stops all ordinary bleeding. So does any spell or potion "
                "(magic_stops_bleeding). The injury stays.",
                "Typed dice: a d100 for each 1- or 2-point wound, then the d20.",
            ),
            ("stabilize", "first aid"),
        ),
        "recovery": HelpTopic(
            "Hours and days",
            (
                f"Each hour the unconscious wake {RECOVERY_PERCENT}% of the time, or else lose 1 HP unless tended.",
                f"Each day the disabled start healing {RECOVERY_PERCENT}% of the time, or else take 1 damage.",
                "Long-term care starts the healing, whether or not it succeeds.",
            ),
            (
                f"/treat is long-term care, DC {LONG_TERM_CARE_DC}. "
                "Success doubles healing until damage or failed care.",
                "Natural healing is their level in HP a day, first given a day after it starts (natural_healing).",
                "Constitution damage mends by 1 on each of those days, doubled likewise.",
                "/care tended is long-term care too: healing starts at once, and a check each day decides whether that "
                "day’s is doubled.",
                "New damage at 0 HP or less ends a recovery. The unconscious make no daily roll.",
            ),
            ("rest", "care", "treat", "time", "heal"),
        ),
        "effects": effect_help.EFFECTS_TOPIC,
        "rests": effect_help.DEFAULT_RESTS_TOPIC,
        "damage": damage_help.DAMAGE_TOPIC,
        "saving_throws": save_help.build_saves_topic(
            "ref",
            save_help.CATEGORY_NAMES_RULING,
            "The unconscious fail ref without a roll and take −10 on will. Injuries’ penalties to a save count.",
            save_help.CATEGORY_EVASION_RULING,
        ),
        "nonlethal": damage_help.KNOCKOUT_TOPIC,
    }
)
