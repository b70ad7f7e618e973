"""Selection of the commands that /help lists first.

A player's suggestions depend only on state visible to that player.
"""

from collections.abc import Mapping

from bot.campaign.actions.downtime import needs_tending
from bot.campaign.model.game import OPEN
from bot.campaign.model.limits import MAX_CHARACTERS_PER_PLAYER
from bot.campaign.model.viewer import Viewer
from bot.campaign.reporting.report_builder import is_save_due

CommandSuggestions = Mapping[str, str]  # descriptions by command name, highest priority first

_NO_CAMPAIGN_COMMANDS = frozendict(
    {
        "campaign start": "Start a campaign here, with you as its GM",
        "campaign import": "Restore a campaign from its file",
        "rules": "Read the default rules",
        "roll": "Roll dice, with or without a campaign",
    }
)
_EMPTY_TABLE_COMMANDS = frozendict(
    {
        "character add": "Add a player’s character, or an NPC",
        "character import": "Bring the party from a spreadsheet",
        "rules": "Read how wounds and dying work here",
        "campaign set": "Change a rule or a setting",
        "board": "Post the party where everyone sees it",
    }
)
_EMPTY_SCENE_COMMANDS = frozendict({"scene add": "Bring characters into this scene"})
_PENDING_RULING_COMMANDS = frozendict({"pending": "Decide the roll that is waiting for you"})
_NO_CHARACTER_COMMANDS = frozendict(
    {
        "character add": "Add your character",
        "character import": "Or bring their sheet from a file",
        "status": "See the party",
        "rules": "Read how wounds and dying work here",
        "roll": "Roll dice",
    }
)
_OTHER_SCENE_COMMANDS = frozendict({"scene list": "Find where your character is"})
_AWAKE_COMMANDS = frozendict(
    {
        "hit": "Record damage",
        "heal": "Heal yourself or a friend",
        "status": "See your sheet, or the party",
        "effect add": "Add a condition or a spell that lasts",
        "roll": "Roll dice",
    }
)
_NEW_CHARACTER_COMMANDS = frozendict({"character add": "Add another character"})
_SPECTATOR_COMMANDS = frozendict(
    {
        "status": "See a sheet, or the party",
        "rules": "Read how wounds and dying work here",
        "history": "See what has happened",
        "roll": "Roll dice",
        **_NEW_CHARACTER_COMMANDS,
    }
)


def get_suggested_commands(viewer: Viewer | None) -> CommandSuggestions:
    """Return the commands that suit the current state. The caller must omit those that the ruleset lacks."""
    if viewer is None:
        return _NO_CAMPAIGN_COMMANDS
    if viewer.is_gm:
        return _get_gm_commands(viewer)
    excluded_commands = () if _can_add_character(viewer) else ("character add", "character import")
    return {command: text for command, text in _get_player_commands(viewer).items() if command not in excluded_commands}


def _can_add_character(viewer: Viewer) -> bool:
    if not viewer.get_owned_characters(all_scenes=True) and not OPEN.is_enabled(viewer.rule_context.settings):
        return False
    owned_count = sum(character.owner_id == viewer.user_id for character in viewer.game.characters.values())
    return owned_count < MAX_CHARACTERS_PER_PLAYER


def _get_aid_commands(viewer: Viewer) -> CommandSuggestions:
    """Return the first aid and care commands that a player character in the scene needs."""
    patients = [character for character in viewer.get_visible_characters() if not character.is_npc]
    has_given_aid = viewer.fight is not None and viewer.user_id in viewer.fight.first_aid_user_ids
    suggestions = {}
    if not has_given_aid and any(viewer.rules.health.needs_aid(character) for character in patients):
        suggestions["stabilize"] = "Give first aid"
    if viewer.announced_fight is None and any(needs_tending(viewer, character) for character in patients):
        suggestions["care"] = "Tend someone who is not recovering"
    return suggestions


def _get_gm_commands(viewer: Viewer) -> CommandSuggestions:
    characters = viewer.get_visible_characters()
    if not characters:
        return (_EMPTY_SCENE_COMMANDS | _EMPTY_TABLE_COMMANDS) if viewer.scene else _EMPTY_TABLE_COMMANDS
    # A pending fatal roll blocks every command that advances time.
    has_pending_roll = any(roll.is_pending for character in characters for roll in character.rolls)
    suggestions = dict(_PENDING_RULING_COMMANDS) if has_pending_roll else {}
    suggestions |= _get_aid_commands(viewer)
    if viewer.fight is None:
        suggestions |= {"fight start": "Start a fight", "hit": "Deal damage", "character add": "Add a character"}
        if not has_pending_roll:
            if viewer.rules.recovery.rests_heal and not all(character.is_npc for character in characters):
                suggestions["rest long"] = "Give the party a long rest"
            else:
                suggestions["time"] = "Let time pass"
        return suggestions | {"status": "See how everyone is"}
    suggestions["hit"] = "Deal damage"
    if not has_pending_roll:
        living_ids = {character.id for character in characters if not character.is_dead}
        if any(turn.character_id in living_ids for turn in viewer.fight.order):
            suggestions["turn next"] = "Move to the next turn"
        else:
            suggestions["round"] = "End the round"
    return suggestions | {"heal": "Heal someone", "fight end": "End the fight", "undo": "Take back a mistake"}


def _get_player_commands(viewer: Viewer) -> CommandSuggestions:
    owned_characters = [viewer.get_visible_state(character) for character in viewer.get_owned_characters()]
    if not owned_characters:
        return (
            (_OTHER_SCENE_COMMANDS | _SPECTATOR_COMMANDS)
            if viewer.get_owned_characters(all_scenes=True)
            else _NO_CHARACTER_COMMANDS
        )
    if all(character.is_dead for character in owned_characters):
        return _NEW_CHARACTER_COMMANDS | _SPECTATOR_COMMANDS
    suggestions = {}
    if any(is_save_due(viewer, character) for character in viewer.get_owned_characters()):
        suggestions["deathsave"] = f"Roll your {viewer.rules.dying.save_name.lower()}"
    if any(character.is_publicly_dying for character in owned_characters):
        suggestions["odds"] = "See your chances, and what help would change"
    if any(character.id == viewer.get_acting_character_id() for character in owned_characters):
        suggestions["turn next"] = "End your turn"
    if not any(character.is_awake for character in owned_characters):
        return suggestions | _SPECTATOR_COMMANDS
    suggestions |= _get_aid_commands(viewer)
    fight = viewer.announced_fight
    if fight and not any(fight.has_joined(character.id) for character in owned_characters):
        suggestions["turn add"] = "Roll initiative"
    return suggestions | _AWAKE_COMMANDS
