"""The demo's hint follows the campaign's state."""

from bot.campaign.model.viewer import build_viewer
from bot.demo.advice import build_advice


def get_advice(table, member_name):
    return build_advice(build_viewer(table.campaign.game, table.campaign.members, table.members[member_name].id))


async def test_advice_names_next_step_of_each_state(empty_table):
    table = empty_table
    for command, expected_gm_advice, expected_player_advice in [
        ("/campaign start rules:5e", "/character add", "no living character"),
        ("/character add name:Ode hp:9 player:@sam", "/fight start", "You play Ode, and are not shown"),
        ("/fight start", "/turn add", "You play Ode"),
        ("/turn add target:Ode initiative:9", "press Next turn", "You play Ode"),
        ("/turn next", "Press Hit", "it is your turn"),
        ("/fight end", "/fight start", "You play Ode, and are not shown"),
        ("/hit target:Ode damage:99", "/fight", "no living character"),
    ]:
        await table.run_script(f"gm {command}")
        assert expected_gm_advice in get_advice(table, "gm"), command
        assert expected_player_advice in get_advice(table, "sam"), command
