"""Commands that end a scene's fight, or a session outside the scene."""

import pytest

from tests.support.scenes import create_scene_channel, start_scene


@pytest.mark.parametrize("command", ["/scene end", "/scene remove target:Ode"])
async def test_leaving_a_scene_requires_confirmation_before_it_kills(empty_table, command):
    await empty_table.run_script(
        "gm /campaign start rules:fortitude\ngm /character add name:Ode hp:8 con:10 player:@sam"
    )
    crypt = await start_scene(empty_table, targets="Ode")
    await crypt.run_script(f"""
        gm /fight start
        gm /effect add target:Ode name:Vigor max_hp:+20 duration:fight
        gm /hit target:Ode damage:25
        gm {command}
        private Ode would die
        ? Ode status=able
        gm [Confirm]
        ? Ode status=dead
    """)


async def test_session_end_lists_characters_in_scenes(empty_table):
    await empty_table.run_script("gm /campaign start rules:archive\ngm /character add name:Ode hp:3 player:@sam")
    await start_scene(empty_table, targets="Ode")
    await empty_table.run_script("gm /session end\nprivate did not end for Ode (Crypt)")


async def test_join_is_refused_if_leaving_a_quiet_fight_would_kill(empty_table):
    await empty_table.run_script("""
        gm /campaign start rules:fortitude
        gm /character add name:Ode hp:8 con:10 player:@sam
        gm /hit target:Ode damage:1
        gm /effect add target:Ode name:Vigor max_hp:+20 duration:fight
        gm /hit target:Ode damage:24
    """)
    crypt = await create_scene_channel(empty_table)
    await crypt.run_script("gm /scene start\nrefused sam [Join]\nsays keeps Ode alive\n? Ode status=able")
