"""House rules as a GM and two players use them, with the example injury table from the docs."""

import re
from pathlib import Path

import pytest

from tests.support.help_pages import fetch_topic_commands
from tests.support.scenario_runner import ScenarioRunner
from tests.support.scenario_scripts import PARTY_SCRIPT

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
RULESET_KEYS = ["5e", "lingering", "pf2e", "fortitude", "mixed"]
IMPORT_TABLE = "gm /table import file:wounds.md name:Wounds\n"
SELECT_TABLE = "gm /campaign set setting:injury_table value:Wounds\n"


async def start_campaign(table, rules="5e", script=IMPORT_TABLE + SELECT_TABLE):
    table.files["wounds.md"] = (DOCS_DIRECTORY / "examples/wounds.md").read_bytes()
    await table.run_script(PARTY_SCRIPT.format(rules=rules).replace(" con:14 fort:4", "") + script)
    return table


async def test_documented_house_rules_example_runs(empty_table):
    documented_commands = re.findall(r"^ +(/.*)", (DOCS_DIRECTORY / "house-rules.md").read_text(encoding="utf-8"), re.M)
    await start_campaign(empty_table, script="\n".join(f"gm {line}" for line in documented_commands))
    await empty_table.run_script("""
        gm /hit target:Brann damage:1 critical:true dice:2
        ? Brann hp=19 max_hp=19 injuries=bruised_lung
        gm /hit target:Brann damage:19 dice:3
        sam /deathsave dice:4
        gm /heal target:Brann amount:20 source:spell
        ? Brann injuries=bruised_lung failures=1
        gm /rest short
        ? Brann injuries=bruised_lung failures=1
        gm /rest long
        ? Brann hp=23 injuries= failures=0
    """)


async def test_table_import_reports_row_effects_and_text_only_rows(empty_table):
    await start_campaign(empty_table, script=IMPORT_TABLE)
    for expected_text in (
        "−4 max HP",
        "Lasts 3 long rests",
        "DC 15 or a spell that heals 20+",
        "On the left leg",
        "Fatal",
    ):
        assert expected_text in empty_table.response_text
    empty_table.files["t.csv"] = b"d2,Injury,Effect\n1,Ribs,Maximum HP is reduced by 4\n2,Limp,Until a long rest\n"
    await empty_table.run_script(
        "unsaid only in their text\ngm /table import file:t.csv\n"
        "says HP only in their text: Ribs\nsays a rest only in their text: Limp"
    )
    await empty_table.run_script("gm /campaign set setting:injury_table value:t\ngm /injury roll target:Brann dice:1")
    await empty_table.run_script("? Brann max_hp=23 injuries=ribs")


@pytest.mark.parametrize("rules", RULESET_KEYS)
async def test_rests_sessions_and_checks_end_injuries(empty_table, rules):
    await start_campaign(empty_table, rules)
    await empty_table.run_script("""
        gm /injury add target:Brann injury:split_brow dice:1
        gm /heal target:Brann amount:1 source:potion
        gm /injury add target:Brann injury:bruised_lung
        gm /injury add target:Brann injury:wrenched_elbow
        gm /injury add target:Brann injury:bad_knee
        gm /time span:2d
        ? Brann injuries=split_brow,bruised_lung,wrenched_elbow,bad_knee
        gm /rest short
        ? Brann injuries=bruised_lung,wrenched_elbow,bad_knee
        gm /rest long
        gm /session end
        gm /rest long
        ? Brann max_hp=23 injuries=wrenched_elbow,bad_knee
        gm /session end
        gm /rest long
        ? Brann injuries=
        gm /injury add target:Brann injury:wrenched_elbow
        refused ada /treat target:Brann injury:wrenched_elbow dice:20
        gm /injury reveal target:Brann
        ada /treat target:Brann injury:wrenched_elbow bonus:2 dice:12
        refused ada /treat target:Brann injury:wrenched_elbow dice:20
        gm /time span:1h
        ada /treat target:Brann injury:wrenched_elbow bonus:2 dice:13
        ? Brann injuries=
    """)


