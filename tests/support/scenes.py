"""Helpers that create and inspect scenes."""


async def create_scene_channel(table, kind="thread", name="Crypt"):
    """Return a runner with the same members in a new thread, text channel or forum post."""
    if kind == "channel":
        channel = table.guild.create_text_channel(name)
    elif kind == "forum":
        forum = table.guild.create_forum_channel("quests")
        await table.env.settle()
        await table.server.client.get_channel(forum.id).create_thread(name=name, content="Here")
        (channel,) = forum.threads
    else:
        backend = table.env.backend
        created_thread = backend.create_thread(table.channel.id, name, table.members["gm"].id)
        channel = next(thread for thread in table.channel.threads if thread.id == created_thread.id)
    await table.env.settle()
    return table.create_channel_runner(channel)


async def start_scene(table, kind="thread", name="Crypt", targets="Brann"):
    scene_runner = await create_scene_channel(table, kind, name)
    await scene_runner.run_script(f"gm /scene start\ngm /scene add target:{targets}")
    return scene_runner


def get_character_scenes(table):
    game = table.campaign.game
    return {
        character.name: game.get_scene_name(character.scene_id)
        for character in game.characters.values()
        if character.scene_id
    }
