"""Scene commands as GMs and players use them. `table` is the main table, with Brann (sam's) and Ilse (ada's)."""

import pytest
import simcord

from tests.support.scenario_runner import PRIVATE_THREAD_TYPES, get_message_text
from tests.support.scenario_scripts import KNOCKOUT_COMMAND
from tests.support.scenes import create_scene_channel, get_character_scenes, start_scene

CHANNEL_KINDS = ["thread", "channel", "forum"]


def get_board_text(table, scene_runner):
    state = table.campaign.discord_state
    return get_message_text(
        table.env.backend.get_message(*state.boards[0 if scene_runner is table else scene_runner.channel.id])
    )


@pytest.mark.parametrize("kind", CHANNEL_KINDS)
async def test_scene_lifecycle(table, kind):
    crypt = await create_scene_channel(table, kind)
    await crypt.run_script(f"""
        refused sam /scene start
        gm /scene start
        says Scene started: Crypt
        refused gm /scene start
        sam [Join]
        refused sam [Join]
        gm /character add name:Ghoul hp:9
        gm /fight start
        {KNOCKOUT_COMMAND}
        restart
        gm /round dice:99
        ? Brann hp=-7
        pinged sam
        refused gm /hit target:Ilse damage:1
        says at the main table
    """)
    assert get_character_scenes(table) == {"Brann": "Crypt", "Ghoul": "Crypt"}
    assert len(crypt.get_threads()) == (kind == "channel")
    assert len(table.get_threads()) == (kind == "thread")
    await table.run_script("""
        refused gm /heal target:Brann amount:1 source:spell
        says in Crypt
        ada /status target:Brann
        says dying
        gm /hit target:party damage:1
        gm /time span:1h
        refused gm /scene end
    """)
    await crypt.run_script("gm /scene end\n? Brann hp=-7\nrefused ada [Join]\nrefused gm /scene remove target:Brann")
    assert get_character_scenes(table) == {}
    assert all(crypt.is_archived(thread) for thread in crypt.get_threads())


@pytest.mark.parametrize("kind", CHANNEL_KINDS)
async def test_scene_commands_do_not_affect_main_fight(table, kind):
    await table.run_script(
        "gm /down target:Ilse\ngm /fight start name:Siege\ngm /turn add target:Ilse initiative:9\ngm /turn next"
    )
    (thread,) = table.get_threads()
    fight = table.campaign.game.fight
    post_count = len(table.get_posts(thread))
    crypt = await create_scene_channel(table, kind)
    for line in "scene start", "undo", "redo", "scene add target:Brann", "fight start", "scene end", "undo", "redo":
        await crypt.run_script(f"gm /{line}\nunsaid Siege\nunsaid Ilse")
        assert table.campaign.game.fight == fight, line
        assert (len(table.get_posts(thread)), table.is_archived(thread)) == (post_count, False), line
    assert all(crypt.is_archived(thread) for thread in crypt.get_threads())


async def test_scene_start_is_rejected_in_main_channel_and_bot_threads(table):
    await table.run_script("""
        refused gm /scene start
        says main table
        refused gm@screen /scene start
        gm /down target:Ilse
        gm /fight start
        refused gm@thread /scene start
    """)


async def test_undo_and_redo_of_each_step(table):
    crypt = await create_scene_channel(table)
    snapshots = [table.campaign.game]
    steps = ["start", "add target:Brann,Ilse", "remove target:Ilse", "end"]
    for step in steps:
        await crypt.run_script(f"gm /scene {step}")
        snapshots.append(table.campaign.game)
    await crypt.run_script("restart")
    for expected in reversed(snapshots[:-1]):
        await crypt.run_script("gm /undo")
        assert table.campaign.game == expected
    for expected in snapshots[1:]:
        await crypt.run_script("gm /redo")
        assert table.campaign.game == expected


