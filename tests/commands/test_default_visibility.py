"""A command without report options produces no public output."""

from random import Random

from bot.campaign.finalization.finalizer import finalize_command
from bot.campaign.model.command_context import create_command_context
from bot.campaign.model.command_result import CommandResult
from bot.campaign.model.viewer import Caller, Member
from bot.campaign.reporting.routing import build_delivery_plan
from bot.rules.dice.roller import DiceRoller


async def test_nothing_is_public_by_default(empty_table):
    await empty_table.run_script("gm /campaign start\ngm /character add name:Brann hp:14 player:@sam")
    game = empty_table.campaign.game
    channel = game.config.channels[0]
    caller = Caller(1, Member(game.config.gm_ids[0], "gm", "gm"), empty_table.guild.id, channel.id, channel)
    context = create_command_context(game, {}, caller, DiceRoller(Random(1)))
    context.unit_of_work.notes.append("A note")
    context.unit_of_work.get_character_update(context.viewer.get_visible_characters()[0], always_report=True).add_event(
        "Trips"
    )

    outcome = build_delivery_plan(finalize_command(context, CommandResult()))

    assert (outcome.public_report, outcome.is_public_response, outcome.messages) == (None, False, ())
    assert [event.text for event in outcome.private_report.sections[0].events] == ["Trips"]
