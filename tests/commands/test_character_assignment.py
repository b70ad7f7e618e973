"""Assignment of imported characters to players."""

from tests.support.scenario_scripts import PARTY_SCRIPT


async def test_assignment_pages_list_every_imported_character_first(empty_table):
    names = [f"Hero {letter}" for letter in "ABCDEFG"]
    empty_table.files["party.csv"] = "\n".join(["name,hp", *(f"{name},10" for name in names)]).encode()
    await empty_table.run_script(PARTY_SCRIPT.format(rules="5e"))
    await empty_table.run_script("""
        gm /character add name:Goblin hp:7 count:3
        gm /character import file:party.csv
        gm [Confirm]
        gm [Give to players]
    """)
    for _ in range(3):
        page = empty_table.last_result
        assert "Goblin" not in empty_table.response_text
        for menu_index in range(empty_table.response_text.count("Who plays Hero")):
            await empty_table.select_option("gm", empty_table.members["ada"], menu_index)
            empty_table.last_result = page
        if "More" in empty_table.response_text:
            await empty_table.click_button("gm", "More")
    owners = {
        character["name"]: character["owner"]
        for character in await empty_table.export_characters()
        if character["name"] in names
    }
    assert owners == dict.fromkeys(names, owners["Hero A"])
    assert owners["Hero A"]
