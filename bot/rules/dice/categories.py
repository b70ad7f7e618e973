"""Damage categories, which the amount grammar accepts beside a damage type."""

PRECISION = "precision"
SPLASH = "splash"
# in a ruleset that lists them as types, they qualify a portion of another type
DAMAGE_CATEGORIES = (PRECISION, SPLASH)
