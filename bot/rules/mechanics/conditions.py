"""The conditions that /effect add suggests, with reminder texts.

They have no mechanical effect unless a ruleset adds one.
"""

from bot.rules.core.character import Character
from bot.rules.core.effect import Effect

_INCAPACITATING_KEYS = frozenset({"incapacitated", "paralyzed", "paralysed", "petrified", "stunned", "unconscious"})

FIFTH_EDITION_CONDITIONS = frozendict(
    {
        "Blinded": "Cannot see. Attacks with disadvantage, and is attacked with advantage",
        "Charmed": "Cannot attack the charmer, who has advantage when talking to them",
        "Deafened": "Cannot hear",
        "Exhaustion": "Stacks in levels",
        "Frightened": "Cannot approach the source. Disadvantage on attacks and checks while it is in sight",
        "Grappled": "Speed 0",
        "Incapacitated": "Takes no actions or reactions",
        "Invisible": "Attacks with advantage, and is attacked with disadvantage",
        "Paralyzed": "Cannot move or act. A hit from within 5 feet is critical",
        "Petrified": "Turned to stone: cannot move or act. For its resistance, add resist:all",
        "Poisoned": "Disadvantage on attacks and ability checks",
        "Prone": "Attacks with disadvantage. Getting up takes half their movement",
        "Restrained": "Cannot move. Disadvantage on attacks and Dexterity saves",
        "Stunned": "Cannot act, and fails Strength and Dexterity saves",
        "Unconscious": "Prone and unaware. A hit from within 5 feet is critical",
    }
)

THIRD_EDITION_CONDITIONS = frozendict(
    {
        "Blinded": "Cannot see: −2 AC, no Dexterity to AC, and half of all attacks miss",
        "Confused": "Acts at random each turn",
        "Dazed": "Takes no actions",
        "Deafened": "Cannot hear, and −4 to initiative",
        "Entangled": "Half speed, −2 to attacks and −4 Dexterity",
        "Exhausted": "Half speed, and −6 Strength and Dexterity",
        "Fatigued": "Cannot run or charge, and −2 Strength and Dexterity",
        "Frightened": "Flees if they can, with −2 to attacks, saves and checks",
        "Grappled": "Cannot move away",
        "Nauseated": "Only a move action each turn",
        "Paralyzed": "Helpless, and cannot move or act",
        "Prone": "−4 to melee attacks, and −4 AC against them",
        "Shaken": "−2 to attacks, saves and checks",
        "Sickened": "−2 to attacks, damage, saves and checks",
        "Staggered": "One move or standard action a turn",
        "Stunned": "Drops what they hold, takes no actions, and has −2 AC",
    }
)


def is_incapacitating(effect: Effect) -> bool:
    return effect.key in _INCAPACITATING_KEYS


def has_become_incapacitated(before: Character, after: Character) -> bool:
    """Return whether `after` has an incapacitating condition that `before` lacks."""
    return any(is_incapacitating(effect) and effect not in before.effects for effect in after.effects)
