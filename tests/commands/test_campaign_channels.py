"""Campaign creation, channel links and isolation between campaigns."""

import discord

from tests.support.scenario_runner import ScenarioRunner


async def test_campaign_start_requires_permission_and_unused_channel(table):
    await table.run_script("refused ada /campaign start\nsays already played")
    denied = {table.members["ada"]: discord.PermissionOverwrite(create_public_threads=False)}
    other_table = table.create_channel_runner(table.guild.create_text_channel("closed", overwrites=denied))
    await other_table.run_script("refused ada /campaign start\nsays Create Public Threads")


async def test_campaigns_are_isolated(table, server):
    second = table.create_channel_runner()
    other_guild_table = ScenarioRunner(server)
    other_guild_table.add_member("sam", user=table.members["sam"].user)
    await second.run_script("ada /campaign start\nada /character add name:Brann hp:5 player:@sam\nrefused gm /round")
    await other_guild_table.run_script(
        "gm /campaign start\nsam /character add name:Brann hp:9\ngm /hit target:<@sam> damage:2"
    )
    await second.run_script("ada /hit target:Brann damage:1")
    assert [character["hp"] for character in await second.export_characters("ada")] == [4]
    await other_guild_table.run_script("? Brann hp=7")
    await table.run_script("? Brann hp=23")


async def test_linked_channel_shares_campaign(table):
    other_table = table.create_channel_runner()
    await other_table.run_script(
        "refused gm /hit target:Brann damage:1\nsays /campaign start\nrefused sam /campaign link"
    )
    await other_table.run_script("gm /campaign link\ngm /hit target:Brann damage:1\nrestart\n? Brann hp=22")
    await other_table.run_script("gm /campaign link remove:true\nrefused gm /status\nada /campaign start")
    await table.run_script(
        "refused gm /campaign link remove:true\ngm /undo\nprivate not linked again\ngm /undo\n? Brann hp=23"
    )
    await table.run_script("gm /undo\ngm /redo\ngm /redo\n? Brann hp=22")
    await other_table.run_script("ada /round")


async def test_link_requires_name_when_ambiguous(table):
    await table.create_channel_runner().run_script("gm /campaign start name:Second")
    third = table.create_channel_runner()
    await third.run_script("refused gm /campaign link\nsays Second")
    assert await third.fetch_suggestions("gm", "campaign link", "name") == ["table", "Second"]
    await third.run_script("gm /campaign link name:second\nsays Second is now played here")


async def test_direct_message_command_is_rejected(table):
    result = await table.members["sam"].user.slash("hit", target="Brann", damage="1")
    assert result.ephemeral
    assert "server" in result.response.embeds[0].description


async def test_a_campaign_is_renamed_by_its_gm(empty_table):
    table = empty_table.create_channel_runner(empty_table.guild.create_text_channel("___hidden___"))
    await table.run_script("gm /campaign start\nsays 'Campaign plays'\nrefused sam /campaign rename name:Mine")
    await table.run_script("gm /campaign rename name:Saltmarsh\nrestart\nsam /help\nsays 'Saltmarsh plays'")
    await table.run_script("gm /undo\nsam /help\nsays 'Campaign plays'")
