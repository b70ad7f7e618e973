"""The /odds command."""

from tests.support.scenario_scripts import PARTY_SCRIPT


async def test_odds_include_first_aid_bonus(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="lingering") + "gm /hit target:Ilse damage:10 dice:90")
    # Three failures before a 20 is 0.9 cubed, and first aid at +4 fails half the time.
    text = await empty_table.run_script("sam /odds target:Ilse bonus:4")
    assert "72.9%" in text
    assert "36.5%" in text or "36.4%" in text
    await empty_table.run_script("gm /character add name:Ogre hp:9\nrefused sam /odds target:Ogre")