async def test_table_removal_requires_confirmation_and_keeps_injury_commands(empty_table):
    await start_campaign(empty_table, script=IMPORT_TABLE)
    unavailable_commands_script = "refused gm /session end\nrefused gm /treat target:Brann\n"
    await empty_table.run_script(unavailable_commands_script)
    assert "treat" not in await fetch_topic_commands(empty_table, "gm", "Between fights")
    await empty_table.run_script(SELECT_TABLE)
    assert {"treat", "session end"} <= set(await fetch_topic_commands(empty_table, "gm", "Between fights"))
    await empty_table.run_script(f"""
        gm /injury add target:Brann injury:bad_knee
        gm /table remove name:Wounds
        private Remove Wounds?
        gm /injury add target:Brann injury:wrenched_elbow
        gm [Confirm]
        refused gm /table roll name:Wounds
        gm /hit target:Ilse damage:10
        ? Ilse injuries=
        restart
        gm /treat target:Brann dice:15
        gm /session end
        gm /session end
        ? Brann injuries=
        {unavailable_commands_script}
    """)


async def test_player_sheet_shows_only_revealed_injuries(empty_table):
    await start_campaign(empty_table)
    await empty_table.run_script(
        "gm /injury add target:Brann injury:bad_knee\nsam /status target:Brann\nhidden sam speed"
    )
    await empty_table.run_script(
        "gm /injury reveal target:Brann\nsam /status target:Brann\nsays −10 speed\nsays Cannot dash"
    )
    await empty_table.run_script("says left leg\nunsaid more session\ngm /status target:Brann\nsays 2 more sessions")


async def test_each_part_is_marked_on_the_body_chart(empty_table):
    parts = ["head", "face", "nose", "torso", "eye", "ear", "lung", "arm", "hand", "leg", "left foot"]
    rows = "".join(f"{number},Cut{number},{part}\n" for number, part in enumerate([*parts, ""], 1))
    empty_table.files["t.csv"] = f"d12,Injury,Part\n{rows}".encode()
    await start_campaign(empty_table, script="gm /table import file:t.csv name:Wounds\n" + SELECT_TABLE)
    charts = []
    for number in range(1, 13):
        await empty_table.run_script(f"gm /injury roll target:Brann dice:{number}\ngm /status target:Brann")
        charts.append(empty_table.get_responses()[0].attachments and empty_table.get_attachment())
        await empty_table.run_script("gm /undo")
    assert [part for part, chart in zip(parts, charts, strict=False) if not chart or chart == charts[-1]] == []


@pytest.mark.parametrize(
    ("rules", "setting", "value", "choices"),
    [
        ("5e", "injury_table", "Wounds; fire: Burns", "You have: Wounds"),
        ("5e", "injury_table", "lava: Wounds", "fire"),
        ("5e", "injury_table", "fire: Wounds; fire: Wounds", "Two tables"),
        ("5e", "injury_on", "drop, fumble", "drop, critical, massive"),
        ("5e", "secret_saves", "player", "owner"),
        ("5e", "clear_failures", "never", "rest"),
        ("mixed", "injury_on", "critical", "They have"),
        ("lingering", "drop_exhaustion", "true", "They have"),
        ("archive", "injury_table", "Wounds", "They have"),
    ],
)
async def test_invalid_setting_error_lists_choices(empty_table, rules, setting, value, choices):
    await start_campaign(empty_table, rules, IMPORT_TABLE)
    await empty_table.run_script(f'refused gm /campaign set setting:{setting} "value:{value}"\nsays {choices}')


async def test_rules_lists_non_default_settings_first(empty_table):
    await start_campaign(empty_table, script="sam /rules\nunsaid differs\n" + IMPORT_TABLE + SELECT_TABLE)
    await empty_table.run_script(
        "gm /campaign set setting:drop_exhaustion value:true\ngm /rules\nsays differs\nsays Wounds"
    )
    await empty_table.run_script("sam /rules\nsays drop_exhaustion\nunsaid secret_saves\nsam /rules topic:settings")
    await empty_table.run_script("hidden sam Wounds**")


