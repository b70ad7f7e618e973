"""A roster import omits and reports the defences that have no effect in the campaign's ruleset."""

import pytest

ROSTER_CSV = b"name,hp,resist,immune\nShade,30,precision 5; fire 2,critical hits; cold"


@pytest.mark.parametrize(
    ("ruleset", "omitted_kind", "expected_resist", "expected_immune"),
    [
        ("pf2e", "resist", ("fire 2",), ("critical hits", "cold")),
        ("5e", "immune", ("precision 5", "fire 2"), ("cold",)),
    ],
)
async def test_import_omits_unsupported_defences(empty_table, ruleset, omitted_kind, expected_resist, expected_immune):
    empty_table.files["shade.csv"] = ROSTER_CSV
    await empty_table.run_script(f"""
        gm /campaign start rules:{ruleset}
        gm /character import file:shade.csv
        private Left out of {omitted_kind}
        gm [Confirm]
    """)
    (character,) = empty_table.campaign.game.characters.values()
    assert (character.resist, character.immune) == (expected_resist, expected_immune)
