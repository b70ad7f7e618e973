"""Afflictions follow the clock of their bearer's scene."""

from tests.support.scenes import create_scene_channel


async def test_move_preserves_time_until_next_tick(table):
    await table.run_script("gm /campaign set setting:natural_healing value:false")
    await table.run_script("gm /effect add target:Ilse name:Fever damage:2 every:1d\ngm /time span:12h")
    cave = await create_scene_channel(table, "thread")
    await cave.run_script("gm /scene start name:Cave\ngm /scene add target:Ilse")
    await table.run_script("gm /time span:10d\n? Ilse hp=10")
    await cave.run_script("gm /time span:18h\n? Ilse hp=8\ngm /scene remove target:Ilse")
    await table.run_script("gm /time span:17h\n? Ilse hp=8\ngm /time span:1h\n? Ilse hp=6")
