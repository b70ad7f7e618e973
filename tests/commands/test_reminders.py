"""The `turn_reminder` setting. The periodic task takes the timestamp as an argument, so no test sleeps."""

import asyncio
import time

import pytest

from bot.campaign.runtime import reminders
from bot.campaign.runtime.service import CampaignService
from bot.hosting import periodic_tasks
from bot.storage import backup
from bot.storage.database import Database
from tests.support.scenario_runner import ScenarioRunner, get_message_text, run_bot
from tests.support.scenario_scripts import PARTY_SCRIPT

SECONDS_PER_HOUR = 3_600
TURN_ORDER_SCRIPT = """
    gm /turn add target:Brann initiative:20
    gm /turn add target:Ilse initiative:10
    gm /turn next
"""


@pytest.fixture
async def reminder_table(table):
    await table.run_script(f"gm /campaign set setting:turn_reminder value:24h\n{TURN_ORDER_SCRIPT}")
    return table


async def send_due_reminders(table, hours):
    """Send the reminders due in `hours`, and return `(title, *pinged_names)` for each one in the channel."""
    await periodic_tasks.send_due_reminders(table.server.client, int(time.time() + hours * SECONDS_PER_HOUR))
    await asyncio.gather(*table.server.client.dispatcher.sender.tasks)
    await table.env.settle()
    names = {member.id: name for name, member in table.members.items()}
    posts = [post for post in table.get_posts() if "still your turn" in get_message_text(post)]
    return [(post.embeds[0]["title"], *(names[user_id] for user_id in post.ping_user_ids)) for post in posts]


async def fetch_pending_reminders(table):
    return await table.server.client.dispatcher.database.fetch_due_reminders(2**40)


async def test_reminder_is_disabled_by_default(table):
    await table.run_script(TURN_ORDER_SCRIPT)
    assert await send_due_reminders(table, 10_000) == []


@pytest.mark.parametrize("value", ["soon", "24", "4m", "31d", "true"])
async def test_invalid_duration_is_rejected(table, value):
    await table.run_script(
        f"refused gm /campaign set setting:turn_reminder value:{value}\nsays from 5 minutes to 30 days"
    )


async def test_reminder_is_sent_once_when_due_across_restarts(reminder_table):
    assert await send_due_reminders(reminder_table, 12) == []
    await reminder_table.run_script("gm /hit target:Brann damage:1\nrestart")
    assert await send_due_reminders(reminder_table, 23.9) == []
    assert await send_due_reminders(reminder_table, 24.1) == [("Still Brann’s turn", "sam")]
    await reminder_table.run_script("gm /hit target:Brann damage:1\nrestart")
    assert await send_due_reminders(reminder_table, 100) == [("Still Brann’s turn", "sam")]


async def test_reminder_tracks_turn_changes_and_undo(reminder_table):
    await reminder_table.run_script("sam /turn next")
    assert await send_due_reminders(reminder_table, 25) == [("Still Ilse’s turn", "ada")]
    await reminder_table.run_script("gm /undo")
    assert (await send_due_reminders(reminder_table, 25))[1:] == [("Still Brann’s turn", "sam")]


@pytest.mark.parametrize(
    "cancelling_script",
    [
        "gm /undo",
        "gm /fight end",
        "gm /time span:1h",
        "gm /turn remove target:Brann",
        "gm /campaign set setting:turn_reminder value:off",
        "gm /campaign delete\ngm [Confirm]",
        "sam /forgetme\nsam [Confirm]",
    ],
)
async def test_reminder_is_cancelled(reminder_table, cancelling_script):
    assert len(await fetch_pending_reminders(reminder_table)) == 1
    await reminder_table.run_script(cancelling_script)
    assert await fetch_pending_reminders(reminder_table) == []


async def test_hidden_npc_turn_does_not_change_reminder(reminder_table):
    before = await fetch_pending_reminders(reminder_table)
    await reminder_table.run_script("""
        gm /character add name:Lurker hp:9 hidden:true
        gm /turn add target:Lurker initiative:15
        gm /turn next
    """)
    assert await fetch_pending_reminders(reminder_table) == before
    assert await send_due_reminders(reminder_table, 25) == [("Still Brann’s turn", "sam")]
    await reminder_table.run_script("hidden sam Lurker")


async def test_each_scene_has_separate_reminder(reminder_table):
    cave = reminder_table.create_channel_runner()
    await cave.run_script("gm /scene start name:Cave\ngm /scene add target:Ilse\ngm /turn add target:Ilse initiative:3")
    await cave.run_script("gm /turn next")
    assert await send_due_reminders(cave, 25) == [("Still Ilse’s turn", "ada")]
    assert await send_due_reminders(reminder_table, 25) == [("Still Brann’s turn", "sam")]
    await cave.run_script("gm /turn next")
    assert len(await fetch_pending_reminders(reminder_table)) == 1
    await cave.run_script("gm /scene end")
    assert await fetch_pending_reminders(reminder_table) == []


async def test_reminder_of_other_shard_is_skipped(reminder_table, monkeypatch):
    monkeypatch.setattr(reminder_table.server.client, "is_guild_served", lambda guild: False)
    assert await send_due_reminders(reminder_table, 25) == []
    assert len(await fetch_pending_reminders(reminder_table)) == 1


async def test_concurrent_processes_send_reminder_once(database_url):
    async with run_bot(database_url) as server:
        table = ScenarioRunner(server)
        await table.run_script(
            f"{PARTY_SCRIPT.format(rules='mixed')}gm /campaign set setting:turn_reminder value:1h{TURN_ORDER_SCRIPT}"
        )
        (reminder,) = await fetch_pending_reminders(table)
        databases = [Database(database_url), Database(database_url)]
        server.databases += databases
        campaigns = {
            database: await CampaignService(database).cache.fetch_campaign(reminder.campaign_id)
            for database in databases
        }
        await asyncio.gather(
            *(reminders.enqueue_reminder(*pair, reminder.scene_id, reminder.action_id) for pair in campaigns.items())
        )
        assert sorted(len(campaign.outbox_messages) for campaign in campaigns.values()) == [0, 1]
        assert await fetch_pending_reminders(table) == []


async def test_backup_includes_reminder(reminder_table, tmp_path):
    before = await fetch_pending_reminders(reminder_table)
    await backup.back_up_database(reminder_table.server.url, tmp_path / "saved.db")
    await reminder_table.run_script("gm /fight end")
    await backup.restore_database(tmp_path / "saved.db", reminder_table.server.url, tmp_path / "safety.db")
    assert await fetch_pending_reminders(reminder_table) == before