async def test_drop_exhaustion_applies_only_on_drop_to_zero(empty_table):
    await start_campaign(empty_table, script="gm /campaign set setting:drop_exhaustion value:true")
    await empty_table.run_script("gm /hit target:Brann damage:23\ngm /hit target:Brann damage:1\n? Brann exhaustion=1")
    await empty_table.run_script("gm /heal target:Brann amount:1\ngm /hit target:Brann damage:1\n? Brann exhaustion=2")


async def test_only_5e_saves_accept_bonus_and_advantage(empty_table, server):
    save = "sam /deathsave bonus:3 advantage:true dice:2,7"
    await start_campaign(empty_table, script=f"gm /hit target:Brann damage:23\n{save}\n? Brann successes=1 failures=0")
    await start_campaign(
        ScenarioRunner(server), "lingering", f"gm /hit target:Brann damage:23 dice:100\nrefused {save}"
    )


async def collect_variant_views(server, rules, script, *variants):
    """Run `script` once for each of `variants` and return the views of ada, who does not own Brann."""
    views = []
    for variant in variants:
        server.rng.seed(1)
        table = await start_campaign(ScenarioRunner(server), rules, script.format(*variant))
        await table.run_script("ada /status\nada /status target:Brann\nada /odds target:Brann\nada /history\nada /help")
        views.append(table.get_normalized_view("ada"))
    return views


async def test_player_view_is_independent_of_rolled_row(server, env):
    script = IMPORT_TABLE + SELECT_TABLE + "gm /hit target:Brann damage:23 dice:{}"
    first, *others = await collect_variant_views(server, "5e", script, [1], [3], [5], [7])
    assert others == [first] * 3


@pytest.mark.parametrize("rules", ["5e", "lingering", "mixed", "pf2e"])
async def test_save_result_is_visible_only_to_owner(server, env, rules):
    script = """
        gm /campaign set setting:secret_saves value:owner
        gm /down target:Brann
        refused ada /deathsave target:Brann
        sam /deathsave dice:{0}
        private d20 ({0}, typed)
        sam /status target:Brann
        sam /odds target:Brann
        gm /round
    """
    failed, succeeded = await collect_variant_views(server, rules, script, [3], [17])
    assert failed == succeeded


async def test_stable_and_unconfirmed_states_are_hidden_from_other_players(server, env):
    save = "sam /deathsave dice:{0}\n"
    script = "gm /campaign set setting:secret_saves value:owner\ngm /down target:Brann\n"
    script += f"{save}gm /round\n{save}gm /round\nsam /deathsave dice:{{1}}\nsam /status"
    stable, *others = await collect_variant_views(server, "5e", script, (12, 12), (12, 3), (3, 3))
    assert others == [stable] * 2


async def test_injury_from_secret_save_is_hidden(server, env):
    script = f"""{IMPORT_TABLE}{SELECT_TABLE}
        gm /campaign set setting:secret_saves value:owner
        gm /campaign set setting:injury_on value:failed_save
        gm /down target:Brann
        refused sam /deathsave dice:3,7
        gm /deathsave dice:{{0}}
    """
    injured, uninjured = await collect_variant_views(server, "5e", script, ("3,3",), ("17",))
    assert injured == uninjured


async def test_owner_odds_include_secret_save_results(empty_table):
    await start_campaign(
        empty_table, script="gm /campaign set setting:secret_saves value:owner\ngm /hit target:Brann damage:23"
    )
    await empty_table.run_script("sam /deathsave dice:1")
    # After two failures, survival needs a 20 or three successes: 1 − (0.05 + 0.025 + 0.0125 + 0.125).
    assert re.search(r"78\.[78]%", await empty_table.run_script("sam /odds target:Brann"))
    # Other members know only that one save was not a 20: the initial 40.4875% divided by 0.95.
    await empty_table.run_script("ada /odds target:Brann\nsays 42.6%")
    await empty_table.run_script("gm /campaign set setting:secret_saves value:true\nsam /odds target:Brann\nsays 42.6%")
    await empty_table.run_script("gm /round\nrefused sam /deathsave dice:20")