@pytest.mark.parametrize("redo", ["/redo", "[Redo]"])
@pytest.mark.parametrize("command", ["scene start", "campaign link"])
async def test_redo_works_in_the_channel_that_undo_unlinked(table, command, redo):
    crypt = await create_scene_channel(table, "channel")
    before = table.campaign.game
    await crypt.run_script(f"gm /{command}")
    linked_game = table.campaign.game
    await crypt.run_script("gm /undo\nprivate /redo here links it again")
    assert table.campaign.game == before
    await (await create_scene_channel(table, "channel", "Tower")).run_script("refused gm /redo\nsays No campaign")
    await crypt.run_script(f"restart\nsam {redo}\nsays No campaign\ngm {redo}")
    assert table.campaign.game == linked_game


async def test_redo_in_unlinked_channel_only_restores_link(table):
    crypt = await create_scene_channel(table, "channel")
    await crypt.run_script("gm /campaign link\ngm /undo")
    await table.run_script("gm /hit target:Brann damage:1\ngm /undo")
    await crypt.run_script("refused gm /redo\nsays No campaign")


async def test_undo_does_not_unlink_a_scenes_channel(table):
    crypt = await create_scene_channel(table, "channel")
    await crypt.run_script("gm /campaign link\ngm /scene start\nsam [Join]")
    await table.run_script("refused gm /undo\nsays Crypt in a channel that is not linked")


async def test_undo_cannot_unlink_last_main_channel(table):
    crypt = await create_scene_channel(table, "channel")
    await crypt.run_script("gm /scene start\ngm /scene end")
    await table.run_script("gm /campaign link remove:true")
    await crypt.run_script("refused gm /undo\nsays main table with no channel")


async def test_undo_is_per_scene_and_rejects_conflicts(table):
    crypt = await start_scene(table)
    tower = await start_scene(table, name="Tower", targets="Ilse")
    await crypt.run_script("gm /hit target:Brann damage:3")
    await tower.run_script("gm /hit target:Ilse damage:2")
    await crypt.run_script("gm /undo\n? Brann hp=23\n? Ilse hp=8\ngm /redo")
    await tower.run_script("gm /scene add target:Brann")
    await crypt.run_script("refused gm /undo\nsays Brann has since changed")
    await tower.run_script("gm /undo")
    await crypt.run_script("gm /undo\ngm /scene end")
    await table.run_script("gm /hit target:Brann damage:1")
    await crypt.run_script("refused gm /undo\n? Brann hp=22")


async def test_join_is_rejected_during_fight(table):
    crypt = await create_scene_channel(table)
    await table.run_script("gm /fight start\ngm /hit target:Brann damage:1\ngm /turn add target:Ilse initiative:3")
    await crypt.run_script("gm /scene start\nrefused sam [Join]\nrefused ada [Join]")
    await table.run_script("gm /fight end")
    await crypt.run_script("sam [Join]")
    assert get_character_scenes(table) == {"Brann": "Crypt"}


async def test_join_prompts_player_with_several_characters(table):
    await table.run_script("sam /character add name:Cole hp:8")
    crypt = await create_scene_channel(table)
    await crypt.run_script("gm /scene start\nsam [Join]\nprivate Cole\nunsaid Ilse")
    assert get_character_scenes(table) == {}
    (cole,) = [character.id for character in table.campaign.game.characters.values() if character.name == "Cole"]
    await crypt.select_option("sam", str(cole))
    assert get_character_scenes(table) == {"Cole": "Crypt"}
    await crypt.run_script("sam [Join]")
    assert get_character_scenes(table) == {"Brann": "Crypt", "Cole": "Crypt"}


async def test_remaining_effect_duration_survives_scene_moves(table):
    await table.run_script("gm /effect add target:Brann name:Blessed duration:2h")
    crypt = await start_scene(table)
    await table.run_script("gm /time span:9h")
    await crypt.run_script("gm /time span:1h\ngm /scene end")
    await table.run_script("gm /time span:59m\nsam /status target:Brann\nsays Blessed")
    await table.run_script("gm /time span:1m\nsam /status target:Brann\nunsaid Blessed")


