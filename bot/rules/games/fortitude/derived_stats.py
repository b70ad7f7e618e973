"""Character variables and derived statistics of the `fortitude` ruleset."""

from bot.rules.core.character import Character, Status
from bot.rules.core.variables import CON, FORT, Audience, Variable
from bot.rules.mechanics.knockouts import is_knocked_out

BASE_DC = 10
MIN_INJURY_DAMAGE = 3
HEAL_DC = 15
SAVED_CON_DAMAGE = 2
UNCONSCIOUS_WILL_PENALTY = -10

CON_DAMAGE = Variable("con_damage", 0, Audience.TABLE)
HEALING_SINCE = Variable[int | None]("healing_since", None, Audience.TABLE, is_timestamp=True)
HEALING_DOUBLED = Variable("healing_doubled", default=False, audience=Audience.TABLE)


def get_constitution(character: Character) -> int:
    base: int = CON.get_value(character)
    return max(0, base - max(0, CON_DAMAGE.get_value(character) + character.get_stat_reduction(CON.key)))


def get_fortitude_bonus(character: Character) -> int:
    """Return the Fortitude save bonus, adjusted for the current Constitution modifier and injuries."""
    base: int = FORT.get_value(character) - CON.get_value(character) // 2
    return base + get_constitution(character) // 2 - character.get_stat_reduction(FORT.key)


def get_save_dc(character: Character) -> int:
    return BASE_DC + max(0, -character.hp)


def get_death_threshold(character: Character) -> int:
    return -max(character.max_hp, get_constitution(character))


def get_cause_of_death(character: Character) -> str:
    """Return the reason that the stats of `character` are fatal, or "" if they are not."""
    if get_constitution(character) == 0:
        return "Constitution 0"
    if character.hp > 0 or is_knocked_out(character):
        return ""
    if character.mook:
        return "a mook at 0 HP"
    minimum_hp = get_death_threshold(character)
    return f"below −{-minimum_hp:,} HP" if character.hp < minimum_hp else ""


def get_restorable_con(character: Character) -> int:
    if not CON_DAMAGE.get_value(character):
        return 0
    undamaged_con: int = CON.get_value(character) - character.get_stat_reduction(CON.key)
    return max(0, undamaged_con - get_constitution(character))


def is_hurt(character: Character) -> bool:
    return character.hp < character.max_hp or get_restorable_con(character) > 0


def can_heal_automatically(character: Character) -> bool:
    """Return whether natural healing starts without a recovery roll or /treat."""
    return (character.status is Status.ABLE or character.care.tended) and not character.is_dead and is_hurt(character)
