"""Saves and traits in campaign exports, and the roster columns of the traits that are stored as stats."""

from tests.support.exports import encode_with_checksum, export_campaign, export_state

SETUP = """
gm /campaign start rules:pf2e
gm /character add name:Mira hp:30 player:@sam "saves:ref +7, fort +4" "traits:diehard, ferocity, shield 5/20"
"""


async def test_campaign_import_restores_saves_and_traits(empty_table):
    await empty_table.run_script(SETUP)
    empty_table.files["c.json"] = await export_campaign(empty_table)
    await empty_table.run_script(
        'gm /character edit target:Mira traits:none "saves:ref 0, fort 0"\n'
        "gm /campaign import file:c.json\ngm [Confirm]"
    )
    (character,) = (await export_state(empty_table))["characters"]
    assert (character["saves"], character["fort"]) == ({"ref": 7}, 4)
    assert (character["traits"], character["diehard"]) == (["ferocity", "shield 5/20"], True)


async def test_campaign_import_rejects_a_trait_with_missing_arguments(empty_table):
    await empty_table.run_script(SETUP)
    document = await export_state(empty_table)
    document["characters"][0]["traits"] = ["shield 5"]
    empty_table.files["c.json"] = encode_with_checksum(document)
    await empty_table.run_script("refused gm /campaign import file:c.json\nsays takes Hardness and HP")


async def test_staff_column_sets_a_trait_that_the_traits_option_replaces(empty_table):
    empty_table.files["roster.csv"] = b"name,max_hp,staff\nMira,3,yes\n"
    await empty_table.run_script(
        "gm /campaign start rules:archive\ngm /character import file:roster.csv\ngm [Confirm]\n? Mira staff=True\n"
        "gm /character edit target:Mira traits:synthetic\n? Mira staff=False synthetic=True"
    )
