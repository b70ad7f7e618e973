"""Autocomplete and export of custom injuries."""

from tests.support.exports import export_campaign
from tests.support.scenario_runner import ScenarioRunner

ADD_AND_EXPIRE = 'gm /injury add target:Brann "injury:Infected wound" duration:1d max_hp:-4\ngm /time span:1d'


async def test_expired_custom_injury_is_suggested_only_to_gms(table):
    await table.run_script(f"{ADD_AND_EXPIRE}\n? Brann injuries=")
    assert (await table.fetch_suggestions("gm", "injury add", "injury"))[0] == "infected_wound"
    assert await table.fetch_suggestions("sam", "injury add", "injury", "infected") == []


async def test_undo_removes_custom_injury_suggestion(table):
    await table.run_script("gm /injury add target:Brann injury:Frostbite\ngm /undo")
    assert await table.fetch_suggestions("gm", "injury add", "injury", "frost") == []


async def test_export_keeps_custom_injury_definitions(table, server):
    await table.run_script(ADD_AND_EXPIRE)
    other_guild_table = ScenarioRunner(server)
    other_guild_table.files["c.json"] = await export_campaign(table)
    await other_guild_table.run_script(
        "gm /campaign import file:c.json\ngm [Confirm]\n"
        "gm /injury add target:Brann injury:infected_wound\n? Brann max_hp=19"
    )
