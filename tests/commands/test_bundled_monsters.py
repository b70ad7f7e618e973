"""Adds every bundled monster with /monster add, and deals each of its attacks with /hit."""

import re
from itertools import batched

import pytest

from bot.bestiary import load_bestiary

TARGET_MAX_HP = 9999
MONSTER_BATCHES = list(batched(load_bestiary("5e").values(), 30, strict=False))


def get_damage_range(damage):
    """Return the minimum and maximum damage of the attack `damage`, including the result of a successful save."""
    amount, _, save = damage.partition(" save ")
    minimum = maximum = 0
    for part in amount.split(" + "):
        count, sides, bonus = map(int, re.match(r"(?:(\d+)d(\d+))?([-+]?\d+)?", part).groups("0"))
        minimum += (count + bonus) // (2 if save else 1)
        maximum += count * sides + bonus
    return 0 if save.endswith("negates") else minimum, maximum


def get_character(runner, name):
    return next(character for character in runner.campaign.game.characters.values() if character.name == name)


@pytest.mark.parametrize("monsters", MONSTER_BATCHES, ids=lambda monsters: monsters[0].name)
async def test_each_monster_is_added_and_deals_its_attacks(empty_table, monsters):
    await empty_table.run_script(f"gm /campaign start rules:5e\ngm /character add name:Target hp:{TARGET_MAX_HP}")
    for monster in monsters:
        response_text = await empty_table.run_command("gm", "monster add", monsters=monster.name)
        assert not empty_table.was_refused, response_text
        npc = get_character(empty_table, monster.name)
        assert (npc.hp, npc.saves, npc.attacks) == (monster.hp, monster.saves, monster.attacks)
        for attack in monster.attacks:
            previous_hp = get_character(empty_table, "Target").hp
            response_text = await empty_table.run_command("gm", "hit", target="Target", damage=attack.damage)
            assert not empty_table.was_refused, response_text
            minimum, maximum = get_damage_range(attack.damage)
            assert minimum <= previous_hp - get_character(empty_table, "Target").hp <= maximum, (monster.name, attack)
