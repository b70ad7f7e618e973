"""Limits on input size, list length and pending operations."""

import json

import discord
import pytest
from sqlalchemy import select

from bot.campaign.import_export import export_schema
from bot.campaign.model import limits, name_normalization
from bot.campaign.runtime import workers
from bot.cogs.support import payloads
from bot.errors import UserError
from bot.rules.core.character import Character
from bot.storage.schema import pending_operations
from bot.views import modals
from fake_discord import iterate_objects
from tests.support.command_tree import get_all_parameters
from tests.support.scenario_runner import get_message_text


async def test_every_string_option_enforces_max_length(empty_table):
    string_parameters = [
        (command, parameter)
        for command, parameter in get_all_parameters(empty_table)
        if parameter.type.name == "string"
    ]
    assert len(string_parameters) > 50
    for command, parameter in string_parameters:
        (declared,) = [
            option
            for option in command.to_dict(empty_table.server.client.tree)["options"]
            if option["name"] == parameter.name
        ]
        assert declared.get("choices") or declared["max_length"] <= 5_000
        if not parameter.choices:
            with pytest.raises(UserError, match="at most"):
                await command._params[parameter.name]._annotation.transform(None, "x" * (declared["max_length"] + 1))


@pytest.mark.parametrize("build_modal", [modals.build_hit_modal, modals.build_heal_modal])
async def test_every_modal_field_enforces_max_length(build_modal):
    fields = [
        node for node in iterate_objects(build_modal([Character(1, "A", 1, 1)]).to_dict()) if node.get("type") == 4
    ]
    assert fields
    for field in fields:
        component = {"custom_id": field["custom_id"], "value": "1" * (field["max_length"] + 1)}
        with pytest.raises(UserError, match="at most"):
            payloads.parse_modal_fields({"components": [{"component": component}]})


async def test_target_expansion_is_bounded(table):
    await table.run_script("gm /character add name:A hp:5 count:100")
    await table.run_script(f"refused gm /hit 'target:A 1-100{',1-100' * 20}' damage:1\nsays 2,000")
    await table.run_script(f"refused gm /hit 'target:A 1{',1' * 200}' damage:1\nsays 200")
    await table.run_script("gm /hit 'target:A 1-100,1-100' damage:1\n? 'A 7' hp=4")


def test_long_search_keys_are_not_cached():
    name_normalization._fold_text_cached.cache_clear()
    assert len(name_normalization.build_search_key("ﷺ" * 500)) <= 400
    assert name_normalization._fold_text_cached.cache_info().currsize == 0


async def test_character_limits_include_retired_characters(table, monkeypatch):
    monkeypatch.setattr("bot.campaign.actions.roster.MAX_CHARACTERS_PER_PLAYER", 2)
    await table.run_script("sam /character add name:Two hp:5\ngm /character edit target:Two retired:true")
    await table.run_script("refused sam /character add name:Three hp:5\ngm /character add name:Three hp:5 player:@sam")
    monkeypatch.setattr("bot.campaign.actions.character_allocation.MAX_CHARACTERS", 4)
    await table.run_script("refused ada /character add name:Five hp:5\nsays 'at most 4'")


async def test_dead_mooks_are_evicted_at_character_limit(table, monkeypatch):
    monkeypatch.setattr("bot.campaign.actions.character_allocation.MAX_CHARACTERS", 4)
    await table.run_script(
        "gm /character add name:Rat hp:1 count:2\ngm /fight start\ngm /hit 'target:Rat 1-2' damage:5"
    )
    await table.run_script("gm /fight end\ngm /character add name:Ogre hp:5")
    assert [character["name"] for character in await table.export_characters()] == ["Brann", "Ilse", "Rat 2", "Ogre"]


async def test_injury_limit_is_enforced(table, monkeypatch):
    monkeypatch.setattr(limits, "MAX_INJURIES_AND_SCARS", 1)
    await table.run_script("refused gm /injury add target:Brann,Ilse injury:shaken\nsays 'injuries and scars'")
    await table.run_script("gm /injury add target:Brann injury:shaken\n? Brann injuries=shaken")


async def test_oldest_pending_operations_are_evicted_per_member(table):
    await table.run_script("gm /campaign export")
    unlinked_table = table.create_channel_runner()
    unlinked_table.files["c.json"] = table.get_attachment()
    await unlinked_table.run_script("ada /campaign import file:c.json\n" + "sam /campaign import file:c.json\n" * 7)
    assert len(await table.server.databases[-1]._fetch_rows(select(pending_operations.c.id))) == 1 + 5
    await unlinked_table.run_script("refused sam [^Confirm]\nsays expired\nsam [Confirm]\nsam /status\nsays Brann")


async def test_rejected_import_does_not_download_attachment(table, monkeypatch):
    async def fail_on_read(_):
        raise AssertionError("the attachment was downloaded")

    monkeypatch.setattr(discord.Attachment, "read", fail_on_read)
    monkeypatch.setattr("bot.campaign.actions.tables.MAX_TABLES", 0)
    await table.run_script("refused gm /table import file:mishaps.md name:New\nsays 'Remove one'")
    monkeypatch.setattr(workers, "MAX_JOBS_PER_MEMBER", 0)
    await table.create_channel_runner().run_script(
        "refused ada /campaign import file:party.csv\nsays 'Too many of your'"
    )


async def test_export_exceeding_character_limit_is_rejected(table):
    await table.run_script("gm /campaign export")
    document = json.loads(table.get_attachment())
    del document["checksum"]
    document["characters"] *= 2_501
    with pytest.raises(UserError, match="5,002 characters"):
        export_schema.parse_export(
            "c.json", json.dumps(document | {"checksum": export_schema.compute_checksum(document)}).encode()
        )


async def test_500_long_names_are_paginated_completely(empty_table):
    names = [f"{number:03}{'𠀀*' * 48}" for number in range(500)]
    empty_table.files["many.csv"] = "\n".join(["name,max hp", *(f"{name},50" for name in names)]).encode()
    await empty_table.run_script("gm /campaign start\ngm /character import file:many.csv")
    escaped_names = [name.replace("*", "\\*") for name in names]
    preview = await empty_table.read_all_pages("gm")
    assert all(name in preview for name in escaped_names)
    await empty_table.run_script("gm [Confirm]")
    for start in range(0, 100, 25):
        await empty_table.run_command(
            "gm", "injury add", target=",".join(names[start : start + 25]), injury="mortally_wounded"
        )
    await empty_table.run_script("gm /round")
    ticks = "\n".join(get_message_text(post) for post in empty_table.get_posts(*empty_table.get_threads()))
    assert all(name in ticks for name in escaped_names[:100])
    await empty_table.run_script("gm /pending")
    pending = await empty_table.read_all_pages("gm")
    assert all(name in pending for name in escaped_names[:100])
    await empty_table.run_script("gm /board\nsam /history\nsam /status")
    party = await empty_table.read_all_pages("sam")
    assert all(name in party for name in escaped_names)
    assert len(await empty_table.fetch_suggestions("sam", "hit", "target")) == 25
    for request in empty_table.env.http_requests:
        for embed in (node for node in iterate_objects(request.json) if "color" in node):
            assert len(json.dumps(embed.get("description", ""), ensure_ascii=False).encode("utf-16-le")) < 2 * 6_000
            assert len(embed.get("description", "").encode("utf-16-le")) <= 2 * 4_096
