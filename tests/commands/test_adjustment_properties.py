"""Property tests of hit adjustments over seeded random games. TEST_SEED_COUNT sets the number of seeds."""

import os
from collections import Counter
from random import Random

import pytest

from tests.support.adjustment_model import CHARACTER_NAMES, RULESETS_WITH_HP, Command, RecordedGame
from tests.support.command_templates import UNOBSERVABLE_INJURIES
from tests.support.exports import export_state

pytestmark = [
    pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEED_COUNT", "1")))),
    pytest.mark.parametrize("rules", RULESETS_WITH_HP),
]

GM_CHANGES = ("half", "miss", "double", "1 hp", "-3", "-1d10", "9 fire", "60")
PLAYER_CHANGES = ("half", "miss", "-3", "-1d10")
SECRET_COMMANDS = """
gm /hit target:Lurker damage:{amount}
gm /adjust target:Lurker change:{amount}
gm /heal target:Lurker amount:{amount} source:spell
gm /character edit target:Ogre immune:acid vulnerable:cold,poison
gm /injury add target:Brann injury:{injury}
gm /injury add target:Ogre injury:{injury}
gm /effect add target:Brann name:Hex secret:true "duration:{amount} rounds" note:Whispers
gm /effect add target:Brann,Ogre name:Hunted secret:true source:Lurker concentration:true
gm /effect add target:Lurker name:Watched source:Ogre concentration:true
gm /effect add target:Ilse name:Haunted secret:true concentration:true
gm /effect add target:Lurker name:Burning damage:1
""".strip().splitlines()


async def start_game(server, rules, seed, **options):
    """Return a game that has had one hit, with a turn order for every second `seed`."""
    game = await RecordedGame(server, rules, f"{rules}{seed}", **options).start()
    if (seed + RULESETS_WITH_HP.index(rules)) % 2:
        await game.add_turn_order()
    await game.play_step(game.generate_hit(Random(game.seed), ["Brann"]))
    return game


async def assert_same_characters(game, fresh_game):
    actual, expected = await game.export_character_fields(), await fresh_game.export_character_fields()
    differences = [
        f"{key}: {actual.get(key)}, expected {expected.get(key)}"
        for key in actual | expected
        if actual.get(key) != expected.get(key)
    ]
    assert not differences, "\n".join([game.format_transcript(), *differences])


async def fetch_record_counts(game):
    """Return the line with the hits taken and times dropped of each character's record."""
    texts = [await game.table.run_script(f"gm /history target:{name}") for name in CHARACTER_NAMES]
    return [next(line for line in text.splitlines() if "Hits taken" in line) for text in texts]


async def test_adjusted_game_equals_fresh_game_with_corrected_hit(server, rules, seed):
    game = await start_game(server, rules, seed, has_constant_faces=True)
    rng = Random(f"equivalence {game.seed}")
    accepted_count = compared_count = 0
    for _ in range(5):
        await game.play_random_steps(rng, 4)
        previous_steps = game.steps
        if await game.apply_adjustment(game.generate_adjustment(rng)):
            accepted_count += 1
            fresh_game = await game.replay_in_new_campaign()
            # A drop or a death can change the turn order, but the turns that others have since taken stand.
            is_comparable = game.has_same_turns(fresh_game)
            if is_comparable:
                await assert_same_characters(game, fresh_game)
                assert await fetch_record_counts(game) == await fetch_record_counts(fresh_game), (
                    game.format_transcript()
                )
                compared_count += 1
            if rng.random() < 0.2 or not is_comparable:
                await game.undo_to(previous_steps)
    assert accepted_count >= 3, game.format_transcript()
    assert compared_count >= 2, game.format_transcript()


