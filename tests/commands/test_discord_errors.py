"""Discord API errors must not stop the game or leak private data, and must be reported to the GM."""

import asyncio
import time

import discord
import pytest
from simcord.backend.models import Overwrite

from bot.campaign.runtime import retention
from bot.campaign.runtime.cache import IDLE_TIMEOUT_SECONDS
from bot.delivery import outbox_sender, reply
from bot.hosting import periodic_tasks
from bot.rules.core.durations import DAY
from tests.support.scenario_runner import PRIVATE_THREAD_TYPES, get_message_text
from tests.support.scenario_scripts import FIGHT_WITH_THREAD_SCRIPT, KNOCKOUT_COMMAND, PARTY_SCRIPT

ROUND_COMMAND = "gm /round dice:99"


def deny_bot_permissions(table, **permissions):
    bits = discord.Permissions(**permissions).value
    table.env.backend.set_overwrite(table.channel.id, Overwrite(table.env.backend.bot_user.id, 1, 0, bits))


def make_thread_unavailable(table, thread, thread_state):
    if thread_state == "deleted":
        table.env.backend.delete_channel(thread.id)
        return
    table.env.backend.edit_channel(
        thread.id, {}, thread_metadata={"archived": True, "locked": thread_state == "locked"}
    )
    if thread_state == "locked":
        table.env.inject_error("*", f"/channels/{thread.id}*", status=403, code=160005, times=None)


@pytest.mark.parametrize("thread_state", ["archived", "locked", "deleted"])
async def test_ticks_are_posted_when_thread_is_unavailable(table, thread_state):
    await table.run_script(FIGHT_WITH_THREAD_SCRIPT)
    make_thread_unavailable(table, *table.get_threads(), thread_state)
    await table.run_script(f"{ROUND_COMMAND}\nposted public Round 1 ends")


@pytest.mark.parametrize("thread_state", ["archived", "locked", "deleted"])
async def test_gm_screen_recovers_when_thread_is_unavailable(table, thread_state):
    await table.run_script("gm /campaign set setting:screen value:open\ngm /campaign gm member:@ada")
    make_thread_unavailable(table, *table.get_threads(PRIVATE_THREAD_TYPES), thread_state)
    await table.run_script(f"gm /campaign gm member:@ada remove:true\n{KNOCKOUT_COMMAND}\nposted private Broken Limb")
    await table.run_script("hidden ada Broken Limb\nhidden sam Broken Limb")
    assert table.get_thread_member_names(table.get_threads(PRIVATE_THREAD_TYPES)[-1]) == {"gm"}


async def test_removed_gm_leaves_screen_without_recorded_membership(table):
    await table.run_script("gm /campaign gm member:@ada")
    table.server.client.dispatcher.campaign_service.cache.get_loaded_campaigns()[
        0
    ].discord_state.screen_member_ids.pop()
    await table.run_script("gm /campaign gm member:@ada remove:true")
    assert table.get_thread_member_names(*table.get_threads(PRIVATE_THREAD_TYPES)) == {"gm"}


OPEN_SCREEN_COMMAND = "gm /campaign set setting:screen value:open"
INJURY_ROLL_COMMAND = "gm /injury roll target:Brann"


async def test_add_member_failure_is_reported_once_and_retried(table):
    (screen,) = table.get_threads(PRIVATE_THREAD_TYPES)
    ada = table.members["ada"].id
    table.env.inject_error("PUT", f"/channels/*/thread-members/{ada}", status=403, code=50001, times=4)
    await table.run_script(
        f"gm /campaign gm member:@ada\nprivate could not add ada\n{INJURY_ROLL_COMMAND}\nunsaid could not add"
    )
    assert ada not in table.campaign.discord_state.screen_member_ids
    assert table.get_thread_member_names(screen) == {"gm"}
    await table.run_script(f"restart\n{INJURY_ROLL_COMMAND}")
    assert table.get_thread_member_names(screen) == {"gm", "ada"}
    assert table.campaign.discord_state.screen_id == screen.id
    assert len(table.get_threads(PRIVATE_THREAD_TYPES)) == 2  # both retries used one fallback thread


