"""The /time and /rest commands, which require confirmation to end a fight that another GM started."""

import pytest

from tests.support.scenario_scripts import PARTY_SCRIPT


@pytest.fixture
async def two_gm_table(table):
    await table.run_script("gm /campaign gm member:@ada\ngm /fight start name:Ambush")
    return table


async def test_confirm_applies_command_once_after_restart(two_gm_table):
    await two_gm_table.run_script("ada /time span:90m\nprivate That would end Ambush")
    assert two_gm_table.campaign.game.fight
    assert two_gm_table.campaign.game.clock.now == 0
    await two_gm_table.run_script("restart\nada [Confirm]\nsees sam Fight over: Ambush")
    assert two_gm_table.campaign.game.fight is None
    assert two_gm_table.campaign.game.clock.now == 5_400
    await two_gm_table.run_script("refused ada [Confirm]\nada /undo\nrefused ada [Confirm]\nsays confirmed already")


async def test_a_confirmed_rest_keeps_its_target(empty_table):
    await empty_table.run_script("""
        gm /campaign start rules:5e
        gm /campaign gm member:@ada
        gm /character add name:Brann hp:20 player:@sam
        gm /character add name:Ilse hp:20 player:@sam
        gm /fight start
        gm /hit target:Brann,Ilse damage:5
        ada /rest long target:Ilse
        ? Ilse hp=15
        ada [Confirm]
        ? Ilse hp=20
        ? Brann hp=15
    """)


async def test_confirm_is_rejected_after_original_fight_ends(two_gm_table):
    await two_gm_table.run_script("""
        ada /rest short
        gm /fight end
        refused ada [Confirm]
        gm /fight start
        refused ada [Confirm]
        says no longer open
    """)


async def test_invalid_options_are_rejected_before_confirmation(two_gm_table):
    await two_gm_table.run_script("refused ada /time span:soon\nrefused ada /rest long target:Nobody")


async def test_no_confirmation_for_own_fight_or_erased_gm(two_gm_table):
    await two_gm_table.run_script("""
        gm /time span:1h
        says Fight over: Ambush
        gm /undo
        gm /forgetme
        gm [Confirm]
        ada /time span:1h
        says Fight over: Ambush
    """)


async def test_time_advance_reports_event_times_and_elapsed_duration(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="fortitude") + "gm /hit target:Brann damage:26 dice:1,20")
    text = await empty_table.run_script("gm /time span:6h dice:50,50,50,50,50,5")
    assert text.index("From 1 hour to 5 hours: Stays unconscious") < text.index("After 6 hours: Wakes")
    await empty_table.run_script("gm /injury add target:Ilse injury:mortally_wounded\ngm /time span:1w")
    await empty_table.run_script("says Stopped after 30 seconds: Ilse died")
