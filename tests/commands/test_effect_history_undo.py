"""Undo of the effect requests that a campaign remembers."""

from tests.support.exports import export_state
from tests.support.scenario_scripts import PARTY_SCRIPT
from tests.support.scenes import start_scene


async def test_undo_reverts_history_after_identical_request_is_repeated(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e"))
    scene = await start_scene(empty_table, targets="Brann")
    initial_state = await export_state(empty_table)
    for name in ("Glow", "Slowed", "Glow"):
        await scene.run_script(f"gm /effect add target:Brann name:{name} duration:1h")
        await scene.run_script("gm /time span:1m")
    await scene.run_script("gm /undo\n" * 6)
    assert await export_state(empty_table) == initial_state
