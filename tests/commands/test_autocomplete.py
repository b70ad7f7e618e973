"""Autocomplete suggestions and their labels."""

from types import SimpleNamespace

import pytest

from bot.cogs.support import options
from tests.support.command_tree import get_all_parameters
from tests.support.scenario_scripts import KNOCKOUT_COMMAND


async def test_autocomplete_depends_on_role_and_state(table):
    await table.run_script(
        f"gm /character add name:Goblin hp:5 count:3\ngm /character add name:Ghoul hp:5 hidden:true\n{KNOCKOUT_COMMAND}"
    )
    names = ["Brann", "Ilse", "Goblin 1", "Goblin 2", "Goblin 3"]
    assert await table.fetch_suggestions("sam", "hit", "target") == [*names, "party", "foes", "me"]
    assert await table.fetch_suggestions("gm", "hit", "target", "ilse, gh") == ["ilse, Ghoul"]
    assert (await table.fetch_suggestions("gm", "hit", "target", "gob"))[0] == "Goblin 1-3"
    assert await table.fetch_suggestions("gm", "treat", "injury", target="Brann") == ["broken_limb"]
    assert await table.fetch_suggestions("sam", "treat", "injury", target="Brann") == []
    assert await table.fetch_suggestions("gm", "campaign set", "value", setting="screen") == ["sealed", "open"]
    await table.run_script('gm /round\ngm /hit "target:Goblin 1-2" damage:9\ngm /fight end')
    assert await table.fetch_suggestions("gm", "hit", "target", "gob") == ["Goblin 3"]


LONG_NAME = "🐉" * 60  # exceeds the label limit in UTF-16 code units


@pytest.mark.parametrize("rules", ["mixed", "archive"])
async def test_every_autocomplete_label_resolves_to_its_value(empty_table, rules):
    table = empty_table
    injury = "minor" if rules == "archive" else "cool_scar"
    await table.run_script(f"gm /campaign start rules:{rules}\ngm /character add name:Brann hp:30 player:@sam")
    await table.run_script(f"gm /injury add target:Brann injury:{injury}\n" * 2)
    for suffix in "ab":
        await table.run_script(
            f"gm /character add name:{LONG_NAME}{suffix} hp:5\n"
            f"gm /table import file:mishaps.md name:{LONG_NAME}{suffix}"
        )
    viewer = table.campaign.get_viewer(table.members["gm"].id)
    distinct_label_count = 0

    async def fetch_viewer(_):
        return viewer

    client = SimpleNamespace(dispatcher=SimpleNamespace(fetch_optional_viewer=fetch_viewer))
    interaction = SimpleNamespace(client=client, namespace=SimpleNamespace(target="Brann", setting="screen"))
    for command, parameter in get_all_parameters(table):
        # covered by test_labels_work_in_commands
        if parameter.autocomplete and command.qualified_name != "campaign link":
            transformer = command._params[parameter.name]._annotation
            assert isinstance(transformer, options.TextTransformer)
            for choice in await transformer.autocomplete(interaction, ""):
                assert await transformer.transform(interaction, choice.name) == choice.value
                assert await transformer.transform(interaction, choice.value) == choice.value
                distinct_label_count += choice.name != choice.value
    assert distinct_label_count > 50


async def test_labels_work_in_commands(table):
    async def fetch_labels(runner, command, option, **filled_options):
        return [
            choice["name"]
            for choice in await table.members["gm"].autocomplete(runner.channel, command, option, "", **filled_options)
        ]

    await table.run_script("gm /injury add target:Brann injury:shaken\n" * 2)
    first, _ = await fetch_labels(table, "injury edit", "injury", target="Brann")
    await table.run_command("gm", "injury edit", target="Brann", injury=first, note="Older")
    assert [injury.get("note") for injury in (await table.export_characters())[0]["injuries"]] == ["Older", None]
    await table.run_command(
        "gm", "campaign set", setting=(await fetch_labels(table, "campaign set", "setting"))[0], value="open"
    )
    assert table.campaign.game.config.settings == {"mending": "true", "screen": "open"}
    await table.run_script(f"gm /campaign rename name:{LONG_NAME}")
    other_table = table.create_channel_runner()
    await other_table.run_command(
        "gm", "campaign link", name=(await fetch_labels(other_table, "campaign link", "name"))[0]
    )
    await other_table.run_script("gm /status\nsays Brann")
