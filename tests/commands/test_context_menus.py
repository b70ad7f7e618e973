"""The Hit, Heal and Status context menus."""


async def test_context_menus_hit_heal_and_show_status(table):
    gm = table.members["gm"]
    sam = table.members["sam"]
    await gm.submit_modal(await gm.context_menu(table.channel, "Hit", sam), {"amount": "7", "type": "fire"})
    await table.run_script("gm /status\n? Brann hp=16\nsees ada Hit for 7 fire")
    await gm.submit_modal(await gm.context_menu(table.channel, "Heal", sam), {"amount": "2", "source": ["potion"]})
    table.last_result = await gm.context_menu(table.channel, "Status", sam)
    assert "**18**/23" in table.response_text
    table.last_result = await table.members["ada"].context_menu(table.channel, "Hit", sam)
    assert "not your character" in table.response_text


async def test_context_menu_modal_selects_between_characters(table):
    await table.run_script("sam /character add name:Pup hp:5")
    gm = table.members["gm"]
    pup = str((await table.export_characters())[-1]["id"])
    modal = await gm.context_menu(table.channel, "Hit", table.members["sam"])
    await gm.submit_modal(modal, {"character": [pup], "amount": "2"})
    await table.run_script("? Pup hp=3\n? Brann hp=23")