@pytest.mark.parametrize("has_gm_left", [False, True])
async def test_an_open_screen_is_sealed_while_a_player_is_in_it(table, has_gm_left):
    await table.run_script(f"{OPEN_SCREEN_COMMAND}\ngm /campaign gm member:@ada")
    (screen,) = table.get_threads(PRIVATE_THREAD_TYPES)
    backend = table.env.backend
    backend.add_thread_member(screen.id, table.members["sam"].id)
    if has_gm_left:  # member_count is then unchanged
        backend.remove_thread_member(screen.id, table.members["ada"].id)
    await table.run_script(f"{KNOCKOUT_COMMAND}\nprivate not a GM is in the GM screen\nsealed Broken Limb")
    backend.remove_thread_member(screen.id, table.members["sam"].id)
    await table.run_script(f"gm /undo\n{KNOCKOUT_COMMAND}\nposted private Broken Limb")
    assert table.get_thread_member_names(screen) == {"gm", "ada"}


async def test_member_count_seals_an_open_screen_for_a_non_player(table):
    await table.run_script(OPEN_SCREEN_COMMAND)
    (screen,) = table.get_threads(PRIVATE_THREAD_TYPES)
    table.env.backend.add_thread_member(screen.id, table.add_member("spectator").id)
    await table.run_script(f"{KNOCKOUT_COMMAND}\nprivate not a GM is in the GM screen\nsealed Broken Limb")


async def test_an_open_screen_is_sealed_above_the_member_lookup_limit(table, monkeypatch):
    monkeypatch.setattr("bot.delivery.gm_screen.MAX_MEMBER_LOOKUPS", 2)
    await table.run_script(
        f"{OPEN_SCREEN_COMMAND}\n{KNOCKOUT_COMMAND}\nprivate Server Members Intent\nsealed Broken Limb"
    )


async def test_sealed_screen_uses_one_request_per_post(table):
    (screen,) = table.get_threads(PRIVATE_THREAD_TYPES)
    request_count = len(table.env.http_requests)
    await table.run_script(f"restart\n{INJURY_ROLL_COMMAND}")
    assert [
        request.method for request in table.env.http_requests[request_count:] if str(screen.id) in request.path
    ] == ["POST"]


async def test_a_board_in_an_archived_thread_is_reopened(table):
    await table.run_script(f"{FIGHT_WITH_THREAD_SCRIPT}\ngm@thread /board")
    (thread,) = table.get_threads()
    board = table.get_posts(thread)[-1]
    await table.run_script("gm /fight end")
    assert table.is_archived(thread)
    table.env.inject_error("PATCH", f"/channels/{thread.id}/messages/*", status=400, code=50083)
    await table.run_script("gm /character add name:Newcomer hp:5 player:@sam")
    assert not table.is_archived(thread)
    assert "Newcomer" in get_message_text(table.env.backend.get_message(thread.id, board.id))


@pytest.mark.parametrize(("kind", "is_needed"), [("voice", True), ("text", False)])
async def test_only_voice_channel_requires_connect_permission(empty_table, kind, is_needed):
    table = empty_table.create_channel_runner(getattr(empty_table.guild, f"create_{kind}_channel")("other"))
    deny_bot_permissions(table, connect=True)
    assert ("Connect" in await table.run_script("gm /campaign start")) == is_needed


async def test_pending_lists_roll_when_screen_cannot_be_created(empty_table):
    deny_bot_permissions(empty_table, create_private_threads=True)
    await empty_table.run_script(
        "gm /campaign start\nsays Create Private Threads\ngm /campaign set setting:screen value:open"
    )
    await empty_table.run_script("sam /character add name:Brann hp:5 fort:-9\nsam /hit target:Brann damage:9")
    await empty_table.run_script(
        "sealed failed by\ngm /pending\nprivate failed by\nprivate GM screen cannot be reached"
    )


async def test_a_permission_lost_mid_fight_moves_ticks_to_the_channel(table):
    await table.run_script(f"gm /fight start\n{KNOCKOUT_COMMAND}")
    deny_bot_permissions(table, send_messages_in_threads=True)
    await table.run_script(
        f"{ROUND_COMMAND}\nprivate Send Messages in Threads\nsees sam A wound keeps bleeding\n? Brann hp=-7"
    )