async def test_each_scene_has_separate_board(table):
    crypt = await start_scene(table)
    await table.run_script("gm /board")
    await crypt.run_script("gm /board\nrestart\ngm /hit target:Brann damage:4")
    assert "**19**/23" in get_board_text(table, crypt)
    assert "Ilse" not in get_board_text(table, crypt)
    assert "Brann" not in get_board_text(table, table)
    _, message_id = table.campaign.discord_state.boards[crypt.channel.id]
    await crypt.run_script("gm /scene end")
    assert "**19**/23" in get_board_text(table, table)
    assert message_id not in [post.id for post in crypt.get_posts()]


async def test_fight_threads_of_scenes_are_archived_on_delete(table):
    crypt = await start_scene(table, "channel")
    tower = await start_scene(table, "channel", "Tower", "Ilse")
    await crypt.run_script("gm /fight start")
    await tower.run_script("gm /down target:Ilse\ngm /fight start")
    await table.run_script("gm /fight start\ngm /fight end\n" * 22)
    await crypt.run_script(f"{KNOCKOUT_COMMAND}\ngm /round\nposted public Brann")
    await table.run_script("gm /campaign delete\ngm [Confirm]")
    assert [table.is_archived(thread) for thread in (*crypt.get_threads(), *tower.get_threads())] == [True, True]


@pytest.mark.parametrize("connection_state", ["online", "offline"])
@pytest.mark.parametrize("kind", CHANNEL_KINDS)
async def test_channel_deletion_returns_characters_to_main_table(table, kind, connection_state, monkeypatch):
    crypt = await start_scene(table, kind)
    await crypt.run_script("gm /board\ngm /fight start\ngm /hit target:Brann damage:4")
    await crypt.run_script("gm /character add name:Lurker hp:9 hidden:true")
    if connection_state == "offline":
        monkeypatch.setattr(table.server.client, "dispatch", lambda *event: None)
    table.env.backend.delete_channel(crypt.channel.id)
    if connection_state == "offline":
        await table.run_script("restart")
    await table.run_script("sees sam Scene over: Crypt\nsam /history\nsays Scene over: Crypt\nhidden sam Lurker")
    await table.run_script("restart\ngm /hit target:Brann damage:1\n? Brann hp=18")
    assert get_character_scenes(table) == {}
    assert [channel.id for channel in table.campaign.game.config.channels] == [table.channel.id]


async def test_failed_post_detects_missed_channel_deletion(table):
    crypt = await start_scene(table)
    await crypt.run_script(KNOCKOUT_COMMAND)
    for method, path in ("GET", ""), ("POST", "/messages"):
        table.env.inject_error(method, f"/channels/{crypt.channel.id}{path}", status=404, code=10003, times=None)
    await table.run_script("gm /pending\ngm [Reveal]\nsees sam Scene over: Crypt")
    assert get_character_scenes(table) == {}


async def test_inaccessible_channel_does_not_end_scene(table):
    crypt = await start_scene(table)
    table.env.inject_error("GET", f"/channels/{crypt.channel.id}", status=403, code=50001, times=None)
    await table.server.client.on_scene_unreachable(table.guild.id, crypt.channel.id)
    assert get_character_scenes(table) == {"Brann": "Crypt"}


