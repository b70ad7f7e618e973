"""Secret saves that cause an injury. Only the bleeding is public, not the save or the rolled row."""

import pytest

from tests.support.scenario_runner import ScenarioRunner, run_bot

INJURY_TABLE_CSV = (
    b"d3,Injury,Bleed,Penalty,Part,Duration\n1,Gash,3,,,\n2,Torn arm,3,-2 attacks,arm,2 rounds\n3,Bruise,,,,\n"
)
SETUP_SCRIPT = """
    gm /campaign start rules:{rules}
    gm /character add name:Ode hp:30 player:@sam
    gm /character add name:Pim hp:30 player:@ada
    gm /table import file:cuts.csv name:Cuts
    gm /campaign set setting:injury_table value:Cuts
    gm /campaign set setting:injury_on value:failed_save
    gm /campaign set setting:secret_saves value:{secret}
    gm /board
    gm /hit target:Ode damage:30
"""
PROBE_SCRIPT = """
    ada /status target:Ode
    ada /odds target:Ode
    gm /round
    gm /heal target:Ode amount:9 source:mundane
    gm /round
    gm /round
    ada /status target:Ode
    ada /history
    gm /fight end
"""
RULESET_KEYS = ["5e", "lingering", "pf2e"]


async def start_with_dying_character(server, rules, secret):
    server.rng.seed(1)
    table = ScenarioRunner(server)
    table.files["cuts.csv"] = INJURY_TABLE_CSV
    await table.run_script(SETUP_SCRIPT.format(rules=rules, secret=secret))
    return table


@pytest.mark.parametrize("rules", RULESET_KEYS)
@pytest.mark.parametrize(("dice_variants", "expects_bleeding"), [(("5,1", "3,2"), True), (("5,3", "10"), False)])
async def test_only_bleeding_is_public(sqlite, rules, dice_variants, expects_bleeding):
    views = []
    async with run_bot(sqlite) as server:
        for dice in dice_variants:
            table = await start_with_dying_character(server, rules, "true")
            await table.run_script(f"gm /deathsave target:Ode dice:{dice}{PROBE_SCRIPT}")
            assert bool(table.find_bleeding_labels(table.get_visible_text("ada"))) == expects_bleeding
            views.append(table.get_normalized_view("ada"))
    assert views[0] == views[1]


@pytest.mark.parametrize("rules", RULESET_KEYS)
async def test_bleeding_from_save_matches_bleeding_from_added_injury(sqlite, rules):
    sheets = []
    async with run_bot(sqlite) as server:
        for script in ("dice:5,1", "dice:10\ngm /injury add target:Ode injury:gash"):
            table = await start_with_dying_character(server, rules, "true")
            await table.run_script(f"gm /deathsave target:Ode {script}")
            sheets.append([await table.run_script(f"ada /{command} target:Ode") for command in ("status", "odds")])
    assert sheets[0] == sheets[1]


async def test_owner_sees_save_with_or_without_injury(sqlite):
    injury_counts = []
    async with run_bot(sqlite) as server:
        for face in (5, 6):
            table = await start_with_dying_character(server, "5e", "owner")
            await table.run_script(f"sam /deathsave dice:{face}\nprivate d20 ({face}, typed)\nhidden ada d20")
            injury_counts.append(len((await table.export_characters())[0]["injuries"]))
    assert injury_counts == [1, 0]


async def test_the_gm_can_reroll_a_save_that_injured(sqlite):
    async with run_bot(sqlite) as server:
        table = await start_with_dying_character(server, "5e", "true")
        await table.run_script("gm /deathsave target:Ode dice:5,1\n? Ode injuries=gash bleed=3 failures=1")
        await table.click_button("gm", "^Choose")
        await table.select_option("gm", "10")
        await table.run_script("? Ode injuries= bleed=0 failures=0")
        assert not table.find_bleeding_labels("\n".join(table.get_normalized_view("ada")))
