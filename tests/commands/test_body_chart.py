"""The body chart that /status attaches."""

import io

from PIL import Image

from tests.support.scenario_scripts import KNOCKOUT_COMMAND


async def test_chart_shows_only_injuries_visible_to_viewer(table):
    await table.run_script("sam /status target:Brann")
    assert not table.get_responses()[0].attachments
    await table.run_script("gm /injury add target:Brann injury:lost_eye\nsam /status target:Brann")
    assert not table.get_responses()[0].attachments
    await table.run_script("gm /status target:Brann")
    assert Image.open(io.BytesIO(table.get_attachment())).format == "PNG"
    assert "eye" in table.get_responses()[0].attachments[0]["description"]


async def test_chart_locates_concussion_at_head(table):
    await table.run_script("gm /injury add target:Brann injury:seriously_concussed\ngm /status target:Brann")
    assert "Seriously concussed (head)" in table.get_responses()[0].attachments[0]["description"]


async def test_player_chart_locates_bleeding_at_revealed_injury(table):
    await table.run_script(f"{KNOCKOUT_COMMAND}\ngm [Reveal]\nsam /status target:Brann")
    assert "no fixed place" not in table.get_responses()[0].attachments[0]["description"].lower()
