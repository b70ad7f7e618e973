"""The /con command and its effect on recovery."""

from tests.support.scenario_scripts import PARTY_SCRIPT


async def test_con_damage_rejects_literal_zero_but_accepts_rolled_zero(table):
    await table.run_script("""
        refused gm /con damage target:Brann amount:0
        gm /con damage target:Brann amount:1d1-1
        says unchanged
    """)


async def test_con_damage_cancels_doubled_healing(empty_table):
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules="fortitude")
        + """
        gm /hit target:Brann damage:10
        gm /treat target:Brann dice:20
        gm /time span:1d
        ? Brann hp=15
        gm /con damage target:Brann amount:1
        gm /time span:1d
        ? Brann hp=16
        """
    )


async def test_con_damage_does_not_reset_con_recovery_timer(empty_table):
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules="fortitude")
        + """
        gm /con damage target:Brann amount:2
        gm /time span:20h
        gm /con damage target:Brann amount:1
        gm /time span:4h
        ? Brann con=12
        """
    )
