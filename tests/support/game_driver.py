"""Test driver that runs one campaign command at a time, without Discord."""

from random import Random

from msgspec.structs import replace

from bot.campaign.actions import downtime, effects, fights, rests, turn_order, turns
from bot.campaign.finalization.finalizer import finalize_command
from bot.campaign.model.command_context import create_command_context
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.effect_request import EffectRequest
from bot.campaign.model.game import CampaignConfig, Channel, Game
from bot.campaign.model.viewer import Caller, Member
from bot.rules.core.character import Character
from bot.rules.core.value_types import RestKind
from bot.rules.dice.roller import DiceRoller
from bot.rules.mechanics import damage, damage_parser

GM = Member(1, "gm", "gm")
CHANNEL = Channel(2)
NAMES = ("Ann", "Bob", "Cy", "Dee")
ALL_RULES = ("5e", "lingering", "fortitude", "mixed", "archive", "pf2e", "osr")


class GameDriver:
    """Runs commands on a game of four identical characters. Pass `owner_id=None` to make them NPCs."""

    def __init__(self, rules="5e", hp=100, *, seed=0, settings=None, **fields):
        characters = {
            character_id: Character(character_id, name, hp, hp, **{"owner_id": 7} | fields)
            for character_id, name in enumerate(NAMES, 1)
        }
        self.game = Game(CampaignConfig("Game", rules, (GM.id,), (CHANNEL,), settings or {}), characters=characters)
        self.rng = Random(seed)
        self.action_id = 0

    def __getitem__(self, name):
        return self.game.characters[NAMES.index(name) + 1]

    def run_command(self, command, *arguments, rolls=(), **keyword_arguments):
        self.action_id += 1_000
        caller = Caller(self.action_id, GM, 3, CHANNEL.id, CHANNEL)
        context = create_command_context(self.game, {}, caller, DiceRoller(self.rng, rolls, by_gm=True))
        result = command(context, *arguments, **keyword_arguments)
        self.outcome = finalize_command(context, result)
        self.game = self.outcome.viewer.game
        return self

    def edit_character(self, name, **fields):
        character = replace(self[name], **fields)
        self.game = replace(self.game, characters=self.game.characters | {character.id: character})
        return self

    def add_effect(self, target, name, *, value=None, source=None, **options):
        return self.run_command(effects.add_effect, target, EffectRequest(name, **options), value, source)

    def apply_hit(self, target, text, *, rolls=()):
        def apply_damage(context):
            rolled = damage_parser.roll_damage(
                context.viewer.rules,
                damage_parser.parse_damage(context.viewer.rules, text),
                context.unit_of_work.dice.roll_random,
            )
            damage.apply_hit(context.unit_of_work.get_character_update(self[target]), rolled.damage)
            return CommandResult()

        return self.run_command(apply_damage, rolls=rolls)

    def kill_character(self, target):
        def kill_target(context):
            context.viewer.rules.health.kill_character(context.unit_of_work.get_character_update(self[target]))
            return CommandResult()

        return self.run_command(kill_target)

    def set_initiatives(self, **initiatives):
        for name, initiative in initiatives.items():
            self.run_command(turn_order.add_to_turn_order, name, str(initiative))
        return self

    def remove_from_order(self, target):
        return self.run_command(turn_order.remove_from_turn_order, target)

    def advance_turn(self, count=1, *, rolls=()):
        for _ in range(count):
            self.run_command(turns.advance_turn, rolls=rolls)
        return self

    def advance_round(self, *, rolls=()):
        return self.run_command(turns.end_round, rolls=rolls)

    def end_fight(self):
        return self.run_command(fights.end_fight)

    def advance_time(self, duration):
        return self.run_command(downtime.pass_time, duration)

    def take_rest(self, kind):
        return self.run_command(rests.take_rest, RestKind(kind), None)

    def spend_hit_dice(self, target, *, rolls=()):
        return self.run_command(rests.spend_hit_dice, target, len(rolls), rolls=rolls)

    def get_effect_names(self, target):
        return [effect.name for effect in self[target].effects]

    def get_hp_and_status(self, target):
        return self[target].hp, self[target].status

    def get_recovery_values(self, target):
        return self.game.rules.recovery.get_export_values(self[target])
