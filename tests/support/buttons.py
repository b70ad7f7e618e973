"""Helpers for button tests."""

import discord


async def post_button(table, custom_id):
    """Post a public bot message with a button labelled It, so that any member can send `custom_id`."""
    view = discord.ui.View().add_item(discord.ui.Button(label="It", custom_id=custom_id))
    view.stop()
    await table.server.client.get_partial_messageable(table.channel.id).send(view=view)


async def choose_roll_result(table, key):
    await table.run_script("gm /pending\ngm [Choose]")
    await table.select_option("gm", key)
