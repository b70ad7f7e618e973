"""The injury_bonus setting, and the import of tables that depend on it."""

import pytest

from tests.support.exports import encode_with_checksum, export_state

TABLE_FILE = b"""d6,Result,Heals,Out for,Dies in
-1 or less,Numb,,,
0-4,Grazed,1d4,,
5-8,Cut,,,
9-12,Gutted,,1 hour,1d6+2 rounds
13+,Maimed,,,
"""
RULESET_KEYS = ["5e", "lingering", "pf2e"]


async def start_campaign(table, bonus, rules="5e", *, uses_custom_table=True):
    table.files["t.csv"] = TABLE_FILE
    await table.run_script(f"""
        gm /campaign start rules:{rules}
        gm /character add name:Ode hp:{3 if rules == "archive" else 20} player:@sam
        gm /campaign set setting:injury_bonus "value:{bonus}"
    """)
    if uses_custom_table:
        await table.run_script("gm /table import file:t.csv\ngm /campaign set setting:injury_table value:t")


@pytest.mark.parametrize("rules", RULESET_KEYS)
@pytest.mark.parametrize(
    ("bonus", "expected_key"),
    [("none", "grazed"), ("overkill", "gutted"), ("-overkill", "numb"), ("injuries", "grazed")],
)
async def test_bonus_selects_the_row(empty_table, rules, bonus, expected_key):
    await start_campaign(empty_table, bonus, rules)
    await empty_table.run_script(f"gm /hit target:Ode damage:28 dice:4\n? Ode injuries={expected_key}")


async def test_unrevealed_injuries_count_in_secret(empty_table):
    await start_campaign(empty_table, "Overkill + injuries")
    await empty_table.run_script("""
        gm /injury roll target:Ode dice:4
        gm /injury roll target:Ode dice:4
        ? Ode injuries=grazed,cut
        gm /hit target:Ode damage:29 dice:2
        ? Ode injuries=grazed,cut,maimed
        gm [Reveal]
        sees sam Maimed
        sees gm 11 = 13
        hidden sam 11 = 13
        hidden sam Grazed
    """)


async def test_choose_and_reroll_keep_the_bonus(empty_table):
    await start_campaign(empty_table, "overkill")
    await empty_table.run_script("gm /hit target:Ode damage:35 dice:1\ngm [Choose]")
    await empty_table.select_option("gm", "numb")
    await empty_table.run_script("""
        ? Ode injuries=numb
        gm [Reroll]
        ? Ode injuries=maimed
    """)


async def test_adjustment_recomputes_the_bonus_with_the_same_die(empty_table):
    await start_campaign(empty_table, "overkill")
    await empty_table.run_script("""
        gm /hit target:Ode damage:30 dice:3
        ? Ode injuries=maimed
        gm /adjust target:Ode change:22
        ? Ode injuries=cut
    """)


async def test_effect_tick_has_overkill(empty_table):
    await start_campaign(empty_table, "overkill")
    await empty_table.run_script("""
        gm /hit target:Ode damage:19
        gm /effect add target:Ode name:Acid damage:15
        gm /round
        ? Ode injuries=maimed
    """)


async def test_bonus_applies_to_a_custom_table_but_not_to_the_injury_save(empty_table):
    await start_campaign(empty_table, "overkill", "fortitude")
    await empty_table.run_script("gm /hit target:Ode damage:25 dice:15,2,4\n? Ode injuries=gutted")


@pytest.mark.parametrize(
    ("rules", "command", "expected_breakdown"),
    [
        ("lingering", "/hit target:Ode damage:25 dice:1", "5 = 6"),
        ("mixed", "/hit target:Ode damage:25 dice:2", "margin"),
        ("archive", "/hit target:Ode damage:5\ngm /injury roll target:Ode lethal:false dice:17", "2 = 19"),
    ],
)
async def test_bonus_applies_to_builtin_tables(empty_table, rules, command, expected_breakdown):
    await start_campaign(empty_table, "overkill", rules, uses_custom_table=False)
    await empty_table.run_script(f"gm {command}\nsees gm {expected_breakdown}\nhidden sam {expected_breakdown}")


@pytest.mark.parametrize(
    ("value", "expected_error"), [("overkill, luck", "luck"), ("overkill, -overkill", "twice"), ("2", "has no")]
)
async def test_invalid_bonus_is_rejected(empty_table, value, expected_error):
    await start_campaign(empty_table, "minus overkill and injuries", uses_custom_table=False)
    await empty_table.run_script(
        f'refused gm /campaign set setting:injury_bonus "value:{value}"\nsays {expected_error}'
    )
    assert (await export_state(empty_table))["settings"]["injury_bonus"] == "-overkill, injuries"


async def test_import_warns_of_inactive_columns_and_table_roll_rolls_them(empty_table):
    await start_campaign(empty_table, "none")
    await empty_table.run_script("""
        gm /table import file:t.csv
        says work only in the osr rules, not in 5e: dies in, out for, heals
        says only a bonus reaches 9+
        gm /table roll name:t dice:6,3 bonus:4
        says Out for 1 hour
        says Dies in 5 rounds
    """)


async def test_osr_rolls_a_column_once_and_records_no_injury_for_healing(empty_table):
    await start_campaign(empty_table, "overkill", "osr", uses_custom_table=False)
    empty_table.files["t.csv"] = (
        b"d6,Result,Heals,Dies in\n2 or less,Rallies for 1d4 HP,d4,\n"
        b"3+,Loses 1d6 teeth and dies in 1d4 + 1 minutes,,(1d4+1) x 10 rounds\n"
    )
    await empty_table.run_script("""
        gm /table import file:t.csv
        gm /campaign set setting:injury_table value:t
        gm /hit target:Ode damage:20 dice:2,3
        ? Ode hp=3 injuries=
        gm /hit target:Ode damage:5 dice:1,6,2
        says Loses 6 (1d6) teeth and dies in 1d4 + 1 minutes
        says Dies in 3 minutes
        ? Ode status=dying
    """)


async def test_open_ranges_and_columns_survive_an_export(empty_table):
    await start_campaign(empty_table, "overkill")
    exported_state = await export_state(empty_table)
    empty_table.files["c.json"] = empty_table.get_attachment()
    await empty_table.run_script("""
        gm /campaign import file:c.json
        gm [Confirm]
        gm /table list name:t
        says -1 or less
        says 13+
    """)
    assert (await export_state(empty_table))["tables"] == exported_state["tables"]


@pytest.mark.parametrize(
    ("fields", "expected_error"),
    [
        ({"dies_in": {"count": "soon", "unit": "rounds"}}, "column dies in"),
        ({"out_for": {"count": "1", "unit": "ages"}}, "column out for"),
        ({"heals": "lots"}, "column heals"),
    ],
)
async def test_export_with_an_invalid_column_is_rejected(empty_table, fields, expected_error):
    await start_campaign(empty_table, "overkill")
    document = await export_state(empty_table)
    document["tables"][0]["rows"][0] |= fields
    empty_table.files["c.json"] = encode_with_checksum(document)
    await empty_table.run_script(f"refused gm /campaign import file:c.json\nsays {expected_error}")
