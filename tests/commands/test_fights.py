"""Fight threads, round reports and pings."""

from tests.support.scenario_runner import PRIVATE_THREAD_TYPES, get_message_text
from tests.support.scenario_scripts import FIGHT_WITH_THREAD_SCRIPT, KNOCKOUT_COMMAND, PARTY_SCRIPT


async def test_only_round_report_is_abbreviated_when_fight_has_thread(table):
    await table.run_script(
        f"{KNOCKOUT_COMMAND}\ngm /fight start\nsays dies below\ngm /round dice:10,99\nunsaid dies below"
    )


async def test_a_fight_has_one_thread_and_one_post_a_round(table):
    await table.run_script(f"{KNOCKOUT_COMMAND}\ngm /hit target:Ilse damage:12 dice:20,9\ngm /round dice:99,99,20")
    (thread,) = table.get_threads()
    assert "gm" not in table.get_thread_member_names(thread)
    (ticks,) = [get_message_text(post) for post in table.get_posts(thread) if "Round 1 ends" in get_message_text(post)]
    assert "Brann" in ticks
    assert "Ilse" in ticks
    assert f"<#{thread.id}>" in table.get_posts()[-1].content


async def test_a_dying_player_is_pinged_once_a_round(table):
    await table.run_script(f"gm /fight start\n{KNOCKOUT_COMMAND}\ngm /round dice:99\ngm /hit target:Brann damage:1")
    assert (len(table.get_pings("sam")), table.get_pings("ada")) == (1, [])
    await table.run_script("gm /round dice:10,99")
    assert len(table.get_pings("sam")) == 2


async def test_gms_are_pinged_for_a_ruling_that_they_did_not_cause(empty_table):
    await empty_table.run_script(PARTY_SCRIPT.format(rules="archive") + "gm /hit target:Ilse damage:11")
    assert not empty_table.get_pings("gm")
    await empty_table.run_script("sam /hit target:Brann damage:24")
    assert len(empty_table.get_pings("gm")) == 1
    await empty_table.run_script("gm [View]\ngm [Not lethal]\nrefused gm [Lethal]")
    assert empty_table.get_thread_member_names(*empty_table.get_threads(PRIVATE_THREAD_TYPES)) == {"gm"}


async def test_round_ended_in_thread_posts_once_in_thread_and_channel(table):
    await table.run_script(f"{FIGHT_WITH_THREAD_SCRIPT}\ngm@thread /round")
    for channel in (table.channel, *table.get_threads()):
        assert sum("Round 1 ends" in get_message_text(post) for post in table.get_posts(channel)) == 1


async def test_round_report_lists_dying_characters(table):
    await table.run_script("gm /hit target:Brann damage:23 dice:1,20\ngm /round\nsays Dying\nsam [Death save]")


async def test_next_fight_reuses_thread_of_undone_fight(table):
    await table.run_script(
        f"{FIGHT_WITH_THREAD_SCRIPT}\ngm /undo\ngm /fight start\ngm /undo\ngm /fight start name:Ambush"
    )
    assert [thread.name for thread in table.get_threads()] == ["Ambush"]


async def test_fight_end_archives_thread_and_undo_reopens_it(table):
    await table.run_script(f"{FIGHT_WITH_THREAD_SCRIPT}\ngm /fight end")
    (thread,) = table.get_threads()
    assert table.is_archived(thread)
    await table.run_script("gm /undo")
    assert "goes on" in get_message_text(table.get_posts(thread)[-1])