async def test_deleted_board_is_reported_and_can_be_recreated(table):
    await table.run_script("gm /board")
    table.env.backend.delete_message(table.channel.id, table.get_posts()[-1].id)
    await table.run_script("gm /hit target:Brann damage:1\nprivate /board makes a new one\ngm /board")
    board = table.get_posts()[-1]
    await table.run_script("restart\ngm /hit target:Brann damage:1")
    assert "**21**/23" in get_message_text(table.env.backend.get_message(table.channel.id, board.id))


async def test_secret_change_does_not_edit_board(table):
    await table.run_script("gm /board")
    request_count = len(table.env.http_requests)
    await table.run_script(
        "gm /character add name:Lurker hp:9 hidden:true\ngm /injury add target:Brann injury:lost_eye"
    )
    assert "PATCH" not in [request.method for request in table.env.http_requests[request_count:]]


async def test_link_recovers_campaign_after_channel_deletion(table):
    await table.run_script(f"gm /fight start\n{KNOCKOUT_COMMAND}")
    other_table = table.create_channel_runner()
    for channel in (*table.channel.threads, table.channel):
        table.env.backend.delete_channel(channel.id)
    await other_table.run_script(f"gm /campaign link\n{ROUND_COMMAND}\nposted public Round 1 ends")
    await other_table.run_script("gm /injury roll target:Brann\nposted private Brann")


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_transient_error_delays_posts_and_preserves_order(table, status):
    await table.run_script(
        "gm /down target:Ilse\ngm /fight start\n"
        "gm /hit target:Brann damage:1\ngm /injury add target:Brann injury:lost_limb"
    )
    (thread,) = table.get_threads()
    attempt_count = len(outbox_sender.RETRY_DELAYS) + 1
    table.env.inject_error("POST", f"/channels/{thread.id}/messages", status=status, times=2 * attempt_count)
    await table.run_script("gm /round\ngm /round")
    assert len(table.get_posts(thread)) == 1
    await table.run_script("restart")
    assert [post.embeds[0]["title"] for post in table.get_posts(thread)[1:]] == ["Round 1 ends", "Round 2 ends"]


async def test_retries_are_bounded_and_delay_no_other_campaign(table):
    await table.run_script(FIGHT_WITH_THREAD_SCRIPT)
    path = f"/channels/{table.get_threads()[0].id}/messages"
    table.env.inject_error("POST", path, status=500, times=None)
    await table.run_script(ROUND_COMMAND)
    await table.create_channel_runner().run_script(
        PARTY_SCRIPT.format(rules="mixed") + f"{KNOCKOUT_COMMAND}\n{ROUND_COMMAND}\nposted public Round 1 ends"
    )
    for _ in range(2 * outbox_sender.MAX_RETRY_CYCLES):
        await periodic_tasks.evict_idle_and_retry_outboxes(table.server.client)
        await table.env.settle()
    attempt_count = sum(request.path == path for request in table.env.http_requests) - 1
    assert attempt_count == outbox_sender.MAX_RETRY_CYCLES * (len(outbox_sender.RETRY_DELAYS) + 1)
    await table.run_script("gm /status\nprivate did not go out")


@pytest.mark.parametrize(("status", "code"), [(404, 10062), (500, 0)])
async def test_report_is_posted_when_interaction_response_fails(table, status, code):
    table.env.inject_error("POST", "/interactions/*", status=status, code=code)
    await table.run_script("gm /hit target:Brann damage:5\n? Brann hp=18")
    assert sum("Hit for 5" in get_message_text(post) for post in table.get_posts()) == 1


async def test_a_slow_action_is_deferred_privately_and_posted(table, monkeypatch):
    database = table.server.client.dispatcher.database
    commit = database.commit

    async def commit_slowly(changes):
        await asyncio.sleep(0.2)
        await commit(changes)

    monkeypatch.setattr(reply, "DEFER_AFTER_SECONDS", 0.01)
    monkeypatch.setattr(database, "commit", commit_slowly)
    await table.run_script("gm /hit target:Brann damage:5\nprivate Hit for 5\nsees sam Hit for 5")
    assert [request.json["type"] for request in table.env.http_requests if request.path.endswith("callback")][-1] == 5


