"""`bleedout doctor --channel`, with each of its requests failing in turn."""

import discord as discord_py
import pytest

from bot.hosting import doctor
from bot.hosting.config import Config, HostingError
from fake_discord import TOKEN, extract_text
from tests.support.bot_process import run_cli


@pytest.fixture
def table(discord):
    return discord.add_guild()


@pytest.fixture
def doctor_runner(discord, table, tmp_path, monkeypatch, capsys):
    """A coroutine function that runs the doctor and returns the output lines that start with FAIL."""
    monkeypatch.setattr(discord_py.http.Route, "BASE", f"http://127.0.0.1:{discord.port}/api/v10")
    config = Config(discord_token=TOKEN, database_url=f"sqlite:///{tmp_path}/bot.db")

    async def run_doctor(channel=table.channel_id):
        try:
            await doctor.run_diagnostics(config, channel, table.member_ids["sam"])
        except HostingError:
            failures = [line for line in capsys.readouterr().out.splitlines() if line.startswith("FAIL")]
            assert failures
            return failures
        assert "FAIL" not in capsys.readouterr().out
        return []

    return run_doctor


def find_leftovers(discord):
    return list(discord.thread_members) + [
        message for message in discord.messages.values() if extract_text(message.body)
    ]


@pytest.mark.parametrize("creator_may_invite", [True, False])
async def test_valid_channel_passes_and_is_cleaned_up(discord, table, tmp_path, creator_may_invite):
    discord.creator_may_invite = creator_may_invite
    id_arguments = ("--channel", str(table.channel_id), "--member", str(table.member_ids["sam"]))
    status, output = await run_cli(discord, tmp_path, "doctor", *id_arguments)
    assert (status, "ok    Remove the member" in output) == (0, True)
    assert (find_leftovers(discord), discord.unknown_routes) == ([], [])


@pytest.mark.parametrize(
    ("request_pattern", "step", "expected_fix"),
    [
        ("GET .*/{channel} ", "See the channel", "View Channel"),
        ("POST .*/{channel}/messages", "Post a card", "Send Messages and Embed Links"),
        ("PATCH .*/messages/", "Edit a card", "Embed Links"),
        ("POST .*check.txt", "Attach a file", "Attach Files"),
        ("GET .*/messages/", "Read earlier messages", "Read Message History"),
        ('/threads .*"type": 11', "Start a public thread", "Create Public Threads"),
        ('/threads .*"type": 12', "Start a private thread", "Create Private Threads"),
        (r"POST .*/channels/(?!{channel})\d+/messages", "Post in the", "Send Messages in Threads"),
        ("PUT .*/thread-members/", "Add the member", "View Channel"),
        ("GET .*/thread-members/", "Find the member", "sealed"),
        ("DELETE .*/thread-members/", "Remove the member", "Manage Threads"),
        ('"archived": true', "Archive the", "Manage Threads"),
        ('"archived": false', "Reopen the", "Send Messages in Threads"),
    ],
)
async def test_forbidden_step_is_reported_with_fix(discord, table, doctor_runner, request_pattern, step, expected_fix):
    discord.forbidden_pattern = request_pattern.format(channel=table.channel_id)
    failures = await doctor_runner()
    assert failures
    assert all(step in line and expected_fix in line for line in failures)
    assert not find_leftovers(discord)


async def test_threads_that_cannot_be_deleted_are_archived(discord, doctor_runner):
    discord.forbidden_pattern = r"DELETE .*/channels/\d+ "
    assert await doctor_runner() == []
    assert [discord.channels[thread_id]["thread_metadata"]["archived"] for thread_id in discord.thread_members] == [
        True,
        True,
    ]


async def test_cleanup_failure_is_reported(discord, doctor_runner):
    discord.forbidden_pattern = "DELETE .*/messages/"
    assert ["by hand" in line for line in await doctor_runner()] == [True, True]


async def test_server_error_is_not_reported_as_missing_permission(discord, doctor_runner):
    discord.unavailable_pattern = "PUT .*/thread-members/"
    assert ["try again later" in line for line in await doctor_runner()] == [True]


async def test_unknown_channel_id_is_reported(doctor_runner):
    assert ["Check the ID" in line for line in await doctor_runner(channel=1)] == [True]


async def test_voice_channel_requires_connect_and_skips_thread_checks(discord, table, doctor_runner):
    discord.channels[table.channel_id] |= {"type": 2, "bitrate": 64_000, "user_limit": 0}
    discord.forbidden_pattern = "POST "
    assert ["Connect" in line for line in await doctor_runner()] == [True]
