"""Appointment and removal of GMs."""

import discord

from tests.support.scenario_runner import PRIVATE_THREAD_TYPES
from tests.support.scenario_scripts import KNOCKOUT_COMMAND


async def test_removed_gm_loses_screen_and_button_access(table):
    await table.run_script(f"gm /campaign gm member:@ada\n{KNOCKOUT_COMMAND}\nada /pending")
    assert table.get_thread_member_names(*table.get_threads(PRIVATE_THREAD_TYPES)) == {"gm", "ada"}
    await table.run_script("gm /campaign gm member:@ada remove:true\nrefused ada [Reveal]\nrefused ada [Reroll]")
    assert table.get_thread_member_names(*table.get_threads(PRIVATE_THREAD_TYPES)) == {"gm"}
    await table.run_script("refused gm /campaign gm member:@gm remove:true")


async def test_a_manager_appoints_a_gm_only_when_none_is_left(table):
    table.add_member("boss", table.guild.create_role("admin", permissions=discord.Permissions(administrator=True)))
    await table.run_script("refused boss /round\nrefused boss /campaign gm member:@boss")
    table.guild.remove_member(table.members["gm"])
    await table.run_script(
        "refused sam /campaign gm member:@sam\nboss /campaign gm member:@ada\nsees sam No GM was left"
    )
    await table.run_script("ada /round\nsays Round 1 ends")
