"""Threads under Discord's documented limits. The loopback server's `member_count` is stale: always 1."""

import pytest

from fake_discord import extract_text
from fake_discord.server import MEMBERS_INTENT_FLAG, RENAME_LIMIT
from tests.support.bot_process import start_campaign, wait_until

NON_PLAYER_ID = 42


def get_thread_texts(discord, thread):
    return [extract_text(message.body) for message in discord.messages.values() if message.channel_id == thread]


def find_threads_by_name(discord, name):
    return [thread for thread in discord.thread_members if discord.channels[thread]["name"] == name]


def is_archived(discord, name):
    return any(
        discord.channels[thread]["thread_metadata"]["archived"] for thread in find_threads_by_name(discord, name)
    )


@pytest.mark.parametrize("creator_may_invite", [True, False])
async def test_gms_are_added_to_the_screen_without_manage_threads(discord, tmp_path, creator_may_invite):
    discord.creator_may_invite = creator_may_invite
    table = discord.add_guild()
    await discord.launch_bot(tmp_path)
    await start_campaign(discord, table)
    await discord.send_command(table, "gm", "campaign gm", {"member": "@ada"})
    await wait_until(lambda: {table.member_ids["gm"], table.member_ids["ada"]} in discord.thread_members.values())
    (screen,) = [thread for thread, members in discord.thread_members.items() if members]
    assert discord.channels[screen]["thread_metadata"]["invitable"] is not creator_may_invite
    await discord.send_command(table, "gm", "injury roll", {"target": "Tank"})
    await wait_until(lambda: get_thread_texts(discord, screen))
    assert not discord.collect_errors()


@pytest.mark.parametrize(("application_flags", "non_gm"), [(0, "sam"), (MEMBERS_INTENT_FLAG, "non-player")])
async def test_an_open_screen_is_sealed_despite_a_stale_member_count(discord, tmp_path, application_flags, non_gm):
    discord.application_flags = application_flags
    table = discord.add_guild()
    await discord.launch_bot(tmp_path)
    await discord.send_command(table, "gm", "campaign start", {"rules": "fortitude"})
    for name in ("Ilse", "Brann"):
        options = {"name": name, "hp": "23", "con": "14", "fort": "4", "player": "@sam"}
        await discord.send_command(table, "gm", "character add", options)
    await discord.send_command(table, "gm", "campaign set", {"setting": "screen", "value": "open"})
    await wait_until(lambda: any(discord.thread_members.values()))
    (screen,) = find_threads_by_name(discord, "GM screen")

    await discord.send_command(table, "gm", "hit", {"target": "Ilse", "damage": "29", "dice": "13,2,5"})
    await wait_until(lambda: len(get_thread_texts(discord, screen)) == 1)
    discord.thread_members[screen].add(table.member_ids.get(non_gm, NON_PLAYER_ID))
    await discord.send_command(table, "gm", "hit", {"target": "Brann", "damage": "29", "dice": "13,2,5"})
    await wait_until(lambda: len(get_thread_texts(discord, screen)) == 2)

    assert ["broken limb" in text.lower() for text in get_thread_texts(discord, screen)] == [True, False]


async def test_a_rate_limited_rename_does_not_block_posts(discord, tmp_path):
    table = discord.add_guild()
    await discord.launch_bot(tmp_path)
    await discord.send_command(table, "gm", "campaign start", {"rules": "5e"})
    await discord.send_command(table, "gm", "character add", {"name": "Tank", "hp": "9", "player": "@sam"})
    # A fight has a thread from its start only if a death save is due.
    await discord.send_command(table, "gm", "down", {"target": "party"})
    for index in range(RENAME_LIMIT + 1):
        await discord.send_command(table, "gm", "fight start", {"name": f"Ambush {index}"})
        await discord.send_command(table, "gm", "undo", {})
        await wait_until(lambda name=f"Ambush {index}": is_archived(discord, name))
        # One more commit, so that the bot has stored the archived thread as its spare.
        await discord.send_command(table, "gm", "character add", {"name": f"Ogre {index}", "hp": "9"})
    await discord.send_command(table, "gm", "fight start", {"name": "Siege"})
    await wait_until(
        lambda: any(get_thread_texts(discord, thread) for thread in find_threads_by_name(discord, "Siege"))
    )
    assert list(discord.rename_counts.values()) == [RENAME_LIMIT]
    assert not discord.collect_errors()
