"""The import, reimport and export of saves and traits through /character."""

import pytest

from tests.support.exports import encode_with_checksum, export_state
from tests.support.file_builders import encode_json

PATHBUILDER_BUILD = {"name": "Ash", "level": 1, "attributes": {"classhp": 10}, "feats": [["Diehard"]]}


def get_only_character(table):
    (character,) = table.campaign.game.characters.values()
    return character


async def test_preview_names_unsupported_saves_and_traits(empty_table):
    empty_table.files["a.csv"] = b"name,hp,dex save,will,traits\nAsh,30,5,2,evasion; ferocity"
    await empty_table.run_script("""
        gm /campaign start rules:5e
        gm /character import file:a.csv
        private do not use it: will save, ferocity
        private Dex save +5
        private evasion
        restart
        gm [Confirm]
    """)
    character = get_only_character(empty_table)
    assert (character.saves, character.traits) == ({"dex": 5}, ("evasion",))


async def test_sheet_reimport_keeps_traits_that_its_format_lacks(empty_table):
    empty_table.files["a.json"] = encode_json({"build": PATHBUILDER_BUILD})
    await empty_table.run_script("""
        gm /campaign start rules:pf2e
        gm /character add name:Ash hp:10 "traits:ally, ferocity, shield 5/20" "saves:will +3"
        gm /character import file:a.json
        private Loses ferocity
        gm [Confirm]
    """)
    character = get_only_character(empty_table)
    assert (character.saves, character.traits) == ({"will": 3}, ("ally", "shield 5/20"))
    assert character.ruleset_values["diehard"]


async def test_confirm_is_refused_after_overwritten_trait_changes(empty_table):
    empty_table.files["a.csv"] = b"name,hp,traits\nAsh,10,none"
    await empty_table.run_script("""
        gm /campaign start rules:5e
        gm /character add name:Ash hp:10
        gm /character import file:a.csv
        gm /character edit target:Ash traits:evasion
        refused gm [Confirm]
        says since that preview
    """)
    assert get_only_character(empty_table).traits == ("evasion",)


async def test_player_reimport_cannot_change_gm_only_trait(empty_table):
    empty_table.files["a.csv"] = b"name,hp,traits\nAsh,4,staff"
    await empty_table.run_script("""
        gm /campaign start rules:archive
        sam /character add name:Ash hp:4
        sam /character import file:a.csv
        private only the GM can change it: staff
        sam [Confirm]
    """)
    assert not get_only_character(empty_table).ruleset_values.get("staff")


async def test_export_round_trips_saves_and_traits(empty_table):
    await empty_table.run_script("""
        gm /campaign start rules:pf2e
        gm /character add name:Ash hp:10 "traits:ally, diehard, shield 5/20" "saves:fort +7, ref -1, will +3"
        gm /character export
    """)
    empty_table.files["a.csv"] = empty_table.get_attachment()
    await empty_table.run_script("""
        gm /character edit target:Ash traits:evasion "saves:fort 0, ref 0, will 0"
        gm /character import file:a.csv
        gm [Confirm]
        ? Ash fort=7
    """)
    character = get_only_character(empty_table)
    assert (character.saves, character.traits) == ({"ref": -1, "will": 3}, ("ally", "shield 5/20"))
    assert character.ruleset_values["diehard"]


@pytest.mark.parametrize("importer", ["gm", "sam"])
@pytest.mark.parametrize(
    ("traits", "expected_damage"), [("shield 5/20", 7), ("evasion; shield 5/20", 7), ("shield 8/64", 0)]
)
async def test_reimport_keeps_damage_of_unchanged_shield(empty_table, importer, traits, expected_damage):
    await empty_table.run_script('gm /campaign start rules:pf2e\nsam /character add name:Ash hp:9 "traits:shield 5/20"')
    document = await export_state(empty_table)
    document["characters"][0]["values"] = {"shield_damage": 7}
    empty_table.files["campaign.json"] = encode_with_checksum(document)
    empty_table.files["a.csv"] = f"name,hp,traits\nAsh,20,{traits}".encode()
    await empty_table.run_script(f"""
        gm /campaign import file:campaign.json
        gm [Confirm]
        {importer} /character import file:a.csv
        {importer} [Confirm]
    """)
    character = get_only_character(empty_table)
    assert set(character.traits) == set(traits.split("; "))
    assert character.ruleset_values.get("shield_damage", 0) == expected_damage
