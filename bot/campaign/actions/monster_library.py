"""Handlers that save and remove a campaign's own monsters."""

from collections.abc import Sequence

from bot.campaign.actions.monster_formatting import format_monster
from bot.campaign.history.patches import encode_json
from bot.campaign.model.command_context import CommandContext
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.game import MAX_MONSTERS, Game
from bot.campaign.model.name_normalization import normalize_name, normalize_text, split_numbered_name
from bot.campaign.model.report_options import ReportOptions
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.rules.core.effect import Effect, ExpiryCondition
from bot.rules.core.monster import Monster, Regeneration
from bot.text_formatting import format_truncated_list, quote_input

MAX_TOTAL_MONSTER_LENGTH = 3_000_000  # characters of JSON; keeps a campaign's export within the file size limit


def merge_monsters(game: Game, new_monsters: Sequence[Monster]) -> dict[str, Monster]:
    """Return `game.monsters` with `new_monsters` added or replaced. Raise `UserError` if that exceeds a limit."""
    monsters = game.monsters | {monster.name.casefold(): monster for monster in new_monsters}
    if len(monsters) > MAX_MONSTERS:
        raise UserError(
            f"A campaign keeps at most {MAX_MONSTERS:,} monsters, and that would make {len(monsters):,}. "
            "/monster remove makes room."
        )
    if sum(len(encode_json(monster)) for monster in monsters.values()) > MAX_TOTAL_MONSTER_LENGTH:
        raise UserError(
            f"A campaign’s monsters take at most {MAX_TOTAL_MONSTER_LENGTH:,} characters in all. "
            "/monster remove makes room."
        )
    return monsters


def save_monster(context: CommandContext, target: str, name: str | None) -> CommandResult:
    characters = context.find_targets(target, include_retired=True)
    if len(characters) > 1:
        raise UserError("Save one NPC at a time.")
    character, game = characters[0], context.viewer.game
    if not character.is_npc:
        raise UserError(f"{character.name} is a player’s character. Only an NPC can be saved as a monster.")
    healing_effects = _list_permanent_healing(character)
    regeneration_effect = next((effect for effect in healing_effects if effect.healing.isdecimal()), None)
    monster = Monster(
        _get_default_name(game, character) if name is None else normalize_name(name),
        character.base_max_hp,
        stats={stat.key: stat.get_value(character) for stat in game.rules.stats if not stat.is_assumed(character)},
        saves=character.saves,
        traits=character.traits,
        resist=character.resist,
        immune=character.immune,
        vulnerable=character.vulnerable,
        regeneration=_convert_to_regeneration(regeneration_effect) if regeneration_effect else None,
        attacks=character.attacks,
    )
    context.unit_of_work.update_game(monsters=merge_monsters(game, [monster]))
    notes = context.unit_of_work.gm_notes
    notes += format_monster(game.rules, monster)
    if omitted_names := [effect.name for effect in healing_effects if effect is not regeneration_effect]:
        notes.append(f"Left out, as a monster heals by one fixed amount: {format_truncated_list(omitted_names)}.")
    if character.is_dead and not regeneration_effect:
        notes.append(f"Death ended {character.name}’s effects, so any regeneration is left out.")
    if monster.name.casefold() in game.monsters:
        notes.append("It replaces your monster of that name. /undo brings that back.")
    notes.append("Add it to a game with /monster add.")
    return CommandResult(ReportOptions(f"Monster saved: {monster.name}"))


def _get_default_name(game: Game, character: Character) -> str:
    """Return the name of `character`, without its number if it is one of several of that name."""
    numbered_name = split_numbered_name(character.name)
    if numbered_name is None:
        return character.name
    stem = numbered_name[0]
    other_names = (other.name for other in game.characters.values() if other.id != character.id)
    has_sibling = any((split_numbered_name(name) or (name, 0))[0] == stem for name in other_names)
    return stem if character.group_id or has_sibling else character.name


def _list_permanent_healing(character: Character) -> list[Effect]:
    """Return the healing effects of `character` that have no duration and no source."""
    return [
        effect
        for effect in (*character.effects, *(character.ended_by_death or ()))
        if effect.heals_each_round
        and effect.until is ExpiryCondition.REMOVED
        and not (effect.source_id or effect.concentration)
    ]


def _convert_to_regeneration(effect: Effect) -> Regeneration:
    return Regeneration(int(effect.healing), effect.stopped_by, is_fast_healing=not effect.stopped_by)


def remove_monster(context: CommandContext, name: str) -> CommandResult:
    game, key = context.viewer.game, normalize_text(name).casefold()
    monsters = dict(game.monsters)
    if (monster := monsters.pop(key, None)) is None:
        raise UserError(
            f"You have no monster of your own called {quote_input(name)}. "
            "Give its whole name. Bundled monsters cannot be removed."
        )
    context.unit_of_work.update_game(monsters=monsters)
    context.unit_of_work.gm_notes.append("NPCs that were added from it stay. /undo brings it back.")
    if encounter_names := [
        encounter.name for encounter in game.encounters.values() if key in encounter.monsters.casefold()
    ]:
        context.unit_of_work.gm_notes.append(
            f"These encounters still use it: {format_truncated_list(encounter_names)}."
        )
    return CommandResult(ReportOptions(f"Monster removed: {monster.name}"))
