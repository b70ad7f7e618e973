import asyncio
import json
import socket

from fake_discord import extract_text

HIT_OPTIONS = {"target": "Tank", "damage": "1"}


def render_url(url):
    return url.render_as_string(hide_password=False)


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


async def start_campaign(discord, table):
    await discord.send_command(table, "gm", "campaign start", {"rules": "fortitude"})
    await discord.send_command(table, "gm", "character add", {"name": "Tank", "hp": "9999", "player": "@sam"})


async def fetch_damage_taken(discord, table):
    (message,) = (await discord.send_command(table, "gm", "campaign export", {})).messages
    return 9999 - json.loads(message.files["campaign.json"])["characters"][0]["hp"]


def find_public_texts(discord, table, substring):
    texts = [extract_text(message.body) for message in discord.get_visible_messages(table, "sam")]
    return [text for text in texts if substring in text]


async def wait_until(predicate):
    async with asyncio.timeout(30):
        while not predicate():
            await asyncio.sleep(0.02)


async def run_cli(discord, directory, *arguments, **settings):
    (directory / "bot.log").unlink(missing_ok=True)
    process = await discord.spawn_process(directory, *arguments, **settings)
    return await process.wait(), discord.log_path.read_text(encoding="utf-8")