async def test_ruling_pings_scene_gm_and_blocks_only_that_scene(table):
    table.add_member("kim"), table.add_member("lee")
    await table.run_script("gm /campaign gm member:@kim\ngm /campaign gm member:@lee")
    crypt = await create_scene_channel(table, "channel")
    await crypt.run_script("kim /scene start\nsam [Join]\nlee /injury add target:Brann injury:lethal_injury")
    assert [member_name for member_name in ("gm", "kim", "lee") if table.get_pings(member_name)] == ["kim"]
    await crypt.run_script("refused kim /round\nrefused kim /scene end")
    await table.run_script("gm /round")
    post_count = len(table.get_posts())
    await table.run_command("gm", "pending", *table.get_threads(PRIVATE_THREAD_TYPES))
    await table.run_script("gm [Confirm]\n? Brann status=dead")
    assert "dead" in get_message_text(crypt.get_posts()[-1]).lower()
    assert len(table.get_posts()) == post_count
    await crypt.run_script("kim /undo\nrefused kim /round")


async def test_hidden_npcs_are_omitted_from_lists_and_errors(table):
    crypt = await start_scene(table)
    await crypt.run_script("gm /character add name:Lurker hp:9 hidden:true")
    await table.run_script("gm /scene list\nprivate Lurker\nada /scene list\nsays Crypt\nsays Brann\nsays run by gm")
    for command in "hit damage:1", "status", "heal amount:1 source:potion":
        errors = [await table.run_script(f"refused ada /{command} target:{name}") for name in ("Lurker", "Nobody")]
        assert errors[0].replace("Lurker", "Nobody") == errors[1]
    await crypt.run_script(
        "gm /scene remove target:Lurker\ngm /scene add target:Lurker\ngm /scene end\nhidden ada Lurker"
    )


async def test_import_restores_scenes_only_in_linked_channels(table):
    crypt = await start_scene(table)
    await crypt.run_script("gm /fight start\ngm /hit target:Brann damage:4\ngm /campaign export")
    import_table = table.create_channel_runner()
    table.files["game.json"] = import_table.files["game.json"] = crypt.get_attachment()
    await crypt.run_script("gm /scene end")
    await table.run_script("gm /campaign import file:game.json\ngm [Confirm]")
    assert get_character_scenes(table) == {"Brann": "Crypt"}
    await crypt.run_script("refused gm /fight start")
    await import_table.run_script("gm /campaign start\ngm /campaign import file:game.json\ngm [Confirm]\n? Brann hp=19")
    assert get_character_scenes(import_table) == {}


async def test_scene_continues_after_gm_erasure(table):
    kim = table.add_member("kim")
    await table.run_script("gm /campaign gm member:@kim")
    crypt = await create_scene_channel(table, "channel")
    await crypt.run_script("kim /scene start\nsam [Join]\nkim /fight start\nkim /forgetme\nkim [Confirm]")
    assert str(kim.id) not in repr((table.campaign.game, table.campaign.discord_state))
    await crypt.run_script("sam /scene list\nunsaid kim\nrefused gm /undo\ngm /scene end")


async def test_scene_count_is_limited_to_50(table):
    for number in range(50):
        await (await create_scene_channel(table, name=f"Room {number}")).run_command("gm", "scene start")
    await (await create_scene_channel(table)).run_script("refused gm /scene start\nsays at most 50")
    await table.run_script("sam /scene list")
    assert "Room 49" in await table.read_all_pages("sam")


async def test_stale_join_button_is_rejected(table):
    crypt = await create_scene_channel(table)
    await crypt.run_script("gm /scene start\ngm /scene end\nrefused sam [Join]\nsays That scene is over")
    await crypt.run_script("gm /scene start name:Vault\nrefused sam [^Join]\nsays That scene is over\nsam [Join]")
    assert get_character_scenes(table) == {"Brann": "Vault"}


async def test_undo_of_time_advance_affects_only_characters_then_present(table):
    crypt = await start_scene(table)
    await table.run_script("gm /effect add target:Ilse name:Warded duration:9h\ngm /time span:1h\ngm /time span:3h")
    await crypt.run_script("gm /effect add target:Brann name:Warded duration:2h\ngm /scene end")
    for step, hours_for_ilse in (("undo", 8), ("undo", 9), ("redo", 8), ("redo", 5), ("undo", 8)):
        await table.run_script(f"""
            gm /{step}
            gm /status target:Ilse
            says {hours_for_ilse} hours
            gm /status target:Brann
            says 2 hours
        """)


