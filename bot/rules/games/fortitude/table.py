"""The injury table, indexed by the margin of a failed Fortitude save, and its subtables."""

from bot.rules.core.character import MAX_HP_KEY
from bot.rules.core.roll_tables import RollTable, RollTableRow
from bot.rules.core.variables import CON, FORT
from bot.rules.dice.tables import RangeTable
from bot.rules.mechanics.bleeding import MORTAL_DC

MINOR_SCAR_MARGIN = 6
MAJOR_SCAR_MARGIN = 12
NIGGLING_LOSS = 2
SCARRING_TYPES = ("slashing", "piercing")


def _build_uniform_table(*entries: str) -> RangeTable[str]:
    return RangeTable(len(entries), *((face, face, entry) for face, entry in enumerate(entries, 1)))


def _build_limb_table(upper: str, lower: str) -> RangeTable[str]:
    return RangeTable(
        8, (1, 2, f"right {upper}"), (3, 4, f"left {upper}"), (5, 6, f"right {lower}"), (7, 8, f"left {lower}")
    )


# fmt: off
SCAR_LOCATIONS = RangeTable(
    20, (1, 1, "head or neck"), (2, 2, "right hand"), (3, 3, "left hand"), (4, 5, "right arm"), (6, 7, "left arm"),
    (8, 10, "right leg"), (11, 13, "left leg"), (14, 20, "torso"),
)
DIGITS = RangeTable(
    8, (1, 1, "right thumb"), (2, 2, "left thumb"), (3, 3, "right hand"), (4, 4, "left hand"),
    (5, 6, "right foot"), (7, 8, "left foot"),
)
# fmt: on
APPENDAGES = _build_limb_table("hand", "foot")
LIMBS = _build_limb_table("arm", "leg")
FACE = RangeTable(6, (1, 1, "nose"), (2, 2, "right ear"), (3, 3, "left ear"), (4, 6, "face"))
NIGGLING_WOUND_STATS = _build_uniform_table(MAX_HP_KEY, FORT.key, "reflex", "will", "acrobatics", "athletics")
ABILITIES = _build_uniform_table("str", "dex", CON.key, "int", "wis", "cha")
# fmt: off
LOSS_NAMES = frozendict({
    MAX_HP_KEY: "max HP", FORT.key: "Fortitude saves", "reflex": "Reflex saves", "will": "Will saves",
    "acrobatics": "Acrobatics", "athletics": "Athletics", "str": "Strength", "dex": "Dexterity",
    CON.key: "Constitution", "int": "Intelligence", "wis": "Wisdom", "cha": "Charisma",
})
# fmt: on


def _build_concussion_row(margin: int, key: str, name: str, penalty: int, dc: int, bleed: str) -> RollTableRow:
    casting_restriction = f"Casting needs a Concentration check at DC {dc} + spell level"
    effect = f"−{penalty} to mental actions until back at full HP. {casting_restriction}."
    penalties = (("mental actions", -penalty), (casting_restriction, 0))
    return RollTableRow(
        margin, margin, name, effect, bleed, key=key, region="head", penalties=penalties, ends_at_full_hp=True
    )


# fmt: off
TABLE = RollTable("Injuries", "the margin of a failed save", (
    RollTableRow(1, 2, "Cool scar", "It will look good.", "1", key="cool_scar"),
    RollTableRow(3, 3, "Ragged scar", "It will look ugly.", "2", key="ragged_scar"),
    RollTableRow(4, 4, "Shaken", "−2 to physical actions until back at full HP.", "1", key="shaken",
        penalties=(("physical actions", -2),), ends_at_full_hp=True),
    _build_concussion_row(5, "lightly_concussed", "Lightly Concussed", 2, 5, "1"),
    RollTableRow(6, 6, "Broken Digits", key="broken_digits"),
    _build_concussion_row(7, "seriously_concussed", "Seriously concussed", 8, 15, ""),
    RollTableRow(8, 9, "Broken Appendage", key="broken_appendage"),
    RollTableRow(10, 11, "Broken Limb", bleed="1", key="broken_limb"),
    RollTableRow(12, 13, "Niggling Wound", bleed="1", key="niggling_wound"),
    RollTableRow(14, 15, "Niggling Injury", bleed="2", key="niggling_injury"),
    RollTableRow(16, 16, "Facial Wound", bleed="1", key="facial_wound", severs=True),
    RollTableRow(17, 17, "Lost Eye", "Blinded or gone: −4 to ranged attacks and to Perception by sight.",
        key="lost_eye", body_parts=("eye",), severs=True,
        penalties=(("ranged attacks", -4), ("Perception by sight", -4))),
    RollTableRow(18, 18, "Lose Digits", bleed="2", key="lost_digits", severs=True),
    RollTableRow(19, 19, "Lost Appendage", bleed="3", key="lost_appendage", severs=True),
    RollTableRow(20, 20, "Lost Limb", bleed="3", key="lost_limb", severs=True),
    RollTableRow(21, 30, "Mortally Wounded",
        f"Bleeds until a full-round DC {MORTAL_DC} Heal check, or magical healing to 0 HP or more.", "5",
        key="mortally_wounded", mortal=True),
    RollTableRow(31, 31, "Lethal Injury", "Instant death.", key="lethal_injury", fatal=True),
))
# The body part subtable of each row, by row key.
LOCATION_TABLES = frozendict({
    "cool_scar": SCAR_LOCATIONS, "ragged_scar": SCAR_LOCATIONS, "broken_digits": DIGITS, "lost_digits": DIGITS,
    "broken_appendage": APPENDAGES, "lost_appendage": APPENDAGES, "broken_limb": LIMBS, "lost_limb": LIMBS,
    "facial_wound": FACE,
})
# fmt: on
LOSS_TABLES = frozendict({"niggling_wound": NIGGLING_WOUND_STATS, "niggling_injury": ABILITIES})
SCAR_KINDS_BY_ROW = frozendict({"cool_scar": "cool", "ragged_scar": "ugly"})
