"""Visible NPCs are numbered independently of hidden NPCs with the same base name."""

from random import Random

import pytest

from tests.support.scenario_runner import ScenarioRunner
from tests.support.scenario_scripts import PARTY_SCRIPT

HIDDEN_GOBLINS = "gm /character add name:Goblin hp:7 count:3 hidden:true\n"


def get_goblin_suffixes(table):
    """Return the goblins' name suffixes in insertion order, with `*` appended to hidden ones."""
    characters = table.campaign.game.characters.values()
    return [
        character.name.removeprefix("Goblin ") + "*" * character.hidden
        for character in characters
        if "Goblin" in character.name
    ]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("gm /character add name:Goblin hp:7 count:2\nprivate Renamed from Goblin 1", "3* 4* 5* 1 2"),
        ("gm /character add name:Goblin hp:7 count:2\ngm /undo", "1* 2* 3*"),
        ("gm /character add name:Goblin hp:7 count:2 hidden:true", "1* 2* 3* 4* 5*"),
        ('gm /character add "name:Goblin 1" hp:7', "2* 3* 4* 1"),
        ('sam /character add "name:Goblin 2" hp:7\nhidden sam Renamed', "3* 4* 5* 2"),
        ('gm /character edit target:Ilse "name:Goblin 1"', "1 2* 3* 4*"),
        ('gm /character edit "target:Goblin 3" hidden:false\nsees sam Goblin 1\nhidden sam Goblin 3', "2* 3* 1"),
        ('gm /character edit "target:Goblin 2-3" hidden:false', "3* 1 2"),
        ('gm /character edit "target:Goblin 3" hidden:false "name:Goblin 9"', "10* 11* 9"),
        ('refused gm /character add "name:Goblin 2" hp:7 hidden:true', "1* 2* 3*"),
    ],
)
async def test_hidden_npcs_are_numbered_last(table, script, expected):
    await table.run_script(HIDDEN_GOBLINS + script)
    assert get_goblin_suffixes(table) == expected.split()


async def test_hiding_and_revealing_npc_preserves_number(table):
    await table.run_script("""
        gm /character add name:Goblin hp:7 count:3
        gm /character edit "target:Goblin 2" hidden:true
        gm /character edit "target:Goblin 2" hidden:false
    """)
    assert get_goblin_suffixes(table) == ["1", "2", "3"]


async def test_explicit_numeric_suffix_is_preserved(table):
    await table.run_script("""
        gm /character add "name:Goblin 731" hp:7 hidden:true
        gm /character add name:Goblin hp:7 count:2
        gm /character edit "target:Goblin 731" hidden:false
    """)
    assert get_goblin_suffixes(table) == ["731", "1", "2"]


async def test_an_import_numbers_visible_rows_first(table):
    table.files["g.csv"] = b"name,hp,hidden\nGoblin 1,7,no\nGoblin 2,8,yes\nGoblin 3,9,no"
    await table.run_script(
        'gm /character import file:g.csv\nprivate Goblin 3 to Goblin 2\ngm [Confirm]\n? "Goblin 2" hp=9'
    )
    assert get_goblin_suffixes(table) == ["1", "3*", "2"]


async def test_an_import_that_reveals_an_npc_renumbers_it(table):
    table.files["g.csv"] = b"name,hp,hidden\nGoblin 2,7,no"
    await table.run_script(
        HIDDEN_GOBLINS + "gm /character import file:g.csv\nprivate Goblin 2 to Goblin 1\ngm [Confirm]"
    )
    assert get_goblin_suffixes(table) == ["2*", "1", "3*"]


PUBLIC_COMMANDS = [
    "gm /character add name:Goblin hp:7 count:2",
    'gm /character add "name:Goblin {number}" hp:7',
    'sam /character add "name:goblin {number}" hp:7',
    'sam /character edit target:Brann "name:Goblin {number}"',
    "sam /character add name:Spy hp:7",
    "sam /character import file:own.csv",
    'sam /hit "target:Goblin {number}" damage:2',
    'sam /hit "target:gob 1-{number}" damage:1',
    "sam /status",
    "reveal",
    "hide",
]


@pytest.mark.parametrize("seed", range(3))
async def test_hidden_name_collisions_do_not_change_player_view(server, seed):
    views = []
    for has_extra_hidden_npcs in (False, True):
        random = Random(seed)
        table = ScenarioRunner(server)
        await table.run_script(PARTY_SCRIPT.format(rules="5e"))
        if has_extra_hidden_npcs:
            await table.run_script("gm /character add name:Spy hp:99 hidden:true")
        for _ in range(16):
            command = random.choice(PUBLIC_COMMANDS)
            number = random.randint(1, 6)
            adds_hidden = random.random() < 0.4
            if has_extra_hidden_npcs and adds_hidden:
                await table.run_script("gm /character add name:Goblin hp:99 count:2 hidden:true")
            table.files["own.csv"] = f"name,hp\nGoblin {number},9".encode()
            if command == "reveal":
                await table.run_script("gm /character add name:Goblin hp:7 count:2 hidden:true")
            if command in ("reveal", "hide"):
                characters = table.campaign.game.characters.values()
                common_npcs = [character for character in characters if character.is_npc and character.max_hp == 7]
                if not common_npcs:
                    continue
                command = f'gm /character edit "target:{common_npcs[-1].name}" hidden:{str(command == "hide").lower()}'
            await table.run_script(command.format(number=number))
            if "import" in command and not table.was_refused:
                await table.run_script("sam [Confirm]")
        await table.run_script("sam /status")
        views.append(table.get_normalized_view("sam"))
    assert views[0] == views[1]
