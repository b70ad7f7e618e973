"""The demo's opening scene in each ruleset."""

from random import Random

import pytest
import simcord

from bot.campaign.runtime.service import CampaignService
from bot.client import Bleedout
from bot.demo.party import OPENING_SEED, create_demo_campaign, run_opening_commands
from bot.rules import RULESETS
from bot.storage.database import Database
from bot.storage.engine import build_sqlite_url
from bot.storage.migrate import migrate_database


def get_embed_text(channel, viewer):
    return "\n".join(embed.description or "" for message in channel.history(viewer=viewer) for embed in message.embeds)


@pytest.mark.parametrize("rules", RULESETS)
async def test_opening_has_hit_tick_and_gm_only_injury(tmp_path, rules):
    url = build_sqlite_url(tmp_path / "demo.db")
    await migrate_database(url)
    database = Database(url)
    client = Bleedout(CampaignService(database, Random(OPENING_SEED)), shard_count=1)
    try:
        async with simcord.run(client, settle_timeout=15) as env:
            table, _, (gm, player, _) = await create_demo_campaign(env, rules)
            await run_opening_commands(table, gm, rules)
            hit = table.history(viewer=player)[-1].embeds[0].description
            assert {"archive": "Downed", "fortitude": "Unconscious"}.get(rules, "Dying") in hit
            assert "🌀 Burning" in get_embed_text(
                next(thread for thread in table.threads if thread.name == "Ambush"), player
            )
            assert ("Zombie 1–2" in get_embed_text(table, player)) == (rules == "5e")
            assert ("🔒" in get_embed_text(table, gm)) == (rules not in ("5e", "pf2e"))  # 5e and pf2e roll no injuries
            assert "🔒" not in get_embed_text(table, player)
    finally:
        await database.close()
