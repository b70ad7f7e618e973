"""The targets and attacks that the Hit and Heal forms offer to one member."""

from zlib import crc32

from bot.campaign.actions import hits
from bot.campaign.model.attack_labels import format_attack
from bot.campaign.model.targets import TARGET_KEYWORDS
from bot.campaign.model.viewer import Viewer
from bot.campaign.queries.damage_suggestions import DamageSuggestion, list_attack_suggestions
from bot.errors import UserError
from bot.rules.core.character import Character


def list_hit_targets(viewer: Viewer) -> list[Character]:
    """Return the living characters that `viewer` may hit, opponents first. Raise `UserError` if there are none."""
    allies, opponents = _split_by_side(viewer)
    permitted_targets = []
    errors = []
    for character in (*opponents, *allies):
        try:
            hits.require_hit_permission(viewer, character)
            permitted_targets.append(character)
        except UserError as error:
            errors.append(error)
    if not permitted_targets:
        raise errors[0] if errors else UserError("Nobody here can be hit. /status lists who is here.")
    return permitted_targets


def list_healing_targets(viewer: Viewer) -> list[Character]:
    """Return the living characters, allies first. Raise `UserError` if `viewer` cannot heal any."""
    viewer.require_conscious_character()
    allies, opponents = _split_by_side(viewer)
    if not (allies or opponents):
        raise UserError("Nobody here can be healed. /status lists who is here.")
    return [*allies, *opponents]


def _split_by_side(viewer: Viewer) -> tuple[list[Character], list[Character]]:
    """Return the living `(allies, opponents)`. A GM is on the acting character's side, or else on the NPCs'."""
    party_ids = {character.id for character in TARGET_KEYWORDS["party"](viewer)}
    living_characters = [character for character in viewer.get_visible_characters() if not character.is_dead]
    party = [character for character in living_characters if character.id in party_ids]
    foes = [character for character in living_characters if character.id not in party_ids]
    return (party, foes) if not viewer.is_gm or viewer.get_acting_character_id() in party_ids else (foes, party)


def list_turn_attacks(viewer: Viewer) -> list[DamageSuggestion]:
    """Return the acting NPCs' distinct attacks, or all NPCs' if no turn is in progress. Return [] for a player."""
    acting_characters = viewer.get_acting_characters()
    if not viewer.is_gm or not acting_characters:
        return list_attack_suggestions(viewer)
    attacks = [attack for character in acting_characters if character.is_npc for attack in character.attacks]
    return list(dict.fromkeys(DamageSuggestion(format_attack(attack), attack.damage) for attack in attacks))


def build_attack_key(damage: str, index: int) -> str:
    """Return the option value of an attack. It holds a checksum, because `damage` may exceed 100 characters."""
    return f"{crc32(damage.encode())}:{index}"


def find_attack_damage(viewer: Viewer, attack_key: str) -> str:
    """Return the damage that `attack_key` identifies, whichever turn it now is. Only a GM may use an attack."""
    viewer.require_gm()
    checksum = attack_key.partition(":")[0]
    for character in viewer.get_visible_characters():
        for attack in character.attacks:
            if build_attack_key(attack.damage, 0) == f"{checksum}:0":
                return attack.damage
    raise UserError("That attack has been changed or removed, so nothing was done.")