async def test_adjusting_and_undoing_is_identity(server, rules, seed):
    game = await start_game(server, rules, seed)
    rng = Random(f"identity {game.seed}")
    accepted_count = 0
    for _ in range(6):
        await game.play_random_steps(rng, 3)
        hit = rng.choice(game.hits[-3:])
        name = rng.choice(hit.targets).name
        command = f'gm /adjust target:{name} "change:{rng.choice(GM_CHANGES)}"'
        original_state = await export_state(game.table)
        if rng.random() < 0.5:
            is_accepted = await game.run_line(command)
        else:
            adjustment = game.generate_adjustment(rng)
            is_accepted = await game.submit_adjustment("gm", adjustment.hit, adjustment.fields)
        adjusted_state = await export_state(game.table)
        if not is_accepted:
            assert adjusted_state == original_state, game.format_transcript()
            continue
        accepted_count += 1
        for line, expected_state in ("undo", original_state), ("redo", adjusted_state), ("undo", original_state):
            await game.run_line(f"gm /{line}")
            assert await export_state(game.table) == expected_state, game.format_transcript()
    assert accepted_count >= 3, game.format_transcript()
    await assert_same_characters(game, await game.replay_in_new_campaign())


async def test_secrets_do_not_change_player_view_of_adjustments(server, rules, seed):
    games = []
    for has_secrets in (False, True):
        game = await start_game(server, rules, seed)
        games.append(game)
        rng = Random(f"secrecy {game.seed}")
        await game.run_line("gm /board")
        if has_secrets:
            await game.run_line("gm /character add name:Lurker hp:500 hidden:true")
        accepted_count = 0
        for _ in range(6):
            await game.play_step(game.generate_hit(rng))
            await game.play_step(game.generate_step(rng))
            for template in rng.sample(SECRET_COMMANDS, 2):
                line = template.format(amount=rng.randint(1, 9), injury=UNOBSERVABLE_INJURIES.get(rules, "none"))
                if has_secrets:
                    await game.run_line(line)
            member_name = rng.choice(["gm", "sam"])
            if adjustment := game.generate_adjustment(rng, member_name=member_name):
                accepted_count += await game.apply_adjustment(adjustment, member_name)
            name = rng.choice([*CHARACTER_NAMES, "Lurker"])
            await game.run_line(f"sam /adjust target:{name} change:{rng.choice(PLAYER_CHANGES)}")
        await game.run_line("sam /status\nsam /status target:Brann\nsam /status target:Ogre\nsam /history")
        assert accepted_count >= 2, game.format_transcript()
    plain_view, secret_view = (Counter(game.table.get_normalized_view("sam")) for game in games)
    assert list(plain_view - secret_view) == list(secret_view - plain_view), games[1].format_transcript()


async def test_player_adjustments_never_roll_a_die_again(server, rules, seed):
    """Each step rolls its own faces, so a die that is rolled again or moved to another step changes the result."""
    game = await start_game(server, rules, seed)
    rng = Random(f"dice {game.seed}")
    await game.play_step(
        Command(next(game.step_keys), "gm /effect add target:Ilse name:Bless source:Brann concentration:true")
    )
    accepted_count = 0
    for _ in range(5):
        await game.play_step(game.generate_hit(rng, ["Brann"]))
        await game.play_random_steps(rng, 2)
        adjustment = game.generate_adjustment(rng, member_name="sam")
        previous_steps = game.steps
        if adjustment is None or not await game.apply_adjustment(adjustment, "sam"):
            continue
        assert not adjustment.target.is_adjusted, game.format_transcript()
        accepted_count += 1
        rolled_sides = game.dice.rolled_sides
        fresh_game = await game.replay_in_new_campaign()
        new_sides = Counter()
        for step_key, required_sides in fresh_game.rolled_sides_by_step.items():
            new_sides += required_sides - game.rolled_sides_by_step[step_key]
        # New dice differ between the games, and so may the dice that depend on them.
        if new_sides or not game.has_same_turns(fresh_game):
            await game.undo_to(previous_steps)
            continue
        assert not rolled_sides, game.format_transcript()
        await assert_same_characters(game, fresh_game)
        repeated_fields = {"Target": "Brann"} if len(adjustment.hit.targets) > 1 else {}
        assert not await game.submit_adjustment("sam", adjustment.hit, repeated_fields | {"Amount": "-1d10"})
        assert not game.dice.rolled_sides
    assert accepted_count >= 2, game.format_transcript()
