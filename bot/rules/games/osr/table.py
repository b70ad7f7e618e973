"""The built-in death-and-dismemberment table."""

from bot.rules.core.roll_tables import DiceDuration, RollTable, RollTableRow

KNOCKED_OUT_KEY = "knocked_out"  # this injury ends with its `out_for` duration
_LIMBS = ("arm", "leg")

TABLE = RollTable(
    "Death and dismemberment",
    "1d12",
    (
        RollTableRow(1, 4, "Glancing blow", "No injury.", key="glancing_blow", harmless=True, has_open_low=True),
        RollTableRow(5, 8, "Knocked out", key=KNOCKED_OUT_KEY, out_for=DiceDuration("1d6", "rounds")),
        RollTableRow(
            9, 12, "Broken bone", key="broken_bone", body_parts=_LIMBS, duration="2d4", unit="weeks",
            out_for=DiceDuration("10", "minutes"),
        ),
        RollTableRow(
            13, 16, "Severed limb", key="severed_limb", body_parts=_LIMBS, severs=True,
            out_for=DiceDuration("1", "hours"), dies_in=DiceDuration("1d6+2", "rounds"),
        ),
        RollTableRow(
            17, 20, "Mortal wound", key="mortal_wound", duration="2d6", unit="weeks",
            out_for=DiceDuration("1", "days"), dies_in=DiceDuration("1d4", "rounds"),
        ),
        RollTableRow(21, 21, "Killed", key="killed", fatal=True, has_open_high=True),
    ),
)  # fmt: skip