async def test_export_includes_tables_settings_and_countdowns(empty_table, server):
    await start_campaign(empty_table)
    await empty_table.run_script("""
        gm /campaign set setting:injury_on value:massive
        gm /injury add target:Brann injury:wrenched_elbow
        gm /injury add target:Brann injury:bad_knee
        gm /rest long
        gm /session end
        gm /campaign export
    """)
    other_guild_table = ScenarioRunner(server)
    other_guild_table.files["c.json"] = empty_table.get_attachment()
    await other_guild_table.run_script("""
        gm /campaign import file:c.json
        gm [Confirm]
        gm /session end
        gm /rest long
        ? Brann injuries=wrenched_elbow
        gm /rest long
        gm /hit target:Brann damage:12 dice:2
        ? Brann max_hp=19 injuries=bruised_lung
    """)


async def test_a_table_stored_by_format_1_is_still_rolled(empty_table):
    empty_table.files["c.json"] = (DOCS_DIRECTORY.parent / "tests/storage/formats/1/5e.json").read_bytes()
    await empty_table.run_script("""
        gm /campaign import file:c.json
        gm [Confirm]
        gm /character add name:Newcomer hp:10 player:@sam
        gm /hit target:Newcomer damage:10
        sees sam Injury
        gm /table list
        says the injury table
        gm /campaign set setting:injury_table "value:mishaps; fire: mishaps"
        says Mishaps; fire: Mishaps
    """)


@pytest.mark.parametrize("rules", ["5e", "lingering", "pf2e"])
async def test_owner_save_does_not_leak_fatal_row(server, env, rules):
    views = []
    for row in (1, 7):
        server.rng.seed(1)
        table = await start_campaign(ScenarioRunner(server), rules)
        await table.run_script(f"""
            gm /campaign set setting:secret_saves value:owner
            gm /hit target:Brann damage:25 dice:{row}
            sam /deathsave dice:4
            private d20 (4, typed)
            sam /status target:Brann
        """)
        views.append(table.get_normalized_view("sam"))
    assert views[0] == views[1]


@pytest.mark.parametrize("rules", ["5e", "pf2e"])
async def test_lethal_save_is_hidden_from_owner_until_confirm(empty_table, rules):
    await start_campaign(
        empty_table, rules, "gm /campaign set setting:secret_saves value:owner\ngm /hit target:Brann damage:23"
    )
    await empty_table.run_script("""
        sam /deathsave dice:4
        gm /round
        sam /deathsave dice:1
        private The GM must confirm
        unsaid d20
        unsaid failure
        ? Brann status=dying
        gm /pending
        gm [Confirm]
        ? Brann status=dead
    """)


@pytest.mark.parametrize(("rules", "option"), [("lingering", "medic:true"), ("pf2e", "dc:20")])
async def test_treat_rejects_options_unused_by_row(empty_table, rules, option):
    await start_campaign(empty_table, rules)
    await empty_table.run_script(f"""
        gm /injury add target:Brann injury:wrenched_elbow
        gm /injury reveal target:Brann
        refused ada /treat target:Brann injury:wrenched_elbow {option}
        says Leave {option.split(":")[0]} out
        ada /treat target:Brann injury:wrenched_elbow dice:15
        ? Brann injuries=
    """)


async def test_first_import_shows_player_name(empty_table):
    empty_table.files["me.csv"] = b"name,max hp\nWren,9\n"
    await empty_table.run_script("gm /campaign start\nsam /character import file:me.csv\nsays played by sam")


async def test_lethal_save_and_fatal_row_are_confirmed_independently(empty_table):
    await start_campaign(empty_table)
    await empty_table.run_script("""
        gm /campaign set setting:secret_saves value:owner
        gm /hit target:Brann damage:25 dice:1
        gm /deathsave dice:1
        gm /deathsave dice:1
        ? Brann status=dying failures=3
        gm /injury remove target:Brann injury:stopped_heart
        refused gm /round
        gm [Confirm]
        ? Brann status=dead injuries=
    """)
