"""Creates and inspects the campaigns of the `/hit` benchmarks through Discord commands."""

import json

from fake_discord import FakeDiscord, FakeGuild

FULL_HP = 99_999


async def create_campaigns(discord: FakeDiscord, party_size: int) -> None:
    for table in discord.guilds:
        await discord.send_command(table, "gm", "campaign start", {"rules": "fortitude"})
        for name in ["Tank", *(f"Extra {index}" for index in range(1, party_size))]:
            await discord.send_command(
                table, "gm", "character add", {"name": name, "hp": str(FULL_HP), "player": "@sam"}
            )
    await discord.wait_until_idle(0.3)


async def fetch_damage_taken(discord: FakeDiscord, table: FakeGuild) -> int:
    export = await discord.send_command(table, "gm", "campaign export", {})
    (content,) = [content for message in export.messages for content in message.files.values()]
    return FULL_HP - next(
        int(character["hp"]) for character in json.loads(content)["characters"] if character["name"] == "Tank"
    )
