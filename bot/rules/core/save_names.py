"""The names of saving throws. Each table maps a short name to its full name."""

ABILITY_SAVES = frozendict(
    {
        "str": "Strength",
        "dex": "Dexterity",
        "con": "Constitution",
        "int": "Intelligence",
        "wis": "Wisdom",
        "cha": "Charisma",
    }
)
CATEGORY_SAVES = frozendict({"fort": "Fortitude", "ref": "Reflex", "will": "Will"})
SAVE_NAMES = ABILITY_SAVES | CATEGORY_SAVES
FORT_STAT_SAVES = ("con", "fort")  # their bonus is the `fort` stat, so they are never keys of `Character.saves`


def find_short_save_name(text: str) -> str | None:
    """Return the short name of the save that `text` names, in short or in full, or None."""
    key = text.strip().lower()
    return next((short for short, full in SAVE_NAMES.items() if key in (short, full.lower())), None)
