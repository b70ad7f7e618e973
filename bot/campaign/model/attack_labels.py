"""The labels of NPCs' attacks, such as `Zombie: Slam · 1d8+1 bludgeoning`. Only GMs may see them."""

from bot.campaign.model.name_normalization import normalize_text, strip_name_number
from bot.campaign.model.viewer import Viewer
from bot.rules.core.character import Character
from bot.rules.core.monster import Attack

_DAMAGE_SEPARATOR = "·"


def format_attack(attack: Attack) -> str:
    return f"{attack.name} {_DAMAGE_SEPARATOR} {attack.damage}"


def format_attack_label(character: Character, attack: Attack) -> str:
    """Return the label of `attack`. It omits the number in `character.name`, so a group shares its labels."""
    return f"{strip_name_number(character.name)}: {format_attack(attack)}"


def extract_label_damage(viewer: Viewer, text: str) -> str | None:
    """Return the damage that follows the NPC and attack names in `text`, or None if `text` is not an attack's label.

    The damage may differ from the attack's: Discord submits the label if the user edits a selected choice.
    """
    if not viewer.is_gm or _DAMAGE_SEPARATOR not in text:
        return None
    text = normalize_text(text)
    for character in viewer.game.characters.values():
        for attack in character.attacks:
            prefix = format_attack_label(character, Attack(attack.name, "")).rstrip()
            if text[: len(prefix)].casefold() == prefix.casefold():
                return text[len(prefix) :].strip()
    return None
