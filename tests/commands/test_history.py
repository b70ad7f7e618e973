"""The /history command."""

import re

from bot.campaign.queries import history
from tests.support.scenario_scripts import KNOCKOUT_COMMAND
from tests.support.scenes import start_scene


async def test_history_shows_scene_of_each_entry(table):
    crypt = await start_scene(table)
    await crypt.run_script("gm /hit target:Brann damage:2")
    await table.run_script("gm /hit target:Ilse damage:3\nada /history")
    main_table_line, scene_line = (line for line in table.response_text.splitlines() if line.startswith("**Hit for"))
    assert "<#" not in main_table_line
    assert f"<#{crypt.channel.id}>" in scene_line


async def test_history_paginates_and_downloads(table):
    await table.run_script(KNOCKOUT_COMMAND + "\ngm /hit target:Ilse damage:0" * 9)
    assert "Hit for 29" not in await table.run_script("sam /history")
    older_page = await table.click_button("sam", "Older")
    assert "**Hit for 29** · gm" in older_page
    assert "Broken Limb" not in older_page
    await table.run_script("refused sam /history download:true\ngm /history\ngm [Download]")
    text = table.get_attachment().decode()
    assert text.index("## Campaign started") < text.index("## Hit for 29") < text.index("Broken Limb")


async def test_chunked_history_download_is_complete(table, monkeypatch):
    monkeypatch.setattr(history, "_MAX_PAGE_TEXT_LENGTH", 1_000)
    await table.run_script("".join(f"gm /heal target:Ilse amount:{amount} source:spell\n" for amount in range(20)))
    await table.run_script("gm /history download:true")
    parts = [table.get_attachment().decode()]
    while "Download older" in table.response_text:
        await table.click_button("gm", "Download older")
        parts.insert(0, table.get_attachment().decode())
    assert len(parts) > 2
    assert re.findall(r"Healed for (\d+)", "".join(parts)) == [str(amount) for amount in range(20)]
