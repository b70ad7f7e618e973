"""The reach of an adjustment: its scene, and the last 100 actions there."""

from tests.support.scenes import start_scene

SETUP = """
gm /campaign delete
gm [Confirm]
gm /campaign start rules:5e
gm /character add name:Ode hp:300 player:@sam
gm /character add name:Ogre hp:300
"""


async def test_replay_uses_the_rounds_of_its_own_scene(table):
    await table.run_script(SETUP)
    scene = await start_scene(table, targets="Ode")
    await scene.run_script("""
        gm /effect add target:Ode name:Burning damage:2 "duration:2 rounds"
        gm /hit target:Ode damage:600
    """)
    await table.run_script("gm /round")
    await scene.run_script("""
        gm /round
        gm /adjust target:Ode change:10
        ? Ode hp=288 effect_names=burning
    """)


async def test_adjustment_is_rejected_after_the_target_changed_in_another_scene(table):
    await table.run_script(SETUP + "gm /hit target:Ode damage:10")
    scene = await start_scene(table, targets="Ode")
    await scene.run_script("gm /heal target:Ode amount:10\ngm /scene remove target:Ode")
    await table.run_script("refused gm /adjust target:Ode change:half\nsays changed in another scene")


async def test_adjustment_reaches_exactly_100_actions(table):
    await table.run_script(SETUP + "gm /hit target:Ode damage:10\n" + "gm /hit target:Ogre damage:1\n" * 99)
    await table.run_script("""
        gm /adjust target:Ode change:half
        ? Ode hp=295
        refused gm /adjust target:Ode change:miss
    """)


async def test_replay_includes_an_adjusted_hit_that_is_more_than_100_actions_back(table):
    await table.run_script(SETUP + "gm /hit target:Ode damage:20\n" + "gm /hit target:Ogre damage:1\n" * 90)
    await table.run_script("gm /hit target:Ode damage:8")
    await table.run_script("gm [^Adjust]\ngm submit Change=Half\n" + "gm /hit target:Ogre damage:1\n" * 20)
    await table.run_script("gm /adjust target:Ode change:half\n? Ode hp=286")