async def test_a_modal_after_the_deferral_is_refused_and_opens_on_retry(table, monkeypatch):
    cache = table.server.client.dispatcher.campaign_service.cache
    find = cache.require_campaign

    async def find_slowly(caller):
        await asyncio.sleep(0.2)
        return await find(caller)

    gm = table.members["gm"]
    sam = table.members["sam"]
    with monkeypatch.context() as patch:
        patch.setattr(reply, "DEFER_AFTER_SECONDS", 0.01)
        patch.setattr(cache, "require_campaign", find_slowly)
        table.last_result = await gm.context_menu(table.channel, "Hit", sam)
    await table.run_script("private too slow to open the form")
    await gm.submit_modal(await gm.context_menu(table.channel, "Hit", sam), {"amount": "7"})
    await table.run_script("? Brann hp=16")


async def test_commands_work_after_player_leaves_guild(table):
    table.guild.remove_member(table.members["sam"])
    await table.run_script(f"{KNOCKOUT_COMMAND}\n{ROUND_COMMAND}\nposted public Brann")


@pytest.mark.parametrize("kind", ["voice", "news", "forum"])
async def test_campaign_runs_in_voice_news_and_forum_channels(empty_table, kind):
    channel = getattr(empty_table.guild, f"create_{kind}_channel")("other")
    await empty_table.env.settle()
    if kind == "forum":
        await empty_table.server.client.get_channel(channel.id).create_thread(name="game", content="Here")
        (channel,) = channel.threads
    if kind == "news":  # SimCord cannot create announcement threads
        empty_table.env.inject_error("POST", "/channels/*/threads", status=400, code=50024, times=None)
    table = empty_table.create_channel_runner(channel)
    await table.run_script(
        PARTY_SCRIPT.format(rules="mixed")
        + f"gm /campaign set setting:screen value:open\n{KNOCKOUT_COMMAND}\n{ROUND_COMMAND}"
    )
    await table.run_script("sees sam A wound keeps bleeding\nsealed Broken Limb\ngm /pending\nprivate Broken Limb")
    requested_thread_types = {
        request.json["type"]
        for request in empty_table.env.http_requests
        if request.json and "invitable" in request.json
    }
    assert requested_thread_types == ({10} if kind == "news" else set())


async def test_command_is_rejected_when_queue_is_full(table, monkeypatch):
    monkeypatch.setattr("bot.campaign.runtime.workers.MAX_PENDING_COMMANDS", 0)
    await table.run_script("refused gm /hit target:Brann damage:1\nsays Too many commands")


async def test_idle_campaigns_are_evicted_from_cache(table):
    cache = table.server.client.dispatcher.campaign_service.cache
    for idle_seconds, expected_size in ((IDLE_TIMEOUT_SECONDS - 60, 1), (IDLE_TIMEOUT_SECONDS, 0)):
        cache.get_loaded_campaigns()[0].last_used_at = time.monotonic() - idle_seconds
        cache.evict_idle_campaigns()
        assert len(cache) == expected_size
    await table.run_script("? Brann hp=23")


async def test_guild_data_is_deleted_after_retention_period(table):
    campaigns = table.server.client.dispatcher.campaign_service

    async def sweep_and_count_guilds(day, *, is_present):
        await asyncio.create_task(retention.delete_expired_data(campaigns, day * DAY, lambda guild: is_present, 0))
        return len(await campaigns.database.fetch_campaign_guilds())

    assert [
        await sweep_and_count_guilds(0, is_present=False),
        await sweep_and_count_guilds(20, is_present=True),
        await sweep_and_count_guilds(31, is_present=False),
        await sweep_and_count_guilds(60, is_present=False),
    ] == [1] * 4
    assert [await sweep_and_count_guilds(61, is_present=None), await sweep_and_count_guilds(61, is_present=False)] == [
        1,
        0,
    ]
