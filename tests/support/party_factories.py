"""Factories for injured characters and parties, generated from a seed."""

from random import Random

from bot.rules.core.character import Care
from bot.rules.core.roll_tables import RollTable, RollTableRow
from bot.rules.dice.roller import DiceRoller
from tests.support.character_driver import DAY, CharacterDriver

INJURY_TABLE = RollTable(
    "Cuts", "1d2", (RollTableRow(1, 1, "Cut", bleed="1d3"), RollTableRow(2, 2, "Bruise", duration="1d4", unit="days"))
)


def create_injured_character(rules, rng, settings, owner):
    care = Care(rng.random() < 0.5, rng.random() < 0.5, rng.randint(-3, 5))
    driver = CharacterDriver(
        rules,
        rng.randint(5, 60),
        con=rng.randint(6, 18),
        fort=rng.randint(0, 12),
        level=rng.randint(1, 4),
        care=care,
        owner_id=owner,
        settings=settings,
        table=INJURY_TABLE if rules in ("5e", "pf2e") else None,
    )
    dice = DiceRoller(rng)
    driver.now = rng.randrange(DAY - 1_000, DAY)
    keys = [key for key in driver.rules.injuries.get_injury_names(driver.context) if key != "lethal_injury"]
    for key in rng.choices(keys, k=rng.randint(0, 3)):
        driver.add_injury(key, dice=dice)
    driver.apply_hit(driver.hp + rng.randint(-4, 4), dice=dice)
    if not driver.is_dead and rules != "archive" and rng.random() < 0.6:
        driver.apply_healing(rng.choice([1, 3, 30]), "potion")
    return driver


def create_party(rules, seed, settings=None, owners=(None, None, 7, 7)):
    """Return one injured character per entry of `owners`, each damaged in the last 1,000 seconds of day 1."""
    rng = Random(seed)
    return [create_injured_character(rules, rng, settings or {}, owner) for owner in owners]
