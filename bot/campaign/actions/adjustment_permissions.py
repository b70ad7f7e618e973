"""The limits on a player's adjustment. A GM has none."""

from bot.campaign.actions import hit_changes
from bot.campaign.actions.adjustment_parser import ChangeKind, HitChange
from bot.campaign.history.timeline import StoredHit
from bot.campaign.model.game import PLAYERS_HIT
from bot.campaign.model.operations import TargetHit
from bot.campaign.model.viewer import Viewer
from bot.errors import UserError
from bot.rules.core.character import Character

# Used for every cause that may depend on a secret, such as a private roll or an edit of an NPC.
PLAYER_REFUSAL_MESSAGE = "You cannot adjust that hit. Ask the GM."
GM_ONLY_MOVE_MESSAGE = "Only the GM can move a hit to another target."
_LESSEN_ONLY_MESSAGE = "You can only reduce a hit on your own character, with half, miss, 1 hp, -5 or a lower number."
_NPC_CORRECTION_MESSAGE = "You can correct your hit on an NPC only to miss or to a plain number, like 9."


def can_adjust_target(viewer: Viewer, stored_hit: StoredHit, character: Character) -> bool:
    """Return whether `viewer` has any right to adjust `stored_hit`. The result depends on no secret."""
    if viewer.is_gm:
        return True
    if stored_hit.is_player_adjusted:
        return False
    if character.is_npc:
        return stored_hit.actor_id == viewer.user_id and PLAYERS_HIT.is_enabled(viewer.rule_context.settings)
    return character.owner_id == viewer.user_id


def require_player_permission(viewer: Viewer, stored_hit: StoredHit, character: Character, change: HitChange) -> None:
    """Raise `UserError` unless the player may make `change`. It runs before any roll, so a refusal rerolls nothing."""
    if not can_adjust_target(viewer, stored_hit, character):
        raise UserError(PLAYER_REFUSAL_MESSAGE)
    is_plain_number = (
        change.kind is ChangeKind.AMOUNT and change.amount and hit_changes.is_plain_number(change.amount, stored_hit)
    )
    if character.is_npc:
        if change.kind is not ChangeKind.MISS and not is_plain_number:
            raise UserError(_NPC_CORRECTION_MESSAGE)
    elif change.kind is ChangeKind.DOUBLE or (change.kind is ChangeKind.AMOUNT and not is_plain_number):
        raise UserError(_LESSEN_ONLY_MESSAGE)
    if stored_hit.has_gm_ruling or (character.is_npc and stored_hit.has_later_action):
        raise UserError(PLAYER_REFUSAL_MESSAGE)


def require_no_increase(viewer: Viewer, stored_hit: StoredHit, character: Character, new_hit: TargetHit) -> None:
    """Raise `UserError` if `new_hit` raises a hit on a player's own character. A rolled reduction never does."""
    if viewer.is_gm or character.is_npc:
        return
    old_total, new_total = (hit_changes.get_hit_total(viewer.rules, hit) for hit in (stored_hit.hit, new_hit))
    if new_total > old_total:
        raise UserError(_LESSEN_ONLY_MESSAGE)
