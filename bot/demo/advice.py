"""The hint above the demo's page: the next thing that a member can do in the campaign's current state."""

from bot.campaign.model.viewer import Viewer

NO_CAMPAIGN_ADVICE = "There is no campaign. In # table, type /campaign start to begin one."
UNLINKED_CHANNEL_ADVICE = "A second place to play. As gm, type /scene start, then /scene add to bring a character."


def build_advice(viewer: Viewer) -> str:
    """Return the hint for `viewer`. It names only characters that `viewer` can see."""
    return _build_gm_advice(viewer) if viewer.is_gm else _build_player_advice(viewer)


def _build_gm_advice(viewer: Viewer) -> str:
    if not viewer.get_visible_characters():
        if viewer.scene:
            return "Nobody is in this scene. Type /scene add to bring a character."
        return "Nobody is here yet. Type /character add."
    fight = viewer.announced_fight
    if fight is None:
        return "Type /fight start to open a fight, or /status to see how everyone is."
    if not fight.order:
        return "Type /turn add to put the fighters in order, or /hit to fight without turns."
    if fight.turn is None:
        return "Players press Join. When everyone is in the order, press Next turn."
    return "Press Hit on the newest turn’s card, pick a target and submit. View as player to see what stays secret."


def _build_player_advice(viewer: Viewer) -> str:
    own_characters = [
        character
        for character in viewer.get_visible_characters()
        if character.owner_id == viewer.user_id and not character.is_dead
    ]
    if not own_characters:
        return "You have no living character here. Type /status to look on, or view as gm."
    fight = viewer.announced_fight
    turn = fight.public_turn if fight else None
    for character in own_characters:
        if turn and turn.character_id == character.id and character.is_awake:
            return f"You play {character.name}, and it is your turn. Press Hit, Heal or Next turn."
    return f"You play {own_characters[0].name}, and are not shown the GM’s rolls. Type /status to see what you know."
