"""Condensing, truncation and escaping of report text."""

import re

import pytest

from bot.campaign.model.reports import condense_events
from bot.rules.core.events import Event, EventKind
from tests.support.scenario_runner import get_message_text


async def test_sealed_notice_truncates_after_15_names(table):
    await table.run_script("""
        gm /character add name:Orc hp:9 count:16 mook:false
        gm /injury roll "target:Orc 1-16" dice:20,20,20,20,20,20,20,20,20,20,20,20,20,20,20,20
        posted private Orc 15 and others
    """)


def test_condensed_events_keep_numeric_detail_only_if_equal():
    equal_events = [Event("Bleeds", "2 damage", EventKind.BLOOD, offset_seconds=6 * index) for index in range(1, 5)]
    varying_events = [
        Event("Burning", f"{index} fire", EventKind.EFFECT, offset_seconds=6 * index) for index in range(1, 5)
    ]
    assert [event.numeric_detail for event in condense_events(equal_events + varying_events)] == [
        "2 damage, 4 times",
        "4 times",
    ]


@pytest.mark.parametrize("name", ["@everyone", "**x**", "[a](https://b.c)", "<@123456789012345678>", "# x", "_x_ `y`"])
async def test_names_are_escaped(table, name):
    await table.run_command("sam", "character add", name=name, hp="5")
    await table.run_command("gm", "hit", target=name, damage="1", type=name)
    await table.run_command("gm", "fight start", name=name)
    await table.run_script("gm /board\nsam /status")
    assert name in [character["name"] for character in await table.export_characters()]
    for message in table.get_visible_messages("sam"):
        if message.embeds:  # skip the thread creation notice, which Discord does not render as Markdown
            assert not re.search(
                r"@\w|\*\*x|(?<!\\)([\[<_]|`y)|://|^#", get_message_text(message).replace(message.content, ""), re.M
            )
        assert not message.ping_user_ids
        assert not message.mention_everyone
