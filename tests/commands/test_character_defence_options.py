"""A misspelt defence in /character add or /character edit is refused in every ruleset."""

import pytest

from bot.rules import RULESETS


@pytest.mark.parametrize("rules", RULESETS)
async def test_a_misspelt_defence_is_refused(empty_table, rules):
    await empty_table.run_script(f"gm /campaign start rules:{rules}\ngm /character add name:Ode hp:20 player:@sam")
    for option in ("resist", "immune", "vulnerable"):
        await empty_table.run_script(f"""
            refused gm /character add name:Imp hp:9 {option}:fier
            private Did you mean fire
            refused gm /character edit target:Ode {option}:fier
            private Did you mean fire
        """)
    await empty_table.run_script("""
        gm /character edit target:Ode resist:[fier]
        gm /hit target:Ode "damage:8 [fier]"
        ? Ode hp=16
    """)


async def test_a_roster_preview_names_an_unknown_defence_type(table):
    table.files["p.csv"] = b"name,hp,resist\nImp,9,fier"
    await table.run_script("gm /character import file:p.csv\nprivate “fier” is not a damage type")
