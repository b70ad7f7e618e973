"""The value of `mending` in campaigns that are not new `mixed` ones."""

from pathlib import Path

import pytest

FRACTURE_OUTLASTS_A_YEAR = """
    gm /character add name:Tester hp:30
    gm /injury add target:Tester injury:broken_appendage dice:5
    gm /time span:1y
    ? Tester injuries=broken_appendage
"""


async def test_fractures_stay_in_fortitude(empty_table):
    await empty_table.run_script(f"gm /campaign start rules:fortitude\n{FRACTURE_OUTLASTS_A_YEAR}")


@pytest.mark.parametrize("export_path", ["1/mixed.json", "2/mid-fight/mixed.json"])
async def test_older_export_disables_mending(empty_table, export_path):
    empty_table.files["c.json"] = (Path(__file__).parents[1] / "storage/formats" / export_path).read_bytes()
    await empty_table.run_script(
        "gm /campaign start rules:mixed\ngm /campaign import file:c.json\ngm [Confirm]\n"
        "gm /rules topic:settings\nsays '`mending` **false**'"
    )