async def test_undo_of_time_advance_affects_returned_character(table):
    await table.run_script("gm /effect add target:Brann name:Warded duration:9h\ngm /time span:3h")
    await (await start_scene(table)).run_script("gm /scene end")
    await table.run_script("gm /undo\ngm /status target:Brann\nsays 9 hours")


@pytest.mark.parametrize("line", ["/deathsave", "[^Join]", "/turn next", "/rest spend"])
async def test_error_names_scene_of_absent_character(empty_table, line):
    await empty_table.run_script("gm /campaign start rules:5e\nsam /character add name:Brann hp:23\ngm /fight start")
    crypt = await start_scene(empty_table)
    await crypt.run_script("gm /hit target:Brann damage:23")
    await empty_table.run_script(f"refused sam {line}\nsays Brann is in Crypt")


async def test_deathsave_defaults_to_dying_character_in_other_scene(table):
    crypt = await start_scene(table)
    await crypt.run_script("gm /hit target:Brann damage:24 dice:1,20")
    await table.run_script("sam /character add name:Wren hp:9\nrefused sam /deathsave\nsays Brann is in Crypt")


async def test_a_player_removes_their_effect_after_its_source_has_left(table):
    await table.run_script("sam /effect add target:Ilse name:Blessed\nsam /character add name:Wren hp:9")
    await start_scene(table)
    await table.run_script("sam /effect remove target:Ilse name:Blessed\nsays Blessed ends")


async def test_undo_titles_describe_moves_and_turns(table):
    crypt = await start_scene(table)
    await crypt.run_script("gm /scene remove target:Brann\ngm /undo\nsays Undone: Moved out of Crypt")
    await crypt.run_script("gm /undo\nsays Undone: Moved into Crypt")
    await table.run_script("gm /turn add target:party\ngm /turn next\ngm /undo\nsays Undone: Round 1 · ")


async def test_me_target_error_names_scene_of_absent_character(table):
    await start_scene(table)
    await table.run_script(
        "refused sam /hit target:me damage:1\nsays Brann is in Crypt\nsam /status target:me\nsays Brann"
    )


async def test_report_buttons_reject_character_in_other_scene(table):
    await table.run_script(KNOCKOUT_COMMAND)
    await start_scene(table)
    await table.run_script(
        "refused gm [^Stabilize]\nsays Brann is in Crypt\nrefused sam [^Death save]\nsays Brann is in Crypt"
    )


async def test_secret_effect_reveal_is_posted_in_its_scene(table):
    crypt = await start_scene(table)
    await crypt.run_script("gm /effect add target:Brann name:Hex secret:true")
    await table.run_script("gm /status target:Brann")
    brann = next(character for character in table.campaign.game.characters.values() if character.name == "Brann")
    button = {"type": 2, "style": 2, "label": "Reveal", "custom_id": f"unveil:{brann.id}:{brann.effects[0].id}"}
    backend = table.env.backend
    message = backend.create_message(
        table.channel.id, backend.bot_user.id, components=[{"type": 1, "components": [button]}]
    )
    await table.click_button("gm", (simcord.ResponseMessage(table.env, message), button["custom_id"]))
    assert not table.was_refused
    await crypt.run_script("sees sam Hex")


async def test_move_report_uses_destination_clock(table):
    crypt = await start_scene(table)
    await crypt.run_script("gm /time span:5h\ngm /effect add target:Brann name:Warded duration:2h")
    await crypt.run_script("gm /scene remove target:Brann\nsays 2 hours")


async def test_empty_scene_status_shows_join_instructions(table):
    crypt = await create_scene_channel(table)
    await crypt.run_script("gm /scene start\nsam /status\nsays Join\nsays /scene add\nunsaid /character add")
