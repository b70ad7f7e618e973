"""Generates seeded campaigns and input files through the campaign layer, without Discord."""

import json
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path
from random import Random

from bot.campaign.actions import heal_command, hits, injuries, roster, settings
from bot.campaign.actions.character_input import CharacterInput
from bot.campaign.model.commands import ApplyHit
from bot.campaign.model.game import CampaignConfig, Channel, Game
from bot.campaign.model.viewer import Caller, Member
from bot.campaign.runtime.service import CampaignService, CommandHandler
from bot.errors import UserError
from bot.rules.core.value_types import HealingSource
from bot.storage.database import Database
from bot.storage.engine import build_sqlite_url
from bot.storage.migrate import migrate_database
from fake_discord import FakeGuild

_SYLLABLES = ("ka", "ren", "tö", "vi", "mor", "el", "ysh", "dan", "ул", "琳")


@asynccontextmanager
async def open_offline_service(directory: Path, seed: int) -> AsyncIterator[CampaignService]:
    url = build_sqlite_url(directory / "bot.db")
    await migrate_database(url)
    database = Database(url)
    try:
        yield CampaignService(database, Random(seed))
    finally:
        await database.close()
    with closing(sqlite3.connect(directory / "bot.db")) as connection, connection:
        connection.execute("DELETE FROM outbox")  # as if its messages had been sent


def generate_names(count: int, rng: Random) -> list[str]:
    return [f"{''.join(rng.choices(_SYLLABLES, k=3)).title()} the {number}th" for number in range(count)]


async def build_campaign(
    service: CampaignService,
    table: FakeGuild,
    ids: Iterator[int],
    rules: str,
    character_names: list[str],
    entry_count: int,
) -> None:
    """Populate a campaign.

    One character in five is a player's and two have an injury; in `mixed`, one of them bleeds.
    """
    rng = service.rng
    channel = Channel(table.channel_id)
    gm, player = (Member(table.member_ids[name], name, name) for name in ("gm", "ada"))

    def create_caller() -> Caller:
        return Caller(next(ids), gm, table.guild_id, table.channel_id, channel)

    game = Game(CampaignConfig("Benchmark", rules, (gm.id,), (channel,)))
    campaign, _ = await service.create_campaign(
        create_caller(), game, partial(settings.start_campaign, missing_permissions=[])
    )

    async def execute_handler(handler: CommandHandler) -> None:
        with suppress(UserError):
            await service.execute_action(campaign, create_caller(), handler)
        campaign.outbox_messages.clear()  # no sender runs here, and a full outbox rejects every command

    for index, name in enumerate(character_names):
        character_input = CharacterInput(name, max_hp=rng.randint(60, 200), player=None if index % 5 else player)
        await execute_handler(partial(roster.add_characters, character_input=character_input))
    while campaign.version < entry_count:
        name = rng.choice(character_names)
        await execute_handler(partial(hits.hit_targets, command=ApplyHit(name, "1d6")))
        await execute_handler(partial(heal_command.heal_targets, target=name, text="2d6", source=HealingSource.SPELL))
    keys = [key for key in game.rules.injuries.get_injury_names(game.build_rule_context()) if key != "lethal_injury"]
    for index, name in enumerate(character_names):
        if keys and index % 5 in (1, 2):
            bleeds = index % 5 == 1 and "mortally_wounded" in keys
            injury = "mortally_wounded" if bleeds else rng.choice(keys)
            await execute_handler(partial(injuries.add_injury, target=name, injury=injury, options={}))


def write_input_files(directory: Path, rng: Random) -> None:
    rows = [f"Recruit {name},{rng.randint(5, 90)},{rng.randint(8, 18)}" for name in generate_names(500, rng)]
    (directory / "roster.csv").write_text("\n".join(["Name,Max HP,Con", *rows]), encoding="utf-8")
    (directory / "own.csv").write_text("Name,Max HP\nSquire,12\n", encoding="utf-8")
    (directory / "party.csv").write_text("Name,Max HP\nGuest,12\n", encoding="utf-8")
    results = [f"{number},Result {number},It aches in wet weather for the next 1d4 days" for number in range(1, 101)]
    note = "\n".join(f"## {name}\nd100,Result,Effect\n" + "\n".join(results) for name in ("Fire", "Frost", "Acid"))
    (directory / "tables.md").write_text(note, encoding="utf-8")
    (directory / "table.csv").write_text("\n".join(["d100,Result,Effect", *results]), encoding="utf-8")
    spell = {"type": "spell", "system": {"description": {"value": "<p>Words.</p>" * 60}, "level": 1, "range": {}}}
    actor = {
        "name": "Archmage",
        "type": "character",
        "_stats": {"systemId": "dnd5e"},
        "system": {"attributes": {"hp": {"value": 40, "max": 99}}, "abilities": {"con": {"value": 12}}},
        "items": [spell | {"name": f"Spell {number}"} for number in range(1_200)],
    }
    (directory / "actor.json").write_text(json.dumps(actor), encoding="utf-8")
    gear = {f"field{number}": None for number in range(40)} | {"description": "<p>Words.</p>" * 45}
    sheet = {
        "name": "Collector",
        "baseHitPoints": 60,
        "stats": [{"id": number, "value": 14} for number in range(1, 7)],
        "classes": [{"level": 10, "definition": {"hitDice": 10}}],
        "inventory": [{"equipped": True, "definition": gear | {"id": number}} for number in range(750)],
        "modifiers": {"item": [{"type": "bonus", "subType": "magic", "componentId": number} for number in range(300)]},
    }
    (directory / "beyond.json").write_text(json.dumps({"data": sheet}), encoding="utf-8")
