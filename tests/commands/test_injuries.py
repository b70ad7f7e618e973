"""The /injury and /treat commands."""

from tests.support.scenario_scripts import PARTY_SCRIPT


async def test_two_injuries_of_one_kind_are_numbered_from_1(table):
    await table.run_script(
        "gm /injury add target:Brann injury:shaken\n" * 2
        + """
        refused gm /injury edit target:Brann "injury:shaken #3" note:Third
        gm /injury edit target:Brann "injury:shaken #1" note:First
        """
    )
    brann, _ = table.campaign.game.characters.values()
    assert [injury.note for injury in brann.injuries] == ["First", ""]


async def test_a_nonlethal_downing_is_rolled_on_the_column_without_lethal_intent(empty_table):
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules="archive") + 'gm /hit target:Ilse "damage:11 nonlethal" dice:1'
    )
    _, ilse = empty_table.campaign.game.characters.values()
    nonlethal_subject = ilse.rolls[0].subject
    await empty_table.run_script(
        "gm /undo\ngm /hit target:Ilse damage:11\ngm /injury roll target:Ilse lethal:false dice:1"
    )
    _, ilse = empty_table.campaign.game.characters.values()
    assert nonlethal_subject == ilse.rolls[0].subject


async def test_pf2e_treat_rejects_row_without_dc(empty_table):
    empty_table.files["own.csv"] = b"d2,Injury\n1,Limp\n2,Squint\n"
    await empty_table.run_script(
        PARTY_SCRIPT.format(rules="pf2e")
        + """
        gm /table import file:own.csv name:Own
        gm /campaign set setting:injury_table value:Own
        gm /injury add target:Brann injury:limp
        refused gm /treat target:Brann injury:limp
        says No check cures Limp
        """
    )


async def test_injury_note_is_stored_untruncated_or_rejected(table):
    edit = "gm /injury edit target:Brann injury:niggling_wound note:"
    await table.run_script("gm /injury add target:Brann injury:niggling_wound dice:1")
    await table.run_script(f"refused {edit}{'x' * 301}\nprivate at most 300 characters")
    await table.run_script(f"{edit}{'x' * 299}y\ngm /status target:Brann\nprivate {'x' * 299}y")
